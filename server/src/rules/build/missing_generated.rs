use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::compat::{self, Piece, WarpStrategy};
use crate::rules::{Context, File, Finding, Fix, Need, Rule, Severity};
use crate::syntax::Include;

pub(crate) const RULE: Rule = Rule {
    name: "missing-generated-file",
    summary: "A file that an earlier port wrote is gone, or lacks what the project uses of it",
    page: "\
The project includes `cuhip_compat.h`, `cuhip.cmake` or the headers in `cuhip_include`, and the build
will not find them. Most often they were not committed, or not saved.

```cpp
#include \"../cuhip_compat.h\"   // there is no such file
```

The fix writes the file again, and so does `cuhip port . --write`. The header's warp strategy is then
chosen anew from the code; if you had chosen one yourself, set `warp` in `cuhip.toml` first.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let is_compat = |include: &Include| include.path.ends_with(compat::FILE_NAME);
    let used = compat::pieces_named(context.source.names());
    let include = context.source.includes().iter().find(|include| is_compat(include));
    if used.is_empty() && include.is_none() {
        return;
    }
    findings.extend(include.and_then(|include| missing_part(context, include)));
    let mut includes = context.files().flat_map(File::includes);
    let Some((_, found)) = includes.find(|(include, _)| is_compat(include)) else { return };
    let header = context.files().find(|file| Some(&file.path) == found).map(|it| it.source.text());
    let header = header.filter(|text| !text.trim().is_empty());
    if header.is_some_and(|text| !compat::is_generated(text)) {
        return;
    }
    let held = if used.is_empty() {
        BTreeSet::new()
    } else {
        compat::pieces_in(header.unwrap_or_default())
    };
    let is_lacking =
        |name: &&str| compat::pieces_named([*name]).iter().any(|it| !held.contains(it));
    let names = context.source.names().filter(is_lacking);
    let lacking = names.filter_map(|name| context.uses(name).next()).min_by_key(|at| at.span());

    let (span, message) = match (header, include, lacking) {
        (None, Some(include), _) => {
            (include.path_span, format!("`{}` is missing or empty", include.path))
        }
        (.., Some(name)) => {
            (name.span(), format!("`{}` lacks `{}`", compat::FILE_NAME, name.text()))
        }
        _ => return,
    };
    let has_warps = compat::strategy_in(&compat::render(&used, WarpStrategy::Lanes32)).is_some();
    let strategy = has_warps.then(|| Need::Warp(*context.warp));
    // Other rules ask for the pieces that stand in for CUDA's own names.
    let pieces = used.iter().copied().chain(Piece::all().take(usize::from(used.is_empty())));
    let fix = Fix::safe(format!("Write `{}` again", compat::FILE_NAME), []);
    let fix = fix.needing(pieces.map(Need::Compat).chain(strategy));
    findings.push(Finding::new(Severity::Error, span, message).with_fix(fix));
}

/// A large piece has a header of its own, which the compatibility header includes.
fn missing_part(context: &Context, include: &Include) -> Option<Finding> {
    let headers = context.files().filter(|file| file.is_compat_header());
    let is_gone = |found: Option<&PathBuf>| {
        !context
            .files()
            .any(|file| Some(&file.path) == found && !file.source.text().trim().is_empty())
    };
    let mut parts =
        headers.flat_map(File::includes).filter(|(it, _)| compat::is_header(it.path.as_ref()));
    let (part, _) = parts.find(|(_, found)| is_gone(*found))?;
    let fix = Fix::safe(format!("Write `{}` again", part.path), []);
    let fix = fix.needing(compat::piece_in_file(&part.path).map(Need::Compat));
    let message = format!("`{}` includes `{}`, which is missing or empty", include.path, part.path);
    Some(Finding::new(Severity::Error, include.path_span, message).with_fix(fix))
}
