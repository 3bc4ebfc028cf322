use crate::rules::{Context, Finding, Rule};
use crate::semantic::body_around;
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "storage-reuse",
    summary: "The storage of a CUB block primitive, used again with no barrier",
    page: "\
CUB asks for a barrier before a block primitive's `TempStorage` is used again, and on NVIDIA the
barriers inside the primitive often stand in for it. hipCUB has fewer of them, and none where a block
is one wavefront, so the second call overwrites what the first still reads.

```cpp
float sum = BlockReduce(storage).Sum(x);
__syncthreads();  // needed
float squares = BlockReduce(storage).Sum(x * x);
```",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let types = context.source.occurrences("TempStorage");
    let of_blocks =
        types.filter(|name| name.qualifier().is_some_and(|owner| owner.text().contains("Block")));
    for storage in of_blocks.filter_map(Token::next).filter(|name| name.next_text() == ";") {
        let Some(body) = body_around(storage) else { continue };
        let is_call = |name: &Token| {
            name.is(storage.text())
                && name.previous_text() == "("
                && name.followed_by(")").is_some_and(|close| close.next_text() == ".")
        };
        let uses: Vec<Token> = body.iter().filter(is_call).collect();
        let unguarded = uses.windows(2).find(|pair| {
            let between = pair[0].between(pair[1]);
            let is_apart = between.iter().any(Token::in_directive)
                || context.semantics().are_in_different_branches(pair[0], pair[1]);
            !is_apart
                && !between
                    .iter()
                    .any(|word| word.text().to_lowercase().contains("sync") || word.is("case"))
        });
        if let Some([first, second]) = unguarded {
            let message = format!(
                "`{}` is used again with no barrier, which is a race with hipCUB; call `__syncthreads()` \
                 between the two",
                storage.text()
            );
            let related = context.related(context.source, first.span(), "the first use");
            findings.push(Finding::warning(second.span(), message).with_related(related));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, kernel};

    fn with(owner: &str, statements: &str) -> String {
        kernel(&format!("__shared__ typename {owner}::TempStorage s; {statements}"))
    }

    #[test]
    fn a_second_use_with_no_barrier_is_reported() {
        check_found(super::RULE, &with("BlockReduce", "a = R(s).Sum(a); b = R(s).Sum(b);"), &["s"]);
    }

    #[test]
    fn a_barrier_another_branch_or_a_warp_primitive_is_quiet() {
        check_quiet(
            super::RULE,
            &with("BlockReduce", "a = R(s).Sum(a); __syncthreads(); b = R(s).Sum(b);"),
        );
        check_quiet(
            super::RULE,
            &with("BlockReduce", "if (n) a = R(s).Sum(a); else b = R(s).Sum(b);"),
        );
        check_quiet(super::RULE, &with("WarpReduce", "a = R(s).Sum(a); b = R(s).Sum(b);"));
    }
}
