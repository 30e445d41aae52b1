//! The words of OpenCL C that declarations are read by.

use super::Qualifiers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Qualifier(Qualifiers),
    /// One of the words of a type such as `unsigned long int`.
    Sized,
    /// `struct`, `union` or `enum`.
    Tag,
    /// Takes parentheses, and annotates the declaration that it is in.
    Attribute,
    Typeof,
    Static,
    Extern,
    Inline,
    Kernel,
    Typedef,
    /// Means nothing for linking.
    Idle,
    /// Starts a statement or an expression.
    Statement,
}

pub(super) fn keyword(name: &[u8]) -> Option<Keyword> {
    let bare = name.strip_prefix(b"__").unwrap_or(name);
    Some(match (name, bare) {
        (b"const" | b"__const", _) => Keyword::Qualifier(Qualifiers::CONST),
        (b"volatile" | b"__volatile__", _) => Keyword::Qualifier(Qualifiers::VOLATILE),
        (b"pipe", _) => Keyword::Qualifier(Qualifiers::PIPE),
        (_, b"global") => Keyword::Qualifier(Qualifiers::GLOBAL),
        (_, b"local") => Keyword::Qualifier(Qualifiers::LOCAL),
        (_, b"constant") => Keyword::Qualifier(Qualifiers::CONSTANT),
        (_, b"private") => Keyword::Qualifier(Qualifiers::PRIVATE),
        (_, b"generic") => Keyword::Qualifier(Qualifiers::GENERIC),
        (_, b"write_only") => Keyword::Qualifier(Qualifiers::WRITE_ONLY),
        (_, b"read_write") => Keyword::Qualifier(Qualifiers::READ_WRITE),
        (_, b"read_only" | b"restrict") | (b"__restrict__", _) => {
            Keyword::Qualifier(Qualifiers::NONE)
        }
        (b"unsigned" | b"signed" | b"long" | b"short" | b"int" | b"char", _) => Keyword::Sized,
        (b"struct" | b"union" | b"enum", _) => Keyword::Tag,
        (b"__attribute__" | b"__attribute" | b"__asm__" | b"_Alignas", _)
        | (_, b"asm" | b"kernel_exec") => Keyword::Attribute,
        (b"__typeof__", _) | (_, b"typeof") => Keyword::Typeof,
        (b"static", _) => Keyword::Static,
        (b"extern", _) => Keyword::Extern,
        (b"__inline__", _) | (_, b"inline") => Keyword::Inline,
        (_, b"kernel") => Keyword::Kernel,
        (b"typedef", _) => Keyword::Typedef,
        (b"register" | b"__extension__" | b"_Noreturn", _) => Keyword::Idle,
        (b"return" | b"else" | b"do" | b"case" | b"goto" | b"sizeof" | b"_Static_assert", _) => {
            Keyword::Statement
        }
        _ => return None,
    })
}

/// Whether a type's name means the same on every device, and another type than every other such name.
pub(crate) fn is_plain_type(name: &[u8]) -> bool {
    let digits = name
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let (scalar, width) = name.split_at(name.len() - digits);
    let number = matches!(
        scalar,
        b"char"
            | b"uchar"
            | b"short"
            | b"ushort"
            | b"int"
            | b"uint"
            | b"long"
            | b"ulong"
            | b"half"
            | b"float"
            | b"double"
    );
    number && matches!(width, b"" | b"2" | b"3" | b"4" | b"8" | b"16")
        || matches!(name, b"void" | b"bool" | b"sampler_t" | b"event_t")
        || matches!(
            name,
            b"image1d_t"
                | b"image2d_t"
                | b"image3d_t"
                | b"image1d_array_t"
                | b"image2d_array_t"
                | b"image1d_buffer_t"
        )
}

/// Names that start so are the compiler's, or its work-item functions.
const RESERVED_PREFIXES: &str =
    "__ _cl_ _Z get_enqueued_ get_global_ get_group_ get_local_ get_num_ get_sub_group_";

/// Families of built-in functions, and vendors' extensions. All of these are overloadable, so a plain
/// function such as `convert_colour` is the user's.
const OVERLOADED_PREFIXES: &str = "amd_ arm_ as_ async_work_group_ atom_ atomic_ bitfield_ convert_ dot_4x8packed_ \
    dot_acc_sat get_ half_ img_ intel_ native_ ndrange_ qcom_ read_image sub_group_ vload vstore work_group_ write_image";

const BUILT_IN_NAMES: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi \
    barrier bit_reverse bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 \
    exp2 expm1 fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp get_default_queue \
    get_fence get_work_dim hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater \
    isnan isnormal isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi \
    mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr prefetch \
    printf radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle shuffle2 sign signbit \
    sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample wait_group_events write_mem_fence";

/// Whether a driver may itself define a function that is declared with this name.
pub(crate) fn is_built_in_function(name: &str, overloadable: bool) -> bool {
    let has_one_of = |prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
    BUILT_IN_NAMES.split(' ').any(|known| known == name)
        || has_one_of(RESERVED_PREFIXES)
        || (overloadable && has_one_of(OVERLOADED_PREFIXES))
}
