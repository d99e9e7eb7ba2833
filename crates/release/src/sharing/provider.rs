//! What a provider's revision has to give, and whether that fits a consumer.

use std::collections::BTreeSet;

use rk_apply::{Cluster, Manifest};
use rk_template::{Constraint, Version};
use serde_json::{Value, json};

use super::declaration::{Image, Needs};
use super::offer::Offer;
use super::public_values;
use super::workload::Workload;
use crate::error::Result;
use crate::id::ReleaseId;
use crate::manifest;
use crate::record::{Record, Status};
use crate::store::History;

#[derive(Clone)]
pub(super) struct Provider {
    pub(super) release: ReleaseId,
    pub(super) chart: String,
    pub(super) version: String,
    pub(super) images: BTreeSet<String>,
    /// The one that apps are pointed at comes first.
    pub(super) services: Vec<Service>,
    /// The shortest name first.
    pub(super) secrets: Vec<String>,
    /// Computed.
    pub(super) values: Value,
    pub(super) record: Record,
    /// A later revision has failed or is pending.
    pub(super) is_unsettled: bool,
    workloads: Vec<Workload>,
}

#[derive(Clone)]
pub(super) struct Service {
    name: String,
    host: String,
    ports: Vec<(String, u64)>,
    is_headless: bool,
    selector: Value,
}

impl Provider {
    /// The deployed revision of an offer's release; or why there is none.
    pub(super) async fn behind(cluster: &Cluster, offer: &Offer) -> Result<Result<Self, String>> {
        let mut history = History::read(cluster, &offer.provider()).await?;
        let revisions = history.revisions();
        // A run that is killed between superseding one revision and finishing the next leaves neither deployed.
        let is_between = revisions.latest().is_some_and(|latest| {
            matches!(latest.abandoned.unwrap_or(latest.status), Status::PendingUpgrade | Status::PendingRollback)
        });
        let deployed = match revisions.deployed() {
            None if is_between && offer.is_made => history.last_that_worked().await,
            deployed => deployed,
        };
        let revision = match (revisions.latest().map(|latest| latest.status), deployed) {
            (None, _) => return Ok(Err("its release is gone".into())),
            (Some(status @ Status::Uninstalling), _) | (Some(status), None) => {
                return Ok(Err(format!("it is {status}, and not deployed")));
            }
            (_, Some(deployed)) => deployed,
        };
        let record = history.record(revision).await?;
        if !offer.is_for(&record) {
            return Ok(Err("the release that was shared is gone, and this one of the same name is not shared".into()));
        }
        let is_unsettled = revisions.latest().is_some_and(|latest| latest.number != revision);
        Ok(Ok(Self { is_unsettled, ..Self::of(history.release(), &record)? }))
    }

    pub(super) fn of(release: &ReleaseId, record: &Record) -> Result<Self> {
        let objects: Vec<_> = manifest::readable_objects(record.manifest()).collect();
        let of_kind =
            |kind: &'static str| objects.iter().filter(move |it| (it.api_version(), it.kind()) == ("v1", kind));
        let mut services: Vec<_> = of_kind("Service").filter_map(|it| Service::of(it, record.namespace())).collect();
        services.sort_by_key(|it| (it.name.ends_with("metrics"), it.is_headless, it.name.len(), it.name.clone()));
        let at_home =
            of_kind("Secret").filter(|it| it.namespace().is_none_or(|namespace| namespace == record.namespace()));
        let mut secrets: Vec<_> = at_home.filter_map(Manifest::name).map(str::to_owned).collect();
        secrets.sort_by_key(|name| (name.len(), name.clone()));
        let mut images = BTreeSet::new();
        objects.iter().for_each(|object| collect_images(object.value(), &mut images));

        let [chart, version] =
            ["name", "version"].map(|key| record.chart_metadata()[key].as_str().unwrap_or_default().to_owned());
        Ok(Self {
            release: release.clone(),
            chart,
            version,
            images,
            services,
            secrets,
            values: record.values_with_stand_ins()?,
            record: record.clone(),
            is_unsettled: false,
            workloads: objects.iter().filter_map(Workload::of).collect(),
        })
    }

    /// Puts the Services of read-only replicas last, for an app whose account is made where it connects.
    pub(super) fn prefer_primary(&mut self) {
        let workloads = &self.workloads;
        self.services.sort_by_key(|service| {
            let mut behind = workloads.iter().filter(|it| it.is_selected_by(&service.selector));
            behind.any(Workload::is_replica)
        });
    }

    /// Its workloads, in the order of the Services that lead to them.
    pub(super) fn servers(&self) -> Vec<&Workload> {
        let mut servers: Vec<_> = self.workloads.iter().collect();
        servers
            .sort_by_key(|it| self.services.iter().take_while(|service| !it.is_selected_by(&service.selector)).count());
        servers
    }

    /// Why a consumer cannot use it, if so.
    pub(super) fn mismatch(&self, needs: Needs<'_>) -> Option<String> {
        if self.chart != needs.chart {
            return Some(format!("its chart is {}, and not {}", self.chart, needs.chart));
        }
        if !needs.range.is_empty() && !is_in(&self.version, needs.range) {
            return Some(format!("its chart's version {} is not in {}", self.version, needs.range));
        }
        let no_service = || self.services.is_empty().then(|| "it exposes no Service".to_owned());
        needs.declaration.images.iter().find_map(|image| self.mismatch_of_image(image)).or_else(no_service)
    }

    fn mismatch_of_image(&self, wanted: &Image) -> Option<String> {
        let runs: Vec<_> = self.images.iter().filter(|image| is_from(split(image).0, &wanted.repository)).collect();
        if runs.is_empty() {
            return Some(format!("it runs no image of {}", wanted.repository));
        }
        let range = wanted.version.as_ref()?;
        // What follows the number in a tag is nearly always a flavour, as in 11.4.3-debian-12-r0.
        let outside = runs
            .into_iter()
            .find(|image| !is_in(split(image).1.split(['-', '_']).next().unwrap_or_default(), range))?;
        Some(format!("its image {outside} is not in {range}"))
    }

    /// Each `HOST:PORT`, first the one that apps are pointed at.
    pub(super) fn addresses(&self) -> impl Iterator<Item = String> {
        self.services.iter().flat_map(|it| it.ports.iter().map(|(_, port)| format!("{}:{port}", it.host)))
    }

    /// What templates see as `.Shared`, where the app knows its Secrets as `secrets`.
    pub(super) fn described(&self, secrets: &[String]) -> Value {
        let services: Vec<_> = self.services.iter().map(Service::described).collect();
        let first = services.first().cloned().unwrap_or_default();
        let mut shared = json!({
            "Host": first["Host"],
            "Port": first["Port"],
            "Ports": first["Ports"],
            "Services": services,
            "Secrets": secrets,
            "Release": self.release.name,
            "Namespace": self.release.namespace,
            "Version": self.version,
            "Values": public_values::of(&self.record, &self.values),
        });
        if let Some(server) = self.servers().first() {
            shared["Image"] = server.pod()["containers"][0]["image"].clone();
        }
        // Without a Secret the field is missing, so that a template that needs it fails.
        if let Some(secret) = secrets.first() {
            shared["Secret"] = secret.as_str().into();
        }
        shared
    }
}

impl Service {
    fn of(object: &Manifest, namespace: &str) -> Option<Self> {
        let (name, spec) = (object.name()?, &object.value()["spec"]);
        let port = |port: &Value| Some((port["name"].as_str().unwrap_or_default().to_owned(), port["port"].as_u64()?));
        let ports: Vec<_> = spec["ports"].as_array()?.iter().filter_map(port).collect();
        let host = format!("{name}.{}.svc", object.namespace().unwrap_or(namespace));
        let (is_headless, selector) = (spec["clusterIP"] == "None", spec["selector"].clone());
        (!ports.is_empty()).then(|| Self { name: name.into(), host, ports, is_headless, selector })
    }

    fn described(&self) -> Value {
        let named = self.ports.iter().filter(|(name, _)| !name.is_empty()).cloned();
        let port = self.ports.first().map(|(_, number)| number);
        json!({"Name": self.name, "Host": self.host, "Port": port, "Ports": Value::from_iter(named)})
    }
}

fn is_in(version: &str, range: &str) -> bool {
    range
        .parse::<Constraint>()
        .is_ok_and(|range| version.parse::<Version>().is_ok_and(|version| range.matches(&version)))
}

fn collect_images(value: &Value, images: &mut BTreeSet<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        match (key.as_str(), inner) {
            ("containers" | "initContainers", Value::Array(containers)) => {
                images.extend(containers.iter().filter_map(|it| it["image"].as_str()).map(str::to_owned));
            }
            _ => collect_images(inner, images),
        }
    }
}

/// The repository and the tag.
fn split(image: &str) -> (&str, &str) {
    let image = image.split('@').next().unwrap_or_default();
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""))
}

/// A repository that is given without a registry is that in any, so that mirrors fit.
fn is_from(repository: &str, wanted: &str) -> bool {
    fn parts(repository: &str) -> (Option<&str>, &str) {
        let hosted = repository.split_once('/').filter(|(host, _)| host.contains(['.', ':']) || *host == "localhost");
        let (host, path) = hosted.map_or((None, repository), |(host, path)| (Some(host), path));
        (host, path.strip_prefix("library/").unwrap_or(path))
    }
    let ((host, path), (wanted_host, wanted_path)) = (parts(repository), parts(wanted));
    path == wanted_path && wanted_host.is_none_or(|wanted| wanted == host.unwrap_or("docker.io"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_known_by_its_path_and_by_its_registry_if_one_is_asked_for() {
        for (image, wanted, tag) in [
            ("example/mq:3.9", "example/mq", Some("3.9")),
            ("mirror.test:5000/example/mq:3.9@sha256:ab", "example/mq", Some("3.9")),
            ("mirror.test:5000/example/mq", "example/mq", Some("")),
            ("docker.io/library/redis:7", "redis", Some("7")),
            ("redis:7", "docker.io/library/redis", Some("7")),
            ("other/redis:7", "redis", None),
            ("mirror.test/example/mq:3", "quay.test/example/mq", None),
        ] {
            assert_eq!(is_from(split(image).0, wanted).then_some(split(image).1), tag, "{image} for {wanted}");
        }
    }
}
