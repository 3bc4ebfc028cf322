//! Spills in a kernel that has all the registers that its launch bounds allow, and could have more.

use super::Subject;
use crate::listing::Place;
use crate::listing::gpus::{REGISTERS_PER_MULTIPROCESSOR, SIMDS_PER_COMPUTE_UNIT};

/// What hipcc allows for in a kernel with no bounds.
const LARGEST_BLOCK: u32 = 1024;
/// The registers that an instruction can name, without AMD's AGPRs.
const MOST_REGISTERS: u32 = 255;
/// The allocator may fall this far short of its limit, for the alignment of wide values.
const SLACK: u32 = 3;
/// A compiler names the line of a kernel's name or of its brace, and its head starts before that.
const LINES_OF_A_HEAD: u32 = 40;

pub(super) fn find(subject: Subject) -> Option<(Place, String)> {
    let kernel = subject.code.kernel;
    let used = &kernel.resources;
    used.spill_store_bytes.or(used.vgpr_spills).filter(|&spilled| spilled > 0)?;
    let registers = used.registers.or(used.vgprs)?;
    let threads = used.max_block_size.or(subject.is_amd().then_some(LARGEST_BLOCK))?;
    let definition = kernel.definition.as_ref()?;
    let written = bounds_before(subject, definition);
    let is_held_to = |limit: u32| {
        limit < MOST_REGISTERS && (limit.saturating_sub(SLACK)..=limit).contains(&registers)
    };

    let limit_at = |blocks| limit(subject, threads, blocks);
    let (unit, spills) =
        (if subject.is_amd() { "VGPRs" } else { "registers" }, used.describe_spills()?);
    let cause = match (&written, limit_at(1).filter(|&limit| is_held_to(limit))) {
        (None, Some(limit)) if used.max_block_size.is_none() => {
            format!(
                "a kernel with no `__launch_bounds__` must fit blocks of 1,024 threads. That leaves it {limit} {unit}"
            )
        }
        (_, Some(limit)) => {
            format!("the launch bound of {threads} threads leaves this kernel {limit} {unit}")
        }
        (Some((_, true)), None) => {
            let limit = (2..=32).filter_map(limit_at).find(|&limit| is_held_to(limit))?;
            format!("the second launch bound leaves this kernel {limit} {unit}")
        }
        _ => return None,
    };
    let start =
        || head(subject, definition).find(|(_, tokens)| tokens.iter().any(|it| it == "__global__"));
    let place =
        written.map(|(place, _)| place).or_else(|| Some(start()?.0)).unwrap_or(definition.clone());
    Some((place, format!("{cause}, and it {spills}")))
}

/// The registers of a thread if so many blocks must fit. AMD's second bound counts waves on a SIMD.
fn limit(subject: Subject, threads: u32, blocks: u32) -> Option<u32> {
    let kernel = subject.code.kernel;
    let Some(gpu) = kernel.target.amd_gpu() else {
        let schedulers = kernel.target.nvidia_gpu()?.schedulers;
        let warps = (threads.div_ceil(32).checked_mul(blocks)?).next_multiple_of(schedulers);
        return Some(REGISTERS_PER_MULTIPROCESSOR.checked_div(warps.checked_mul(32)?)? / 8 * 8);
    };
    let lanes = kernel.resources.wave_size.unwrap_or(gpu.lanes).max(1);
    let waves = threads.div_ceil(lanes).div_ceil(SIMDS_PER_COMPUTE_UNIT).max(blocks);
    Some(gpu.vgprs * gpu.lanes / lanes / waves / gpu.vgpr_granule * gpu.vgpr_granule)
}

/// The line of a definition's `__launch_bounds__`, and whether they have a second argument.
fn bounds_before(subject: Subject, definition: &Place) -> Option<(Place, bool)> {
    head(subject, definition).find_map(|(place, tokens)| {
        let start = tokens.iter().position(|token| token == "__launch_bounds__")?;
        let mut depth = 0;
        let mut inside = tokens[start + 1..].iter().map_while(|token| {
            depth += i32::from(token == "(") - i32::from(token == ")");
            (depth > 0).then_some(depth == 1 && token == ",")
        });
        Some((place, inside.any(|is_comma| is_comma)))
    })
}

/// The lines of a definition's head with their tokens, from the last back.
fn head(subject: Subject, definition: &Place) -> impl Iterator<Item = (Place, Vec<String>)> {
    let lines = (definition.line.saturating_sub(LINES_OF_A_HEAD)..=definition.line).rev();
    lines.map_while(move |line| {
        let place = Place { file: definition.file.clone(), line };
        let tokens = subject.sources.code(&place)?;
        let ends_another = line < definition.line && tokens.iter().any(|it| it == "}" || it == ";");
        (!ends_another).then_some((place, tokens))
    })
}
