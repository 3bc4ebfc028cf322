use crate::api;
use crate::rules::switch_case::for_nvidia_only;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::{Call, Source, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "merged-overload",
    summary: "Two overloads that become one in HIP",
    page: "\
CUDA's runtime and driver have an error type each, and HIP has one for both. A function that is
overloaded on the two is then defined twice.

```cpp
const char* name(cudaError_t error) { … }
const char* name(CUresult error) { … }   // a redefinition in HIP
```

Keep one of them for HIP, and put the other under `#ifndef __HIP_PLATFORM_AMD__`. The fix does that
where both only turn the error into text.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    let types = ["CUresult", "cudaError_t", "cudaError", "hipError_t"]
        .into_iter()
        .flat_map(|name| source.occurrences(name));
    let heads = types
        .filter(|name| !name.in_directive())
        .filter_map(|name| name.enclosing()?.previous()?.call());
    let mut definitions: Vec<Call> = heads
        .filter(|head| head.close.next_text() == "{" && head.name.enclosing().is_none())
        .collect();
    definitions.sort_by_key(|head| head.name.span());
    definitions.dedup_by_key(|head| head.name.span());
    for (index, later) in definitions.iter().enumerate() {
        let is_twin = |earlier: &&Call| {
            earlier.name.text() == later.name.text()
                && earlier.name.qualifier().map(Token::text)
                    == later.name.qualifier().map(Token::text)
                && hip_types(context, earlier) == hip_types(context, later)
                && can_meet(source, earlier.name, later.name)
        };
        if let Some(earlier) = definitions[..index].iter().find(is_twin) {
            let message = format!(
                "HIP has one error type for the runtime and the driver, so `{}` is defined twice",
                later.name.text()
            );
            let related = context.related(source, earlier.name.span(), "the other overload");
            let fix = keep_one_namer(source, [earlier, later]);
            let finding =
                Finding { blocks: fix.is_none(), ..Finding::warning(later.name.span(), message) };
            findings.push(finding.with_related(related).with_fix(fix));
        }
    }
}

/// Where both only give an error its name, the runtime's can serve for all, and the driver's goes.
fn keep_one_namer(source: &Source, heads: [&Call; 2]) -> Option<Fix> {
    let is_namer = |head: &&Call| {
        let returns_text =
            head.name.preceded_by("*").is_some_and(|star| star.previous_text() == "char");
        returns_text && head.arguments.len() == 1
    };
    let drivers = heads
        .iter()
        .find(|head| head.arguments[0].contains("CUresult"))
        .filter(|_| heads.iter().all(is_namer))?;
    let edits = for_nvidia_only(source, source.item_span_at(drivers.name.span().start)?)?;
    Some(Fix::safe("Keep the driver's overload for NVIDIA alone", edits).for_both_vendors())
}

/// The words of the parameters, as HIP spells them and without the parameters' names.
fn hip_types<'a>(context: &Context, head: &Call<'a>) -> Vec<&'a str> {
    let words = head
        .arguments
        .iter()
        .flat_map(|parameter| parameter.iter().take(parameter.len().max(2) - 1));
    let in_hip = |word: Token<'a>| {
        api::by_cuda(word.text()).and_then(|entry| entry.partner(context.target).name())
    };
    words.map(|word| in_hip(word).unwrap_or(word.text())).collect()
}

/// Whether some build has both: neither is guarded from AMD, and no conditional parts them.
fn can_meet(source: &Source, first: Token, second: Token) -> bool {
    let [first, second] = [first, second].map(|name| name.span().start);
    !source.is_guarded_from(crate::unit::Vendor::Amd, first)
        && source.branches_at(first).all(|(one, branch)| {
            source
                .branches_at(second)
                .all(|(other, other_branch)| one.span != other.span || branch == other_branch)
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port};

    #[test]
    fn of_two_that_name_an_error_the_drivers_is_guarded_off() {
        check_port(
            "char* a(cudaError_t e) {}\nstatic char* a(CUresult r) {}\n",
            "char* a(hipError_t e) {}\n#ifndef __HIP_PLATFORM_AMD__\nstatic char* a(hipError_t r) {}\n#endif\n",
        );
    }

    #[test]
    fn only_overloads_that_merge_are_reported() {
        assert_eq!(
            case("void a(cudaError_t e) {}\nvoid a(CUresult r) {}").warnings(),
            [("merged-overload", "a")]
        );
        assert_eq!(case("void a(cudaError_t e) {}\nvoid a(CUresult r, int n) {}").warnings(), []);
        assert_eq!(
            case("#if A\nvoid a(cudaError_t e) {}\n#else\nvoid a(CUresult r) {}\n#endif")
                .warnings(),
            []
        );
    }
}
