//! `workspace/symbol`: the kernels of the workspace, by a part of their names.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, SymbolInformation, SymbolKind, Url, WorkspaceSymbolParams};

use crate::lsp::position::{Encoding, Positions};
use crate::lsp::server::{Server, in_background, lock};
use crate::project::{self, Config, Project};
use crate::syntax::Source;
use crate::toolchain::StampedPath;

/// A client asks again as the user types on.
const MOST_SYMBOLS: usize = 1000;

/// The kernels of the files on disk, so that a keystroke in the search box parses nothing.
pub(in crate::lsp) type KnownKernels = HashMap<PathBuf, (StampedPath, Vec<SymbolInformation>)>;

pub(in crate::lsp) async fn handle(
    server: &Arc<Server>,
    params: WorkspaceSymbolParams,
) -> Result<Option<Vec<SymbolInformation>>> {
    let (folders, buffers, encoding) = {
        let state = server.state();
        let documents = || state.sources.iter().filter(|(key, _)| key.is_editable());
        let own = state.workspace_folder.as_ref();
        let outside = documents().filter(|(key, it)| {
            key.file().is_some() && it.is_gpu() && own.is_none_or(|own| !it.path.starts_with(own))
        });
        let folders = outside.map(|(_, it)| &it.root).chain(own).cloned();
        let buffers = documents().filter_map(|(_, it)| {
            Some((it.path.clone(), (it.buffer.uri.clone(), it.source.clone()?)))
        });
        (BTreeSet::from_iter(folders), HashMap::<_, _>::from_iter(buffers), state.encoding)
    };
    let server = server.clone();
    in_background(move || {
        let mut known = lock(&server.known_kernels);
        bring_up_to_date(&mut known, folders, encoding);
        let closed = known.iter().filter(|(path, _)| !buffers.contains_key(*path));
        let closed = closed.flat_map(|(_, (_, symbols))| symbols.iter().cloned());
        let open = buffers.values().flat_map(|(uri, source)| symbols(uri, source, encoding));
        let query = params.query.to_lowercase();
        let mut found: Vec<_> = open.chain(closed).filter(|it| matches(it, &query)).collect();
        found.sort_by_cached_key(|it| {
            let is_loose = !it.name.to_lowercase().contains(&query);
            (is_loose, it.name.len(), it.location.uri.clone(), it.location.range.start)
        });
        found.truncate(MOST_SYMBOLS);
        Some(found)
    })
    .await
}

fn bring_up_to_date(known: &mut KnownKernels, folders: BTreeSet<PathBuf>, encoding: Encoding) {
    let paths: BTreeSet<PathBuf> = folders.into_iter().flat_map(source_paths).collect();
    known.retain(|path, (stamp, _)| paths.contains(path) && stamp.holds());
    let unknown = paths.into_par_iter().filter(|path| !known.contains_key(path));
    let read = |path: PathBuf| {
        let stamp = StampedPath::of(path.clone());
        let symbols = symbols_on_disk(&path, encoding).unwrap_or_default();
        (path, (stamp, symbols))
    };
    let new: Vec<_> = unknown.map(read).collect();
    known.extend(new);
}

fn source_paths(folder: PathBuf) -> BTreeSet<PathBuf> {
    Project::new(folder, Config::default(), Default::default()).source_paths()
}

fn symbols_on_disk(path: &Path, encoding: Encoding) -> Option<Vec<SymbolInformation>> {
    let (text, _) = project::read(path).ok().filter(|(text, _)| text.contains("__global__"))?;
    Some(symbols(&Url::from_file_path(path).ok()?, &Source::new(text), encoding))
}

fn symbols(uri: &Url, source: &Source, encoding: Encoding) -> Vec<SymbolInformation> {
    let positions = Positions { text: source.text(), lines: source.lines(), encoding };
    let defined = source.kernels().iter().filter(|kernel| kernel.body.is_some());
    #[expect(deprecated, reason = "the type has no default for its deprecated field")]
    let symbols = defined.map(|kernel| SymbolInformation {
        name: kernel.name.clone(),
        kind: SymbolKind::FUNCTION,
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), positions.range(kernel.name_span)),
        container_name: kernel.qualified_name.rsplit_once("::").map(|(scope, _)| scope.to_owned()),
    });
    symbols.collect()
}

/// As editors match: the query's characters stand in the qualified name in their order.
fn matches(symbol: &SymbolInformation, query: &str) -> bool {
    let scope = symbol.container_name.as_deref().unwrap_or_default();
    let name = format!("{scope}::{}", symbol.name).to_lowercase();
    let mut rest = name.chars();
    query.chars().all(|wanted| rest.any(|character| character == wanted))
}
