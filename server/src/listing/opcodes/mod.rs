//! Says in plain words what an instruction does. A new opcode is one line in a table.

mod table;

use std::fmt;

use super::Isa;
use table::Table;

/// Its `Display` is Markdown, and holds no text from the instruction but words that it knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Explanation {
    /// The opcode without the modifiers that follow it: `LDG`, `ld`, `v_add`.
    pub name: String,
    /// A sentence or two.
    pub summary: &'static str,
    /// Each modifier that is known, with its meaning, in the order of the instruction.
    pub modifiers: Vec<(String, String)>,
}

/// Explains an opcode with its modifiers. Given the whole instruction, it also explains the
/// predicate and the marks among the operands. An opcode that is not in the tables gives `None`.
pub fn explain(isa: Isa, instruction: &str) -> Option<Explanation> {
    let mut words = instruction.split([' ', '\t', ';', '{']).filter(|word| !word.is_empty());
    let first = words.next()?;
    let opcode = if first.starts_with('@') { words.next()? } else { first };
    let mut explanation = match isa {
        Isa::Gcn => explain_gcn(&opcode.to_ascii_lowercase())?,
        Isa::Sass | Isa::Ptx => explain_dotted(isa, opcode)?,
    };
    if first.starts_with("@!") {
        explanation.add("@!", "runs only in the threads where the predicate is false");
    } else if first.starts_with('@') {
        explanation.add("@", "runs only in the threads where the predicate is true");
    }
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for word in words.flat_map(|operand| operand.split(move |c| !in_word(c))) {
        let meaning = match (isa, word) {
            (Isa::Gcn, _) => Table::of(isa).in_group("operands", word),
            (Isa::Sass, "reuse") => Some("keeps the operand at hand for the next instruction"),
            (Isa::Sass, "RZ" | "URZ") => Some("reads as zero, and discards what is written to it"),
            (Isa::Sass, "PT" | "UPT") => Some("the predicate that is always true"),
            _ => None,
        };
        if let Some(meaning) = meaning {
            explanation.add(word, meaning);
        }
    }
    Some(explanation)
}

fn explain_dotted(isa: Isa, opcode: &str) -> Option<Explanation> {
    let table = Table::of(isa);
    let words: Vec<&str> = opcode.split('.').collect();
    let own = table.longest(&words, ".");
    // Most of SASS's arithmetic has a twin for the uniform registers, with a `U` before its name.
    let twin = || table.longest(&[words[0].strip_prefix('U').filter(|_| isa == Isa::Sass)?], ".");
    let (entry, count) = own.or_else(twin)?;
    let mut explanation = Explanation::new(words[..count].join("."), entry.summary);
    if own.is_none() {
        explanation
            .add("U", "uniform: runs once for the warp, on registers that all threads share");
    }
    for word in &words[count..] {
        let listed = table.modifier(entry, word).map(str::to_owned);
        if let Some(meaning) = listed.or_else(|| describe_pattern(word)) {
            explanation.add(&format!(".{word}"), &meaning);
        }
    }
    Some(explanation)
}

/// Every word must be known, since one more can make another operation: `v_add_lshl` is no `v_add`.
fn explain_gcn(opcode: &str) -> Option<Explanation> {
    let table = Table::of(Isa::Gcn);
    let words: Vec<&str> = opcode.split('_').collect();
    let (unit_words, unit_meaning) = [2, 1].into_iter().find_map(|count| {
        Some((count, table.in_group("units", &words.get(..count)?.join("_"))?))
    })?;
    let own = table.longest(&words, "_");
    let (entry, count) = own.or_else(|| {
        table.longest(&words[unit_words..], "_").map(|(entry, count)| (entry, unit_words + count))
    })?;
    let mut explanation = Explanation::new(words[..count].join("_"), entry.summary);
    if own.is_none() {
        explanation.add(&format!("{}_", words[..unit_words].join("_")), unit_meaning);
    }
    for word in &words[count..] {
        let listed = table.modifier(entry, word).map(str::to_owned);
        explanation.add(&format!("_{word}"), &listed.or_else(|| describe_pattern(word))?);
    }
    Some(explanation)
}

/// Describes a type such as `u32`, or the shape of a tile such as `m16n8k8` or `32x32x8f16`.
fn describe_pattern(word: &str) -> Option<String> {
    let is_number = |text: &str| text.parse::<u16>().is_ok() && !text.starts_with('+');
    let (kind, rest) = word.split_at_checked(1)?;
    if is_number(rest) {
        return match (kind, rest) {
            ("f", "16") => Some("half precision".into()),
            ("f", "32") => Some("single precision".into()),
            ("f", "64") => Some("double precision".into()),
            ("s" | "i", _) => Some(format!("signed {rest}-bit integer")),
            ("u", _) => Some(format!("unsigned {rest}-bit integer")),
            ("b", _) => Some(format!("{rest} bits of any type")),
            _ => None,
        };
    }
    if let Some(blocks) = word.strip_suffix('b').filter(|blocks| is_number(blocks)) {
        return Some(format!("{blocks} tiles at once"));
    }
    let type_at = word.find(['f', 'b', 'i']).unwrap_or(word.len());
    let (shape, element) = word.split_at(type_at - usize::from(word[..type_at].ends_with('x')));
    let sizes: Vec<&str> = shape.trim_start_matches('m').split(['x', 'n', 'k']).collect();
    if !sizes.iter().all(|size| is_number(size)) || !element.chars().all(char::is_alphanumeric) {
        return None;
    }
    let of = if element.is_empty() { String::new() } else { format!(", of {element} values") };
    match sizes[..] {
        [m, n] => Some(format!("tiles of {m}×{n}{of}")),
        [m, n, k] => Some(format!("tiles of M={m}, N={n}, K={k}{of}")),
        _ => None,
    }
}

impl Explanation {
    fn new(name: String, summary: &'static str) -> Explanation {
        Explanation { name, summary, modifiers: Vec::new() }
    }

    fn add(&mut self, word: &str, meaning: &str) {
        if self.modifiers.iter().all(|(known, _)| known != word) {
            self.modifiers.push((word.to_owned(), meaning.to_owned()));
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "**`{}`**: {}", self.name, self.summary)?;
        for (index, (word, meaning)) in self.modifiers.iter().enumerate() {
            writeln!(formatter, "{}- `{word}`: {meaning}", if index == 0 { "\n" } else { "" })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(isa: Isa, instruction: &str, name: &str, modifiers: &[(&str, &str)]) {
        let explanation = explain(isa, instruction).unwrap();
        assert_eq!(explanation.name, name);
        assert_eq!(explanation.modifiers.len(), modifiers.len(), "{explanation}");
        for ((word, meaning), wanted) in explanation.modifiers.iter().zip(modifiers) {
            assert!(word == wanted.0 && meaning.contains(wanted.1), "{explanation}");
        }
    }

    #[test]
    fn a_modifier_means_what_it_does_for_its_own_opcode() {
        check(Isa::Sass, "IMAD.MOV.U32", "IMAD", &[(".MOV", "only copies"), (".U32", "unsigned")]);
        check(Isa::Sass, "@!P0 BRA.U `(.L_x_1)", "BRA", &[(".U", "same way"), ("@!", "false")]);
        check(Isa::Sass, "UIADD3 UR4, UR4, 0x1, URZ", "UIADD3", &[("U", "warp"), ("URZ", "zero")]);
        check(Isa::Ptx, "mul.lo.s32", "mul", &[(".lo", "product"), (".s32", "signed 32")]);
        check(Isa::Ptx, "setp.lo.u32", "setp", &[(".lo", "less"), (".u32", "unsigned 32")]);
        check(Isa::Ptx, "cp.async.wait_all;", "cp.async.wait_all", &[]);
        check(Isa::Ptx, "mma.m16n8k8", "mma", &[(".m16n8k8", "M=16, N=8, K=8")]);
    }

    #[test]
    fn a_gcn_opcode_is_a_unit_an_operation_and_suffixes() {
        let packed = [("v_pk_", "packed"), ("_f32", "single")];
        check(Isa::Gcn, "v_pk_fma_f32 v[0:1], v[2:3]", "v_pk_fma", &packed);
        check(Isa::Gcn, "v_add_lshl_u32", "v_add_lshl", &[("v_", "lane"), ("_u32", "unsigned")]);
        check(Isa::Gcn, "s_waitcnt vmcnt(0)", "s_waitcnt", &[("vmcnt", "vector memory")]);
        check(Isa::Gcn, "s_cbranch_execz .LBB0_2", "s_cbranch", &[("_execz", "no lane")]);
        let matrix = [("v_", "lane"), ("_f32", "single"), ("_32x32x8f16", "K=8, of f16")];
        check(Isa::Gcn, "V_MFMA_F32_32X32X8F16", "v_mfma", &matrix);
    }

    #[test]
    fn the_newest_gpus_have_their_opcodes() {
        let gcn = "v_mfma_scale_f32_16x16x128_f8f6f4 v_cvt_scalef32_pk_fp4_f32 v_permlane32_swap_b32 \
            ds_read_b64_tr_b16 global_load_lds_dwordx4 v_maximum3_f32 s_wait_storecnt_dscnt v_s_rcp_f32";
        let sass = "UTCBAR UTCATOMSWS UGETNEXTWORKID FHFMA";
        for (isa, opcodes) in [(Isa::Gcn, gcn), (Isa::Sass, sass), (Isa::Ptx, "tcgen05.alloc")] {
            opcodes.split(' ').for_each(|it| assert!(explain(isa, it).is_some(), "{it}"));
        }
    }

    #[test]
    fn what_is_unknown_is_not_guessed() {
        for text in ["", "@P0", "U", "FOO.E", "v_add_foo_f32", "v_", "s", "é", "x_add_f32"] {
            for isa in [Isa::Sass, Isa::Ptx, Isa::Gcn] {
                assert_eq!(explain(isa, text), None, "{text}");
            }
        }
    }

    #[test]
    fn the_markdown_holds_no_unknown_text() {
        let markdown = explain(Isa::Ptx, "ld.global.[x](y).8x8f`<b> %f1").unwrap().to_string();
        let summary = "Loads from memory. With no space named, the address is generic.";
        assert_eq!(markdown, format!("**`ld`**: {summary}\n\n- `.global`: global memory\n"));
    }
}
