//! Keeps a file's leading includes as a precompiled header, which saves most of an edit's compile.
//!
//! Clang misses a change of the same size within one second, so cuhip checks the header's inputs
//! itself. Whenever the header cannot be built or used, the plain compile decides.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::preamble::{self, Split};
use super::{Clang, Inputs, PREAMBLE};
use crate::listing::Listing;
use crate::syntax::Source;
use crate::toolchain::cache::Key;
use crate::toolchain::dependencies::Dependencies;
use crate::toolchain::inputs::{as_text, entry_file};
use crate::toolchain::job::Job;
use crate::toolchain::{Compilation, CompileError, Diagnostic, Early, Failure, Stamp, files};
use crate::unit::Unit;

#[derive(Serialize, Deserialize)]
enum State {
    /// It was compiled once, by a command that may never be run again.
    Seen,
    /// The plain compile worked where this did not.
    Unusable(SystemTime),
    Built(Box<Header>),
}

#[derive(Serialize, Deserialize)]
struct Header {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// Where its entry file was. Clang wants to find that again.
    entry_path: PathBuf,
    unit_files: Vec<(PathBuf, Key)>,
    dependencies: Dependencies,
}

type Compiled = Result<(Listing, Dependencies), Failure>;

/// How long a failure to use a header is remembered. Its cause may pass, as a full disk does.
const RETRY_AFTER: Duration = Duration::from_secs(3600);

/// A header takes some 10 MB. A cache that could not keep it would have it built for every edit.
const SMALLEST_USEFUL_CACHE: u64 = 32 << 20;

pub(super) fn compile(clang: &Clang, early: Early) -> Compiled {
    let cache = clang.compilation.cache;
    let (split, key) = choose_split(clang);
    let header = match cache.get(&key) {
        Some(State::Built(header)) if header.still_holds(clang) => Ok(header),
        Some(State::Unusable(since)) if since.elapsed().is_ok_and(|age| age < RETRY_AFTER) => {
            return clang.compile_plainly(early);
        }
        _ if cache.most_bytes() < SMALLEST_USEFUL_CACHE => return clang.compile_plainly(early),
        None if !clang.compilation.expects_edits || cache.check_writable().is_err() => {
            cache.put(&key, &State::Seen);
            return clang.compile_plainly(early);
        }
        outdated => {
            if let Some(State::Built(header)) = outdated {
                let _ = std::fs::remove_file(header.path);
            }
            build(clang, &split, &key)
        }
    };
    let was_built = header.is_ok();
    match header.and_then(|header| compile_with(clang, &split, *header, early)) {
        Err(failure @ Failure::Rejected { .. })
            if was_built && !blames_the_header(failure.errors()) =>
        {
            Err(failure)
        }
        Err(Failure::Rejected { .. } | Failure::Other(CompileError::Failed(_))) => {
            let compiled = clang.compile_plainly(early)?;
            // Another process may have removed a good header, which is then worth building again.
            let is_gone = |state| matches!(state, State::Built(header) if !header.path.exists());
            if !cache.get(&key).is_some_and(is_gone) {
                cache.put(&key, &State::Unusable(SystemTime::now()));
            }
            Ok(compiled)
        }
        result => result,
    }
}

/// While one of the project's headers is being edited, a preamble that holds it would be built for
/// every edit. So it stops before them, until two compiles have found them the same.
fn choose_split(clang: &Clang) -> (Split, Key) {
    let Compilation { request, cache, plan, .. } = *clang.compilation;
    let (main, headers) = (request.unit.main(), &request.unit.files[1..]);
    let source = Source::new(main.text.to_string());
    let keyed = |split: Split| {
        let key = Key::of(("header", &plan.key, request.settings(), &main.path, &split.preamble));
        (split, key)
    };
    let (whole, key) = keyed(preamble::split(&source, &|_| false));
    let is_outdated =
        |state| matches!(state, State::Built(header) if !header.has_texts_of(request.unit));
    let texts = Key::of(("texts", &key, Vec::from_iter(headers.iter().map(|file| &file.text))));
    if !cache.get(&key).is_some_and(is_outdated) || cache.contains(&texts) {
        return (whole, key);
    }
    cache.put(&texts, &());
    let is_own =
        |path: &str| headers.iter().any(|it| it.path.file_name() == Path::new(path).file_name());
    keyed(preamble::split(&source, &is_own))
}

fn build(clang: &Clang, split: &Split, key: &Key) -> Result<Box<Header>, Failure> {
    // Its own job gives the entry file a path that no later compile uses for another.
    let job = &Job::new(clang.compilation.job.cancel(), clang.compilation.timeout)?;
    let compilation = Compilation { job, ..*clang.compilation };
    let (clang, request) = (&Clang::new(&compilation), compilation.request);
    let preamble = preamble_path(clang);
    let flags = ["-emit-pch", "-fpch-instantiate-templates", "-fno-pch-timestamp"];
    clang.run(Inputs {
        entry: entry_file(as_text(&preamble)?, &[])?,
        overrides: vec![(&preamble, &split.preamble)],
        flags: flags.map(str::to_owned).to_vec(),
    })?;
    let mut dependencies = Dependencies::default();
    let used = clang.files.record(job, &mut dependencies)?;
    let unusable = || Failure::from(CompileError::Failed("the preamble cannot be kept".to_owned()));
    // A header that includes the file again would take its text into the preamble.
    if used.contains(&0) {
        return Err(unusable());
    }
    let cache = clang.compilation.cache;
    let path = cache.attach(key, &job.folder().join("main.s")).ok_or_else(unusable)?;
    let used = used.into_iter().map(|index| &request.unit.files[index]);
    let state = State::Built(Box::new(Header {
        stamp: Stamp::of(&path),
        path,
        entry_path: job.folder().join("main.hip"),
        unit_files: used.map(|file| (file.path.clone(), Key::of(&file.text))).collect(),
        dependencies,
    }));
    cache.put(key, &state);
    let State::Built(header) = state else { return Err(unusable()) };
    Ok(header)
}

fn compile_with(clang: &Clang, split: &Split, header: Header, early: Early) -> Compiled {
    let (request, job) = (clang.compilation.request, clang.compilation.job);
    // A wrapper's container may see nothing but the job's folder.
    let mut path = header.path.clone();
    if clang.compilation.compiler.is_wrapper() {
        path = job.folder().join("preamble.pch");
        std::fs::copy(&header.path, &path)?;
    }
    let (main, preamble) = (&request.unit.main().path, preamble_path(clang));
    let old_entry = entry_file(as_text(&preamble)?, &[])?;
    let inputs = Inputs {
        entry: entry_file(as_text(main)?, request.instantiate)?,
        overrides: vec![
            (main, &split.rest),
            (&preamble, &split.preamble),
            (&header.entry_path, &old_entry),
        ],
        flags: vec!["-include-pch".to_owned(), as_text(&path)?.to_owned()],
    };
    clang.compile(inputs, header.dependencies, early)
}

impl Header {
    fn has_texts_of(&self, unit: &Unit) -> bool {
        self.unit_files.iter().all(|(path, text)| {
            unit.files.iter().any(|file| file.path == *path && Key::of(&file.text) == *text)
        })
    }

    fn still_holds(&self, clang: &Clang) -> bool {
        // A header that came from the disk may have become part of the unit since.
        let is_in_unit = |path: &Path| matches!(clang.files.origin(path), files::Origin::Unit(_));
        Stamp::of(&self.path) == self.stamp
            && self.has_texts_of(clang.compilation.request.unit)
            && !self.dependencies.users_files().iter().any(|path| is_in_unit(path))
            && self.dependencies.still_hold()
    }
}

/// It stands beside the file, so that its includes find the same headers.
fn preamble_path(clang: &Clang) -> PathBuf {
    clang.compilation.request.unit.main().path.with_file_name(PREAMBLE)
}

fn blames_the_header(errors: &[Diagnostic]) -> bool {
    let signs = ["precompiled", "PCH", "AST file", "redefinition"];
    errors.iter().any(|error| signs.iter().any(|sign| error.text.contains(sign)))
}
