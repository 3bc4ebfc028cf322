//! Who calls whom, and with what. It goes by names, so overloads count as one function.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::launches::launch_named_by;
use super::{Routine, Semantics, Symbol};
use crate::syntax::{Run, Token};
use crate::text::Span;

impl<'a> Semantics<'a> {
    /// Where a function is called or a macro is used. A launch is no call.
    pub fn calls(&self, routine: Routine<'a>) -> impl Iterator<Item = Token<'a>> {
        self.occurrences(routine.name.text()).filter(move |&name| {
            let is_call =
                || name.call().is_some() && (name.in_directive() || name.is_in_function());
            name != routine.name && (routine.name.in_directive() || is_call())
        })
    }

    pub fn callers(&self, routine: Routine<'a>) -> Rc<[Routine<'a>]> {
        self.memos.callers.get(routine.name, || {
            let mut callers: Vec<_> = self.calls(routine).filter_map(Routine::around).collect();
            callers.dedup_by_key(|caller| caller.name);
            callers.into()
        })
    }

    /// Gives each seed's value to its routine and to all that call it, directly or not. An earlier
    /// seed wins. The keys are the routines' names.
    pub fn spread_to_callers<T: Copy>(
        &self,
        seeds: impl IntoIterator<Item = (Routine<'a>, T)>,
    ) -> FxHashMap<Token<'a>, (Routine<'a>, T)> {
        let mut reached = FxHashMap::default();
        for (seed, value) in seeds {
            let mut pending = vec![seed];
            while let Some(routine) = pending.pop() {
                reached.entry(routine.name).or_insert_with(|| {
                    pending.extend(self.callers(routine).iter());
                    (routine, value)
                });
            }
        }
        reached
    }

    /// What each call and launch gives to a parameter of a function or of its template. It is empty
    /// if the function is also used in a way that does not show this.
    pub(super) fn arguments_for(&self, parameter: Symbol<'a>) -> Rc<[Run<'a>]> {
        self.memos
            .arguments
            .get(parameter.name, || self.find_arguments(parameter).unwrap_or_default())
    }

    fn find_arguments(&self, parameter: Symbol<'a>) -> Option<Rc<[Run<'a>]>> {
        let (source, place) = (parameter.name.source(), parameter.name.span());
        let function = source.function_at(place.start)?;
        let lists = [Some(function.parameters), function.template_parameters];
        let list = lists.into_iter().flatten().find(|list| list.covers(place))?;
        let inside = source.tokens_in(Span::new(list.start + 1, list.end - 1));
        let position = inside.split_at_commas().iter().position(|run| run.span().covers(place))?;
        let uses = self.occurrences(&source.text()[function.name_span]);
        let arguments =
            uses.filter(|name| name.in_directive() || name.is_in_function()).map(|name| {
                let given = match list == function.parameters {
                    true => arguments(name)?,
                    false => template_arguments(name),
                };
                given.get(position).copied().or(parameter.initialiser())
            });
        arguments.collect()
    }
}

/// Those of the call or the launch that has this name.
fn arguments(name: Token<'_>) -> Option<Vec<Run<'_>>> {
    Some(match launch_named_by(name) {
        Some(launch) => {
            launch.arguments.iter().map(|&span| name.source().tokens_in(span)).collect()
        }
        None => name.call()?.arguments,
    })
}

/// The last may lack its own closing `>`, where one token closes it and the list.
pub(super) fn template_arguments(name: Token<'_>) -> Vec<Run<'_>> {
    let list = name.followed_by("<").and_then(|open| Some(open.between(open.closing_angle()?)));
    list.map(Run::split_at_commas).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::super::testing::over;
    use crate::syntax::Source;

    #[test]
    fn callers_are_found_across_files_and_through_macros() {
        let sources = [
            "int leaf() { return 1; }\n#define LEAF leaf()",
            "int leaf(); auto middle() -> int { return LEAF + middle(); } int other() { return 2; }",
            "__global__ void top() { middle(); } void host() { top<<<1, 1>>>(); }",
        ];
        let sources = sources.map(|text| Source::new(text.to_owned()));
        let semantics = over(&sources);
        let reached = semantics.spread_to_callers([(semantics.functions_named("leaf")[0], ())]);
        let mut names = Vec::from_iter(reached.keys().map(|name| name.text()));
        names.sort_unstable();
        assert_eq!(names, ["LEAF", "leaf", "middle", "top"]);
    }
}
