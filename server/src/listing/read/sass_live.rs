//! Reads the live ranges that `nvdisasm -c -plr -lrm narrow` draws beside each instruction.

use rustc_hash::FxHashMap;

use super::sass::split_instruction;
use crate::listing::analysis::RegisterUse;

/// One instruction of such a listing.
pub(crate) struct LiveRow<'a> {
    pub address: u64,
    pub text: &'a str,
    /// `None` where nvdisasm could not follow the code, and drew no table.
    pub registers: Option<RegisterUse>,
}

/// The instructions of each function, by its symbol, with the padding.
pub(crate) fn read_live_ranges(text: &str) -> FxHashMap<&str, Vec<LiveRow<'_>>> {
    let mut functions: Vec<(&str, Vec<LiveRow>)> = Vec::new();
    // The heading has a `#` over the count, and the first register stands two columns behind it.
    let mut first_register = None;
    for line in text.lines() {
        let (code, table) = line.split_once("// |").unwrap_or((line, ""));
        let (code, cell) = (code.trim(), table.split('|').next().unwrap_or_default());
        if let Some((address, text)) = split_instruction(code) {
            let marks = first_register.and_then(|first| cell.get(first..));
            let row = LiveRow { address, text, registers: marks.map(read_marks) };
            functions.last_mut().into_iter().zip([row]).for_each(|((_, rows), row)| rows.push(row));
        } else if let Some(name) = code.strip_prefix(".section\t.text.") {
            functions.push((name.split(',').next().unwrap_or(name), Vec::new()));
            first_register = None;
        } else if let Some(column) = cell.find('#') {
            first_register = Some(column + 2);
        }
    }
    functions.into_iter().collect()
}

/// `^` is a write, `v` a read, `x` both, and `:` a value that is kept.
fn read_marks(marks: &str) -> RegisterUse {
    let numbers = |wanted: &'static [u8]| {
        marks.bytes().enumerate().filter(move |(_, mark)| wanted.contains(mark)).map(|(at, _)| at)
    };
    RegisterUse { live: numbers(b"^vx:").collect(), written: numbers(b"^x").collect() }
}
