//! Which parts of a function a compiler might drop, so that what they call need not exist.

use std::ops::Range;

use foldhash::HashSet;

use super::unit::{Declaration, Role, Unit};
use crate::preprocess::{Spellings, Word};
use crate::vocabulary::is_plain_type;

impl Unit {
    /// The parts of a function's body, in order, that stand under a condition that may be constant,
    /// or after a jump. What is outside them depends on a parameter, a call or a counter, or on nothing.
    pub fn perhaps_dead(&self, function: &Declaration, spellings: &Spellings) -> Vec<Range<usize>> {
        let Some(body) = function.content.clone() else {
            return Vec::new();
        };
        let text = |at: usize| {
            self.tokens
                .get(at)
                .map_or(&[][..], |token| spellings.bytes(token.word))
        };
        let steps = |at: usize| {
            matches!(
                text(at),
                b"++" | b"--" | b"+=" | b"-=" | b"*=" | b"/=" | b"<<=" | b">>="
            )
        };
        let counters = body
            .clone()
            .filter(|&at| self.roles[at] == Role::Ordinary && (steps(at - 1) || steps(at + 1)));
        let mut variables: HashSet<Word> = function
            .parameters
            .iter()
            .copied()
            .chain(counters)
            .map(|at| self.tokens[at].word)
            .collect();
        let varies = |at: usize, variables: &HashSet<Word>| {
            let call = self.is(at + 1, b'(')
                && !is_plain_type(text(at))
                && !text(at).starts_with(b"__")
                && !matches!(
                    text(at),
                    b"if"
                        | b"while"
                        | b"switch"
                        | b"for"
                        | b"return"
                        | b"sizeof"
                        | b"vec_step"
                        | b"typeof"
                );
            self.roles[at] == Role::Ordinary
                && (call || variables.contains(&self.tokens[at].word))
                && !self.is_measured_at(at, spellings)
        };
        let may_be_constant = |condition: Range<usize>, variables: &HashSet<Word>| {
            let tokens: Vec<usize> = condition.collect();
            let mut operands = tokens.split(|&at| matches!(text(at), b"&&" | b"||"));
            operands.any(|operand| !operand.iter().any(|&at| varies(at, variables)))
        };
        // An `else` counts as part of the statement before it.
        let end_of_statement = |start: usize| {
            let ends = |&at: &usize| {
                self.tokens[at].closes()
                    || ((self.is(at, b';') || self.is(at, b'{')) && text(self.after(at)) != b"else")
            };
            self.outermost(start..body.end)
                .find(ends)
                .map_or(body.end, |at| self.after(at))
        };

        let mut dead: Vec<Range<usize>> = Vec::new();
        let (mut assigned, mut operand_varies) = (None, false);
        for at in body.clone() {
            let is_dead = dead.last().is_some_and(|last| last.end > at);
            let part = match text(at) {
                b"return" | b"goto" | b"break" | b"continue" if is_dead => Some(at..body.end),
                _ if is_dead => None,
                b"if" | b"while" | b"switch" | b"for" if self.is(at + 1, b'(') => {
                    let (open, end) = (at + 1, self.after(at + 1));
                    let clauses: Vec<usize> = self
                        .outermost(open + 1..end)
                        .filter(|&at| self.is(at, b';'))
                        .collect();
                    let condition = if let [first, second] = clauses[..] {
                        first + 1..second
                    } else {
                        open + 1..end - 1
                    };
                    (!condition.is_empty() && may_be_constant(condition.clone(), &variables))
                        .then(|| at..end_of_statement(end))
                }
                b"?" | b"&&" | b"||" if !operand_varies => Some(at..end_of_statement(at)),
                // After the last statement of a block, this reaches only to the block's end.
                b";" if self.jumps_at(at, spellings) => {
                    let end = self.outermost(at..body.end).find(|&at| {
                        self.tokens[at].closes() || matches!(text(at), b"case" | b"default")
                    });
                    Some(at..end.unwrap_or(body.end))
                }
                _ => None,
            };
            dead.extend(part);
            match text(at) {
                b"=" => (assigned, operand_varies) = (Some(self.tokens[at - 1].word), false),
                b";" => (assigned, operand_varies) = (None, false),
                b"?" | b"&&" | b"||" | b"," | b"(" | b"[" | b"{" => operand_varies = false,
                b")" | b"]" => {
                    operand_varies = self
                        .outermost(self.partners[at] as usize - 1..at)
                        .chain(self.outermost(self.partners[at] as usize + 1..at))
                        .any(|at| varies(at, &variables))
                }
                _ if varies(at, &variables) => {
                    variables.extend(assigned);
                    operand_varies = true;
                }
                _ => {}
            }
        }
        dead
    }

    /// Whether the `;` at `end` ends a jump that is a statement of its block, and not of an `if`.
    fn jumps_at(&self, end: usize, spellings: &Spellings) -> bool {
        let boundary = |at: usize| self.is(at, b';') || self.is(at, b'{') || self.is(at, b'}');
        let start = (0..end)
            .rev()
            .find(|&at| boundary(at))
            .map_or(0, |at| at + 1);
        matches!(
            spellings.bytes(self.tokens[start].word),
            b"return" | b"goto" | b"break" | b"continue"
        )
    }
}
