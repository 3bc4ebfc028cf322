use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::until;
use crate::syntax::Dialect;
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "register-keyword",
    summary: "The `register` keyword, which clang refuses in C++17",
    page: "\
nvcc ignores `register`, and hipcc stops at it from C++17 on. The fix removes it, which changes no
code. Files that only a host compiler reads are left alone.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let keywords = context.source.occurrences("register");
    let mut keywords = keywords
        .filter(|word| {
            word.next().is_some_and(|next| next.is_identifier()) && word.previous_text() != "define"
        })
        .peekable();
    if keywords.peek().is_none()
        || context.source.dialect() == Dialect::Plain && !context.is_for_gpu_compiler()
    {
        return;
    }
    for keyword in keywords {
        // `register int x asm("r1")` needs it.
        if !until(keyword, &[";", ",", "="]).iter().any(|token| token.is_any(&["asm", "__asm__"])) {
            let blanks = context.source.text()[keyword.span().end..]
                .bytes()
                .take_while(|&byte| byte == b' ')
                .count();
            let fix = Fix::safe(
                "Remove it",
                [Edit::delete(Span::new(keyword.span().start, keyword.span().end + blanks))],
            )
            .for_both_vendors();
            findings.push(
                Finding::hint(keyword.span(), "hipcc refuses `register` in C++17").with_fix(fix),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_port, check_untouched};

    #[test]
    fn it_goes_from_gpu_code_only() {
        check_port("__device__ void f() { register int a; }", "__device__ void f() { int a; }");
        check_untouched("void f() { register int a; }");
        check_untouched("__device__ void f() { register int a asm(\"v1\"); }");
    }
}
