use rustc_hash::FxHashSet;

use crate::rules::statements::{Choice, brackets_around, choices, first_in_each_body, until};
use crate::rules::{Context, Finding, Rule};
use crate::syntax::{Meaning, Run, Source, Token, evaluate};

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

/// A limit that is worked out from `blockDim.x` is tried with this.
const USUAL_BLOCK_SIZE: i64 = 256;
const BARRIERS: &[&str] =
    &["__syncthreads", "__syncthreads_and", "__syncthreads_or", "__syncthreads_count"];
/// Any other call may give all threads the same value, as a reduction does.
const ARITHMETIC: &[&str] = &[
    "min", "max", "abs", "fabs", "fabsf", "__mul24", "__umul24", "__ldg", "int", "unsigned",
    "size_t",
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let barriers = context.uses_of(BARRIERS);
    for (_, body) in first_in_each_body(barriers.iter().copied()) {
        let before = |offset| barriers.partition_point(|barrier| barrier.span().start < offset);
        let barriers = barriers[before(body.span().start)..before(body.span().end)].iter().copied();
        let last_barrier = barriers.clone().next_back().map_or(0, |barrier| barrier.span().start);
        let early = body.iter().take_while(|token| token.span().start < last_barrier);
        let mut returns =
            early.filter(|&token| token.is("return") && leaves(token, body)).peekable();
        if returns.peek().is_none() {
            continue;
        }
        let choices = choices(body);
        let mut divergent = divergent(body, &choices);
        divergent.retain(|choice| !splits_between_waves(context, choice.condition));
        // Mending the first return makes a person look at the others.
        findings.extend(returns.find_map(|exit| {
            let split = divergent.iter().find(|choice| choice.controls(exit))?;
            let barrier = barriers.clone().find(|&barrier| follows(exit, barrier, &choices))?;
            let message = "some threads return here while others go on to a barrier, which NVIDIA GPUs \
                           tolerate and HIP does not define; let every thread reach the barrier";
            let related = [
                context.related(context.source, split.condition.span(), "this differs between threads"),
                context.related(context.source, barrier.span(), "the others wait here"),
            ];
            Some(Finding::warning(exit.span(), message).with_related(related.into_iter().flatten()))
        }));
    }
}

/// Whether a `return` is the function's own, and not that of a macro or a lambda in it.
fn leaves(exit: Token, body: Run) -> bool {
    let mut blocks = brackets_around(exit).take_while(|open| body.span().covers(open.span()));
    !exit.in_directive()
        && blocks.all(|open| match open.previous() {
            Some(close) if close.is(")") => close.partner().is_some_and(|head| {
                matches!(head.previous_text(), "if" | "constexpr" | "for" | "while" | "switch")
            }),
            before => {
                before.is_some_and(|before| before.is_any(&["else", "do", ";", "{", "}", ":"]))
            }
        })
}

/// Whether the barrier comes later, and not in another branch of an `if` or an `#if`.
fn follows(exit: Token, barrier: Token, choices: &[Choice]) -> bool {
    let (exit_at, barrier_at) = (exit.span().start, barrier.span().start);
    let is_apart = choices.iter().any(|choice| {
        choice.then.contains(exit_at) && choice.otherwise.is_some_and(|at| at.contains(barrier_at))
    });
    let is_compiled_apart = exit.source().branches_at(exit_at).any(|(conditional, branch)| {
        conditional.span.contains(barrier_at)
            && !conditional.branches[branch].body.contains(barrier_at)
    });
    // As in `if (a) { if (b) return; …; return; }`, where no thread of the branch goes on.
    let ends_anyway = choices.iter().filter(|choice| choice.then.contains(exit_at)).any(|choice| {
        let block = exit.source().tokens_in(choice.then).first().and_then(Token::inside);
        !choice.then.contains(barrier_at)
            && block.is_some_and(|block| {
                block.outermost().any(|other| {
                    other.is("return")
                        && other != exit
                        && matches!(other.previous_text(), ";" | "}")
                })
            })
    });
    exit_at < barrier_at && !is_apart && !is_compiled_apart && !ends_anyway
}

/// The choices whose conditions differ between threads. One pass in the order of the text keeps the
/// set of variables that do.
fn divergent<'a, 'b>(body: Run<'a>, choices: &'b [Choice<'a>]) -> Vec<&'b Choice<'a>> {
    let shared = body.iter().filter(|token| token.is("__shared__"));
    let shared: FxHashSet<&str> =
        shared.flat_map(|mark| until(mark, &[";"]).outermost()).map(Token::text).collect();
    let mut varying =
        FxHashSet::from_iter(["threadIdx", "hipThreadIdx_x", "hipThreadIdx_y", "hipThreadIdx_z"]);
    let mut waiting = choices.iter().peekable();
    let mut found = Vec::new();
    for token in body.iter() {
        if let Some(choice) =
            waiting.next_if(|choice| choice.condition.span().start <= token.span().start)
            && varies(choice.condition, &varying)
        {
            found.push(choice);
        }
        if token.is_any(&["=", "+=", "-="])
            && let Some(name) =
                token.previous().filter(|name| name.is_identifier() && !name.is_member())
            && let Some(value) = token.next().map(|first| until(first, &[";", ","]))
        {
            if varies(value, &varying) && !shared.contains(name.text()) {
                varying.insert(name.text());
            } else if token.is("=") {
                varying.remove(name.text());
            }
        }
    }
    found
}

/// Whether a test such as `threadIdx.x >= limit` has a limit that is a multiple of 64.
fn splits_between_waves<'a>(context: &Context<'a>, condition: Run<'a>) -> bool {
    let head: Vec<&str> = condition.iter().take(4).map(Token::text).collect();
    if !matches!(head[..], ["threadIdx", ".", "x", "<" | ">="]) {
        return false;
    }
    let limit = condition.skip(4);
    let from_block_size = || {
        let (source, found) = context.declaration_of(limit.only()?)?;
        let words = source.tokens_in(found.value?).iter().map(|word| match word.text() {
            "blockDim" => Some(USUAL_BLOCK_SIZE.to_string()),
            "." | "x" if word.previous_text() == "blockDim" || word.is_member() => {
                Some(String::new())
            }
            _ if word.is_identifier() => {
                Some(context.constant(word.through(word))?.value.to_string())
            }
            text => Some(text.to_owned()),
        });
        let text = words.collect::<Option<Vec<String>>>()?.join(" ");
        evaluate(Source::new(text).tokens(), &|_| Meaning::Unknown)
    };
    let value = context.constant(limit).map(|found| found.value).or_else(from_block_size);
    value.is_some_and(|limit| limit % 64 == 0)
}

fn varies(expression: Run, varying: &FxHashSet<&str>) -> bool {
    let is_for_whole_waves = expression.iter().any(|token| {
        matches!(
            (token.text(), token.next_text()),
            ("/", "warpSize" | "blockDim" | "64") | (">>", "6")
        )
    });
    let is_argument = |token: Token| {
        let mut around =
            brackets_around(token).take_while(|open| expression.span().covers(open.span()));
        around.any(|open| {
            let callee = match open.previous() {
                Some(close) if close.is(">") => close.opening_angle().and_then(Token::previous),
                before => before,
            };
            open.is("(")
                && callee.is_some_and(|name| {
                    name.is_identifier() && !name.is_any(ARITHMETIC) && !name.is("static_cast")
                })
        })
    };
    !is_for_whole_waves
        && expression.iter().any(|token| {
            (token.is("thread_rank") || varying.contains(token.text()) && !token.is_member())
                && !is_argument(token)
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
