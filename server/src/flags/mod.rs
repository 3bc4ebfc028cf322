//! The compilers' flags: how each is written, what a port makes of it, and what it means for a
//! compile in memory. It does no I/O.
//!
//! `build_file` and `toolchain` both go by the one [table](table::FLAGS). What hipcc gets in memory
//! for a flag of nvcc's is that flag's [`Port`], so a listing shows the code of the ported build.

mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use table::FLAGS;
pub(crate) use table::{LLVM_OPTIONS, PTXAS_FLAGS};

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct Flag {
    /// Without their dashes, and with blanks between them. `ftz=true` holds for that value only.
    spellings: &'static str,
    /// What the value must pass for the row to hold.
    condition: Option<fn(&str) -> bool>,
    pub value: Value,
    /// Other programs have a flag of this name, so a port touches it only where nvcc gets it.
    pub is_ambiguous: bool,
    pub port: Port,
    pub effect: Effect,
}

/// Which next word is the value of a flag that has no `=`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Value {
    None,
    Number,
    /// Any word that is no flag.
    Word,
    /// Any word, since it may be another program's flag.
    Any,
}

/// What a build for hipcc has in place of a flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    /// hipcc takes it as it is.
    Same,
    /// These flags mean the same. `{}` stands for each item of the value.
    To(&'static str),
    /// The nearest flags, and how they differ.
    Near(&'static str, &'static str),
    /// hipcc does this anyway, or it only concerns nvcc's own work.
    Needless,
    /// It is dropped; with advice.
    Lost(&'static str),
    /// It stays, since a build without it would make something else; with advice.
    Blocks(&'static str),
    Architecture,
}

/// What a compile in memory takes from a flag. A repository is not trusted, so that is nothing
/// unless the row says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Dropped,
    /// Every compile has it.
    Implied,
    /// It changes the code. Each pair is a setting and nvcc's argument for it, which may be empty.
    /// A later flag for a setting replaces an earlier one. hipcc gets the flag's port.
    Code(&'static [(&'static str, &'static str)]),
    /// The same, but hipcc gets nothing.
    NvccCode(&'static [(&'static str, &'static str)]),
    Folder(Search),
    ForcedInclude,
    /// With `-D` or `-U`.
    Macro(&'static str),
    Standard,
    Optimisation,
    Targets,
    RegisterLimit,
    BlockSizeLimit,
    PtxasFlags,
    /// One option of LLVM's own.
    LlvmOption,
    HostFlags,
    ResponseFiles,
}

/// Which includes look in a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Search {
    Quoted,
    All,
    System,
}

impl Flag {
    /// A row with this name, whatever the value. It tells how the flag is written.
    pub fn named(name: &str) -> Option<&'static Flag> {
        Flag::all_named(name).next()
    }

    fn all_named(name: &str) -> impl Iterator<Item = &'static Flag> {
        static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Flag>>> = LazyLock::new(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for flag in FLAGS {
                flag.spellings().for_each(|(name, _)| by_name.entry(name).or_default().push(flag));
            }
            by_name
        });
        BY_NAME.get(name).into_iter().flatten().copied()
    }

    /// The first row that holds for this name and value.
    pub fn find(name: &str, value: Option<&str>) -> Option<&'static Flag> {
        let value = value.map(unquoted);
        Flag::all_named(name).find(|flag| {
            flag.spellings().any(|(each, own)| each == name && (own.is_none() || own == value))
                && flag.condition.is_none_or(|passes| passes(value.unwrap_or_default()))
        })
    }

    pub fn takes_as_value(&self, next: &str) -> bool {
        match self.value {
            Value::None => false,
            Value::Number => next.bytes().all(|byte| byte.is_ascii_digit()),
            Value::Word => !next.starts_with('-'),
            Value::Any => true,
        }
    }

    /// hipcc's arguments for a flag that has the effect [`Effect::Code`]. They are the table's own
    /// words, and so safe in a shell.
    pub fn for_hipcc(&self) -> Vec<String> {
        match self.port {
            Port::Same => {
                Vec::from_iter(self.spellings.split(' ').take(1).map(|it| format!("-{it}")))
            }
            Port::To(words) | Port::Near(words, _) => words.split(' ').map(Into::into).collect(),
            Port::Needless | Port::Lost(_) | Port::Blocks(_) | Port::Architecture => Vec::new(),
        }
    }

    /// Each name, with the value that it is limited to.
    pub fn spellings(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        self.spellings.split(' ').map(name_and_value)
    }

    #[cfg(test)]
    pub fn all() -> &'static [Flag] {
        FLAGS
    }
}

impl Search {
    pub fn flag(self) -> &'static str {
        match self {
            Search::Quoted => "-iquote",
            Search::All => "-I",
            Search::System => "-isystem",
        }
    }
}

/// A flag's name without its dashes, and what follows its `=`. `None` for a word that is no flag.
pub(crate) fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let text = word.strip_prefix('-')?;
    Some(name_and_value(text.strip_prefix('-').unwrap_or(text)))
}

fn name_and_value(text: &str) -> (&str, Option<&str>) {
    text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)))
}

/// The items of a list, such as the value of `-Xcompiler`. nvcc splits it at commas, and the shell
/// that nvcc runs splits it at blanks.
pub(crate) fn items(value: &str) -> Vec<String> {
    let value = unquoted(value);
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, character) in value.char_indices() {
        match character {
            '(' | '{' | '<' => depth += 1,
            ')' | '}' | '>' => depth = depth.saturating_sub(1),
            ',' if value[..at].ends_with('\\') || value[start..].starts_with("-Wl,") => {}
            ',' | ' ' | '\t' if depth == 0 => {
                items.push(&value[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&value[start..]);
    let items = items.into_iter().map(unquoted).filter(|item| !item.is_empty());
    items.map(|item| item.replace("\\,", ",")).collect()
}

/// hipcc's arguments for the value of `-Xcompiler`. Under nvcc the host's way of rounding does not
/// reach the kernels, so it must not under hipcc.
pub(crate) fn host_items(value: &str) -> Vec<String> {
    let for_hipcc = |item: String| match &*item {
        "-Ofast" => ["-O3", "-Xarch_host", "-ffast-math"].map(String::from).to_vec(),
        flag if changes_arithmetic(flag) => vec!["-Xarch_host".to_owned(), item],
        _ => vec![item],
    };
    items(value).into_iter().flat_map(for_hipcc).collect()
}

/// Whether a flag of a host compiler changes floating-point results.
pub(crate) fn changes_arithmetic(flag: &str) -> bool {
    let flags = "-Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only \
                 -fassociative-math -freciprocal-math -fno-signed-zeros -ffp-contract=off";
    flags.split(' ').any(|each| each == flag)
}

/// The year of the C++ standard that rocPRIM needs, and with it rocThrust and hipCUB. Before it, a
/// cast of one of HIP's 8-bit floats to `__half` is ambiguous.
pub(crate) const LATER_STANDARD: u8 = 17;

/// Whether a header is one of those libraries', or of their CUDA partners.
pub(crate) fn needs_later_standard(header: &str) -> bool {
    let starts = ["thrust/", "cub/", "hipcub/", "rocprim/", "cuda_fp8.h", "hip/hip_fp8.h"];
    starts.iter().any(|start| header.starts_with(start))
}

/// The year in two digits, for a standard such as `c++14` or `gnu++1z`.
pub(crate) fn standard_year(name: &str) -> Option<u8> {
    match name.strip_prefix("c++").or_else(|| name.strip_prefix("gnu++"))? {
        "98" | "03" | "0x" | "11" => Some(11),
        "1y" | "14" => Some(14),
        "1z" | "17" => Some(17),
        "2a" | "20" => Some(20),
        "2b" | "23" | "2c" | "26" => Some(23),
        _ => None,
    }
}

pub(crate) fn unquoted(text: &str) -> &str {
    let inside = |quote: &str| text.strip_prefix(quote)?.strip_suffix(quote);
    ["\\\"", "\"", "'"].into_iter().find_map(inside).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_of_one_name_agree_on_how_it_is_written() {
        for flag in FLAGS {
            for (name, _) in flag.spellings() {
                let first = Flag::named(name).unwrap();
                let written = |flag: &Flag| (flag.value, flag.is_ambiguous);
                assert_eq!(written(flag), written(first), "{name}");
            }
        }
    }

    #[test]
    fn no_row_is_hidden_by_an_earlier_one() {
        for flag in FLAGS.iter().filter(|flag| flag.condition.is_none()) {
            for (name, value) in flag.spellings() {
                let found = Flag::find(name, value.or(Some("other"))).unwrap();
                assert_eq!(found.spellings, flag.spellings, "{name}");
            }
        }
    }
}
