//! Runs the stock service.

use amends::Service;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let service = shop::stock::build(Service::from_env("stock").await?).await?;
    Ok(service.run().await?)
}
