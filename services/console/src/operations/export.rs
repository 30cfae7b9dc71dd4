//! The queue as a spreadsheet.

use amends_core::{
    text::one_line,
    wire::console::{Case, CaseFilter},
};

use super::{ApiError, ApiResult, Operations, audit};

const MAX_ROWS: i64 = 10_000;
const PAGE: i64 = 1000;

impl Operations {
    /// Every case that matches, as CSV.
    pub(crate) async fn export(&self, filter: CaseFilter) -> ApiResult<Vec<u8>> {
        let (mut filter, mut csv) = (CaseFilter { offset: 0, ..filter }, csv::Writer::from_writer(Vec::new()));
        let header =
            ["case", "state", "service", "cause", "saga", "customer", "opened_at", "respond_by", "assignee", "error"];
        csv.write_record(header).expect("memory takes any write");
        let mut snapshot = self.read().await?;
        loop {
            let page = self.some_cases(&mut snapshot, &filter, PAGE).await?;
            if page.total > MAX_ROWS {
                return Err(ApiError::bad(format!(
                    "{} cases match, and an export has at most {MAX_ROWS}: narrow the filter",
                    page.total
                )));
            }
            page.items
                .iter()
                .try_for_each(|case| csv.write_record(row(case).map(as_text)))
                .expect("memory takes any write");
            filter.offset += PAGE as u32;
            if i64::from(filter.offset) >= page.total {
                break;
            }
        }
        snapshot.commit().await?;
        let mut tx = self.write().await?;
        audit::append(&mut tx, &self.person.name, "export cases", "", None).await?;
        tx.commit().await?;
        Ok(csv.into_inner().expect("memory takes any write"))
    }
}

fn row(case: &Case) -> [String; 10] {
    [
        case.id.to_string(),
        case.state.to_string(),
        case.service.clone(),
        case.cause.clone(),
        case.subject.saga().map(|(_, saga)| saga.to_string()).unwrap_or_default(),
        case.subject.customer().unwrap_or_default().to_owned(),
        case.opened_at.to_rfc3339(),
        case.respond_by.to_rfc3339(),
        case.assignee.clone().unwrap_or_default(),
        case.error.clone(),
    ]
}

/// A spreadsheet takes a cell that begins so for a formula. In some countries it also splits at a semicolon.
fn as_text(cell: String) -> String {
    let disarm = |part: &str| {
        let is_a_formula =
            part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_a_formula { format!("'{part}") } else { part.to_owned() }
    };
    one_line(&cell, usize::MAX).split(';').map(disarm).collect::<Vec<_>>().join(";")
}
