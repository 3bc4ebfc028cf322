//! The checks that the warp rules' tests share.

use crate::rules::Rule;
use crate::rules::testing::Case;
use crate::text::apply;

/// Makes a snippet one that was written for HIP.
pub const HIP: &str = "#include <hip/hip_runtime.h>\n";

/// A header for HIP 5.7, with this `warp` setting.
pub fn with(warp: &str, text: &str) -> Case {
    Case::new(&[("a.h", text)], &format!("hip_version = '5.7'\nwarp = '{warp}'"))
}

#[track_caller]
pub fn check_32(before: &str, after: &str) {
    with("32", before).check_port(after);
}

#[track_caller]
pub fn check_native(before: &str, after: &str) {
    with("native", before).check_port(after);
}

pub fn kernel(body: &str) -> String {
    format!("__global__ void k() {{ {body} }}")
}

/// The text of each of a rule's warnings.
pub fn found<'a>(rule: &Rule, case: &'a Case) -> Vec<&'a str> {
    case.warnings().into_iter().filter(|found| found.0 == rule.name).map(|found| found.1).collect()
}

/// The rule warns of these parts of some CUDA, and the port to 32-lane warps mends them all.
#[track_caller]
pub fn check(rule: &Rule, text: &str, expected: &[&str]) {
    let case = with("32", text);
    assert_eq!(found(rule, &case), expected, "{text}");
    let mut own = case.findings().into_iter().filter(|finding| finding.rule == rule.name);
    assert!(own.all(|finding| finding.safe_fix().is_some()), "{text}");
    let (ported, case) = (case.ported(), case.after_port());
    assert_eq!(case.warnings(), [], "{ported}");
    assert_eq!(case.ported(), ported);
}

/// The rule warns of these parts of code that was written for HIP, and a port leaves it alone.
#[track_caller]
pub fn check_hip(rule: &Rule, text: &str, expected: &[&str]) {
    let text = format!("{HIP}{text}");
    let case = Case::new(&[("a.h", &text)], "hip_version = '6.4'");
    assert_eq!(found(rule, &case), expected, "{text}");
    assert_eq!(case.ported(), text);
}

/// What the fix of the rule's first finding gives under the native strategy.
#[track_caller]
pub fn check_fix(rule: &Rule, before: &str, safe: bool, after: &str) {
    let findings = with("native", before).findings();
    let fix = &findings.iter().find(|finding| finding.rule == rule.name).unwrap().fixes[0];
    assert_eq!((apply(before, &fix.edits).as_str(), fix.safe), (after, safe));
}
