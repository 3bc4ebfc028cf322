//! The wait for a hover while the compilers run, against that while they do not.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{Bench, REST};
use crate::bench::client::{Client, has_assembly};
use crate::bench::samples::Definition;

const EDITS: usize = 5;
const QUIET_HOVERS: usize = 100;
/// Between two hovers. With none, the client would keep the compilers from running.
const GAP: Duration = Duration::from_millis(5);

pub(super) fn run(bench: &Bench) -> Result<()> {
    let mut client = bench.start_cuhip("edit")?;
    for sample in &bench.samples {
        client.open(&sample.path, &sample.text)?;
        if has_assembly(&client.settled_hover(sample.kernels[0].name)?) {
            let name = sample.path.file_name().unwrap_or_default().display();
            println!("\nA kernel's hover in {name}, by the clock");
            return compare(&mut client, sample.kernels[0]);
        }
        client.close()?;
    }
    bail!("no file compiled")
}

fn compare(client: &mut Client, kernel: Definition) -> Result<()> {
    let hover = |client: &mut Client| {
        std::thread::sleep(GAP);
        client.hover(kernel.name).map(|_| client.wait() * 1e3)
    };
    let (mut quiet, mut busy) = (Vec::new(), Vec::new());
    for edit in 0..EDITS {
        client.insert(kernel.body, &format!("if (blockIdx.x == {}) return;", 70_000 + edit))?;
        // The new status comes before the answer to any request.
        client.hover(kernel.name)?;
        while client.status == "compiling" {
            let has_compiler = client.process.has_children()?;
            busy.extend(Some(hover(client)?).filter(|_| has_compiler));
        }
        // The analyses run nvdisasm and both preprocessors once the listings are out.
        while client.process.seconds_at_rest(REST).and_then(|_| client.process.has_children())? {}
        for _ in 0..QUIET_HOVERS {
            ensure!(!client.process.has_children()?, "a compiler runs after the compile");
            quiet.push(hover(client)?);
        }
    }
    ensure!(!busy.is_empty(), "no hover met a compile");
    let [quiet, busy] = [("no compile", quiet), ("compiling", busy)].map(|(what, mut waits)| {
        waits.sort_by(f64::total_cmp);
        let [median, slow] = [50, 99].map(|percent| waits[waits.len() * percent / 100]);
        println!("  {what:<12}median {median:.2} ms, 99% within {slow:.2} ms, of {}", waits.len());
        median
    });
    println!("  compiling over no compile: {:.2}", busy / quiet);
    Ok(())
}
