//! A `#pragma unroll` that nvcc ignores: before no loop, or with a count that it cannot use.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::syntax::DirectiveKind;
use crate::text::{Edit, Span};

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let site = refusal.site()?;
    let source = &site.source;
    let line = match refusal.says("loop to follow '#pragma unroll'") {
        true => source.directives_in(Span::new(0, site.offset)).last()?,
        false if refusal.says("must be positive") || refusal.says("constant expression") => {
            source.directive_at(site.offset)?
        }
        false => return None,
    };
    (line.kind == DirectiveKind::Pragma && line.operands(source).first()?.is("unroll"))
        .then_some(())?;
    let edit = Edit::delete(source.own_lines(line.span).unwrap_or(line.span));
    let fix = Fix::safe("Remove the `#pragma unroll`, which nvcc ignores", [edit]);
    Some(vec![refusal.repair_of(&site, Span::at(line.span.start), fix)])
}
