//! Reads what `nvdisasm -c -gi` and `cuobjdump -sass` print.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{Kernel, Listing, Place, Target};

/// The text holds no resources: those come from ptxas or from the cubin.
pub fn read_sass(text: &str, target: &Target) -> Listing {
    let mut reader = Reader::default();
    for line in text.lines() {
        reader.read_line(line.trim(), target);
    }
    reader.end_function();
    let has_marks = !reader.entries.is_empty() || text.contains("@function");
    let is_kernel = |function: &Kernel| !has_marks || reader.entries.contains(&*function.symbol);
    let (kernels, functions) = reader.done.into_iter().partition(is_kernel);
    Listing { kernels, functions, ..Listing::new(target.clone()) }
}

#[derive(Default)]
struct Reader<'a> {
    done: Vec<Kernel>,
    current: Option<Kernel>,
    /// The address of each instruction of the current function.
    addresses: Vec<u64>,
    entries: FxHashSet<&'a str>,
    files: FxHashMap<&'a str, Arc<Path>>,
    /// nvdisasm does not repeat a place that has not changed, even in the next function.
    places: Arc<[Place]>,
    /// The inner part of an inline chain whose outer calls are still to come.
    chain: Vec<Place>,
    /// A routine of the compiler's own has no lines, and takes those of its first call.
    caller: Option<Arc<[Place]>>,
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, line: &'a str, target: &Target) {
        if let Some(rest) = line.strip_prefix("//## File ") {
            self.read_place(rest);
        } else if let Some((address, text)) = split_instruction(line) {
            if !self.chain.is_empty() {
                self.places = std::mem::take(&mut self.chain).into();
            }
            if let Some(function) = &mut self.current {
                function.push_instruction(text, self.caller.as_ref().unwrap_or(&self.places));
                self.addresses.push(address);
            }
        } else if let Some(rest) =
            line.strip_prefix(".section").filter(|it| it.starts_with([' ', '\t']))
        {
            self.end_function();
            let name = rest.split(',').next().unwrap_or_default().trim().strip_prefix(".text.");
            self.current = name.map(|symbol| Kernel::new(symbol, target.clone()));
            self.caller = name.is_some_and(is_internal).then(Arc::default);
        } else if let Some(symbol) = line.strip_prefix("Function : ") {
            self.end_function();
            self.current = Some(Kernel::new(symbol.trim(), target.clone()));
        } else if let Some(rest) = line.strip_prefix(".other") {
            let entry = rest.split_once(',').filter(|(_, kind)| kind.contains("STO_CUDA_ENTRY"));
            self.entries.extend(entry.map(|(symbol, _)| symbol.trim()));
        } else if let Some((name, "")) = super::split_label(line) {
            self.read_label(name);
        }
    }

    /// Reads `"a.cu", line 2`, which `inlined at "a.cu", line 11` may follow.
    fn read_place(&mut self, text: &'a str) {
        let parts: Vec<&str> = text.split(" inlined at ").collect();
        for (index, part) in parts.iter().enumerate() {
            let Some((file, line)) = part.rsplit_once("\", line ") else { continue };
            let file = file.trim_start_matches('"');
            let file = self.files.entry(file).or_insert_with(|| Path::new(file).into()).clone();
            let place = Place { file, line: line.trim().parse().unwrap_or(0) };
            let repeats_the_call = index == 0 && self.chain.last() == Some(&place);
            if place.line > 0 && !repeats_the_call {
                self.chain.push(place);
            }
        }
        if parts.len() == 1 && !self.chain.is_empty() {
            self.places = std::mem::take(&mut self.chain).into();
        }
        self.caller = None;
    }

    fn read_label(&mut self, name: &str) {
        let Some(function) = &mut self.current else { return };
        if name == function.symbol || name.starts_with(".text.") {
            return;
        }
        if name.starts_with('$') {
            let call = function.instructions.iter().find(|call| call.text.contains(name));
            self.caller = call.filter(|_| is_internal(name)).map(|call| call.places.clone());
        }
        function.push_label(name);
    }

    /// Drops the padding: a branch to itself, and `NOP`s on either side of it.
    fn end_function(&mut self) {
        let addresses = std::mem::take(&mut self.addresses);
        let Some(mut function) = self.current.take() else { return };
        while let Some(last) = function.instructions.last() {
            let index = function.instructions.len() - 1;
            let here = function.labels.iter().rev().take_while(|label| label.before >= index);
            let mut here = here.filter(|label| label.before == index);
            let is_padding = last.text == "NOP"
                || last.text == format!("BRA {:#x}", addresses[index])
                || here.any(|label| last.text == format!("BRA `({})", label.name));
            // A kernel that ends in an endless loop keeps that one branch.
            let previous = index.checked_sub(1).map(|index| &function.instructions[index]);
            let falls_into = previous.is_some_and(|previous| !ends_flow(&previous.text));
            if !is_padding || (last.text != "NOP" && falls_into) {
                break;
            }
            function.instructions.pop();
        }
        function.labels.retain(|label| label.before < function.instructions.len());
        function.definition =
            function.instructions.first().and_then(|first| first.places.last()).cloned();
        self.done.push(function);
    }
}

/// Splits `/*0010*/  @P0 EXIT ;  /* 0x… */`.
pub(super) fn split_instruction(line: &str) -> Option<(u64, &str)> {
    let (address, rest) = line.strip_prefix("/*")?.split_once("*/")?;
    let address = u64::from_str_radix(address, 16).ok()?;
    let text = rest.split("/*").next()?;
    // Before Volta, braces hold two instructions that are issued together.
    let text = text.trim_start_matches([' ', '\t', '{']).trim_end();
    let text = if text.contains('{') { text } else { text.trim_end_matches('}') };
    let text = text.trim_end_matches([' ', '\t', ';']);
    (!text.is_empty() && !text.starts_with('.')).then_some((address, text))
}

fn ends_flow(text: &str) -> bool {
    ["EXIT", "RET", "BRA", "BRX", "JMP", "BPT", "NOP", "SYNC", "BRK", "CALL", "KILL"]
        .iter()
        .any(|opcode| text.starts_with(opcode))
}

fn is_internal(symbol: &str) -> bool {
    symbol.contains("__cuda_sm") || symbol.contains("__internal_")
}
