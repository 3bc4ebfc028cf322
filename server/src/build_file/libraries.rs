//! NVIDIA's libraries, and what a HIP build links in their place.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Setting;
use super::note::{Note, Word};
use crate::api::HipVersion;
use crate::rules::build_files::UNSUPPORTED as UNSUPPORTED_STEP;
use crate::text::{Edit, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Partner {
    /// The name behind `-l`.
    pub file: &'static str,
    /// CMake's package, if it has one besides `hip`.
    pub package: Option<&'static str>,
    pub target: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Library {
    Partner(Partner),
    Unsupported(Missing),
}

/// The names of a library that ROCm lacks, and what AMD offers in its place.
pub(super) type Missing = (&'static str, &'static str);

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

const UNSUPPORTED: &[Missing] = &[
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
    static BY_NAME: LazyLock<FxHashMap<String, Library>> = LazyLock::new(|| {
        let partners = PARTNERS.iter().map(|row| (row.0, Library::Partner(row.1)));
        let rows =
            UNSUPPORTED.iter().map(|row| (row.0, Library::Unsupported(*row))).chain(partners);
        rows.flat_map(|(names, it)| names.split(' ').map(move |name| (name.to_lowercase(), it)))
            .collect()
    });
    Some(
        match *BY_NAME.get(&name.strip_suffix("_static").unwrap_or(name).to_ascii_lowercase())? {
            Library::Partner(partner) => Library::Partner(for_version(partner, version)),
            unsupported => unsupported,
        },
    )
}

/// The library that `-lcublas` or `…/libcublas.so` links.
pub(super) fn linked_by(word: &str, version: HipVersion) -> Option<Library> {
    let in_file = || {
        let (name, extension) =
            word.rsplit(['/', ':']).next()?.strip_prefix("lib")?.split_once('.')?;
        (extension == "a" || extension.starts_with("so")).then_some(name)
    };
    // A project's own `libcuda.a` is no part of the toolkit.
    let flag = word.strip_prefix("-l").filter(|name| !name.starts_with(':'));
    let name = flag.or_else(|| in_file().filter(|name| *name != "cuda"))?;
    named(name, version).filter(|_| name != "toolkit")
}

/// The flag that links the partner of what such a word links.
pub(super) fn flag_for(word: &str, version: HipVersion) -> Option<String> {
    match linked_by(word, version)? {
        Library::Partner(partner) => Some(format!("-l{}", partner.file)),
        Library::Unsupported(_) => None,
    }
}

/// For a name that gets its `-l` elsewhere.
pub(super) fn of_name(word: &Word, setting: &Setting) -> Option<Note> {
    Some(match named(word.text, setting.hip_version).filter(|_| word.text != "toolkit")? {
        Library::Partner(partner) => Note::replace(word.span, word.text, partner.file),
        Library::Unsupported(missing) => unsupported(word, missing, setting),
    })
}

/// For each `-l` inside a word, as in `"-lcuda"`, `-Wl,-lcuda` or `LIBS=-lcuda`.
pub(super) fn inside(word: &Word, setting: &Setting) -> Vec<Note> {
    let parts = word.text.split([' ', '"', '\'', '\\', ',', '=', '(', ')', '<', '>', ';']);
    let flags =
        parts.map(|part| part.rsplit_once(":-l").map_or(part, |it| &part[it.0.len() + 1..]));
    let notes = flags.filter(|part| part.starts_with("-l")).filter_map(|part| {
        let start = word.span.start + part.as_ptr().addr() - word.text.as_ptr().addr();
        let span = Span::new(start, start + part.len());
        Some(match linked_by(part, setting.hip_version)? {
            Library::Partner(partner) => Note::replace(span, part, &format!("-l{}", partner.file)),
            Library::Unsupported(missing) => blocker(span, part, missing),
        })
    });
    notes.collect()
}

pub(super) fn all(version: HipVersion) -> impl Iterator<Item = (&'static str, Partner)> {
    let rows = PARTNERS.iter().map(move |&(names, partner)| (names, for_version(partner, version)));
    rows.flat_map(|(names, partner)| names.split(' ').map(move |name| (name, partner)))
}

/// The word goes if the sources use the library only where they find its header.
pub(super) fn unsupported(word: &Word, missing: Missing, setting: &Setting) -> Note {
    let (names, alternative) = missing;
    let headers = (setting.foreign_headers)();
    let is_its =
        |header: &str| names.split(' ').any(|name| header.to_lowercase().starts_with(name));
    let own = Vec::from_iter(headers.iter().filter(|(header, _)| is_its(header)));
    match own.first().filter(|_| own.iter().all(|(_, is_optional)| **is_optional)) {
        Some((header, _)) => {
            let message = format!(
                "ROCm has no library for `{}`, so the HIP build leaves it out, as the sources can \
                 build without `{header}`; the nearest is {alternative}",
                word.text
            );
            Note::warning(&UNSUPPORTED_STEP, word.span, message).with([Edit::delete(word.span)])
        }
        None => blocker(word.span, word.text, missing),
    }
}

pub(super) fn blocker(span: Span, name: &str, (_, alternative): Missing) -> Note {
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
