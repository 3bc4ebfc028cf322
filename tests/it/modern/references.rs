//! The PTX that ptxas does not fold, held against C++ that is written from PTX's manual.

use std::process::Command;

use crate::interpreter::{Program, RIGHT, ROCM_7};
use crate::support::{folder_with, port, stdout_of, test_file, tool};

/// The letter of a result, its type and its constraint.
const RESULTS: &[(char, &str, char)] =
    &[('r', "unsigned", 'r'), ('w', "uint64_t", 'l'), ('f', "float", 'f'), ('d', "double", 'd')];

/// The letters of the inputs, by their constraint.
const INPUTS: &[(&str, char)] = &[("abcjk", 'r'), ("lm", 'l'), ("xyz", 'f'), ("uv", 'd')];

/// The PTX and the C++ for each way to take one choice from every `<ptx~cpp|…>`.
fn forms_of(ptx: &str, reference: &str, number: usize) -> Vec<(String, String)> {
    let Some((before, rest)) = ptx.split_once('<') else {
        return vec![(ptx.to_owned(), reference.to_owned())];
    };
    let (choices, after) = rest.split_once('>').unwrap();
    let forms = choices.split('|').flat_map(|choice| {
        let (ptx, cpp) = choice.split_once('~').unwrap();
        let reference = reference.replace(&format!("@{number}"), cpp);
        forms_of(&format!("{before}{ptx}{after}"), &reference, number + 1)
    });
    forms.collect()
}

/// A kernel for the PTX, and a function for the C++.
fn functions(number: usize, ptx: &str, reference: &str) -> String {
    let &(result, of_type, constraint) =
        RESULTS.iter().find(|row| ptx.contains(&format!("${}", row.0))).unwrap();
    let (mut code, mut operands) = (ptx.replace(&format!("${result}"), "%0"), Vec::new());
    let mut names = String::new();
    for (letters, constraint) in INPUTS {
        for letter in letters.chars() {
            operands.push(format!("\"{constraint}\"(in[at].{letter})"));
            code = code.replace(&format!("${letter}"), &format!("%{}", operands.len()));
            let is_real = "fd".contains(*constraint);
            names += &format!("auto{} {letter} = in.{letter}; ", if is_real { "&" } else { "" });
        }
    }
    format!(
        "__global__ void k{number}(const Inputs* in, {of_type}* out) {{\n  \
         int at = blockIdx.x * blockDim.x + threadIdx.x;\n  \
         asm(\"{{ .reg .b16 h<3>; .reg .b32 t<3>; {code} }}\" : \"={constraint}\"(out[at]) : {});\n}}\n\
         {of_type} reference{number}(const volatile Inputs& in) {{ {names}return {reference}; }}\n",
        operands.join(", ")
    )
}

#[test]
fn each_form_gives_what_the_manual_says() {
    let nvcc = tool("CUHIP_NVCC");
    let fixture = |name| std::fs::read_to_string(test_file("fixtures/modern").join(name)).unwrap();
    let table = fixture("references.txt");
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let rows = rows.map(|row| row.split_once(" => ").unwrap());
    let (mut source, mut calls) = ("#include \"references.h\"\n".to_owned(), String::new());
    for (number, (ptx, reference)) in rows.flat_map(|(a, b)| forms_of(a, b, 1)).enumerate() {
        source += &functions(number, &ptx, &reference);
        calls += &format!("  check(\"{ptx}\", k{number}, reference{number});\n");
    }
    source += &format!("int main() {{\n{calls}  if (!faults) puts(\"right\");\n}}\n");
    let folder = folder_with(&[("a.cu", source), ("references.h", fixture("references.h"))]);
    let arguments = ["-arch=sm_89", "-std=c++17", "-w", "-cubin", "a.cu"];
    stdout_of(Command::new(nvcc).args(arguments).current_dir(&folder));

    port(&folder, ". --write");
    let flags = ["-Xarch_host", "-O0"];
    let printed = Program::build(ROCM_7, &folder.path().join("a.cu"), &flags).printed();
    assert!(printed == RIGHT, "{printed}");
}
