//! Readers of the compilers' text. Each takes any text, and keeps what it understands.
//!
//! The places that they give are the compiler's: system headers included, paths as written.

mod gcn;
mod gcn_inlining;
mod objdump;
mod ptx;
mod ptx_outline;
mod ptxas;
mod sass;
mod sass_live;

use std::sync::Arc;

pub use gcn::read_gcn;
pub(crate) use gcn::read_spill_comments;
pub(crate) use objdump::Dump;
pub use ptx::read_ptx;
pub(crate) use ptx_outline::ptx_outline;
pub use ptxas::read_ptxas_report;
pub use sass::read_sass;
pub(crate) use sass_live::{LiveRow, read_live_ranges};

use super::{Instruction, Isa, Kernel, Label, Listing, Place, Target, assumed_targets};
use crate::unit::Vendor;

/// Reads SASS, PTX or GCN, whichever the text is. One that names no target is given a common one.
pub fn read(text: &str) -> Option<Listing> {
    let words = || {
        // A generic target's name has dashes, as has the triple before it.
        let joined = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
        joined.flat_map(|word| {
            word.find("gfx").map(|at| &word[at..]).into_iter().chain(word.split('-'))
        })
    };
    let named = |isa| {
        let mut targets = words().filter_map(|word| {
            let flag = word.strip_prefix("EF_CUDA_SM").map(|number| format!("sm_{number}"));
            flag.as_deref().unwrap_or(word).parse::<Target>().ok()
        });
        let vendor = if isa == Isa::Gcn { Vendor::Amd } else { Vendor::Nvidia };
        let named = targets.find(|target| target.vendor() == vendor);
        named.or_else(|| assumed_targets(vendor).next()).map(|target| target.with_isa(isa))
    };
    let listing = if text.contains("/*0000*/") || text.contains("/*0008*/") {
        read_sass(text, &named(Isa::Sass)?)
    } else if text.contains("file format elf64-amdgpu") {
        objdump::read_objdump(text, &named(Isa::Gcn)?)
    } else if text.contains(".amdgcn_target") || text.contains("s_endpgm") {
        read_gcn(text, &named(Isa::Gcn)?)
    } else {
        read_ptx(text, &named(Isa::Ptx)?)
    };
    (listing.all().count() > 0).then_some(listing)
}

impl Kernel {
    fn push_instruction(&mut self, text: &str, places: &Arc<[Place]>) {
        let mut spaced = String::with_capacity(text.len());
        for word in text.split_whitespace() {
            spaced.extend([if spaced.is_empty() { "" } else { " " }, word]);
        }
        self.instructions.push(Instruction { text: spaced, places: places.clone() });
    }

    fn push_label(&mut self, name: &str) {
        self.labels.push(Label { name: name.to_owned(), before: self.instructions.len() });
    }
}

/// The label that starts a statement, and the rest of the statement.
fn split_label(statement: &str) -> Option<(&str, &str)> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '.');
    let (name, rest) = statement.split_at(statement.find(|c| !in_name(c))?);
    let rest = rest.trim_start().strip_prefix(':')?;
    (!name.is_empty() && !rest.starts_with(':')).then(|| (name, rest.trim_start()))
}

/// The contents of each string in a directive, with C's escapes undone.
fn quoted_strings(directive: &str) -> Vec<Vec<u8>> {
    let (mut strings, mut bytes) = (Vec::new(), directive.bytes().peekable());
    while bytes.any(|byte| byte == b'"') {
        let mut string = Vec::new();
        while let Some(byte) = bytes.next().filter(|&byte| byte != b'"') {
            let escaped = if byte == b'\\' { bytes.next() } else { None };
            string.push(match escaped {
                Some(first @ b'0'..=b'7') => {
                    let more = std::iter::from_fn(|| bytes.next_if(|b| matches!(b, b'0'..=b'7')));
                    more.take(2).fold(first - b'0', |value, digit| (value << 3) | (digit - b'0'))
                }
                Some(b'b') => 8,
                Some(b't') => b'\t',
                Some(b'n') => b'\n',
                Some(b'f') => 12,
                Some(b'r') => b'\r',
                other => other.unwrap_or(byte),
            });
        }
        strings.push(string);
    }
    strings
}

/// The paths that a text's `.file N "folder" "name"` directives give, by their numbers.
pub(crate) fn file_table(text: &str) -> rustc_hash::FxHashMap<u32, Arc<std::path::Path>> {
    let entry = |line: &str| {
        let rest = line.trim_start().strip_prefix(".file")?;
        let number = rest.split_whitespace().next()?.parse().ok()?;
        let parts = quoted_strings(rest).into_iter().take(2);
        let parts = parts.map(|part| String::from_utf8_lossy(&part).into_owned());
        Some((number, parts.collect::<std::path::PathBuf>().into()))
    };
    text.lines().filter_map(entry).collect()
}

#[cfg(test)]
mod tests;
