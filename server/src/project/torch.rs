//! PyTorch extensions: how one is recognised, and which findings its build settles.
//!
//! On ROCm, `torch.utils.cpp_extension` compiles renamed copies of the sources. It swaps words and
//! reads no code, so the rest is for a port, which must leave the sources fit for NVIDIA too.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Project;
use crate::api::{self, HeaderPort};
use crate::rules::{Finding, Fix, Need, Sharing, is_torchs};
use crate::syntax::{FileKind, Source};
use crate::translation::{Kind, Translation};

/// How many files of one folder are looked into, and how far. `setup.py` always is.
const MOST_FILES: usize = 100;
const MOST_BYTES: u64 = 64 << 10;

/// The header that extensions include, and no other users of PyTorch.
const EXTENSION_HEADER: &str = "torch/extension.h";

/// The toolkit's headers whose paths the build is known to change, by their starts.
const RENAMED_HEADERS: &[&str] = &[
    "cooperative_groups.h",
    "cuComplex.h",
    "cub/cub.cuh",
    "cublas.h",
    "cublasLt.h",
    "cublas_v2.h",
    "cuda.h",
    "cuda_bf16.h",
    "cuda_fp16.h",
    "cuda_profiler_api.h",
    "cuda_runtime",
    "cufft",
    "curand",
    "cusparse.h",
    "nccl.h",
    "nvrtc.h",
    "thrust/system/cuda/",
];

impl Project {
    /// Whether PyTorch's build renames this file, so that a port leaves the renames to it.
    ///
    /// A file beside or above it builds with `cpp_extension`, or includes [`EXTENSION_HEADER`]. A
    /// program that merely links PyTorch is no extension.
    pub(crate) fn is_renamed_by_torch(&self, file: &Path) -> bool {
        let includes_extension = |source: &Source| {
            source.includes().iter().any(|include| include.path == EXTENSION_HEADER)
        };
        let mut folders =
            file.ancestors().skip(1).take_while(|above| above.starts_with(&self.root));
        !self.config.torch
            && (folders.any(|folder| self.builds_extension(folder))
                || self.source(file).is_some_and(|source| includes_extension(&source)))
    }

    fn builds_extension(&self, folder: &Path) -> bool {
        if let Some(&known) = self.state().builds_extension.get(folder) {
            return known;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<PathBuf> = entries.filter(|path| Witness::of(path).is_some()).collect();
        paths.sort_by_cached_key(|path| {
            (!path.ends_with("setup.py"), Witness::of(path), path.clone())
        });
        let builds = paths.iter().take(MOST_FILES).any(|path| shows_extension(path));
        self.state().builds_extension.insert(folder.to_owned(), builds);
        builds
    }

    /// The findings that the build does not settle. Their fixes need no generated header but the
    /// compatibility header, which both vendors can read.
    pub(crate) fn beyond_torch(&self, source: &Source, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|found| !found.safe_fix().is_some_and(|fix| self.torch_makes(source, fix)));
        for fix in findings.iter_mut().flat_map(|finding| &mut finding.fixes) {
            match fix.translations().first().map(|translation| translation.kind) {
                Some(Kind::WarpFunction) => fix.sharing = Sharing::Both,
                Some(_) => fix.sharing = Sharing::AmdOnly,
                None => {}
            }
        }
        findings
    }

    fn torch_makes(&self, source: &Source, fix: &Fix) -> bool {
        let is_known_word = match &fix.edits[..] {
            [edit] => match &source.text()[edit.span] {
                "__CUDACC__" | "USE_CUDA" => true,
                "cuda" => edit.text == "hip",
                _ => false,
            },
            _ => false,
        };
        let all = fix.translations();
        is_known_word
            || !all.is_empty()
                && all.iter().all(|translation| self.torch_renames(translation))
                && fix.needs.iter().all(|need| matches!(need, Need::Include(_)))
    }

    fn torch_renames(&self, Translation { kind, cuda, hip }: &Translation) -> bool {
        match kind {
            Kind::Name => api::by_cuda(cuda)
                .is_some_and(|entry| entry.candidates().any(|partner| partner.name == hip)),
            Kind::Header => {
                let is_partner = match api::cuda_header(cuda, &self.hip_target) {
                    Some(HeaderPort::Replace(partner)) => partner == hip,
                    other => other == Some(HeaderPort::Drop),
                };
                is_torchs(hip)
                    || is_partner && RENAMED_HEADERS.iter().any(|start| cuda.starts_with(start))
            }
            // The build defines the macros that make hipBLAS take HIP's types.
            Kind::HeaderSetting => hip != "HIPBLAS_USE_HIP_HALF",
            Kind::Call | Kind::WarpFunction | Kind::IncludeGuard => false,
        }
    }
}

/// The files that can show an extension, the likeliest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Witness {
    Script,
    Source,
}

impl Witness {
    fn of(path: &Path) -> Option<Witness> {
        match FileKind::of(path) {
            Some(kind) => (!kind.is_header()).then_some(Witness::Source),
            None => (path.extension()? == "py").then_some(Witness::Script),
        }
    }
}

fn shows_extension(path: &Path) -> bool {
    let mut text = Vec::new();
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let is_read = file.is_some_and(|file| file.take(MOST_BYTES).read_to_end(&mut text).is_ok());
    let has = |word: &str| memchr::memmem::find(&text, word.as_bytes()).is_some();
    match Witness::of(path).filter(|_| is_read) {
        Some(Witness::Script) => {
            has("cpp_extension") && (has("CUDAExtension") || has(".cu'") || has(".cu\""))
        }
        Some(Witness::Source) => ["#include <", "#include \"", "#include<"]
            .iter()
            .any(|start| has(&[start, EXTENSION_HEADER].concat())),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;

    const HEAD: &str = "#include <torch/extension.h>\n#include <ATen/cuda/CUDAContext.h>\n";

    fn case(text: &str, config: &str) -> Case {
        Case::new(&[("a.cu", &format!("{HEAD}{text}"))], &format!("hip_version = '6.4'\n{config}"))
    }

    #[track_caller]
    fn check(before: &str, after: &str) {
        let after = after.replace("AMD", "__HIP_PLATFORM_AMD__");
        case(before, "").check_port(&format!("{HEAD}{after}"));
        assert_eq!(case(&after, "").findings(), []);
    }

    #[test]
    fn what_the_build_renames_stays() {
        let text = "#include <cuda_runtime.h>\n#include <cublas_v2.h>\n#ifdef __CUDACC__\n\
            void f() { cudaFree(p); g(thrust::cuda::par); k<<<1, 1>>>(); }\n#endif\n";
        check(text, text);
    }

    #[test]
    fn what_it_cannot_is_guarded() {
        check(
            "#include <device_launch_parameters.h>\n\nvoid f() {\n  cudaStreamWaitEvent(s, e);\n}\n",
            "#ifdef AMD\n#include <hip/hip_runtime.h>\n#else\n#include <device_launch_parameters.h>\n#endif\n\n\
             void f() {\n#ifdef AMD\n  \
             hipStreamWaitEvent(s, e, 0);\n#else\n  cudaStreamWaitEvent(s, e);\n#endif\n}\n",
        );
    }

    #[test]
    fn warp_functions_take_the_names_that_suit_both_vendors() {
        let kernel = |call| {
            format!("__global__ void k(int* v) {{ v[threadIdx.x % 32] = {call}(~0u, *v, 16); }}\n")
        };
        let ported = case(&kernel("__shfl_xor_sync"), "").ported();
        assert_eq!(
            ported,
            format!("#include \"cuhip_compat.h\"\n{HEAD}{}", kernel("cuhip_shfl_xor_sync"))
        );
    }

    #[test]
    fn the_full_port_is_written_on_request() {
        case("#include <cuda.h>\nint a = cudaFree(0);\n", "torch = true").check_port(
            "#include <torch/extension.h>\n#include <ATen/hip/HIPContext.h>\n\
             #include <hip/hip_runtime.h>\nint a = hipFree(0);\n",
        );
    }
}
