//! The single-source form: statements and their port, side by side under a test of `USE_HIP`.

use super::removal::indent;
use crate::text::{Edit, Span, line_ending};

/// Statements, and what stands for them in the HIP build. That may be nothing.
pub(super) struct Switch {
    pub span: Span,
    pub hip: String,
}

/// How a language writes the test.
pub(super) struct Syntax {
    pub if_hip: &'static str,
    pub unless_hip: &'static str,
    pub otherwise: &'static str,
    pub end: &'static str,
    /// Make gives indentation a meaning.
    pub indents: bool,
}

/// Statements that follow one another share one test.
pub(super) fn edits(text: &str, switches: Vec<Switch>, syntax: &Syntax) -> Vec<Edit> {
    let mut merged: Vec<Switch> = Vec::new();
    for switch in switches {
        let gap = merged.last().map(|last| &text[last.span.end..switch.span.start]);
        match merged.last_mut().zip(gap.filter(|gap| gap.trim().is_empty())) {
            Some((last, gap)) => {
                let gap = if last.hip.is_empty() || switch.hip.is_empty() { "" } else { gap };
                last.hip = [&last.hip, gap, &switch.hip].concat();
                last.span = last.span.to(switch.span);
            }
            None => merged.push(switch),
        }
    }
    let edit = |switch: &Switch| {
        let written = written(text, switch.span.start, &switch.hip, &text[switch.span], syntax);
        Edit::replace(switch.span, written)
    };
    merged.iter().map(edit).collect()
}

/// The test with its branches, for a place in the text. Either branch may be empty.
pub(super) fn written(text: &str, at: usize, hip: &str, cuda: &str, syntax: &Syntax) -> String {
    let margin = if syntax.indents { indent(text, at) } else { "" };
    let body = |code: &str| {
        // Blanks inside a string that goes on over a line would change it.
        let is_in_string = |line: &str| line.matches('"').count() % 2 == 1 || line.contains("[[");
        match syntax.indents {
            true if code.lines().any(is_in_string) || code.contains("[=") => format!("  {code}"),
            true => {
                let lines = code.split_inclusive('\n');
                lines
                    .flat_map(|line| [if line.trim().is_empty() { "" } else { "  " }, line])
                    .collect()
            }
            false => code.to_owned(),
        }
    };
    let (hip_body, cuda_body) = (body(hip), body(cuda));
    let lines = match (hip, cuda) {
        ("", _) => vec![syntax.unless_hip, &cuda_body, syntax.end],
        (_, "") => vec![syntax.if_hip, &hip_body, syntax.end],
        _ => vec![syntax.if_hip, &hip_body, syntax.otherwise, &cuda_body, syntax.end],
    };
    lines.join(&format!("{}{margin}", line_ending(text, at)))
}
