mod standard_headers;
mod toolkit_headers;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api;
use crate::rules::names::cuda_include::hip_path;
use crate::rules::{Context, File, Finding, Fix, GROUPS_HEADER, Need, RUNTIME_HEADER, Rule};
use crate::syntax::{Dialect, FileKind, Include, Token};
use crate::text::Span;
use crate::translation::{PRELUDE, Translation};
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "implicit-include",
    summary: "A header that nvcc or the toolkit included silently",
    page: "\
nvcc includes `cuda_runtime.h` before every `.cu` file, and the toolkit's headers include one
another and parts of the standard library. hipcc does neither, so `threadIdx`, `__half`, `memset`,
`assert` or the host's `isfinite` can be unknown after a plain rename, and a test of
`__CUDA_BF16_TYPES_EXIST__` goes the other way.

The fix adds the include at the top of the file, below its licence and its include guard.

```cpp
#include <hip/hip_runtime.h>   // added

__global__ void clear(float* x) { x[threadIdx.x] = 0; }
```

HIP declares its device versions of `memcpy`, `memset`, `printf`, `malloc`, `free` and `clock` outside
`std`, so device code calls them as `::memcpy`. In C, hipRAND's header gets the name `__half`, which
it uses and HIP has only for C++.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if let Some(span) = runtime_comes_late(context) {
        let message = "nvcc includes `cuda_runtime.h` implicitly, but hipcc needs an include of \
            HIP's runtime header before this line";
        let prelude = Translation::header(PRELUDE, RUNTIME_HEADER);
        let fix = include(RUNTIME_HEADER).or_translated(prelude);
        findings.push(Finding::hint(span, message).with_fix(fix));
    }
    findings.extend(standard_headers::host_only_calls(context));
    findings.extend(toolkit_headers::half_in_c(context));
    // A project that builds for HIP has found what its headers need.
    if context.configuration.layer().is_none() {
        toolkit_headers::check(context, findings);
        findings.extend(standard_headers::missing(context));
    }
}

/// The first include of one of the toolkit's libraries, Thrust among them.
fn library_include<'a>(context: &Context<'a>) -> Option<&'a Include> {
    context.system_includes().iter().copied().find(|include| {
        include.path.starts_with("thrust/")
            || hip_path(context, &include.path).is_some_and(|hip| hip != RUNTIME_HEADER)
    })
}

fn is_for_amd(context: &Context, name: &Token) -> bool {
    !context.configuration.excludes(Vendor::Amd, context.source, name.span().start)
}

fn include(header: &'static str) -> Fix {
    Fix::safe(format!("Add `#include <{header}>`"), []).needing([Need::Include(header)])
}

/// The first thing in the file that needs the runtime header, if that is not included before it.
pub(in crate::rules) fn runtime_comes_late(context: &Context) -> Option<Span> {
    let source = context.source;
    let is_open = |offset| !context.configuration.excludes(Vendor::Amd, source, offset);
    if context.configuration.layer().is_some()
        && (context.file.kind() != Some(FileKind::CudaSource)
            || !source.mentions("__global__")
            || context.includes_any(|path| api::hip_header(path).is_some()))
    {
        return None;
    }
    let first_code = match context.file.kind() {
        Some(FileKind::CudaSource) => source.tokens().iter().find(|token| !token.in_directive()),
        Some(FileKind::CudaHeader | FileKind::HipSource) if source.dialect() != Dialect::Plain => {
            source.tokens().iter().find(|token| !token.in_directive())
        }
        // Host compilers may read any other file, unless it holds a kernel for all to see.
        _ => Some(source.occurrences("__global__").find(|mark| {
            !mark.in_directive()
                && source.is_unconditional(mark.span().start)
                && source.mentions("threadIdx")
        })?),
    };
    let first_code = first_code.map(|token| token.span());
    let early = |include: &Include| first_code.is_none_or(|code| include.span.start < code.start);
    let mut search =
        Search { context, in_cycles: FxHashMap::default(), cycles: 0, has_giver: OnceCell::new() };
    for (include, own) in context.file.includes().filter(|(include, _)| early(include)) {
        match search.of_include(context.file, include, own) {
            Supply::Gives => return None,
            Supply::Takes if is_open(include.span.start) => return Some(include.path_span),
            Supply::Takes | Supply::Neither => {}
        }
    }
    // HIP that builds has its runtime from somewhere, if only from a header that is out of sight.
    let is_out_of_sight = source.dialect() == Dialect::Hip
        && context.file.includes().any(|(include, own)| include.quoted && own.is_none());
    first_code.filter(|_| !is_out_of_sight)
}

/// What an include does with the runtime header.
#[derive(Debug, Clone, Copy)]
enum Supply {
    Gives,
    /// It uses the runtime before it includes it.
    Takes,
    Neither,
}

/// What each of a project's headers does with it. All their includers ask, so it is worked out once.
#[derive(Debug, Default)]
pub(crate) struct RuntimeSupplies(Mutex<FxHashMap<PathBuf, Supply>>);

struct Search<'c, 'a> {
    context: &'c Context<'a>,
    /// In a cycle of includes the answer depends on where the search began, and so is not shared.
    in_cycles: FxHashMap<&'a Path, Supply>,
    /// How often the search has met such a header.
    cycles: usize,
    has_giver: OnceCell<bool>,
}

impl<'a> Search<'_, 'a> {
    fn of_include(&mut self, from: &File, include: &Include, own: Option<&'a PathBuf>) -> Supply {
        let supply = match own {
            Some(path) => self.of_header(path),
            None => match hip_path(self.context, &include.path).unwrap_or(&include.path) {
                RUNTIME_HEADER => Supply::Gives,
                GROUPS_HEADER => Supply::Takes,
                _ => Supply::Neither,
            },
        };
        let is_certain =
            || from.source.is_unconditional(include.span.start) || include.path.starts_with("hip/");
        if matches!(supply, Supply::Gives) && !is_certain() { Supply::Neither } else { supply }
    }

    fn of_header(&mut self, path: &'a Path) -> Supply {
        let context = self.context;
        let shared = || context.runtime_supplies.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = shared().get(path) {
            return known;
        }
        let header = context.headers.iter().find(|it| it.path.as_os_str() == path.as_os_str());
        let Some(header) = header.filter(|_| !self.in_cycles.contains_key(path)) else {
            self.cycles += 1;
            return self.in_cycles.get(path).copied().unwrap_or(Supply::Neither);
        };
        self.in_cycles.insert(path, Supply::Neither);
        let cycles = self.cycles;
        let supply = self.of_text(header);
        self.in_cycles.insert(path, supply);
        if self.cycles == cycles {
            shared().insert(path.to_owned(), supply);
        }
        supply
    }

    /// Where no header includes the runtime's, none needs to be followed in search of it.
    fn has_giver(&self) -> bool {
        let context = self.context;
        let is_runtimes = |path: &str| hip_path(context, path).unwrap_or(path) == RUNTIME_HEADER;
        *self.has_giver.get_or_init(|| {
            let includes = context.headers.iter().flat_map(|header| header.includes());
            let foreign = includes.filter(|(_, own)| own.is_none());
            let paths: FxHashSet<&str> = foreign.map(|(include, _)| &*include.path).collect();
            paths.into_iter().any(is_runtimes)
        })
    }

    fn of_text(&mut self, header: &'a File) -> Supply {
        let code = header.source.tokens().iter().find(|token| !token.in_directive());
        let is_plain = header.source.dialect() == Dialect::Plain
            && !["float2", "float3", "float4", "int2", "uint", "uchar4"]
                .iter()
                .any(|name| header.source.mentions(name));
        if !is_plain && !self.has_giver() {
            return Supply::Takes;
        }
        for (include, own) in header.includes() {
            if !is_plain && code.is_some_and(|code| code.span().start < include.span.start) {
                break;
            }
            match self.of_include(header, include, own) {
                Supply::Neither => {}
                supply => return supply,
            }
        }
        if is_plain { Supply::Neither } else { Supply::Takes }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, check_untouched};

    fn check(files: &[(&str, &str)], after: &str) {
        Case::new(files, "hip_version = '5.7'").check_port(after);
    }

    #[test]
    fn the_runtime_goes_below_the_licence_and_above_the_first_comment_on_code() {
        check(
            &[("a.cu", "// Copyright\n\n// Clears.\n__global__ void k() {}")],
            "// Copyright\n\n#include <hip/hip_runtime.h>\n\n// Clears.\n__global__ void k() {}",
        );
        check(
            &[("a.CU", "/* Copyright */ int a;\r\n")],
            "/* Copyright */ \r\n#include <hip/hip_runtime.h>\r\n\r\nint a;\r\n",
        );
    }

    #[test]
    fn the_runtime_goes_inside_an_include_guard() {
        check(
            &[("a.cuh", "#ifndef A\n#define A\n#include <math.h>\n__device__ int a;\n#endif\n")],
            "#ifndef A\n#define A\n#include <hip/hip_runtime.h>\n#include <math.h>\n__device__ int a;\n#endif\n",
        );
    }

    #[test]
    fn the_runtime_moves_before_a_header_that_needs_it() {
        check(
            &[
                ("a.cu", "#include \"h.h\"\n#include <cuda_runtime.h>\nint a;"),
                ("h.h", "cudaError_t f();"),
            ],
            "#include <hip/hip_runtime.h>\n#include \"h.h\"\nint a;",
        );
    }

    #[test]
    fn the_runtime_moves_before_cooperative_groups() {
        check(
            &[("a.cu", "#include <cooperative_groups.h>\n#include <cuda_runtime.h>\nint a;")],
            "#include <hip/hip_runtime.h>\n#include <hip/hip_cooperative_groups.h>\nint a;",
        );
    }

    #[test]
    fn a_header_that_brings_the_runtime_is_enough() {
        let main = "#include <stdio.h>\n#include \"h.h\"\n__global__ void k() {}";
        check(&[("a.cu", main), ("h.h", "#include <cuda_runtime.h>\ncudaError_t f();")], main);
    }

    #[test]
    fn a_header_that_host_compilers_read_gets_no_runtime() {
        check_untouched("#ifdef GPU\n__global__ void k() { threadIdx.x; }\n#endif\n");
    }
}
