//! The structs whose fields differ between the vendors, and the uses of those fields.

use crate::rules::Context;
use crate::syntax::Token;

/// Each struct's name in CUDA and in HIP.
const STRUCTS: &[[&str; 2]] = &[
    ["cudaDeviceProp", "hipDeviceProp_t"],
    ["cudaPointerAttributes", "hipPointerAttribute_t"],
    ["cudaFuncAttributes", "hipFuncAttributes"],
];

/// Those of the structs that a visible file mentions.
pub(in crate::rules) fn visible_structs(context: &Context) -> Vec<[&'static str; 2]> {
    let is_mentioned = |name: &&str| context.semantics().mentions(name);
    STRUCTS.iter().copied().filter(|names| names.iter().any(is_mentioned)).collect()
}

/// Whether this is a member of an object whose type has one of these words in it.
pub(in crate::rules) fn is_member_of<'a>(
    context: &Context<'a>,
    field: Token<'a>,
    types: &[&str],
) -> bool {
    let Some(mut owner) = field.previous().filter(|_| field.is_member()).and_then(Token::previous)
    else {
        return false;
    };
    while let Some(open) = owner.partner().filter(|_| owner.is_any(&["]", ")"])) {
        owner = open.previous().unwrap_or(open);
    }
    // The words may be a container's, as in `std::vector<cudaDeviceProp>`.
    let mut possible = context.semantics().possible_types(owner).into_iter().flatten();
    possible.any(|found| types.iter().any(|name| found.spelling().contains(name)))
}
