//! The structs whose fields differ between the vendors, and the uses of those fields.

use crate::rules::Context;
use crate::syntax::Token;

/// Each struct's name in CUDA and in HIP.
const STRUCTS: &[[&str; 2]] = &[
    ["cudaDeviceProp", "hipDeviceProp_t"],
    ["cudaPointerAttributes", "hipPointerAttribute_t"],
    ["cudaFuncAttributes", "hipFuncAttributes"],
];

/// Those of the structs that the file, or one in its sight, mentions.
pub(in crate::rules) fn structs_in_sight(context: &Context) -> Vec<[&'static str; 2]> {
    let is_mentioned = |name: &&str| context.files().any(|file| file.source.mentions(name));
    STRUCTS.iter().copied().filter(|names| names.iter().any(is_mentioned)).collect()
}

/// Whether this is a member of a variable whose declaration, in sight, has one of these types.
pub(in crate::rules) fn is_member_of(context: &Context, field: Token, types: &[&str]) -> bool {
    let Some(mut owner) = field.previous().and_then(Token::previous) else { return false };
    if owner.is("]") {
        owner = owner.partner().and_then(Token::previous).unwrap_or(owner);
    }
    let mentions = context.files().flat_map(|file| file.source.possible_declarations(owner.text()));
    let mut declared =
        mentions.filter_map(|name| Some(&name.source().text()[name.declaration()?.type_span?]));
    declared.any(|declared| types.iter().any(|name| declared.contains(name)))
}
