//! The one row of `console.installation`, which is put back if someone deletes it.

use std::sync::{PoisonError, RwLock};

use amends_base::Database;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// What the tokens in forms are made from. All consoles on one database have the same.
pub(crate) struct Secret(RwLock<String>);

impl Secret {
    pub(crate) async fn load(database: &Database) -> sqlx::Result<Self> {
        stored(database, None).await.map(|secret| Self(secret.into()))
    }

    /// Puts a missing row back with this secret, so that open forms stay good. If another console was first, takes its.
    pub(crate) async fn restore(&self, database: &Database) -> sqlx::Result<()> {
        let secret = stored(database, Some(self.text())).await?;
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = secret;
        Ok(())
    }

    /// The HMAC of `text`, in hex.
    pub(crate) fn sign(&self, text: &str) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.text().as_bytes()).expect("a key may have any length");
        mac.update(text.as_bytes());
        hex::encode(mac.finalize().into_bytes())
    }

    fn text(&self) -> String {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

async fn stored(database: &Database, known: Option<String>) -> sqlx::Result<String> {
    let restore = "
        INSERT INTO console.installation (secret) VALUES (coalesce($1, gen_random_uuid()::text || gen_random_uuid()::text))
        ON CONFLICT DO NOTHING";
    loop {
        if let Some((secret,)) =
            database.fetch_all(sqlx::query_as("SELECT secret FROM console.installation")).await?.pop()
        {
            return Ok(secret);
        }
        if database.execute(sqlx::query(restore).bind(&known)).await? > 0 {
            tracing::warn!("the row of console.installation was missing, and has been put back");
        }
    }
}
