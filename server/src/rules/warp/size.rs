use super::operations::{OUR_SIZE, Operation, OperationKind};
use super::rewrite;
use crate::compat::WarpStrategy;
use crate::rules::{Context, Finding, Rule, Severity};
use crate::semantic::statement_around;
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-size",
    summary: "A warp size that must follow the project's 32-lane warps",
    page: "\
On a GPU with 64 lanes, `warpSize`, the host's `properties.warpSize`, the attribute of that name and
the default width of hipCUB's warp classes are all 64. In a project that keeps warps of 32 lanes
they would disagree with its shuffles and ballots. The fix writes `CUHIP_WARP_SIZE`, which is 32.

```cpp
int lane = threadIdx.x % warpSize;       // becomes threadIdx.x % CUHIP_WARP_SIZE
using Sum = cub::WarpReduce<float>;      // becomes WarpReduce<float, CUHIP_WARP_SIZE>
```

A size that is only printed stays. So does everything under `warp = \"native\"`, and in code that was
written for HIP.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let sizes = context.warp_operations().filter(|&operation| is_size(operation));
    // Nothing but this finding shows one that is left over, since it compiles.
    let is_left_over = context.warp_operations().any(Operation::is_ours);
    for operation in sizes.filter(|_| !context.is_for_wavefronts()) {
        let name = operation.name;
        let subject = match operation.kind {
            OperationKind::Collective(_) => format!("The default width of `{}`", name.text()),
            _ => format!("`{}`", name.text()),
        };
        let message = match *context.warp {
            WarpStrategy::Native => format!("{subject} is `{OUR_SIZE}` in HIP"),
            WarpStrategy::Lanes32 => format!(
                "{subject} is 64 on AMD's 64-lane GPUs, but this project keeps warps of 32 lanes: \
                 use `{OUR_SIZE}`"
            ),
        };
        let fix = rewrite::port(context, operation, *context.warp);
        let severity = match fix {
            None if !context.keeps_32_lanes() || !context.has_64_lanes() => continue,
            None => Severity::Warning,
            Some(_) if !context.has_64_lanes() => Severity::Hint,
            Some(_) if is_left_over => Severity::Warning,
            Some(_) => context.rename_severity(),
        };
        findings.push(Finding::new(severity, name.span(), message).with_fix(fix));
    }
}

pub(super) fn is_size(operation: Operation) -> bool {
    match operation.kind {
        OperationKind::Size => !operation.is_ours(),
        OperationKind::Property => !is_printed(operation.name),
        OperationKind::Attribute => operation.name.enclosing().is_some_and(|open| open.is("(")),
        OperationKind::Collective(_) => true,
        _ => false,
    }
}

fn is_printed(member: Token) -> bool {
    let callee = member.enclosing().filter(|open| open.is("(")).map_or("", Token::previous_text);
    callee.contains("print") && matches!(member.next_text(), "," | ")")
        || ["cout", "cerr"].iter().any(|stream| statement_around(member).contains(stream))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check_32, check_native, with};

    #[test]
    fn device_and_host_follow_32_lanes() {
        check_32(
            "void f(cudaDeviceProp* p) { g(warpSize, 2 * p[0].warpSize); printf(\"%d\", p->warpSize); }",
            "void f(hipDeviceProp_t* p) { g(CUHIP_WARP_SIZE, 2 * CUHIP_WARP_SIZE); printf(\"%d\", p->warpSize); }",
        );
        let text = "void f() { cudaDeviceGetAttribute(&w, cudaDevAttrWarpSize, 0); OK(cudaDeviceGetAttribute(p, cudaDevAttrWarpSize, d)); }";
        with("32", text).beyond_the_grammar().check_port(
            "void f() { w = CUHIP_WARP_SIZE; OK((*(p) = CUHIP_WARP_SIZE, hipSuccess)); }",
        );
    }

    #[test]
    fn default_widths_of_cub_are_spelled_out() {
        check_32(
            "cub::WarpScan<P<a, b>> a; V<cub::WarpReduce<int>> b; cub::WarpReduce<int, 8> c;",
            "hipcub::WarpScan<P<a, b>, CUHIP_WARP_SIZE> a; V<hipcub::WarpReduce<int, CUHIP_WARP_SIZE>> b; hipcub::WarpReduce<int, 8> c;",
        );
    }

    #[test]
    fn what_cannot_be_rewritten_is_reported() {
        let text = "cudaDeviceProp& get(); int a = get().warpSize; cub::WarpLoad<int, 4> b;";
        let expected = [("warp-size", "warpSize"), ("warp-size", "WarpLoad")];
        assert_eq!(with("32", text).warnings(), expected);
    }

    #[test]
    fn the_projects_own_names_and_native_code_stay() {
        for text in [
            "struct S { int warpSize; }; int f(S s) { return s.warpSize; }",
            "int f(int warpSize) { return warpSize; }",
            "template <class T> T WarpReduce(T v); int a = WarpReduce<int>(1);",
        ] {
            check_32(text, text);
        }
        check_native("int a = warpSize;", "int a = warpSize;");
    }
}
