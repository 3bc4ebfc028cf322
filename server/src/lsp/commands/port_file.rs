//! `cuhip.portFile`: ports the file in one undo step, offers to take its headers along, and says
//! what is left.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::{MessageType, ProgressToken};

use super::port_headers::{self, Headers};
use super::source_port::SourcePort;
use super::{Arguments, Outcome, Stop, failed, judging, no_gpu_code, port_workspace};
use crate::lsp::documents::{Snapshot, file_name};
use crate::lsp::misreading::Misreading;
use crate::lsp::server::{Server, in_background};
use crate::wording::count;

pub(in crate::lsp) async fn run(
    server: &Arc<Server>,
    arguments: Arguments,
    token: Option<ProgressToken>,
) -> Outcome {
    let (snapshot, _) = server.settled_source(arguments.uri()?).await?.ok_or_else(no_gpu_code)?;
    if snapshot.build_file.is_some() {
        return port_workspace::run_on_build_file(server, arguments, token, &snapshot.path).await;
    }
    let judged = judging::of_file(server, &snapshot, &arguments, token).await?;
    let judged = Arc::new(judged.unwrap_or_default());
    let (shared, own, known) = (server.clone(), snapshot.clone(), judged.clone());
    let (port, misreading, headers) = in_background(move || {
        let misreading = own.misreading();
        let port = match misreading {
            Some(misreading) => SourcePort::of_misread(&own, misreading, &known)?,
            None => SourcePort::of_buffer(&shared, &own, &known)?,
        };
        Outcome::Ok((port, misreading, Headers::of(&own, &known)))
    })
    .await??;
    if let Some(misreading) = misreading.filter(|_| port.is_on_disk()) {
        require_consent(server, &snapshot, misreading, arguments.on_disk).await?;
    }
    let (name, mut left, is_on_disk) = (file_name(&snapshot.path), port.left, port.is_on_disk());
    let has_changed = port.carry_out(server).await?;

    let outcome = match (has_changed, is_on_disk) {
        (false, _) => format!("{name} has nothing to port."),
        (true, false) => format!("Ported {name}."),
        (true, true) => format!("Ported {name} on the disk."),
    };
    let takes_headers = match (headers.question(), arguments.headers) {
        (None, _) => false,
        (Some(_), Some(answer)) => answer,
        (Some(question), None) => {
            let (question, buttons) = (format!("{outcome} {question}"), headers.buttons());
            server.editor.ask(&question, &buttons).await == Ok(Some(0))
        }
    };
    let mut sentences = vec![outcome];
    if takes_headers {
        let ported = port_headers::port(server, &snapshot.project, &headers, &judged).await?;
        sentences.extend(ported.sentences);
        left += ported.left;
    }
    sentences.extend(headers.remark_on_outsiders());
    let repairs =
        judged.repairs.distinct().filter(|it| takes_headers || it.path == snapshot.path).count();
    sentences.extend(
        (repairs > 0)
            .then(|| format!("Made {} for errors that hipcc reported.", count(repairs, "repair"))),
    );
    sentences.extend((left > 0).then(|| format!("Left for you: {}.", count(left, "warning"))));
    // A port of the buffer that leaves nothing shows for itself.
    if sentences.len() > 1 || !has_changed || is_on_disk {
        server.editor.show(MessageType::INFO, sentences.join(" "));
    }
    Ok(json!(has_changed || takes_headers))
}

async fn require_consent(
    server: &Server,
    snapshot: &Snapshot,
    misreading: Misreading,
    given: Option<bool>,
) -> Outcome<()> {
    let (name, subject) = (file_name(&snapshot.path), misreading.subject());
    let remark = format!("Saving {name} from the editor would change {subject} of the file.");
    let agrees = match given {
        Some(answer) => answer,
        None => port_workspace::agrees_to_write(server, &remark).await.map_err(|_| {
            failed(format!(r#"{remark} To port it on the disk, run this with "onDisk": true."#))
        })?,
    };
    if agrees { Ok(()) } else { Err(Stop::Dismissed) }
}
