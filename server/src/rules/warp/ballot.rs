use super::operations::{Operation, OperationKind};
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::{Routine, Symbol, Type, right_operand, whole_expression};
use crate::syntax::{DeclarationKind, Run, Token};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "ballot-truncated",
    summary: "A ballot or lane mask that is cut to 32 bits",
    page: "\
On CDNA and GCN GPUs a ballot, an active mask or a match has 64 bits. Kept in an `unsigned`, or
given to `__popc`, `__ffs`, `__clz` or `__brev`, it loses the votes of lanes 32 to 63.

```cpp
unsigned votes = __ballot_sync(0xffffffff, hot);   // reported
count += __popc(votes);
```

A port with `warp = \"32\"` gives each half of the wavefront its own 32 bits. Otherwise the fix
writes `unsigned long long`, `__popcll` and `__ffsll`. It is safe under `warp = \"native\"` if the
value is only counted, searched, tested or used as a mask, and the code around it counts its
lanes with `warpSize` alone.

A ballot that is shifted right, as when code picks its own half, is not reported.",
    check,
};

const WIDE_TYPE: &str = "unsigned long long";
const BIT_FUNCTIONS: &[&str] = &["__popc", "__ffs", "__clz", "__brev"];

/// How many variables, macros and functions a ballot is followed through.
const DEEPEST: usize = 3;

/// Where a value goes.
enum Sink<'a> {
    BitFunction(Token<'a>),
    Cast(Run<'a>),
    /// A variable, or the result of a function.
    Declared(Symbol<'a>),
    Macro(Routine<'a>),
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    let mut found: Vec<Finding> = Vec::new();
    let ballots =
        context.warp_code().operations.iter().filter(|at| at.kind == OperationKind::Ballot);
    for &ballot in ballots.filter(|&&ballot| !context.is_held_to_32(ballot)) {
        follow(context, ballot, with_arguments(ballot.name), DEEPEST, &mut found);
    }
    found.sort_by_key(|finding| finding.span);
    found.dedup_by_key(|finding| finding.span);
    findings.extend(found);
}

fn follow<'a>(
    context: &Context<'a>,
    ballot: Operation<'a>,
    value: Run<'a>,
    depth: usize,
    found: &mut Vec<Finding>,
) {
    let (Some(first), Some(sink)) = (value.first(), sink(context, value)) else { return };
    let onward: Vec<Token> = match sink {
        Sink::Macro(routine) => context.semantics().calls(routine).collect(),
        Sink::Declared(symbol) if !has_32_bits(context.semantics().declared_type(symbol)) => {
            symbol.uses().collect()
        }
        _ => {
            let has_wide_version = context.is_chosen_by_width(first)
                && ["__popcll", "__ffsll"].iter().any(|name| context.source.mentions(name));
            if context.is_here(first) && !context.is_under_width_test(first) && !has_wide_version {
                found.push(finding(context, ballot, value, &sink));
            }
            return;
        }
    };
    for name in onward.into_iter().filter(|_| depth > 0) {
        follow(context, ballot, with_arguments(name), depth - 1, found);
    }
}

fn with_arguments(name: Token<'_>) -> Run<'_> {
    let first = name.qualifier().unwrap_or(name);
    first.through(name.followed_by("(").and_then(Token::partner).unwrap_or(name))
}

/// Climbs through brackets and bitwise operators, which keep a bit for each lane.
fn sink<'a>(context: &Context<'a>, value: Run<'a>) -> Option<Sink<'a>> {
    let is_narrow = |words: Run<'a>| has_32_bits(context.semantics().type_named(words));
    let mut value = value;
    loop {
        let whole = whole_expression(value)?;
        let mut operators = whole.outermost();
        if operators.any(|token| token.is_any(&[">>", "==", "!=", "<", ">", "!"])) {
            return None;
        }
        let cast = value.first()?.preceded_by(")").and_then(|close| close.partner()?.inside());
        if let Some(words) = cast.filter(|&words| whole.len() > value.len() && is_narrow(words)) {
            return Some(Sink::Cast(words));
        }
        let (first, last) = (whole.first()?, whole.last()?);
        let routine = first.in_directive().then(|| Routine::around(first)).flatten();
        if let Some(routine) = routine.filter(|routine| routine.body.span() == whole.span()) {
            return Some(Sink::Macro(routine));
        }
        if matches!(last.next_text(), "?" | "&&" | "||" | "=" | "&=" | "|=" | "^=") {
            return None;
        }
        let before = first.previous()?;
        let callee = before.previous();
        match before.text() {
            "=" | "|=" | "&=" | "^=" => return assigned(context, before),
            "return" => {
                let function = Routine::around(before)?.name;
                return Symbol::declared_by(function).map(Sink::Declared);
            }
            "(" if callee?.is_any(BIT_FUNCTIONS) => return callee.map(Sink::BitFunction),
            "(" if callee?.is(">") => {
                let words = callee?.opening_angle()?;
                let is_cast = words.previous_text() == "static_cast";
                return Some(words.between(callee?))
                    .filter(|&at| is_cast && is_narrow(at))
                    .map(Sink::Cast);
            }
            "(" if !callee?.is_identifier() || callee?.is("return") || is_body_start(before) => {
                value = before.through(last.followed_by(")")?);
            }
            _ => return None,
        }
    }
}

fn is_body_start(token: Token) -> bool {
    token.in_directive() && Routine::around(token).is_some_and(|at| at.body.first() == Some(token))
}

fn assigned<'a>(context: &Context<'a>, sign: Token<'a>) -> Option<Sink<'a>> {
    let mut name = sign.previous()?;
    while name.is("]") {
        name = name.partner()?.previous()?;
    }
    context.semantics().symbol(name).map(Sink::Declared)
}

/// An array counts as its elements.
fn has_32_bits(found: Option<Type>) -> bool {
    found.and_then(|found| found.base().number()?.integer_bits()) == Some(32)
}

fn finding<'a>(
    context: &Context<'a>,
    ballot: Operation<'a>,
    value: Run<'a>,
    sink: &Sink<'a>,
) -> Finding {
    let (fate, related) = match *sink {
        Sink::BitFunction(name) => (format!("`{}` reads", name.text()), None),
        Sink::Declared(Symbol { name, .. }) => (
            format!("`{}` holds", name.text()),
            context.related(name.source(), name.span(), "This has 32 bits"),
        ),
        Sink::Cast(_) | Sink::Macro(_) => ("the cast keeps".to_owned(), None),
    };
    let problem = format!(
        "On {} `{}` gives 64 bits, but {fate} only 32, so lanes 32 to 63 are lost",
        context.gpus_with(64),
        ballot.name.text(),
    );
    let fix = widening(context, sink).map(|(edits, is_whole)| {
        let routine = value.first().and_then(Routine::around);
        let is_sound = is_whole
            && !context.is_for_wavefronts()
            && routine.is_some_and(|at| {
                context.size_around(at).is_some() && context.split_around(at).is_none()
            });
        Fix { safe: is_sound, ..Fix::safe("Use 64 bits", edits) }
    });
    let advice = "Use `unsigned long long`, `__popcll` and `__ffsll`";
    context.width_warning(value.span(), &problem, ballot, (advice, fix)).with_related(related)
}

/// The edits that keep all 64 bits, and whether they see to every use of the value.
fn widening<'a>(context: &Context<'a>, sink: &Sink<'a>) -> Option<(Vec<Edit>, bool)> {
    let wide_function = |name: Token| Edit::replace(name.span(), format!("{}ll", name.text()));
    let symbol = match *sink {
        Sink::BitFunction(name) => {
            let argument = name.call()?.arguments.first().copied()?;
            let is_alone = argument.span() == with_arguments(argument.first()?).span();
            return Some((vec![wide_function(name)], is_alone && counts_or_finds(name)));
        }
        Sink::Cast(words) => return Some((vec![Edit::replace(words.span(), WIDE_TYPE)], false)),
        Sink::Declared(symbol) => symbol,
        Sink::Macro(_) => return None,
    };
    let declared = symbol.declaration;
    let is_local = symbol.kind() == DeclarationKind::Variable && symbol.is_local();
    let is_alone =
        || context.source.tokens_in(declared.span).outermost().all(|token| !token.is(","));
    if !context.is_here(symbol.name) || !is_local || declared.is_indirect || !is_alone() {
        return None;
    }
    let mut edits = vec![Edit::replace(declared.type_span?, WIDE_TYPE)];
    let mut is_whole = symbol.initialiser().is_none_or(|value| is_bare_ballot(context, value));
    for name in symbol.uses() {
        if let Some(Sink::BitFunction(function)) = self::sink(context, name.through(name)) {
            edits.push(wide_function(function));
        }
        is_whole &= suits_any_width(context, name);
    }
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    Some((edits, is_whole))
}

/// `__clz` and `__brev` count from the other end, which moves with the width.
fn counts_or_finds(function: Token) -> bool {
    function.is_any(&["__popc", "__ffs"])
}

fn is_bare_ballot<'a>(context: &Context<'a>, value: Run<'a>) -> bool {
    let ballot = value.first().and_then(|name| context.warp_operation_at(name));
    ballot.is_some_and(|at| {
        at.kind == OperationKind::Ballot && with_arguments(at.name).span() == value.span()
    })
}

/// Whether this use of a variable means the same with more bits in it.
fn suits_any_width<'a>(context: &Context<'a>, name: Token<'a>) -> bool {
    let callee = name.preceded_by("(").and_then(Token::previous);
    let operation = callee.and_then(|callee| context.warp_operation_at(callee));
    let mask: Option<Span> = operation.and_then(Operation::mask).map(Run::span);
    let following = name.next().and_then(right_operand);
    match name.next_text() {
        _ if mask == Some(name.span()) || name.previous_text() == "!" => true,
        ")" => callee.is_some_and(|at| counts_or_finds(at) || at.is_any(&["if", "while"])),
        "==" | "!=" => following.is_some_and(|value| value.text() == "0"),
        "=" => following.is_some_and(|value| is_bare_ballot(context, value)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_fix, check_hip, check_native, kernel, with};
    use super::RULE;

    #[test]
    fn each_way_to_lose_the_upper_half_is_found() {
        for body in [
            "unsigned a = __ballot(p);",
            "int a; a = ~(__ballot(p) & b);",
            "__shared__ uint32_t a[4]; a[i] = __ballot(p);",
            "f(__popc(__ballot(p) & below));",
            "f((unsigned)__ballot(p));",
            "f(static_cast<int>(__ballot(p)));",
        ] {
            check(&RULE, &kernel(body), &["__ballot(p)"]);
            check_hip(&RULE, &kernel(body), &["__ballot(p)"]);
        }
        check_hip(
            &RULE,
            "typedef unsigned word;\nword f() { return __ballot(p); }",
            &["__ballot(p)"],
        );
    }

    #[test]
    fn the_value_is_followed_through_variables_and_macros() {
        check_hip(
            &RULE,
            &kernel("auto all = __ballot(p); f(__ffs(all), __popcll(all));"),
            &["all"],
        );
        let text = format!("#define VOTE(p) (__ballot(p))\n{}", kernel("int a = VOTE(1);"));
        check_hip(&RULE, &text, &["VOTE(1)"]);
    }

    #[test]
    fn values_that_lose_nothing_are_quiet() {
        for body in [
            "unsigned long long a = __ballot(p); int n = __popcll(a); f(__popc(word));",
            "int any = __ballot(p) != 0; int b = __ballot(p) ? 1 : 2; bool c = __ballot(p);",
            "unsigned mine = (unsigned)(__ballot(p) >> (threadIdx.x & 32));",
            "unsigned a = tile.ballot(p); if (__ballot(p)) f();",
        ] {
            check_hip(&RULE, &kernel(body), &[]);
        }
    }

    #[test]
    fn native_widens_what_is_only_counted() {
        check_native(
            &kernel(
                "const unsigned a = __activemask(); if (a) f(warpSize, __popc(a), __shfl_sync(a, v, __ffs(a) - 1));",
            ),
            &kernel(
                "const unsigned long long a = cuhip_activemask(); if (a) f(warpSize, (int)__popcll(a), cuhip_shfl_sync(a, v, __ffsll(a) - 1));",
            ),
        );
    }

    #[test]
    fn any_other_use_makes_the_fix_unsafe() {
        check_fix(
            &RULE,
            &kernel("int a = __ballot(p); f(__popc(a & below), warpSize);"),
            false,
            &kernel("unsigned long long a = __ballot(p); f(__popcll(a & below), warpSize);"),
        );
        for body in [
            "f((int)__popc(__ballot(p)), threadIdx.x % 32, warpSize);",
            "f((int)__popc(__ballot(p)));",
            "int a = __ballot(p); *out = a; f(warpSize);",
        ] {
            assert!(with("native", &kernel(body)).ported().contains(body));
        }
    }
}
