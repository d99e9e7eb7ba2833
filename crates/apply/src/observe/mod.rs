//! Every read that a decision rests on. Nothing here writes or decides.

mod adoptions;
mod contents;
mod facts;
mod members;
mod pvcs;
mod read;
mod references;
mod survey;
mod verdicts;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rk_client::Connection;
use rk_client::api::Api;
use rk_client::discovery::{Discovery, DiscoveryError, Resource};
use rk_client::transport::lock;
use rk_core::{Remedy, hint};
use rk_schemas::Schema;
use tokio::sync::OnceCell;

pub(crate) use self::adoptions::lost_by_scaling_back;
pub(crate) use self::contents::container;
pub(crate) use self::members::Members;
pub(crate) use self::read::grouped;
pub(crate) use self::references::add_references;
pub(crate) use self::verdicts::{by_dependents, objection_to_recreating, verdict};
use crate::incoming::Incoming;
use crate::policy::ChosenNamespace;
use crate::request::Settings;
use crate::snapshot::{Answer, Question, Snapshot};
use crate::target::Target;
use crate::{Error, ErrorKind, Manifest, ObjectId, explain};

const UNTIL_A_SCHEMA_IS_ASKED_FOR_AGAIN: Duration = Duration::from_secs(5);

/// Reads one cluster for one plan. Clones share what has been learnt.
#[derive(Clone)]
pub(crate) struct Observer {
    pub(crate) api: Api,
    pub(crate) discovery: Discovery,
    pub(crate) incoming: Arc<Incoming>,
    concurrency: usize,
    reads_schemas: bool,
    known: Arc<Mutex<Known>>,
}

struct Known {
    snapshot: Arc<Snapshot>,
    /// Those who ask the same at the same time share one request.
    asked: HashMap<Question, Arc<OnceCell<()>>>,
    lacks_schema_since: Option<Instant>,
}

impl Known {
    fn forget_schemas(&mut self) {
        self.asked.retain(|question, _| !matches!(question, Question::Schema(_)));
        Arc::make_mut(&mut self.snapshot).forget_schemas();
        self.lacks_schema_since = None;
    }

    /// The schemas that were found come back from the discovery's memory, without a request.
    fn forget_old_failures(&mut self) {
        if self.lacks_schema_since.is_some_and(|since| since.elapsed() > UNTIL_A_SCHEMA_IS_ASKED_FOR_AGAIN) {
            self.forget_schemas();
        }
    }
}

impl Observer {
    pub(crate) fn new(connection: &Connection, settings: &Settings, incoming: Arc<Incoming>) -> Self {
        let connection = connection.with_concurrency(settings.concurrency.get());
        let known = Known {
            snapshot: Arc::new(Snapshot::new(Arc::clone(&incoming))),
            asked: HashMap::new(),
            lacks_schema_since: None,
        };
        Self {
            api: Api::new(connection.clone()),
            discovery: Discovery::new(connection),
            incoming,
            concurrency: settings.concurrency.get(),
            reads_schemas: settings.cluster_schemas,
            known: Arc::new(Mutex::new(known)),
        }
    }

    /// The same, keeping the server's warnings to itself.
    pub(crate) fn apart(&self) -> Self {
        Self { api: self.api.apart(), ..self.clone() }
    }

    /// Calls `work` until the snapshot has all that it asks for.
    pub(crate) async fn informed<T>(&self, work: impl Fn(&Snapshot) -> Result<T, Question>) -> T {
        lock(&self.known).forget_old_failures();
        loop {
            let snapshot = Arc::clone(&lock(&self.known).snapshot);
            match work(&snapshot) {
                Ok(result) => return result,
                // Boxed, so that the many callers who ask nothing do not each carry room for the requests.
                Err(question) => Box::pin(self.learn(question)).await,
            }
        }
    }

    async fn learn(&self, question: Question) {
        let asked = Arc::clone(lock(&self.known).asked.entry(question.clone()).or_default());
        let ask = || async {
            let answer = self.answer(question.clone()).await;
            let mut known = lock(&self.known);
            // An answer to a question that has been forgotten meanwhile may be from before a CRD changed.
            if known.asked.get(&question).is_some_and(|current| Arc::ptr_eq(current, &asked)) {
                if matches!(answer, Answer::Schema(_, Ok(None) | Err(_))) {
                    known.lacks_schema_since.get_or_insert_with(Instant::now);
                }
                Arc::make_mut(&mut known.snapshot).learn(answer);
            }
        };
        asked.get_or_init(ask).await;
    }

    pub(crate) async fn schema(&self, target: &Target) -> Schema {
        self.informed(|snapshot| snapshot.schema(target)).await
    }

    /// Drops what is known of kinds, after a write that may have changed them.
    pub(crate) fn forget_kinds(&self) {
        self.discovery.forget();
        lock(&self.known).forget_schemas();
    }

    /// Finds a kind in the input's CRDs, or else in the cluster.
    pub(crate) async fn resource(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>, DiscoveryError> {
        match self.incoming.resource(api_version, kind) {
            Some(resource) => Ok(resource),
            None => self.discovery.resolve(api_version, kind).await,
        }
    }

    /// Finds the manifest's resource and namespace.
    pub(crate) async fn locate(&self, manifest: &Manifest, chosen: &ChosenNamespace) -> Result<Target, Error> {
        let resource = self.resource(manifest.api_version(), manifest.kind()).await;
        let resource = resource
            .map_err(|error| explain::at_manifest(&error.into(), &id_as_written(manifest, chosen), manifest))?;
        let namespace = resource.namespaced.then(|| manifest.namespace().unwrap_or(&chosen.name));
        let id = ObjectId::new(manifest.api_version(), manifest.kind(), namespace, manifest.name().unwrap_or_default());
        if let Some((written, chosen)) = namespace.zip(chosen.if_explicit())
            && written != chosen
        {
            let message =
                format!("the namespace from the provided object {written:?} does not match the namespace {chosen:?}");
            let rest = format!("={written} or no namespace, or remove it from the manifest");
            return Err(Error::new(ErrorKind::Input, message)
                .naming(&id)
                .at(manifest.place(&["metadata".into(), "namespace".into()]))
                .with_hint(hint!["pass ", Remedy::Namespace, rest]));
        }
        Ok(Target { id, resource, manifest: manifest.clone(), set: None })
    }
}

/// The identity of an object whose kind is unknown, and so is its scope.
pub(crate) fn id_as_written(manifest: &Manifest, chosen: &ChosenNamespace) -> ObjectId {
    let namespace = manifest.namespace().unwrap_or(&chosen.name);
    ObjectId::new(manifest.api_version(), manifest.kind(), Some(namespace), manifest.name().unwrap_or_default())
}
