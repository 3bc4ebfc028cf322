use crate::compat;
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::semantic::{Number, Scalar};
use crate::syntax::{Run, Space, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "missing-overload",
    summary: "A function or type that the target HIP has only in part",
    page: "\
HIP has this name, but not all that CUDA has under it: `atomicAdd` for `__half`, bfloat16 and vectors,
`sincos` and `rsqrt` for `float`, `rsqrtf` and half arithmetic in host code, or a bfloat16 with CUDA's conversions
and operators. The fix takes the rest from `cuhip_compat.h`, whose versions step aside for a HIP that
has its own. A 64-bit integer that is cast to bfloat16 goes by way of `double`.",
    check,
};

/// Parts of the names of its headers.
const OPENEXR: &[&str] = &["Imf", "Imath", "OpenEXR/"];

fn check<'a>(context: &Context<'a>, findings: &mut Vec<Finding>) {
    findings.extend(casts_to_bfloat16(context));
    let is_visible = |name: &str| context.files_with(name).any(|file| !file.is_compat_header());
    let mut uses: Vec<(Token, compat::Piece)> = Vec::new();
    for name in context.source.names() {
        // What HIP lacks altogether, `min` and `max` have rules of their own.
        let partial = compat::piece_for(name).filter(|piece| {
            name.starts_with("__") && piece.needed_on(context.target) && context.target.has(name)
        });
        uses.extend(partial.and_then(|piece| Some((context.uses(name).next()?, piece))));

        for piece in compat::overloads_for_pointers(name) {
            let needs_it = |argument: &Run<'a>| {
                let found = context.semantics().type_of(*argument);
                found
                    .as_ref()
                    .and_then(|it| it.element())
                    .is_some_and(|it| piece.takes_pointer_to(&it.spelling()))
            };
            let mut calls = context.uses(name).filter_map(Token::call);
            let call = calls.find(|call| call.arguments.iter().any(needs_it));
            uses.extend(call.map(|call| (call.name, piece)));
        }

        let mut pieces = compat::overloads_for(name, true, is_visible).peekable();
        if pieces.peek().is_none() || !context.is_for_gpu_compiler() {
            continue;
        }
        for piece in pieces.filter(|piece| piece.needed_on(context.target)) {
            let is_for_devices =
                compat::overloads_for(name, false, is_visible).any(|other| other == piece);
            let matters = |token: &Token| {
                let is_for_host = matches!(token.space(), Some(Space::Host | Space::HostDevice));
                // `y0` is a function, and far more often a variable.
                let is_call = matches!(token.next_text(), "(" | "<")
                    || token.in_directive() && token.next().is_none();
                if is_for_devices { is_call } else { is_for_host }
            };
            // `half` is also a common name for a variable, and a type of OpenEXR's.
            let has_openexr =
                || context.includes_any(|it| OPENEXR.iter().any(|name| it.contains(name)));
            let is_value =
                |token: &Token| token.is("half") && (token.resolve().is_some() || has_openexr());
            uses.extend(
                context
                    .uses(name)
                    .filter(matters)
                    .find(|token| !is_value(token))
                    .map(|token| (token, piece)),
            );
        }
    }
    for (token, piece) in uses {
        let message = format!(
            "HIP {} has `{}` for fewer types or execution spaces than CUDA",
            context.target.version(),
            token.text()
        );
        // This finding hides the one that would supply a name which HIP lacks altogether.
        let whole = compat::piece_for(token.text()).filter(|_| !context.target.has(token.text()));
        let fix = context.supply(piece).map(|fix| fix.needing(whole.map(Need::Compat)));
        findings.extend(fix.map(|fix| Finding::hint(token.span(), message).with_fix(fix)));
    }
}

/// HIP's own bfloat16 has a constructor for every number but the 64-bit integers.
fn casts_to_bfloat16(context: &Context) -> Vec<Finding> {
    let types = context.uses_of(&["__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16"]).into_iter();
    let is_hips =
        compat::piece_for("__nv_bfloat16").is_some_and(|it| !it.needed_on(context.target));
    let values = types.filter(|_| is_hips).filter_map(|name| match name.next_text() {
        "(" => name.next()?.inside(),
        ">" if name.preceded_by("<")?.previous_text() == "static_cast" => {
            name.next()?.followed_by("(")?.inside()
        }
        ")" if name.previous_text() == "(" => {
            let value = name
                .next()?
                .next()
                .filter(|it| !matches!(it.next_text(), "." | "->" | "[" | "::"))?;
            value.inside().or(Some(value.through(value)).filter(|_| value.next_text() != "("))
        }
        _ => None,
    });
    let is_wide = |number: Number| matches!(number.scalar, Scalar::Long | Scalar::UnsignedLong);
    let wide = values.filter(|&value| context.semantics().number_of(value).is_some_and(is_wide));
    wide.map(|value| {
        let span = value.span();
        let edits = [Edit::insert(span.start, "(double)("), Edit::insert(span.end, ")")];
        Finding::hint(span, "HIP cannot make a bfloat16 of a 64-bit integer")
            .with_fix(Fix::safe("Convert it to `double` first", edits))
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case};

    #[test]
    fn a_wide_integer_becomes_a_bfloat16_by_way_of_double() {
        let text = "void f(size_t i, int n) { g(__hip_bfloat16(i % 5), (__hip_bfloat16)i, __hip_bfloat16(n)); }";
        Case::new(&[("a.h", text)], "").check_port(
            &text.replace("(i % 5)", "((double)(i % 5))").replace(")i,", ")(double)(i),"),
        );
    }

    fn is_reported(text: &str) -> bool {
        case(text).findings().iter().any(|found| found.rule == "missing-overload")
    }

    #[test]
    fn only_code_that_needs_an_overload_gets_it() {
        assert!(is_reported("__device__ void f(__half* p) { atomicAdd(p, *p); }"));
        assert!(is_reported("__global__ void k();\nvoid f() { rsqrtf(2); }"));
        assert!(is_reported("__device__ void f(float s, float c) { sincos(1.f, &s, &c); }"));
        assert!(!is_reported("__device__ void f(double s, float x) { sincos(x, &s, &s); }"));
        assert!(!is_reported("__device__ void f(float* p) { atomicAdd(p, rsqrtf(2)); }"));
        assert!(!is_reported(
            "__global__ void k();\n#define BOX(y) int y0 = y - 1, y1 = y; f(y0, y1)"
        ));
        let cast = "__global__ void k();\nvoid f(float v) { g((half)v); }";
        assert!(is_reported(cast) && !is_reported(&format!("#include <ImfRgbaFile.h>\n{cast}")));
        assert!(!is_reported("__global__ void k();\nvoid f(int n) { int half = n / 2; }"));
    }
}
