//! The scalar instructions that are no arithmetic: branches, barriers, modes, clocks and loads.

use super::syntax::{Instruction, Uniform};
use super::{Flow, Line, Program, Step, step};
use crate::stop::{Reason, unsupported};
use crate::wave::{M0, VCC, Wave};

pub(super) fn decode(it: &mut Instruction, line: &Line, program: &Program) -> Option<Step> {
    let (after, immediate) = (line.address + 4, line.first_word as u16);
    let branch = |is_taken: fn(&Wave) -> bool| -> Option<Step> {
        let target = after.wrapping_add_signed(4 * i64::from(immediate as i16));
        let target = program.index_of(target).ok()?;
        Some(Box::new(move |wave, _| {
            Ok(if is_taken(wave) { Flow::Jump(target) } else { Flow::Next })
        }))
    };
    match it.name {
        // Every access is complete when its instruction ends.
        "s_waitcnt" | "s_nop" | "s_setprio" | "s_dcache_wb" | "s_dcache_inv" => {
            it.modifiers.clear();
            step(|_, _| {})
        }
        "s_endpgm" => Some(Box::new(|_, _| Ok(Flow::End))),
        "s_barrier" => Some(Box::new(|_, _| Ok(Flow::Barrier))),
        "s_sleep" => Some(Box::new(move |_, surroundings| {
            surroundings.clock += 64 * u64::from(immediate);
            Ok(Flow::Sleep)
        })),
        "s_trap" => Some(Box::new(|_, _| Err(Reason::Fault.because("a trap")))),
        "s_branch" => branch(|_| true),
        "s_cbranch_scc0" => branch(|wave| !wave.scc),
        "s_cbranch_scc1" => branch(|wave| wave.scc),
        "s_cbranch_vccz" => branch(|wave| wave.pair(VCC) == 0),
        "s_cbranch_vccnz" => branch(|wave| wave.pair(VCC) != 0),
        "s_cbranch_execz" => branch(|wave| wave.exec() == 0),
        "s_cbranch_execnz" => branch(|wave| wave.exec() != 0),
        "s_getpc_b64" => {
            let destination = it.scalar(0)?;
            step(move |wave, _| wave.set_pair(destination, after))
        }
        "s_setpc_b64" => {
            let target = it.scalar(0)?;
            Some(Box::new(move |wave, _| Ok(Flow::JumpToAddress(wave.pair(target)))))
        }
        "s_swappc_b64" => {
            let (link, target) = (it.scalar(0)?, it.scalar(1)?);
            Some(Box::new(move |wave, _| {
                let target = wave.pair(target);
                wave.set_pair(link, after);
                Ok(Flow::JumpToAddress(target))
            }))
        }
        "s_memtime" | "s_memrealtime" => {
            let destination = it.scalar(0)?;
            step(move |wave, surroundings| {
                surroundings.memory.has_changed = true;
                wave.set_pair(destination, surroundings.clock);
            })
        }
        "s_set_gpr_idx_on" => index_registers(it.uniform(0, 32)?, line.first_word >> 8 & 15),
        "s_set_gpr_idx_off" => step(|wave, _| (wave.source_index, wave.destination_index) = (0, 0)),
        "s_setreg_b32" | "s_setreg_imm32_b32" => set_mode(it.uniform(1, 32)?, immediate),
        name if name.starts_with("s_load_dword") => load(it),
        _ => None,
    }
}

/// The mode has a bit for each of three sources, and one for the destination.
fn index_registers(index: Uniform, mode: u32) -> Option<Step> {
    if mode & 0b0110 != 0 {
        return None;
    }
    step(move |wave, _| {
        let index = index.read(wave) as u32 & 0xff;
        wave.scalars[M0] = wave.scalars[M0] & !0xf0ff | mode << 12 | index;
        wave.source_index = (index * (mode & 1)) as usize;
        wave.destination_index = (index * (mode >> 3)) as usize;
    })
}

/// A division turns the denormals of 32 bits on for a moment, in a kernel that flushes them.
fn set_mode(value: Uniform, field: u16) -> Option<Step> {
    let (register, offset, size) = (field & 63, field >> 6 & 31, (field >> 11) + 1);
    ((register, offset, size) == (1, 4, 2)).then_some(Box::new(move |wave, _| {
        wave.flushes = match value.read(wave) & 3 {
            0 => true,
            3 => false,
            _ => return Err(unsupported("a mode that flushes only inputs or only results")),
        };
        Ok(Flow::Next)
    }))
}

fn load(it: &mut Instruction) -> Option<Step> {
    let (destination, words) = (it.scalar(0)?, it.operands[0].words);
    let (base, offset) = (it.scalar(1)?, it.uniform(2, 32)?);
    let fixed = it.take_number("offset").unwrap_or(0);
    it.take("glc");
    Some(Box::new(move |wave, surroundings| {
        let address = wave.pair(base).wrapping_add(offset.read(wave)).wrapping_add_signed(fixed);
        let (loaded, _) = surroundings.memory.bytes(address & !3, 4 * words)?.as_chunks();
        for (register, bytes) in wave.scalars[destination..].iter_mut().zip(loaded) {
            *register = u32::from_le_bytes(*bytes);
        }
        Ok(Flow::Next)
    }))
}
