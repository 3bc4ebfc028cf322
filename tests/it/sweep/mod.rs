//! Compares every device function and every enumerator of CUDA's with what it becomes on ROCm 7.
//! docs/device-functions.md has the method, and the tables that these tests write.

mod enumerations;
mod functions;
mod prototypes;
mod values;

use std::path::Path;

fn is_updating() -> bool {
    std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always")
}

/// Holds the part of the manual between two comments of this name against the text.
fn keep_in_manual(part: &str, text: &str) {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/device-functions.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (start, end) = (format!("<!-- {part} -->\n\n"), format!("\n<!-- end of {part} -->"));
    let (before, rest) = page.split_once(&start).unwrap();
    let (old, after) = rest.split_once(&end).unwrap();
    match is_updating() {
        true => std::fs::write(path, [before, &start, text, &end, after].concat()).unwrap(),
        false => assert_eq!(old, text, "set INSTA_UPDATE=always to write the manual again"),
    }
}
