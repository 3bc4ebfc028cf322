//! The plan for an issue or a pull request.
//!
//! Names and source lines stand only in code, and never in a table, where a `|` would end it.

use super::causes::Cause;
use super::excerpt::first_line;
use super::model::Report;
use crate::markdown::{Markdown, code, prose};

/// Lists at most `most` causes that block, and as many that do not.
pub(super) fn render(report: &Report, most: usize) -> String {
    let mut page = Markdown::default();
    page.paragraph(format!("# {}", report.title_with(code)));
    page.paragraph(format!("**{}**", report.headline()));
    let states = report.states().into_iter().map(|state| {
        format!("| {} | {} | {} |\n", report.totals.of_state(state), state.label(), state.meaning())
    });
    page.paragraph(table("| files | state | such a file |\n| ---: | --- | --- |", states));
    page.paragraph(report.notes().iter().map(|note| prose(note)).collect::<Vec<_>>().join("\n"));

    for (blocks, heading) in [(true, "Blockers"), (false, "To review")] {
        let causes = report.causes_that(blocks);
        if !causes.is_empty() {
            page.paragraph(format!("## {heading}"));
        }
        causes.iter().take(most).for_each(|(_, cause)| page.paragraph(task(cause)));
        if causes.len() > most {
            page.paragraph(format!("And {} more; `--all` lists them.", causes.len() - most));
        }
    }
    if !report.rules.is_empty() {
        page.paragraph("## By rule");
        let rules = report.rules.iter().map(|total| {
            let (rule, summary) = (code(total.rule), prose(total.summary));
            let blocks = if total.blocks { "yes" } else { "no" };
            let counts = format!("{} | {} | {}", total.places, total.files, total.reached_files);
            format!("| {rule} | {summary} | {blocks} | {counts} |\n")
        });
        let head = "| rule | finds | blocks | places | in files | files reached |\n\
                    | --- | --- | --- | ---: | ---: | ---: |";
        page.paragraph(table(head, rules));
    }
    page.finish() + "\n"
}

fn table(head: &str, rows: impl IntoIterator<Item = String>) -> String {
    format!("{head}\n{}", String::from_iter(rows).trim_end())
}

/// An item of a task list.
fn task(cause: &Cause) -> String {
    let more = cause.remark().map(|remark| format!(", {}", prose(&remark))).unwrap_or_default();
    let mut item = Markdown::default();
    let (location, rule) = (code(&cause.location()), code(cause.rule));
    item.paragraph(format!("- [ ] {location} **{}** ({rule}{more})", cause.reach()));
    item.paragraph(prose(&cause.message()));
    item.fence("", &first_line(cause));
    item.finish().replace('\n', "\n  ").replace("\n  \n", "\n\n")
}
