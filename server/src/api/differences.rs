//! Says in plain sentences how a HIP name differs from its CUDA partner.

use super::prototype::{PLAIN_TYPES, Parameter, base_type, parameters};
use super::{Entry, HipName, HipTarget, Kind, Library, Partner, table};
use crate::wording::count;

impl Entry {
    /// What a reader should know before using the partner. Code is set in backticks.
    pub fn differences(&self, target: &HipTarget) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Partner::Name(hip) = self.partner(target) {
            let notes = NOTES.iter().filter(|(names, _)| names.contains(&self.cuda));
            sentences.extend(notes.map(|(_, note)| (*note).to_owned()));
            if let Some((cuda, hip)) = self.cuda_signature.zip(hip.signature) {
                sentences.extend(self.parameter_differences(cuda, hip, target));
            }
            sentences.extend(self.missing_fields(target));
            sentences.extend(self.name_for_blas(&hip, target));
            sentences.extend(self.future(&hip));
        }
        if self.removed {
            sentences.push("The newest CUDA no longer has it.".to_owned());
        } else if self.deprecated {
            sentences.push("It is deprecated in CUDA.".to_owned());
        }
        sentences
    }

    fn parameter_differences(&self, cuda: &str, hip: &str, target: &HipTarget) -> Vec<String> {
        // A device function has many overloads, and the first ones need not be each other's like.
        let is_overloaded = self.cuda_header == "curand_kernel.h" || self.cuda == "cudaMallocHost";
        if self.library == Library::Device || is_overloaded {
            return Vec::new();
        }
        let (cuda, hip) = (parameters(cuda), parameters(hip));
        let required = |list: &[Parameter]| list.iter().filter(|it| it.default.is_none()).count();
        if required(&hip) > cuda.len() || hip.len() < cuda.len() {
            let (ours, theirs) = (cuda.len(), count(hip.len(), "parameter"));
            return vec![format!("It takes {theirs} in HIP, and {ours} in CUDA.")];
        }
        let mut sentences = Vec::new();
        for (index, (cuda, hip)) in cuda.iter().zip(&hip).enumerate() {
            let name = match cuda.name {
                "" => format!("Parameter {}", index + 1),
                name => format!("`{name}`"),
            };
            if !self.is_same_type(cuda.type_name, hip.type_name, target) {
                let (ours, theirs) = (cuda.type_name, hip.type_name);
                sentences.push(format!("{name} is `{theirs}` in HIP, and `{ours}` in CUDA."));
            }
            if let (Some(default), None) = (cuda.default, hip.default) {
                sentences.push(format!("{name} has no default in HIP; CUDA's is `{default}`."));
            }
        }
        sentences
    }

    /// Whether the port of one type is the other, as far as a caller can tell.
    fn is_same_type(&self, cuda: &str, hip: &str, target: &HipTarget) -> bool {
        let depth = |text: &str| text.matches(['*', '[']).count();
        // HIP may promise more than CUDA does, and a `const` on a copy binds nobody.
        let drops_const = cuda.starts_with("const") && !hip.contains("const") && depth(cuda) > 0;
        let (ours, theirs) = (base_type(cuda), base_type(hip));
        let entry = table::cuda(&ours);
        let is_partner = entry.is_some_and(|entry| {
            entry.partner_beside(self.library, target).name() == Some(&theirs)
                || entry.candidates().any(|hip| hip.name == theirs)
        });
        // Typedefs give one type many names, so only the language's own types surely differ.
        let are_plain = [&ours, &theirs].iter().all(|name| PLAIN_TYPES.contains(&name.as_str()));
        if is_partner || ours == theirs {
            return depth(cuda) == depth(hip) && !drops_const
                || is_partner && depth(cuda) != depth(hip);
        }
        let is_plain = |name: &str| PLAIN_TYPES.contains(&name) && name != "void";
        !(are_plain || entry.is_some() && is_plain(&theirs))
    }

    fn missing_fields(&self, target: &HipTarget) -> Option<String> {
        const SHOWN: usize = 8;
        let owner = format!("{}::", self.cuda);
        let fields = (self.kind == Kind::Type).then(|| table::cuda_starting_with(&owner))?;
        let missing = fields.filter(|field| field.partner(target).name().is_none());
        let missing: Vec<_> =
            missing.map(|field| format!("`{}`", &field.cuda[owner.len()..])).collect();
        let more = match missing.len().saturating_sub(SHOWN) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let (version, shown) = (target.version(), missing[..missing.len().min(SHOWN)].join(", "));
        (!missing.is_empty()).then(|| format!("In HIP {version} it lacks {shown}{more}."))
    }

    fn name_for_blas(&self, hip: &HipName, target: &HipTarget) -> Option<String> {
        let other = self.partner_beside(Library::Blas, target).name()?;
        (other != hip.name).then(|| format!("This version's hipBLAS takes `{other}` instead."))
    }

    /// What a newer HIP does with the partner.
    fn future(&self, hip: &HipName) -> Option<String> {
        let Some(until) = hip.until else {
            return hip.deprecated.then(|| format!("`{}` is deprecated.", hip.name));
        };
        Some(match self.partner(&HipTarget::new(until)).name() {
            Some(next) => format!("HIP {until} drops `{}`, and has `{next}`.", hip.name),
            None => format!("HIP {until} drops `{}`.", hip.name),
        })
    }
}

/// What the prototypes do not show.
#[rustfmt::skip]
const NOTES: &[(&[&str], &str)] = &[
    (&["CUdeviceptr"], "It is a `void*` in HIP, and an integer in CUDA: arithmetic on it needs a cast."),
    (&["cudaMallocHost"], "It takes flags as a third argument, which only C++ may leave out."),
    (&["CUresult"], "HIP has one error type for both of CUDA's, so overloads on the two collide."),
    (&["cudaDeviceProp"], "`warpSize` is 64 on CDNA, and `major` and `minor` number AMD's architectures."),
    (&["cudaDevAttrWarpSize", "CU_DEVICE_ATTRIBUTE_WARP_SIZE"], "It gives 64 on CDNA, and 32 on RDNA."),
    (
        &[
            "cudaDevAttrComputeCapabilityMajor", "cudaDevAttrComputeCapabilityMinor", "cuDeviceComputeCapability",
            "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
        ],
        "It gives the number of an AMD architecture, which says nothing of CUDA's features.",
    ),
    (
        &["cudaRuntimeGetVersion", "cudaDriverGetVersion", "cuDriverGetVersion"],
        "It gives HIP's version, as major × 10,000,000 + minor × 100,000 + patch.",
    ),
    (
        &["cudaFuncSetAttribute", "cudaFuncGetAttributes", "cudaFuncSetCacheConfig"],
        "CUDA also takes a kernel as it is; for HIP, cast it to `const void*`.",
    ),
    (
        &["cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx"],
        "It loads AMD code objects, and neither PTX nor cubins.",
    ),
    (&["nvrtcGetPTX", "nvrtcGetPTXSize"], "The result is a binary code object, and not text."),
    (&["nvrtcCompileProgram"], "Its options are clang's, and its source must be HIP."),
    (
        &["__nv_fp8_e4m3", "__nv_fp8_e5m2", "__nv_fp8x2_e4m3", "__nv_fp8x2_e5m2", "__nv_fp8x4_e4m3", "__nv_fp8x4_e5m2"],
        "gfx942 has only the `_fnuz` types, which are another number format.",
    ),
    (
        &["curandCreateGenerator", "curand_init"],
        "Do not count on the same numbers from the same seed.",
    ),
];

#[cfg(test)]
mod tests {
    use crate::api::{HipTarget, by_cuda};

    fn check(name: &str, version: &str, expected: &[&str]) {
        let target = HipTarget::new(version.parse().unwrap());
        assert_eq!(by_cuda(name).unwrap().differences(&target), expected, "{name}");
    }

    #[test]
    fn says_nothing_of_a_plain_rename() {
        for name in ["cudaMemcpyAsync", "cudaMalloc", "cudaStream_t", "cublasSgemm", "cufftExecC2C"]
        {
            check(name, "6.3", &[]);
        }
    }

    #[test]
    fn follows_a_prototype_through_the_versions() {
        check("cublasStrmm", "5.7", &["It takes 12 parameters in HIP, and 14 in CUDA."]);
        check("cublasStrmm", "6.3", &[]);
    }

    #[test]
    fn names_types_and_defaults() {
        check(
            "cuMemcpyHtoDAsync",
            "5.7",
            &["`srcHost` is `void*` in HIP, and `const void*` in CUDA."],
        );
        check("cudaStreamWaitEvent", "5.7", &["`flags` has no default in HIP; CUDA's is `0`."]);
    }

    #[test]
    fn says_what_other_versions_do() {
        check("CUDA_R_16F", "5.7", &["This version's hipBLAS takes `HIPBLAS_R_16F` instead."]);
        check(
            "CUBLAS_COMPUTE_32F",
            "5.7",
            &["HIP 7.0 drops `HIPBLAS_R_32F`, and has `HIPBLAS_COMPUTE_32F`."],
        );
        check("cudaThreadSynchronize", "6.3", &["The newest CUDA no longer has it."]);
    }
}
