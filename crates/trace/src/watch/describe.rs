//! A call's arguments as text.

use super::objects::{Detail, Objects};
use crate::call::Call;
use clstub_api::Slot;
use clstub_api::types::*;
use clstub_trace_record::cells::Kind;
use clstub_trace_record::entry::{Form, error_text};
use clstub_trace_record::units::{self, Shown};
use std::fmt::{Result, Write};

const MAX_TEXT_BYTES: usize = 1000;
const MAX_LISTED: u64 = 8;
const MAX_VALUE_BYTES: u64 = 32;

pub struct Describe<'a> {
    pub call: &'a Call<'a>,
    pub objects: &'a Objects,
}

fn write_list<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T) -> Result,
) -> Result {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        write(out, item)?;
    }
    out.write_char(']')
}

impl Describe<'_> {
    /// The whole call with its result, for the call log.
    pub fn write_call(&self, out: &mut String) -> Result {
        let (call, entry) = (self.call, self.call.plan.entry);
        out.push_str(entry.name);
        out.push('(');
        let shown = (0..entry.parameters.len()).filter(|&index| Some(index) != call.plan.error);
        for index in shown {
            out.push_str(if index > 0 { ", " } else { "" });
            out.push_str(entry.parameters[index].name);
            out.push_str(": ");
            self.write_argument(out, index)?;
            if let Some(detail) = self.detail(index) {
                out.push_str(" <");
                write_detail(out, &detail)?;
                out.push('>');
            }
        }
        out.push(')');
        match (call.error, entry.result) {
            (Some(0), _) => out.write_str(" = NULL"),
            (Some(error), _) => write!(out, " = {}", error_text(error)),
            (None, Form::Nothing) => Ok(()),
            (None, Form::Signed) => out.write_str(" = CL_SUCCESS"),
            (None, form) => out.write_str(" = ").and(form.write(out, call.result)),
        }
    }

    /// The arguments that may explain a failure: no bare addresses, and no empty lists.
    pub fn essentials(&self) -> String {
        let mut parts = Vec::new();
        for (index, parameter) in self.call.plan.entry.parameters.iter().enumerate() {
            let (name, value) = (parameter.name, self.call.at(index));
            let mut text = format!("{name}: ");
            let written = match (parameter.form, self.detail(index)) {
                (_, Some(detail)) => write_detail(&mut text, &detail),
                (Form::Object(_), _) if value == 0 => text.write_str("NULL"),
                (Form::Pointer, _)
                    if value == 0 && ["ptr", "host_ptr", "arg_value"].contains(&name) =>
                {
                    text.write_str("NULL")
                }
                (Form::Object(_) | Form::Pointer | Form::Handles | Form::Output(_), _) => continue,
                (form, _) if value == 0 && form.is_address() && name != "global" => continue,
                _ if value == 0 && ["waits", "num_devices"].contains(&name) => continue,
                _ if name == "work_dim" && (1..=3).contains(&value) => continue,
                _ => self.write_argument(&mut text, index),
            };
            parts.extend(written.ok().map(|()| text));
        }
        parts.join(", ")
    }

    /// The name of the kernel that the call is about.
    pub fn kernel(&self) -> Option<&'static str> {
        match self.detail(self.call.plan.entry.position("kernel")?)? {
            Detail::Kernel(name) => Some(&name.text),
            _ => None,
        }
    }

    fn detail(&self, index: usize) -> Option<Detail> {
        let (kind, handle) = match self.call.plan.entry.parameters[index].form {
            Form::Object(kind @ (Kind::Kernel | Kind::Buffer | Kind::Program)) => {
                (kind, self.call.at(index))
            }
            _ => (
                Kind::Buffer,
                usize::from_ne_bytes(self.kernel_value(index)?.try_into().ok()?) as u64,
            ),
        };
        let detail = self.objects.detail(kind, handle)?;
        (!matches!(detail, Detail::None | Detail::Size(0))).then_some(detail)
    }

    /// The first bytes of a kernel's argument, if `index` is that and the driver has accepted its size.
    fn kernel_value(&self, index: usize) -> Option<&[u8]> {
        let call = self.call;
        let is_value = call.plan.entry.slot == Slot::clSetKernelArg && index == 3;
        // SAFETY: the value has `arg_size` bytes.
        (is_value && call.error.is_none())
            .then(|| unsafe { call.list(3, call.at(2).min(MAX_VALUE_BYTES)) })
    }

    fn write_argument(&self, out: &mut String, index: usize) -> Result {
        let (call, value) = (self.call, self.call.at(index));
        let form = call.plan.entry.parameters[index].form;
        if value == 0 {
            return form.write(out, value);
        }
        if let Some(bytes) = self.kernel_value(index) {
            return write_value(out, bytes, call.at(2));
        }
        if let Some(text) = call.text(index) {
            let (bytes, more) = (text.to_bytes(), text.count_bytes() > MAX_TEXT_BYTES);
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT_BYTES)]);
            return write!(out, "\"{}{}\"", Shown(&text), if more { "…" } else { "" });
        }
        match form {
            Form::Sizes => write_list(out, call.sizes(index), |out, size| write!(out, "{size}")),
            Form::Properties(8) => {
                // SAFETY: these forms are those of the parameters' types.
                write_properties(out, |count| unsafe { call.list::<u64>(index, count) })
            }
            Form::Properties(_) => {
                // SAFETY: as above.
                write_properties(out, |count| unsafe { call.list::<u32>(index, count) })
            }
            Form::ImageFormat => {
                // SAFETY: a format is two numbers.
                let numbers = unsafe { call.list::<cl_uint>(index, 2) };
                write_list(out, numbers, |out, &it| {
                    Form::Constant.write(out, it.into())
                })
            }
            Form::ImageDescription => {
                // SAFETY: as for properties.
                let Some(image) = unsafe { call.list::<cl_image_desc>(index, 1) }.first() else {
                    return form.write(out, value);
                };
                Form::Constant.write(out, image.image_type.into())?;
                write!(
                    out,
                    " {}x{}x{}",
                    image.image_width, image.image_height, image.image_depth
                )
            }
            // The driver may have refused the call without reading lists or writing outputs.
            _ if call.error.is_some() => form.write(out, value),
            Form::Handles => self.write_handles(out, index, call.at(index - 1)),
            _ if Some(index) == call.plan.event => self.write_handles(out, index, 1),
            // SAFETY: the driver has written a number of that size.
            Form::Output(4) => write!(out, "{:?}", unsafe { call.list::<u32>(index, 1) }),
            // SAFETY: as above.
            Form::Output(_) => write!(out, "{:?}", unsafe { call.list::<u64>(index, 1) }),
            _ => form.write(out, value),
        }
    }

    fn write_handles(&self, out: &mut String, index: usize, count: u64) -> Result {
        // SAFETY: each list of handles comes right after its length, and the driver has accepted it.
        let handles = unsafe { self.call.list::<usize>(index, count.min(MAX_LISTED)) };
        write_list(out, handles, |out, handle| write!(out, "{handle:#x}"))?;
        out.write_str(if count > MAX_LISTED { "…" } else { "" })
    }
}

fn write_detail(out: &mut String, detail: &Detail) -> Result {
    match detail {
        Detail::None => Ok(()),
        Detail::Size(bytes) => write!(out, "{} bytes", units::count(*bytes)),
        Detail::Kernel(name) => write!(out, "{}", Shown(&name.text)),
        Detail::Dumped(file) => out.write_str(file),
    }
}

/// `first` gives the first so many words of the list.
fn write_properties<'a, T: Copy + Into<u64> + 'a>(
    out: &mut String,
    first: impl Fn(u64) -> &'a [T],
) -> Result {
    let word = |index: u64| first(index + 1).last().map_or(0, |&word| word.into());
    let names = (0..MAX_LISTED)
        .map(|pair| 2 * pair)
        .take_while(|&index| word(index) != 0);
    write_list(out, names, |out, index| {
        Form::Constant.write(out, word(index))?;
        write!(out, ": {:#x}", word(index + 1))
    })
}

/// The type of a kernel's argument is not known, so four bytes that make a likely `float` are shown
/// as one too.
fn write_value(out: &mut String, bytes: &[u8], size: u64) -> Result {
    if let Ok(bytes) = bytes.try_into() {
        let (integer, float) = (i32::from_ne_bytes(bytes), f32::from_ne_bytes(bytes));
        return match (1e-12..1e12).contains(&float.abs()) {
            true => write!(out, "{integer} or {float:?}f"),
            false => write!(out, "{integer}"),
        };
    }
    if let Ok(bytes) = bytes.try_into() {
        return write!(out, "{:#x}", u64::from_ne_bytes(bytes));
    }
    out.push_str("bytes ");
    bytes
        .iter()
        .try_for_each(|byte| write!(out, "{byte:02x}"))?;
    out.write_str(if size > MAX_VALUE_BYTES { "…" } else { "" })
}
