//! What each field does.

use super::*;

fn own_variables(container: &Value) -> Value {
    let variables = container["env"].as_array().unwrap().iter();
    variables.skip_while(|it| it["name"].as_str().unwrap().starts_with("KB_")).cloned().collect()
}

#[test]
fn labels_and_annotations_merge_by_key_through_every_layer() {
    let template = "{name: t, labels: {d: t, app.kubernetes.io/instance: other}, annotations: {note: ''}}";
    let mut documents = Documents::with_component(&format!("labels: {{c: comp, d: comp}}, instances: [{template}]"))
        .defined("labels: {a: def, b: def}, annotations: {note: def}");
    add(
        &mut documents.cluster["metadata"],
        "labels: {b: cluster, c: cluster, helm.sh/chart: x-1, app.kubernetes.io/managed-by: Helm}",
    );
    let expected = "{annotations: {note: ''}, labels: {a: def, b: cluster, c: comp, d: t, app.kubernetes.io/instance: shop,
        app.kubernetes.io/managed-by: rk, apps.kubeblocks.io/component-name: db, apps.kubeblocks.io/instance-template: t}}";
    assert_eq!(documents.set("shop-db-t")["template"]["metadata"], yaml(expected));
    assert_eq!(documents.warnings(), ["app.kubernetes.io/instance is a system key, and cannot be overridden"]);
}

#[test]
fn image_and_resources_are_the_first_containers() {
    let documents = Documents::with_component(
        "replicas: 2, resources: {limits: {cpu: 3}}, instances: [{name: t, image: 'db:2', resources: {limits: {memory: 9Gi}}}]",
    )
    .clustered("resources: {cpu: 2, memory: 2Gi}");
    let containers = |name| documents.pod(name)["containers"].as_array().unwrap().clone();
    assert_eq!(each(&containers("shop-db-t"), "/image"), yaml("['db:2', 'side:1']"));
    assert_eq!(each(&containers("shop-db"), "/resources/limits"), yaml("[{cpu: 3, memory: 2Gi}, null]"));
    let expected = "[{limits: {cpu: 3, memory: 9Gi}, requests: {cpu: 2, memory: 2Gi}}, null]";
    assert_eq!(each(&containers("shop-db-t"), "/resources"), yaml(expected));
    assert!(documents.warnings()[0].ends_with("stored data may not suit another version"));
}

#[test]
fn scheduling_replaces_merges_or_appends() {
    let documents = Documents::with_component(
        "schedulingPolicy: {nodeSelector: {zone: b}, topologySpreadConstraints: [{topologyKey: a}], schedulerName: comp},
         instances: [{name: t, schedulingPolicy: {
           nodeName: big, schedulerName: own, nodeSelector: {size: xl}, affinity: {podAffinity: {}},
           topologySpreadConstraints: [{topologyKey: b}],
           tolerations: [{key: k, value: v, operator: Equal}, {key: k, value: v, tolerationSeconds: 0}]}}]",
    )
    .clustered("schedulingPolicy: {nodeSelector: {zone: a, disk: ssd}, affinity: {nodeAffinity: {}}, tolerations: [{key: k, value: v}]}");
    let mut pod = documents.pod("shop-db-t");
    pod.as_object_mut().unwrap().remove("containers");
    let expected = "{nodeName: big, schedulerName: own, nodeSelector: {zone: b, disk: ssd, size: xl}, affinity: {podAffinity: {}},
        topologySpreadConstraints: [{topologyKey: b}], tolerations: [{key: k, value: v}, {key: k, value: v, tolerationSeconds: 0}]}";
    assert_eq!(pod, yaml(expected));
}

#[test]
fn the_short_form_of_affinity_is_spelt_out() {
    let documents = Documents::with_component("replicas: 1")
        .clustered("affinity: {podAntiAffinity: Required, topologyKeys: [zone], nodeLabels: {disk: 'ssd,nvme'}}");
    let (pod, required) = (documents.pod("shop-db"), "requiredDuringSchedulingIgnoredDuringExecution");
    assert_eq!(pod["affinity"]["podAntiAffinity"][required][0]["topologyKey"], "zone");
    let nodes = &pod["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"][0]["matchExpressions"];
    assert_eq!(*nodes, yaml("[{key: disk, operator: In, values: [ssd, nvme]}]"));
    assert_eq!(pod["topologySpreadConstraints"][0]["whenUnsatisfiable"], "DoNotSchedule");
}

#[test]
fn variables_are_replaced_whole_and_follow_the_systems() {
    let secret = "{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}";
    let documents = Documents::with_component(&format!(
        "env: [{{name: A, value: comp}}], instances: [{{name: t, env: [{{name: B}}, {secret}, {{name: KB_POD_NAME, value: x}}]}}]"
    ))
    .defined("vars: [{name: V, value: v}, {name: W, valueFrom: {serviceVarRef: {name: x, optional: true}}}]");
    let containers = documents.pod("shop-db-t")["containers"].take();
    assert_eq!(own_variables(&containers[0]), yaml(&format!("[{{name: V, value: v}}, {secret}, {{name: B}}]")));
    assert_eq!(own_variables(&containers[1]), yaml("[{name: V, value: v}, {name: A, value: comp}]"));
    assert_eq!(documents.warnings().len(), 2);

    // As the kubelet expands them: each sees those before it.
    let mut known: Vec<(&str, String)> = Vec::new();
    for variable in containers[0]["env"].as_array().unwrap() {
        let field = variable["valueFrom"]["fieldRef"]["fieldPath"].as_str().map(|path| format!("<{path}>"));
        let value = field.unwrap_or(variable["value"].as_str().unwrap_or_default().into());
        let value = known.iter().fold(value, |value, (name, known)| value.replace(&format!("$({name})"), known));
        known.push((variable["name"].as_str().unwrap(), value));
    }
    assert!(known.contains(&("KB_POD_FQDN", "<metadata.name>.shop-db-headless.<metadata.namespace>.svc".into())));
}

#[test]
fn a_clusters_settings_reach_every_component() {
    let mut documents = Documents::with_component("replicas: 2, instances: [{name: t, runtimeClassName: own}]")
        .clustered("env: [{name: B, value: spec}], runtimeClassName: shared, storage: {size: 1Gi}, volumeClaimTemplates: [{name: log}]");
    add(&mut documents.cluster["metadata"], r#"annotations: {kubeblocks.io/extra-env: '{"A": "a", "B": "b"}'}"#);
    let variables = own_variables(&documents.pod("shop-db")["containers"][1]);
    assert_eq!(variables, yaml("[{name: A, value: a}, {name: B, value: spec}]"));
    assert_eq!(each(&documents.all("StatefulSet"), "/spec/template/spec/runtimeClassName"), yaml("[shared, own]"));
    let claims = documents.set("shop-db-t")["volumeClaimTemplates"].take();
    assert_eq!(each(claims.as_array().unwrap(), "/spec/resources/requests/storage"), yaml("[1Gi, null]"));
}

#[test]
fn volumes_mounts_and_claims_go_by_name() {
    let documents = Documents::with_component(
        "volumes: [{name: conf, emptyDir: {}}], volumeClaimTemplates: [{name: data, spec: {storageClassName: slow}}],
         instances: [{name: t, volumes: [{name: conf, secret: {secretName: s}}, {name: data, emptyDir: {}}],
           volumeMounts: [{name: log, mountPath: /log}, {name: conf, mountPath: /new}],
           volumeClaimTemplates: [{name: log}, {name: data, spec: {volumeMode: Block}}]}]",
    )
    .defined(
        "runtime: {containers: [{name: db, image: db, volumeMounts: [{name: conf, mountPath: /a}, {name: tmp, mountPath: /t},
           {name: conf, mountPath: /b}]}]}",
    );
    let set = documents.set("shop-db-t");
    let pod = &set["template"]["spec"];
    assert_eq!(pod["volumes"], yaml("[{name: conf, secret: {secretName: s}}, {name: tmp, emptyDir: {}}]"));
    assert_eq!(each(pod["containers"][0]["volumeMounts"].as_array().unwrap(), "/mountPath"), yaml("[/new, /t, /log]"));
    let claims = "[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], volumeMode: Block}},
                   {metadata: {name: log}, spec: {accessModes: [ReadWriteOnce]}}]";
    assert_eq!(set["volumeClaimTemplates"], yaml(claims));
    assert_eq!(documents.warnings().len(), 2);
}

#[test]
fn services_are_declared_chosen_or_for_each_pod() {
    let services = Documents::with_component(
        "replicas: 2, instances: [{name: t}], services: [{name: own, serviceType: NodePort, podService: true}]",
    )
    .defined("services: [{name: main}, {name: own, serviceName: pod, disableAutoProvision: true}, {name: idle, serviceName: x, disableAutoProvision: true}]")
    .clustered("services: [{name: front, serviceName: front, componentSelector: db}]")
    .all("Service");
    assert_eq!(
        each(&services, "/metadata/name"),
        yaml("[shop-db-headless, shop-db, shop-db-pod-0, shop-db-pod-t-0, shop-front]")
    );
    assert_eq!(each(&services, "/spec/type"), yaml("[null, null, NodePort, NodePort, null]"));
    assert_eq!(services[3]["spec"]["selector"]["statefulset.kubernetes.io/pod-name"], "shop-db-t-0");
    assert_eq!(services[4]["spec"]["selector"], services[0]["spec"]["selector"]);
}

#[test]
fn ordinals_updates_and_stopping_span_the_stateful_sets() {
    let sets = |settings: &str| {
        Documents::with_component(&format!("replicas: 4, instances: [{{name: t, replicas: 2}}], {settings}"))
            .all("StatefulSet")
    };
    assert_eq!(each(&sets("offlineInstances: [shop-db-t-0, shop-db-2]"), "/spec/ordinals/start"), yaml("[null, 1]"));
    assert_eq!(each(&sets("stop: true"), "/spec/replicas"), yaml("[0, 0]"));
    for (strategy, partitions) in [("{partition: 3}", "[1, 0]"), ("{rollingUpdate: {replicas: 1%}}", "[2, 1]")] {
        let sets = sets(&format!("instanceUpdateStrategy: {strategy}"));
        assert_eq!(each(&sets, "/spec/updateStrategy/rollingUpdate/partition"), yaml(partitions));
    }
    let chosen =
        Documents::with_component("replicas: 2, instances: [{name: t, replicas: 2, ordinals: {discrete: [5, 4]}}]");
    assert_eq!(chosen.set("shop-db-t")["ordinals"]["start"], 4);
}
