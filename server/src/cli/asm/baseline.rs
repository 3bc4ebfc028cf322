//! `--baseline`: the resources that a project's kernels had, so that CI notices when one gets worse.
//!
//! A kernel is known by its file, its name and its target, and not by a line.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::ranking::{self, Regression};
use super::{Arguments, Contents, Found, diff, fails_on, find, names, print};
use crate::artifact;
use crate::cli::Outcome;
use crate::listing::{Kernel, Resources, Target};
use crate::port::{self, FileChange};
use crate::project::{absolute, relative};
use crate::text::decode;
use crate::wording::count;

const VERSION: u32 = 1;

pub(super) struct Baseline {
    path: PathBuf,
    /// `None` if there is no such file yet.
    bytes: Option<Vec<u8>>,
    /// The file that the command is about, from the baseline's folder.
    subject: String,
    records: Vec<Record>,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    kernels: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    file: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    member: String,
    name: String,
    target: Target,
    resources: Resources,
}

/// Prints the resources, and holds them to the baseline's or writes them there.
pub(super) fn hold_to(baseline: Baseline, mut arguments: Arguments) -> anyhow::Result<Outcome> {
    let recorded = baseline.recorded(&arguments);
    // A check must not pass for lack of a compiler, so it names the recorded targets.
    if arguments.targets.is_empty()
        && !arguments.update_baseline
        && !artifact::is_built(&arguments.file)
    {
        arguments.targets.clone_from(&recorded.targets);
    }
    let mut contents = find(&arguments.file, &arguments.targets, &arguments)?;
    if let Some(failure) = contents.failure.take() {
        return Err(failure);
    } else if contents.was_rejected {
        return Ok(Outcome::FoundProblems);
    }
    names::check(&arguments.kernels, &[&mut contents])?;
    contents.kernels.retain(|found| arguments.wants(&found.kernel));
    arguments
        .sort
        .into_iter()
        .for_each(|key| ranking::sort(&mut contents.kernels, key, arguments.launch()));
    if arguments.update_baseline {
        eprintln!("{}", baseline.update(&contents, &arguments)?);
        return print::kernels(&contents.kernels, &arguments).map(|()| Outcome::Done);
    }
    let pairs = diff::pairs(&recorded, Some(&contents), &arguments)?;
    ensure!(
        pairs.iter().any(|pair| matches!(pair, diff::Pair::Both(_, now) if now.has_registers())),
        "the baseline has nothing to check: it records no kernel of this file that has machine code"
    );
    let wanted =
        if arguments.fail_on.is_empty() { &Regression::DEFAULT[..] } else { &arguments.fail_on };
    let got_worse =
        fails_on(&pairs, wanted, print::kernels(&contents.kernels, &arguments), &arguments)?;
    Ok(if got_worse { Outcome::FoundProblems } else { Outcome::Done })
}

impl Baseline {
    pub fn read(given: &Path, arguments: &Arguments) -> anyhow::Result<Baseline> {
        let path = absolute(given);
        let subject = relative(path.parent().unwrap_or(&path), &absolute(&arguments.file));
        let subject = subject.display().to_string().replace('\\', "/");
        if path.symlink_metadata().is_err() {
            let shown = given.display();
            ensure!(
                arguments.update_baseline,
                "there is no baseline {shown}; --update-baseline writes it"
            );
            return Ok(Baseline { path, bytes: None, subject, records: Vec::new() });
        }
        let read = || {
            ensure!(path.is_file(), "it is not a regular file");
            let bytes = std::fs::read(&path)?;
            let stored = match decode(&bytes)?.0.trim() {
                "" => Stored { version: VERSION, kernels: Vec::new() },
                json => serde_json::from_str(json)?,
            };
            ensure!(stored.version <= VERSION, "a newer cuhip wrote it");
            Ok((bytes, stored.kernels))
        };
        let (bytes, records) = read().with_context(|| {
            format!("cannot read {} as a baseline of resources", given.display())
        })?;
        Ok(Baseline { path, bytes: Some(bytes), subject, records })
    }

    /// The recorded kernels that the command asks about. A file that has no records takes those of the
    /// others, as it may have been renamed or built in another folder.
    fn recorded(&self, arguments: &Arguments) -> Contents {
        let is_known = self.records.iter().any(|record| record.file == self.subject);
        let records = self.records.iter().filter(|record| !is_known || record.file == self.subject);
        let mut kernels = Vec::from_iter(records.map(Record::to_found));
        kernels.retain(|found| arguments.wants(&found.kernel));
        let mut targets = Vec::from_iter(kernels.iter().map(|found| found.kernel.target.clone()));
        targets.sort();
        targets.dedup();
        Contents { kernels, targets, ..Contents::default() }
    }

    /// Records these kernels, in place of those that the command covered. Gives a line that says so.
    fn update(mut self, contents: &Contents, arguments: &Arguments) -> anyhow::Result<String> {
        self.records.retain(|record| {
            let is_covered = record.file == self.subject
                && contents.targets.contains(&record.target)
                && (arguments.members.is_empty()
                    || contents.kernels.iter().any(|it| it.member == record.member));
            !(is_covered && arguments.wants(&record.to_found().kernel))
        });
        self.records.extend(contents.kernels.iter().map(|Found { kernel, member, .. }| Record {
            file: self.subject.clone(),
            member: member.clone(),
            name: kernel.name.clone(),
            target: kernel.target.clone(),
            resources: kernel.resources,
        }));
        // With a line for each kernel, git merges the changes of two branches.
        let lines =
            self.records.iter().map(|it| serde_json::to_string(it).map(|it| format!("\n  {it}")));
        let mut lines = lines.collect::<Result<Vec<_>, _>>()?;
        lines.sort();
        let new = format!("{{\"version\": {VERSION}, \"kernels\": [{}\n]}}\n", lines.join(","))
            .into_bytes();
        let name = crate::cli::selection::shown(&self.path).display().to_string();
        if self.bytes.as_ref() != Some(&new) {
            port::write::in_place(&FileChange { path: self.path, old: self.bytes, new })?;
        }
        Ok(format!("{name} now has {}.", count(lines.len(), "record")))
    }
}

impl Record {
    fn to_found(&self) -> Found {
        let kernel = Kernel {
            name: self.name.clone(),
            resources: self.resources,
            ..Kernel::new("", self.target.clone())
        };
        Found { kernel, member: self.member.clone(), fingerprint: None, unread: None }
    }
}
