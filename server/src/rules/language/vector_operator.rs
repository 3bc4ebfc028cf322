use crate::rules::switch_case::for_nvidia_only;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::Number;
use crate::syntax::{Function, Run, Token, TokenKind};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "vector-operator",
    summary: "An operator on a built-in vector type that HIP defines too",
    page: "\
CUDA's `float3` and its kin have no operators, so projects write their own. HIP's have them. The
compound assignments, `*` and `/` between two vectors then tie with HIP's, and each use is
ambiguous. The other operators do not tie.

Where the project's operator works element by element, as HIP's does, the fix guards it off.

```cpp
#ifndef __HIP_PLATFORM_AMD__   // added
inline void operator+=(float2& a, float2 b) { a.x += b.x; a.y += b.y; }
#endif
```

Any other, such as a `*` for the dot or complex product, has to become a named function. Removing
it would silently give HIP's meaning to its uses.",
    check,
};

const TYING: &[&str] = &["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "*", "/"];
const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for keyword in context.source.occurrences("operator").filter(|keyword| !keyword.in_directive())
    {
        let Some(symbol) = keyword.next().filter(|symbol| symbol.is_any(TYING)) else { continue };
        let Some(call) = symbol.call() else { continue };
        let [left, right] = call.arguments[..] else { continue };
        let Some(vector) =
            vector_type(context, left).filter(|&found| vector_type(context, right) == Some(found))
        else {
            continue;
        };
        let Some(function) = context.source.function_at(keyword.span().start) else { continue };
        if function.template_parameters.is_some() {
            continue;
        }
        let span = keyword.span().to(symbol.span());
        let clash = format!(
            "HIP defines `operator{}` for `{vector}` too, so each use is ambiguous",
            symbol.text()
        );
        let guard = for_nvidia_only(context.source, function.span)
            .filter(|_| is_elementwise(&function, symbol, [left, right], vector));
        findings.push(match guard {
            Some(edits) => Finding::warning(span, clash)
                .with_fix(Fix::safe("Keep it for NVIDIA alone", edits).for_both_vendors()),
            None => Finding::blocker(
                span,
                format!(
                    "{clash}; HIP's works element by element, so make this one a named function"
                ),
            ),
        });
    }
}

/// The built-in vector type of a parameter, by its own name or by an alias of the project's.
fn vector_type<'a>(context: &Context<'a>, parameter: Run<'a>) -> Option<&'a str> {
    let word = parameter.iter().find(|word| !word.is_any(&["const", "volatile", "struct"]))?;
    let found = context.semantics().type_named(word.through(word));
    match found.filter(|_| !parameter.contains("*"))?.name()? {
        "cuComplex" | "cuFloatComplex" | "cufftComplex" | "hipComplex" | "hipFloatComplex" => {
            Some("float2")
        }
        "cuDoubleComplex" | "cufftDoubleComplex" | "hipDoubleComplex" => Some("double2"),
        "dim3" => None,
        name => Number::of_vector(name).map(|_| name),
    }
}

/// Whether the body is `a.x OP b.x` for each component in turn, and no other computation.
fn is_elementwise(function: &Function, symbol: Token, parameters: [Run; 2], vector: &str) -> bool {
    let (Some(body), [Some(a), Some(b)]) = (function.body, parameters.map(Run::last)) else {
        return false;
    };
    let words: Vec<Token> = symbol.source().tokens_in(body).iter().collect();
    let plain = symbol.text().trim_end_matches('=');
    let width = usize::from(vector.as_bytes()[vector.len() - 1] - b'0');
    let mut components = COMPONENTS[..width].iter();
    let mut rest = &words[..];
    while let Some(word) = rest.first() {
        let texts: Vec<&str> = rest.iter().take(11).map(|word| word.text()).collect();
        let (target, texts) = match &texts[..] {
            [_, ".", target, "=", value @ ..] => (Some(*target), value),
            texts => (None, texts),
        };
        if let [left, ".", first, operator, right, ".", second, ..] = *texts
            && (operator == plain || operator == symbol.text())
        {
            let is_next = components
                .next()
                .is_some_and(|&next| [first, second, target.unwrap_or(next)] == [next; 3]);
            if !is_next || [left, right] != [a.text(), b.text()] {
                return false;
            }
            rest = &rest[if target.is_some() { 11 } else { 7 }..];
            continue;
        }
        let is_call = word.next_text() == "("
            && !word.text().starts_with("make_")
            && !word.is_any(&["return", vector]);
        let is_inert = word.is_any(&["{", "}", "(", ")", ",", ";", "="])
            || word.kind() == TokenKind::Identifier && !is_call;
        if !is_inert {
            return false;
        }
        rest = &rest[1..];
    }
    components.next().is_none()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, check_untouched};

    #[test]
    fn an_elementwise_operator_is_guarded_off() {
        for text in [
            "inline __host__ void operator+=(float2& a, const float2 b) { a.x += b.x; a.y += b.y; }",
            "int2 operator*(int2 a, int2 b) {\n  return make_int2(a.x * b.x, a.y * b.y);\n}",
            "int2 operator/(int2 a, int2 b) { int2 r; r.x = a.x / b.x; r.y = a.y / b.y; return r; }",
        ] {
            check_port(text, &format!("#ifndef __HIP_PLATFORM_AMD__\n{text}\n#endif"));
        }
    }

    #[test]
    fn any_other_meaning_is_kept_and_reported() {
        for text in [
            "float operator*(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }",
            "typedef float2 C;\nC operator*(C a, C b) { return make_float2(a.x * b.x - a.y * b.y, a.x * b.y); }",
            "float4 operator*(float4 a, float4 b) { return make_float4(a.x * b.x, a.y * b.y, a.z * b.z, 0); }",
        ] {
            check_port(text, text);
            assert_eq!(case(text).warnings(), [("vector-operator", "operator*")]);
        }
    }

    #[test]
    fn operators_that_do_not_tie_are_left_alone() {
        check_untouched(
            "float2 operator+(float2 a, float2 b);\nvoid operator*=(float2& a, float s);",
        );
        check_untouched(
            "void operator+=(Body& a, Body b);\nstruct float3 { float x; };\nvoid operator+=(float3& a, float3 b);",
        );
    }
}
