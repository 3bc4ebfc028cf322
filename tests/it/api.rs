//! The API table, against the real compilers' headers.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use cuhip::api::{self, HeaderPort, HipTarget, HipVersion, Kind, Library, Partner};
use cuhip::toolchain::hip_target;

use crate::support::{folder_with, stdout_of, tool};

fn target(version: &str) -> HipTarget {
    HipTarget::new(version.parse().unwrap())
}

fn partner(name: &str, version: &str) -> Option<&'static str> {
    api::by_cuda(name).unwrap().partner(&target(version)).name()
}

#[test]
fn every_library_has_its_pairs() {
    for (cuda, hip) in [
        ("cudaMemcpyAsync", "hipMemcpyAsync"),
        ("cudaDeviceProp", "hipDeviceProp_t"),
        ("cudaMallocHost", "hipHostMalloc"),
        ("CUstream_st", "ihipStream_t"),
        ("CUdevice", "hipDevice_t"),
        ("cuLaunchKernel", "hipModuleLaunchKernel"),
        ("cuGetErrorString", "hipDrvGetErrorString"),
        ("nvrtcGetPTX", "hiprtcGetCode"),
        ("make_cuDoubleComplex", "make_hipDoubleComplex"),
        ("__nv_bfloat162", "__hip_bfloat162"),
        ("CUDART_PI_F", "HIP_PI_F"),
        ("cudaGraphicsGLRegisterBuffer", "hipGraphicsGLRegisterBuffer"),
        ("cublasCgemm_v2", "hipblasCgemm"),
        ("cublasLtMatmul", "hipblasLtMatmul"),
        ("CUFFT_INVERSE", "HIPFFT_BACKWARD"),
        ("curand_uniform", "hiprand_uniform"),
        ("cusparseSpMV", "hipsparseSpMV"),
        ("cusolverDnSgesvd", "hipsolverDnSgesvd"),
        ("cub", "hipcub"),
        ("nvtxRangeEnd", "roctxRangeStop"),
    ] {
        assert_eq!(partner(cuda, "6.3"), Some(hip));
    }
}

#[test]
fn rocm_7s_own_names_are_known_without_its_headers() {
    for (cuda, hip) in [
        ("cudaLaunchKernelEx", "hipLaunchKernelEx"),
        ("cudaEventRecordExternal", "hipEventRecordExternal"),
        ("cuLinkCreate", "hipLinkCreate"),
        ("nvrtcGetCUBIN", "hiprtcGetCode"),
        ("__nv_fp4x2_storage_t", "__hip_fp4x2_storage_t"),
        ("__nv_fp6_e2m3", "__hip_fp6_e2m3"),
    ] {
        assert_eq!(partner(cuda, "7.2"), Some(hip));
    }
    for name in ["atomicAdd_system", "cooperative_groups::binary_partition", "hip/hip_fp4.h"] {
        assert!(target("7.2").has(name), "{name}");
    }
}

#[test]
fn words_that_a_project_may_use_are_not_renamed() {
    for word in [
        "half",
        "reduce",
        "min",
        "cuda",
        "dim3",
        "ncclAllReduce",
        "MAJOR_VERSION",
        "cull",
        "CUTOFF",
    ] {
        assert_eq!(api::by_cuda(word), None, "{word}");
    }
    assert!(api::shared_name("ncclAllReduce").is_some());
}

#[test]
fn a_driver_function_never_gets_a_runtime_function_that_only_shares_its_spelling() {
    assert_eq!(partner("cuMemcpy", "7.0"), None);
    assert_eq!(partner("cuFuncSetAttribute", "7.0"), None);
    let partner = api::by_cuda("cuGetErrorString").unwrap().partner(&target("5.2"));
    assert!(matches!(partner, Partner::Later(hip) if hip.name == "hipDrvGetErrorString"));
}

#[test]
fn blas_types_follow_the_version() {
    let beside_blas = |name, version| {
        api::by_cuda(name).unwrap().partner_beside(Library::Blas, &target(version)).name()
    };
    assert_eq!(partner("CUDA_R_16F", "5.7"), Some("HIP_R_16F"));
    assert_eq!(beside_blas("CUDA_R_16F", "5.7"), Some("HIPBLAS_R_16F"));
    assert_eq!(beside_blas("CUDA_R_16F", "6.0"), Some("HIP_R_16F"));
    assert_eq!(partner("CUBLAS_COMPUTE_32F", "5.7"), Some("HIPBLAS_R_32F"));
    assert_eq!(partner("CUBLAS_COMPUTE_32F", "7.0"), Some("HIPBLAS_COMPUTE_32F"));
    assert_eq!(api::macro_before_header("hipblas/hipblas.h", &target("6.3")), Some("HIPBLAS_V2"));
    assert_eq!(api::macro_before_header("hipblas/hipblas.h", &target("7.0")), None);
}

#[test]
fn the_way_back_prefers_the_runtime_and_returns_to_the_same_name() {
    for (hip, cuda) in [
        ("hipStream_t", "cudaStream_t"),
        ("hipSuccess", "cudaSuccess"),
        ("hipblasCreate", "cublasCreate"),
    ] {
        assert_eq!(api::by_hip(hip).unwrap().cuda, cuda);
    }
    assert_eq!(api::by_hip("int"), None);
    for hip in api::entries().flat_map(|entry| entry.candidates()) {
        if let Some(entry) = api::by_hip(hip.name) {
            assert!(entry.candidates().any(|again| again.name == hip.name), "{}", hip.name);
        }
    }
}

#[test]
fn device_functions_and_members_are_known_by_version() {
    let (old, new) = (target("5.7"), target("7.15"));
    assert!(api::device_function("__mul24").unwrap().on(&old));
    assert!(api::device_function("sinpif").unwrap().on(&new));
    assert!(!api::device_function("__vabsdiffs4").unwrap().on(&old));
    assert!(!api::device_function("__shfl_sync").unwrap().on(&old));
    assert!(api::device_function("__shfl_sync").unwrap().on(&new));
    let name = |space, name| api::qualified(space, name, &old).unwrap().name();
    assert_eq!(name("cub", "BlockScan"), Some("hipcub::BlockScan"));
    assert_eq!(name("thrust::cuda", "par"), Some("thrust::hip::par"));
    assert_eq!(name("cooperative_groups", "reduce"), None);
    assert_eq!(name("cudaDeviceProp", "unifiedAddressing"), None);
    assert!(new.has("hipDeviceProp_t::unifiedAddressing"));
}

#[test]
fn headers_are_replaced_dropped_or_reported() {
    let port = |path| api::cuda_header(path, &target("5.7"));
    assert_eq!(port("cublas_v2.h"), Some(HeaderPort::Replace("hipblas/hipblas.h")));
    assert_eq!(port("cub/block/block_scan.cuh"), Some(HeaderPort::Replace("hipcub/hipcub.hpp")));
    assert_eq!(port("device_launch_parameters.h"), Some(HeaderPort::Drop));
    assert_eq!(port("thrust/sort.h"), Some(HeaderPort::Same));
    assert_eq!(port("cudnn.h"), Some(HeaderPort::Unsupported { alternative: Some("MIOpen") }));
    assert!(matches!(port("cuda_fp8.h"), Some(HeaderPort::Unsupported { .. })));
    assert_eq!(port("cuda_utils.h"), None);
    assert_eq!(port("cuda/my_kernels.cuh"), None);
    assert_eq!(api::hip_header("hip/hip_fp16.h"), Some(&["cuda_fp16.h"][..]));
}

#[test]
fn the_installed_headers_have_the_last_word_for_their_libraries_only() {
    let installed = hip_target(Some(&tool("CUHIP_TEST_HIPCC57")), None);
    assert_eq!(installed.version(), HipVersion::new(5, 7));
    assert!(installed.has("hipcub::BlockScan") && installed.has("__mul24"));
    assert!(!installed.has("hipStreamBeginCaptureToGraph") && !installed.has("fopen"));
    // Debian 13's hipFFT is newer than its HIP, and it has no hipBLASLt.
    assert!(installed.has("hipfftXtMalloc") && !target("5.7").has("hipfftXtMalloc"));
    assert_eq!(installed.is_installed(Library::BlasLt), Some(false));
    assert!(installed.has("hipblasLtMatmul"));

    let other = hip_target(Some(&tool("CUHIP_TEST_HIPCC57")), Some(HipVersion::new(6, 3)));
    assert!(other.has("hipStreamBeginCaptureToGraph"));
}

#[test]
fn rocm_7s_headers_are_read_to_the_last_library() {
    let installed = hip_target(Some(&tool("CUHIP_HIPCC")), None);
    assert!(installed.version() >= HipVersion::new(7, 2));
    for name in ["__shfl_sync", "hipDeviceProp_t::unifiedAddressing", "hipcub::BlockScan"] {
        assert!(installed.has(name), "{name}");
    }
    assert!(!installed.has("hipblasDatatype_t") && !installed.has("fopen"));
    let table = HipTarget::new(installed.version());
    let denied = api::entries().filter(|entry| {
        entry.partner(&installed).name().is_some() && entry.partner(&table).name().is_none()
    });
    assert_eq!(Vec::from_iter(denied.map(|entry| entry.cuda)), [""; 0]);
    let libraries = api::entries().flat_map(|entry| entry.candidates()).map(|hip| hip.library);
    let missing = libraries.filter(|&library| installed.is_installed(library) == Some(false));
    assert_eq!(BTreeSet::from_iter(missing.map(|library| format!("{library:?}"))), [].into());
}

#[test]
fn without_a_working_hipcc_the_newest_tested_version_is_the_target() {
    let folder = folder_with(&[("hipcc", "not a program")]);
    assert_eq!(
        hip_target(Some(&folder.path().join("hipcc")), None).version(),
        HipVersion::new(7, 2)
    );
    assert_eq!(hip_target(None, Some(HipVersion::NEWEST)).version(), HipVersion::NEWEST);
}

#[test]
fn rocm_7_has_every_name_that_the_table_gives_for_it() {
    assert!(compile_every_name("CUHIP_HIPCC") > 3000);
}

#[test]
fn hipcc_5_7_has_every_name_that_the_table_gives_for_it() {
    assert!(compile_every_name("CUHIP_TEST_HIPCC57") > 3000);
}

#[test]
fn hipcc_5_2_has_every_name_that_the_table_gives_for_it() {
    assert!(compile_every_name("CUHIP_TEST_HIPCC52") > 1500);
}

/// Compiles a use of each partner whose library is installed, and says how many there were. The
/// partners come from the table alone.
fn compile_every_name(variable: &str) -> usize {
    let hipcc = tool(variable);
    let installed = hip_target(Some(&hipcc), None);
    let table = HipTarget::new(installed.version());
    let (mut headers, mut uses) = (BTreeSet::new(), BTreeMap::new());
    for entry in api::entries() {
        for partner in [entry.partner(&table), entry.partner_beside(Library::Blas, &table)] {
            let Partner::Name(hip) = partner else { continue };
            if installed.is_installed(hip.library) != Some(true) || hip.header.is_empty() {
                continue;
            }
            let name = hip.name;
            let is_field = name.contains("::") && matches!(hip.library, Library::Runtime);
            let code = match hip.kind {
                Kind::Namespace => format!("namespace alias = ::{name};"),
                _ if is_field => format!("using field = decltype(::{name});"),
                _ if name.contains("::") => format!("using ::{name};"),
                _ => format!("\n#ifndef {name}\nusing ::{name};\n#endif\n"),
            };
            headers.insert(hip.header);
            uses.insert(name, code);
        }
    }
    let mut source = "#include <hip/hip_runtime.h>\n".to_owned();
    for header in headers {
        // ROCm 7.2's headers for 4 and 6 bits each define these for their own use.
        for name in ["half_to_f16", "half2_to_f16x2", "hipbf16_to_bf16", "hipbf162_to_bf16x2"] {
            source
                .extend((header == "hip/hip_fp6.h").then(|| format!("#define {name} {name}_6\n")));
        }
        source += &format!("#include <{header}>\n");
    }
    source.extend(
        uses.values()
            .enumerate()
            .map(|(index, code)| format!("namespace use{index} {{ {code} }}\n")),
    );
    let folder = folder_with(&[("names.hip", source)]);
    stdout_of(
        Command::new(hipcc)
            .args([
                "-std=c++17",
                "--offload-arch=gfx90a",
                "--cuda-device-only",
                "-fsyntax-only",
                "-w",
            ])
            .args(["-ferror-limit=0", "-c", "-x", "hip", "names.hip"])
            .env("HIP_PLATFORM", "amd")
            .current_dir(&folder),
    );
    uses.len()
}
