//! One thing to say about a statement of a build file, with the edits that port it.

use super::{Ported, toolkit};
use crate::flags::unquoted;
use crate::rules::build_files::{BUILD_FILE, LEFT_ALONE, UNSUPPORTED};
use crate::rules::{Finding, Fix, Rule, Severity};
use crate::text::{Edit, Span};

#[derive(Debug, Clone)]
pub(super) struct Note {
    pub finding: Finding,
    /// An empty text removes a word, and the blanks that set it apart.
    pub edits: Vec<Edit>,
    /// Whether the single-source form can do without the edits: the HIP build passes over the
    /// original, or the generated module gives it a meaning there.
    pub is_optional: bool,
}

/// A word of a command line or of a list.
#[derive(Debug, Clone, Copy)]
pub(super) struct Word<'a> {
    pub span: Span,
    pub text: &'a str,
    /// What must stand between the words, if this one becomes several.
    pub separator: &'static str,
}

impl Note {
    pub fn hint(span: Span, message: impl Into<String>) -> Note {
        let finding = Finding { rule: BUILD_FILE.name, ..Finding::hint(span, message) };
        Note { finding, edits: Vec::new(), is_optional: false }
    }

    pub fn warning(rule: &Rule, span: Span, message: impl Into<String>) -> Note {
        let finding = Finding { rule: rule.name, ..Finding::warning(span, message) };
        Note { finding, edits: Vec::new(), is_optional: false }
    }

    /// What stays as it is, and stops the HIP build.
    pub fn blocker(span: Span, message: impl Into<String>) -> Note {
        let mut note = Note::warning(&UNSUPPORTED, span, message);
        note.finding.blocks = true;
        note
    }

    pub fn replace(span: Span, old: &str, new: &str) -> Note {
        let message = match new {
            "" => format!("a HIP build needs no `{old}`"),
            _ => format!("`{old}` is `{new}` in a HIP build"),
        };
        Note::hint(span, message).with([Edit::replace(span, new)])
    }

    pub fn with(mut self, edits: impl IntoIterator<Item = Edit>) -> Note {
        self.edits.extend(edits);
        self
    }

    pub fn optional(self, is_optional: bool) -> Note {
        Note { is_optional, ..self }
    }

    /// A statement under a condition may never run, and so is not known to stop the build.
    pub fn into_finding(self, is_conditional: bool) -> Finding {
        let is_fix = self.finding.severity == Severity::Hint && !self.edits.is_empty();
        let fix = is_fix.then(|| Fix::safe("Port the build file", self.edits));
        Finding { blocks: self.finding.blocks && !is_conditional, ..self.finding }.with_fix(fix)
    }
}

impl<'a> Word<'a> {
    pub fn new(text: &'a str, span: Span) -> Word<'a> {
        Word { span, text: &text[span], separator: " " }
    }

    pub fn unquoted(&self) -> &'a str {
        unquoted(self.text)
    }
}

/// Keeps the first of the notes whose edits would collide.
pub(super) fn drop_collisions(notes: &mut Vec<Note>) {
    let mut taken: Vec<Span> = Vec::new();
    notes.retain(|note| {
        let is_taken = |span: Span| taken.iter().any(|other| other.overlaps(span));
        let is_free = !is_taken(note.finding.span) || note.finding.blocks;
        let is_free = is_free && !note.edits.iter().any(|edit| is_taken(edit.span));
        taken.extend(note.edits.iter().map(|edit| edit.span).filter(|_| is_free));
        is_free
    });
}

/// What is said of a file that builds for HIP already, and is therefore not edited. It takes the
/// statements that no test of the vendor guards: their text, whether they are conditional, and
/// their notes.
pub(super) fn for_file_with_hip<'a>(
    statements: impl Iterator<Item = (&'a str, bool, Vec<Note>)>,
) -> Ported {
    let (mut findings, mut has_warned) = (Vec::new(), false);
    for (text, is_conditional, notes) in statements {
        for note in notes.into_iter().filter(|note| !note.is_optional) {
            if note.edits.is_empty() {
                findings.push(note.into_finding(is_conditional));
            } else if !toolkit::mentions_hip(text) && !std::mem::replace(&mut has_warned, true) {
                let message = "this project builds for HIP already, so the file is not edited; \
                    check that its HIP build does not reach this line, which is for CUDA";
                findings.push(Note::warning(&LEFT_ALONE, note.finding.span, message).finding);
            }
        }
    }
    Ported { findings, ..Ported::default() }
}

/// In a file that is ported, a line that is still CUDA's breaks the HIP build.
pub(super) fn as_leftovers(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.safe_fix().is_some()) {
        finding.severity = Severity::Warning;
    }
}
