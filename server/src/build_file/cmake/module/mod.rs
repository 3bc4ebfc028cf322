//! `cuhip.cmake`: what CMake does by itself for CUDA and not for HIP.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::names;
use crate::api::HipVersion;
use crate::build_file::libraries;

pub(crate) const FILE_NAME: &str = "cuhip.cmake";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Base,
    FindCuda,
    Versions,
    Tracing,
    SingleSource,
}

const PARTS: [(Part, &str); 5] = [
    (Part::Base, include_str!("base.cmake")),
    (Part::FindCuda, include_str!("find_cuda.cmake")),
    (Part::Versions, include_str!("versions.cmake")),
    (Part::Tracing, include_str!("tracing.cmake")),
    (Part::SingleSource, include_str!("single_source.cmake")),
];

/// The parts of an existing module, each known by its first line.
pub(crate) fn parts_in(text: &str) -> BTreeSet<Part> {
    let is_there = |part: &str| part.lines().next().is_some_and(|first| text.contains(first));
    PARTS.iter().filter(|(_, part)| is_there(part)).map(|&(part, _)| part).collect()
}

pub(crate) fn render(parts: &BTreeSet<Part>, version: HipVersion) -> String {
    let chosen = PARTS.iter().filter(|(part, _)| parts.contains(part));
    let text = chosen.map(|&(_, text)| text).collect::<Vec<_>>().join("\n");
    text.replace("@FOLDER@", crate::translation::FOLDER)
        .replace("@PRELUDE@", crate::translation::PRELUDE)
        .replace("@NAMES@\n", &cuda_names(version))
}

fn cuda_names(version: HipVersion) -> String {
    let mut text = String::new();
    for (old, new) in names::kept().filter(|(_, new)| !new.starts_with("CUHIP")) {
        _ = writeln!(text, "set({old} \"${{{new}}}\")");
    }
    for (name, partner) in libraries::all(version) {
        let package = partner.package.unwrap_or("hip");
        _ = writeln!(text, "cuhip_stand_in({name} {package} {})", partner.target);
    }
    text
}
