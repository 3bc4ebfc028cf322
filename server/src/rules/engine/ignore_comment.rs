//! Comments that silence findings, and the rule that finds mistakes in them.

use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::Source;
use crate::text::{Edit, LineIndex, Span, indent_of, line_ending};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ignore-comment",
    summary: "A `cuhip-ignore` comment that silences nothing, because of a mistake in it",
    page: "\
The comment names no rule, or one that does not exist. The fix writes the nearest name.

```cpp
// cuhip-ignore: cuda-name, cuda-include -- the reason, which is optional
cudaFree(p);
cudaFree(q);  // cuhip-ignore: cuda-name
// cuhip-ignore-file: cuda-name
```

A comment that shares its line with code silences that line, and one that stands alone silences the
next line of code. A silenced finding is still ported.",
    check,
};

const MARK: &str = "cuhip-ignore";
const FILE_SUFFIX: &str = "-file";

/// What the comments of one file silence.
pub(crate) struct Silenced<'a> {
    /// Rules with their lines, in order. No line means the whole file.
    entries: Vec<(&'a str, Option<usize>)>,
    line_of: Box<dyn Fn(&Finding) -> usize + 'a>,
}

struct IgnoreComment {
    span: Span,
    is_for_file: bool,
    rules: Vec<Span>,
}

/// Where the names of rules end, and the reason begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListEnd {
    /// At the first word that follows no comma, as in C++.
    LastComma,
    /// At ` --`, as in a build file, where blanks may also set the names apart.
    Dashes,
}

impl<'a> Silenced<'a> {
    pub fn of(source: &'a Source) -> Silenced<'a> {
        let lines_of = |comment| vec![silenced_line(source, comment)];
        let entries = entries(source.text(), ignore_comments(source), lines_of);
        Silenced { entries, line_of: Box::new(|finding| line_of(source, finding)) }
    }

    /// For a language whose comments start with `#`. There the mark may stand anywhere in a line.
    pub fn of_build_file(text: &'a str) -> Silenced<'a> {
        let lines = LineIndex::new(text);
        let comments = text.match_indices(MARK).filter_map(|(start, _)| {
            let span = Span::new(start, lines.without_end(text, lines.line_of(start)).end);
            IgnoreComment::read(span, &text[span], start, ListEnd::Dashes)
        });
        let lines_of = |comment: Span| {
            let has_code = |&line: &usize| {
                text[lines.span(line)].trim_start().starts_with(|first| first != '#')
            };
            let own = lines.line_of(comment.start);
            vec![own, (own..lines.count()).find(has_code).unwrap_or(own)]
        };
        let entries = entries(text, comments, lines_of);
        Silenced { entries, line_of: Box::new(move |finding| lines.line_of(finding.span.start)) }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        let has = |line| self.entries.binary_search(&(finding.rule, line)).is_ok();
        !self.entries.is_empty() && (has(None) || has(Some((self.line_of)(finding))))
    }
}

fn entries(
    text: &str,
    comments: impl Iterator<Item = IgnoreComment>,
    lines_of: impl Fn(Span) -> Vec<usize>,
) -> Vec<(&str, Option<usize>)> {
    let mut entries = Vec::new();
    for comment in comments {
        let lines = match comment.is_for_file {
            true => vec![None],
            false => lines_of(comment.span).into_iter().map(Some).collect(),
        };
        for line in lines {
            entries.extend(comment.rules.iter().map(|&rule| (&text[rule], line)));
        }
    }
    entries.sort_unstable();
    entries
}

impl Finding {
    /// The edits that silence this finding by a comment: on its line, and in its whole file.
    pub fn silencers(&self, source: &Source) -> [Fix; 2] {
        let rule = self.rule;
        let for_file = format!("// {MARK}{FILE_SUFFIX}: {rule}{}", line_ending(source.text(), 0));
        [
            Fix::safe(format!("Silence `{rule}` on this line"), [comment_above(source, self)]),
            Fix::safe(
                format!("Silence `{rule}` in this file"),
                [Edit::insert(top(source), for_file)],
            ),
        ]
        .map(Fix::for_both_vendors)
    }
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for comment in ignore_comments(context.source) {
        if comment.rules.is_empty() {
            let message = format!("this comment names no rule; write `{MARK}: RULE`");
            findings.push(Finding::warning(comment.span, message));
        }
        for span in comment.rules {
            if let Err(unknown) = Rule::named(&context.source.text()[span]) {
                let fix =
                    Fix { safe: false, ..Fix::rename(span, unknown.nearest).for_both_vendors() };
                findings.push(Finding::warning(span, unknown.to_string()).with_fix(fix));
            }
        }
    }
}

fn ignore_comments(source: &Source) -> impl Iterator<Item = IgnoreComment> {
    source.comments().iter().filter_map(|&span| {
        let text = &source.text()[span];
        let text = text.strip_suffix("*/").unwrap_or(text);
        // Only a comment that starts with the mark counts, so that prose may mention it.
        let words = text.trim_start_matches(['/', '*', '!', ' ', '\t']);
        IgnoreComment::read(span, words, span.start + text.len() - words.len(), ListEnd::LastComma)
    })
}

impl IgnoreComment {
    /// Reads `cuhip-ignore: a, b -- reason`, whose `words` start at this offset.
    fn read(span: Span, words: &str, offset: usize, end: ListEnd) -> Option<IgnoreComment> {
        let behind_mark = words.strip_prefix(MARK)?;
        let list = behind_mark.strip_prefix(FILE_SUFFIX).unwrap_or(behind_mark);
        let rules = listed_names(list, offset + words.len() - list.len(), end);
        Some(IgnoreComment { span, is_for_file: list.len() < behind_mark.len(), rules })
    }
}

/// The names of `: a, b`, which starts at this offset.
fn listed_names(list: &str, offset: usize, end: ListEnd) -> Vec<Span> {
    let Some((before, _)) = list.split_once(':').filter(|(before, _)| before.trim().is_empty())
    else {
        return Vec::new();
    };
    let is_in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let (mut names, mut last_end) = (Vec::new(), before.len() + 1);
    while let Some(start) = list[last_end..].find(char::is_alphanumeric).map(|at| last_end + at) {
        let gap = &list[last_end..start];
        let is_reason = match end {
            ListEnd::LastComma => gap.trim() != if names.is_empty() { "" } else { "," },
            ListEnd::Dashes => gap.contains(" --"),
        };
        if is_reason {
            break;
        }
        last_end = list.len() - list[start..].trim_start_matches(is_in_name).len();
        names.push(Span::new(offset + start, offset + last_end));
    }
    names
}

/// The line of the code just before the comment, if they share one, else of the code behind it.
fn silenced_line(source: &Source, comment: Span) -> usize {
    let line = |offset| source.lines().line_of(offset);
    let before = source.tokens_in(Span::new(0, comment.start)).last();
    let before = before.filter(|token| line(token.span().end) == line(comment.start));
    let code = before.or_else(|| source.tokens_in(Span::new(comment.end, usize::MAX)).first());
    line(code.map_or(comment.start, |token| token.span().start))
}

/// No comment can stand in a string, so a finding in one belongs to the line that it starts on.
fn line_of(source: &Source, finding: &Finding) -> usize {
    source.lines().line_of(start_of(source, finding))
}

fn start_of(source: &Source, finding: &Finding) -> usize {
    source.token_at(finding.span.start).map_or(finding.span.start, |token| token.span().start)
}

fn comment_above(source: &Source, finding: &Finding) -> Edit {
    let text = source.text();
    let line = source.lines().span(line_of(source, finding));
    let words = format!("{MARK}: {}", finding.rule);
    let holds_line_start = |span: Span| span.start < line.start && line.start < span.end;
    if source.token_at(line.start).is_some_and(|token| holds_line_start(token.span()))
        || source.comments().iter().copied().any(holds_line_start)
    {
        let behind = source.token_at(finding.span.start).map_or(finding.span, |token| token.span());
        return Edit::insert(behind.end, format!(" /* {words} */"));
    }
    let indent = indent_of(&text[line]);
    let ending = line_ending(text, line.start);
    // A `//` comment would end a macro that goes on over this line.
    let is_continued = text[..line.start].strip_suffix(ending).is_some_and(|up| up.ends_with('\\'));
    let comment = if is_continued { format!("/* {words} */ \\") } else { format!("// {words}") };
    Edit::insert(line.start, format!("{indent}{comment}{ending}"))
}

/// The line of the first code, so that a licence stays at the very top.
fn top(source: &Source) -> usize {
    let first = source.tokens().first().map_or(0, |token| token.span().start);
    let line = source.lines().start(source.lines().line_of(first));
    if source.text()[line..first].trim().is_empty() { line } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::{Finding, Silenced, Span};
    use crate::rules::testing::{Case, case};
    use crate::syntax::Source;
    use crate::text::apply;

    fn reported(text: &str) -> Vec<&str> {
        case(text).findings().iter().map(|finding| &text[finding.span]).collect()
    }

    /// Silences the first finding on its line, or in its file.
    #[track_caller]
    fn check_silencer(which: usize, before: &str, after: &str) {
        let finding = case(before).findings().remove(0);
        let fix = &finding.silencers(&Source::new(before.to_owned()))[which];
        assert_eq!(apply(before, &fix.edits), after);
        assert_eq!(reported(after), [""; 0]);
    }

    #[test]
    fn a_comment_silences_its_line_or_the_next_code() {
        let text = "int a = cudaSuccess; // cuhip-ignore: cuda-name\nint b = cudaErrorNotReady;";
        assert_eq!(reported(text), ["cudaErrorNotReady"]);
        let text = "/* cuhip-ignore: cuda-include, cuda-name -- why */\n// More.\n\ncudaEvent_t a;\ncudaStream_t b;";
        assert_eq!(reported(text), ["cudaStream_t"]);
        assert_eq!(reported("cudaEvent_t a;\n// cuhip-ignore-file: cuda-name as planned"), [""; 0]);
    }

    #[test]
    fn another_rule_prose_and_strings_silence_nothing() {
        for line in [
            "// cuhip-ignore: cuda-include",
            "// Write cuhip-ignore: cuda-name here.",
            "auto s = \"// cuhip-ignore-file: cuda-name\";",
        ] {
            assert_eq!(reported(&format!("{line}\ncudaEvent_t a;")), ["cudaEvent_t"]);
        }
    }

    #[test]
    fn only_a_comma_continues_the_names_in_cpp() {
        let text = "cudaEvent_t a; // cuhip-ignore: cuda-include cuda-name";
        assert_eq!(reported(text), ["cudaEvent_t"]);
        assert_eq!(reported("cudaEvent_t a; // cuhip-ignore : cuda-include ,cuda-name."), [""; 0]);
    }

    #[test]
    fn a_build_files_comments_silence_their_line_or_the_next_code() {
        let is_silenced = |text: &&str| {
            let finding = Finding::warning(Span::at(text.find("HERE").unwrap()), "");
            Silenced::of_build_file(text).covers(&Finding { rule: "a-b", ..finding })
        };
        for text in [
            "HERE # cuhip-ignore: a-b",
            "HERE # Needed. cuhip-ignore:c,a-b -- why\r\n",
            "\t# cuhip-ignore: c (old) a-b\r\nHERE",
            "# cuhip-ignore: a-b\n# cuhip-ignore: c\n\nHERE",
            "HERE\nA = 1 # cuhip-ignore-file: c a-b",
        ] {
            assert!(is_silenced(&text), "{text}");
        }
        let heard = [
            "HERE # cuhip-ignore: c -- not a-b",
            "HERE # cuhip-ignore: a-b-c",
            "HERE # cuhip-ignore a-b",
            "A = 1 # cuhip-ignore: a-b\nHERE",
            "# cuhip-ignore: a-b\nA = 1\nHERE",
            "HERE\n# cuhip-ignore: a-b",
        ];
        assert_eq!(heard.into_iter().find(is_silenced), None);
    }

    #[test]
    fn a_silenced_finding_is_still_ported() {
        Case::new(&[("a.h", "int a = cudaSuccess; // cuhip-ignore: cuda-name")], "")
            .check_port("int a = hipSuccess; // cuhip-ignore: cuda-name");
    }

    #[test]
    fn a_mistake_in_a_comment_is_reported() {
        assert_eq!(reported("// cuhip-ignore: cuda-name, cüda-name\nint a;"), ["cüda-name"]);
        assert_eq!(reported("int a; /* cuhip-ignore*/"), ["/* cuhip-ignore*/"]);
    }

    #[test]
    fn the_offered_comment_works_wherever_the_finding_is() {
        check_silencer(
            0,
            "\tcudaEvent_t a;\r\n",
            "\t// cuhip-ignore: cuda-name\r\n\tcudaEvent_t a;\r\n",
        );
        check_silencer(
            0,
            "#define F(p) \\\n  cudaFree(p)\n",
            "#define F(p) \\\n  /* cuhip-ignore: cuda-name */ \\\n  cudaFree(p)\n",
        );
        check_silencer(
            0,
            "/*\n*/ cudaEvent_t a;",
            "/*\n*/ cudaEvent_t /* cuhip-ignore: cuda-name */ a;",
        );
        check_silencer(
            1,
            "// Licence\ncudaEvent_t a;\ncudaEvent_t b;",
            "// Licence\n// cuhip-ignore-file: cuda-name\ncudaEvent_t a;\ncudaEvent_t b;",
        );
    }
}
