//! Opens and edits the same files in cuhip and in clangd.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Bench, PAUSE, REST, Time, time_diagnostics, time_keystroke};
use crate::bench::client::Client;
use crate::bench::samples::Sample;
use crate::bench::usage::median;

const IDLE: Duration = Duration::from_secs(5);

/// One file in a new server.
struct Alone {
    open: Time,
    keystroke: Time,
    megabytes: f64,
}

/// All the files in one server, as in a day's work.
struct Together {
    open: Time,
    megabytes: f64,
    idle_seconds: f64,
}

pub(super) fn run(bench: &Bench, files: usize) -> Result<()> {
    println!("\nOne file in a new server: open, keystroke and peak memory of cuhip, then clangd");
    let (mut taken, mut pairs) = (Vec::new(), Vec::new());
    let stretches = bench.samples.chunks((bench.samples.len() / files.max(1)).max(1));
    for stretch in stretches.take(files) {
        for sample in stretch {
            let name = sample.path.file_name().unwrap_or_default().display();
            let theirs = match alone(start_clangd(bench)?, sample)? {
                (theirs, None) => theirs,
                (_, Some(error)) => {
                    println!("  {name}: passed over, as clangd says: {error}");
                    continue;
                }
            };
            let (ours, _) = alone(bench.start_cuhip("request")?, sample)?;
            println!("  {name}, {} lines", sample.text.lines().count());
            for Alone { open, keystroke, megabytes } in [&ours, &theirs] {
                println!("{open:>26}{keystroke:>24}{megabytes:>8.1} MB");
            }
            taken.push(sample);
            pairs.push([ours, theirs]);
            break;
        }
    }
    ensure!(!taken.is_empty(), "clangd has errors in every file; does it know this CUDA?");
    let ours = together(bench.start_cuhip("request")?, &taken)?;
    let theirs = together(start_clangd(bench)?, &taken)?;

    println!(
        "\n{:<32}{:>20}{:>24}   clangd over cuhip",
        taken.len().to_string() + " files",
        "cuhip",
        "clangd"
    );
    let of_each = |part: fn(&Alone) -> Time| {
        [0, 1].map(|side| Time::median(&Vec::from_iter(pairs.iter().map(|it| part(&it[side])))))
    };
    for (what, [ours, theirs]) in [
        ("open, in a new server", of_each(|it| it.open)),
        ("open, in a running server", [ours.open, theirs.open]),
        ("keystroke", of_each(|it| it.keystroke)),
    ] {
        println!("{what:<32}{ours:>20}{theirs:>24}   {}", theirs.over(ours));
    }
    let with_one = [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side].megabytes)));
    for (what, [ours, theirs]) in [
        ("peak memory, one file open", with_one),
        ("peak memory, all open", [ours.megabytes, theirs.megabytes]),
    ] {
        println!("{what:<32}{ours:>17.1} MB{theirs:>21.1} MB   {:.1}", theirs / ours);
    }
    let [ours, theirs] = [ours, theirs].map(|side| side.idle_seconds * 1e3);
    println!("{:<32}{ours:>17.3} ms{theirs:>21.3} ms", format!("CPU in {IDLE:?} of idling"));
    Ok(())
}

/// It has its defaults, but makes no index of the whole project, which would cost it more.
fn start_clangd(bench: &Bench) -> Result<Client> {
    let nvcc = bench.nvcc.canonicalize()?;
    let home = nvcc.ancestors().nth(2).unwrap_or(&nvcc);
    // conda keeps the toolkit's own layout one level down.
    let targets = std::fs::read_dir(home.join("targets")).into_iter().flatten().flatten();
    let mut homes = std::iter::once(home.to_owned()).chain(targets.map(|target| target.path()));
    let toolkit = (homes.find(|home| home.join("include/cuda_runtime.h").exists()))
        .with_context(|| format!("{} has no CUDA headers around it", nvcc.display()))?;
    let mut flags = vec![format!("--cuda-path={}", toolkit.display())];
    let fixed = ["-xcuda", "--cuda-gpu-arch=sm_80", "-std=c++17", "-Wno-unknown-cuda-version"];
    flags.extend(fixed.map(str::to_owned).into_iter().chain(bench.flags.clone()));
    let mut command = Command::new(&bench.clangd);
    command.args(["--background-index=false", "--enable-config=false"]).stderr(Stdio::null());
    Client::start(&mut command, json!({"fallbackFlags": flags}))
}

/// Also gives the first error, if the file has one. A kernel with none shows that the toolkit's
/// headers were found.
fn alone(mut client: Client, sample: &Sample) -> Result<(Alone, Option<String>)> {
    let (open, found) = time_diagnostics(&mut client, |it| it.open(&sample.path, &sample.text))?;
    let error = found.iter().find(|diagnostic| diagnostic["severity"] == 1);
    let error = error.and_then(|error| Some(error["message"].as_str()?.lines().next()?.to_owned()));
    let keystroke = match error {
        None => time_keystroke(&mut client, sample.kernels[0].body)?,
        Some(_) => open,
    };
    // The whole file is checked once typing pauses, and that counts for the memory.
    std::thread::sleep(PAUSE);
    client.process.seconds_at_rest(REST)?;
    Ok((Alone { open, keystroke, megabytes: client.process.peak_megabytes()? }, error))
}

fn together(mut client: Client, samples: &[&Sample]) -> Result<Together> {
    let mut opens = Vec::new();
    for sample in samples {
        opens.push(time_diagnostics(&mut client, |it| it.open(&sample.path, &sample.text))?.0);
        client.process.seconds_at_rest(REST)?;
    }
    let before = client.process.seconds()?;
    std::thread::sleep(IDLE);
    Ok(Together {
        open: Time::median(&opens),
        idle_seconds: client.process.seconds()? - before,
        megabytes: client.process.peak_megabytes()?,
    })
}
