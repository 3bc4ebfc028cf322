//! Collects HIP's names, and works out from all sources which versions have each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Version;
use super::declarations::{self, Declaration, Declared};
use super::libraries::{self, HIP_HEADERS};
use super::written;

/// What one source declares.
pub(super) struct Release {
    pub(super) version: Version,
    /// The libraries that it speaks for: a name of theirs that it lacks is not in this version.
    pub(super) libraries: BTreeSet<&'static str>,
    /// Whether it also has the headers of clang, where the math functions are, and of rocRAND.
    pub(super) has_compiler: bool,
    pub(super) names: BTreeMap<String, Sighting>,
}

#[derive(Clone)]
pub(super) struct Sighting {
    pub(super) declaration: Declaration,
    pub(super) header: &'static str,
    pub(super) library: &'static str,
}

pub(super) type Names = BTreeMap<String, Name>;

pub(super) struct Name {
    /// From the newest headers that have it, else from the newest wheel.
    pub(super) newest: Sighting,
    pub(super) since: Option<Version>,
    pub(super) until: Option<Version>,
    /// Each older prototype with other types or defaults, after the first version that no longer has it.
    pub(super) older_signatures: Vec<(Version, String)>,
}

/// The macros that a port defines before it includes hipBLAS.
pub(super) const PORT_MACROS: [&str; 2] = ["-DHIPBLAS_V2", "-DROCM_MATHLIBS_API_USE_HIP_COMPLEX"];

pub(super) fn read_installed(hipcc: &Path) -> Result<Release> {
    let mut command = Command::new(std::path::absolute(hipcc)?);
    command.env("HIP_PLATFORM", "amd").args(PORT_MACROS);
    command.args([
        "-E",
        "-dD",
        "-std=c++17",
        "--offload-arch=gfx90a",
        "--cuda-device-only",
        "-o",
        "-",
    ]);
    let text = super::preprocess(command.args(["-x", "hip"]), "probe.hip", &probe())?;
    let names = sightings(&text);
    let number = |name: &str| names.get(name)?.declaration.stands_for.parse().ok();
    let version = number("HIP_VERSION_MAJOR").zip(number("HIP_VERSION_MINOR"));
    let version = version.with_context(|| format!("{} defines no HIP version", hipcc.display()))?;
    let libraries = names.values().map(|sighting| sighting.library).collect();
    Ok(Release { version, libraries, has_compiler: true, names })
}

pub(super) fn probe() -> String {
    declarations::probe(HIP_HEADERS.iter().map(|header| header.0))
}

/// The public names in preprocessed headers.
pub(super) fn sightings(text: &str) -> BTreeMap<String, Sighting> {
    let mut names = BTreeMap::<String, Sighting>::new();
    for declaration in
        declarations::scan(text, |file| libraries::owner(HIP_HEADERS, file).is_some())
    {
        let owner = match declaration.kind {
            Declared::Header => {
                HIP_HEADERS.iter().find(|row| row.0 == declaration.name).map(|row| (row.0, row.1))
            }
            _ => libraries::owner(HIP_HEADERS, &declaration.file),
        };
        if let Some((header, library)) = owner.filter(|_| libraries::is_public(&declaration.name)) {
            let sighting = Sighting { declaration, header, library };
            let known =
                names.entry(sighting.declaration.name.clone()).or_insert_with(|| sighting.clone());
            // A macro hides a function of the same name that was declared before it.
            let hides = sighting.declaration.kind == Declared::Function
                && !sighting.declaration.stands_for.is_empty();
            if hides {
                *known = sighting;
            } else if known.declaration.stands_for.is_empty() {
                known.declaration.is_pointer = sighting.declaration.is_pointer;
                known.declaration.stands_for = sighting.declaration.stands_for;
            }
        }
    }
    names
}

/// Headers show both what a version has and what it lacks; where two sources of one version
/// differ, a name counts only if both have it. A wheel has no macros, templates or device code, so
/// it shows that a name is gone only if an earlier wheel had it.
pub(super) fn merge(headers: &[Release], wheels: &[Release]) -> Names {
    let mut headers: Vec<_> = headers.iter().collect();
    headers.sort_by_key(|release| release.version);
    let mut newest = BTreeMap::new();
    for release in wheels.iter().chain(headers.iter().copied()) {
        newest.extend(&release.names);
    }
    let mut names = Names::new();
    for (text, sighting) in newest {
        let file = &sighting.declaration.file;
        let from_compiler =
            ["__clang_", "cuda_wrappers/", "rocrand/"].iter().any(|part| file.contains(part));
        let mut presence = BTreeMap::new();
        for release in &headers {
            if release.libraries.contains(sighting.library)
                && (release.has_compiler || !from_compiler)
            {
                *presence.entry(release.version).or_insert(true) &=
                    release.names.contains_key(text);
            }
        }
        let last_wheel = wheels.iter().rposition(|wheel| wheel.names.contains_key(text));
        let first_wheel = wheels.iter().position(|wheel| wheel.names.contains_key(text));
        if let Some((first, last)) = first_wheel.zip(last_wheel) {
            let speaks = |wheel: &&Release| wheel.libraries.contains(sighting.library);
            if presence.is_empty() {
                presence.extend(
                    wheels[..first].iter().filter(speaks).map(|wheel| (wheel.version, false)),
                );
            }
            for (index, wheel) in wheels.iter().enumerate().skip(first) {
                let is_present = presence.entry(wheel.version).or_insert(false);
                // A macro that outlives a constant stands for one of another type.
                let is_leftover = sighting.declaration.kind == Declared::Macro;
                *is_present = index <= last || *is_present && !is_leftover;
            }
        }
        if let Some((since, until)) = last_run(&presence) {
            let older_signatures = older_signatures(text, &headers);
            names.insert(
                text.clone(),
                Name { newest: sighting.clone(), since, until, older_signatures },
            );
        }
    }
    add_announced(&mut names);
    names
}

/// The start and the end of the last run of versions that have a name.
fn last_run(presence: &BTreeMap<Version, bool>) -> Option<(Option<Version>, Option<Version>)> {
    let versions: Vec<_> = presence.iter().collect();
    let last = versions.iter().rposition(|(_, present)| **present)?;
    let gap = versions[..last].iter().rposition(|(_, present)| !**present);
    Some((
        gap.map(|gap| *versions[gap + 1].0),
        versions.get(last + 1).map(|(version, _)| **version),
    ))
}

fn older_signatures(name: &str, headers: &[&Release]) -> Vec<(Version, String)> {
    let seen: BTreeMap<_, _> = headers
        .iter()
        .filter_map(|release| {
            Some((release.version, &release.names.get(name)?.declaration.signature))
        })
        .collect();
    let seen: Vec<_> = seen.into_iter().collect();
    let types = |text: &str| (super::pairing::parameter_types(text), text.matches(" = ").count());
    let changes = seen
        .windows(2)
        .filter(|pair| !pair[0].1.is_empty() && types(pair[0].1) != types(pair[1].1));
    changes.map(|pair| (pair[1].0, pair[0].1.clone())).collect()
}

fn add_announced(names: &mut Names) {
    for &name in written::STANDARD_TYPES {
        let declaration =
            Declaration { name: name.to_owned(), kind: Declared::Type, ..Default::default() };
        let newest = Sighting { declaration, header: "", library: "runtime" };
        names.insert(
            name.to_owned(),
            Name { newest, since: None, until: None, older_signatures: Vec::new() },
        );
    }
    for &(name, since) in written::ANNOUNCED {
        for (_, known) in names.iter_mut().filter(|it| it.0 == name || it.1.newest.header == name) {
            known.since = known.since.min(Some(since));
        }
        let (header, library) = match name.contains("::") {
            true => ("hip/hip_cooperative_groups.h", "groups"),
            false => ("hip/hip_runtime.h", "device"),
        };
        let declaration =
            Declaration { name: name.to_owned(), kind: Declared::Function, ..Default::default() };
        let newest = Sighting { declaration, header, library };
        names.entry(name.to_owned()).or_insert(Name {
            newest,
            since: Some(since),
            until: None,
            older_signatures: Vec::new(),
        });
    }
}
