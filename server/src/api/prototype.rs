//! Reads the parameters of the table's prototypes, and compares those of a pair.

pub(crate) struct Parameter<'a> {
    /// An array's has its name in it, as in `float* a[]`.
    pub type_name: &'a str,
    pub name: &'a str,
    pub default: Option<&'a str>,
}

pub(crate) fn parameters(prototype: &str) -> Vec<Parameter<'_>> {
    let list = prototype.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from(matches!(letter, '(' | '<')) - i32::from(matches!(letter, ')' | '>'));
        letter == ',' && depth == 0
    };
    let texts = list.unwrap_or_default().split(is_separator).map(str::trim);
    texts.filter(|text| !matches!(*text, "" | "void")).map(parameter).collect()
}

fn parameter(text: &str) -> Parameter<'_> {
    let (declared, default) =
        text.split_once('=').map_or((text, None), |(a, b)| (a.trim(), Some(b.trim())));
    match declared.rsplit_once(' ') {
        // The brackets of `float* a[]` are part of its type.
        Some((_, name)) if name.ends_with(']') => {
            Parameter { type_name: declared, name: name.split('[').next().unwrap_or(name), default }
        }
        Some((type_name, name)) if !name.ends_with('*') && !PLAIN_TYPES.contains(&name) => {
            Parameter { type_name, name, default }
        }
        _ => Parameter { type_name: declared, name: "", default },
    }
}

/// A type without its pointers and `const`, in one spelling.
pub(super) fn base_type(type_name: &str) -> String {
    let type_name = if type_name.ends_with(']') {
        type_name.rsplit_once(' ').map_or(type_name, |it| it.0)
    } else {
        type_name
    };
    let words = type_name.split([' ', '*', '&']).filter(|word| !matches!(*word, "" | "const"));
    match words.collect::<Vec<_>>().join(" ").as_str() {
        "unsigned int" | "uint32_t" | "cuuint32_t" => "unsigned",
        "long long int" => "long long",
        "int32_t" | "CUdevice" | "hipDevice_t" => "int",
        other => other,
    }
    .to_owned()
}

#[rustfmt::skip]
pub(super) const PLAIN_TYPES: &[&str] = &[
    "void", "char", "int", "unsigned", "long long", "unsigned long long", "int64_t", "uint64_t",
    "size_t", "float", "double",
];

/// What a pointer that CUDA's parameter takes needs before HIP's takes it.
#[derive(Debug, PartialEq)]
pub(crate) enum Mismatch {
    /// HIP's does not promise to leave the value alone, and is of this type.
    DropsConst(String),
    /// It points to the same bits under another type, which is this one.
    NeedsCast(String),
    /// It points to a number of another size, which is of this type.
    OtherSize(String),
}

impl Parameter<'_> {
    pub(crate) fn mismatch(&self, hip: &Parameter) -> Option<Mismatch> {
        if self.type_name == hip.type_name || !self.type_name.contains(['*', ']']) {
            return None;
        }
        let (ours, theirs) = (self.constness(), hip.constness());
        if ours.is_empty() || ours.len() != theirs.len() {
            return None;
        }
        let (our_base, their_base) = (base_type(self.type_name), base_type(hip.type_name));
        match (our_base.as_str(), their_base.as_str()) {
            ("cuuint64_t", "unsigned long long") => Some(Mismatch::NeedsCast(hip.as_pointer())),
            ("int", "size_t") | ("size_t", "int") => Some(Mismatch::OtherSize(their_base)),
            // C++ adds a `const` only where every pointer on the way to it is `const` too.
            _ => match (&ours[..], &theirs[..]) {
                ([true], [false]) => Some(Mismatch::DropsConst(hip.as_pointer())),
                ([true, _], [false, _]) | ([_, true], [_, false]) | ([false, _], [true, false]) => {
                    Some(Mismatch::NeedsCast(hip.as_pointer()))
                }
                _ => None,
            },
        }
    }

    /// For each thing that is pointed to, the innermost first, whether it is `const`.
    fn constness(&self) -> Vec<bool> {
        let pointer = self.as_pointer();
        let mut levels = Vec::from_iter(
            pointer.split('*').map(|level| level.contains("const ") || level.ends_with("const")),
        );
        levels.pop();
        levels
    }

    fn as_pointer(&self) -> String {
        match self.type_name.rsplit_once(' ').filter(|_| self.type_name.ends_with(']')) {
            Some((element, _)) => format!("{element}*"),
            None => self.type_name.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_are_compared_as_cpp_converts_them() {
        let cast = |to: &str| Some(Mismatch::NeedsCast(to.to_owned()));
        for (cuda, hip, expected) in [
            ("float* a", "const float* a", None),
            ("float** a", "const float* const a[]", None),
            ("const int n", "int n", None),
            ("const int* a", "int* a", Some(Mismatch::DropsConst("int*".to_owned()))),
            ("const void* const a[]", "const void* a[]", cast("const void**")),
            ("const float* const a[]", "float* const a[]", cast("float* const*")),
            ("unsigned** a", "const unsigned** a", cast("const unsigned**")),
            ("int* a", "size_t* a", Some(Mismatch::OtherSize("size_t".to_owned()))),
        ] {
            assert_eq!(parameter(cuda).mismatch(&parameter(hip)), expected, "{cuda}");
        }
    }
}
