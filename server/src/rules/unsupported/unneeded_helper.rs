use rustc_hash::FxHashSet;

use crate::rules::support::definitions::Definition;
use crate::rules::support::held_up::HeldUpDefinitions;
use crate::rules::switch_case::for_nvidia_only;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::text::Span;
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unneeded-helper",
    summary: "A helper in a shared header that needs what the target HIP lacks",
    page: "\
One function, type or constant of a header needs a name that HIP lacks, and would fail every file
that includes the header. If a source file does not use it, the fix keeps it for NVIDIA alone,
together with the header's other helpers that use it.

```cpp
#ifndef __HIP_PLATFORM_AMD__   // added
inline cusolverIRSRefinement_t parse_solver(const char* name) { … }
#endif
```

Code that does use the helper still does not build, and each such use gets this warning. Write a
version for AMD under an `#else`, or guard the use too.

There is no fix where leaving the definition out could go unnoticed: for one of several overloads, a
specialisation, a virtual function, a constructor or a variable. An overload or a specialisation for
a type that HIP lacks does get it.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    // A project that builds for HIP has chosen what it leaves out.
    if context.configuration.layer().is_some() {
        return;
    }
    let (source, version) = (context.source, context.target.version());
    let held_up = HeldUpDefinitions::find(context);
    let mut guarded: Vec<Span> = Vec::new();
    for held in held_up.all.iter().filter(|held| held.header.path == context.file.path) {
        let Definition { name, tokens, .. } = held.definition;
        let is_open = !context.configuration.excludes(Vendor::Amd, source, name.span().start);
        let edits = for_nvidia_only(source, with_comments(context, tokens.span()));
        let Some(edits) = edits.filter(|_| is_open && held_up.can_be_left_out(held)) else {
            continue;
        };
        guarded.push(tokens.span());
        let message = format!(
            "`{}` needs `{}`, which HIP {version} lacks; a file that does not use it builds without it",
            name.text(),
            held.cause.text()
        );
        let fix = Fix::safe("Keep it for NVIDIA alone", edits).for_both_vendors();
        findings.push(Finding::warning(name.span(), message).with_fix(fix));
    }
    let mut seen = FxHashSet::default();
    for held in held_up.all.iter().filter(|held| held.owns_name) {
        let (name, cause) = (held.definition.name.text(), held.cause);
        if !source.mentions(name) || !held_up.is_left_out(held) || !seen.insert(name) {
            continue;
        }
        let uses = held_up.uses(held, context.file).into_iter();
        for token in uses.filter(|token| !guarded.iter().any(|span| span.covers(token.span()))) {
            let message = format!(
                "`{name}` is for NVIDIA alone: it needs `{}`, which HIP {version} lacks",
                cause.text()
            );
            let related = context.related(cause.source(), cause.span(), "HIP lacks this");
            findings.push(Finding::blocker(token.span(), message).with_related(related));
        }
    }
}

/// With the comments on the lines right above it.
fn with_comments(context: &Context, mut span: Span) -> Span {
    let source = context.source;
    let before = source.comments().partition_point(|comment| comment.end <= span.start);
    for &comment in source.comments()[..before].iter().rev() {
        let gap = &source.text()[comment.end..span.start];
        let is_attached = gap.trim().is_empty() && gap.matches('\n').count() <= 1;
        // A file's first comment is its licence.
        if !is_attached || source.own_lines(comment).is_none() || comment == source.comments()[0] {
            break;
        }
        span = comment.to(span);
    }
    span
}

/// The definition that the finding of a missing name stands in.
pub(in crate::rules) fn definition_around(context: &Context, finding: &Finding) -> Option<Span> {
    let token = context.source.token_at(finding.span.start)?;
    Some(Definition::around(token).next()?.tokens.span())
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;

    const USER: &str = "#include \"a.h\"\nint main() { return outer(); }";

    fn header(text: &str) -> Case {
        let other = "#include \"a.h\"\nint main() { return 0; }";
        Case::new(&[("a.h", text), ("user.cpp", USER), ("other.cpp", other)], "")
    }

    fn guarded(lines: &str) -> String {
        format!("#ifndef __HIP_PLATFORM_AMD__\n{lines}\n#endif\n")
    }

    #[test]
    fn a_helper_goes_with_those_that_use_it() {
        let inner = "// Why.\ninline int inner() {\n  return cusolverDnIRSInfosCreate(0);\n}";
        let outer = "inline int outer() { return inner(); }";
        let case = header(&format!("// Licence.\n\nint rest();\n{inner}\n{outer}\n"));
        let after = format!("// Licence.\n\nint rest();\n{}{}", guarded(inner), guarded(outer));
        case.check_port(&after);
        assert_eq!(case.warnings(), [("unneeded-helper", "inner"), ("unneeded-helper", "outer")]);
    }

    #[test]
    fn a_use_is_blocked_before_and_after_the_port() {
        let helper = "inline int outer() { return CUSOLVER_IRS_REFINE_NONE; }";
        for text in [format!("{helper}\n"), guarded(helper)] {
            let files = [("user.cpp", USER), ("a.h", &text), ("other.cpp", "#include \"a.h\"")];
            let findings = Case::new(&files, "").findings();
            assert!(matches!(&findings[..], [it] if it.blocks), "{findings:?}");
            assert!(findings[0].message.contains("needs `CUSOLVER_IRS_REFINE_NONE`"));
        }
    }

    #[test]
    fn a_version_for_amd_ends_the_warning() {
        let text = "#ifndef __HIP_PLATFORM_AMD__\nint outer() { return CUSOLVER_IRS_REFINE_NONE; }\n\
            #else\nint outer() { return 0; }\n#endif\n";
        assert_eq!(Case::new(&[("user.cpp", USER), ("a.h", text)], "").warnings(), []);
    }

    #[test]
    fn members_and_definitions_for_a_missing_type_go_alone() {
        for (before, line, after) in [
            ("void show(int a);\n", "void show(cusolverNorm_t a) {}", ""),
            ("template <class T> struct s;\n", "template <> struct s<cusolverNorm_t> {};", ""),
            ("struct s {\n", "static const int kind = CUSOLVER_R_32F;", "};\n"),
            ("struct s {\n", "int unused() { return CUSOLVER_R_32F; }", "};\n"),
        ] {
            header(&format!("{before}{line}\n{after}"))
                .check_port(&format!("{before}{}{after}", guarded(line)));
        }
    }

    #[test]
    fn nothing_goes_where_another_meaning_could_take_its_place() {
        for text in [
            "int outer(long a) { return 0; }\nint outer(int a) { return CUSOLVER_R_32F; }\n",
            "template <class T> int f() { return 0; }\ntemplate <> int f<int>() { return CUSOLVER_R_32F; }\n",
            "int f() { return CUSOLVER_R_32F; }\nint at_start = f();\n",
        ] {
            header(text).check_port(text);
            assert_eq!(header(text).warnings(), [("unsupported-name", "CUSOLVER_R_32F")]);
        }
    }

    #[test]
    fn a_helper_that_every_file_needs_stays() {
        let text = "int outer() { return CUSOLVER_R_32F; }\n";
        let all = [("a.h", text), ("user.cpp", USER), ("test.cpp", "#include \"user.cpp\"")];
        for files in [&all[..], &all[..1]] {
            assert_eq!(Case::new(files, "").left(), [("unsupported-name", "CUSOLVER_R_32F")]);
        }
    }
}
