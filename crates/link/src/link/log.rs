//! Puts a driver's log back in the user's terms.

use super::names::MARK;
use crate::preprocess::unquote;

/// What drivers that ignore `#line` in their messages call the source that they were given.
pub(super) const DRIVERS_NAMES: [&str; 3] = ["input.cl", "<kernel>", "<program source>"];

/// `log` with the user's own files, lines and names. `source` is what the driver compiled.
pub fn translate_log(log: &str, source: &[u8]) -> String {
    let marks = std::cell::LazyCell::new(|| line_marks(source));
    let relocate = |line: &str| {
        let rest = DRIVERS_NAMES
            .iter()
            .find_map(|name| line.strip_prefix(name))?;
        let (number, message) = rest.strip_prefix(':')?.split_once(':')?;
        let number: usize = number.parse().ok()?;
        let mark = marks[..marks.partition_point(|mark| mark.next_line <= number)].last()?;
        Some(format!(
            "{}:{}:{message}",
            mark.file,
            mark.line + number - mark.next_line
        ))
    };
    let log: String = log
        .split_inclusive('\n')
        .map(|line| relocate(line).unwrap_or_else(|| line.into()))
        .collect();
    let mut parts = log.split(MARK);
    let first = parts.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit())))
        .collect()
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
