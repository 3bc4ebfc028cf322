use crate::api;
use crate::rules::support::fields::{is_member_of, visible_structs};
use crate::rules::{Context, Finding, Fix, Rule};

pub(super) const RULE: Rule = Rule {
    name: "hip-field",
    summary: "A field that CUDA's struct lacks, or spells differently",
    page: "The fix renames it. Guard a field of AMD's alone with `#ifdef __HIP_PLATFORM_AMD__`.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for names @ [cuda, hip] in visible_structs(context) {
        for name in context.source.names() {
            let mut uses =
                context.source.occurrences(name).filter(|field| field.is_member()).peekable();
            let qualified = uses.peek().map(|_| format!("{hip}::{name}"));
            let Some(qualified) = qualified.filter(|it| api::hip_name(it).is_some()) else {
                continue;
            };
            let other = api::cuda_field(&qualified);
            for field in
                uses.filter(|&field| other != Some(name) && is_member_of(context, field, &names))
            {
                findings.push(match other {
                    Some(other) => {
                        Finding::hint(field.span(), format!("`{name}` is `{other}` in CUDA"))
                            .with_fix(Fix::rename(field.span(), other))
                    }
                    None => Finding::blocker(field.span(), format!("`{cuda}` has no `{name}`")),
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::check_port;
    use crate::rules::testing::case;
    use crate::unit::Vendor;

    #[test]
    fn only_the_structs_own_fields_are_renamed() {
        check_port(
            "void f(hipDeviceProp_t p, hipPointerAttribute_t* a, Disk d) {\n\
             g(p.maxSharedMemoryPerMultiProcessor, p.major, a->memoryType, d.memoryType); }",
            "void f(cudaDeviceProp p, cudaPointerAttributes* a, Disk d) {\n\
             g(p.sharedMemPerMultiprocessor, p.major, a->type, d.memoryType); }",
        );
    }

    #[test]
    fn a_field_of_amds_alone_is_reported() {
        let text = "void f(hipDeviceProp_t p) { g(p.gcnArchName, p.name, p.clockRate); }";
        assert_eq!(case(text).towards(Vendor::Nvidia).left(), [("hip-field", "gcnArchName")]);
    }
}
