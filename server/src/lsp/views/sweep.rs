//! The page of a sweep: its table, and the row behind each line.

use super::page::{Page, one_line, shape_of};
use super::side::Side;
use crate::lsp::assembly::AssemblyText;
use crate::lsp::scheduler::{Compiled, SweepResults};
use crate::toolchain::CompileError;
use crate::tuning::sweep::{self, Figures, Row};

const HELP: &str =
    "For a row's listing or its diff, hover over the row, or show or compare its assembly.";

pub(super) fn page(side: &Side, results: &SweepResults) -> Page {
    let SweepResults { names, targets, rows } = results;
    let (finished, total) = (results.finished(), results.total());
    let mut outcomes = rows.iter().flat_map(|row| &row.outcomes);
    let state = match outcomes.any(|it| matches!(it.get(), Some(Err(CompileError::Cancelled)))) {
        true => "cancelled".to_owned(),
        false if finished < total => format!("compiling… {finished} of {total}"),
        false => "done".to_owned(),
    };
    let rows = rows.iter().map(|row| {
        let outcomes = row
            .outcomes
            .iter()
            .map(|it| Some(it.get()?.as_ref().map(|compiled| figures(compiled))));
        (&*row.values, outcomes.collect())
    });
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let table = sweep::table(&names, targets, &rows.collect::<Vec<Row>>());
    let heading =
        [format!("Sweep of {}: {state}", one_line(side.name())), HELP.to_owned(), String::new()];
    let lines = Vec::from_iter(heading.map(|line| (line, None)).into_iter().chain(table));
    let text = String::from_iter(lines.iter().map(|(line, _)| format!("{line}\n")));
    let rows = (0..).zip(&lines).filter_map(|(line, (_, row))| Some((line, (*row)?))).collect();
    Page { rows, ..Page::of_text(AssemblyText::new(text, None)) }
}

fn figures(compiled: &Compiled) -> Figures<'_> {
    let kernels = compiled.listing.kernels.iter();
    kernels.map(|kernel| (compiled.analysed(kernel), shape_of(compiled, kernel).launch)).collect()
}
