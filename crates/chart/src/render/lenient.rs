//! A rendering for linting, which goes on where the user has yet to give a value or fetch a dependency.

use std::cell::RefCell;
use std::rc::Rc;

use rk_template::{Function, Str, Value};

use super::{Program, Render};
use crate::output::{Outputs, Spot};
use crate::resolve::{Resolved, resolve_present};
use crate::review::Review;
use crate::{Diagnostic, Place, Result, schema};

type Log = Rc<RefCell<Vec<Diagnostic>>>;

impl Render<'_> {
    /// Returns what each template wrote, and the warnings about values.
    pub(crate) fn run_leniently(&self, warnings: &mut Vec<Diagnostic>) -> Result<(Outputs, Vec<Diagnostic>)> {
        let Resolved { root, values } = resolve_present(self.chart, self.values, warnings)?;
        if self.check_schema {
            schema::check(&root, &values, self.values)?;
        }
        let log = Log::default();
        let program = lenient(Program::new(self, &root, &values)?, &log);
        let mut renderer = program.renderer();
        let review = Review::begin(&root, self.values, &values, &mut renderer);
        let outputs = program.run(&mut renderer, warnings);
        warnings.extend(log.take());
        let outputs = outputs?;
        let value_warnings = review.map_or_else(Vec::new, |review| review.finish(&program, &mut renderer, &outputs));
        Ok((outputs, value_warnings))
    }

    pub(crate) fn trace_leniently(&self, spot: &Spot) -> Option<Place> {
        let Resolved { root, values } = resolve_present(self.chart, self.values, &mut Vec::new()).ok()?;
        lenient(Program::new(self, &root, &values).ok()?, &Log::default()).trace(spot).ok()?.into_iter().next()
    }
}

fn lenient<'a>(mut program: Program<'a>, log: &Log) -> Program<'a> {
    /// A loop may call `fail` without end.
    const MAX_NOTES: usize = 100;
    let log = Rc::clone(log);
    let note = move |message: &Str| {
        let (mut log, note) = (log.borrow_mut(), format!("an install would stop: {}", message.to_string().trim()));
        if log.len() < MAX_NOTES && log.iter().all(|known| known.message() != note) {
            log.push(Diagnostic::new(note));
        }
        Value::from("")
    };
    let fail = note.clone();
    let required = move |message: &Str, value: &Value| {
        let is_missing = matches!(value, Value::Nil) || value.as_string().is_some_and(|text| text.is_empty());
        if is_missing { note(message) } else { value.clone() }
    };
    program.engine.function("fail", fail).function("required", Function::new(required).forwarding());
    program
}
