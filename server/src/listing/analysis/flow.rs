//! A kernel's basic blocks, and the edges between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::listing::{Instruction, Isa, Kernel};

/// The bytes of an instruction from sm_70 on, where cuobjdump gives a branch's target as an address.
const SASS_INSTRUCTION_BYTES: usize = 16;

pub(super) struct Flow {
    /// In the order of the code.
    pub blocks: Vec<Block>,
    /// The first block, and those of the callees that stand behind a SASS kernel.
    pub entries: Vec<usize>,
}

pub(super) struct Block {
    pub instructions: Range<usize>,
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
}

/// Where control goes after an instruction that ends a block.
#[derive(Clone, Default)]
pub(super) struct Transfer {
    pub targets: Vec<usize>,
    pub falls_through: bool,
}

impl Flow {
    /// `None` if the kernel has no instructions, or a jump whose target is unknown.
    pub fn of(kernel: &Kernel) -> Option<Flow> {
        let reader = Reader::new(kernel);
        let mut transfers = FxHashMap::default();
        let mut entries = vec![0];
        for (index, instruction) in kernel.instructions.iter().enumerate() {
            let transfer = match kernel.target.isa() {
                Isa::Gcn => reader.gcn(index, instruction),
                Isa::Sass => reader.sass(index, instruction, &mut entries),
                Isa::Ptx => reader.ptx(index, instruction),
            };
            transfers.extend(transfer.ok()?.map(|transfer| (index, transfer)));
        }
        let length = kernel.instructions.len();
        (length > 0).then(|| Flow::new(length, &transfers, &entries))
    }

    /// `transfers` has the instructions that do anything but go on to the next.
    pub fn new(length: usize, transfers: &FxHashMap<usize, Transfer>, entries: &[usize]) -> Flow {
        let targets = transfers.values().flat_map(|transfer| &transfer.targets).chain(entries);
        let mut starts: Vec<usize> =
            targets.copied().chain(transfers.keys().map(|index| index + 1)).collect();
        starts.retain(|&start| start < length);
        starts.sort_unstable();
        starts.dedup();
        let blocks_of = |indexes: &mut dyn Iterator<Item = usize>| {
            let mut blocks = Vec::from_iter(indexes.flat_map(|it| starts.binary_search(&it)));
            blocks.sort_unstable();
            blocks.dedup();
            blocks
        };
        let ends = starts.iter().copied().skip(1).chain([length]);
        let block = |(&start, end): (&usize, usize)| {
            let transfer = transfers.get(&(end - 1));
            let next = transfer.is_none_or(|transfer| transfer.falls_through).then_some(end);
            let targets = transfer.iter().flat_map(|transfer| &transfer.targets).copied();
            let successors = blocks_of(&mut targets.chain(next));
            Block { instructions: start..end, successors, predecessors: Vec::new() }
        };
        let mut blocks: Vec<Block> = starts.iter().zip(ends).map(block).collect();
        for from in 0..blocks.len() {
            for to in blocks[from].successors.clone() {
                blocks[to].predecessors.push(from);
            }
        }
        Flow { entries: blocks_of(&mut entries.iter().copied()), blocks }
    }

    /// What [`Flow::new`] takes to give these blocks again.
    pub fn transfers(&self) -> FxHashMap<usize, Transfer> {
        let transfer = |(number, block): (usize, &Block)| {
            let jumps = block.successors.iter().filter(|&&to| to != number + 1);
            let targets = jumps.map(|&to| self.blocks[to].instructions.start).collect();
            let falls_through = block.successors.contains(&(number + 1));
            (block.instructions.end - 1, Transfer { targets, falls_through })
        };
        self.blocks.iter().enumerate().map(transfer).collect()
    }

    pub fn block_of(&self, instruction: usize) -> usize {
        self.blocks.partition_point(|block| block.instructions.end <= instruction)
    }
}

struct UnknownTarget;

/// `None` for an instruction that only goes on to the next.
type Reading = Result<Option<Transfer>, UnknownTarget>;

struct Reader<'a> {
    kernel: &'a Kernel,
    /// Inline assembly may define one label many times, each in a scope of its own.
    labels: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Reader<'a> {
    fn new(kernel: &'a Kernel) -> Reader<'a> {
        let mut labels: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for label in &kernel.labels {
            labels.entry(&label.name).or_default().push(label.before);
        }
        Reader { kernel, labels }
    }

    fn gcn(&self, index: usize, instruction: &Instruction) -> Reading {
        match instruction.opcode() {
            "s_branch" => jump(self.targets(index, instruction), false),
            "s_setpc_b64" | "s_set_pc_i64" => self.gcn_far_jump(index),
            opcode if opcode.starts_with("s_cbranch_") => {
                jump(self.targets(index, instruction), true)
            }
            opcode if opcode.starts_with("s_endpgm") => Ok(Some(Transfer::default())),
            _ => Ok(None),
        }
    }

    /// A branch of more than 128 KiB adds its distance to the program counter. Any other
    /// `s_setpc_b64` is a return or a tail call.
    fn gcn_far_jump(&self, index: usize) -> Reading {
        let before = &self.kernel.instructions[index.saturating_sub(6)..index];
        let start =
            before.iter().rposition(|it| it.text.contains("getpc") || it.text.contains("get_pc"));
        let sum = start.map_or(&[][..], |start| &before[start..]);
        if sum.is_empty() || sum.iter().any(|it| it.text.contains('@')) {
            return Ok(Some(Transfer::default()));
        }
        let mut targets = sum.iter().flat_map(|it| self.targets(index, it));
        jump(Vec::from_iter(targets.next()), false)
    }

    fn sass(&self, index: usize, instruction: &Instruction, entries: &mut Vec<usize>) -> Reading {
        let is_guarded = instruction.is_guarded() || instruction.text.contains(" CC.");
        match instruction.mnemonic() {
            "BRA" | "JMP" => {
                // `BRA.DIV UR4, label` and `BRA P1, label` have a condition among their operands.
                let is_conditional = is_guarded
                    || instruction.operands().count() > 1
                    || ["DIV", "CONV"].iter().any(|it| instruction.has_modifier(it));
                jump(self.sass_targets(index, instruction), is_conditional)
            }
            "BRX" | "BRXU" | "JMX" | "JMXU" | "SYNC" | "BRK" | "CONT" => {
                jump(self.targets(index, instruction), is_guarded)
            }
            // ptxas leaves some loops by a call of a plain label, which never returns.
            "CALL" if instruction.text.contains("`(.L") && instruction.operands().count() == 1 => {
                jump(self.targets(index, instruction), is_guarded)
            }
            "CALL" | "CAL" => {
                entries.extend(self.sass_targets(index, instruction));
                Ok(None)
            }
            "EXIT" | "RET" | "KILL" => {
                let has_predicate = instruction.operands().any(|it| it.starts_with(['P', '!']));
                Ok(Some(Transfer {
                    targets: Vec::new(),
                    falls_through: is_guarded || has_predicate,
                }))
            }
            _ => Ok(None),
        }
    }

    fn sass_targets(&self, index: usize, instruction: &Instruction) -> Vec<usize> {
        let address = || {
            let digits = instruction.operands().last()?.strip_prefix("0x")?;
            let address = usize::from_str_radix(digits, 16).ok()?;
            (self.kernel.target.sm() >= Some(70)).then_some(address / SASS_INSTRUCTION_BYTES)
        };
        address().map_or_else(|| self.targets(index, instruction), |target| vec![target])
    }

    fn ptx(&self, index: usize, instruction: &Instruction) -> Reading {
        let falls_through = instruction.is_guarded();
        match instruction.mnemonic() {
            "bra" => jump(self.targets(index, instruction), falls_through),
            "brx" => Err(UnknownTarget),
            "ret" | "exit" | "trap" => Ok(Some(Transfer { targets: Vec::new(), falls_through })),
            _ => Ok(None),
        }
    }

    /// The instructions behind the labels that an instruction names.
    fn targets(&self, index: usize, instruction: &Instruction) -> Vec<usize> {
        let labels = instruction.symbols().filter_map(|word| self.labels.get(word));
        labels.filter_map(|all| all.iter().copied().min_by_key(|at| at.abs_diff(index))).collect()
    }
}

fn jump(targets: Vec<usize>, falls_through: bool) -> Reading {
    if targets.is_empty() {
        Err(UnknownTarget)
    } else {
        Ok(Some(Transfer { targets, falls_through }))
    }
}
