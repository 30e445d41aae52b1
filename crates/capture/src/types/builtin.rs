//! The types that OpenCL itself defines.

use clstub_api::types::*;
use clstub_capture_record::Layout;
use clstub_capture_record::Scalar::{self, *};

/// Each with the extension that its vectors need.
pub const SCALARS: [(&str, Scalar, Option<&str>); 11] = [
    ("char", Signed(1), None),
    ("uchar", Unsigned(1), None),
    ("short", Signed(2), None),
    ("ushort", Unsigned(2), None),
    ("int", Signed(4), None),
    ("uint", Unsigned(4), None),
    ("long", Signed(8), None),
    ("ulong", Unsigned(8), None),
    ("float", Float(4), None),
    ("double", Float(8), Some("cl_khr_fp64")),
    ("half", Float(2), Some("cl_khr_fp16")),
];

/// A vector's suffix, and the numbers in it.
pub const WIDTHS: [(&str, usize); 6] =
    [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];

/// The layout of a scalar or a vector, by the name that `clGetKernelArgInfo` gives.
pub fn by_name(name: &str) -> Option<Layout> {
    let name = name.replace("unsigned ", "u");
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let (_, scalar, _) = SCALARS.into_iter().find(|known| known.0 == stem)?;
    let (_, count) = WIDTHS
        .into_iter()
        .find(|known| known.0 == &name[stem.len()..])?;
    Some(Layout::vector(scalar, count, count.next_power_of_two()))
}

pub fn is_image(name: &str) -> bool {
    ["image1d_", "image2d_", "image3d_"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// The layout of a pixel of `size` bytes. Channels that share their bytes have none.
pub fn pixel(channel: cl_channel_type, size: usize) -> Option<Layout> {
    let scalar = match channel {
        CL_SNORM_INT8 => SignedNormalized(1),
        CL_SNORM_INT16 => SignedNormalized(2),
        CL_UNORM_INT8 => UnsignedNormalized(1),
        CL_UNORM_INT16 => UnsignedNormalized(2),
        CL_SIGNED_INT8 => Signed(1),
        CL_SIGNED_INT16 => Signed(2),
        CL_SIGNED_INT32 => Signed(4),
        CL_UNSIGNED_INT8 => Unsigned(1),
        CL_UNSIGNED_INT16 => Unsigned(2),
        CL_UNSIGNED_INT32 => Unsigned(4),
        CL_HALF_FLOAT => Float(2),
        CL_FLOAT => Float(4),
        _ => return None,
    };
    let count = size / scalar.size();
    (count > 0).then(|| Layout::vector(scalar, count, count))
}
