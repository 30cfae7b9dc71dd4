/// One column of `rows`, to bind as an array. `unnest` turns the columns back into rows, so that one
/// statement serves any number of them.
pub(crate) fn column<'a, R, T>(rows: &'a [R], cell: impl FnMut(&'a R) -> T) -> Vec<T> {
    rows.iter().map(cell).collect()
}
