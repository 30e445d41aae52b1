//! What the variables ask for. They are read once, so a later change of folder moves nothing.

use clstub_api::variables::TRACE;
use clstub_layer::{is_privileged, print, variable};
use clstub_trace_record::{ALSO, DUMP};
use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::sync::LazyLock;

pub enum Destination {
    /// The report goes to standard error, and to logcat on Android.
    Log,
    /// The report is appended to this file.
    File(PathBuf),
    /// The record itself is kept in this folder, for `clstub trace` to read.
    Folder(PathBuf),
}

pub struct Settings {
    pub destination: Destination,
    pub calls: bool,
    pub timeline: bool,
    /// Whether to report from time to time, and not only at exit.
    pub interim: bool,
    pub dump: Option<PathBuf>,
}

/// `None` when tracing is off.
pub fn get() -> Option<&'static Settings> {
    static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(read);
    SETTINGS.as_ref()
}

fn absolute(value: OsString) -> PathBuf {
    path::absolute(&value).unwrap_or(value.into())
}

fn read() -> Option<Settings> {
    let destination = match variable(TRACE) {
        _ if is_privileged() => return None,
        Some(value) if value == "0" => return None,
        Some(value) if value != "1" => {
            let has_slash = value.to_string_lossy().ends_with(path::is_separator);
            let path = absolute(value);
            match has_slash || path.is_dir() {
                true => Destination::Folder(path),
                false => Destination::File(path),
            }
        }
        _ => Destination::Log,
    };
    let has_folder = matches!(destination, Destination::Folder(_));
    let mut settings = Settings {
        destination,
        calls: false,
        timeline: false,
        // Android kills an app instead of letting it exit.
        interim: cfg!(target_os = "android") && !has_folder,
        dump: variable(DUMP).map(absolute),
    };
    let also = variable(ALSO).unwrap_or_default();
    for word in also.to_string_lossy().split(',').map(str::trim) {
        match word {
            "" => {}
            "calls" => settings.calls = true,
            "timeline" if has_folder => settings.timeline = true,
            "interim" if !has_folder => settings.interim = true,
            "timeline" => print(&format!("{ALSO}: a timeline needs a folder in {TRACE}")),
            "interim" => print(&format!(
                "{ALSO}: interim reports need 1 or a file in {TRACE}"
            )),
            _ => print(&format!(
                "{ALSO}: \"{word}\" is not calls, timeline or interim"
            )),
        }
    }
    Some(settings)
}
