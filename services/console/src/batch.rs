//! Helpers for statements that take many rows at once.

use std::{collections::HashMap, hash::Hash};

/// One field of every row, to bind as an array.
pub(crate) fn column<'a, Row, T>(rows: &'a [Row], field: impl FnMut(&'a Row) -> T) -> Vec<T> {
    rows.iter().map(field).collect()
}

/// Splits `items` so that no round has a key twice, since a statement can change a row only once. The items of one key
/// keep their order.
pub(crate) fn rounds<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut rounds, mut seen) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let round = *seen.entry(key(&item)).and_modify(|round| *round += 1).or_insert(0);
        match rounds.get_mut(round) {
            Some(round) => round.push(item),
            None => rounds.push(vec![item]),
        }
    }
    rounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_comes_once_in_a_round_and_keeps_its_order() {
        let rounds = rounds(["a1", "a2", "b1", "a3", "c1", "b2"], |item| item.as_bytes()[0]);
        assert_eq!(rounds, [vec!["a1", "b1", "c1"], vec!["a2", "b2"], vec!["a3"]]);
    }
}
