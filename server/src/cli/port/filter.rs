//! `cuhip port -`: standard input to standard output.

use std::io::{Read, Write};
use std::sync::Arc;

use anyhow::Context;

use super::summary;
use crate::cli::Outcome;
use crate::cli::selection::{PortingFor, warn_of_flags};
use crate::compat;
use crate::port::{self, Left, Options};
use crate::project::{Form, Project, ReadError};
use crate::syntax::{Dialect, Source};
use crate::text::{Edit, Span, apply, decode, line_ending};

pub(super) fn run(porting_for: &PortingFor, options: &Options) -> anyhow::Result<Outcome> {
    let mut bytes = Vec::new();
    std::io::stdin().take(Source::LARGEST as u64 + 1).read_to_end(&mut bytes)?;
    let decoded = if bytes.len() > Source::LARGEST {
        Err(ReadError::TooLarge)
    } else {
        decode(&bytes).map_err(ReadError::from)
    };
    let (text, encoding) = decoded.context("cannot port standard input")?;
    let source = Arc::new(Source::new(text));

    // The text is ported by itself: no folder's files choose its warp strategy or hold its header.
    let here = std::env::current_dir()?;
    let path = here.join(if is_whole_file(&source) { "<stdin>.cu" } else { "<stdin>" });
    let project = porting_for
        .project(&Project::root_of(&here))?
        .within(path.clone())
        .with_header_in(path.clone(), true);
    project.set_buffer(&path, source.clone());
    let ported = port::file(&project, &path, &source, options);
    warn_of_flags(&project);

    let mut text = apply(source.text(), &ported.changes.edits);
    if let Some(header) = ported.changes.header(&project, &path) {
        text = with_header_inline(text, &header.text);
    }

    let left = ported.left.into_iter().map(|finding| {
        let line = source.lines().line_of(finding.span.start) + 1;
        Left { path: "<stdin>".into(), old_line: line, new_line: line, finding }
    });
    let left: Vec<Left> = left.collect();
    super::refuse_what_is_past_a_limit(&left)?;
    std::io::stdout().write_all(&encoding.encode(&text))?;
    if Form::of(&project, &path, options) == Form::Extension {
        eprint!("{}", summary::OF_EXTENSION);
    }
    eprint!("{}", summary::left(&left, summary::Written::Diff, options.to));
    Ok(Outcome::Done)
}

/// An editor also sends a few selected lines through a filter, and they must get no include.
fn is_whole_file(source: &Source) -> bool {
    source.dialect() != Dialect::Plain
        && (!source.includes().is_empty()
            || source.mentions("__global__")
            || source.mentions("__device__"))
}

/// A filter has no second file to write, so the header stands in place of its include.
fn with_header_inline(text: String, header: &str) -> String {
    let source = Source::new(text);
    let include =
        source.includes().iter().find(|include| include.path.ends_with(compat::FILE_NAME));
    let edit = include.map(|include| {
        let header =
            header.trim_end().replace('\n', line_ending(source.text(), include.span.start));
        Edit::replace(Span::new(include.span.start, include.path_span.end), header)
    });
    apply(source.text(), edit.as_slice())
}
