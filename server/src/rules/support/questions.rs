//! What several rules about run-time faults ask of a context.

use crate::listing::{AmdGpu, Target};
use crate::rules::Context;
use crate::rules::statements::{body_around, brackets_around, pointed_name};
use crate::syntax::{Call, Source, Token, is_hip_macro};
use crate::text::Span;
use crate::unit::Vendor;

impl<'a> Context<'a> {
    /// The uses of any of these names, in order.
    pub(in crate::rules) fn uses_of(&self, names: &[&str]) -> Vec<Token<'a>> {
        let mut uses: Vec<Token> = names.iter().flat_map(|name| self.uses(name)).collect();
        uses.sort_by_key(|token| token.span());
        uses
    }

    /// The calls of any of these functions, in order.
    pub(in crate::rules) fn calls_of(&self, names: &[&str]) -> Vec<Call<'a>> {
        let is_call = |name: &Token| {
            name.is_in_function() || name.in_directive() && name.previous_text() != "define"
        };
        self.uses_of(names).into_iter().filter(is_call).filter_map(Token::call).collect()
    }

    /// Whether the project names an AMD GPU that passes the test.
    pub(in crate::rules) fn builds_for(&self, test: impl Fn(&AmdGpu) -> bool) -> bool {
        self.gpus.iter().filter_map(Target::amd_gpu).any(test)
    }

    /// The same, or the project names none, or one that cuhip does not know.
    pub(in crate::rules) fn may_run_on(&self, test: impl Fn(&AmdGpu) -> bool) -> bool {
        self.gpus.is_empty() || self.gpus.iter().any(|gpu| gpu.amd_gpu().is_none_or(&test))
    }

    /// Whether the place is in a branch that someone wrote for AMD, knowing its ways.
    pub(in crate::rules) fn is_for_amd_only(&self, offset: usize) -> bool {
        self.source.is_guarded_from(Vendor::Nvidia, offset)
            && self.source.branches_at(offset).any(|(conditional, _)| {
                conditional.tested_names(self.source).any(|name| is_hip_macro(name.text()))
            })
    }

    /// For a call that allocates into a local pointer, that pointer's later uses. Nearly every file
    /// has such calls, so this and the next go by tokens and cost no parse.
    pub(in crate::rules) fn uses_of_allocation(&self, call: &Call<'a>) -> Option<Vec<Token<'a>>> {
        let pointer = pointed_name(*call.arguments.first()?)?;
        let body = body_around(pointer)
            .filter(|_| pointer.next_text() == ")" || pointer.next_text() == ",")?;
        let before = Span::new(body.span().start, call.span().start.max(body.span().start));
        let declared = self.source.occurrences_in(pointer.text(), before).rfind(|name| {
            name.previous_text() == "*"
                && matches!(name.next_text(), ";" | "," | "=")
                && name
                    .previous()
                    .is_some_and(|star| !matches!(star.previous_text(), ";" | "{" | "}" | "="))
        })?;
        let scope = declared.enclosing()?.inside()?.span();
        let later = scope.covers(call.span()).then(|| Span::new(call.span().end, scope.end))?;
        Some(uses_in(self.source, pointer.text(), later))
    }

    /// For a name that is an argument of a launch, the uses of its parameter in the kernel.
    pub(in crate::rules) fn uses_in_kernel(&self, argument: Token<'a>) -> Option<Vec<Token<'a>>> {
        let launch = self.source.launch_around(argument.span())?;
        let mut arguments =
            launch.arguments.iter().map(|&span| pointed_name(self.source.tokens_in(span)));
        let position = arguments.position(|name| name == Some(argument))?;
        let name = &self.source.text()[launch.name_span];
        let (body, head) = self.memos.kernels.get(name, || {
            let heads =
                self.files().flat_map(|file| file.source.occurrences(name)).filter_map(Token::call);
            let mut kernels =
                heads.filter_map(|head| Some((head.close.followed_by("{")?.inside()?, head)));
            kernels.next().filter(|_| kernels.next().is_none())
        })?;
        let words = head.arguments.get(position)?.outermost().take_while(|word| !word.is("="));
        let parameter = words.filter(|word| word.is_identifier()).last()?;
        Some(uses_in(parameter.source(), parameter.text(), body.span()))
    }
}

fn uses_in<'a>(source: &'a Source, name: &str, span: Span) -> Vec<Token<'a>> {
    source.occurrences_in(name, span).filter(|name| !name.is_member()).collect()
}

/// The name of the function that is given this pointer, or an address in it, as its first argument.
pub(in crate::rules) fn first_argument_of(pointer: Token<'_>) -> Option<Token<'_>> {
    let mut calls = brackets_around(pointer)
        .filter_map(|open| open.previous().filter(|name| name.is_identifier())?.call());
    calls
        .find(|call| call.arguments.first().and_then(|&first| pointed_name(first)) == Some(pointer))
        .map(|call| call.name)
}
