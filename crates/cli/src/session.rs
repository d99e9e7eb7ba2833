//! What every command does around its own work: connect, read, plan, execute, and account for it.

use std::time::Instant;

use anyhow::{Result, bail};
use rk_apply::{Cluster, DryRun, Interrupt, Manifests, Plan, Report, Request, Review, Selector};

use crate::diagnostic::Diagnostic;
use crate::flags::{Global, Sources};
use crate::output::{Console, Lines, Wording, review};
use crate::signals::unless_interrupted;
use crate::{question, terminal};

pub(crate) struct Session<'a> {
    global: &'a Global,
    pub(crate) interrupt: Interrupt,
    pub(crate) console: Console,
    /// The latest run's, for `--report`.
    pub(crate) report: Option<Report>,
    /// In its place, if the run was that of a release's plan.
    pub(crate) release_report: Option<rk_release::Report>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(global: &'a Global) -> Self {
        Self { global, interrupt: Interrupt::new(), console: Console::new(), report: None, release_report: None }
    }

    pub(crate) fn explicit_namespace(&self) -> Option<&'a str> {
        self.global.namespace()
    }

    pub(crate) async fn connect(&self, sources: &Sources) -> Result<Cluster> {
        Ok(Cluster::connect(&self.global.connect_options().stdin_in_use(sources.uses_stdin())).await?)
    }

    /// For a command that reads no manifests.
    pub(crate) async fn connect_alone(&self) -> Result<Cluster> {
        Ok(Cluster::connect(&self.global.connect_options()).await?)
    }

    pub(crate) async fn read(&mut self, sources: &Sources, selector: &Selector) -> Result<Manifests> {
        let started = Instant::now();
        let manifests = self.unless_interrupted(sources.read()).await?;
        log::info!("read {} objects in {:.1?}", manifests.len(), started.elapsed());
        for notice in manifests.notices() {
            Diagnostic::warning_of(notice).print();
        }
        Ok(if selector.is_empty() { manifests } else { manifests.select(selector) })
    }

    /// Plans and executes `request`, printing a line for each object as `lines` says.
    pub(crate) async fn run(&mut self, cluster: &Cluster, request: Request, lines: &Lines) -> Result<&Report> {
        let started = Instant::now();
        let plan = self.plan(cluster, request).await?;
        Ok(self.execute(cluster, plan, lines, started).await)
    }

    pub(crate) async fn plan(&self, cluster: &Cluster, request: Request) -> Result<Plan> {
        let started = Instant::now();
        let plan = cluster.plan(request.interrupt(self.interrupt.clone()));
        let plan = self.unless_interrupted(async { Ok(plan.await?) }).await?;
        log::info!("planned {} steps in {:.1?}", plan.steps().len(), started.elapsed());
        Ok(plan)
    }

    /// The summary counts the time since `started`.
    pub(crate) async fn execute(&mut self, cluster: &Cluster, plan: Plan, lines: &Lines, started: Instant) -> &Report {
        let report = cluster.execute(plan, |event| self.console.show(event, lines)).await;
        log::info!("planned and executed in {:.1?}", started.elapsed());
        self.console.conclude(&report, lines, started.elapsed());
        self.report.insert(report)
    }

    /// Prints the dry run's warnings and errors. `None` if it ended before it came to every object.
    pub(crate) async fn review(&mut self, cluster: &Cluster, request: Request) -> Result<Option<Review>> {
        let (started, lines) = (Instant::now(), Lines { wording: Wording::Silent, dry_run: DryRun::Server });
        let review =
            cluster.review(request.interrupt(self.interrupt.clone()), |event| self.console.show(event, &lines));
        let review = unless_interrupted(&self.interrupt, async { Ok(review.await?) }).await?;
        self.console.conclude(review.report(), &lines, started.elapsed());
        let report = self.report.insert(review.report().clone());
        Ok((report.is_success() || review::is_only_rejected(report.entries())).then_some(review))
    }

    /// Prints `question`, and reads the answer from standard input. Only `y` is a yes.
    pub(crate) async fn confirm(&self, question: &str) -> Result<bool> {
        terminal::print_foreign(format!("{question} (y/N): "));
        Ok(question::answer(&self.interrupt).await? == "y")
    }

    /// Ends a wait at a signal.
    pub(crate) async fn while_waiting<T>(&self, wait: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            result = wait => result,
            () = self.interrupt.triggered() => bail!("interrupted while waiting"),
        }
    }

    /// For work that writes nothing, and so can simply be dropped.
    pub(crate) async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        unless_interrupted(&self.interrupt, work).await
    }
}
