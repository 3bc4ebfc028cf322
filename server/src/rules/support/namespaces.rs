//! Finds what a file takes from a library's namespace, through aliases and `using namespace`.

use crate::api;
use crate::rules::Context;
use crate::syntax::Token;

/// The names that stand for members of this namespace.
pub(in crate::rules) fn members<'a>(context: &Context<'a>, namespace: &'a str) -> Vec<Token<'a>> {
    let mentions = || context.semantics().occurrences(namespace);
    let whole = || {
        mentions()
            .filter(|name| name.next_text() == ";")
            .filter_map(|name| name.preceded_by("::").unwrap_or(name).previous())
    };
    let mut spellings: Vec<&str> =
        whole().filter(|before| before.is("=")).map(Token::previous_text).collect();
    spellings.push(namespace);
    spellings.sort_unstable();
    spellings.dedup();

    let qualifiers = spellings.iter().flat_map(|spelling| context.source.occurrences(spelling));
    let mut members: Vec<Token> =
        qualifiers.filter_map(|qualifier| qualifier.followed_by("::")?.next()).collect();
    if whole().any(|before| before.is("namespace")) {
        // The language and the standard library have these too.
        let is_common = |name: &&str| matches!(*name, "min" | "max" | "swap" | "sync" | "wait");
        let names = context.source.names().filter(|name| {
            !is_common(name) && api::qualified(namespace, name, context.target).is_some()
        });
        let uses = names.flat_map(|name| context.uses(name));
        members.extend(
            uses.filter(|name| {
                name.previous_text() != "::" && matches!(name.next_text(), "(" | "<")
            }),
        );
    }
    members
}
