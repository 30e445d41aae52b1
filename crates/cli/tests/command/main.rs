//! The release build of `clstub`, as a user runs it.

mod advice;
mod doctor;
mod each;
mod help;
mod json;
mod run;
mod support;
