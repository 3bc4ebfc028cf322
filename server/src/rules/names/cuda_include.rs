use crate::api::{self, HeaderPort};
use crate::compat::{self, Piece};
use crate::rules::unsupported::library_stand_in;
use crate::rules::{Context, Finding, Fix, Need, RUNTIME_HEADER, Rule, names::implicit_include};
use crate::syntax::{Include, Source};
use crate::text::{Edit, Span, line_ending};
use crate::translation::{Kind, Translation};
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "cuda-include",
    summary: "An include of a CUDA header",
    page: "\
HIP's headers have other paths, and several of CUDA's share one of them. The fix replaces the path,
or removes the line where an earlier one already brings in all that it did.

```cpp
#include <cuda_runtime.h>               // becomes <hip/hip_runtime.h>
#include <device_launch_parameters.h>   // is removed
#include <cublas_v2.h>                  // becomes <hipblas/hipblas.h>
#include <mma.h>                        // gives way to cuhip_compat.h, as <cuda/atomic> does
```

A header of the project stays, even if it is named like one of the toolkit's. Above hipBLAS's
header the fix defines the macros that make it take HIP's data types, on versions that need one.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    let mut present: Vec<&str> = Vec::new();
    if implicit_include::runtime_comes_late(context).is_some() {
        present.push(RUNTIME_HEADER);
    }
    for (include, own) in context.file.includes() {
        if context.configuration.excludes(Vendor::Amd, source, include.span.start) {
            continue;
        }
        let path = match context.mappings.get(&include.path) {
            Some(mapped) => {
                let inside = Span::new(include.path_span.start + 1, include.path_span.end - 1);
                let message = format!("`{}` is `{mapped}` in HIP", include.path);
                let finding = Finding::new(context.rename_severity(), include.path_span, message);
                findings.extend(
                    (*mapped != include.path)
                        .then(|| finding.with_fix(Fix::rename(inside, mapped))),
                );
                continue;
            }
            None if own.is_some() => continue,
            None if let Some(piece) = library_stand_in::for_header(&include.path) => {
                findings.push(stood_in_for(context, include, piece));
                continue;
            }
            None => match hip_path(context, &include.path) {
                Some(hip) => {
                    findings.push(finding(context, include, hip, present.contains(&hip)));
                    hip
                }
                None => &include.path,
            },
        };
        if source.is_unconditional(include.span.start) {
            present.push(path);
        }
    }
}

/// The HIP header that takes the place of one of the toolkit's.
pub(in crate::rules) fn hip_path(context: &Context, cuda_path: &str) -> Option<&'static str> {
    match api::cuda_header(cuda_path, context.target)? {
        HeaderPort::Replace(hip) => Some(hip),
        HeaderPort::Drop => Some(RUNTIME_HEADER),
        HeaderPort::Same | HeaderPort::Unsupported { .. } => None,
    }
}

fn finding(context: &Context, include: &Include, hip: &'static str, is_present: bool) -> Finding {
    let source = context.source;
    let removal = removable_line(source, include).filter(|_| is_present);
    let fix = match removal {
        // Applied alone, this fix still has to leave the HIP header in the file.
        Some(line) => Fix::safe(format!("Remove it in favour of `<{hip}>`"), [Edit::delete(line)])
            .needing([Need::Include(hip)]),
        None => {
            let mut fix = Fix::rename(include.path_span, &format!("<{hip}>"));
            let end = line_ending(source.text(), include.span.start);
            fix.edits.extend(macros_before(context, hip).map(|name| {
                Edit::insert(
                    include.span.start,
                    format!("#ifndef {name}{end}#define {name}{end}#endif{end}"),
                )
            }));
            fix
        }
    };
    // Where HIP's bfloat16 cannot be computed with, the compatibility header has the type.
    let of_type = compat::piece_for("__nv_bfloat16")
        .filter(|piece| include.path.starts_with("cuda_bf16.h") && piece.needed_on(context.target));
    let fix = fix.needing(of_type.map(Need::Compat));
    let setting = |name| Translation::new(Kind::HeaderSetting, &include.path, name);
    let header = Translation::header(&include.path, hip);
    let settings = macros_before(context, hip).filter(|_| header.is_some()).map(setting);
    let fix = fix.or_translated(settings.chain(header.clone()));
    let message = format!("`{}` is `{hip}` in HIP", include.path);
    Finding::new(context.rename_severity(), include.path_span, message).with_fix(fix)
}

/// The compatibility header takes the place of this one.
fn stood_in_for(context: &Context, include: &Include, piece: Piece) -> Finding {
    let edit = match removable_line(context.source, include) {
        Some(line) => Edit::delete(line),
        None => Edit::replace(include.path_span, format!("<{RUNTIME_HEADER}>")),
    };
    let fix = Fix::safe(format!("Take it from `{}`", compat::FILE_NAME), [edit])
        .needing(library_stand_in::needs(context, piece))
        .or_translated(Translation::header(&include.path, RUNTIME_HEADER));
    let message = format!("HIP has no `{}`; `{}` can supply it", include.path, compat::FILE_NAME);
    let finding = Finding::new(context.rename_severity(), include.path_span, message).with_fix(fix);
    // rocWMMA's fragments span a wavefront, which suits only code that asks for its size.
    let offers_rocwmma = include.path == "mma.h" && context.source.mentions("warpSize");
    finding.with_fix(offers_rocwmma.then(|| {
        let end = line_ending(context.source.text(), include.span.start);
        let text =
            format!("<rocwmma/rocwmma.hpp>{end}namespace nvcuda {{ namespace wmma = rocwmma; }}");
        let title = "Use rocWMMA, for a project with `warp = \"native\"`";
        Fix::unsafe_to_apply(title, [Edit::replace(include.path_span, text)])
    }))
}

/// The macros that make a HIP header take the same types as its CUDA partner.
fn macros_before(context: &Context, hip: &str) -> impl Iterator<Item = &'static str> {
    let mut names = context.files().flat_map(|file| file.source.names());
    let takes_half = hip == "hipblas/hipblas.h" && names.any(|name| name.starts_with("cublasHgem"));
    api::macro_before_header(hip, context.target)
        .into_iter()
        .chain(takes_half.then_some("HIPBLAS_USE_HIP_HALF"))
}

/// The include's line, unless a comment shares it or the file ends on it.
pub(in crate::rules) fn removable_line(source: &Source, include: &Include) -> Option<Span> {
    let directive = Span::new(include.span.start, include.path_span.end);
    source.own_lines(directive).filter(|line| line.end > include.span.end)
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_port, check_untouched};

    #[test]
    fn headers_that_share_a_partner_become_one_line() {
        check_port(
            "#include \"cuda.h\"\n#include <cuda_runtime.h>\n#include <device_launch_parameters.h> // why\n",
            "#include <hip/hip_runtime.h>\n#include <hip/hip_runtime.h> // why\n",
        );
    }

    #[test]
    fn a_conditional_include_does_not_make_a_later_one_needless() {
        check_port(
            "#if A\n#include <cuda.h>\n#endif\n#include <cuda_runtime.h>\n",
            "#if A\n#include <hip/hip_runtime.h>\n#endif\n#include <hip/hip_runtime.h>\n",
        );
    }

    #[test]
    fn the_projects_headers_stay() {
        let main = "#include \"cuda.h\"\n";
        Case::new(&[("a.h", main), ("cuda.h", "int mine;")], "").check_port(main);
        check_untouched("#include <stdio.h>\n#include <thrust/sort.h>\n");
    }

    #[test]
    fn a_header_of_the_same_name_elsewhere_does_not_hide_the_toolkits() {
        Case::new(&[("a.h", "#include <cuda.h>\n"), ("util/cuda.h", "")], "")
            .check_port("#include <hip/hip_runtime.h>\n");
    }

    #[test]
    fn hipblas_is_told_to_take_half() {
        Case::new(&[("a.h", "#include <cublas_v2.h>\nauto f = cublasHgemm;")], "").check_port(
            "#ifndef HIPBLAS_USE_HIP_HALF\n#define HIPBLAS_USE_HIP_HALF\n#endif\n#include <hipblas/hipblas.h>\nauto f = hipblasHgemm;",
        );
    }

    #[test]
    fn mappings_rename_headers() {
        Case::new(&[("a.h", "#include \"gpu/nv.h\"\n")], "[mappings]\n'gpu/nv.h' = 'gpu/amd.h'")
            .check_port("#include \"gpu/amd.h\"\n");
    }
}
