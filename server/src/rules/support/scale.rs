//! `#if` tests against one of NVIDIA's scales, such as an architecture or a toolkit version.
//!
//! Under HIP the macro reads as 0, which picks the oldest branch or none. For each conditional this
//! finds the newest level whose code is valid on AMD, and makes the tests act as they do there.

use std::collections::BTreeSet;

use crate::rules::{Context, Finding, Fix, Severity};
use crate::syntax::{
    Branch, Conditional, DirectiveKind, Meaning, Run, Source, Token, evaluate, taken_branches,
};
use crate::text::{Edit, Span};
use crate::unit::Vendor;

/// Brackets deeper than this in a condition are not looked into.
const DEEPEST: usize = 16;

pub(in crate::rules) struct Scale {
    /// The macros on this scale that the file takes from the toolkit.
    pub names: Vec<&'static str>,
    /// The newest first.
    pub levels: &'static [i64],
    /// A macro's value at a level.
    pub value: fn(&str, i64) -> i64,
    /// The HIP macro under which the rewritten tests of a conditional hold.
    pub marker: fn(&Source, &Conditional) -> &'static str,
}

/// Reports the tests that go another way under HIP, and takes back the warnings about code that
/// AMD's compiler will not see.
pub(in crate::rules) fn check(
    context: &Context,
    scale: &Scale,
    conditionals: &[&Conditional],
    findings: &mut Vec<Finding>,
) {
    let source = context.source;
    let mut blockers: Vec<Span> =
        findings.iter().filter(|found| found.blocks).map(|found| found.span).collect();
    let errors = source.directives().iter().filter(|line| line.kind == DirectiveKind::Error);
    blockers.extend(errors.map(|line| line.span));

    blockers.sort();
    let mut dead = Dead::default();
    let mut reports = Vec::new();
    for &conditional in conditionals {
        if source.is_guarded_from(Vendor::Amd, conditional.span.start)
            || dead.covers(conditional.span)
        {
            continue;
        }
        // An inner conditional on this scale can avoid its own blockers.
        let is_inner = |span: Span| {
            let around = source.conditionals_around(span.start);
            around.take_while(|inner| inner.span.start > conditional.span.start).any(|inner| {
                inner.span.covers(span)
                    && conditionals.binary_search_by_key(&inner.span, |it| it.span).is_ok()
            })
        };
        let before = |offset| blockers.partition_point(|span| span.start < offset);
        let inside = blockers[before(conditional.span.start)..before(conditional.span.end)].iter();
        let inside =
            inside.copied().filter(|&span| conditional.span.covers(span) && !is_inner(span));
        let inside: Vec<Span> =
            inside.chain(calls_of_dead_code(source, conditional, &dead)).collect();
        let live_blockers = |level| {
            let dead = dead_branches(source, scale, conditional, level);
            inside
                .iter()
                .copied()
                .filter(move |&span| !dead.iter().any(|branch| branch.covers(span)))
        };
        let levels = scale.levels.iter().copied().map(Some).chain([None]);
        let level = levels.min_by_key(|&level| live_blockers(level).count()).flatten();
        let obstacle = live_blockers(scale.levels.first().copied()).next();
        for branch in conditional.branches.iter().filter(|branch| branch.directive.is_test()) {
            reports.extend(report(context, scale, conditional, branch, level, obstacle));
        }
        dead.0.extend(dead_branches(source, scale, conditional, level));
    }
    findings.retain(|found| {
        !dead.covers(found.span) || found.severity == Severity::Hint || found.safe_fix().is_some()
    });
    findings.extend(reports);
}

/// The branches that AMD's compiler does not see. None lies in another.
#[derive(Default)]
struct Dead(BTreeSet<Span>);

impl Dead {
    fn covers(&self, span: Span) -> bool {
        let earlier = self.0.range(..=Span::new(span.start, usize::MAX)).next_back();
        earlier.is_some_and(|branch| branch.covers(span))
    }
}

fn meaning<'a>(scale: &Scale, level: Option<i64>) -> impl Fn(Token<'a>) -> Meaning {
    move |name| match level {
        _ if !scale.names.contains(&name.text()) => Meaning::Unknown,
        Some(level) => Meaning::Value((scale.value)(name.text(), level)),
        None => Meaning::Undefined,
    }
}

fn dead_branches(
    source: &Source,
    scale: &Scale,
    conditional: &Conditional,
    level: Option<i64>,
) -> Vec<Span> {
    let taken = taken_branches(source, conditional, &meaning(scale, level));
    let branches = conditional.branches.iter().zip(taken);
    branches.filter(|(_, taken)| *taken == Some(false)).map(|(branch, _)| branch.body).collect()
}

/// Calls of what this file defines only in branches that AMD's compiler does not see.
fn calls_of_dead_code(source: &Source, conditional: &Conditional, dead: &Dead) -> Vec<Span> {
    let is_dead = |span: Span| dead.covers(span) || source.is_guarded_from(Vendor::Amd, span.start);
    let calls = source
        .tokens_in(conditional.span)
        .iter()
        .filter(|name| name.is_identifier() && name.next_text() == "(");
    let calls = calls.filter(|name| {
        let first = source.occurrences(name.text()).next();
        first.is_some_and(|first| {
            first.span().start < conditional.span.start && is_dead(first.span())
        }) && {
            let macros = source.macros_named(name.text()).map(|found| found.name.span());
            let all: Vec<Span> =
                macros.chain(source.declarations_of(name.text()).map(|found| found.name)).collect();
            !all.is_empty() && all.into_iter().all(is_dead)
        }
    });
    calls.map(Token::span).collect()
}

fn report(
    context: &Context,
    scale: &Scale,
    conditional: &Conditional,
    branch: &Branch,
    level: Option<i64>,
    obstacle: Option<Span>,
) -> Option<Finding> {
    let source = context.source;
    let test = branch.directive.operands(source);
    let name = test.iter().find(|name| scale.names.contains(&name.text()))?;
    let edits_at = |level| edits(source, scale, branch, level, (scale.marker)(source, conditional));
    let edits = edits_at(level);
    if edits.is_empty() && edits_at(scale.levels.first().copied()).is_empty() {
        return None;
    }
    let start =
        format!("`{}` reads as 0 under HIP, so this test silently goes the other way", name.text());
    if !edits.is_empty() {
        let fix = Fix::safe("Make the test hold as it does on NVIDIA", edits).for_both_vendors();
        return Some(
            Finding::warning(
                test.span(),
                format!("{start} on every AMD GPU; the fix makes it hold as on NVIDIA"),
            )
            .with_fix(fix),
        );
    }
    let rest = match conditional.branches.len() {
        1 => {
            "AMD GPUs get none of this code, since HIP lacks a part of it; write a branch for them"
        }
        _ => {
            "AMD GPUs get the fallback, since HIP lacks a part of the newer branch; see that it does the whole job"
        }
    };
    let related = obstacle.and_then(|span| context.related(source, span, "HIP lacks this"));
    Some(Finding::warning(test.span(), format!("{start}: {rest}")).with_related(related))
}

/// The edits that make one test act as it does at a level. On NVIDIA it stays what it was.
fn edits(
    source: &Source,
    scale: &Scale,
    branch: &Branch,
    level: Option<i64>,
    marker: &str,
) -> Vec<Edit> {
    let test = branch.directive.operands(source);
    let mut edits = Vec::new();
    match (branch.directive.kind, test.first()) {
        (DirectiveKind::Ifdef | DirectiveKind::Ifndef, _) if level.is_none() => {}
        (kind @ (DirectiveKind::Ifdef | DirectiveKind::Ifndef), Some(name)) => {
            let (not, joint) = if kind == DirectiveKind::Ifdef { ("", "||") } else { ("!", "&&") };
            let span = name.previous().unwrap_or(name).span().to(name.span());
            let text = format!("if {not}defined({marker}) {joint} {not}defined({})", name.text());
            edits.push(Edit::replace(span, text));
        }
        _ => force(test, scale, level, marker, 0, &mut edits),
    }
    edits
}

/// Forces a part of a condition whose value the level settles, or else the parts of that part.
fn force(
    part: Run,
    scale: &Scale,
    level: Option<i64>,
    marker: &str,
    depth: usize,
    edits: &mut Vec<Edit>,
) {
    let holds = |level| evaluate(part, &meaning(scale, level)).map(|value| value != 0);
    let joint =
        ["||", "&&"].into_iter().find(|joint| part.outermost().any(|token| token.is(joint)));
    if let Some(wanted) = holds(level) {
        if holds(None) != Some(wanted) {
            let first = if wanted {
                format!("defined({marker}) || ")
            } else {
                format!("!defined({marker}) && ")
            };
            let (outer, inner) = (usize::from(depth > 0), usize::from(joint.is_some()));
            edits.push(Edit::insert(
                part.span().start,
                format!("{}{first}{}", "(".repeat(outer), "(".repeat(inner)),
            ));
            edits.extend(
                (outer + inner > 0)
                    .then(|| Edit::insert(part.span().end, ")".repeat(outer + inner))),
            );
        }
        return;
    }
    let operand = if part.first().is_some_and(|first| first.is("!")) { part.skip(1) } else { part };
    let parts = match joint {
        _ if depth >= DEEPEST => Vec::new(),
        Some(joint) => part.split_at(joint),
        None if operand.unbracketed().len() < part.len() => vec![operand.unbracketed()],
        None => Vec::new(),
    };
    parts.into_iter().for_each(|part| force(part, scale, level, marker, depth + 1, edits));
}

/// The uses of a scale's macro outside conditions, where the port cannot choose a branch.
pub(in crate::rules) fn uses_as_value<'a>(
    context: &Context<'a>,
    name: &str,
) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let source = context.source;
    context.uses(name).filter(move |name| {
        source.directive_at(name.span().start).is_none_or(|line| line.kind == DirectiveKind::Define)
            && name.previous_text() != "define"
    })
}
