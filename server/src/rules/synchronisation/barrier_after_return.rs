use crate::rules::{Context, Finding, Rule};
use crate::semantic::{Control, first_in_each_body, statement_around};
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "barrier-after-return",
    summary: "A barrier that some threads of the block never reach",
    page: "\
Some threads return, and the others go on to `__syncthreads()`. NVIDIA GPUs count a thread that has
exited as arrived, so CUDA code gets away with it. HIP does not define it: AMD's barrier counts
wavefronts, and a return can leave one with lanes missing. A return of whole 32-lane warps still
splits a 64-lane wavefront.

```cpp
if (i >= n) return;         // write instead: bool is_inside = i < n;
tile[threadIdx.x] = in[i];  //                if (is_inside) tile[threadIdx.x] = in[i];
__syncthreads();
```

Let every thread reach the barrier, and put the test around the work. Where the launch makes sure
that no thread returns, or that whole blocks do, silence the line.

A return that depends only on the block or on the kernel's arguments is not reported, nor is one of
whole 64-lane wavefronts.",
    check,
};

const BARRIERS: &[&str] =
    &["__syncthreads", "__syncthreads_and", "__syncthreads_or", "__syncthreads_count"];

/// How many of the statements around a return, and of the barriers behind it, are looked at.
const MOST_LOOKED_AT: usize = 64;

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let (semantics, barriers) = (context.semantics(), context.uses_of(BARRIERS));
    let before = |offset| barriers.partition_point(|barrier| barrier.span().start < offset);
    for (_, routine) in first_in_each_body(barriers.iter().copied()) {
        // Mending the first return makes a person look at the others.
        findings.extend(routine.returns().find_map(|exit| {
            let later = &barriers[before(exit.span().start)..before(routine.body.span().end)];
            // The conditions cost a parse, which a return behind the last barrier is not worth.
            later.first()?;
            let around = semantics.controls_around(exit).take(MOST_LOOKED_AT);
            let around = Vec::from_iter(around.filter(Control::is_if));
            let split = around.iter().rfind(|control| semantics.is_divergent(control.head))?;
            let barrier = later.iter().take(MOST_LOOKED_AT).find(|&&barrier| {
                !semantics.are_in_different_branches(exit, barrier)
                    && !around.iter().any(|control| ends_before(control, exit, barrier))
            })?;
            let message = "some threads return here while others go on to a barrier, which NVIDIA GPUs \
                           tolerate and HIP does not define; let every thread reach the barrier";
            let related = [
                context.related(context.source, split.head.span(), "this differs between threads"),
                context.related(context.source, barrier.span(), "the others wait here"),
            ];
            Some(Finding::warning(exit.span(), message).with_related(related.into_iter().flatten()))
        }));
    }
}

/// As in `if (a) { if (b) return; …; return; }`, where no thread of the branch goes on.
fn ends_before(control: &Control, exit: Token, barrier: Token) -> bool {
    let end = control.body.last().filter(|close| close.is("}")).and_then(Token::previous);
    let last = end.filter(|end| end.is(";")).and_then(|end| statement_around(end).first());
    control.has_in_body(exit)
        && !control.has_in_body(barrier)
        && last.is_some_and(|last| {
            last.is("return")
                && last.span() != exit.span()
                && matches!(last.previous_text(), ";" | "}")
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, kernel};

    #[test]
    fn a_return_by_thread_is_reported_once() {
        for text in [
            "int i = blockIdx.x * 256 + threadIdx.x; if (i >= n) return; if (!v[i]) return; __syncthreads();",
            "int w = 5; int used = blockDim.x / w * w; if (threadIdx.x >= used) return; __syncthreads();",
            "int row = threadIdx.x / 32; if (row < n) { f(); } else { return; } while (n--) __syncthreads();",
        ] {
            check_found(super::RULE, &kernel(text), &["return"]);
        }
    }

    #[test]
    fn macros_helpers_and_the_form_of_the_function_hide_nothing() {
        let body = |index| format!("{{ if ({index} >= n) return; __syncthreads(); }}");
        for text in [
            format!("#define TID threadIdx.x\n__global__ void k(int n) {}", body("TID")),
            format!("#define AT(i) (i + threadIdx.x)\n__global__ void k(int n) {}", body("AT(2)")),
            format!("int id() {{ return threadIdx.x; }}\nvoid f(int n) {}", body("id()")),
            format!("__global__ auto k(int n) -> void {}", body("threadIdx.x")),
            format!("void f(int i, int n) {}\n{}", body("i"), kernel("f(threadIdx.x, n);")),
        ] {
            check_found(super::RULE, &text, &["return"]);
        }
        let waves = kernel("if (TID >= 128) return; __syncthreads();");
        check_quiet(super::RULE, &format!("#define TID threadIdx.x\n{waves}"));
    }

    #[test]
    fn a_return_of_whole_blocks_or_waves_is_quiet() {
        for text in [
            "if (blockIdx.x >= n) return; __syncthreads();",
            "if (threadIdx.x < 128) return; __syncthreads();",
            "int w = 4; int used = blockDim.x / w * w; if (threadIdx.x >= used) return; __syncthreads();",
            "if (threadIdx.x / warpSize >= n) return; __syncthreads();",
            "int sum = block_sum(v[threadIdx.x]); if (sum == 0) return; __syncthreads();",
            "__shared__ int s; if (a) s = threadIdx.x; __syncthreads(); if (s) return; __syncthreads();",
            "{ int i = threadIdx.x; } int i = blockIdx.x; if (i > n) return; __syncthreads();",
        ] {
            check_quiet(super::RULE, &kernel(text));
        }
    }

    #[test]
    fn a_barrier_that_does_not_follow_is_quiet() {
        for text in [
            "__syncthreads(); if (threadIdx.x) return;",
            "if (n) { if (threadIdx.x) return; } else { __syncthreads(); }",
            "if (n) { if (threadIdx.x) return; f(); return; } __syncthreads();",
            "auto f = [&](int a) { if (threadIdx.x) return; }; __syncthreads();",
            "\n#if A\nif (threadIdx.x) return;\n#else\n__syncthreads();\n#endif\n",
        ] {
            check_quiet(super::RULE, &kernel(text));
        }
    }
}
