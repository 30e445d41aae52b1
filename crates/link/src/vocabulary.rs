//! The names that OpenCL C and its drivers define.

use std::sync::LazyLock;

use foldhash::HashSet;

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
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| BUILT_IN_NAMES.split(' ').collect());
    let has_one_of = |prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
    NAMES.contains(name)
        || has_one_of(RESERVED_PREFIXES)
        || (overloadable && has_one_of(OVERLOADED_PREFIXES))
}

/// The macros of the specification, and those that nearly every driver adds.
const USUAL_MACROS: &str = "__ENDIAN_LITTLE__ __clang__ __clang_major__ __STDC__ __STDC_VERSION__ __has_attribute __has_builtin \
    __has_feature __has_extension __kernel_exec kernel_exec NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF CHAR_BIT FP_ILOGB0 \
    FP_ILOGBNAN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE";
const LIMIT_MACROS: &str = "CHAR SCHAR SHRT INT LONG";
const UNSIGNED_LIMIT_MACROS: &str = "UCHAR USHRT UINT ULONG";
const FLOAT_MACROS: &str =
    "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON";
const MATH_MACROS: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// Whether drivers define `name` as a constant of type `double`.
pub(crate) fn is_double_macro(name: &str) -> bool {
    match name.split_once('_') {
        Some(("M", constant)) => lists(MATH_MACROS, constant),
        Some(("DBL", property)) => lists("MAX MIN EPSILON", property),
        _ => false,
    }
}

/// Whether nearly every driver defines `name` as a macro.
pub(crate) fn is_usual_macro(name: &str) -> bool {
    lists(USUAL_MACROS, name)
        || match name.split_once('_') {
            Some(("M", constant)) => lists(MATH_MACROS, constant.trim_end_matches("_F")),
            Some(("FLT" | "DBL", property)) => lists(FLOAT_MACROS, property),
            Some(("as", ty)) => is_plain_type(ty.as_bytes()),
            Some((ty, "MAX")) => lists(LIMIT_MACROS, ty) || lists(UNSIGNED_LIMIT_MACROS, ty),
            Some((ty, "MIN")) => lists(LIMIT_MACROS, ty),
            _ => false,
        }
}
