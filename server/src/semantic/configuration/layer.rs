//! Recognises a project's own HIP layer: the code by which one source builds for both vendors.
//!
//! No name tells it. A layer either defines one vendor's names as the other's, or chooses between the
//! vendors' headers with a conditional. Libraries that a CUDA project bundles do both too, so
//! it takes a second sign: a HIP build, or a file that relies on the layer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::BitOrAssign;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::switches::Switches;
use crate::api::{self, HeaderPort, HipTarget};
use crate::semantic::File;
use crate::syntax::{Conditional, Source, Token};
use crate::text::Span;
use crate::translation::FOLDER;
use crate::unit::Vendor;

/// How many headers may lie between a branch and the vendor's header that it leads to.
const DEEPEST: usize = 4;

/// A header with this many aliases was written to carry a whole project.
const WHOLE_LAYER: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Layer {
    /// The file that defines most of the names, or else the first header that chooses.
    pub header: PathBuf,
    /// The files that choose between the vendors or define their names.
    pub files: BTreeSet<PathBuf>,
    pub switches: Switches,
    /// Those of the files that the build brings in: by `-include`, or in place of the toolkit's.
    pub brought_by_build: Vec<PathBuf>,
}

/// Whether aliases, or a choice between the vendors' headers, are enough to show a layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Acceptance {
    /// The project has a HIP build of its own.
    Always,
    /// Only if the file relies on that choice more than on CUDA's names.
    IfUsed,
    /// cuhip writes such choices into this project itself, so only aliases that are relied on count.
    IfAliasesAreUsed,
    /// The source that includes this header has no layer.
    Never,
}

/// What a branch or a header has of the vendors.
#[derive(Debug, Clone, Copy, Default)]
struct Signs {
    hip: bool,
    cuda: bool,
    cuda_runtime: bool,
}

/// A conditional, and the index of one of its branches.
type BranchOf<'a> = (&'a Conditional, usize);

struct Search<'s, 'a> {
    scope: &'s Scope<'a>,
    target: &'s HipTarget,
    signs: FxHashMap<usize, Signs>,
    has_aliases: bool,
    layer: Layer,
    /// The branches for AMD of the choices that were found.
    for_amd: Vec<(usize, Span)>,
}

impl Layer {
    /// The layer that the main file of a scope sees.
    pub fn find(
        scope: &Scope,
        target: &HipTarget,
        acceptance: impl FnOnce() -> Acceptance,
    ) -> Option<Layer> {
        let has_sign = |file: &File| !file.source.hip_signs().is_empty() && !is_cuhips(file);
        if !scope.files().any(has_sign) {
            return None;
        }
        let own = || (0..).zip(scope.files()).filter(|(_, file)| !is_cuhips(file));
        let with_aliases = Vec::from_iter(own().filter(|&(file, _)| has_aliases(scope, file)));
        let mut search = Search {
            scope,
            target,
            signs: FxHashMap::default(),
            has_aliases: !with_aliases.is_empty(),
            layer: Layer::default(),
            for_amd: Vec::new(),
        };
        let choosers = own().filter(|(_, file)| file.source.hip_signs().may_choose);
        choosers.for_each(|(file, _)| search.find_choices(file));
        with_aliases.iter().for_each(|&(file, _)| search.note_aliases(file));

        let count = |file: &File| file.source.hip_signs().aliases.len();
        let header = match with_aliases.iter().rev().max_by_key(|(_, file)| count(file)) {
            Some(&(_, file)) => match acceptance() {
                Acceptance::Always => file,
                Acceptance::Never => return None,
                _ if count(file) >= WHOLE_LAYER || search.uses_aliases(&with_aliases) => file,
                _ => return None,
            },
            None => {
                let choosers = search.for_amd.iter().map(|&(file, _)| file);
                let header = scope.file(choosers.min_by_key(|&file| file == Scope::MAIN)?);
                match acceptance() {
                    Acceptance::Always => header,
                    Acceptance::IfUsed if search.is_used() => header,
                    _ => return None,
                }
            }
        };
        search.layer.switches.note_derived(|name| !scope.definitions(name).is_empty());
        Some(Layer { header: header.path.clone(), ..search.layer })
    }

    /// Whether the HIP build has a header of the project's for this one of the toolkit's.
    pub fn stands_in_for(&self, include: &str) -> bool {
        self.brought_by_build.iter().any(|path| path.ends_with(Path::new(include)))
    }
}

impl Search<'_, '_> {
    fn find_choices(&mut self, file: usize) {
        let source = self.scope.source(file);
        let hip_signs = source.hip_signs();
        let includes = source.includes().iter().enumerate();
        let includes = includes.filter(|(_, include)| !source.is_unconditional(include.span.start));
        let mut places =
            Vec::from_iter(includes.map(|(at, it)| (it.span.start, self.of_include(file, at, 0))));
        places.extend(hip_signs.aliases.iter().map(|&(at, to)| (at, Signs::of(to))));

        let mut all: BTreeMap<usize, (&Conditional, Vec<Signs>)> = BTreeMap::new();
        for (offset, signs) in places.into_iter().filter(|(_, signs)| signs.hip || signs.cuda) {
            for (conditional, index) in source.branches_at(offset) {
                let empty = || (conditional, vec![Signs::default(); conditional.branches.len()]);
                all.entry(conditional.span.start).or_insert_with(empty).1[index] |= signs;
            }
        }
        // `#ifdef A_CUDA … #endif` beside `#ifdef A_ROCM … #endif` is a choice too.
        let mut one_sided: BTreeMap<Option<usize>, [Option<BranchOf>; 2]> = BTreeMap::new();
        for (conditional, signs) in all.into_values() {
            let amd = signs.iter().position(|signs| signs.hip && !signs.cuda);
            let nvidia = signs.iter().position(|signs| signs.cuda && !signs.hip).or_else(|| {
                let has_cuda = |index: usize| self.has_cuda_names(source, conditional, index);
                amd.and_then(|_| (0..signs.len()).find(|&it| !signs[it].hip && has_cuda(it)))
            });
            let outer = source.branches_at(conditional.span.start).last();
            let beside = one_sided.entry(outer.map(|(it, index)| it.branches[index].body.start));
            match (amd, nvidia) {
                (Some(amd), Some(nvidia)) => self.note_choice(file, conditional, amd, nvidia),
                (Some(amd), None) => _ = beside.or_default()[0].get_or_insert((conditional, amd)),
                (None, Some(nvidia)) if signs[nvidia].cuda_runtime => {
                    beside.or_default()[1].get_or_insert((conditional, nvidia));
                }
                (None, _) => {}
            }
        }
        for pair in one_sided.into_values() {
            let [Some((for_amd, amd)), Some((for_nvidia, nvidia))] = pair else { continue };
            self.note_alone(file, for_amd, amd, Vendor::Amd);
            self.note_alone(file, for_nvidia, nvidia, Vendor::Nvidia);
            self.for_amd.push((file, for_amd.branches[amd].body));
        }
    }

    fn note_choice(&mut self, file: usize, conditional: &Conditional, amd: usize, nvidia: usize) {
        let (source, branches) = (self.scope.source(file), &conditional.branches);
        let switches = &mut self.layer.switches;
        switches.note_taken(source, &branches[..=amd], Vendor::Amd);
        switches.note_taken(source, &branches[..=nvidia], Vendor::Nvidia);
        for (index, branch) in branches.iter().enumerate() {
            // A HIP build that takes CUDA's names for its own often defines CUDA's switch too.
            if index > amd && (index != nvidia || !self.has_aliases) {
                switches.note_test(source, branch, Vendor::Amd, false);
            }
            if index > nvidia {
                switches.note_test(source, branch, Vendor::Nvidia, false);
            }
        }
        self.for_amd.push((file, branches[amd].body));
        self.layer.files.insert(self.scope.file(file).path.clone());
    }

    /// Takes note of a branch that one vendor takes, and the other does not.
    fn note_alone(&mut self, file: usize, conditional: &Conditional, index: usize, vendor: Vendor) {
        let (source, branches) = (self.scope.source(file), &conditional.branches);
        let other = if vendor == Vendor::Amd { Vendor::Nvidia } else { Vendor::Amd };
        self.layer.switches.note_taken(source, &branches[..=index], vendor);
        match (index, branches[index].directive.is_test()) {
            (_, true) => self.layer.switches.note_test(source, &branches[index], other, false),
            (1, false) => self.layer.switches.note_test(source, &branches[0], other, true),
            (_, false) => {}
        }
        self.layer.files.insert(self.scope.file(file).path.clone());
    }

    /// A `.cu` file needs no include on NVIDIA, so aliases may have no other branch beside them.
    fn note_aliases(&mut self, file: usize) {
        let (scope, source) = (self.scope, self.scope.source(file));
        self.layer.files.insert(scope.file(file).path.clone());
        let aliases = &source.hip_signs().aliases;
        let [(first, vendor), (last, _)] = [aliases[0], aliases[aliases.len() - 1]];
        let is_chosen = |file, offset| {
            self.for_amd.iter().any(|&(other, body)| other == file && body.contains(offset))
        };
        let around_all =
            source.branches_at(first).filter(|(it, at)| it.branches[*at].body.contains(last));
        let (place, branch) = match (around_all.last(), scope.includers(file)) {
            (Some(branch), _) => ((file, first), Some(branch)),
            (None, &[(includer, offset)]) => {
                ((includer, offset), scope.source(includer).branches_at(offset).last())
            }
            (None, _) => return,
        };
        if let Some((conditional, index)) = branch.filter(|_| !is_chosen(place.0, place.1)) {
            self.note_alone(place.0, conditional, index, vendor);
        }
    }

    fn of_include(&mut self, file: usize, include: usize, depth: usize) -> Signs {
        let includer = self.scope.file(file);
        if includer.included[include].is_some() {
            let header = self.scope.included(file, include).filter(|_| depth < DEEPEST);
            return header.map_or(Signs::default(), |header| self.of_header(header, depth + 1));
        }
        let path = &includer.source.includes()[include].path;
        let port = api::cuda_header(path, self.target);
        Signs {
            hip: port.is_none() && api::hip_header(path).is_some(),
            cuda: matches!(port, Some(HeaderPort::Replace(_) | HeaderPort::Drop)),
            cuda_runtime: is_runtime(port),
        }
    }

    /// What a header has outside its conditionals.
    fn of_header(&mut self, file: usize, depth: usize) -> Signs {
        if let Some(&known) = self.signs.get(&file) {
            return known;
        }
        let mut signs = Signs::default();
        self.signs.insert(file, signs);
        if !is_cuhips(self.scope.file(file)) {
            let source = self.scope.source(file);
            let aliases = source.hip_signs().aliases.iter();
            for &(_, vendor) in aliases.filter(|(offset, _)| source.is_unconditional(*offset)) {
                signs |= Signs::of(vendor);
            }
            for (index, include) in source.includes().iter().enumerate() {
                if source.is_unconditional(include.span.start) {
                    signs |= self.of_include(file, index, depth);
                }
            }
        }
        self.signs.insert(file, signs);
        signs
    }

    /// A port would have renamed these, so they show that the author means the branch for NVIDIA.
    fn has_cuda_names(&self, source: &Source, conditional: &Conditional, index: usize) -> bool {
        let mut tokens = source.tokens_in(conditional.branches[index].body).iter();
        tokens.any(|name| self.has_partner(name.text()) || name.is("cuda") && name.is_pasted())
    }

    fn has_partner(&self, name: &str) -> bool {
        api::by_cuda(name).is_some_and(|entry| {
            entry.kind != api::Kind::Namespace && entry.partner(self.target).name().is_some()
        })
    }

    /// Whether the code could build for HIP through these files' aliases: its source does not ask
    /// for CUDA's runtime itself, and they come with HIP's header or cover half of the CUDA
    /// names in use.
    fn uses_aliases(&self, with_aliases: &[(usize, &File)]) -> bool {
        let is_source = |file: &File| file.kind().is_some_and(|kind| !kind.is_header());
        let includes_runtime = |file: &File| {
            let foreign = file.includes().filter(|(_, own)| own.is_none()).map(|(it, _)| it);
            let mut open = foreign.filter(|it| file.source.is_unconditional(it.span.start));
            open.any(|it| is_runtime(api::cuda_header(&it.path, self.target)))
        };
        if self.scope.files().any(|file| is_source(file) && includes_runtime(file)) {
            return false;
        }
        let brings_hip = |file: &File| {
            let mut paths = file.source.includes().iter().map(|include| &include.path);
            paths.any(|path| api::hip_header(path).is_some())
        };
        if with_aliases
            .iter()
            .any(|(_, file)| file.source.hip_signs().aliases.len() > 1 && brings_hip(file))
        {
            return true;
        }
        let is_of_layer = |file: &&File| self.layer.files.contains(&file.path);
        let mut used = FxHashSet::default();
        for source in self.scope.files().filter(|file| !is_of_layer(file)).map(|it| &it.source) {
            let is_open = |name: &&str| {
                source.occurrences(name).any(|at| source.is_unconditional(at.span().start))
            };
            used.extend(source.names().filter(|name| self.has_partner(name)).filter(is_open));
        }
        let is_covered = |name: &&&str| {
            with_aliases.iter().any(|(_, file)| file.source.occurrences(name).next().is_some())
        };
        used.iter().filter(is_covered).count() * 2 >= used.len()
    }

    fn is_used(&self) -> bool {
        let (scope, main) = (self.scope, self.scope.main());
        if self.for_amd.iter().any(|&(file, _)| file == Scope::MAIN) {
            return true;
        }
        let mut defined = FxHashSet::default();
        for &(file, body) in &self.for_amd {
            let source = scope.source(file);
            let includes = source.includes().iter().enumerate();
            let inside = includes.filter(|(_, include)| body.covers(include.span));
            let headers = inside.filter_map(|(index, _)| scope.included(file, index));
            let runs = headers.map(|it| scope.source(it).tokens()).chain([source.tokens_in(body)]);
            defined.extend(
                runs.flat_map(|run| run.iter()).filter(|&it| is_defined(it)).map(Token::text),
            );
        }
        let used = defined.iter().filter(|name| main.source.mentions(name)).count();
        let is_open = |name: &str| {
            main.source.occurrences(name).any(|at| main.source.is_unconditional(at.span().start))
        };
        let of_cuda = main
            .source
            .names()
            .filter(|it| self.has_partner(it) && !defined.contains(it) && is_open(it))
            .count();
        let is_near = |path: &PathBuf| {
            path.parent() == main.path.parent()
                || main.included.iter().flatten().any(|it| it == path)
        };
        of_cuda <= used && (used > 0 || self.layer.files.iter().any(is_near))
    }
}

impl Signs {
    fn of(vendor: Vendor) -> Signs {
        let is_cuda = vendor == Vendor::Nvidia;
        Signs { hip: !is_cuda, cuda: is_cuda, cuda_runtime: is_cuda }
    }
}

impl BitOrAssign for Signs {
    fn bitor_assign(&mut self, other: Signs) {
        self.hip |= other.hip;
        self.cuda |= other.cuda;
        self.cuda_runtime |= other.cuda_runtime;
    }
}

fn is_runtime(port: Option<HeaderPort>) -> bool {
    matches!(port, Some(HeaderPort::Replace("hip/hip_runtime.h" | "hip/hip_runtime_api.h")))
}

/// One alias alone may be what a port has made of `#define cudaError_t CUresult`.
fn has_aliases(scope: &Scope, file: usize) -> bool {
    let source = scope.source(file);
    match source.hip_signs().aliases[..] {
        [] => false,
        [(offset, _)] => {
            let is_conditional =
                |&(file, at): &(usize, usize)| !scope.source(file).is_unconditional(at);
            !source.is_unconditional(offset) || scope.includers(file).iter().any(is_conditional)
        }
        _ => true,
    }
}

/// Whether a macro or an alias of a type gets this name here.
fn is_defined(name: Token) -> bool {
    let before = name.previous_text();
    name.is_identifier()
        && (matches!(before, "define" | "using")
            || before.starts_with("hip") && name.next_text() == ";")
}

/// The generated headers serve both vendors too, and are no sign of a layer.
fn is_cuhips(file: &File) -> bool {
    file.source.hip_signs().has_compat_text || file.path.iter().any(|part| part == FOLDER)
}
