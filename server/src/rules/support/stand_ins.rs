//! The places where another of CUDA's names does the same as one that has no partner.

use super::comparison::is_tested_for;
use crate::api::{self, Entry};
use crate::syntax::Token;

pub(in crate::rules) fn stand_in(name: Token) -> Option<Entry> {
    let mentions = |part: &str| name.source().names().any(|name| name.contains(part));
    if let Some(flag) = name.text().strip_prefix("cudaGraphicsMapFlags") {
        // Programs register graphics resources with the flags for mapping, whose values are the same.
        let maps =
            name.enclosing().is_some_and(|open| open.previous_text().ends_with("SetMapFlags"));
        return api::by_cuda(&format!("cudaGraphicsRegisterFlags{flag}")).filter(|_| !maps);
    }
    // Every algorithm gives the product, and hipBLAS always chooses for itself.
    if name.text().starts_with("CUBLAS_GEMM_ALGO") || name.is("CUBLAS_GEMM_AUTOTUNE") {
        return api::by_cuda("CUBLAS_GEMM_DEFAULT").filter(|_| !is_tested_for(name));
    }
    // The ports of these two calls take any location that is no device for the host.
    let is_for_managed_memory =
        || (mentions("cudaMemAdvise") || mentions("cudaMemPrefetchAsync")) && !mentions("MemPool");
    api::by_cuda("cudaMemLocationTypeInvalid")
        .filter(|_| name.is("cudaMemLocationTypeHost") && is_for_managed_memory())
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    #[test]
    fn an_algorithm_becomes_the_default_unless_it_is_tested_for() {
        check_port(
            "int a = CUBLAS_GEMM_ALGO3, b = a == CUBLAS_GEMM_ALGO4;",
            "int a = HIPBLAS_GEMM_DEFAULT, b = a == CUBLAS_GEMM_ALGO4;",
        );
    }
}
