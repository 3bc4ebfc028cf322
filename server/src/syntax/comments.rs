//! Saves the comments that stand among the tokens which an edit replaces.

use super::Source;
use crate::text::{Edit, Span, indent_of, line_ending};

impl Source {
    /// Writes each comment that the edits would drop into the text of the edit that covers it.
    pub(crate) fn keep_comments(&self, edits: &mut [Edit]) {
        for index in 0..edits.len() {
            let is_copied =
                |comment: Span| edits.iter().any(|edit| edit.text.contains(&self.text()[comment]));
            let covered = self.comments_in(edits[index].span);
            let dropped: Vec<Span> = covered.filter(|&comment| !is_copied(comment)).collect();
            let edit = &mut edits[index];
            if dropped.iter().any(|&comment| self.text()[comment].starts_with("//")) {
                edit.text.insert_str(0, &self.as_lines_before(edit.span.start, &dropped));
            } else {
                let end = edit.text.trim_end().len();
                let behind = dropped.iter().flat_map(|&comment| [" ", &self.text()[comment]]);
                edit.text.insert_str(end, &String::from_iter(behind));
            }
        }
    }

    pub(crate) fn comments_in(&self, span: Span) -> impl Iterator<Item = Span> {
        let first = self.comments.partition_point(|comment| comment.start < span.start);
        self.comments[first..].iter().copied().take_while(move |&comment| span.covers(comment))
    }

    /// Each comment with a line end, after which the code goes on as far indented as it was.
    fn as_lines_before(&self, offset: usize, comments: &[Span]) -> String {
        let before = &self.text()[self.lines().start(self.lines().line_of(offset))..offset];
        let indent = indent_of(before);
        // Right behind a `/`, a comment would take that in.
        let blank = if before.is_empty() || before.ends_with([' ', '\t']) { "" } else { " " };
        let lines = comments.iter().flat_map(|&comment| {
            [&self.text()[comment], line_ending(self.text(), comment.end), indent]
        });
        std::iter::once(blank).chain(lines).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::apply;

    /// Replaces the call of `old`.
    fn check(before: &str, new: &str, after: &str) {
        let span = Span::new(before.find("old").unwrap(), before.rfind(')').unwrap() + 1);
        let mut edits = [Edit::replace(span, new)];
        Source::new(before.to_owned()).keep_comments(&mut edits);
        assert_eq!(apply(before, &edits), after);
    }

    #[test]
    fn block_comments_follow_the_new_text() {
        check("a /old(/* 1 */ b /* 2 */); /* 3 */", "f()", "a /f() /* 1 */ /* 2 */; /* 3 */");
        check("#define A old( \\\n/* 1 */ b)\n", "f()", "#define A f() /* 1 */\n");
    }

    #[test]
    fn line_comments_go_above_it() {
        check("\told( // 1\r\n b /* 2 */);", "f()", "\t// 1\r\n\t/* 2 */\r\n\tf();");
        check("  a /old( // 1\n b);", "f()", "  a / // 1\n  f();");
    }

    #[test]
    fn a_comment_that_the_edit_copies_is_not_doubled() {
        check("old(a /* 1 */ + b);", "f(a /* 1 */ + b)", "f(a /* 1 */ + b);");
    }
}
