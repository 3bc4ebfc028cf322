//! Finds flags that let one compiler change a kernel's floating-point results, and not the other.

use std::path::PathBuf;

use crate::driver::Comparison;
use crate::project::Project;
use crate::rules::{FLOATING_POINT_FLAGS, Finding};
use crate::syntax::Dialect;

/// What a compiler may do. Each list has the flags that allow it, and behind a `!` those that forbid it.
struct Liberty {
    what: &'static str,
    by_default: bool,
    nvcc: &'static str,
    hipcc: &'static str,
}

const LIBERTIES: &[Liberty] = &[
    Liberty {
        what: "reorder sums, which undoes compensated summation",
        by_default: false,
        nvcc: "",
        hipcc: "-Ofast -ffast-math -funsafe-math-optimizations !-fno-fast-math",
    },
    Liberty {
        what: "drop tests for NaN and infinity",
        by_default: false,
        nvcc: "",
        hipcc: "-Ofast -ffast-math -ffinite-math-only !-fno-fast-math !-fno-finite-math-only",
    },
    Liberty {
        what: "flush denormals to zero",
        by_default: false,
        nvcc: "--use_fast_math -ftz=true !-ftz=false",
        hipcc: "-fgpu-flush-denormals-to-zero -fcuda-flush-denormals-to-zero \
                !-fno-gpu-flush-denormals-to-zero",
    },
    Liberty {
        what: "approximate division",
        by_default: false,
        nvcc: "--use_fast_math -prec-div=false !-prec-div=true",
        hipcc: "-fno-hip-fp32-correctly-rounded-divide-sqrt !-fhip-fp32-correctly-rounded-divide-sqrt",
    },
    Liberty {
        what: "approximate square roots",
        by_default: false,
        nvcc: "--use_fast_math -prec-sqrt=false !-prec-sqrt=true",
        hipcc: "-fno-hip-fp32-correctly-rounded-divide-sqrt !-fhip-fp32-correctly-rounded-divide-sqrt",
    },
    Liberty {
        what: "fuse products and sums",
        by_default: true,
        nvcc: "-fmad=true !-fmad=false",
        hipcc: "-ffp-contract=fast -ffp-contract=on !-ffp-contract=off",
    },
];

/// It stands on the file's first kernel. The flags of a HIP source were chosen for hipcc, and a
/// compiler that is more exact than nvcc does no harm.
pub(super) fn finding(project: &Project, comparison: &Comparison) -> Option<(PathBuf, Finding)> {
    let Comparison { main, nvidia, amd } = comparison;
    let source = project.source(main).filter(|source| source.dialect() != Dialect::Hip)?;
    let kernel = source.kernels().iter().find(|kernel| kernel.body.is_some())?;
    let taken = LIBERTIES.iter().filter_map(|liberty| {
        let allows = |rule: Option<(&str, bool)>| rule.map_or(liberty.by_default, |it| it.1);
        let of_amd = last_word(liberty.hipcc, &amd.arguments);
        (allows(of_amd) && !allows(last_word(liberty.nvcc, &nvidia.arguments))).then(|| {
            let cause = of_amd.map_or("by default".to_owned(), |(flag, _)| format!("`{flag}`"));
            format!("{} ({cause})", liberty.what)
        })
    });
    let taken = Some(Vec::from_iter(taken)).filter(|all| !all.is_empty())?;
    let message = format!(
        "with this file's flags, hipcc may {} in its kernels, and nvcc may not",
        taken.join(", and ")
    );
    let finding = Finding::warning(kernel.name_span, message);
    Some((main.clone(), Finding { rule: FLOATING_POINT_FLAGS.name, ..finding }))
}

/// The last of the arguments that is in the list, and whether it allows.
fn last_word<'a>(list: &str, arguments: &'a [String]) -> Option<(&'a str, bool)> {
    arguments.iter().rev().find_map(|argument| {
        let word = list.split(' ').find(|word| word.trim_start_matches('!') == argument)?;
        Some((argument.as_str(), !word.starts_with('!')))
    })
}
