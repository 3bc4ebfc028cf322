//! What must hold for the readers of built files and of assembly, whatever the bytes.

use cuhip::artifact::{Artifact, Options};
use cuhip::listing::{self, Kernel, Launch, RenderOptions};

pub fn read_as_built_file(bytes: &[u8]) {
    let options = Options { fingerprints: bytes.len() % 2 == 1, ..Options::default() };
    let is_one_line = |text: &str| !text.contains(char::is_control);
    let artifact = match Artifact::from_bytes("input", bytes.to_vec(), options) {
        Ok(artifact) => artifact,
        Err(error) => {
            let message = error.to_string();
            return assert!(message.starts_with("input") && is_one_line(&message), "{message:?}");
        }
    };
    assert!(artifact.notes().iter().all(|note| is_one_line(note)));
    for entry in artifact.entries() {
        let Kernel { name, symbol, target, instructions, .. } = &entry.kernel;
        assert!(is_one_line(name) && is_one_line(symbol) && is_one_line(&entry.member));
        assert!(instructions.is_empty() && artifact.targets().contains(target));
        describe(&entry.kernel);
    }
}

pub fn read_as_assembly(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    listing::read_ptxas_report(&text);
    let Some(listing) = listing::read(&text) else { return };
    let kernels: Vec<&Kernel> = listing.all().collect();
    for kernel in &kernels {
        describe(kernel);
        assert!(kernel.labels.is_sorted_by_key(|label| label.before));
        assert!(kernel.labels.iter().all(|label| label.before <= kernel.instructions.len()));
        for instruction in &kernel.instructions {
            listing::explain(kernel.target.isa(), &instruction.text);
        }
    }
    let source = |_: &_| Some("line".to_owned());
    let options = RenderOptions { summary: true, source: Some(&source), ..<_>::default() };
    let rendered = listing::render(&kernels, &options);
    assert_eq!(rendered.text.matches('\n').count(), rendered.lines.len());
    let (first, last) = (kernels[0], kernels[kernels.len() - 1]);
    assert!(listing::compare(first, first).is_same());
    assert!(listing::compare(first, last).to_string().starts_with("--- "));
}

fn describe(kernel: &Kernel) {
    assert!(kernel.is_named(&kernel.symbol) || kernel.symbol.contains(' '));
    assert!(kernel.base_name().len() <= kernel.name.len());
    if let Some(occupancy) = kernel.occupancy(Launch::default()) {
        assert!(occupancy.percent <= 100, "{occupancy} with {}", kernel.resources);
    }
}
