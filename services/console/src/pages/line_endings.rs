//! A text area sends every line break as CRLF, whatever it was given. This puts a payload's own back.

use std::collections::{HashMap, VecDeque};

/// `edited`, in which each line ends as it did in `original`. A new line ends as the one in whose place it is.
pub(super) fn restore(original: &str, edited: &str) -> String {
    let (old, new) = (lines(original), lines(edited));
    let is_same = |(old, new): &(&Line<'_>, &Line<'_>)| old.text == new.text;
    let head = old.iter().zip(&new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    // Between the first change and the last, a line may have moved. It is found by its text.
    let mut endings = HashMap::<_, VecDeque<_>>::new();
    for line in &old[head..old.len() - tail] {
        endings.entry(line.text).or_default().push_back(line.ending);
    }
    let last_ending = old.iter().rev().map(|line| line.ending).find(|ending| !ending.is_empty()).unwrap_or("\n");
    let mut restored = String::new();
    for (place, line) in new.iter().enumerate() {
        let ending = if place >= new.len() - tail {
            Some(old[place + old.len() - new.len()].ending)
        } else {
            let moved = (place >= head).then(|| endings.get_mut(line.text)?.pop_front()).flatten();
            moved.or(old.get(place).map(|line| line.ending))
        };
        restored += line.text;
        if !line.ending.is_empty() {
            restored += ending.filter(|ending| !ending.is_empty()).unwrap_or(last_ending);
        }
    }
    restored
}

struct Line<'a> {
    text: &'a str,
    /// CRLF, LF or CR. The last line has none.
    ending: &'a str,
}

fn lines(mut rest: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    while let Some(end) = rest.find(['\r', '\n']) {
        let next = end + if rest[end..].starts_with("\r\n") { 2 } else { 1 };
        lines.push(Line { text: &rest[..end], ending: &rest[end..next] });
        rest = &rest[next..];
    }
    lines.push(Line { text: rest, ending: "" });
    lines
}

#[cfg(test)]
mod tests {
    use super::restore;

    #[test]
    fn only_what_was_edited_changes() {
        for (original, expected) in [
            ("a\r\nb\r\n", "a\r\nB\r\n"),
            ("a\nb\r\nc\rd", "A\nb\r\nc\rD"),
            ("x\nx\r\nx\n", "x\ny\r\nx\n"),
            ("a\r\nb\nc\r\nd\n", "new\r\na\r\nb\nc\r\nD\n"),
            ("a\r\nb\nc\r\n", "a\r\nc\r\n"),
            ("a\r\nb", "a\r\nb\r\nc\r\n"),
            ("a\r\nb\r\n", "a"),
            ("a", "a\nb"),
            ("\r\n\n", "\r\n\n"),
        ] {
            let sent = expected.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n");
            assert_eq!(restore(original, &sent), expected, "from {original:?}");
        }
    }
}
