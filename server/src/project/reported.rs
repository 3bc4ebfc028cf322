//! Which findings the user is told of.

use super::Project;
use crate::rules::{Finding, Severity, Sharing, Silenced};
use crate::syntax::Source;

impl Project {
    /// These findings in the order of the text, less those that the settings or a comment silence,
    /// and with the severities that the settings give.
    ///
    /// A port takes its fixes from before this step: a silenced warning must not become a port
    /// that is silently wrong.
    pub fn reported(&self, source: &Source, findings: Vec<Finding>) -> Vec<Finding> {
        if findings.first().is_some_and(Finding::is_refusal) {
            return findings;
        }
        let silenced = Silenced::of(source);
        let heard = findings.into_iter().filter(|finding| !silenced.covers(finding));
        let mut reported: Vec<_> =
            heard.filter_map(|found| self.config.rules.apply(found)).collect();
        reported.sort_by_key(|finding| finding.span);
        reported
    }
}

/// In a source for both vendors no rename is left to hint at. What a port would still mend is a
/// warning, as the HIP build lacks it until then.
pub(super) fn in_shared_source(mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        if finding.safe_fix().is_some() {
            finding.severity = finding.severity.max(Severity::Warning);
        }
    }
    for_amd_alone(findings)
}

/// Says in their titles which fixes go under a guard.
pub(super) fn for_amd_alone(mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        let guarded = finding.fixes.iter_mut().filter(|fix| fix.sharing == Sharing::AmdOnly);
        guarded.filter(|fix| !fix.edits.is_empty()).for_each(|fix| fix.title += ", for AMD alone");
    }
    findings
}
