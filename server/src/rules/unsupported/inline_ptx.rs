use crate::compat;
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::syntax::{Run, Token, TokenKind, integer_literal};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "inline-ptx",
    summary: "Inline PTX",
    page: "\
PTX is NVIDIA's instruction set, and no AMD GPU assembles it. A statement that is one known
instruction has a fix, which calls a function of the same meaning: special registers such as
`%laneid` and `%clock`, `bfe`, `bfi`, `bfind`, `lop3`, `prmt`, `red.add`, fences, and approximate math.

```cpp
asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));   // becomes
lane = cuhip_lane_id();
```

Rewrite anything else in C++, or with clang's `__builtin_amdgcn_*` functions. For `mma` use rocWMMA.",
    check,
};

/// An instruction, its number of inputs, and the function that gives its result.
const IDIOMS: &[(&str, usize, &str)] = &[
    ("bfe.u32", 3, "cuhip_bfe_u32"),
    ("bfe.s32", 3, "cuhip_bfe_s32"),
    ("bfe.u64", 3, "cuhip_bfe_u64"),
    ("bfi.b32", 4, "cuhip_bfi_b32"),
    ("bfind.u32", 1, "cuhip_bfind_u32"),
    ("lop3.b32", 4, "cuhip_lop3"),
    ("prmt.b32", 3, "cuhip_prmt"),
    ("vabsdiff4.u32.u32.u32.add", 3, "cuhip_vabsdiff4_add"),
    ("popc.b32", 1, "__popc"),
    ("brev.b32", 1, "__brev"),
    ("clz.b32", 1, "__clz"),
    ("mul.hi.u32", 2, "__umulhi"),
    ("mul.hi.u64", 2, "__umul64hi"),
    ("shf.l.wrap.b32", 3, "__funnelshift_l"),
    ("shf.r.wrap.b32", 3, "__funnelshift_r"),
    ("ex2.approx.f32", 1, "exp2f"),
    ("lg2.approx.f32", 1, "__log2f"),
    ("rcp.approx.f32", 1, "__frcp_rn"),
    ("rsqrt.approx.f32", 1, "rsqrtf"),
    ("sqrt.approx.f32", 1, "sqrtf"),
    ("sin.approx.f32", 1, "__sinf"),
    ("cos.approx.f32", 1, "__cosf"),
    ("tanh.approx.f32", 1, "tanhf"),
];

/// A special register, and the function that reads it.
const REGISTERS: &[(&str, &str)] = &[
    ("laneid", "cuhip_lane_id"),
    ("lanemask_lt", "cuhip_lanemask_lt"),
    ("lanemask_le", "cuhip_lanemask_le"),
    ("lanemask_gt", "cuhip_lanemask_gt"),
    ("lanemask_ge", "cuhip_lanemask_ge"),
    ("lanemask_eq", "cuhip_lanemask_eq"),
    ("clock", "clock"),
    ("clock64", "clock64"),
];

/// Instructions with no result.
const STATEMENTS: &[(&str, &str)] = &[
    ("trap", "__builtin_trap"),
    ("bar.sync 0", "__syncthreads"),
    ("membar.cta", "__threadfence_block"),
    ("membar.gl", "__threadfence"),
    ("membar.sys", "__threadfence_system"),
];

/// Parts of PTX's dotted instructions that the assembly of no host and no AMD GPU has.
const PTX_WORDS: &[&str] = &[
    "b8",
    "b16",
    "b32",
    "b64",
    "u8",
    "u16",
    "u32",
    "u64",
    "s8",
    "s16",
    "s32",
    "s64",
    "f16",
    "f16x2",
    "bf16",
    "bf16x2",
    "f32",
    "f64",
    "pred",
    "sync",
    "async",
    "arrive",
    "global",
    "shared",
    "cta",
    "gl",
    "gpu",
    "sys",
    "aligned",
    "proxy",
    "launch_dependents",
    "wait",
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for keyword in
        ["asm", "__asm__", "__asm"].iter().flat_map(|name| context.source.occurrences(name))
    {
        let Some(statement) = Statement::read(keyword).filter(|statement| is_ptx(&statement.code))
        else {
            continue;
        };
        findings.push(match fix(context, &statement) {
            Some(fix) => Finding::warning(
                keyword.span(),
                "AMD GPUs do not run PTX; a function does the same",
            )
            .with_fix(fix),
            None => {
                let other = if statement.code.contains("mma") {
                    "use rocWMMA"
                } else {
                    "rewrite it in C++, or with `__builtin_amdgcn_*`"
                };
                Finding::blocker(keyword.span(), format!("AMD GPUs do not run PTX; {other}"))
            }
        });
    }
}

struct Statement<'a> {
    whole: Run<'a>,
    /// The strings joined, with blanks for their escapes.
    code: String,
    /// The outputs, then the inputs: each one's constraint and expression.
    operands: Vec<(&'a str, Run<'a>)>,
    /// Whether it is all literal strings, with no macro among them and no directive inside.
    is_literal: bool,
}

impl<'a> Statement<'a> {
    fn read(keyword: Token<'a>) -> Option<Statement<'a>> {
        let open = std::iter::successors(keyword.next(), |token| token.next())
            .take(3)
            .find(|token| token.is("("))?;
        let inside = open.inside()?;
        let template: Vec<Token> =
            inside.outermost().take_while(|token| !token.is_any(&[":", "::"])).collect();
        let strings = template.iter().filter(|token| token.kind() == TokenKind::String);
        let code: String = strings.map(|string| string.text().trim_matches('"')).collect();
        let constraints = inside
            .outermost()
            .skip(template.len())
            .filter(|token| token.kind() == TokenKind::String);
        let whole = keyword.through(open.partner()?);
        let has_directive = whole.iter().any(|token| token.in_directive() != open.in_directive());
        Some(Statement {
            whole,
            code: code.replace("\\n", " ").replace("\\t", " "),
            operands: constraints
                .filter_map(|token| Some((token.text(), token.followed_by("(")?.inside()?)))
                .collect(),
            is_literal: !has_directive
                && template.iter().all(|token| token.kind() == TokenKind::String),
        })
    }

    /// The C++ for `%2` or for an integer.
    fn value(&self, operand: &'a str) -> Option<&'a str> {
        match operand.strip_prefix('%') {
            Some(number) => Some(self.operands.get(number.parse::<usize>().ok()?)?.1.text()),
            None => integer_literal(operand).map(|_| operand),
        }
    }
}

fn is_ptx(code: &str) -> bool {
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    // ARM's vector instructions, such as `vadd.f32`, have the same endings and no semicolon.
    code.contains(';')
        && words.any(|word| {
            matches!(word, "trap" | "exit" | "brkpt")
                || word.split('.').skip(1).any(|part| PTX_WORDS.contains(&part))
        })
}

fn fix(context: &Context, statement: &Statement) -> Option<Fix> {
    let code = statement
        .code
        .trim_matches([' ', '{', '}'])
        .trim_end_matches([';', ' '])
        .replace(".ftz", "");
    if !statement.is_literal || code.contains(';') {
        return None;
    }
    let (function, text) = match STATEMENTS.iter().find(|row| row.0 == code) {
        Some(&(_, function)) => (function, format!("{function}()")),
        None => reduction(statement, &code).or_else(|| assignment(statement, &code))?,
    };
    let mut fix =
        Fix::safe(format!("Call `{function}`"), [Edit::replace(statement.whole.span(), text)]);
    if function.starts_with("cuhip_") {
        fix.needs.push(Need::Compat(compat::piece_for(function)?));
        fix.needs.extend(function.contains("lane").then(|| Need::Warp(*context.warp)));
    }
    Some(fix)
}

/// `red.add` on a pointer is an atomic sum whose result is not wanted.
fn reduction(statement: &Statement, code: &str) -> Option<(&'static str, String)> {
    let (instruction, operands) = code.split_once(' ')?;
    let kind = match instruction.replace(".global", "").strip_prefix("red.add.")? {
        "u32" | "s32" => "unsigned",
        "u64" => "unsigned long long",
        "f32" => "float",
        "f64" => "double",
        _ => return None,
    };
    let [("\"l\"", address), (_, value)] = statement.operands[..] else { return None };
    let (address, value) = (address.text(), value.text());
    let call = format!("atomicAdd(({kind}*)({address}), ({kind})({value}))");
    (operands.replace(' ', "") == "[%0],%1").then_some(("atomicAdd", call))
}

fn assignment(statement: &Statement, code: &str) -> Option<(&'static str, String)> {
    let (instruction, operands) = code.split_once(' ')?;
    let operands: Vec<&str> = operands.split(',').map(str::trim).collect();
    let (&"%0", inputs) = operands.split_first()? else { return None };
    let (_, result) =
        statement.operands.first().filter(|(constraint, _)| constraint.contains(['=', '+']))?;
    let (function, arguments) = match inputs {
        [register] if instruction.starts_with("mov.") => {
            (REGISTERS.iter().find(|row| row.0 == register.trim_start_matches('%'))?.1, Vec::new())
        }
        _ => {
            let function =
                IDIOMS.iter().find(|row| row.0 == instruction && row.1 == inputs.len())?.2;
            (function, inputs.iter().map(|input| statement.value(input)).collect::<Option<_>>()?)
        }
    };
    Some((function, format!("{} = {function}({})", result.text(), arguments.join(", "))))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, check_untouched};

    fn check(before: &str, after: &str) {
        check_port(&format!("void f() {{ {before}; }}"), &format!("void f() {{ {after}; }}"));
    }

    #[test]
    fn known_instructions_become_calls() {
        check(
            r#"asm volatile("mov.u64 %0, %%clock64;" : "=l"(t[0]) :: "memory")"#,
            "t[0] = clock64()",
        );
        check(
            r#"asm("mul.hi.u32 %0, %2," " 0x10;\n" : "=r"(r) : "r"(a), "r"(b + cudaSuccess))"#,
            "r = __umulhi(b + hipSuccess, 0x10)",
        );
        check(
            r#"asm("red.global.add.f32 [%0], %1;" :: "l"(p + 1), "f"(x) : "memory")"#,
            "atomicAdd((float*)(p + 1), (float)(x))",
        );
        check(r#"__asm__("trap;")"#, "__builtin_trap()");
    }

    #[test]
    fn comments_among_the_operands_stay() {
        check_port(
            "void f() {\n  asm(\"popc.b32 %0, %1;\" // count\n      : \"=r\"(r) : \"r\"(a));\n}",
            "void f() {\n  // count\n  r = __popc(a);\n}",
        );
    }

    #[test]
    fn operands_that_a_directive_chooses_are_left_to_a_person() {
        let text = "void f() { asm(\"popc.b32 %0, %1;\" : \"=r\"(r) :\n\
            #if A\n\"r\"(a)\n#else\n\"r\"(b)\n#endif\n); }";
        check_port(text, text);
        assert_eq!(case(text).warnings(), [("inline-ptx", "asm")]);
    }

    #[test]
    fn anything_else_is_reported() {
        let text = r#"void f() { asm("{ .reg .u32 t; popc.b32 t, %1; popc.b32 %0, t; }" : "=r"(r) : "r"(a)); }"#;
        check_port(text, text);
        assert_eq!(case(text).warnings(), [("inline-ptx", "asm")]);
    }

    #[test]
    fn other_assembly_is_left_alone() {
        check_untouched(
            r#"void f() { asm volatile("" ::: "memory"); asm("lock; xaddl %0, %1"); asm("v_add_f32 %0, %1, %2;"); }"#,
        );
    }
}
