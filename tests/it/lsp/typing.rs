//! Keystrokes inside a function, which are checked without the rest of their file.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use super::SAXPY;
use super::client::{Client, Setup};

fn open(text: &str) -> Client {
    let mut client = Setup::new(&[]).start();
    client.open_text("a.cu", "cuda", text);
    client.diagnostics("a.cu");
    client
}

fn has(diagnostics: &[Value], rule: &str) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic["code"] == rule)
}

#[test]
fn each_key_has_the_diagnostics_of_a_fresh_open() {
    const KEYS: [&str; 8] = [" ", "\n", "\r\n\t", "/* é😀 */", "a;", "cudaFree(0);", "{}", "n++;"];
    let (mut client, mut fresh) = (open(SAXPY), open(""));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let without_folder = |client: &mut Client| {
        Value::from(client.diagnostics("a.cu")).to_string().replace(&client.uri(""), "")
    };
    for _ in 0..150 {
        let text = client.text("a.cu");
        let places = Vec::from_iter(text.match_indices([';', '{']).map(|(at, _)| at + 1));
        let at = places[random.random_range(0..places.len())];
        let key = KEYS[random.random_range(0..KEYS.len())];
        // The key is typed twice, and one of the two is taken back.
        for (bytes, new) in [(at..at, key), (at..at, key), (at..at + key.len(), "")] {
            client.splice("a.cu", bytes, new);
            fresh.splice("a.cu", 0..fresh.text("a.cu").len(), &client.text("a.cu"));
            assert_eq!(without_folder(&mut client), without_folder(&mut fresh));
        }
    }
}

#[test]
fn a_finding_that_needs_a_macro_from_outside_the_function_comes_with_its_key() {
    let mut client = open("#define N 99000\nvoid f() {\n  k<<<1, 64, (1)>>>();\n}\n");
    client.replace("a.cu", "(1)", "(N)");
    assert!(has(&client.diagnostics("a.cu"), "shared-memory-limit"));
}

#[test]
fn a_finding_in_another_function_comes_once_typing_pauses() {
    let text = "struct S {\n  float a[1];\n};\nvoid f() {\n  k<<<1, 64, sizeof(S)>>>();\n}\n";
    let mut client = open(text);
    assert!(!has(&client.diagnostics("a.cu"), "shared-memory-limit"));
    client.replace("a.cu", "[1]", "[20000]");
    client.diagnostics_when(0, "a.cu", |all| has(all, "shared-memory-limit"));
}

#[test]
fn a_request_between_keys_sees_the_last_one() {
    let mut client = open(SAXPY);
    for _ in 0..3 {
        client.replace("a.cu", "float *x;", "float *x;\n");
        client.diagnostics("a.cu");
    }
    assert!(client.hover("a.cu", "cudaFree").contains("hipFree"));
}
