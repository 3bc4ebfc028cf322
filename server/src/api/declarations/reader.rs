//! Reads namespaces, types, functions and variables from the code between the directives.

use super::words::{declarators, is_name, nesting, prototype, split_at_commas};
use super::{Declaration, Declared, declaration};

const TYPE_KEYWORDS: [&str; 4] = ["struct", "class", "union", "enum"];
const BEFORE_A_TYPE: [&str; 6] = ["typedef", "const", "struct", "class", "union", "enum"];

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub file: &'a str,
}

/// Adds what the tokens declare to what has been found.
pub(super) fn read(tokens: &[Token], found: Vec<Declaration>) -> Vec<Declaration> {
    let mut reader = Reader { tokens, at: 0, found };
    while reader.at < tokens.len() {
        reader.scope("");
    }
    reader.found
}

/// The words before a `;` or a `{`, without attributes and template parameters.
#[derive(Default)]
struct Statement<'a> {
    words: Vec<&'a str>,
    file: &'a str,
    has_body: bool,
    deprecated: bool,
}

struct Reader<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    found: Vec<Declaration>,
}

impl<'a> Reader<'a> {
    /// Reads declarations up to the brace that closes the scope.
    fn scope(&mut self, prefix: &str) {
        while let Some(statement) = self.statement() {
            match statement.words[..] {
                ["extern", _] | ["inline", "namespace", _] | ["namespace"]
                    if statement.has_body =>
                {
                    self.scope(prefix);
                }
                // A version's namespace, which a `using namespace` opens.
                ["namespace", name] if name.starts_with("__v") => self.scope(prefix),
                ["namespace", name, "=", ..] => {
                    self.add(prefix, name, Declared::Namespace, &statement)
                }
                ["namespace", ref path @ ..] => {
                    self.add(prefix, &path.concat(), Declared::Namespace, &statement);
                    self.scope(&format!("{prefix}{}::", path.concat()));
                }
                ["using", "namespace", ..] | ["static_assert", ..] => {}
                ["using", name, "=", ..] => self.add(prefix, name, Declared::Type, &statement),
                ["using", .., name] => self.add(prefix, name, Declared::Constant, &statement),
                _ => self.declaration(prefix, statement),
            }
        }
    }

    fn declaration(&mut self, prefix: &str, mut statement: Statement<'a>) {
        let words = statement.words.clone();
        let is_typedef = words.contains(&"typedef");
        let opening = words.iter().position(|word| matches!(*word, "(" | "="));
        let keyword = words.iter().position(|word| TYPE_KEYWORDS.contains(word));
        let tag =
            keyword.and_then(|at| words[at..].iter().find(|word| !TYPE_KEYWORDS.contains(word)));
        let tag = tag.copied().filter(|word| is_name(word)).unwrap_or_default();
        let is_type =
            keyword.is_some_and(|at| at <= 2 && (opening.is_none() || words.contains(&":")));
        if is_type && !tag.is_empty() && !words.windows(2).any(|pair| pair == [tag, "::"]) {
            self.add(prefix, tag, Declared::Type, &statement);
        }
        if is_type && statement.has_body {
            let members = self.members(words.contains(&"enum"));
            let after = self.statement().unwrap_or_default();
            let names = declarators(&after.words);
            let owner =
                if tag.is_empty() { names.first().copied().unwrap_or_default() } else { tag };
            for member in members {
                match (words.contains(&"enum"), words.contains(&"class")) {
                    (true, false) => {
                        let before = self.found.len();
                        self.add(prefix, member, Declared::Constant, &statement);
                        if let Some(constant) = self.found.get_mut(before) {
                            let name = names.first().filter(|_| is_typedef).unwrap_or(&owner);
                            constant.enumeration = (*name).to_owned();
                        }
                    }
                    _ => {
                        self.add(&format!("{prefix}{owner}::"), member, Declared::Field, &statement)
                    }
                }
            }
            statement.deprecated |= after.deprecated;
            statement.words = after.words;
            return self.add_names(prefix, &names, is_typedef.then_some(tag), &statement);
        }
        if statement.has_body {
            self.skip_past("{", "}");
        }
        match opening.filter(|&at| words[at] == "(") {
            _ if words.contains(&"operator") => {}
            Some(at) if is_typedef => {
                let inside =
                    words[at..].iter().take_while(|word| **word != ")").collect::<Vec<_>>();
                let is_pointer = inside.len() > 2 && *inside[inside.len() - 2] == "*";
                let name = if is_pointer { inside[inside.len() - 1] } else { words[at.max(1) - 1] };
                self.add(prefix, name, Declared::Type, &statement);
            }
            Some(_) => self.function(prefix, &statement),
            None if is_type && !is_typedef && words.last() == Some(&tag) => {}
            None => {
                let base = words.iter().find(|word| !BEFORE_A_TYPE.contains(word)).copied();
                self.add_names(
                    prefix,
                    &declarators(&words),
                    base.filter(|_| is_typedef),
                    &statement,
                );
            }
        }
    }

    fn function(&mut self, prefix: &str, statement: &Statement<'a>) {
        let words = &statement.words;
        let mut depth = 0;
        let opening = (1..words.len()).find(|&at| {
            depth += nesting(words[at]);
            words[at] == "(" && depth == 1 && words[at - 1] != "decltype"
        });
        // With `::` before its name it is a member of a class that was declared elsewhere.
        let Some(at) = opening.filter(|&at| at >= 2 && !matches!(words[at - 2], "::" | "~")) else {
            return;
        };
        let end = words.iter().rposition(|word| *word == ")").unwrap_or(at);
        let before = self.found.len();
        self.add(prefix, words[at - 1], Declared::Function, statement);
        if let Some(function) = self.found.get_mut(before) {
            function.signature = prototype(&words[..=end]);
        }
    }

    /// The enumerators or fields up to the brace that closes a type's body.
    fn members(&mut self, is_enum: bool) -> Vec<&'a str> {
        let mut members = Vec::new();
        while let Some(statement) = self.statement() {
            if statement.has_body {
                self.skip_past("{", "}");
            } else if is_enum {
                let values = split_at_commas(&statement.words, false);
                members.extend(values.iter().filter_map(|value| value.first()));
            } else if !statement.words.contains(&"(") {
                members.extend(declarators(&statement.words));
            }
        }
        members
    }

    /// The next statement; `None` at a closing brace, which it passes, and at the end.
    fn statement(&mut self) -> Option<Statement<'a>> {
        let mut statement =
            Statement { file: self.tokens.get(self.at)?.file, ..Default::default() };
        let mut depth = 0;
        while let Some(&Token { text, .. }) = self.tokens.get(self.at) {
            let next = self.tokens.get(self.at + 1).map(|token| token.text).unwrap_or_default();
            if text == "}" && depth <= 0 && !statement.words.is_empty() {
                break;
            }
            self.at += 1;
            match (text, next) {
                ("}", _) if depth <= 0 => return None,
                (";" | "{", _) if depth <= 0 => {
                    statement.has_body = text == "{";
                    break;
                }
                ("template", "<") if depth == 0 => {
                    self.at += 1;
                    self.skip_past("<", ">");
                }
                ("__attribute__" | "__declspec" | "alignas" | "noexcept" | "throw", "(")
                | ("[", "[") => {
                    let start = self.at;
                    self.at += usize::from(next == "(");
                    if next == "(" {
                        self.skip_past("(", ")")
                    } else {
                        self.skip_past("[", "]")
                    }
                    let said =
                        |word| self.tokens[start..self.at].iter().any(|token| token.text == word);
                    statement.deprecated |=
                        depth == 0 && (said("deprecated") || said("__deprecated__"));
                }
                _ => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    statement.words.push(text);
                }
            }
        }
        Some(statement)
    }

    /// Moves past the `close` that matches an `open` already passed.
    fn skip_past(&mut self, open: &str, close: &str) {
        let (mut depth, mut parentheses) = (1, 0);
        while let Some(token) = self.tokens.get(self.at).filter(|_| depth > 0) {
            self.at += 1;
            // In `template <bool B = (N > 1)>` the first `>` closes nothing.
            if open == "<" {
                parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
            }
            if parentheses == 0 {
                depth += i32::from(token.text == open) - i32::from(token.text == close);
            }
        }
    }

    /// Adds typedefs of `base`, or variables if there is none.
    fn add_names(&mut self, prefix: &str, names: &[&str], base: Option<&str>, from: &Statement) {
        for name in names {
            let before = self.found.len();
            self.add(prefix, name, base.map_or(Declared::Constant, |_| Declared::Type), from);
            if let Some(added) = self.found.get_mut(before) {
                added.stands_for = base.unwrap_or_default().to_owned();
                added.is_pointer = from.words.contains(&"*");
            }
        }
    }

    fn add(&mut self, prefix: &str, name: &str, kind: Declared, from: &Statement) {
        if is_name(name) {
            let Statement { deprecated, file, .. } = *from;
            let name = format!("{prefix}{name}");
            self.found.push(Declaration { deprecated, ..declaration(&name, kind, file) });
        }
    }
}
