//! Holds the warp warnings on programs' CUDA versions against their ports by hand.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::options::Cuhip;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder that holds NAME-cuda and NAME-hip for each program.
    corpus: PathBuf,
    /// The programs whose ports were edited for the width of a warp.
    #[arg(required = true)]
    programs: Vec<String>,
    /// A program whose HIP version still keeps a ballot in 32 bits.
    #[arg(long, value_name = "NAME")]
    ballots_in: Vec<String>,
    #[command(flatten)]
    cuhip: Cuhip,
}

struct Warning {
    rule: String,
    /// Its own place, then those that it points to.
    places: Vec<Place>,
}

struct Place {
    path: PathBuf,
    line: usize,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let folder = |program: &str, dialect: &str| options.corpus.join(format!("{program}-{dialect}"));
    print_row("program", ["warnings", "line edited", "beyond _sync", "or related"]);
    let mut totals = [0; 4];
    for program in &options.programs {
        let (cuda, hip) = (folder(program, "cuda"), folder(program, "hip"));
        let warnings = warp_warnings(&options.cuhip, &cuda)?;
        let edited = |most_places: usize, simplify: fn(&str) -> String| {
            let hits = warnings.iter().filter(|warning| {
                let mut places = warning.places.iter().take(most_places);
                places.any(|place| is_edited(place, &cuda, &hip, simplify))
            });
            hits.count()
        };
        let counts = [
            warnings.len(),
            edited(1, without_names),
            edited(1, without_masks),
            edited(usize::MAX, without_masks),
        ];
        print_row(program, counts);
        totals = [0, 1, 2, 3].map(|column| totals[column] + usize::from(counts[column] > 0));
    }
    print_row(&format!("programs, of {}", options.programs.len()), totals);
    for program in &options.ballots_in {
        let warnings = warp_warnings(&options.cuhip, &folder(program, "hip"))?;
        let ballots = warnings.iter().filter(|warning| warning.rule == "ballot-truncated");
        println!("{program}-hip: {} ballots in 32 bits", ballots.count());
    }
    Ok(())
}

fn print_row(label: &str, cells: [impl std::fmt::Display; 4]) {
    println!("{label:26}{}", cells.map(|cell| format!("{cell:>14}")).concat());
}

fn warp_warnings(cuhip: &Cuhip, folder: &Path) -> Result<Vec<Warning>> {
    ensure!(folder.is_dir(), "{} is no folder", folder.display());
    let mut check = cuhip.command()?;
    check.args(["check", ".", "--format", "json", "--target", "gfx90a"]).current_dir(folder);
    let output = check.output().context("cannot run cuhip")?;
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("cuhip check: {}", String::from_utf8_lossy(&output.stderr)))?;
    let warnings = findings.iter().filter(|finding| finding["severity"] != "hint");
    let warnings = warnings.filter_map(|finding| {
        let related = finding["related"].as_array().into_iter().flatten();
        let places = [finding].into_iter().chain(related).filter_map(|place| {
            let line = place["line"].as_u64()?.try_into().ok()?;
            Some(Place { path: place["path"].as_str()?.into(), line })
        });
        Some(Warning { rule: finding["rule"].as_str()?.to_owned(), places: places.collect() })
    });
    let topics = ["warp-", "ballot-", "shuffle-", "lane-"];
    Ok(warnings.filter(|found| topics.iter().any(|topic| found.rule.starts_with(topic))).collect())
}

/// Whether the port has the file, but no line in it that simplifies to the same text.
fn is_edited(place: &Place, cuda: &Path, hip: &Path, simplify: fn(&str) -> String) -> bool {
    let read = |path: PathBuf| {
        std::fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    let renamed = place.path.to_string_lossy().replace("cuda", "hip");
    // A port may rename a file, or make a header of it to turn its kernels into templates.
    let twins = [place.path.clone(), renamed.into(), place.path.with_extension("hpp")];
    let ported = twins.into_iter().find_map(|twin| read(hip.join(twin)));
    let Some((original, ported)) = read(cuda.join(&place.path)).zip(ported) else { return false };
    let line = original.lines().nth(place.line - 1).map(simplify);
    line.is_some_and(|line| ported.lines().all(|other| simplify(other) != line))
}

/// A line without blanks, its comment, and what a renaming tool changes.
fn without_names(line: &str) -> String {
    let code = line.split("//").next().unwrap_or(line);
    code.split_whitespace().collect::<String>().replace("cuda", "hip").replace("hipcub", "cub")
}

/// The same, and with `__any_sync(mask, p)` as `__any(p)`.
fn without_masks(line: &str) -> String {
    let mut line = without_names(line);
    while let Some(start) = line.find("_sync(") {
        let end = line[start..].find(',').map_or(line.len(), |comma| start + comma + 1);
        line.replace_range(start..end, "(");
    }
    line
}
