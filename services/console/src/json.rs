//! Values in text columns, and rows as values.

use serde::{Serialize, de::DeserializeOwned};
use sqlx::{PgConnection, Postgres, QueryBuilder};

/// Reads JSON that the console stored.
pub(crate) fn read<T: DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(sqlx::Error::decode)
}

pub(crate) fn write(value: &impl Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

/// A query whose columns are the fields of the API's types.
pub(crate) struct Rows(QueryBuilder<Postgres>);

impl Rows {
    pub(crate) fn of(select: &'static str) -> Self {
        Self(QueryBuilder::new("SELECT to_json(q)::text FROM (")).then(select)
    }

    pub(crate) fn then(mut self, sql: &'static str) -> Self {
        self.0.push(sql);
        self
    }

    pub(crate) fn bind<'a>(mut self, value: impl sqlx::Encode<'a, Postgres> + sqlx::Type<Postgres>) -> Self {
        self.0.push_bind(value);
        self
    }

    pub(crate) fn with(mut self, more: impl FnOnce(&mut QueryBuilder<Postgres>)) -> Self {
        more(&mut self.0);
        self
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(mut self, tx: &mut PgConnection) -> sqlx::Result<Vec<T>> {
        let rows: Vec<String> = self.0.push(") q").build_query_scalar().fetch_all(tx).await?;
        rows.iter().map(|row| read(row)).collect()
    }
}
