//! All that a rule may look at: one file, the project's headers around it, and the settings.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::api::HipTarget;
use crate::compat::{self, Piece, WarpStrategy};
use crate::listing::Target;
use crate::rules::{Fix, Need, Related, Severity};
use crate::semantic::configuration::{Configuration, NameIndex};
use crate::semantic::{Constant, File, Memo, Semantics};
use crate::syntax::{Dialect, FileKind, Include, Run, Source, Token};
use crate::text::Span;
use crate::unit::Vendor;

pub struct Context<'a> {
    pub file: &'a File,
    /// The source of `file`.
    pub source: &'a Source,
    /// The project's headers that the file includes, directly or not.
    pub headers: &'a [Arc<File>],
    /// For a header: the files that all its includers are, or include.
    pub inherited: &'a [Arc<File>],
    /// Which of those two lists' files may have an identifier, if an index says so.
    pub(crate) places_with: NameIndex<'a>,
    /// The same for those that may declare it.
    pub(crate) places_declaring: NameIndex<'a>,
    pub(crate) configuration: Rc<Configuration<'a>>,
    pub(crate) runtime_supplies: &'a crate::rules::RuntimeSupplies,
    pub target: &'a HipTarget,
    /// The AMD GPUs that the project builds for. None means any.
    pub gpus: &'a [Target],
    /// The project's own renames of names and of headers.
    pub mappings: &'a BTreeMap<String, String>,
    /// Whether the user asked for the full port of a PyTorch extension.
    pub is_for_torch: bool,
    /// Choosing it may read the whole project, so it is done only for a file that asks.
    pub warp: LazyCell<WarpStrategy, Box<dyn FnOnce() -> WarpStrategy + 'a>>,
    pub(crate) warp_code: OnceCell<crate::rules::warp::WarpCode<'a>>,
    pub(crate) memos: Memos<'a>,
}

/// What is worked out once in a check, when a rule first asks.
#[derive(Default)]
pub(crate) struct Memos<'a> {
    semantics: OnceCell<Semantics<'a>>,
    system_includes: OnceCell<Vec<&'a Include>>,
    has_piece: Memo<Piece, bool>,
}

impl<'a> Context<'a> {
    /// The file itself, then every other whose declarations it sees.
    ///
    /// The compatibility header is among them: what it declares and includes is there for the file.
    pub fn files(&self) -> impl Iterator<Item = &'a File> + Clone + use<'a> {
        let others = self.headers.iter().chain(self.inherited).map(Arc::as_ref);
        std::iter::once(self.file).chain(others)
    }

    /// Those of [`Context::files`] that have an identifier. It does not look into each of them.
    pub(crate) fn files_with(&self, name: &str) -> std::vec::IntoIter<&'a File> {
        self.file_lookup(self.places_with)(name).into_iter()
    }

    /// Some of those, among them all that declare the identifier or define it as a macro.
    pub(crate) fn files_declaring(&self, name: &str) -> std::vec::IntoIter<&'a File> {
        self.file_lookup(self.places_declaring)(name).into_iter()
    }

    /// What the code of all those files means.
    pub(crate) fn semantics(&self) -> &Semantics<'a> {
        self.memos.semantics.get_or_init(|| {
            let (files_with, configuration) =
                (self.file_lookup(self.places_with), self.configuration.clone());
            Semantics::new(
                move |name| files_with(name).into_iter().map(|file| &*file.source).collect(),
                move |token| {
                    configuration.excludes(Vendor::Amd, token.source(), token.span().start)
                },
            )
        })
    }

    /// The value of an expression, if it is the same however the visible code is built and called.
    pub fn constant(&self, expression: Run<'a>) -> Option<Constant<'a>> {
        self.semantics().constant(expression)
    }

    /// The x, y and z of a launch's grid or block: a number, a `dim3(…)`, or a variable of either.
    pub fn dimensions(&self, expression: Run<'a>) -> [Option<i64>; 3] {
        self.semantics().dimensions(expression)
    }

    fn file_lookup(&self, index: NameIndex<'a>) -> impl Fn(&str) -> Vec<&'a File> + use<'a> {
        let Context { file, headers, inherited, .. } = *self;
        let all = self.files();
        move |name| {
            let at = |place: usize| {
                &**headers.get(place).unwrap_or_else(|| &inherited[place - headers.len()])
            };
            let has_it = |file: &&File| file.source.mentions(name);
            match index(name) {
                Some(places) => {
                    [file].into_iter().chain(places.into_iter().map(at)).filter(has_it).collect()
                }
                None => all.clone().filter(has_it).collect(),
            }
        }
    }

    /// The file's uses of a name of the toolkit or the language: no members, no parts of pasted
    /// names, and none that mean a declaration of the project's.
    pub fn uses(&self, name: &str) -> impl Iterator<Item = Token<'a>> + use<'a> {
        let mut all = self.source.occurrences(name).peekable();
        let own =
            all.peek().map(|first| crate::rules::own_names::OwnName::find(self, first.text()));
        all.filter(move |&token| {
            !token.is_member()
                && !token.is_pasted()
                && own.as_ref().is_some_and(|own| !own.covers(token))
        })
    }

    /// Whether any visible file includes a header that is not the project's and passes the test.
    pub fn includes_any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.system_includes().iter().any(|include| test(&include.path))
    }

    /// Of each such header, the first include that AMD's compiler may see.
    pub(crate) fn system_includes(&self) -> &[&'a Include] {
        self.memos.system_includes.get_or_init(|| {
            let (mut paths, mut firsts) = (FxHashSet::default(), Vec::new());
            for file in self.files() {
                for (include, _) in file.includes().filter(|(_, own)| own.is_none()) {
                    if !paths.contains(&*include.path)
                        && !self.configuration.excludes(
                            Vendor::Amd,
                            &file.source,
                            include.span.start,
                        )
                    {
                        paths.insert(&*include.path);
                        firsts.push(include);
                    }
                }
            }
            firsts
        })
    }

    /// Whether the file is one for the GPU compiler, or a header that only such files include.
    pub fn is_for_gpu_compiler(&self) -> bool {
        let mut files = std::iter::once(self.file).chain(self.inherited.iter().map(Arc::as_ref));
        self.source.mentions("__global__")
            || self.source.mentions("__device__")
            || files.any(|file| {
                matches!(
                    file.kind(),
                    Some(FileKind::CudaSource | FileKind::CudaHeader | FileKind::HipSource)
                )
            })
    }

    /// The fix that brings in a piece of the compatibility header, unless the file has it already.
    pub fn supply(&self, piece: Piece) -> Option<Fix> {
        // A filter's output has the header's text inside it.
        let mut files = std::iter::once(self.file).chain(self.headers.iter().map(Arc::as_ref));
        let is_there = self.memos.has_piece.get(piece, || {
            let guard = piece.guard();
            files.any(|file| file.source.mentions(&guard))
        });
        let title = format!("Take it from `{}`", compat::FILE_NAME);
        (!is_there).then(|| Fix::safe(title, []).needing([Need::Compat(piece)]))
    }

    /// The severity of a mechanical rename: a hint, but for a leftover in a file that is HIP.
    pub fn rename_severity(&self) -> Severity {
        let dialect = self.source.dialect();
        let is_hip = dialect == Dialect::Hip || self.file.kind() == Some(FileKind::HipSource);
        if is_hip { Severity::Warning } else { Severity::Hint }
    }

    /// A related place in the file, among the visible ones, that has this source.
    pub fn related(
        &self,
        source: &Source,
        span: Span,
        message: impl Into<String>,
    ) -> Option<Related> {
        let file = self.files().find(|file| std::ptr::eq(&*file.source, source))?;
        Some(Related { path: file.path.clone(), span, message: message.into() })
    }
}
