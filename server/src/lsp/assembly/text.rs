//! Reads a text of assembly for navigation: its kernels, labels, opcodes and registers.
//!
//! It works on the text alone, so a listing of cuhip's own and a file that the user opened get the
//! same features.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::registers;
use crate::listing::{self, Isa, Kernel, Listing};
use crate::text::{LineIndex, Span};

pub(in crate::lsp) struct AssemblyText {
    text: Box<str>,
    lines: LineIndex,
    /// What the language id or the extension says.
    declared: Option<Isa>,
    content: OnceLock<Option<Content>>,
}

struct Content {
    isa: Isa,
    listing: Option<Listing>,
    sections: Vec<Section>,
}

/// The part of the text that belongs to one kernel or function.
pub(in crate::lsp) struct Section {
    pub(in crate::lsp) kernel: Kernel,
    pub(in crate::lsp) name: Span,
    pub(in crate::lsp) lines: Range<usize>,
}

impl AssemblyText {
    pub(in crate::lsp) fn new(text: String, declared: Option<Isa>) -> AssemblyText {
        AssemblyText {
            lines: LineIndex::new(&text),
            text: text.into(),
            declared,
            content: OnceLock::new(),
        }
    }

    /// A text whose kernels are known, each with the line whose comment holds its name.
    pub(in crate::lsp) fn rendered(
        text: String,
        isa: Isa,
        titles: Vec<(usize, Kernel)>,
    ) -> AssemblyText {
        let rendered = AssemblyText::new(text, Some(isa));
        let titles = titles.into_iter().map(|(line, kernel)| {
            let line = rendered.lines.without_end(&rendered.text, line);
            (Span::new(line.start + isa.comment().len() + 1, line.end), kernel)
        });
        let sections = rendered.sections_from(titles.collect());
        rendered.content.get_or_init(|| Some(Content { isa, listing: None, sections }));
        rendered
    }

    pub(in crate::lsp) fn edited(&self, text: String) -> AssemblyText {
        AssemblyText::new(text, self.declared)
    }

    pub(in crate::lsp) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn lines(&self) -> &LineIndex {
        &self.lines
    }

    pub(super) fn isa(&self) -> Option<Isa> {
        Some(self.content()?.isa)
    }

    /// Editors may change line ends, and add or drop the last.
    pub(in crate::lsp) fn has_lines_of(&self, other: &AssemblyText) -> bool {
        self.text.trim_end().lines().eq(other.text.trim_end().lines())
    }

    /// What a reader made of a file that the user opened.
    pub(in crate::lsp) fn listing(&self) -> Option<&Listing> {
        self.content()?.listing.as_ref()
    }

    pub(in crate::lsp) fn sections(&self) -> &[Section] {
        self.content().map_or(&[], |content| &content.sections)
    }

    pub(in crate::lsp) fn section_at(&self, line: usize) -> Option<&Section> {
        self.sections().iter().find(|section| section.lines.contains(&line))
    }

    /// The label that a line defines.
    pub(in crate::lsp) fn label_on(&self, line: usize) -> Option<Span> {
        let first = self.words(line).next()?;
        let behind = self.text[first.end..].trim_start_matches([' ', '\t']);
        (behind.starts_with(':') && !behind.starts_with("::")).then_some(first)
    }

    /// The opcode of a line, with its modifiers.
    pub(in crate::lsp) fn opcode_on(&self, line: usize) -> Option<Span> {
        let mut words = self.words(line).skip(self.label_on(line).iter().len());
        let is_predicate =
            |word: &Span| self.text[..word.start].trim_end_matches('!').ends_with('@');
        let word = words.find(|word| !is_predicate(word))?;
        self.text[word].starts_with(|first: char| first.is_ascii_alphabetic()).then_some(word)
    }

    /// The instruction of a line, from its predicate to its last operand.
    pub(in crate::lsp) fn instruction_on(&self, line: usize) -> Option<Span> {
        let (opcode, start) = (self.opcode_on(line)?, self.lines.start(line));
        let predicate = self.text[start..opcode.start].rfind('@').map(|at| start + at);
        Some(Span::new(predicate.unwrap_or(opcode.start), self.words(line).last()?.end))
    }

    pub(in crate::lsp) fn word_at(&self, offset: usize) -> Option<Span> {
        self.words(self.lines.line_of(offset)).find(|word| word.touches(Span::at(offset)))
    }

    /// Where the label or function at an offset is defined: in its own kernel if there, since each
    /// kernel numbers its labels anew.
    pub(in crate::lsp) fn definition(&self, offset: usize) -> Option<Span> {
        let (name, line) = (&self.text[self.word_at(offset)?], self.lines.line_of(offset));
        let nearest = |lines: Range<usize>| {
            let labels =
                lines.filter_map(|other| Some((other.abs_diff(line), self.label_on(other)?)));
            labels.filter(|&(_, label)| self.text[label] == *name).min().map(|(_, label)| label)
        };
        let function = || self.sections().iter().find(|section| section.kernel.symbol == name);
        nearest(self.scope_of(line))
            .or_else(|| function().map(|section| section.name))
            .or_else(|| nearest(0..self.lines.count()))
    }

    /// The file and the line (from 1) that the text itself gives for one of its lines.
    pub(in crate::lsp) fn source_of(&self, line: usize) -> Option<(PathBuf, u32)> {
        (self.scope_of(line).start..=line).rev().find_map(|line| {
            let text = self.text[self.lines.span(line)].trim();
            if let Some(rest) = text.strip_prefix("//## File \"") {
                let (file, rest) = rest.split_once("\", line ")?;
                return Some((file.into(), rest.split(' ').next()?.parse().ok()?));
            }
            let mut numbers =
                text.strip_prefix(".loc")?.split_whitespace().map(|it| it.parse().ok());
            let (file, line) = (numbers.next()??, numbers.next()?.filter(|&line| line > 0)?);
            Some((listing::file_table(&self.text).get(&file)?.to_path_buf(), line))
        })
    }

    /// The uses, in its kernel, of the register or label at an offset.
    pub(in crate::lsp) fn uses(&self, offset: usize) -> Option<Vec<Span>> {
        let (word, isa) = (self.word_at(offset)?, self.isa()?);
        let words = self.scope_of(self.lines.line_of(offset)).flat_map(|line| self.words(line));
        match registers::parse(isa, &self.text[word]) {
            Some(register) => {
                let overlaps = |word: &Span| {
                    registers::parse(isa, &self.text[*word])
                        .is_some_and(|it| it.overlaps(&register))
                };
                Some(words.filter(overlaps).collect())
            }
            None => self
                .definition(offset)
                .map(|_| words.filter(|&other| self.text[other] == self.text[word]).collect()),
        }
    }

    fn scope_of(&self, line: usize) -> Range<usize> {
        self.section_at(line).map_or(0..self.lines.count(), |section| section.lines.clone())
    }

    fn content(&self) -> Option<&Content> {
        let read = || {
            let listing = listing::read(&self.text);
            let isa = listing.as_ref().map(|listing| listing.target.isa()).or(self.declared)?;
            let sections =
                self.sections_from(listing.iter().flat_map(|it| self.names(it)).collect());
            Some(Content { isa, listing, sections })
        };
        self.content.get_or_init(read).as_ref()
    }

    /// Where each function of a listing is defined. A declaration comes earlier, so the last wins.
    fn names(&self, listing: &Listing) -> Vec<(Span, Kernel)> {
        let mut places: rustc_hash::FxHashMap<&str, Option<Span>> =
            listing.all().map(|kernel| (kernel.symbol.as_str(), None)).collect();
        for line in 0..self.lines.count() {
            let is_head = |word| matches!(&self.text[word], ".entry" | ".func" | "Function");
            let is_head = self.words(line).any(is_head);
            // A name that was demangled is many words.
            let whole = self.lines.span(line);
            let all = is_head.then(|| places.iter_mut()).into_iter().flatten();
            for (symbol, place) in all.filter(|(symbol, _)| symbol.contains(['(', ':'])) {
                let start =
                    self.text[whole].find(&format!(" {symbol}")).map(|at| whole.start + at + 1);
                *place = start.map(|start| Span::new(start, start + symbol.len())).or(*place);
            }
            for word in self.label_on(line).into_iter().chain(self.words(line).filter(|_| is_head))
            {
                if let Some(place) = places.get_mut(self.text[word].trim_start_matches(".text.")) {
                    *place = Some(word);
                }
            }
        }
        let place = |kernel: &Kernel| Some((places[kernel.symbol.as_str()]?, kernel.clone()));
        listing.all().filter_map(place).collect()
    }

    fn sections_from(&self, mut names: Vec<(Span, Kernel)>) -> Vec<Section> {
        names.sort_by_key(|(name, _)| *name);
        let mut end = self.lines.count();
        let backwards = names.into_iter().rev().map(|(name, kernel)| {
            let start = self.lines.line_of(name.start);
            Section {
                kernel,
                name,
                lines: start..std::mem::replace(&mut end, start).max(start + 1),
            }
        });
        let mut sections: Vec<_> = backwards.collect();
        sections.reverse();
        sections
    }

    /// The words of a line, outside comments. `v[0:3]` and `ld.shared::cta` are each one word.
    fn words(&self, line: usize) -> impl Iterator<Item = Span> {
        let Span { start: mut at, end } = self.lines.span(line);
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '.' | '%');
        std::iter::from_fn(move || {
            loop {
                let rest = &self.text[at..end];
                // In SASS and PTX a semicolon ends the instruction, and in GCN it starts a comment.
                if rest.starts_with("//") || rest.starts_with(';') {
                    return None;
                }
                match rest.chars().next()? {
                    '/' if rest.starts_with("/*") => at += rest.find("*/")? + 2,
                    first if is_in_word(first) => break,
                    first => at += first.len_utf8(),
                }
            }
            let start = at;
            loop {
                at += self.text[at..end].find(|c| !is_in_word(c)).unwrap_or(end - at);
                let (word, rest) = (&self.text[start..at], &self.text[at..end]);
                if rest.starts_with("::") {
                    at += 2;
                    continue;
                }
                if matches!(word, "v" | "s" | "a" | "ttmp") && rest.starts_with('[') {
                    at += rest.find(']').map_or(0, |close| close + 1);
                }
                return Some(Span::new(start, at));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_uses(isa: Isa, marked: &str, expected: &[&str]) {
        let text = AssemblyText::new(marked.replace('|', ""), Some(isa));
        let uses = text.uses(marked.find('|').unwrap()).unwrap_or_default();
        assert_eq!(uses.iter().map(|&span| &text.text[span]).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_register_is_found_in_the_ranges_that_hold_it() {
        check_uses(Isa::Gcn, "v_mov |v1, s1\nload v10, v[0:1] ; v1\nadd v[2:3]", &["v1", "v[0:1]"]);
        check_uses(Isa::Gcn, "s_and |vcc, exec\nmov vcc_lo, exec_lo", &["vcc", "vcc_lo"]);
        check_uses(
            Isa::Sass,
            "MOV |R3, UR3\n@P3 LDG R30, [R2.64]\nX R3.reuse",
            &["R3", "R2.64", "R3.reuse"],
        );
        check_uses(Isa::Ptx, "mov |%r1, %rd1;\nadd %r10, %r1; // %r1", &["%r1", "%r1"]);
        check_uses(Isa::Sass, ".L_x_1:\nBRA `(|.L_x_1)\nBRA `(.L_x_10)", &[".L_x_1", ".L_x_1"]);
        check_uses(Isa::Sass, "|MOV R1, R2\nMOV R3, R4", &[]);
    }

    #[test]
    fn an_opcode_stands_behind_addresses_labels_and_predicates() {
        let text =
            "/*0010*/ @!P0 LDG.E R1, [R2] ;\nL: @%p1 ld.shared::cta.u32 %r1;\n.reg .b32 a;\n// é";
        let text = AssemblyText::new(text.into(), Some(Isa::Sass));
        let opcodes = [0, 1, 2, 3].map(|line| text.opcode_on(line).map(|span| &text.text[span]));
        assert_eq!(opcodes, [Some("LDG.E"), Some("ld.shared::cta.u32"), None, None]);
    }
}
