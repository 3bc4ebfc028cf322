//! Runs the rules over one file.

use super::{configured, overlaps, past_limit};
use crate::rules::preprocessor::{self, CHOOSING_BRANCHES};
use crate::rules::{Context, Finding, OF_WHOLE_FILES, RULES, Rule, to_cuda};
use crate::text::Span;
use crate::unit::Vendor;

/// Everything that the rules find for a port to this vendor, in the order of the rules.
pub fn check(context: &Context, to: Vendor) -> Vec<Finding> {
    let mut findings = match before_choice_of_branches(context, to) {
        Ok(findings) => findings,
        Err(refusal) => return vec![*refusal],
    };
    if to == Vendor::Amd {
        context.configuration.note_obstacles(obstacles_among(context, &findings));
        for rule in CHOOSING_BRANCHES {
            findings.extend(finished(context, to, rule));
        }
        configured::apply(context, &mut findings);
    }
    past_limit::for_count(findings.len()).map_or(findings, |refusal| vec![refusal])
}

/// What the rules find in a function that is checked apart from its file, in no order. Those that
/// judge a file's includes and headers have nothing to say of it.
pub(crate) fn check_function(context: &Context) -> Vec<Finding> {
    let rules = RULES.iter().filter(|rule| !OF_WHOLE_FILES.iter().any(|it| it.name == rule.name));
    let mut findings = Vec::new();
    for rule in rules {
        findings
            .extend(rule.findings(context).into_iter().map(|it| Finding { rule: rule.name, ..it }));
    }
    findings
}

/// The places in a file that hipcc refuses even after a port, in order.
pub(crate) fn obstacles(context: &Context) -> Vec<Span> {
    obstacles_among(context, &before_choice_of_branches(context, Vendor::Amd).unwrap_or_default())
}

/// Fails with the one finding of a file that is past a limit.
fn before_choice_of_branches(context: &Context, to: Vendor) -> Result<Vec<Finding>, Box<Finding>> {
    let rules = match to {
        Vendor::Amd => RULES,
        Vendor::Nvidia => to_cuda::RULES,
    };
    let refuse = |refusal: Option<Finding>| refusal.map_or(Ok(()), |it| Err(Box::new(it)));
    refuse(past_limit::before_the_rules(context, to))?;
    let chooses =
        |rule: &Rule| to == Vendor::Amd && CHOOSING_BRANCHES.iter().any(|it| it.name == rule.name);
    let mut findings = Vec::new();
    for rule in rules.iter().filter(|rule| !chooses(rule)) {
        findings.extend(finished(context, to, rule));
        refuse(past_limit::for_count(findings.len()))?;
    }
    overlaps::remove_hidden(context, &mut findings);
    Ok(findings)
}

fn obstacles_among(context: &Context, findings: &[Finding]) -> Vec<Span> {
    let of_macros = preprocessor::uses_as_values(context);
    // A macro that stands for one of NVIDIA's numbers builds only until C++ uses it.
    let of_macros = of_macros.iter().filter(|it| it.blocks || it.fixes.is_empty());
    let blockers = findings.iter().filter(|finding| finding.blocks).chain(of_macros);
    let mut obstacles = Vec::from_iter(blockers.map(|finding| finding.span));
    obstacles.sort();
    obstacles
}

impl Rule {
    /// What this rule alone finds.
    pub(in crate::rules) fn findings(&self, context: &Context) -> Vec<Finding> {
        let mut findings = Vec::new();
        (self.check)(context, &mut findings);
        findings
    }
}

/// Names and sorts a rule's findings, and drops those in code that the vendor never compiles.
fn finished(context: &Context, to: Vendor, rule: &Rule) -> Vec<Finding> {
    let mut found = rule.findings(context);
    configured::drop_other_vendors(context, to, &mut found);
    found.sort_by_key(|finding| finding.span);
    for finding in &mut found {
        finding.rule = rule.name;
        finding.fixes.iter_mut().for_each(|fix| context.source.keep_comments(&mut fix.edits));
    }
    found
}
