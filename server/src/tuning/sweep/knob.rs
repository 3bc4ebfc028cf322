//! A name with the values to try for it, and what that name is in the source.

use std::path::PathBuf;
use std::str::FromStr;

use crate::project::Project;
use crate::syntax::{Function, Launch, Run, Source, Token};
use crate::text::Span;

/// `TILE=8,16,32`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Knob {
    pub name: String,
    pub values: Vec<String>,
}

/// Where a value goes.
pub(super) enum Role {
    /// The position of the kernel's template parameter.
    Parameter(usize),
    /// The bodies of a macro or the initialisers of a constant, and whether a `-D` flag is needed too.
    Text { spans: Vec<(PathBuf, Span)>, is_flag: bool },
}

/// One of a template's parameters.
pub(super) struct Parameter {
    pub name: String,
    pub default: Option<String>,
    pub is_number: bool,
}

impl FromStr for Knob {
    type Err = String;

    fn from_str(text: &str) -> Result<Knob, String> {
        let (name, values) = text.split_once('=').unwrap_or((text, ""));
        let (name, values) = (name.trim(), split_list(values));
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        // A value takes the place of part of a line, and must not end it or hide the rest.
        let is_value = |value: &String| {
            !value.is_empty()
                && !value.contains(|c: char| c.is_control() || ";#\\\"".contains(c))
                && !value.contains("//")
                && !value.contains("/*")
        };
        match is_name && values.iter().all(is_value) {
            true => Ok(Knob { name: name.to_owned(), values }),
            false => Err("give a name and its values, such as `TILE=8,16,32`".to_owned()),
        }
    }
}

impl Knob {
    /// Reads `A=1,2 B=x,y`, in which a value may have blanks.
    pub fn read_all(text: &str) -> Result<Vec<Knob>, String> {
        let mut texts: Vec<String> = Vec::new();
        for word in text.replace(" =", "=").split_whitespace() {
            match texts.last_mut().filter(|_| !word.contains('=')) {
                Some(last) => *last += &format!(" {word}"),
                None => texts.push(word.to_owned()),
            }
        }
        texts.iter().map(|text| text.parse()).collect()
    }
}

impl Role {
    /// A template parameter hides a macro or a constant of its name, unless a launch of the kernel
    /// `launched` passes just that: the launch's shape then follows too. `None` if no file has the name.
    pub fn of(
        name: &str,
        parameters: &[Parameter],
        launched: Option<&str>,
        project: &Project,
        files: &[PathBuf],
    ) -> Option<Role> {
        let position = parameters.iter().position(|parameter| parameter.name == name);
        let mut is_passed = false;
        let (mut spans, mut is_mentioned) = (Vec::new(), false);
        for (path, source) in files.iter().filter_map(|path| Some((path, project.source(path)?))) {
            is_mentioned |= source.mentions(name);
            is_passed |= launched
                .zip(position)
                .is_some_and(|(kernel, at)| passes(&source, kernel, at, name));
            spans.extend(definitions(&source, name).into_iter().map(|span| (path.clone(), span)));
        }
        if let Some(position) = position.filter(|_| !is_passed || spans.is_empty()) {
            return Some(Role::Parameter(position));
        }
        let is_flag =
            spans.is_empty() || project.flags(files.first()?).last_for_macro(name).is_some();
        is_mentioned.then_some(Role::Text { spans, is_flag })
    }
}

/// Whether some launch of a kernel has a name as its template argument at a position.
fn passes(source: &Source, kernel: &str, position: usize, name: &str) -> bool {
    let arguments = |launch: &Launch| {
        let open = source
            .token_at(launch.name_span.start)
            .filter(|it| kernel.ends_with(it.text()))?
            .followed_by("<")?;
        Some(split_list(&source.text()[open.span().end..open.closing_angle()?.span().start]))
    };
    source
        .launches()
        .iter()
        .filter_map(arguments)
        .any(|all| all.get(position).is_some_and(|it| it == name))
}

/// The bodies of the macros of a name, and the initialisers of its constants and enumerators.
pub(super) fn definitions(source: &Source, name: &str) -> Vec<Span> {
    let macros = source.macros_named(name).filter(|it| it.parameters.is_none());
    let bodies = macros
        .map(|it| if it.body.is_empty() { Span::at(it.name.span().end) } else { it.body.span() });
    bodies.chain(source.occurrences(name).filter_map(initialiser)).collect()
}

fn initialiser(name: Token) -> Option<Span> {
    let is_start = |token: &Token| token.is_any(&[";", "{", "}", "(", "<"]);
    let earlier = std::iter::successors(name.previous(), |it| {
        it.partner().filter(|_| it.is(")")).unwrap_or(*it).previous()
    });
    let specifiers = || earlier.clone().take_while(|it| !is_start(it));
    let is_parameter = specifiers().last().is_some_and(|first| first.previous_text() == "<");
    let is_constant = !is_parameter && specifiers().any(|it| it.is_any(&["const", "constexpr"]));
    let before_block = std::iter::successors(name.enclosing(), |token| token.previous());
    let is_enumerator = before_block.skip(1).take_while(|it| !is_start(it)).any(|it| it.is("enum"));
    let is_statement = name.enclosing().is_none_or(|open| open.is("{")) && !name.in_directive();
    let first =
        name.followed_by("=").filter(|_| is_statement && (is_constant || is_enumerator))?.next()?;
    let parts = std::iter::successors(Some(first), |token| {
        token.closing_angle().unwrap_or(*token).next_outside()
    });
    let last = parts.take_while(|token| !token.is_any(&[";", ",", "}"])).last()?;
    Some(first.span().to(last.closing_angle().or(last.partner()).unwrap_or(last).span()))
}

pub(super) fn parameters(source: &Source, kernel: &Function) -> Vec<Parameter> {
    let Some(list) = kernel.template_parameters else { return Vec::new() };
    let inside = Span::new(list.start + 1, (list.end - 1).max(list.start + 1));
    let parameter = |parameter: Run| {
        let name = parameter.iter().take_while(|token| !token.is("=")).last();
        let default =
            parameter.text().split_once('=').map(|(_, default)| default.trim().to_owned());
        let is_number = !["typename", "class", "bool"].iter().any(|word| parameter.contains(word));
        Parameter { name: name.map_or("", Token::text).to_owned(), default, is_number }
    };
    let all = source.tokens_in(inside).split_at_commas().into_iter().filter(|it| !it.is_empty());
    all.map(parameter).collect()
}

/// The kernel's qualified name, its template parameters, and how many definitions fit. With no name, it
/// is the file's only kernel, or the only one that has a knob as a parameter.
pub(super) fn subject(
    project: &Project,
    files: &[PathBuf],
    name: Option<&str>,
    knobs: &[Knob],
) -> (Option<String>, Vec<Parameter>, usize) {
    let mut all = Vec::new();
    for source in files.iter().filter_map(|path| project.source(path)) {
        let defined = source.kernels().iter().filter(|kernel| kernel.body.is_some());
        let named = defined
            .filter(|it| name.is_none_or(|name| it.name == name || it.qualified_name == name));
        all.extend(named.map(|it| (Some(it.qualified_name.clone()), parameters(&source, it))));
    }
    let has_knob = |(_, all): &(_, Vec<Parameter>)| {
        all.iter().any(|it| knobs.iter().any(|knob| knob.name == it.name))
    };
    if all.iter().any(has_knob) {
        all.retain(has_knob);
    }
    let definitions = all.len();
    let first = all.into_iter().next().filter(|_| definitions == 1 || name.is_some());
    let (name, parameters) = first.unwrap_or_else(|| (name.map(str::to_owned), Vec::new()));
    (name, parameters, definitions)
}

/// Splits at the commas that no bracket holds.
pub(super) fn split_list(text: &str) -> Vec<String> {
    let (mut items, mut depth) = (vec![String::new()], 0);
    // A shift opens no bracket.
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_shift = character == '<' && characters.next_if_eq(&'<').is_some();
        depth += i32::from("<([{".contains(character) && !is_shift)
            - i32::from(">)]}".contains(character) && depth > 0);
        match items.last_mut().filter(|_| character != ',' || depth > 0) {
            Some(item) => item.extend(std::iter::repeat_n(character, 1 + usize::from(is_shift))),
            None => items.push(String::new()),
        }
    }
    items.iter().map(|item| item.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_split_outside_their_brackets() {
        let knobs = Knob::read_all("T=pair<int, float>, unsigned int  N = 1<<4,f(1,2)").unwrap();
        assert_eq!(knobs[0].values, ["pair<int, float>", "unsigned int"]);
        assert_eq!(
            (&*knobs[1].name, &knobs[1].values[..]),
            ("N", &["1<<4".into(), "f(1,2)".into()][..])
        );
        for bad in ["N", "N=", "N=1,,2", "=1", "a b=1", "N=1;x", "N=1//", "N=\"a\""] {
            assert!(bad.parse::<Knob>().is_err(), "{bad}");
        }
    }

    #[test]
    fn only_macros_and_constants_are_definitions() {
        let text = "#define N (2 + 2) // four\nconstexpr int M = f(1), N = g<1, 2>(3) * 2, K = 1;\n\
            enum { N = 8 };\nvoid f(const int N = 5) { int N = 6; N = 7; const int N = 9; }\n\
            template <const int N = 3> void g();";
        let spans = definitions(&Source::new(text.into()), "N");
        let found = Vec::from_iter(spans.into_iter().map(|span| &text[span]));
        assert_eq!(found, ["(2 + 2)", "g<1, 2>(3) * 2", "8", "9"]);
    }
}
