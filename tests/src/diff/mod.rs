//! `rk diff`, and the previews that it shares with dry runs.

mod first_install;
mod output;
mod read_only;
mod secrets;
