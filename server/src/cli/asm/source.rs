//! Gets the kernels of a source file, by compiling it for each target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;

use super::{Arguments, Contents, Found, absent};
use crate::api::HipTarget;
use crate::cli::selection::shown;
use crate::driver::{Driver, Failure, Omissions, Output};
use crate::listing::{Kernel, Listing, Target};
use crate::project::{self, Config, Project};
use crate::toolchain::{
    self, Cancel, CompileError, CompilerPaths, Flags, Options, Rejection, Toolchains,
};
use crate::unit::Vendor;

/// A source file in its project.
pub(super) struct Setting {
    pub path: PathBuf,
    pub project: Arc<Project>,
    /// Those of the command line, which the project has too.
    pub flags: Flags,
    pub toolchains: Arc<Toolchains>,
}

struct Compiles<'a> {
    driver: &'a Driver,
    arguments: &'a Arguments,
}

pub(super) fn compile(
    file: &Path,
    targets: &[Target],
    arguments: &Arguments,
) -> anyhow::Result<Contents> {
    let Setting { ref path, project, toolchains, .. } = Setting::new(file, targets, arguments)?;
    let driver = &Driver::new(project.clone(), toolchains, path, &[]);
    driver.flag_problems().iter().for_each(|problem| eprintln!("warning: {problem}"));

    let is_named = !arguments.targets.is_empty();
    let targets = driver.targets(&Cancel::default());
    let compiles = Compiles { driver, arguments };
    let results: Vec<_> = match &targets[..] {
        [only] => vec![compiles.listing(only)],
        _ => targets.par_iter().map(|target| compiles.listing(target)).collect(),
    };

    let (mut contents, mut failures) = (Contents::default(), Vec::new());
    let mut lacks_parts = false;
    let has_any = results.iter().any(|result| !matches!(result, Err(CompileError::Missing(_))));
    for (target, result) in targets.into_iter().zip(results) {
        match result {
            Ok((listing, omissions)) => {
                if let Some(omissions) = omissions {
                    if let CompileError::Rejected(rejection) = &omissions.failure.error {
                        print_rejection(rejection, &target, file);
                    }
                    eprintln!("note: for {target}, {}", omissions.describe(|it| format!("`{it}`")));
                    (contents.was_rejected, lacks_parts) = (true, true);
                }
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
    // A kernel that was left out is absent for its errors, which have been printed.
    if let Some(source) =
        project.source(path).filter(|_| !contents.targets.is_empty() && !lacks_parts)
    {
        let inlined = absent::explain(path, &source, &contents.kernels, &arguments.kernels);
        let error =
            inlined.map(|name| anyhow::anyhow!("`{name}` is inlined, and has no code of its own"));
        contents.failure = contents.failure.or(error);
    }
    Ok(contents)
}

impl Setting {
    pub fn new(file: &Path, targets: &[Target], arguments: &Arguments) -> anyhow::Result<Setting> {
        let path = project::absolute(file);
        project::read(&path).with_context(|| format!("cannot read {}", file.display()))?;
        let options = Options { expects_edits: false, ..Options::default() };
        let toolchains = Arc::new(Toolchains::with_options(&CompilerPaths::default(), options));
        let mut flags = Flags::default();
        flags.add_trusted(&arguments.flags, &std::env::current_dir()?);
        let project = Arc::new(project_of(&path, targets, flags.clone(), &toolchains)?);
        Ok(Setting { path, project, flags, toolchains })
    }
}

/// The file's project, with the command's targets and flags over its own.
fn project_of(
    path: &Path,
    targets: &[Target],
    given: Flags,
    toolchains: &Toolchains,
) -> anyhow::Result<Project> {
    let root = Project::root_of(path);
    let mut config = Config::load(&root)?;
    if !given.ignored().is_empty() {
        eprintln!("note: cuhip does not give the compiler {}", given.ignored().join(", "));
    }
    let named = [targets, given.targets(), config.targets.as_deref().unwrap_or_default()]
        .into_iter()
        .find(|targets| !targets.is_empty())
        .map(<[Target]>::to_vec);
    config.targets = named;

    let is_amds = |target: &Target| target.vendor() == Vendor::Amd;
    let needs_hip = config.targets.as_ref().is_none_or(|targets| targets.iter().any(is_amds));
    let hip_target = match toolchains.compiler(Vendor::Amd) {
        Ok(hipcc) if needs_hip => toolchain::hip_target(Some(hipcc.path()), config.hip_version),
        _ => config.hip_version.map_or_else(HipTarget::default, HipTarget::new),
    };
    Ok(Project::new(root, config, hip_target).with_flags(given))
}

impl Compiles<'_> {
    /// The file's own kernels, with a note on how a header was compiled.
    fn listing(&self, target: &Target) -> Result<(Listing, Option<Omissions>), CompileError> {
        let salvage = |failure| {
            self.driver.salvage(target, &[], failure, &Default::default(), &Cancel::default())
        };
        let Output { mut listing, includer, includer_failure, repairs, omissions, .. } =
            self.instantiated(target).or_else(salvage).map_err(|failure| failure.error)?;
        if let Some(Failure { includer: Some(includer), error, .. }) = includer_failure.as_deref() {
            let name = shown(includer).display();
            eprintln!("note: {name} includes it, but does not compile for {target}: {error}");
        }
        for repair in repairs.distinct() {
            let (name, title) = (shown(&repair.path).display(), &repair.fix.title);
            eprintln!(
                "note: for {target}, {name} needs a repair that `port --compile` makes: {title}"
            );
        }
        if let Some(includer) = includer {
            eprintln!("note: compiled for {target} as part of {}", shown(&includer).display());
            let own = self.driver.own_files();
            listing.kernels.retain(|kernel| {
                kernel.definition.as_ref().is_some_and(|at| own.iter().any(|it| **it == *at.file))
            });
        }
        Ok((listing, omissions))
    }

    /// Instantiates each `--kernel k<…>` that the code itself does not.
    fn instantiated(&self, target: &Target) -> Result<Output, Box<Failure>> {
        let compile = |instantiate: &[String]| match self.arguments.list {
            true => self.driver.compile_for_resources(target, instantiate),
            false => self.driver.compile(target, instantiate, &Cancel::default(), &mut drop),
        };
        let plain = compile(&[])?;
        let is_absent = |name: &&String| {
            name.ends_with('>') && !plain.listing.kernels.iter().any(|kernel| kernel.is_named(name))
        };
        let absent: Vec<String> =
            self.arguments.kernels.iter().filter(is_absent).cloned().collect();
        if absent.is_empty() {
            return Ok(plain);
        }
        let mut output = compile(&absent)?;
        // The compiler spells `k<size_t, 2 * 2>` otherwise, so a new kernel takes the user's words.
        for name in &absent {
            if !output.listing.kernels.iter().any(|kernel| kernel.is_named(name)) {
                let alone = compile(std::slice::from_ref(name))?;
                rename_new_instance(&mut output.listing, &plain.listing, &alone.listing, name);
            }
        }
        Ok(output)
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
    // A header's two compiles may go through different files, whose other kernels are new too.
    let template = name.split('<').next().and_then(|path| path.rsplit("::").next()).map(str::trim);
    let is_new = |kernel: &&Kernel| {
        Some(kernel.base_name()) == template
            && plain.kernels.iter().all(|old| old.name != kernel.name)
    };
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
