//! The table of a sweep: a row for each combination of values, and four columns for each target.

use crate::listing::{Analysed, Launch, Target};
use crate::toolchain::CompileError;
use crate::unit::Vendor;
use crate::wording::{aligned, count, shorten};

const LONGEST_ERROR: usize = 200;

/// The kernels of one variant on one target, each with its launch.
pub(crate) type Figures<'a> = Vec<(Analysed<'a>, Launch)>;

/// A variant's values, and its outcome for each target: `None` while that is not there.
pub(crate) type Row<'a> = (&'a [String], Vec<Option<Result<Figures<'a>, &'a CompileError>>>);

/// Each line, with the index of the row that it stands for.
pub(crate) fn table(
    names: &[&str],
    targets: &[Target],
    rows: &[Row],
) -> Vec<(String, Option<usize>)> {
    let has_several = rows.iter().any(|row| kernel_names(row).len() > 1);
    let (mut above, mut headings) = (vec![""; names.len()], names.to_vec());
    for target in targets {
        let registers = if target.vendor() == Vendor::Amd { "VGPRs" } else { "registers" };
        above.extend(["│", target.name(), "", "", ""]);
        headings.extend(["│", registers, "spills", "occupancy", "inner loop"]);
    }
    headings.extend(has_several.then_some("kernel"));
    let mut lines = Vec::from_iter(
        [above, headings].map(|all| (Vec::from_iter(all.into_iter().map(str::to_owned)), None)),
    );
    let mut errors = Vec::new();
    for (number, row @ (values, outcomes)) in rows.iter().enumerate() {
        let kernels = kernel_names(row);
        for position in 0..kernels.len().max(1) {
            let (mut cells, name) = (values.to_vec(), kernels.get(position).copied());
            for outcome in outcomes {
                let word = |word: &str| [word, "", "", ""].map(str::to_owned);
                cells.push("│".to_owned());
                cells.extend(match outcome {
                    None => word("…"),
                    Some(Err(CompileError::Cancelled)) => word("cancelled"),
                    Some(Err(_)) => word("failed"),
                    Some(Ok(all)) => (all.iter())
                        .find(|(it, _)| {
                            kernels.len() == 1 || Some(it.kernel.name_without_parameters()) == name
                        })
                        .map_or(word("-"), |&(code, launch)| figures(code, launch)),
                });
            }
            cells.extend(name.filter(|_| has_several).map(str::to_owned));
            lines.push((cells, Some(number)));
        }
        for (target, error) in targets
            .iter()
            .zip(outcomes)
            .filter_map(|(it, outcome)| Some((it, *outcome.as_ref()?.as_ref().err()?)))
        {
            let text = format!(
                "{} on {target}: {}",
                super::label(names, values),
                shorten(&error.to_string(), LONGEST_ERROR)
            );
            errors.extend((*error != CompileError::Cancelled).then_some((text, None)));
        }
    }
    let (cells, numbers): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
    let table = Vec::from_iter(aligned(&cells).lines().map(str::to_owned).zip(numbers));
    let gap = (!errors.is_empty()).then(|| (String::new(), None));
    let all = table.into_iter().chain(gap).chain(errors);
    all.map(|(text, number)| (text.replace(char::is_control, " "), number)).collect()
}

/// Those of the first target that has any.
fn kernel_names<'a>((_, outcomes): &Row<'a>) -> Vec<&'a str> {
    let kernels = outcomes.iter().find_map(|outcome| outcome.as_ref()?.as_ref().ok());
    kernels.into_iter().flatten().map(|(code, _)| code.kernel.name_without_parameters()).collect()
}

fn figures(code: Analysed, launch: Launch) -> [String; 4] {
    let used = &code.kernel.resources;
    let spills = match (used.spill_store_bytes, used.vgpr_spills, used.sgpr_spills) {
        _ if !used.spills() => used.describe_spills().map(|_| "0".to_owned()),
        (Some(bytes), ..) => Some(format!("{bytes} B")),
        (_, Some(vgprs @ 1..), _) => Some(count(vgprs as usize, "VGPR")),
        (.., sgprs) => sgprs.map(|sgprs| count(sgprs as usize, "SGPR")),
    };
    let inner_loop = code.inner_loop().map(|found| {
        match found.instructions().filter(|&index| code.analysis.is_spill(index)).count() {
            0 => found.size().to_string(),
            spills => format!("{} ({})", found.size(), count(spills, "spill")),
        }
    });
    let bound = if code.kernel.has_uncounted_registers() { "≤" } else { "" };
    let figures = [
        used.registers.or(used.vgprs).map(|count| count.to_string()),
        spills.map(|own| if code.kernel.has_uncounted_spills() { own + " + calls" } else { own }),
        code.kernel.occupancy(launch).map(|occupancy| format!("{bound}{}%", occupancy.percent)),
        inner_loop.or(code.analysis.loops.is_none().then(|| "unknown".to_owned())),
    ];
    figures.map(|figure| figure.unwrap_or_else(|| "-".to_owned()))
}
