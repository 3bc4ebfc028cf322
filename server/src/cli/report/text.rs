//! The plan for the terminal.

use std::fmt::Write;

use super::causes::Cause;
use super::excerpt::first_line;
use super::model::{Report, State};
use crate::wording::{aligned, count};

/// Lists at most `most` causes that block, and as many that do not.
pub(super) fn render(report: &Report, most: usize) -> String {
    let mut text = format!("{}\n\n{}\n", report.title(), report.headline());
    for state in State::ALL.into_iter().filter(|&state| report.totals.of_state(state) > 0) {
        let files = report.totals.of_state(state);
        _ = writeln!(text, "{files:>6}  {:<11}  {}", state.label(), state.meaning());
    }
    _ = writeln!(text, "\n{}", report.notes().join("\n"));
    for (blocks, heading) in [(true, "Blockers"), (false, "To review")] {
        let causes = report.causes_that(blocks);
        if !causes.is_empty() {
            _ = writeln!(text, "\n{heading}, by the files that they reach:");
        }
        causes.iter().take(most).for_each(|(index, cause)| write_cause(&mut text, *index, cause));
        if causes.len() > most {
            _ = writeln!(text, "\n     … and {} more; --all lists them.", causes.len() - most);
        }
    }
    if !report.rules.is_empty() {
        _ = writeln!(text, "\nBy rule (`cuhip rule NAME` explains one):\n\n{}", by_rule(report));
    }
    text
}

fn write_cause(text: &mut String, index: usize, cause: &Cause) {
    _ = writeln!(
        text,
        "\n{:>3}. {} {} [{}]",
        index + 1,
        cause.location(),
        cause.reach(),
        cause.rule
    );
    _ = writeln!(text, "     | {}\n     {}", first_line(cause), cause.message());
    if let Some(remark) = cause.remark() {
        _ = writeln!(text, "     ({remark})");
    }
}

fn by_rule(report: &Report) -> String {
    let rows = report.rules.iter().map(|total| {
        let verb = if total.blocks { "blocks" } else { "reaches" };
        vec![
            format!("  {}", total.rule),
            format!("{} in {}", count(total.places, "place"), count(total.files, "file")),
            format!("{verb} {}", count(total.reached_files, "file")),
        ]
    });
    aligned(&rows.collect::<Vec<_>>())
}
