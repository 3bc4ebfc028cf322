//! `#if` tests against one of NVIDIA's scales, such as an architecture or a toolkit version.
//!
//! Under HIP the macro reads as 0, which picks the oldest branch or none. The configuration chooses the
//! newest level whose code is valid on AMD, and the fixes make the tests act as they do there.

use crate::rules::{Context, Finding, Fix, Related};
use crate::semantic::configuration::{Choice, Question, Reason, Scale, is_compared};
use crate::syntax::{Branch, Conditional, DirectiveKind, Meaning, Run, Source, Token, evaluate};
use crate::text::Edit;
use crate::unit::Vendor;

/// Brackets deeper than this in a condition are not looked into.
const DEEPEST: usize = 16;

/// The tests of one conditional.
struct Tests<'c, 'a> {
    context: &'c Context<'a>,
    conditional: &'a Conditional,
    scale: Scale,
    /// The macros on this scale that the file takes from the toolkit.
    names: &'c [&'c str],
    /// The HIP macro under which a rewritten test holds, and that under which one fails.
    marker: &'static str,
    denial: &'static str,
}

/// Reports the tests of these macros that go another way under HIP.
pub(super) fn tests(
    context: &Context,
    scale: Scale,
    macros: &[&str],
    marker: fn(&Source, &Conditional) -> &'static str,
) -> Vec<Finding> {
    let (source, configuration) = (context.source, &context.configuration);
    let names =
        Vec::from_iter(macros.iter().copied().filter(|it| context.uses(it).next().is_some()));
    let uses = names.iter().flat_map(|name| source.occurrences(name));
    let tested = uses.filter_map(|name| {
        name.conditional_tested().filter(|it| Scale::of(name, it) == Some(scale))
    });
    let mut conditionals = Vec::from_iter(tested);
    conditionals.sort_by_key(|conditional| conditional.span);
    conditionals.dedup_by_key(|conditional| conditional.span);

    let mut findings = Vec::new();
    for conditional in conditionals {
        let start = conditional.span.start;
        let is_left_off = || {
            let cause = configuration.cause_within_file(Question::DefaultBuild, start);
            cause.is_some_and(|cause| cause.reason == Reason::Level)
        };
        if configuration.excludes(Vendor::Amd, source, start)
            || asks_for_vendor(context, conditional)
            || is_left_off()
        {
            continue;
        }
        let marker = marker(source, conditional);
        let choice = configuration.choice(conditional, scale);
        // clang reads device functions in its host pass too, which must avoid the obstacle as well.
        let is_for_both_passes = scale == Scale::Architecture && choice.obstacle.is_some();
        let denial = if is_for_both_passes { "__HIPCC__" } else { marker };
        let tests = Tests { context, conditional, scale, names: &names, marker, denial };
        let branches = conditional.branches.iter().filter(|branch| branch.directive.is_test());
        findings.extend(branches.filter_map(|branch| tests.report(branch, &choice)));
    }
    findings
}

/// Whether its author had HIP in mind, so that it stays as it is.
pub(super) fn asks_for_vendor(context: &Context, conditional: &Conditional) -> bool {
    let mut names = conditional.tested_names(context.source);
    names.any(|name| context.configuration.is_vendor_macro(name.text()))
}

pub(super) fn obstacle(choice: &Choice) -> Option<Related> {
    let (path, span) = choice.obstacle.clone()?;
    Some(Related { path, span, message: "HIP lacks this".to_owned() })
}

impl Tests<'_, '_> {
    fn report(&self, branch: &Branch, choice: &Choice) -> Option<Finding> {
        let Tests { context, conditional, .. } = *self;
        let test = branch.directive.operands(context.source);
        let name = test.iter().find(|name| self.names.contains(&name.text()))?;
        let edits = self.edits(branch, choice.level);
        if edits.is_empty() && self.edits(branch, self.scale.levels().first().copied()).is_empty() {
            return None;
        }
        let start = format!(
            "`{}` reads as 0 under HIP, so this test silently goes the other way",
            name.text()
        );
        let fix = Fix::safe("Make the test hold as it does on NVIDIA", edits).for_both_vendors();
        let fix = Some(fix).filter(|fix| !fix.edits.is_empty());
        if context.configuration.layer().is_some() {
            let fix = fix.map(|fix| Fix { safe: false, ..fix });
            return Some(
                match fix.is_some() && self.leaves_amd_nothing() {
                    true => Finding::warning(
                        test.span(),
                        format!("{start}: AMD GPUs get none of this code"),
                    ),
                    false => Finding::hint(test.span(), start),
                }
                .with_fix(fix),
            );
        }
        if fix.is_some() {
            let message = format!("{start} on every AMD GPU; the fix makes it hold as on NVIDIA");
            return Some(Finding::warning(test.span(), message).with_fix(fix));
        }
        let is_inside = choice.obstacle.as_ref().is_none_or(|(path, span)| {
            *path == context.file.path && conditional.span.covers(*span)
        });
        let rest = match conditional.branches.len() {
            _ if !is_inside => {
                "it stays off for AMD GPUs, since HIP lacks a part of the code that it turns on; \
                 check that the fallback does the whole job"
            }
            1 => {
                "AMD GPUs get none of this code, since HIP lacks a part of it; write a branch for them"
            }
            _ => {
                "AMD GPUs get the fallback, since HIP lacks a part of the newer branch; check \
                 that the fallback does the whole job"
            }
        };
        Some(
            Finding::warning(test.span(), format!("{start}: {rest}"))
                .with_related(obstacle(choice)),
        )
    }

    /// Whether statements for recent GPUs have no other branch, so that a kernel may be empty.
    fn leaves_amd_nothing(&self) -> bool {
        let (source, configuration) = (self.context.source, &self.context.configuration);
        self.scale == Scale::Architecture
            && source
                .tokens_in(self.conditional.span)
                .iter()
                .any(|it| !it.in_directive() && it.is_in_function())
            && (self.conditional.branches.iter())
                .all(|branch| configuration.excludes(Vendor::Amd, source, branch.body.start))
    }

    /// A constant of the project counts in a comparison with the scale, and a switch does not.
    fn holds(&self, part: Run, level: Option<i64>) -> Option<bool> {
        let is_comparison = !part.iter().any(|token| token.is_any(&["&&", "||"]))
            && part.iter().any(|name| self.names.contains(&name.text()) && is_compared(name));
        let meaning = |name: Token| match name.text() {
            text if self.names.contains(&text) => self.scale.meaning(text, level),
            _ if is_comparison => self.context.configuration.constant(name),
            _ => Meaning::Unknown,
        };
        evaluate(part, &meaning).map(|value| value != 0)
    }

    /// The edits that make one test act as it does at a level. On NVIDIA it stays what it was.
    fn edits(&self, branch: &Branch, level: Option<i64>) -> Vec<Edit> {
        let (test, marker) = (branch.directive.operands(self.context.source), self.marker);
        let mut edits = Vec::new();
        match (branch.directive.kind, test.first()) {
            (DirectiveKind::Ifdef | DirectiveKind::Ifndef, _) if level.is_none() => {}
            (kind @ (DirectiveKind::Ifdef | DirectiveKind::Ifndef), Some(name)) => {
                let (not, joint) =
                    if kind == DirectiveKind::Ifdef { ("", "||") } else { ("!", "&&") };
                let span = name.previous().unwrap_or(name).span().to(name.span());
                let text =
                    format!("if {not}defined({marker}) {joint} {not}defined({})", name.text());
                edits.push(Edit::replace(span, text));
            }
            _ => self.force(test, level, 0, &mut edits),
        }
        edits
    }

    /// Forces a part of a condition whose value the level settles, or else the parts of that part.
    fn force(&self, part: Run, level: Option<i64>, depth: usize, edits: &mut Vec<Edit>) {
        let (holds, marker) = (|level| self.holds(part, level), self.marker);
        let joint =
            ["||", "&&"].into_iter().find(|joint| part.outermost().any(|token| token.is(joint)));
        if let Some(wanted) = holds(level) {
            if holds(None) != Some(wanted) {
                let first = if wanted {
                    format!("defined({marker}) || ")
                } else {
                    format!("!defined({}) && ", self.denial)
                };
                let (outer, inner) = (usize::from(depth > 0), usize::from(joint.is_some()));
                // A condition may touch its keyword, as in `#if(`.
                let before = &self.context.source.text()[..part.span().start];
                let blank = if before.ends_with(char::is_alphanumeric) { " " } else { "" };
                edits.push(Edit::insert(
                    part.span().start,
                    format!("{blank}{}{first}{}", "(".repeat(outer), "(".repeat(inner)),
                ));
                edits.extend(
                    (outer + inner > 0)
                        .then(|| Edit::insert(part.span().end, ")".repeat(outer + inner))),
                );
            }
            return;
        }
        let operand =
            if part.first().is_some_and(|first| first.is("!")) { part.skip(1) } else { part };
        let parts = match joint {
            _ if depth >= DEEPEST => Vec::new(),
            Some(joint) => part.split_at(joint),
            None if operand.unbracketed().len() < part.len() => vec![operand.unbracketed()],
            None => Vec::new(),
        };
        parts.into_iter().for_each(|part| self.force(part, level, depth + 1, edits));
    }
}

/// The uses of a scale's macro outside conditions, where the port cannot choose a branch.
pub(super) fn uses_as_value<'a>(
    context: &Context<'a>,
    name: &str,
) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let source = context.source;
    context.uses(name).filter(move |name| {
        source.directive_at(name.span().start).is_none_or(|line| line.kind == DirectiveKind::Define)
            && name.previous_text() != "define"
    })
}
