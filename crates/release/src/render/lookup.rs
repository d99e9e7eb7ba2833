//! Answers the template function `lookup` from the cluster.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use rk_apply::{Cluster, ErrorKind};
use rk_chart::Lookup;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::error::Result;

type Question = (String, String, Option<String>, Option<String>);

pub(crate) struct Lookups {
    cluster: Cluster,
    runtime: Handle,
    /// As `GROUP/VERSION/KIND`: the kinds that the chart is about to define, of which there are no objects yet.
    incoming: BTreeSet<String>,
    /// Charts ask the same many times, and tracing an error renders again.
    answers: Mutex<HashMap<Question, Option<Value>>>,
}

impl Lookups {
    pub(crate) fn new(cluster: &Cluster, incoming: BTreeSet<String>) -> Self {
        Self { cluster: cluster.clone(), runtime: Handle::current(), incoming, answers: Mutex::default() }
    }

    /// It blocks, and so must not be called on a thread of the runtime.
    pub(crate) fn answer(&self, lookup: &Lookup<'_>) -> Result<Option<Value>, String> {
        let (namespace, name) = (lookup.namespace().map(Into::into), lookup.name().map(Into::into));
        self.cached((lookup.api_version().into(), lookup.kind().into(), namespace, name)).map_err(|it| it.to_string())
    }

    /// A live Secret. It blocks too.
    pub(super) fn secret(&self, namespace: &str, name: &str) -> Result<Option<Value>, rk_apply::Error> {
        self.cached(("v1".into(), "Secret".into(), Some(namespace.into()), Some(name.into())))
    }

    /// The Secrets that have been read so far, without the records of releases.
    pub(super) fn secrets(&self) -> Vec<Value> {
        let (answers, mut secrets) = (self.answers.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
        for ((api_version, kind, ..), answer) in answers.iter() {
            if let Some(answer) = answer
                && (api_version.as_str(), kind.as_str()) == ("v1", "Secret")
            {
                let found = answer["items"].as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
                secrets.extend(found.iter().filter(|secret| secret["type"] != "helm.sh/release.v1").cloned());
            }
        }
        secrets
    }

    fn cached(&self, question: Question) -> Result<Option<Value>, rk_apply::Error> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers.get(&question) {
            return Ok(answer.clone());
        }
        let answer = match self.runtime.block_on(self.ask(&question)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            answer => answer?,
        };
        answers.insert(question, answer.clone());
        Ok(answer)
    }

    async fn ask(&self, question: &Question) -> Result<Option<Value>, rk_apply::Error> {
        let (api_version, kind, namespace, name) = question;
        let list = |items: Vec<Value>| {
            Some(json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {}, "items": items}))
        };
        if self.incoming.contains(&format!("{api_version}/{kind}")) {
            return Ok(if name.is_some() { None } else { list(Vec::new()) });
        }
        let read = async {
            let objects = self.cluster.collection(api_version, kind).await?.in_namespace(namespace.as_deref());
            match name {
                Some(name) => objects.get(name).await,
                None => objects.list("").await.map(list),
            }
        };
        match read.await {
            // As in Helm, only an API version that is not served at all is an error.
            Err(error) if error.kind() == ErrorKind::UnknownKind => {
                let (group, version) = rk_core::split_api_version(api_version);
                if self.cluster.kinds(group, version).await?.is_empty() { Err(error) } else { Ok(None) }
            }
            answer => answer,
        }
    }
}
