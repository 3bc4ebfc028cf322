use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::Token;
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "surface-boundary",
    summary: "A boundary mode, which HIP's surface functions do not take",
    page: "\
HIP's surface functions have no boundary mode, but for `surf1Dread`. Inside the surface the mode
changes nothing, so the fix removes `cudaBoundaryModeTrap`, which is also CUDA's default.

```cpp
surf2Dwrite(value, surface, x, y, cudaBoundaryModeTrap);   // becomes
surf2Dwrite(value, surface, x, y);
```

Code that passes another mode counts on it. Test or clamp the coordinates yourself.",
    check,
};

const FUNCTIONS: &[&str] = &[
    "surf1Dwrite",
    "surf2Dread",
    "surf2Dwrite",
    "surf3Dread",
    "surf3Dwrite",
    "surf2DLayeredread",
    "surf2DLayeredwrite",
    "surf1DLayeredread",
    "surf1DLayeredwrite",
    "surfCubemapread",
    "surfCubemapwrite",
];

fn check<'a>(context: &Context<'a>, findings: &mut Vec<Finding>) {
    for call in FUNCTIONS.iter().flat_map(|name| context.uses(name)).filter_map(Token::call) {
        let [.., before, mode] = call.arguments[..] else { continue };
        let message = format!("HIP's `{}` takes no boundary mode", call.name.text());
        let is_mode = || {
            let found = context.semantics().type_of(mode);
            found.and_then(|it| it.name()).is_some_and(|name| name.ends_with("BoundaryMode"))
        };
        if mode.text().ends_with("BoundaryModeTrap") {
            let fix = Fix::safe(
                "Remove it",
                [Edit::delete(Span::new(before.span().end, mode.span().end))],
            );
            findings.push(Finding::hint(mode.span(), message).with_fix(fix));
        } else if mode.text().contains("BoundaryMode") || is_mode() {
            findings.push(Finding::blocker(
                mode.span(),
                format!("{message}; test or clamp the coordinates yourself"),
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port};

    #[test]
    fn only_the_default_mode_is_removed() {
        check_port(
            "void f() { surf2Dwrite(v, s, x, y, cudaBoundaryModeTrap); }",
            "void f() { surf2Dwrite(v, s, x, y); }",
        );
        let clamps = case(
            "void f() { surf2Dwrite(v, s, x, y, cudaBoundaryModeClamp); surf2Dwrite(v, s, x, y); }",
        );
        assert_eq!(clamps.warnings(), [("surface-boundary", "cudaBoundaryModeClamp")]);
        let chosen = case("void f(hipSurfaceBoundaryMode m) { surf2Dwrite(v, s, x, y, m); }");
        assert_eq!(chosen.warnings(), [("surface-boundary", "m")]);
    }
}
