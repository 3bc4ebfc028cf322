//! `cuhip.compare`: a diff of a kernel with its pinned or saved self, another kernel, or another
//! target. The present side follows edits.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::focus::{Focus, pick_kernel, pick_target};
use super::sweep::Chosen;
use super::{Arguments, Outcome, Stop, failed, open_built_file, pin, select_targets};
use crate::listing::Target;
use crate::lsp::extensions::PickItem;
use crate::lsp::kernels::{LoopChoice, Selector};
use crate::lsp::scheduler::{self, Compiled, Inputs};
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::{self, Fixed, Form, Origin, Side};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum With {
    Pinned,
    Saved,
    Kernel,
    Target,
}

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    if let Some(row) = Chosen::find(server, &arguments).await? {
        return row.show_diff(server, &arguments).await;
    }
    let focus = Focus::find(server, &arguments).await?;
    let around = loop_at_cursor(server, &focus, &arguments).await?;
    let (with, of_loop) = match arguments.with {
        Some(with) => (with, arguments.of_loop),
        None => {
            ask_with_what(server, &focus, around.as_ref().map(|it| &*it.1), arguments.of_loop)
                .await?
        }
    };
    let other = arguments.other.as_deref();
    let target = match arguments.target()?.or(focus.target.clone()) {
        Some(target) => target,
        None => {
            let mut targets = focus.targets(server).await?;
            targets.retain(|target| with != With::Target || other != Some(target.name()));
            if targets.is_empty() {
                return Err(failed("Name two different targets."));
            }
            pick_target(server, "On which target?", targets).await?
        }
    };
    let mut this = focus.side(&target);
    if let Origin::Followed(_) = focus.origin {
        focus.source(server)?;
    }
    settle_instance(server, &mut this).await?;

    let sides = match with {
        With::Kernel | With::Target if this.built_file().is_some() => {
            [this.clone(), other_built(server, &this, with, other).await?]
        }
        With::Pinned => [pinned(server, &this).await?, this],
        With::Saved => [saved(server, &this).await?, this],
        With::Kernel => [this.clone(), other_kernel(server, this, other).await?],
        With::Target => [this.clone(), other_target(server, &focus, this, other).await?],
    };
    // Another kernel has other statements, so its inner loop stands for this one.
    let own = around.map_or(LoopChoice::Innermost, |(choice, _)| choice);
    let others = if with == With::Kernel { LoopChoice::Innermost } else { own.clone() };
    let form = if of_loop { Form::Loops([own, others]) } else { Form::Code };
    Ok(json!(views::show_as(server, vec![sides.into()], form, |_| None).await?[0]))
}

/// The innermost loop around the cursor of a source, or the inner loop of a listing that has one, with
/// its name for the user.
async fn loop_at_cursor(
    server: &Arc<Server>,
    focus: &Focus,
    arguments: &Arguments,
) -> Outcome<Option<(LoopChoice, String)>> {
    let source = server.source(arguments.uri()?).map(|(snapshot, _)| snapshot.source.clone());
    let (line, side) =
        (focus.place.as_ref().map(|it| it.line), focus.target.as_ref().map(|it| focus.side(it)));
    let listed = side.and_then(|side| Some((side.state(&server.state()).compiled?, side)));
    Ok(in_background(move || {
        if let Some((compiled, side)) = listed {
            side.kernels(&compiled)
                .into_iter()
                .find_map(|it| compiled.analysed(it).inner_loop())?;
            return Some((LoopChoice::Innermost, "the inner loop".to_owned()));
        }
        let (choice, line) = LoopChoice::around(&*source?, line?)?;
        Some((choice, format!("the loop on line {line}")))
    })
    .await?)
}

/// Also gives whether only a loop is compared.
async fn ask_with_what(
    server: &Arc<Server>,
    focus: &Focus,
    around: Option<&str>,
    of_loop: bool,
) -> Outcome<(With, bool)> {
    let key = match &focus.origin {
        Origin::Followed(key) => Some(key),
        _ => None,
    };
    let is_pinned =
        key.is_some_and(|key| pin::of_document(server, key).of(&focus.selector).is_some());
    let is_built = focus.target.as_ref().is_some_and(|it| focus.side(it).built_file().is_some());
    let choices = [
        (is_pinned, "Its pinned code", With::Pinned),
        (key.is_some_and(|key| key.file().is_some()), "Its code as last saved", With::Saved),
        (true, "Another kernel", With::Kernel),
        (key.is_some() || is_built, "Another target", With::Target),
    ];
    let offered = choices.into_iter().filter(|choice| choice.0);
    let whole = offered.clone().map(|(_, label, with)| (PickItem::new(label, ""), (with, of_loop)));
    // Where there is nothing else to choose, there is no question.
    let has_loops = !of_loop && offered.clone().count() > 1;
    let loops = offered.filter(|_| has_loops).filter_map(|(_, label, with)| {
        Some((
            PickItem::new(format!("Only {}: {}", around?, label.to_lowercase()), ""),
            (with, true),
        ))
    });
    let offered = whole.chain(loops).collect();
    let title = format!("Compare {} with", focus.selector.label());
    server.editor.pick(&title, offered).await.ok_or(Stop::Dismissed)
}

/// A diff has one kernel on each side, so a template needs a choice.
async fn settle_instance(server: &Arc<Server>, side: &mut Side) -> Outcome<()> {
    let Some(compiled) = any_code(server, side) else { return Ok(()) };
    let kernels = side.kernels(&compiled);
    if kernels.len() > 1 {
        let chosen = pick_kernel(server, "Which instantiation?", kernels.into_iter()).await?;
        side.instance = Some(chosen.name.clone());
    }
    Ok(())
}

/// If the pin lacks this instantiation, one that the present code lacks stands against it.
async fn pinned(server: &Arc<Server>, this: &Side) -> Outcome<Side> {
    let pins = this.follows().map(|key| pin::of_document(server, key)).unwrap_or_default();
    let mut code = pins.of(&this.selector).unwrap_or_default().iter();
    let compiled = code.find(|compiled| compiled.listing.target == this.target);
    let compiled = compiled.ok_or_else(|| {
        failed(format!("{} has not been pinned for {}.", this.name(), this.target))
    })?;
    let mut side =
        Side { origin: Origin::Fixed(Fixed::of("pinned", compiled.clone())), ..this.clone() };
    if side.kernels(compiled).len() != 1 {
        let now = any_code(server, this);
        let now = now.as_ref().map(|now| this.selector.find(now)).unwrap_or_default();
        let (lasting, gone): (Vec<_>, Vec<_>) = (this.selector.find(compiled).into_iter())
            .partition(|pinned| now.iter().any(|kernel| kernel.name == pinned.name));
        let offered = if gone.is_empty() { lasting } else { gone };
        let chosen =
            pick_kernel(server, "With which pinned instantiation?", offered.into_iter()).await?;
        side.instance = Some(chosen.name.clone());
    }
    Ok(side)
}

/// The file and its headers as they are on the disk now. The diff opens at once, and fills in.
async fn saved(server: &Arc<Server>, this: &Side) -> Outcome<Side> {
    let inputs = this.follows().and_then(|key| Inputs::of(&mut server.state(), key));
    let inputs = in_background(|| inputs?.into_saved()).await?;
    let inputs = inputs.ok_or_else(|| failed("This kernel's file has not been saved."))?;
    let fixed = Fixed::awaited("as saved");
    let (shared, target, cancel) = (server.clone(), this.target.clone(), fixed.cancel.clone());
    fixed.fill(server, async move {
        let outcome = scheduler::compile_once(&shared, inputs, &target, &cancel).await;
        outcome.map_err(|error| error.message.into_owned())?.code
    });
    Ok(Side { origin: Origin::Fixed(fixed), ..this.clone() })
}

async fn other_kernel(server: &Arc<Server>, this: Side, name: Option<&str>) -> Outcome<Side> {
    if let Some(name) = name {
        let mut other = Side { selector: Selector::Name(name.to_owned()), instance: None, ..this };
        settle_instance(server, &mut other).await?;
        return Ok(other);
    }
    let compiled = any_code(server, &this);
    let compiled =
        compiled.ok_or_else(|| failed("The file's kernels have not been compiled yet."))?;
    let own = this.kernels(&compiled);
    let others: Vec<_> = compiled.listing.kernels.iter().filter(|it| !own.contains(it)).collect();
    if others.is_empty() {
        return Err(failed("There is no other kernel here."));
    }
    let chosen = pick_kernel(server, "With which kernel?", others.into_iter()).await?;
    let selector = Selector::Name(chosen.name_without_parameters().to_owned());
    Ok(Side { selector, instance: Some(chosen.name.clone()), ..this })
}

async fn other_built(
    server: &Arc<Server>,
    this: &Side,
    with: With,
    other: Option<&str>,
) -> Outcome<Side> {
    let path = this.built_file().ok_or_else(|| failed("This kernel is not from a built file."))?;
    let (kernel, target) = match with {
        With::Target => (Some(this.selector.label()), other.map(str::parse).transpose()?),
        _ => (other, Some(this.target.clone())),
    };
    open_built_file::choose(server, path, kernel, target).await
}

async fn other_target(
    server: &Arc<Server>,
    focus: &Focus,
    this: Side,
    name: Option<&str>,
) -> Outcome<Side> {
    focus.source(server)?;
    let target: Target = match name {
        Some(name) => name.parse()?,
        None => {
            let mut offered = select_targets::offered(focus.targets(server).await?);
            offered.retain(|(_, target)| *target != this.target);
            server.editor.pick("With which target?", offered).await.ok_or(Stop::Dismissed)?
        }
    };
    Ok(Side { target, ..this })
}

/// A listing that names the side's kernels: its own target's, or else any.
fn any_code(server: &Arc<Server>, side: &Side) -> Option<Arc<Compiled>> {
    let state = server.state();
    side.state(&state).compiled.or_else(|| {
        let results = &state.sources.get(side.follows()?)?.build.results;
        results.targets.iter().find_map(|result| result.last.clone())
    })
}
