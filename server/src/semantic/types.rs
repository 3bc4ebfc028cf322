//! The types of names and expressions, through typedefs, macros, `auto` and structs.

use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::expressions::{Expression, before};
use super::walk::{Term, Walk};
use super::{Number, Scalar, Semantics, Symbol, access_path, back_to, subscripts, until};
use crate::api;
use crate::syntax::{DeclarationKind, Run, Token};

/// Words that leave a type what it is, for every question here.
const QUALIFIERS: &[&str] = &["const", "volatile", "__restrict__", "__restrict", "&", "&&"];
const BUILT_IN_VARIABLES: &[&str] = &["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// A type, with all the project's aliases followed.
#[derive(Debug, Clone)]
pub(crate) enum Type<'a> {
    Number(Number),
    Pointer(Rc<Type<'a>>),
    /// With its length.
    Array(Rc<Type<'a>>, Run<'a>),
    /// Any other. A struct of the project's has the brace that opens its members.
    Named {
        words: Run<'a>,
        brace: Option<Token<'a>>,
    },
}

impl<'a> Type<'a> {
    pub fn number(&self) -> Option<Number> {
        if let Type::Number(number) = *self { Some(number) } else { None }
    }

    /// The name of a type that is neither a number nor the project's, without its namespaces.
    pub fn name(&self) -> Option<&'a str> {
        let Type::Named { words, brace: None } = self else { return None };
        words.last().filter(|_| is_plain_name(*words)).map(Token::text)
    }

    pub fn is_named(&self, names: &[&str]) -> bool {
        self.name().is_some_and(|name| names.contains(&name))
    }

    /// What a pointer points to, or an array holds.
    pub fn element(&self) -> Option<&Type<'a>> {
        if let Type::Pointer(element) | Type::Array(element, _) = self {
            Some(element)
        } else {
            None
        }
    }

    /// What is left without any pointers and arrays.
    pub fn base(&self) -> &Type<'a> {
        self.element().map_or(self, Type::base)
    }

    /// An array is spelled as a pointer.
    pub fn spelling(&self) -> String {
        match self {
            Type::Number(number) => number.spelling.to_owned(),
            Type::Pointer(element) | Type::Array(element, _) => element.spelling() + "*",
            Type::Named { words, .. } => words.text().to_owned(),
        }
    }

    fn of_rank(scalar: Scalar) -> Option<Type<'a>> {
        Some(Type::Number(Number::of_rank(scalar)))
    }

    /// The type of arithmetic on both.
    fn common(left: Option<Type<'a>>, right: Option<Type<'a>>) -> Option<Type<'a>> {
        let ranks = [left, right].map(|side| Some(side?.number()?.scalar));
        let widest = ranks.into_iter().max().flatten()?;
        Type::of_rank(widest).filter(|_| widest >= Scalar::Float || !ranks.contains(&None))
    }
}

impl<'a> Semantics<'a> {
    pub fn type_of(&self, expression: Run<'a>) -> Option<Type<'a>> {
        self.walk().type_of(&Term::new(expression))
    }

    /// The type that these words name.
    pub fn type_named(&self, words: Run<'a>) -> Option<Type<'a>> {
        self.walk().type_named(&Term::new(words))
    }

    /// That of a variable, or of a function's result. A variable's `auto` has none here.
    pub fn declared_type(&self, symbol: Symbol<'a>) -> Option<Type<'a>> {
        let words = symbol.type_words().filter(|words| words.text() != "auto")?;
        self.walk().type_of_symbol(&Term::new(words), symbol)
    }

    /// The type of an expression, if it is arithmetic.
    pub fn number_of(&self, expression: Run<'a>) -> Option<Number> {
        self.type_of(expression)?.number()
    }

    /// The type of a variable or a member. Where its declaration cannot be told, as in a macro or
    /// behind a template, these are the types of all that it could be.
    pub fn possible_types(&self, name: Token<'a>) -> Vec<Option<Type<'a>>> {
        let known = access_path(name).and_then(|path| self.type_of(path));
        if known.is_some() || self.symbol(name).is_some() {
            return vec![known];
        }
        let key = (name.text(), name.is_member(), name.in_directive());
        self.memos.namesake_types.get(key, || {
            let all = self
                .sources_with(name.text())
                .flat_map(|source| source.possible_declarations(name.text()));
            let all = all.filter_map(Symbol::declared_by).filter(|found| match name.is_member() {
                true => found.declaration.is_member,
                false => name.in_directive() || !found.is_local(),
            });
            let term = Term::new(name.through(name));
            let mut types: Vec<_> =
                all.map(|found| self.walk().type_of_symbol(&term, found)).collect();
            let mut seen = FxHashSet::default();
            types.retain(|found| seen.insert(found.as_ref().map(Type::spelling)));
            types
        })
    }

    /// The names that may be declared with one of these types, an alias of one, or `auto`. This
    /// goes by tokens, so that a rule need ask for the types of no other names.
    pub fn names_that_may_have(&self, types: &[&'a str]) -> FxHashSet<&'a str> {
        let mut aliases = FxHashSet::from_iter(types.iter().copied());
        let mut pending = types.to_vec();
        let mut names = FxHashSet::default();
        while let Some(alias) = pending.pop() {
            for mention in self.occurrences(alias) {
                let later = until(mention, &[";", "{"]).skip(1).outermost();
                let later = Vec::from_iter(later.filter(|it| it.is_identifier()).map(Token::text));
                let first = back_to(mention, &[";", ",", ":"]);
                let new = match first.text() {
                    "typedef" => later.clone(),
                    "using" => vec![first.next_text()],
                    "#" if first.next_text() == "define" => {
                        Vec::from_iter(first.next().map(Token::next_text))
                    }
                    _ => Vec::new(),
                };
                pending.extend(new.into_iter().filter(|&name| aliases.insert(name)));
                names.extend(later);
            }
        }
        if !names.is_empty() {
            let deduced =
                self.occurrences("auto").filter_map(|word| until(word, &["=", ";", "{"]).last());
            names.extend(deduced.map(Token::text));
        }
        &names - &aliases
    }
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn type_of(&self, term: &Term<'a>) -> Option<Type<'a>> {
        let of = |run| self.type_of(&term.part(run));
        let truth = || Number::spelled("bool").map(Type::Number);
        match self.read(term)? {
            Expression::Literal(literal) => Number::of_literal(literal).map(Type::Number),
            Expression::Name(name) if name.is_any(&["UINT_MAX", "UINT32_MAX"]) => {
                Type::of_rank(Scalar::Unsigned)
            }
            Expression::Name(name) => match self.substitutes(term, name) {
                Some(bodies) => self.agreed_type(bodies.iter().map(|body| self.type_of(body))),
                None => {
                    let variable = self.symbol(term, name)?;
                    (variable.kind() != DeclarationKind::Type)
                        .then(|| self.type_of_symbol(term, variable))?
                }
            },
            Expression::Member { object, name } => self.type_of_member(term, object, name),
            Expression::Subscript { array, .. } => of(array)?.element().cloned(),
            Expression::Call { callee, name, arguments } => {
                self.type_of_call(term, callee, name, arguments)
            }
            Expression::Cast { to, .. } => self.type_named(&term.part(to)),
            Expression::SizeOf(_) => Type::of_rank(Scalar::UnsignedLong),
            Expression::Unary(sign, operand) => match sign.text() {
                "!" => truth(),
                "*" => of(operand)?.element().cloned(),
                "&" => Some(Type::Pointer(of(operand)?.into())),
                "++" | "--" => of(operand),
                _ => Type::of_rank(of(operand)?.number()?.scalar),
            },
            Expression::Binary(left, sign, right) => match sign.text() {
                "<" | ">" | "<=" | ">=" | "==" | "!=" | "&&" | "||" => truth(),
                "<<" | ">>" => Type::of_rank(of(left)?.number()?.scalar),
                "+" | "-" => match (of(left), of(right)) {
                    // An offset leaves a pointer or a handle what it is.
                    (Some(left), Some(Type::Number(offset)))
                        if left.number().is_none() && offset.is_integer() =>
                    {
                        Some(left)
                    }
                    (left, right) => Type::common(left, right),
                },
                assignment if assignment.ends_with('=') => of(left),
                _ => Type::common(of(left), of(right)),
            },
            Expression::Conditional { then, otherwise, .. } => {
                Type::common(of(then), of(otherwise))
            }
        }
    }

    pub(super) fn type_named(&self, term: &Term<'a>) -> Option<Type<'a>> {
        self.step(term)?;
        let words = term.run;
        let (first, last) = (words.first()?, words.last()?);
        let without_last = || self.type_named(&term.part(before(words, last)?));
        match (first.text(), last.text()) {
            (_, "*") => Some(Type::Pointer(without_last()?.into())),
            _ if last.is_any(QUALIFIERS) => without_last(),
            ("enum", "}") => Type::of_rank(Scalar::Int).filter(|_| !words.contains(":")),
            (_, "}") => Some(Type::Named { words, brace: last.partner() }),
            ("decltype", ")") => self.type_of(&term.part(words.skip(1))),
            ("const" | "volatile" | "typename" | "struct" | "class" | "union" | "enum", _) => {
                self.type_named(&term.part(words.skip(1)))
            }
            _ if !is_plain_name(words) => Some(Type::Named { words, brace: None }),
            _ => Number::named(words).map(Type::Number).or_else(|| self.type_behind(term, last)),
        }
    }

    /// The type of a variable, the result of a function, or what a typedef stands for.
    pub(super) fn type_of_symbol(&self, from: &Term<'a>, symbol: Symbol<'a>) -> Option<Type<'a>> {
        if symbol.kind() == DeclarationKind::Enumerator {
            return Type::of_rank(Scalar::Int);
        }
        let words = symbol.type_words()?;
        if words.only().is_some_and(|word| word.is("auto")) {
            let is_variable = symbol.kind() == DeclarationKind::Variable;
            return self.type_of(&from.elsewhere(symbol.initialiser().filter(|_| is_variable)?));
        }
        let mut found = self.type_named(&from.elsewhere(words))?;
        if !symbol.declaration.is_indirect {
            return Some(found);
        }
        let first = symbol.name.source().token_at(symbol.declaration.qualified_name.start)?;
        let earlier = successors(first.previous(), |sign| sign.previous());
        let signs = earlier.take_while(|sign| sign.is("*") || sign.is_any(QUALIFIERS));
        for _ in signs.filter(|sign| sign.is("*")) {
            self.step(from)?;
            found = Type::Pointer(found.into());
        }
        // Brackets in a declarator, as in `(*rows)[4]`, turn its order round.
        if symbol.name.next_text() == ")" && symbol.name.enclosing()?.next_text() == "*" {
            return None;
        }
        for (axis, length) in Vec::from_iter(subscripts(symbol.name)).into_iter().enumerate().rev()
        {
            self.step(from)?;
            found = match symbol.kind() {
                DeclarationKind::Parameter if axis == 0 => Type::Pointer(found.into()),
                _ => Type::Array(found.into(), length),
            };
        }
        Some(found)
    }

    /// What the name that ends these words stands for, as a macro, a typedef or a struct.
    fn type_behind(&self, term: &Term<'a>, name: Token<'a>) -> Option<Type<'a>> {
        let named = |brace| Some(Type::Named { words: term.run, brace });
        // A project may repeat the toolkit's declaration, which is another in HIP.
        if api::by_cuda(name.text()).or_else(|| api::by_hip(name.text())).is_some() {
            return named(None);
        }
        if let Some(bodies) = self.substitutes(term, name) {
            return self.agreed_type(bodies.iter().map(|body| self.type_named(body)));
        }
        let mut all: Vec<Symbol> = match self.symbol(term, name) {
            Some(scoped) if scoped.declaration.scope.is_some() => vec![scoped],
            _ if name.is_macro_parameter() => return None,
            _ => self
                .semantics
                .globals_for(name)
                .filter(|it| !(self.semantics.is_excluded)(it.name))
                .collect(),
        };
        // `typedef struct S S;` adds nothing to the struct.
        all.retain(|found| {
            let aliased = found.type_words().and_then(Run::last);
            found.kind() == DeclarationKind::Type
                && aliased.is_none_or(|last| !last.is(name.text()))
        });
        let meaning = |&found: &Symbol<'a>| match found.initialiser() {
            Some(body) if found.declaration.template_parameters.is_none() => {
                let whole = found.name.source().tokens_in(found.declaration.span);
                self.type_named(&term.elsewhere(whole.first()?.through(body.last()?)))
            }
            _ => self.type_of_symbol(term, found),
        };
        let meanings = all.iter().map(meaning).map(|found| match found? {
            Type::Named { words, brace } if words.last()?.is("}") => named(brace),
            other => Some(other),
        });
        if all.is_empty() { named(None) } else { self.agreed_type(meanings) }
    }

    fn type_of_member(
        &self,
        term: &Term<'a>,
        object: Run<'a>,
        name: Token<'a>,
    ) -> Option<Type<'a>> {
        if object.only().is_some_and(|object| object.is_any(BUILT_IN_VARIABLES)) {
            return Type::of_rank(Scalar::Unsigned);
        }
        let object = self.type_of(&term.part(object))?;
        let object = if name.previous_text() == "->" { object.element()? } else { &object };
        let Type::Named { brace: Some(brace), .. } = *object else {
            return Some(Type::Number(Number::of_vector(object.name()?)?.0));
        };
        let members = brace.inside()?.occurrences(name.text());
        let mut members =
            members.filter(|it| it.enclosing() == Some(brace)).filter_map(Symbol::declared_by);
        self.type_of_symbol(term, members.next()?)
    }

    fn type_of_call(
        &self,
        term: &Term<'a>,
        callee: Run<'a>,
        name: Token<'a>,
        arguments: Run<'a>,
    ) -> Option<Type<'a>> {
        if name.is_member() {
            return Type::of_rank(Scalar::UnsignedLong).filter(|_| name.is("size"));
        }
        if name.is_any(&["min", "max"]) && callee.last() == Some(name) {
            let all = arguments.split_at_commas().into_iter();
            let mut ranks = all.map(|run| Some(self.type_of(&term.part(run))?.number()?.scalar));
            return Type::of_rank(ranks.try_fold(Scalar::Int, |all, one| Some(all.max(one?)))?);
        }
        if let Some(bodies) = self.macro_bodies(term, name, true) {
            return self.agreed_type(bodies.iter().map(|body| self.type_of(body)));
        }
        match self.symbol(term, name).filter(|found| found.kind() == DeclarationKind::Function) {
            Some(function) => self.type_of_symbol(term, function),
            None => self.type_named(&term.part(callee)).filter(|made| match made {
                Type::Named { brace: None, .. } => {
                    made.name().and_then(Number::of_vector).is_some()
                }
                _ => true,
            }),
        }
    }

    /// The one type of a name's definitions. Where builds differ only in the kind of number, it is
    /// the widest integer, or else the first.
    fn agreed_type(&self, all: impl Iterator<Item = Option<Type<'a>>>) -> Option<Type<'a>> {
        let mut all = all.collect::<Option<Vec<Type>>>()?.into_iter();
        let first = all.next()?;
        all.try_fold(first, |one, other| {
            if one.spelling() == other.spelling() {
                // Two structs of one name may differ in their members.
                self.has_picked_type
                    .update(|picked| picked || matches!(one, Type::Named { brace: Some(_), .. }));
                return Some(one);
            }
            let numbers = [one.number()?, other.number()?];
            self.has_picked_type.set(true);
            let is_wider =
                numbers.iter().all(|it| it.is_integer()) && numbers[1].bytes > numbers[0].bytes;
            Some(if is_wider { other } else { one })
        })
    }
}

fn is_plain_name(words: Run) -> bool {
    words.iter().all(|word| word.is_identifier() || word.is("::"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::ask;

    #[track_caller]
    fn check(declarations: &str, expression: &str, expected: Option<&str>) {
        let text = format!("{declarations}\nvoid f() {{ probe({expression}); }}");
        let found = ask(&text, |semantics, probe| Some(semantics.type_of(probe)?.spelling()));
        assert_eq!(found.as_deref(), expected, "{text}");
    }

    #[test]
    fn arithmetic_has_the_type_of_its_widest_operand() {
        check("word w; long unsigned n;", "w + w", Some("int"));
        check("word w; long unsigned n;", "w * n", Some("unsigned long"));
        check("", "unknown * 2.f", Some("float"));
        check("", "unknown * 2", None);
        check("", "(1u << unknown) - 1", Some("unsigned int"));
        check("", "0xffffffff", Some("unsigned int"));
        check("", "~0x100000000", Some("long"));
        check("", "KB(threadIdx.x)", Some("unsigned int"));
    }

    #[test]
    fn aliases_and_auto_are_followed() {
        check("using P = word const*; P p[2]; auto q = p[1];", "q", Some("unsigned short*"));
        check("#define REAL double\ntypedef REAL real; real g(int);", "g(1)", Some("double"));
        check("typedef CUdeviceptr D; D d; decltype(d) e;", "e + 1", Some("CUdeviceptr"));
        check("typedef A B; typedef B A; A a;", "a", None);
    }

    #[test]
    fn members_have_their_declared_types() {
        let types = "typedef struct { float2 at; word* ids; } P; struct S { P all[4]; }; typedef struct S S; S* s;";
        check(types, "s->all[0]", Some("P"));
        check(types, "s->all[0].at.y", Some("float"));
        check(types, "*s->all[0].ids", Some("unsigned short"));
        check(types, "s->other", None);
    }

    #[test]
    fn only_the_definitions_for_amd_count() {
        let mask =
            |test| format!("#if {test}\ntypedef int M;\n#else\ntypedef long M;\n#endif\nM m;");
        check(&mask("defined(__HIP_PLATFORM_AMD__)"), "m", Some("int"));
        check(&mask("NARROW"), "m", Some("long"));
        check("#if A\ntypedef int M;\n#else\ntypedef S M;\n#endif\nM m;", "m", None);
    }
}
