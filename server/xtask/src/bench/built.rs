//! Reading whole libraries, against cuobjdump or llvm-readelf: the same figures, and how fast?

#[path = "../../../../tests/it/artifact/peers.rs"]
mod peers;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

use self::peers::Figures;
use super::options::Cuhip;
use super::usage::{cpu_seconds, peak_megabytes};

#[derive(clap::Args)]
pub(crate) struct Options {
    library: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    /// The path of cuobjdump, or of llvm-readelf for a library of AMD's
    #[arg(long)]
    peer: PathBuf,
    /// How often to time each command against cuobjdump. With 0, only the figures are compared
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// The target whose kernels are disassembled
    #[arg(long, default_value = "sm_80")]
    target: String,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let is_amd = options.peer.to_string_lossy().contains("readelf");
    let listed = text_of(&mut options.cuhip(&["--list", "--format=json"])?)?;
    let ours = peers::from_cuhip(&serde_json::from_str::<Vec<_>>(&listed)?);
    let theirs = if is_amd {
        notes_of(&options.library, &options.peer)?
    } else {
        peers::from_cuobjdump(&text_of(&mut options.peer(&["-res-usage"]))?)
    };
    let first_difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
    println!("cuhip lists {} kernels and the peer {}", ours.len(), theirs.len());
    ensure!(ours == theirs && !ours.is_empty(), "they differ, first at {first_difference:?}");
    println!("every target, symbol and figure is the same");
    if is_amd || options.runs == 0 {
        return Ok(());
    }

    let list = |_| Ok([options.cuhip(&["--list"])?, options.peer(&["-res-usage"])]);
    race("every target", options.runs, &list)?;
    println!("cuhip's peak memory: {:.0} MB", peak_megabytes(&mut options.cuhip(&["--list"])?)?);

    // Each run takes another kernel, at even steps in the order of their symbols.
    let symbols: Vec<&str> =
        ours.iter().filter(|it| it.0 == options.target).map(|it| &*it.1).collect();
    ensure!(!symbols.is_empty(), "the library has no kernel for {}", options.target);
    let symbol = |run: usize| symbols[(2 * run + 1) * symbols.len() / (2 * options.runs)];
    race("one kernel", options.runs, &|run| {
        Ok([
            options.cuhip(&["--kernel", symbol(run), "--target", &options.target])?,
            options.peer(&["-sass", "-fun", symbol(run), "-arch", &options.target]),
        ])
    })
}

impl Options {
    /// Both use the nvdisasm beside cuobjdump.
    fn cuhip(&self, arguments: &[&str]) -> Result<Command> {
        let mut command = self.cuhip.command()?;
        command.env("CUHIP_NVDISASM", self.peer.with_file_name("nvdisasm"));
        command.arg("asm").arg(&self.library).args(arguments);
        Ok(command)
    }

    fn peer(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.peer);
        command.env("NVDISASM_PATH", self.peer.parent().unwrap_or(Path::new("")));
        command.args(arguments).arg(&self.library);
        command
    }
}

/// Runs cuhip and the peer in turn, and prints the medians.
fn race(what: &str, runs: usize, commands: &dyn Fn(usize) -> Result<[Command; 2]>) -> Result<()> {
    let mut seconds: [Vec<f64>; 4] = Default::default();
    for run in 0..runs {
        for (side, mut command) in commands(run)?.into_iter().enumerate() {
            let start = Instant::now();
            seconds[side].push(cpu_seconds(command.stdout(Stdio::null()).stderr(Stdio::null()))?);
            seconds[side + 2].push(start.elapsed().as_secs_f64());
        }
    }
    let [ours, theirs, our_wall, their_wall] = seconds.map(|mut all| {
        all.sort_by(f64::total_cmp);
        all[runs / 2]
    });
    println!(
        "{what}: cuhip {ours:.2} CPU s, cuobjdump {theirs:.2} ({:.1} times as much); \
         by the clock {our_wall:.2} s and {their_wall:.2} s ({:.1} times)",
        theirs / ours,
        their_wall / our_wall
    );
    Ok(())
}

fn notes_of(library: &Path, readelf: &Path) -> Result<Vec<Figures>> {
    let (bytes, folder) = (std::fs::read(library)?, tempfile::tempdir()?);
    let mut command = Command::new(readelf);
    for (index, object) in peers::code_objects(&bytes).into_iter().enumerate() {
        let path = folder.path().join(format!("{index}.co"));
        std::fs::write(&path, object)?;
        command.arg(path);
    }
    Ok(peers::from_readelf(&text_of(command.arg("--notes"))?))
}

fn text_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
