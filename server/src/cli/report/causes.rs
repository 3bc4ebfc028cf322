//! Groups what is left for a person into causes, and ranks them by the files that they hold up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::model::{printable, quoted};
use super::survey::Survey;
use crate::port::Left;
use crate::rules::Rule;
use crate::syntax::{FileKind, Source};
use crate::text::Span;
use crate::wording::{count, shorten};

const LONGEST_CONDITION: usize = 60;

/// One piece of work: what one rule finds in one file.
#[derive(Serialize)]
pub(super) struct Cause {
    pub path: String,
    pub rule: &'static str,
    pub blocks: bool,
    /// The file itself if it was named, and every named file that includes it, directly or not.
    pub reaches: Vec<String>,
    /// In the order of the text. There is at least one.
    pub places: Vec<Place>,
    #[serde(skip)]
    pub source: Arc<Source>,
}

/// Lines and columns count from 1, in the file as it is before the port.
#[derive(Serialize)]
pub(super) struct Place {
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The innermost `#if` around it. A build may never take that branch.
    pub condition: Option<String>,
    #[serde(skip)]
    pub span: Span,
}

/// All the causes of one rule that block, or all that do not.
#[derive(Serialize)]
pub(super) struct RuleTotal {
    pub rule: &'static str,
    pub summary: &'static str,
    pub blocks: bool,
    pub places: usize,
    /// How many files hold these places, and how many they reach.
    pub files: usize,
    pub reached_files: usize,
}

pub(super) fn of(survey: &Survey) -> Vec<Cause> {
    let mut groups: BTreeMap<(&Path, &str, bool), Vec<&Left>> = BTreeMap::new();
    for left in survey.left() {
        groups.entry((&left.path, left.finding.rule, left.finding.blocks)).or_default().push(left);
    }
    let causes = groups.into_iter().map(|((path, _, blocks), group)| {
        let source = survey.sources.get(path).cloned().unwrap_or_default();
        let mut places: Vec<Place> = group.iter().map(|left| Place::of(left, &source)).collect();
        places.sort_by_key(|place| place.span);
        let builds = |path: &Path| survey.judged.as_ref()?.builds.get(path).copied();
        let mut reached = survey.reached_from(path);
        // An error in a header may be that of one includer's instantiation.
        reached.retain(|other| !blocks || builds(other) != Some(true));
        Cause {
            path: survey.name_of(path),
            rule: group[0].finding.rule,
            blocks,
            reaches: reached.iter().map(|path| survey.name_of(path)).collect(),
            places,
            source,
        }
    });
    let mut causes: Vec<Cause> = causes.collect();
    // Of two that reach as far, the one with fewer places is the quicker gain.
    causes.sort_by_key(|cause| (Reverse((cause.blocks, cause.reaches.len())), cause.places.len()));
    causes
}

pub(super) fn by_rule(causes: &[Cause]) -> Vec<RuleTotal> {
    let mut groups: BTreeMap<(&'static str, bool), Vec<&Cause>> = BTreeMap::new();
    causes
        .iter()
        .for_each(|cause| groups.entry((cause.rule, cause.blocks)).or_default().push(cause));
    let totals = groups.into_iter().map(|((rule, blocks), group)| RuleTotal {
        rule,
        summary: Rule::named(rule).map_or("", |rule| rule.summary),
        blocks,
        places: group.iter().map(|cause| cause.places.len()).sum(),
        files: group.len(),
        reached_files: BTreeSet::from_iter(group.iter().flat_map(|cause| &cause.reaches)).len(),
    });
    let mut totals: Vec<RuleTotal> = totals.collect();
    totals.sort_by_key(|total| Reverse((total.blocks, total.reached_files)));
    totals
}

impl Cause {
    /// The file and the line of its first place.
    pub fn location(&self) -> String {
        format!("{}:{}", printable(&self.path), self.places[0].line)
    }

    /// "blocks 99 files".
    pub fn reach(&self) -> String {
        let verb = if self.blocks { "blocks" } else { "reaches" };
        format!("{verb} {}", count(self.reaches.len(), "file"))
    }

    pub fn message(&self) -> String {
        printable(&self.places[0].message)
    }

    /// What else there is to know, such as "and 3 more places in this file". Code is in backticks.
    pub fn remark(&self) -> Option<String> {
        let more = self.places.len() - 1;
        let more = (more > 0).then(|| format!("and {} in this file", count(more, "more place")));
        let first = self.places[0].condition.as_ref();
        let shared = first.filter(|_| self.places.iter().all(|it| it.condition.as_ref() == first));
        let only = shared.map(|condition| format!("only under {}", quoted(condition)));
        more.into_iter().chain(only).reduce(|more, only| format!("{more}, {only}"))
    }
}

impl Place {
    fn of(left: &Left, source: &Source) -> Place {
        // The file may have changed since it was ported.
        let (text, span) = (source.text(), left.finding.span);
        let span =
            Span::new(text.floor_char_boundary(span.start), text.floor_char_boundary(span.end));
        let (_, column) = source.lines().line_and_column(text, span.start);
        let condition =
            condition_at(source, span.start).filter(|_| FileKind::of(&left.path).is_some());
        Place {
            line: left.old_line,
            column,
            message: left.finding.message.clone(),
            condition,
            span,
        }
    }
}

/// As `#ifdef A`, or for a later branch `#ifdef A … #else`.
fn condition_at(source: &Source, offset: usize) -> Option<String> {
    let (conditional, index) = source.branches_at(offset).last()?;
    let line = |index: usize| {
        let words = conditional.branches[index].directive.tokens(source).text().split_whitespace();
        shorten(&Vec::from_iter(words.filter(|word| *word != "\\")).join(" "), LONGEST_CONDITION)
    };
    Some(if index == 0 { line(0) } else { format!("{} … {}", line(0), line(index)) })
}
