use crate::api::{self, Partner};
use crate::rules::support::fields::{is_member_of, visible_structs};
use crate::rules::{Context, Finding, Fix, Rule};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "struct-field",
    summary: "A field that the target HIP's struct lacks, or spells differently",
    page: "\
Before ROCm 6.0, `hipDeviceProp_t` has about half of the fields of `cudaDeviceProp`, and the pointer
and function attributes differ too. The fix uses another field where one holds the same value on
AMD GPUs.

```cpp
prop.sharedMemPerMultiprocessor   // becomes prop.maxSharedMemoryPerMultiProcessor
```

For the rest, ask `hipDeviceGetAttribute`, or port for a newer HIP.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let version = context.target.version();
    for names @ [cuda, hip] in visible_structs(context) {
        for name in context.source.names() {
            let mut uses =
                context.source.occurrences(name).filter(|field| field.is_member()).peekable();
            let Some(partner) =
                uses.peek().and_then(|_| api::qualified(cuda, name, context.target))
            else {
                continue;
            };
            let other = partner.name().and_then(|qualified| qualified.rsplit("::").next());
            // AMD GPUs have no shared memory that a kernel must opt in to.
            let other = other.or((name == "sharedMemPerBlockOptin").then_some("sharedMemPerBlock"));
            for field in
                uses.filter(|&field| other != Some(name) && is_member_of(context, field, &names))
            {
                findings.push(match (other, partner) {
                    (Some(other), _) => Finding::hint(
                        field.span(),
                        format!("`{name}` is `{other}` in HIP {version}"),
                    )
                    .with_fix(Fix::rename(field.span(), other)),
                    (None, Partner::Later(api::HipName { since: Some(since), .. })) => {
                        Finding::blocker(
                            field.span(),
                            format!("`{hip}` has `{name}` only from HIP {since} on"),
                        )
                    }
                    (None, _) => Finding::blocker(field.span(), format!("`{hip}` has no `{name}`")),
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_port, check_untouched};

    const TEXT: &str = "void f(hipDeviceProp_t* p) { g(p[0].sharedMemPerBlockOptin, p->uuid); }";

    #[test]
    fn an_old_hip_gets_the_other_field_or_a_warning() {
        check_port(TEXT, &TEXT.replace("Optin", ""));
        assert_eq!(case(TEXT).warnings(), [("struct-field", "uuid")]);
    }

    #[test]
    fn a_new_hip_and_other_structs_are_left_alone() {
        assert_eq!(Case::new(&[("a.h", TEXT)], "hip_version = '6.0'").findings(), []);
        check_untouched("void f(hipDeviceProp_t p, Disk d) { g(d.uuid); }");
    }
}
