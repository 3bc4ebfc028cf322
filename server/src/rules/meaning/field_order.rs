use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::{Run, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "field-order",
    summary: "A struct that is filled by position, and has its fields in another order in HIP",
    page: "\
HIP has the fields of some structs in the order of the alphabet. Values in braces then go to other
fields, with no error if they are all numbers. The fix names the fields, in HIP's order.

```cpp
cudaMemsetParams p = {dst, 0, 255, 1, bytes, 1};   // becomes
hipMemsetParams p = {.dst = dst, .elementSize = 1, .height = 1, .pitch = 0, .value = 255, .width = bytes};
```",
    check,
};

/// Each struct's names, and its fields in CUDA's order.
const STRUCTS: &[(&[&str], &str)] = &[
    (&["cudaKernelNodeParams"], "func gridDim blockDim sharedMemBytes kernelParams extra"),
    (&["cudaMemsetParams", "CUDA_MEMSET_NODE_PARAMS"], "dst pitch value elementSize width height"),
    (
        &["cudaAccessPolicyWindow", "CUaccessPolicyWindow"],
        "base_ptr num_bytes hitRatio hitProp missProp",
    ),
    (
        &["cudaGraphInstantiateParams", "CUDA_GRAPH_INSTANTIATE_PARAMS"],
        "flags uploadStream errNode_out result_out",
    ),
    (&["cudaGraphEdgeData", "CUgraphEdgeData"], "from_port to_port type"),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for &(names, fields) in STRUCTS {
        for name in names.iter().flat_map(|name| context.uses(name)) {
            let Some(list) = braces_behind(name) else { continue };
            let values = list.split_at_commas();
            let values = Vec::from_iter(values.into_iter().filter(|value| !value.is_empty()));
            let is_zero = |value: &Run| matches!(value.text(), "0" | "NULL" | "nullptr" | "{}");
            if values.iter().all(is_zero) || list.first().is_some_and(|first| first.is(".")) {
                continue;
            }
            let mut named = Vec::from_iter(fields.split(' ').zip(&values));
            named.sort_by_key(|&(field, _)| field);
            let edits = values.iter().zip(&named).map(|(slot, (field, value))| {
                Edit::replace(slot.span(), format!(".{field} = {}", value.text()))
            });
            let is_plain = named.len() == values.len()
                && list.iter().all(|token| token.in_directive() == name.in_directive());
            let fix = is_plain.then(|| Fix::safe("Name the fields", edits));
            let message = format!("HIP has the fields of `{}` in another order", name.text());
            findings.push(Finding::warning(list.span(), message).with_fix(fix));
        }
    }
}

/// What stands in the braces of `T{…}`, `T x{…}` or `T x = {…}`.
fn braces_behind(name: Token<'_>) -> Option<Run<'_>> {
    let variable = name.next().filter(|next| next.is_identifier()).unwrap_or(name);
    let last = variable.followed_by("=").unwrap_or(variable);
    last.followed_by("{").filter(|_| name.previous_text() != "->")?.inside()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_quiet};

    #[test]
    fn the_values_keep_their_fields() {
        let text = "cudaMemsetParams p = {d, 0, cudaSuccess, 1}, q;";
        let ported = Case::new(&[("a.h", text)], "").ported();
        assert_eq!(
            ported,
            "hipMemsetParams p = {.dst = d, .elementSize = 1, .pitch = 0, .value = hipSuccess}, q;"
        );
    }

    #[test]
    fn zeros_and_named_fields_are_quiet() {
        check_quiet(
            super::RULE,
            "cudaMemsetParams a = {0}, b; cudaMemsetParams c{}; cudaMemsetParams d = {.dst = p};",
        );
    }
}
