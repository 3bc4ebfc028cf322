//! Follows a value back to where it comes from: through macros and their arguments, variables,
//! parameters, and functions that only return an expression.
//!
//! Nothing is expanded into text. A [`Term`] is tokens as they stand in their file, with what the
//! parameters among them stand for.

use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::rc::Rc;

use super::expressions::Expression;
use super::variables::Values;
use super::{Routine, Semantics, Symbol};
use crate::syntax::{Run, Token};

/// How many terms one question may read. It ends chains that branch without end.
const MOST_STEPS: usize = 512;
/// How many terms may lie between the question and one that it reads. It ends cycles.
const DEEPEST: u8 = 64;

/// The state of one question.
pub(super) struct Walk<'s, 'a> {
    pub semantics: &'s Semantics<'a>,
    steps: Cell<usize>,
    /// The definitions that a constant came through.
    pub chain: RefCell<Vec<Run<'a>>>,
    /// Whether a type was picked among several that different builds have.
    pub has_picked_type: Cell<bool>,
}

/// An expression or a type, as a walk has reached it.
#[derive(Clone)]
pub(super) struct Term<'a> {
    pub run: Run<'a>,
    /// The precedence of the operator beside it, which would tear a macro's looser body apart.
    pub precedence: u8,
    expansion: Option<Rc<Expansion<'a>>>,
    depth: u8,
}

/// One use of a macro, or one call of a function.
struct Expansion<'a> {
    routine: Routine<'a>,
    arguments: Vec<(&'a str, Run<'a>)>,
    /// The place in code at which a macro's names are looked up.
    site: Option<Token<'a>>,
    outer: Option<Rc<Expansion<'a>>>,
}

impl<'a> Term<'a> {
    pub fn new(run: Run<'a>) -> Term<'a> {
        Term { run, precedence: 0, expansion: None, depth: 0 }
    }

    /// Some of its own tokens.
    pub fn part(&self, run: Run<'a>) -> Term<'a> {
        Term { expansion: self.expansion.clone(), ..self.elsewhere(run) }
    }

    /// Tokens of a declaration that it leads to.
    pub fn elsewhere(&self, run: Run<'a>) -> Term<'a> {
        Term { depth: self.depth.saturating_add(1), ..Term::new(run) }
    }

    /// What a name of it stands for as a parameter of the macro or function that it is from.
    pub fn argument(&self, name: Token<'a>) -> Option<Term<'a>> {
        let expansion = self.expansion.as_ref()?;
        let &(_, run) = expansion.arguments.iter().find(|(parameter, _)| name.is(parameter))?;
        let precedence = if name.in_directive() { self.precedence_inside() } else { 0 };
        Some(Term { precedence, expansion: expansion.outer.clone(), ..self.elsewhere(run) })
    }

    /// Brackets of its own keep an operator beside it away from what they hold.
    pub fn precedence_inside(&self) -> u8 {
        if self.run.unbracketed().len() == self.run.len() { self.precedence } else { 0 }
    }

    /// The body of a routine that is used at `name`, unless the arguments do not fit.
    fn expanded(&self, name: Token<'a>, routine: Routine<'a>, body: Run<'a>) -> Option<Term<'a>> {
        let parameters = routine.parameter_names();
        let given = if routine.parameters.is_some() { name.call()?.arguments } else { Vec::new() };
        if given.len() != parameters.len() {
            return None;
        }
        let pairs = parameters.into_iter().zip(given);
        let arguments = pairs.filter_map(|(name, run)| Some((name?.text(), run))).collect();
        let is_macro = routine.name.in_directive();
        let site = is_macro.then(|| self.place_of(name));
        let expansion = Expansion { routine, arguments, site, outer: self.expansion.clone() };
        let precedence = if is_macro { self.precedence_inside() } else { 0 };
        Some(Term { precedence, expansion: Some(Rc::new(expansion)), ..self.elsewhere(body) })
    }

    fn is_inside(&self, routine: &str) -> bool {
        let mut all = successors(self.expansion.as_ref(), |inner| inner.outer.as_ref());
        all.any(|expansion| expansion.routine.name.is(routine))
    }

    /// Where the compiler meets a name of it.
    fn place_of(&self, name: Token<'a>) -> Token<'a> {
        self.expansion.as_ref().and_then(|expansion| expansion.site).unwrap_or(name)
    }
}

impl<'a> Semantics<'a> {
    /// What a name may stand for, one step back: a macro's bodies, a variable's values, a
    /// parameter's arguments. A pointer has none.
    pub fn origins(&self, name: Token<'a>) -> Vec<Run<'a>> {
        let (walk, term) = (self.walk(), Term::new(name.through(name)));
        if let Some(bodies) = walk.substitutes(&term, name) {
            return bodies.into_iter().map(|body| body.run).collect();
        }
        let variable = self.symbol(name).filter(|found| !found.declaration.is_indirect);
        variable.map(|found| walk.values(&term, name, found).assigned).unwrap_or_default()
    }

    pub(super) fn walk(&self) -> Walk<'_, 'a> {
        let (steps, chain, has_picked_type) = Default::default();
        Walk { semantics: self, steps, chain, has_picked_type }
    }
}

impl<'a> Walk<'_, 'a> {
    /// `None` once the question has cost too much.
    pub fn step(&self, term: &Term<'a>) -> Option<()> {
        (self.steps.replace(self.steps.get() + 1) < MOST_STEPS && term.depth < DEEPEST)
            .then_some(())
    }

    pub fn read(&self, term: &Term<'a>) -> Option<Expression<'a>> {
        self.step(term)?;
        Expression::read(term.run)
    }

    /// What the preprocessor may put in the place of a name. `None` if it leaves the name alone.
    pub fn substitutes(&self, term: &Term<'a>, name: Token<'a>) -> Option<Vec<Term<'a>>> {
        match term.argument(name) {
            Some(argument) => Some(vec![argument]),
            None => self.macro_bodies(term, name, false),
        }
    }

    /// What a call may give. `None` unless all that it can mean are macros, or functions that only
    /// return an expression.
    pub fn results(&self, term: &Term<'a>, name: Token<'a>) -> Option<Vec<Term<'a>>> {
        if name.is_member() || term.argument(name).is_some() || term.is_inside(name.text()) {
            return None;
        }
        self.macro_bodies(term, name, true).or_else(|| {
            let functions = self.semantics.functions_named(name.text());
            let results = functions.iter().map(|&function| {
                self.step(term)?;
                term.expanded(name, function, function.only_result()?)
            });
            results.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        })
    }

    /// The declaration of a name. In a macro, that is the one where the macro is used.
    pub fn symbol(&self, term: &Term<'a>, name: Token<'a>) -> Option<Symbol<'a>> {
        let place = term.place_of(name);
        let at_site = (place != name && name.previous_text() != "::")
            .then(|| place.source().resolve(name.text(), place.span().start));
        match at_site.flatten() {
            Some(found) => Symbol::new(place.source(), found),
            None => self.semantics.symbol(name),
        }
    }

    /// What a variable may hold where this name reads it.
    pub fn values(&self, term: &Term<'a>, name: Token<'a>, variable: Symbol<'a>) -> Values<'a> {
        self.semantics.values_at(variable, term.place_of(name), self.steps_left())
    }

    pub fn macro_bodies(
        &self,
        term: &Term<'a>,
        name: Token<'a>,
        is_call: bool,
    ) -> Option<Vec<Term<'a>>> {
        let all = self.semantics.macros_named(name.text());
        if all.is_empty() || name.is_macro_parameter() || term.is_inside(name.text()) {
            return None;
        }
        let fitting = all.iter().take(self.steps_left());
        let fitting = fitting.filter(|found| found.parameters.is_some() == is_call);
        let bodies = fitting.map(|&found| term.expanded(name, found.into(), found.body));
        bodies.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    /// One more than can be read, so that a list which is cut to it cannot pass for whole.
    fn steps_left(&self) -> usize {
        MOST_STEPS.saturating_sub(self.steps.get()) + 1
    }
}
