use crate::api::HipVersion;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::{body_around, first_in_each_body};
use crate::syntax::{Call, Run, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "texture-support",
    summary: "A texture or surface feature that an AMD GPU lacks",
    page: "\
| feature | GPUs | what happens | instead |
| --- | --- | --- | --- |
| any texture or surface | gfx942, gfx950, gfx9-4-generic, gfx1250 | hipcc refuses the fetch | read through a pointer, and filter by hand |
| linear filtering of elements read as they are | gfx90a | creating the texture can fail | sample points, and interpolate by hand |
| layered surfaces | all | HIP passes the layer as the mip level, so all writes go to one layer | a 3D array, with the layer as `z` |
| a fetch that tells whether a sparse texture's texel is resident | all | HIP has no such overload | a fetch without it |
| `surfCubemapLayered*`; `tex2DLayered` and `tex2Dgather` into a pointer | all | HIP's do not take CUDA's arguments | the form that returns the texel, as `tex2Dgather<T>` |

```cpp
float v = tex1Dfetch<float>(table, i);  // on gfx942: table_pointer[i]
```

The first two are reported only where the project's targets name such a GPU. `__HIP_NO_IMAGE_SUPPORT`
is defined for those with no textures, and code under a test of it is not reported.",
    check,
};

const LAYERED: &[&str] =
    &["surf1DLayeredread", "surf1DLayeredwrite", "surf2DLayeredread", "surf2DLayeredwrite"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let lacks_images = |gpu: &crate::listing::AmdGpu| !gpu.has_images;
    let is_handled = |offset| {
        let mut around = context.source.branches_at(offset);
        around.any(|(test, _)| {
            test.tested_names(context.source).any(|name| name.text().contains("IMAGE_SUPPORT"))
        })
    };
    let fetches = context.calls_of(&Vec::from_iter(context.source.names().filter(is_fetch)));
    findings.extend(fetches.iter().filter_map(|call| {
        let message = format!("HIP's `{}` {}", call.name.text(), missing_form(context, call)?);
        Some(Finding::blocker(call.name.span(), message))
    }));
    if let Some(gpu) = context.gpus.iter().find(|gpu| gpu.amd_gpu().is_some_and(lacks_images)) {
        let names =
            fetches.iter().map(|call| call.name).filter(|name| !is_handled(name.span().start));
        findings.extend(first_in_each_body(names).into_iter().map(|(name, _)| {
            let message = format!(
                "{gpu} has no textures or surfaces, so hipcc refuses `{}`; use a pointer",
                name.text()
            );
            Finding::blocker(name.span(), message)
        }));
    }
    for call in context
        .calls_of(LAYERED)
        .into_iter()
        .filter(|_| context.may_run_on(|gpu| !lacks_images(gpu)))
    {
        let message = "HIP takes the layer of a surface for its mip level, so every layer is the same one; \
                       use a 3D array";
        findings.push(Finding::warning(call.name.span(), message));
    }
    if context.builds_for(|gpu| gpu.refuses_filtering_of_raw_elements) {
        for mode in context.uses_of(&["cudaFilterModeLinear", "hipFilterModeLinear"]) {
            let normalises = |name: Token| name.text().ends_with("ReadModeNormalizedFloat");
            if mode.previous_text() == "="
                && body_around(mode).is_some_and(|body| !body.iter().any(normalises))
            {
                let message = "gfx90a can refuse to create a texture with linear filtering and \
                    `hipReadModeElementType`; use point filtering there, and interpolate by hand";
                findings.push(Finding::warning(mode.span(), message));
            }
        }
    }
}

fn is_fetch(name: &&str) -> bool {
    let Some(name) = name.strip_prefix("tex").or_else(|| name.strip_prefix("surf")) else {
        return false;
    };
    let starts = ["1D", "2D", "3D", "Cubemap"];
    let ends = ["", "fetch", "gather", "read", "write", "Lod", "Grad"];
    let rest = starts.iter().find_map(|start| name.strip_prefix(start));
    rest.is_some_and(|rest| ends.contains(&rest.trim_start_matches("Layered")))
}

/// How HIP's function falls short of this call. What a HIP newer than the tested one has is not known.
fn missing_form<'a>(context: &Context<'a>, call: &Call<'a>) -> Option<&'static str> {
    let pointee =
        |argument: &Run<'a>| Some(context.semantics().type_of(*argument)?.element()?.spelling());
    let (name, arguments) = (call.name.text(), &call.arguments);
    if context.target.version() > HipVersion::TESTED {
        None
    } else if arguments.iter().skip(1).any(|it| pointee(it).is_some_and(|it| it == "bool")) {
        Some("cannot tell whether a texel is resident")
    } else if name.starts_with("surfCubemapLayered") && arguments.len() < 6
        || name == "surfCubemapLayeredwrite"
    {
        Some("does not take CUDA's arguments")
    } else if matches!(name, "tex2DLayered" | "tex2Dgather")
        && pointee(arguments.first()?).is_some()
    {
        Some("does not compile with a pointer for the result; use the form that returns it")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_found_on, check_quiet, kernel};

    #[test]
    fn a_form_that_hip_lacks_is_reported() {
        let text =
            kernel("bool b; tex2D<int>(t, 0, 0, &b); tex2Dgather(v, t, 0, 0); tex2D(v, t, 0, 0);");
        check_found(super::RULE, &text, &["tex2D", "tex2Dgather"]);
    }

    #[test]
    fn a_fetch_is_reported_only_for_a_named_gpu_without_textures() {
        let text = kernel(
            "v[0] = tex2DLayered<float>(t, x, y, 0) + tex1Dfetch<float>(t, 0) + tex2Dmine(t);",
        );
        check_found_on("gfx942", super::RULE, &text, &["tex2DLayered"]);
        check_found_on("gfx1100", super::RULE, &text, &[]);
        check_found_on(
            "gfx942",
            super::RULE,
            &format!("#if !NO_IMAGE_SUPPORT\n{text}\n#endif"),
            &[],
        );
        check_quiet(super::RULE, &text);
    }

    #[test]
    fn a_layered_surface_is_reported() {
        check_found(
            super::RULE,
            &kernel("surf2DLayeredwrite(v, s, x, y, z); surf3Dwrite(v, s, x, y, z);"),
            &["surf2DLayeredwrite"],
        );
    }

    #[test]
    fn linear_filtering_is_reported_for_gfx90a_unless_it_normalises() {
        let text = |mode| {
            format!(
                "void f() {{ d.filterMode = cudaFilterModeLinear; d.readMode = cudaReadMode{mode}; }}"
            )
        };
        check_found_on("gfx90a", super::RULE, &text("ElementType"), &["cudaFilterModeLinear"]);
        check_found_on("gfx90a", super::RULE, &text("NormalizedFloat"), &[]);
        check_quiet(super::RULE, &text("ElementType"));
    }
}
