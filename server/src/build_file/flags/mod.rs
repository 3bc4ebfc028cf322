//! Translates nvcc's flags in a row of words.

mod table;

use table::{FLAGS, Flag, Port, REGISTERS};

use super::Setting;
use super::note::{Note, Word, unquoted};
use crate::rules::build_files::{ARCHITECTURES, NVCC_FLAG};
use crate::text::{Edit, Span};

/// Marks of nvcc's flags that stand inside a word, where they cannot be translated.
const UNMISTAKABLE: &[&str] =
    &["-gencode", "-arch=sm_", "-Xcompiler", "-Xptxas", "--expt-", "-use_fast_math"];

/// A flag as it is written.
struct Use<'a> {
    flag: &'static Flag,
    name: &'a str,
    word: Word<'a>,
    /// The next word, if that is the value.
    next: Option<Word<'a>>,
    value: Option<&'a str>,
}

/// `is_for_nvcc` says that nvcc is known to get the words. `choice` says how the user of the ported
/// build names a GPU.
pub(super) fn notes(
    words: &[Word],
    is_for_nvcc: bool,
    setting: &Setting,
    choice: &str,
) -> Vec<Note> {
    let mut notes = Vec::new();
    let has_debug = words.iter().any(|word| ["-g", "-G"].contains(&word.text));
    let mut rest = words;
    while let [word, behind @ ..] = rest {
        rest = behind;
        let Some(used) = read(*word, behind.first().copied(), is_for_nvcc) else {
            let mark = UNMISTAKABLE.iter().find(|mark| word.text.contains(**mark));
            notes.extend(mark.map(|mark| {
                let message =
                    format!("nvcc's `{mark}` stands inside another word; port it by hand");
                Note::blocker(word.span, message)
            }));
            continue;
        };
        rest = &behind[usize::from(used.next.is_some())..];
        let port = match used.flag.port {
            // Behind `-g` it would take the rest of the debugging information away.
            Port::To("-gline-tables-only") if has_debug => Some(Port::Needless),
            Port::ByValue => by_value(used.name, used.value.map(unquoted)),
            port => Some(port),
        };
        notes.extend(port.and_then(|port| note(&used, port, setting, choice)));
    }
    notes
}

pub(super) fn hides_a_flag(word: &str) -> bool {
    UNMISTAKABLE.iter().any(|mark| word.contains(mark))
}

/// Whether the words ask either compiler for relocatable device code.
pub(super) fn asks_for_separate_compilation(words: &[Word]) -> bool {
    let mut uses = (0..words.len())
        .filter_map(|index| read(words[index], words.get(index + 1).copied(), true));
    words.iter().any(|word| word.text == "-fgpu-rdc")
        || uses.any(|used| match used.name {
            "rdc" | "relocatable-device-code" => used.value == Some("true"),
            name => ["dc", "device-c"].contains(&name),
        })
}

/// What is said where NVIDIA's architectures go. `span` is their place.
pub(super) fn architectures(span: Span, setting: &Setting, choice: &str) -> Note {
    if !setting.gpus.is_empty() {
        return Note::hint(span, format!("the HIP build is for {}", setting.gpus.join(", ")));
    }
    let message = format!(
        "NVIDIA's architectures name no AMD GPU, so the HIP build is for those of its machine; \
         name others with `{choice}`, or set `targets` in cuhip.toml before the port"
    );
    // The single-source form loses nothing.
    if setting.single_source {
        Note::hint(span, message)
    } else {
        Note::warning(&ARCHITECTURES, span, message)
    }
}

fn read<'a>(word: Word<'a>, next: Option<Word<'a>>, is_for_nvcc: bool) -> Option<Use<'a>> {
    let text = word.unquoted().strip_prefix('-')?;
    let text = text.strip_prefix('-').unwrap_or(text);
    let (name, value) =
        text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    let flag = FLAGS.iter().find(|flag| flag.names.split(' ').any(|each| each == name))?;
    let passes_flags = name.starts_with('X') || name.ends_with("-options");
    let next = next.filter(|next| {
        flag.takes_value && value.is_none() && (passes_flags || !next.text.starts_with('-'))
    });
    // Without nvcc's values these are the flags that every compiler has.
    let next = next.filter(|next| match name {
        "O" | "m" => next.text.bytes().all(|byte| byte.is_ascii_digit()),
        _ => true,
    });
    let value = value.or(next.map(|next| next.text));
    let names_gpu = value.is_some_and(|value| value.contains("sm_") || value.contains("compute_"));
    let is_sure = !flag.is_ambiguous || is_for_nvcc || names_gpu || text.starts_with("arch=");
    let is_whole = value.is_some() == flag.takes_value || !flag.is_ambiguous || name == "arch";
    // clang takes these as they are.
    let is_shared = text.starts_with("std=")
        || name == "Xlinker" && next.is_some_and(|next| items(next.text).len() == 1);
    (is_sure && is_whole && !is_shared).then_some(Use { flag, name, word, next, value })
}

/// `None` if hipcc takes the flag as it is.
fn by_value(name: &str, value: Option<&str>) -> Option<Port> {
    let nvcc_warnings = "all-warnings cross-execution-space-call default-stream-launch \
                         missing-launch-bounds ext-lambda-captures-this";
    let is_nvcc_warning = |item: &&str| nvcc_warnings.split(' ').any(|name| name == *item);
    let is_report =
        |item: &&str| item.contains("warn") || ["-v", "--verbose", "-O3"].contains(item);
    Some(match (name, value.unwrap_or_default()) {
        ("Xlinker", _) => Port::To("-Wl,{}"),
        ("std", _) => Port::To("-std={}"),
        ("x", "cu") => Port::To("-xhip"),
        ("Werror", list) if items(list).iter().any(is_nvcc_warning) => Port::Needless,
        ("x" | "Werror", _) => return None,
        ("Xptxas" | "ptxas-options", list) if items(list).iter().all(is_report) => Port::Needless,
        ("Xptxas" | "ptxas-options", list) if list.contains("maxrregcount") => {
            Port::Lost(REGISTERS)
        }
        ("Xptxas" | "ptxas-options", _) => Port::Lost("it tunes NVIDIA's assembler"),
        ("rdc" | "relocatable-device-code", "true") => Port::To("-fgpu-rdc"),
        ("default-stream", "per-thread") => Port::To("-fgpu-default-stream=per-thread"),
        ("ftz", "true") => Port::To("-fgpu-flush-denormals-to-zero"),
        ("prec-div" | "prec-sqrt", "false") => {
            Port::To("-fno-hip-fp32-correctly-rounded-divide-sqrt")
        }
        ("fmad", "false") => Port::To("-ffp-contract=off"),
        (_, "true" | "false" | "legacy" | "null") => Port::Needless,
        _ => Port::Lost("its value is not known here; choose hipcc's flag by hand"),
    })
}

fn note(used: &Use, port: Port, setting: &Setting, choice: &str) -> Option<Note> {
    let last = used.next.unwrap_or(used.word);
    let span = used.word.span.to(last.span);
    let old = used
        .next
        .map_or(used.word.text.to_owned(), |next| format!("{} {}", used.word.text, next.text));
    let edits = |new: &str| {
        let first = used.next.map(|_| Edit::delete(used.word.span));
        first.into_iter().chain([Edit::replace(last.span, new)]).collect::<Vec<_>>()
    };
    Some(match port {
        Port::To(pattern @ "{}") if used.value.is_some_and(|it| items(it).contains(&"-Werror")) => {
            let message = "`-Werror` now holds for hipcc's warnings, such as that of each result of HIP's that is not checked";
            Note::warning(&NVCC_FLAG, span, message).with(edits(&filled(
                pattern,
                used.value,
                last.separator,
            )))
        }
        Port::To(pattern) => {
            let new = filled(pattern, used.value, last.separator);
            Note { edits: edits(&new), ..Note::replace(span, &old, &new) }
        }
        Port::Needless => Note { edits: edits(""), ..Note::replace(span, &old, "") },
        Port::Near(new, difference) => {
            let message = format!("`{old}` becomes `{new}`: {difference}");
            Note::warning(&NVCC_FLAG, span, message).with(edits(&new.replace(' ', last.separator)))
        }
        Port::Lost(advice) => {
            let message = format!("hipcc has no `{old}`, so the HIP build goes without; {advice}");
            Note::warning(&NVCC_FLAG, span, message).with(edits(""))
        }
        Port::Blocks(advice) => Note::blocker(span, format!("hipcc has no `{old}`; {advice}")),
        Port::Architecture => architectures(span, setting, choice).with(edits("")),
        Port::ByValue => return None,
    })
}

fn filled(pattern: &str, value: Option<&str>, separator: &str) -> String {
    let pattern = pattern.replace(' ', separator);
    if !pattern.contains("{}") {
        return pattern;
    }
    let items = items(value.unwrap_or_default());
    let filled = items.iter().map(|item| pattern.replace("{}", &item.replace("\\,", ",")));
    match &*pattern {
        // The linker's flags and their values must stay together.
        "-Wl,{}" if !items.is_empty() => format!("-Wl,{}", items.join(",")),
        _ => filled.collect::<Vec<_>>().join(separator),
    }
}

/// nvcc splits a value at commas, and the shell that it runs splits it at blanks.
fn items(value: &str) -> Vec<&str> {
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
    items.into_iter().map(unquoted).filter(|item| !item.is_empty()).collect()
}
