//! The hover on a name or header of CUDA or HIP: its partner, its header, and what differs.

use crate::api::{self, Entry, HeaderPort, HipName, HipTarget, Kind, Partner};
use crate::lsp::documents::Snapshot;
use crate::markdown::{Markdown, code, prose};
use crate::syntax::Token;
use crate::text::Span;

/// Gives the span that it has described, if any.
pub(super) fn describe(
    markdown: &mut Markdown,
    snapshot: &Snapshot,
    offset: usize,
) -> Option<Span> {
    let (source, target) = (&snapshot.source, snapshot.project.hip_target());
    if let Some(include) = source.includes().iter().find(|include| include.span.contains(offset)) {
        include.path_span.contains(offset).then_some(())?;
        markdown.paragraph(header(&include.path, target)?);
        return Some(include.path_span);
    }
    let token = source.token_at(source.identifier_at(offset)?.start)?;
    let name = token.text();
    if token.is_member() || is_own(token) {
        return None;
    }
    if let Some(partner) =
        token.qualifier().and_then(|space| api::qualified(space.text(), name, target))
    {
        let cuda = format!("{}::{name}", token.qualifier()?.text());
        markdown.paragraph(format!("{} {}", code(&cuda), outcome(partner, &cuda, target)));
    } else if let Some(entry) = api::by_cuda(name) {
        (entry.kind != Kind::Namespace || token.next_text() == "::").then_some(())?;
        from_cuda(markdown, &entry, target);
    } else if let Some(entry) = api::shared_name(name) {
        // Most shared names, such as `sqrtf` and `dim3`, need no word.
        let is_plain =
            entry.partner(target).name().is_some() && entry.differences(target).is_empty();
        (!is_plain).then_some(())?;
        from_cuda(markdown, &entry, target);
    } else {
        from_hip(markdown, &api::hip_name(name)?, target)?;
    }
    Some(token.span())
}

fn from_cuda(markdown: &mut Markdown, entry: &Entry, target: &HipTarget) {
    let partner = entry.partner(target);
    markdown.paragraph(format!("{} {}", code(entry.cuda), outcome(partner, entry.cuda, target)));
    if let Partner::Name(HipName { signature: Some(signature), .. }) = partner {
        markdown.fence("cpp", signature);
    }
    differences(markdown, entry, target);
}

fn from_hip(markdown: &mut Markdown, hip: &HipName, target: &HipTarget) -> Option<()> {
    let (name, header) = (code(hip.name), code(&format!("<{}>", hip.header)));
    let Some(entry) = api::by_hip(hip.name) else {
        hip.name.to_ascii_lowercase().contains("hip").then_some(())?;
        markdown.paragraph(format!("{name}, from {header}, has no partner in CUDA."));
        return Some(());
    };
    let cuda_header = code(&format!("<{}>", entry.cuda_header));
    markdown.paragraph(format!(
        "{name}, from {header}, is {} in CUDA, from {cuda_header}.",
        code(entry.cuda)
    ));
    if let Some(signature) = entry.cuda_signature {
        markdown.fence("cpp", signature);
    }
    differences(markdown, &entry, target);
    Some(())
}

fn outcome(partner: Partner, cuda: &str, target: &HipTarget) -> String {
    let version = target.version();
    let from = |hip: &HipName| code(&format!("<{}>", hip.header));
    match partner {
        Partner::Name(hip) if hip.name == cuda => {
            format!("keeps its name in HIP, from {}.", from(&hip))
        }
        Partner::Name(hip) => format!("is {} in HIP, from {}.", code(hip.name), from(&hip)),
        Partner::Later(hip) => {
            let newer = hip.since.map_or("a newer HIP".to_owned(), |since| format!("HIP {since}"));
            format!("is not in HIP {version}; {newer} has {}, from {}.", code(hip.name), from(&hip))
        }
        Partner::Missing => format!("has no partner in HIP {version}."),
    }
}

fn differences(markdown: &mut Markdown, entry: &Entry, target: &HipTarget) {
    entry.differences(target).iter().for_each(|note| markdown.paragraph(prose(note)));
}

fn header(path: &str, target: &HipTarget) -> Option<String> {
    let included = |path: &str| code(&format!("<{path}>"));
    let outcome = match api::cuda_header(path, target) {
        Some(HeaderPort::Replace(hip)) => format!("is {} in HIP.", included(hip)),
        Some(HeaderPort::Same) => "keeps its path in HIP.".to_owned(),
        Some(HeaderPort::Drop) => format!("is part of {} in HIP.", included("hip/hip_runtime.h")),
        Some(HeaderPort::Unsupported { alternative }) => {
            let advice = alternative.map(|other| format!(" Use {}.", prose(other)));
            format!("has no partner in HIP {}.{}", target.version(), advice.unwrap_or_default())
        }
        None => {
            let cuda: Vec<_> = api::hip_header(path)?.iter().map(|cuda| included(cuda)).collect();
            match cuda.is_empty() {
                true => "needs no header in CUDA.".to_owned(),
                false => format!("is {} in CUDA.", cuda.join(" and ")),
            }
        }
    };
    Some(format!("{} {outcome}", included(path)))
}

/// Whether the file declares this name itself.
fn is_own(name: Token) -> bool {
    name.resolve().is_some()
}
