use super::operations::{OUR_SIZE, OperationKind};
use super::rewrite;
use crate::api::HipVersion;
use crate::compat::WarpStrategy;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::Semantics;
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "wavefront-size-constant",
    summary: "A wavefront size that newer HIP does not give at compile time",
    page: "\
From HIP 7.0 on, `warpSize` is no constant expression, so it cannot size an array or be a template
argument. From 7.2 on, `__AMDGCN_WAVEFRONT_SIZE` is not defined, and an `#if` on it silently takes
the other branch.

```cpp
__shared__ float partial[1024 / warpSize];   // reported for HIP 7
```

The fix writes `CUHIP_WARP_SIZE`, which `warp = \"native\"` makes the wavefront's size in device
code. Host code must ask the device.",
    check,
};

const OLD_MACROS: &[&str] = &["__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let version = context.target.version();
    let fix = |name: Token| Fix {
        safe: *context.warp == WarpStrategy::Native,
        ..Fix::rename(name.span(), OUR_SIZE).needing(rewrite::needs(OUR_SIZE, WarpStrategy::Native))
    };
    let sizes =
        context.warp_operations().filter(|at| at.kind == OperationKind::Size).map(|at| at.name);
    let sizes = sizes.filter(|name| version >= HipVersion::new(7, 0) && name.is("warpSize"));
    let must_be_constant = |name| {
        context.semantics().must_be_constant(name) || is_constant_for_includers(context, name)
    };
    for name in sizes.filter(|&name| must_be_constant(name) && !context.keeps_32_lanes()) {
        let message =
            format!("`warpSize` is no constant expression in HIP {version}. Use `{OUR_SIZE}`");
        let fix = fix(name);
        let finding = Finding { blocks: !fix.safe, ..Finding::warning(name.span(), message) };
        findings.push(finding.with_fix(fix));
    }
    let macros = OLD_MACROS.iter().flat_map(|name| context.uses(name));
    for name in macros.filter(|_| version >= HipVersion::new(7, 2)) {
        let message = format!(
            "HIP {version} does not define `{}`. Use `{OUR_SIZE}`, or test `__GFX9__`",
            name.text(),
        );
        findings.push(
            Finding::warning(name.span(), message).with_fix(Fix { safe: false, ..fix(name) }),
        );
    }
}

/// A header does not see the files that use its macros and constants, unless there is only one.
fn is_constant_for_includers(context: &Context, size: Token) -> bool {
    if size.is_in_function() && !size.in_directive() {
        return false;
    }
    let related = context.configuration.related_to_header();
    let sources = related.iter().map(|file| &*file.source).chain([context.source]);
    let with = |name: &str| sources.clone().filter(|source| source.mentions(name)).collect();
    !related.is_empty() && Semantics::new(with, |_| false).must_be_constant(size)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HIP, found, kernel};
    use super::RULE;
    use crate::rules::testing::Case;

    fn on(version: &str, body: &str) -> Case {
        let text = format!("{HIP}{}", kernel(body));
        Case::new(&[("a.h", &text)], &format!("hip_version = '{version}'"))
    }

    #[test]
    fn constant_expressions_get_the_headers_constant() {
        let body = |size| format!("__shared__ int a[1024 / {size}]; f<{size}>(warpSize);");
        let after = format!("{HIP}{}", kernel(&body("CUHIP_WARP_SIZE")));
        let ported = on("7.0", &body("warpSize")).ported();
        assert_eq!(ported.replace("#include \"cuhip_compat.h\"\n", ""), after);
        let old = "__AMDGCN_WAVEFRONT_SIZE";
        assert_eq!(found(&RULE, &on("7.2", &format!("f({old});"))), [old]);
    }

    #[test]
    fn a_macro_that_sizes_an_array_gets_it_too() {
        let text = |size| {
            format!("{HIP}#define LANES {size}\n{}", kernel("__shared__ int a[256 / LANES];"))
        };
        let ported = Case::new(&[("a.h", &text("warpSize"))], "hip_version = '7.0'").ported();
        assert_eq!(ported.replace("#include \"cuhip_compat.h\"\n", ""), text("CUHIP_WARP_SIZE"));
    }

    #[test]
    fn a_branch_for_amd_that_no_longer_builds_is_mended() {
        let text = |size| {
            let lanes = format!(
                "#ifdef __HIP_PLATFORM_AMD__\n#define LANES {size}\n#else\n#define LANES 32\n#endif\n"
            );
            format!("{HIP}{lanes}{}", kernel("__shared__ int a[256 / LANES];"))
        };
        let ported = Case::new(&[("a.h", &text("warpSize"))], "hip_version = '7.0'").ported();
        assert_eq!(ported.replace("#include \"cuhip_compat.h\"\n", ""), text("CUHIP_WARP_SIZE"));
    }

    #[test]
    fn a_headers_macro_is_mended_for_the_one_includer_that_needs_a_constant() {
        let header = format!("{HIP}#define LANES warpSize\n");
        let user = |body| format!("#include \"a.h\"\n{}", kernel(body));
        let (one, other) = (user("__shared__ int a[256 / LANES];"), user("f(LANES);"));
        let ported = |last: &str| {
            Case::new(
                &[("a.h", &header), ("b.hip", &other), ("c.hip", last)],
                "hip_version = '7.0'",
            )
            .ported()
        };
        assert!(ported(&one).ends_with("#define LANES CUHIP_WARP_SIZE\n"));
        assert_eq!(ported(&other), header);
    }

    #[test]
    fn older_hip_and_values_at_run_time_are_quiet() {
        let old = "constexpr int a = warpSize + __AMDGCN_WAVEFRONT_SIZE;";
        assert_eq!(found(&RULE, &on("6.4", old)), [""; 0]);
        let at_run_time = "__shared__ int a[4]; if (i < warpSize) a[i / warpSize] = 0;";
        assert_eq!(found(&RULE, &on("7.2", at_run_time)), [""; 0]);
    }
}
