//! Finds the project's lines that only one vendor's compiler reads, though nobody asked for that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::driver::{Comparison, Decision};
use crate::project::Project;
use crate::rules::{Finding, ONE_SIDED_CODE, Related, Severity};
use crate::semantic::configuration::Scale;
use crate::syntax::{Branch, Conditional, Source, Space, is_hip_macro};
use crate::text::Span;
use crate::unit::Vendor;

/// How the macros start by which code asks for a compiler or for AMD's GPUs, besides HIP's own.
const OF_COMPILERS: &[&str] = &[
    "__clang", "__llvm", "__GNUC", "__GNUG", "__gfx", "__GFX", "__AMDGPU", "__amdgcn", "__CUDA__",
];

/// A conditional that both compilers reach, and decide differently.
struct Fork<'a> {
    path: &'a Path,
    source: &'a Source,
    conditional: &'a Conditional,
    nvidia: &'a Decision,
    amd: &'a Decision,
}

pub(super) fn findings(project: &Project, comparison: &Comparison) -> Vec<(PathBuf, Finding)> {
    let of = |(place @ (path, line), nvidia): (&(PathBuf, u32), &Decision)| {
        let amd = comparison.amd.conditionals.get(place).filter(|it| it.taken != nvidia.taken)?;
        let source = &project.source(path)?;
        let conditional = source.conditionals().iter().find(|it| it.line(source) == *line)?;
        let fork = Fork { path, source, conditional, nvidia, amd };
        let is_reported = !fork.is_asked_for(project)
            && !fork.is_ports_choice()
            && fork.changes_code(project)
            && !fork.only_offers_helpers()
            && !fork.follows_from_another(project, comparison)
            && !is_explained(project, path, source, conditional);
        is_reported.then(|| (path.clone(), fork.finding()))
    };
    comparison.nvidia.conditionals.iter().filter_map(of).collect()
}

impl Fork<'_> {
    fn is_asked_for(&self, project: &Project) -> bool {
        let layer = project.layer_of(self.path);
        self.conditional.tested_names(self.source).map(|name| name.text()).any(|name| {
            names_vendor(name) || layer.as_ref().is_some_and(|layer| layer.switches.has(name))
        })
    }

    /// The port has made a test of the architecture or of the toolkit hold as it does on the newest,
    /// and the nvcc at hand is another.
    fn is_ports_choice(&self) -> bool {
        let is_level = |name: &str| Scale::Architecture.has(name) || Scale::Version.has(name);
        self.amd.macros.keys().any(|name| is_hip_macro(name))
            && differing(self.nvidia, self.amd).all(is_level)
    }

    /// Pragmas, system headers and a stand-in for the very macro that is tested leave the code alone.
    fn changes_code(&self, project: &Project) -> bool {
        let Fork { source, nvidia, amd, .. } = *self;
        let file = project.file(self.path);
        let includes = || file.iter().flat_map(|file| file.includes());
        self.branches_of(nvidia, amd).chain(self.branches_of(amd, nvidia)).any(|branch| {
            let lines = source.directives_in(branch.body).iter();
            let mut defined = lines.filter_map(|line| source.macro_at(line.span.start));
            source.tokens_in(branch.body).iter().any(|token| !token.in_directive())
                || defined.any(|it| !nvidia.macros.contains_key(it.name.text()))
                || includes().any(|(it, own)| own.is_some() && branch.body.covers(it.span))
        })
    }

    /// Host functions for a library, under a test of whether its header is included. Code that needs
    /// one and lacks it does not compile.
    fn only_offers_helpers(&self) -> bool {
        let Fork { source, conditional, .. } = *self;
        let [only] = &conditional.branches[..] else { return false };
        let is_include_guard = |name: &str| name.trim_end_matches('_').ends_with("_H");
        let helpers = source.functions().iter().filter(|function| {
            let specialises =
                function.template_parameters.is_some_and(|it| source.tokens_in(it).len() == 2);
            only.body.covers(function.span) && function.space == Space::Host && !specialises
        });
        let helpers = Vec::from_iter(helpers.map(|function| function.span));
        let mut code = source.tokens_in(only.body).iter();
        let mut macros =
            source.directives_in(only.body).iter().filter_map(|it| source.macro_at(it.span.start));
        [self.nvidia, self.amd].iter().any(|it| it.macros.keys().all(|name| is_include_guard(name)))
            && macros.all(|found| found.parameters.is_some())
            && code.all(|it| {
                it.in_directive() || helpers.iter().any(|helper| helper.covers(it.span()))
            })
    }

    /// Whether a macro of its tests is the project's, and is defined where the compilers have
    /// already parted, or by a compiler's own macros. That earlier place is then the one to report,
    /// or was asked for.
    fn follows_from_another(&self, project: &Project, comparison: &Comparison) -> bool {
        let Comparison { nvidia, amd, .. } = comparison;
        let sources =
            nvidia.files.union(&amd.files).filter_map(|it| Some((it, project.source(it)?)));
        let sources = Vec::from_iter(sources);
        let is_one_sided = |path: &PathBuf, source: &Source, offset: usize| {
            nvidia.files.contains(path) != amd.files.contains(path)
                || source.conditionals_around(offset).any(|around| {
                    let place = (path.clone(), around.line(source));
                    let [one, other] = [nvidia, amd].map(|view| view.conditionals.get(&place));
                    !around.span.covers(self.conditional.span)
                        && one.map(|it| &it.taken) != other.map(|it| &it.taken)
                })
        };
        let mut pending = Vec::from_iter(differing(self.nvidia, self.amd));
        let mut seen = BTreeSet::from_iter(pending.clone());
        while let Some(name) = pending.pop() {
            if names_vendor(name) {
                return true;
            }
            for (path, source) in &sources {
                for found in source.macros_named(name) {
                    if is_one_sided(path, source, found.name.span().start) {
                        return true;
                    }
                    let names = found.body.iter().filter(|token| token.is_identifier());
                    pending.extend(names.map(|it| it.text()).filter(|it| seen.insert(it)));
                }
            }
        }
        false
    }

    fn finding(&self) -> Finding {
        let Fork { source, nvidia, amd, .. } = *self;
        let (mut causes, mut effects, mut related) = (Vec::new(), Vec::new(), Vec::new());
        for (compiler, own, other) in [("nvcc", nvidia, amd), ("hipcc", amd, nvidia)] {
            let values = differing(own, other).map(|name| match &own.macros[name] {
                None => format!("`{name}` is not defined"),
                Some(value) if value.is_empty() || value == name => format!("`{name}` is defined"),
                Some(value) => format!("`{name}` is `{value}`"),
            });
            let values = Vec::from_iter(values);
            causes
                .extend(values.first().map(|_| format!("for {compiler} {}", values.join(" and "))));
            for branch in self.branches_of(own, other) {
                let code = source.tokens_in(branch.body);
                let Some(first) = code.first() else { continue };
                effects
                    .push(format!("only {compiler} compiles {}", described(source, code.span())));
                let message = format!("only {compiler} compiles this branch");
                related.push(Related { path: self.path.to_owned(), span: first.span(), message });
            }
        }
        let cause = match causes.is_empty() {
            true => "the `#if` takes another branch under HIP".to_owned(),
            false => causes.join(", and "),
        };
        let first = nvidia.taken.symmetric_difference(&amd.taken).next().copied().unwrap_or(0);
        let branches = &self.conditional.branches;
        let test =
            branches[..=first.min(branches.len() - 1)].iter().rfind(|it| it.directive.is_test());
        let span = test.map_or(self.conditional.span, |it| it.directive.operands(source).span());
        let message = format!("after the port, {}: {cause}", effects.join(", and "));
        Finding { rule: ONE_SIDED_CODE.name, ..Finding::warning(span, message) }
            .with_related(related)
    }

    fn branches_of(&self, own: &Decision, other: &Decision) -> impl Iterator<Item = &Branch> {
        let indexes = Vec::from_iter(own.taken.difference(&other.taken).copied());
        indexes.into_iter().filter_map(|index| self.conditional.branches.get(index))
    }
}

fn names_vendor(name: &str) -> bool {
    is_hip_macro(name) || OF_COMPILERS.iter().any(|start| name.starts_with(start))
}

/// The names in one compiler's tests that are not the same in the other's.
fn differing<'a>(own: &'a Decision, other: &'a Decision) -> impl Iterator<Item = &'a str> {
    let all = own.macros.iter().filter(|(name, value)| other.macros.get(*name) != Some(value));
    all.map(|(name, _)| name.as_str())
}

/// A rule that is silenced has still explained the test.
fn is_explained(
    project: &Project,
    path: &Path,
    source: &std::sync::Arc<Source>,
    conditional: &Conditional,
) -> bool {
    let tests = conditional.branches.iter().filter(|it| it.directive.is_test());
    project.check(path, source, Vendor::Amd, None, false).iter().any(|finding| {
        finding.severity > Severity::Hint
            && finding.safe_fix().is_none()
            && tests.clone().any(|test| test.directive.span.covers(finding.span))
    })
}

/// "lines 3 to 9 (the kernel `k`)"
fn described(source: &Source, code: Span) -> String {
    let [first, last] = [code.start, code.end].map(|offset| source.lines().line_of(offset) + 1);
    let lines =
        if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
    let kernels =
        source.kernels().iter().filter(|it| it.body.is_some() && code.covers(it.name_span));
    match &Vec::from_iter(kernels.map(|kernel| format!("`{}`", kernel.name)))[..] {
        [] => lines,
        [only] => format!("{lines} (the kernel {only})"),
        all => format!("{lines} (the kernels {})", all.join(", ")),
    }
}
