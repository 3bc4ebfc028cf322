use crate::rules::{Context, Finding, Rule};
use crate::semantic::{call_taking, uses_of_allocation};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "managed-atomic",
    summary: "A bitwise, minimum or maximum atomic on managed memory",
    page: "\
With XNACK off, managed memory of a discrete AMD GPU stays on the host, and the GPU reaches it over
PCIe, which carries only add, exchange and compare-and-swap. Other atomics can do nothing at all,
with no error, and whether they do depends on the optimisation level. AMD has seen it on gfx90a, and
not on gfx942 or on APUs.

```cpp
cudaMallocManaged(&bits, bytes);
mark<<<blocks, threads>>>(bits);  // atomicOr(&bits[i], bit)
```

Keep such a buffer in `cudaMalloc` memory, or use the `_system` form of the atomic.",
    check,
};

const ATOMICS: &[&str] = &["atomicOr", "atomicAnd", "atomicXor", "atomicMin", "atomicMax"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_run_on(|gpu| gpu.has_all_managed_atomics != Some(true)) {
        return;
    }
    for allocation in context.calls_of(&["cudaMallocManaged", "hipMallocManaged"]) {
        let uses = uses_of_allocation(&allocation).unwrap_or_default();
        let in_kernels =
            uses.into_iter().filter_map(|name| context.semantics().uses_in_kernel(name)).flatten();
        if let Some(atomic) =
            in_kernels.filter_map(|name| call_taking(name, 0)).find(|callee| callee.is_any(ATOMICS))
        {
            let message = format!(
                "`{0}` on managed memory can be lost without an error on AMD GPUs such as gfx90a; use \
                 device memory, or `{0}_system`",
                atomic.text()
            );
            let related =
                context.related(atomic.source(), atomic.span(), "the kernel uses it here");
            findings.push(Finding::warning(allocation.span(), message).with_related(related));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_found_on, check_quiet};

    fn program(allocator: &str, atomic: &str) -> String {
        format!(
            "__global__ void k(int* a, int* b) {{ {atomic}(&a[0], 1); atomicOr(b, a[1]); }}
             void f() {{ int* d; {allocator}(&d, 4); k<<<1, 64>>>(d, other); }}"
        )
    }

    #[test]
    fn it_is_reported_for_gpus_that_lose_it() {
        let text = program("cudaMallocManaged", "atomicMax");
        check_found(super::RULE, &text, &["cudaMallocManaged(&d, 4)"]);
        check_found_on("gfx942", super::RULE, &text, &[]);
    }

    #[test]
    fn device_memory_and_other_atomics_are_quiet() {
        check_quiet(super::RULE, &program("cudaMalloc", "atomicOr"));
        check_quiet(super::RULE, &program("cudaMallocManaged", "atomicAdd"));
        check_quiet(super::RULE, &program("cudaMallocManaged", "atomicOr_system"));
    }
}
