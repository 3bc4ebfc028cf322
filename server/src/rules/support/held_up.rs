//! Which definitions in the visible headers need a name that HIP lacks, themselves or through others,
//! and which of those can be left out on AMD.

use rustc_hash::FxHashSet;

use super::definitions::{Definition, DefinitionForm};
use crate::api::{self, Kind};
use crate::rules::preprocessor::version_test;
use crate::rules::unsupported::unsupported_name;
use crate::rules::{Context, File};
use crate::syntax::{DeclarationKind, FileKind, Token};
use crate::unit::Vendor;

/// With more than this many, the headers are not helpers beside a program, and need a person.
const MOST_DEFINITIONS: usize = 256;

pub(in crate::rules) struct HeldUp<'a> {
    pub definition: Definition<'a>,
    pub header: &'a File,
    /// The use of the name that HIP lacks.
    pub cause: Token<'a>,
    /// Whether every use of the definition's name means one that is held up.
    pub owns_name: bool,
    /// Whether it can only be used by code that is held up for its own part.
    is_self_contained: bool,
}

pub(in crate::rules) struct HeldUpDefinitions<'c, 'a> {
    context: &'c Context<'a>,
    pub all: Vec<HeldUp<'a>>,
}

impl<'c, 'a> HeldUpDefinitions<'c, 'a> {
    pub fn find(context: &'c Context<'a>) -> Self {
        let mut found = HeldUpDefinitions { context, all: Vec::new() };
        let may_be_held_up = |file: &&File| !file.source.names_that_hip_may_lack().is_empty();
        for header in context.files().filter(may_be_held_up).filter(|file| is_header(file)) {
            for &name in header.source.names_that_hip_may_lack() {
                for token in unsupported_name::lasting_uses(context, &header.source, name) {
                    let is_type = api::by_cuda(name).is_some_and(|it| it.kind == Kind::Type);
                    found.add(header, token, token, is_type);
                }
            }
        }
        while found.all.len() <= MOST_DEFINITIONS {
            if !found.spread() {
                return found;
            }
        }
        HeldUpDefinitions { context, all: Vec::new() }
    }

    /// The uses in a file of a definition that owns its name.
    pub fn uses(&self, held: &HeldUp<'a>, file: &'a File) -> Vec<Token<'a>> {
        let Definition { name, is_member, .. } = held.definition;
        let means_it = |token: &Token| {
            let own = token.resolve().filter(|it| it.scope.is_some() && !it.is_member);
            let is_reached = match is_member {
                true => token.is_member() || token.previous_text() == "::" || is_in(*token, held),
                false => !token.is_member() && token.qualifier().is_none_or(|it| !it.is("std")),
            };
            let is_declared =
                token.declaration().is_some_and(|it| it.kind != DeclarationKind::Function)
                    || self.all.iter().any(|other| other.definition.name == *token);
            is_reached && own.is_none() && !is_declared
        };
        file.source.occurrences(name.text()).filter(means_it).collect()
    }

    /// Whether no build for AMD has the definition, before or after the port.
    pub fn is_left_out(&self, held: &HeldUp<'a>) -> bool {
        self.is_excluded(held.definition.name) || self.can_be_left_out(held)
    }

    /// It can if the rest of its header builds without it, and some source file then builds too.
    pub fn can_be_left_out(&self, held: &HeldUp<'a>) -> bool {
        let (mut pending, mut names) = (vec![held], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if !next.owns_name && !next.is_self_contained {
                return false;
            }
            if !next.owns_name || !names.insert(next.definition.name.text()) {
                continue;
            }
            for token in self.uses(next, held.header) {
                match self.all.iter().find(|user| covers(user.definition, token)) {
                    Some(user) => pending.push(user),
                    None if token.in_directive() || self.is_excluded(token) => {}
                    None => return false,
                }
            }
        }
        // Whoever uses a self-contained definition most likely has the name that it lacks.
        names.insert(held.cause.text());
        let is_spared = |file: &File| {
            file.path == held.header.path || !names.iter().any(|name| file.source.mentions(name))
        };
        let configuration = &self.context.configuration;
        let related = configuration.related(held.header);
        let mut sources = related.iter().filter(|it| !is_header(it) && !it.is_compat_header());
        sources.any(|it| is_spared(it) && configuration.visible(it).iter().all(|it| is_spared(it)))
    }

    fn add(&mut self, header: &'a File, token: Token<'a>, cause: Token<'a>, is_type: bool) {
        if is_under_test_of_nvidias(token) {
            return;
        }
        let around = Definition::around(token);
        for definition in around.filter(|it| it.is_in_same_branch(token.span().start)) {
            let is_method = definition.is_member && definition.form == DefinitionForm::Function;
            let is_self_contained = is_type && definition.is_keyed_by(token)
                || is_method && self.is_never_named(header, definition);
            // Members of many classes share names, so the users of one cannot be told.
            let has_plain_name = match definition.form {
                DefinitionForm::Type | DefinitionForm::Constant => true,
                DefinitionForm::Function => !definition.is_member,
                DefinitionForm::Prototype | DefinitionForm::Extension => false,
            };
            let known = self.all.iter_mut().find(|it| it.definition.name == definition.name);
            if let Some(known) = known {
                return known.is_self_contained |= is_self_contained;
            }
            if is_self_contained || has_plain_name {
                let owns_name = false;
                return self.all.push(HeldUp {
                    definition,
                    header,
                    cause,
                    owns_name,
                    is_self_contained,
                });
            }
        }
    }

    /// Adds the users of one more name, and says whether there was one.
    fn spread(&mut self) -> bool {
        let is_next = |held: &&HeldUp<'a>| !held.owns_name && self.has_no_other_meaning(held);
        let Some(held) = self.all.iter().find(is_next) else { return false };
        let (name, cause) = (held.definition.name.text(), held.cause);
        let is_type = held.definition.form == DefinitionForm::Type;
        let headers = self.context.files_with(name).filter(|file| is_header(file));
        let uses =
            headers.flat_map(|file| self.uses(held, file).into_iter().map(move |it| (file, it)));
        for (header, token) in Vec::from_iter(uses) {
            self.add(header, token, cause, is_type);
        }
        let namesakes = self.all.iter_mut().filter(|it| it.definition.name.is(name));
        namesakes.for_each(|held| held.owns_name = true);
        true
    }

    /// Otherwise a use of the name could silently come to mean an overload, a macro or a base's member.
    fn has_no_other_meaning(&self, held: &HeldUp<'a>) -> bool {
        let Definition { name, form, is_member, .. } = held.definition;
        let name = name.text();
        let is_known = |span| self.all.iter().any(|it| it.definition.name.span() == span);
        let is_plain = form != DefinitionForm::Extension
            && !(is_member && form == DefinitionForm::Function)
            && api::shared_name(name).is_none();
        let related = || self.context.configuration.related(held.header);
        let declares = |file: &File| {
            let source = &file.source;
            source.mentions(name)
                && (source.macros_named(name).next().is_some()
                    || source
                        .declared_outside_functions(name)
                        .iter()
                        .any(|it| file.path != held.header.path || !is_known(it.name)))
        };
        is_plain && !declares(held.header) && !related().iter().any(|file| declares(file))
    }

    fn is_never_named(&self, header: &File, definition: Definition) -> bool {
        let name = definition.name.text();
        let related = || self.context.configuration.related(header);
        header.source.occurrences(name).all(|token| covers(definition, token))
            && !related().iter().any(|file| file.source.mentions(name))
    }

    fn is_excluded(&self, token: Token) -> bool {
        self.context.configuration.excludes(Vendor::Amd, token.source(), token.span().start)
    }
}

fn is_header(file: &File) -> bool {
    file.kind().is_some_and(FileKind::is_header) && !file.is_compat_header()
}

fn is_in(token: Token, held: &HeldUp) -> bool {
    std::ptr::eq(token.source(), &*held.header.source)
}

fn covers(definition: Definition, token: Token) -> bool {
    std::ptr::eq(token.source(), definition.name.source())
        && definition.tokens.span().covers(token.span())
}

/// A port leaves such a branch off if HIP cannot build it, and with it what tells others that it is there.
fn is_under_test_of_nvidias(token: Token) -> bool {
    let source = token.source();
    source.conditionals_around(token.span().start).any(|conditional| {
        let mut tested = conditional.tested_names(source);
        tested.any(|name| name.is("__CUDA_ARCH__") || name.is_any(version_test::MACROS))
    })
}
