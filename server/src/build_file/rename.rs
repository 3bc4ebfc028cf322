//! Mends the names and patterns in a build file when `.cu` files become `.hip`.

use crate::text::{Edit, Span};

/// What may follow `.cu` in the name of a file that is made from the source.
const DERIVED: &[&str] = &["o", "obj", "lo", "d", "dep", "ptx", "cubin", "fatbin"];

/// A `.cu` in a build file or a script.
pub(crate) struct Mention<'a> {
    /// Of `cu`.
    pub span: Span,
    /// The path as it is written, with its extension; `None` for a pattern.
    pub path: Option<&'a str>,
}

impl Mention<'_> {
    pub fn edit(&self) -> Edit {
        Edit::replace(self.span, "hip")
    }
}

/// Every `.cu` outside comments, and every variable that is set to just `cu`.
pub(crate) fn mentions(text: &str) -> Vec<Mention<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut mentions = Vec::new();
    for line in text.lines() {
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        let code = line.split('#').next().unwrap_or(line);
        for (at, _) in code.to_ascii_lowercase().match_indices("cu") {
            let (before, behind) = (&code[..at], &code[at + 2..]);
            let span = Span::new(offset + at, offset + at + 2);
            let Some(stem) = before.strip_suffix('.') else {
                let is_value = before.trim_end().ends_with('=') && behind.trim().is_empty();
                mentions.extend(is_value.then_some(Mention { span, path: None }));
                continue;
            };
            let next = behind.strip_prefix('.').and_then(|rest| rest.split(|c| !is_name(c)).next());
            if behind.starts_with(is_name)
                || next.is_some_and(|it| !it.is_empty() && !DERIVED.contains(&it))
            {
                continue;
            }
            let start = stem.trim_end_matches(|c| is_name(c) || "./-+".contains(c)).len();
            let name = stem[start..].rsplit('/').next().unwrap_or_default();
            let is_whole = stem[start..].contains('/')
                || !stem[..start].ends_with([')', '}', '%', '*', '?', ']']);
            let path = (is_whole && !name.is_empty()).then(|| &code[start..at + 2]);
            mentions.push(Mention { span, path });
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_from_patterns_and_from_other_files() {
        let text =
            "a: src/k.cu $(D)/m.CU a.cuh t.cu.in # c.cu\n%.cu.o: $(N)_x.cu\n.cu.o:\nEXT = cu\n";
        let paths: Vec<_> = mentions(text).iter().map(|mention| mention.path).collect();
        assert_eq!(paths, [Some("src/k.cu"), Some("/m.CU"), None, None, None, None]);
    }
}
