//! Asks the compiler what a program's own types are.
//!
//! `clGetKernelArgInfo` gives only a name such as `real*`, whose meaning may depend on macros and
//! headers. So the program's source is built once more, with a kernel that writes three numbers for
//! each type and each member of a struct: its offset, its size, and which built-in type it is.

use super::builtin::{self, SCALARS, WIDTHS};
use super::members::{Member, members};
use clstub_capture_record::{Field, Layout};
use clstub_opencl::{Context, Kernel, Program};
use std::ffi::CString;

/// A type's name, and its members if it is a struct.
type Question<'a> = (&'a str, Vec<Member<'a>>);

pub fn layouts(
    context: &Context,
    source: &str,
    options: &str,
    names: &[&str],
) -> Vec<Option<Layout>> {
    let with_members = |&name| (name, members(source, name).unwrap_or_default());
    let mut questions: Vec<Question> = names.iter().map(with_members).collect();
    let mut answers = run(context, source, options, &questions);
    // The members are a guess from the text, and a wrong one does not compile.
    if answers.is_none() && questions.iter().any(|(_, members)| !members.is_empty()) {
        questions
            .iter_mut()
            .for_each(|(_, members)| members.clear());
        answers = run(context, source, options, &questions);
    }
    let answers = answers.unwrap_or_default();
    let mut answers = answers.as_chunks().0.iter();
    let layout = |(_, members): &Question| {
        let own: Vec<_> = answers.by_ref().take(1 + members.len()).copied().collect();
        interpret(members, &own)
    };
    questions.iter().map(layout).collect()
}

fn run(context: &Context, source: &str, options: &str, questions: &[Question]) -> Option<Vec<u32>> {
    let (text, count) = kernel(questions);
    let program = Program::from_source(context, [source, &text].concat().as_bytes()).ok()?;
    let options = CString::new(format!("-w {options}")).ok()?;
    program.build(&context.devices()[..1], &options).ok()?;
    let mut answers = vec![0; count];
    // SAFETY: the kernel takes one buffer, and writes `count` numbers to it.
    unsafe {
        Kernel::new(&program, c"clstub_types")
            .ok()?
            .run_over(context, &mut answers)
    }
    .ok()?;
    Some(answers)
}

/// The text to append to the source, and how many numbers its kernel writes.
fn kernel(questions: &[Question]) -> (String, usize) {
    let mut text = String::from("\n\n");
    let mut sum = String::from("0");
    for (index, (name, _, extension)) in SCALARS.into_iter().enumerate() {
        let terms = WIDTHS
            .iter()
            .zip(index * WIDTHS.len() + 1..)
            .map(|((suffix, _), code)| {
                format!("+ {code} * __builtin_types_compatible_p(T, {name}{suffix})")
            });
        let define = format!("#define clstub_{name}(T)");
        let terms: String = terms.collect();
        text += &match extension {
            None => format!("{define} {terms}\n"),
            Some(extension) => format!(
                "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n\
                 {define} {terms}\n#else\n{define}\n#endif\n"
            ),
        };
        sum += &format!(" clstub_{name}(T)");
    }
    text += &format!("#define clstub_code(T) ({sum})\n");

    let mut numbers = Vec::new();
    for (name, members) in questions {
        numbers.extend([
            "0".into(),
            format!("sizeof({name})"),
            format!("clstub_code({name})"),
        ]);
        for member in members {
            let whole = format!("(({name} *)0)->{}", member.name);
            numbers.extend([
                format!("__builtin_offsetof({name}, {})", member.name),
                format!("sizeof({whole})"),
                format!(
                    "clstub_code(__typeof__({whole}{}))",
                    "[0]".repeat(member.dimensions)
                ),
            ]);
        }
    }
    text += "__kernel void clstub_types(__global unsigned *clstub_out) {\n";
    text += "if (get_global_id(0) != 0) return;\n";
    for (index, number) in numbers.iter().enumerate() {
        text += &format!("clstub_out[{index}] = {number};\n");
    }
    (text + "}\n", numbers.len())
}

fn builtin(code: u32) -> Option<Layout> {
    let index = (code as usize).checked_sub(1)?;
    let (name, ..) = SCALARS.get(index / WIDTHS.len())?;
    builtin::by_name(&format!("{name}{}", WIDTHS[index % WIDTHS.len()].0))
}

/// `answers` has the type's three numbers, and then those of each member.
fn interpret(members: &[Member], answers: &[[u32; 3]]) -> Option<Layout> {
    let (&[_, size, code], answers) = answers.split_first()?;
    if code != 0 || members.is_empty() {
        return builtin(code);
    }
    let mut fields = Vec::new();
    for (member, &[offset, bytes, code]) in members.iter().zip(answers) {
        let (item, offset) = (builtin(code)?, offset as usize);
        let (items, Field { scalar, count, .. }) = (bytes as usize / item.size, &item.fields[0]);
        let field = |name, offset, count| Field {
            name,
            offset,
            scalar: *scalar,
            count,
        };
        match (items, *count) {
            (1, _) | (_, 1) => fields.push(field(member.name.into(), offset, items * count)),
            _ => fields.extend((0..items).map(|at| {
                field(
                    format!("{}[{at}]", member.name),
                    offset + at * item.size,
                    *count,
                )
            })),
        }
    }
    let size = size as usize;
    (size > 0).then_some(Layout { size, fields })
}
