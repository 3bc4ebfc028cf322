//! Lists the kernels of assembly that is text: PTX, AMD's `.s`, and what a disassembler printed.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::error::Cause;
use super::images::{Listed, Module};
use super::{Format, Found, Options, printable, printed_resources};
use crate::listing::{self, Isa, Kernel, Listing, Target};

/// What starts the code for the next target, where a tool printed several in a row.
const MODULE_STARTS: [&str; 5] = [
    "\nFatbin elf code:",
    "\nFatbin ptx code:",
    "\n.version ",
    "\n\tcode for sm_",
    "__CLANG_OFFLOAD_BUNDLE____START__",
];

const ASSUMED_TARGET: &str = "the text names no target, so a common one is assumed";

/// Whether the first line that is no comment is one that C++ cannot start with.
pub(super) fn starts_as_assembly(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head);
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with("//")).unwrap_or_default();
    let starts = ["Fatbin ", "code for sm_", "Function : ", "/*0000*/", "# __CLANG_OFFLOAD_BUNDLE"];
    first.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        || first.ends_with("file format elf64-amdgpu")
        || starts.iter().any(|start| first.starts_with(start))
}

pub(super) fn list(
    image: &[u8],
    range: Range<usize>,
    stated: Option<&Target>,
    options: Options,
    listed: &mut Listed,
) -> Result<(), Cause> {
    // What a container holds is one module as its compiler wrote it, and there may be 100 MB.
    if let Some(target) = stated.filter(|target| target.isa() != Isa::Gcn) {
        let bytes = &image[range.clone()];
        memmem::find(bytes, b".version").ok_or(Cause::UnknownFormat)?;
        let outline = (!options.fingerprints).then(|| listing::ptx_outline(bytes));
        let text = String::from_utf8_lossy(outline.as_deref().unwrap_or(bytes));
        let listing = listing::read_ptx(&text, &target.with_isa(Isa::Ptx));
        listed.modules.push(module(listing, Format::EmbeddedPtx, range, options));
        return Ok(());
    }
    let whole = decode(&image[range.clone()]);
    // Text that has lost its line ends is for the recovery, which says so.
    if whole.trim_end_matches('\0').contains('\0') || whole.lines().any(has_lost_line_ends) {
        return Err(Cause::UnknownFormat);
    }
    let listings = read(&whole);
    if listings.is_empty() {
        return Err(if starts_as_assembly(whole.as_bytes()) {
            Cause::NoGpuCode
        } else {
            Cause::UnknownFormat
        });
    }
    for listing in listings {
        let (_, number) = listing.target.processor().split_at(3);
        let number = number.rsplit('_').next().unwrap_or(number);
        if !["sm_", "SM", "gfx"].iter().any(|prefix| whole.contains(&format!("{prefix}{number}"))) {
            listed.remarks.push((ASSUMED_TARGET, Some(listing.target.clone())));
        }
        listed.modules.push(module(listing, Format::Assembly, range.clone(), options));
    }
    if ends_early(&whole) {
        listed.damage = Some(Cause::Inconsistent("the text ends inside a function".into()));
    }
    Ok(())
}

/// Every module of a text, with its instructions.
pub(super) fn read(text: &str) -> Vec<Listing> {
    let starts = MODULE_STARTS.iter().flat_map(|start| text.match_indices(start));
    let mut starts: Vec<usize> = starts.map(|(at, _)| at).chain([0, text.len()]).collect();
    starts.sort_unstable();
    let mut listings = Vec::new();
    // cuobjdump prints the resources just before the line that starts the code.
    let mut previous = "";
    for part in starts.windows(2).map(|pair| &text[pair[0]..pair[1]]) {
        if let Some(mut listing) = listing::read(part).filter(|one| !one.kernels.is_empty()) {
            if listing.target.isa() == Isa::Sass {
                let printed = printed_resources::read([previous, part], &listing.target);
                for kernel in &mut listing.kernels {
                    kernel.resources = printed.get(&*kernel.symbol).copied().unwrap_or_default();
                }
            }
            listings.push(listing);
            previous = "";
        } else {
            previous = part;
        }
    }
    listings
}

/// A shell on Windows saves a tool's output as UTF-16.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(super) fn module(
    listing: Listing,
    format: Format,
    range: Range<usize>,
    options: Options,
) -> Module {
    let found = |kernel: Kernel| {
        let mut found = Found::new(kernel.symbol.as_bytes(), &kernel.target);
        found.fingerprint = options.fingerprints.then(|| kernel.fingerprint());
        found.kernel.name = printable(kernel.name.as_bytes());
        found.kernel.resources = kernel.resources;
        found
    };
    let kernels = listing.kernels.into_iter().map(found).collect();
    Module { format, target: listing.target, range, kernels }
}

fn has_lost_line_ends(line: &str) -> bool {
    line.len() > 200 && line.contains(".version ") && line.contains(".entry ")
}

fn ends_early(text: &str) -> bool {
    let is_open = |start: &str, end: &str| text.rfind(start) > text.rfind(end);
    let code = || text.lines().filter_map(|line| line.split("//").next());
    let count = |brace: char| code().map(|line| line.matches(brace).count()).sum::<usize>();
    is_open("; -- Begin function", "; -- End function")
        || is_open("\t.amdgpu_metadata", ".end_amdgpu_metadata")
        || text.contains(".entry ") && (count('{') > count('}') || is_open(".entry ", "}"))
}
