//! Writes the comments that silence a finding in a build file.

use super::{Kind, cmake, make};
use crate::rules::{Finding, Fix};
use crate::text::{Edit, indent_of, line_ending};

/// One for the finding's line, where a comment can stand above that, and one for its file.
pub(crate) fn silencers(kind: Kind, text: &str, finding: &Finding) -> Vec<Fix> {
    let rule = finding.rule;
    let line = text[..finding.span.start].rfind('\n').map_or(0, |end| end + 1);
    let ending = line_ending(text, line);
    let for_line = takes_comment(kind, text, line).then(|| {
        // Behind a tab, make would hand the comment to the shell and print it.
        let indent = if kind == Kind::CMake { indent_of(&text[line..]) } else { "" };
        let comment = format!("{indent}# cuhip-ignore: {rule}{ending}");
        Fix::safe(format!("Silence `{rule}` on this line"), [Edit::insert(line, comment)])
    });
    let interpreter = text.split_inclusive('\n').next().filter(|first| first.starts_with("#!"));
    let comment = format!("# cuhip-ignore-file: {rule}{ending}");
    let at_top = Edit::insert(interpreter.map_or(0, str::len), comment);
    for_line
        .into_iter()
        .chain([Fix::safe(format!("Silence `{rule}` in this file"), [at_top])])
        .collect()
}

/// Whether a new line at this offset is outside every string, continued line and `define`.
fn takes_comment(kind: Kind, text: &str, line: usize) -> bool {
    let is_continued = text[..line].trim_end_matches(['\r', '\n']).ends_with('\\');
    match kind {
        Kind::CMake => !cmake::is_in_argument(text, line),
        Kind::Make => !is_continued && !make::is_in_definition(text, line),
        Kind::Python | Kind::Other => !is_continued,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Silenced;
    use crate::text::{Span, apply};

    /// The text after each silencer of a finding on `nppc`.
    fn silenced(kind: Kind, text: &str) -> Vec<String> {
        let finding = |text: &str| Finding {
            rule: "r",
            ..Finding::warning(Span::at(text.find("nppc").unwrap()), "")
        };
        let fixes = silencers(kind, text, &finding(text));
        let texts = Vec::from_iter(fixes.iter().map(|fix| apply(text, &fix.edits)));
        assert!(
            texts.iter().all(|text| Silenced::of_build_file(text).covers(&finding(text))),
            "{texts:?}"
        );
        texts
    }

    #[test]
    fn a_comment_goes_above_the_line_or_at_the_top() {
        assert_eq!(
            silenced(Kind::CMake, "f(a\r\n  nppc)\r\n"),
            [
                "f(a\r\n  # cuhip-ignore: r\r\n  nppc)\r\n",
                "# cuhip-ignore-file: r\r\nf(a\r\n  nppc)\r\n"
            ]
        );
        assert_eq!(
            silenced(Kind::Make, "#!/bin/make\na:\n\tcc -lnppc\n"),
            [
                "#!/bin/make\na:\n# cuhip-ignore: r\n\tcc -lnppc\n",
                "#!/bin/make\n# cuhip-ignore-file: r\na:\n\tcc -lnppc\n"
            ]
        );
    }

    #[test]
    fn no_comment_goes_inside_a_value() {
        for (kind, text) in [
            (Kind::CMake, "set(A \"a\n  nppc\")\n"),
            (Kind::Make, "A = a \\\n  -lnppc\n"),
            (Kind::Make, "define A\n-lnppc\nendef\n"),
        ] {
            assert_eq!(silenced(kind, text), [format!("# cuhip-ignore-file: r\n{text}")]);
        }
    }
}
