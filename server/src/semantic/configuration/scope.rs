//! The files that one question is about, by number: which includes which, and in what order.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::semantic::File;
use crate::syntax::{Macro, Source, Token};

/// For an identifier, the places among the other files of those that may have it, if that is known.
pub(crate) type NameIndex<'a> = &'a dyn Fn(&str) -> Option<Vec<usize>>;

pub(crate) struct Scope<'a> {
    files: Vec<&'a File>,
    index: Option<NameIndex<'a>>,
    /// The numbers, in the order of the paths' bytes.
    by_path: OnceCell<Vec<usize>>,
    by_source: OnceCell<FxHashMap<*const Source, usize>>,
    order: OnceCell<Order>,
    definitions: RefCell<FxHashMap<Box<str>, Rc<[Definition]>>>,
}

/// A `#define` or an `#undef`, by the place of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Definition {
    pub file: usize,
    pub offset: usize,
}

struct Order {
    /// For each file, the includes that lead to it: their files and offsets.
    includers: Vec<Vec<(usize, usize)>>,
    /// For each file, when the preprocessor reads its text before each include, and behind the last.
    times: Vec<Vec<u32>>,
}

impl<'a> Scope<'a> {
    /// The number of the file that the question is asked of.
    pub(super) const MAIN: usize = 0;

    pub fn new(main: &'a File, others: impl IntoIterator<Item = &'a File>) -> Scope<'a> {
        Scope {
            files: std::iter::once(main).chain(others).collect(),
            index: None,
            by_path: OnceCell::new(),
            by_source: OnceCell::new(),
            order: OnceCell::new(),
            definitions: RefCell::default(),
        }
    }

    pub fn with_index(self, index: NameIndex<'a>) -> Scope<'a> {
        Scope { index: Some(index), ..self }
    }

    pub(super) fn main(&self) -> &'a File {
        self.files[Scope::MAIN]
    }

    pub(super) fn file(&self, number: usize) -> &'a File {
        self.files[number]
    }

    pub(super) fn source(&self, number: usize) -> &'a Source {
        &self.files[number].source
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &'a File> {
        self.files.iter().copied()
    }

    /// The numbers of the files that have an identifier, in order.
    pub(super) fn files_with(&self, name: &str) -> Vec<usize> {
        let has_it = |&number: &usize| self.source(number).mentions(name);
        match self.index.and_then(|index| index(name)) {
            Some(places) => {
                let others = places.into_iter().map(|place| place + 1);
                std::iter::once(Scope::MAIN).chain(others).filter(has_it).collect()
            }
            None => (0..self.files.len()).filter(has_it).collect(),
        }
    }

    pub(super) fn number_of(&self, source: &Source) -> Option<usize> {
        let all = || self.files().map(|file| &raw const *file.source).zip(0..).collect();
        self.by_source.get_or_init(all).get(&std::ptr::from_ref(source)).copied()
    }

    /// The file that an include leads to, by the include's index.
    pub(super) fn included(&self, file: usize, include: usize) -> Option<usize> {
        let wanted = self.files[file].included[include].as_ref()?.as_os_str();
        let path = |&number: &usize| self.files[number].path.as_os_str();
        let all = self.by_path.get_or_init(|| {
            let mut all = Vec::from_iter(0..self.files.len());
            all.sort_by_key(path);
            all
        });
        all.binary_search_by_key(&wanted, path).ok().map(|place| all[place])
    }

    pub(super) fn includers(&self, file: usize) -> &[(usize, usize)] {
        &self.order().includers[file]
    }

    /// In the order of the files' numbers, and of the text in each.
    pub(super) fn definitions(&self, name: &str) -> Rc<[Definition]> {
        if let Some(known) = self.definitions.borrow().get(name) {
            return known.clone();
        }
        let all = self.files_with(name).into_iter().flat_map(|file| {
            let names = self.source(file).occurrences(name).filter(|&name| is_being_defined(name));
            names.map(move |name| Definition { file, offset: name.span().start })
        });
        let all: Rc<[Definition]> = all.collect();
        self.definitions.borrow_mut().insert(name.into(), all.clone());
        all
    }

    /// `None` for an `#undef`.
    pub(super) fn macro_of(&self, definition: Definition) -> Option<Macro<'a>> {
        self.source(definition.file).macro_at(definition.offset)
    }

    /// Whether the preprocessor meets a definition before a place in another file.
    pub(super) fn is_before(&self, definition: Definition, file: usize, offset: usize) -> bool {
        let time = |file: usize, offset: usize| {
            let includes = self.source(file).includes();
            let earlier = includes.partition_point(|include| include.span.start < offset);
            self.order().times[file][earlier]
        };
        time(definition.file, definition.offset) < time(file, offset)
    }

    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            let count = self.files.len();
            let mut includers = vec![Vec::new(); count];
            for file in 0..count {
                for (index, include) in self.source(file).includes().iter().enumerate() {
                    if let Some(header) = self.included(file, index) {
                        includers[header].push((file, include.span.start));
                    }
                }
            }
            // What a header takes for granted comes before it, so the main file is the last root.
            let roots = (1..count).filter(|&file| includers[file].is_empty());
            let (mut times, mut now) = (vec![Vec::new(); count], 0);
            for root in roots.chain(0..count) {
                let mut open = Vec::from_iter(times[root].is_empty().then_some(root));
                while let Some(&file) = open.last() {
                    let next = times[file].len();
                    times[file].push(now);
                    now += 1;
                    if next == self.source(file).includes().len() {
                        open.pop();
                    } else {
                        open.extend(self.included(file, next).filter(|&it| times[it].is_empty()));
                    }
                }
            }
            Order { includers, times }
        })
    }
}

fn is_being_defined(name: Token) -> bool {
    let word = name.previous().filter(|word| word.is_any(&["define", "undef"]));
    name.in_directive() && word.and_then(|it| it.preceded_by("#")).is_some_and(Token::starts_line)
}
