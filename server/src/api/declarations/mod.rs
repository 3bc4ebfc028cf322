//! Reads the names that headers declare from a preprocessor's output (`-E -dD`).
//!
//! The table's generator and the probe of an installed HIP both use it, so that they cannot
//! disagree on what a header declares. It needs nothing but the standard library.

mod reader;
mod words;

use std::collections::HashMap;
use std::fmt::Write;

use reader::Token;
use words::words;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declaration {
    /// Qualified by its namespaces; a field by its struct.
    pub(crate) name: String,
    pub(crate) kind: Declared,
    pub(crate) file: String,
    /// A function's prototype.
    pub(crate) signature: String,
    /// The name that a typedef is built on, or the whole body of a macro.
    pub(crate) stands_for: String,
    /// The enumeration that a constant belongs to.
    pub(crate) enumeration: String,
    /// Whether a typedef is a pointer to what it stands for.
    pub(crate) is_pointer: bool,
    pub(crate) deprecated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Declared {
    Function,
    Type,
    #[default]
    Constant,
    Macro,
    Namespace,
    Field,
    Header,
}

/// A source file that includes each of these headers that exists, and says so in its output.
pub(crate) fn probe<'a>(headers: impl IntoIterator<Item = &'a str>) -> String {
    headers.into_iter().fold(String::new(), |mut text, header| {
        let _ = writeln!(text, "#if __has_include(<{header}>)\n#include <{header}>");
        let _ = writeln!(text, "#pragma cuhip found \"{header}\"\n#endif");
        text
    })
}

/// The declarations in the files that `wanted` accepts. A name's first declaration comes first.
pub(crate) fn scan(preprocessed: &str, wanted: impl Fn(&str) -> bool) -> Vec<Declaration> {
    let mut tokens = Vec::new();
    let mut headers = Vec::new();
    let mut macros: Vec<Declaration> = Vec::new();
    let (mut file, mut reading) = ("", false);
    for line in preprocessed.lines() {
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else {
            if reading {
                tokens.extend(words(line).map(|text| Token { text, file }));
            }
            continue;
        };
        let quoted = directive.split('"').nth(1).unwrap_or_default();
        if directive.starts_with(|first: char| first.is_ascii_digit()) {
            (file, reading) = (quoted, wanted(quoted));
        } else if directive.starts_with("pragma cuhip found") {
            headers.push(declaration(quoted, Declared::Header, quoted));
        } else if let Some(name) = directive.strip_prefix("undef ") {
            macros.retain(|known| known.name != name.trim());
        } else if let Some(rest) = directive.strip_prefix("define ").filter(|_| reading) {
            let name = words(rest).next().unwrap_or_default();
            let stands_for = rest.trim_start()[name.len()..].trim().to_owned();
            macros.push(Declaration { stands_for, ..declaration(name, Declared::Macro, file) });
        }
    }
    add_macros(reader::read(&tokens, headers), macros)
}

/// A macro that only renames a function or a type, as `cuMemAlloc` does, counts as one.
fn add_macros(mut found: Vec<Declaration>, macros: Vec<Declaration>) -> Vec<Declaration> {
    let mut first = HashMap::new();
    for (index, known) in found.iter().enumerate() {
        first.entry(known.name.clone()).or_insert(index);
    }
    for definition in macros {
        // `WRAPPER(cuMemcpyHtoD_v2)` chooses between the variants for each default stream.
        let wrapped = definition.stands_for.strip_suffix(')').and_then(|body| body.split_once('('));
        let wrapped =
            wrapped.map(|(_, name)| name).filter(|name| name.starts_with(&definition.name));
        let renamed = first.get(wrapped.unwrap_or(&definition.stands_for));
        let renamed = renamed.map(|&index| found[index].clone());
        if renamed.as_ref().is_some_and(|renamed| renamed.kind == Declared::Type) {
            let owner = format!("{}::", definition.stands_for);
            let fields = found.iter().filter_map(|field| {
                let name = format!("{}::{}", definition.name, field.name.strip_prefix(&owner)?);
                Some(Declaration { name, ..field.clone() })
            });
            let fields: Vec<_> = fields.collect();
            found.extend(fields);
        }
        found.push(match renamed {
            Some(renamed) if renamed.kind != Declared::Constant => Declaration {
                kind: renamed.kind,
                signature: renamed.signature.replacen(&renamed.name, &definition.name, 1),
                deprecated: renamed.deprecated,
                ..definition
            },
            _ => definition,
        });
    }
    found
}

fn declaration(name: &str, kind: Declared, file: &str) -> Declaration {
    Declaration { name: name.to_owned(), kind, file: file.to_owned(), ..Declaration::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(header: &str, expected: &str) {
        let found = scan(&format!("# 1 \"a.h\"\n{header}\n# 1 \"libc.h\"\nint puts();"), |file| {
            file == "a.h"
        });
        let names = found.iter().map(|known| format!("{:?} {}", known.kind, known.name));
        assert_eq!(names.collect::<Vec<_>>().join(", "), expected);
    }

    #[test]
    fn reads_types_and_their_members() {
        check(
            "typedef enum e { A = 1 << 2, B = f(1, 2) } e_t;",
            "Type e, Constant A, Constant B, Type e_t",
        );
        check("typedef struct s* handle;", "Type s, Type handle");
        check(
            "typedef struct { int a[2], b; union { int c; } d; } t;",
            "Field t::a, Field t::b, Field t::d, Type t",
        );
        check("typedef void (*callback)(int x);", "Type callback");
    }

    #[test]
    fn reads_functions_in_namespaces_and_not_their_locals() {
        check(
            "namespace a { inline namespace v1 { template <class T = int> T f(T x) { int y; } } }",
            "Namespace a, Function a::f",
        );
        check("extern \"C\" { struct s g(void); } void C::member() {}", "Function g");
    }

    #[test]
    fn follows_macros() {
        check(
            "#define A 1\n#define B 2\n#undef A\n#define f f_v2\nint f_v2();",
            "Function f_v2, Macro B, Function f",
        );
    }

    #[test]
    fn tidies_prototypes() {
        let text = "# 1 \"a.h\"\nextern __attribute__((deprecated(\"x\"))) int f ( char * * p , int n = 0 ) ;";
        let found = scan(text, |_| true);
        assert_eq!(found[0].signature, "int f(char** p, int n = 0)");
        assert!(found[0].deprecated);
    }
}
