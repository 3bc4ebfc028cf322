//! Random PTX, held against what ptxas makes of it.
//!
//! With constants for inputs, ptxas works a sequence out and leaves a kernel that stores one number.
//! The port of the same sequence, whose inputs the compiler cannot see, must give that number.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use crate::interpreter::{Program, ROCM_7};
use crate::support::{folder_with, port, stdout_of, test_file, tool};

const TRIES_OF_EACH_FORM: usize = 2;
const SEQUENCES: usize = 150;

/// A class of registers: its letter, its type, its constraint, and how many there are.
const CLASSES: &[(char, &str, char, u64)] = &[
    ('r', "b32", 'r', 3),
    ('w', "b64", 'l', 2),
    ('h', "b16", 'h', 2),
    ('f', "b32", 'r', 3),
    ('d', "b64", 'l', 2),
];

/// Makes one word of all registers. Any NaN counts as any other.
const DIGEST: &str = "selp.b32 %0, 1, 2, p0; selp.b32 y0, 4, 8, p1; add.u32 %0, %0, y0;\
    setp.nan.f32 p0, f0, f0; selp.b32 f0, 1, f0, p0; setp.nan.f32 p0, f1, f1; selp.b32 f1, 1, f1, p0;\
    setp.nan.f32 p0, f2, f2; selp.b32 f2, 1, f2, p0; setp.nan.f64 p0, d0, d0; selp.b64 d0, 1, d0, p0;\
    setp.nan.f64 p0, d1, d1; selp.b64 d1, 1, d1, p0; mov.b32 y0, {h0, h1};";

const EDGE_WORDS: &[u64] = &[0, 1, !0, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 63, 31, 0x80];
const EDGE_REALS: &[f64] =
    &[0.0, -0.0, 0.5, 2.5, -1.5, 1e-40, 65520.0, 3e9, -3e38, 1e19, f64::INFINITY, f64::NAN];

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn among<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        &all[self.next() as usize % all.len()]
    }

    fn input(&mut self, class: char) -> String {
        let is_edge = self.next().is_multiple_of(3);
        let word = if is_edge { *self.among(EDGE_WORDS) } else { self.next() };
        let plain = (word as i64 as f64) * 2f64.powi(self.next() as i32 % 12 - 62);
        let real = if is_edge { *self.among(EDGE_REALS) } else { plain };
        match class {
            'r' => format!("{:#x}u", word as u32),
            'w' => format!("{word:#x}ull"),
            'h' => format!("(unsigned short){:#x}", word as u16),
            'f' => format!("{:#x}u", (real as f32).to_bits()),
            _ => format!("{:#x}ull", real.to_bits()),
        }
    }

    fn with_registers(&mut self, form: &str) -> String {
        let mut parts = form.split('$');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| {
            let (class, rest) = part.split_at(1);
            let count = CLASSES.iter().find(|row| class.starts_with(row.0)).map_or(2, |row| row.3);
            match class {
                "k" => format!("{text}{}{rest}", self.next() % 70),
                _ => format!("{text}{class}{}{rest}", self.next() % count),
            }
        })
    }
}

/// Each way to take one choice from every `<a|b>`.
fn forms_of(row: &str) -> Vec<String> {
    let Some((before, rest)) = row.split_once('<') else { return vec![row.to_owned()] };
    let (choices, after) = rest.split_once('>').unwrap();
    choices.split('|').flat_map(|choice| forms_of(&format!("{before}{choice}{after}"))).collect()
}

fn kernel(number: usize, ptx: &str, random: &mut Random) -> String {
    let mut code = ".reg .pred p<2>; .reg .b16 x<2>; .reg .b32 y<2>;".to_owned();
    let (mut inputs, mut digest) = (Vec::new(), format!("{DIGEST} add.u32 %0, %0, y0;"));
    for &(class, of_type, constraint, count) in CLASSES {
        write!(code, ".reg .{of_type} {class}<{count}>;").unwrap();
        for index in 0..count {
            inputs.push(format!("\"{constraint}\"(INPUT({}))", random.input(class)));
            write!(code, "mov.{of_type} {class}{index}, %{};", inputs.len()).unwrap();
            let mix = |word: &str| format!("mad.lo.u32 %0, %0, 0x01000193, {word};");
            digest += &match of_type {
                "b32" => mix(&format!("{class}{index}")),
                "b64" => format!("mov.b64 {{y0, y1}}, {class}{index}; {}{}", mix("y0"), mix("y1")),
                _ => String::new(),
            };
        }
    }
    format!(
        "extern \"C\" __global__ void k{number}(unsigned* out, unsigned char zero) {{\n  unsigned result;\n  \
         asm(\"{{ {code} setp.lt.s32 p0, r0, r1; setp.lt.u64 p1, w0, w1;\"\n      \"{ptx}\"\n      \
         \"{digest} }}\" : \"=r\"(result) : {});\n  *out = result;\n}}\n",
        inputs.join(", ")
    )
}

/// The number that each kernel stores, if it does nothing else.
fn folded(sass: &str) -> BTreeMap<usize, u32> {
    let of_kernel = |text: &str| {
        let number = text.lines().next()?.trim().parse().ok()?;
        let instructions = text.lines().filter_map(|line| line.split_once("*/")?.1.split_once(';'));
        let mut constants = BTreeMap::from([("RZ", 0)]);
        for (instruction, _) in instructions {
            let words = Vec::from_iter(instruction.split([' ', ',']).filter(|it| !it.is_empty()));
            match words[..] {
                ["MOV", register, value] | ["IMAD.MOV.U32", register, "RZ", "RZ", value] => {
                    let sign = if value.starts_with('-') { -1 } else { 1 };
                    let digits = value.trim_start_matches('-').strip_prefix("0x");
                    let value = digits.map(|it| sign * i64::from_str_radix(it, 16).unwrap());
                    constants.extend(value.map(|value| (register, value as u32)));
                }
                ["ULDC.64", ..] => {}
                ["STG.E", _, register] => return Some((number, *constants.get(register)?)),
                _ => return None,
            }
        }
        None
    };
    sass.split("Function : k").skip(1).filter_map(of_kernel).collect()
}

#[test]
fn random_ptx_gives_what_ptxas_works_out() {
    let (nvcc, mut random) = (tool("CUHIP_NVCC"), Random(1));
    let table = std::fs::read_to_string(test_file("fixtures/modern/instructions.txt")).unwrap();
    let rows = Vec::from_iter(table.lines().filter(|line| !line.starts_with('#')));
    let forms = Vec::from_iter(rows.iter().flat_map(|row| forms_of(row)));
    let joinable = Vec::from_iter(forms.iter().filter(|form| !form.starts_with("alone ")));
    let mut cases = Vec::new();
    for form in forms.iter().flat_map(|form| [form; TRIES_OF_EACH_FORM]) {
        cases.push(random.with_registers(form.trim_start_matches("alone ")));
    }
    for _ in 0..SEQUENCES {
        let mut parts = Vec::from_iter((0..4).map(|_| random.among(&joinable).as_str()));
        parts.dedup();
        cases.push(random.with_registers(&parts.join(" ")));
    }

    let mut source = "#include <stdio.h>\n#ifndef INPUT\n#define INPUT(x) x\n#endif\n".to_owned();
    source.extend(cases.iter().enumerate().map(|(at, ptx)| kernel(at, ptx, &mut random)));
    let names = String::from_iter((0..cases.len()).map(|number| format!("k{number}, ")));
    source += &format!(
        "int main() {{\n  unsigned* out;\n  cudaMallocManaged(&out, 4);\n  \
         for (auto kernel : {{{names}}}) {{\n    kernel<<<1, 1>>>(out, 0);\n    \
         cudaDeviceSynchronize();\n    printf(\"%u\\n\", *out);\n  }}\n}}\n"
    );
    let folder = folder_with(&[("a.cu", source)]);
    stdout_of(Command::new(&nvcc).args(["-arch=sm_89", "-cubin", "a.cu"]).current_dir(&folder));
    let mut dump = Command::new(nvcc.with_file_name("cuobjdump"));
    dump.env("PATH", nvcc.parent().unwrap()).args(["-sass", "a.cubin"]);
    let expected = folded(&stdout_of(dump.current_dir(&folder)));

    port(&folder, ". --write");
    std::fs::write(folder.path().join("input.h"), "#define INPUT(x) decltype(x)(x ^ zero)\n")
        .unwrap();
    let header = folder.path().join("input.h");
    let flags = ["-O1", "-include", header.to_str().unwrap()];
    let printed = Program::build(ROCM_7, &folder.path().join("a.cu"), &flags).printed();
    let results = Vec::from_iter(printed.lines().map(|line| line.parse::<u32>().unwrap()));

    let wrong = expected.iter().filter(|(number, value)| results[**number] != **value);
    let wrong = Vec::from_iter(wrong.map(|(number, _)| format!("k{number}: {}", cases[*number])));
    assert_eq!(wrong, [""; 0]);
    let is_sequence = |number: &&usize| **number >= forms.len() * TRIES_OF_EACH_FORM;
    let sequences = expected.keys().filter(is_sequence).count();
    println!(
        "ptxas folded {} of {} cases, {sequences} of them sequences",
        expected.len(),
        cases.len()
    );
    assert!(expected.len() > cases.len() * 3 / 4 && sequences > SEQUENCES / 2);
}
