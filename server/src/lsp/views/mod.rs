//! The listings and diffs that the server shows as documents, and keeps in step with the source.
//!
//! For a plugin a view is a `cuhip:` document. For any other client it is a file in the cache.

mod folder;
mod page;
mod side;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticSeverity, MessageType, Position, PublishDiagnosticsParams, Range,
    ShowDocumentParams, Url,
};

pub(super) use page::Page;
pub(super) use side::{Fixed, Origin, Pin, Side};

use super::assembly;
use super::documents::DocumentKey;
use super::extensions::{AssemblyChanged, DocumentLine, ShowAssembly};
use super::scheduler::Trigger;
use super::server::{Server, in_background, lock, refusal};
use crate::listing::{Place, Target};

/// A client may never say that it has closed a view, so the oldest ones are forgotten.
const MOST_VIEWS: usize = 64;

/// All views, the newest last.
#[derive(Default)]
pub(super) struct Views {
    entries: Vec<Entry>,
    folder: folder::Folder,
}

struct Entry {
    view: Arc<View>,
    /// A closed view is kept, since VS Code closes and opens a document to set its language.
    is_closed: bool,
}

pub(super) struct View {
    pub(super) uri: Url,
    pub(super) key: DocumentKey,
    /// One side for a listing, and two for a diff.
    pub(super) sides: Vec<Side>,
    page: Mutex<Option<Arc<Page>>>,
}

impl Views {
    pub(super) fn get(&self, key: &DocumentKey) -> Option<&Arc<View>> {
        self.entries.iter().map(|entry| &entry.view).find(|view| view.key == *key)
    }

    pub(super) fn open(&self) -> impl Iterator<Item = &Arc<View>> {
        self.entries.iter().filter(|entry| !entry.is_closed).map(|entry| &entry.view)
    }

    pub(super) fn set_closed(&mut self, key: &DocumentKey, is_closed: bool) {
        let entries = self.entries.iter_mut().filter(|entry| entry.view.key == *key);
        entries.for_each(|entry| entry.is_closed = is_closed);
    }

    /// The targets of a source document that open views follow.
    pub(super) fn targets_shown_of(&self, source: &DocumentKey) -> Vec<Target> {
        let sides = self.open().flat_map(|view| &view.sides);
        sides
            .filter(|side| side.follows() == Some(source))
            .map(|side| side.target.clone())
            .collect()
    }

    /// Deletes the files, which would go on saying that they are current.
    pub(super) fn clear(&mut self) {
        *self = Views::default();
    }

    fn file_for(&mut self, relative: &str) -> Result<Url> {
        let uri = self.folder.place_for(relative);
        uri.map_err(|cause| {
            refusal(format!("The listing cannot be written to cuhip's cache: {cause}"))
        })
    }

    fn add(&mut self, sides: Vec<Side>, as_file: bool) -> Result<Arc<View>> {
        let mut hasher = DefaultHasher::new();
        sides.hash(&mut hasher);
        let relative = format!("{:08x}/{}", hasher.finish() as u32, title(&sides));
        let uri = match as_file {
            true => self.file_for(&relative)?,
            false => Url::parse(&format!("cuhip:///{relative}")).expect("the title is plain"),
        };
        let key = DocumentKey::of(&uri);
        let known = self.entries.extract_if(.., |entry| entry.view.key == key).next();
        let view = known.map_or_else(
            || Arc::new(View { uri, key, sides, page: Mutex::default() }),
            |entry| entry.view,
        );
        if self.entries.len() >= MOST_VIEWS {
            let oldest = self.entries.iter().position(|entry| entry.is_closed).unwrap_or(0);
            self.entries.remove(oldest).view.key.file().map(std::fs::remove_file);
        }
        self.entries.push(Entry { view: view.clone(), is_closed: false });
        Ok(view)
    }
}

/// Makes a view of each list of sides, and has the client show it at the code of `cursor`.
pub(super) async fn show(
    server: &Arc<Server>,
    subjects: Vec<Vec<Side>>,
    cursor: Option<Place>,
) -> Result<Vec<Url>> {
    let abilities = server.editor.abilities();
    let mut documents = Vec::new();
    for sides in subjects {
        let view = {
            let mut state = server.state();
            let view = state.views.add(sides, !abilities.extensions.assembly_documents)?;
            for side in &view.sides {
                let Some(key) = side.follows() else { continue };
                let results = state.sources.get(key).map(|document| &document.build.results);
                if !results
                    .and_then(|all| all.of(&side.target))
                    .is_some_and(|it| it.is_under_way_or_done())
                {
                    state.complete(key, Trigger::Command);
                }
            }
            view
        };
        let (shared, uri) = (server.clone(), view.uri.clone());
        let page = in_background(move || view.page(&shared)).await?;
        let line = cursor.as_ref().and_then(|place| page.lines_of(place).next()).unwrap_or(0);
        documents.push(DocumentLine { uri, line });
    }

    let uris = documents.iter().map(|document| document.uri.clone()).collect();
    if abilities.extensions.assembly_documents {
        server.editor.notify::<ShowAssembly>(ShowAssembly { documents });
        return Ok(uris);
    }
    documents.into_iter().for_each(|document| show_file(server, document));
    Ok(uris)
}

/// Opens a text that follows nothing. Its file lasts as long as the server.
pub(super) fn show_text(server: &Arc<Server>, name: &str, text: &str) -> Result<()> {
    // A new folder for each text, as an editor does not load a file again that it has open.
    let relative = format!("{:.8}/{name}", blake3::hash(text.as_bytes()).to_hex());
    let uri = server.state().views.file_for(&relative)?;
    folder::write(&uri.to_file_path().unwrap_or_default(), text);
    show_file(server, DocumentLine { uri, line: 0 });
    Ok(())
}

fn show_file(server: &Server, DocumentLine { uri, line }: DocumentLine) {
    if server.editor.abilities().shows_documents {
        let selection = Some(Range::new(Position::new(line, 0), Position::new(line, 0)));
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        drop(server.editor.request::<ShowDocument>(params));
    } else {
        let path: PathBuf = uri.to_file_path().unwrap_or_default();
        server.editor.show(MessageType::INFO, format!("The listing is in {}", path.display()));
    }
}

/// Brings every open view up to date. It blocks.
pub(super) fn refresh_all(server: &Arc<Server>) {
    let views: Vec<_> = server.state().views.open().cloned().collect();
    for view in views {
        let page = view.page(server);
        if view.key.file().is_some() {
            mark_buffer_if_outdated(server, &view.key, &page);
        }
    }
}

impl View {
    /// The page for the present state of its sides. If that is a new one, the client is told.
    pub(super) fn page(&self, server: &Arc<Server>) -> Arc<Page> {
        let mut shown = lock(&self.page);
        let states = {
            let state = server.state();
            self.sides.iter().map(|side| side.state(&state)).collect::<Vec<_>>()
        };
        if let Some(page) = shown.as_ref().filter(|page| page.is_made_from(&states)) {
            return page.clone();
        }
        let read = |path: &Path| {
            let snapshot = server.state().snapshot(self.sides[0].follows()?)?;
            Some(snapshot.project.source(path)?.text().to_owned())
        };
        let page = Arc::new(Page::new(&self.sides, states, &read));
        let earlier = shown.replace(page.clone());
        match self.key.file() {
            Some(path) => folder::write(path, page.text.text()),
            None if earlier.is_some() => {
                server.editor.notify::<AssemblyChanged>(AssemblyChanged { uri: self.uri.clone() });
            }
            None => {}
        }
        page
    }
}

/// Some editors do not reload a file that has changed, and their copy still says "current".
fn mark_buffer_if_outdated(server: &Arc<Server>, key: &DocumentKey, page: &Page) {
    let mut state = server.state();
    let Some(document) = state.assemblies.get_mut(key) else { return };
    let is_outdated = !document.text.has_lines_of(&page.text);
    if std::mem::replace(&mut document.is_marked_outdated, is_outdated) == is_outdated {
        return;
    }
    let warning = is_outdated.then(|| Diagnostic {
        range: Range::new(Position::new(0, 0), Position::new(1, 0)),
        severity: Some(DiagnosticSeverity::WARNING),
        source: Some("cuhip".to_owned()),
        message: "This listing is stale: reload the file.".to_owned(),
        ..Diagnostic::default()
    });
    let uri = document.buffer.uri.clone();
    let params = PublishDiagnosticsParams::new(uri, warning.into_iter().collect(), None);
    server.editor.notify::<PublishDiagnostics>(params);
}

/// A file name that needs no escaping anywhere.
fn title(sides: &[Side]) -> String {
    let side = &sides[sides.len() - 1];
    let words = side.name().split(|character: char| !character.is_ascii_alphanumeric());
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    name.truncate(60);
    let extension = if sides.len() > 1 { "diff" } else { assembly::language(side.target.isa()) };
    format!("{name}.{}.{extension}", side.target.processor())
}
