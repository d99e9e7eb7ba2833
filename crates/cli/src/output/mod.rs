//! How results are printed.

mod jsonpath;
