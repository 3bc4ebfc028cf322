use crate::api;
use crate::compat;
use crate::rules::cuda_include::removable_line;
use crate::rules::{Context, Finding, Fix, Need, Rule, torch_name};
use crate::text::{Edit, Span};

pub(super) const RULE: Rule = Rule {
    name: "hip-include",
    summary: "An include of a HIP header",
    page: "The fix writes CUDA's header.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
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
            Finding::hint(include.path_span, format!("`{}` is HIP's", include.path)).with_fix(fix),
        );
    }
}

/// Whether names of the compatibility header are left that CUDA has no spelling for.
fn keeps_compat_names(context: &Context) -> bool {
    context.source.names().any(|name| {
        (name.starts_with("cuhip_") || name.starts_with("CUHIP_"))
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
}
