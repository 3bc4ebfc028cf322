//! Settles a comparison with a value of an enumeration that HIP does not have.

use crate::api;
use crate::rules::{Context, Fix};
use crate::semantic::{left_operand, right_operand};
use crate::syntax::Token;
use crate::text::Edit;

/// The fix for `kind == VALUE`, where `kind` has one of the toolkit's types, and so cannot hold it.
/// A plain integer could, as HIP may give the same number with no name for it.
pub(in crate::rules) fn settle<'a>(context: &Context<'a>, value: Token<'a>) -> Option<Fix> {
    let operator = operator_beside(value)?;
    let (left, right) = (left_operand(operator)?, right_operand(operator)?);
    let other = [(left, right), (right, left)].into_iter().find(|it| it.0.only() == Some(value))?.1;
    let type_name = context.semantics().type_of(other)?.name()?;
    let entry = api::by_cuda(type_name).or_else(|| api::by_hip(type_name))?;
    entry.partner(context.target).name()?;

    let whole = left.first()?.through(right.last()?);
    let has_effect = other.iter().any(|token| token.is_any(&["(", "++", "--", "="]));
    let (result, text) = (operator.is("!="), whole.text());
    (!has_effect && !text.contains(['/', '\n'])).then(|| {
        let edit = Edit::replace(whole.span(), format!("{result} /* {text} */"));
        Fix::safe(format!("Replace the comparison with `{result}`"), [edit])
    })
}

pub(in crate::rules) fn operator_beside(value: Token<'_>) -> Option<Token<'_>> {
    [value.previous(), value.next()].into_iter().flatten().find(|it| it.is_any(&["==", "!="]))
}

/// Whether a constant is only tested for, so that another cannot stand in for it.
pub(in crate::rules) fn is_tested_for(value: Token) -> bool {
    value.previous_text() == "case" || operator_beside(value).is_some()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    #[test]
    fn a_value_that_hip_lacks_equals_none_of_its_own() {
        check_port(
            "bool f(hipError_t e, bool b) { return b && e != cudaErrorNvlinkUncorrectable; }",
            "bool f(hipError_t e, bool b) { return b && true /* e != cudaErrorNvlinkUncorrectable */; }",
        );
    }

    #[test]
    fn an_integer_and_a_call_are_not_settled() {
        for operand in ["n", "next()", "e[n++]"] {
            let text = format!(
                "hipError_t next();\nbool f(int n, hipError_t* e) {{ return {operand} == cudaErrorNvlinkUncorrectable; }}"
            );
            check_port(&text, &text);
        }
    }
}
