mod carry;
mod placement;
mod statement;
mod strings;
#[cfg(test)]
mod tests;
mod variants;

use crate::compat::{self, Piece, WarpStrategy};
use crate::ptx::{self, Refusal, Translation};
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::syntax::{Source, Token};
use statement::Statement;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "inline-ptx",
    summary: "Inline PTX",
    page: "\
PTX is NVIDIA's instruction set, and no AMD GPU assembles it. The fix writes the statement in C++, with
each instruction in a comment. It reads local registers, predicates and labels, and strings that macros
build. What C++ has no operator for comes from `cuhip_compat.h`.

```cpp
asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));   // becomes
lane = cuhip_lane_id();  // mov.u32 %0, %laneid
```

The instructions of sm_80 have a translation, among them `cp.async`, `ldmatrix` and `mma.sync`. Those of
Hopper and later GPUs have none, and neither have barriers for a part of a block, textures and sparse
products. Rewrite these in C++, or with clang's `__builtin_amdgcn_*` functions.",
    check,
};

/// Parts of an instruction's name, and what AMD has in its place.
const ROUTES: &[(&[&str], &str)] = &[
    (&["mma", "tcgen05"], "use rocWMMA, or clang's `__builtin_amdgcn_mfma_*`"),
    (
        &["bulk", "tensormap", "_tx"],
        "AMD GPUs have no TMA, so copy to shared memory with plain loads",
    ),
    (&["cluster", "mapa"], "AMD GPUs have no clusters, so exchange data through global memory"),
    (
        &["bar.", "barrier."],
        "a block has one barrier on AMD, so use `__syncthreads()` or a `cuda::barrier`",
    ),
];

enum Translated {
    InPlace(Translation),
    /// For each set of a macro's arguments, those joined by `_`.
    Variants(Vec<(String, Translation)>),
}

enum Obstacle {
    Refused(Refusal),
    /// A directive or a macro chooses the text in a way that cannot be followed.
    Hidden,
    /// A macro's parameters choose the text, and nothing uses the macro.
    Unused,
    Carry,
    NativeWarps,
}

impl Translated {
    fn all(&self) -> impl Iterator<Item = &Translation> {
        let (one, several) = match self {
            Translated::InPlace(one) => (Some(one), &[][..]),
            Translated::Variants(all) => (None, &all[..]),
        };
        one.into_iter().chain(several.iter().map(|(_, translation)| translation))
    }

    fn all_mut(&mut self) -> Vec<&mut Translation> {
        match self {
            Translated::InPlace(one) => vec![one],
            Translated::Variants(all) => all.iter_mut().map(|(_, it)| it).collect(),
        }
    }
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let statements = statement::all_in(context, context.source).into_iter();
    let mut all = Vec::from_iter(statements.map(|statement| {
        let translated = translate(context, &statement);
        (statement, translated)
    }));
    let sharing_carry = carry::settle(&mut all);
    findings.extend(all.iter().map(|(statement, translated)| match translated {
        Ok(translated) => {
            let message = "AMD GPUs do not run PTX; C++ can do the same";
            let fix = fix(context, statement, translated, &sharing_carry);
            Finding::warning(statement.keyword.span(), message).with_fix(fix)
        }
        Err(obstacle) => report(statement, obstacle),
    }));
}

/// The keywords of a source's PTX statements that have an instruction whose name passes the test.
pub(in crate::rules) fn statements_with<'a>(
    context: &Context<'a>,
    source: &'a Source,
    test: impl Fn(&str) -> bool,
) -> Vec<Token<'a>> {
    let all = statement::all_in(context, source).into_iter();
    let chosen = all.filter(|it| ptx::instruction_names(&it.visible_code).any(&test));
    chosen.map(|statement| statement.keyword).collect()
}

fn translate<'a>(context: &Context<'a>, statement: &Statement<'a>) -> Result<Translated, Obstacle> {
    let translated = match &variants::choosing_parameters(statement)[..] {
        [] => Translated::InPlace(statement.translate(context, &[], &[])?),
        choosing => variants::translate(context, statement, choosing)?,
    };
    if translated.all().any(|it| it.needs_32_lanes) && *context.warp == WarpStrategy::Native {
        return Err(Obstacle::NativeWarps);
    }
    Ok(translated)
}

fn fix(
    context: &Context,
    statement: &Statement,
    translated: &Translated,
    sharing_carry: &[Token],
) -> Option<Fix> {
    let mut edits = Vec::from_iter(carry::declaration(statement, translated, sharing_carry));
    match translated {
        Translated::InPlace(one) => edits.push(placement::replacement(statement, &one.lines)),
        Translated::Variants(all) => {
            let found = context.source.macro_at(statement.keyword.span().start)?;
            edits.extend(variants::edits(statement, found, all)?);
        }
    }
    let lines = translated.all().flat_map(|translation| &translation.lines);
    let words =
        lines.flat_map(|it| it.code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let is_called =
        |word: &&str| ["cuhip_", "CUHIP_", "__", "atomic"].iter().any(|it| word.starts_with(it));
    let pieces = words.filter(is_called).filter_map(compat::piece_for);
    let pieces = Vec::from_iter(pieces.filter(|piece| piece.needed_on(context.target)));
    let warp = pieces.iter().copied().any(Piece::has_warps).then(|| Need::Warp(*context.warp));
    let needs = pieces.into_iter().map(Need::Compat).chain(warp);
    Some(Fix::safe("Write it in C++", edits).needing(needs))
}

fn report(statement: &Statement, obstacle: &Obstacle) -> Finding {
    let rewrite = "rewrite it in C++, or with `__builtin_amdgcn_*`";
    let route = |code: &str| {
        let row = ROUTES.iter().find(|(words, _)| words.iter().any(|word| code.contains(word)));
        row.map_or(rewrite, |(_, route)| route)
    };
    let reason = match obstacle {
        Obstacle::Refused(Refusal::Instruction(name)) => {
            format!(", and `{name}` has no translation; {}", route(name))
        }
        Obstacle::Refused(Refusal::Unreadable) => format!("; {}", route(&statement.visible_code)),
        Obstacle::Hidden | Obstacle::Unused => {
            format!(", and this statement depends on the build or on a macro's use; {rewrite}")
        }
        Obstacle::Carry => {
            ", and here the carry flag passes from one function or macro to another; keep it in a variable"
                .to_owned()
        }
        Obstacle::NativeWarps => {
            ", and this is for warps of 32 lanes; set `warp = \"32\"`, or rewrite it for the wavefront"
                .to_owned()
        }
    };
    let message = format!("AMD GPUs do not run PTX{reason}");
    let blocks = !matches!(obstacle, Obstacle::Unused);
    Finding { blocks, ..Finding::warning(statement.keyword.span(), message) }
}
