//! A buffer past a limit gets one diagnostic and no port, and the server goes on.
#![cfg(unix)]

use serde_json::json;

use super::client::Setup;
use super::{SAXPY, assert_has};
use crate::limits::{capped, excessive};

#[test]
fn a_buffer_past_a_limit_is_refused_until_it_is_below_it() {
    let mut client = Setup::new(&[]).start_as(capped());
    for (index, (text, limit)) in excessive().into_iter().enumerate() {
        let name = format!("{index}.cu");
        client.open_text(&name, "cuda", &text);
        let found = client.diagnostics(&name);
        assert_eq!((found.len(), &found[0]["code"]), (1, &json!("past-limit")), "{limit}");
        assert_has(found[0]["message"].as_str().unwrap(), &[limit]);

        let port = json!({"command": "cuhip.portFile", "arguments": [{"uri": client.uri(&name)}]});
        assert_has(&client.refusal("workspace/executeCommand", port), &[limit]);

        client.splice(&name, 0..text.len(), SAXPY);
        assert!(client.diagnostics(&name).iter().all(|found| found["code"] != "past-limit"));
        assert_has(&client.hover(&name, "cudaFree"), &["hipFree"]);
        client.close(&name);
    }
}
