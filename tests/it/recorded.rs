//! The compatibility header against CUDA's own recorded answers.
//!
//! `fixtures/recorded/README.md` describes the records. Those for which the header has a stand-in
//! run on the interpreter, and must give the recorded types and bits.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use cuhip::compat::{self, WarpStrategy};

use crate::compat::whole_header;
use crate::interpreter::{HIP_5_7, Program};
use crate::support::{folder_with, stdout_of, test_file, tool};

/// With HIP 5.7 the header stands in for the most.
#[test]
fn stand_ins_give_the_answers_of_cudas_host_versions() {
    let cases = cases("on_host", |record| {
        // These two are HIP's own operators, which hold for a NaN.
        if ["a <= b", "a >= b"].contains(&&*record.code) && record.parameters.starts_with("__half")
        {
            return None;
        }
        // The empty template arguments keep the C library's function of the same name out.
        let is_math = record.function().is_some_and(|name| !name.starts_with("__"));
        Some((record.code.replacen('(', if is_math { "<>(" } else { "(" }, 1), is_math))
    });
    assert_replays(&cases, 110);
}

#[test]
fn the_recorder_compiles() {
    let mut nvcc = Command::new(tool("CUHIP_NVCC"));
    let folder = tempfile::tempdir().unwrap();
    nvcc.args(["-std=c++17", "--extended-lambda", "-arch=sm_90", "-ptx", "-fdevice-syntax-only"]);
    nvcc.args(topics().iter().map(|topic| test_file(&format!("{FOLDER}/recorder/{topic}.cu"))));
    stdout_of(nvcc.current_dir(&folder));
}

const FOLDER: &str = "fixtures/recorded";

/// The bits for each thread, or nothing for a thread that leaves at once.
type Values = Vec<Option<u64>>;

struct Record {
    code: String,
    parameters: String,
    set: String,
    outputs: Vec<Output>,
}

struct Output {
    name: String,
    type_name: String,
    values: Values,
}

/// A record, and the expression that does the same with the header.
struct Case {
    record: Record,
    code: String,
    is_for_host: bool,
}

impl Record {
    /// The name of the function, if the code starts with a call.
    fn function(&self) -> Option<&str> {
        let (name, _) = self.code.split_once('(')?;
        (!name.is_empty() && name.chars().all(|c| is_word(c) || c == ':')).then_some(name)
    }

    fn result_type(&self) -> &str {
        let result = self.outputs.iter().find(|output| output.name == "result");
        result.map_or("void", |output| &output.type_name)
    }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn cases(topic: &str, stand_in: impl Fn(&Record) -> Option<(String, bool)>) -> Vec<Case> {
    let case =
        |record| stand_in(&record).map(|(code, is_for_host)| Case { record, code, is_for_host });
    records(topic).into_iter().filter_map(case).collect()
}

/// `at_least` guards against a choice of records that has silently shrunk.
fn assert_replays(cases: &[Case], at_least: usize) {
    assert!(cases.len() >= at_least, "only {} records have a stand-in", cases.len());
    let sets = sets();
    let printed = replay(cases, &sets);
    let mut lines = printed.lines();
    let mut faults = String::new();
    for Case { record, .. } in cases {
        let title = format!("{} for ({})", record.code, record.parameters);
        if lines.next() != Some("same type") {
            writeln!(faults, "{title}: the type is not {}", record.result_type()).unwrap();
        }
        let names = record.parameters.split(", ").map(|it| it.rsplit(' ').next().unwrap());
        let ours: HashMap<_, _> = ["result"]
            .into_iter()
            .chain(names)
            .map(|it| (it, values(lines.next().unwrap())))
            .collect();
        for output in &record.outputs {
            let ours = &ours[output.name.as_str()];
            let is_wrong = |&row: &usize| match (ours[row], output.values[row]) {
                (Some(ours), Some(cudas)) => !agree(ours, cudas, &output.type_name, record),
                (ours, cudas) => ours != cudas,
            };
            for row in (0..output.values.len()).filter(is_wrong).take(4) {
                let inputs: Vec<_> = sets[&record.set].iter().flat_map(|it| it[row]).collect();
                let (name, ours, cudas) = (&output.name, ours[row], output.values[row]);
                writeln!(faults, "{title}: at {inputs:x?}, {name} is {ours:x?}, not {cudas:x?}")
                    .unwrap();
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

/// Floating-point numbers may be as far apart as `allowed_error` says, and any NaN equals any
/// other, as the vendors' NaNs have different bits. Zeros and infinities must be the same.
fn agree(ours: u64, cudas: u64, type_name: &str, record: &Record) -> bool {
    let (width, infinity, count): (u32, u64, u32) = match type_name {
        "double" => (64, 0x7ff << 52, 1),
        "float" => (32, 0xff << 23, 1),
        "float2" => (32, 0xff << 23, 2),
        "__half" => (16, 0x7c00, 1),
        "__half2" => (16, 0x7c00, 2),
        "__nv_bfloat16" => (16, 0x7f80, 1),
        "__nv_bfloat162" => (16, 0x7f80, 2),
        _ => return ours == cudas,
    };
    let sign = 1 << (width - 1);
    (0..count).map(|part| (ours >> (part * width), cudas >> (part * width))).all(|(ours, cudas)| {
        let (our_size, cudas_size) = (ours & (sign - 1), cudas & (sign - 1));
        if our_size > infinity || cudas_size > infinity {
            return our_size > infinity && cudas_size > infinity;
        }
        let is_exact = [our_size, cudas_size].iter().any(|&size| size == 0 || size == infinity);
        let allowed = if is_exact { 0 } else { allowed_error(record) };
        ours & sign == cudas & sign && our_size.abs_diff(cudas_size) <= allowed
    })
}

/// In units of the last place, for the functions that CUDA does not round correctly.
fn allowed_error(record: &Record) -> u64 {
    match record.function().unwrap_or_default() {
        "rsqrt" | "rsqrtf" | "rcbrt" | "rcbrtf" => 2,
        "sinpi" | "sinpif" | "cospi" | "cospif" | "sincospi" | "sincospif" => 2,
        "normcdf" | "normcdff" => 5,
        _ => 0,
    }
}

/// Gives what `replay.h` prints for the cases.
fn replay(cases: &[Case], sets: &HashMap<String, Vec<Values>>) -> String {
    let (mut functions, mut calls, mut input) = (String::new(), String::new(), String::new());
    for (index, Case { record, code, is_for_host }) in cases.iter().enumerate() {
        let (space, parameters) =
            (if *is_for_host { "__host__" } else { "__device__" }, &record.parameters);
        functions += &format!(
            "struct Case{index} {{\n  static constexpr bool is_for_host = {is_for_host};\n  \
             static {space} auto run({parameters}) {{ return {code}; }}\n}};\n"
        );
        let signature = format!("(decltype(&Case{index}::run))nullptr");
        writeln!(calls, "replay<Case{index}, {}>({signature});", record.result_type()).unwrap();
        let columns = &sets[&record.set];
        writeln!(input, "{} {}", columns[0].len(), columns.len()).unwrap();
        for value in (0..columns[0].len()).flat_map(|row| columns.iter().map(move |it| it[row])) {
            input += &value.map_or("- ".to_owned(), |bits| format!("{bits:x} "));
        }
    }
    let folder = folder_with(&[
        (compat::FILE_NAME, whole_header(WarpStrategy::Lanes32)),
        ("main.cpp", format!("#include <replay.h>\n{functions}int main() {{\n{calls}}}\n")),
        ("input", input),
    ]);
    let includes = [folder.path(), &test_file(FOLDER)].map(|it| format!("-I{}", it.display()));
    let flags = ["-fno-strict-aliasing", &includes[0], &includes[1]];
    let program = Program::build(HIP_5_7, &folder.path().join("main.cpp"), &flags);
    let input = File::open(folder.path().join("input")).unwrap();
    stdout_of(program.command().stdin(input))
}

/// The names of the recorder's programs, each of which writes the file of its name.
fn topics() -> Vec<String> {
    let files = test_file(FOLDER).join("recorder").read_dir().unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    names.filter_map(|name| name.strip_suffix(".cu").map(str::to_owned)).collect()
}

fn records(topic: &str) -> Vec<Record> {
    let fields = |line: &str| -> [String; 3] {
        line.split('\t').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap()
    };
    let output = |line: &String| {
        let [name, type_name, bits] = fields(line);
        Output { name, type_name, values: values(&bits) }
    };
    let record = |(head, lines): (String, Vec<String>)| {
        let [code, parameters, set] = fields(&head);
        Record { code, parameters, set, outputs: lines.iter().map(output).collect() }
    };
    entries(topic).into_iter().map(record).collect()
}

/// The columns of each set of inputs.
fn sets() -> HashMap<String, Vec<Values>> {
    let columns = |lines: Vec<String>| lines.iter().map(|line| values(line)).collect();
    entries("inputs").into_iter().map(|(name, lines)| (name, columns(lines))).collect()
}

/// Each line that is not indented, with the indented ones below it.
fn entries(topic: &str) -> Vec<(String, Vec<String>)> {
    let mut entries: Vec<(String, Vec<String>)> = Vec::new();
    for line in fs::read_to_string(test_file(&format!("{FOLDER}/{topic}.txt"))).unwrap().lines() {
        match line.strip_prefix('\t') {
            Some(line) => entries.last_mut().unwrap().1.push(line.to_owned()),
            None => entries.push((line.to_owned(), Vec::new())),
        }
    }
    entries
}

fn values(line: &str) -> Values {
    let run = |word: &str| {
        let (value, count) = word.split_once('*').unwrap_or((word, "1"));
        let value = (value != "-").then(|| u64::from_str_radix(value, 16).unwrap());
        std::iter::repeat_n(value, count.parse().unwrap())
    };
    line.split_whitespace().flat_map(run).collect()
}
