//! Ports the flags and libraries in the `setup.py` of a PyTorch extension.
//!
//! On ROCm, PyTorch gives hipcc what the script lists for nvcc. The script must go on building for
//! NVIDIA, so each such item stands twice, on either side of a test of `torch.version.hip`.

mod read;

use read::{Item, List, TEST};

use super::note::{self, Note, Word};
use super::{Ported, Setting, flags, libraries, toolkit};
use crate::text::{Edit, Span, line_ending};

/// PyTorch defines these, with `HIP` for `CUDA` on ROCm, and scripts take them back.
const HALF_SWITCHES: [&str; 2] = ["-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__"];

pub(super) fn port(text: &str, setting: &Setting) -> Ported {
    let mut ported = Ported::default();
    let Some(import) = text.contains("CUDAExtension").then(|| import(text)).flatten() else {
        return ported;
    };
    let tokens = read::tokens(text);
    // A script that asks for the vendor has its own flags for each.
    let is_of_hip = |word: &str| is_short(word) && toolkit::mentions_hip(&word.replace('.', " "));
    if tokens.iter().any(|token| is_of_hip(&text[token.span])) {
        return ported;
    }
    for list in read::lists(text, &tokens) {
        let words = Vec::from_iter(list.items.iter().map(|item| Word::new(text, item.word)));
        let mut runs: Vec<(Span, Vec<String>)> = Vec::new();
        for note in notes(&list, &words, setting) {
            let covered = |item: &&Item| {
                item.word.overlaps(note.finding.span)
                    || note.edits.iter().any(|it| it.span.overlaps(item.word))
            };
            let items = Vec::from_iter(list.items.iter().filter(covered));
            let Some((first, last)) = items.first().zip(items.last()) else { continue };
            let (span, new) = (first.span.to(last.span), new_words(text, &note, &items));
            let note = match new {
                _ if note.edits.is_empty() => note,
                None => {
                    Note::blocker(span, "this nvcc flag is put together in Python; port it by hand")
                }
                Some(new) => {
                    let edits = both_lists(text, &list, span, &new);
                    match runs.last_mut() {
                        Some(run) if text[run.0.end..span.start].trim() == "," => {
                            run.0 = run.0.to(span);
                            run.1.extend(
                                new.into_iter()
                                    .filter(|it| !run.1.contains(it) || !it.starts_with("-f"))
                                    .collect::<Vec<_>>(),
                            );
                        }
                        _ => runs.push((span, new)),
                    }
                    Note { edits, ..note }
                }
            };
            ported.findings.push(note.into_finding(true));
        }
        ported
            .edits
            .extend(runs.iter().flat_map(|(span, new)| both_lists(text, &list, *span, new)));
    }
    let is_said = |span: Span| ported.findings.iter().any(|it| it.span.overlaps(span));
    let strings = tokens.iter().map(|token| token.span);
    let strays = Vec::from_iter(
        strings.filter(|&it| is_short(&text[it]) && flags::hides_a_flag(&text[it]) && !is_said(it)),
    );
    let message = "this nvcc flag is not an item of a list; port it by hand";
    ported
        .findings
        .extend(strays.into_iter().map(|it| Note::blocker(it, message).into_finding(true)));
    let needs_import = !ported.edits.is_empty();
    ported.edits.extend(import.filter(|_| needs_import));
    ported.edits.sort_by_key(|edit| edit.span);
    ported.findings.sort_by_key(|finding| finding.span);
    ported
}

/// A text of several lines is a description, and no setting.
fn is_short(token: &str) -> bool {
    !token.contains('\n')
}

/// In the order of the words.
fn notes(list: &List, words: &[Word], setting: &Setting) -> Vec<Note> {
    let has = |word: &str| list.context.contains(word);
    // Scripts often add the number of nvcc's threads in a function of its own.
    let is_threads = matches!(words, [flag, _] if flag.text == "--threads");
    let is_for_nvcc = has("nvcc") || has("cuda") && (has("flag") || has("args")) || is_threads;
    let architectures =
        |span| Note::hint(span, "on ROCm, PyTorch builds for the GPUs in `PYTORCH_ROCM_ARCH`");
    let mut notes = flags::notes(words, is_for_nvcc, setting, &architectures);
    notes.extend(words.iter().filter_map(|word| match word.text {
        // The value of a `-gencode` that another statement has appended.
        text if text.starts_with("arch=compute_") => {
            Some(architectures(word.span).with([Edit::delete(word.span)]))
        }
        text if HALF_SWITCHES.contains(&text) => {
            Some(Note::replace(word.span, text, &text.replace("CUDA", "HIP")))
        }
        text if text.starts_with("-l") => libraries::inside(word, setting).pop(),
        _ if has("librar") && !has("dir") => libraries::of_name(word, setting),
        _ => None,
    }));
    note::drop_collisions(&mut notes);
    notes.sort_by_key(|note| note.finding.span);
    notes
}

/// What hipcc gets for these items; `None` if that depends on what Python computes.
fn new_words(text: &str, note: &Note, items: &[&Item]) -> Option<Vec<String>> {
    let ported = items.iter().map(|item| {
        let own = Vec::from_iter(note.edits.iter().filter(|it| item.word.covers(it.span)).cloned());
        super::removal::edited(text, item.word, &own)
    });
    let new =
        Vec::from_iter(ported.collect::<Vec<_>>().join(" ").split_whitespace().map(String::from));
    (new.is_empty() || items.iter().all(|item| item.is_literal)).then_some(new)
}

fn both_lists(text: &str, list: &List, old: Span, new: &[String]) -> Vec<Edit> {
    let quote = if text[old].contains('"') { '"' } else { '\'' };
    let new = Vec::from_iter(new.iter().map(|word| format!("{quote}{word}{quote}"))).join(", ");
    let (open, close) = if list.append.is_some() { ("", "") } else { ("*(", ")") };
    let both = Edit::replace(old, format!("{open}[{new}]{TEST}[{}]{close}", &text[old]));
    list.append.map(|name| Edit::replace(name, "extend")).into_iter().chain([both]).collect()
}

/// The line that gives the script the name `torch`, unless it has one. `None` if it does not use
/// PyTorch at all.
fn import(text: &str) -> Option<Option<Edit>> {
    let code = |line: &str| line.split('#').next().unwrap_or(line).trim().to_owned();
    let binds = |line: &str| {
        let modules = code(line).strip_prefix("import ").unwrap_or_default().to_owned();
        modules
            .split(',')
            .map(str::trim)
            .any(|it| it.split('.').next() == Some("torch") && !it.contains(" as "))
    };
    if text.lines().any(binds) {
        return Some(None);
    }
    let line = text.lines().find(|line| {
        ["from torch", "import torch"].iter().any(|it| line.trim_start().starts_with(it))
    })?;
    let at = line.as_ptr().addr() - text.as_ptr().addr();
    let indent = &line[..line.len() - line.trim_start().len()];
    Some(Some(Edit::insert(at, format!("{indent}import torch{}", line_ending(text, at)))))
}

#[cfg(test)]
mod tests {
    use crate::build_file::Kind;
    use crate::build_file::testing::Case;

    const PYTHON: Case = Case::of(Kind::Python);
    const HEAD: &str = "from torch.utils.cpp_extension import CUDAExtension\n";

    #[track_caller]
    fn check(before: &str, after: &str) {
        let after = after.replace(" OR ", super::TEST);
        PYTHON.check(&format!("{HEAD}{before}"), &format!("import torch\n{HEAD}{after}"));
    }

    #[test]
    fn nvccs_flags_stand_beside_hipccs() {
        check(
            "a = {'cxx': ['-G'], 'nvcc': ['-O3', '-G', '-Xcompiler', '-fPIC', # why\n '--threads', '4']}\n",
            "a = {'cxx': ['-G'], 'nvcc': ['-O3', *(['-g', '-fPIC'] OR ['-G', '-Xcompiler', '-fPIC']), # why\n \
             *([] OR ['--threads', '4'])]}\n",
        );
        check(
            "f(libraries=[\"cublas\", \"m\"], b=[\"-U__CUDA_NO_HALF_OPERATORS__\"])\n",
            "f(libraries=[*([\"hipblas\"] OR [\"cublas\"]), \"m\"], \
             b=[*([\"-U__HIP_NO_HALF_OPERATORS__\"] OR [\"-U__CUDA_NO_HALF_OPERATORS__\"])])\n",
        );
    }

    #[test]
    fn appended_and_computed_architectures_go() {
        check(
            "a.append('-gencode')\na.append(f'arch=compute_{n},code=sm_{n}')\na += ['-arch=sm_' + str(n)]\n",
            "a.extend([] OR ['-gencode'])\na.extend([] OR [f'arch=compute_{n},code=sm_{n}'])\n\
             a += [*([] OR ['-arch=sm_' + str(n)])]\n",
        );
    }

    #[test]
    fn what_cannot_be_ported_is_reported() {
        let text = format!(
            "{HEAD}nvcc = ['-Xcompiler', host, '-dlink']\nb = [f'-gencode={{n}}' for n in all]\nc = '--use_fast_math -O3'.split()\n"
        );
        PYTHON.check_stays(&text);
        let marked = Vec::from_iter(PYTHON.warnings(&text).into_iter().map(|it| it.1));
        assert_eq!(
            marked,
            ["'-Xcompiler', host", "-dlink", "f'-gencode={n}'", "'--use_fast_math -O3'"]
        );
    }

    #[test]
    fn a_script_that_knows_rocm_or_builds_no_extension_stays() {
        PYTHON.check_stays(&format!(
            "{HEAD}if not torch.version.hip:\n    a = ['--use_fast_math']\n"
        ));
        PYTHON.check_stays("import torch\na = ['--use_fast_math']\n");
    }
}
