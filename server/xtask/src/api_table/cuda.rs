//! Collects CUDA's names from the headers of each given toolkit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::declarations::{self, Declaration, Declared};
use super::libraries::{self, CUDA_HEADERS};
use super::written;

pub(crate) type Names = BTreeMap<String, Name>;

pub(crate) struct Name {
    pub(crate) declaration: Declaration,
    /// Every prototype of a function.
    pub(crate) overloads: BTreeSet<String>,
    pub(crate) header: &'static str,
    pub(crate) library: &'static str,
    /// Whether a newer toolkit, which has the library, lacks it.
    pub(super) removed: bool,
}

/// The toolkits come oldest first. The oldest one that has a name gives its signature, since most
/// code is still written for it.
pub(super) fn read(compilers: &[PathBuf]) -> Result<Names> {
    let mut names = Names::new();
    for nvcc in compilers {
        let toolkit = read_toolkit(nvcc)?;
        let headers: BTreeSet<_> = toolkit.values().map(|name| name.header).collect();
        for (text, name) in &mut names {
            name.removed |= headers.contains(name.header) && !toolkit.contains_key(text);
        }
        for (text, name) in toolkit {
            names.entry(text).or_insert(name);
        }
    }
    Ok(names)
}

pub(crate) fn read_toolkit(nvcc: &Path) -> Result<Names> {
    // The interop headers include these, and their own declarations do not depend on them.
    let stand_ins = tempfile::tempdir()?;
    for header in ["GL/gl.h", "EGL/egl.h", "EGL/eglext.h"] {
        super::repositories::write_file(&stand_ins.path().join(header), b"")?;
    }
    let mut names = Names::new();
    let headers = CUDA_HEADERS.iter().map(|header| header.0).filter(|header| *header != "cublas.h");
    let (all, first_cublas) = (declarations::probe(headers), declarations::probe(["cublas.h"]));
    // Each side hides some declarations from the other, and the two cuBLAS APIs exclude each other.
    let (device, host) = ("-D__CUDA_ARCH__=900", "-U__CUDA_ARCH__");
    for (side, probe) in [(device, &all), (host, &all), (host, &first_cublas)] {
        let mut command = Command::new(std::path::absolute(nvcc)?);
        command.args(["-E", "-std=c++17", "-arch=sm_90", "-rdc=true", "-w"]);
        command.arg(format!("-Xcompiler=-dD,{side}")).arg("-I").arg(stand_ins.path());
        command.args(flag_for_nccl(nvcc));
        let text = super::preprocess(&mut command, "probe.cu", probe)?;
        let mut found =
            declarations::scan(&text, |file| libraries::owner(CUDA_HEADERS, file).is_some());
        // The device's runtime repeats the host's functions, without their default arguments.
        found.sort_by_key(|known| known.file.ends_with("cuda_device_runtime_api.h"));
        for declaration in found {
            let Some((header, library)) = libraries::owner(CUDA_HEADERS, &declaration.file) else {
                continue;
            };
            if !is_for_users(&declaration, library) {
                continue;
            }
            let known = names.entry(declaration.name.clone()).or_insert_with(|| Name {
                declaration: declaration.clone(),
                overloads: BTreeSet::new(),
                header,
                library,
                removed: false,
            });
            known.overloads.extend(Some(declaration.signature).filter(|text| !text.is_empty()));
            // `typedef struct X X` comes after the struct, and only it says what the name is built on.
            if known.declaration.stands_for.is_empty() {
                known.declaration.stands_for = declaration.stands_for;
                known.declaration.is_pointer = declaration.is_pointer;
            }
        }
    }
    Ok(names)
}

/// conda keeps NCCL beside the toolkit's folder and not in it.
pub(crate) fn flag_for_nccl(nvcc: &Path) -> Option<String> {
    Some(format!("-Xcompiler=-idirafter,{}/include", nvcc.ancestors().nth(2)?.display()))
}

/// Whether a name is spelt so that it can only be NVIDIA's.
pub(super) fn has_vendor_prefix(name: &str) -> bool {
    const PREFIXES: [&str; 20] = [
        "cuda", "CUDA", "CU_", "cublas", "CUBLAS", "cufft", "CUFFT", "curand", "CURAND",
        "cusparse", "CUSPARSE", "cusolver", "CUSOLVER", "nvrtc", "NVRTC", "nvtx", "NVTX",
        "make_cu", "CUB_", "_nvrtc",
    ];
    let follows = |prefix, test: fn(&char) -> bool| {
        name.strip_prefix(prefix)
            .and_then(|rest: &str| rest.chars().next())
            .is_some_and(|next| test(&next))
    };
    PREFIXES.iter().any(|prefix| name.starts_with(prefix) && name != "cuda")
        || follows("cu", char::is_ascii_uppercase)
        || follows("CU", char::is_ascii_lowercase)
        || ["CUGL", "CUGPU", "CUCoredump", "cuuint"].iter().any(|prefix| name.starts_with(prefix))
        || [
            "__nv_bfloat",
            "nv_bfloat",
            "__nv_half",
            "nv_half",
            "__nv_fp",
            "__nv_cvt_",
            "__nv_saturation",
        ]
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || ["__NV_E", "__NV_NOSAT", "__NV_SATFINITE"].iter().any(|prefix| name.starts_with(prefix))
}

fn is_for_users(declaration: &Declaration, library: &str) -> bool {
    let name = declaration.name.as_str();
    if name.contains("::") {
        return libraries::is_public(name);
    }
    let is_guard = ["_H", "_H_", "_H__", "_INTERNAL"].iter().any(|end| name.ends_with(end));
    let is_inside =
        ["__cuda", "__internal", "__nv_", "__NV", "__device_", "_curand", "__curand", "NVTX_IMPL"]
            .iter()
            .any(|start| name.starts_with(start));
    match declaration.kind {
        Declared::Namespace => name == "cub",
        Declared::Macro if is_guard && declaration.stands_for.is_empty() => false,
        _ if library == "thrust" || library == "groups" => false,
        _ if library == "cub" => {
            name.starts_with("CUB_") && !name.starts_with("CUB_DETAIL") || name.starts_with("Cub")
        }
        _ if has_vendor_prefix(name) => !name.starts_with("NVTX_IMPL"),
        _ if library == "nccl" => name.starts_with("nccl") || name.starts_with("NCCL"),
        _ if is_inside
            || ["_impl", "_internal", "_simpl_"].iter().any(|part| name.contains(part)) =>
        {
            false
        }
        _ if name.starts_with("__") && name.contains("Atomic")
            || written::UNDOCUMENTED.contains(&name) =>
        {
            false
        }
        Declared::Function => {
            library == "device" || library == "rand" && name.starts_with("skipahead")
        }
        Declared::Type => library != "driver" && library != "rand",
        Declared::Constant | Declared::Macro | Declared::Field | Declared::Header => false,
    }
}
