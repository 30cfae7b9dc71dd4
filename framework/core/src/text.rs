//! Text from outside, made safe to store, log and print.

use std::error::Error;

/// What stands in the place of a text that has been erased.
pub const ERASED: &str = "(erased)";

/// The most bytes kept of an error's message.
pub const MAX_ERROR_BYTES: usize = 2048;

/// `text` without the byte-order mark that some editors put before it.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Returns `text` as one line of at most `limit` bytes, also when it is written as JSON.
///
/// Control characters are written out as escapes: Postgres refuses a NUL, and a terminal obeys the
/// others. So are the marks that reorder what a reader sees. Clipped text ends in `…`.
pub fn one_line(text: &str, limit: usize) -> String {
    let (mut line, mut size, mut fitting) = (String::new(), 0, 0);
    for character in text.chars() {
        let start = line.len();
        match character {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' => {
                line.extend(character.escape_unicode());
            }
            _ if character.is_control() => line.extend(character.escape_debug()),
            _ => line.push(character),
        }
        size += line.len() - start + line[start..].matches(['"', '\\']).count();
        if size > limit {
            line.truncate(fitting);
            line.push('…');
            break;
        } else if size <= limit.saturating_sub('…'.len_utf8()) {
            fitting = line.len();
        }
    }
    line
}

/// A moment, to the second.
pub fn time(moment: crate::Timestamp) -> String {
    moment.format("%F %TZ").to_string()
}

/// An error and its sources, as one line of at most [`MAX_ERROR_BYTES`].
pub fn error_chain(error: &(dyn Error + 'static)) -> String {
    one_line(&whole_error(error), MAX_ERROR_BYTES)
}

/// An error and its sources, each said once.
pub fn whole_error(error: &(dyn Error + 'static)) -> String {
    let mut chain = String::new();
    for error in std::iter::successors(Some(error), |&error| error.source()) {
        let message = error.to_string();
        // sqlx ends a server's message with a line of Postgres's source, which reads like one of the user's.
        let is_a_number = |&(_, line): &(&str, &str)| line.parse::<u32>().is_ok();
        let message = message.rsplit_once(" at line ").filter(is_a_number).map_or(&*message, |(message, _)| message);
        // Many errors print their source as well as returning it.
        if !chain.contains(message) {
            chain.extend([if chain.is_empty() { "" } else { ": " }, message]);
        }
    }
    chain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(one_line("a\0b\n\x1b[2J\u{202e}", 99), r"a\0b\n\u{1b}[2J\u{202e}");
    }

    #[test]
    fn a_chain_says_each_cause_once() {
        #[derive(Debug, thiserror::Error)]
        #[error("cannot migrate: {0}")]
        struct Outer(#[source] std::io::Error);

        assert_eq!(error_chain(&Outer(std::io::Error::other("denied at line 3655"))), "cannot migrate: denied");
        assert_eq!(error_chain(&std::io::Error::other("at fault at line 1 column 2")), "at fault at line 1 column 2");
    }

    #[test]
    fn long_text_is_clipped_between_characters() {
        assert_eq!(one_line("éééé", 8), "éééé");
        assert_eq!(one_line("ééééé", 8), "éé…");
    }
}
