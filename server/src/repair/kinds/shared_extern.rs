//! An `extern __shared__` variable that has a size. nvcc takes it for a plain definition.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::semantic::statement_around;
use crate::text::{Edit, Span};

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    (refusal.says("__shared__ variable") && refusal.says("cannot be 'extern'")).then_some(())?;
    // With relocatable code, nvcc takes it for a variable of another file.
    (!refusal.project.flags(&refusal.files[0]).is_relocatable()).then_some(())?;
    let site = refusal.site_at("__shared__")?;
    let word = statement_around(site.token()?).outermost().find(|word| word.is("extern"))?;
    let edit = Edit::delete(Span::new(word.span().start, word.next()?.span().start));
    Some(vec![refusal.repair(&site, Fix::safe("Remove `extern`, which nvcc ignores here", [edit]))])
}
