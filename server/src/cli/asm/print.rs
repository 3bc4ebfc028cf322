//! Prints kernels as assembly, as a table or as JSON.

use std::cell::RefCell;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Arguments, Format, Found};
use crate::listing::{self, KernelReport, Launch, Place, RenderOptions};
use crate::text::LineIndex;

pub(super) fn kernels(kernels: &[Found], arguments: &Arguments) -> anyhow::Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    match arguments.format {
        Format::Json => json(&mut output, kernels, arguments)?,
        Format::Text if arguments.list => table(&mut output, kernels, arguments.launch())?,
        Format::Text => assembly(&mut output, kernels, arguments.launch())?,
    }
    Ok(output.flush()?)
}

fn json(output: &mut impl Write, kernels: &[Found], arguments: &Arguments) -> std::io::Result<()> {
    #[derive(Serialize)]
    struct Object<'a> {
        #[serde(flatten)]
        kernel: KernelReport<'a>,
        #[serde(skip_serializing_if = "str::is_empty")]
        member: &'a str,
    }
    let here = std::env::current_dir().unwrap_or_default();
    let show_path = |path: &Path| path.strip_prefix(&here).unwrap_or(path).display().to_string();
    output.write_all(b"[")?;
    for (index, Found { kernel, member, .. }) in kernels.iter().enumerate() {
        output.write_all(if index == 0 { b"" } else { b",\n " })?;
        let kernel = kernel.report(arguments.launch(), !arguments.list, &show_path);
        serde_json::to_writer(&mut *output, &Object { kernel, member })?;
    }
    output.write_all(b"]\n")
}

/// The name comes last, as a template's can be longer than any screen.
fn table(output: &mut impl Write, kernels: &[Found], launch: Launch) -> std::io::Result<()> {
    const HEADINGS: [&str; 9] = [
        "target",
        "registers",
        "SGPRs",
        "shared",
        "stack",
        "spills",
        "occupancy",
        "member",
        "kernel",
    ];
    let row = |Found { kernel, member, .. }: &Found| {
        let used = &kernel.resources;
        let show = |count: Option<u32>| count.map(|count| count.to_string()).unwrap_or_default();
        [
            kernel.target.to_string(),
            show(used.registers.or(used.vgprs)),
            show(used.sgprs),
            show(used.shared_bytes),
            show(used.stack_bytes),
            match used.spill_store_bytes {
                Some(bytes @ 1..) => format!("{bytes} B"),
                bytes => show(bytes.or(used.spilled_registers())),
            },
            kernel.occupancy(launch).map(|it| format!("{}%", it.percent)).unwrap_or_default(),
            member.replace(char::is_control, " "),
            kernel.name.replace(char::is_control, " "),
        ]
    };
    let rows: Vec<_> = kernels.iter().map(row).collect();
    let widths: [usize; 9] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.max(HEADINGS[column].len()) }
    });
    for row in [HEADINGS.map(str::to_owned)].iter().filter(|_| !rows.is_empty()).chain(&rows) {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate().filter(|it| it.1.1 > 0) {
            let cell = if cell.is_empty() { "-" } else { cell };
            match HEADINGS[column] {
                "kernel" => writeln!(output, "{cell}")?,
                "target" | "member" => write!(output, "{cell:<width$}  ")?,
                _ => write!(output, "{cell:>width$}  ")?,
            }
        }
    }
    Ok(())
}

fn assembly(output: &mut impl Write, kernels: &[Found], launch: Launch) -> std::io::Result<()> {
    type Text = Option<(LineIndex, String)>;
    let files: RefCell<FxHashMap<Arc<Path>, Text>> = RefCell::default();
    let source = |place: &Place| {
        let mut files = files.borrow_mut();
        let file = files.entry(place.file.clone()).or_insert_with(|| {
            let (text, _) = crate::project::read(&place.file).ok()?;
            Some((LineIndex::new(&text), text))
        });
        let (lines, text) = file.as_ref()?;
        Some(text.as_str()[lines.span((place.line as usize).checked_sub(1)?)].to_owned())
    };
    let options = RenderOptions { summary: true, launch, source: Some(&source), limit: None };
    for (index, Found { kernel, member, .. }) in kernels.iter().enumerate() {
        output.write_all(if index == 0 { b"" } else { b"\n" })?;
        if !member.is_empty() {
            let member = member.replace(char::is_control, " ");
            writeln!(output, "{} in {member}", kernel.target.isa().comment())?;
        }
        output.write_all(listing::render(&[kernel], &options).text.as_bytes())?;
    }
    Ok(())
}
