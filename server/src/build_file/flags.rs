//! Translates nvcc's flags in a row of words.

use super::note::{Note, Word};
use super::{Setting, libraries};
use crate::flags::{self, Flag, LATER_STANDARD, Port, Value, items};
use crate::rules::build_files::{ARCHITECTURES, NVCC_FLAG};
use crate::text::{Edit, Span};

/// Marks of nvcc's flags that stand inside a word, where they cannot be translated.
const UNMISTAKABLE: &[&str] =
    &["-gencode", "-arch=sm_", "-Xcompiler", "-Xptxas", "--expt-", "-use_fast_math"];

/// A flag as it is written.
struct Use<'a> {
    port: Port,
    word: Word<'a>,
    /// The next word, if that is the value.
    next: Option<Word<'a>>,
    value: Option<&'a str>,
}

/// `is_for_nvcc` says that nvcc is known to get the words. `architectures` gives the note for
/// a flag that names NVIDIA's GPUs.
pub(super) fn notes(
    words: &[Word],
    is_for_nvcc: bool,
    setting: &Setting,
    architectures: &dyn Fn(Span) -> Note,
) -> Vec<Note> {
    let mut notes = Vec::new();
    let has = |flags: &[&str]| words.iter().any(|word| flags.contains(&word.text));
    let mut rest = words;
    while let [word, behind @ ..] = rest {
        rest = behind;
        if let Some((note, count)) = old_standard(*word, behind.first(), is_for_nvcc, setting) {
            notes.push(note);
            rest = &behind[count - 1..];
            continue;
        }
        let Some(used) = read(*word, behind.first().copied(), is_for_nvcc) else {
            let mark = UNMISTAKABLE.iter().find(|mark| word.text.contains(**mark));
            notes.extend(mark.map(|mark| {
                let message =
                    format!("nvcc's `{mark}` is part of a longer argument here; port it by hand");
                Note::blocker(word.span, message)
            }));
            continue;
        };
        rest = &behind[usize::from(used.next.is_some())..];
        let port = match used.port {
            // Behind `-g` it would take the rest of the debugging information away.
            Port::To("-gline-tables-only") if has(&["-g", "-G"]) => Port::Needless,
            Port::To("-fgpu-rdc -c") if has(&["-c"]) => Port::To("-fgpu-rdc"),
            port => port,
        };
        notes.extend(note(&used, port, setting, architectures));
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
        || uses.any(|used| matches!(used.port, Port::To(new) if new.contains("-fgpu-rdc")))
}

/// What is said where NVIDIA's architectures go. `span` is their place.
pub(super) fn architectures(span: Span, setting: &Setting, choice: &str) -> Note {
    if !setting.gpus.is_empty() {
        return Note::hint(span, format!("the HIP build is for {}", setting.gpus.join(", ")));
    }
    let message = format!(
        "NVIDIA's architectures name no AMD GPU, so the HIP build is for the GPUs of the machine \
         that builds it; name others with `{choice}`, or set `targets` in cuhip.toml before \
         the port"
    );
    // The single-source form loses nothing.
    if setting.single_source {
        Note::hint(span, message)
    } else {
        Note::warning(&ARCHITECTURES, span, message)
    }
}

/// The note for a standard that is written with this text, if the sources need a later one in HIP.
/// `new` is the text for that one.
pub(super) fn later_standard(span: Span, year: u8, new: &str, setting: &Setting) -> Option<Note> {
    let headers = (year < LATER_STANDARD).then(setting.foreign_headers)?;
    let header = headers.keys().find(|header| flags::needs_later_standard(header))?;
    let message = format!("the sources use `{header}`, which needs C++{LATER_STANDARD} in ROCm");
    Some(Note::hint(span, message).with([Edit::replace(span, new)]))
}

/// With the number of words that the flag has.
fn old_standard(
    word: Word,
    next: Option<&Word>,
    is_for_nvcc: bool,
    setting: &Setting,
) -> Option<(Note, usize)> {
    let (_, attached) = flags::split(word.unquoted()).filter(|it| it.0 == "std" && is_for_nvcc)?;
    let next = next.filter(|_| attached.is_none());
    let value = attached.or(next.map(|next| next.text))?;
    let new = format!("-std={}++{LATER_STANDARD}", value.split('+').next()?);
    let note =
        later_standard(next.unwrap_or(&word).span, flags::standard_year(value)?, &new, setting)?;
    Some((note.with(next.map(|_| Edit::delete(word.span))), 1 + next.iter().len()))
}

/// `None` for a word that is no flag of nvcc's, or that hipcc takes as it is.
fn read<'a>(word: Word<'a>, next: Option<Word<'a>>, is_for_nvcc: bool) -> Option<Use<'a>> {
    let (name, attached) = flags::split(word.unquoted())?;
    let written = Flag::named(name)?;
    let next = next.filter(|next| attached.is_none() && written.takes_as_value(next.text));
    let value = attached.or(next.map(|next| next.text));
    let port = Flag::find(name, value)?.port;
    let names_gpu = value.is_some_and(|value| value.contains("sm_") || value.contains("compute_"));
    let is_sure =
        !written.is_ambiguous || is_for_nvcc || names_gpu || name == "arch" && attached.is_some();
    let takes_value = written.value != Value::None;
    let is_whole = value.is_some() == takes_value || !written.is_ambiguous || name == "arch";
    let is_shared = port == Port::Same
        || name == "std" && attached.is_some()
        || name == "Xlinker" && next.is_some_and(|next| items(next.text).len() == 1);
    (is_sure && is_whole && !is_shared).then_some(Use { port, word, next, value })
}

fn note(
    used: &Use,
    port: Port,
    setting: &Setting,
    architectures: &dyn Fn(Span) -> Note,
) -> Option<Note> {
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
        Port::To(pattern @ "{}")
            if used.value.is_some_and(|it| items(it).iter().any(|item| item == "-Werror")) =>
        {
            let message = "`-Werror` now applies to hipcc's warnings, such as the one for each \
                HIP call whose result is not checked";
            Note::warning(&NVCC_FLAG, span, message).with(edits(&filled(
                pattern,
                used.value,
                last.separator,
                setting,
            )))
        }
        Port::To(pattern) => {
            let new = filled(pattern, used.value, last.separator, setting);
            Note { edits: edits(&new), ..Note::replace(span, &old, &new) }
        }
        Port::Needless => Note { edits: edits(""), ..Note::replace(span, &old, "") },
        Port::Near(new, difference) => {
            let message = format!("`{old}` becomes `{new}`: {difference}");
            Note::warning(&NVCC_FLAG, span, message).with(edits(&new.replace(' ', last.separator)))
        }
        Port::Lost(advice) => {
            let message = format!("hipcc has no `{old}`, so the HIP build leaves it out; {advice}");
            Note::warning(&NVCC_FLAG, span, message).with(edits(""))
        }
        Port::Blocks(advice) => Note::blocker(span, format!("hipcc has no `{old}`; {advice}")),
        Port::Architecture => architectures(span).with(edits("")),
        Port::Same => return None,
    })
}

fn filled(pattern: &str, value: Option<&str>, separator: &str, setting: &Setting) -> String {
    let pattern = pattern.replace(' ', separator);
    if !pattern.contains("{}") {
        return pattern;
    }
    let value = value.unwrap_or_default();
    let items = if pattern == "{}" { flags::host_items(value) } else { items(value) };
    let linked = |word: String| libraries::flag_for(&word, setting.hip_version).unwrap_or(word);
    let items = Vec::from_iter(items.into_iter().map(linked));
    let filled = items.iter().map(|item| linked(pattern.replace("{}", item)));
    match &*pattern {
        // The linker's flags and their values must stay together.
        "-Wl,{}" if !items.is_empty() => format!("-Wl,{}", items.join(",")),
        _ => filled.collect::<Vec<_>>().join(separator),
    }
}
