//! Errors for objects that the server could not decode, or found invalid.

use rk_client::api::{Cause, Status};
use rk_merge::Path;
use rk_schemas::Schema;
use serde_json::Value;

use super::mismatch::{self, Mismatch, Problem};
use super::shown::{shortened, shown};
use super::{fields, immutable};
use crate::decide::Decision;
use crate::target::Target;
use crate::{Diagnostic, Error, ErrorKind, json, predict};

const MOST_DETAILS: usize = 20;
/// A rejected value that is longer than this is a dump of a whole struct, and buries the reason.
const LONGEST_ECHO: usize = 300;

pub(crate) fn invalid(decision: &Decision, schema: &Schema, status: &Status) -> Error {
    let (target, manifest) = (&decision.target, &decision.target.manifest.object());
    let merged = predict::merged(decision).ok().flatten().map(|merged| rk_merge::as_stored(schema, &merged.object));
    let live = decision.found.live().and_then(|live| live.value().ok()).map(|live| rk_merge::as_stored(schema, &live));
    let mut account = Account { target, manifest, schema, notes: Vec::new(), hints: Vec::new(), is_immutable: false };

    // A patch that cannot be decoded is blamed on the field "patch", with all of the patch as its value.
    let causes: Vec<_> =
        status.details.causes.iter().filter(|cause| !matches!(cause.field.as_str(), "patch" | "")).collect();
    for cause in &causes {
        account.add_cause(cause, merged.as_ref(), live.as_ref());
    }
    let undecodable = causes.is_empty().then(|| without_patch(&status.message));
    if let Some(message) = &undecodable {
        account.add_mismatches(message);
    }
    account.into_error(undecodable)
}

struct Account<'a> {
    target: &'a Target,
    manifest: &'a Value,
    schema: &'a Schema,
    notes: Vec<Diagnostic>,
    hints: Vec<String>,
    is_immutable: bool,
}

impl Account<'_> {
    fn add_cause(&mut self, cause: &Cause, merged: Option<&Value>, live: Option<&Value>) {
        let (target, manifest) = (self.target, self.manifest);
        let merged = merged.unwrap_or(manifest);
        let in_manifest = |path: &Path| fields::relocate(self.schema.root(), path, merged, manifest);
        let blamed = fields::parse(&cause.field, merged);
        let said = format!("{}: {}", cause.field, without_long_echo(&cause.message));

        if let Some(live) = live
            && immutable::is_refusal(cause)
        {
            self.is_immutable = true;
            let changes = immutable::changes(target.id.kind(), &blamed, live, merged);
            // For a Pod, the server goes on with a dump of the whole spec.
            self.notes.push(
                Diagnostic::new(said.lines().next().unwrap_or_default())
                    .at(changes.is_empty().then(|| target.place(&in_manifest(&blamed))).flatten()),
            );
            self.notes.extend(changes.iter().map(|change| {
                let [from, to] =
                    [change.live, change.wanted].map(|value| shown(&target.id, &change.path.to_string(), value));
                Diagnostic::new(format!("{} cannot change from {from} to {to}", change.path))
                    .at(target.place(&in_manifest(&change.path)))
            }));
            return;
        }
        let path = fields::narrow(in_manifest(&blamed), &cause.message, manifest);
        if cause.message == "unknown field" {
            return self.add_mismatch(&Mismatch { path, problem: Problem::UnknownField });
        }
        if cause.message.contains("must be of type string") {
            self.hint_at_quotes(&path);
        }
        if cause.field == "metadata.annotations" && cause.reason == "FieldValueTooLong" {
            self.hints
                .push("all annotations together may hold 256 KiB; a server-side apply needs none of its own".into());
        }
        self.notes.push(Diagnostic::new(said).at(target.place(&path)));
    }

    fn add_mismatches(&mut self, message: &str) {
        let manifest = self.manifest;
        let unknown = unknown_fields(message).map(|field| fields::parse(field, manifest));
        let mut found: Vec<_> = unknown.map(|path| Mismatch { path, problem: Problem::UnknownField }).collect();
        if found.is_empty() && !message.contains("admission webhook") {
            found = mismatch::find(self.schema.root(), manifest);
            found.retain(|it| {
                !matches!(it.problem, Problem::UnknownField) || message.contains("not declared in schema")
            });
        }
        found.iter().for_each(|mismatch| self.add_mismatch(mismatch));
    }

    fn add_mismatch(&mut self, Mismatch { path, problem }: &Mismatch) {
        let manifest = &self.target.manifest;
        let mut place = self.target.place(path);
        let message = match problem {
            Problem::UnknownField => {
                self.hints.extend(mismatch::likely_intent(self.schema.root(), path));
                place = manifest.key_place(path.segments());
                format!("unknown field \"{path}\"")
            }
            Problem::WrongType(wanted) => {
                let value = path.find(self.manifest).unwrap_or(&Value::Null);
                match (*wanted, value) {
                    ("a string", Value::Bool(_) | Value::Number(_)) => self.hint_at_quotes(path),
                    ("an integer" | "a boolean" | "a number", Value::String(_)) => {
                        self.hints.push(format!("write {path} as {wanted}, without quotes"));
                    }
                    _ => {}
                }
                format!("{path} must be {wanted}, and is of type {}", json::type_name(value))
            }
            Problem::NotBase64 => {
                self.hints
                    .extend(self.target.id.is_secret().then(|| "encode the value, or move it to stringData".into()));
                format!("{path} is not base64")
            }
            Problem::NotAQuantity => {
                self.hints.push("quantities look like 250m, 1.5, 128Mi or 2G".into());
                format!("{path} is not a quantity")
            }
        };
        self.notes.push(Diagnostic::new(message).at(place));
    }

    fn hint_at_quotes(&mut self, path: &Path) {
        let manifest = &self.target.manifest;
        let read_as = path.find(self.manifest).map_or("null", json::type_name);
        self.hints.push(match manifest.written_as(path.segments()) {
            Some(text) => format!("YAML reads {text} as a value of type {read_as}; quote it: \"{text}\""),
            None => format!("quote the value of {path}, so that YAML reads it as a string"),
        });
    }

    fn into_error(mut self, undecodable: Option<String>) -> Error {
        let id = &self.target.id;
        let kind = if self.is_immutable { ErrorKind::Immutable } else { ErrorKind::Invalid };
        self.notes.truncate(MOST_DETAILS);
        let error = match (undecodable, self.notes.as_slice()) {
            // The server's own words say the same as the only note.
            (Some(message), [only]) if message.contains(only.message()) => {
                Error::new(kind, format!("{id} is invalid: {message}")).at(only.place().cloned())
            }
            (Some(message), _) => Error::new(kind, format!("{id} is invalid: {message}")).with_details(self.notes),
            (None, [first, rest @ ..]) => Error::new(kind, format!("{id} is invalid: {first}"))
                .at(first.place().cloned())
                .with_details(rest.to_vec()),
            (None, []) => Error::new(kind, format!("{id} is invalid")),
        };
        let has_place = error.place().is_some() || error.details().iter().any(|note| note.place().is_some());
        error.at(if has_place { None } else { self.target.start() }).with_hints(self.hints)
    }
}

/// The fields in `strict decoding error: unknown field "a", unknown field "b.c"`.
pub(super) fn unknown_fields(message: &str) -> impl Iterator<Item = &str> {
    message.split("unknown field \"").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0))
}

/// The message without the patch that it quotes whole.
fn without_patch(message: &str) -> String {
    let quoted = message.split_once("patch: Invalid value: \"").map(|(_, rest)| rest);
    quoted.and_then(after_closing_quote).map_or(message, |rest| rest.trim_start_matches([':', ' '])).into()
}

fn after_closing_quote(text: &str) -> Option<&str> {
    let mut is_escaped = false;
    let end = text.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    })?;
    text.get(end + 1..)
}

fn without_long_echo(message: &str) -> String {
    let echo =
        message.strip_prefix("Invalid value: ").and_then(|rest| rest.rfind("}: ").map(|end| rest.split_at(end + 1)));
    match echo {
        Some((value, reason)) if value.len() > LONGEST_ECHO => {
            format!("Invalid value: {}{reason}", shortened(value))
        }
        _ => message.into(),
    }
}
