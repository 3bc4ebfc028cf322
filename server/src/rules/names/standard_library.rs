use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::{Include, Token};
use crate::text::{Edit, Span};
use crate::translation::Translation;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "cuda-std",
    summary: "A use of `cuda::std` that the standard library can serve",
    page: "\
hipcc lets device code call any `constexpr` function, so the standard library's traits, limits,
tuples and arrays work on the GPU. The fix uses them in place of libcu++.

```cpp
#include <cuda/std/limits>                  // becomes <limits>
cuda::std::numeric_limits<float>::max()     // becomes std::numeric_limits<float>::max()
```

Atomics, barriers and clocks have no such form, and are reported as `unsupported-feature`.",
    check,
};

const HEADERS: &[&str] = &[
    "array",
    "bit",
    "cassert",
    "cfloat",
    "climits",
    "cmath",
    "complex",
    "concepts",
    "cstddef",
    "cstdint",
    "cstdlib",
    "functional",
    "initializer_list",
    "iterator",
    "limits",
    "optional",
    "ratio",
    "span",
    "tuple",
    "type_traits",
    "utility",
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for include in context.file.system_includes() {
        if let Some(header) = standard_header(&include.path) {
            let finding = Finding::hint(
                include.path_span,
                format!("`{}` is `{header}` in HIP", include.path),
            );
            let fix = Fix::rename(include.path_span, &format!("<{header}>"));
            findings.push(finding.with_fix(fix.or_translated(stand_in(include))));
        }
    }
    for member in cuda_members(context).filter(|&member| is_standard(member)) {
        let Some((std, cuda)) = member.qualifier().and_then(|std| Some((std, std.qualifier()?)))
        else {
            continue;
        };
        // `std::identity` is of C++20, which the project may not be built as.
        if let Some(close) =
            member.next().and_then(Token::partner).filter(|_| member.is("identity"))
        {
            let lambda = Edit::replace(
                cuda.span().to(close.span()),
                "[] __host__ __device__ (const auto& same) { return same; }",
            );
            let finding = Finding::hint(
                cuda.span().to(member.span()),
                "`cuda::std::identity` is a lambda in HIP",
            );
            findings.push(finding.with_fix(Fix::safe("Write a lambda", [lambda])));
            continue;
        }
        let fix = Fix::safe(
            "Use `std::`",
            [Edit::delete(Span::new(cuda.span().start, std.span().start))],
        )
        .or_translated(context.system_includes().iter().copied().find_map(stand_in));
        findings.push(
            Finding::hint(cuda.span().to(std.span()), "`cuda::std` is `std` in HIP").with_fix(fix),
        );
    }
}

/// The stand-in for a header of libcu++ also makes `cuda::std` a name for `std`.
fn stand_in(include: &Include) -> Option<Translation> {
    Translation::header(&include.path, standard_header(&include.path)?)
}

/// The standard header that can take the place of one of libcu++.
pub(in crate::rules) fn standard_header(path: &str) -> Option<&str> {
    path.strip_prefix("cuda/std/").filter(|name| HEADERS.contains(name))
}

/// The names behind `cuda::` and `cuda::std::`, where that is NVIDIA's namespace.
pub(in crate::rules) fn cuda_members<'a>(
    context: &Context<'a>,
) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let outermost = context.source.occurrences("cuda").filter(|name| name.qualifier().is_none());
    let mut members = outermost.filter_map(|name| name.followed_by("::")?.next()).peekable();
    let is_nvidias = members.peek().is_some()
        && context.includes_any(|path| {
            path.starts_with("cuda/")
                || path.starts_with("cuda_")
                    && (path.contains("pipeline") || path.contains("barrier"))
        });
    let is_own = |member: Token| member.source().declarations_of(member.text()).next().is_some();
    members.filter_map(move |member| match member.text() {
        "std" => member.followed_by("::")?.next(),
        _ => Some(member).filter(|&member| is_nvidias && !is_own(member)),
    })
}

pub(in crate::rules) fn is_standard(member: Token) -> bool {
    let needs_the_gpu = ["atomic", "barrier", "latch", "semaphore", "chrono", "memory_order"];
    member.qualifier().is_some_and(|name| name.is("std"))
        && !needs_the_gpu.iter().any(|word| member.text().contains(word))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port};

    #[test]
    fn traits_come_from_the_standard_library() {
        check_port(
            "#include <cuda/std/type_traits>\nbool b = ::cuda::std::is_same_v<A, B>;",
            "#include <type_traits>\nbool b = ::std::is_same_v<A, B>;",
        );
    }

    #[test]
    fn atomics_do_not() {
        let text = "cuda::std::atomic<int> a;";
        check_port(text, text);
        assert_eq!(case(text).warnings(), [("unsupported-feature", "atomic")]);
    }
}
