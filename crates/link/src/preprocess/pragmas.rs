//! What a file's pragmas leave behind for the text that follows it.

use std::collections::BTreeMap;

use super::token::{Class, Spellings, Token};

enum Effect<'a> {
    None,
    /// It opens (1), closes (-1) or only changes (0) a level of the state that this pragma restores.
    Stack(&'a [&'a str], i32),
    Contraction,
    Doubles,
    OtherExtension,
    /// It is not known here, or cannot be undone.
    Unknown,
}

const DIAGNOSTIC: &[&str] = &["clang diagnostic pop"];
const PACK: &[&str] = &["pack(pop)", "pack()"];
const MACRO: &[&str] = &["pop_macro"];

/// The effect of the pragma whose words `tokens` starts with.
fn effect(tokens: &[Token], spellings: &Spellings) -> Effect<'static> {
    let own = tokens
        .iter()
        .take_while(|token| token.class != Class::DirectiveEnd);
    let words: Vec<&[u8]> = own
        .take(3)
        .map(|token| spellings.bytes(token.word))
        .collect();
    let step = |word: Option<&&[u8]>| match word.copied() {
        Some(b"push") => 1,
        Some(b"pop") => -1,
        _ => 0,
    };
    match words[..] {
        [] | [b"message" | b"region" | b"endregion" | b"mark", ..] | [b"GCC", b"warning", ..] => {
            Effect::None
        }
        [b"clang" | b"GCC", b"diagnostic", ..] => Effect::Stack(DIAGNOSTIC, step(words.get(2))),
        [b"pack", ..] => Effect::Stack(PACK, step(words.get(2))),
        [b"push_macro", _, _] => Effect::Stack(MACRO, 1),
        [b"pop_macro", _, _] => Effect::Stack(MACRO, -1),
        [b"OPENCL" | b"STDC", b"FP_CONTRACT", ..] => Effect::Contraction,
        [b"OPENCL", b"EXTENSION", b"cl_khr_fp64" | b"all"] => Effect::Doubles,
        [b"OPENCL", b"EXTENSION", ..] => Effect::OtherExtension,
        _ => Effect::Unknown,
    }
}

/// Whether the pragma whose words `tokens` starts with still counts after the function that it is in.
pub(crate) fn outlives_its_block(tokens: &[Token], spellings: &Spellings) -> bool {
    matches!(
        effect(tokens, spellings),
        Effect::Stack(..) | Effect::Doubles | Effect::OtherExtension
    )
}

/// Older compilers make floats of double constants while the extension is disabled, as it is at first
/// before OpenCL C 1.2.
const RESTORE_DOUBLES: &str = "#if defined(cl_khr_fp64) && __OPENCL_C_VERSION__ >= 120
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#endif
";

#[derive(Default)]
pub(crate) struct Aftermath {
    /// Directives that give the next file the driver's original state.
    pub undo: String,
    /// It changes which warnings are given.
    pub diagnostics: bool,
    /// A pragma that `undo` does not reach, so that no file may follow this one.
    pub permanent: Option<Token>,
}

impl Aftermath {
    pub fn of(tokens: &[Token], spellings: &Spellings) -> Self {
        let mut aftermath = Self::default();
        let mut levels = BTreeMap::new();
        let (mut contraction, mut doubles, mut depth) = (false, false, 0);
        for (at, token) in tokens.iter().enumerate() {
            depth += i32::from(token.is(b'{')) - i32::from(token.is(b'}'));
            if token.class != Class::Directive {
                continue;
            }
            let permanent = match effect(&tokens[at + 1..], spellings) {
                Effect::Stack(state, step) => {
                    let name = (state == MACRO).then(|| tokens[at + 3].word);
                    let level = levels.entry((state, name)).or_insert(0);
                    *level += step;
                    aftermath.diagnostics |= state == DIAGNOSTIC;
                    *level < 0
                }
                Effect::Contraction => {
                    contraction |= depth == 0;
                    false
                }
                Effect::Doubles => {
                    doubles = true;
                    false
                }
                Effect::Unknown => depth == 0,
                Effect::None | Effect::OtherExtension => false,
            };
            aftermath.permanent = aftermath.permanent.or(permanent.then_some(*token));
        }
        for ((state, name), level) in levels {
            let operand = name
                .map(|name| format!("({})", spellings.text(name)))
                .unwrap_or_default();
            let pops = std::iter::repeat_n(&state[0], usize::try_from(level).unwrap_or(0));
            aftermath.undo.extend(
                pops.chain(&state[1..])
                    .map(|pragma| format!("#pragma {pragma}{operand}\n")),
            );
        }
        aftermath
            .undo
            .extend(contraction.then_some("#pragma OPENCL FP_CONTRACT DEFAULT\n"));
        aftermath.undo.extend(doubles.then_some(RESTORE_DOUBLES));
        aftermath
    }
}
