//! A seeded storm of edits, requests and cancellations.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::SAXPY;
use super::client::{Client, Setup, offset};

const PIECES: [&str; 24] = [
    "",
    "",
    "\n",
    " ",
    "{",
    "}",
    "(",
    ")",
    ";",
    "\"",
    "/*",
    "*/",
    "//",
    "\\\n",
    "😀",
    "é",
    "<<<",
    ">>>",
    "cudaFree(p);",
    "hipStream_t s;",
    "\n#if 0\n",
    "\n#endif\n",
    "__global__ void k() {",
    "k<int><<<1, 32>>>(__shfl_sync(~0, x, 1));",
];

const METHODS: [&str; 5] = ["hover", "codeAction", "codeLens", "inlayHint", "definition"];

/// The text starts afresh after so many edits, before it has turned to noise.
const ROUND: usize = 50;

#[test]
fn ten_thousand_edits_leave_no_request_unanswered_no_stale_edit_and_no_memory() {
    let mut storm = Storm::new(Setup::new(&[]), 1);
    (0..2_000 / ROUND).for_each(|_| storm.round());
    let early = storm.megabytes();
    (0..8_000 / ROUND).for_each(|_| storm.round());
    // One version that is never freed takes ten times what this allows for each.
    assert!(storm.megabytes() < early + 16, "from {early} MB to {}", storm.megabytes());
    assert!(
        storm.renames > 20 && storm.overtaken > 20,
        "{} and {}",
        storm.renames,
        storm.overtaken
    );
    storm.ends_like_a_fresh_open();
}

#[test]
fn the_same_holds_with_compiles_to_start_and_cancel() {
    let mut storm = Storm::new(Setup::new(&[]).compiling(), 2);
    (0..4).for_each(|_| storm.round());
    storm.ends_like_a_fresh_open();
}

struct Storm {
    client: Client,
    random: TestRng,
    /// Counts, which show that the checks had something to look at.
    renames: usize,
    overtaken: usize,
}

/// A request, and the buffer as it was when it was sent.
struct Asked {
    id: u64,
    version: i64,
    text: String,
}

impl Storm {
    fn new(setup: Setup, seed: u8) -> Storm {
        let resolves = json!({"codeAction": {"resolveSupport": {"properties": ["edit"]}}});
        let setup = setup.plugin().capability("textDocument", resolves);
        let mut client = setup.option("inlay_hints", json!(true)).start();
        client.open_text("a.cu", "cuda", "");
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        Storm { client, random, renames: 0, overtaken: 0 }
    }

    fn round(&mut self) {
        self.client.log.clear();
        self.client.splice("a.cu", 0..self.client.text("a.cu").len(), SAXPY);
        let actions = self.client.actions("a.cu", "cuda|Free");
        let port = actions.into_iter().find(|action| action.get("data").is_some()).unwrap();
        let mut asked: Vec<Asked> = Vec::new();
        for _ in 0..ROUND {
            self.edit();
            if self.random.random_bool(0.4) {
                asked.push(self.ask());
            }
            let Some(last) = asked.last() else { continue };
            match self.random.random_range(0..16) {
                0..3 => self.client.notify("$/cancelRequest", json!({"id": last.id})),
                3..5 => _ = self.client.response(last.id),
                _ => {}
            }
        }
        asked.iter().for_each(|asked| self.check_answer(asked));
        let late = self.client.ask("codeAction/resolve", port);
        assert_eq!(self.client.response(late)["error"]["code"], -32801);
        let versions = self.client.log.iter().filter_map(|it| it["params"]["version"].as_i64());
        assert!(versions.is_sorted(), "diagnostics came out of order");
    }

    fn edit(&mut self) {
        let text = self.client.text("a.cu");
        let start = text.floor_char_boundary(self.random.random_range(0..=text.len()));
        let end = text.floor_char_boundary(start + self.random.random_range(0..4));
        self.client.splice("a.cu", start..end, PIECES[self.random.random_range(0..PIECES.len())]);
    }

    fn ask(&mut self) -> Asked {
        let [from, to] = [(); 2].map(|()| {
            json!({"line": self.random.random_range(0..30), "character": self.random.random_range(0..40)})
        });
        let mut params = self.client.document("a.cu");
        params["range"] = json!({"start": from, "end": to});
        (params["position"], params["context"]) = (from, json!({"diagnostics": []}));
        let method = METHODS[self.random.random_range(0..METHODS.len())];
        let id = self.client.ask(&format!("textDocument/{method}"), params);
        Asked { id, version: self.client.version("a.cu"), text: self.client.text("a.cu") }
    }

    fn check_answer(&mut self, asked: &Asked) {
        let response = self.client.response(asked.id);
        let code = response["error"]["code"].as_i64();
        // Cancelled, or overtaken by an edit; never a panic.
        assert!(matches!(code, None | Some(-32800 | -32801)), "{response}");
        self.overtaken += usize::from(code.is_some());
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let actions = list(&response["result"]);
        let changes = actions.iter().flat_map(|action| list(&action["edit"]["documentChanges"]));
        for change in changes.filter(|it| it["textDocument"]["uri"] == self.client.uri("a.cu")) {
            assert_eq!(change["textDocument"]["version"], asked.version);
            for edit in list(&change["edits"]).iter().filter(|edit| edit["newText"] == "hipFree") {
                let [start, end] =
                    ["start", "end"].map(|end| offset(&asked.text, &edit["range"][end]));
                assert_eq!(&asked.text[start..end], "cudaFree");
                self.renames += 1;
            }
        }
    }

    /// The memory that the server has written to. Only Linux tells it.
    fn megabytes(&self) -> u64 {
        if !cfg!(target_os = "linux") {
            return 0;
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.client.process_id()));
        let status = status.unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1000
    }

    fn ends_like_a_fresh_open(self) {
        let (mut client, mut fresh) = (self.client, Setup::new(&[]).start());
        fresh.open_text("a.cu", "cuda", &client.text("a.cu"));
        client.configure(json!({"targets": []}));
        let expected =
            json!(fresh.diagnostics("a.cu")).to_string().replace(&fresh.uri(""), &client.uri(""));
        client.diagnostics_when(0, "a.cu", |all| serde_json::to_string(all).unwrap() == expected);
    }
}
