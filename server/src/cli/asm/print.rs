//! Prints kernels as assembly, as a table, as JSON or as a picture.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::{Arguments, Format, Found};
use crate::listing::{
    self, Analysed, Analysis, Annotations, Hint, KernelReport, Launch, Place, Remarks,
    RenderOptions, Sources,
};
use crate::syntax::Source;
use crate::toolchain::{Cancel, CompilerPaths, Toolchains};
use crate::tuning;
use crate::tuning::picture::{self, Links, Subject};

/// A kernel with all that is known of its code.
struct Shown<'a> {
    found: &'a Found,
    remarks: &'a Remarks,
    code: Analysed<'a>,
    hints: Vec<Hint>,
}

pub(super) fn kernels(kernels: &[Found], arguments: &Arguments) -> anyhow::Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    match arguments.format {
        Format::Json if arguments.list => {
            json(&mut output, kernels.iter().map(|it| (it, None)), arguments)?
        }
        Format::Text if arguments.list => table(&mut output, kernels, arguments.launch())?,
        _ => with_code(&mut output, kernels, arguments)?,
    }
    Ok(output.flush()?)
}

/// A path is relative to the working folder if it lies below it.
pub(super) fn path_from_here() -> impl Fn(&Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    move |path| path.strip_prefix(&here).unwrap_or(path).display().to_string()
}

/// The files as they are on the disk.
pub(super) fn saved_sources() -> Sources<'static> {
    Sources::new(|path| Some(Arc::new(Source::new(crate::project::read(path).ok()?.0))))
}

fn with_code(
    output: &mut impl Write,
    found: &[Found],
    arguments: &Arguments,
) -> anyhow::Result<()> {
    let (toolchains, sources) = (Toolchains::discover(&CompilerPaths::default()), &saved_sources());
    let kernels = Vec::from_iter(found.iter().map(|found| &found.kernel));
    let remarks = tuning::remarks(&kernels, &toolchains, &Cancel::default());
    let analyses =
        kernels.iter().zip(&remarks).map(|(kernel, it)| Analysis::of(kernel, it, sources));
    let analyses = Vec::from_iter(analyses);
    let all = Vec::from_iter(
        kernels.iter().zip(&analyses).map(|(kernel, analysis)| Analysed { kernel, analysis }),
    );
    let shown = found.iter().zip(&remarks).zip(&all).map(|((found, remarks), &code)| Shown {
        found,
        remarks,
        code,
        hints: tuning::hints(code, &all, sources),
    });
    let shown = Vec::from_iter(shown);
    match arguments.format {
        Format::Json => json(output, shown.iter().map(|it| (it.found, Some(it))), arguments)?,
        Format::Text => assembly(output, &shown, arguments.launch(), sources)?,
        Format::Html => {
            let launch = arguments.launch();
            let subjects = Vec::from_iter(shown.iter().map(|it| Subject {
                code: it.code,
                launch,
                hints: &it.hints,
            }));
            let title = arguments.file.display().to_string();
            writeln!(output, "{}", picture::html(&title, &subjects, sources, Links::WithinPage)?)?;
        }
    }
    Ok(())
}

fn json<'a>(
    output: &mut impl Write,
    kernels: impl Iterator<Item = (&'a Found, Option<&'a Shown<'a>>)>,
    arguments: &Arguments,
) -> std::io::Result<()> {
    #[derive(Serialize)]
    struct Object<'a> {
        #[serde(flatten)]
        kernel: KernelReport<'a>,
        #[serde(skip_serializing_if = "str::is_empty")]
        member: &'a str,
    }
    let show_path = path_from_here();
    output.write_all(b"[")?;
    for (index, (Found { kernel, member, .. }, shown)) in kernels.enumerate() {
        output.write_all(if index == 0 { b"" } else { b",\n " })?;
        let mut report = kernel.report(arguments.launch(), shown.is_some(), &show_path);
        if let Some(Shown { code, hints, remarks, .. }) = shown {
            report.add(*code, hints, &show_path);
            let names = arguments.live_registers.then(|| listing::live_registers(kernel, remarks));
            report.add_live_registers(names.flatten().unwrap_or_default());
        }
        serde_json::to_writer(&mut *output, &Object { kernel: report, member })?;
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

fn assembly(
    output: &mut impl Write,
    kernels: &[Shown],
    launch: Launch,
    sources: &Sources,
) -> std::io::Result<()> {
    let source = |place: &Place| sources.line(place);
    let options = RenderOptions { summary: true, launch, source: Some(&source), limit: None };
    for (index, Shown { found, code, hints, .. }) in kernels.iter().enumerate() {
        output.write_all(if index == 0 { b"" } else { b"\n" })?;
        if !found.member.is_empty() {
            let member = found.member.replace(char::is_control, " ");
            writeln!(output, "{} in {member}", code.kernel.target.isa().comment())?;
        }
        let annotations = Annotations { analysis: code.analysis, hints, is_for_editor: false };
        let (rendered, _) = listing::render_annotated(code.kernel, &options, annotations);
        output.write_all(rendered.text.as_bytes())?;
    }
    Ok(())
}
