use crate::rules::support::fields::is_member_of;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::{back_to, body_around, pointed_name, until};
use crate::syntax::{Run, Token};
use crate::text::Span;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "compute-capability",
    summary: "A choice made at run time from the compute capability",
    page: "\
On AMD, `major` and `minor` are digits of the GPU's name: gfx90a reports 9.0, gfx942 9.4 and gfx1100
11.0. Code that picks a path by them takes an AMD GPU for Hopper or newer, and turns on TF32, tensor
cores or a tuning that the GPU does not have.

```cpp
bool use_tf32 = properties.major >= 8;  // true on every AMD GPU
```

Ask for the feature itself, or choose by `gcnArchName` under `#ifdef __HIP_PLATFORM_AMD__`.

Printing the number is no choice. Nor is a test that every GPU since Pascal passes, such as
`major >= 3`, one that no AMD GPU passes, such as `major == 8`, or a comparison of two devices.",
    check,
};

/// Pascal stands for all that is older: a test that only those fail is harmless on AMD.
const GENERATIONS: &[(i64, i64)] = &[
    (6, 2),
    (7, 0),
    (7, 2),
    (7, 5),
    (8, 0),
    (8, 6),
    (8, 7),
    (8, 9),
    (9, 0),
    (10, 0),
    (11, 0),
    (12, 0),
];
const ATTRIBUTES: &[&str] = &[
    "cudaDevAttrComputeCapabilityMajor",
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
    "hipDeviceAttributeComputeCapabilityMajor",
];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];
const LOOSER_THAN_COMPARISON: &[&str] = &["&&", "||", "?", ":", ",", ";", "=", "return"];

/// A place that holds the major number, or a value made from it.
struct Reading<'a> {
    at: Token<'a>,
    /// The expression that gave the variable its value; `None` for the major number itself.
    formula: Option<Run<'a>>,
    /// Where the number was read, if that is elsewhere.
    origin: Option<Span>,
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let fields = context.source.occurrences("major").filter(|&name| is_property(context, name));
    let mut readings: Vec<Reading> =
        fields.map(|at| Reading { at, formula: None, origin: None }).collect();
    for call in context
        .uses_of(ATTRIBUTES)
        .into_iter()
        .filter_map(|name| name.enclosing()?.previous()?.call())
    {
        let variable = call.arguments.first().and_then(|&result| pointed_name(result));
        readings.extend(variable.into_iter().flat_map(|name| later_uses(name, None, call.span())));
    }
    let derived: Vec<Reading> = readings.iter().filter_map(assigned).flatten().collect();
    readings.extend(derived);
    readings.sort_by_key(|reading| reading.at.span());

    let mut last_line = None;
    for reading in &readings {
        let Some(test) = choice(context, reading, &readings) else { continue };
        let line = Some(context.source.lines().line_of(test.start));
        if std::mem::replace(&mut last_line, line) == line || context.is_for_amd_only(test.start) {
            continue;
        }
        let message = "this chooses by compute capability, and AMD GPUs report 9.0 to 12.0, so \
                       they pass for Hopper or newer; ask for the feature itself, or test \
                       `gcnArchName`";
        let origin = reading.origin.and_then(|span| {
            context.related(context.source, span, "the compute capability is read here")
        });
        findings.push(Finding::warning(test, message).with_related(origin));
    }
}

/// Whether this is a field of the device's properties.
fn is_property<'a>(context: &Context<'a>, field: Token<'a>) -> bool {
    let Some(object) = field.previous().filter(|_| field.is_member()).and_then(Token::previous)
    else {
        return false;
    };
    let object = object.partner().and_then(Token::callee).unwrap_or(object);
    // Frameworks hand out the properties through functions such as `getDeviceProperties`.
    let is_handed_out = |text: &str| text.contains("DeviceProp");
    let first_value = || context.semantics().symbol(object)?.initialiser();
    is_handed_out(object.text())
        || is_member_of(context, field, &["DeviceProp"])
        || first_value().is_some_and(|value| is_handed_out(value.text()))
}

/// The uses of the variable that a reading is assigned to.
fn assigned<'a>(reading: &Reading<'a>) -> Option<Vec<Reading<'a>>> {
    let groups = reading.at.brackets_around().take_while(|&open| is_grouping(open));
    let first = back_to(groups.last().unwrap_or(reading.at), LOOSER_THAN_COMPARISON);
    let variable = first.preceded_by("=")?.previous().filter(|name| name.is_identifier())?;
    let formula = until(first, &[";", ","]);
    let is_number = !formula.iter().any(|token| token.is_any(COMPARISONS));
    is_number.then(|| later_uses(variable, Some(formula), formula.span()).collect())
}

/// A local's uses in the rest of its function, and a global's in the whole file.
fn later_uses<'a>(
    variable: Token<'a>,
    formula: Option<Run<'a>>,
    origin: Span,
) -> impl Iterator<Item = Reading<'a>> {
    let is_global = variable.resolve().is_none_or(|found| found.scope.is_none());
    let end = body_around(variable).map_or(0, |body| body.span().end);
    let reach =
        if is_global { Span::new(0, usize::MAX) } else { Span::new(origin.end.min(end), end) };
    let uses = variable.source().occurrences_in(variable.text(), reach);
    let uses = uses.filter(move |found| !found.is_member() && !variable.is_member());
    uses.map(move |at| Reading { at, formula, origin: Some(origin) })
}

/// The test around a reading, if it tells recent generations apart.
fn choice<'a>(context: &Context<'a>, reading: &Reading<'a>, all: &[Reading]) -> Option<Span> {
    if reading.at.brackets_around().any(|open| open.previous_text().contains("print")) {
        return None;
    }
    let groups = reading.at.brackets_around().take_while(|&open| is_grouping(open));
    let mut around = std::iter::once(reading.at)
        .chain(groups)
        .map(|inner| until(back_to(inner, LOOSER_THAN_COMPARISON), LOOSER_THAN_COMPARISON));
    if let Some(open) = reading.at.enclosing().filter(|open| open.previous_text() == "switch") {
        return Some(open.inside()?.span());
    }
    let test = around.find(|run| run.outermost().any(|token| token.is_any(COMPARISONS)))?;
    let first = all.partition_point(|other| other.at.span().start < test.span().start);
    let mut inside = all[first..].iter().take_while(|other| test.span().covers(other.at.span()));
    if inside.any(|other| other.at != reading.at) {
        return None;
    }
    let outcomes = GENERATIONS.iter().map(|&version| value(context, test, reading, all, version));
    let outcomes: Vec<i64> = outcomes.collect::<Option<_>>()?;
    // AMD's numbers start at 9.0, so `major == 8` sends them down the general path.
    let mut on_amd = GENERATIONS.iter().zip(&outcomes).filter(|((major, _), _)| *major >= 9);
    on_amd.any(|(_, &outcome)| outcome != outcomes[0]).then_some(test.span())
}

/// The value of an expression on a GPU of this compute capability.
fn value<'a>(
    context: &Context<'a>,
    expression: Run<'a>,
    reading: &Reading<'a>,
    all: &[Reading],
    (major, minor): (i64, i64),
) -> Option<i64> {
    context.semantics().evaluate_assuming(expression, &|name| match reading.formula {
        Some(formula) if name == reading.at => {
            value(context, formula, &Reading { formula: None, ..*reading }, all, (major, minor))
        }
        _ if all.binary_search_by_key(&name.span(), |other| other.at.span()).is_ok() => Some(major),
        _ => name.text().to_lowercase().contains("minor").then_some(minor),
    })
}

fn is_grouping(open: Token) -> bool {
    open.is("(")
        && open.previous().is_none_or(|before| !before.is_identifier() || before.is("return"))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_found};

    #[track_caller]
    fn check(statements: &str, expected: &[&str]) {
        let text =
            format!("void f() {{ cudaDeviceProp p, all[2]; int major, minor;\n{statements} }}");
        check_found(super::RULE, &text, expected);
    }

    #[test]
    fn a_choice_between_recent_generations_is_reported() {
        check("bool tf32 = a && p.major >= 8;", &["p.major >= 8"]);
        check("if (p.major < 7 || (p.major == 7 && p.minor < 2)) g();", &["p.major < 7"]);
        check(
            "if ((all[0].major << 4) + all[0].minor < 0x75) g();",
            &["(all[0].major << 4) + all[0].minor < 0x75"],
        );
        check("switch (p.major) { case 8: g(); }", &["p.major"]);
    }

    #[test]
    fn the_number_is_followed_through_variables_and_headers() {
        check("const int sm = p.major * 10 + p.minor;\nif (sm == 90) g();", &["sm == 90"]);
        check(
            "hipDeviceGetAttribute(&major, hipDeviceAttributeComputeCapabilityMajor, 0);\nif (major > 8) g();",
            &["major > 8"],
        );
        let files = [
            ("a.h", "#include \"b.h\"\nbool f() { return p.major > 8; }"),
            ("b.h", "extern hipDeviceProp_t p;"),
        ];
        assert_eq!(Case::new(&files, "").warnings(), [("compute-capability", "p.major > 8")]);
    }

    #[test]
    fn printing_old_floors_and_other_versions_are_quiet() {
        check("printf(\"%d %s\", p.major, p.major >= 8 ? a : b); std::cout << p.major << x;", &[]);
        check("if (p.major < 3 || p.major == 8 || p.major * 10 + p.minor <= 53) g();", &[]);
        check("if (all[0].major != all[1].major) g();", &[]);
        check("Version v; if (v.major >= 8 || major > 8) g();", &[]);
        check("#ifdef __HIP_PLATFORM_AMD__\nif (p.major == 9) g();\n#endif\n", &[]);
    }
}
