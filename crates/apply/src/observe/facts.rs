//! Answers the questions that decisions ask.

use rk_client::api::{Address, Fault, Filter};
use rk_client::discovery::{DiscoveryError, Resource};
use rk_schemas::Schema;
use serde_json::Value;

use super::Observer;
use crate::admission::{GROUP, Mutator, POLICY, WEBHOOKS};
use crate::snapshot::{Answer, Autoscalers, Question};

impl Observer {
    pub(super) async fn answer(&self, question: Question) -> Answer {
        // A warning about these kinds is not about the user's objects.
        let quiet = self.apart();
        match question {
            Question::Schema(resource) => {
                let schema = quiet.published_schema(&resource).await;
                Answer::Schema(resource, schema)
            }
            Question::Autoscalers(namespace) => {
                let autoscalers = match quiet.scale_targets(&namespace).await {
                    Ok(references) => Autoscalers::Listed(references),
                    Err(fault) if fault.is_unserved() => Autoscalers::Listed(Vec::new()),
                    Err(fault) => {
                        Autoscalers::Unlisted { is_forbidden: fault.code() == Some(403), why: fault.to_string() }
                    }
                };
                Answer::Autoscalers(namespace, autoscalers)
            }
            Question::Mutators => Answer::Mutators(quiet.mutators().await.ok()),
            Question::Labels(namespace) => {
                let labels = quiet.labels(&namespace).await;
                Answer::Labels(namespace, labels)
            }
        }
    }

    async fn published_schema(&self, resource: &Resource) -> Result<Option<Schema>, DiscoveryError> {
        if !self.reads_schemas {
            return Ok(None);
        }
        match self.discovery.cluster_schema(resource).await {
            Ok(schema) => Ok((!schema.is_unknown()).then_some(schema)),
            // The cluster publishes none to this user, and every run merges alike.
            Err(DiscoveryError::Unreadable { status: 403, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn scale_targets(&self, namespace: &str) -> Result<Vec<Value>, Fault> {
        let resource = self.discovery.resolve("autoscaling/v2", "HorizontalPodAutoscaler").await?;
        let autoscalers = self.api.list(&Filter::all(&resource, Some(namespace))).await?.items;
        autoscalers.iter().map(|live| Ok(live.value()?["spec"]["scaleTargetRef"].clone())).collect()
    }

    async fn mutators(&self) -> Result<Vec<Mutator>, Fault> {
        let webhooks = async {
            let resource = self.discovery.resolve(&format!("{GROUP}/v1"), WEBHOOKS).await?;
            Ok(self.api.list(&Filter::all(&resource, None)).await?.items)
        };
        let policies = async {
            match self.discovery.preferred(GROUP, POLICY).await {
                Ok(resource) => Ok(self.api.list(&Filter::all(&resource, None)).await?.items),
                Err(DiscoveryError::NotServed { .. }) => Ok(Vec::new()),
                Err(error) => Err(Fault::from(error)),
            }
        };
        let (webhooks, policies) = futures::try_join!(webhooks, policies)?;
        let mut mutators = Vec::new();
        for live in webhooks.iter().chain(&policies) {
            mutators.extend(Mutator::all_in(&live.without_managed_fields()?));
        }
        Ok(mutators)
    }

    async fn labels(&self, name: &str) -> Option<Value> {
        let resource = self.discovery.resolve("v1", "Namespace").await.ok()?;
        let namespace = self.api.get(Address { resource: &resource, namespace: None, name }).await.ok()??;
        Some(namespace.metadata().ok()?["labels"].clone())
    }
}
