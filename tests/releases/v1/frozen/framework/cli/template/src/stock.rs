//! The stock service. Its step is local: it commits together with the record that it has run.

use amends::prelude::*;

use crate::checkout::{OutOfStock, Reserve, Reserved};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS shelves (item text PRIMARY KEY, count integer NOT NULL);
    INSERT INTO shelves VALUES ('lamp', 10) ON CONFLICT DO NOTHING";

struct Shelves;

/// Makes the service's tables, and gives it its steps.
pub async fn build(service: Service) -> anyhow::Result<Service> {
    sqlx::raw_sql(TABLES).execute(&service.pool()).await?;
    Ok(service.step(Reserve, Shelves))
}

impl Run<Reserve> for Shelves {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<Reserve>) -> StepResult<Reserve> {
        let (item, count) = (cx.input().item.clone(), i32::from(cx.input().count));
        let take = sqlx::query("UPDATE shelves SET count = count - $2 WHERE item = $1 AND count >= $2");
        if take.bind(&item).bind(count).execute(tx).await?.rows_affected() == 0 {
            return reject(OutOfStock);
        }
        Ok(Reserved { item, count })
    }
}

impl Undo<Reserve> for Shelves {
    async fn undo(&self, tx: &mut PgConnection, _: &Context<Reserve>, reserved: Reserved) -> UndoResult {
        let put_back = sqlx::query("UPDATE shelves SET count = count + $2 WHERE item = $1");
        put_back.bind(reserved.item).bind(reserved.count).execute(tx).await?;
        Ok(())
    }
}
