use crate::rules::{Context, Finding, Rule};
use crate::semantic::{call_taking, uses_of_allocation};
use crate::syntax::{Call, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unset-accumulator",
    summary: "New device memory that a kernel adds to before anything sets it",
    page: "\
Neither vendor clears new memory. NVIDIA's allocator often hands out zeroed pages, which hides the
mistake. On AMD the sum starts from whatever was there, and changes from run to run.

```cpp
cudaMalloc(&count, sizeof(int));
tally<<<blocks, threads>>>(count);  // atomicAdd(count, 1)
```

Call `cudaMemset` before the launch.

It is reported where a local pointer goes only to kernels that add to it, and is then copied back.",
    check,
};

const ALLOCATORS: &[&str] = &["cudaMalloc", "hipMalloc", "cudaMallocAsync", "hipMallocAsync"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    findings.extend(context.calls_of(ALLOCATORS).iter().filter_map(|call| finding(context, call)));
}

fn finding<'a>(context: &Context<'a>, allocation: &Call<'a>) -> Option<Finding> {
    let is_launched = |name: &Token| context.source.launch_around(name.span()).is_some();
    if context.source.launches().is_empty() {
        return None;
    }
    let uses = uses_of_allocation(allocation)?;
    let (launched, others): (Vec<Token>, Vec<Token>) = uses.into_iter().partition(is_launched);
    let is_freed =
        |name: Token| call_taking(name, 0).is_some_and(|callee| callee.text().contains("Free"));
    // A sum that nobody reads, as in a benchmark, may start anywhere.
    if !others.iter().all(|&name| is_freed(name) || is_copied_out(name))
        || !others.iter().any(|&name| is_copied_out(name))
    {
        return None;
    }
    let in_kernels: Vec<Vec<Token>> = launched
        .iter()
        .map(|&name| context.semantics().uses_in_kernel(name))
        .collect::<Option<_>>()?;
    let first = *in_kernels.first()?.first()?;
    in_kernels.iter().flatten().all(|&name| is_added_to(name)).then(|| {
        let message = format!(
            "nothing sets `{}` before a kernel adds to it, and new memory on AMD is seldom zero; clear it \
             with a memset",
            launched[0].text()
        );
        let related = context.related(first.source(), first.span(), "the kernel adds to it here");
        Finding::warning(allocation.span(), message).with_related(related)
    })
}

fn is_copied_out(name: Token) -> bool {
    call_taking(name, 1).is_some_and(|callee| callee.text().contains("Memcpy"))
}

fn is_added_to(name: Token) -> bool {
    let element =
        name.followed_by("[").and_then(Token::partner).or(name.preceded_by("*").and(Some(name)));
    element.is_some_and(|last| matches!(last.next_text(), "+=" | "-=" | "|="))
        || call_taking(name, 0).is_some_and(|callee| {
            callee.is_any(&["atomicAdd", "atomicSub", "atomicInc", "atomicOr"])
        })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    fn program(kernel: &str, between: &str) -> String {
        format!(
            "__global__ void k(int n, int* __restrict__ sum) {{ {kernel} }}
             void f() {{
               int* d; cudaMalloc((void**)&d, 4); {between}
               k<<<1, 64>>>(1, d); cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost); cudaFree(d);
             }}"
        )
    }

    #[test]
    fn a_sum_that_starts_from_nothing_is_reported() {
        for kernel in ["atomicAdd(sum, n);", "atomicAdd(&sum[n], 1);", "sum[threadIdx.x] += n;"] {
            check_found(super::RULE, &program(kernel, ""), &["cudaMalloc((void**)&d, 4)"]);
        }
    }

    #[test]
    fn memory_that_may_be_set_is_quiet() {
        for between in [
            "cudaMemset(d, 0, 4);",
            "cudaMemcpy(d, &zero, 4, kind);",
            "clear(d);",
            "fill<<<1, 1>>>(d);",
        ] {
            check_quiet(super::RULE, &program("atomicAdd(sum, n);", between));
        }
        check_quiet(super::RULE, &program("sum[n] = 0; sum[n] += 1;", ""));
    }
}
