//! `cuhip report`: the plan of a port. How much ports by itself, and what needs a person.
//!
//! It makes the same plan as `cuhip port` and writes none of it, so the two cannot disagree.

mod causes;
mod excerpt;
mod html;
mod markdown;
mod model;
mod survey;
mod text;
mod treemap;

use std::io::Write;
use std::path::PathBuf;

use super::Outcome;
use super::judge::Judge;
use super::selection::PortingFor;
use crate::port::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files or folders
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print the plan
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Plan a port that leaves the CUDA spelling, as `port --single-source` does
    #[arg(long)]
    single_source: bool,
    /// Compile the port with hipcc, as `port --compile` does [default: a forecast from the source]
    #[arg(long)]
    compile: bool,
    /// List every cause [default for text and markdown: the first 10 and 30 of each kind]
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    porting_for: PortingFor,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For the terminal
    #[default]
    Text,
    /// For an issue or a pull request
    Markdown,
    /// Every file, cause and place
    Json,
    /// One self-contained page, with a picture of the tree and source excerpts
    Html,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let options = Options { single_source: arguments.single_source, ..Options::default() };
    let judge = arguments.compile.then(Judge::new).transpose()?;
    let survey =
        survey::survey(&arguments.paths, &arguments.porting_for, &options, judge.as_ref())?;
    let report = model::Report::new(&survey);
    let most = |usual| if arguments.all { usize::MAX } else { usual };
    let printed = match arguments.format {
        Format::Text => text::render(&report, most(10)),
        Format::Markdown => markdown::render(&report, most(30)),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
        Format::Html => html::render(&report)?,
    };
    std::io::stdout().lock().write_all(printed.as_bytes())?;
    Ok(Outcome::Done)
}
