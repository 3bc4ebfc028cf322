//! The one text form of a listing, for the command line and the editors, with what each of its
//! lines stands for.

mod loop_marks;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::loop_marks::LoopMarks;
use super::{Analysed, Analysis, Hint, Isa, Kernel, Launch, Place};
use crate::wording::{count, shorten};

/// A generated source line can be megabytes long.
const LONGEST_LINE: usize = 100;
/// Where the comment behind an instruction starts, unless the instruction is longer.
const COMMENT_COLUMN: usize = 60;

/// How to render. The default gives the instructions and labels alone.
#[derive(Default, Clone, Copy)]
pub struct RenderOptions<'a> {
    /// Leads each kernel with its name, resources, occupancy and mix, as comments.
    pub summary: bool,
    pub launch: Launch,
    /// Puts a comment before the instructions of each source line. The function gives that line's
    /// text, where it is at hand.
    pub source: Option<SourceLines<'a>>,
    /// The most instructions to show of each kernel. A comment counts the rest.
    pub limit: Option<usize>,
}

pub type SourceLines<'a> = &'a dyn Fn(&Place) -> Option<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rendered {
    /// Each line ends with `\n`, and holds no other control character.
    pub text: String,
    /// One for each line of the text.
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// An index into the kernels that were rendered.
    pub kernel: usize,
    /// An index into that kernel's instructions.
    pub instruction: Option<usize>,
    /// The inline chain of an instruction or a source comment; the definition for a title.
    pub places: Arc<[Place]>,
    /// The line (from 0) of the label that an instruction names.
    pub jump: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    /// The comment with a kernel's name.
    Title,
    Comment,
    /// The comment that names a source line.
    Source,
    Label,
    Instruction,
    Blank,
}

pub fn render(kernels: &[&Kernel], options: &RenderOptions) -> Rendered {
    let mut rendered = Rendered::default();
    for (index, kernel) in kernels.iter().enumerate() {
        let mut writer = Writer { rendered: &mut rendered, kernel, index, annotations: None };
        if index > 0 {
            writer.line(LineKind::Blank, "");
        }
        writer.kernel(options);
    }
    rendered
}

/// What an analysis adds to a listing: comments around its loops and behind its spills.
#[derive(Clone, Copy)]
pub(crate) struct Annotations<'a> {
    pub analysis: &'a Analysis,
    pub hints: &'a [Hint],
    /// An editor draws the bars of live registers itself. There a loop's comment names no opcode, so that
    /// a search for one finds only instructions.
    pub is_for_editor: bool,
}

/// Also gives the lines (from 0) of each run of a loop, from its opening comment to its closing one.
pub(crate) fn render_annotated(
    kernel: &Kernel,
    options: &RenderOptions,
    annotations: Annotations,
) -> (Rendered, Vec<RangeInclusive<usize>>) {
    let (mut rendered, annotations) = (Rendered::default(), Some(annotations));
    let loops = Writer { rendered: &mut rendered, kernel, index: 0, annotations }.kernel(options);
    (rendered, loops)
}

impl Isa {
    /// What starts a comment.
    pub fn comment(self) -> &'static str {
        if self == Isa::Gcn { ";" } else { "//" }
    }
}

struct Writer<'a> {
    rendered: &'a mut Rendered,
    kernel: &'a Kernel,
    index: usize,
    annotations: Option<Annotations<'a>>,
}

impl<'a> Writer<'a> {
    fn kernel(&mut self, options: &RenderOptions) -> Vec<RangeInclusive<usize>> {
        if options.summary {
            self.summary(options.launch);
        }
        self.code(options)
    }

    fn analysed(&self) -> Option<Analysed<'a>> {
        Some(Analysed { kernel: self.kernel, analysis: self.annotations?.analysis })
    }

    fn summary(&mut self, launch: Launch) {
        let kernel = self.kernel;
        self.comment(LineKind::Title, &kernel.name).places =
            kernel.definition.iter().cloned().collect();
        let (target, resources) = (&kernel.target, kernel.resources.to_string());
        let colon = if resources.is_empty() { "" } else { ": " };
        self.comment(LineKind::Comment, &format!("{target} {}{colon}{resources}", target.isa()));
        if let Some(occupancy) = kernel.occupancy(launch) {
            self.comment(LineKind::Comment, &format!("occupancy {occupancy}"));
        }
        if let Some(callees) = kernel.describe_callees() {
            self.comment(LineKind::Comment, &callees);
        }
        if !kernel.instructions.is_empty() {
            let size = count(kernel.instructions.len(), "instruction");
            let mix = self.analysed().map_or_else(|| kernel.mix(), |code| code.mix(code.all()));
            self.comment(LineKind::Comment, &format!("{size}: {mix}"));
            for line in self.analysed().iter().flat_map(|code| code.summary_lines()) {
                self.comment(LineKind::Comment, &line);
            }
        }
        for Hint { kind, place, text, .. } in self.annotations.map_or(&[][..], |it| it.hints) {
            self.comment(
                LineKind::Comment,
                &format!("hint at {}: {text} [{}]", place.short(), kind.name()),
            );
        }
    }

    fn code(&mut self, options: &RenderOptions) -> Vec<RangeInclusive<usize>> {
        let kernel = self.kernel;
        let shown = kernel.instructions.len().min(options.limit.unwrap_or(usize::MAX));
        let first_line = self.rendered.lines.len();
        let mut labels = kernel.labels.iter().peekable();
        let mut label_lines: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        let mut last_place = None;
        let mut marks = LoopMarks::new(self.analysed());
        for index in 0..=shown {
            marks.write_before(index, self);
            let is_cut = index == shown && shown < kernel.instructions.len();
            while let Some(label) = labels.next_if(|label| label.before <= index && !is_cut) {
                label_lines.entry(&label.name).or_default().push(self.rendered.lines.len());
                self.line(LineKind::Label, &format!("{}:", kernel.readable(&label.name)));
            }
            let Some(instruction) = kernel.instructions[..shown].get(index) else { break };
            if let (Some(source), Some(place)) = (options.source, instruction.place())
                && last_place.replace(place) != Some(place)
            {
                let text = source(place).unwrap_or_default();
                let text = format!("{}  {}", place.short(), shorten(text.trim(), LONGEST_LINE));
                self.comment(LineKind::Source, text.trim_end()).places = instruction.places.clone();
            }
            let text = format!("    {}", kernel.readable(&instruction.text));
            let line = self.line(LineKind::Instruction, &self.with_remark(text, index));
            (line.instruction, line.places) = (Some(index), instruction.places.clone());
        }
        if shown < kernel.instructions.len() {
            let rest = kernel.instructions.len() - shown;
            self.comment(LineKind::Comment, &format!("… and {rest} more"));
        }
        self.link_labels(first_line, &label_lines);
        marks.written
    }

    fn with_remark(&self, text: String, index: usize) -> String {
        let Some((code, annotations)) = self.analysed().zip(self.annotations) else { return text };
        let bar = (!annotations.is_for_editor).then(|| code.bar(index)).flatten();
        let spill = code.analysis.is_spill(index).then(|| "spill".to_owned());
        let (comment, column) =
            (self.kernel.target.isa().comment(), if bar.is_some() { COMMENT_COLUMN } else { 0 });
        match bar.into_iter().chain(spill).reduce(|bar, spill| format!("{bar} {spill}")) {
            Some(remark) => format!("{text:column$}  {comment} {}", remark.trim_end()),
            None => text,
        }
    }

    fn link_labels(&mut self, first_line: usize, label_lines: &FxHashMap<&str, Vec<usize>>) {
        for (number, line) in self.rendered.lines.iter_mut().enumerate().skip(first_line) {
            let Some(index) = line.instruction else { continue };
            let words = self.kernel.instructions[index].text.split([' ', ',', '(', ')', '-']);
            let mut named = words.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
            // Inline assembly may define one label many times, each in a scope of its own.
            let candidates = named.find_map(|word| label_lines.get(word));
            line.jump =
                candidates.and_then(|all| all.iter().copied().min_by_key(|at| at.abs_diff(number)));
        }
    }

    fn comment(&mut self, kind: LineKind, text: &str) -> &mut Line {
        self.line(kind, &format!("{} {text}", self.kernel.target.isa().comment()))
    }

    fn line(&mut self, kind: LineKind, text: &str) -> &mut Line {
        let Rendered { text: all, lines } = &mut *self.rendered;
        all.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c }).chain(['\n']));
        let (kernel, places, index) = (self.index, Arc::default(), lines.len());
        lines.push(Line { kind, kernel, instruction: None, places, jump: None });
        &mut lines[index]
    }
}
