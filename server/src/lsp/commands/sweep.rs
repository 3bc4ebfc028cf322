//! `cuhip.sweep`: a table of a kernel's figures for some values, and the listings and diffs of its rows.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::ProgressToken;

use super::focus::{Focus, pick_target};
use super::{Arguments, Outcome, Stop, failed, no_gpu_code};
use crate::lsp::documents::DocumentKey;
use crate::lsp::extensions::PickItem;
use crate::lsp::kernels::Selector;
use crate::lsp::progress::Task;
use crate::lsp::scheduler::{Inputs, SweepJob, SweepResults};
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::{self, Fixed, Form, Origin, Side, View};
use crate::tuning::sweep::{self, Knob};

/// Stops the compilers when the command ends, also where the client cancels its request.
struct Running(Arc<SweepJob>, Arc<Server>);

/// A row of a sweep's table.
pub(in crate::lsp) struct Chosen {
    view: Arc<View>,
    results: Arc<SweepResults>,
    row: usize,
}

pub(in crate::lsp) async fn run(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let (key, _) = focus.source(server)?;
    let targets = focus.targets(server).await?;
    let inputs = Inputs::of(&mut server.state(), key).ok_or_else(no_gpu_code)?;
    let values = match arguments.values {
        Some(values) => values,
        None => ask(server, &focus, &inputs).await?,
    };
    let knobs =
        Knob::read_all(&values).map_err(|cause| failed(format!("For a sweep, {cause}.")))?;
    let sides = Vec::from_iter(targets.iter().map(|target| focus.side(target)));
    let name = sides[0].name().to_owned();
    let job = in_background(move || SweepJob::new(inputs, &name, knobs, targets)).await?;
    let job = Arc::new(job.map_err(|cause| failed(format!("The sweep cannot run: {cause}.")))?);

    let _running = Running(job.clone(), server.clone());
    let task = Task::begin(server, "Sweeping", token).await.counting("compiles");
    let uris =
        views::show_as(server, vec![sides], Form::Sweep(job.results.clone()), |_| None).await?;
    let shared = server.clone();
    task.run(job.results.total(), move |meter| job.run(&shared, meter)).await?;
    Ok(json!(uris[0]))
}

/// A client with no text prompt gets a choice of the kernel's numbers, each halved and doubled.
async fn ask(server: &Server, focus: &Focus, inputs: &Inputs) -> Outcome<String> {
    let kernel = focus.selector.definition(&inputs.source);
    let guesses = kernel.map(|kernel| sweep::guesses(&inputs.source, kernel)).unwrap_or_default();
    let title =
        format!("Sweep {} over template parameters, macros or constants", focus.selector.label());
    let answer = if server.editor.abilities().extensions.prompts {
        let title = format!("{title}: A=1,2 B=3,4");
        server.editor.input(title, guesses.into_iter().next().unwrap_or_default()).await
    } else if guesses.is_empty() {
        return Err(failed(
            "cuhip found no number to sweep in this kernel, and this editor cannot ask for one. \
             Run `cuhip asm --sweep` in a terminal.",
        ));
    } else {
        server
            .editor
            .pick(&title, guesses.into_iter().map(|it| (PickItem::new(&it, ""), it)).collect())
            .await
    };
    answer.ok_or(Stop::Dismissed)
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.stop();
        self.1.publisher.notify_one();
    }
}

impl Chosen {
    /// The row at a line of a document, if that is a sweep's table. It blocks.
    pub(in crate::lsp) fn at(server: &Arc<Server>, key: &DocumentKey, line: u32) -> Option<Chosen> {
        let view = server.state().views.get(key).cloned()?;
        let Form::Sweep(results) = view.form.clone() else { return None };
        let row = *view.page(server).rows.get(&line)?;
        Some(Chosen { view, results, row })
    }

    /// `None` unless the command's cursor is in a sweep's table.
    pub(super) async fn find(
        server: &Arc<Server>,
        arguments: &Arguments,
    ) -> Outcome<Option<Chosen>> {
        let (key, line) =
            (DocumentKey::of(arguments.uri()?), arguments.position.map_or(0, |it| it.line));
        if !server.state().views.get(&key).is_some_and(|view| matches!(view.form, Form::Sweep(_))) {
            return Ok(None);
        }
        let server = server.clone();
        let chosen = in_background(move || Chosen::at(&server, &key, line)).await?;
        chosen.map(Some).ok_or_else(|| failed("Put the cursor on a row of the table."))
    }

    pub(in crate::lsp) fn label(&self) -> String {
        self.label_of(self.row)
    }

    /// The row's code, on each target for which it compiled.
    pub(in crate::lsp) fn sides(&self) -> Vec<Side> {
        (0..self.results.targets.len()).filter_map(|column| self.side(self.row, column)).collect()
    }

    pub(super) async fn show_listings(
        &self,
        server: &Arc<Server>,
        arguments: &Arguments,
    ) -> Outcome {
        let subjects = self.wanted_sides(arguments)?.into_iter().map(|side| vec![side]).collect();
        Ok(json!(views::show(server, subjects, None).await?))
    }

    /// Against the kernel as it is. A template that has not just one instantiation takes another row.
    pub(super) async fn show_diff(&self, server: &Arc<Server>, arguments: &Arguments) -> Outcome {
        let targets = self.wanted_sides(arguments)?.into_iter().map(|side| side.target).collect();
        let target = pick_target(server, "On which target?", targets).await?;
        let column = self.results.targets.iter().position(|it| *it == target).unwrap_or(0);
        let present = Some(self.view.sides[column].clone()).filter(|side| {
            side.state(&server.state())
                .compiled
                .is_some_and(|compiled| side.kernels(&compiled).len() == 1)
        });
        let mut others = (0..self.results.rows.len()).filter(|&row| row != self.row);
        let before = present.or_else(|| others.find_map(|row| self.side(row, column)));
        let sides = before
            .zip(self.side(self.row, column))
            .ok_or_else(|| failed("There is nothing to compare this row with."))?;
        Ok(json!(views::show(server, vec![vec![sides.0, sides.1]], None).await?[0]))
    }

    fn wanted_sides(&self, arguments: &Arguments) -> Outcome<Vec<Side>> {
        let mut sides = self.sides();
        sides.retain(|side| {
            arguments.target.as_deref().is_none_or(|it| it == "all" || it == side.target.name())
        });
        if sides.is_empty() { Err(failed("This row has no code.")) } else { Ok(sides) }
    }

    fn side(&self, row: usize, column: usize) -> Option<Side> {
        let compiled = self.results.rows[row].code(column)?;
        let kernel = compiled.listing.kernels.first()?;
        Some(Side {
            selector: Selector::Name(kernel.base_name().to_owned()),
            instance: None,
            target: kernel.target.clone(),
            origin: Origin::Fixed(Fixed::of(self.label_of(row), compiled.clone())),
        })
    }

    fn label_of(&self, row: usize) -> String {
        let names = Vec::from_iter(self.results.names.iter().map(String::as_str));
        sweep::label(&names, &self.results.rows[row].values)
    }
}
