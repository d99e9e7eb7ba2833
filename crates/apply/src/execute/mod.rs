//! From a plan to a report: check, write, wait, prune, and undo if need be.

mod attempt;
mod batch;
mod conformance;
mod immutable;
mod order;
mod outcome;
mod preview;
mod recreate;
mod server_side;
mod staleness;
mod undo;
mod yielding;

pub(crate) use batch::carry_out;
pub(crate) use preview::merged;
pub(crate) use recreate::objection as objection_to_recreating;

use crate::plan::{Plan, State, Step};
use crate::prune::Pruning;
use crate::run::Run;
use crate::{Diagnostic, DryRun, Entry, Error, ErrorKind, Event, ObjectId, Outcome, Report, Until, wait};

pub(crate) type Sink<'a> = &'a mut (dyn FnMut(Event<'_>) + Send);

pub(crate) async fn plan(plan: Plan, sink: Sink<'_>) -> Report {
    let Plan { run, steps, pruning } = plan;
    let mut execution = Execution { run, steps, pruning, report: Report::default(), sink };
    execution.pass_on_warnings();
    let result = execution.go_forward().await;
    execution.pass_on_warnings();
    execution.conclude(result).await
}

struct Execution<'a> {
    run: Run,
    steps: Vec<Step>,
    pruning: Option<Pruning>,
    report: Report,
    sink: Sink<'a>,
}

impl Execution<'_> {
    /// Goes through the phases until one fails, which the report or the result then says.
    async fn go_forward(&mut self) -> Result<(), Error> {
        let options = self.run.options.clone();
        if (options.check_first || options.atomic) && !self.run.is_dry() {
            self.rehearse().await?;
        }
        if !options.interrupt.is_triggered() {
            self.widen_set().await?;
        }

        self.report.entries = carry_out(&self.run, &self.steps, self.sink).await;
        self.report.kept = self.report.entries.iter().filter_map(|entry| entry.kept.clone()).collect();
        // Nothing is waited for or pruned after a failure.
        if !self.report.is_success() {
            return Ok(());
        }
        if let Some(timeout) = options.wait_until_ready.filter(|_| !self.run.is_dry()) {
            wait::until(&self.run, &self.report.entries, Until::Ready, timeout, self.sink).await?;
        }
        if let Some(pruning) = self.pruning.as_mut().filter(|_| !options.interrupt.is_triggered()) {
            pruning.carry_out(&self.run, &mut self.report, self.sink).await;
        }
        if options.deletion.wait && !self.run.is_dry() && self.report.is_success() {
            let deleted = self.report.entries.iter().filter(|entry| entry.is_deletion());
            let lingering = deleted.filter_map(|entry| entry.after.clone());
            wait::until_gone(&self.run, lingering.collect(), options.deletion.timeout, self.sink).await?;
        }
        Ok(())
    }

    /// Has the server dry-run every write. If it would reject any, those are the report's failures.
    async fn rehearse(&mut self) -> Result<(), Error> {
        let dry = self.run.with(|options| options.dry_run = DryRun::Server);
        let sink = &mut *self.sink;
        let mut progress_only = |event: Event<'_>| {
            if matches!(event, Event::Progress { .. }) {
                sink(event);
            }
        };
        let mut rehearsal =
            Report { entries: carry_out(&dry, &self.steps, &mut progress_only).await, ..Report::default() };
        if let Some(mut pruning) = self.pruning.clone().filter(|_| rehearsal.is_success()) {
            pruning.carry_out(&dry, &mut rehearsal, &mut progress_only).await;
        }
        // After an interrupt, every step is skipped anyway.
        if rehearsal.is_success() || self.run.options.interrupt.is_triggered() {
            return Ok(());
        }

        for entry in rehearsal.entries {
            let skipped = || Entry::new(&entry.id, &entry.manifest, Outcome::Skipped);
            let entry = if entry.outcome == Outcome::Failed { entry } else { skipped() };
            (self.sink)(Event::Finished(&entry));
            self.report.entries.push(entry);
        }
        rehearsal.errors.into_iter().for_each(|error| self.fail(error));
        Err(Error::new(ErrorKind::Invalid, "the check did not pass, so nothing was written"))
    }

    /// Makes the ApplySet's parent cover the new members before any is written.
    async fn widen_set(&mut self) -> Result<(), Error> {
        let Some(pruning) = &mut self.pruning else { return Ok(()) };
        // The parent may live in a namespace that this very run creates.
        let home = pruning.new_parent().and_then(ObjectId::namespace);
        let is_home = |step: &&mut Step| step.id.is_namespace() && Some(step.id.name()) == home;
        if let Some(home) = self.steps.iter_mut().find(is_home).filter(|_| !self.run.is_dry()) {
            home.state = State::Done(Box::new(attempt::step(&self.run.for_one_step(), home.clone()).await));
        }
        let result = pruning.widen(&self.run, &self.steps).await;
        if result.is_err() {
            self.report.entries = self.steps.iter().map(Step::unattempted).collect();
            self.report.entries.iter().for_each(|entry| (self.sink)(Event::Finished(entry)));
        }
        result
    }

    async fn conclude(mut self, result: Result<(), Error>) -> Report {
        let has_pruned = self.report.entries.iter().any(|entry| entry.outcome == Outcome::Pruned);
        let is_cut_short = !self.report.is_success() || self.pruning.as_ref().is_some_and(|it| !it.is_complete());
        // An interrupt during the last writes of an atomic run still asks for them to be taken back.
        let can_turn_back = self.run.options.atomic && !has_pruned;
        match result {
            Err(error) => self.fail(error),
            Ok(()) if (is_cut_short || can_turn_back) && self.run.options.interrupt.is_triggered() => {
                self.fail(Error::new(ErrorKind::Interrupted, "interrupted"));
            }
            Ok(()) => {}
        }
        let has_lost_its_lock = self.pruning.as_ref().is_some_and(|pruning| pruning.has_lost_its_lock);
        if self.report.is_success() || self.run.is_dry() || has_lost_its_lock {
            return self.report;
        }

        let mut is_as_found = false;
        if self.run.options.atomic && has_pruned {
            let message = "the writes stand: pruning had begun, and a deleted object cannot be brought back";
            self.fail(Error::new(ErrorKind::Conflict, message).with_hint("apply again to finish"));
        } else if self.run.options.atomic {
            let parent = self.pruning.as_ref().and_then(Pruning::new_parent);
            self.report.undone = undo::entries(&self.run, &self.report.entries, parent, self.sink).await;
            is_as_found = self.report.undone.iter().all(|entry| entry.outcome != Outcome::Failed);
        }
        if let Some(pruning) = &mut self.pruning
            && let Err(error) = pruning.after_failure(&self.run, &self.report.entries, is_as_found).await
        {
            self.fail(error);
        }
        self.report
    }

    fn fail(&mut self, error: Error) {
        (self.sink)(Event::Failed(&error));
        self.report.errors.push(error);
    }

    /// The server's warnings about reads, such as that an API version is deprecated.
    fn pass_on_warnings(&mut self) {
        for text in self.run.api.take_warnings() {
            (self.sink)(Event::Warning(&Diagnostic::from_server(text)));
        }
    }
}
