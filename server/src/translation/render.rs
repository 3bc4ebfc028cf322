//! Writes the text of the generated headers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, NAMES, OVERLOADS, Translation, VERSION_MARK, overloads_of};
use crate::api::{self, HipVersion};
use crate::compat;

const BANNER: &str = "\
// Written by `cuhip port --single-source`, which writes it anew when the project needs more.
// It is for HIP builds only. It is part of your project: use it under your project's licence.
// clang-format off
";

const REREAD: &str = "// The rest is read again after each of HIP's headers.";

/// The text of each header, by its path in the folder.
pub(crate) fn render(
    translations: &BTreeSet<Translation>,
    version: HipVersion,
    has_compat_header: bool,
) -> BTreeMap<&str, String> {
    let headers = of(translations, Kind::Header).map(|header| header.cuda.as_str());
    let mut files: BTreeMap<&str, String> =
        headers.map(|path| (path, stand_in(path, translations))).collect();
    files.insert(NAMES, names(translations, version, has_compat_header));
    files
}

/// Whether [`render`] wrote this header, even if its banner has been replaced since.
pub(crate) fn is_generated(header: &str) -> bool {
    ["`cuhip port --single-source`", NAMES, "CUHIP_NAMES_H"].iter().any(|it| header.contains(it))
}

/// Whether [`render`] writes such a line for some project. A person's lines seldom pass.
pub(crate) fn may_write(line: &str) -> bool {
    let is_cudas = |name| api::by_cuda(name).or(api::shared_name(name)).is_some();
    match Vec::from_iter(line.split_whitespace())[..] {
        ["#define" | "#undef", name, ..] => is_cudas(name) || name.starts_with("HIP"),
        ["#if" | "#ifdef" | "#ifndef" | "#else" | "#endif" | "extern", ..] => true,
        ["#include", path] => path.contains("hip"),
        _ => {
            [VERSION_MARK, REREAD].iter().any(|it| line.starts_with(it)) || OVERLOADS.contains(line)
        }
    }
}

fn stand_in(path: &str, all: &BTreeSet<Translation>) -> String {
    let own = |kind| of(all, kind).filter(|translation| translation.cuda == path);
    let mut lines = vec!["#pragma once".to_owned(), String::new()];
    lines.extend(of(all, Kind::WarpFunction).map(|name| format!("#undef {}", name.cuda)));
    let settings = own(Kind::HeaderSetting).map(|setting| &setting.hip);
    lines.extend(settings.map(|name| format!("#ifndef {name}\n#define {name}\n#endif")));
    lines.extend(own(Kind::Header).map(|header| format!("#include <{}>", header.hip)));
    if path.starts_with("cuda/") {
        lines.push("namespace cuda { namespace std = ::std; }".to_owned());
    }
    lines.push(format!("#include \"{}{NAMES}\"", "../".repeat(path.matches('/').count())));
    format!("{BANNER}{}\n", lines.join("\n"))
}

fn names(all: &BTreeSet<Translation>, version: HipVersion, has_compat_header: bool) -> String {
    let calls: BTreeSet<&str> = of(all, Kind::Call).map(|call| call.cuda.as_str()).collect();
    let mut includes = vec!["#include <hip/hip_runtime_api.h>".to_owned()];
    includes.extend(has_compat_header.then(|| format!("#include \"{}\"", compat::FILE_NAME)));
    let macros = of(all, Kind::Name).filter(|name| !calls.contains(name.cuda.as_str()));
    let guards = of(all, Kind::IncludeGuard).map(|Translation { cuda, hip, .. }| {
        format!("#if defined({hip}) && !defined({cuda})\n#define {cuda}\n#endif")
    });
    let repeated: Vec<String> = guards.chain(of(all, Kind::WarpFunction).map(define)).collect();

    let mut paragraphs = vec![
        format!("{VERSION_MARK}{version} and later.\n#ifndef CUHIP_NAMES_H\n#define CUHIP_NAMES_H"),
        includes.join("\n"),
        macros.map(define).collect::<Vec<_>>().join("\n"),
    ];
    if !calls.is_empty() {
        let overloads: Vec<&str> = calls.iter().copied().filter_map(overloads_of).collect();
        let in_c: Vec<String> = of(all, Kind::Call).map(define).collect();
        paragraphs.push(format!(
            "#ifdef __cplusplus\nextern \"C++\" {{\n{}\n}}\n#else\n{}\n#endif",
            overloads.join("\n"),
            in_c.join("\n")
        ));
    }
    paragraphs.push("#endif".to_owned());
    if !repeated.is_empty() {
        paragraphs.push(format!("{REREAD}\n{}", repeated.join("\n")));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    format!("{BANNER}{}\n", paragraphs.join("\n\n"))
}

fn define(name: &Translation) -> String {
    format!("#define {} {}", name.cuda, name.hip).trim_end().to_owned()
}

fn of(all: &BTreeSet<Translation>, kind: Kind) -> impl Iterator<Item = &Translation> {
    all.iter().filter(move |translation| translation.kind == kind)
}
