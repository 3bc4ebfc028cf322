//! The files whose declarations one file sees: its headers, and those of its includers.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::graph::{Graph, Includers};
use super::{Project, shared_depth};
use crate::rules::File;
use crate::syntax::FileKind;

/// How many of a header's includers are asked what it can take for granted.
const MOST_INCLUDERS: usize = 6;

/// Up to this many files, to look into each is quicker than to keep an index of them.
const FEW_FILES: usize = 24;

pub(super) struct Visible {
    pub headers: Vec<Arc<File>>,
    /// For a header, the files that it does not include and that all its includers are, or include.
    pub inherited: Vec<Arc<File>>,
    /// The graph, if it is shared and so worth an index.
    shared: Option<Arc<Graph>>,
    /// The numbers of all these files in it. A source that includes the header has none, and is last.
    numbers: Vec<usize>,
    /// By number, the place among them.
    places: OnceCell<Vec<Option<u32>>>,
}

impl Project {
    /// The project's headers that a file includes, directly or not, in the order first met.
    pub fn headers(&self, file: &File) -> Vec<Arc<File>> {
        let graph = self.shared_graph().unwrap_or_default();
        graph.files(&graph.reached(self, file))
    }

    /// The files that are compiled by themselves and reach this header, the nearest first.
    pub fn includers(&self, header: &Path) -> Vec<PathBuf> {
        let mut reached = vec![header.to_owned()];
        let mut is_reached = FxHashSet::from_iter(reached.clone());
        let mut next = 0;
        while let Some(path) = reached.get(next).cloned() {
            let includers = self.direct_includers(&path).map(|file| file.path.clone());
            reached.extend(includers.filter(|path| is_reached.insert(path.clone())));
            next += 1;
        }
        reached.retain(|path| {
            path != header && FileKind::of(path).is_some_and(|kind| !kind.is_header())
        });
        reached
    }

    pub(super) fn visible_from(&self, file: &File) -> Visible {
        let shared = self.shared_graph();
        let graph = shared.clone().unwrap_or_default();
        let mut numbers = graph.reached(self, file);
        let headers = graph.files(&numbers);

        let is_header = file.kind().is_some_and(FileKind::is_header);
        let includers = is_header.then(|| self.direct_includers(&file.path)).into_iter().flatten();
        let includers = Vec::from_iter(includers.take(MOST_INCLUDERS));
        let mut views = Vec::from_iter(includers.iter().map(|it| graph.reached(self, it)));
        // An includer sees itself too, and has a number if another one includes it.
        let own_numbers = Vec::from_iter(includers.iter().map(|it| graph.number(&it.path)));
        views.iter_mut().zip(&own_numbers).for_each(|(view, own)| view.extend(own));
        let mut viewers = vec![0; views.iter().flatten().max().map_or(0, |last| last + 1)];
        views.iter().flatten().for_each(|&number| viewers[number] += 1);
        for own in numbers.iter().copied().chain(graph.number(&file.path)) {
            viewers.get_mut(own).into_iter().for_each(|count| *count = 0);
        }
        let mut common = views.into_iter().next().unwrap_or_default();
        common.retain(|&number| viewers[number] == includers.len());

        let mut inherited = graph.files(&common);
        if let ([only], [None]) = (&includers[..], &own_numbers[..]) {
            inherited.extend((only.path != file.path).then(|| only.clone()));
        }
        numbers.extend(common);
        let shared = shared.filter(|_| numbers.len() > FEW_FILES);
        Visible { headers, inherited, shared, numbers, places: OnceCell::new() }
    }

    pub(super) fn direct_includers(&self, header: &Path) -> impl Iterator<Item = Arc<File>> {
        let index = self.index();
        let naming = index.files_naming(header);
        // Where each folder has its `common.h`, all their includers would be read for each of them.
        let is_common = index.files_named_like(header).len() > FEW_FILES;
        let mut candidates = match self.shared_graph().filter(|_| is_common) {
            Some(graph) => {
                let all =
                    graph.includers_by_name(Path::new(header.file_name().unwrap_or_default()));
                let all =
                    all.get_or_init(|| self.includers_among(index.files_naming_any_like(header)));
                all.get(header)
                    .into_iter()
                    .flatten()
                    .chain(index.files_beside_naming(header))
                    .cloned()
                    .collect()
            }
            None => Vec::from_iter(naming.cloned()),
        };
        candidates.extend(self.buffer_paths());
        candidates.sort_by_cached_key(|path| {
            (std::cmp::Reverse(shared_depth(header, path)), path.clone())
        });
        candidates.dedup();
        let files = candidates.into_iter().filter_map(|path| self.file(&path));
        files.filter(move |file| file.included.iter().flatten().any(|path| path == header))
    }

    fn includers_among<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) -> Includers {
        let mut includers = Includers::default();
        for file in paths.filter_map(|path| self.file(path)) {
            for included in file.included.iter().flatten() {
                includers.entry(included.clone()).or_default().push(file.path.clone());
            }
        }
        includers
    }
}

impl Visible {
    pub fn retain(&mut self, is_kept: impl Fn(&Arc<File>) -> bool) {
        let mut all = self.headers.iter().chain(&self.inherited);
        self.numbers.retain(|_| all.next().is_some_and(&is_kept));
        self.headers.retain(&is_kept);
        self.inherited.retain(&is_kept);
        self.places.take();
    }

    /// Adds headers that `file` gets with no include of its own.
    pub fn inherit(&mut self, file: &File, headers: impl Iterator<Item = Arc<File>>) {
        let known = self.headers.iter().chain(&self.inherited).map(|it| &it.path);
        let mut known: FxHashSet<PathBuf> = known.chain([&file.path]).cloned().collect();
        self.inherited.extend(headers.filter(|header| known.insert(header.path.clone())));
    }

    /// The places among the headers and then the inherited files of those that may have an
    /// identifier, in order. `None` if there is no index, so that any of them may.
    pub fn places_with(&self, name: &str) -> Option<Vec<usize>> {
        self.places(|graph, place| graph.mentioning(name, place))
    }

    /// The same for those that may declare it, or define it as a macro.
    pub fn places_declaring(&self, name: &str) -> Option<Vec<usize>> {
        self.places(|graph, place| graph.declaring(name, place))
    }

    fn places(
        &self,
        look_up: impl Fn(&Graph, &dyn Fn(usize) -> Option<usize>) -> Vec<usize>,
    ) -> Option<Vec<usize>> {
        let graph = self.shared.as_ref()?;
        let places = self.places.get_or_init(|| {
            graph.index_names();
            let mut places = vec![None; self.numbers.iter().max().map_or(0, |last| last + 1)];
            (0..).zip(&self.numbers).for_each(|(place, &number)| places[number] = Some(place));
            places
        });
        let mut found = look_up(graph, &|number| Some((*places.get(number)?)? as usize));
        found.sort_unstable();
        found.extend(self.numbers.len()..self.headers.len() + self.inherited.len());
        Some(found)
    }
}
