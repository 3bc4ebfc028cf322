use super::library_stand_in;
use crate::api::{self, HeaderPort, HipVersion};
use crate::rules::{Context, Finding, Rule, names::standard_library};
use crate::syntax::{Include, Source};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unsupported-header",
    summary: "An NVIDIA library that HIP has no header for",
    page: "\
This library has no drop-in partner in the target HIP, so its calls have to be rewritten. The
message names what AMD offers in its place: MIOpen for cuDNN, Composable Kernel for CUTLASS,
libhipcxx for the rest of libcu++.

To keep one source for both vendors, put the include and its users under
`#ifndef __HIP_PLATFORM_AMD__`.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let version = context.target.version();
    for include in context.file.system_includes() {
        let is_for = |path: &str, bits| {
            path == format!("cuda_{bits}.h") || path == format!("hip/hip_{bits}.h")
        };
        if is_for(&include.path, "fp6")
            && version == HipVersion::new(7, 2)
            && context.includes_any(|path| is_for(path, "fp4"))
        {
            let message = "HIP 7.2's headers for 4-bit and 6-bit floats define the same functions; include only one of them";
            findings.push(Finding::blocker(include.path_span, message));
        }
        if let Some(HeaderPort::Unsupported { alternative }) =
            api::cuda_header(&include.path, context.target)
            && !context.mappings.contains_key(&include.path)
            && library_stand_in::for_header(&include.path).is_none()
            && standard_library::standard_header(&include.path).is_none()
        {
            let advice = alternative
                .map_or("AMD has nothing like it".to_owned(), |other| format!("use {other}"));
            let message = format!("HIP {version} has no `{}`; {advice}", include.path);
            let blocks = !is_asked_for_first(context.source, include);
            findings.push(Finding { blocks, ..Finding::warning(include.path_span, message) });
        }
    }
}

/// Behind `#if __has_include(<it>)`, a missing header costs a feature and not the build.
fn is_asked_for_first(source: &Source, include: &Include) -> bool {
    source.branches_at(include.span.start).any(|(conditional, index)| {
        let test = &source.text()[conditional.branches[index].directive.span];
        test.contains("__has_include") && test.contains(&include.path)
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_untouched};

    #[test]
    fn the_alternative_is_named() {
        assert_eq!(
            case("#include <cudnn.h>").findings()[0].message,
            "HIP 5.7 has no `cudnn.h`; use MIOpen"
        );
    }

    #[test]
    fn a_header_that_is_asked_for_first_stops_no_build() {
        let blocks =
            |test| case(&format!("#if {test}\n#include <nvml.h>\n#endif")).findings()[0].blocks;
        assert!(!blocks("__has_include(<nvml.h>)"));
        assert!(blocks("__has_include(<other.h>)"));
    }

    #[test]
    fn two_headers_that_clash_are_reported() {
        let both = Case::new(&[("a.h", "#include <cuda_fp4.h>\n#include <cuda_fp6.h>")], "");
        assert_eq!(both.warnings(), [("unsupported-header", "<cuda_fp6.h>")]);
    }

    #[test]
    fn guarded_and_own_headers_are_not_reported() {
        check_untouched("#ifndef __HIP_PLATFORM_AMD__\n#include <nvml.h>\n#endif");
        assert_eq!(Case::new(&[("a.h", "#include \"mma.h\""), ("mma.h", "")], "").warnings(), []);
    }
}
