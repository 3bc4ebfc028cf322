//! Connects a tower-lsp service to a pair of streams, in place of tower-lsp's own `Server`.
//!
//! That one ends at a malformed frame or a panic, goes on after `exit`, starts handlers out of
//! order, and stalls cancellation behind slow requests. Here each handler runs up to its first
//! await before the next message is looked at, so what it changes or reads before that await is
//! in the client's order. The rest of it runs as a task, with no limit on their number.

mod frames;
mod outbox;

use std::io::{Read, Write};
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

pub(super) use frames::SUBSTITUTE;
pub(super) use outbox::Outbox;

/// How long pending answers get once the input has ended, for a script that pipes requests in.
const GRACE: Duration = Duration::from_millis(500);

/// Why a session ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Orderly,
    /// LSP asks for exit status 1 here.
    ExitWithoutShutdown,
}

pub(super) struct Transport<R> {
    messages: frames::Frames<R>,
    pub(super) outbox: Outbox,
}

impl<R: Read> Transport<R> {
    pub(super) fn new(input: R, output: impl Write + Send + 'static) -> Transport<R> {
        Transport { messages: frames::Frames::new(input), outbox: Outbox::new(output) }
    }

    /// Serves until `exit` or the end of the input. It needs a thread to itself, as it blocks on the
    /// input: to hand each message over from another thread would add a tenth to a keystroke's time.
    pub(super) async fn serve<S: LanguageServer>(
        mut self,
        mut service: LspService<S>,
        socket: ClientSocket,
    ) -> Ending {
        let (mut requests_to_client, mut answers_of_client) = socket.split();
        let outbox = self.outbox.clone();
        tokio::spawn(async move {
            while let Some(request) = requests_to_client.next().await {
                // JSON-RPC has no null parameters, which tower-lsp writes for a request with none.
                outbox.post(&match (request.params(), request.id()) {
                    (Some(Value::Null), Some(id)) => {
                        Request::build(request.method().to_owned()).id(id.clone()).finish()
                    }
                    _ => request,
                });
            }
        });
        let mut pending = JoinSet::new();
        let mut was_shut_down = false;
        let mut ending = Ending::Orderly;
        for message in &mut self.messages {
            while pending.try_join_next().is_some() {}
            match classify(message) {
                Message::Call(request) if request.method() == "exit" => {
                    if !was_shut_down {
                        ending = Ending::ExitWithoutShutdown;
                    }
                    break;
                }
                Message::Call(request) => {
                    was_shut_down |= request.method() == "shutdown";
                    let mut call = Box::pin(call(&mut service, request, self.outbox.clone()));
                    if futures::poll!(&mut call).is_pending() {
                        pending.spawn(call);
                    }
                }
                Message::Answer(response) => {
                    // tower-lsp panics at an answer that nobody waits for any more.
                    _ = AssertUnwindSafe(answers_of_client.send(response)).catch_unwind().await;
                }
                Message::Broken(complaint) => self.outbox.post(&complaint),
            }
            // This renews tokio's budget, without which every await would be put off.
            tokio::task::yield_now().await;
        }
        _ = tokio::time::timeout(GRACE, async { while pending.join_next().await.is_some() {} })
            .await;
        _ = tokio::time::timeout(GRACE, self.outbox.drained()).await;
        ending
    }
}

enum Message {
    Call(Request),
    Answer(Response),
    Broken(Response),
}

fn classify(message: Result<Value, String>) -> Message {
    let mut message = match message {
        Ok(message) => message,
        Err(cause) => return Message::Broken(failure(Id::Null, ErrorCode::ParseError, cause)),
    };
    let id = Id::deserialize(&message["id"]).unwrap_or(Id::Null);
    if message.get("method").is_none() && id != Id::Null {
        // Clients leave out a null result, or send a null error beside a result.
        return Message::Answer(match message["error"].take() {
            Value::Null => Response::from_ok(id, message["result"].take()),
            error => failure(id, ErrorCode::InternalError, error["message"].as_str().unwrap_or("")),
        });
    }
    if message["method"] == "shutdown"
        && let Some(fields) = message.as_object_mut()
    {
        // tower-lsp refuses any parameters here, and clients send `null` or `{}`.
        fields.remove("params");
    }
    match serde_json::from_value::<Request>(message) {
        Ok(request) if !request.method().is_empty() => Message::Call(request),
        Ok(_) => Message::Broken(failure(id, ErrorCode::InvalidRequest, "there is no method")),
        Err(error) => Message::Broken(failure(id, ErrorCode::InvalidRequest, error.to_string())),
    }
}

/// Runs one handler, and sees to it that a request is answered whatever the handler does.
fn call<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    outbox: Outbox,
) -> impl Future<Output = ()> + Send + use<S> {
    let (id, method) = (request.id().cloned(), request.method().to_owned());
    let handler = AssertUnwindSafe(service.call(request)).catch_unwind();
    async move {
        let outcome = handler.await;
        let Some(id) = id else { return };
        outbox.post(&match outcome {
            Ok(Ok(Some(response))) => response,
            Ok(_) => failure(id, ErrorCode::MethodNotFound, format!("{method} is no request")),
            Err(_) => {
                let message = format!("cuhip failed in {method}; its log has the cause");
                failure(id, ErrorCode::InternalError, message)
            }
        });
    }
}

fn failure(id: Id, code: ErrorCode, message: impl Into<String>) -> Response {
    Response::from_error(id, Error { code, message: message.into().into(), data: None })
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tower_lsp::jsonrpc::Result;
    use tower_lsp::lsp_types::{InitializeParams, InitializeResult, InitializedParams};

    use super::*;

    struct Panicky;

    #[tower_lsp::async_trait]
    impl LanguageServer for Panicky {
        async fn initialize(&self, _: InitializeParams) -> Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn initialized(&self, _: InitializedParams) {
            panic!("in a notification");
        }

        async fn shutdown(&self) -> Result<()> {
            Ok(())
        }
    }

    impl Panicky {
        async fn panic_late(&self) -> Result<()> {
            tokio::task::yield_now().await;
            panic!("after an await");
        }
    }

    #[tokio::test]
    async fn a_panic_fails_one_request_and_the_session_goes_on() {
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}),
            json!({"jsonrpc": "2.0", "method": "initialized", "params": {}}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "panic"}),
            json!({"jsonrpc": "2.0", "id": 3, "method": "shutdown", "params": null}),
        ];
        let frame = |body: String| format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let input: String = messages.iter().map(|message| frame(message.to_string())).collect();
        let (answers, output) = std::io::pipe().unwrap();
        let (service, socket) =
            LspService::build(|_| Panicky).custom_method("panic", Panicky::panic_late).finish();
        Transport::new(std::io::Cursor::new(input), output).serve(service, socket).await;

        let mut answers: Vec<Value> = frames::Frames::new(answers).flatten().take(3).collect();
        answers.sort_by_key(|answer| answer["id"].as_u64());
        assert_eq!(answers[1]["error"]["code"], -32603);
        assert_eq!(answers[2], json!({"jsonrpc": "2.0", "id": 3, "result": null}));
    }
}
