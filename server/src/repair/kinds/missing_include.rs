//! A name whose header came with one of nvcc's, and does not come with HIP's.

use crate::api;
use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::{Fix, Need};

/// On each line a header, then its names. Those of `std` may be used without it.
const HEADERS: &str = include_str!("missing_include.txt");

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let (namespace, name) = unknown_name(refusal)?;
    let site =
        refusal.site_at(name).or_else(|| refusal.file(&refusal.error.location.as_ref()?.path))?;
    let is_c = site.path.extension().is_some_and(|extension| extension == "c" || extension == "h");
    let fits = |header: &str| match (namespace, header.split_once('/')) {
        ("", None) => !is_c || header.ends_with(".h"),
        ("std", None) => !header.ends_with(".h"),
        ("", Some((library, _))) => library != "hipcub",
        (namespace, Some((library, _))) => namespace == library,
        _ => false,
    };
    let rows = HEADERS.lines().filter_map(|row| row.split_once(": "));
    let rows = rows.filter(|(_, names)| names.split(' ').any(|each| each == name));
    let mut headers = Vec::from_iter(rows.flat_map(|(headers, _)| headers.split(' ')));
    // A `.h` file may be C++ too, which shows when it has no header of C's to take.
    headers.retain(|header| fits(header) || namespace.is_empty() && !header.contains(['.', '/']));
    headers.sort_by_key(|header| !fits(header));
    // CUDA's libraries bring more of each other's headers along than ROCm's do.
    headers.extend(api::hip_name(name).filter(|_| namespace.is_empty()).map(|it| it.header));
    let repair = |header: &'static str| {
        let fix = Fix::safe(format!("Add `#include <{header}>`"), []);
        refusal.repair(&site, fix.needing([Need::Include(header)]))
    };
    Some(headers.into_iter().map(repair).collect())
}

/// The name, behind its namespace if the code gives one.
fn unknown_name<'a>(refusal: &Refusal<'a>) -> Option<(&'a str, &'a str)> {
    let (text, _) = refusal.error.identity();
    let mut quoted = text.split('\'').skip(1).step_by(2);
    let first = quoted.next().filter(|_| !refusal.error.is_foreign)?;
    let starts = |all: &[&str]| all.iter().any(|start| text.starts_with(start));
    if starts(&["no member named", "no template named", "no type named"])
        && text.contains("in namespace")
    {
        Some((quoted.next()?.split("::").next()?, first))
    } else if starts(&[
        "implicit instantiation of undefined template",
        "variable has incomplete type",
    ]) {
        let path = first.split('<').next()?;
        Some((path.split_once("::")?.0, path.rsplit("::").next()?))
    } else if text.starts_with("no matching function for call to") {
        // HIP declares some of the C library's functions for the device alone.
        let mut candidates = refusal.notes("candidate");
        candidates
            .all(|note| note.text.contains("call to __device__ function from __host__"))
            .then_some(("", first))
    } else {
        starts(&[
            "use of undeclared identifier",
            "unknown type name",
            "no template named",
            "no member named",
            "call to undeclared",
        ])
        .then_some(("", first))
        .filter(|_| !text.contains("' in '"))
    }
}
