//! `--report`: a run's outcome as JSON, for pipelines.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use rk_apply::{Diagnostic, DryRun, Entry, Error, ErrorKind, InputError, Kept, Place, Report};
use serde_json::{Value, json};

/// Fields may be added under one version. Changing or removing one takes the next.
const VERSION: u32 = 1;

pub(crate) struct ReportFile {
    path: PathBuf,
    file: File,
    dry_run: DryRun,
    started: Instant,
    started_at: jiff::Timestamp,
}

impl ReportFile {
    /// Opened before the run, so that a bad path stops it, and no older report can pass for this one.
    pub(crate) fn create(path: &Path, dry_run: DryRun) -> Result<Self> {
        let file = File::create(path).with_context(|| format!("cannot write the report to {}", path.display()))?;
        Ok(Self { path: path.into(), file, dry_run, started: Instant::now(), started_at: jiff::Timestamp::now() })
    }

    /// `failure` is one that came before the run or after it.
    pub(crate) fn write(
        self,
        report: Option<&Report>,
        failure: Option<&anyhow::Error>,
        is_interrupted: bool,
    ) -> Result<()> {
        let empty = Report::default();
        let report = report.unwrap_or(&empty);
        let outside = failure.map(|failure| outside_the_run(failure, is_interrupted));
        self.finish(json!({
            "success": failure.is_none() && report.is_success(),
            "interrupted": is_interrupted,
            "objects": entries(report.entries()),
            "rolledBack": entries(report.undone()),
            "kept": Value::from_iter(report.kept().iter().map(kept)),
            "errors": Value::from_iter(report.errors().iter().map(error).chain(outside)),
        }))
    }

    /// The same for an operation on releases, whose `errors` are all that it failed with.
    pub(crate) fn write_release(
        self,
        report: &rk_release::Report,
        failure: Option<&anyhow::Error>,
        is_interrupted: bool,
    ) -> Result<()> {
        let errors: Value = match failure.and_then(anyhow::Error::downcast_ref::<rk_release::Error>) {
            Some(failure) => failure.causes().map(|(kind, said)| diagnostic(name_of_release(kind), said)).collect(),
            None => failure.iter().map(|failure| outside_the_run(failure, is_interrupted)).collect(),
        };
        self.finish(json!({
            "success": failure.is_none(),
            "interrupted": is_interrupted,
            "objects": entries(report.objects()),
            "hooks": entries(report.hooks()),
            "rolledBack": entries(report.undone()),
            "kept": Value::from_iter(report.kept().iter().map(kept)),
            "errors": errors,
        }))
    }

    fn finish(mut self, mut document: Value) -> Result<()> {
        document["version"] = VERSION.into();
        document["dryRun"] = match self.dry_run {
            DryRun::Client => "client",
            DryRun::Server => "server",
            _ => "none",
        }
        .into();
        document["startedAt"] = format!("{:.3}", self.started_at).into();
        document["seconds"] = seconds(self.started.elapsed()).into();
        let written = self.file.write_all(format!("{document:#}\n").as_bytes());
        written.with_context(|| format!("cannot write the report to {}", self.path.display()))
    }
}

fn entries(entries: &[Entry]) -> Value {
    entries.iter().map(entry).collect()
}

fn entry(entry: &Entry) -> Value {
    let id = entry.id();
    let mut described = json!({
        "apiVersion": id.api_version(),
        "kind": id.kind(),
        "namespace": id.namespace(),
        "name": id.name(),
        "source": source(entry.place().as_ref()),
        "outcome": entry.outcome().to_string(),
        "error": entry.error().map(error),
        "warnings": notes(entry.warnings()),
        "seconds": seconds(entry.elapsed()),
    });
    if let Some(reason) = entry.readiness().and_then(rk_apply::Readiness::reason) {
        described["notReady"] = reason.into();
    }
    described
}

fn kept(kept: &Kept) -> Value {
    let id = kept.id();
    json!({
        "apiVersion": id.api_version(),
        "kind": id.kind(),
        "namespace": id.namespace(),
        "name": id.name(),
        "reason": kept.reason().to_string(),
    })
}

fn error(error: &Error) -> Value {
    diagnostic(name_of(error.kind()), error.diagnostic())
}

fn diagnostic(kind: &str, said: &Diagnostic) -> Value {
    let mut described = described(kind, said.message(), said.place(), said.details());
    described["hints"] = said.hints().iter().filter_map(crate::remedies::spell).collect();
    described
}

/// Spelt out, since they are part of the format.
fn name_of(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Input => "Input",
        ErrorKind::Connection => "Connection",
        ErrorKind::UnknownKind => "UnknownKind",
        ErrorKind::NotFound => "NotFound",
        ErrorKind::AlreadyExists => "AlreadyExists",
        ErrorKind::Forbidden => "Forbidden",
        ErrorKind::Invalid => "Invalid",
        ErrorKind::Immutable => "Immutable",
        ErrorKind::Conflict => "Conflict",
        ErrorKind::Stale => "Stale",
        ErrorKind::NotReady => "NotReady",
        ErrorKind::Timeout => "Timeout",
        ErrorKind::Interrupted => "Interrupted",
        _ => "Server",
    }
}

fn name_of_release(kind: rk_release::ErrorKind) -> &'static str {
    use rk_release::ErrorKind as Kind;
    match kind {
        Kind::Input => "Input",
        Kind::Chart => "Chart",
        Kind::NotFound => "NotFound",
        Kind::Busy => "Busy",
        Kind::Refused => "Refused",
        Kind::Corrupt => "Corrupt",
        Kind::Forbidden => "Forbidden",
        Kind::Connection => "Connection",
        Kind::Invalid => "Invalid",
        Kind::Conflict => "Conflict",
        Kind::Stale => "Stale",
        Kind::NotReady => "NotReady",
        Kind::Timeout => "Timeout",
        Kind::Interrupted => "Interrupted",
        _ => "Server",
    }
}

fn outside_the_run(failure: &anyhow::Error, is_interrupted: bool) -> Value {
    if let Some(known) = failure.downcast_ref::<Error>() {
        return error(known);
    }
    let is_connection = failure.is::<rk_apply::ConnectError>();
    let kind = if is_interrupted {
        "Interrupted"
    } else if is_connection {
        "Connection"
    } else {
        "Input"
    };
    described(kind, &format!("{failure:#}"), failure.downcast_ref().and_then(InputError::place), &[])
}

fn described(kind: &str, message: &str, place: Option<&Place>, details: &[Diagnostic]) -> Value {
    json!({"kind": kind, "message": message, "source": source(place), "details": notes(details), "hints": []})
}

fn notes(notes: &[Diagnostic]) -> Value {
    let described = |note: &Diagnostic| {
        let mut described = json!({"message": note.to_string(), "source": source(note.place())});
        if !note.details().is_empty() {
            described["details"] = self::notes(note.details());
        }
        described
    };
    notes.iter().map(described).collect()
}

fn source(place: Option<&Place>) -> Value {
    place.map_or(Value::Null, |place| json!({"file": place.file(), "line": place.line(), "column": place.column()}))
}

fn seconds(elapsed: std::time::Duration) -> f64 {
    elapsed.as_micros() as f64 / 1e6
}
