use crate::api;
use crate::compat;
use crate::rules::names::cuda_include::removable_line;
use crate::rules::names::standard_library;
use crate::rules::{Context, Finding, Fix, Need, Rule, names::torch_name, namespaces};
use crate::text::{Edit, Span};

pub(super) const RULE: Rule = Rule {
    name: "hip-include",
    summary: "An include of a HIP header",
    page: "The fix writes CUDA's header, and adds those that cooperative groups' reductions and scans need.",
    check,
};

/// CUDA's headers for what a port gets from HIP's one header of cooperative groups.
const GROUPS: &[(&str, &[&str])] = &[
    (
        "cooperative_groups/reduce.h",
        &["reduce", "plus", "less", "greater", "bit_and", "bit_or", "bit_xor"],
    ),
    ("cooperative_groups/scan.h", &["inclusive_scan", "exclusive_scan"]),
    ("cooperative_groups/memcpy_async.h", &["memcpy_async", "wait", "wait_prior"]),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    check_includes(context, findings);
    check_groups(context, findings);
}

fn check_groups(context: &Context, findings: &mut Vec<Finding>) {
    let members = namespaces::members(context, "cooperative_groups");
    for &(header, names) in GROUPS {
        let Some(first) = members.iter().find(|member| member.is_any(names)) else { continue };
        if !context.includes_any(|path| path == header) {
            let fix = Fix::safe(format!("Add `#include <{header}>`"), []);
            let message = format!("`{}` needs `<{header}>` in CUDA", first.text());
            let finding = Finding::hint(first.span(), message);
            findings.push(finding.with_fix(fix.needing([Need::Include(header)])));
        }
    }
}

fn check_includes(context: &Context, findings: &mut Vec<Finding>) {
    for (include, own) in context.file.includes() {
        let mapped = context.mappings.iter().find(|(_, hip)| **hip == include.path);
        let fix = if let Some((cuda, _)) = mapped {
            Fix::rename(Span::new(include.path_span.start + 1, include.path_span.end - 1), cuda)
        } else if include.path.ends_with(compat::FILE_NAME) && !keeps_compat_names(context) {
            let Some(line) = removable_line(context.source, include) else { continue };
            Fix::safe("Remove the include", [Edit::delete(line)])
        } else if let Some([first, others @ ..]) =
            api::hip_header(&include.path).filter(|_| own.is_none())
        {
            // A name of the driver's brings its own header.
            let needed = others.iter().filter(|&&other| other != "cuda.h");
            Fix::rename(include.path_span, &format!("<{first}>"))
                .needing(needed.map(|other| Need::Include(other)))
        } else if let Some(fix) = torch_name::to_cuda(include).filter(|_| own.is_none()) {
            fix
        } else {
            continue;
        };
        findings.push(
            Finding::hint(include.path_span, format!("`{}` is a HIP header", include.path))
                .with_fix(fix),
        );
    }
}

/// Whether names of the compatibility header are left that CUDA has no spelling for.
fn keeps_compat_names(context: &Context) -> bool {
    let has_cuda_member = standard_library::cuda_members(context).next().is_some();
    // The header includes libcu++ and `<mma.h>` for nvcc, where a port has removed their includes.
    let is_stood_in_for = |name: &str| {
        matches!(name, "nvcuda" | "wmma")
            || name.starts_with("__pipeline_")
            || name.starts_with("__mbarrier_")
    };
    has_cuda_member
        || context.source.names().any(|name| {
            is_stood_in_for(name)
                || (name.starts_with("cuhip_") || name.starts_with("CUHIP_"))
                    && super::warp_function::cuda_name(name).is_none()
        })
}

#[cfg(test)]
mod tests {
    use super::super::check_port;

    #[test]
    fn the_driver_header_comes_only_where_it_is_used() {
        check_port("#include <hip/hip_runtime.h>\n", "#include <cuda_runtime.h>\n");
        check_port(
            "#include <hip/hip_runtime.h>\nhipModule_t m;",
            "#include <cuda_runtime.h>\n#include <cuda.h>\nCUmodule m;",
        );
    }

    #[test]
    fn a_reduction_of_a_group_brings_its_header() {
        let code = "namespace cg = cooperative_groups;\nint a = cg::reduce(g, 1, cg::plus<int>());";
        check_port(
            &format!("#include <hip/hip_cooperative_groups.h>\n{code}"),
            &format!(
                "#include <cooperative_groups/reduce.h>\n#include <cooperative_groups.h>\n{code}"
            ),
        );
    }
}
