//! gfx942's instructions, read from llvm-objdump's text.
//!
//! An instruction is decoded when it first runs, into a closure that has its operands bound. So an
//! unknown one stops only a program that reaches it.

mod access;
mod atomic;
mod control;
mod conversion;
mod cross_lane;
mod division;
mod float;
mod integer;
mod matrix;
mod operation;
mod packed;
mod scalar;
mod syntax;
mod vector;

use std::sync::OnceLock;

use crate::stop::{Reason, Result, Stop, unsupported};
use crate::wave::{Surroundings, Wave};
use syntax::Instruction;

/// What a wavefront does after an instruction.
pub(crate) enum Flow {
    Next,
    Jump(usize),
    JumpToAddress(u64),
    Barrier,
    Sleep,
    End,
}

type Step = Box<dyn Fn(&mut Wave, &mut Surroundings) -> Result<Flow> + Send + Sync>;

/// The step of an instruction that cannot fail or branch.
fn step(run: impl Fn(&mut Wave, &mut Surroundings) + Send + Sync + 'static) -> Option<Step> {
    Some(Box::new(move |wave, surroundings| {
        run(wave, surroundings);
        Ok(Flow::Next)
    }))
}

pub(crate) struct Program {
    lines: Vec<Line>,
    steps: Vec<OnceLock<Step>>,
}

struct Line {
    address: u64,
    text: String,
    first_word: u32,
}

impl Program {
    /// A line of the listing is `INSTRUCTION // ADDRESS: WORDS`.
    pub fn read(listing: &str, base: u64) -> Self {
        let line = |line: &str| {
            let (text, comment) = line.split_once("//")?;
            let (address, words) = comment.trim().split_once(": ")?;
            Some(Line {
                address: base + u64::from_str_radix(address, 16).ok()?,
                text: text.trim().to_owned(),
                first_word: u32::from_str_radix(words.get(..8)?, 16).ok()?,
            })
        };
        let lines: Vec<Line> = listing.lines().filter_map(line).collect();
        Self { steps: lines.iter().map(|_| OnceLock::new()).collect(), lines }
    }

    pub fn index_of(&self, address: u64) -> Result<usize> {
        let found = self.lines.binary_search_by_key(&address, |line| line.address);
        found.map_err(|_| Reason::Fault.because(format_args!("a jump to {address:#x}")))
    }

    /// Runs a wavefront until it has to wait, or jumps after `turn` instructions.
    pub fn run(&self, wave: &mut Wave, surroundings: &mut Surroundings, turn: u64) -> Result<Flow> {
        let end_of_turn = surroundings.clock + turn;
        loop {
            let index = wave.next;
            let step = match self.steps.get(index).and_then(OnceLock::get) {
                Some(step) => step,
                None => self.decode(index)?,
            };
            wave.next += 1;
            surroundings.clock += 1;
            wave.next = match step(wave, surroundings).map_err(|stop| self.locate(*stop, index))? {
                Flow::Next => continue,
                Flow::Jump(target) => target,
                Flow::JumpToAddress(address) => self.index_of(address)?,
                flow => return Ok(flow),
            };
            if surroundings.clock >= end_of_turn {
                return Ok(Flow::Next);
            }
        }
    }

    #[cold]
    fn locate(&self, stop: Stop, index: usize) -> Box<Stop> {
        stop.within(format_args!("`{}`", self.lines[index].text))
    }

    #[cold]
    fn decode(&self, index: usize) -> Result<&Step> {
        let past_end = || Reason::Fault.because("a run past the end of the code");
        let line = self.lines.get(index).ok_or_else(past_end)?;
        let decoded = Instruction::parse(&line.text).and_then(|mut instruction| {
            let it = &mut instruction;
            let step = match it.name.split('_').next()? {
                "s" => control::decode(it, line, self).or_else(|| scalar::decode(it)),
                "v" => cross_lane::decode(it, line)
                    .or_else(|| matrix::decode(it))
                    .or_else(|| packed::decode(it))
                    .or_else(|| vector::decode(it)),
                _ => cross_lane::decode(it, line).or_else(|| access::decode(it)),
            };
            // To pass over a modifier would be a guess.
            step.filter(|_| instruction.modifiers.is_empty())
        });
        let step =
            decoded.ok_or_else(|| unsupported(format_args!("the instruction `{}`", line.text)))?;
        Ok(self.steps[index].get_or_init(|| step))
    }
}
