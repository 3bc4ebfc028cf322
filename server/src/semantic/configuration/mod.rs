//! Whether a place is live, dead or unknown for a vendor.
//!
//! A test is evaluated only when a place under it is asked about, and a macro is followed only from
//! a test that names it. So a file pays for the conditionals around its findings, and for no others.
//!
//! | file | job |
//! | --- | --- |
//! | `scope` | the files that one question is about, and their order |
//! | `evaluator`, `macros` | the value of a test, and of a macro in it |
//! | `scale`, `choice` | NVIDIA's macros, and the branches that a port gives to AMD |
//! | `layer`, `switches` | a project's own way to build for HIP, and the macros that select it |

mod cause;
mod choice;
mod evaluator;
mod layer;
mod macros;
mod scale;
mod scope;
mod switches;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::sync::Arc;

pub(crate) use cause::{Cause, Liveness, Reason};
pub(crate) use choice::{Choice, ChoiceKey};
use evaluator::{Answers, Evaluator, Knowledge};
pub(crate) use layer::{Acceptance, Layer};
pub(crate) use scale::{Scale, VERSION_MACROS, is_compared};
pub(crate) use scope::{NameIndex, Scope};

use crate::semantic::File;
use crate::syntax::{Conditional, Meaning, Source, Token, is_hip_macro};
use crate::text::Span;
use crate::unit::Vendor;

/// What only the whole project can say. Its answers are remembered from one file to the next.
pub(crate) trait ProjectFacts {
    /// What the flags and the build files of a file say of a macro.
    fn setting(&self, file: &Path, name: &str) -> Setting;
    /// Whether a file's include of a header could as well lead to another file of that name.
    fn is_guessed(&self, includer: &File, header: &Path) -> bool;
    /// The other files that a file sees.
    fn visible(&self, file: &File) -> Vec<Arc<File>>;
    /// The other files of all the translation units that a file is part of.
    fn related(&self, file: &File) -> Vec<Arc<File>>;
    /// The places in a file that hipcc refuses even after a port, in order.
    fn obstacles(&self, file: &File) -> Arc<[Span]>;
    /// Why every include of a header is dead, if it is.
    fn exclusion(&self, header: &File, question: Question) -> Option<Cause>;
    fn remember(&self, file: &File, key: ChoiceKey, choose: &dyn Fn() -> Choice) -> Choice;
    /// Whether the file keeps its CUDA names for generated headers or for PyTorch to translate.
    fn is_translated(&self, file: &Path) -> bool;
}

/// What a build does with one macro.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Setting {
    /// With the words that tell a user where that comes from.
    Given(Meaning, String),
    /// It may define it.
    Unknown,
    /// No build file has the name. That is certain only if the whole build could be read.
    Absent { is_certain: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    /// Whether no build for this vendor compiles a place.
    AnyBuild(Vendor),
    /// Whether the project's default build for AMD compiles it, once it is ported.
    DefaultBuild,
}

/// The configuration of one file.
pub(crate) struct Configuration<'a> {
    scope: Scope<'a>,
    project: &'a dyn ProjectFacts,
    layer: Option<Arc<Layer>>,
    /// By [`Question::index`].
    answers: [Answers; 3],
    exclusions: [OnceCell<Option<Cause>>; 3],
    tells_vendors_apart: OnceCell<bool>,
    is_translated: OnceCell<bool>,
    obstacles: OnceCell<Arc<[Span]>>,
    /// The conditionals whose choice is under way, by their files' addresses.
    choosing: RefCell<Vec<(*const Source, ChoiceKey)>>,
}

impl<'a> Configuration<'a> {
    pub fn new(
        scope: Scope<'a>,
        project: &'a dyn ProjectFacts,
        layer: Option<Arc<Layer>>,
    ) -> Configuration<'a> {
        Configuration {
            scope,
            project,
            layer,
            answers: Default::default(),
            exclusions: Default::default(),
            tells_vendors_apart: OnceCell::new(),
            is_translated: OnceCell::new(),
            obstacles: OnceCell::new(),
            choosing: RefCell::default(),
        }
    }

    /// The project's own HIP layer, if the file is built through one.
    pub fn layer(&self) -> Option<&Layer> {
        self.layer.as_deref()
    }

    /// The other files of all the translation units that a file is part of.
    pub fn related(&self, file: &File) -> Vec<Arc<File>> {
        self.project.related(file)
    }

    /// The other files that a file sees.
    pub fn visible(&self, file: &File) -> Vec<Arc<File>> {
        self.project.visible(file)
    }

    /// Why a place in the file is dead, if it is known to be.
    pub fn cause_of_death(&self, question: Question, offset: usize) -> Option<Cause> {
        let exclusion = self.exclusions[question.index()].get_or_init(|| {
            let file = self.scope.main();
            file.kind().filter(|kind| kind.is_header())?;
            self.project.exclusion(file, question)
        });
        exclusion.clone().or_else(|| self.cause_within_file(question, offset))
    }

    /// The same, given that the file itself is compiled.
    pub fn cause_within_file(&self, question: Question, offset: usize) -> Option<Cause> {
        self.cause_in(question, Scope::MAIN, offset)
    }

    /// Whether no build for this vendor compiles a place in the file or in one that it sees.
    pub fn excludes(&self, vendor: Vendor, source: &Source, offset: usize) -> bool {
        source.is_guarded_from(vendor, offset) || self.is_dead_for(vendor, source, offset)
    }

    /// Whether no build for this vendor includes a header that the file sees.
    pub fn excludes_file(&self, vendor: Vendor, header: &Source) -> bool {
        // No branch holds the end of a file.
        self.is_dead_for(vendor, header, header.text().len())
    }

    /// Whether the place is in a branch or a header that someone wrote for AMD.
    pub fn is_written_for_amd(&self, source: &Source, offset: usize) -> bool {
        self.is_dead_for(Vendor::Nvidia, source, offset)
    }

    /// The other files of all the translation units that the file is part of.
    pub fn related_to_header(&self) -> Vec<Arc<File>> {
        let file = self.scope.main();
        let is_header = file.kind().is_some_and(|kind| kind.is_header());
        if is_header { self.project.related(file) } else { Vec::new() }
    }

    /// Whether a test of this macro asks which vendor the build is for.
    pub fn is_vendor_macro(&self, name: &str) -> bool {
        is_hip_macro(name) || self.layer().is_some_and(|layer| layer.switches.has(name))
    }

    /// The value of one of the project's macros in a test of the file.
    pub fn constant(&self, name: Token) -> Meaning {
        let knowledge = Knowledge::Vendor(Vendor::Amd);
        let answers = &self.answers[Question::AnyBuild(Vendor::Amd).index()];
        match self.evaluator(knowledge, answers).meaning(Scope::MAIN, name) {
            Some((value @ Meaning::Value(_), _)) => value,
            _ => Meaning::Unknown,
        }
    }

    /// The branches of one of the file's conditionals that a port gives to AMD.
    pub fn choice(&self, conditional: &Conditional, scale: Scale) -> Choice {
        self.choice_in(self.scope.main(), conditional, scale).unwrap_or(Choice::newest(scale))
    }

    /// Saves the project from finding the file's obstacles a second time.
    pub fn note_obstacles(&self, obstacles: Vec<Span>) {
        self.obstacles.get_or_init(|| obstacles.into());
    }

    pub fn note_translated(&self) {
        self.is_translated.get_or_init(|| true);
    }

    /// Whether the file keeps its CUDA names, so that its branches for AMD may be a port's own.
    pub fn is_translated(&self) -> bool {
        *self.is_translated.get_or_init(|| self.project.is_translated(&self.scope.main().path))
    }

    fn is_dead_for(&self, vendor: Vendor, source: &Source, offset: usize) -> bool {
        let question = Question::AnyBuild(vendor);
        if std::ptr::eq(source, &*self.scope.main().source) {
            return self.cause_of_death(question, offset).is_some();
        }
        self.tells_vendors_apart()
            && (self.scope.number_of(source))
                .is_some_and(|file| self.cause_in(question, file, offset).is_some())
    }

    fn cause_in(&self, question: Question, file: usize, offset: usize) -> Option<Cause> {
        let levels = |file: &File, conditional: &Conditional, scale| {
            Some(self.choice_in(file, conditional, scale)?.level)
        };
        let knowledge = match question {
            Question::AnyBuild(_) if !self.tells_vendors_apart() => return None,
            Question::AnyBuild(vendor) => Knowledge::Vendor(vendor),
            Question::DefaultBuild => Knowledge::Build(&levels),
        };
        match self.evaluator(knowledge, &self.answers[question.index()]).liveness(file, offset) {
            Liveness::Dead(cause) => Some(cause)
                .filter(|it| question == Question::DefaultBuild || it.reason == Reason::Vendor),
            Liveness::Live(_) | Liveness::Unknown => None,
        }
    }

    /// Most CUDA has no word of HIP, and then nothing needs to be evaluated.
    fn tells_vendors_apart(&self) -> bool {
        *self.tells_vendors_apart.get_or_init(|| {
            self.layer.is_some() || self.scope.files().any(|file| file.source.has_vendor_guards())
        })
    }

    fn evaluator<'e>(&'e self, knowledge: Knowledge<'e>, answers: &'e Answers) -> Evaluator<'e> {
        let (scope, project, layer) = (&self.scope, self.project, self.layer());
        Evaluator { scope, project, layer, knowledge, answers }
    }
}

impl Question {
    fn index(self) -> usize {
        match self {
            Question::AnyBuild(Vendor::Amd) => 0,
            Question::AnyBuild(Vendor::Nvidia) => 1,
            Question::DefaultBuild => 2,
        }
    }
}
