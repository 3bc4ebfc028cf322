//! The kernel that a command is about, from a cursor in a source, a view or an assembly file.

use std::path::Path;
use std::sync::Arc;

use super::{Arguments, Outcome, Stop, failed, no_gpu_code};
use crate::listing::{Kernel, Place, Target};
use crate::lsp::assembly;
use crate::lsp::documents::{DocumentKey, Snapshot, file_name};
use crate::lsp::extensions::PickItem;
use crate::lsp::kernels::{Selector, lambda_at, short_names};
use crate::lsp::remedies::in_editor;
use crate::lsp::scheduler::{Compiled, Results};
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::{Fixed, Origin, Side};

pub(super) struct Focus {
    pub(super) origin: Origin,
    pub(super) selector: Selector,
    /// The instantiation, where the cursor is in a view of just one.
    pub(super) instance: Option<String>,
    /// The target of the listing that holds the cursor.
    pub(super) target: Option<Target>,
    /// The cursor's line in a source.
    pub(super) place: Option<Place>,
}

impl Focus {
    pub(super) async fn find(server: &Arc<Server>, arguments: &Arguments) -> Outcome<Focus> {
        let uri = arguments.uri()?;
        let view = server.state().views.get(&DocumentKey::of(uri)).cloned();
        let mut focus = if let Some(side) = view.as_ref().and_then(|view| view.sides.last()) {
            let Side { origin, selector, instance, target } = side.clone();
            Focus { origin, selector, instance, target: Some(target), place: None }
        } else if let Some((snapshot, results)) = server.source(uri) {
            return Focus::in_source(server, snapshot, results, arguments).await;
        } else {
            Focus::in_assembly_file(server, arguments).await?
        };
        if let Some(name) = &arguments.kernel {
            (focus.selector, focus.instance) = (Selector::Name(name.clone()), None);
        }
        Ok(focus)
    }

    pub(super) fn side(&self, target: &Target) -> Side {
        let (origin, selector) = (self.origin.clone(), self.selector.clone());
        Side { origin, selector, instance: self.instance.clone(), target: target.clone() }
    }

    /// The source document, and its results if it is compiled at all.
    pub(super) fn source(&self, server: &Arc<Server>) -> Outcome<(&DocumentKey, Results)> {
        let Origin::Followed(key) = &self.origin else {
            return Err(failed("This command needs a kernel in a source file."));
        };
        let results =
            server.state().sources.get(key).map(|document| document.build.results.clone());
        let results = results.ok_or_else(|| failed("This kernel's source has been closed."))?;
        results.off.map_or(Ok((key, results)), |reason| Err(failed(reason)))
    }

    /// The targets that the user has and has a compiler for.
    pub(super) async fn targets(&self, server: &Arc<Server>) -> Outcome<Vec<Target>> {
        if let (Origin::Fixed(_) | Origin::Built(_), Some(target)) = (&self.origin, &self.target) {
            return Ok(vec![target.clone()]);
        }
        let (key, _) = self.source(server)?;
        let mut targets = crate::lsp::scheduler::targets_of(server, key).await?;
        let toolchains = server.state().toolchains();
        let missing = targets.iter().find_map(|target| toolchains.compiler(target.vendor()).err());
        let advice = missing.map_or("No GPU target is selected.".to_owned(), |missing| {
            in_editor(&format!("{missing}."))
        });
        targets.retain(|target| toolchains.compiler(target.vendor()).is_ok());
        if targets.is_empty() { Err(failed(advice)) } else { Ok(targets) }
    }

    async fn in_source(
        server: &Arc<Server>,
        snapshot: Arc<Snapshot>,
        results: Results,
        arguments: &Arguments,
    ) -> Outcome<Focus> {
        let origin = Origin::Followed(DocumentKey::of(&snapshot.uri));
        let offset = arguments.position.map(|position| snapshot.positions().offset(position));
        let place = offset.map(|offset| Place {
            file: snapshot.path.as_path().into(),
            line: snapshot.source.lines().line_of(offset) as u32 + 1,
        });
        let choices = match &arguments.kernel {
            Some(name) => vec![(PickItem::new(name, ""), Selector::Name(name.clone()))],
            None => in_background(move || choices(&snapshot, &results, offset)).await?,
        };
        if choices.is_empty() {
            return Err(failed("This file has no kernel."));
        }
        let selector = server.editor.pick("Which kernel?", choices).await.ok_or(Stop::Dismissed)?;
        Ok(Focus { origin, selector, instance: None, target: None, place })
    }

    async fn in_assembly_file(server: &Arc<Server>, arguments: &Arguments) -> Outcome<Focus> {
        let (uri, line) = (arguments.uri()?, arguments.position.map(|at| at.line as usize));
        let read = assembly::with_document(server, uri, move |document| {
            let section = line.and_then(|line| document.text.section_at(line));
            Some((document.text.listing()?.clone(), section.map(|it| it.kernel.symbol.clone())))
        });
        let (mut listing, at_cursor) = read.await?.ok_or_else(no_gpu_code)?;
        listing.kernels.append(&mut listing.functions);
        let symbol = match arguments.kernel.clone().or(at_cursor) {
            Some(symbol) => symbol,
            None => {
                pick_kernel(server, "Which kernel?", listing.kernels.iter()).await?.symbol.clone()
            }
        };
        let (target, name) = (Some(listing.target.clone()), file_name(Path::new(uri.path())));
        let origin = Origin::Fixed(Fixed::of(name, Arc::new(Compiled::without_source(listing))));
        Ok(Focus { origin, selector: Selector::Name(symbol), instance: None, target, place: None })
    }
}

pub(super) async fn pick_kernel<'a>(
    server: &Server,
    title: &str,
    kernels: impl Iterator<Item = &'a Kernel>,
) -> Outcome<&'a Kernel> {
    let kernels = Vec::from_iter(kernels);
    let names = short_names(&Vec::from_iter(kernels.iter().map(|kernel| &*kernel.name)));
    let item = |(kernel, name): (&'a Kernel, String)| {
        (PickItem::new(name, kernel.resources.to_string()), kernel)
    };
    let items = kernels.into_iter().zip(names).map(item).collect();
    server.editor.pick(title, items).await.ok_or(Stop::Dismissed)
}

pub(super) async fn pick_target(
    server: &Server,
    title: &str,
    targets: Vec<Target>,
) -> Outcome<Target> {
    let item = |target: Target| (PickItem::new(target.name(), target.isa().to_string()), target);
    server.editor.pick(title, targets.into_iter().map(item).collect()).await.ok_or(Stop::Dismissed)
}

/// The kernel at the cursor, or else all that the file defines or gets from headers and macros.
fn choices(
    snapshot: &Snapshot,
    results: &Results,
    offset: Option<usize>,
) -> Vec<(PickItem, Selector)> {
    let source = &snapshot.source;
    let compiled =
        results.selected().find_map(|result| result.figures()).map(|(compiled, _)| compiled);
    let lambda = offset.and_then(|offset| Some(Selector::Lambda(lambda_at(source, offset)?.0)));
    let mut made_here = lambda.into_iter().chain(offset.map(|it| Selector::of_line(source, it)));
    let made_here = made_here.find(|made| compiled.is_some_and(|it| !made.find(it).is_empty()));
    if let Some(selector) =
        offset.and_then(|offset| Selector::around(snapshot, offset)).or(made_here)
    {
        return vec![(PickItem::new(selector.label(), ""), selector)];
    }
    let defined = || source.kernels().iter().filter(|kernel| kernel.body.is_some());
    let mut choices: Vec<_> = defined()
        .map(|kernel| {
            let item = PickItem::new(&kernel.qualified_name, &source.text()[kernel.parameters]);
            (item, Selector::of_function(source, kernel))
        })
        .collect();
    for kernel in compiled.iter().flat_map(|compiled| &compiled.listing.kernels) {
        if !defined().any(|function| function.name == kernel.base_name()) {
            let name = kernel.name_without_parameters();
            choices.push((PickItem::new(name, ""), Selector::Name(name.to_owned())));
        }
    }
    choices
}
