//! The checks that the rules' tests go through. They run every rule, as a user's port does, and
//! fail on any fix that breaks the syntax.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::HipTarget;
use crate::port::{self, Options};
use crate::project::{Config, Project};
use crate::rules::{Finding, Rule, Severity};
use crate::syntax::Source;
use crate::text::apply;
use crate::unit::Vendor;

/// A project that is all in memory. The first file is the one under test.
pub struct Case {
    pub project: Project,
    path: PathBuf,
    source: Arc<Source>,
    options: Options,
    /// How many of the counts of [`Source::syntax_faults`] are compared.
    syntax_checks: usize,
}

/// A header for HIP 5.7, so that no runtime include is added to the snippet.
pub fn case(text: &str) -> Case {
    Case::new(&[("a.h", text)], "hip_version = '5.7'")
}

/// The snippet ports to this text, and a second port changes nothing.
#[track_caller]
pub fn check_port(before: &str, after: &str) {
    case(before).check_port(after);
}

/// The snippet is neither changed nor warned of.
#[track_caller]
pub fn check_untouched(text: &str) {
    check_port(text, text);
    assert_eq!(case(text).warnings(), [], "{text}");
}

/// A kernel with this body.
pub fn kernel(statements: &str) -> String {
    format!("__global__ void k(int* v, int n) {{ {statements} }}")
}

/// One rule finds exactly these texts.
#[track_caller]
pub fn check_found(rule: Rule, text: &str, expected: &[&str]) {
    assert_eq!(case(text).found_by(rule), expected, "{text}");
}

/// The same in a project that builds for one GPU.
#[track_caller]
pub fn check_found_on(gpu: &str, rule: Rule, text: &str, expected: &[&str]) {
    let case = Case::new(&[("a.h", text)], &format!("targets = ['{gpu}']"));
    assert_eq!(case.found_by(rule), expected, "{text}");
}

#[track_caller]
pub fn check_quiet(rule: Rule, text: &str) {
    check_found(rule, text, &[]);
}

/// The rule's finding has an unsafe fix that gives this text, in which the rule is quiet.
#[track_caller]
pub fn check_unsafe_fix(rule: Rule, before: &str, after: &str) {
    let finding =
        case(before).findings().into_iter().find(|found| found.rule == rule.name).unwrap();
    assert_eq!(finding.safe_fix(), None);
    assert_eq!(apply(before, &finding.fixes[0].edits), after);
    check_quiet(rule, after);
}

impl Case {
    pub fn new(files: &[(&str, &str)], config: &str) -> Case {
        let root = Path::new("/no/such/project");
        let config = Config::parse(config).unwrap();
        let target = config.hip_version.map_or_else(HipTarget::default, HipTarget::new);
        let project = Project::new(root.to_owned(), config, target);
        for (name, text) in files {
            project.set_buffer(&root.join(name), Arc::new(Source::new(text.to_string())));
        }
        let path = root.join(files[0].0);
        Case {
            source: project.source(&path).unwrap(),
            project,
            path,
            options: Options::default(),
            syntax_checks: 3,
        }
    }

    pub fn towards(self, to: Vendor) -> Case {
        Case { options: Options { to, ..self.options }, ..self }
    }

    pub fn with(self, options: Options) -> Case {
        Case { options, ..self }
    }

    /// For a fix that writes sound C++ which the grammar cannot read. Its brackets must still pair.
    pub fn beyond_the_grammar(self) -> Case {
        Case { syntax_checks: 2, ..self }
    }

    /// The project once the file is ported, with the generated headers that the port writes.
    pub fn after_port(self) -> Case {
        let changes = port::file(&self.project, &self.path, &self.source, &self.options).changes;
        for header in changes.headers(&self.project, &self.path) {
            self.project.set_buffer(&header.path, Arc::new(Source::new(header.text)));
        }
        let source = Arc::new(Source::new(self.ported()));
        self.project.set_buffer(&self.path, source.clone());
        Case { source, ..self }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let findings = self.project.findings(&self.path, &self.source);
        for fix in findings.iter().flat_map(|finding| &finding.fixes) {
            let changes = port::changes(&self.project, &self.path, &self.source, [fix]);
            check_syntax(
                &self.source,
                &apply(self.source.text(), &changes.edits),
                self.syntax_checks,
            );
        }
        findings
    }

    /// The rule and the text of each finding that is no hint.
    pub fn warnings(&self) -> Vec<(&'static str, &str)> {
        let warnings = self.findings().into_iter().filter(|found| found.severity > Severity::Hint);
        warnings.map(|found| (found.rule, &self.source.text()[found.span])).collect()
    }

    /// The rule and the text of each finding that a port leaves for a person.
    pub fn left(&self) -> Vec<(&'static str, &str)> {
        let left = port::file(&self.project, &self.path, &self.source, &self.options).left;
        left.into_iter().map(|found| (found.rule, &self.source.text()[found.span])).collect()
    }

    fn found_by(&self, rule: Rule) -> Vec<&str> {
        let own = self.findings().into_iter().filter(|found| found.rule == rule.name);
        own.map(|found| &self.source.text()[found.span]).collect()
    }

    pub fn ported(&self) -> String {
        self.port(&self.source)
    }

    /// The line that includes the compatibility header is left out of the comparison.
    #[track_caller]
    pub fn check_port(&self, after: &str) {
        let ported = self.ported();
        let include = "#include \"cuhip_compat.h\"\n";
        if after.contains(include) {
            assert_eq!(ported, after);
        } else {
            assert_eq!(ported.replace(&format!("{include}\n"), "").replace(include, ""), after);
        }
        assert_eq!(self.port(&Arc::new(Source::new(ported.clone()))), ported, "on a second run");
    }

    fn port(&self, source: &Arc<Source>) -> String {
        let ported = port::file(&self.project, &self.path, source, &self.options);
        let text = apply(source.text(), &ported.changes.edits);
        check_syntax(source, &text, self.syntax_checks);
        text
    }
}

/// A snippet need not be whole C++, but no fix may make it less so.
fn check_syntax(before: &Source, after: &str, checks: usize) {
    let faults = before.syntax_faults().into_iter().zip(Source::new(after.into()).syntax_faults());
    assert!(faults.take(checks).all(|(old, new)| new <= old), "a fix breaks the syntax:\n{after}");
}

#[test]
fn a_fix_that_breaks_the_syntax_fails_its_test() {
    let before = Source::new("#if A\nint a = f(1, 2);\n#endif\n".into());
    check_syntax(&before, &before.text().replace("1, ", ""), 3);
    for (old, new) in [(")", ""), (",", ""), ("#endif", "")] {
        let broken = std::panic::AssertUnwindSafe(|| {
            check_syntax(&before, &before.text().replace(old, new), 3)
        });
        assert!(std::panic::catch_unwind(broken).is_err(), "without {old}");
    }
}
