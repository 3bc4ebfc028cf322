//! Chooses which branches of a test of NVIDIA's macros a port gives to AMD.
//!
//! Under HIP the macros are undefined, which picks the oldest branch or none. The choice is the newest
//! level that turns on nothing that AMD cannot build: in the conditional itself, under the macros that
//! it defines, in the headers that it includes, and in the functions and macros that those use.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluator::{Answers, Evaluator, Knowledge};
use super::{Configuration, Scale, Scope};
use crate::api;
use crate::semantic::{File, statement_around};
use crate::syntax::{
    Conditional, DeclarationKind, DirectiveKind, FileKind, Function, Source, Space, Token,
};
use crate::text::Span;

/// How many choices may wait for one another.
const DEEPEST: usize = 16;

/// How many functions and macros are looked into for one level, and how deep.
const MOST_CALLEES: usize = 256;
const DEEPEST_CALL: usize = 32;

const GPU_MARKS: [&str; 2] = ["__device__", "__global__"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Choice {
    /// With none, the tests stay as they are.
    pub level: Option<i64>,
    /// What the newest level would turn on that AMD cannot build.
    pub obstacle: Option<(PathBuf, Span)>,
}

/// A conditional's offset, and the scale.
pub(crate) type ChoiceKey = (usize, Scale);

/// Code that a conditional turns on or off: itself, one that tests its macros, or a whole header.
struct Region<'s> {
    file: usize,
    span: Span,
    conditional: Option<&'s Conditional>,
}

/// The search for obstacles at one level.
struct Trial<'t> {
    configuration: &'t Configuration<'t>,
    evaluator: Evaluator<'t>,
    scale: Scale,
    /// For each function or macro that was looked into, whether a use of it fails to build.
    fails: RefCell<FxHashMap<&'t str, bool>>,
}

impl Choice {
    pub(super) fn newest(scale: Scale) -> Choice {
        Choice { level: scale.levels().first().copied(), obstacle: None }
    }
}

impl Configuration<'_> {
    /// `None` if the choice depends on itself.
    pub(super) fn choice_in(
        &self,
        file: &File,
        conditional: &Conditional,
        scale: Scale,
    ) -> Option<Choice> {
        let key = (conditional.span.start, scale);
        let entry = (Arc::as_ptr(&file.source), key);
        if self.choosing.borrow().contains(&entry) || self.choosing.borrow().len() == DEEPEST {
            return None;
        }
        let has_no_fallback = || {
            !has_fallback(&file.source, conditional) && !reaches_further(&file.source, conditional)
        };
        if scale == Scale::Compiler
            && (has_no_fallback() || self.has_needed_declarations(file, conditional))
        {
            return Some(Choice::newest(scale));
        }
        self.choosing.borrow_mut().push(entry);
        let choice = self.project.remember(file, key, &|| {
            let main = self.scope.main();
            // The includers of a header test its macros too, and must all be given the same answer.
            let is_header = file.kind().is_some_and(FileKind::is_header);
            let others = match is_header && reaches_further(&file.source, conditional) {
                true => self.project.related(file),
                false if file.path == main.path => {
                    return self.choose(&self.scope, conditional, scale);
                }
                false => self.project.visible(file),
            };
            let others = others.iter().map(|it| if it.path == main.path { main } else { &**it });
            self.choose(&Scope::new(file, others), conditional, scale)
        });
        self.choosing.borrow_mut().pop();
        Some(choice)
    }

    /// The conditional is one of the scope's main file.
    fn choose(&self, scope: &Scope, conditional: &Conditional, scale: Scale) -> Choice {
        let regions = regions(scope, conditional);
        let obstacles_at = |level| self.obstacles_at(scope, &regions, scale, level);
        let has_declarations = |it: &Region| match it.conditional {
            Some(conditional) => self.has_needed_declarations(scope.file(it.file), conditional),
            None => has_gpu_declarations(scope.source(it.file), it.span),
        };
        let mut choice = Choice::newest(scale);
        if scale == Scale::Compiler && regions.iter().any(has_declarations) {
            return choice;
        }
        let obstacles = obstacles_at(choice.level);
        let Some(&(region, span)) = obstacles.first() else { return choice };
        if scale == Scale::Compiler && !has_only_fallbacks(scope, &regions, &obstacles) {
            return choice;
        }
        choice.obstacle = Some((scope.file(regions[region].file).path.clone(), span));
        let mut fewest = if scale == Scale::Compiler { 1 } else { obstacles.len() };
        for level in scale.levels()[1..].iter().copied().map(Some).chain([None]) {
            let count = obstacles_at(level).len();
            if count < fewest {
                (fewest, choice.level) = (count, level);
            }
            if fewest == 0 {
                break;
            }
        }
        choice
    }

    /// Each with the index of its region. The first region is the conditional that is chosen for.
    fn obstacles_at(
        &self,
        scope: &Scope,
        regions: &[Region],
        scale: Scale,
        level: Option<i64>,
    ) -> Vec<(usize, Span)> {
        let (main, own) = (scope.main(), regions[0].span);
        // A macro may have several definitions, so their tests must all be tried as on one GPU.
        let is_tried_with_all =
            regions[0].conditional.is_some_and(|it| reaches_further(&main.source, it));
        let levels = |file: &File, other: &Conditional, of_other: Scale| {
            let is_around = file.path == main.path && other.span.covers(own);
            if of_other == scale && (is_tried_with_all || is_around && other.span == own) {
                return Some(level);
            }
            let is_settled = of_other < scale || of_other == scale && !is_around;
            Some(is_settled.then(|| self.choice_in(file, other, of_other))??.level)
        };
        let answers = Answers::default();
        let (project, knowledge) = (self.project, Knowledge::Trial(&levels));
        let trial = Trial {
            configuration: self,
            evaluator: Evaluator { scope, project, layer: None, knowledge, answers: &answers },
            scale,
            fails: RefCell::default(),
        };
        let found = regions.iter().enumerate().flat_map(|(index, region)| {
            // The user may switch on the code around the conditional, so that does not count.
            let within = (index == 0).then_some(own);
            trial
                .obstacles(region.file, region.span, within, 0)
                .into_iter()
                .map(move |it| (index, it))
        });
        found.collect()
    }

    /// Whether the port would lose what AMD can build, if a test for the compiler stayed off. Under
    /// a test for the device's pass it loses no function that HIP refuses, or that has a twin for
    /// the GPU in another branch.
    fn has_needed_declarations(&self, file: &File, conditional: &Conditional) -> bool {
        let source = &*file.source;
        if !has_gpu_declarations(source, conditional.span) {
            return false;
        } else if !tests_device_pass(source, conditional) {
            return true;
        }
        let obstacles = self.obstacles_of(file);
        let is_blocked = |span: Span| obstacles.iter().any(|&obstacle| span.covers(obstacle));
        if !is_blocked(conditional.span) {
            return true;
        }
        let mut functions = Vec::from_iter(source.functions());
        functions.retain(|it| conditional.span.covers(it.span) && it.space != Space::Host);
        let branch = |it: &Function| {
            conditional.branches.iter().position(|branch| branch.body.contains(it.name_span.start))
        };
        let is_spare = |one: &Function| {
            is_blocked(one.span)
                || functions
                    .iter()
                    .any(|other| other.name == one.name && branch(other) != branch(one))
        };
        let marks = GPU_MARKS.iter().flat_map(|mark| source.occurrences_in(mark, conditional.span));
        !marks
            .into_iter()
            .all(|mark| functions.iter().any(|it| it.span.covers(mark.span()) && is_spare(it)))
    }

    fn obstacles_of(&self, file: &File) -> Arc<[Span]> {
        let own =
            self.obstacles.get().filter(|_| Arc::ptr_eq(&file.source, &self.scope.main().source));
        own.cloned().unwrap_or_else(|| self.project.obstacles(file))
    }
}

impl<'t> Trial<'t> {
    /// The places in a span that are not dead, and that hipcc refuses or that use such a place.
    fn obstacles(&self, file: usize, span: Span, within: Option<Span>, depth: usize) -> Vec<Span> {
        let scope = self.evaluator.scope;
        let is_dead = |place: Span| match within {
            Some(within) => {
                let counts = |conditional: &Conditional, _| within.covers(conditional.span);
                self.evaluator.liveness_under(file, place.start, counts).is_dead()
            }
            None => self.evaluator.liveness(file, place.start).is_dead(),
        };
        let all = self.configuration.obstacles_of(scope.file(file));
        let before = |offset| all.partition_point(|obstacle| obstacle.start < offset);
        let mut found = all[before(span.start)..before(span.end)].to_vec();
        // An `#error` under a test for the compiler is about some other setting.
        let errors = scope.source(file).directives_in(span).iter().filter(|line| {
            line.kind == DirectiveKind::Error && self.scale != Scale::Compiler && depth == 0
        });
        found.extend(errors.map(|line| line.span));
        found.retain(|&place| !is_dead(place));
        let uses = scope.source(file).tokens_in(span).iter().filter(|&name| is_use(name));
        let failing = uses.filter(|name| !is_dead(name.span()) && self.fails(name.text(), depth));
        found.extend(failing.map(Token::span));
        found
    }

    /// Whether the project defines this function or macro, and no definition is of use to AMD.
    fn fails(&self, name: &'t str, depth: usize) -> bool {
        if let Some(&known) = self.fails.borrow().get(name) {
            return known;
        }
        if depth == DEEPEST_CALL || self.fails.borrow().len() == MOST_CALLEES {
            return false;
        }
        self.fails.borrow_mut().insert(name, false);
        let scope = self.evaluator.scope;
        let mut bodies = Vec::new();
        for file in scope.files_with(name) {
            let source = scope.source(file);
            let declared = source.declared_outside_functions(name).iter();
            let functions = declared.filter(|found| found.kind == DeclarationKind::Function);
            bodies.extend(functions.filter_map(|found| Some((file, found.value?))));
            let macros = source.macros_named(name);
            bodies.extend(macros.map(|found| (file, found.name.span().to(found.body.span()))));
        }
        let fails = !bodies.is_empty()
            && bodies.into_iter().all(|(file, body)| {
                self.evaluator.liveness(file, body.start).is_dead()
                    || !self.obstacles(file, body, None, depth + 1).is_empty()
            });
        self.fails.borrow_mut().insert(name, fails);
        fails
    }
}

/// Whether a name may be a call of one of the project's functions, or a use of one of its macros.
/// A project's version of a function of the toolkit is not needed where HIP has its own.
fn is_use(name: Token) -> bool {
    let text = name.text();
    let line = || name.source().directive_at(name.span().start);
    name.is_identifier()
        && (matches!(name.next_text(), "(" | "<")
            || text.len() > 3 && !text.contains(|letter: char| letter.is_ascii_lowercase()))
        && !name.is_member()
        && !text.starts_with("__")
        && !name.is_any(&["if", "for", "while", "switch", "return", "sizeof", "template"])
        && (!name.in_directive()
            || line().is_some_and(|it| it.kind == DirectiveKind::Define)
                && name.previous_text() != "define")
        && api::shared_name(text).or(api::by_cuda(text)).is_none()
}

/// Whether a conditional has effects outside itself, other than its declarations.
fn reaches_further(source: &Source, conditional: &Conditional) -> bool {
    let mut lines = source.directives_in(conditional.span).iter();
    lines.any(|line| matches!(line.kind, DirectiveKind::Define | DirectiveKind::Include))
}

fn regions<'s>(scope: &Scope<'s>, conditional: &'s Conditional) -> Vec<Region<'s>> {
    let region = |file, it: &'s Conditional| Region { file, span: it.span, conditional: Some(it) };
    let mut regions = vec![region(Scope::MAIN, conditional)];
    let mut seen = FxHashSet::from_iter([(Scope::MAIN, conditional.span)]);
    let (mut followed, mut next) = (FxHashSet::default(), 0);
    while let Some(&Region { file, span, .. }) = regions.get(next) {
        next += 1;
        let source = scope.source(file);
        let lines = source.directives_in(span).iter();
        let mut names = Vec::from_iter(lines.filter_map(|line| source.macro_at(line.span.start)));
        while let Some(name) = names.pop().map(|found| found.name.text()) {
            let users = followed.insert(name).then(|| scope.files_with(name));
            for user in users.into_iter().flatten() {
                for name in scope.source(user).occurrences(name).filter(|it| it.in_directive()) {
                    names.extend(scope.source(user).macro_at(name.span().start));
                    let tested = name.conditional_tested().filter(|it| !it.is_include_guard);
                    let new = tested.filter(|it| seen.insert((user, it.span)));
                    regions.extend(new.map(|it| region(user, it)));
                }
            }
        }
        let before = |offset| source.includes().partition_point(|it| it.span.start < offset);
        let headers =
            (before(span.start)..before(span.end)).filter_map(|it| scope.included(file, it));
        for file in headers {
            let span = Span::new(0, scope.source(file).text().len());
            regions.extend(seen.insert((file, span)).then_some(Region {
                file,
                span,
                conditional: None,
            }));
        }
    }
    regions
}

/// Without its `__device__` and `__global__` functions, a port would be of no use.
fn has_gpu_declarations(source: &Source, span: Span) -> bool {
    GPU_MARKS.iter().any(|it| source.occurrences_in(it, span).next().is_some())
}

fn tests_device_pass(source: &Source, conditional: &Conditional) -> bool {
    conditional.tested_names(source).any(|name| Scale::Architecture.has(name.text()))
}

/// Whether other code does the job where a conditional's first branch is off: another branch, what
/// follows a branch that returns, or the fallbacks of those who call the functions in it.
fn has_fallback(source: &Source, conditional: &Conditional) -> bool {
    let [only] = &conditional.branches[..] else { return true };
    let last = source.tokens_in(only.body).iter().rfind(|token| !token.in_directive());
    let returns = |end: Token| {
        let behind = source.tokens_in(Span::new(conditional.span.end, source.text().len())).first();
        statement_around(end).first().is_some_and(|first| first.is("return"))
            && behind.is_some_and(|next| !next.is("}"))
    };
    last.filter(|last| last.is(";")).and_then(Token::previous).is_some_and(returns)
        || tests_device_pass(source, conditional) && has_gpu_declarations(source, conditional.span)
}

/// Whether to leave a test for the compiler off changes nothing but obstacles, each for other code.
fn has_only_fallbacks(scope: &Scope, regions: &[Region], obstacles: &[(usize, Span)]) -> bool {
    let blocked: FxHashSet<usize> = obstacles.iter().map(|&(region, _)| region).collect();
    regions.iter().enumerate().all(|(index, region)| match blocked.contains(&index) {
        true => {
            let deciding = if region.conditional.is_some() { region } else { &regions[0] };
            deciding.conditional.is_some_and(|it| has_fallback(scope.source(deciding.file), it))
        }
        false => {
            region.conditional.is_none()
                || scope.source(region.file).tokens_in(region.span).iter().all(Token::in_directive)
        }
    })
}
