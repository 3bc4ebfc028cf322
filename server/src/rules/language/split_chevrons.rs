use crate::rules::{Context, Finding, Fix, Rule};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "split-chevrons",
    summary: "A launch whose chevrons have blanks in them",
    page: "\
Some formatters split `<<<` and `>>>`. nvcc accepts that, and clang does not. The fix joins them.

```cpp
scale << <grid, block >> > (x);   // becomes
scale <<<grid, block >>> (x);
```",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for (open, close) in context.source.launches().iter().filter_map(|launch| launch.chevrons()) {
        let join = |span: Span, text: &str| (span.len() > 3).then(|| Edit::replace(span, text));
        let edits: Vec<Edit> =
            [join(open, "<<<"), join(close, ">>>")].into_iter().flatten().collect();
        if let Some(first) = edits.first() {
            let finding =
                Finding::hint(first.span, "hipcc does not allow spaces inside `<<<` or `>>>`");
            findings
                .push(finding.with_fix(Fix::safe("Join the chevrons", edits).for_both_vendors()));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_port, check_untouched};

    #[test]
    fn chevrons_are_joined() {
        check_port(
            "void f() { k << <1, n >> 1 >> > (x); }",
            "void f() { k <<<1, n >> 1 >>> (x); }",
        );
        check_port("void f() { k<T> < < <1, 2> > >(); }", "void f() { k<T> <<<1, 2>>>(); }");
    }

    #[test]
    fn shifts_and_whole_chevrons_stay() {
        check_untouched("void f() { k<<<1, 2>>>(a << 1, b >> 2); v<w<x<int> > > y; }");
    }
}
