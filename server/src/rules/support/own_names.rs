//! Finds where a name that the toolkit also has means something that the project declares.

use std::cell::LazyCell;

use crate::api;
use crate::rules::Context;
use crate::syntax::{Conditional, Declaration, DeclarationKind, Macro, Source, Token};
use crate::unit::Vendor;

/// The project's declarations of one name.
pub(in crate::rules) struct OwnName<'a> {
    macros: Vec<Macro<'a>>,
    declarations: Vec<(&'a Source, Declaration)>,
}

impl<'a> OwnName<'a> {
    pub fn find(context: &Context<'a>, name: &str) -> OwnName<'a> {
        let mut own = OwnName { macros: Vec::new(), declarations: Vec::new() };
        // The way back undoes the compatibility header's names, so they are not the project's.
        let is_ours =
            name.starts_with("cuhip_") || name.starts_with("CUHIP_") || name.starts_with("__hip_");
        let files =
            context.files_declaring(name).filter(|file| !is_ours || !file.is_compat_header());
        for source in files.map(|file| &*file.source) {
            own.macros
                .extend(source.macros_named(name).filter(|found| is_own_macro(context, *found)));
            let is_here = std::ptr::eq(source, context.source);
            let declarations = (source.possible_declarations(name))
                // An unfinished line before a call makes the call look like a declaration.
                .filter(|token| !token.is_in_function() || is_here && token.next_text() != "(")
                .filter_map(|token| {
                    token.declaration().filter(|found| is_own(context, token, found))
                });
            own.declarations.extend(declarations.map(|found| (source, found)));
        }
        own
    }

    /// Whether this use of the name is one of those declarations, or means one.
    pub fn covers(&self, name: Token) -> bool {
        let owner = LazyCell::new(|| class_of_method_around(name));
        self.macros.iter().any(|found| macro_covers(found, name))
            || self
                .declarations
                .iter()
                .any(|(source, found)| declaration_covers(source, found, name, &owner))
            || name.is_macro_parameter()
    }
}

/// A macro that wraps the toolkit's name in itself is renamed with it, unless a layer does that.
fn is_own_macro(context: &Context, found: Macro) -> bool {
    is_of_layer(context, found.name)
        || !found.body.contains(found.name.text()) && !is_stand_in(context, found.name)
}

/// Whether the project's HIP layer defines the name here.
fn is_of_layer(context: &Context, name: Token) -> bool {
    let (configuration, source, offset) =
        (&context.configuration, name.source(), name.span().start);
    configuration.layer().is_some()
        && !configuration.excludes(Vendor::Amd, source, offset)
        && (configuration.is_written_for_amd(source, offset)
            || source.hip_signs().aliases.binary_search_by_key(&offset, |alias| alias.0).is_ok())
}

fn is_own(context: &Context, name: Token, found: &Declaration) -> bool {
    let source = name.source();
    if found.scope.is_some() || is_of_layer(context, name) {
        return true;
    }
    let type_names = || found.type_span.into_iter().flat_map(|span| source.tokens_in(span).iter());
    let is_toolkit_type = |word: Token| {
        word.text() != name.text()
            && api::by_cuda(word.text()).is_some()
            && source.declarations_of(word.text()).next().is_none()
    };
    let repeats_toolkit = match found.kind {
        DeclarationKind::Function => {
            source.namespace_at(found.name.start).is_empty()
                && found.qualified_name == found.name
                && match found.value {
                    Some(body) => {
                        source.tokens_in(body).contains(name.text())
                            && type_names().any(is_toolkit_type)
                    }
                    None => type_names().any(is_toolkit_type),
                }
        }
        // As in `typedef struct CUstream_st* cudaStream_t`, which saves including the header.
        DeclarationKind::Type => found.is_indirect && type_names().any(is_toolkit_type),
        _ => false,
    };
    !repeats_toolkit && !is_stand_in(context, name)
}

/// A declaration under `#if` stands in for the toolkit's in some builds, so both must get the same
/// new name. One that the project made for its HIP build is its own.
fn is_stand_in(context: &Context, name: Token) -> bool {
    let (source, offset) = (name.source(), name.span().start);
    let is_a_choice = |conditional: &Conditional| {
        let mut tested = conditional.tested_names(source).peekable();
        tested.peek().is_none() || tested.any(|name| !name.is_any(&["defined", "__cplusplus"]))
    };
    let mut around =
        source.branches_at(offset).filter(|(conditional, _)| is_a_choice(conditional)).peekable();
    let is_conditional = around.peek().is_some();
    let is_for_hip = around.any(|(conditional, _)| {
        conditional
            .tested_names(source)
            .any(|tested| context.configuration.is_vendor_macro(tested.text()))
    });
    is_conditional && (!is_for_hip || context.configuration.excludes(Vendor::Amd, source, offset))
}

fn macro_covers(found: &Macro, name: Token) -> bool {
    let is_earlier = std::ptr::eq(found.name.source(), name.source())
        && name.span().start < found.name.span().start;
    !is_earlier || name.in_directive()
}

fn declaration_covers(
    source: &Source,
    found: &Declaration,
    name: Token,
    owner: &LazyCell<Option<String>, impl FnOnce() -> Option<String>>,
) -> bool {
    let offset = name.span().start;
    let is_here = std::ptr::eq(source, name.source());
    if is_here && found.name == name.span() {
        return true;
    }
    let is_global = name.previous_text() == "::" && name.qualifier().is_none();
    if found.scope.is_some() || found.qualified_name != found.name {
        let is_visible = is_here && found.scope.is_some() && found.is_visible_at(offset);
        return !is_global
            && (is_visible
                || found.is_member
                    && owner.as_ref().is_some_and(|owner| is_member_of(source, found, owner)));
    }
    let namespace = source.namespace_at(found.name.start);
    let Some(innermost) = namespace.split_terminator("::").last() else { return true };
    let is_used = || name.source().occurrences(innermost).any(|token| is_in_using(token));
    !is_global
        && (name.source().namespace_at(offset).starts_with(namespace)
            || name.in_directive()
            || is_used())
}

fn is_in_using(name: Token) -> bool {
    let mut before = std::iter::successors(name.previous(), |token| token.previous());
    before
        .find(|token| token.is_any(&["using", ";", "{", "}", "(", "="]))
        .is_some_and(|t| t.is("using"))
}

/// The class of the method around a use, if the method is defined outside it.
fn class_of_method_around(name: Token) -> Option<String> {
    let method = name.source().function_at(name.span().start)?;
    Some(method.qualified_name.rsplit("::").nth(1)?.split('<').next()?.to_owned())
}

fn is_member_of(source: &Source, member: &Declaration, class: &str) -> bool {
    let item = source.item_span_at(member.name.start).unwrap_or_default();
    let mut named = source.occurrences_in(class, item).filter_map(Token::declaration);
    named.any(|class| class.kind == DeclarationKind::Type && class.value == member.scope)
}
