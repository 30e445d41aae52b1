//! Compares what the runs of `--each` printed.

use super::attend::Run;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// A run's standard output beside the others.
pub enum Output {
    /// The others are compared with this one.
    Reference,
    Same,
    Differs {
        line: usize,
        /// An earlier run with the very same output.
        like: Option<usize>,
    },
}

impl Output {
    pub fn differs(&self) -> bool {
        matches!(self, Self::Differs { .. })
    }
}

/// The number of the first line in which two files differ.
fn first_difference(a: &File, b: &File) -> io::Result<Option<usize>> {
    const CHUNK_BYTES: u64 = 64 << 10;
    let lengths = [a.metadata()?.len(), b.metadata()?.len()];
    let shared = lengths[0].min(lengths[1]);
    let lines = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
    let mut line = 1;
    for position in (0..shared).step_by(CHUNK_BYTES as usize) {
        let mut ours = vec![0; CHUNK_BYTES.min(shared - position) as usize];
        let mut theirs = ours.clone();
        a.read_exact_at(&mut ours, position)?;
        b.read_exact_at(&mut theirs, position)?;
        if ours != theirs {
            let equal = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            return Ok(Some(line + lines(&ours[..equal])));
        }
        line += lines(&ours);
    }
    Ok((lengths[0] != lengths[1]).then_some(line))
}

pub fn compare(runs: &[Run], reference: usize) -> io::Result<Vec<Output>> {
    let mut outputs = Vec::new();
    for (at, run) in runs.iter().enumerate() {
        if at == reference {
            outputs.push(Output::Reference);
            continue;
        }
        let Some(line) = first_difference(&runs[reference].output, &run.output)? else {
            outputs.push(Output::Same);
            continue;
        };
        let mut like = None;
        for (earlier, output) in outputs.iter().enumerate() {
            if like.is_none()
                && matches!(output, Output::Differs { line: other, like: None } if *other == line)
                && first_difference(&runs[earlier].output, &run.output)?.is_none()
            {
                like = Some(earlier);
            }
        }
        outputs.push(Output::Differs { line, like });
    }
    Ok(outputs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    fn difference(a: &str, b: &str) -> Option<usize> {
        let [a, b] = [a, b].map(|text| {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(text.as_bytes()).unwrap();
            file
        });
        first_difference(&a, &b).unwrap()
    }

    #[test]
    fn the_first_different_line_is_found_across_chunks_and_at_the_end() {
        let long = "line\n".repeat(50_000);
        assert_eq!(difference("", ""), None);
        assert_eq!(difference(&long, &long), None);
        assert_eq!(difference("a\nb\n", "a\nc\n"), Some(2));
        assert_eq!(difference("a", "a\n"), Some(1));
        assert_eq!(difference(&long, &format!("{long}more")), Some(50_001));
        assert_eq!(
            difference(&format!("{long}a"), &format!("{long}b")),
            Some(50_001)
        );
    }
}
