//! Gets the kernels of a source file, by compiling it for each target.

use std::path::Path;

use anyhow::Context;
use rayon::prelude::*;

use super::{Arguments, Contents, Found, absent};
use crate::api::HipTarget;
use crate::cli::selection::shown;
use crate::listing::{Kernel, Listing, Target};
use crate::project::{self, Config, Project};
use crate::syntax::FileKind;
use crate::toolchain::{
    self, Cancel, CompileError, CompilerPaths, Flags, Options, Rejection, Request, Toolchains,
};
use crate::unit::Vendor;

/// How many of the files that include a header are tried when it gives nothing by itself.
const MOST_INCLUDERS: usize = 3;

struct Compiles<'a> {
    toolchains: &'a Toolchains,
    project: &'a Project,
    path: &'a Path,
    arguments: &'a Arguments,
}

pub(super) fn compile(
    file: &Path,
    targets: &[Target],
    arguments: &Arguments,
) -> anyhow::Result<Contents> {
    let path = &project::absolute(file);
    project::read(path).with_context(|| format!("cannot read {}", file.display()))?;
    let options = Options { expects_edits: false, ..Options::default() };
    let toolchains = &Toolchains::with_options(&CompilerPaths::default(), options);
    let root = Project::root_of(path);
    let mut config = Config::load(&root)?;

    let mut given = Flags::default();
    given.add(&arguments.flags, &std::env::current_dir()?);
    if !given.ignored().is_empty() {
        eprintln!("note: cuhip does not pass on {}", given.ignored().join(", "));
    }
    let mut flags = project::flags::for_file(&root, path, &config.flags);
    flags.extend(&given);
    flags.problems().iter().for_each(|problem| eprintln!("warning: {problem}"));

    let is_named = !arguments.targets.is_empty();
    let mut targets = [targets, given.targets(), config.targets.as_deref().unwrap_or_default()]
        .into_iter()
        .find(|targets| !targets.is_empty())
        .map_or_else(|| toolchains.default_targets(&flags, &Cancel::default()), <[Target]>::to_vec);
    let mut seen = rustc_hash::FxHashSet::default();
    targets.retain(|target| seen.insert(target.clone()));

    let needs_hip = targets.iter().any(|target| target.vendor() == Vendor::Amd);
    let hip_target = match toolchains.compiler(Vendor::Amd) {
        Ok(hipcc) if needs_hip => toolchain::hip_target(Some(hipcc.path()), config.hip_version),
        _ => config.hip_version.map_or_else(HipTarget::default, HipTarget::new),
    };
    config.targets = Some(targets.clone());
    let project = &Project::new(root, config, hip_target).with_flags(given);
    let compiles = Compiles { toolchains, project, path, arguments };
    let results: Vec<_> = match &targets[..] {
        [only] => vec![compiles.listing(only)],
        _ => targets.par_iter().map(|target| compiles.listing(target)).collect(),
    };

    let (mut contents, mut failures) = (Contents::default(), Vec::new());
    let has_any = results.iter().any(|result| !matches!(result, Err(CompileError::Missing(_))));
    for (target, result) in targets.into_iter().zip(results) {
        match result {
            Ok(listing) => {
                contents.kernels.extend(compiles.found_in(listing));
                contents.targets.push(target);
            }
            Err(CompileError::Rejected(rejection)) => {
                print_rejection(&rejection, &target, file);
                contents.was_rejected = true;
            }
            Err(CompileError::Missing(missing)) if has_any && !is_named => {
                eprintln!("note: no {} for {target}: {missing}", target.isa());
            }
            Err(error) => failures.push(format!("{target}: {error}")),
        }
    }
    contents.failure = (!failures.is_empty()).then(|| anyhow::anyhow!(failures.join("\nerror: ")));
    if let Some(source) = project.source(path).filter(|_| !contents.targets.is_empty()) {
        let inlined = absent::explain(path, &source, &contents.kernels, &arguments.kernels);
        let error =
            inlined.map(|name| anyhow::anyhow!("`{name}` is inlined, and has no code of its own"));
        contents.failure = contents.failure.or(error);
    }
    Ok(contents)
}

impl Compiles<'_> {
    /// A header may not compile alone, or may hold only templates that its includers instantiate.
    fn listing(&self, target: &Target) -> Result<Listing, CompileError> {
        let alone = self.instantiated(self.path, target);
        let is_barren = match &alone {
            Ok(listing) => !listing.kernels.iter().any(|kernel| self.defines(kernel)),
            Err(error) => matches!(error, CompileError::Rejected(_)),
        };
        if !is_barren || !FileKind::of(self.path).is_some_and(FileKind::is_header) {
            return alone;
        }
        let mut first_failure = None;
        for includer in self.project.includers(self.path).iter().take(MOST_INCLUDERS) {
            let name = shown(includer).display().to_string();
            match self.instantiated(includer, target) {
                Ok(mut listing) => {
                    listing.kernels.retain(|kernel| self.defines(kernel));
                    if !listing.kernels.is_empty() {
                        eprintln!("note: compiled for {target} as part of {name}");
                        return Ok(listing);
                    }
                }
                Err(error) => first_failure = first_failure.or(Some((name, error))),
            }
        }
        if let Some((name, error)) = first_failure {
            eprintln!("note: {name} includes it, but does not compile for {target}: {error}");
        }
        alone
    }

    /// Instantiates each `--kernel k<…>` that the code itself does not.
    fn instantiated(&self, path: &Path, target: &Target) -> Result<Listing, CompileError> {
        let (unit, flags) =
            (crate::port::unit(self.project, path, target.vendor()), self.project.flags(path));
        let compile = |instantiate| {
            let (cancel, mut resources) = (Cancel::default(), None);
            let request = Request { unit: &unit, target, flags: &flags, instantiate };
            // A list needs no instructions, and nvdisasm is the slowest step for a small file.
            let result = self.toolchains.compile(request, &cancel, &mut |partial| {
                if self.arguments.list {
                    resources = Some(partial);
                    cancel.cancel();
                }
            });
            resources.map_or(result, Ok)
        };
        let plain = compile(&[])?;
        let is_absent = |name: &&String| {
            name.ends_with('>') && !plain.kernels.iter().any(|kernel| kernel.is_named(name))
        };
        let absent: Vec<String> =
            self.arguments.kernels.iter().filter(is_absent).cloned().collect();
        if absent.is_empty() {
            return Ok(plain);
        }
        let mut listing = compile(&absent)?;
        // The compiler spells `k<size_t, 2 * 2>` otherwise, so a new kernel takes the user's words.
        for name in &absent {
            if !listing.kernels.iter().any(|kernel| kernel.is_named(name)) {
                let alone = compile(std::slice::from_ref(name))?;
                rename_new_instance(&mut listing, &plain, &alone, name);
            }
        }
        Ok(listing)
    }

    fn defines(&self, kernel: &Kernel) -> bool {
        kernel.definition.as_ref().is_some_and(|place| *place.file == *self.path)
    }

    /// Device functions are shown only when they are asked for by name.
    fn found_in(&self, listing: Listing) -> impl Iterator<Item = Found> {
        let is_named = |it: &Kernel| !self.arguments.kernels.is_empty() && self.arguments.wants(it);
        let functions = listing.functions.into_iter().filter(is_named);
        listing.kernels.into_iter().chain(functions).map(|kernel| Found {
            kernel,
            member: String::new(),
            fingerprint: None,
            unread: None,
        })
    }
}

/// `alone` is the compile that instantiates only `name`.
fn rename_new_instance(listing: &mut Listing, plain: &Listing, alone: &Listing, name: &str) {
    let is_new = |kernel: &&Kernel| !plain.kernels.iter().any(|old| old.name == kernel.name);
    let Some(new) = alone.kernels.iter().find(is_new) else { return };
    if let Some(kernel) = listing.kernels.iter_mut().find(|kernel| kernel.name == new.name) {
        kernel.name = format!("{name}{}", &new.name[new.name_without_parameters().len()..]);
    }
}

fn print_rejection(rejection: &Rejection, target: &Target, file: &Path) {
    for message in &rejection.messages {
        let place = message.place.as_ref();
        let place = place.map(|place| format!("{}:{}", shown(&place.file).display(), place.line));
        let place = place.unwrap_or_else(|| file.display().to_string());
        eprintln!("{place}: error: {} [{target}]", message.text);
    }
    rejection.advice.iter().for_each(|advice| eprintln!("note: {advice}"));
}
