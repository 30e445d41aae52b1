//! `clstub trace` and its layer, on real drivers. `c/subject.c` is the program that is traced.

mod endings;
mod files;
mod programs;
mod summary;
mod support;
mod variable;
