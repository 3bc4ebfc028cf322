//! The definition around a token, if it is one that a guard can take out whole.
//!
//! It goes by tokens, and knows only plain forms. What runs or takes room without being named, such
//! as a variable, a constructor or a virtual function, is not among them.

use crate::syntax::{DirectiveKind, Run, Token};

#[derive(Clone, Copy)]
pub(in crate::rules) struct Definition<'a> {
    pub name: Token<'a>,
    pub tokens: Run<'a>,
    pub form: DefinitionForm,
    /// A function's parameters, or the arguments of a specialisation.
    signature: Option<Run<'a>>,
    pub is_member: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::rules) enum DefinitionForm {
    Function,
    Prototype,
    Type,
    Constant,
    /// A specialisation, an operator or a member outside its class: its name does not tell who uses it.
    Extension,
}

const CLASS_KEYWORDS: &[&str] = &["struct", "class", "union"];
const ATTRIBUTES: &[&str] =
    &["__attribute__", "__declspec", "alignas", "__align__", "__launch_bounds__", "decltype"];
/// Each marks what is called with no mention of its name.
const CALLED_UNSEEN: &[&str] =
    &["virtual", "override", "final", "friend", "extern", "constructor", "destructor", "main"];

impl<'a> Definition<'a> {
    /// A member of a class, and then the top-level definition.
    pub fn around(token: Token<'a>) -> impl Iterator<Item = Definition<'a>> {
        let source = token.source();
        let item = source.item_span_at(token.span().start).filter(|_| !token.in_directive());
        let outer = item.and_then(|item| Definition::read(source.tokens_in(item), false));
        let is_class = |it: &Definition| it.tokens.outermost().any(|it| it.is_any(CLASS_KEYWORDS));
        let member = outer.filter(is_class).and_then(|class| class.member_around(token));
        member.into_iter().chain(outer).filter(Definition::is_whole)
    }

    /// Whether nothing can use the definition without a value of the type that this token names.
    pub fn is_keyed_by(&self, type_name: Token) -> bool {
        self.signature.is_some_and(|it| it.span().covers(type_name.span()) && !it.contains("="))
    }

    fn member_around(self, token: Token<'a>) -> Option<Definition<'a>> {
        let brace = token.brackets_around().last().filter(|open| open.is("{"))?;
        let inside = token.brackets_around().take_while(|&open| open != brace).last();
        let inside = inside.unwrap_or(token);
        let mut first = brace.next()?;
        for word in brace.inside()?.outermost() {
            let is_label =
                word.is(":") && matches!(word.previous_text(), "public" | "protected" | "private");
            if !is_label && !word.is(";") && word.parameters_before().is_none() {
                continue;
            }
            let last = word.partner().unwrap_or(word);
            if last.span() >= inside.span() {
                let member = Definition::read(first.through(last), true)?;
                // It may override a function of a base that is out of sight.
                let has_base = self.name.through(brace).outermost().any(|word| word.is(":"));
                let is_plain = member.name.text() != self.name.text()
                    && (!has_base || member.tokens.outermost().any(|word| word.is("static")));
                return (is_plain && member.form != DefinitionForm::Extension).then_some(member);
            }
            first = last.next()?;
        }
        None
    }

    fn read(tokens: Run<'a>, is_member: bool) -> Option<Definition<'a>> {
        let (mut first, last) = (tokens.first()?, tokens.last()?);
        let is_specialisation = first.is("template") && first.next()?.next_text() == ">";
        let is_template = first.is("template");
        while first.is("template") {
            first = first.followed_by("<")?.closing_angle()?.next()?;
        }
        let words = || first.through(last).outermost();
        let is_end = |word: &Token| {
            word.is_any(&["{", "=", ";"])
                || word.is("(") && !word.previous().is_some_and(|it| it.is_any(ATTRIBUTES))
        };
        let end = words().find(is_end)?;
        let head = first.through(end.previous().filter(|_| end != first)?);
        let has = |word| head.contains(word);
        let definition = |name: Token<'a>, form, signature| {
            name.is_identifier().then_some(Definition { name, tokens, form, signature, is_member })
        };
        if first.is("typedef") {
            let name = last.previous().filter(|_| end == last || end.is("{") && !has("enum"))?;
            let is_only_name =
                !words().any(|word| word.is(",")) && (end == last || head.len() == 2);
            return definition(name, DefinitionForm::Type, None).filter(|_| is_only_name);
        }
        if first.is("using") {
            return definition(first.next()?, DefinitionForm::Type, None).filter(|_| end.is("="));
        }
        if first.is_any(CLASS_KEYWORDS) && end.is("{") {
            let name =
                first.next().filter(|_| end.partner().and_then(Token::next) == Some(last))?;
            return match name.followed_by("<") {
                Some(open) => {
                    let arguments = open.between(open.closing_angle()?);
                    definition(name, DefinitionForm::Extension, Some(arguments))
                }
                None => definition(name, DefinitionForm::Type, None)
                    .filter(|_| matches!(name.next_text(), "{" | ":" | "final")),
            };
        }
        let body = words().find(|word| word.is("{"));
        let before_body = first.through(body.unwrap_or(last));
        if before_body.iter().any(|word| word.is_any(CALLED_UNSEEN)) || has("enum") {
            return None;
        }
        if end.is("(") {
            // Another program can look a plain kernel up by its name.
            let is_exported = has("__global__") && !is_template && !has("static");
            let operator = head.iter().find(|word| word.is("operator"));
            let name = operator.or(end.callee()).filter(|&name| name != first && !is_exported)?;
            let form = match body {
                _ if operator.is_some() || is_specialisation || name.previous_text() == "::" => {
                    DefinitionForm::Extension
                }
                Some(_) => DefinitionForm::Function,
                None => DefinitionForm::Prototype,
            };
            let class = name.preceded_by("::").and_then(Token::callee);
            let start = class.unwrap_or(name);
            return definition(name, form, Some(start.through(end.partner()?)));
        }
        let is_constant = (has("constexpr") || has("const") && !has("*"))
            && (!is_member || has("static"))
            && !words().any(|word| word.is(","))
            && !end.through(last).iter().any(|word| word.call().is_some());
        let name = head.outermost().filter(|word| word.is_identifier()).last()?;
        definition(name, DefinitionForm::Constant, None).filter(|_| is_constant)
    }

    /// Whether it defines no macro, includes nothing, and cuts no conditional.
    fn is_whole(&self) -> bool {
        let (source, span) = (self.name.source(), self.tokens.span());
        let reaches_out = |kind| matches!(kind, DirectiveKind::Define | DirectiveKind::Include);
        self.is_in_same_branch(span.end - 1)
            && !source.directives_in(span).iter().any(|line| reaches_out(line.kind))
    }

    /// Whether every build that has the definition has this place in it too.
    pub fn is_in_same_branch(&self, offset: usize) -> bool {
        let source = self.name.source();
        let branches = |offset| source.branches_at(offset).map(|(it, index)| (it.span, index));
        branches(offset).eq(branches(self.tokens.span().start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let source = Source::new(text.to_owned());
        let found = Definition::around(source.occurrences("here").next().unwrap());
        assert_eq!(Vec::from_iter(found.map(|it| it.name.text())), expected, "{text}");
    }

    #[test]
    fn plain_definitions_are_found() {
        check("template <class T = int> inline std::pair<T, T> f(T a = 1) { here; }", &["f"]);
        check("const char* f(here a);", &["f"]);
        check("typedef here* t;", &["t"]);
        check("using t = here;", &["t"]);
        check("static const int a[] = {here, 1};", &["a"]);
        check("struct s { int a; public: static constexpr int b = here; };", &["b", "s"]);
        check("class s { void e() {} int f() const { return here; } };", &["f", "s"]);
    }

    #[test]
    fn what_acts_without_being_named_is_not() {
        for text in [
            "int a = here;",
            "const int a = here();",
            "TEST(a, b) { here; }",
            "struct s { here a; } instance;",
            "enum e { a = here };",
            "__attribute__((constructor)) void f() { here; }",
            "extern \"C\" void f() { here; }",
            "__global__ void k() { here; }",
            "void f() {\n#define A 1\nhere; }",
        ] {
            check(text, &[]);
        }
        for member in ["here a;", "explicit s() { here; }", "virtual void f() { here; }"] {
            check(&format!("struct s {{ {member} }};"), &["s"]);
        }
        check("struct s : base { void f() { here; } };", &["s"]);
    }
}
