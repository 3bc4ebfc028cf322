use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Type, access_path, is_binary, until};
use crate::syntax::{Run, Token};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "device-pointer-arithmetic",
    summary: "Arithmetic on a `CUdeviceptr`, which is a `void*` in HIP",
    page: "\
`CUdeviceptr` is an integer and `hipDeviceptr_t` is a `void*`, so hipcc refuses arithmetic on it. A
cast to the element's type would make it compile, and scale the offset by the element's size.

```cpp
CUdeviceptr half = base + bytes / 2;  // becomes
hipDeviceptr_t half = (hipDeviceptr_t)((char*)base + bytes / 2);
```

The fix adds and subtracts offsets in bytes, and such a finding is a hint. For masks, remainders and
the distance between two pointers, cast to `uintptr_t`.",
    check,
};

const TYPES: &[&str] = &["CUdeviceptr", "hipDeviceptr_t"];
const OPERATORS: &[&str] =
    &["+", "-", "+=", "-=", "++", "--", "%", "/", "&", "|", "^", ">>", "&=", "|=", "%="];
const LOOSER_THAN_SUM: &[&str] =
    &[";", ",", "?", ":", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "<<", ">>", "&", "|", "^"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let names = context.semantics().names_that_may_have(TYPES);
    let uses = names.into_iter().flat_map(|name| context.source.occurrences(name));
    let mut pointers: Vec<Run> = uses.filter_map(|name| operand(context, name)).collect();
    pointers.sort_by_key(|pointer| pointer.span());

    let mut said_up_to = 0;
    for (index, &pointer) in pointers.iter().enumerate() {
        if pointer.span().start < said_up_to {
            continue;
        }
        let fix = fix(pointer, pointers.get(index + 1).copied());
        let rest = pointer.last().and_then(Token::next).map(|next| until(next, &[";", ","]));
        said_up_to = rest.map_or(0, |rest| rest.span().end);
        let start = format!("`{}` is a `void*` in HIP, which allows no arithmetic", pointer.text());
        findings.push(match fix {
            Some(fix) => Finding::hint(pointer.span(), start).with_fix(fix),
            None => Finding::blocker(pointer.span(), format!("{start}; cast it to `uintptr_t`")),
        });
    }
}

/// The device pointer that this name stands for, as `p`, `*p`, `p[i]` or `s.p`, if it is an operand.
fn operand<'a>(context: &Context<'a>, name: Token<'a>) -> Option<Run<'a>> {
    let first = access_path(name).filter(|_| !name.is_macro_parameter())?.first()?;
    let star = first.preceded_by("*").filter(|&star| !is_binary(star));
    let index = name.followed_by("[").and_then(Token::partner);
    let (first, last) = (star.unwrap_or(first), index.unwrap_or(name));
    let before = first.previous()?;
    let follows_operator =
        before.is_any(OPERATORS) && (before.is_any(&["++", "--"]) || is_binary(before));
    let is_cast =
        before.is(")") && !matches!(before.partner()?.previous_text(), "if" | "for" | "while");
    // `(void**)&p` takes an address, and `T& p` declares a reference.
    let is_address = before.is("&");
    if is_cast
        || is_address
        || before.is(">>")
        || !(follows_operator || last.next()?.is_any(OPERATORS))
    {
        return None;
    }
    let fits = |found: &Option<Type>| {
        let mut steps = star.into_iter().chain(index);
        let value =
            found.as_ref().and_then(|found| steps.try_fold(found, |outer, _| outer.element()));
        value.is_some_and(|value| value.is_named(TYPES))
    };
    let types = context.semantics().possible_types(name);
    (!types.is_empty() && types.iter().all(fits)).then(|| first.through(last))
}

/// Adds an offset in bytes, where the pointer starts the sum and is the only one in it.
fn fix(pointer: Run, next_pointer: Option<Run>) -> Option<Fix> {
    let (first, operator) = (pointer.first()?, pointer.last()?.next()?);
    let is_assignment = operator.is_any(&["+=", "-="]);
    let offset = until(operator.next()?, if is_assignment { &[";", ","] } else { LOOSER_THAN_SUM });
    let is_alone = next_pointer.is_none_or(|next| !offset.span().covers(next.span()));
    // In `(p + n) & mask` the sum is wanted as a number.
    let group = first
        .preceded_by("(")
        .filter(|open| open.previous().is_none_or(|name| !name.is_identifier()));
    let is_computed_on = group.is_some_and(|open| {
        [open.previous(), open.next_outside()]
            .into_iter()
            .flatten()
            .any(|side| side.is_any(OPERATORS))
    });
    if offset.is_empty() || !is_alone || is_computed_on || first.previous()?.is_any(OPERATORS) {
        return None;
    }
    let (start, end) = (pointer.span().start, offset.span().end);
    let edits = if is_assignment && !pointer.iter().any(|token| token.is_any(&["(", "++", "--"])) {
        let sum = format!("= (hipDeviceptr_t)((char*){} {}", pointer.text(), &operator.text()[..1]);
        let (open, close) = if offset.len() == 1 { ("", ")") } else { ("(", "))") };
        vec![
            Edit::replace(
                operator.span().to(Span::at(offset.span().start)),
                format!("{sum} {open}"),
            ),
            Edit::insert(end, close),
        ]
    } else if operator.is_any(&["+", "-"])
        && !offset.last()?.next()?.is_any(&["&", "|", "^", "<<", ">>"])
    {
        vec![Edit::insert(start, "(hipDeviceptr_t)((char*)"), Edit::insert(end, ")")]
    } else {
        return None;
    };
    Some(Fix::safe("Count in bytes through `char*`", edits))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_port, check_quiet};

    fn function(statements: &str) -> String {
        format!(
            "struct S {{ hipDeviceptr_t base; }};\nvoid f(hipDeviceptr_t p, hipDeviceptr_t* all, S s, int n) {{ {statements} }}"
        )
    }

    #[test]
    fn an_offset_is_added_in_bytes() {
        for (before, after) in [
            ("g(p + 2 * n, n);", "g((hipDeviceptr_t)((char*)p + 2 * n), n);"),
            ("p = *all - n;", "p = (hipDeviceptr_t)((char*)*all - n);"),
            ("s.base += n << 1;", "s.base = (hipDeviceptr_t)((char*)s.base + (n << 1));"),
        ] {
            check_port(&function(before), &function(after));
        }
    }

    #[test]
    fn aliases_and_auto_are_followed() {
        for aliases in [
            "typedef hipDeviceptr_t Address;",
            "using Raw = hipDeviceptr_t; typedef Raw Address;",
            "#define Address hipDeviceptr_t",
        ] {
            for declaration in ["Address q = p;", "Address a; auto q = a;"] {
                let text =
                    |sum| format!("{aliases}\n{}", function(&format!("{declaration} g({sum});")));
                check_port(&text("q + n"), &text("(hipDeviceptr_t)((char*)q + n)"));
            }
        }
        check_port(
            "typedef CUdeviceptr P; P f(P p) { return p + 4; }",
            "typedef hipDeviceptr_t P; P f(P p) { return (hipDeviceptr_t)((char*)p + 4); }",
        );
        check_quiet(super::RULE, "typedef hipDeviceptr_t* List; void f(List all) { g(all + 1); }");
    }

    #[test]
    fn other_arithmetic_is_left_to_a_person() {
        for (text, found) in
            [("n = p % 256;", "p"), ("n = all[1] - p;", "all[1]"), ("p = (p + n) & ~n;", "p")]
        {
            check_found(super::RULE, &function(text), &[found]);
            check_port(&function(text), &function(text));
        }
    }

    #[test]
    fn casts_addresses_and_other_variables_are_quiet() {
        check_quiet(
            super::RULE,
            &function("g((char*)p + n, (void**)&p, all + 1, n + 1); { int p = 1; p++; }"),
        );
    }
}
