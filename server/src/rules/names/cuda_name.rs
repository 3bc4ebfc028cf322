use crate::api::{self, Entry, Kind, Library, Partner};
use crate::rules::support::{compute_type, stand_ins::stand_in};
use crate::rules::{
    Context, Finding, Fix, Need, Rule, preprocessor::compiler_macro, preprocessor::version_test,
    signatures,
};
use crate::syntax::Token;
use crate::translation::{self, Translation};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "cuda-name",
    summary: "A CUDA name that HIP spells differently",
    page: "\
HIP has this function, type or constant under a name of its own. The fix renames it, and adapts the
call where HIP's signature differs: it spells out a default argument, casts a kernel to
`const void*`, casts a pointer whose `const` HIP's prototype lacks, or picks the function that matches
an overload. A call that HIP's function cannot take keeps its name, and gets a warning.

```cpp
cudaStreamWaitEvent(stream, done);   // becomes
hipStreamWaitEvent(stream, done, 0);
```

Comments, strings, members and names that the project declares are left alone. `[mappings]` in
`cuhip.toml` adds renames and overrides the built-in ones.

This is a hint in a CUDA file, and a warning in a file that is otherwise HIP. In a project with a HIP
layer of its own, only a name that the layer lacks is reported, as a warning. Add it to the layer, or
take the fix, which goes under a guard.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let mapped = context.mappings.keys().map(String::as_str);
    let unmapped = context.source.toolkit_names().filter(|&it| !context.mappings.contains_key(it));
    for name in mapped.chain(unmapped.map(|name| -> &str { name })) {
        if let Some(mapped) = context.mappings.get(name) {
            let uses = context.source.occurrences(name).filter(|_| mapped != name);
            findings.extend(uses.map(|token| {
                let fix = Fix::rename(token.span(), mapped).or_translated(as_macro(token, mapped));
                finding(context, token, fix)
            }));
        } else if let Some(entry) = api::by_cuda(name)
            && !version_test::MACROS.contains(&name)
            && !compiler_macro::handles(name)
        {
            let partners = [
                entry.partner(context.target),
                entry.partner_beside(Library::Blas, context.target),
            ]
            .map(Partner::name);
            let uses = toolkit_uses(context, entry);
            findings.extend(uses.filter_map(|token| of_toolkit(context, entry, partners, token)));
        }
    }
    for (cuda, hip) in [("cuda", "hip"), ("cuda_category", "hip_category")] {
        for token in context.uses(cuda).filter(|&token| is_thrust_backend(token)) {
            findings.push(finding(context, token, Fix::rename(token.span(), hip)));
        }
    }
}

/// The uses of a name that mean the toolkit's, and not a part of some other namespace.
pub(in crate::rules) fn toolkit_uses<'a>(
    context: &Context<'a>,
    entry: Entry,
) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let is_own_namespace = entry.kind == Kind::Namespace && {
        let files = context.files_with(entry.cuda);
        let mut opened = files
            .flat_map(|file| file.source.occurrences(entry.cuda))
            .filter(|&it| opens_namespace(it));
        // `namespace cub = hipcub;` serves HIP, where a `namespace cub {` may only add to CUB.
        let is_alias_for_hip = |name: Token| {
            name.followed_by("=").is_some_and(|sign| sign.next_text().starts_with("hip"))
        };
        opened.any(|name| {
            is_alias_for_hip(name) || !context.includes_any(|path| path.contains("cub"))
        })
    };
    context.uses(entry.cuda).filter(move |&token| {
        token.qualifier().is_none_or(|name| name.previous_text() == "define")
            && (entry.kind != Kind::Namespace || !is_own_namespace && is_namespace(token))
    })
}

fn finding(context: &Context, token: Token, fix: Fix) -> Finding {
    let partner =
        fix.edits.iter().find(|edit| edit.span == token.span()).map_or("", |edit| &edit.text);
    let message = format!("`{}` is `{partner}` in HIP", token.text());
    Finding::new(context.rename_severity(), token.span(), message).with_fix(fix)
}

/// `partners` are the usual one, and the one for hipBLAS.
fn of_toolkit<'a>(
    context: &Context<'a>,
    entry: Entry,
    partners: [Option<&'static str>; 2],
    token: Token<'a>,
) -> Option<Finding> {
    let precision =
        compute_type::of_constant(token).and_then(|it| it.partner(context.target).name());
    let partner = match partners {
        _ if precision.is_some() => precision?,
        [usual, Some(for_blas)] if usual != Some(for_blas) && goes_to_blas(context, token) => {
            for_blas
        }
        [Some(usual), _] => for_solver(context, entry, usual).unwrap_or(usual),
        [None, _] => stand_in(token)?.partner(context.target).name()?,
    };
    let adapted = token.call().filter(|_| entry.kind == Kind::Function);
    let adapted = adapted.map(|call| signatures::adapt(&call, entry, context)).unwrap_or_default();
    // The call keeps its name, and so its finding.
    if let Some(obstacle) = adapted.obstacle {
        let version = context.target.version();
        let message = format!("`{}` is `{partner}` in HIP {version}, which {obstacle}", entry.cuda);
        return Some(Finding::blocker(token.span(), message));
    }
    // This one is an alias in HIP, where CUDA's is the struct's own name.
    let as_tag = if partner == "hipGraphicsResource" { "_hipGraphicsResource" } else { partner };
    // A macro stands for every use, so it cannot be for a partner that suits only this one.
    let suits_all =
        partners[0].map_or(entry.cuda.starts_with("cudaGraphics"), |usual| usual == partner);
    let translation = match adapted.name.is_none() && adapted.edits.is_empty() {
        true => as_macro(token, as_tag).filter(|_| suits_all),
        false => Translation::call(entry.cuda, partner),
    };
    let written = if token.previous_text() == "struct" { as_tag } else { partner };
    let mut fix = Fix::rename(token.span(), adapted.name.unwrap_or(written));
    fix.edits.extend(adapted.edits);
    // CUDA's runtime has the rounding modes, and HIP keeps them with its narrowest floats.
    let is_narrow = |path: &str| path.ends_with("_fp4.h") || path.ends_with("_fp6.h");
    if partner.starts_with("hipRound") && !context.includes_any(is_narrow) {
        return Some(finding(context, token, fix.needing([Need::Include("hip/hip_fp4.h")])));
    }
    Some(finding(context, token, fix.needing(adapted.needs).or_translated(translation)))
}

/// The macro that can stand for a name, unless this is a place where macros are not expanded.
pub(in crate::rules) fn as_macro(name: Token, hip: &str) -> Option<Translation> {
    let before = name.preceded_by("(").unwrap_or(name).previous_text();
    let is_operand = name.in_directive()
        && matches!(before, "defined" | "ifdef" | "ifndef" | "define" | "undef");
    (!is_operand).then(|| Translation::new(translation::Kind::Name, name.text(), hip))
}

/// cuSOLVER takes cuBLAS's enumerations, and hipSOLVER has its own.
fn for_solver(context: &Context, entry: Entry, partner: &str) -> Option<&'static str> {
    let includes = |library: &str| context.includes_any(|path| path.contains(library));
    if entry.library != Library::Blas
        || entry.kind == Kind::Function
        || !includes("solver")
        || includes("blas")
    {
        return None;
    }
    let own =
        api::hip_name(&partner.replace("hipblas", "hipsolver").replace("HIPBLAS", "HIPSOLVER"))?;
    context.target.has(own.name).then_some(own.name)
}

/// Whether a data type is meant for cuBLAS: by the call around it, else by the file's includes.
fn goes_to_blas(context: &Context, token: Token) -> bool {
    let mut callees =
        std::iter::successors(token.enclosing(), |open| open.enclosing()).filter_map(|open| {
            api::by_cuda(open.previous_text()).or_else(|| api::by_hip(open.previous_text()))
        });
    match callees.next() {
        Some(callee) => matches!(callee.library, Library::Blas | Library::BlasLt),
        None => {
            let includes = |library: &str| context.includes_any(|path| path.contains(library));
            includes("blas") && !includes("sparse") && !includes("solver")
        }
    }
}

fn is_namespace(token: Token) -> bool {
    let is_aliased = token
        .preceded_by("=")
        .and_then(Token::previous)
        .is_some_and(|alias| alias.previous_text() == "namespace");
    token.next_text() == "::"
        || is_aliased
        || token.previous_text() == "namespace" && token.next_text() != "="
}

fn opens_namespace(token: Token) -> bool {
    token.previous_text() == "namespace" && matches!(token.next_text(), "{" | "=")
}

/// The `cuda` of `thrust::cuda::par` and `thrust::system::cuda::vector`.
fn is_thrust_backend(token: Token) -> bool {
    let outer = token
        .qualifier()
        .and_then(|name| if name.is("system") { name.qualifier() } else { Some(name) });
    outer.is_some_and(|name| name.is("thrust"))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_port, check_untouched};

    #[test]
    fn code_macros_and_all_branches_are_renamed() {
        check_port(
            "#define F(p) ::cudaFree(p)\n#if 0\ncudaError_t e = cudaSuccess;\n#endif",
            "#define F(p) ::hipFree(p)\n#if 0\nhipError_t e = hipSuccess;\n#endif",
        );
    }

    #[test]
    fn text_members_and_other_namespaces_stay() {
        check_untouched(
            "// cudaFree\nauto s = R\"(cudaFree)\"; int a = api->cudaFree(p) + my::cudaFree(p);",
        );
        check_untouched("#error cudaFree is needed\n#define M(cudaFree) cudaFree\nint cub;");
    }

    #[test]
    fn a_name_of_the_project_stays_in_its_scope_only() {
        check_untouched("struct cuComplex { float r; };\ncuComplex z;");
        check_port(
            "void f(int cudaSuccess) { g(cudaSuccess); }\nvoid h() { g(cudaSuccess); }",
            "void f(int cudaSuccess) { g(cudaSuccess); }\nvoid h() { g(hipSuccess); }",
        );
        check_port(
            "namespace n { void cudaFree(int p) { ::cudaFree(p); } void f() { cudaFree(1); } }\nvoid g() { cudaFree(p); }",
            "namespace n { void cudaFree(int p) { ::hipFree(p); } void f() { cudaFree(1); } }\nvoid g() { hipFree(p); }",
        );
        check_port(
            "struct P { void cudaFree(); void f(); };\nvoid P::f() { cudaFree(); }\nvoid g() { cudaFree(p); }",
            "struct P { void cudaFree(); void f(); };\nvoid P::f() { cudaFree(); }\nvoid g() { hipFree(p); }",
        );
    }

    #[test]
    fn a_name_of_the_project_stays_across_its_files() {
        let (own, user) = ("struct cuComplex { float r; };", "cuComplex z;");
        let main = "#include \"own.h\"\n#include \"user.h\"\ncuComplex w;";
        Case::new(&[("main.cpp", main), ("own.h", own), ("user.h", user)], "").check_port(main);
        Case::new(&[("user.h", user), ("main.cpp", main), ("own.h", own)], "").check_port(user);
        Case::new(&[("user.h", user), ("own.h", own)], "").check_port("hipComplex z;");
    }

    #[test]
    fn stand_ins_for_the_toolkit_are_renamed_with_it() {
        check_port(
            "typedef struct CUstream_st* cudaStream_t;",
            "typedef struct ihipStream_t* hipStream_t;",
        );
        check_port(
            "#ifndef GPU\ntypedef int cudaStream_t;\n#endif\ncudaStream_t s;",
            "#ifndef GPU\ntypedef int hipStream_t;\n#endif\nhipStream_t s;",
        );
        check_untouched(
            "#ifdef USE_HIP\n#define cudaFree hipFree\n#endif\nvoid f() { cudaFree(p); }",
        );
    }

    #[test]
    fn an_unfinished_line_before_a_call_costs_nothing() {
        check_port("void f() {\n  flo\n  cudaFree(p);\n}", "void f() {\n  flo\n  hipFree(p);\n}");
    }

    #[test]
    fn code_for_nvidia_alone_stays() {
        check_untouched(
            "#ifdef __HIP_PLATFORM_NVIDIA__\n#include <cuda.h>\ncudaStream_t s;\n#endif",
        );
    }

    #[test]
    fn hipsolver_gets_its_own_enumerations() {
        check_port(
            "#include <cusolverDn.h>\ncublasFillMode_t m = CUBLAS_FILL_MODE_LOWER;",
            "#include <hipsolver/hipsolver.h>\nhipsolverFillMode_t m = HIPSOLVER_FILL_MODE_LOWER;",
        );
    }

    #[test]
    fn graphics_names_follow_their_use() {
        check_port(
            "struct cudaGraphicsResource* r;\nint a = cudaGraphicsGLRegisterBuffer(&r, 1, cudaGraphicsMapFlagsNone);",
            "struct _hipGraphicsResource* r;\nint a = hipGraphicsGLRegisterBuffer(&r, 1, hipGraphicsRegisterFlagsNone);",
        );
    }

    #[test]
    fn namespaces_are_renamed() {
        check_port(
            "using namespace cub; auto p = thrust::cuda::par; cub::Sum s;",
            "using namespace hipcub; auto p = thrust::hip::par; hipcub::Sum s;",
        );
    }

    #[test]
    fn mappings_add_and_override() {
        let config = "[mappings]\nmyCuda = 'myHip'\ncudaFree = 'cudaFree'";
        Case::new(&[("a.h", "int a = myCuda(cudaFree, cudaSuccess);")], config)
            .check_port("int a = myHip(cudaFree, hipSuccess);");
    }

    #[test]
    fn only_a_leftover_in_hip_is_a_warning() {
        assert_eq!(case("void f() { hipFree(a); cudaFree(b); }").warnings(), []);
        let hip = "void f() { hipFree(a); hipFree(b); hipFree(c); hipFree(d); cudaFree(e); }";
        assert_eq!(case(hip).warnings(), [("cuda-name", "cudaFree")]);
    }
}
