//! The number of each enumerator, in CUDA's headers and in HIP's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use cuhip::api::{self, HipTarget, Kind};

use super::{is_updating, keep_in_manual};
use crate::support::{stdout_of, tool};

const CUDA_HEADERS: &str = "cuda.h cuda_runtime_api.h nvrtc.h cublas_v2.h cublasLt.h cufft.h \
    curand.h cusparse.h cusolverDn.h";
const HIP_HEADERS: &str = "hip/hip_runtime_api.h hip/hiprtc.h hipblas/hipblas.h \
    hipblaslt/hipblaslt.h hipfft/hipfft.h hiprand/hiprand.h hipsparse/hipsparse.h \
    hipsolver/hipsolver.h";

const PRINTING: &str = r#"
#include <cstdio>
#include <type_traits>
#include <typeinfo>
template <class T> void show(const char* name, T value) {
  if constexpr (std::is_enum_v<T>) printf("%s %s %lld\n", name, typeid(T).name(), (long long)value);
}
template <class T> void show(const char* name) {
  if constexpr (std::is_enum_v<T>) show(name, T());
}
"#;

/// For each of the names that is an enumeration or an enumerator, its type and its number.
fn numbers(
    compile: &dyn Fn() -> Command,
    run: &dyn Fn(&Path) -> Command,
    headers: &str,
    names: &[(&str, Kind)],
) -> BTreeMap<String, (String, i64)> {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("a.cpp"), folder.path().join("a"));
    let includes = String::from_iter(headers.split(' ').map(|it| format!("#include <{it}>\n")));
    std::fs::write(&source, &includes).unwrap();
    let text = stdout_of(compile().arg("-E").arg(&source));
    let words = BTreeSet::from_iter(text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let declared = names.iter().filter(|(name, _)| words.contains(name));
    let calls = String::from_iter(declared.map(|(name, kind)| match kind {
        Kind::Type => format!("show<{name}>(\"{name}\");\n"),
        _ => format!("show(\"{name}\", {name});\n"),
    }));
    std::fs::write(&source, format!("{includes}{PRINTING}int main() {{\n{calls}}}\n")).unwrap();
    stdout_of(compile().args(["-std=c++17", "-w"]).arg(&source).arg("-o").arg(&program));
    let row = |line: &str| {
        let [name, kind, number] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        (name.to_owned(), (kind.to_owned(), number.parse().unwrap()))
    };
    stdout_of(&mut run(&program)).lines().map(row).collect()
}

#[test]
fn every_enumeration_with_other_numbers_is_known() {
    let (nvcc, rocm) = (tool("CUHIP_NVCC"), tool("CUHIP_TEST_IN_ROCM"));
    let target = HipTarget::new("7.2".parse().unwrap());
    let entries = api::entries().filter(|it| matches!(it.kind, Kind::Type | Kind::Constant));
    let pairs = Vec::from_iter(entries.filter_map(|it| Some((it, it.partner(&target).name()?))));
    let of_cuda = Vec::from_iter(pairs.iter().map(|(entry, _)| (entry.cuda, entry.kind)));
    let of_hip = pairs.iter().filter(|(entry, _)| entry.kind == Kind::Constant);
    let of_hip = Vec::from_iter(of_hip.map(|(_, hip)| (*hip, Kind::Constant)));
    let cuda = numbers(&|| Command::new(&nvcc), &|it| Command::new(it), CUDA_HEADERS, &of_cuda);
    let in_rocm = |program: &Path| {
        let mut command = Command::new(&rocm);
        command.arg(program);
        command
    };
    let hipcc = || {
        let mut command = in_rocm("hipcc".as_ref());
        command.args(["--offload-arch=gfx942", "--cuda-host-only", "-O0"]);
        command
    };
    let hip = numbers(&hipcc, &in_rocm, HIP_HEADERS, &of_hip);

    let mut names: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut differences: BTreeMap<&str, BTreeMap<i64, (&str, i64)>> = BTreeMap::new();
    let mut compared = 0;
    for (entry, partner) in &pairs {
        let Some((kind, number)) = cuda.get(entry.cuda) else { continue };
        if entry.kind == Kind::Type {
            names.entry(kind).or_default().push(entry.cuda);
        } else if let Some((_, other)) = hip.get(*partner) {
            compared += 1;
            if other != number {
                differences.entry(kind).or_default().entry(*number).or_insert((entry.cuda, *other));
            }
        }
    }
    assert!(compared > 1000, "{compared}");

    let (mut rows, mut table) = (BTreeSet::new(), BTreeSet::new());
    for (kind, numbers) in differences {
        let Some(names) = names.get(kind) else { continue };
        let (number, (constant, other)) = numbers.iter().min_by_key(|(it, _)| it.abs()).unwrap();
        let example = format!("`{constant}` is {number} in CUDA and {other} in HIP");
        let all = Vec::from_iter(numbers.keys().map(i64::to_string)).join(" ");
        rows.insert(format!("{}\t{example}\t{all}\n", names.join(" ")));
        let name = names.iter().min_by_key(|name| (name.ends_with("_enum"), name.len())).unwrap();
        let count = numbers.len();
        table.insert(format!("| `{name}` | {count} | `{constant}` | {number} | {other} |\n"));
    }
    let known =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src/rules/meaning/enumerations.txt");
    if is_updating() {
        std::fs::write(&known, String::from_iter(rows.clone())).unwrap();
    }
    assert_eq!(std::fs::read_to_string(known).unwrap(), String::from_iter(rows));
    let head = "| enumeration | numbers that differ | for example | CUDA | HIP |\n| --- | --- | --- | --- | --- |\n";
    keep_in_manual("enumerations", &(head.to_owned() + &String::from_iter(table)));
}
