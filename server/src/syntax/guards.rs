//! Code that the project has already set apart for one vendor with `#if`.

use super::{Branch, Conditional, DirectiveKind, Meaning, Source, Token, evaluate};
use crate::text::Span;
use crate::unit::Vendor;

/// Ends of the names that projects give their own switch for a HIP build.
const HIP_SWITCHES: &[&str] = &[
    "USE_HIP",
    "USE_ROCM",
    "WITH_HIP",
    "WITH_ROCM",
    "ENABLE_HIP",
    "ENABLE_ROCM",
    "HAVE_HIP",
    "HAS_HIP",
    "HIP_ENABLED",
    "ROCM_ENABLED",
];

#[derive(Debug, Default)]
pub(super) struct VendorGuards {
    /// What AMD's compiler never sees, and the tests of conditionals that name HIP.
    not_for_amd: Vec<Span>,
    /// The same for NVIDIA's compiler, of conditionals that name both vendors or a platform.
    not_for_nvidia: Vec<Span>,
}

impl Source {
    /// The project's own switches for a HIP build that the file tests, such as `USE_ROCM`.
    pub fn hip_switches(&self) -> impl Iterator<Item = &str> {
        let tested = self
            .conditionals()
            .iter()
            .filter(|found| !found.is_include_guard)
            .flat_map(|found| found.tested_names(self));
        tested.map(Token::text).filter(|name| is_hip_switch(name))
    }

    /// Whether a port to this vendor must leave the place alone: it is in a branch for the other
    /// vendor only, or in the test that makes it so.
    pub fn is_guarded_from(&self, vendor: Vendor, offset: usize) -> bool {
        let guards = self.vendor_guards();
        let spans = match vendor {
            Vendor::Amd => &guards.not_for_amd,
            Vendor::Nvidia => &guards.not_for_nvidia,
        };
        let index = spans.partition_point(|span| span.end <= offset);
        spans.get(index).is_some_and(|span| span.contains(offset))
    }

    /// Whether one of its tests names HIP, or nvcc around host code.
    pub(crate) fn has_vendor_guards(&self) -> bool {
        !self.vendor_guards().not_for_amd.is_empty()
    }

    fn vendor_guards(&self) -> &VendorGuards {
        self.vendor_guards.get_or_init(|| VendorGuards {
            not_for_amd: guarded_from(self, Vendor::Amd),
            not_for_nvidia: guarded_from(self, Vendor::Nvidia),
        })
    }
}

impl<'a> Token<'a> {
    /// The conditional that has this token in one of its tests.
    pub(crate) fn conditional_tested(self) -> Option<&'a Conditional> {
        let (source, offset) = (self.source(), self.span().start);
        source.directive_at(offset).filter(|line| line.is_test())?;
        source.conditionals_around(offset).next()
    }
}

/// For each branch, whether it is taken; `None` where that depends on unknown names.
pub fn taken_branches<'a>(
    source: &'a Source,
    conditional: &Conditional,
    meaning: &dyn Fn(Token<'a>) -> Meaning,
) -> Vec<Option<bool>> {
    let mut none_so_far = Some(true);
    let taken = conditional.branches.iter().map(|branch| {
        let holds = branch.holds(source, meaning);
        let taken = and(none_so_far, holds);
        none_so_far = and(none_so_far, holds.map(|holds| !holds));
        taken
    });
    taken.collect()
}

impl Branch {
    /// Whether its own condition holds, whatever the branches before it do.
    pub fn holds<'a>(
        &self,
        source: &'a Source,
        meaning: &dyn Fn(Token<'a>) -> Meaning,
    ) -> Option<bool> {
        let test = self.directive.operands(source);
        match self.directive.kind {
            DirectiveKind::Ifdef => meaning(test.first()?).is_defined(),
            DirectiveKind::Ifndef => meaning(test.first()?).is_defined().map(|defined| !defined),
            DirectiveKind::Else => Some(true),
            _ => evaluate(test, meaning).map(|value| value != 0),
        }
    }
}

impl Conditional {
    /// The line of its `#if`, counted from 1.
    pub(crate) fn line(&self, source: &Source) -> u32 {
        source.lines().line_of(self.span.start) as u32 + 1
    }

    /// The identifiers in its conditions.
    pub fn tested_names<'a>(&self, source: &'a Source) -> impl Iterator<Item = Token<'a>> {
        let tests = self.branches.iter().filter(|branch| branch.directive.is_test());
        tests.flat_map(|test| test.directive.operands(source).iter()).filter(|t| t.is_identifier())
    }
}

/// Whether a test of this macro shows that its writer had HIP in mind.
pub fn is_hip_macro(name: &str) -> bool {
    name.starts_with("__HIP")
        || name.starts_with("__AMDGCN")
        || name.starts_with("HIP_VERSION")
        || is_hip_switch(name)
}

/// Whether this is a name that projects give their own switch for a HIP build.
fn is_hip_switch(name: &str) -> bool {
    HIP_SWITCHES.iter().any(|switch| name.trim_end_matches('_').ends_with(switch))
}

fn guarded_from(source: &Source, vendor: Vendor) -> Vec<Span> {
    let mut spans = Vec::new();
    for conditional in source.conditionals() {
        // A filter's output holds pieces of the compatibility header, which suit both vendors.
        if conditional.tested_names(source).any(|name| name.text().starts_with("CUHIP_HAS_")) {
            spans.push(conditional.span);
            continue;
        }
        if conditional.is_include_guard || !tells_vendors_apart(source, conditional, vendor) {
            continue;
        }
        let taken = taken_branches(source, conditional, &|name| match asks_for_either(name) {
            true => Meaning::Unknown,
            false => meaning_for(name.text(), vendor),
        });
        for (branch, taken) in conditional.branches.iter().zip(taken) {
            let test = branch.directive.span;
            spans.push(if taken == Some(false) { test.to(branch.body) } else { test });
        }
    }
    spans.sort();
    spans.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    spans
}

/// A lone `#ifdef __CUDACC__` or `#ifdef __HIPCC__` only asks "is this a GPU compiler?", and a
/// port to the other vendor renames it. These conditionals ask which vendor's it is.
fn tells_vendors_apart(source: &Source, conditional: &Conditional, vendor: Vendor) -> bool {
    let any =
        |test: &dyn Fn(&str) -> bool| conditional.tested_names(source).any(|n| test(n.text()));
    match vendor {
        Vendor::Amd => {
            let marks = ["__host__", "__device__", "__global__", "<<<"];
            let holds_gpu_code =
                || source.tokens_in(conditional.span).iter().any(|t| t.is_any(&marks));
            any(&is_hip_macro) || any(&|name| name == "__NVCC__") && !holds_gpu_code()
        }
        Vendor::Nvidia => any(&|name| {
            is_nvidia_macro(name)
                || is_hip_macro(name) && !matches!(name, "__HIPCC__" | "__HIP_DEVICE_COMPILE__")
        }),
    }
}

/// `defined(__CUDACC__) || defined(__HIPCC__)`, and its negation, ask for any GPU compiler. The
/// host compilers of both vendors' builds get the other answer.
pub(crate) fn asks_for_either(name: Token) -> bool {
    let source = name.source();
    let line = source.directive_at(name.span().start);
    let line = line.filter(|_| name.is_any(&["__CUDACC__", "__NVCC__", "__HIPCC__"]));
    let words = line.into_iter().flat_map(|line| line.operands(source).iter());
    let words = words.filter(|word| !word.is_any(&["defined", "(", ")"])).map(Token::text);
    let test = words.collect::<String>().replace("__NVCC__", "__CUDACC__");
    let pairs = [
        "__CUDACC__||__HIPCC__",
        "__HIPCC__||__CUDACC__",
        "!__CUDACC__&&!__HIPCC__",
        "!__HIPCC__&&!__CUDACC__",
    ];
    pairs.iter().any(|pair| test.contains(pair))
}

pub(crate) fn is_nvidia_macro(name: &str) -> bool {
    name.starts_with("__CUDA")
        || name.starts_with("__HIP_PLATFORM_NV")
        || matches!(name, "__NVCC__" | "CUDART_VERSION" | "CUDA_VERSION")
}

/// What one of the vendors' macros means in a build for this vendor.
pub(crate) fn meaning_for(name: &str, vendor: Vendor) -> Meaning {
    let owner = match name {
        _ if is_nvidia_macro(name) => Vendor::Nvidia,
        _ if is_hip_macro(name) => Vendor::Amd,
        _ => return Meaning::Unknown,
    };
    let is_always_one = name.starts_with("__HIP_PLATFORM")
        || is_hip_switch(name)
        || matches!(name, "__HIPCC__" | "__HIP__" | "__CUDACC__" | "__NVCC__");
    match (owner == vendor, is_always_one) {
        (false, _) => Meaning::Undefined,
        (true, true) => Meaning::Value(1),
        (true, false) => Meaning::Unknown,
    }
}

fn and(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match (left, right) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), Some(true)) => Some(true),
        _ => None,
    }
}
