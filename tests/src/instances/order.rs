//! A component's templates roll one after another, and a topology's components start in its order.

use super::*;

const MEMBERS: &str = "replicas: 3, instances: [{name: a}, {name: b}, {name: c}]";

fn with_image(image: &str) -> Value {
    let mut definition = definition();
    definition["spec"]["runtime"]["containers"][0]["image"] = image.into();
    definition["spec"]["podManagementPolicy"] = "Parallel".into();
    definition
}

impl Site {
    fn running(cluster: &Value) -> Self {
        let site = Self::new();
        site.rk("apply", &[&with_image("db:1"), cluster]).succeeds();
        site.settle(true);
        site
    }

    /// The image of each Pod that is ready.
    fn ready_images(&self) -> Vec<Value> {
        let pods = self.all("pods").into_values().filter(is_ready);
        pods.map(|pod| pod["spec"]["containers"][0]["image"].clone()).collect()
    }

    /// Plays a slow kubelet, and tells how few Pods were ready at worst.
    fn fewest_ready(&self, work: impl FnOnce() + Send) -> usize {
        let mut fewest = usize::MAX;
        std::thread::scope(|scope| {
            let work = scope.spawn(work);
            while !work.is_finished() {
                std::thread::sleep(std::time::Duration::from_millis(300));
                fewest = fewest.min(self.ready_images().len());
                self.start_pods();
            }
        });
        fewest
    }
}

#[test]
fn a_run_that_is_killed_or_times_out_leaves_a_quorum_and_the_next_goes_on() {
    let (cluster, next) = (cluster(MEMBERS), with_image("db:2"));
    let (site, documents) = (Site::running(&cluster), [&next, &cluster]);
    site.rk("diff", &documents).exits(1).stdout_has("before the next: shop-db-a, then shop-db-b, then shop-db-c\n");
    let steps = site.rk("diff -o json", &documents).exits(1).json();
    assert_eq!(items(&steps).iter().map(|it| it["step"].clone()).collect::<Vec<_>>(), [1, 2, 3]);

    let switch = crate::support::KillSwitch::default();
    std::thread::scope(|scope| {
        let run = scope.spawn(|| site.rk("apply", &documents).kill_switch(&switch).run());
        eventually("a Pod is down", || site.ready_images().len() < 3);
        switch.pull();
        assert_ne!(run.join().unwrap().status, Some(0));
    });
    site.rk("apply --timeout=1s", &documents).fails().stderr_has("shop-db-a");
    site.settle(false);
    assert_eq!(site.ready_images(), ["db:1", "db:1"]);

    assert_eq!(site.fewest_ready(|| drop(site.rk("apply --wait=ready", &documents).succeeds())), 2);
    assert_eq!(site.ready_images(), ["db:2"; 3]);
    site.rk("apply", &documents).succeeds().stdout_never_matches("configured");
}

#[test]
fn as_many_templates_roll_at_once_as_the_component_allows() {
    let cluster = cluster(&format!("{MEMBERS}, instanceUpdateStrategy: {{rollingUpdate: {{maxUnavailable: 70%}}}}"));
    let (site, mut next) = (Site::running(&cluster), with_image("db:2"));
    site.rk("apply --timeout=1s", &[&next, &cluster]).fails().stderr_has("shop-db-a and shop-db-b, then shop-db-c");
    site.settle(false);
    assert_eq!(site.ready_images(), ["db:1"]);

    site.settle(true);
    next = with_image("db:3");
    next["spec"]["updateStrategy"] = "Serial".into();
    site.rk("diff", &[&next, &cluster]).exits(1).stdout_has("shop-db-a, then shop-db-b, then shop-db-c\n");
}

#[test]
fn an_undo_goes_back_one_template_after_another() {
    let good = cluster(MEMBERS);
    let bad = cluster("replicas: 3, instances: [{name: a}, {name: b}, {name: c, image: missing}]");
    let site = Site::new();
    site.rk("apply --server-side", &[&with_image("db:1"), &good]).succeeds();
    site.settle(true);
    let fewest = site.fewest_ready(|| {
        let run = site.rk("apply --server-side --wait=ready --atomic --timeout=8s", &[&with_image("db:2"), &bad]);
        run.fails().stderr_has("statefulset.apps/shop-db-a rolled back");
    });
    site.settle(true);
    assert_eq!((fewest, site.ready_images()), (2, vec![json!("db:1"); 3]));
    site.rk("diff --server-side", &[&with_image("db:1"), &good]).succeeds();
}

#[test]
fn under_a_wait_components_start_in_the_order_of_their_topology() {
    let topology = yaml(
        "{apiVersion: apps.kubeblocks.io/v1, kind: ClusterDefinition, metadata: {name: db}, spec: {topologies: [{name: all,
          components: [{name: front, compDef: db}, {name: meta, compDef: db}], orders: {provision: [meta, front]}}]}}",
    );
    let cluster =
        yaml("{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {clusterDef: db}}");
    let (site, documents) = (Site::new(), [&definition(), &topology, &cluster]);
    site.rk("apply --wait=ready --timeout=1s", &documents).fails();
    assert_eq!(site.all("statefulsets").into_keys().collect::<Vec<_>>(), ["shop-meta"]);
    site.with_kubelet(|| drop(site.rk("apply --wait=ready", &documents).succeeds()));
    assert_eq!(site.ready_images().len(), 2);
}

#[test]
fn components_roll_in_the_update_order_of_their_topology() {
    let topology = yaml(
        "{apiVersion: apps.kubeblocks.io/v1, kind: ClusterDefinition, metadata: {name: db}, spec: {topologies: [{name: all,
          components: [{name: front, compDef: db}, {name: meta, compDef: db}, {name: extra, compDef: db, template: true}],
          orders: {provision: [front, meta, extra], update: [meta, front, extra]}}]}}",
    );
    let mut cluster =
        yaml("{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {clusterDef: db}}");
    let (site, next) = (Site::new(), with_image("db:2"));
    site.rk("apply", &[&with_image("db:1"), &topology, &cluster]).succeeds();
    site.settle(true);
    site.rk("diff", &[&next, &topology, &cluster]).exits(1).stdout_has("the next: shop-meta, then shop-front\n");

    // A new component does not bring back the order of provisioning.
    cluster["spec"]["componentSpecs"] = json!([{"name": "extra"}]);
    let documents = [&next, &topology, &cluster];
    site.rk("apply --wait=ready --timeout=1s", &documents)
        .fails()
        .stderr_has("shop-meta, then shop-front, then shop-extra");
    site.settle(false);
    assert_eq!(site.ready_images(), ["db:1"]);
    assert!(is_ready(&site.all("pods")["shop-front-0"]));

    site.with_kubelet(|| drop(site.rk("apply --wait=ready", &documents).succeeds()));
    assert_eq!(site.ready_images(), ["db:2"; 3]);
}
