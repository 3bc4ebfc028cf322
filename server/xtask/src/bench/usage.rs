//! The CPU time and memory of programs, from Linux's `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::shell;

/// The seconds of user and system time that a command and its children take.
pub(super) fn cpu_seconds(command: &mut Command) -> Result<f64> {
    let this = Process::new(std::process::id());
    let before = this.children_seconds()?;
    shell::run(command)?;
    Ok(this.children_seconds()? - before)
}

/// The most resident memory, which is no less than the private memory. The output is not read
/// until the program has filled the pipe, so it is still there to be asked after its peak.
pub(super) fn peak_megabytes(command: &mut Command) -> Result<f64> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut output = child.stdout.take().context("no pipe")?;
    let (mut peak, mut piece) = (0.0, vec![0; 1 << 16]);
    while output.read(&mut piece)? > 0 {
        peak = Process::new(child.id()).peak_megabytes().unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    // `cuhip check` says with 1 that it found something.
    let has_worked = matches!(child.wait()?.code(), Some(0 | 1));
    ensure!(has_worked && peak > 0.0, "cuhip's memory could not be measured");
    Ok(peak)
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut all = Vec::from_iter(values);
    all.sort_by(f64::total_cmp);
    all.get(all.len() / 2).map_or(f64::NAN, |upper| upper.midpoint(all[(all.len() - 1) / 2]))
}

/// A running program.
pub(super) struct Process {
    folder: PathBuf,
    /// What each thread had used when it was last seen.
    nanoseconds: HashMap<OsString, u64>,
}

impl Process {
    pub fn new(id: u32) -> Process {
        Process { folder: format!("/proc/{id}").into(), nanoseconds: HashMap::new() }
    }

    /// Its own CPU time, to the nanosecond while it sleeps. A thread's time is lost from its last
    /// sighting to its end.
    pub fn seconds(&mut self) -> Result<f64> {
        for (thread, figures) in self.of_threads("schedstat")? {
            let used = figures.split(' ').next().unwrap_or_default().parse()?;
            self.nanoseconds.insert(thread, used);
        }
        Ok(self.nanoseconds.values().sum::<u64>() as f64 / 1e9)
    }

    /// The same, once no thread of it has run for this long.
    pub fn seconds_at_rest(&mut self, rest: Duration) -> Result<f64> {
        loop {
            let before = self.seconds()?;
            std::thread::sleep(rest);
            let is_running = |(_, status): &(_, String)| status.contains(") R ");
            if !self.of_threads("stat")?.iter().any(is_running) && self.seconds()? == before {
                return Ok(before);
            }
        }
    }

    /// The time of the programs that it has waited for. Linux counts it in hundredths, in the 14th
    /// and 15th fields behind the name.
    pub fn children_seconds(&self) -> Result<f64> {
        let status = std::fs::read_to_string(self.folder.join("stat"))?;
        let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
        Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
    }

    pub fn has_children(&self) -> Result<bool> {
        let parent = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let all = std::fs::read_dir("/proc")?.flatten();
        let mut statuses = all.flat_map(|it| std::fs::read_to_string(it.path().join("stat")));
        Ok(statuses.any(|status| {
            status.rsplit(')').next().unwrap_or_default().split_whitespace().nth(1) == Some(&parent)
        }))
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(self.folder.join("status"))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kilobytes: f64 = line.context("it has ended")?.trim_end_matches("kB").trim().parse()?;
        Ok(kilobytes * 1024.0 / 1e6)
    }

    fn of_threads(&self, file: &str) -> Result<Vec<(OsString, String)>> {
        let threads = std::fs::read_dir(self.folder.join("task"))?.flatten();
        let texts = threads.filter_map(|thread| {
            Some((thread.file_name(), std::fs::read_to_string(thread.path().join(file)).ok()?))
        });
        Ok(texts.collect())
    }
}
