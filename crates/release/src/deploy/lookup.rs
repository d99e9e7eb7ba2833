//! Answers the template function `lookup` from the cluster.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use rk_apply::{Cluster, ErrorKind};
use rk_chart::Lookup;
use serde_json::{Value, json};
use tokio::runtime::Handle;

type Question = (String, String, Option<String>, Option<String>);

pub(super) struct Lookups {
    cluster: Cluster,
    runtime: Handle,
    /// As `GROUP/VERSION/KIND`: the kinds that the chart is about to define, of which there are no objects yet.
    incoming: BTreeSet<String>,
    /// Charts ask the same many times, and tracing an error renders again.
    answers: Mutex<HashMap<Question, Option<Value>>>,
}

impl Lookups {
    pub(super) fn new(cluster: &Cluster, incoming: BTreeSet<String>) -> Self {
        Self { cluster: cluster.clone(), runtime: Handle::current(), incoming, answers: Mutex::default() }
    }

    /// It blocks, and so must not be called on a thread of the runtime.
    pub(super) fn answer(&self, lookup: &Lookup<'_>) -> Result<Option<Value>, String> {
        let (namespace, name) = (lookup.namespace().map(Into::into), lookup.name().map(Into::into));
        let question = (lookup.api_version().to_owned(), lookup.kind().to_owned(), namespace, name);
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.get(&question) {
            return Ok(answer.clone());
        }
        let answer = match self.runtime.block_on(self.ask(lookup)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            answer => answer.map_err(|error| error.to_string())?,
        };
        answers.insert(question, answer.clone());
        Ok(answer)
    }

    async fn ask(&self, lookup: &Lookup<'_>) -> Result<Option<Value>, rk_apply::Error> {
        let (api_version, kind) = (lookup.api_version(), lookup.kind());
        let list = |items: Vec<Value>| {
            Some(json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {}, "items": items}))
        };
        if self.incoming.contains(&format!("{api_version}/{kind}")) {
            return Ok(if lookup.name().is_some() { None } else { list(Vec::new()) });
        }
        let objects = self.cluster.collection(api_version, kind).await?.in_namespace(lookup.namespace());
        match lookup.name() {
            Some(name) => objects.get(name).await,
            None => objects.list("").await.map(list),
        }
    }
}
