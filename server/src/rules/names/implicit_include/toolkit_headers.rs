//! The toolkit's headers include one another, and HIP's do so less.

use super::{include, is_for_amd, library_include};
use crate::api::HipVersion;
use crate::compat;
use crate::rules::names::cuda_include::hip_path;
use crate::rules::{Context, File, Finding, Fix, namespaces};
use crate::text::{Edit, line_ending};
use crate::translation::Translation;

/// A header, the headers that bring it in under HIP too, and names that need it.
const SILENT: &[(&str, &[&str], &[&str])] = &[
    (
        "hip/hip_fp16.h",
        &["hipcub/hipcub.hpp"],
        &["__half", "__half2", "half2", "__float2half", "__half2float"],
    ),
    (
        "hip/hip_bf16.h",
        &["hip/hip_bfloat16.h"],
        &["__nv_bfloat16", "__nv_bfloat162", "nv_bfloat16", "nv_bfloat162"],
    ),
    (
        "hip/hip_complex.h",
        &["hipfft/hipfft.h"],
        &[
            "cuComplex",
            "cuFloatComplex",
            "cuDoubleComplex",
            "make_cuComplex",
            "make_cuDoubleComplex",
        ],
    ),
    (
        "hip/library_types.h",
        &["hip/hip_runtime.h", "hip/hip_runtime_api.h"],
        &["cudaDataType", "cudaDataType_t"],
    ),
    (
        "float.h",
        &["cfloat"],
        &["FLT_MAX", "FLT_MIN", "FLT_EPSILON", "DBL_MAX", "DBL_MIN", "DBL_EPSILON"],
    ),
];

/// Algorithms that Thrust's other headers bring in, and rocThrust's do not.
const THRUST: &[(&str, &[&str])] = &[
    ("thrust/sequence.h", &["sequence"]),
    ("thrust/sort.h", &["sort", "sort_by_key", "stable_sort", "stable_sort_by_key"]),
    ("thrust/count.h", &["count", "count_if"]),
    ("thrust/extrema.h", &["min_element", "max_element", "minmax_element"]),
    ("thrust/gather.h", &["gather", "gather_if"]),
    ("thrust/unique.h", &["unique", "unique_by_key", "unique_copy"]),
    ("thrust/transform_reduce.h", &["transform_reduce"]),
    ("thrust/inner_product.h", &["inner_product"]),
];

/// A header whose presence code tests.
struct Tested {
    macros: [&'static str; 2],
    header: &'static str,
    /// How the paths of the headers start that include CUDA's, besides [`BRING_ALL_TYPES`].
    bringers: &'static [&'static str],
    /// Where only hipcc can read the header: the first HIP whose types in it are CUDA's, and a name
    /// of the piece of the compatibility header that serves other compilers and versions.
    piece: Option<(HipVersion, &'static str)>,
}

const BRING_ALL_TYPES: &[&str] = &["nccl.h", "cooperative_groups", "cub/", "thrust/"];

const TESTED: &[Tested] = &[
    Tested {
        macros: ["__CUDA_FP16_TYPES_EXIST__", "__CUDA_FP16_H__"],
        header: "hip/hip_fp16.h",
        bringers: &["cublas", "cusolver", "cusparse", "cuda_bf16", "cuda_fp8"],
        piece: None,
    },
    Tested {
        macros: ["__CUDA_BF16_TYPES_EXIST__", "__CUDA_BF16_H__"],
        header: "hip/hip_bf16.h",
        bringers: &["cublas", "cusolver", "cuda_fp8"],
        piece: Some((HipVersion::new(6, 2), "__nv_bfloat16")),
    },
    Tested {
        macros: ["__CUDA_FP8_TYPES_EXIST__", "__CUDA_FP8_H__"],
        header: "hip/hip_fp8.h",
        bringers: &[],
        piece: Some((HipVersion::new(6, 3), "CUHIP_HAS_FP8_TYPES")),
    },
];

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    findings.extend(TESTED.iter().filter_map(|tested| of_test(context, tested)));
    let of_thrust = namespaces::members(context, "thrust");
    if of_thrust.is_empty()
        && !SILENT.iter().flat_map(|row| row.2).any(|it| context.source.mentions(it))
    {
        return;
    }
    // Only the toolkit's other headers can have supplied the rest.
    let Some(supplier) = library_include(context) else { return };
    for name in of_thrust {
        let header = THRUST.iter().find(|row| row.1.contains(&name.text())).map(|row| row.0);
        if let Some(header) = header.filter(|&header| {
            !context.includes_any(|path| path == header || path == "thrust/execution_policy.h")
        }) {
            let message = format!(
                "`thrust::{}` is included indirectly in CUDA, but needs `<{header}>` in HIP",
                name.text()
            );
            findings.push(Finding::hint(name.span(), message).with_fix(include(header)));
        }
    }
    for &(header, bringers, names) in SILENT {
        let mut uses = names.iter().flat_map(|name| context.uses(name));
        let Some(first) = uses.find(|name| is_for_amd(context, name)) else { continue };
        let is_included = context.includes_any(|path| {
            let path = hip_path(context, path).unwrap_or(path);
            path == header || bringers.contains(&path)
        });
        // Where the compatibility header defines the type, HIP's header would clash with it.
        let is_ours =
            compat::piece_for(first.text()).is_some_and(|piece| piece.needed_on(context.target));
        if !is_included
            && !is_ours
            && (!header.starts_with("hip/") || context.target.has_header(header))
        {
            let message = format!(
                "`{}` is included indirectly in CUDA, but needs `<{header}>` in HIP",
                first.text()
            );
            let in_stand_in = stand_in(context, &supplier.path, header);
            let fix = include(header).or_translated(in_stand_in);
            findings.push(Finding::hint(first.span(), message).with_fix(fix));
        }
    }
}

/// Thrust's headers have the same paths in HIP, and so have no stand-ins.
pub(super) fn stand_in(context: &Context, supplier: &str, header: &str) -> Option<Translation> {
    hip_path(context, supplier).and_then(|_| Translation::header(supplier, header))
}

/// A test that held under CUDA because another header included the one that it asks about.
fn of_test(context: &Context, tested: &Tested) -> Option<Finding> {
    let Tested { macros, header, bringers, piece } = *tested;
    let mut uses = macros.iter().flat_map(|name| context.uses(name));
    let name =
        uses.find(|name| name.conditional_tested().is_some() && is_for_amd(context, name))?;
    let supplier = context.system_includes().iter().find(|include| {
        BRING_ALL_TYPES.iter().chain(bringers).any(|start| include.path.starts_with(start))
    })?;
    if context.includes_any(|path| hip_path(context, path).unwrap_or(path) == header) {
        return None;
    }
    let is_readable = |since| context.is_for_gpu_compiler() && context.target.version() >= since;
    let fix = match piece.filter(|&(since, _)| !is_readable(since)) {
        Some((_, name)) => context.supply(compat::piece_for(name)?)?,
        None => include(header).or_translated(stand_in(context, &supplier.path, header)),
    };
    let message = format!(
        "`{}` comes with `{}` in CUDA, but needs `<{header}>` in HIP",
        name.text(),
        supplier.path
    );
    Some(Finding::hint(name.span(), message).with_fix(fix))
}

/// hipRAND's header names `__half`, which HIP declares only for C++.
pub(super) fn half_in_c(context: &Context) -> Option<Finding> {
    let is_c = |file: &File| file.path.extension().is_some_and(|extension| extension == "c");
    let mut includes = context.file.system_includes();
    let include = includes.find(|include| include.path == "curand.h")?;
    let is_read_as_c = is_c(context.file)
        || context.configuration.related_to_header().iter().any(|other| is_c(other));
    if !is_read_as_c || context.source.mentions("__half") {
        return None;
    }
    let lines =
        "#ifndef __cplusplus\ntypedef struct __half __half; /* for hipRAND's header */\n#endif\n";
    let lines = lines.replace('\n', line_ending(context.source.text(), include.span.start));
    let fix = Fix::safe("Declare `__half` for C", [Edit::insert(include.span.start, lines)]);
    let message = "hipRAND's header needs `__half`, which HIP declares only for C++";
    Some(Finding::hint(include.path_span, message).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_port};

    #[test]
    fn what_a_library_header_supplied_is_included() {
        check_port(
            "#include <curand.h>\n__half h = FLT_MAX;",
            "#include <hip/hip_fp16.h>\n#include <float.h>\n#include <hiprand/hiprand.h>\n__half h = FLT_MAX;",
        );
    }

    #[test]
    fn a_test_of_a_header_that_came_along_still_holds() {
        let ported = |name, include| {
            let text = format!("#include <{include}>\n#ifdef __CUDA_FP8_TYPES_EXIST__\n#endif\n");
            Case::new(&[(name, &text)], "hip_version = '7.2'").ported()
        };
        let test = "#include <rccl/rccl.h>\n#ifdef HIP_INCLUDE_HIP_HIP_FP8_H\n#endif\n";
        assert!(ported("a.cu", "nccl.h").ends_with(&format!("#include <hip/hip_fp8.h>\n{test}")));
        // GCC cannot read HIP's header.
        assert_eq!(ported("a.cpp", "nccl.h"), format!("#include \"cuhip_compat.h\"\n{test}"));
        assert!(!ported("a.cu", "cufft.h").contains("hip_fp8.h"));
    }
}
