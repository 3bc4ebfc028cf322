use crate::api;
use crate::rules::switch_case::for_nvidia_only;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Symbol, body_around, statement_around};
use crate::syntax::{Call, Run, Token};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "advisory-call",
    summary: "A call that only advises, and that the target HIP lacks",
    page: "\
Some calls change no result that a program can count on: they name a stream for the profiler, say
how a graphics resource will be used, tune a cache, or allow cuBLAS to round to TF32. Where the target
HIP lacks the function, or the option that it sets, the fix keeps the statement for NVIDIA alone.

```cpp
#ifndef __HIP_PLATFORM_AMD__   // added
nvtxNameCudaStreamA(stream, \"copies\");
#endif
```

On AMD the profile then has no such name, the resource is mapped for reading and writing, and hipBLAS
computes in full precision, which may be slower. A call whose result is kept gets no fix.",
    check,
};

/// The start of a function's name, and what AMD goes without.
const ADVISORY: &[(&str, &str)] = &[
    ("nvtxName", "the profile will not show this name"),
    ("cudaGraphicsResourceSetMapFlags", "the resource is mapped for reading and writing"),
    ("cuGraphicsResourceSetMapFlags", "the resource is mapped for reading and writing"),
    ("cublasSetMathMode", "hipBLAS computes in full precision"),
    ("cublasSetSmCountTarget", WHOLE_GPU),
    ("cudaCtxResetPersistingL2Cache", NO_PERSISTENCE),
    ("cuCtxResetPersistingL2Cache", NO_PERSISTENCE),
    ("cuFuncSetCacheConfig", FIXED_CACHE),
    ("cuFuncSetSharedMemConfig", FIXED_CACHE),
];

/// The start of a constant's name, and what AMD goes without where a call sets that option.
const OPTIONS: &[(&str, &str)] = &[
    ("cudaLimitPersistingL2CacheSize", NO_PERSISTENCE),
    ("CU_LIMIT_PERSISTING_L2_CACHE_SIZE", NO_PERSISTENCE),
    ("cudaLimitMaxL2FetchGranularity", "the GPU chooses how much it fetches"),
    ("CU_LIMIT_MAX_L2_FETCH_GRANULARITY", "the GPU chooses how much it fetches"),
    ("cudaSharedmemCarveout", FIXED_CACHE),
    ("CUBLASLT_MATMUL_DESC_FAST_ACCUM", "hipBLASLt sums in full precision"),
    ("CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET", WHOLE_GPU),
    (SCALE_TYPE, "the descriptor has the same type, which it was created with"),
];

/// It changes nothing only where it [repeats the type](repeats_scale_type).
const SCALE_TYPE: &str = "CUBLASLT_MATMUL_DESC_SCALE_TYPE";

const NO_PERSISTENCE: &str = "no part of the L2 cache is set aside";
const FIXED_CACHE: &str = "the cache and shared memory keep their fixed sizes";
const WHOLE_GPU: &str = "the library tunes for the whole GPU";

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    for name in source.toolkit_names() {
        let Some(loss) = loss_without(context, name) else { continue };
        for (whole, edits) in context.uses(name).filter_map(guard) {
            let message = format!(
                "HIP {} has no `{name}`, which only advises: without it {loss}",
                context.target.version()
            );
            let fix = Fix::safe("Keep it for NVIDIA alone", edits).for_both_vendors();
            findings.push(Finding::warning(whole, message).with_fix(fix));
        }
    }
}

/// Whether this rule's fix takes out the statement that the token is in.
pub(in crate::rules) fn guards(context: &Context, token: Token) -> bool {
    // The declaration of a mode goes with the statement behind it.
    let statement = statement_around(token);
    let next = statement.last().and_then(Token::next).map(statement_around);
    statement.iter().chain(next.into_iter().flat_map(Run::iter)).any(|name| {
        loss_without(context, name.text()).is_some()
            && guard(name).is_some_and(|(whole, _)| whole.covers(token.span()))
    })
}

fn loss_without(context: &Context, name: &str) -> Option<&'static str> {
    let entry = api::by_cuda(name)?;
    let (_, loss) = ADVISORY.iter().chain(OPTIONS).find(|row| name.starts_with(row.0))?;
    entry.partner(context.target).name().is_none().then_some(*loss)
}

/// The statement around an advisory function or option, and the edits that guard it.
fn guard(name: Token) -> Option<(Span, [Edit; 2])> {
    let source = name.source();
    // These modes forbid something, where the others only allow.
    let is_strict = source.mentions("CUBLAS_PEDANTIC_MATH")
        || source.mentions("CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION");
    if is_strict && name.is("cublasSetMathMode") {
        return None;
    }
    let is_setter = |callee: &Token| {
        api::by_cuda(callee.text()).or(api::by_hip(callee.text())).is_some()
            && callee.text().contains("Set")
    };
    let callee = match name.call() {
        Some(_) => name,
        None => name.enclosing()?.previous().filter(is_setter)?,
    };
    if name.is(SCALE_TYPE) && !repeats_scale_type(&callee.call()?).unwrap_or(false) {
        return None;
    }
    let statement = lone_statement(callee)?;
    let whole = mode_declaration(statement).unwrap_or(statement).span().to(statement.span());
    Some((whole, for_nvidia_only(source, whole)?))
}

/// Whether the same function creates the descriptor, and always with the type that this call sets.
fn repeats_scale_type(setter: &Call) -> Option<bool> {
    let &[descriptor, _, address, _] = &setter.arguments[..] else { return None };
    let declared = address.last()?.resolve()?.name;
    let variable = Symbol::declared_by(setter.name.source().token_at(declared.start)?)?;
    let is_set_once =
        variable.is_local() && variable.uses().all(|it| setter.span().covers(it.span()));
    // Either may have been ported already.
    let precision = |value: Run| Some(value.only()?.text().split_once("_R_")?.1.to_owned());
    let wanted = precision(variable.initialiser()?)?;

    let body = body_around(setter.name)?.iter();
    let creations =
        body.filter(|it| it.text().ends_with("LtMatmulDescCreate")).filter_map(Token::call);
    let mut types = creations
        .filter_map(|call| match call.arguments[..] {
            [created, _, scale] if created.skip(1).text() == descriptor.text() => {
                Some(precision(scale))
            }
            _ => None,
        })
        .peekable();
    Some(is_set_once && types.peek().is_some() && types.all(|it| it.as_ref() == Some(&wanted)))
}

/// The statement, if it is this call and at most a check of its result, and has no side effects.
pub(in crate::rules) fn lone_statement(name: Token<'_>) -> Option<Run<'_>> {
    let call = name.call().filter(|_| !name.in_directive())?;
    let check = name
        .preceded_by("(")
        .and_then(Token::previous)
        .filter(|check| check.is_identifier())
        .and_then(Token::call);
    let (first, close) = check.map_or((name, call.close), |check| (check.name, check.close));
    let statement = first.through(close.followed_by(";")?);
    let has_effect =
        statement.iter().any(|token| token.is_any(&["=", "++", "--"]) || token.in_directive());
    (matches!(first.previous_text(), ";" | "{" | "}") && !has_effect).then_some(statement)
}

/// A `cublasMath_t` that is declared right before the statement, and only for it.
fn mode_declaration(statement: Run<'_>) -> Option<Run<'_>> {
    let end = statement.first()?.preceded_by(";")?;
    let before = std::iter::successors(end.previous(), |token| token.previous());
    let declaration =
        before.take_while(|token| !token.is_any(&[";", "{", "}"])).last()?.through(end);
    let variable = declaration.iter().take(2).find(|word| word.is("cublasMath_t"))?.next()?;
    let block = variable.enclosing()?.inside()?.span();
    let both = declaration.span().to(statement.span());
    let mut uses = variable.source().occurrences_in(variable.text(), block);
    uses.all(|token| both.covers(token.span())).then_some(declaration)
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_port};

    #[test]
    fn a_lone_call_is_kept_for_nvidia() {
        for lines in [
            "  nvtxNameCudaStreamA(s, \"a\");\n",
            "  CHECK(hipDeviceSetLimit(cudaLimitPersistingL2CacheSize, n));\n",
            "  CHECK(cudaGraphicsResourceSetMapFlags(r, cudaGraphicsMapFlagsReadOnly));\n",
            "  cublasMath_t m = a ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;\n  cublasSetMathMode(h, m);\n",
        ] {
            let text = format!("void f() {{\n{lines}}}");
            check_port(
                &text,
                &format!("void f() {{\n#ifndef __HIP_PLATFORM_AMD__\n{lines}#endif\n}}"),
            );
            assert_eq!(case(&text).warnings(), [("advisory-call", lines.trim())]);
        }
    }

    #[test]
    fn a_call_that_matters_to_its_surroundings_stays() {
        for line in [
            "if (a)\n nvtxNameCudaStreamA(s, n);",
            "e = cublasSetMathMode(h, m);",
            "hipDeviceGetLimit(&n, cudaLimitPersistingL2CacheSize);",
            "cublasSetMathMode(h, CUBLAS_PEDANTIC_MATH);",
        ] {
            let text = format!("void f() {{\n{line}\n}}");
            check_port(&text, &text);
        }
    }

    #[test]
    fn a_scale_type_goes_only_if_it_repeats_that_of_the_descriptor() {
        for (created, rule) in [("HIP_R_32F", "advisory-call"), ("HIP_R_16F", "unsupported-name")] {
            let text = format!(
                "void f() {{\nhipblasLtMatmulDescCreate(&d, c, {created});\nauto t = CUDA_R_32F;\n\
                 cublasLtMatmulDescSetAttribute(d, CUBLASLT_MATMUL_DESC_SCALE_TYPE, &t, sizeof t);\n}}"
            );
            let case = Case::new(&[("a.h", &text)], "");
            assert!(matches!(case.warnings()[..], [(found, _)] if found == rule), "{created}");
        }
    }

    #[test]
    fn a_hip_that_has_the_call_gets_it() {
        Case::new(&[("a.h", "void f() {\ncublasSetMathMode(h, m);\n}")], "")
            .check_port("void f() {\nhipblasSetMathMode(h, m);\n}");
    }
}
