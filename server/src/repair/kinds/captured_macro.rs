//! A macro of the project that has the name of something in a library's header, such as a template
//! parameter `N`. It is hidden while the header is read.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::syntax::Include;
use crate::text::{Edit, line_ending};

/// Macros that are meant for the libraries.
const SETTINGS: &[&str] = &["_", "HIP", "ROC", "THRUST_", "CUB_", "NDEBUG"];

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let place = refusal.error.included_at.as_ref()?;
    let flags = refusal.project.flags(&refusal.files[0]);
    let notes =
        refusal.notes("expanded from macro").filter_map(|note| Some((note, note.quoted().next()?)));
    let mut own = notes
        .filter(|(note, name)| note.location.is_some() || flags.last_for_macro(name).is_some());
    let (_, name) = own.find(|(_, name)| !SETTINGS.iter().any(|start| name.starts_with(start)))?;

    let site = refusal.file(&place.path)?;
    let (text, lines) = (site.source.text(), site.source.lines());
    let is_there =
        |include: &&Include| lines.line_of(include.span.start) + 1 == place.line as usize;
    let include = site.source.includes().iter().find(is_there)?.span;
    let end = line_ending(text, include.start);
    let edits = [
        Edit::insert(
            include.start,
            format!("#pragma push_macro(\"{name}\"){end}#undef {name}{end}"),
        ),
        Edit::insert(include.end, format!("{end}#pragma pop_macro(\"{name}\")")),
    ];
    let fix = Fix::safe(format!("Hide the macro `{name}` from this header"), edits);
    Some(vec![refusal.repair(&site, fix)])
}
