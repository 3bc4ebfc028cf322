//! Reads the assembly that clang writes for AMD's GPUs.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gcn_inlining::{self, Position};
use crate::listing::{Kernel, Listing, Place, Resources, Target};

pub fn read_gcn(text: &str, target: &Target) -> Listing {
    let mut reader = Reader { files: super::file_table(text), ..Reader::default() };
    let (code, metadata) = text.split_once(".amdgpu_metadata").unwrap_or((text, ""));
    for line in code.lines() {
        reader.read_line(line, target);
    }
    gcn_inlining::add_calls(code, &reader.files, &reader.positions, &mut reader.functions);

    let resources = read_metadata(metadata);
    let mut listing = Listing::new(target.clone());
    for mut function in reader.functions {
        fill_missing_places(&mut function);
        let found = resources.get(&*function.symbol);
        function.resources = found.copied().unwrap_or_default();
        if found.is_some() || reader.kernels.contains(&*function.symbol) {
            listing.kernels.push(function);
        } else {
            listing.functions.push(function);
        }
    }
    listing
}

/// The instructions that clang's comments mark as spills or reloads, by their function's symbol.
pub(crate) fn read_spill_comments(text: &str, target: &Target) -> FxHashMap<String, Vec<usize>> {
    // A VGPR that is spilled to an AGPR has the last of these comments, on its way there and back.
    let is_marked = |text: &str| {
        ["Folded Spill", "Folded Reload", "Reload Reuse"].iter().any(|it| text.contains(it))
    };
    let (mut reader, mut marked) = (Reader::default(), FxHashMap::<_, Vec<_>>::default());
    for line in text.lines().take(if is_marked(text) { usize::MAX } else { 0 }) {
        reader.read_line(line, target);
        let is_spill =
            line.split_once(';').is_some_and(|(code, it)| !code.trim().is_empty() && is_marked(it));
        if let Some(function) = reader.functions.last().filter(|_| is_spill && reader.in_function) {
            let index = function.instructions.len().checked_sub(1);
            marked.entry(function.symbol.clone()).or_default().extend(index);
        }
    }
    marked
}

impl Resources {
    /// Takes one number of a kernel's AMDGPU metadata, such as `.vgpr_count`.
    pub fn set_from_amd_metadata(&mut self, key: &str, value: u32) {
        let field = match key {
            ".vgpr_count" => &mut self.vgprs,
            ".sgpr_count" => &mut self.sgprs,
            ".agpr_count" => &mut self.agprs,
            ".group_segment_fixed_size" => &mut self.shared_bytes,
            ".private_segment_fixed_size" => &mut self.stack_bytes,
            ".vgpr_spill_count" => &mut self.vgpr_spills,
            ".sgpr_spill_count" => &mut self.sgpr_spills,
            ".wavefront_size" => &mut self.wave_size,
            // A kernel with no bounds has the hardware's.
            ".max_flat_workgroup_size" if value != 1024 => &mut self.max_block_size,
            _ => return,
        };
        *field = Some(value);
    }
}

#[derive(Default)]
struct Reader<'a> {
    files: FxHashMap<u32, Arc<Path>>,
    functions: Vec<Kernel>,
    /// Whether the last function goes on. It ends at `.Lfunc_end`, not at `s_endpgm`.
    in_function: bool,
    in_macro: bool,
    /// The symbol that `.type` last called a function.
    declared: &'a str,
    kernels: FxHashSet<&'a str>,
    /// Where the labels stand that the debugging information names.
    positions: FxHashMap<&'a str, Position>,
    places: Arc<[Place]>,
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, line: &'a str, target: &Target) {
        let code = line.split(';').next().and_then(|code| code.split("//").next());
        let mut statement = code.unwrap_or_default().trim();
        while let Some((name, rest)) = super::split_label(statement) {
            self.read_label(name, target);
            statement = rest;
        }
        let (word, rest) = statement.split_once([' ', '\t']).unwrap_or((statement, ""));
        let rest = rest.trim();
        match word {
            ".loc" => self.read_place(rest),
            ".type" => self.declared = rest.strip_suffix(",@function").unwrap_or(self.declared),
            ".amdhsa_kernel" | ".amdgpu_hsa_kernel" => self.kernels.extend([rest]),
            ".macro" | ".amd_kernel_code_t" => self.in_macro = true,
            ".endm" | ".endmacro" | ".end_amd_kernel_code_t" => self.in_macro = false,
            _ if !word.starts_with(|c: char| c.is_ascii_alphabetic()) || rest.starts_with('=') => {}
            _ => {
                if let Some(function) = self.functions.last_mut()
                    && self.in_function
                    && !self.in_macro
                {
                    function.push_instruction(statement, &self.places);
                }
            }
        }
    }

    fn read_label(&mut self, name: &'a str, target: &Target) {
        if name == self.declared {
            self.functions.push(Kernel::new(name, target.clone()));
            (self.in_function, self.places) = (true, Arc::default());
            return;
        }
        let index = self.functions.len().saturating_sub(1);
        let Some(function) = self.functions.last_mut().filter(|_| self.in_function) else { return };
        if name.starts_with(".Ltmp") || name.starts_with(".Lfunc_") {
            let instruction = function.instructions.len();
            self.positions.insert(name, Position { function: index, instruction });
            self.in_function = !name.starts_with(".Lfunc_end");
        } else if !name.ends_with("$local") {
            function.push_label(name);
        }
    }

    fn read_place(&mut self, operands: &str) {
        let mut numbers = operands.split_whitespace().map(|word| word.parse::<u32>().ok());
        let file = numbers.next().flatten().and_then(|number| self.files.get(&number));
        let line = numbers.next().flatten().filter(|&line| line > 0);
        let place = file.zip(line).map(|(file, line)| Place { file: file.clone(), line });
        self.places = place.into_iter().collect();
    }
}

/// Code that the optimiser moved has line 0. It goes with its neighbour, as it does in SASS.
pub(super) fn fill_missing_places(function: &mut Kernel) {
    let mut all = function.instructions.iter().map(|instruction| &instruction.places);
    let Some(mut last) = all.find(|places| !places.is_empty()).cloned() else { return };
    function.definition = last.last().cloned();
    for instruction in &mut function.instructions {
        if instruction.places.is_empty() {
            instruction.places = last.clone();
        }
        last = instruction.places.clone();
    }
}

/// Reads the kernels' own keys in the YAML, which stand four columns in.
fn read_metadata(yaml: &str) -> FxHashMap<&str, Resources> {
    let mut kernels: Vec<(&str, Resources)> = Vec::new();
    for line in yaml.lines() {
        if line.starts_with("  - .") {
            kernels.push(Default::default());
        }
        let own = line.strip_prefix("  - ").or_else(|| line.strip_prefix("    "));
        let pair = own.and_then(|entry| entry.split_once(':'));
        let (Some((key, value)), Some((symbol, resources))) = (pair, kernels.last_mut()) else {
            continue;
        };
        if key == ".name" {
            *symbol = value.trim().trim_start_matches("!str ").trim_matches(['\'', '"']);
        } else if let Ok(value) = value.trim().parse() {
            resources.set_from_amd_metadata(key, value);
        }
    }
    kernels.into_iter().collect()
}
