//! What differs between two kernels, with the numbers of registers and labels left out.

use std::fmt;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::names::pieces;
use super::{Category, Instruction, Isa, Kernel, Launch, Place};

/// Its `Display` is a unified diff that leads with the figures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// The kernel's name and target.
    pub before: String,
    pub after: String,
    /// The resources and the occupancy, then the instruction counts, where they differ.
    pub figures: Vec<Change>,
    /// `None` for two kinds of assembly, whose instructions have nothing in common.
    pub hunks: Option<Vec<Hunk>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    pub name: String,
    pub before: Option<u32>,
    pub after: Option<u32>,
}

/// Some changed instructions with their neighbours.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Hunk {
    /// The source line of the first change.
    #[serde(skip)]
    pub place: Option<Place>,
    /// Indexes of the first instruction on each side.
    pub before: usize,
    pub after: usize,
    /// Each starts with a space, `-` or `+`.
    pub lines: Vec<String>,
}

pub fn compare(before: &Kernel, after: &Kernel) -> Comparison {
    compare_launches(before, after, Launch::default())
}

/// As [`compare`], with the occupancy of a known launch.
pub fn compare_launches(before: &Kernel, after: &Kernel, launch: Launch) -> Comparison {
    compare_each_launch((before, launch), (after, launch))
}

/// As [`compare`], with each kernel's occupancy at its own launch.
pub(crate) fn compare_each_launch(
    (before, old_launch): (&Kernel, Launch),
    (after, new_launch): (&Kernel, Launch),
) -> Comparison {
    let title = |kernel: &Kernel| format!("{} [{}]", kernel.name, kernel.target);
    let pairs = figures(before, old_launch).into_iter().zip(figures(after, new_launch));
    let changes = pairs.filter(|(old, new)| old.1 != new.1).map(|(old, new)| Change {
        name: if old.0 == new.0 { old.0.to_owned() } else { format!("{}/{}", old.0, new.0) },
        before: old.1,
        after: new.1,
    });
    Comparison {
        before: title(before),
        after: title(after),
        figures: changes.collect(),
        hunks: (before.target.isa() == after.target.isa()).then(|| hunks(before, after)),
    }
}

/// Whether two kernels have the same resources and instructions, down to each register.
pub(crate) fn is_identical(one: &Kernel, other: &Kernel) -> bool {
    one.resources == other.resources
        && shapes(one, Registers::Kept) == shapes(other, Registers::Kept)
}

impl Comparison {
    /// Whether the two differ in nothing but the numbers of registers and labels.
    pub fn is_same(&self) -> bool {
        self.figures.is_empty() && self.hunks.as_ref().is_some_and(Vec::is_empty)
    }
}

impl Hunk {
    fn keeps_opcodes(&self) -> bool {
        let opcodes_without = |sign| {
            let lines = self.lines.iter().filter(move |line| !line.starts_with(sign));
            lines.map(|line| {
                line.get(1..)?.split_whitespace().find(|word| !word.starts_with(['@', '{']))
            })
        };
        opcodes_without('+').eq(opcodes_without('-'))
    }
}

impl Kernel {
    /// A hash of the instructions, with the numbers of registers and labels left out.
    pub(crate) fn fingerprint(&self) -> u64 {
        std::hash::BuildHasher::hash_one(
            &rustc_hash::FxBuildHasher,
            shapes(self, Registers::ByWriter),
        )
    }
}

fn figures(kernel: &Kernel, launch: Launch) -> Vec<(&'static str, Option<u32>)> {
    let (used, mix, isa) = (&kernel.resources, kernel.mix(), kernel.target.isa());
    let mut figures = vec![
        (if isa == Isa::Gcn { "VGPRs" } else { "registers" }, used.registers.or(used.vgprs)),
        ("AGPRs", used.agprs),
        ("SGPRs", used.sgprs),
        ("shared bytes", used.shared_bytes),
        ("stack bytes", used.stack_bytes),
        ("spill store bytes", used.spill_store_bytes),
        ("spill load bytes", used.spill_load_bytes),
        ("spilled VGPRs", used.vgpr_spills),
        ("spilled SGPRs", used.sgpr_spills),
    ];
    // A zero on one vendor is no difference from a figure that the other does not have.
    figures.iter_mut().for_each(|(_, value)| *value = Some(value.unwrap_or(0)));
    figures.push(("block size", launch.block_size));
    figures.push(("dynamic shared bytes", Some(launch.dynamic_shared_bytes)));
    figures.push(("occupancy %", kernel.occupancy(launch).map(|occupancy| occupancy.percent)));
    figures.push(("instructions", Some(kernel.instructions.len() as u32)));
    figures.extend(Category::ALL.map(|each| (each.name(isa), Some(mix.count(each) as u32))));
    figures
}

fn hunks(before: &Kernel, after: &Kernel) -> Vec<Hunk> {
    let both = |registers| (shapes(before, registers), shapes(after, registers));
    let (mut old, mut new) = both(Registers::Nameless);
    if old == new {
        (old, new) = both(Registers::ByWriter);
    }
    // Past the deadline the diff is still right, only longer than it need be.
    let deadline = Some(Instant::now() + Duration::from_secs(5));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let hunk = |steps: Vec<similar::DiffOp>| {
        let (_, old, new) = steps.first()?.as_tag_tuple();
        let mut hunk = Hunk { place: None, before: old.start, after: new.start, lines: Vec::new() };
        for (tag, old, new) in steps.iter().map(similar::DiffOp::as_tag_tuple) {
            let (old, new) = (&before.instructions[old], &after.instructions[new]);
            let sides = match tag {
                DiffTag::Equal => [(' ', after, new), (' ', after, &[][..])],
                _ => [('-', before, old), ('+', after, new)],
            };
            if tag != DiffTag::Equal && hunk.place.is_none() {
                hunk.place = new.iter().chain(old).find_map(|each| each.place()).cloned();
            }
            for (sign, kernel, instructions) in sides {
                let texts = instructions.iter().map(|each| kernel.readable(&each.text));
                hunk.lines.extend(texts.map(|text| format!("{sign}    {text}")));
            }
        }
        Some(hunk)
    };
    similar::group_diff_ops(steps, 3).into_iter().filter_map(hunk).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Registers {
    Kept,
    Nameless,
    /// Each that is read goes by the instruction that last wrote it, so swapped operands show.
    ByWriter,
}

/// Each instruction without the numbers that the compiler was free to choose.
fn shapes(kernel: &Kernel, registers: Registers) -> Vec<String> {
    let labels = kernel.labels.iter().map(|label| label.name.trim_start_matches('.'));
    let labels: FxHashSet<&str> = labels.filter(|name| name.contains(['L', '_'])).collect();
    let isa = kernel.target.isa();
    let shape = |text: &str| {
        let text = text.replace(".reuse", "").replace(&format!("`({})", kernel.symbol), "`()");
        let mut shape = String::with_capacity(text.len());
        let mut in_range = false;
        for piece in pieces(&kernel.readable(&text)) {
            let name = piece.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_register = registers != Registers::Kept && is_register(name, isa);
            // GCN writes several registers as `v[4:7]`, and the opcode says how many.
            in_range =
                (in_range && piece != "]") || (isa == Isa::Gcn && is_register && name == piece);
            shape.push_str(match piece {
                _ if is_register => name,
                _ if in_range => "",
                _ if labels.contains(piece) => "label",
                _ if name == "__local_depot" || name == "Lpost_getpc" => name,
                // nvdisasm numbers the compiler's own routines: `$__internal_3_$__cuda_sm20_div`.
                _ if piece.starts_with("$__internal_") => piece.rsplit('$').next().unwrap_or(piece),
                _ => piece,
            });
        }
        shape
    };
    let mut writers = FxHashMap::default();
    let each = |(index, instruction): (usize, &Instruction)| {
        let mut shape = shape(&instruction.text);
        if registers == Registers::ByWriter {
            let operands = instruction.text.split_once(instruction.opcode()).unwrap_or_default().1;
            let (written, read) = operands.split_once(',').unwrap_or_default();
            let sources = registers_in(read, isa).into_iter().map(|it| writers.get(&it).copied());
            shape += &format!("{:?}", Vec::from_iter(sources));
            let written = registers_in(written, isa).into_iter().enumerate();
            writers.extend(written.map(|(part, register)| (register, (index, part))));
        }
        shape
    };
    kernel.instructions.iter().enumerate().map(each).collect()
}

fn is_register(name: &str, isa: Isa) -> bool {
    match isa {
        Isa::Sass => matches!(name, "R" | "UR" | "P" | "UP" | "B" | "SB"),
        Isa::Ptx => {
            matches!(name, "%p" | "%r" | "%rs" | "%rd" | "%rq" | "%f" | "%fd" | "%h" | "%hh")
        }
        Isa::Gcn => matches!(name, "v" | "s" | "a"),
    }
}

/// The kind and the number of each, with GCN's ranges written out.
fn registers_in(operands: &str, isa: Isa) -> Vec<(String, u32)> {
    let (pieces, mut all) = (Vec::from_iter(pieces(operands)), Vec::new());
    for (at, piece) in pieces.iter().enumerate() {
        let kind = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        let (first, last) = match pieces[at + 1..] {
            ["[", first, ":", last, ..] => (first, last),
            _ => (&piece[kind.len()..], &piece[kind.len()..]),
        };
        if let (true, Ok(first), Ok(last)) = (is_register(kind, isa), first.parse(), last.parse()) {
            all.extend((first..=last).take(64).map(|number: u32| (kind.to_owned(), number)));
        }
    }
    all
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "--- {}\n+++ {}", self.before, self.after)?;
        if self.is_same() {
            return writeln!(
                formatter,
                "# The same, apart from how registers and labels are numbered."
            );
        }
        if self.figures.is_empty() {
            writeln!(formatter, "# The same resources and mix.")?;
        }
        let width = self.figures.iter().map(|change| change.name.len()).max().unwrap_or(0);
        for Change { name, before, after } in &self.figures {
            let show = |value: &Option<u32>| value.map_or("-".to_owned(), |n| n.to_string());
            write!(formatter, "# {name:width$}  {:>5} -> {}", show(before), show(after))?;
            if let (Some(before), Some(after)) = (before, after) {
                write!(formatter, " ({:+})", i64::from(*after) - i64::from(*before))?;
            }
            writeln!(formatter)?;
        }
        match self.hunks.as_deref() {
            Some([]) => writeln!(formatter, "# The same instructions.")?,
            Some(hunks) if hunks.iter().all(Hunk::keeps_opcodes) => {
                writeln!(formatter, "# Only operands differ.")?
            }
            _ => {}
        }
        for hunk in self.hunks.iter().flatten() {
            let count = |other| hunk.lines.iter().filter(|line| !line.starts_with(other)).count();
            let (before, after) = (hunk.before + 1, hunk.after + 1);
            write!(formatter, "@@ -{before},{} +{after},{} @@", count('+'), count('-'))?;
            if let Some(Place { file, line }) = &hunk.place {
                write!(formatter, " {}:{line}", file.file_name().unwrap_or_default().display())?;
            }
            writeln!(formatter, "\n{}", hunk.lines.join("\n"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing::Label;

    /// A kernel from instructions and labels with `|` between them.
    fn kernel(target: &str, code: &str) -> Kernel {
        let mut kernel = Kernel::new("k", target.parse().unwrap());
        for text in code.split('|') {
            let before = kernel.instructions.len();
            match text.strip_suffix(':') {
                Some(name) => kernel.labels.push(Label { name: name.into(), before }),
                None => {
                    kernel.instructions.push(Instruction { text: text.into(), places: [].into() })
                }
            }
        }
        kernel
    }

    fn same(target: &str, before: &str, after: &str) -> bool {
        compare(&kernel(target, before), &kernel(target, after)).is_same()
    }

    #[test]
    fn numbering_is_no_difference() {
        let sass = "@P0 BRA `(.L_x_1)|.L_x_1:|FMUL R4, R0.reuse, UR4";
        assert!(same("sm_90", sass, "@P2 BRA `(.L_x_9)|.L_x_9:|FMUL R14, R2, UR6"));
        let ptx = "@%p1 bra $L__BB0_2|$L__BB0_2:|mov.u64 %rd1, __local_depot0";
        assert!(same(
            "compute_90",
            ptx,
            "@%p7 bra $L__BB3_1|$L__BB3_1:|mov.u64 %rd9, __local_depot3"
        ));
        let gcn = "s_branch .LBB0_2|.LBB0_2:|global_load_dword v1, v[2:3], s[0:1]";
        assert!(same(
            "gfx90a",
            gcn,
            "s_branch .LBB4_7|.LBB4_7:|global_load_dword v9, v[10:11], s[4:5]"
        ));
    }

    #[test]
    fn constants_offsets_and_kinds_of_register_are() {
        assert!(!same("sm_90", "LDC R1, c[0x0][0x28]", "LDC R1, c[0x0][0x30]"));
        assert!(!same("sm_90", "@P0 EXIT", "@!P0 EXIT"));
        assert!(!same("gfx90a", "v_add_f32 v0, v1, v2", "v_add_f32 v0, s1, v2"));
        assert!(!same(
            "gfx90a",
            "ds_read_b32 v0, v[0:1] offset:4",
            "ds_read_b32 v0, v[0:1] offset:8"
        ));
        assert!(!same("compute_90", "ld.global.f32 %f1, [%rd1]", "ld.global.nc.f32 %f1, [%rd1]"));
    }

    #[test]
    fn swapped_operands_are_a_difference_and_are_called_so() {
        let code = |load, operands| {
            kernel(
                "gfx90a",
                &format!("s_load_dwordx2 {load}, s[8:9], 0x0|s_sub_i32 s7, {operands}"),
            )
        };
        let before = code("s[0:1]", "s0, s1");
        assert!(compare(&before, &code("s[2:3]", "s2, s3")).is_same());
        let swapped = compare(&before, &code("s[0:1]", "s1, s0")).to_string();
        assert!(
            swapped.contains("# Only operands differ.\n")
                && swapped.contains("+    s_sub_i32 s7, s1, s0"),
            "{swapped}"
        );
    }

    #[test]
    fn the_figures_come_first() {
        let mut before = kernel("sm_90", "LDG.E R0, [R2]|FADD R0, R0, 1|EXIT");
        let mut after = kernel("sm_90", "LDG.E R4, [R6]|FMUL R4, R4, 2|STL [R1], R4|EXIT");
        (before.resources.registers, after.resources.registers) = (Some(32), Some(40));
        insta::assert_snapshot!(compare(&before, &after), @r"
        --- k [sm_90]
        +++ k [sm_90]
        # registers        32 -> 40 (+8)
        # occupancy %     100 -> 75 (-25)
        # instructions      3 -> 4 (+1)
        # global            1 -> 2 (+1)
        @@ -1,3 +1,4 @@
             LDG.E R4, [R6]
        -    FADD R0, R0, 1
        +    FMUL R4, R4, 2
        +    STL [R1], R4
             EXIT
        ");
    }

    #[test]
    fn two_vendors_compare_by_their_figures_alone() {
        let comparison = compare(&kernel("sm_90", "FADD R0, R0, 1"), &kernel("gfx90a", "s_endpgm"));
        assert_eq!((&*comparison.figures[0].name, &comparison.hunks), ("alu/valu", &None));
    }
}
