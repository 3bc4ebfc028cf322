//! The lines that end a run: how many findings of which rules.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use super::report::Report;
use crate::rules::{Rule, Severity};
use crate::wording::count;

pub(super) fn summary(report: &Report, shows_hints: bool, has_baseline: bool) -> String {
    let mut counts: BTreeMap<(Severity, &str), usize> = BTreeMap::new();
    for (_, finding) in report.findings() {
        *counts.entry((finding.severity, finding.rule)).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&((severity, _), number)| Reverse((severity, number)));

    let mut text = String::new();
    let name_width = counts.iter().map(|((_, rule), _)| rule.len()).max().unwrap_or_default();
    for &((severity, rule), number) in &counts {
        let summary = Rule::named(rule).map_or("", |rule| rule.summary);
        _ = writeln!(text, "{number:>6} {severity:<7}  {rule:name_width$}  {summary}");
    }
    let totals = [Severity::Error, Severity::Warning, Severity::Hint]
        .map(|severity| (report.count(severity), severity))
        .into_iter()
        .filter(|&(number, _)| number > 0)
        .map(|(number, severity)| count(number, &severity.to_string()));
    let none = if has_baseline { "no new findings" } else { "no findings" };
    let totals = if counts.is_empty() { vec![none.to_owned()] } else { totals.collect() };
    _ = writeln!(text, "Checked {}: {}.", count(report.files.len(), "file"), totals.join(", "));
    if report.count(Severity::Hint) > 0 && !shows_hints {
        text.push_str("`--hints` shows the hints. ");
    }
    if !counts.is_empty() {
        text.push_str(
            "`cuhip rule NAME` explains a rule, and `cuhip port` applies the safe fixes.\n",
        );
    }
    text
}
