//! `cuhip.instantiate`: compiles a kernel template with arguments that the user gives.

use std::sync::Arc;

use serde_json::json;

use super::focus::Focus;
use super::{Arguments, Outcome, Stop, failed, no_gpu_code};
use crate::lsp::extensions::PickItem;
use crate::lsp::scheduler::Trigger;
use crate::lsp::server::Server;
use crate::syntax::{Run, Source};
use crate::text::Span;

/// A type, a number and a truth value for each guess that a client with no text prompt is offered.
const GUESSES: [(&str, &str, &str); 6] = [
    ("float", "256", "true"),
    ("float", "16", "false"),
    ("double", "256", "true"),
    ("double", "16", "false"),
    ("int", "32", "true"),
    ("int", "4", "false"),
];

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let (key, _) = focus.source(server)?;
    let (source, given) = {
        let state = server.state();
        let document = state.sources.get(key).ok_or_else(no_gpu_code)?;
        (
            document.source.clone().ok_or_else(no_gpu_code)?,
            document.build.choices.instantiate.clone(),
        )
    };
    let template = focus.selector.definition(&source);
    let template = template.and_then(|kernel| Some((kernel, kernel.template_parameters?)));
    let (kernel, parameters) = template.ok_or_else(|| {
        failed(format!("{} is not a kernel template in this file.", focus.selector.label()))
    })?;
    let prefix = format!("{}<", kernel.qualified_name);
    let earlier = given.iter().find_map(|given| given.strip_prefix(&prefix)?.strip_suffix('>'));

    let chosen = match arguments.arguments {
        Some(chosen) => chosen,
        None => {
            ask(server, &source, &kernel.name, parameters, earlier).await.ok_or(Stop::Dismissed)?
        }
    };
    let chosen = chosen.trim();
    let chosen = chosen.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(chosen);
    if chosen.contains(|character: char| character.is_control() || matches!(character, ';' | '#')) {
        return Err(failed("Give template arguments on one line, such as `float, 4`."));
    }
    let instance = (!chosen.is_empty()).then(|| format!("{prefix}{chosen}>"));
    let mut state = server.state();
    let choices = &mut state.sources.get_mut(key).ok_or_else(no_gpu_code)?.build.choices;
    choices.instantiate.retain(|given| !given.starts_with(&prefix));
    choices.instantiate.extend(instance.clone());
    choices.save(key.file());
    state.outdate(key, Trigger::Command);
    Ok(json!(instance))
}

/// An empty answer takes the earlier arguments back.
async fn ask(
    server: &Server,
    source: &Source,
    name: &str,
    parameters: Span,
    earlier: Option<&str>,
) -> Option<String> {
    let mut guesses = guesses(source, parameters);
    let title = format!("Arguments for {name}{}", &source.text()[parameters]);
    if server.editor.abilities().extensions.prompts {
        let value = earlier.map_or_else(|| guesses.remove(0), str::to_owned);
        return server.editor.input(title, value).await;
    }
    let item = |guess: String| (PickItem::new(format!("<{guess}>"), ""), guess);
    let mut choices: Vec<_> = guesses.into_iter().map(item).collect();
    choices.push((PickItem::new("None", ""), String::new()));
    server.editor.pick(&title, choices).await
}

fn guesses(source: &Source, parameters: Span) -> Vec<String> {
    let inside = Span::new(parameters.start + 1, (parameters.end - 1).max(parameters.start + 1));
    let parameters = source.tokens_in(inside).split_at_commas();
    let mut guesses = Vec::new();
    for (a_type, number, truth) in GUESSES {
        let argument = |parameter: &Run| match parameter.text().split_once('=') {
            Some((_, default)) => default.trim().to_owned(),
            None if parameter.contains("typename") || parameter.contains("class") => {
                a_type.to_owned()
            }
            None if parameter.contains("bool") => truth.to_owned(),
            None => number.to_owned(),
        };
        let guess = parameters.iter().map(argument).collect::<Vec<_>>().join(", ");
        if !guesses.contains(&guess) {
            guesses.push(guess);
        }
    }
    guesses
}
