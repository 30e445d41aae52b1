//! The table that `run --each` ends with.

use super::attend::Run;
use super::outputs::Output;
use crate::launch::Driver;
use crate::process::signal_name;
use crate::text::{BAD, FAINT, GOOD, NOTABLE, STRONG, shown};
use anstyle::Style;

pub type Cell = (String, Style);

/// Its heading, and then a cell for each run.
pub struct Column(Vec<Cell>);

impl Column {
    pub fn new(heading: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self(
            [(heading.into(), STRONG)]
                .into_iter()
                .chain(cells)
                .collect(),
        )
    }
}

pub fn plain(text: impl Into<String>) -> Cell {
    (text.into(), Style::new())
}

/// What each driver is called. Two versions of one driver have the same short name.
pub fn labels(drivers: &[Driver]) -> Vec<String> {
    let label = |driver: &Driver| {
        let namesakes = drivers.iter().filter(|other| other.name() == driver.name());
        match namesakes.count() {
            1 => shown(driver.name()),
            _ => shown(&driver.candidate().name),
        }
    };
    drivers.iter().map(label).collect()
}

/// The columns that every comparison has.
pub fn columns(drivers: &[Driver], runs: &[Run], outputs: &[Output]) -> Vec<Column> {
    let labels = labels(drivers);
    let status = |run: &Run| match (run.has_timed_out, run.status.code()) {
        (true, _) => ("timed out".into(), BAD),
        (_, Some(code)) => (code.to_string(), if code == 0 { GOOD } else { BAD }),
        (_, None) => (signal_name(run.status).unwrap_or_default(), BAD),
    };
    let output = |(run, output): (&Run, &Output)| match *output {
        Output::Reference => plain("reference"),
        Output::Same if run.has_timed_out => plain("same so far"),
        Output::Same => ("same".into(), GOOD),
        Output::Differs { line, like } => {
            let like = like.map_or(String::new(), |at| format!(", like {}", labels[at]));
            (format!("differs at line {line}{like}"), NOTABLE)
        }
    };
    let platform = |driver: &Driver| plain(shown(driver.platform_names()));
    let time = |run: &Run| plain(format!("{:.3} s", run.time.as_secs_f64()));
    vec![
        Column::new("driver", labels.iter().map(plain)),
        Column::new("platform", drivers.iter().map(platform)),
        Column::new("status", runs.iter().map(status)),
        Column::new("time", runs.iter().map(time)),
        Column::new("output", runs.iter().zip(outputs).map(output)),
    ]
}

pub fn render(columns: &[Column], skipped: &[Driver]) -> String {
    let mut rows = vec![Vec::new(); columns[0].0.len()];
    for (at, Column(cells)) in columns.iter().enumerate() {
        let widest = cells.iter().map(|(text, _)| text.chars().count()).max();
        let width = widest.filter(|_| at + 1 < columns.len()).unwrap_or(0);
        for (row, (text, style)) in rows.iter_mut().zip(cells) {
            row.push(format!("{style}{text:width$}{style:#}"));
        }
    }
    let mut table = String::from("\n");
    for row in rows {
        table += &(row.join("  ") + "\n");
    }
    for driver in skipped {
        let obstacle = driver.obstacle().unwrap_or_default();
        let line = shown(format!("skipped {}: {obstacle}", driver.name()));
        table += &format!("{FAINT}{line}{FAINT:#}\n");
    }
    table
}
