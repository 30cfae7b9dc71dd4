//! Talking to the person at a command line.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use amends_core::text::{MAX_ERROR_BYTES, one_line};
use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use comfy_table::{Table, presets::NOTHING};

/// Prints a result and a line break. A reader that has had enough, such as `head`, is no error.
pub fn print(result: impl Display) -> io::Result<()> {
    match writeln!(io::stdout().lock(), "{result}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints a result as JSON. JSON escapes only some of what a terminal obeys, so this escapes the rest.
pub fn print_json(result: &impl serde::Serialize) -> io::Result<()> {
    let mut json = String::new();
    for character in serde_json::to_string_pretty(result)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                json += &format!("\\u{:04x}", u32::from(character))
            }
            _ => json.push(character),
        }
    }
    print(json)
}

/// Lines `rows` up in columns. Whatever a cell holds, the terminal takes it as text.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING);
    if header.iter().any(|title| !title.is_empty()) {
        table.set_header(header);
    }
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| one_line(&cell, MAX_ERROR_BYTES))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    let text = table.trim_fmt();
    match text.split_once('\n').filter(|_| table.header().is_some()) {
        Some((header, rows)) => format!("{}\n{rows}", paint(Style::new().bold(), header)),
        None => text,
    }
}

/// `text` in `style` if standard output is a terminal that wants colour, and otherwise as it is.
pub fn paint(style: Style, text: impl Display) -> String {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => text.to_string(),
        _ => format!("{style}{text}{style:#}"),
    }
}

/// Goes on only if `--yes` was given, or the person says yes to `question`.
pub fn confirm(yes: bool, question: &str) -> io::Result<()> {
    if yes {
        Ok(())
    } else if !io::stdin().is_terminal() {
        Err(io::Error::other("there is no terminal to confirm on, so nothing was changed: pass --yes"))
    } else if dialoguer::Confirm::new().with_prompt(question).default(false).interact()? {
        Ok(())
    } else {
        Err(io::Error::other("nothing was changed"))
    }
}
