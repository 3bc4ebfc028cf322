//! Tells CUDA from HIP by content: HIP projects keep `.cu`, and many kernels live in `.h` files.

use super::Source;
use crate::api::{self, HeaderPort, HipTarget, Kind};
use crate::unit::Vendor;

/// A file is HIP once its HIP names outnumber the CUDA ones by this much.
const PLAINLY_HIP: usize = 4;

/// Words that both dialects share, and plain C++ does not have.
const GPU_WORDS: &[&str] = &[
    "__global__",
    "__device__",
    "__host__",
    "__shared__",
    "__constant__",
    "__syncthreads",
    "threadIdx",
    "blockIdx",
    "warpSize",
    "dim3",
    "__CUDACC__",
    "__CUDA_ARCH__",
    "__NVCC__",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// No sign of GPU code.
    Plain,
    Cuda,
    /// HIP, with at most a few CUDA names left over.
    Hip,
    /// Part of the way from one to the other.
    Mixed,
}

impl Source {
    /// Those of its identifiers that either vendor's toolkit has. Few do, and many rules ask.
    pub(crate) fn toolkit_names(&self) -> impl Iterator<Item = &'static str> {
        let find = || self.names().filter_map(api::known_name).collect();
        self.toolkit_names.get_or_init(find).iter().copied()
    }

    /// CUDA's names in the file that some HIP lacks. Every file that includes this one asks.
    pub(crate) fn names_that_hip_may_lack(&self) -> &[&'static str] {
        self.names_that_hip_may_lack.get_or_init(|| {
            let entries =
                self.toolkit_names().filter_map(|it| api::by_cuda(it).or(api::shared_name(it)));
            let is_everywhere = |hip: api::HipName| hip.since.is_none() && hip.until.is_none();
            entries.filter(|it| !it.candidates().any(is_everywhere)).map(|it| it.cuda).collect()
        })
    }

    pub fn dialect(&self) -> Dialect {
        *self.dialect.get_or_init(|| dialect(self))
    }
}

fn dialect(source: &Source) -> Dialect {
    if source.excess().is_some() {
        let signs = ["cuda", "hip/", "__global__", "__device__"];
        let has_sign = signs.iter().any(|sign| source.text().contains(sign));
        return if has_sign { Dialect::Cuda } else { Dialect::Plain };
    }
    let is_open = |offset| !source.is_guarded_from(Vendor::Amd, offset);
    let count = |find: fn(&str) -> Option<api::Entry>| -> usize {
        let names = source
            .toolkit_names()
            .filter(|name| find(name).is_some_and(|found| found.kind != Kind::Namespace));
        names
            .map(|name| source.occurrences(name).filter(|at| is_open(at.span().start)).count())
            .sum()
    };
    let includes = || source.includes().iter().filter(|include| is_open(include.span.start));
    let target = HipTarget::default();
    let includes_cuda = includes().any(|include| {
        api::cuda_header(&include.path, &target).is_some_and(|port| port != HeaderPort::Same)
    });
    let includes_hip = includes().any(|include| api::hip_header(&include.path).is_some());
    let (cuda, hip) = (count(api::by_cuda), count(api::by_hip));

    let has_hip = hip > 0 || includes_hip || source.mentions("hipLaunchKernelGGL");
    if has_hip {
        let is_plainly_hip = !includes_cuda && hip >= cuda * PLAINLY_HIP;
        return if is_plainly_hip { Dialect::Hip } else { Dialect::Mixed };
    }
    let has_gpu_code = GPU_WORDS.iter().any(|word| source.mentions(word))
        || includes().any(|include| include.path.starts_with("thrust/"))
        || !source.launches().is_empty();
    if cuda > 0 || includes_cuda || has_gpu_code { Dialect::Cuda } else { Dialect::Plain }
}
