use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::Include;
use crate::text::Span;
use crate::translation::Translation;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "torch-name",
    summary: "A header or macro that PyTorch's ROCm builds name differently",
    page: "\
PyTorch's builds for ROCm keep their GPU headers in other folders, and define `USE_ROCM` where those
for CUDA define `USE_CUDA`.

```cpp
#include <ATen/cuda/CUDAContext.h>   // becomes <ATen/hip/HIPContext.h>
#include <c10/cuda/CUDAGuard.h>      // becomes <c10/hip/HIPGuard.h>
```

Classes and functions, such as `at::cuda::getCurrentCUDAStream`, keep their names from PyTorch 2.11
on. The rule is quiet in an extension, whose build renames all this, unless `--torch` is given.",
    check,
};

/// The folders of PyTorch's GPU headers, for CUDA and for ROCm.
const FOLDERS: &[[&str; 2]] = &[
    ["ATen/cuda/", "ATen/hip/"],
    ["ATen/native/cuda/", "ATen/native/hip/"],
    ["ATen/native/quantized/cuda/", "ATen/native/quantized/hip/"],
    ["ATen/native/sparse/cuda/", "ATen/native/sparse/hip/"],
    ["c10/cuda/", "c10/hip/"],
    ["THC/", "THH/"],
];

/// What changes in the name of a file there.
const WORDS: &[[&str; 2]] = &[["CUDA", "HIP"], ["cuda", "hip"], ["THC", "THH"]];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for include in context.file.system_includes() {
        let Some(hip) = other_path(&include.path, 0) else { continue };
        let fix = rename(include, &hip).or_translated(Translation::header(&include.path, &hip));
        let message = format!("`{}` is `{hip}` in PyTorch for ROCm", include.path);
        let finding = Finding::new(context.rename_severity(), include.path_span, message);
        findings.push(finding.with_fix(fix));
    }
    let is_test = |offset| context.source.directive_at(offset).is_some_and(|line| line.is_test());
    for name in context.uses("USE_CUDA").filter(|name| is_test(name.span().start)) {
        if context.is_for_torch || context.includes_any(is_torchs) {
            let message = "`USE_CUDA` is `USE_ROCM` in PyTorch for ROCm";
            let finding = Finding::new(context.rename_severity(), name.span(), message);
            findings.push(finding.with_fix(Fix::rename(name.span(), "USE_ROCM")));
        }
    }
}

/// The fix for an include of one of the headers for ROCm, on the way back.
pub(in crate::rules) fn to_cuda(include: &Include) -> Option<Fix> {
    // These stand in for the classes that PyTorch renamed before 2.11, and have no twin.
    let path = other_path(&include.path, 1).filter(|_| !include.path.contains("Masquerading"))?;
    Some(rename(include, &path))
}

/// Whether this is the path of a header of PyTorch's.
pub(crate) fn is_torchs(path: &str) -> bool {
    ["torch/", "ATen/", "c10/", "THC/", "THH/"].iter().any(|folder| path.starts_with(folder))
}

/// The path for the other vendor, from the one in this column of the tables.
fn other_path(path: &str, from: usize) -> Option<String> {
    let (folders, rest) =
        FOLDERS.iter().find_map(|row| Some((row, path.strip_prefix(row[from])?)))?;
    let rest =
        WORDS.iter().fold(rest.to_owned(), |rest, row| rest.replace(row[from], row[1 - from]));
    Some(format!("{}{rest}", folders[1 - from]))
}

fn rename(include: &Include, path: &str) -> Fix {
    Fix::rename(Span::new(include.path_span.start + 1, include.path_span.end - 1), path)
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, check_untouched};
    use crate::unit::Vendor;

    #[test]
    fn headers_move_and_come_back() {
        let cuda = "#include <ATen/cuda/CUDAContext.h>\n#include \"THC/THCAtomics.cuh\"\n\
            #include <ATen/cuda/PhiloxCudaState.h>\n#include <c10/cuda/impl/cuda_cmake_macros.h>\n";
        let hip = "#include <ATen/hip/HIPContext.h>\n#include \"THH/THHAtomics.cuh\"\n\
            #include <ATen/hip/PhiloxCudaState.h>\n#include <c10/hip/impl/hip_cmake_macros.h>\n";
        check_port(cuda, hip);
        case(hip).towards(Vendor::Nvidia).check_port(cuda);
    }

    #[test]
    fn classes_and_other_headers_keep_their_names() {
        check_untouched(
            "#include <torch/csrc/cuda/Stream.h>\n#include <ATen/CUDAFunctions.h>\n\
             void f() { c10::cuda::CUDAGuard guard(0); C10_CUDA_CHECK(g(at::cuda::getCurrentCUDAStream())); }",
        );
    }

    #[test]
    fn the_switch_is_pytorchs_only_beside_its_headers() {
        check_port(
            "#include <ATen/ATen.h>\n#ifdef USE_CUDA\nint a;\n#endif\n",
            "#include <ATen/ATen.h>\n#ifdef USE_ROCM\nint a;\n#endif\n",
        );
        check_untouched("#ifdef USE_CUDA\nint a;\n#endif\n");
    }
}
