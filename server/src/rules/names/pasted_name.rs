use crate::api;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::{Macro, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "pasted-name",
    summary: "A CUDA name that a macro builds with `##`",
    page: "\
The name is never written out, so no rename reaches it.

```cpp
#define GEMM(T) cublas##T##gemm  // becomes
#define GEMM(T) hipblas##T##gemm
```

The fix changes the prefix. It is safe, and the finding a hint, where the macro is in a source file
and each of its uses gives a name that differs in HIP by that prefix alone. Otherwise check each
use: `cudaMallocHost` is `hipHostMalloc`, and some names have no partner.

A macro that builds only the project's own names is not reported.",
    check,
};

/// The longer prefix comes first.
const PREFIXES: &[(&str, &str)] = &[
    ("cublas", "hipblas"),
    ("cufft", "hipfft"),
    ("curand", "hiprand"),
    ("cusolver", "hipsolver"),
    ("cusparse", "hipsparse"),
    ("nvrtc", "hiprtc"),
    ("cuda", "hip"),
    ("cu", "hip"),
    ("CUBLAS_", "HIPBLAS_"),
    ("CUFFT_", "HIPFFT_"),
    ("CURAND_", "HIPRAND_"),
    ("CUSOLVER_", "HIPSOLVER_"),
    ("CUSPARSE_", "HIPSPARSE_"),
    ("NVRTC_", "HIPRTC_"),
    ("CUDA_", "HIP_"),
    ("CU_", "HIP_"),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let lines = context.source.directives().iter();
    for definition in lines.filter_map(|line| context.source.macro_at(line.span.start)) {
        let stems = definition
            .body
            .iter()
            .filter(|stem| stem.next_text() == "##" && stem.previous_text() != "##");
        findings.extend(stems.filter_map(|stem| finding(context, definition, stem)));
    }
}

fn finding(context: &Context, definition: Macro, stem: Token) -> Option<Finding> {
    let (cuda, hip) = PREFIXES.iter().find(|(cuda, _)| stem.text().starts_with(cuda))?;
    if definition.parameters.is_some_and(|names| names.contains(stem.text())) || stem.is_member() {
        return None;
    }
    let uses =
        context.source.occurrences(definition.name.text()).filter(|&name| name != definition.name);
    let uses = uses.filter(|name| name.previous_text() != "undef");
    let built: Vec<Option<String>> = uses.map(|name| pasted(definition, stem, name)).collect();
    let is_toolkits = |name: &String| api::by_cuda(name).is_some();
    let is_unknown = built.is_empty() || built.iter().any(Option::is_none);
    // With no use to go by, only the toolkit's own way to start a name counts.
    let starts_names = || {
        *cuda != "cu"
            && !cuda.starts_with("CUDA")
            && !cuda.starts_with("CU_")
            && api::entries().any(|entry| entry.cuda.starts_with(stem.text()))
    };
    if !(built.iter().flatten().any(is_toolkits) || is_unknown && starts_names()) {
        return None;
    }
    let swapped = |name: &str| name.replacen(cuda, hip, 1);
    let keeps_rest = |name: &String| {
        api::by_cuda(name).and_then(|entry| entry.partner(context.target).name())
            == Some(&swapped(name))
    };
    let fix = Fix::rename(stem.span(), &swapped(stem.text()));
    let is_private = context.file.kind().is_some_and(|kind| !kind.is_header());
    let start = format!("this macro builds CUDA names from `{}`", stem.text());
    Some(match built.iter().flatten().find(|name| !keeps_rest(name)) {
        Some(name) => Finding::blocker(
            stem.span(),
            format!(
                "{start}, and HIP has no `{}` for `{name}`; write the names out",
                swapped(name)
            ),
        ),
        None if is_private && !is_unknown => {
            Finding::new(context.rename_severity(), stem.span(), start).with_fix(fix)
        }
        None => Finding::blocker(
            stem.span(),
            format!("{start}; check that HIP has each one with `{hip}` for `{cuda}`"),
        )
        .with_fix(Fix { safe: false, ..fix }),
    })
}

/// The name that one use of the macro builds; `None` if that is not plain to see.
fn pasted(definition: Macro, stem: Token, user: Token) -> Option<String> {
    let parameters = definition.parameters.map(|names| names.split_at_commas()).unwrap_or_default();
    let outer = user.source().macro_at(user.span().start).and_then(|outer| outer.parameters);
    let parts = std::iter::successors(Some(stem), |part| part.followed_by("##")?.next());
    let texts =
        parts.map(|part| match parameters.iter().position(|name| name.text() == part.text()) {
            None => Some(part.text()),
            Some(index) => {
                let argument = user.call()?.arguments.get(index)?.first()?.text();
                outer.is_none_or(|names| !names.contains(argument)).then_some(argument)
            }
        });
    texts.collect()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_found, check_port, check_quiet, check_unsafe_fix};

    #[test]
    fn a_prefix_is_ported_where_all_uses_are_known() {
        let text = |prefix| {
            format!(
                "#include <hip/hip_runtime.h>\n#define GPU(f) {prefix}##f\nvoid f() {{ GPU(Free)(p); }}\n#undef GPU\n"
            )
        };
        Case::new(&[("a.cpp", &text("cuda"))], "").check_port(&text("hip"));
    }

    #[test]
    fn unseen_uses_and_irregular_names_are_left_to_a_person() {
        check_unsafe_fix(
            super::RULE,
            "#define G(T) cublas ## T ## gemm",
            "#define G(T) hipblas ## T ## gemm",
        );
        let irregular = "#define GPU(f) cuda##f\nGPU(DeviceProp) p;";
        check_found(super::RULE, irregular, &["cuda"]);
        check_port(irregular, irregular);
    }

    #[test]
    fn the_projects_own_names_are_quiet() {
        check_quiet(
            super::RULE,
            "#define A(f) cuda##f\nvoid A(MyKernel)();\n#define B(f) cuda_timer_##f",
        );
        check_quiet(
            super::RULE,
            "#define C(cuda) cuda##1\n#define D(x) cur##x\n#define E(x) x##cuda",
        );
    }
}
