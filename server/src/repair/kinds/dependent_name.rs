//! A name that depends on a template parameter, which nvcc looks up late and clang wants marked.

use crate::repair::Repair;
use crate::repair::refusal::{Refusal, Site};
use crate::rules::Fix;
use crate::syntax::Token;
use crate::text::Edit;

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let repair = if refusal.says("'template' keyword") && refusal.says("dependent template name") {
        let name = refusal.error.quoted().nth(1)?;
        let site = refusal.sites().find(|site| template_name(site, name).is_some())?;
        insert(refusal, &site, template_name(&site, name)?.span().start, "template ")
    } else if refusal.says("reference to non-static member function must be called") {
        // clang took the angle brackets of a call for comparisons.
        let site = refusal.site()?;
        let name = template_name(&site, site.token()?.text()).filter(|it| it.call().is_some())?;
        insert(refusal, &site, name.span().start, "template ")
    } else if refusal.says("missing 'typename' prior to dependent type") {
        // In a macro, the site of its use has the macro's name.
        let is_macro = |word: Token| word.next_text() == "(";
        let site = refusal.sites().find(|site| site.token().is_some_and(|word| !is_macro(word)))?;
        insert(refusal, &site, site.offset, "typename ")
    } else if refusal.warning() == Some("missing-template-arg-list-after-template-kw") {
        let is_name = |word: Token| word.previous_text() == "template";
        let site = refusal.sites().find(|site| site.token().is_some_and(is_name))?;
        insert(refusal, &site, site.token()?.span().end, "<>")
    } else if refusal.says("explicit qualification required to use member") {
        let site = refusal.site_at(refusal.name())?;
        insert(refusal, &site, site.offset, "this->")
    } else {
        return None;
    };
    Some(vec![repair])
}

/// clang points at the name, at the `.` before it, or at the start of its qualifier.
fn template_name<'a>(site: &'a Site, name: &str) -> Option<Token<'a>> {
    let later = std::iter::successors(site.token(), |token| token.next());
    later.take_while(|token| !token.is(";")).find(|token| {
        token.is(name)
            && token.next_text() == "<"
            && matches!(token.previous_text(), "." | "->" | "::")
    })
}

fn insert(refusal: &Refusal, site: &Site, offset: usize, text: &str) -> Repair {
    let fix = Fix::safe(format!("Add `{}`", text.trim()), [Edit::insert(offset, text)]);
    refusal.repair(site, fix.for_both_vendors())
}
