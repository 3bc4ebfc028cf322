//! The parts of a kernel's demangled name.

use std::collections::BTreeSet;

use super::launch::normalised;
use crate::listing::Kernel;

/// A demangled name such as `a::k<float, 4>(float*, int)`, taken apart.
pub(in crate::lsp) struct NameParts<'a> {
    pub(in crate::lsp) without_parameters: &'a str,
    pub(super) qualified: &'a str,
    pub(super) template_arguments: Vec<&'a str>,
    /// `None` for an `extern "C"` kernel, whose name does not show them.
    pub(super) parameters: Option<Vec<&'a str>>,
}

impl<'a> NameParts<'a> {
    pub(in crate::lsp) fn of(name: &'a str) -> NameParts<'a> {
        let (without_parameters, parameters) = split_last_list(name, ')');
        let (qualified, arguments) = split_last_list(without_parameters, '>');
        let template_arguments = arguments.unwrap_or_default();
        NameParts { without_parameters, qualified, template_arguments, parameters }
    }
}

/// Whether two vendors' kernels have the same template arguments. A type of HIP's, whose name is
/// another in CUDA, fits any.
pub(in crate::lsp) fn have_same_arguments(one: &Kernel, other: &Kernel) -> bool {
    let [one, other] = [one, other].map(|kernel| NameParts::of(&kernel.name).template_arguments);
    let is_hips = |argument: &str| argument.to_lowercase().contains("hip");
    one.len() == other.len()
        && one.iter().zip(other).all(|(one, other)| {
            is_hips(one) || is_hips(other) || normalised(one) == normalised(other)
        })
}

/// A name for each instantiation of a template. If any is long, only the arguments that differ stay.
pub(in crate::lsp) fn short_names(names: &[&str]) -> Vec<String> {
    const LONGEST: usize = 80;
    let whole = || names.iter().map(|&name| name.to_owned()).collect();
    if names.len() < 2 || names.iter().all(|name| name.len() <= LONGEST) {
        return whole();
    }
    let short =
        differences(&Vec::from_iter(names.iter().map(|it| NameParts::of(it).without_parameters)));
    let are_distinct = BTreeSet::from_iter(&short).len() == names.len();
    if are_distinct { short } else { whole() }
}

/// Puts `…` in place of the template arguments that all have, at any depth.
fn differences(names: &[&str]) -> Vec<String> {
    let lists = Vec::from_iter(names.iter().map(|name| split_last_list(name, '>')));
    let form = |(template, arguments): &(&str, Option<Vec<&str>>)| {
        arguments.as_ref().map(|arguments| (template.to_string(), arguments.len()))
    };
    let shared = form(&lists[0]).filter(|_| lists.iter().all(|it| form(it) == form(&lists[0])));
    let Some((template, count)) = shared else {
        return names.iter().map(|&name| name.to_owned()).collect();
    };
    let mut rows = vec![Vec::new(); names.len()];
    for index in 0..count {
        let column = Vec::from_iter(lists.iter().filter_map(|it| Some(it.1.as_ref()?[index])));
        let is_shared = column.iter().all(|argument| *argument == column[0]);
        let cells =
            if is_shared { vec!["…".to_owned(); names.len()] } else { differences(&column) };
        rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }
    let joined = |mut row: Vec<String>| {
        row.dedup_by(|one, other| one == "…" && other == "…");
        format!("{template}<{}>", row.join(", "))
    };
    rows.into_iter().map(joined).collect()
}

/// Splits off the bracketed list that `text` ends in.
fn split_last_list(text: &str, close: char) -> (&str, Option<Vec<&str>>) {
    let Some(inside) = text.strip_suffix(close) else { return (text, None) };
    let (mut items, mut depth, mut end) = (Vec::new(), 0, inside.len());
    for (at, character) in inside.char_indices().rev() {
        match character {
            ')' | '>' | ']' | '}' => depth += 1,
            '(' | '<' | '[' | '{' if depth > 0 => depth -= 1,
            '(' | '<' | ',' if depth == 0 => {
                items.extend(Some(inside[at + 1..end].trim()).filter(|item| !item.is_empty()));
                end = at;
                if character != ',' {
                    items.reverse();
                    return (&text[..at], Some(items));
                }
            }
            _ => {}
        }
    }
    (text, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demangled_name_comes_apart_at_its_own_brackets() {
        let parts =
            NameParts::of("(anonymous namespace)::k<v<int, 2>, (int)4>(void (*)(a, b), int)");
        assert_eq!(parts.qualified, "(anonymous namespace)::k");
        assert_eq!(parts.template_arguments, ["v<int, 2>", "(int)4"]);
        assert_eq!(parts.parameters.unwrap(), ["void (*)(a, b)", "int"]);
        assert_eq!(NameParts::of("plain").parameters, None);
    }

    #[test]
    fn long_names_keep_the_arguments_that_differ() {
        let filler =
            "cute::Layout<cute::tuple<cute::C<128>, cute::C<8> >, cute::tuple<int, long> >";
        let name = |size, kind| format!("gemm<{filler}, {filler}, Tile<8, {size}>, {kind}>(int)");
        assert_eq!(
            short_names(&[&name(64, "float"), &name(32, "half")]),
            ["gemm<…, Tile<…, 64>, float>", "gemm<…, Tile<…, 32>, half>"]
        );
        assert_eq!(
            short_names(&["k<1, 2>(int)", "k<1, 3>(int)"]),
            ["k<1, 2>(int)", "k<1, 3>(int)"]
        );
    }
}
