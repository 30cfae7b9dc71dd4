//! Text from outside, made safe to store, log and print.

/// The most bytes kept of an error's message.
pub const MAX_ERROR_BYTES: usize = 2048;

/// Returns `text` as one line of at most `limit` bytes.
///
/// Control characters are written out as escapes: Postgres refuses a NUL, and a terminal obeys the
/// others. So are the marks that reorder what a reader sees. Clipped text ends in `…`.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' => {
                line.extend(character.escape_unicode());
            }
            _ if character.is_control() => line.extend(character.escape_debug()),
            _ => line.push(character),
        }
        if line.len() > limit {
            line.truncate(line.floor_char_boundary(limit.saturating_sub('…'.len_utf8())));
            line.push('…');
            break;
        }
    }
    line
}

/// An error and its sources, as one line of at most [`MAX_ERROR_BYTES`].
pub fn error_chain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut chain = error.to_string();
    for source in std::iter::successors(error.source(), |error| error.source()) {
        let message = source.to_string();
        // Many errors print their source as well as returning it.
        if !chain.contains(&message) {
            chain = format!("{chain}: {message}");
        }
    }
    one_line(&chain, MAX_ERROR_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(one_line("a\0b\n\x1b[2J\u{202e}", 99), r"a\0b\n\u{1b}[2J\u{202e}");
    }

    #[test]
    fn long_text_is_clipped_between_characters() {
        assert_eq!(one_line("éééé", 8), "éééé");
        assert_eq!(one_line("ééééé", 8), "éé…");
    }
}
