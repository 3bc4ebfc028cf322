//! The type and the value of each device function's result: by CUDA's host version or its
//! definition, and by the port's code for gfx942 on the interpreter.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use super::keep_in_manual;
use super::prototypes::{self, Callee, Prototype};
use super::values::{EDGES, Format, scrambled, type_of};
use crate::interpreter::{Program, ROCM_7};
use crate::support::{copy_of, cuhip, stderr, stdout_of, test_file, tool, tools};

const RULE: &str = "device-function";
const OVERLOADS: &str = "missing-overload";

/// What stands in place of the arguments where the types differ.
const TYPE: &str = "its type";

/// Ordinary inputs come first, so that a difference is shown by one of them if it can be.
const ORDINARY: usize = 256;
const CASES: usize = ORDINARY + EDGES * EDGES;

/// How many units in the last place a result may be off. Each is the largest error that CUDA
/// documents in the group, and one more for the host's. All other functions must be exact.
const TOLERANCES: &[(&str, u64)] = &[
    ("^(f?(min|max)f?|remquof?)$", 0),
    ("^h2?(r?sqrt|rcp|log|exp|sin|cos|tanh)", 1),
    ("^(a?(sin|cos|tan)h?|atan2|sincos|(sin|cos|sincos)pi|exp(2|10|m1)?|log(2|10|1p)?|pow)f?$", 5),
    ("^(r?(cbrt|hypot|norm[34]d)|rsqrt|erf|__fdivide|fdivide)f?$", 5),
    ("^(erf(c|cx|inv|cinv)|normcdf(inv)?|[lt]gamma|cyl_bessel_i[01])f?$", 11),
    ("^([jy][01n]f?|__(sin|cos|tan|sincos|tanh|exp|exp10|log|log2|log10|pow)f)$", 1 << 10),
];

/// The differences that a port leaves, as no real program can count on them: the functions, how far
/// off they may be, and the reason.
const LEFT: &[(&str, u64, &str)] = &[
    ("^__h(max|min)2?(_nan)?$", 0, "leaves it: only the sign of a zero differs"),
    ("^(__hfma2?(_relu|_sat)?|__u?int2bfloat16_rn)$", 1, "leaves it: bfloat16 is rounded twice"),
];

/// Four arguments, the letter of the result's type, and the result.
type Case = [u64; 6];

fn inputs(function: &Prototype) -> impl Iterator<Item = Case> + Clone {
    (0..CASES).map(move |index| {
        let mut case = Case::default();
        for (at, kind) in function.parameters.iter().enumerate() {
            let seed = index * 8 + at * 2;
            let edge = index.checked_sub(ORDINARY).map(|pair| match at {
                0 => pair % EDGES,
                1 => pair / EDGES,
                _ => scrambled(seed) as usize % EDGES,
            });
            let is_shuffle = function.name.starts_with("__shfl");
            case[at] = match at {
                0 if function.name.starts_with(['j', 'y']) && kind == "int" => index as u64 % 4,
                2 if is_shuffle => scrambled(seed) % 32,
                // A warp's lanes agree on the width.
                3 if is_shuffle => 32 >> (index / 32 % 3),
                _ => Format::of(kind).unwrap().input(edge, seed),
            };
        }
        case
    })
}

/// Runs a program on the cases of these functions, and gives each one's results.
fn results(mut program: Command, folder: &Path, functions: &[&Prototype]) -> Vec<Vec<Case>> {
    let words = functions.iter().flat_map(|function| inputs(function)).flatten();
    std::fs::write(folder.join("cases"), Vec::from_iter(words.flat_map(u64::to_le_bytes))).unwrap();
    let output = program.stdin(File::open(folder.join("cases")).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, stderr(&output));
    let words =
        Vec::from_iter(output.stdout.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it)));
    assert_eq!(words.len(), functions.len() * CASES * 6);
    words.as_chunks().0.chunks(CASES).map(<[Case]>::to_vec).collect()
}

fn on_cuda(functions: &[&Prototype]) -> Vec<Vec<Case>> {
    let folder = copy_of(&test_file("fixtures/sweep"));
    let each = |(index, function): (usize, &&Prototype)| {
        format!("void f{index}(Case& c) {{ {} }}\n", function.call(Callee::Bracketed, true))
    };
    let text = format!(
        "#include \"defined.h\"\nnamespace defined {{\n{}void (*calls[])(Case&) = {{{}}};\n}}\n\
         int main() {{\n  using namespace defined;\n  auto cases = read_cases({});\n\
         for (size_t at = 0; at < cases.size(); ++at) {{\n\
           self = &cases[at], warp = self - at % 32, is_open = false;\n\
           calls[at / {CASES}](*self);\n  if (is_open) self->type = 0;\n}}\n  write_cases(cases);\n}}\n",
        String::from_iter(functions.iter().enumerate().map(each)),
        String::from_iter((0..functions.len()).map(|index| format!("f{index}, "))),
        functions.len() * CASES
    );
    std::fs::write(folder.path().join("cuda.cu"), text).unwrap();
    let mut nvcc = Command::new(tool("CUHIP_NVCC"));
    nvcc.args("cuda.cu -o cuda -arch=compute_90 -w -Xcompiler -frounding-math".split(' '));
    stdout_of(nvcc.current_dir(&folder));
    results(Command::new(folder.path().join("cuda")), folder.path(), functions)
}

/// A CUDA program that has the kernel of each function on a line, from the second on.
fn kernels(functions: &[&Prototype], callee: Callee) -> tempfile::TempDir {
    let folder = copy_of(&test_file("fixtures/sweep"));
    std::fs::remove_file(folder.path().join("defined.h")).unwrap();
    let (mut definitions, mut launches, mut on_host) =
        (String::new(), String::new(), String::new());
    for (index, function) in functions.iter().enumerate() {
        let (call, first) = (function.call(callee, false), index * CASES);
        // gfx942 has other 8-bit floats, as a rule reports. HIP's code for other GPUs is the host's.
        if function.name.contains("fp8") {
            definitions += &format!("void k{index}(Case& c) {{ {call} }}\n");
            on_host +=
                &format!("for (int i = 0; i < {CASES}; ++i) k{index}(cases[{first} + i]);\n");
        } else {
            let case = "Case& c = all[blockIdx.x * blockDim.x + threadIdx.x];";
            definitions += &format!("__global__ void k{index}(Case* all) {{ {case} {call} }}\n");
            launches += &format!("k{index}<<<{CASES} / 128, 128>>>(all + {first});\n");
        }
    }
    let text = format!(
        "#include \"case.h\"\n{definitions}int main() {{\nauto cases = read_cases({});\nCase* all;\n\
         size_t bytes = cases.size() * sizeof(Case);\ncudaMalloc(&all, bytes);\n\
         cudaMemcpy(all, cases.data(), bytes, cudaMemcpyHostToDevice);\n{launches}\
         cudaMemcpy(cases.data(), all, bytes, cudaMemcpyDeviceToHost);\n{on_host}write_cases(cases);\n}}\n",
        functions.len() * CASES,
    );
    std::fs::write(folder.path().join("main.cu"), text).unwrap();
    let settings = "targets = ['gfx942']\nwarp = '32'\n[rules]\nfp8-format = 'off'\n";
    std::fs::write(folder.path().join("cuhip.toml"), settings).unwrap();
    folder
}

fn cuhip_in(folder: &Path, arguments: &str) -> Vec<u8> {
    let mut command = cuhip();
    command.envs(tools(["CUHIP_HIPCC"])).args(arguments.split(' ')).current_dir(folder);
    command.output().unwrap().stdout
}

fn on_amd(functions: &[&Prototype], callee: Callee) -> Vec<Vec<Case>> {
    let folder = kernels(functions, callee);
    cuhip_in(folder.path(), "port . --write");
    let program = Program::build(ROCM_7, &folder.path().join("main.cu"), &["-ferror-limit=0"]);
    results(program.command(), folder.path(), functions)
}

/// For each function, its findings.
fn findings(functions: &[&Prototype]) -> Vec<Vec<Value>> {
    let json =
        cuhip_in(kernels(functions, Callee::Plain).path(), "check main.cu --format=json --hints");
    let mut all = vec![Vec::new(); functions.len()];
    for finding in serde_json::from_slice::<Vec<Value>>(&json).unwrap() {
        let index = finding["line"].as_u64().unwrap().checked_sub(2);
        if let Some(own) = index.and_then(|index| all.get_mut(index as usize)) {
            own.push(finding);
        }
    }
    all
}

/// The first difference, as the cells of a table: the arguments, CUDA's result and HIP's.
fn difference(
    function: &Prototype,
    cuda: &[Case],
    amd: &[Case],
    allowance: Option<u64>,
) -> Option<[String; 3]> {
    let fits = |(names, _): &&(&str, u64)| Regex::new(names).unwrap().is_match(&function.name);
    let tolerance = TOLERANCES.iter().find(fits).map(|row| row.1).or(allowance);
    let formats = Vec::from_iter(function.parameters.iter().map(|it| Format::of(it).unwrap()));
    let is_test = matches!(&*function.name, "signbit" | "isinf" | "isnan" | "isfinite");
    let mut defined = inputs(function).zip(cuda.iter().zip(amd)).filter(|(_, (it, _))| it[4] != 0);
    assert!(defined.clone().count() >= EDGES, "too few cases of {function} are defined");
    defined.find_map(|(input, (cuda, amd))| {
        let arguments = formats.iter().zip(input).map(|(format, bits)| format.show(bits));
        if cuda[4] != amd[4] {
            let [cuda, amd] = [cuda, amd].map(|case| format!("`{}`", type_of(case[4])));
            return Some([TYPE.to_owned(), cuda, amd]);
        }
        let written = (0..formats.len()).filter(|&at| function.parameters[at].ends_with('*'));
        let result = (5, Format::of(type_of(cuda[4])).unwrap());
        let mut outputs = [result].into_iter().chain(written.map(|at| (at, formats[at])));
        let (at, format) = outputs.find(|&(at, format)| match is_test {
            true => (cuda[at] == 0) != (amd[at] == 0),
            false if function.name.contains("to_fp8") => {
                with_one_nan(cuda[at], input[2]) != with_one_nan(amd[at], input[2])
            }
            false => !format.agrees(cuda[at], amd[at], tolerance),
        })?;
        Some([Vec::from_iter(arguments).join(", "), format.show(cuda[at]), format.show(amd[at])])
    })
}

/// The bytes of 8-bit floats, with all NaNs made alike.
fn with_one_nan(bits: u64, is_e4m3: u64) -> [u8; 8] {
    let largest = if is_e4m3 == 1 { 0x7e } else { 0x7c };
    bits.to_le_bytes().map(|byte| if byte & 0x7f > largest { 0x7f } else { byte })
}

#[test]
fn every_device_function_that_differs_is_mended_or_reported() {
    let all = prototypes::all();
    let all = Vec::from_iter(&all);
    let has = |found: &[Value], rule: &str| found.iter().any(|it| it["rule"] == rule);
    let found = all.iter().copied().zip(findings(&all));
    let (lacking, found): (Vec<_>, Vec<_>) =
        found.partition(|(_, all)| all.iter().any(|it| it["blocks"] == true));
    let functions = Vec::from_iter(found.iter().map(|(function, _)| *function));
    assert!(functions.len() > 800, "{}", functions.len());
    let (cuda, ported) = (on_cuda(&functions), on_amd(&functions, Callee::Plain));

    // What the rules mend is run once more as HIP has it, to show what there was to mend.
    let overloaded = found.iter().filter(|(_, found)| has(found, OVERLOADS));
    let overloaded = BTreeSet::from_iter(overloaded.map(|(function, _)| &function.name));
    let is_mended = |(function, found): &&(&Prototype, Vec<Value>)| {
        let Prototype { name, result, parameters } = function;
        let is_missing =
            name.starts_with("__nv") || name.ends_with("_sat") && result.contains("bf");
        let is_overload =
            parameters == &["float"] && result == "float" && overloaded.contains(name);
        has(found, RULE) && !is_missing || is_overload
    };
    let mended = Vec::from_iter(found.iter().filter(is_mended).map(|(function, _)| *function));
    let unmended = BTreeMap::from_iter(mended.iter().zip(on_amd(&mended, Callee::Bracketed)));

    let mut unknown = Vec::new();
    let mut rows: BTreeMap<&str, ([String; 3], String)> = BTreeMap::new();
    for (((function, found), cuda), ported) in found.iter().zip(&cuda).zip(&ported) {
        let report = found.iter().find(|it| it["fixable"] != true);
        let report = report.map(|it| format!("reports `{}`", it["rule"].as_str().unwrap()));
        let excuse = || {
            let row =
                LEFT.iter().find(|row| Regex::new(row.0).unwrap().is_match(&function.name))?;
            difference(function, cuda, ported, Some(row.1)).is_none().then(|| row.2.to_owned())
        };
        let row = if let Some(left) = difference(function, cuda, ported, None) {
            let Some(action) = report.or_else(excuse) else {
                unknown.push(format!("{function}: {left:?}"));
                continue;
            };
            (left, action)
        } else {
            let before = unmended.get(function);
            let Some(cells) = before.and_then(|it| difference(function, cuda, it, None)) else {
                continue;
            };
            let action = match (!has(found, RULE), &*cells[0]) {
                (true, TYPE) => "adds the overload",
                (false, TYPE) if cells[1] != "`float`" => "casts, where it matters",
                _ => "calls its own",
            };
            (cells, action.to_owned())
        };
        rows.entry(&function.name).or_insert(row);
    }
    assert!(
        unknown.is_empty(),
        "{} differ, with no finding:\n{}",
        unknown.len(),
        unknown.join("\n")
    );

    let mut alike: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    rows.into_iter()
        .for_each(|(name, row)| _ = alike.entry(row).or_default().insert(format!("`{name}`")));
    let line = |((cells, action), names): (([String; 3], String), BTreeSet<String>)| {
        format!("| {} | {} | {action} |\n", Vec::from_iter(names).join(", "), cells.join(" | "))
    };
    let table = format!(
        "{} overloads are compared, and {} more are reported as missing from HIP.\n\n\
         | function | at | CUDA | HIP | the port |\n| --- | --- | --- | --- | --- |\n{}",
        functions.len(),
        lacking.len(),
        String::from_iter(BTreeSet::from_iter(alike.into_iter().map(line)))
    );
    keep_in_manual("functions", &table);
}
