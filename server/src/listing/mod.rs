//! The compiled code of kernels, whatever it came from: instructions, their source lines, and the
//! resources that they use.
//!
//! Nothing here does I/O. Another tool's output is one reader, and a new GPU one row in `gpus`.

mod analysis;
mod annotations;
mod callees;
mod compare;
mod gpus;
mod mix;
mod names;
mod occupancy;
mod opcodes;
mod read;
mod render;
mod report;
mod stored;
mod summary;
mod target;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) use analysis::{
    Analysed, Analysis, Hint, Loop, LoopStatement, Remarks, Sources, hints, is_hint, live_registers,
};
pub use compare::{Change, Comparison, Hunk, compare, compare_launches};
pub(crate) use compare::{compare_each_launch, is_identical};
pub(crate) use gpus::{AmdGpu, assumed_targets, lds_bytes_per_block, offered_targets};
pub use mix::{Category, Mix};
pub use names::demangle;
pub use occupancy::{Launch, Limit, Occupancy, Saving, Step};
pub use opcodes::{Explanation, explain};
pub(crate) use read::{
    Dump, LiveRow, file_table, ptx_outline, read_live_ranges, read_spill_comments,
};
pub use read::{read, read_gcn, read_ptx, read_ptxas_report, read_sass};
pub(crate) use render::{Annotations, render_annotated};
pub use render::{Line, LineKind, RenderOptions, Rendered, SourceLines, render};
pub use report::KernelReport;
pub(crate) use stored::StoredListing;
pub use summary::Bytes;
pub use target::{BadTarget, Isa, Target};

/// The code of one translation unit for one target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub target: Target,
    /// One for each instantiation.
    pub kernels: Vec<Kernel>,
    /// Device functions that the compiler kept apart from their callers.
    pub functions: Vec<Kernel>,
    /// Whether the instructions are still to come: so far only names and resources are known.
    pub partial: bool,
    /// The user's files that the compiler read from the disk. A change in one outdates the listing.
    pub dependencies: Vec<PathBuf>,
}

/// One instantiation of a kernel, or a device function, for one target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kernel {
    /// Demangled, with parameters and no return type: `scale<float>(float*, int)`.
    pub name: String,
    pub symbol: String,
    pub target: Target,
    pub resources: Resources,
    /// A line of its definition: that of its name or of its opening brace, where those are known.
    pub definition: Option<Place>,
    /// Real instructions only: no labels, directives or trailing padding.
    pub instructions: Vec<Instruction>,
    /// In the order of the instructions.
    pub labels: Vec<Label>,
}

/// What a kernel uses. A figure is absent where it does not apply or is not known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    /// NVIDIA's registers for each thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
    /// As in AMD's metadata: from gfx90a on, this includes the AGPRs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vgprs: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sgprs: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agprs: Option<u32>,
    /// What the kernel declares for each block, without what the driver reserves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_bytes: Option<u32>,
    /// For each thread, spills included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill_store_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill_load_bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vgpr_spills: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sgpr_spills: Option<u32>,
    /// NVIDIA's named barriers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub barriers: Option<u32>,
    /// The most threads in a block, where `__launch_bounds__` sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_block_size: Option<u32>,
    /// The lanes of an AMD wave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave_size: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instruction {
    /// With single spaces, and no comment or closing semicolon.
    pub text: String,
    /// Where it comes from in the user's own files: the innermost place, then each call that this
    /// was inlined through, out to the kernel.
    pub places: Arc<[Place]>,
}

/// A name for the position before an instruction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    /// An index into [`Kernel::instructions`], or their count.
    pub before: usize,
}

/// A line of a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    /// Counts from 1.
    pub line: u32,
}

impl Listing {
    /// A listing with nothing in it.
    pub fn new(target: Target) -> Listing {
        let (kernels, functions) = (Vec::new(), Vec::new());
        Listing { target, kernels, functions, partial: false, dependencies: Vec::new() }
    }

    /// The kernels, then the device functions.
    pub fn all(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().chain(&self.functions)
    }

    /// Replaces each place, and drops those for which `map` gives none.
    pub fn map_places(&mut self, mut map: impl FnMut(&Place) -> Option<Place>) {
        // Chains are shared, so each is mapped once. The old one is kept so that its address is.
        let mut mapped: FxHashMap<*const Place, [Arc<[Place]>; 2]> = FxHashMap::default();
        for kernel in self.kernels.iter_mut().chain(&mut self.functions) {
            kernel.definition = kernel.definition.as_ref().and_then(&mut map);
            for Instruction { places, .. } in &mut kernel.instructions {
                let [_, new] = mapped.entry(places.as_ptr()).or_insert_with(|| {
                    let mut chain: Vec<Place> = places.iter().filter_map(&mut map).collect();
                    chain.dedup();
                    [places.clone(), chain.into()]
                });
                *places = new.clone();
            }
        }
    }

    /// The instantiations of the kernel whose definition takes these lines (from 1) of a file.
    pub fn kernels_at<'a>(
        &'a self,
        file: &'a Path,
        lines: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = &'a Kernel> {
        self.kernels.iter().filter(move |kernel| {
            let definition = kernel.definition.as_ref();
            definition.is_some_and(|place| &*place.file == file && lines.contains(&place.line))
        })
    }
}

impl Kernel {
    /// A kernel with its name and nothing else.
    pub fn new(symbol: &str, target: Target) -> Kernel {
        Kernel {
            name: demangle(symbol),
            symbol: symbol.to_owned(),
            target,
            resources: Resources::default(),
            definition: None,
            instructions: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// The instructions that these lines (from 1) gave, the functions inlined there included.
    pub fn instructions_at<'a>(
        &'a self,
        file: &'a Path,
        lines: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = &'a Instruction> {
        self.instructions.iter().filter(move |instruction| {
            instruction.places.iter().any(|at| lines.contains(&at.line) && &*at.file == file)
        })
    }

    /// Where this kernel inlined the function whose definition takes these lines: each call, in
    /// source order, with the number of instructions that it gave.
    pub fn inlined_calls(
        &self,
        file: &Path,
        lines: std::ops::RangeInclusive<u32>,
    ) -> Vec<(Place, usize)> {
        let mut calls = std::collections::BTreeMap::new();
        for Instruction { places, .. } in &self.instructions {
            let inside =
                places.iter().rposition(|at| lines.contains(&at.line) && &*at.file == file);
            if let Some(call) = inside.and_then(|inside| places.get(inside + 1)) {
                *calls.entry(call.clone()).or_default() += 1;
            }
        }
        calls.into_iter().collect()
    }
}

impl Resources {
    /// AMD's spills, of both kinds of register.
    pub(crate) fn spilled_registers(&self) -> Option<u32> {
        self.vgpr_spills.map(|count| count.saturating_add(self.sgpr_spills.unwrap_or(0)))
    }

    /// Whether any register went to memory or, on AMD, to another kind of register.
    pub fn spills(&self) -> bool {
        let counts = [self.spill_store_bytes, self.vgpr_spills, self.sgpr_spills];
        counts.into_iter().flatten().any(|count| count > 0)
    }
}

impl Instruction {
    /// The innermost place in the user's own files.
    pub fn place(&self) -> Option<&Place> {
        self.places.first()
    }

    /// The mnemonic with its modifiers, without a predicate: `LDG.E.64`, `v_add_f32_e32`.
    pub fn opcode(&self) -> &str {
        let mut words = self.text.split(' ').filter(|word| !word.starts_with(['@', '{']));
        words.next().unwrap_or_default()
    }
}
