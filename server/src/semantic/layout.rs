//! The sizes of types.

use super::walk::{Term, Walk};
use super::{Number, Symbol, Type};
use crate::syntax::Token;

const POINTER_BYTES: i64 = 8;
const WIDEST_ALIGNMENT: i64 = 16;

/// The toolkit's types that are neither numbers of the language nor vectors of them.
const SIZES: &[(i64, &[&str])] = &[
    (1, &["__nv_fp8_e4m3", "__nv_fp8_e5m2", "__hip_fp8_e4m3", "__hip_fp8_e5m2"]),
    (2, &["half", "__half", "nv_bfloat16", "__nv_bfloat16", "__hip_bfloat16", "hip_bfloat16"]),
    (4, &["half2", "__half2", "nv_bfloat162", "__nv_bfloat162", "__hip_bfloat162"]),
    (
        8,
        &[
            "cuComplex",
            "cuFloatComplex",
            "cufftComplex",
            "hipComplex",
            "hipFloatComplex",
            "hipfftComplex",
        ],
    ),
    (16, &["cuDoubleComplex", "cufftDoubleComplex", "hipDoubleComplex", "hipfftDoubleComplex"]),
];

#[derive(Clone, Copy)]
struct Layout {
    size: i64,
    alignment: i64,
}

impl<'a> Walk<'_, 'a> {
    /// The value of a `sizeof` with this operand, if it is the same in every build.
    pub(super) fn size_of(&self, operand: &Term<'a>) -> Option<i64> {
        let found = self.type_of(operand).or_else(|| self.type_named(operand))?;
        Some(self.layout(operand, &found)?.size).filter(|_| !self.has_picked_type.get())
    }

    fn layout(&self, from: &Term<'a>, of: &Type<'a>) -> Option<Layout> {
        let aligned = |size: i64| Layout { size, alignment: size.min(WIDEST_ALIGNMENT) };
        match of {
            Type::Number(number) => Some(aligned(number.bytes)),
            Type::Pointer(_) => Some(aligned(POINTER_BYTES)),
            Type::Array(element, length) => {
                let element = self.layout(from, element)?;
                let length = self.value(&from.elsewhere(*length), Some(&|_| None))?;
                Some(Layout { size: element.size.checked_mul(length)?, ..element })
            }
            Type::Named { brace: Some(brace), .. } => self.layout_of_struct(from, *brace),
            Type::Named { .. } => match Number::of_vector(of.name()?) {
                Some((element, 3)) => {
                    Some(Layout { size: element.bytes * 3, ..aligned(element.bytes) })
                }
                Some((element, count)) => Some(aligned(element.bytes * count)),
                None => SIZES.iter().find(|row| of.is_named(row.1)).map(|row| aligned(row.0)),
            },
        }
    }

    /// Only of a struct or a union that is nothing but data members.
    fn layout_of_struct(&self, from: &Term<'a>, brace: Token<'a>) -> Option<Layout> {
        let members = from.elsewhere(brace.inside()?);
        let is_packed =
            brace.source().mentions("pack") || brace.partner()?.next_text() == "__attribute__";
        if is_packed
            || members.run.iter().any(|it| it.in_directive() || it.is_any(&["(", "{", ":"]))
        {
            return None;
        }
        let (keyword, alignment) = self.head_of_struct(from, brace)?;
        let mut whole = Layout { size: 0, alignment };
        for statement in members.run.split_at(";").into_iter().filter(|run| !run.is_empty()) {
            let mut fields = statement.outermost().filter_map(Symbol::declared_by).peekable();
            if fields.peek()?.has_specifier(&["static", "typedef"])
                || statement.first()?.is("using")
            {
                continue;
            }
            for field in fields {
                let own = self.layout(&members, &self.type_of_symbol(&members, field)?)?;
                let start =
                    if keyword.is("union") { 0 } else { padded(whole.size, own.alignment)? };
                whole.size = whole.size.max(start.checked_add(own.size)?);
                whole.alignment = whole.alignment.max(own.alignment);
            }
        }
        Some(Layout { size: padded(whole.size.max(1), whole.alignment)?, ..whole })
    }

    /// The keyword and the least alignment in `struct __align__(16) Name {`. A base class gives `None`.
    fn head_of_struct(&self, from: &Term<'a>, brace: Token<'a>) -> Option<(Token<'a>, i64)> {
        const KEYWORDS: &[&str] = &["struct", "class", "union"];
        let last = brace.previous()?;
        let last =
            if last.is_identifier() && !last.is_any(KEYWORDS) { last.previous()? } else { last };
        let (keyword, alignment) = match last.partner().filter(|_| last.is(")")) {
            Some(open) => {
                let attribute =
                    open.previous().filter(|it| it.is_any(&["__align__", "alignas"]))?;
                (
                    attribute.previous()?,
                    self.value(&from.elsewhere(open.inside()?), Some(&|_| None))?,
                )
            }
            None => (last, 1),
        };
        keyword.is_any(KEYWORDS).then_some((keyword, alignment))
    }
}

fn padded(size: i64, alignment: i64) -> Option<i64> {
    size.checked_add(size.checked_neg()?.checked_rem_euclid(alignment)?)
}

#[cfg(test)]
mod tests {
    use super::super::testing::ask;

    #[track_caller]
    fn check(declarations: &str, operand: &str, expected: Option<i64>) {
        let text = format!("{declarations}\nvoid f(int given[9]) {{ probe(sizeof({operand})); }}");
        assert_eq!(ask(&text, |semantics, probe| semantics.evaluate(probe)), expected, "{text}");
    }

    #[test]
    fn numbers_vectors_pointers_and_arrays_have_sizes() {
        for (operand, size) in [
            ("unsigned int", 4),
            ("long long int", 8),
            ("std::uint8_t", 1),
            ("const word", 2),
            ("__half", 2),
            ("float3", 12),
            ("char*", 8),
            ("given", 8),
            ("tile", 80),
            ("tile[0]", 10),
        ] {
            check("word tile[8][BITS];", operand, Some(size));
        }
    }

    #[test]
    fn a_plain_struct_is_padded() {
        check("struct S { char a; double b; word c, d[2]; static int e; };", "S", Some(24));
        check(
            "typedef struct { char a; float4 b; } S; struct T { S s[2]; int n; };",
            "T",
            Some(80),
        );
        check("struct __align__(16) S { float a; };", "struct S", Some(16));
        check("union U { char a[5]; int b; };", "U", Some(8));
    }

    #[test]
    fn any_other_size_is_unknown() {
        for declarations in [
            "",
            "struct S : B { int a; };",
            "struct S { int a : 3; };",
            "struct S { virtual void f(); int a; };",
            "struct S { int a; MORE; };",
            "struct S { S inner; };",
            "#pragma pack(1)\nstruct S { char a; int b; };",
            "#if A\ntypedef float S;\n#else\ntypedef double S;\n#endif",
        ] {
            check(declarations, "S", None);
        }
    }
}
