//! A rendering for linting, which goes on where the user has yet to give a value or fetch a dependency.

use super::Render;
use crate::output::{Outputs, Spot};
use crate::program::Program;
use crate::resolve::{Resolved, resolve_present};
use crate::review::Review;
use crate::{Place, Result, Warning, schema};

impl Render<'_> {
    /// Returns what each template wrote, and the warnings about values.
    pub(crate) fn run_leniently(&self, warnings: &mut Vec<Warning>) -> Result<(Outputs, Vec<Warning>)> {
        let Resolved { root, values } = resolve_present(self.chart, self.values, warnings)?;
        if self.check_schema {
            schema::check(&root, &values, self.values)?;
        }
        let mut program = Program::new(&self.context, &root, &values)?;
        let failures = program.go_on_after_failures();
        let mut renderer = program.renderer();
        let review = Review::begin(&root, self.values, &values, &mut renderer);
        let outputs = program.run(&mut renderer, warnings);
        warnings.extend(failures.take());
        let outputs = outputs?;
        let value_warnings = review.map_or_else(Vec::new, |review| review.finish(&program, &mut renderer, &outputs));
        Ok((outputs, value_warnings))
    }

    pub(crate) fn trace_leniently(&self, spot: &Spot) -> Option<Place> {
        let Resolved { root, values } = resolve_present(self.chart, self.values, &mut Vec::new()).ok()?;
        let mut program = Program::new(&self.context, &root, &values).ok()?;
        program.go_on_after_failures();
        program.trace(spot).ok()?.into_iter().next()
    }
}
