//! For linting: templates that go on where the user has yet to give a value.

use std::cell::RefCell;
use std::rc::Rc;

use rk_template::{Function, Str, Value};

use super::Program;
use super::functions::is_missing;
use crate::{Warning, WarningKind};

/// A loop may call `fail` without end.
const MAX_WARNINGS: usize = 100;

impl Program<'_> {
    /// Makes `fail` and `required` give the empty string. Each failure becomes a warning in the list that is returned.
    pub(crate) fn go_on_after_failures(&mut self) -> Rc<RefCell<Vec<Warning>>> {
        let failures = Rc::<RefCell<Vec<Warning>>>::default();
        let shared = Rc::clone(&failures);
        let fail = move |reason: &Str| {
            let message = format!("an install would stop: {}", reason.to_string().trim());
            let mut failures = shared.borrow_mut();
            if failures.len() < MAX_WARNINGS && failures.iter().all(|known| known.message() != message) {
                failures.push(Warning::new(WarningKind::InstallWouldFail, message));
            }
            Value::from("")
        };
        self.engine.function("fail", fail.clone());
        let required = move |reason: &Str, value: &Value| if is_missing(value) { fail(reason) } else { value.clone() };
        self.engine.function("required", Function::new(required).forwarding());
        failures
    }
}
