use crate::rules::statements::{body_around, brackets_around, choices, statement};
use crate::rules::{Context, Finding, Rule};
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
        if values.all(is_constant) && only_waits(&call) && !is_elected(context, call.name) {
            let message = "this hangs on AMD if two threads of a wavefront want the lock, as the winner \
                           cannot leave the loop before the others; let one thread take it, or use \
                           an atomic on the data";
            findings.push(Finding::warning(call.span(), message));
        }
    }
}

/// Whether the call is all that a loop does.
fn only_waits(call: &Call) -> bool {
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
    brackets_around(call.name).any(|open| match (open.previous_text(), open.text()) {
        ("while", "(") => match body_of_do(open) {
            Some(body) => is_idle(body),
            None => open.next_outside().and_then(statement).is_some_and(is_idle),
        },
        ("do", "{") => open.inside().is_some_and(|body| body.contains("=") && is_idle(body)),
        (")", "{") => {
            let head = open.previous().and_then(Token::partner).map_or("", Token::previous_text);
            matches!(head, "while" | "for")
                && open.inside().is_some_and(|body| body.contains("break") && is_idle(body))
        }
        _ => false,
    })
}

/// The body of the `do` whose condition opens here.
fn body_of_do(condition: Token<'_>) -> Option<Run<'_>> {
    let open = condition.previous()?.preceded_by("}")?.partner()?;
    open.preceded_by("do").and(open.inside())
}

/// Whether one thread is picked to get here, in this function or at each of its calls.
fn is_elected(context: &Context, token: Token) -> bool {
    let is_picked = |token: Token| {
        body_around(token).into_iter().flat_map(choices).any(|choice| {
            let mut words = choice.condition.iter();
            let picks = |word: Token| {
                word.is("==") && word.next().is_some_and(|next| next.kind() == TokenKind::Number)
                    || word.is("!") && word.next_text() == "threadIdx"
                    || ["leader", "elect", "master"]
                        .iter()
                        .any(|part| word.text().to_lowercase().contains(part))
            };
            let sends_others_away = choice.condition.contains("threadIdx")
                && (choice.condition.contains("!=") || choice.condition.contains(">"))
                && choice.condition.contains("0")
                && choice.then.end < token.span().start
                && context.source.tokens_in(choice.then).contains("return");
            sends_others_away || choice.then.covers(token.span()) && words.any(picks)
        })
    };
    is_picked(token)
        || context.source.function_at(token.span().start).is_some_and(|function| {
            let uses = context.source.occurrences(&function.name);
            let mut calls =
                uses.filter(|name| name.is_in_function() && name.next_text() == "(").peekable();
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
