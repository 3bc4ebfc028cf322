use crate::compat::{self, Piece};
use crate::rules::unsupported::library_stand_in;
use crate::rules::{Context, File, Finding, Fix, Need, Rule};
use crate::syntax::{Call, Include, Space, Token};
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

`value()` of an optional and `at()` of an array throw, which device code cannot. There they become
`cuhip_value` and `cuhip_at`, which stop the kernel instead.

`cuda::std::atomic` becomes `cuda::atomic`, which is the same with its default scope, and comes from
`cuhip_compat.h`. Barriers, semaphores and clocks of `cuda::std` are reported as `unsupported-feature`.",
    check,
};

const HEADERS: &[&str] = &[
    "algorithm",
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
    "cstring",
    "functional",
    "initializer_list",
    "iterator",
    "limits",
    "numbers",
    "numeric",
    "optional",
    "ratio",
    "span",
    "tuple",
    "type_traits",
    "utility",
    "variant",
    "version",
];

/// A header, its member that throws, how many arguments that takes, and what stands in for it.
const THROWING: &[(&str, &str, usize, &str)] =
    &[("optional", "value", 0, "cuhip_value"), ("array", "at", 1, "cuhip_at")];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for &(header, member, count, function) in THROWING {
        let calls = context.source.occurrences(member).filter(|name| name.is_member());
        let mut calls = calls
            .filter_map(Token::call)
            .filter(|call| {
                call.arguments.len() == count
                    && call.name.space().is_some_and(|it| it != Space::Host)
            })
            .peekable();
        // A member of the project's may be private, and so out of the function's reach.
        let is_own = |file: &File| file.source.functions_named(member).next().is_some();
        if calls.peek().is_some()
            && context.includes_any(|path| standard_header(path).unwrap_or(path) == header)
            && !context.files_declaring(member).any(is_own)
        {
            findings.extend(calls.filter_map(|call| without_throwing(&call, function)));
        }
    }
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
    // These are `using namespace cuda::std;` and aliases.
    let whole = context.source.occurrences("cuda").filter(|name| name.qualifier().is_none());
    for (cuda, std) in whole.filter_map(|it| Some((it, it.followed_by("::")?.followed_by("std")?)))
    {
        findings.extend((std.next_text() == ";").then(|| without_cuda(context, cuda, std)));
    }
    for member in cuda_members(context).filter(|&member| is_served(member)) {
        let Some((std, cuda)) = member.qualifier().and_then(|std| Some((std, std.qualifier()?)))
        else {
            continue;
        };
        if let Some(piece) = atomic_piece(member) {
            let edit = Edit::delete(Span::new(std.span().start, member.span().start));
            let message = format!("`cuda::std::{0}` is `cuda::{0}` in HIP", member.text());
            let fix = Fix::safe("Use `cuda::`", [edit]).needing([Need::Compat(piece)]);
            // In a single source, `cuda::std` is a name for `std`, which has the orders and no atomics for GPUs.
            let stand_in = context.system_includes().iter().copied().find_map(stand_in);
            let fix =
                fix.or_translated(stand_in.filter(|_| member.text().starts_with("memory_order")));
            findings.push(Finding::hint(cuda.span().to(member.span()), message).with_fix(fix));
            continue;
        }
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
        findings.push(without_cuda(context, cuda, std));
    }
}

fn without_cuda(context: &Context, cuda: Token, std: Token) -> Finding {
    let fix =
        Fix::safe("Use `std::`", [Edit::delete(Span::new(cuda.span().start, std.span().start))])
            .or_translated(context.system_includes().iter().copied().find_map(stand_in));
    Finding::hint(cuda.span().to(std.span()), "`cuda::std` is `std` in HIP").with_fix(fix)
}

/// The function calls the member of any other type, so the object's type need not be known.
fn without_throwing(call: &Call, function: &'static str) -> Option<Finding> {
    let access = call.name.previous()?;
    let star = if access.is("->") { "*" } else { "" };
    let edits = [
        Edit::insert(object_before(access)?.span().start, format!("{function}({star}")),
        Edit::replace(
            access.span().to(call.open.span()),
            if call.arguments.is_empty() { "" } else { ", " },
        ),
    ];
    let fix = Fix::safe(format!("Call `{function}`"), edits)
        .needing(compat::piece_for(function).map(Need::Compat));
    let message =
        format!("the standard library's `{}` throws, which device code cannot", call.name.text());
    Some(Finding::hint(call.name.span(), message).with_fix(fix))
}

/// The first token of what a `.` or a `->` is applied to.
fn object_before(access: Token) -> Option<Token> {
    let mut first = access.previous()?;
    loop {
        if first.is_any(&[")", "]"]) {
            let open = first.partner()?;
            first = match open.previous()? {
                before if before.is("]") || before.is(")") && open.is("[") => before,
                // That may be the end of template arguments, of a cast or of a condition.
                before if before.is_any(&[">", ">>", ")"]) => return None,
                before if before.is_identifier() && !before.is_any(&["return", "else", "do"]) => {
                    before
                }
                _ => return open.is("(").then_some(open),
            };
        } else if !first.is_identifier() {
            return None;
        } else if first.is_member() || first.previous_text() == "::" {
            first = first.previous()?.previous()?;
        } else {
            return Some(first);
        }
    }
}

/// The stand-in for a header of libcu++ also makes `cuda::std` a name for `std`.
fn stand_in(include: &Include) -> Option<Translation> {
    let is_atomic =
        include.path.starts_with("cuda/") && library_stand_in::for_header(&include.path).is_some();
    Translation::header(
        &include.path,
        standard_header(&include.path).or(is_atomic.then_some("atomic"))?,
    )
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
    // A port removes the includes that the compatibility header stands in for.
    let was_nvidias = members.peek().is_some()
        && context.files_with("thread_scope_system").any(File::is_compat_header);
    let is_known = |member: Token| {
        member.is_any(&["ptx", "device", "memcpy_async_tx"])
            || compat::piece_for(&format!("cuda::{}", member.text())).is_some()
    };
    let is_own = |member: Token| member.source().declarations_of(member.text()).next().is_some();
    members.filter_map(move |member| match member.text() {
        "std" => member.followed_by("::")?.next(),
        _ => Some(member)
            .filter(|&member| (is_nvidias || was_nvidias && is_known(member)) && !is_own(member)),
    })
}

/// Whether this rule ports a member of libcu++.
pub(in crate::rules) fn is_served(member: Token) -> bool {
    let needs_the_gpu = ["atomic", "barrier", "latch", "semaphore", "chrono"];
    member.qualifier().is_some_and(|name| name.is("std"))
        && (atomic_piece(member).is_some()
            || !needs_the_gpu.iter().any(|word| member.text().contains(word)))
}

fn atomic_piece(member: Token) -> Option<Piece> {
    let name = Some(member.text())
        .filter(|it| it.starts_with("atomic") || it.starts_with("memory_order"))?;
    compat::piece_for(&format!("cuda::{name}"))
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
    fn the_namespace_itself_is_renamed() {
        check_port(
            "#include <cuda/std/numeric>\nnamespace cstd = cuda::std;",
            "#include <numeric>\nnamespace cstd = std;",
        );
    }

    #[test]
    fn members_that_throw_are_not_called_on_the_device() {
        let text = |calls| {
            format!(
                "#include <array>\n#include <optional>\n__device__ int f() {{ return {calls}; }}\nint g() {{ return a.at(1); }}"
            )
        };
        let ported =
            case(&text("!s.get(1)[2].value() + p->at(i) + (*q).value() + m.at(1, 2)")).ported();
        let expected =
            text("!cuhip_value(s.get(1)[2]) + cuhip_at(*p, i) + cuhip_value((*q)) + m.at(1, 2)");
        assert_eq!(ported, format!("#include \"cuhip_compat.h\"\n{expected}"));
    }

    #[test]
    fn atomics_come_from_the_compatibility_header() {
        check_port(
            "#include <cuda/std/atomic>\nint f(cuda::std::atomic<int>& a) { return a.load(cuda::std::memory_order_relaxed); }",
            "int f(cuda::atomic<int>& a) { return a.load(cuda::memory_order_relaxed); }",
        );
    }

    #[test]
    fn barriers_have_no_port() {
        let text = "cuda::std::barrier<> a;";
        check_port(text, text);
        assert_eq!(case(text).warnings(), [("unsupported-feature", "barrier")]);
    }
}
