//! Hovers in an assembly document: on a kernel's name and on an opcode.

use super::figures;
use crate::listing;
use crate::lsp::assembly::Opened;
use crate::lsp::kernels::Shape;
use crate::markdown::{Markdown, code};
use crate::text::Span;
use crate::wording::{aligned, shorten};

pub(in crate::lsp) fn describe(document: &Opened, offset: usize) -> Option<(Markdown, Span)> {
    let (text, cursor) = (document.text, Span::at(offset));
    let mut markdown = Markdown::default();
    let line = document.positions.lines.line_of(offset);

    if let Some(opcode) = text.opcode_on(line).filter(|opcode| opcode.touches(cursor)) {
        let instruction = &text.text()[text.instruction_on(line)?];
        markdown.paragraph(listing::explain(document.isa, instruction)?.to_string());
        return Some((markdown, opcode));
    }
    // A view has these figures right under the name.
    let word = text.word_at(offset).filter(|_| document.page.is_none())?;
    let section =
        text.sections().iter().find(|section| section.kernel.symbol == text.text()[word])?;
    let (kernel, shape) = (&section.kernel, Shape::default());
    markdown.paragraph(code(&shorten(&kernel.name, 300)));
    let (row, details) = (
        figures::row(kernel, shape, figures::Age::Current),
        figures::details(kernel, shape, vec![format!("mix {}", kernel.mix())]),
    );
    markdown.fence("text", &format!("{}\n\n{}", aligned(&[row]), aligned(&details)));
    Some((markdown, word))
}
