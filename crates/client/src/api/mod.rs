//! The API server's verbs, on plain JSON.

mod conflict;
mod fault;
mod list;
mod live;
mod options;
mod origin;
mod repeat;

use std::fmt::Write as _;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bytes::Bytes;
use serde_json::{Value, json};

pub use conflict::FieldConflict;
pub use fault::{Cause, Details, Fault, Status};
pub use list::{Filter, Page};
pub use live::{Live, Meta};
pub use options::{Cascade, DeleteOptions, Validation, Write};
pub use repeat::{backoff, persistently, repeated};

use crate::discovery::Resource;
use crate::transport::{Call, Connection, Reply, Url, lock};

/// The content type of a server-side apply.
pub const APPLY_PATCH: &str = "application/apply-patch+yaml";
/// How often a request is sent while discovery lists its kind and the answer says that there is none.
const TRIES_FOR_A_LISTED_KIND: u32 = 5;

/// Where an object lives on the server.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    /// Its kind.
    pub resource: &'a Arc<Resource>,
    /// Its namespace, which a cluster-scoped kind ignores.
    pub namespace: Option<&'a str>,
    /// Its name.
    pub name: &'a str,
}

impl<'a> Address<'a> {
    /// The address of an object that was read.
    pub fn of(live: &'a Live) -> Self {
        Self { resource: live.resource(), namespace: live.meta.namespace.as_deref(), name: &live.meta.name }
    }

    /// The object's URL, or that of one of its subresources.
    pub fn url(&self, subresource: Option<&str>) -> Url {
        let object = self.resource.object(self.namespace, self.name);
        match subresource {
            Some(name) => object.segment(name),
            None => object,
        }
    }
}

/// Sends requests, and keeps the server's warnings about them. Clones keep theirs in one place.
#[derive(Clone)]
pub struct Api {
    /// The connection that the requests go through.
    pub connection: Connection,
    /// Reads may be answered from the server's own cache, which can lag.
    pub may_lag: bool,
    warnings: Arc<Mutex<Vec<String>>>,
    listings: Arc<origin::Listings>,
}

impl Api {
    /// Verbs on `connection`, with no warnings yet.
    pub fn new(connection: Connection) -> Self {
        Self { connection, may_lag: false, warnings: Arc::default(), listings: Arc::default() }
    }

    /// The same connection, with warnings of its own.
    pub fn apart(&self) -> Self {
        Self { listings: Arc::clone(&self.listings), ..Self::new(self.connection.clone()) }
    }

    /// The distinct warnings since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Sends a request about objects of `resource`, and gives the body of its success.
    pub async fn send(&self, resource: &Resource, call: Call) -> Result<Bytes, Fault> {
        self.exchange(resource, call).await.map(|reply| reply.body)
    }

    async fn exchange(&self, resource: &Resource, call: Call) -> Result<Reply, Fault> {
        let mut tries = 0;
        loop {
            let asked = Instant::now();
            let reply = self.connection.send(call.clone()).await?;
            self.keep_warnings(&reply);
            if reply.is_success() {
                return Ok(reply);
            }
            let fault = self.refusal(resource, &reply, asked).await;
            tries += 1;
            // The server and its discovery disagree for a moment while a CRD comes or goes.
            let may_settle = reply.is_plain_not_found() && matches!(fault, Fault::Unreadable(_));
            if !may_settle || tries == TRIES_FOR_A_LISTED_KIND {
                return Err(fault);
            }
            tokio::time::sleep(backoff(tries + 1)).await;
        }
    }

    fn keep_warnings(&self, reply: &Reply) {
        let mut warnings = lock(&self.warnings);
        for warning in &reply.warnings {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
    }

    fn as_of(&self, url: Url) -> Url {
        if self.may_lag { url.query("resourceVersion", "0") } else { url }
    }

    async fn object(&self, at: Address<'_>, call: Call) -> Result<Live, Fault> {
        let reply = self.exchange(at.resource, call).await?;
        let live = Live::read(at.resource, reply.body).ok().filter(|live| !live.meta.name.is_empty());
        live.ok_or_else(|| Fault::foreign(reply.status))
    }

    /// The object, or `None` if its kind has none of that name.
    pub async fn get(&self, at: Address<'_>) -> Result<Option<Live>, Fault> {
        let answer = self.object(at, Call::get(self.as_of(at.url(None)))).await;
        match answer.map_err(|fault| fault.unless_about_another(Some(at.name))) {
            Err(fault) if fault.code() == Some(404) && !fault.is_unserved() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Creates an object in the collection of `at`.
    pub async fn create(&self, at: Address<'_>, body: Bytes, write: Write<'_>) -> Result<Live, Fault> {
        let call = write.answered(Call::post(write.added_to(at.resource.collection(at.namespace)), body));
        // The answer to a review or a binding has no name.
        Live::read(at.resource, self.send(at.resource, call).await?)
    }

    /// Replaces the object.
    pub async fn replace(&self, at: Address<'_>, body: Bytes, write: Write<'_>) -> Result<Live, Fault> {
        self.object(at, write.answered(Call::put(write.added_to(at.url(write.subresource)), body))).await
    }

    /// Patches the object.
    pub async fn patch(
        &self,
        at: Address<'_>,
        content_type: &'static str,
        body: Bytes,
        write: Write<'_>,
    ) -> Result<Live, Fault> {
        self.object(at, Call::patch(write.added_to(at.url(write.subresource)), content_type, body)).await
    }

    /// A server-side apply.
    pub async fn apply(&self, at: Address<'_>, object: &Value, force: bool, write: Write<'_>) -> Result<Live, Fault> {
        let url = write.added_to(at.url(write.subresource)).query("force", if force { "true" } else { "false" });
        self.object(at, write.answered(Call::patch(url, APPLY_PATCH, json_that_reads_as_yaml(object)))).await
    }

    /// Deletes the object if it meets the `preconditions`. Gives it back if it may linger, as for its finalizers.
    pub async fn delete(
        &self,
        at: Address<'_>,
        preconditions: Value,
        how: impl Into<DeleteOptions>,
        dry_run: bool,
    ) -> Result<Option<Live>, Fault> {
        let how = how.into();
        let propagation = match how.cascade {
            Cascade::Background => "Background",
            Cascade::Foreground => "Foreground",
            Cascade::Orphan => "Orphan",
        };
        let options = json!({
            "propagationPolicy": propagation,
            "gracePeriodSeconds": how.grace_period,
            "preconditions": preconditions,
            "dryRun": dry_run.then_some(["All"]),
        });
        let reply = self.exchange(at.resource, Call::delete(at.url(None), options.to_string())).await;
        let reply = reply.map_err(|fault| fault.unless_about_another(Some(at.name)))?;
        // What is gone at once is answered with a Status.
        if reply.is_status() {
            return Ok(None);
        }
        match Live::read(at.resource, reply.body) {
            Ok(live) if live.meta.name == at.name => Ok(Some(live).filter(|live| !live.meta.uid.is_empty())),
            _ => Err(Fault::foreign(reply.status)),
        }
    }
}

/// A copy, because a plan holds many, and the encoder's buffer is up to twice their size.
pub fn body(object: &Value) -> Bytes {
    Bytes::copy_from_slice(object.to_string().as_bytes())
}

/// The server reads an apply body as YAML, which refuses these characters raw or takes them for line breaks.
fn json_that_reads_as_yaml(object: &Value) -> String {
    let is_unsafe =
        |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let json = object.to_string();
    if !json.contains(is_unsafe) {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut escaped, c| {
        let _ = if is_unsafe(c) { write!(escaped, "\\u{:04x}", u32::from(c)) } else { escaped.write_char(c) };
        escaped
    })
}
