//! Reads the report of `doctor --json`.

use crate::support::assert_has;
use clstub_testkit::Run;
use serde_json::Value;

/// The JSON report, whose `works` must be the exit status.
pub fn report(run: Run) -> Value {
    let output = run.arg("--json").output();
    let status = output.status.code();
    let report: Value = serde_json::from_str(&output.quiet()).unwrap();
    assert_eq!(
        status,
        Some(i32::from(report["works"] == false)),
        "{report:#}"
    );
    report
}

/// The first candidate whose name ends in `name`.
pub fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut rows = report["candidates"].as_array().unwrap().iter();
    rows.find(|row| row["name"].as_str().unwrap().ends_with(name))
        .unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

pub fn device<'a>(report: &'a Value, name: &str) -> &'a Value {
    &row(report, name)["platforms"][0]["devices"][0]
}

#[track_caller]
pub fn assert_says(value: &Value, parts: &[&str]) {
    assert_has(&value.to_string(), parts);
}
