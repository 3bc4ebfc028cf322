//! Answers the questions of a file's configuration that take the whole project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::remembered::Remembered;
use super::{Project, absolute};
use crate::compat::WarpStrategy;
use crate::rules::{self, File};
use crate::semantic::configuration::{Cause, Choice, ChoiceKey, ProjectFacts, Question, Setting};
use crate::syntax::{FileKind, Meaning, integer_literal};
use crate::text::Span;

impl ProjectFacts for Project {
    fn setting(&self, file: &Path, name: &str) -> Setting {
        let flags = self
            .remembered()
            .by_texts
            .flags
            .get(file.to_owned(), || self.listed_flags(file).into());
        let build = self.build_of(file.parent().unwrap_or(file));
        let forced = flags.forced_includes().iter().map(PathBuf::as_path);
        if forced.chain(build.forced_includes()).any(|header| self.may_define(header, name)) {
            return Setting::Unknown;
        }
        let Some(flag) = flags.last_for_macro(name) else { return build.setting(name) };
        let meaning = match flag.split_once('=') {
            _ if flag.starts_with("-U") => Meaning::Undefined,
            Some((_, value)) => integer_literal(value).map_or(Meaning::Defined, Meaning::Value),
            None => Meaning::Value(1),
        };
        Setting::Given(meaning, format!("the flags have `{flag}`"))
    }

    fn is_guessed(&self, includer: &File, header: &Path) -> bool {
        let mut includes =
            includer.includes().filter(|(_, found)| found.is_some_and(|it| it == header));
        includes.any(|(include, _)| {
            absolute(&includer.path.with_file_name(&include.path)) != header
                && self
                    .namesakes(header)
                    .iter()
                    .filter(|it| it.ends_with(&include.path))
                    .nth(1)
                    .is_some()
        })
    }

    fn visible(&self, file: &File) -> Vec<Arc<File>> {
        let visible = self.visible_from(file);
        [visible.headers, visible.inherited].concat()
    }

    fn related(&self, file: &File) -> Vec<Arc<File>> {
        let all = self.remembered().by_includes.get(file.path.clone(), || self.find_related(file));
        // An edit that changes no include leaves the list as it was, with the older text in it.
        let open: FxHashSet<PathBuf> = self.buffer_paths().into_iter().collect();
        let newest = |known: &Arc<File>| match open.contains(&known.path) {
            true => self.file(&known.path),
            false => Some(known.clone()),
        };
        all.iter().filter_map(newest).collect()
    }

    fn obstacles(&self, file: &File) -> Arc<[Span]> {
        let find = || self.with_context(file, || WarpStrategy::Lanes32, rules::obstacles).into();
        self.remembered().by_directives.obstacles.get_for(file.path.clone(), &file.source, find)
    }

    /// Searches upwards for a way to a source file through includes that are not dead.
    fn exclusion(&self, header: &File, question: Question) -> Option<Cause> {
        let remembered = self.remembered();
        let known = &remembered.inclusion(question).headers;
        self.note_headers_of_buffers(question);
        // Each file that was reached, with the index of the one that it includes.
        let mut reached: Vec<(PathBuf, Option<usize>)> = vec![(header.path.clone(), None)];
        let mut seen = FxHashSet::from_iter([header.path.clone()]);
        let (mut pending, mut causes) = (vec![0], Vec::new());
        while let Some(index) = pending.pop() {
            let path = reached[index].0.clone();
            let mut is_live = true;
            match known.known(&(path.clone(), question)) {
                Some(cause) => {
                    is_live = cause.is_none();
                    causes.extend(cause);
                }
                None => {
                    for includer in self.direct_includers(&path) {
                        let cause = self.cause_of_dead_include(&includer, &path, question);
                        is_live =
                            cause.is_none() && !includer.kind().is_some_and(FileKind::is_header);
                        if is_live {
                            break;
                        } else if cause.is_none() && seen.insert(includer.path.clone()) {
                            pending.push(reached.len());
                            reached.push((includer.path.clone(), Some(index)));
                        }
                        causes.extend(cause);
                    }
                }
            }
            if is_live {
                for index in std::iter::successors(Some(index), |&index| reached[index].1) {
                    known.set((reached[index].0.clone(), question), None);
                }
                return None;
            }
        }
        let cause = causes.into_iter().reduce(Cause::and);
        reached.into_iter().for_each(|(path, _)| _ = known.set((path, question), cause.clone()));
        cause
    }

    fn remember(&self, file: &File, key: ChoiceKey, choose: &dyn Fn() -> Choice) -> Choice {
        self.remembered().by_texts.choices.get_for((file.path.clone(), key), &file.source, choose)
    }

    fn is_translated(&self, file: &Path) -> bool {
        self.single_source_folder(file).is_some() || self.is_renamed_by_torch(file)
    }
}

impl Project {
    pub(super) fn remembered(&self) -> Remembered {
        self.state().remembered.clone()
    }

    fn find_related(&self, file: &File) -> Arc<[Arc<File>]> {
        let mut seen = FxHashSet::from_iter([file.path.clone()]);
        let mut related = Vec::new();
        let mut pending = vec![file.path.clone()];
        while let Some(path) = pending.pop() {
            for includer in self.direct_includers(&path).filter(|it| seen.insert(it.path.clone())) {
                pending.push(includer.path.clone());
                related.push(includer);
            }
        }
        let included = related.iter().map(|it| &**it).chain([file]).flat_map(|it| &it.included);
        pending.extend(included.flatten().cloned());
        while let Some(path) = pending.pop() {
            if seen.insert(path.clone())
                && let Some(header) = self.file(&path)
            {
                pending.extend(header.included.iter().flatten().cloned());
                related.push(header);
            }
        }
        related.into()
    }

    /// Notes the headers that are live through an open source. A search from such a header would
    /// read its other includers first.
    fn note_headers_of_buffers(&self, question: Question) {
        let remembered = self.remembered();
        let known = &remembered.inclusion(question).headers;
        let mut pending = self.buffer_paths();
        pending.retain(|path| FileKind::of(path).is_some_and(|kind| !kind.is_header()));
        while let Some(path) = pending.pop() {
            let key = (path, question);
            let Some(file) = known.known(&key).is_none().then(|| self.file(&key.0)).flatten()
            else {
                continue;
            };
            known.set(key, None);
            let is_live = |it: &&PathBuf| self.cause_of_dead_include(&file, it, question).is_none();
            pending.extend(file.included.iter().flatten().filter(is_live).cloned());
        }
    }

    fn cause_of_dead_include(
        &self,
        includer: &File,
        header: &Path,
        question: Question,
    ) -> Option<Cause> {
        if !includer.source.hip_signs().may_choose {
            return None;
        }
        let remembered = self.remembered();
        let known = &remembered.inclusion(question).dead_includes;
        let dead = known.get((includer.path.clone(), question), || {
            self.with_context(
                includer,
                || WarpStrategy::Lanes32,
                |context| {
                    let (mut dead, mut live) = (FxHashMap::default(), FxHashSet::default());
                    for (include, header) in includer.includes() {
                        let Some(header) = header else { continue };
                        match context.configuration.cause_within_file(question, include.span.start)
                        {
                            Some(cause) => _ = dead.insert(header.clone(), cause),
                            None => _ = live.insert(header),
                        }
                    }
                    dead.retain(|header, _| !live.contains(header));
                    Arc::new(dead)
                },
            )
        });
        dead.get(header).cloned()
    }

    /// Whether a header that the build includes before every source may define a macro.
    fn may_define(&self, header: &Path, name: &str) -> bool {
        self.remembered().by_directives.may_define.get((header.to_owned(), name.to_owned()), || {
            let files = self.namesakes(header).into_iter().filter_map(|path| self.file(&path));
            let mut all = files.flat_map(|file| self.headers(&file).into_iter().chain([file]));
            all.any(|file| file.source.macros_named(name).next().is_some())
        })
    }
}
