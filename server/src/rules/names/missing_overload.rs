use crate::compat;
use crate::rules::{Context, Finding, Rule};
use crate::syntax::{Space, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missing-overload",
    summary: "A function or type that the target HIP has only in part",
    page: "\
HIP has this name, but not all that CUDA has under it: `atomicAdd` for `__half` and bfloat16, `rsqrtf`
and half arithmetic in host code, or a bfloat16 with CUDA's conversions and operators. The fix takes
the rest from `cuhip_compat.h`, whose versions step aside for a HIP that has its own.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let is_visible = |name: &str| context.files_with(name).any(|file| !file.is_compat_header());
    let mut uses: Vec<(Token, compat::Piece)> = Vec::new();
    for name in context.source.names() {
        // What HIP lacks altogether, `min` and `max` have rules of their own.
        let partial = compat::piece_for(name).filter(|piece| {
            name.starts_with("__") && piece.needed_on(context.target) && context.target.has(name)
        });
        uses.extend(partial.and_then(|piece| Some((context.uses(name).next()?, piece))));

        let mut pieces = compat::overloads_for(name, true, is_visible).peekable();
        if pieces.peek().is_none() || !context.is_for_gpu_compiler() {
            continue;
        }
        for piece in pieces.filter(|piece| piece.needed_on(context.target)) {
            let is_for_devices =
                compat::overloads_for(name, false, is_visible).any(|other| other == piece);
            let matters = |token: &Token| {
                is_for_devices || matches!(token.space(), Some(Space::Host | Space::HostDevice))
            };
            // `half` is also a common name for a variable.
            let is_value = |token: &Token| token.is("half") && token.resolve().is_some();
            uses.extend(
                context
                    .uses(name)
                    .filter(matters)
                    .find(|token| !is_value(token))
                    .map(|token| (token, piece)),
            );
        }
    }
    for (token, piece) in uses {
        let message = format!(
            "HIP {} has `{}` for fewer types or places than CUDA",
            context.target.version(),
            token.text()
        );
        findings.extend(
            context.supply(piece).map(|fix| Finding::hint(token.span(), message).with_fix(fix)),
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::case;

    fn is_reported(text: &str) -> bool {
        case(text).findings().iter().any(|found| found.rule == "missing-overload")
    }

    #[test]
    fn only_code_that_needs_an_overload_gets_it() {
        assert!(is_reported("__device__ void f(__half* p) { atomicAdd(p, *p); }"));
        assert!(is_reported("__global__ void k();\nvoid f() { rsqrtf(2); }"));
        assert!(!is_reported("__device__ void f(float* p) { atomicAdd(p, rsqrtf(2)); }"));
        assert!(!is_reported("__global__ void k();\nvoid f(int n) { int half = n / 2; }"));
    }
}
