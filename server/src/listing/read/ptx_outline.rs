//! Thins PTX to what its kernels' resources come from, so that 100 MB of it lists quickly.

/// The text without the lines that have no bearing on a kernel's resources, which are nearly all.
pub(crate) fn ptx_outline(ptx: &[u8]) -> Vec<u8> {
    let (mut kept, mut start, mut is_between_statements) = (Vec::new(), 0, true);
    for end in memchr::memchr_iter(b'\n', ptx).chain([ptx.len()]) {
        let line = ptx[start..end].trim_ascii();
        start = end + 1;
        let is_needless = match line {
            [] | [b'/', b'/', ..] | [b'$', .., b':'] => true,
            [b'a'..=b'z' | b'@', .., b';'] => is_between_statements && !may_name_a_symbol(line),
            [b'.', b'p', b'a', b'r', b'a', b'm', ..] => memchr::memchr(b')', line).is_none(),
            [b'.', .., b';'] => {
                [&b".reg "[..], b".global ", b".const "].iter().any(|it| line.starts_with(it))
            }
            _ => false,
        };
        if !is_needless {
            kept.extend_from_slice(line);
            kept.push(b'\n');
            is_between_statements =
                line.ends_with(b";") || line.ends_with(b"{") || line.ends_with(b"}");
        }
    }
    kept
}

/// A kernel owns the shared variables that it and its callees name.
fn may_name_a_symbol(instruction: &[u8]) -> bool {
    let starts_name = |at: usize| {
        instruction.get(at).is_some_and(|&byte| byte.is_ascii_alphabetic() || b"_$".contains(&byte))
    };
    match instruction {
        [b'@', ..] => {
            let guard = memchr::memchr2(b' ', b'\t', instruction).unwrap_or(instruction.len());
            let rest = instruction[guard..].trim_ascii_start();
            rest.starts_with(b"@") || may_name_a_symbol(rest)
        }
        _ if instruction.starts_with(b"call") => true,
        _ if instruction.get(2..8) == Some(b".param") => false,
        _ if instruction.starts_with(b"mov") || instruction.starts_with(b"cvta") => instruction
            .iter()
            .rposition(|byte| b" \t,".contains(byte))
            .is_some_and(|at| starts_name(at + 1)),
        _ => memchr::memchr(b'[', instruction).is_some_and(|at| starts_name(at + 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing;

    #[test]
    fn an_outline_gives_the_resources_of_the_whole_text() {
        let ptx = ".version 8.8\n.target sm_80\n.shared .align 4 .b8 used[64];\n.shared .align 4 .b8 idle[8];\n\
            .func helper(\n.param .b32 x\n)\n{\nld.shared.u32 %r1, [used+4];\nret;\n}\n\
            .entry k(\n.param .u64 p\n)\n.maxntid 256, 1, 1\n{\n.reg .b32 %r<9>;\n.shared .align 4 .b8 own[16];\n\
            .local .align 4 .b8 depot[12];\nadd.s32 %r1, %r2, 1;\n@%p1 call.uni\nhelper,\n(\nx\n);\n$L1:\nret;\n}\n";
        let outline = String::from_utf8(ptx_outline(ptx.as_bytes())).unwrap();
        assert!(!outline.contains("add.s32"));
        let resources =
            |text| listing::read_ptx(text, &"compute_80".parse().unwrap()).kernels[0].resources;
        assert_eq!(resources(&outline), resources(ptx));
        assert_eq!(resources(ptx).shared_bytes, Some(80));
    }
}
