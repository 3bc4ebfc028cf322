//! The oracles for GCN: clang's comments on loops, its spill counts, its allocation and its machine IR.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::{Shape, Tally, instructions, machine_ir, number, output_of, spilled_bytes};

/// With these, clang prints each function's machine IR as it is just before the assembly is written.
pub(super) const PRINT_MACHINE_IR: [&str; 2] = ["-mllvm", "-print-after=livedebugvalues"];

pub(super) fn compile(hipcc: &Path, target: &str) -> Command {
    let mut command = Command::new(hipcc);
    command.env("HIP_PLATFORM", "amd").arg(format!("--offload-arch={target}"));
    command.args("-x hip -S --cuda-device-only -gline-tables-only".split(' '));
    command
}

/// hipcc has no flag like nvcc's `-maxrregcount`, but an attribute. From gfx90a on it counts twice.
pub(super) fn limit_header(folder: &Path, count: u32) -> Result<PathBuf> {
    let path = folder.join("limit.h");
    let text = format!(
        "#include <hip/hip_runtime.h>\n#undef __global__\n#define __global__ __attribute__((global, amdgpu_num_vgpr({count})))\n"
    );
    std::fs::write(&path, text)?;
    Ok(path)
}

pub(super) fn check(
    assembly: &Path,
    log: &str,
    (hipcc, target): (&Path, &str),
    read: &dyn Fn(&Path) -> Result<Vec<Value>>,
    tally: &mut Tally,
) -> Result<()> {
    let object = assembly.with_extension("co");
    if !object.exists() {
        let flags = format!(
            "--offload-arch={target} -target amdgcn-amd-amdhsa -mcpu={target} -w -c -x assembler"
        );
        let mut command = Command::new(hipcc);
        output_of(
            command
                .env("HIP_PLATFORM", "amd")
                .args(flags.split(' '))
                .arg(assembly)
                .arg("-o")
                .arg(&object),
        )?;
    }
    let (text, built) = (std::fs::read_to_string(assembly)?, read(&object)?);
    for kernel in &read(assembly)? {
        let symbol = kernel["symbol"].as_str().unwrap_or_default();
        let body = text.split_once(&format!("\n{symbol}:")).map_or("", |it| it.1);
        let loops = commented_loops(body.split(".Lfunc_end").next().unwrap_or_default());
        tally.note_loops("loops: the same as in clang's comments", kernel, loops);
        check_spills(kernel, tally);
        check_pressure(kernel, target, tally);
        machine_ir::check(kernel, log, tally);

        let Some(twin) = built.iter().find(|other| other["symbol"] == symbol) else { continue };
        // The assembler pads before a loop that it aligns, so only the depths are compared.
        let depths = |kernel: &Value| {
            kernel["loops"]
                .as_array()
                .map(|all| Vec::from_iter(all.iter().map(|it| number(&it["depth"]))))
        };
        tally.note_equal("code object: the same loops", kernel, depths(twin), depths(kernel));
        tally.note_equal(
            "code object: the same peak",
            kernel,
            &twin["peak"]["live"],
            &kernel["peak"]["live"],
        );
        if number(&kernel["resources"]["vgpr_spills"]) > 0 {
            let is_known = twin["spills_known"] == true;
            tally.note("code object: spills are known", kernel, is_known, String::new);
            if is_known {
                tally.note_equal(
                    "code object: known spills are the same",
                    kernel,
                    &twin["mix"]["spill"],
                    &kernel["mix"]["spill"],
                );
            }
        }
    }
    Ok(())
}

fn check_spills(kernel: &Value, tally: &mut Tally) {
    let marked = |opcode: &str| {
        let has_opcode =
            |it: &&Value| it["text"].as_str().is_some_and(|text| text.starts_with(opcode));
        instructions(kernel).iter().filter(|it| it["spill"] == true).filter(has_opcode).count()
            as u64
    };
    let ours =
        [spilled_bytes(kernel, "store") / 4 + marked("v_accvgpr_write"), marked("v_writelane")];
    let stated = ["vgpr_spills", "sgpr_spills"].map(|key| number(&kernel["resources"][key]));
    let question = match stated {
        [0, 0] => "spills: none marked where clang has none",
        _ => "spills: the marked VGPRs and SGPRs are clang's counts",
    };
    tally.note_equal(question, kernel, ours, stated);
}

fn check_pressure(kernel: &Value, target: &str, tally: &mut Tally) {
    let peak = kernel["peak"]["live"].as_u64();
    tally.note("live counts: known", kernel, peak.is_some(), String::new);
    let Some(peak) = peak else { return };
    let used = &kernel["resources"];
    // gfx908 states the larger of its two files, and later GPUs their sum.
    let allocated =
        number(&used["vgprs"]) + if target == "gfx908" { number(&used["agprs"]) } else { 0 };
    let how = || format!("{peak} of {allocated}");
    tally.note("live counts: the peak is within the allocation", kernel, peak <= allocated, how);
    if number(&used["vgpr_spills"]) > 0 {
        tally.note(
            "live counts: within 10% of it where VGPRs spill",
            kernel,
            peak * 10 >= allocated * 9,
            how,
        );
    } else if number(&used["sgpr_spills"]) > 0 {
        tally.note(
            "live counts: within 10% of it where only SGPRs spill",
            kernel,
            peak * 10 >= allocated * 9,
            how,
        );
    }
}

/// A block of LLVM's may end in two branches, of which the second leaves the loop and is no part of its
/// cycle. So the sizes of loops are compared without the unconditional branches.
pub(super) fn is_branch(text: &str) -> bool {
    text.starts_with("s_branch ")
}

/// A block's comments name its innermost loop, or call it a header and name the loops around it.
fn commented_loops(body: &str) -> Vec<Shape> {
    let mut loops: BTreeMap<&str, (Vec<&str>, u64)> = BTreeMap::new();
    let (mut label, mut parents, mut innermost) = ("", Vec::new(), None);
    for line in body.lines() {
        let word_after =
            |start| line.split_once(start).and_then(|(_, rest): (_, &str)| rest.split(' ').next());
        if line.starts_with(".LBB") || line.starts_with("; %bb.") {
            (label, parents, innermost) =
                (line[2..].split(':').next().unwrap_or_default(), Vec::new(), None);
        }
        parents.extend(word_after("Parent Loop "));
        innermost = word_after("in Loop: Header=").or(innermost);
        if line.contains("Loop Header: Depth=") {
            innermost = Some(label);
            loops.entry(label).or_default().0 = parents.clone();
        }
        let is_instruction = line.starts_with(['\t', ' '])
            && line.trim_start().starts_with(char::is_alphabetic)
            && !is_branch(line.trim_start());
        if let Some(header) = innermost.filter(|_| is_instruction) {
            loops.entry(header).or_default().1 += 1;
        }
    }
    let shape = |(header, (parents, own)): (&&str, &(Vec<&str>, u64))| {
        let inner = loops.values().filter(|(around, _)| around.contains(header));
        (parents.len() as u64 + 1, own + inner.map(|(_, size)| size).sum::<u64>())
    };
    loops.iter().map(shape).collect()
}
