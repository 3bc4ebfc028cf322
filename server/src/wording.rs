//! Plain text for people: counts, cut-off names and columns.

/// Rows with their columns padded to line up, for a terminal or a fence: Neovim draws no tables.
pub(crate) fn aligned(rows: &[Vec<String>]) -> String {
    // A row's last cell is not padded, so a long message in it does not widen its column.
    let width = |column: usize| {
        let padded = rows.iter().filter(|row| column + 1 < row.len());
        padded.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let lines = rows.iter().map(|row| {
        let cells = row.iter().enumerate();
        let cells = cells.map(|(column, cell)| format!("{cell:0$}", width(column)));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters, with an ellipsis for the rest.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// "1 kernel", "2 kernels".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether a comment is a licence or a part of one, which must stay at the top of its file.
pub(crate) fn names_licence(comment: &str) -> bool {
    let comment = comment.to_lowercase();
    ["copyright", "license", "licence"].iter().any(|word| comment.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_last_cell_widens_no_column() {
        let rows = [vec!["a", "bb", "c"], vec!["aaa", "a long message"], vec!["a", "b", "c"]];
        let rows = rows.map(|row| row.into_iter().map(String::from).collect());
        assert_eq!(aligned(&rows), "a    bb  c\naaa  a long message\na    b   c");
    }
}
