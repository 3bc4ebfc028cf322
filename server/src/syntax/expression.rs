//! Evaluates integer expressions, as in `#if` lines and constants, where some names are unknown.

use super::{Run, Token, TokenKind};

/// Deeper brackets and longer chains of unary operators give an unknown value.
const DEEPEST: usize = 64;

/// What is known of a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Value(i64),
    /// It is defined, with a value that is not known.
    Defined,
    /// It is not defined, which an `#if` reads as 0.
    Undefined,
    Unknown,
}

impl Meaning {
    pub fn is_defined(self) -> Option<bool> {
        (self != Meaning::Unknown).then_some(self != Meaning::Undefined)
    }
}

/// The outermost logical operator of an expression, with its operands.
pub(crate) enum Logic<'a> {
    Any(Vec<Run<'a>>),
    All(Vec<Run<'a>>),
    Not(Run<'a>),
    /// It has none. This is the expression without the brackets around it.
    Term(Run<'a>),
}

impl<'a> Logic<'a> {
    pub fn of(expression: Run<'a>) -> Logic<'a> {
        let whole = expression.unbracketed();
        let has = |operator| whole.outermost().any(|token| token.is(operator));
        let is_operand =
            |rest: Run| rest.outermost().all(|token| precedence(token.text()).is_none());
        match whole.first() {
            _ if has("?") => Logic::Term(whole),
            _ if has("||") => Logic::Any(whole.split_at("||")),
            _ if has("&&") => Logic::All(whole.split_at("&&")),
            Some(first) if first.is("!") && is_operand(whole.skip(1)) => Logic::Not(whole.skip(1)),
            _ => Logic::Term(whole),
        }
    }
}

/// The value of an expression, if the known names settle it: `0 && X` is 0 whatever `X` is.
pub fn evaluate<'a>(expression: Run<'a>, meaning: &dyn Fn(Token<'a>) -> Meaning) -> Option<i64> {
    let mut evaluator = Evaluator { rest: expression, meaning, depth: 0 };
    let value = evaluator.conditional();
    value.filter(|_| evaluator.rest.is_empty())
}

/// The value of a literal such as `0xffu` or `1'024`.
pub fn integer_literal(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']).replace('\'', "");
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, &digits[..]),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

struct Evaluator<'a, 'm> {
    rest: Run<'a>,
    meaning: &'m dyn Fn(Token<'a>) -> Meaning,
    depth: usize,
}

impl<'a> Evaluator<'a, '_> {
    fn conditional(&mut self) -> Option<i64> {
        let condition = self.binary(1);
        if self.depth >= DEEPEST || self.take_if("?").is_none() {
            return condition;
        }
        self.depth += 1;
        let then = self.conditional();
        let otherwise = self.take_if(":").and_then(|_| self.conditional());
        self.depth -= 1;
        if condition? != 0 { then } else { otherwise }
    }

    fn binary(&mut self, lowest: u8) -> Option<i64> {
        let mut left = self.unary();
        while let Some(operator) = self.rest.first()
            && let Some(level) = precedence(operator.text()).filter(|&level| level >= lowest)
        {
            self.take();
            left = apply(operator.text(), left, self.binary(level + 1));
        }
        left
    }

    fn unary(&mut self) -> Option<i64> {
        if self.depth >= DEEPEST {
            return None;
        }
        self.depth += 1;
        let value = self.take().and_then(|token| self.operand(token));
        self.depth -= 1;
        value
    }

    fn operand(&mut self, token: Token<'a>) -> Option<i64> {
        match token.text() {
            "!" => self.unary().map(|value| i64::from(value == 0)),
            "~" => self.unary().map(|value| !value),
            "-" => self.unary()?.checked_neg(),
            "+" => self.unary(),
            "(" => {
                let inside = self.take_group(token)?;
                if inside.iter().all(is_integer_type_word) {
                    return self.unary();
                }
                let mut inner = Evaluator { rest: inside, ..*self };
                inner.conditional().filter(|_| inner.rest.is_empty())
            }
            "defined" => {
                let operand = self.take()?;
                let name =
                    if operand.is("(") { self.take_group(operand)?.only()? } else { operand };
                (self.meaning)(name).is_defined().map(i64::from)
            }
            "true" => Some(1),
            "false" => Some(0),
            _ if token.kind() == TokenKind::Number => integer_literal(token.text()),
            _ if token.is_identifier() => self.name(token),
            _ => None,
        }
    }

    fn name(&mut self, mut name: Token<'a>) -> Option<i64> {
        while self.take_if("::").is_some() {
            name = self.take()?;
        }
        if let Some(open) = self.take_if("(") {
            self.take_group(open);
            return None;
        }
        match (self.meaning)(name) {
            Meaning::Value(value) => Some(value),
            Meaning::Undefined => Some(0),
            Meaning::Defined | Meaning::Unknown => None,
        }
    }

    fn take(&mut self) -> Option<Token<'a>> {
        self.rest.first().inspect(|_| self.rest = self.rest.skip(1))
    }

    fn take_if(&mut self, text: &str) -> Option<Token<'a>> {
        self.rest.first().filter(|token| token.is(text)).and_then(|_| self.take())
    }

    /// Takes the rest of a group whose opening bracket was just taken.
    fn take_group(&mut self, open: Token<'a>) -> Option<Run<'a>> {
        open.inside().inspect(|inside| self.rest = self.rest.skip(inside.len() + 1))
    }
}

fn is_integer_type_word(word: Token) -> bool {
    word.is_any(&["int", "unsigned", "signed", "long", "uint", "size_t", "int32_t", "uint32_t"])
}

pub(crate) fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

pub(crate) fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let either = |test: fn(i64) -> bool| left.is_some_and(test) || right.is_some_and(test);
    match operator {
        "||" if either(|value| value != 0) => return Some(1),
        "&&" if either(|value| value == 0) => return Some(0),
        _ => {}
    }
    let (left, right) = (left?, right?);
    match operator {
        "||" => Some(0),
        "&&" => Some(1),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "&" => Some(left & right),
        "==" => Some((left == right).into()),
        "!=" => Some((left != right).into()),
        "<" => Some((left < right).into()),
        ">" => Some((left > right).into()),
        "<=" => Some((left <= right).into()),
        ">=" => Some((left >= right).into()),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        _ => left.checked_rem(right),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Source;

    fn check(text: &str, expected: Option<i64>) {
        let meaning = |name: Token| match name.text() {
            "FIVE" => Meaning::Value(5),
            "OFF" => Meaning::Undefined,
            _ => Meaning::Unknown,
        };
        assert_eq!(evaluate(Source::new(text.to_owned()).tokens(), &meaning), expected, "{text}");
    }

    #[test]
    fn known_names_give_a_value() {
        check("(1u << FIVE) - 0x1 * 1", Some(31));
        check("(unsigned)a::FIVE > 2 ? 010 : 0", Some(8));
        check("defined(FIVE) && !defined OFF && OFF < 1", Some(1));
    }

    #[test]
    fn unknown_names_matter_only_where_they_decide() {
        check("X > 1 && OFF", Some(0));
        check("f(1) || FIVE", Some(1));
        check("X || OFF", None);
        check("1 / OFF", None);
        check("1 2", None);
        check(&"(".repeat(10_000), None);
    }
}
