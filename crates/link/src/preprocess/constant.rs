//! Integer constant expressions, as `#if` computes them.

use super::token::{Class, Spellings, Token};
use crate::limits;

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl Value {
    fn signed(bits: impl Into<i64>) -> Self {
        Self {
            bits: bits.into(),
            unsigned: false,
        }
    }
}

/// The value of `tokens`, or why they have none. `value_of` gives the value of each name.
pub(crate) fn evaluate(
    tokens: &[Token],
    spellings: &Spellings,
    value_of: &dyn Fn(&Token) -> Option<i64>,
) -> Result<i64, String> {
    let mut parser = Parser {
        tokens,
        spellings,
        value_of,
        depth: 0,
    };
    let value = parser.expression(0, true)?;
    match parser.tokens.first() {
        None => Ok(value.bits),
        Some(token) => Err(parser.unexpected(token)),
    }
}

struct Parser<'a> {
    tokens: &'a [Token],
    spellings: &'a Spellings,
    value_of: &'a dyn Fn(&Token) -> Option<i64>,
    depth: usize,
}

const CONDITIONAL: u8 = 1;
const UNARY: u8 = 12;

fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"," => 0,
        b"?" => CONDITIONAL,
        b"||" => 2,
        b"&&" => 3,
        b"|" => 4,
        b"^" => 5,
        b"&" => 6,
        b"==" | b"!=" => 7,
        b"<" | b">" | b"<=" | b">=" => 8,
        b"<<" | b">>" => 9,
        b"+" | b"-" => 10,
        b"*" | b"/" | b"%" => 11,
        _ => return None,
    })
}

impl Parser<'_> {
    fn unexpected(&self, token: &Token) -> String {
        format!(
            "'{}' is not allowed here in a constant expression",
            self.spellings.text(token.word)
        )
    }

    fn take(&mut self) -> Result<Token, String> {
        self.tokens
            .split_off_first()
            .copied()
            .ok_or_else(|| "the expression ends too soon".into())
    }

    fn expect(&mut self, byte: u8) -> Result<(), String> {
        let token = self.take()?;
        if token.is(byte) {
            Ok(())
        } else {
            Err(self.unexpected(&token))
        }
    }

    /// Reads operators of precedence `lowest` and up. Where not `used`, division by zero is no error.
    fn expression(&mut self, lowest: u8, used: bool) -> Result<Value, String> {
        self.depth += 1;
        limits::NESTING
            .check(self.depth)
            .map_err(|error| error.to_string())?;
        let mut left = self.operand(used)?;
        while let Some(token) = self.tokens.first() {
            let operator = self.spellings.bytes(token.word);
            let Some(level) = precedence(operator).filter(|&level| level >= lowest) else {
                break;
            };
            self.take()?;
            let holds = left.bits != 0;
            left = if level == CONDITIONAL {
                let yes = self.expression(0, used && holds)?;
                self.expect(b':')?;
                let no = self.expression(CONDITIONAL, used && !holds)?;
                Value {
                    bits: if holds { yes.bits } else { no.bits },
                    unsigned: yes.unsigned || no.unsigned,
                }
            } else {
                let used = used && operator != if holds { b"||" } else { b"&&" };
                let right = self.expression(level + 1, used)?;
                if used && right.bits == 0 && matches!(operator, b"/" | b"%") {
                    return Err("division by zero".into());
                }
                apply(operator, left, right)
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, used: bool) -> Result<Value, String> {
        let token = self.take()?;
        let text = self.spellings.bytes(token.word);
        let value = match (token.class, text) {
            (Class::Name, _) => (self.value_of)(&token).map(Value::signed),
            (Class::Number, _) => integer(&self.spellings.text(token.word)),
            (Class::Quoted, _) => character(&self.spellings.text(token.word)).map(Value::signed),
            (_, b"(") => {
                let value = self.expression(0, used)?;
                self.expect(b')')?;
                Some(value)
            }
            (_, b"+" | b"-" | b"~" | b"!") => {
                let value = self.expression(UNARY, used)?;
                Some(match text {
                    b"+" => value,
                    b"-" => Value {
                        bits: value.bits.wrapping_neg(),
                        ..value
                    },
                    b"~" => Value {
                        bits: !value.bits,
                        ..value
                    },
                    _ => Value::signed(value.bits == 0),
                })
            }
            _ => None,
        };
        value.ok_or_else(|| self.unexpected(&token))
    }
}

fn apply(operator: &[u8], left: Value, right: Value) -> Value {
    let unsigned = left.unsigned || right.unsigned;
    // Wide enough that one code path serves signed and unsigned operands.
    let widen = |bits: i64, unsigned| {
        if unsigned {
            i128::from(bits as u64)
        } else {
            i128::from(bits)
        }
    };
    let (a, b) = (widen(left.bits, unsigned), widen(right.bits, unsigned));
    let number = |bits: i128| Value {
        bits: bits as i64,
        unsigned,
    };
    let shift = right.bits.clamp(0, 64);
    match operator {
        b"," => right,
        b"||" => Value::signed(a != 0 || b != 0),
        b"&&" => Value::signed(a != 0 && b != 0),
        b"==" => Value::signed(a == b),
        b"!=" => Value::signed(a != b),
        b"<" => Value::signed(a < b),
        b">" => Value::signed(a > b),
        b"<=" => Value::signed(a <= b),
        b">=" => Value::signed(a >= b),
        b"<<" => Value {
            bits: (a << shift) as i64,
            ..left
        },
        b">>" => Value {
            bits: (widen(left.bits, left.unsigned) >> shift) as i64,
            ..left
        },
        b"|" => number(a | b),
        b"^" => number(a ^ b),
        b"&" => number(a & b),
        b"+" => number(a + b),
        b"-" => number(a - b),
        b"*" => number(a.wrapping_mul(b)),
        b"/" => number(a.checked_div(b).unwrap_or(0)),
        _ => number(a.checked_rem(b).unwrap_or(0)),
    }
}

fn integer(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match number.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (number, if number.starts_with('0') { 8 } else { 10 }),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value {
        bits,
        unsigned: bits < 0 || text.contains('u'),
    })
}

/// A character constant. `char` is signed in OpenCL C.
fn character(text: &str) -> Option<i32> {
    let inside = text
        .trim_start_matches('L')
        .strip_prefix('\'')?
        .strip_suffix('\'')?;
    let byte = match inside.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => *byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&inside[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inside[1..], 8).ok()?,
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|escape| escape == letter)? as u8,
        // Compilers give `'ab'` its bytes in order.
        several if !several.contains(&b'\\') && inside.is_ascii() => {
            return several
                .iter()
                .map(|&byte| i32::from(byte))
                .reduce(|high, low| high << 8 | low);
        }
        _ => return None,
    };
    Some(if text.starts_with('L') {
        byte.into()
    } else {
        (byte as i8).into()
    })
}
