//! The headers of C and C++ that come with nvcc or the toolkit, and not with every HIP.
//!
//! The rows are what `nvcc -M` lists for an empty file and for each library's header, less what
//! `hipcc -M` lists for the runtime's header in both of its passes.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::toolkit_headers::stand_in;
use super::{include, is_for_amd, library_include};
use crate::rules::{Context, File, Finding, Fix};
use crate::syntax::{Dialect, FileKind, Space, Token};
use crate::text::{Edit, Span};
use crate::translation::{PRELUDE, Translation};

struct Header {
    /// For names outside `std`, and for those in it. Either may be empty.
    paths: [&'static str; 2],
    names: &'static str,
    supplier: Supplier,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Supplier {
    /// nvcc includes it in all that it compiles, and some libraries do in other files.
    Nvcc,
    /// The same, but hipcc includes it too.
    BothCompilers,
    /// Thrust, CUB or cooperative groups.
    Templates,
}

const fn header(paths: [&'static str; 2], supplier: Supplier, names: &'static str) -> Header {
    Header { paths, names, supplier }
}

#[rustfmt::skip]
const HEADERS: &[Header] = &[
    header(["assert.h", "cassert"], Supplier::Nvcc, "assert"),
    header(["string.h", "cstring"], Supplier::Nvcc, "memchr memcmp memcpy memmove memset strcat strchr \
        strcmp strcpy strcspn strdup strerror strlen strncat strncmp strncpy strndup strnlen strpbrk \
        strrchr strspn strstr strtok strtok_r strcasecmp strncasecmp bzero"),
    // Only `math.h` has these outside `std`.
    header(["math.h", ""], Supplier::Nvcc, "isfinite isinf isnan isnormal signbit fpclassify"),
    header(["math.h", "cmath"], Supplier::BothCompilers, "sqrt sqrtf fabs fabsf pow powf exp expf log logf \
        log2 log10 sin sinf cos cosf tan floor floorf ceil ceilf round fmax fmaxf fmin fminf fmod"),
    header(["stdio.h", "cstdio"], Supplier::BothCompilers, "printf fprintf sprintf snprintf puts fopen fflush"),
    header(["stdlib.h", "cstdlib"], Supplier::BothCompilers, "malloc calloc realloc free exit abort atoi rand"),
    header(["unistd.h", ""], Supplier::Templates, "sleep usleep getpid getopt sysconf"),
    header(["", "atomic"], Supplier::Templates, "atomic"),
    header(["", "chrono"], Supplier::Templates, "chrono"),
    header(["", "iostream"], Supplier::Templates, "cout cerr cin"),
    header(["", "map"], Supplier::Templates, "map"),
    header(["", "memory"], Supplier::Templates, "unique_ptr shared_ptr make_unique make_shared"),
    header(["", "mutex"], Supplier::Templates, "mutex lock_guard"),
    header(["", "optional"], Supplier::Templates, "optional"),
    header(["", "set"], Supplier::Templates, "set"),
];

/// How the paths start of headers that bring in all of these, under HIP too.
const BRING_ALL: &[&str] = &["torch/", "ATen/", "c10/", "bits/stdc++.h"];

/// HIP declares the device's versions of these in the global namespace only.
const GLOBAL_ON_DEVICE: &[&str] = &["memcpy", "memset", "printf", "malloc", "free", "clock"];

pub(super) fn missing(context: &Context) -> impl Iterator<Item = Finding> {
    HEADERS.iter().filter_map(|header| of_header(context, header))
}

/// The other files are looked into only if this one has a name of the header's.
fn of_header(context: &Context, header: &Header) -> Option<Finding> {
    let uses = header.names.split(' ').flat_map(|name| context.source.occurrences(name));
    let mut uses = uses.filter(|name| is_use(*name) && is_for_amd(context, name)).peekable();
    uses.peek()?;
    let includes =
        |starts: &[&str]| context.includes_any(|path| starts.iter().any(|it| path.starts_with(it)));
    let is_for_gpu = context.is_for_gpu_compiler();
    let is_supplied = match header.supplier {
        Supplier::Nvcc => is_for_gpu || library_include(context).is_some(),
        Supplier::BothCompilers => !is_for_gpu && library_include(context).is_some(),
        Supplier::Templates => includes(&["thrust/", "cub/", "cooperative_groups"]),
    };
    if !is_supplied {
        return None;
    }
    let has = header.paths.map(|path| !path.is_empty() && is_included(context, path));
    let uses_std = LazyCell::new(|| takes_from_std(context, header));
    let mut lacking =
        uses.filter_map(|name| Some((name, lacks(context, header, has, name, &uses_std)?)));
    // Whether a name is the project's own is asked once, as that is the dear part.
    let mut asked = FxHashSet::default();
    let (name, path) = lacking
        .find(|(name, _)| {
            name.qualifier().is_some()
                || asked.insert(name.text()) && context.uses(name.text()).any(|it| it == *name)
        })
        .filter(|_| !includes(BRING_ALL))?;
    // C files read the stand-ins too.
    let translation = match library_include(context) {
        _ if !path.ends_with(".h") => None,
        Some(library) if !is_for_gpu => stand_in(context, &library.path, path),
        _ => Translation::header(PRELUDE, path),
    };
    let message = format!("`{}` needs `<{path}>`, which HIP's headers do not include", name.text());
    Some(Finding::hint(name.span(), message).with_fix(include(path).or_translated(translation)))
}

fn is_use(name: Token) -> bool {
    match name.qualifier() {
        Some(namespace) => namespace.is("std") && namespace.qualifier().is_none(),
        None => name.next_text() == "(" && !name.is_member(),
    }
}

/// The header that a use lacks. `has` says which of its two forms are included.
fn lacks(
    context: &Context,
    header: &Header,
    has: [bool; 2],
    name: Token,
    uses_std: &LazyCell<bool, impl FnOnce() -> bool>,
) -> Option<&'static str> {
    // HIP has all that device code may call, but for `assert`.
    if matches!(name.space(), Some(Space::Kernel | Space::Device)) && !name.is("assert") {
        return None;
    }
    let [global, standard] = header.paths;
    let is_there = match name.qualifier() {
        Some(_) => has[1],
        None if standard.is_empty() => has[0] || **uses_std,
        None => has[0] || has[1],
    };
    let path = if name.qualifier().is_some() { standard } else { global };
    // HIP that builds has its own way to these, and it never had them from nvcc.
    let is_hips_own = global == "math.h" && context.source.dialect() == Dialect::Hip;
    (!is_there && !path.is_empty() && !is_hips_own).then_some(path)
}

/// Whether a `using` brings the functions of `<cmath>` out of `std`.
fn takes_from_std(context: &Context, header: &Header) -> bool {
    let mut mentions = context.files().flat_map(|file| file.source.occurrences("std"));
    let takes_it = |std: Token| match std.previous_text() {
        "namespace" => std.next_text() == ";",
        "using" => std
            .followed_by("::")
            .is_some_and(|it| header.names.split(' ').any(|name| name == it.next_text())),
        _ => false,
    };
    context.includes_any(|path| path == "cmath") && mentions.any(takes_it)
}

/// What a header's includer includes counts only above the project's own headers.
fn is_included(context: &Context, path: &str) -> bool {
    let is_it = |other: &str| other.strip_prefix("cuda/std/").unwrap_or(other) == path;
    let has_it = |file: &File| file.system_includes().any(|include| is_it(&include.path));
    let has_it_first = |file: &File| {
        let mut first = file.includes().take_while(|(_, own)| own.is_none());
        !file.kind().is_some_and(FileKind::is_header) && first.any(|(it, _)| is_it(&it.path))
    };
    has_it(context.file)
        || context.includes_any(is_it)
            && (context.headers.iter().any(|header| !header.is_compat_header() && has_it(header))
                || context.inherited.iter().any(|file| has_it_first(file)))
}

/// `std` holds only the versions that were declared before its header, whose place no file controls.
pub(super) fn host_only_calls(context: &Context) -> Vec<Finding> {
    let names = GLOBAL_ON_DEVICE.iter().flat_map(|name| context.source.occurrences(name));
    let may_run_on_device = |name: &Token| match name.space() {
        Some(space) => space != Space::Host,
        None if name.in_directive() => {
            name.text().starts_with("mem") && context.is_for_gpu_compiler()
        }
        None => name.is_in_function() && context.is_for_gpu_compiler(),
    };
    let calls =
        names.filter(|name| name.qualifier().is_some() && is_use(*name) && name.next_text() == "(");
    let findings = calls.filter(|name| may_run_on_device(name) && is_for_amd(context, name));
    let findings = findings.filter_map(|name| {
        let std = name.qualifier()?;
        let end = if std.previous_text() == "::" { name.span().start } else { std.span().end };
        let title = format!("Call `::{}`", name.text());
        let fix = Fix::safe(title, [Edit::delete(Span::new(std.span().start, end))]);
        let message = format!("HIP's `{}` for device code is not in `std`", name.text());
        Some(Finding::hint(std.span().to(name.span()), message).with_fix(fix.for_both_vendors()))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;

    /// The standard headers that the port adds to the first file.
    fn added(files: &[(&str, &str)]) -> String {
        let ported = Case::new(files, "").ported();
        let new = ported.lines().filter(|line| !files[0].1.contains(line) && !line.contains("hip"));
        Vec::from_iter(new.filter_map(|line| line.strip_prefix("#include "))).join(" ")
    }

    #[test]
    fn what_nvcc_supplied_is_included() {
        let text =
            "#include <cmath>\nvoid f(char* p) { memset(p, 0, 1); assert(isnan(1.f)); printf(p); }";
        assert_eq!(added(&[("a.cu", text)]), "<string.h> <assert.h> <math.h>");
        assert_eq!(added(&[("a.cpp", text)]), "");
    }

    #[test]
    fn what_a_library_supplied_is_included() {
        let text = "#include <cusparse.h>\nvoid f(char* p) { printf(p); std::memset(p, 0, 1); }";
        assert_eq!(added(&[("a.cpp", text)]), "<stdio.h> <cstring>");
        assert_eq!(added(&[("a.cu", "#include <thrust/sort.h>\nstd::mutex m;")]), "<mutex>");
    }

    #[test]
    fn device_code_own_functions_and_what_is_included_need_nothing() {
        for text in [
            "__device__ void f(char* p) { memset(p, 0, isnan(1.f)); }",
            "int strlen(int); void f(S s) { strlen(1); s.memset(1); my::strcmp(1); }",
            "#include <cstring>\n#include <cmath>\nusing namespace std;\nvoid f() { memset(p, 0, isnan(x)); }",
        ] {
            assert_eq!(added(&[("a.cu", text)]), "", "{text}");
        }
    }

    #[test]
    fn a_header_may_rely_on_what_its_includer_includes_before_it() {
        let header = ("a.cuh", "void f(char* p) { memset(p, 0, 1); }");
        assert_eq!(added(&[header, ("a.cu", "#include <string.h>\n#include \"a.cuh\"\n")]), "");
        assert_eq!(
            added(&[header, ("a.cu", "#include \"a.cuh\"\n#include <string.h>\n")]),
            "<string.h>"
        );
    }

    #[test]
    fn device_code_calls_the_global_functions() {
        let text = |std: &str, rooted: &str| {
            format!(
                "#include <cstring>\n__device__ void f() {{ {std}::memcpy(a, b, 1); {rooted}::printf(a); }}\n\
                     void g() {{ std::memcpy(a, b, 1); }}"
            )
        };
        Case::new(&[("a.h", &text("std", "::std"))], "").check_port(&text("", ""));
    }
}
