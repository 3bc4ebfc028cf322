//! Compiles a kernel for each combination of some values: of template parameters, macros or constants.
//!
//! A variant is a project of its own, whose buffers hold the changed text. Nothing is written.

mod guesses;
mod knob;
mod measure;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use guesses::guesses;
pub(crate) use knob::Knob;
pub(crate) use measure::Measured;
pub(crate) use table::{Figures, Row, table};

use self::knob::{Parameter, Role};
use crate::driver::Driver;
use crate::project::Project;
use crate::syntax::Source;
use crate::text::{Edit, apply};
use crate::toolchain::{Cancel, Flags, Toolchains};

const MOST_VARIANTS: usize = 256;

pub(crate) struct Sweep {
    project: Arc<Project>,
    toolchains: Arc<Toolchains>,
    path: PathBuf,
    /// Those of the command line, which the project has on top of its own.
    flags: Flags,
    /// Without template arguments. With none, every kernel of the file is taken.
    kernel: Option<String>,
    /// Whether that name has one definition, which is no template.
    is_one_kernel: bool,
    parameters: Vec<Parameter>,
    /// The template arguments that were given with the kernel's name.
    arguments: Vec<String>,
    knobs: Vec<(Knob, Role)>,
    /// The first stands for the whole sweep, and each other for one compile.
    cancels: Mutex<Vec<Cancel>>,
}

/// One value for each knob.
pub(crate) struct Variant {
    pub values: Vec<String>,
    pub project: Arc<Project>,
    driver: Driver,
}

impl Sweep {
    /// `kernel` may have template arguments, which serve for the parameters that are not swept.
    pub fn new(
        (project, flags): (Arc<Project>, Flags),
        toolchains: Arc<Toolchains>,
        path: &Path,
        kernel: Option<&str>,
        knobs: Vec<Knob>,
    ) -> Result<Sweep, String> {
        let count = knobs.iter().try_fold(1usize, |count, it| count.checked_mul(it.values.len()));
        if knobs.is_empty() || count.is_none_or(|count| count > MOST_VARIANTS) {
            return Err(format!("a sweep takes from 1 to {MOST_VARIANTS} combinations of values"));
        }
        let given = kernel.and_then(|kernel| kernel.strip_suffix('>')?.split_once('<'));
        let arguments = given.map(|(_, arguments)| knob::split_list(arguments)).unwrap_or_default();
        let kernel = given.map(|(name, _)| name).or(kernel);

        let files = Driver::new(project.clone(), toolchains.clone(), path, &[]).own_files();
        let (kernel, parameters, definitions) = knob::subject(&project, &files, kernel, &knobs);
        let is_one_kernel = definitions == 1 && parameters.is_empty();
        let mut roles = Vec::<(Knob, Role)>::new();
        for knob in knobs {
            let name = &knob.name;
            if roles.iter().any(|(other, _)| other.name == *name) {
                return Err(format!("`{name}` is given twice"));
            }
            let role = Role::of(
                name,
                &parameters,
                kernel.as_deref().filter(|_| arguments.is_empty()),
                &project,
                &files,
            );
            let role = role.ok_or_else(|| {
                format!("`{name}` is no template parameter, macro or constant of this file")
            })?;
            roles.push((knob, role));
        }
        let (path, cancels) = (path.to_owned(), Mutex::new(vec![Cancel::default()]));
        Ok(Sweep {
            project,
            toolchains,
            path,
            flags,
            kernel,
            is_one_kernel,
            parameters,
            arguments,
            knobs: roles,
            cancels,
        })
    }

    pub fn changes_template_arguments(&self) -> bool {
        self.knobs.iter().any(|(_, role)| matches!(role, Role::Parameter(_)))
    }

    pub fn names(&self) -> Vec<&str> {
        self.knobs.iter().map(|(knob, _)| &*knob.name).collect()
    }

    /// The last knob changes fastest.
    pub fn variants(&self) -> Vec<Variant> {
        let mut all = vec![Vec::new()];
        for (knob, _) in &self.knobs {
            let longer = |start: &Vec<String>| {
                Vec::from_iter(
                    knob.values.iter().map(|it| [start, std::slice::from_ref(it)].concat()),
                )
            };
            all = all.iter().flat_map(longer).collect();
        }
        let inputs =
            Driver::new(self.project.clone(), self.toolchains.clone(), &self.path, &[]).inputs();
        all.into_iter().map(|values| self.variant(values, &inputs)).collect()
    }

    /// Stops the compiles that run, and those that are still to come.
    pub fn cancel(&self) {
        self.cancels.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(Cancel::cancel);
    }

    fn variant(&self, values: Vec<String>, inputs: &[PathBuf]) -> Variant {
        let (mut flags, mut edits) = (self.flags.clone(), BTreeMap::<&Path, Vec<Edit>>::new());
        for ((Knob { name, .. }, role), value) in self.knobs.iter().zip(&values) {
            let Role::Text { spans, is_flag } = role else { continue };
            if *is_flag {
                flags.add(&[format!("-D{name}={value}")], self.project.root());
            }
            for (path, span) in spans {
                // The lines must stay where they are, and a backslash ends one in a macro too.
                let old = self.project.source(path).map(|source| source.text()[*span].to_owned());
                let breaks = " \\\n".repeat(old.unwrap_or_default().matches('\n').count());
                let space = if span.is_empty() { " " } else { "" };
                edits
                    .entry(path)
                    .or_default()
                    .push(Edit::replace(*span, format!("{space}{value}{breaks}")));
            }
        }
        let base = &self.project;
        let project = Arc::new(base.without_buffers().with_flags(flags));
        for (path, source) in inputs.iter().filter_map(|path| Some((path, base.source(path)?))) {
            if let Some(mut edits) = edits.remove(&**path) {
                edits.sort_by_key(|edit| edit.span.start);
                project.set_buffer(path, Arc::new(Source::new(apply(source.text(), &edits))));
            } else if base.has_buffer(path) && !project.has_buffer(path) {
                project.set_buffer(path, source);
            }
        }
        let driver = Driver::new(project.clone(), self.toolchains.clone(), &self.path, &[]);
        Variant { values, project, driver }
    }
}

/// Such as `TM=8 TN=4`.
pub(crate) fn label(names: &[&str], values: &[String]) -> String {
    Vec::from_iter(names.iter().zip(values).map(|(name, value)| format!("{name}={value}")))
        .join(" ")
}
