//! Symbols as people read them.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::Kernel;

/// The name of a function, with its parameters and without its return type. What is no mangled
/// name stays as it is.
pub fn demangle(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new()).unwrap_or_else(|| symbol.to_owned())
}

impl Kernel {
    /// The name without parameters: `ns::scale<float>`.
    pub fn name_without_parameters(&self) -> &str {
        without_last_group(&self.name, '(', ')')
    }

    /// The name alone: `scale`.
    pub fn base_name(&self) -> &str {
        let qualified = without_last_group(self.name_without_parameters(), '<', '>');
        qualified.rsplit("::").next().unwrap_or(qualified)
    }

    /// Whether a user who wrote `wanted` means this kernel: by its symbol, or by its name with or
    /// without namespaces, template arguments and parameters.
    pub fn is_named(&self, wanted: &str) -> bool {
        let squeeze = |text: &str| text.replace(' ', "");
        let (wanted, instance) = (squeeze(wanted), self.name_without_parameters());
        let forms = [&self.name, instance, without_last_group(instance, '<', '>')];
        let ends_with_wanted = |form: &str| {
            let form = squeeze(form);
            form.strip_suffix(&wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
        };
        self.symbol == wanted || forms.into_iter().any(ends_with_wanted)
    }

    /// An instruction or a label of this kernel, with short readable names for its symbols.
    pub fn readable<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !text.contains("_Z") && !text.contains("_param_") {
            return Cow::Borrowed(text);
        }
        let mut result = String::with_capacity(text.len());
        for piece in pieces(text) {
            // nvdisasm names a callee that it placed inside a kernel `$kernel$callee`.
            let own = piece.strip_prefix('$').and_then(|rest| rest.strip_prefix(&*self.symbol));
            let word = own.and_then(|rest| rest.strip_prefix('$')).unwrap_or(piece);
            match word.rsplit_once("_param_") {
                Some((_, number)) if number.parse::<u32>().is_ok() => {
                    result.extend(["param_", number]);
                }
                _ => match demangle_with(word, DemangleOptions::new().no_params()) {
                    Some(name) => result.push_str(&name),
                    None => result.push_str(word),
                },
            }
        }
        Cow::Owned(result)
    }
}

/// Splits a text into its words (names, numbers and registers) and the single characters between.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%');
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let end = text.find(|c| !in_word(c)).unwrap_or(text.len()).max(first.len_utf8());
        let piece;
        (piece, text) = text.split_at(end);
        Some(piece)
    })
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    let symbol = without_static_prefix(symbol);
    if !symbol.starts_with("_Z") {
        return None;
    }
    // CUB and CUTLASS nest their templates deeper than the library's default allows.
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(192));
    let options = options.no_return_type().hide_expression_literal_types().recursion_limit(256);
    let name = parsed.ok()?.demangle_with_options(&options).ok()?;
    // nvcc puts static functions in a namespace that it names after a hash of the file.
    let mut parts = name.split("_INTERNAL_");
    let start = parts.next()?.to_owned();
    Some(parts.fold(start, |name, part| match part.split_once("::") {
        Some((hash, rest))
            if pieces(hash).count() == 1 && !name.ends_with(char::is_alphanumeric) =>
        {
            name + rest
        }
        _ => format!("{name}_INTERNAL_{part}"),
    }))
}

/// With `-rdc`, nvcc writes `__nv_static_N_`, N characters and `_` before a static name.
fn without_static_prefix(symbol: &str) -> &str {
    let name = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?..)?.strip_prefix('_')
    };
    name().unwrap_or(symbol)
}

fn without_last_group(name: &str, open: char, close: char) -> &str {
    if !name.ends_with(close) {
        return name;
    }
    let mut depth = 0;
    for (at, character) in name.char_indices().rev() {
        depth += i32::from(character == close) - i32::from(character == open);
        if depth == 0 {
            return &name[..at];
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(symbol: &str) -> Kernel {
        Kernel::new(symbol, "sm_90".parse().unwrap())
    }

    #[test]
    fn names_lose_what_the_compiler_made_up() {
        assert_eq!(demangle("_Z5scaleIfEvPT_i"), "scale<float>(float*, int)");
        assert_eq!(demangle("plain"), "plain");
        assert_eq!(demangle("f"), "f");
        let anonymous = "_ZN38_GLOBAL__N__7211cb80_7_main_cu__Z3farf4anonEPf";
        let relocatable = format!("__nv_static_27__7211cb80_7_main_cu__Z3farf_{anonymous}");
        assert_eq!(demangle(&relocatable), "(anonymous namespace)::anon(float*)");
        assert_eq!(demangle("_ZN14_INTERNAL_12ab4halfEf"), "half(float)");
        assert_eq!(demangle("_Z1kIXadL_ZN14_INTERNAL_12ab3absEfEEEvv"), "k<&abs(float)>()");
    }

    #[test]
    fn a_kernel_answers_to_each_form_of_its_name() {
        let kernel = kernel("_ZN2ns5scaleIfLi4EEEvPT_");
        assert_eq!((&*kernel.name, kernel.base_name()), ("ns::scale<float, 4>(float*)", "scale"));
        for name in ["scale", "ns::scale", "scale<float,4>", "scale<float, 4>(float *)"] {
            assert!(kernel.is_named(name), "{name}");
        }
        for name in ["cale", "scale<int, 4>", "ns", "other::scale"] {
            assert!(!kernel.is_named(name), "{name}");
        }
    }

    #[test]
    fn symbols_in_instructions_are_shortened() {
        let kernel = kernel("_Z1kPf");
        assert_eq!(kernel.readable("CALL `($_Z1kPf$_Z3farf)"), "CALL `(far)");
        assert_eq!(kernel.readable("ld.param %rd1, [_Z1kPf_param_0]"), "ld.param %rd1, [param_0]");
        assert_eq!(kernel.readable("s_add s4, _Z3farf@rel32@lo+4"), "s_add s4, far@rel32@lo+4");
    }
}
