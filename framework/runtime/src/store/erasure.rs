//! Removing what a service has published about one subject. The console erases a saga with it.

use sqlx::PgConnection;

/// Whether a published event is about the subject. Postgres cannot take a field out of JSON that has `\u0000`, so this
/// looks at the bytes.
macro_rules! is_about_it {
    () => {
        "topic = $1 AND (key = ANY ($2) OR position($3 IN payload) > 0)"
    };
}

/// How to recognize the events about a subject.
pub struct Subject<'a> {
    /// The topic that the service has published them to.
    pub topic: &'a str,
    /// An event with one of these keys is about it.
    pub keys: Vec<&'a [u8]>,
    /// So is a published event whose payload has these bytes.
    pub payload_part: &'a [u8],
    /// The handler whose events are about other things, whatever their keys.
    pub unrelated_handler: &'a str,
}

/// Why a subject cannot be erased yet.
#[derive(Debug)]
pub enum Unfinished {
    /// Kafka has not taken an event about it.
    Parked,
    /// A handler has failed on an event of one of its keys.
    Failing,
}

/// Deletes the outbox's events about `subject`, unless some work on it is unfinished. It reads whole tables.
pub async fn erase(tx: &mut PgConnection, subject: &Subject<'_>) -> sqlx::Result<Result<(), Unfinished>> {
    let check = concat!(
        "SELECT EXISTS (SELECT FROM amends.parked WHERE ",
        is_about_it!(),
        "), EXISTS (SELECT FROM amends.queue q JOIN amends.tasks t ON t.id = q.task
                    WHERE q.key = ANY ($2) AND t.last_error IS NOT NULL AND split_part(t.worker, '/', 2) <> $4)"
    );
    let Subject { topic, keys, payload_part, unrelated_handler } = subject;
    let check = sqlx::query_as(check).bind(topic).bind(keys).bind(payload_part).bind(unrelated_handler);
    match check.fetch_one(&mut *tx).await? {
        (true, _) => return Ok(Err(Unfinished::Parked)),
        (_, true) => return Ok(Err(Unfinished::Failing)),
        _ => {}
    }
    let delete = sqlx::query(concat!("DELETE FROM amends.outbox WHERE ", is_about_it!()));
    delete.bind(topic).bind(keys).bind(payload_part).execute(tx).await.map(|_| Ok(()))
}
