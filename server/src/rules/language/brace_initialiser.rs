use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Scalar, Symbol};
use crate::syntax::{DeclarationKind, Run, Token, TokenKind};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "brace-initialiser",
    summary: "An initialiser in braces that nvcc takes and clang refuses",
    page: "\
nvcc only warns where braces narrow a value, and lets braces zero an array of variable length. hipcc
stops at both. The fix writes the conversion out, or zeroes the array in a statement of its own.

```cpp
dim3 grid{blocks, 1, 1};   // with an int, becomes
dim3 grid{(unsigned)(blocks), 1, 1};
```

It knows the types of built-in vectors, arrays of arithmetic types and plain variables. For the
fields of a struct, hipcc's own error says where to cast.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.is_for_gpu_compiler() {
        return;
    }
    for open in context.source.tokens().starting_with(b'{').filter(|token| !token.in_directive()) {
        let Some(last) = open.preceded_by("=").unwrap_or(open).previous() else { continue };
        if !last.is_identifier() && !last.is("]") {
            continue;
        }
        let Some(values) = open.inside().filter(|_| open.is_in_function()) else { continue };
        let has_names = values.iter().any(Token::is_identifier);
        if let Some((element, spelling)) = has_names.then(|| element_type(context, last)).flatten()
        {
            let narrowed = values
                .split_at_commas()
                .into_iter()
                .filter(|&value| narrows(context, value, element));
            findings.extend(narrowed.map(|value| {
                let edits = [
                    Edit::insert(value.span().start, format!("({spelling})(")),
                    Edit::insert(value.span().end, ")"),
                ];
                let message = format!("hipcc does not let braces narrow this to `{spelling}`");
                Finding::hint(value.span(), message)
                    .with_fix(Fix::safe("Add an explicit cast", edits))
            }));
        }
        findings.extend(zeroed_variable_array(context, last, open));
    }
}

/// The type of the elements of what is declared or made up to this token, and its spelling.
fn element_type<'a>(context: &Context<'a>, last: Token<'a>) -> Option<(Scalar, &'a str)> {
    if last.is("]") {
        let name = last.partner()?.previous()?;
        let words =
            Symbol::declared_by(name).filter(|_| name.previous_text() != "*")?.type_words()?;
        return Some((context.semantics().type_named(words)?.number()?.scalar, words.text()));
    }
    [last.text(), last.previous_text()].into_iter().find_map(|name| {
        Some(match name.strip_suffix(['1', '2', '3', '4'])? {
            "dim" | "uint" => (Scalar::Unsigned, "unsigned"),
            "int" => (Scalar::Int, "int"),
            "float" => (Scalar::Float, "float"),
            "double" => (Scalar::Double, "double"),
            _ => return None,
        })
    })
}

/// A constant that fits may be narrowed, and so is left as it is.
fn narrows<'a>(context: &Context<'a>, value: Run<'a>, element: Scalar) -> bool {
    let is_literal = value.iter().all(|token| token.kind() != TokenKind::Identifier);
    let is_widening = |from| {
        matches!(
            (from, element),
            (Scalar::Int | Scalar::Unsigned, Scalar::Long)
                | (Scalar::Unsigned, Scalar::UnsignedLong)
                | (Scalar::Float, Scalar::Double)
        )
    };
    !is_literal
        && context
            .semantics()
            .number_of(value)
            .is_some_and(|from| from.scalar != element && !is_widening(from.scalar))
        && value.iter().any(|name| is_variable(context, name))
}

fn is_variable<'a>(context: &Context<'a>, name: Token<'a>) -> bool {
    if name.is_any(&["threadIdx", "blockIdx", "blockDim", "gridDim"]) {
        return true;
    }
    context.semantics().symbol(name).is_some_and(|found| match found.kind() {
        DeclarationKind::Parameter => found.name.enclosing().is_some_and(|open| open.is("(")),
        DeclarationKind::Variable if found.has_specifier(&["constexpr"]) => false,
        DeclarationKind::Variable if found.has_specifier(&["const"]) => {
            found.initialiser().is_some_and(|value| {
                context.constant(value).is_none()
                    && value.iter().all(|token| token.kind() != TokenKind::Number)
            })
        }
        kind => kind == DeclarationKind::Variable,
    })
}

/// `T a[n] = {0};` with a variable `n`.
fn zeroed_variable_array<'a>(
    context: &Context<'a>,
    last: Token<'a>,
    open: Token<'a>,
) -> Option<Finding> {
    let close = open
        .partner()
        .filter(|close| close.next_text() == ";" && open.between(*close).text() == "0")?;
    let bracket = last.partner().filter(|_| last.is("]"))?;
    let length = bracket.inside().filter(|length| {
        !length.contains("sizeof") && length.text().contains(char::is_lowercase)
    })?;
    let name = bracket.previous().filter(|name| {
        length.iter().any(|word| is_variable(context, word)) && name.declaration().is_some()
    })?;
    let zeroing = format!("; __builtin_memset({0}, 0, sizeof {0})", name.text());
    let fix = Fix::safe(
        "Zero it afterwards",
        [Edit::replace(Span::new(last.span().end, close.span().end), zeroing)],
    );
    Some(
        Finding::hint(
            name.span(),
            "hipcc does not let braces initialise an array of variable length",
        )
        .with_fix(fix),
    )
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    fn check(before: &str, after: &str) {
        let function = |body| {
            format!(
                "template <int N> __device__ void f(int n, double d) {{ const int c = 2; {body} }}"
            )
        };
        check_port(&function(before), &function(after));
    }

    #[test]
    fn a_narrowed_variable_is_cast() {
        check("dim3 g{n / 2, c, N};", "dim3 g{(unsigned)(n / 2), c, N};");
        check("size_t s[] = {1, n};", "size_t s[] = {1, (size_t)(n)};");
        check("g(float2{d, 1.0});", "g(float2{(float)(d), 1.0});");
    }

    #[test]
    fn an_array_of_variable_length_is_zeroed() {
        check("int a[n] = {0};", "int a[n]; __builtin_memset(a, 0, sizeof a);");
    }

    #[test]
    fn what_clang_takes_is_left_alone() {
        let text = "int a[N] = {0}; int b[c] = {0}; long l[] = {n}; int2 p = {n, n};";
        check(text, text);
    }
}
