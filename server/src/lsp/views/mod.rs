//! The listings, diffs, pictures and sweeps that the server shows as documents, and keeps in step with the source.
//!
//! For a plugin a view is a `cuhip:` document. For any other client it is a file in the cache.

mod diff;
mod folder;
mod form;
mod marks;
mod on_disk;
mod page;
mod picture;
mod pins;
mod restore;
mod side;
mod sweep;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{MessageType, Position, Range, ShowDocumentParams, Url};

pub(super) use folder::write as write_file;
pub(super) use form::Form;
pub(super) use marks::Mark;
pub(super) use on_disk::Built;
pub(super) use page::Page;
pub(super) use pins::Pins;
pub(super) use side::{Fixed, Origin, Side};

use self::page::Surroundings;
use super::assembly;
use super::documents::{DocumentKey, SourceDocument};
use super::extensions::{AssemblyChanged, DocumentLine, ShowAssembly};
use super::kernels::Selector;
use super::scheduler::{Trigger, count_for_view};
use super::server::{Server, in_background, lock, refusal};
use super::state::State;
use crate::listing::{Place, Target};

/// A client may never say that it has closed a view, so the oldest ones are forgotten.
const MOST_VIEWS: usize = 64;

/// All views, the newest last.
#[derive(Default)]
pub(super) struct Views {
    entries: Vec<Entry>,
    folder: folder::Folder,
    on_disk: on_disk::OnDisk,
}

struct Entry {
    view: Arc<View>,
    /// A closed view is kept, since VS Code closes and opens a document to set its language.
    is_closed: bool,
}

pub(super) struct View {
    pub(super) uri: Url,
    pub(super) key: DocumentKey,
    pub(super) sides: Vec<Side>,
    pub(super) form: Form,
    page: Mutex<Option<Arc<Page>>>,
    /// Whether a later server can restore it.
    is_kept: AtomicBool,
}

impl Views {
    pub(super) fn get(&self, key: &DocumentKey) -> Option<&Arc<View>> {
        self.entries.iter().map(|entry| &entry.view).find(|view| view.key == *key)
    }

    /// The source document that a view follows.
    pub(super) fn source_of(&self, key: &DocumentKey) -> Option<DocumentKey> {
        self.get(key)?.sides.last()?.follows().cloned()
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

    /// The views of a source go on with its file.
    pub(super) fn source_closed(&mut self, document: &SourceDocument) {
        let code = document.build.results.targets.iter().filter_map(|result| result.last.clone());
        code.for_each(|code| self.on_disk.start_from(&document.path, code));
        self.forget_what_is_not_shown();
    }

    pub(super) fn settings_changed(&mut self) {
        self.on_disk.outdate();
    }

    fn forget_what_is_not_shown(&mut self) {
        let sides = self.entries.iter().flat_map(|entry| &entry.view.sides);
        let shown = Vec::from_iter(sides.filter_map(|it| Some((it.subject()?, it.target.clone()))));
        self.on_disk.retain(|key| shown.contains(key));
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

    fn add(&mut self, sides: Vec<Side>, form: Form, as_file: bool) -> Result<Arc<View>> {
        let mut hasher = DefaultHasher::new();
        (&sides, &form).hash(&mut hasher);
        let relative = format!("{:08x}/{}", hasher.finish() as u32, title(&sides, &form));
        let uri = match as_file {
            true => self.file_for(&relative)?,
            false => Url::parse(&format!("cuhip:///{relative}")).expect("the title is plain"),
        };
        Ok(self.insert(uri, sides, form))
    }

    fn insert(&mut self, uri: Url, sides: Vec<Side>, form: Form) -> Arc<View> {
        let key = DocumentKey::of(&uri);
        let known = self.entries.extract_if(.., |entry| entry.view.key == key).next();
        let view = known.map_or_else(
            || {
                Arc::new(View {
                    uri,
                    key,
                    sides,
                    form,
                    page: Mutex::default(),
                    is_kept: false.into(),
                })
            },
            |entry| entry.view,
        );
        if self.entries.len() >= MOST_VIEWS {
            let oldest = self.entries.iter().position(|entry| entry.is_closed).unwrap_or(0);
            self.entries.remove(oldest).view.key.file().map(std::fs::remove_file);
        }
        self.entries.push(Entry { view: view.clone(), is_closed: false });
        self.forget_what_is_not_shown();
        view
    }
}

/// The view of a URI, which an earlier server may have made. It blocks.
pub(super) fn find_or_restore(server: &Arc<Server>, uri: &Url) -> Option<Arc<View>> {
    let known = server.state().views.get(&DocumentKey::of(uri)).cloned();
    known.or_else(|| {
        let (sides, mut state) = (restore::load(uri)?, server.state());
        let view = state.views.insert(uri.clone(), sides, Form::Code);
        compile_for(&mut state, &view);
        Some(view)
    })
}

/// A view of a target that the user has switched from gives way to one of its successor.
pub(super) fn follow_targets(
    server: &Arc<Server>,
    source: &DocumentKey,
    old: &[Target],
    new: &[Target],
) {
    if !server.editor.abilities().extensions.assembly_documents {
        return;
    }
    let mut state = server.state();
    let views = state.views.open().filter(|it| {
        matches!(it.form, Form::Code)
            && it.sides.len() == 1
            && it.sides[0].follows() == Some(source)
    });
    let mut documents = Vec::new();
    for view in Vec::from_iter(views.cloned()) {
        let (side, isa) = (&view.sides[0], view.sides[0].target.isa());
        let only_in = |these: &[Target], others: &[Target]| {
            Vec::from_iter(
                these.iter().filter(|it| it.isa() == isa && !others.contains(it)).cloned(),
            )
        };
        let mut pairs = only_in(old, new).into_iter().zip(only_in(new, old));
        if let Some((_, target)) = pairs.find(|(gone, _)| *gone == side.target)
            && let Ok(successor) =
                state.views.add(vec![Side { target, ..side.clone() }], Form::Code, false)
        {
            let (uri, replaces) = (successor.uri.clone(), Some(view.uri.clone()));
            documents.push(DocumentLine { uri, line: 0, replaces });
        }
    }
    if !documents.is_empty() {
        server.editor.notify::<ShowAssembly>(ShowAssembly { documents });
    }
}

fn compile_for(state: &mut State, view: &View) {
    for side in &view.sides {
        let Some(key) = side.follows() else { continue };
        let Some(document) = state.sources.get_mut(key) else { continue };
        document.build.last_seen =
            Some(side.instance.clone().map_or(side.selector.clone(), Selector::Name));
        if !document.build.results.of(&side.target).is_some_and(|it| it.is_under_way_or_done()) {
            state.complete(key, Trigger::Command);
        }
    }
}

/// Makes a view of each list of sides, and has the client show it at the code of `cursor`.
pub(super) async fn show(
    server: &Arc<Server>,
    subjects: Vec<Vec<Side>>,
    cursor: Option<Place>,
) -> Result<Vec<Url>> {
    show_as(server, subjects, Form::Code, |page| page.start_of(cursor.as_ref()?)).await
}

/// The same for any form. `line_in` gives the line of a page to show.
pub(super) async fn show_as(
    server: &Arc<Server>,
    subjects: Vec<Vec<Side>>,
    form: Form,
    line_in: impl Fn(&Page) -> Option<u32>,
) -> Result<Vec<Url>> {
    let abilities = server.editor.abilities();
    let mut documents = Vec::new();
    for sides in subjects {
        let view = {
            let mut state = server.state();
            let view =
                state.views.add(sides, form.clone(), !abilities.extensions.assembly_documents)?;
            compile_for(&mut state, &view);
            view
        };
        let (shared, uri) = (server.clone(), view.uri.clone());
        let page = in_background(move || view.page(&shared)).await?;
        let line = line_in(&page).unwrap_or(0);
        documents.push(DocumentLine { uri, line, replaces: None });
    }

    let uris = documents.iter().map(|document| document.uri.clone()).collect();
    if abilities.extensions.assembly_documents {
        server.editor.notify::<ShowAssembly>(ShowAssembly { documents });
        return Ok(uris);
    }
    documents.into_iter().for_each(|document| show_file(server, document.uri, document.line));
    Ok(uris)
}

/// Opens a text that follows nothing. Its file lasts as long as the server.
pub(super) fn show_text(server: &Arc<Server>, name: &str, text: &str) -> Result<()> {
    // A new folder for each text, as an editor does not load a file again that it has open.
    let relative = format!("{:.8}/{name}", blake3::hash(text.as_bytes()).to_hex());
    let uri = server.state().views.file_for(&relative)?;
    folder::write(&uri.to_file_path().unwrap_or_default(), text);
    show_file(server, uri, 0);
    Ok(())
}

pub(super) fn show_file(server: &Server, uri: Url, line: u32) {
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
        marks::update(server, &view.key, &view.page(server));
    }
}

impl View {
    /// The page for the present state of its sides. If that is a new one, the client is told.
    pub(super) fn page(&self, server: &Arc<Server>) -> Arc<Page> {
        let mut shown = lock(&self.page);
        for side in &self.sides {
            let is_open =
                side.follows().is_some_and(|key| server.state().sources.contains_key(key));
            if let Some(subject) = side.subject().filter(|_| !is_open) {
                on_disk::renew(server, subject, &side.target);
            }
        }
        if self.key.file().is_none()
            && matches!(self.form, Form::Code)
            && !self.is_kept.load(Ordering::Relaxed)
        {
            self.is_kept.store(restore::save(&self.uri, &self.sides).is_some(), Ordering::Relaxed);
        }
        let states = {
            let state = server.state();
            self.sides.iter().map(|side| side.state(&state)).collect::<Vec<_>>()
        };
        for (side, state) in
            self.sides.iter().zip(&states).filter(|_| !matches!(self.form, Form::Sweep(_)))
        {
            if let Some(compiled) = &state.compiled {
                let side = side.clone();
                count_for_view(server, compiled, move |compiled| side.kernels(compiled));
            }
        }
        let analyses =
            states.iter().filter_map(|state| Some(state.compiled.as_ref()?.analyses.generation()));
        let progress = self.form.progress() + analyses.sum::<usize>();
        if let Some(page) = shown.as_ref().filter(|page| page.is_made_from(&states, progress)) {
            return page.clone();
        }
        let read = |path: &Path| {
            let snapshot = server.state().snapshot(self.sides[0].follows()?);
            match snapshot {
                Some(snapshot) => Some(snapshot.project.source(path)?.text().to_owned()),
                None => Some(crate::project::read(path).ok()?.0),
            }
        };
        let uri_of = |path: &Path| server.state().uri_of(path);
        let around = Surroundings {
            read: &read,
            uri_of: &uri_of,
            draws: server.editor.abilities().extensions.pictures,
        };
        let page = Arc::new(Page::new(self, states, progress, &around));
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

/// A file name that needs no escaping anywhere.
fn title(sides: &[Side], form: &Form) -> String {
    let side = &sides[sides.len() - 1];
    let words = side.name().split(|character: char| !character.is_ascii_alphanumeric());
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    name.truncate(60);
    let extension = if sides.len() > 1 { "diff" } else { assembly::language(side.target.isa()) };
    match form {
        Form::Picture => format!("{name}.pressure"),
        Form::Sweep(_) => format!("{name}.sweep"),
        _ => format!("{name}.{}.{extension}", side.target.processor()),
    }
}
