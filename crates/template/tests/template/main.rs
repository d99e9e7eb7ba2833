//! The engine, through its public API.

mod cases;
mod crypto;
mod differences;
mod host;
mod hosting;
mod limits;
mod never_panics;
mod reads;
mod secrecy;
mod trace;
