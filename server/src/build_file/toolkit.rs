//! Words and paths that belong to one vendor's toolkit.

use crate::text::Span;

/// What a path inside the CUDA toolkit leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Folder {
    Root,
    Include,
    Libraries,
    Programs,
    /// Samples, CUPTI and the like, which ROCm has no folder for.
    Other,
}

/// Where a word spells out the toolkit's root, such as `/usr/local/cuda-12.4`.
pub(super) fn literal_root(word: &str) -> Option<Span> {
    let roots = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/opt/nvidia/cuda"];
    word.find('/')?;
    let (start, root) = roots.iter().find_map(|root| Some((word.find(root)?, root)))?;
    let rest = &word[start + root.len()..];
    let version = &rest[..rest.find(['/', '"', '\'', ':', ',', '\\']).unwrap_or(rest.len())];
    let is_version = !version.trim_start_matches('-').starts_with(|c: char| c.is_alphabetic());
    let is_prefixed = word[..start].ends_with([')', '}', '.']);
    (is_version && !is_prefixed).then(|| Span::new(start, start + root.len() + version.len()))
}

/// The folder that the text behind a root names, and how long its name is.
pub(super) fn folder(behind_root: &str) -> (Folder, usize) {
    let path =
        &behind_root[..behind_root.find(['"', '\'', ':', '\\']).unwrap_or(behind_root.len())];
    let mut parts = path.split('/').filter(|part| !part.is_empty());
    let first = match parts.next() {
        Some("targets") => parts.nth(1),
        first => first,
    };
    let folder = match first {
        None => Folder::Root,
        Some("include") => Folder::Include,
        Some("bin") if parts.next().is_none() => Folder::Programs,
        Some(name) if name.starts_with("lib") => Folder::Libraries,
        Some(_) => Folder::Other,
    };
    (folder, path.len())
}

/// The runs of letters and digits that are in no comment and no message, with their offsets.
pub(super) fn code_words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let codes = text.lines().map(|line| line.split('#').next().unwrap_or(line));
    let is_message = |code: &str| {
        let start = code.trim_start_matches([' ', '\t', '@', '$', '(']).split([' ', '(']).next();
        let names = ["message", "echo", "printf", "info", "warning", "error"];
        start.is_some_and(|start| names.iter().any(|name| start.eq_ignore_ascii_case(name)))
    };
    let words = codes.filter(move |code| !is_message(code));
    let words = words.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric()));
    let words = words.filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

pub(super) fn is_cuda_word(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let name = word.strip_prefix('l').unwrap_or(&word);
    word.contains("nvcc")
        || word.starts_with("cuda")
        || word == "gencode"
        || word == "lnvidia"
        || super::libraries::is_nvidias(name)
}

pub(super) fn is_hip_word(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let name = word.strip_prefix('l').unwrap_or(&word);
    ["hip", "cuhip", "rocm", "hipconfig", "hipcxx", "hipflags"].contains(&&*word)
        || word.starts_with("hipcc")
        || super::libraries::is_amds(name)
}

/// Whether a file has a HIP build. A name such as `a.hip` shows none.
pub(super) fn mentions_hip(text: &str) -> bool {
    // Every word of HIP has one of these in it, and most files have none.
    let lower = text.to_ascii_lowercase();
    ["hip", "rocm", "roctx", "rccl"].iter().any(|part| lower.contains(part))
        && code_words(text).any(|(start, word)| is_hip_word(word) && !text[..start].ends_with('.'))
}

pub(crate) fn mentions_cuda(text: &str) -> bool {
    code_words(text).any(|(_, word)| is_cuda_word(word))
}
