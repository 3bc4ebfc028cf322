use crate::rules::{Context, Finding, Rule};
use crate::semantic::{Type, pointed_name};
use crate::syntax::{Call, DeclarationKind};
use crate::text::Span;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "short-lived-source",
    summary: "An asynchronous 2D copy from a local that ends before the stream is waited for",
    page: "\
In practice CUDA stages pageable memory before such a call returns. HIP does so for a plain copy, but
a 2D or 3D copy reads its source later, when the local may be gone.

```cpp
for (auto& image : images) {
  std::vector<float> rows = load(image);
  cudaMemcpy2DAsync(to, pitch, rows.data(), width, width, height, kind, stream);
}
```

Keep the source alive until the stream is synchronised, or copy synchronously.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let copies = context.calls_of(&["cudaMemcpy2DAsync", "hipMemcpy2DAsync"]);
    findings.extend(copies.iter().filter_map(|copy| finding(context, copy)));
}

fn finding<'a>(context: &Context<'a>, copy: &Call<'a>) -> Option<Finding> {
    let name = pointed_name(*copy.arguments.get(2)?)?;
    let local = context.semantics().symbol(name).filter(|found| found.is_local())?;
    let is_owner = local.kind() != DeclarationKind::Parameter
        && !local.has_specifier(&["static"])
        && local.name.previous_text() != "&"
        && matches!(context.semantics().declared_type(local)?, Type::Named { words, .. }
            if words.contains("std") && (words.contains("vector") || words.contains("array")));
    let scope = local.declaration.scope.filter(|_| is_owner)?;
    let rest = context.source.tokens_in(Span::new(copy.span().end.min(scope.end), scope.end));
    // A blocking copy or a free waits for the device too.
    let waits = |word: &str| {
        word.to_lowercase().contains("sync") && !word.contains("Async")
            || ["Memcpy", "Memcpy2D", "Free"].iter().any(|end| word.ends_with(end))
    };
    (!rest.iter().any(|word| waits(word.text()))).then(|| {
        let message = format!(
            "HIP reads `{}` after this call returns, and nothing waits for the stream before it is \
             destroyed; keep it alive until then",
            name.text()
        );
        Finding::warning(name.span(), message).with_related(context.related(
            context.source,
            local.name.span(),
            "it is a local",
        ))
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    fn upload(declaration: &str, rest: &str) -> String {
        format!(
            "void f() {{ {declaration}; cudaMemcpy2DAsync(d, p, v.data(), w, w, h, kind, s); {rest} }}"
        )
    }

    #[test]
    fn a_local_vector_with_no_wait_is_reported() {
        check_found(super::RULE, &upload("std::vector<int> v = load()", "g();"), &["v"]);
    }

    #[test]
    fn a_wait_or_a_longer_life_is_quiet() {
        check_quiet(
            super::RULE,
            &upload("std::vector<int> v = load()", "cudaStreamSynchronize(s);"),
        );
        check_quiet(super::RULE, &upload("static std::vector<int> v", ""));
        check_quiet(super::RULE, &upload("std::vector<int>& v = kept", ""));
    }
}
