use crate::rules::{Context, Finding, Rule};
use crate::semantic::Routine;
use crate::syntax::{Call, Run, Token, TokenKind};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "spin-lock",
    summary: "A lock that each thread spins on, which hangs on AMD",
    page: "\
Since Volta, the threads of an NVIDIA warp make progress on their own. On every AMD GPU a wavefront
leaves a loop only when all its lanes have. The lane that won the lock waits at the end of the loop
for the lanes that wait for the lock, and the kernel never ends.

```cpp
while (atomicCAS(lock, 0, 1) != 0) {}
*total += value;
atomicExch(lock, 0);
```

Use an atomic operation on the data itself, or let one thread of each block take the lock. Moving
the work and the release into the loop also helps, if the optimiser leaves them there.

A lock under a test such as `threadIdx.x == 0` is not reported, nor is a loop that retries a
lock-free update.",
    check,
};

/// How many of a function's `if`s and loops are searched for one that picks a thread.
const MOST_CONTROLS: usize = 1000;

const ATOMICS: &[&str] = &[
    "atomicCAS",
    "atomicCAS_block",
    "atomicCAS_system",
    "atomicExch",
    "atomicExch_block",
    "atomicExch_system",
];

fn check<'a>(context: &Context<'a>, findings: &mut Vec<Finding>) {
    for call in context.uses_of(ATOMICS).into_iter().filter_map(Token::call) {
        // A lock-free update passes the value that it last read, and a lock passes constants.
        let mut values = call.arguments.iter().skip(1).flat_map(|value| value.iter());
        let is_constant = |token: Token<'a>| {
            !token.is_identifier()
                || !token.text().bytes().any(|byte| byte.is_ascii_lowercase())
                || context.constant(token.through(token)).is_some()
        };
        if values.all(is_constant) && only_waits(context, &call) && !is_elected(context, call.name)
        {
            let message = "this hangs on AMD if two threads of a wavefront want the lock, as the winner \
                           cannot leave the loop before the others; let one thread take it, or use \
                           an atomic on the data";
            findings.push(Finding::warning(call.span(), message));
        }
    }
}

/// Whether the call is all that a loop does.
fn only_waits<'a>(context: &Context<'a>, call: &Call<'a>) -> bool {
    let is_idle = |body: Run| {
        let mut names =
            body.iter().filter(|name| name.is_identifier() && !call.span().covers(name.span()));
        names.all(|name| {
            let waits = |name: &str| name.contains("sleep") || name.contains("fence");
            waits(name.text())
                || name.enclosing().is_some_and(|open| waits(open.previous_text()))
                || name.is_any(&["continue", "break", "if"])
                || name.followed_by("=").and_then(Token::next) == Some(call.name)
        })
    };
    let mut loops = context.semantics().controls_around(call.name).filter(|it| it.is_loop());
    loops.any(|control| {
        let way_out = if control.keyword.is("do") { "=" } else { "break" };
        (control.has_in_head(call.name) || control.body.contains(way_out)) && is_idle(control.body)
    })
}

/// Whether one thread is picked to get here, in this function or at each of its calls.
fn is_elected<'a>(context: &Context<'a>, token: Token<'a>) -> bool {
    let semantics = context.semantics();
    let picks = |word: Token| {
        word.is("==") && word.next().is_some_and(|next| next.kind() == TokenKind::Number)
            || word.is("!") && word.next_text() == "threadIdx"
            || ["leader", "elect", "master"]
                .iter()
                .any(|part| word.text().to_lowercase().contains(part))
    };
    let is_picked = |token: Token<'a>| {
        let controls = Routine::around(token).map(|routine| semantics.controls(routine));
        controls
            .unwrap_or_default()
            .iter()
            .take(MOST_CONTROLS)
            .filter(|control| control.is_if())
            .any(|control| {
                let sends_others_away = control.body.span().end < token.span().start
                    && (control.head.contains("!=") || control.head.contains(">"))
                    && control.head.contains("0")
                    && control.body.contains("return")
                    && semantics.is_divergent(control.head);
                sends_others_away || control.has_in_body(token) && control.head.iter().any(picks)
            })
    };
    is_picked(token)
        || Routine::around(token).is_some_and(|routine| {
            let mut calls = semantics.calls(routine).peekable();
            calls.peek().is_some() && calls.all(is_picked)
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, kernel};

    #[test]
    fn each_way_to_spin_is_reported() {
        for spin in [
            "while (atomicCAS(m, 0, 1) != 0);",
            "while (atomicCAS(m, 0, 1)) { __nanosleep(ns); }",
            "do {} while (atomicCAS(m, 0, 1));",
            "int old; do { old = atomicCAS(m, 0, 1); } while (old);",
            "for (;;) { if (atomicCAS(m, 0, 1) == 0) break; }",
        ] {
            check_found(super::RULE, &kernel(spin), &["atomicCAS(m, 0, 1)"]);
        }
    }

    #[test]
    fn a_lock_for_one_thread_is_quiet() {
        check_quiet(super::RULE, &kernel("if (threadIdx.x == 0) { while (atomicCAS(m, 0, 1)); }"));
        check_quiet(
            super::RULE,
            &kernel("if (threadIdx.x != 0) return; while (atomicExch(m, 1));"),
        );
        let lock = "__device__ void lock(int* m) { while (atomicCAS(m, 0, 1)); }\n";
        check_quiet(super::RULE, &(lock.to_owned() + &kernel("if (lane == 0) lock(m);")));
        check_found(super::RULE, &(lock.to_owned() + &kernel("lock(m);")), &["atomicCAS(m, 0, 1)"]);
    }

    #[test]
    fn loops_that_make_progress_are_quiet() {
        for text in [
            "do { seen = old; } while ((old = atomicCAS(m, seen, seen + 1)) != seen);",
            "while (atomicExch(&taken[i], 1) == 1) i = next();",
            "while (!done) { if (atomicCAS(m, 0, 1) == 0) { work(); atomicExch(m, 0); done = true; } }",
            "for (int i = 0; i < n; i++) { atomicExch(&m[i], 0); }",
        ] {
            check_quiet(super::RULE, &kernel(text));
        }
    }
}
