//! Knows the signs of a fault in the set-up, and what mends each.

use crate::unit::Vendor;

/// Knows the words of GCC, LLVM, the C++ library, nvcc's front end and ptxas.
pub(super) fn says_out_of_memory(log: &str) -> bool {
    let signs = [
        ": out of memory allocating",
        "virtual memory exhausted",
        "LLVM ERROR: out of memory",
        "an instance of 'std::bad_alloc'",
        "atastrophic error: out of memory",
        ": Memory allocation failure",
    ];
    signs.iter().any(|sign| log.contains(sign))
}

pub(super) fn for_set_up(log: &str) -> Option<&'static str> {
    let install_gxx = "install a C++ compiler, as with `sudo apt install g++`";
    let known = [
        ("unsupported GNU version", "install an older g++, and set NVCC_CCBIN to its path"),
        ("Failed to preprocess host compiler properties", install_gxx),
        ("cannot execute 'cc1plus'", install_gxx),
        ("fatal error: 'cmath' file not found", "install the libstdc++-dev of the newest GCC here"),
        (
            "cannot find ROCm device library",
            "install ROCm's device libraries, as with `sudo apt install rocm-device-libs`",
        ),
        (
            "Unsupported gpu architecture",
            "choose another target; `nvcc --list-gpu-code` lists them",
        ),
        ("invalid target ID", "this hipcc is too old for that target, or its name is wrong"),
        ("unsupported HIP gpu architecture", "this hipcc has dropped that target; choose another"),
        (
            "exception specification is incompatible with that of previous function \"cospi\"",
            "this CUDA is too old for this glibc; `cuhip toolchain install cuda` installs a newer",
        ),
    ];
    known.into_iter().find(|(sign, _)| log.contains(sign)).map(|(_, advice)| advice)
}

pub(super) fn missing_header(message: &str) -> Option<&str> {
    let of_clang = message.strip_prefix('\'').and_then(|rest| rest.split_once("' file not found"));
    of_clang.or_else(|| message.split_once(": No such file or directory")).map(|(name, _)| name)
}

pub(super) fn for_header(vendor: Vendor, header: &str) -> String {
    let by_flag = "add its folder with -I to `flags` in cuhip.toml or to compile_flags.txt. cuhip \
        also reads compile_commands.json";
    let stem = header.split(['/', '.', '_', '-']).next().unwrap_or(header).to_ascii_lowercase();
    let library = ["blas", "fft", "rand", "solver", "sparse"].into_iter().find(|library| {
        let rest = ["cu", "hip"].iter().find_map(|prefix| stem.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.starts_with(library))
    });
    let package = match (vendor, library, &*stem) {
        (Vendor::Nvidia, Some(library), _) => format!("libcu{library}-dev"),
        (Vendor::Nvidia, _, "nccl") => "libnccl-dev".to_owned(),
        (Vendor::Amd, Some(_), "hipblaslt") => "hipblaslt-dev".to_owned(),
        (Vendor::Amd, Some(library), _) if stem.starts_with("hip") => {
            format!("libhip{library}-dev")
        }
        (Vendor::Amd, _, "hipcub" | "rccl" | "rocprim" | "rocrand") => format!("lib{stem}-dev"),
        (Vendor::Amd, _, "thrust") => "librocthrust-dev".to_owned(),
        _ if vendor == Vendor::Amd && is_cudas(header) => {
            return format!("{header} is CUDA's and was not ported; a check of the file says why");
        }
        _ => return format!("To supply {header}, {by_flag}."),
    };
    format!("To supply {header}, install the package {package}, or {by_flag}.")
}

fn is_cudas(header: &str) -> bool {
    crate::api::cuda_header(header, &crate::api::HipTarget::default()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_header_names_its_package() {
        assert!(for_header(Vendor::Amd, "hipblas/hipblas.h").contains("libhipblas-dev"));
        assert!(for_header(Vendor::Nvidia, "curand_kernel.h").contains("libcurand-dev"));
        assert!(!for_header(Vendor::Nvidia, "custom.h").contains("package"));
    }
}
