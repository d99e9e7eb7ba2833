//! `--report` for the commands that change releases.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use rk_apply::DryRun;
use rk_release::Report;

use super::session::Session;
use crate::diagnostic::Diagnostic;
use crate::output::ReportFile;
use crate::terminal;

#[derive(Args)]
pub(super) struct Reporting {
    /// Write what happened to each object to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Reporting {
    /// Runs a whole command, which adds the reports of the operations that succeed. The file is written in any case.
    pub(super) fn around(
        &self,
        session: &Session<'_>,
        dry_run: DryRun,
        command: impl FnOnce(&mut Report) -> Result<()>,
    ) -> Result<()> {
        let mut report = Report::default();
        let Some(path) = &self.report else { return command(&mut report) };
        let file = ReportFile::create(path, dry_run)?;
        let result = command(&mut report).and_then(|()| match terminal::output_failure() {
            Some(cause) => Err(anyhow!("cannot write the output: {cause}")),
            None => Ok(()),
        });
        let failure = result.as_ref().err();
        if let Some(error) = failure.and_then(anyhow::Error::downcast_ref::<rk_release::Error>) {
            report.append(error.report().clone());
        }
        match file.write_release(&report, failure, session.is_interrupted()) {
            // The command's own failure must not be lost to this one.
            Err(unwritten) if result.is_err() => Diagnostic::from(&unwritten).print(),
            written => written?,
        }
        result
    }
}
