//! Why a call failed.

use std::fmt;

use clstub_api::error_name;
use clstub_api::types::{CL_SUCCESS, cl_int};

/// It prints as one line, such as "clFinish returned CL_OUT_OF_RESOURCES (-5)".
#[derive(Clone, Debug)]
pub struct Error {
    /// What the driver returned. `None` if a library, a function or a result was missing instead.
    pub code: Option<cl_int>,
    pub message: String,
    /// The build log, if the call was to build, compile or link.
    pub log: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: String) -> Self {
        Self {
            code: None,
            message,
            log: String::new(),
        }
    }

    pub(crate) fn returned(call: &str, code: cl_int) -> Self {
        let name = error_name(code).unwrap_or("an error");
        Self {
            code: Some(code),
            ..Self::new(format!("{call} returned {name} ({code})"))
        }
    }

    pub(crate) fn no_function(name: &str) -> Self {
        Self::new(format!("the OpenCL library has no {name}"))
    }
}

/// Turns the `code` that the function named `call` returned into a result.
pub fn check(call: &str, code: cl_int) -> Result<()> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(Error::returned(call, code)),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
