//! NVIDIA's libraries, and what a HIP build links in their place.

use super::note::Note;
use crate::api::HipVersion;
use crate::text::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Partner {
    /// The name behind `-l`.
    pub file: &'static str,
    /// CMake's package, if it has one besides `hip`.
    pub package: Option<&'static str>,
    pub target: &'static str,
}

pub(super) enum Library {
    Partner(Partner),
    /// With what AMD offers in its place.
    Unsupported(&'static str),
}

const RUNTIME: Partner = Partner { file: "amdhip64", package: None, target: "hip::host" };

const fn packaged(file: &'static str, target: &'static str) -> Partner {
    Partner { file, package: Some(file), target }
}

/// NVIDIA's names, as files and as CMake's targets.
const PARTNERS: &[(&str, Partner)] = &[
    ("cudart cuda cuda_driver cudadevrt culibos toolkit", RUNTIME),
    ("cublas", packaged("hipblas", "roc::hipblas")),
    ("cublasLt", packaged("hipblaslt", "roc::hipblaslt")),
    ("cufft", packaged("hipfft", "hip::hipfft")),
    ("curand", packaged("hiprand", "hip::hiprand")),
    ("cusolver", packaged("hipsolver", "roc::hipsolver")),
    ("cusparse", packaged("hipsparse", "roc::hipsparse")),
    ("nccl", packaged("rccl", "roc::rccl")),
    ("nvrtc", packaged("hiprtc", "hiprtc::hiprtc")),
    ("nvToolsExt nvtx3", Partner { file: "roctx64", package: None, target: "roctx64" }),
];

const UNSUPPORTED: &[(&str, &str)] = &[
    ("cudnn", "MIOpen"),
    ("cufftw", "hipFFT's own interface"),
    ("cupti", "rocprofiler"),
    ("cutensor", "hipTensor"),
    ("cufile", "plain file I/O"),
    ("nvinfer nvonnxparser", "MIGraphX"),
    ("nvjpeg", "rocJPEG"),
    ("nvcuvid", "rocDecode"),
    ("nvml nvidia-ml", "AMD SMI"),
    ("nvjitlink nvptxcompiler nvfatbin nvvm", "hipRTC's linker"),
    ("nppc nppi npps nppial nppicc nppidei nppif nppig nppim nppist nppisu nppitc", "RPP"),
];

/// Letter case and an ending `_static` do not matter.
pub(super) fn named(name: &str, version: HipVersion) -> Option<Library> {
    let name = name.strip_suffix("_static").unwrap_or(name);
    let partner = PARTNERS.iter().find(|row| is_among(name, row.0)).map(|row| row.1);
    let unsupported = || UNSUPPORTED.iter().find(|row| is_among(name, row.0));
    match partner {
        Some(partner) => Some(Library::Partner(for_version(partner, version))),
        None => unsupported().map(|row| Library::Unsupported(row.1)),
    }
}

/// The library that `-lcublas` or `…/libcublas.so` links.
pub(super) fn linked_by(word: &str, version: HipVersion) -> Option<Library> {
    let in_file = || {
        let (name, extension) = word.rsplit('/').next()?.strip_prefix("lib")?.split_once('.')?;
        (extension == "a" || extension.starts_with("so")).then_some(name)
    };
    // A project's own `libcuda.a` is no part of the toolkit.
    let name = word.strip_prefix("-l").or_else(|| in_file().filter(|name| *name != "cuda"))?;
    named(name, version).filter(|_| name != "toolkit")
}

pub(super) fn all(version: HipVersion) -> impl Iterator<Item = (&'static str, Partner)> {
    let rows = PARTNERS.iter().map(move |&(names, partner)| (names, for_version(partner, version)));
    rows.flat_map(|(names, partner)| names.split(' ').map(move |name| (name, partner)))
}

pub(super) fn unsupported(span: Span, name: &str, alternative: &str) -> Note {
    Note::blocker(span, format!("ROCm has no library for `{name}`; the nearest is {alternative}"))
}

pub(super) fn is_nvidias(name: &str) -> bool {
    name != "toolkit" && named(name, HipVersion::NEWEST).is_some()
}

pub(super) fn is_amds(name: &str) -> bool {
    PARTNERS.iter().any(|(_, partner)| partner.file == name)
}

/// Until HIP 6 the runtime holds hipRTC, and some installations have no library of it.
fn for_version(partner: Partner, version: HipVersion) -> Partner {
    if partner.file == "hiprtc" && version < HipVersion::new(6, 0) { RUNTIME } else { partner }
}

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|each| each.eq_ignore_ascii_case(name))
}
