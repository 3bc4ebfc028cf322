//! Compiles and analyses one variant for one target.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use super::knob::{self, Parameter, Role};
use super::{Sweep, Variant};
use crate::driver::Output;
use crate::listing::{Analysis, Kernel, Listing, Sources, Target};
use crate::toolchain::{Cancel, CompileError};

/// The kernels that were asked for, with one analysis for each.
pub(crate) struct Measured {
    pub listing: Listing,
    pub analyses: Vec<Analysis>,
}

impl Sweep {
    pub fn measure(&self, variant: &Variant, target: &Target) -> Result<Measured, CompileError> {
        let instance = self.instance(variant, target)?;
        let mut listing = self.compile(variant, target, instance.as_deref())?;
        listing.kernels.retain(|it| self.kernel.as_ref().is_none_or(|name| it.is_named(name)));
        if let Some(instance) = instance.filter(|_| listing.kernels.len() > 1) {
            // The compiler spells `k<size_t, 2 * 2>` otherwise, and then it is the one that is new.
            let is_known = listing.kernels.iter().any(|kernel| kernel.is_named(&instance));
            let old =
                if is_known { Vec::new() } else { self.compile(variant, target, None)?.kernels };
            let is_new =
                |kernel: &Kernel| !is_known && old.iter().all(|old| old.name != kernel.name);
            listing.kernels.retain(|kernel| kernel.is_named(&instance) || is_new(kernel));
        }
        if listing.kernels.is_empty() {
            return Err(CompileError::Failed(
                "the kernel has no code with these values".to_owned(),
            ));
        }
        let sources = Sources::new(|path| variant.project.source(path));
        let kernels = Vec::from_iter(&listing.kernels);
        let analyses =
            crate::tuning::analyse(&kernels, &self.toolchains, &sources, &self.new_cancel());
        Ok(Measured { listing, analyses })
    }

    /// Where one kernel is wanted, that is compiled alone, and the rest of the file is not waited for.
    fn compile(
        &self,
        variant: &Variant,
        target: &Target,
        instance: Option<&str>,
    ) -> Result<Listing, CompileError> {
        let only = instance.or(self.kernel.as_deref().filter(|_| self.is_one_kernel));
        let is_wanted = |kernel: &Kernel| only.is_some_and(|name| kernel.is_named(name));
        let first = only.map(|_| &is_wanted as &dyn Fn(&Kernel) -> bool);
        let (instantiate, cancel) =
            (Vec::from_iter(instance.map(str::to_owned)), self.new_cancel());
        let mut alone = None;
        let whole =
            variant.driver.compile_one_first(target, &instantiate, first, &cancel, &mut |early| {
                if early.kernels.iter().any(|kernel| !kernel.instructions.is_empty()) {
                    alone = Some(early);
                    cancel.cancel();
                }
            });
        let failure = match (alone, whole) {
            (Some(listing), _) | (None, Ok(Output { listing, .. })) => return Ok(listing),
            (None, Err(failure)) => failure,
        };
        // As for a listing, an error elsewhere in the file does not cost the kernel its code.
        let error = failure.error.clone();
        let salvaged =
            variant.driver.salvage(target, &instantiate, failure, &Default::default(), &cancel);
        let has_kernel = |it: &Listing| {
            it.kernels.iter().any(|it| self.kernel.as_ref().is_some_and(|name| it.is_named(name)))
        };
        salvaged.ok().map(|output| output.listing).filter(has_kernel).ok_or(error)
    }

    /// The instantiation to add, if a template parameter is swept or the user named one. A parameter
    /// with no value takes that of the code's first instantiation, or else its default.
    fn instance(&self, variant: &Variant, target: &Target) -> Result<Option<String>, CompileError> {
        let mut arguments: BTreeMap<usize, String> =
            self.arguments.iter().cloned().enumerate().collect();
        for ((_, role), value) in self.knobs.iter().zip(&variant.values) {
            if let Role::Parameter(position) = role {
                arguments.insert(*position, value.clone());
            }
        }
        let Some(name) = self.kernel.as_ref().filter(|_| !arguments.is_empty()) else {
            return Ok(None);
        };
        if arguments.len() < self.parameters.len() {
            let kernels = self.compile(variant, target, None)?.kernels;
            let first = kernels.iter().find(|kernel| kernel.is_named(name));
            let list = first
                .and_then(|it| it.name_without_parameters().strip_suffix('>')?.split_once('<'));
            let mut own =
                list.map(|(_, list)| knob::split_list(list)).unwrap_or_default().into_iter();
            for (position, Parameter { name: parameter, default, .. }) in
                self.parameters.iter().enumerate()
            {
                let value = [arguments.remove(&position), own.next(), default.clone()]
                    .into_iter()
                    .flatten()
                    .next();
                let problem = || {
                    CompileError::Failed(format!(
                        "nothing instantiates `{name}`, so give `{parameter}` a value too"
                    ))
                };
                arguments.insert(position, value.ok_or_else(problem)?);
            }
        }
        Ok(Some(format!("{name}<{}>", Vec::from_iter(arguments.into_values()).join(", "))))
    }

    fn new_cancel(&self) -> Cancel {
        let mut cancels = self.cancels.lock().unwrap_or_else(PoisonError::into_inner);
        let cancel = if cancels[0].is_cancelled() { cancels[0].clone() } else { Cancel::default() };
        cancels.push(cancel.clone());
        cancel
    }
}
