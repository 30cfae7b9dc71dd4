//! The front door. It reserves a resource and generates the document, both in its own database.

use amends::prelude::*;
use topics::{
    Refused,
    document::{Document, Generate, Reserve},
};

struct Desk;

pub(crate) async fn build(service: Service) -> anyhow::Result<Service> {
    common::migrate(&service, include_str!("../migrations/0001_desk.sql")).await?;
    let routes = common::door::routes::<Document>("/documents", service.pool());
    Ok(service.starts(Document).step(Reserve, Desk).step(Generate, Desk).routes(routes))
}

impl Run<Reserve> for Desk {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<Reserve>) -> StepResult<Reserve> {
        let (resource, name) = (cx.input().resource.as_str(), cx.input().name.as_str());
        sqlx::query("SELECT pg_advisory_xact_lock(hashtext($1))").bind(resource).execute(&mut *tx).await?;
        let reserve = "
            INSERT INTO reservations (resource, document) VALUES ($1, $2)
            RETURNING id, (SELECT min(document) FROM reservations WHERE resource = $1 AND released_at IS NULL AND document <> $2)";
        match sqlx::query_as(reserve).bind(resource).bind(name).fetch_one(tx).await? {
            (id, None::<String>) => Ok(id),
            // The rejection takes the row with it, so there is nothing to compensate.
            (_, Some(other)) => reject(Refused(format!("`{resource}` is reserved for `{other}`"))),
        }
    }
}

impl Undo<Reserve> for Desk {
    async fn undo(&self, tx: &mut PgConnection, _: &Context<Reserve>, reservation: i64) -> UndoResult {
        let release =
            sqlx::query_scalar("UPDATE reservations SET released_at = now() WHERE id = $1 RETURNING is_evidence");
        if release.bind(reservation).fetch_one(tx).await? {
            return reject(Obstacle::NoReturn("releasing the resource would destroy evidence".to_owned()));
        }
        Ok(())
    }
}

impl Run<Generate> for Desk {
    async fn run(&self, tx: &mut PgConnection, cx: &Context<Generate>) -> StepResult<Generate> {
        let generate = "INSERT INTO documents VALUES ($1, $2, left(encode(sha256(convert_to($1 || $2, 'UTF8')), 'hex'), 12)) RETURNING hash";
        let hash: String =
            sqlx::query_scalar(generate).bind(cx.saga_id()).bind(cx.input().name.as_str()).fetch_one(tx).await?;
        cx.reference(&hash);
        Ok(())
    }
}
