//! A database, a user and a password for one consumer.
//!
//! The password lives in a Secret in the app's namespace, which belongs to no release, so that no rollback or uninstall
//! touches it and no record holds it. A Job makes the provider agree with that Secret. It runs in the provider's
//! namespace, so that the administrator's password never leaves it.

mod administrator;
mod job;
mod login;
mod making;

pub(super) use self::login::Login;
pub(super) use self::making::{Account, leave};
