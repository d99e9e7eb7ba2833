//! The writer whose writes the server checks and does not store.
//!
//! Some objects need a CRD, a Namespace or an account that the same dry run only pretended to create. Their results are
//! made good as far as they can be, with a warning that says what is not known.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_client::api::{self, Address, Api, Fault, Live, Write};
use rk_client::discovery::Discovery;
use serde_json::Value;

use super::client::ClientDryRun;
use super::server_side;
use crate::decide::{self, Action};
use crate::execute::arrivals::Arrivals;
use crate::execute::send::{Sending, check_creation};
use crate::execute::writer::{Setback, Try, Writer, Written};
use crate::request::Settings;
use crate::{ObjectId, json};

pub(super) struct ServerDryRun {
    /// For the results that the server cannot give.
    pub(super) client: ClientDryRun,
    pub(super) settings: Arc<Settings>,
    pub(super) arrivals: Arc<Arrivals>,
}

impl Writer for ServerDryRun {
    fn stores(&self) -> bool {
        false
    }

    fn write<'a>(&'a self, attempt: Try<'a>) -> BoxFuture<'a, Result<Written, Fault>> {
        async move {
            let (write, deletion) = (self.write_of(attempt), &self.settings.deletion);
            let answer = Sending { write, deletion, guard: None, server_side: server_side::apply }.send(attempt).await;
            match answer {
                _ if matches!(attempt.decision.action, Action::Delete) => answer,
                Ok(written) if self.has_new_crd(attempt) => self.under_new_crd(attempt, written),
                Ok(written) => Ok(written),
                Err(fault) => Box::pin(self.made_good(attempt, fault)).await,
            }
        }
        .boxed()
    }

    fn recreate<'a>(&'a self, attempt: Try<'a>, object: &'a Value) -> BoxFuture<'a, Result<Written, Setback>> {
        async move {
            check_creation(attempt, object, self.write_of(attempt)).await.map_err(Setback::Refused)?;
            self.client.recreate(attempt, object).await
        }
        .boxed()
    }
}

impl ServerDryRun {
    fn write_of<'a>(&self, attempt: Try<'a>) -> Write<'a> {
        Write { dry_run: true, ..self.settings.write(&attempt.policy.strategy) }
    }

    fn has_new_crd(&self, attempt: Try<'_>) -> bool {
        self.arrivals.defined_since(&attempt.decision.target.id).is_some()
    }

    fn new_namespace(&self, name: &str) -> Option<ObjectId> {
        self.arrivals.find_created(|created| created.is_namespace() && created.name() == name)
    }

    /// A result after all, if the write was refused only for want of something that this run brings.
    async fn made_good(&self, attempt: Try<'_>, fault: Fault) -> Result<Written, Fault> {
        let (id, has_new_crd) = (&attempt.decision.target.id, self.has_new_crd(attempt));
        let lacks = |lacking: &ObjectId| {
            format!("objects that need {lacking} are previewed without admission: it does not exist yet")
        };
        let new_home = id.namespace().and_then(|name| self.new_namespace(name));
        let caveat = if has_new_crd && (fault.is_unserved() || is_by_the_schema(&fault)) {
            if let (Some(name), None) = (id.namespace(), new_home) {
                require_namespace(attempt.api, name).await?;
            }
            by_schema_only(id)
        } else if let Some(home) = new_home
            && fault.is_missing_namespace()
        {
            if !has_new_crd && let Some(written) = self.elsewhere(attempt).await? {
                return Ok(written);
            }
            lacks(&home)
        } else if let Some(prerequisite) = self.arrivals.find_created(|created| is_missed(created, &fault)) {
            lacks(&prerequisite)
        } else {
            return Err(fault);
        };
        Ok(self.client.result(attempt.decision)?.warning([caveat]))
    }

    /// The server answered under the old CRD, whose fields and defaults may not be the new one's.
    fn under_new_crd(&self, Try { api, decision, .. }: Try<'_>, answer: Written) -> Result<Written, Fault> {
        let local = self.client.result(decision)?;
        let Some((predicted, answered)) = local.after.as_ref().zip(answer.after.as_ref()) else { return Ok(answer) };
        let (mut predicted, answered) = (predicted.value()?, answered.value()?);
        json::map_at(&mut predicted, &[]).insert("metadata".into(), answered["metadata"].clone());
        if predicted == answered {
            return Ok(answer);
        }
        // The server's warnings are about fields that the old CRD lacks.
        api.take_warnings();
        let caveat = by_schema_only(&decision.target.id);
        Ok(Written::predicted(decision, &predicted)?.warning(local.warnings).warning([caveat]).warning(answer.warnings))
    }

    /// Gets the server's defaults and validation for an object of a new namespace, by a dry run in one that exists.
    /// `None` if that namespace has objections of its own.
    async fn elsewhere(&self, attempt: Try<'_>) -> Result<Option<Written>, Fault> {
        let Try { api, policy, decision, .. } = attempt;
        let (target, chosen) = (&decision.target, policy.namespace.name.as_str());
        let stand_in = if self.new_namespace(chosen).is_some() { "default" } else { chosen };
        let move_to = |object: &mut Value, namespace: Option<&str>| {
            json::map_at(object, &["metadata"]).insert("namespace".into(), namespace.into());
        };

        let mut object = decide::new_object(policy, target);
        move_to(&mut object, Some(stand_in));
        let at = Address { namespace: Some(stand_in), ..target.address() };
        let write = Write { validation: self.client.validation(decision), ..self.write_of(attempt) };
        // The stand-in's warnings are about its own policies.
        match api.apart().create(at, api::body(&object), write).await {
            Ok(live) => {
                let mut object = live.value()?;
                move_to(&mut object, target.id.namespace());
                let caveat = format!(
                    "objects of a namespace that does not exist yet are previewed under the admission rules of {stand_in:?}"
                );
                Ok(Some(Written::new(Some(Live::new(Arc::clone(&target.resource), &object)?)).warning([caveat])))
            }
            Err(fault) if fault.is_about_the_content() => Err(fault),
            Err(_) => Ok(None),
        }
    }
}

/// Fails if the namespace is known not to exist.
async fn require_namespace(api: &Api, name: &str) -> Result<(), Fault> {
    let resource = Discovery::new(api.connection.clone()).resolve("v1", "Namespace").await?;
    match api.get(Address { resource: &resource, namespace: None, name }).await {
        Ok(None) => Err(Fault::not_found(&resource, name)),
        _ => Ok(()),
    }
}

/// Whether the refusal may be the old CRD's. None has a say in the metadata.
fn is_by_the_schema(fault: &Fault) -> bool {
    let mut causes = fault.status().into_iter().flat_map(|status| &status.details.causes);
    fault.is_about_the_content() && !causes.any(|cause| cause.field.starts_with("metadata."))
}

fn by_schema_only(id: &ObjectId) -> String {
    format!(
        "{} objects are previewed by the incoming definition's schema: without admission, CEL rules, formats, \
         anyOf, oneOf and not",
        id.kind()
    )
}

/// Whether the refusal says that this account, class or role does not exist.
fn is_missed(created: &ObjectId, fault: &Fault) -> bool {
    let Some(status) = fault.status().filter(|status| matches!(status.code, 403 | 404)) else { return false };
    let message = status.message.to_lowercase();
    let names_it =
        message.split([' ', '"', ':']).any(|word| word == created.name()) || status.details.name == created.name();
    names_it
        && message.contains(&created.kind().to_lowercase())
        && (message.contains("not found") || message.contains("was found"))
}
