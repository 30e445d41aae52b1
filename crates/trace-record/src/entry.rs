//! Each entry point's parameters, read from the one table, and how their values are shown.

use crate::cells::Kind;
use crate::constants;
use clstub_api::{ICD_SLOTS, Slot};
use std::fmt::{self, Write};
use std::sync::LazyLock;

/// What a parameter holds, as far as its type and name tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Object(Kind),
    Unsigned,
    Signed,
    Boolean,
    /// A named constant, such as `CL_DEVICE_NAME`.
    Constant,
    /// Bits, with their names from the lowest up.
    Flags(&'static [&'static str]),
    Text,
    /// Up to three sizes, one for each dimension.
    Sizes,
    /// Handles, as many as an earlier parameter says.
    Handles,
    /// Pairs of a name and a value, of so many bytes each, that end with 0.
    Properties(usize),
    ImageFormat,
    ImageDescription,
    /// Where the driver puts a number of so many bytes.
    Output(usize),
    /// Any other address.
    Pointer,
    Nothing,
}

impl Form {
    fn of(name: &str, type_name: &str) -> Self {
        let is_sizes = ["offset", "global", "local", "region"].contains(&name);
        // `stringify!` may put a space after the star.
        match &*type_name.replace("* ", "*") {
            "cl_mem" => Self::Object(Kind::Buffer),
            "cl_kernel" => Self::Object(Kind::Kernel),
            "cl_program" => Self::Object(Kind::Program),
            "cl_event" => Self::Object(Kind::Event),
            "cl_sampler" => Self::Object(Kind::Sampler),
            "cl_command_queue" => Self::Object(Kind::Queue),
            "cl_context" => Self::Object(Kind::Context),
            "cl_device_id" => Self::Object(Kind::Device),
            "usize" | "cl_uint" | "cl_GLuint" | "cl_GLenum" => Self::Unsigned,
            "cl_int" | "cl_GLint" => Self::Signed,
            "cl_bool" => Self::Boolean,
            "cl_mem_flags" | "cl_svm_mem_flags" => Self::Flags(constants::MEMORY_FLAGS),
            "cl_map_flags" => Self::Flags(constants::MAP_FLAGS),
            "cl_mem_migration_flags" => Self::Flags(constants::MIGRATION_FLAGS),
            "cl_device_type" => Self::Flags(constants::DEVICE_TYPES),
            "cl_command_queue_properties" => Self::Flags(constants::QUEUE_FLAGS),
            "*const c_char" => Self::Text,
            "*const usize" if is_sizes || name.ends_with("origin") => Self::Sizes,
            "*const cl_event" | "*const cl_mem" | "*const cl_device_id" | "*const cl_program" => {
                Self::Handles
            }
            "*const cl_context_properties" => Self::Properties(size_of::<isize>()),
            "*const cl_queue_properties" | "*const cl_sampler_properties" => Self::Properties(8),
            "*const cl_image_format" => Self::ImageFormat,
            "*const cl_image_desc" => Self::ImageDescription,
            "*mut cl_uint" => Self::Output(4),
            "*mut usize" if name == "size_ret" => Self::Output(size_of::<usize>()),
            "()" => Self::Nothing,
            _ if type_name.starts_with('*') => Self::Pointer,
            _ if ["_info", "_mode", "_type"]
                .iter()
                .any(|end| type_name.ends_with(end)) =>
            {
                Self::Constant
            }
            _ => Self::Pointer,
        }
    }

    /// Whether [`Self::write`] shows no more than an address.
    pub fn is_address(self) -> bool {
        use Form::*;
        !matches!(self, Unsigned | Signed | Boolean | Constant | Flags(_))
    }

    /// Shows a value without reading through it.
    pub fn write(self, out: &mut impl Write, value: u64) -> fmt::Result {
        match self {
            Self::Unsigned => write!(out, "{value}"),
            Self::Signed => write!(out, "{}", value as i32),
            Self::Boolean => write!(out, "{}", value != 0),
            Self::Flags(names) => write_flags(out, names, value),
            Self::Constant => match constants::name(value) {
                Some(name) => out.write_str(name),
                None => write!(out, "{value:#x}"),
            },
            _ if value == 0 => out.write_str("NULL"),
            _ => write!(out, "{value:#x}"),
        }
    }
}

fn write_flags(out: &mut impl Write, names: &[&str], value: u64) -> fmt::Result {
    if value == 0 {
        return out.write_str("0");
    }
    if value == 0xffff_ffff && names == constants::DEVICE_TYPES {
        return out.write_str("ALL");
    }
    let (mut rest, mut separator) = (value, "");
    for (bit, name) in names.iter().enumerate() {
        if value >> bit & 1 != 0 && !name.is_empty() {
            write!(out, "{separator}{name}")?;
            (rest, separator) = (rest & !(1 << bit), "|");
        }
    }
    match rest {
        0 => Ok(()),
        _ => write!(out, "{separator}{rest:#x}"),
    }
}

pub struct Parameter {
    pub name: &'static str,
    pub form: Form,
}

pub struct Entry {
    pub slot: Slot,
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    pub result: Form,
}

/// The slot, the name, the result's type, and each parameter's name and type.
type Row = (
    Slot,
    &'static str,
    &'static str,
    &'static [[&'static str; 2]],
);

macro_rules! rows {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        const ROWS: &[Row] = &[$(
            (Slot::$name, stringify!($name), stringify!($result), &[$([stringify!($arg), stringify!($type)]),*])
        ),*];
    };
}
clstub_api::entry_points!(rows);

impl Entry {
    /// The entry point in `slot` of the standard's dispatch table.
    pub fn at(slot: u64) -> Option<&'static Self> {
        static ENTRIES: LazyLock<[Option<Entry>; ICD_SLOTS]> = LazyLock::new(|| {
            let row = |slot| ROWS.iter().find(|row| row.0 as usize == slot);
            std::array::from_fn(|slot| row(slot).map(Entry::new))
        });
        ENTRIES.get(usize::try_from(slot).ok()?)?.as_ref()
    }

    fn new(&(slot, name, result, parameters): &Row) -> Self {
        let parameter = |&[name, type_name]: &[&'static str; 2]| Parameter {
            name,
            form: Form::of(name, type_name),
        };
        Self {
            slot,
            name,
            parameters: parameters.iter().map(parameter).collect(),
            result: Form::of("", result),
        }
    }

    /// The index of the parameter with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|it| it.name == name)
    }
}

/// The name of an error, or its number if it has none. A call with no error code fails with 0.
pub fn error_text(error: i32) -> String {
    match clstub_api::error_name(error) {
        _ if error == 0 => "returned NULL".into(),
        Some(name) => name.into(),
        None => format!("error {error}"),
    }
}
