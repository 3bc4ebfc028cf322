//! The user's files, as far as the analysis asks about them.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::listing::Place;
use crate::semantic::loops_in;
use crate::syntax::Source;
use crate::text::Span;

/// Gives a file's text as it was compiled, where that is at hand.
type Read<'a> = Box<dyn Fn(&Path) -> Option<Arc<Source>> + 'a>;

/// Reads each file once.
pub(crate) struct Sources<'a> {
    read: Read<'a>,
    files: RefCell<FxHashMap<Arc<Path>, Option<Rc<File>>>>,
}

struct File {
    source: Arc<Source>,
    loops: Vec<LoopStatement>,
}

/// A `for`, `while` or `do`. Lines count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LoopStatement {
    pub keyword: Span,
    /// The lines of its round brackets.
    pub head: RangeInclusive<u32>,
    /// All its lines, from the keyword's on.
    pub lines: RangeInclusive<u32>,
}

impl LoopStatement {
    /// Each comes before those inside it.
    pub fn all_in(source: &Source) -> Vec<LoopStatement> {
        let line = |offset| source.lines().line_of(offset) as u32 + 1;
        let statements = loops_in(source).into_iter().map(|control| {
            let (keyword, head) = (control.keyword.span(), control.head.span());
            let first = if control.keyword.is("do") { head.start } else { keyword.start };
            let lines = line(keyword.start)..=line(control.span().end);
            LoopStatement { keyword, head: line(first)..=line(head.end.max(first)), lines }
        });
        statements.collect()
    }

    pub fn line(&self) -> u32 {
        *self.lines.start()
    }
}

impl<'a> Sources<'a> {
    pub fn new(read: impl Fn(&Path) -> Option<Arc<Source>> + 'a) -> Sources<'a> {
        Sources { read: Box::new(read), files: RefCell::default() }
    }

    pub fn line(&self, place: &Place) -> Option<String> {
        let source = &self.file(&place.file)?.source;
        let span = source.lines().span((place.line as usize).checked_sub(1)?);
        Some(source.text()[span].to_owned())
    }

    /// The tokens of a line, which leaves out its comments.
    pub(super) fn code(&self, place: &Place) -> Option<Vec<String>> {
        let source = &self.file(&place.file)?.source;
        let span = source.lines().span((place.line as usize).checked_sub(1)?);
        Some(source.tokens_in(span).iter().map(|token| token.text().to_owned()).collect())
    }

    /// The loops that hold a line, the outermost first. `None` if the file is not at hand.
    pub(super) fn loops_around(&self, place: &Place) -> Option<Vec<LoopStatement>> {
        let loops = &self.file(&place.file)?.loops;
        Some(loops.iter().filter(|each| each.lines.contains(&place.line)).cloned().collect())
    }

    fn file(&self, path: &Arc<Path>) -> Option<Rc<File>> {
        let read = || {
            let source = (self.read)(path)?;
            Some(Rc::new(File { loops: LoopStatement::all_in(&source), source }))
        };
        self.files.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }
}
