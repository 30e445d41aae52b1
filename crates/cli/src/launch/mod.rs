//! Starts a program under our library.
