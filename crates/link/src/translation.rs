//! What goes to a driver's compiler, and how to read its answer.

use std::cell::LazyCell;

use foldhash::HashSet;

use crate::options::{DriverOptions, MacroOption};
use crate::preprocess::{quote, unquote};
use crate::sources::Sources;

/// Starts what is added to a name that clashes. Hexadecimal digits follow.
pub(crate) const RENAMED: &str = "_cllib_";

/// What drivers that ignore `#line` in their messages call the source that they were given.
const DRIVERS_NAMES: [&str; 3] = ["input.cl", "<kernel>", "<program source>"];

/// One source and its options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    pub source: Vec<u8>,
    pub options: DriverOptions,
    pub(crate) macros: Vec<MacroOption>,
    /// The user's name for `source`, if that has no `#line` to say it.
    pub(crate) name: Option<String>,
}

impl Translation {
    pub fn new(source: Vec<u8>, options: DriverOptions) -> Self {
        Self {
            source,
            options,
            ..Self::default()
        }
    }

    /// The string for `clBuildProgram` or `clCompileProgram`.
    pub fn option_string(&self) -> String {
        let macros = self.macros.iter().map(ToString::to_string);
        macros
            .chain(self.options.words().iter().cloned())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The driver's `log`, with the user's own files, lines and names.
    pub fn translate_log(&self, log: &str) -> String {
        let marks = LazyCell::new(|| line_marks(&self.source));
        let translate = |line: &str| match &self.name {
            Some(name) => Some(with_file_name(line, name)),
            None => relocate(line, &marks),
        };
        let log: String = log
            .split_inclusive('\n')
            .map(|line| translate(line).unwrap_or_else(|| line.into()))
            .collect();
        let mut parts = log.split(RENAMED);
        let first = parts.next().unwrap_or_default();
        [first]
            .into_iter()
            .chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit())))
            .collect()
    }
}

/// The directive that makes the next line the line `line` of `file`.
pub(crate) fn line_directive(line: usize, file: &[u8]) -> Vec<u8> {
    // In a log, the user's file must not be taken for the driver's own.
    let taken = DRIVERS_NAMES.iter().any(|name| name.as_bytes() == file);
    let name = quote(&[if taken { &b"./"[..] } else { b"" }, file].concat());
    [
        format!("#line {} ", line.clamp(1, i32::MAX as usize)).as_bytes(),
        &name,
        b"\n",
    ]
    .concat()
}

/// A library's `-D` and `-U` options, without those that a later one for the same name replaces.
pub(crate) fn final_macros(sources: &Sources) -> Vec<&MacroOption> {
    let mut seen = HashSet::default();
    let mut options: Vec<_> = sources
        .macros
        .iter()
        .rev()
        .filter(|option| seen.insert(option.name()))
        .collect();
    options.reverse();
    options
}

/// The `-D` options that all `libraries` have and that every driver reads alike. These go to the
/// driver as options. The others become directives at the start of each file.
pub(crate) fn shared_macros<'a>(
    mut libraries: impl Iterator<Item = &'a Sources>,
) -> Vec<MacroOption> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_=.,+-*/%()[]<>!&|^~?:".contains(c);
    let mut shared = libraries.next().map(final_macros).unwrap_or_default();
    shared.retain(|option| matches!(option, MacroOption::Define(text) if text.chars().all(plain)));
    for library in libraries {
        let own: HashSet<_> = final_macros(library).into_iter().collect();
        shared.retain(|option| own.contains(option));
    }
    shared.into_iter().cloned().collect()
}

/// The options of `sources` that are not among `shared`.
pub(crate) fn own_macros<'a>(sources: &'a Sources, shared: &[MacroOption]) -> Vec<&'a MacroOption> {
    let shared: HashSet<_> = shared.iter().collect();
    let mut own = final_macros(sources);
    own.retain(|option| !shared.contains(option));
    own
}

/// A line of a log, with `name` in place of the driver's name for its source.
fn with_file_name(line: &str, name: &str) -> String {
    let (file, _) = line.split_once(':').unwrap_or_default();
    // Intel numbers its sources.
    if DRIVERS_NAMES.contains(&file)
        || (file.parse::<u32>().is_ok()
            && line[file.len() + 1..].starts_with(|c: char| c.is_ascii_digit()))
    {
        return format!("{name}{}", &line[file.len()..]);
    }
    // PoCL names a temporary file, after "error: " or "<Spelling=".
    let (mut named, mut rest) = (String::new(), line);
    while let Some((before, after)) = rest.split_once("/tempfile_")
        && let Some(end) = after.find(".cl:")
    {
        let start = before
            .rfind(": ")
            .map(|at| at + 2)
            .max(before.rfind('=').map(|at| at + 1));
        named.extend([&before[..start.unwrap_or(0)], name]);
        rest = &after[end + ".cl".len()..];
    }
    named + rest
}

/// A line of a log from a driver that ignores `#line`, as one that heeds it would have written it.
fn relocate(
    line: &str,
    marks: &LazyCell<Vec<LineMark>, impl FnOnce() -> Vec<LineMark>>,
) -> Option<String> {
    let rest = DRIVERS_NAMES
        .iter()
        .find_map(|name| line.strip_prefix(name))?;
    let (number, message) = rest.strip_prefix(':')?.split_once(':')?;
    let number: usize = number.parse().ok()?;
    let mark = marks[..marks.partition_point(|mark| mark.next_line <= number)].last()?;
    Some(format!(
        "{}:{}:{message}",
        mark.file,
        mark.line.saturating_add(number - mark.next_line)
    ))
}

/// A `#line` directive: the source's line `next_line` is `line` of `file`.
struct LineMark {
    next_line: usize,
    file: String,
    line: usize,
}

fn line_marks(source: &[u8]) -> Vec<LineMark> {
    let mark = |(index, text): (usize, &[u8])| {
        let (line, file) = str::from_utf8(text.strip_prefix(b"#line ")?)
            .ok()?
            .split_once(' ')?;
        let file = String::from_utf8_lossy(&unquote(file.as_bytes())?).into_owned();
        Some(LineMark {
            next_line: index + 2,
            file,
            line: line.parse().ok()?,
        })
    };
    source
        .split(|&byte| byte == b'\n')
        .enumerate()
        .filter_map(mark)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_are_put_in_the_users_terms() {
        let source = b"#if 1\n#line 10 \"dir/a \\\"b\\\".cl\"\nx\ny\n#line 2 \"./input.cl\"\nz";
        let log = "input.cl:4:7: error: 'f_cllib_0a1b2' is odd\n<kernel>:6:1: note: here\n./input.cl:2:1: as it is";
        let joined = Translation::new(source.into(), DriverOptions::default());
        assert_eq!(
            joined.translate_log(log),
            "dir/a \"b\".cl:11:7: error: 'f' is odd\n./input.cl:2:1: note: here\n./input.cl:2:1: as it is"
        );

        let log = "input.cl:4:7: a\n12:1:2: b\nerror: /my cache/tempfile_aB3dE9.cl:4:1 <Spelling=/c/tempfile_aB3dE9.cl:1:2>: c\n1 error";
        let as_written = Translation {
            name: Some("k.cl".into()),
            ..joined
        };
        assert_eq!(
            as_written.translate_log(log),
            "k.cl:4:7: a\nk.cl:1:2: b\nerror: k.cl:4:1 <Spelling=k.cl:1:2>: c\n1 error"
        );
    }
}
