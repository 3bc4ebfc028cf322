//! Runs the rules over one file.

use super::{overlaps, past_limit};
use crate::rules::preprocessor::{architecture_test, version_test};
use crate::rules::{Context, Finding, RULES, Rule, to_cuda};
use crate::unit::Vendor;

/// Everything that the rules find for a port to this vendor, in the order of the rules.
pub fn check(context: &Context, to: Vendor) -> Vec<Finding> {
    let rules = match to {
        Vendor::Amd => RULES,
        Vendor::Nvidia => to_cuda::RULES,
    };
    if let Some(refusal) = past_limit::before_the_rules(context, to) {
        return vec![refusal];
    }
    let (rules, choosing_branches): (Vec<&Rule>, Vec<&Rule>) = rules.iter().partition(|rule| {
        ![architecture_test::RULE.name, version_test::RULE.name].contains(&rule.name)
    });
    let mut findings = Vec::new();
    for rule in rules {
        findings.extend(finished(context, to, rule, rule.findings(context)));
        if let Some(refusal) = past_limit::for_count(findings.len()) {
            return vec![refusal];
        }
    }
    overlaps::remove_hidden(context, &mut findings);
    // These two choose branches by what the others find in them.
    for rule in choosing_branches {
        (rule.check)(context, &mut findings);
        let own = findings.extract_if(.., |finding| finding.rule.is_empty()).collect();
        findings.extend(finished(context, to, rule, own));
    }
    findings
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
fn finished(context: &Context, to: Vendor, rule: &Rule, mut found: Vec<Finding>) -> Vec<Finding> {
    found.retain(|finding| !context.source.is_guarded_from(to, finding.span.start));
    found.sort_by_key(|finding| finding.span);
    for finding in &mut found {
        finding.rule = rule.name;
        finding.fixes.iter_mut().for_each(|fix| context.source.keep_comments(&mut fix.edits));
    }
    found
}
