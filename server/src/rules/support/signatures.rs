//! Adapts a call where HIP's function takes other arguments than CUDA's.
//!
//! Each rewrite builds on every HIP, whichever overloads and defaults later versions added.

use super::{compute_type, prototypes};
use crate::api::{Entry, HipVersion};
use crate::rules::{Context, Need};
use crate::syntax::{Call, Run};
use crate::text::{Edit, Span};

/// What one call needs besides its new name.
#[derive(Default)]
pub(in crate::rules) struct Adapted {
    /// Another function than the usual partner.
    pub name: Option<&'static str>,
    pub edits: Vec<Edit>,
    pub needs: Vec<Need>,
    /// Why no rewrite makes HIP take the call, as a clause about HIP's function.
    pub obstacle: Option<String>,
}

/// An overload, by its number of arguments, that is a function of its own in HIP.
const OVERLOADS: &[(&str, &[usize], &str)] = &[
    ("cudaEventCreate", &[2], "hipEventCreateWithFlags"),
    ("cudaGraphInstantiate", &[2, 3], "hipGraphInstantiateWithFlags"),
    ("cudaStreamGetCaptureInfo", &[4, 5, 6], "hipStreamGetCaptureInfo_v2"),
    ("cuGraphInstantiate", &[3], "hipGraphInstantiateWithFlags"),
    ("cuStreamGetCaptureInfo", &[6], "hipStreamGetCaptureInfo_v2"),
];

/// The number of parameters of functions whose last ones default to zero in CUDA alone.
const ZERO_DEFAULTS: &[(&str, usize)] = &[
    ("cudaStreamWaitEvent", 3),
    ("cudaStreamGetCaptureInfo", 3),
    ("cudaSignalExternalSemaphoresAsync", 4),
    ("cudaWaitExternalSemaphoresAsync", 4),
    ("cudaSignalExternalSemaphoresAsync_v2", 4),
    ("cudaWaitExternalSemaphoresAsync_v2", 4),
    ("cudaGetDriverEntryPoint", 4),
    ("cudaLaunchCooperativeKernel", 6),
    ("cudaLaunchCooperativeKernelMultiDevice", 3),
    ("cudaMalloc3DArray", 4),
    ("cudaMallocMipmappedArray", 5),
    ("cudaGraphInstantiate", 3),
    ("cudaGraphInstantiateWithFlags", 3),
];

/// Other defaults of CUDA's alone, each for a call with this many arguments.
const DEFAULTS: &[(&str, usize, &str)] = &[
    ("cudaMemcpy2DArrayToArray", 8, ", hipMemcpyDeviceToDevice"),
    ("cudaMemcpyToSymbolAsync", 3, ", 0, hipMemcpyHostToDevice"),
    ("cudaMemcpyToSymbolAsync", 4, ", hipMemcpyHostToDevice"),
    ("cudaMemcpyFromSymbolAsync", 3, ", 0, hipMemcpyDeviceToHost"),
    ("cudaMemcpyFromSymbolAsync", 4, ", hipMemcpyDeviceToHost"),
];

/// Arguments that a template takes in CUDA, and for which HIP wants an untyped pointer, and those of
/// an enumeration that HIP has twice, with the same values.
const CASTS: &[(&str, usize, &str)] = &[
    ("cudaFuncSetAttribute", 0, "const void*"),
    ("cudaFuncSetCacheConfig", 0, "const void*"),
    ("cudaFuncSetSharedMemConfig", 0, "const void*"),
    ("cudaFuncGetAttributes", 1, "const void*"),
    ("cudaLaunchKernel", 0, "const void*"),
    ("cudaMallocPitch", 0, "void**"),
    ("cudaHostGetDevicePointer", 0, "void**"),
    ("cuTexRefSetAddressMode", 2, "hipTextureAddressMode"),
    ("cuTexRefGetAddressMode", 0, "hipTextureAddressMode*"),
    ("cuTexRefSetFilterMode", 1, "hipTextureFilterMode"),
    ("cuTexRefGetFilterMode", 0, "hipTextureFilterMode*"),
    ("cuTexRefSetMipmapFilterMode", 1, "hipTextureFilterMode"),
    ("cuTexRefGetMipmapFilterMode", 0, "hipTextureFilterMode*"),
    ("cufftGetProperty", 0, "hipfftLibraryPropertyType"),
];

/// Where a graph's copy has its symbol, which CUDA also takes by reference.
const SYMBOLS: &[(&str, usize)] = &[
    ("cudaGraphAddMemcpyNodeToSymbol", 4),
    ("cudaGraphAddMemcpyNodeFromSymbol", 5),
    ("cudaGraphMemcpyNodeSetParamsToSymbol", 1),
    ("cudaGraphMemcpyNodeSetParamsFromSymbol", 2),
    ("cudaGraphExecMemcpyNodeSetParamsToSymbol", 2),
    ("cudaGraphExecMemcpyNodeSetParamsFromSymbol", 3),
];

pub(in crate::rules) fn adapt<'a>(call: &Call<'a>, entry: Entry, context: &Context<'a>) -> Adapted {
    let (name, count) = (call.name.text(), call.arguments.len());
    let mut adapted = Adapted::default();
    // A macro's `__VA_ARGS__` hides how many arguments there are, and a prototype has none.
    if call.arguments.iter().any(|argument| argument.contains("__VA_ARGS__"))
        || ["Error_t", "Status_t", "CUresult"]
            .iter()
            .any(|it| call.name.previous_text().ends_with(it))
    {
        return adapted;
    }
    let overload = OVERLOADS.iter().find(|row| row.0 == name && row.1.contains(&count));
    adapted.name = overload.map(|row| row.2).filter(|hip| context.target.has(hip));

    for &(_, index, to) in CASTS.iter().filter(|row| row.0 == name) {
        if let Some(&argument) = call.arguments.get(index).filter(|run| !run.contains("void")) {
            adapted.edits.extend(cast(argument, to));
        }
    }
    if let Some(&(_, all)) = ZERO_DEFAULTS.iter().find(|row| row.0 == name && row.1 > count)
        && let Some(last) = call.arguments.last()
    {
        adapted.edits.push(Edit::insert(last.span().end, ", 0".repeat(all - count)));
    }
    let default = DEFAULTS.iter().find(|row| row.0 == name && row.1 == count).map(|row| row.2);
    // From 6.2 on hipSPARSE keeps the buffer of the analysis, as cuSPARSE does, and ignores this one.
    let is_ignored = context.target.version() >= HipVersion::new(6, 2);
    let buffer = (name == "cusparseSpSM_solve" && count == 10 && is_ignored).then_some(", NULL");
    if let Some((more, last)) = default.or(buffer).zip(call.arguments.last()) {
        adapted.edits.push(Edit::insert(last.span().end, more));
    } else if name == "cudaUserObjectCreate" && count == 4 {
        adapted.obstacle = Some("also takes the function that deletes the object".to_owned());
    } else if let ("nvrtcCompileProgram", &[_, _, options]) = (name, &call.arguments[..]) {
        let needs_cast = has_other_consts(options, context).unwrap_or(false);
        if needs_cast {
            adapted.edits.extend(cast(options, "const char**"));
        }
    } else {
        prototypes::fit(call, entry, context, &mut adapted);
    }
    let symbol = SYMBOLS.iter().find(|row| row.0 == name).and_then(|row| call.arguments.get(row.1));
    if let Some(symbol) = symbol.filter(|&&symbol| is_variable(symbol, context)) {
        adapted.edits.push(Edit::insert(symbol.span().start, "(const void*)&"));
    }
    adapted.edits.extend(location_as_device(call, context).unwrap_or_default());
    compute_type::convert(call, context, &mut adapted);
    adapted
}

/// Whether a symbol is given as the variable itself, and not as an untyped pointer to it.
fn is_variable<'a>(symbol: Run<'a>, context: &Context<'a>) -> bool {
    let declared = symbol.only().and_then(|name| context.semantics().symbol(name));
    declared.and_then(|it| it.type_words()).is_some_and(|words| !words.contains("void"))
}

/// Whether a list of strings is declared in a way that `const char* const*` takes, and
/// `const char**` does not.
fn has_other_consts<'a>(list: Run<'a>, context: &Context<'a>) -> Option<bool> {
    let name = context.semantics().symbol(list.only()?)?.name;
    let before = std::iter::successors(name.previous(), |it| it.previous());
    let words =
        before.map(|token| token.text()).take_while(|word| ["*", "char", "const"].contains(word));
    let mut words: Vec<&str> = words.collect();
    words.reverse();
    Some(matches!(words[..], ["char", "*", ..] | [_, _, "*", "const", ..]))
}

/// CUDA 13 names the place of managed memory with a struct, where HIP takes a device's number.
fn location_as_device<'a>(call: &Call<'a>, context: &Context<'a>) -> Option<Vec<Edit>> {
    let (location, flags) = match (call.name.text(), &call.arguments[..]) {
        ("cudaMemAdvise", [_, _, _, location]) => (location.only()?, None),
        ("cudaMemPrefetchAsync", [_, _, location, flags, ..]) => {
            (location.only()?, Some(flags.span()))
        }
        _ => return None,
    };
    let found = context.semantics().type_of(location.through(location))?;
    found.name()?.ends_with("MemLocation").then(|| {
        let device =
            format!(".type == hipMemLocationTypeDevice ? {}.id : hipCpuDeviceId", location.text());
        // The flags are reserved, and must be zero.
        vec![Edit::replace(
            Span::new(location.span().end, flags.unwrap_or(location.span()).end),
            device,
        )]
    })
}

/// A cast in the style of C, since the file may be C.
pub(super) fn cast(argument: Run, to: &str) -> Vec<Edit> {
    let span = argument.span();
    let is_one_operand = argument
        .skip(1)
        .outermost()
        .all(|token| token.is_identifier() || token.is_any(&["::", ".", "->", "[", "("]));
    if is_one_operand {
        vec![Edit::insert(span.start, format!("({to})"))]
    } else {
        vec![Edit::insert(span.start, format!("({to})(")), Edit::insert(span.end, ")")]
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    fn check(before: &str, after: &str) {
        check_port(&format!("void f() {{ {before}; }}"), &format!("void f() {{ {after}; }}"));
    }

    #[test]
    fn defaults_are_spelled_out() {
        check("cudaStreamWaitEvent(s, e)", "hipStreamWaitEvent(s, e, 0)");
        check("cudaStreamWaitEvent(s, e, 1)", "hipStreamWaitEvent(s, e, 1)");
    }

    #[test]
    fn an_overload_gets_its_own_function() {
        check(
            "cudaEventCreate(&e, cudaEventBlockingSync)",
            "hipEventCreateWithFlags(&e, hipEventBlockingSync)",
        );
        check("cudaGraphInstantiate(&x, g)", "hipGraphInstantiateWithFlags(&x, g, 0)");
        check("cudaGraphInstantiate(&x, g, 0, 0, 0)", "hipGraphInstantiate(&x, g, 0, 0, 0)");
    }

    #[test]
    fn a_location_becomes_a_device() {
        check(
            "cudaMemLocation l = {cudaMemLocationTypeHost}; cudaMemPrefetchAsync(p, n, l, 0, s)",
            "hipMemLocation l = {hipMemLocationTypeInvalid}; hipMemPrefetchAsync(p, n, l.type == hipMemLocationTypeDevice ? l.id : hipCpuDeviceId, s)",
        );
        check("int l; cudaMemPrefetchAsync(p, n, l, s)", "int l; hipMemPrefetchAsync(p, n, l, s)");
    }

    #[test]
    fn options_are_cast_where_their_type_needs_it() {
        for (declared, cast) in [
            ("char* o[2]", "(const char**)"),
            ("const char* const o[] = {a}", "(const char**)"),
            ("const char* o[2]", ""),
            ("char const** o", ""),
        ] {
            check(
                &format!("{declared}; nvrtcCompileProgram(p, 1, o)"),
                &format!("{declared}; hiprtcCompileProgram(p, 1, {cast}o)"),
            );
        }
    }

    #[test]
    fn kernels_and_typed_pointers_are_cast_once() {
        check(
            "cudaFuncSetCacheConfig(k<A, 2>, c)",
            "hipFuncSetCacheConfig((const void*)(k<A, 2>), c)",
        );
        check("cudaMallocPitch(&s.p[1], &n, 1, 2)", "hipMallocPitch((void**)&s.p[1], &n, 1, 2)");
        check("cudaMallocPitch(p + 1, &n, 1, 2)", "hipMallocPitch((void**)(p + 1), &n, 1, 2)");
        check("cudaMallocPitch((void **)&p, &n, 1, 2)", "hipMallocPitch((void **)&p, &n, 1, 2)");
    }
}
