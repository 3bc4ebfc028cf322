//! Arithmetic that cuts the threads of a block into warps of a fixed size.

use crate::rules::{Constant, Context};
use crate::semantic::{Dependence, left_operand, right_operand};
use crate::syntax::{Run, Token};
use crate::text::{Edit, Span};

/// A binary operation whose right operand is the warp size, or follows from it.
#[derive(Debug, Clone)]
pub(super) struct Split<'a> {
    pub left: Run<'a>,
    pub operator: Token<'a>,
    pub right: Run<'a>,
    pub constant: Constant<'a>,
}

/// The likes of `thread % 32`, `thread & 31`, `thread / 32` and `threads >> 5`.
pub(super) fn find<'a>(
    context: &Context<'a>,
    code: Run<'a>,
    lanes: i64,
) -> impl Iterator<Item = Split<'a>> {
    code.iter().filter_map(move |operator| {
        let threads = Dependence::THREAD | Dependence::BLOCK_SIZE;
        let (values, dependence) = match operator.text() {
            "%" => ([lanes; 2], Dependence::THREAD),
            "&" => ([lanes - 1, -lanes], Dependence::THREAD),
            "/" => ([lanes; 2], threads),
            ">>" => ([lanes.ilog2().into(); 2], threads),
            _ => return None,
        };
        Split::at(context, operator, &values)
            .filter(|split| context.dependence(split.left).has(dependence))
    })
}

impl<'a> Split<'a> {
    /// The operation of this operator, if its right operand has one of the values.
    pub fn at(context: &Context<'a>, operator: Token<'a>, values: &[i64]) -> Option<Split<'a>> {
        let right = right_operand(operator)?;
        let floating = right.only().and_then(|number| number.text().split_once('.'));
        let constant = match floating.filter(|(_, rest)| rest.trim_matches(['0', 'f']).is_empty()) {
            Some((whole, _)) => Constant { value: whole.parse().ok()?, chain: Vec::new() },
            None => context.constant(right)?,
        };
        let left = values.contains(&constant.value).then(|| left_operand(operator))??;
        Some(Split { left, operator, right, constant })
    }

    pub fn span(&self) -> Span {
        self.left.span().to(self.right.span())
    }

    /// Whether it is the `<32` of a tile of cooperative groups.
    pub fn is_tile(&self) -> bool {
        self.operator.previous_text() == "tiled_partition"
    }

    /// The same operation in terms of `size`.
    pub fn in_terms_of(&self, size: &str) -> Option<Edit> {
        let text = match self.constant.value {
            _ if self.is_tile() => return None,
            _ if self.right.text().contains('.') => format!("(float){size}"),
            32 | 64 => size.to_owned(),
            31 | 63 => format!("({size} - 1)"),
            -32 | -64 => format!("~({size} - 1)"),
            _ => {
                // A shift binds less tightly than the division that takes its place.
                let is_sum = self.left.outermost().any(|token| token.is_any(&["+", "-", "<<"]));
                let span = self.operator.span().to(self.right.span());
                return (!is_sum).then(|| Edit::replace(span, format!("/ {size}")));
            }
        };
        Some(Edit::replace(self.right.span(), text))
    }
}
