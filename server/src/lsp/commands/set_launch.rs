//! `cuhip.setLaunch`: takes a kernel's block size and dynamic shared memory from the user.

use std::sync::Arc;

use serde_json::Value;

use super::focus::Focus;
use super::{Arguments, Outcome, Stop, failed, no_gpu_code};
use crate::listing::Launch;
use crate::lsp::extensions::PickItem;
use crate::lsp::kernels::Shape;
use crate::lsp::scheduler::Trigger;
use crate::lsp::server::Server;

const MOST_THREADS: u32 = 1024;

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let (key, _) = focus.source(server)?;
    let name = focus.selector.label();
    let answer = match arguments.arguments {
        Some(answer) => answer,
        None => ask(server, name).await.ok_or(Stop::Dismissed)?,
    };
    let launch = read(&answer)?;
    let mut state = server.state();
    let choices = &mut state.sources.get_mut(key).ok_or_else(no_gpu_code)?.build.choices;
    // Taking a launch back must not depend on where the cursor was when it was given.
    choices.launches.retain(|(other, _)| match launch {
        Some(_) => *other != focus.selector,
        None => other.label().rsplit("::").next() != name.rsplit("::").next(),
    });
    let shape = launch.map(|launch| Shape { launch, may_share_more: false });
    choices.launches.extend(shape.map(|shape| (focus.selector.clone(), shape)));
    choices.save(key.file());
    state.outdate(key, Trigger::Command);
    Ok(Value::Null)
}

async fn ask(server: &Server, name: &str) -> Option<String> {
    if server.editor.abilities().extensions.prompts {
        let title = format!(
            "Block size and dynamic shared bytes for {name}; leave empty for the code's own"
        );
        return server.editor.input(title, "256, 0".to_owned()).await;
    }
    let sizes = ["64", "128", "256", "512", "1024"].map(|size| (format!("{size} threads"), size));
    let choices = sizes.into_iter().chain([("As in the code".to_owned(), "")]);
    let choices = choices.map(|(label, size)| (PickItem::new(label, ""), size.to_owned()));
    server.editor.pick(&format!("Block size for {name}"), choices.collect()).await
}

/// `None` for an empty answer.
fn read(answer: &str) -> Outcome<Option<Launch>> {
    let words = answer.split([',', ' ']).filter(|word| !word.is_empty());
    let (threads, dynamic_shared_bytes) = match words
        .map(str::parse)
        .collect::<Result<Vec<u32>, _>>()
        .as_deref()
    {
        Ok([]) => return Ok(None),
        Ok(&[threads @ 1..=MOST_THREADS]) => (threads, 0),
        Ok(&[threads @ 1..=MOST_THREADS, bytes]) => (threads, bytes),
        _ => {
            return Err(failed(format!(
                "Give 1 to {MOST_THREADS} threads, and then any bytes of dynamic shared memory, \
                 such as `128, 4096`."
            )));
        }
    };
    Ok(Some(Launch { block_size: Some(threads), dynamic_shared_bytes }))
}
