//! What every format shows. It is also the JSON, field for field.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::causes::{self, Cause, RuleTotal};
use super::survey::Survey;
use crate::port::FileChange;
use crate::syntax::FileKind;
use crate::wording::count;

#[derive(Serialize)]
pub(super) struct Report {
    /// The name of the folder that paths count from.
    pub name: String,
    pub hip_version: String,
    pub single_source: bool,
    /// Whether hipcc was asked. If not, every state is a forecast.
    pub compiled: bool,
    pub totals: Totals,
    /// Blockers first, then by the number of files that they reach.
    pub causes: Vec<Cause>,
    pub rules: Vec<RuleTotal>,
    pub files: Vec<File>,
    pub new_files: Vec<String>,
    /// Headers that were not named, and that the files need ported.
    pub outside_headers: Vec<String>,
    pub hip_switches: Vec<String>,
    pub repairs: Vec<Repair>,
    /// What hipcc made of the port, in sentences.
    #[serde(skip)]
    verdict: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Repair {
    path: String,
    /// It counts from 1, in the file as it is before the port.
    line: usize,
    title: String,
    /// The error of hipcc's that it mends.
    error: String,
}

#[derive(Default, Serialize)]
pub(super) struct Totals {
    pub files: usize,
    #[serde(flatten)]
    states: BTreeMap<State, usize>,
    pub changed_files: usize,
    pub changed_lines: usize,
}

#[derive(Serialize)]
pub(super) struct File {
    pub path: String,
    pub state: State,
    /// What hipcc said: for a header, of the files that include it. `None` if it said nothing.
    pub compiles: Option<bool>,
    pub lines: usize,
    pub changed_lines: usize,
    /// Indices in `causes`: the file's own, and the blockers in the headers that it includes.
    pub causes: Vec<usize>,
}

/// Where a file stands after the port. The gravest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Blocked,
    HeldUp,
    Review,
    Unknown,
    Ready,
    Plain,
}

impl Report {
    pub fn new(survey: &Survey) -> Report {
        let causes = causes::of(survey);
        let files = files(survey, &causes);
        let folder = survey.folder.file_name().unwrap_or(survey.folder.as_os_str());
        let versions: Vec<_> = survey.hip_versions.iter().map(ToString::to_string).collect();
        let name = |change: &FileChange| survey.name_of(&change.path);
        let new = survey.plan.changes.iter().filter(|change| change.old.is_none());
        Report {
            name: folder.to_string_lossy().into_owned(),
            hip_version: versions.join(", "),
            single_source: survey.is_single_source,
            compiled: survey.judged.is_some(),
            repairs: repairs(survey),
            verdict: verdict(survey),
            totals: Totals::of(&files),
            rules: causes::by_rule(&causes),
            causes,
            files,
            new_files: Vec::from_iter(BTreeSet::from_iter(new.map(name))),
            outside_headers: Vec::from_iter(BTreeSet::from_iter(
                survey.outside.changes.iter().map(name),
            )),
            hip_switches: survey.plan.hip_switches.iter().cloned().collect(),
        }
    }

    pub fn title(&self) -> String {
        self.title_with(str::to_owned)
    }

    /// The title, with the folder's name as a format must quote it.
    pub fn title_with(&self, quote: fn(&str) -> String) -> String {
        let form = if self.single_source { ", as a single source" } else { "" };
        format!("Porting {} to HIP {}{form}", quote(&printable(&self.name)), self.hip_version)
    }

    /// The answer to "how much ports by itself?".
    pub fn headline(&self) -> String {
        let (ready, all) = (self.totals.of_state(State::Ready), self.totals.concerned());
        if all == 0 {
            return format!("No GPU code in {}.", count(self.totals.files, "file"));
        }
        let verb = if ready == 1 { "ports by itself" } else { "port by themselves" };
        let doubt = if self.compiled { "" } else { " This is a forecast: nothing was compiled." };
        // Rounding down keeps 100% for a port that needs no person.
        format!("{ready} of {} {verb} ({}%).{doubt}", count(all, "GPU file"), ready * 100 / all)
    }

    /// The causes that block, or those that do not, each with its index.
    pub fn causes_that(&self, block: bool) -> Vec<(usize, &Cause)> {
        self.causes.iter().enumerate().filter(|(_, cause)| cause.blocks == block).collect()
    }

    /// What the port does and what else it needs, in sentences whose code stands in backticks.
    pub fn notes(&self) -> Vec<String> {
        let Totals { changed_files, changed_lines, .. } = self.totals;
        let form = if self.single_source { " --single-source" } else { "" };
        let command = format!("port{form}{}", if self.compiled { " --compile" } else { "" });
        let mut notes = vec![match changed_files {
            0 => format!("`cuhip {command}` changes no file."),
            _ => {
                let (lines, files) = (count(changed_lines, "line"), count(changed_files, "file"));
                format!("`cuhip {command}` changes {lines} in {files}.")
            }
        }];
        if !self.new_files.is_empty() {
            notes.push(format!("It adds {}.", some_of(&self.new_files)));
        }
        if !self.outside_headers.is_empty() {
            let headers = some_of(&self.outside_headers);
            notes.push(format!("Headers outside these paths need the port too: {headers}."));
        }
        notes.extend(self.hip_switches.iter().map(|switch| {
            format!("The project has HIP branches of its own; build with `-D{switch}`.")
        }));
        notes.extend(self.verdict.iter().cloned());
        notes
    }

    /// Those to show, in order. A report with no compile knows of no unknown file.
    pub fn states(&self) -> Vec<State> {
        State::ALL.into_iter().filter(|&state| self.compiled || state != State::Unknown).collect()
    }
}

fn repairs(survey: &Survey) -> Vec<Repair> {
    let all = survey.judged.iter().flat_map(|judged| judged.repairs.distinct());
    let all = all.map(|repair| Repair {
        path: survey.name_of(&repair.path),
        line: repair.source.lines().line_of(repair.span.start) + 1,
        title: repair.fix.title.clone(),
        error: repair.error.text.clone(),
    });
    all.collect()
}

fn verdict(survey: &Survey) -> Vec<String> {
    let Some(judged) = &survey.judged else {
        return vec!["`--compile` runs hipcc, and repairs the errors that it can.".to_owned()];
    };
    let accidents = judged.accidents.iter().map(|(path, cause)| {
        format!("hipcc could not check {}: {}.", quoted(&survey.name_of(path)), quoted(cause))
    });
    [judged.sentence()].into_iter().chain(accidents).collect()
}

fn files(survey: &Survey, causes: &[Cause]) -> Vec<File> {
    let changes = survey.plan.changes.iter();
    let changes: BTreeMap<&Path, &FileChange> = changes.map(|it| (&*it.path, it)).collect();
    let mut causes_of: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, cause) in causes.iter().enumerate() {
        let concerned = cause.reaches.iter().filter(|name| cause.blocks || **name == cause.path);
        concerned.for_each(|name| causes_of.entry(name).or_default().push(index));
    }
    let files = survey.files.iter().map(|(path, file)| {
        let compiles = survey.judged.as_ref().and_then(|judged| judged.builds.get(path).copied());
        let needs_verdict = survey.judged.is_some() && FileKind::of(path).is_some();
        let (change, path) = (changes.get(&**path), survey.name_of(path));
        let own_causes = causes_of.remove(&*path).unwrap_or_default();
        let states = own_causes.iter().map(|&index| match &causes[index] {
            cause if !cause.blocks => State::Review,
            cause if cause.path == path => State::Blocked,
            _ => State::HeldUp,
        });
        let is_ported = file.has_gpu_code || change.is_some();
        let forecast = states.min().unwrap_or(if is_ported { State::Ready } else { State::Plain });
        File {
            state: match compiles {
                // Its error is silenced, or lies in a file that is excluded.
                Some(false) if forecast > State::HeldUp => State::Blocked,
                None if needs_verdict && forecast == State::Ready => State::Unknown,
                _ => forecast,
            },
            compiles,
            path,
            lines: file.lines,
            changed_lines: change.map_or(0, |change| change.changed_lines()),
            causes: own_causes,
        }
    });
    files.collect()
}

impl Totals {
    fn of(files: &[File]) -> Totals {
        let with = |state| (state, files.iter().filter(|file| file.state == state).count());
        Totals {
            files: files.len(),
            states: State::ALL.map(with).into(),
            changed_files: files.iter().filter(|file| file.changed_lines > 0).count(),
            changed_lines: files.iter().map(|file| file.changed_lines).sum(),
        }
    }

    pub fn of_state(&self, state: State) -> usize {
        self.states.get(&state).copied().unwrap_or(0)
    }

    /// The files that the port has to do with.
    pub fn concerned(&self) -> usize {
        self.files - self.of_state(State::Plain)
    }
}

impl State {
    /// In the order in which they are shown.
    pub const ALL: [State; 6] =
        [State::Ready, State::Unknown, State::Review, State::HeldUp, State::Blocked, State::Plain];

    pub fn label(self) -> &'static str {
        match self {
            State::Blocked => "blocked",
            State::HeldUp => "held up",
            State::Review => "to review",
            State::Unknown => "unknown",
            State::Ready => "ready",
            State::Plain => "no GPU code",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            State::Blocked => "will not build until a person mends it",
            State::HeldUp => "includes a blocked header",
            State::Review => "is ported, but may behave differently",
            State::Unknown => "is ported, but is part of no file that compiled",
            State::Ready => "ports by itself",
            State::Plain => "stays as it is",
        }
    }
}

fn some_of(names: &[String]) -> String {
    const MOST: usize = 4;
    let listed = names.iter().take(MOST).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{listed} and {} more", names.len() - MOST) } else { listed }
}

/// As code in a sentence. A backtick in it would end that.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}

/// Text from a user's file must not drive the terminal, break a line or reorder what is around it.
pub(super) fn printable(text: &str) -> String {
    let reorders =
        |character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|character: char| character.is_control() || reorders(character), "\u{fffd}")
}
