//! Sending much to Postgres at once.

use std::fmt::Write;

use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type, error::BoxDynError, postgres::PgArguments};

/// One column of `rows`, to bind as an array. `unnest` turns the columns back into rows, so that one
/// statement serves any number.
pub(crate) fn column<'a, R, T>(rows: &'a [R], field: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

/// Writes that go to Postgres as one statement. None of them sees another's rows, and they run in no set order.
#[derive(Default)]
pub(crate) struct Bundle {
    writes: Vec<String>,
    question: Option<String>,
    arguments: PgArguments,
    unbound: Option<BoxDynError>,
}

impl Bundle {
    /// Adds a write. Its parameters count from `$1`, and are to be bound next.
    pub(crate) fn add(&mut self, write: &'static str) -> &mut Self {
        self.writes.push(format!("write_{} AS ({})", self.writes.len(), self.renumbered(write)));
        self
    }

    /// As [`add`](Self::add), for the one query whose text [`run`](Self::run) returns.
    pub(crate) fn ask(&mut self, question: &'static str) -> &mut Self {
        self.question = Some(self.renumbered(question));
        self
    }

    pub(crate) fn bind<'t>(&mut self, value: impl Encode<'t, Postgres> + Type<Postgres>) -> &mut Self {
        self.unbound = self.unbound.take().or(self.arguments.add(value).err());
        self
    }

    pub(crate) async fn run(self, tx: &mut PgConnection) -> sqlx::Result<Option<String>> {
        if let Some(error) = self.unbound {
            return Err(sqlx::Error::Encode(error));
        } else if self.writes.is_empty() {
            return Ok(None);
        }
        let question = self.question.as_deref().unwrap_or("SELECT '' WHERE false");
        let sql = AssertSqlSafe(format!("WITH {} {question}", self.writes.join(", ")));
        Ok(sqlx::query_scalar_with(sql, self.arguments).fetch_all(tx).await?.pop())
    }

    fn renumbered(&self, sql: &str) -> String {
        let mut pieces = sql.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |mut sql, piece| {
            let (number, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
            let number: usize = number.parse().expect("each `$` in a bundled statement begins a parameter");
            let _infallible = write!(sql, "${}{rest}", number + self.arguments.len());
            sql
        })
    }
}
