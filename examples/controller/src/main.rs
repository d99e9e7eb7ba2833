//! A controller that keeps one ConfigMap for each page of a `Site`, in the namespace of the current context.
//!
//! kube-runtime watches and schedules. rk-apply writes, and prunes from the inventory in the Site's status.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ApiResource, GroupVersionKind, Object, ObjectMeta, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Resource, ResourceExt};
use rk_apply::{Cluster, ConnectOptions, Manifest, ObjectId, Prune, Request, Strategy};
use serde::Deserialize;
use serde_json::{Value, json};

type Site = Object<Spec, Status>;

#[derive(Clone, Debug, Deserialize)]
struct Spec {
    pages: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Status {
    #[serde(default)]
    inventory: Vec<ObjectId>,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Failure {
    Kube(#[from] kube::Error),
    Input(#[from] rk_apply::InputError),
    Apply(#[from] rk_apply::Error),
}

struct Reconciler {
    cluster: Cluster,
    kind: ApiResource,
    sites: Api<Site>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    // A program that has a `kube::Client` already goes the other way, with `Cluster::from_client`.
    let cluster = Cluster::connect(&ConnectOptions::default()).await?;
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("controller.example.org", "v1", "Site"));
    let sites = Api::default_namespaced_with(cluster.client(), &kind);
    let controller = Controller::new_with(sites.clone(), watcher::Config::default(), kind.clone())
        .owns(Api::<ConfigMap>::default_namespaced(cluster.client()), watcher::Config::default());
    let retry = |_, _: &Failure, _| Action::requeue(Duration::from_secs(5));
    let mut results = Box::pin(controller.run(reconcile, retry, Arc::new(Reconciler { cluster, kind, sites })));
    while let Some(result) = results.next().await {
        if let Err(error) = result {
            eprintln!("error: {:#}", anyhow::Error::from(error));
        }
    }
    Ok(())
}

async fn reconcile(cached: Arc<Site>, reconciler: Arc<Reconciler>) -> Result<Action, Failure> {
    // The cache may lag behind the last inventory, and an object that is missing from that would never be pruned.
    let Some(site) = reconciler.sites.get_opt(&cached.name_any()).await? else { return Ok(Action::await_change()) };
    let pages = site.spec.pages.iter().map(|(name, text)| Manifest::from_object(&reconciler.page(&site, name, text)));
    let inventory = site.status.iter().flat_map(|status| status.inventory.clone());
    let request = Request::new(pages.collect::<Result<_, _>>()?)
        .strategy(Strategy::server_side("site-controller").force_conflicts(true))
        .prune(Prune::listed(inventory).dissolving());

    let plan = reconciler.cluster.plan(request).await?;
    // Stored before the writes, so that a crash leaves no object behind that nobody knows of.
    reconciler.set_status(&site, json!({"inventory": plan.inventory()})).await?;
    match reconciler.cluster.execute(plan, |_| ()).await.into_result() {
        Ok(report) => reconciler.set_status(&site, json!({"inventory": report.inventory(), "error": null})).await?,
        Err(error) if error.is_transient() => return Err(error.into()),
        Err(error) => reconciler.set_status(&site, json!({"error": error.to_string()})).await?,
    }
    // What no watch sees may change too, such as a quota that made the last run fail.
    Ok(Action::requeue(Duration::from_secs(300)))
}

impl Reconciler {
    fn page(&self, site: &Site, name: &str, text: &str) -> ConfigMap {
        let metadata = ObjectMeta {
            name: Some(format!("{}-{name}", site.name_any())),
            owner_references: Some(Vec::from_iter(site.controller_owner_ref(&self.kind))),
            ..ObjectMeta::default()
        };
        ConfigMap { metadata, data: Some([("index.html".into(), text.into())].into()), ..ConfigMap::default() }
    }

    async fn set_status(&self, site: &Site, status: Value) -> Result<(), kube::Error> {
        let patch = Patch::Merge(json!({"status": status}));
        self.sites.patch_status(&site.name_any(), &PatchParams::default(), &patch).await.map(drop)
    }
}
