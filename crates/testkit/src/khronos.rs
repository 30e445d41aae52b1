//! The API as C headers declare it, so that tests do not depend on our own table.

use crate::compile::Scratch;
use std::fs;

pub struct Function {
    pub name: String,
    pub result: String,
    pub parameters: Vec<String>,
}

/// Debian's headers stop at 3.0. This is from the OpenCL 3.1 specification.
const NEWER: &str = "extern cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, \
    cl_kernel kernel, cl_uint work_dim, const size_t *offset, const size_t *global, size_t *local);";

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn last_word(text: &str) -> &str {
    text.split(|c| !is_word(c))
        .rfind(|word| !word.is_empty())
        .unwrap()
}

/// The name in a declaration such as `size_t size` or `void (*notify)(int status)`.
pub fn name_of(parameter: &str) -> &str {
    let after_convention = parameter.rsplit("__stdcall__))").next().unwrap();
    last_word(after_convention.split(')').next().unwrap())
}

/// Splits at the commas outside parentheses, up to the parenthesis that closes the list.
fn parameters(list: &str) -> Vec<String> {
    let (mut all, mut depth) = (vec![String::new()], 0);
    for c in list.chars() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        match c {
            _ if depth < 0 => break,
            ',' if depth == 0 => all.push(String::new()),
            _ => all.last_mut().unwrap().push(c),
        }
    }
    all.iter()
        .map(|text| text.trim().to_owned())
        .filter(|text| text != "void")
        .collect()
}

pub struct Api {
    /// Every function that we must export.
    pub functions: Vec<Function>,
    /// The members of `cl_icd_dispatch`, without Direct3D's.
    pub slots: Vec<String>,
}

impl Api {
    pub fn read(scratch: &Scratch) -> Self {
        let flags = [
            "-E",
            "-P",
            "-DCL_TARGET_OPENCL_VERSION=300",
            "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS",
        ];
        let text = fs::read_to_string(
            scratch
                .compile("tests/c/echo_vendor.h", "api.i")
                .args(flags)
                .build(),
        )
        .unwrap();
        let text = (text + NEWER)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");

        let members = text
            .split("struct _cl_icd_dispatch {")
            .nth(1)
            .unwrap()
            .split('}')
            .next();
        let members = members
            .unwrap()
            .split(';')
            .filter(|member| !member.trim().is_empty());
        let portable = members
            .map(last_word)
            .filter(|name| !name.contains("D3D") && !name.contains("DX9"));
        let slots: Vec<String> = portable.map(str::to_owned).collect();

        let mut names = slots.clone();
        names.push("clGetKernelSuggestedLocalWorkSize".into());
        names.dedup();
        // No header says which of the vendors' functions we chose.
        let vendors = clstub_api::Slot::ALL.iter().filter(|it| !it.is_standard());
        names.extend(vendors.map(|it| it.name().to_str().unwrap().into()));
        let function = |name: String| {
            let mut statements = text.split(';').filter_map(|it| it.split_once("extern "));
            let (result, list) = statements
                .find_map(|(_, it)| it.split_once(&format!(" {name}(")))
                .unwrap();
            let result = result
                .split("__attribute__")
                .find(|it| !it.trim().is_empty())
                .unwrap();
            Function {
                result: result.trim().to_owned(),
                parameters: parameters(list),
                name,
            }
        };
        Self {
            functions: names.into_iter().map(function).collect(),
            slots,
        }
    }

    /// Writes the files that `tests/c/echo.h` describes.
    pub fn write_includes(&self, scratch: &Scratch) {
        let (mut rows, mut defaults) = (String::new(), String::new());
        for Function {
            name,
            result,
            parameters,
        } in &self.functions
        {
            let row = match result.as_str() {
                "cl_int" => "RETURNS_CODE",
                "void" => "RETURNS_NOTHING",
                _ => "RETURNS_POINTER",
            };
            let names: Vec<&str> = parameters.iter().map(|it| name_of(it)).collect();
            let declared = if names.is_empty() {
                "void".into()
            } else {
                parameters.join(", ")
            };
            let (arguments, zeros) = (names.join(", "), vec!["0"; names.len()].join(", "));
            let each: String = names.iter().map(|name| format!("ARG({name}) ")).collect();
            rows += &format!(
                "{row}({result}, {name}, ({declared}), ({arguments}), ({zeros}), {each})\n"
            );
            defaults += &format!("#ifndef BEFORE_{name}\n#define BEFORE_{name}\n#endif\n");
        }
        scratch.write("functions.inc", rows);
        scratch.write("before.inc", defaults);
        scratch.write(
            "slots.inc",
            self.slots
                .iter()
                .map(|it| format!("SLOT({it})\n"))
                .collect::<String>(),
        );
    }
}
