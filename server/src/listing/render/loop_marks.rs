//! Writes the comments around each run of a loop's instructions.

use std::ops::{Range, RangeInclusive};

use super::{LineKind, Writer};
use crate::listing::{Analysed, Loop};

pub(super) struct LoopMarks<'a> {
    /// The runs that are still to come, the next one last.
    waiting: Vec<(Range<usize>, &'a Loop)>,
    /// The runs that have begun, each with its end and the line of its opening comment.
    open: Vec<(usize, &'a Loop, usize)>,
    /// The lines of each run that has ended.
    pub written: Vec<RangeInclusive<usize>>,
}

impl<'a> LoopMarks<'a> {
    pub fn new(code: Option<Analysed<'a>>) -> LoopMarks<'a> {
        let loops = code.into_iter().flat_map(|code| code.analysis.loops());
        let mut waiting =
            Vec::from_iter(loops.flat_map(|it| it.runs.iter().map(move |run| (run.clone(), it))));
        waiting.sort_by_key(|(run, found)| std::cmp::Reverse((run.start, found.depth)));
        LoopMarks { waiting, open: Vec::new(), written: Vec::new() }
    }

    pub fn write_before(&mut self, index: usize, writer: &mut Writer) {
        let Some((code, annotations)) = writer.analysed().zip(writer.annotations) else { return };
        while let Some((_, found, opening)) = self.open.pop_if(|(end, ..)| *end == index) {
            self.written.push(opening..=writer.rendered.lines.len());
            writer.comment(LineKind::Comment, &Analysed::loop_closing(found));
        }
        while let Some((run, found)) = self.waiting.pop_if(|(run, _)| run.start == index) {
            self.open.push((run.end, found, writer.rendered.lines.len()));
            let line = writer.comment(
                LineKind::Comment,
                &code.loop_opening(found, index == found.first(), !annotations.is_for_editor),
            );
            line.places = found.statement.iter().cloned().collect();
        }
    }
}
