//! Finds the compiled kernels that a place in the source stands for.
//!
//! A [`Selector`] holds no offsets, so it keeps its meaning as the text is edited, and finds the
//! same kernel in a stale listing as in a current one.

mod earlier_text;
mod lambda;
mod launch;
mod loops;
mod names;

use std::ops::RangeInclusive;

pub(super) use earlier_text::lines_in_earlier_text;
pub(super) use lambda::lambda_at;
use launch::LaunchedKernel;
pub(super) use launch::{LaunchSite, Shape, given_shape, launch_sites, shape_of_launches};
pub(super) use loops::{ByLine, LoopChoice};
pub(super) use names::{NameParts, have_same_arguments, short_names};
use serde::{Deserialize, Serialize};

use super::documents::Snapshot;
use super::scheduler::Compiled;
use crate::listing::Kernel;
use crate::syntax::{Function, Source};
use crate::text::Span;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Selector {
    /// Every instantiation of a definition in the file.
    Definition { qualified_name: String, parameters: String, ordinal: usize },
    /// The kernels that a macro makes on the line with this text.
    Line(String),
    /// The kernels that a launch or a declaration can mean, wherever they are defined.
    Launch(LaunchedKernel),
    /// The kernels that have code of the file's lambda with this number.
    Lambda(usize),
    /// A name as in the source, a demangled name or a symbol.
    Name(String),
}

impl Selector {
    pub(super) fn of_function(source: &Source, function: &Function) -> Selector {
        if function.body.is_none() {
            return Selector::Name(function.name.clone());
        }
        let mut namesakes = definitions_named(source, &function.qualified_name);
        Selector::Definition {
            qualified_name: function.qualified_name.clone(),
            parameters: source.text()[function.parameters].to_owned(),
            ordinal: namesakes.position(|other| other.span == function.span).unwrap_or(0),
        }
    }

    pub(super) fn of_launch(launch: &LaunchSite) -> Selector {
        Selector::Launch(launch.kernel.clone())
    }

    pub(super) fn of_line(source: &Source, offset: usize) -> Selector {
        let line = source.lines().span(source.lines().line_of(offset));
        Selector::Line(source.text()[line].trim().to_owned())
    }

    /// The kernel whose launch, definition or device lambda holds the cursor.
    pub(super) fn around(snapshot: &Snapshot, offset: usize) -> Option<Selector> {
        let (source, cursor) = (&snapshot.source, Span::at(offset));
        if let Some((number, _)) = lambda_at(source, offset).filter(|(_, it)| it.is_marked) {
            return Some(Selector::Lambda(number));
        }
        if let Some(launch) = snapshot.launches().iter().find(|launch| launch.span.touches(cursor))
        {
            return Some(Selector::of_launch(launch));
        }
        let kernel = source.kernels().iter().find(|kernel| kernel.span.touches(cursor))?;
        Some(Selector::of_function(source, kernel))
    }

    pub(super) fn find<'a>(&self, compiled: &'a Compiled) -> Vec<&'a Kernel> {
        let Compiled { listing, source, path, .. } = compiled;
        match self {
            Selector::Definition { .. } => self
                .definition(source)
                .map(|found| listing.kernels_at(path, lines_of(source, found.span)).collect())
                .unwrap_or_default(),
            Selector::Line(text) => {
                let lines = source.lines();
                let is_that_line = |kernel: &&Kernel| {
                    let place = kernel.definition.as_ref().filter(|place| *place.file == **path);
                    place.is_some_and(|place| {
                        let line = lines.span((place.line as usize).saturating_sub(1));
                        source.text()[line].trim() == text
                    })
                };
                listing.kernels.iter().filter(is_that_line).collect()
            }
            Selector::Lambda(number) => {
                let lines =
                    lambda::lambdas(source).nth(*number).map(|it| lines_of(source, it.span));
                let has_it = |kernel: &&Kernel| {
                    lines
                        .clone()
                        .is_some_and(|it| kernel.instructions_at(path, it).next().is_some())
                };
                listing.kernels.iter().filter(has_it).collect()
            }
            Selector::Launch(kernel) => kernel.narrow(&listing.kernels),
            Selector::Name(name) => {
                listing.kernels.iter().filter(|kernel| kernel.is_named(name)).collect()
            }
        }
    }

    /// The definition in this text, if it is here.
    pub(super) fn definition<'a>(&self, source: &'a Source) -> Option<&'a Function> {
        let Selector::Definition { qualified_name, parameters, ordinal } = self else {
            let name = self.label();
            return source.kernels().iter().find(|f| f.body.is_some() && f.name == name);
        };
        // An edit may add an overload above this one, or change this one's parameters.
        let namesakes: Vec<_> = definitions_named(source, qualified_name).collect();
        let is_same = |function: &&Function| source.text()[function.parameters] == **parameters;
        let in_place = namesakes.get(*ordinal).copied();
        in_place.filter(is_same).or_else(|| namesakes.iter().copied().find(is_same)).or(in_place)
    }

    /// A short name for messages and titles.
    pub(super) fn label(&self) -> &str {
        match self {
            Selector::Definition { qualified_name: name, .. } | Selector::Name(name) => name,
            Selector::Line(text) => text,
            Selector::Lambda(_) => "lambda",
            Selector::Launch(kernel) => &kernel.name,
        }
    }
}

/// The lines of a span, from 1 as in listings.
pub(super) fn lines_of(source: &Source, span: Span) -> RangeInclusive<u32> {
    let line = |offset| source.lines().line_of(offset) as u32 + 1;
    line(span.start)..=line(span.end.saturating_sub(1).max(span.start))
}

fn definitions_named<'a>(source: &'a Source, name: &str) -> impl Iterator<Item = &'a Function> {
    let kernels = source.kernels().iter();
    kernels.filter(move |kernel| kernel.body.is_some() && kernel.qualified_name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_follows_its_overload_through_edits() {
        let before = Source::new("__global__ void k(int) {}".into());
        let selector = Selector::of_function(&before, &before.kernels()[0]);
        let parameters_in = |text: &str| {
            let source = Source::new(text.into());
            selector.definition(&source).map(|found| text[found.parameters].to_owned())
        };
        let overloaded = "__global__ void k(float) {} __global__ void k(int) {}";
        assert_eq!(parameters_in(overloaded).unwrap(), "(int)");
        assert_eq!(parameters_in("__global__ void k(long) {}").unwrap(), "(long)");
        assert_eq!(parameters_in("__global__ void other(int) {}"), None);
    }
}
