//! Where the numbers are in an element of a buffer or a pixel of an image.

use serde::{Deserialize, Serialize};

/// One number, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scalar {
    Signed(u8),
    Unsigned(u8),
    Float(u8),
    /// An image's channel that holds a rounded fraction.
    SignedNormalized(u8),
    UnsignedNormalized(u8),
    /// Bits of an unknown type.
    Unknown(u8),
}

impl Scalar {
    pub fn size(self) -> usize {
        let (Self::Signed(size)
        | Self::Unsigned(size)
        | Self::Float(size)
        | Self::SignedNormalized(size)
        | Self::UnsignedNormalized(size)
        | Self::Unknown(size)) = self;
        size.into()
    }
}

/// `count` numbers in a row: a scalar, a vector or an array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Empty unless the field is a member of a struct.
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
    pub count: usize,
}

/// Bytes that are in no field are padding, such as the fourth number of a `float3`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub size: usize,
    pub fields: Vec<Field>,
}

impl Layout {
    /// A scalar or a vector, in room for `room` numbers.
    pub fn vector(scalar: Scalar, count: usize, room: usize) -> Self {
        Self {
            size: scalar.size() * room,
            fields: vec![Field {
                name: String::new(),
                offset: 0,
                scalar,
                count,
            }],
        }
    }
}
