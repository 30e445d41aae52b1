//! The summary as data. `--json` writes these fields, and docs/trace.md describes them.

macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize))]
        $item
    )*};
}

data! {
    /// Lists are in the order of the report: failures as they first occurred, and times from the
    /// largest down.
    pub struct Summary {
        pub processes: Vec<Process>,
        pub failures: Vec<Failure>,
        pub kernels: Vec<Kernel>,
        pub transfers: Vec<Transfer>,
        pub compiling: Compiling,
        pub calls: Vec<Calls>,
        pub unreleased: Vec<Unreleased>,
        /// What could not be recorded.
        pub notes: Vec<String>,
    }

    pub struct Process {
        pub id: u64,
        pub name: String,
        pub calls: u64,
        pub running: bool,
        /// Whether it reached its exit handlers.
        pub exited: bool,
        /// The signal that ended it, where that is known.
        pub signal: Option<String>,
        /// The calls that had not returned, with their arguments.
        pub in_calls: Vec<String>,
        /// The latest call that returned.
        pub last_call: Option<String>,
        /// The kernels and transfers with a command that was not seen to end.
        pub unfinished: Vec<String>,
    }

    pub struct Failure {
        pub call: String,
        pub error: String,
        pub code: i32,
        /// Whether the call succeeded, and its command failed later.
        pub on_device: bool,
        pub count: u64,
        pub kernel: Option<String>,
        /// Those of the first such call.
        pub arguments: String,
        pub log: Option<String>,
    }

    pub struct Kernel {
        pub name: String,
        pub device: String,
        pub count: u64,
        /// How many of the launches `total_ns` covers.
        pub timed: u64,
        pub total_ns: u64,
        pub mean_ns: Option<u64>,
        /// Its part of all kernels' time, from 0 to 1.
        pub share: Option<f64>,
    }

    pub struct Transfer {
        pub call: String,
        pub device: String,
        pub count: u64,
        pub bytes: u64,
        /// How many of the transfers `total_ns` covers.
        pub timed: u64,
        pub total_ns: u64,
        pub gigabytes_per_second: Option<f64>,
    }

    pub struct Compiling {
        pub count: u64,
        pub total_ns: u64,
    }

    pub struct Calls {
        pub call: String,
        pub count: u64,
        pub total_ns: u64,
        pub longest_ns: u64,
    }

    pub struct Unreleased {
        pub kind: String,
        pub count: u64,
        pub bytes: u64,
    }
}
