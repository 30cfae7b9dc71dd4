use amends_core::wire::console::CaseFilter;

/// Which cases.
#[derive(clap::Args)]
pub(crate) struct Filter {
    /// Only those with these words in their ids, key, cause or error
    #[arg(long, value_name = "WORDS", value_parser = not_blank)]
    search: Option<String>,
    /// Only those of this service
    #[arg(long, value_parser = not_blank)]
    service: Option<String>,
    /// Only those with this whole cause, as `amends cases causes` shows it
    #[arg(long, value_parser = not_blank)]
    cause: Option<String>,
    /// Only those that this person has taken, or `nobody`
    #[arg(long, value_parser = not_blank)]
    assignee: Option<String>,
    /// Only those that are past their deadlines
    #[arg(long)]
    overdue: bool,
}

impl Filter {
    pub(crate) fn of(self, closed: bool) -> CaseFilter {
        CaseFilter {
            closed,
            q: self.search.unwrap_or_default(),
            service: self.service.unwrap_or_default(),
            cause: self.cause.unwrap_or_default(),
            assignee: self.assignee.unwrap_or_default(),
            overdue: self.overdue,
            ..CaseFilter::default()
        }
    }
}

/// The console takes a blank for no filter, so a script's unset variable would pick every case.
fn not_blank(value: &str) -> Result<String, &'static str> {
    if value.trim().is_empty() { Err("it is blank, which would match every case") } else { Ok(value.to_owned()) }
}
