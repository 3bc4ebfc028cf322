//! The files of a corpus that define kernels, and where those stand.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::corpus::files_in;

/// A file of the corpus that defines kernels.
pub(super) struct Sample {
    pub path: PathBuf,
    pub text: String,
    pub kernels: Vec<Definition>,
}

/// Offsets of a kernel's name and of the first byte of its body.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub name: usize,
    pub body: usize,
}

/// Only ASCII files are taken, in which an offset is the same in every encoding.
pub(super) fn samples_in(folder: &Path, extensions: &[&str]) -> Result<Vec<Sample>> {
    let sample = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).ok().filter(|text| text.is_ascii())?;
        let kernels = definitions(&text);
        (!kernels.is_empty()).then_some(Sample { path, text, kernels })
    };
    Ok(files_in(folder, extensions)?.into_iter().filter_map(sample).collect())
}

/// Finds kernels with no help from cuhip: `__global__`, a name, parameters and a brace.
pub(super) fn definitions(text: &str) -> Vec<Definition> {
    let code = without_comments_and_directives(text);
    let definition = |(start, _): (usize, &str)| {
        let body =
            start + code[start..].find(['{', ';']).filter(|&at| &code[start + at..][..1] == "{")?;
        let mut depth = 0;
        let (open, _) = code[start..body].char_indices().rfind(|&(_, character)| {
            depth += i32::from(character == ')') - i32::from(character == '(');
            character == '(' && depth == 0
        })?;
        let mut head = code[..start + open].trim_end();
        if head.ends_with('>') {
            head = head[..head.rfind('<')?].trim_end();
        }
        let name = head.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        Some(Definition { name, body: body + 1 })
    };
    code.match_indices("__global__").filter_map(definition).collect()
}

fn without_comments_and_directives(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['/', '#', '"']) {
        code += &rest[..start];
        rest = &rest[start..];
        let line_end = || {
            let mut ends = rest.match_indices('\n').map(|(at, _)| at);
            ends.find(|&at| !rest[..at].trim_end_matches('\r').ends_with('\\'))
                .unwrap_or(rest.len())
        };
        let length = match rest.as_bytes() {
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            [b'/', b'/', ..] | [b'#', ..] => line_end(),
            [b'"', ..] => rest[1..line_end()].find('"').map_or(1, |at| at + 2),
            _ => 1,
        };
        code += &" ".repeat(length);
        rest = &rest[length..];
    }
    code + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_definitions_in_code_are_kernels() {
        let text = "// __global__ void a() {}\n__global__ void b(int);\n\
            __global__ void __launch_bounds__(8) c(int (*f)(int)) {}\ntemplate <> __global__ void d<1>() {}";
        let names: String = definitions(text).iter().map(|it| &text[it.name..=it.name]).collect();
        assert_eq!(names, "cd");
    }
}
