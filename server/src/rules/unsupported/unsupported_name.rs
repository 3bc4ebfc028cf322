use rustc_hash::FxHashSet;

use crate::api::{self, Entry, Library, Partner};
use crate::compat;
use crate::rules::names::cuda_name::toolkit_uses;
use crate::rules::own_names::OwnName;
use crate::rules::support::{comparison, stand_ins::stand_in};
use crate::rules::unsupported::advisory_call;
use crate::rules::{
    Context, Finding, Rule, namespaces, preprocessor::compiler_macro, preprocessor::version_test,
    switch_case,
};
use crate::syntax::{Source, Token};
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unsupported-name",
    summary: "A CUDA function, type or constant that the target HIP lacks",
    page: "\
The target HIP has no partner for this name. The message says if a newer HIP has one, and where
else to look.

Some have a fix. A device function or a part of cooperative groups that can be built from what HIP
has comes from `cuhip_compat.h`. A `case` for a value that HIP never produces is guarded off, and a
comparison of an enumeration with such a value becomes `false` or `true`.

```cpp
unsigned gaps = __vabsdiffs4(a, b);   // stays, and cuhip_compat.h defines it
```

The target is the HIP of the hipcc found, unless `hip_version` names another.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for name in context.source.toolkit_names() {
        let Some((entry, partner)) = missing(context, name) else { continue };
        let uses = toolkit_uses(context, entry).filter(|&token| is_a_use(context, entry, token));
        findings
            .extend(uses.filter_map(|token| finding(context, token, name, entry.library, partner)));
    }
    // A port renames CUB's namespace, whatever the member.
    for (spelling, namespace, library) in [
        ("cooperative_groups", "cooperative_groups", Library::CooperativeGroups),
        ("cub", "cub", Library::Cub),
        ("hipcub", "cub", Library::Cub),
    ] {
        let mut supplied = FxHashSet::default();
        for token in namespaces::members(context, spelling) {
            let name = format!("{namespace}::{}", token.text());
            let is_open =
                !context.configuration.excludes(Vendor::Amd, context.source, token.span().start);
            let partner = api::qualified(namespace, token.text(), context.target);
            let Some(partner) = partner.filter(|partner| is_open && partner.name().is_none())
            else {
                continue;
            };
            if compat::piece_for(&name).is_some_and(|piece| !supplied.insert(piece)) {
                continue;
            }
            findings.extend(finding(context, token, &name, library, partner));
        }
    }
}

/// One of CUDA's names that the target lacks, and that no other rule speaks for.
fn missing(context: &Context, name: &str) -> Option<(Entry, Partner)> {
    let entry = api::by_cuda(name).or_else(|| api::shared_name(name))?;
    let partner = entry.partner(context.target);
    let is_settled = partner.name().is_some()
        || context.target.has(name)
        || context.mappings.contains_key(name)
        || version_test::MACROS.contains(&name)
        // Besides marking its header, such a macro is a calling convention.
        || compiler_macro::handles(name) && !name.ends_with("API");
    (!is_settled).then_some((entry, partner))
}

/// The uses of a name in any visible source that hipcc will refuse, whatever a port does to them.
pub(in crate::rules) fn lasting_uses<'a>(
    context: &Context<'a>,
    source: &'a Source,
    name: &str,
) -> Vec<Token<'a>> {
    // Other rules port the warp functions, and a plain word may be a variable's name.
    let entry = missing(context, name)
        .map(|(entry, _)| entry)
        .filter(|_| compat::piece_for(name).is_none() && api::device_function(name).is_none());
    let Some(entry) = entry else { return Vec::new() };
    let mut uses = Vec::from_iter(source.occurrences(name).filter(|&token| {
        !token.is_member()
            && !token.in_directive()
            && token.qualifier().is_none()
            && switch_case::guard_off(token).is_none()
            && stand_in(token).is_none()
            && !advisory_call::guards(context, token)
    }));
    if !uses.is_empty() {
        let own = OwnName::find(context, name);
        uses.retain(|&token| {
            !own.covers(token)
                && is_a_use(context, entry, token)
                && comparison::settle(context, token).is_none()
        });
    }
    uses
}

/// Not a test for the name, a fallback's definition, or a variable named like a math function.
fn is_a_use(context: &Context, entry: Entry, token: Token) -> bool {
    let is_tested =
        token.source().directive_at(token.span().start).is_some_and(|line| line.is_test());
    let has_fallback = context.files_declaring(entry.cuda).any(|file| {
        let source = &file.source;
        let definitions = source.macros_named(entry.cuda).map(|found| found.name.span());
        let declared = source.declared_outside_functions(entry.cuda).iter();
        definitions.chain(declared.map(|found| found.name)).any(|name| {
            !source.is_unconditional(name.start)
                && !context.configuration.excludes(Vendor::Amd, source, name.start)
        })
    });
    let is_plain_word = api::device_function(entry.cuda).is_some() && !entry.cuda.starts_with("__");
    !is_tested
        && !has_fallback
        && !(is_plain_word && (token.next_text() != "(" || !context.is_for_gpu_compiler()))
}

fn finding<'a>(
    context: &Context<'a>,
    token: Token<'a>,
    name: &str,
    library: Library,
    partner: Partner,
) -> Option<Finding> {
    let lack = format!("HIP {} has no `{name}`", context.target.version());
    if let Some(piece) = compat::piece_for(name).or_else(|| compat::piece_for(token.text())) {
        let message = format!("{lack}; `{}` can supply it", compat::FILE_NAME);
        return Some(Finding::warning(token.span(), message).with_fix(context.supply(piece)?));
    }
    if let Some(fix) = switch_case::guard_off(token).or_else(|| comparison::settle(context, token))
    {
        return Some(
            Finding::hint(token.span(), format!("{lack}, so this value never occurs"))
                .with_fix(fix),
        );
    }
    let advice = match (partner, library.amd_alternative()) {
        (Partner::Later(api::HipName { name, since: Some(since), .. }), _) => {
            format!("; HIP {since} has `{name}`")
        }
        (_, Some(alternative)) => format!("; look in {alternative}"),
        _ => "; rewrite this, or guard it with `#ifndef __HIP_PLATFORM_AMD__`".to_owned(),
    };
    let blocks = !is_in_unused_macro(context, token);
    Some(Finding { blocks, ..Finding::warning(token.span(), lack + &advice) })
}

/// A header that nothing in the project includes is for others, who may use any of its macros.
fn is_in_unused_macro(context: &Context, token: Token) -> bool {
    let Some(found) = context.source.macro_at(token.span().start) else { return false };
    let name = found.name.text();
    if context.source.occurrences(name).any(|other| other != found.name) {
        return false;
    }
    let related = context.configuration.related(context.file);
    let mut all = related.iter().map(|file| &**file).chain([context.file]);
    !related.iter().any(|file| file.source.mentions(name))
        && all.any(|file| file.kind().is_some_and(|kind| !kind.is_header()))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_port, check_untouched};

    #[test]
    fn a_name_with_no_partner_stays_and_is_reported() {
        let text = "void f() { cudaGraphConditionalHandleCreate(&h, g); }";
        check_port(text, text);
        assert_eq!(
            case(text).warnings(),
            [("unsupported-name", "cudaGraphConditionalHandleCreate")]
        );
    }

    #[test]
    fn a_call_from_device_code_does_not_hide_the_lack() {
        let case = case("__global__ void k() { cudaGraphSetConditional(h, 1); }");
        assert!(case.warnings().contains(&("unsupported-name", "cudaGraphSetConditional")));
    }

    #[test]
    fn the_first_name_of_a_file_is_reported_too() {
        let case = Case::new(&[("a.cu", "cublasLtHandle_t handle;")], "hip_version = '5.7'");
        assert_eq!(case.warnings(), [("unsupported-name", "cublasLtHandle_t")]);
    }

    #[test]
    fn the_target_decides() {
        let text = "void f() { cudaStreamBeginCaptureToGraph(s); }";
        assert!(case(text).findings()[0].message.contains("has `hipStreamBeginCaptureToGraph`"));
        Case::new(&[("a.h", text)], "hip_version = '7.0'").check_port(&text.replace("cuda", "hip"));
    }

    #[test]
    fn what_hip_has_and_what_the_project_defines_are_not_reported() {
        check_untouched("__device__ int f(int umin) { return __mul24(umin, 2); }");
        check_untouched("__device__ int __vadd4(int a);\nint b = __vadd4(1);");
        check_untouched("#ifndef cudaEventPollingSync\n#define cudaEventPollingSync 0\n#endif");
    }

    #[test]
    fn a_macro_stops_the_build_only_if_it_is_used() {
        for (code, blocks) in [("int a = NORM;", true), ("int a;", false)] {
            let source = format!("#include \"a.h\"\n{code}");
            let files = [("a.h", "#define NORM CUSOLVER_INF_NORM"), ("a.cpp", &source)];
            assert_eq!(Case::new(&files, "").findings()[0].blocks, blocks, "{code}");
        }
    }

    #[test]
    fn a_piece_is_supplied_though_hip_has_another_of_its_names() {
        let text = "using namespace cooperative_groups;\nvoid f() { binary_partition(g, 1); labeled_partition(g, 1); }";
        let case = Case::new(&[("a.h", text)], "");
        assert_eq!(case.warnings(), [("unsupported-name", "labeled_partition")]);
    }

    #[test]
    fn a_member_of_cub_is_still_reported_after_the_port() {
        let ported = case("cub::AgentScan<int> scan;").after_port();
        assert_eq!(ported.warnings(), [("unsupported-name", "AgentScan")]);
    }

    #[test]
    fn cooperative_groups_are_followed_through_aliases() {
        let text = "namespace cg = cooperative_groups;\nvoid f() { cg::this_thread_block(); cg::invoke_one(g); my::invoke_one(); }";
        assert_eq!(case(text).warnings(), [("unsupported-name", "invoke_one")]);
    }
}
