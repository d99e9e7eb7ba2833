//! What published add-ons use: releases, topologies, variables, files and accounts.

use super::*;

fn document(kind: &str, name: &str, spec: &str) -> Value {
    yaml(&format!("{{apiVersion: apps.kubeblocks.io/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}"))
}

fn definition(name: &str, fields: &str) -> Value {
    let mut definition = document("ComponentDefinition", name, "runtime: {containers: [{name: db, image: own}]}");
    add(&mut definition["spec"], fields);
    definition
}

fn config_map(name: &str, data: &str) -> Value {
    yaml(&format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}"))
}

fn render(add_on: &[Value], cluster: &str) -> Result<Rendered, Error> {
    rk_instances::render(add_on.iter().chain([&document("Cluster", "shop", cluster)]), Some("here"))
}

fn object<'r>(rendered: &'r Rendered, kind: &str, name: &str) -> &'r Value {
    rendered.clusters()[0].objects().iter().find(|it| it.kind() == kind && it.name() == name).expect(name).value()
}

fn pod<'r>(rendered: &'r Rendered, name: &str) -> &'r Value {
    &object(rendered, "StatefulSet", name)["spec"]["template"]["spec"]
}

/// The first container's variables, without the system's.
fn variables(rendered: &Rendered, name: &str) -> Value {
    let container = &pod(rendered, name)["containers"][0];
    let source = container["envFrom"][0]["configMapRef"]["name"].as_str();
    let mut all = source.map_or(json!({}), |name| object(rendered, "ConfigMap", name)["data"].clone());
    for entry in
        container["env"].as_array().unwrap().iter().filter(|it| !it["name"].as_str().unwrap().starts_with("KB_"))
    {
        all[entry["name"].as_str().unwrap()] =
            entry.get("value").unwrap_or(&entry["valueFrom"]["secretKeyRef"]).clone();
    }
    all
}

#[test]
fn the_latest_release_that_fits_is_taken() {
    let bare = "runtime: {containers: [{name: db}]}";
    let table = "compatibilityRules: [{compDefs: [^db-8], releases: [a, b]}, {compDefs: [db-9], releases: [c]}], releases: [
        {name: a, serviceVersion: 8.9.0, images: {db: 'db:8.9'}}, {name: b, serviceVersion: 8.10.0, images: {db: 'db:8.10'}},
        {name: c, serviceVersion: 9.0.0, images: {db: 'db:9'}}]";
    let add_on = [
        definition("db-8-1.0.9", &format!("{bare}, minReadySeconds: 9")),
        definition("db-8-1.0.10", &format!("{bare}, minReadySeconds: 10")),
        definition("db-9-1.0.0", "serviceVersion: 8.0.0"),
        document("ComponentVersion", "db", table),
    ];
    let with = |settings: &str| render(&add_on, &format!("componentSpecs: [{{name: db, {settings}}}]"));
    for (settings, set, image) in [
        ("componentDef: db", "shop-db", "db:9"),
        ("componentDef: '^db-8-.*$'", "shop-db", "db:8.10"),
        ("componentDef: db, serviceVersion: 8.9.0", "shop-db", "db:8.9"),
        ("componentDef: db-8, instances: [{name: old, serviceVersion: 8.9.0}]", "shop-db-old", "db:8.9"),
        ("componentDef: db-8, instances: [{name: new, compDef: db-9}]", "shop-db-new", "db:9"),
        ("componentDef: db-9-1.0.0", "shop-db", "own"),
    ] {
        assert_eq!(pod(&with(settings).unwrap(), set)["containers"][0]["image"], image, "{settings}");
    }
    assert_eq!(object(&with("componentDef: db-8").unwrap(), "StatefulSet", "shop-db")["spec"]["minReadySeconds"], 10);
    assert!(
        with("componentDef: db, serviceVersion: 7.0.0").unwrap_err().to_string().contains("no serviceVersion 7.0.0")
    );
}

#[test]
fn a_topology_gives_the_components_and_their_order() {
    let topologies = "topologies: [{name: one, components: [{name: all, compDef: db}]}, {name: many, default: true,
        components: [{name: front, compDef: db}, {name: meta, compDef: db}, {name: data, compDef: db, template: true}],
        orders: {provision: [meta, data, front]}}]";
    let add_on = [definition("db-1", ""), document("ClusterDefinition", "db", topologies)];
    let sets = |cluster: &str| {
        let rendered = render(&add_on, cluster).map_err(|error| error.to_string())?;
        let sets = rendered.clusters()[0].objects().iter().filter(|it| it.kind() == "StatefulSet");
        Ok::<_, String>(sets.map(|it| it.name()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(sets("clusterDef: db, topology: one").unwrap(), "shop-all");
    let listed = "clusterDef: db, componentSpecs: [{name: front}, {name: data-a}]";
    assert_eq!(sets(listed).unwrap(), "shop-meta shop-data-a shop-front");
    assert!(sets("clusterDef: db, topology: few").unwrap_err().contains("has no topology \"few\""));
    assert!(sets("clusterDef: db, componentSpecs: [{name: x}]").unwrap_err().contains("has no component \"x\""));
    assert!(sets("clusterDef: other").unwrap_err().contains("is missing from the input"));
}

#[test]
fn variables_come_from_the_cluster_and_its_components() {
    let vars = r"systemAccounts: [{name: root, initAccount: true}], vars: [
        {name: URL, value: 'http://$(HOST):$(PORT)/$(LATER)'},
        {name: LATER, value: x},
        {name: HOST, valueFrom: {serviceVarRef: {compDef: meta, name: api, host: Required}}, expression: '{{ .HOST }}.{{ .NS }}'},
        {name: PORT, valueFrom: {serviceVarRef: {compDef: meta, name: api, port: {name: http}}}},
        {name: NS, valueFrom: {clusterVarRef: {namespace: Required}}},
        {name: PEERS, valueFrom: {componentVarRef: {podFQDNs: Required}}},
        {name: QUORUM, valueFrom: {componentVarRef: {replicas: Required}}, expression: '{{ add1 (div .QUORUM 2) }}'},
        {name: ALL, valueFrom: {componentVarRef: {compDef: '.*', podNames: Required, multipleClusterObjectOption: {strategy: combined}}}},
        {name: EACH, valueFrom: {componentVarRef: {compDef: '.*', componentName: Required, multipleClusterObjectOption: {strategy: individual}}}},
        {name: MEMORY, valueFrom: {resourceVarRef: {memoryLimit: Required}}},
        {name: PASSWORD, valueFrom: {credentialVarRef: {name: root, password: Required}}},
        {name: ABSENT, valueFrom: {serviceVarRef: {compDef: cache, optional: true, host: Required}}}]";
    let meta = definition("meta", "services: [{name: api, serviceName: rpc, spec: {ports: [{name: http, port: 80}]}}]");
    let add_on = [definition("db", vars), meta];
    let with = |replicas: u32| {
        let db = format!("replicas: {replicas}, instances: [{{name: t}}], resources: {{limits: {{memory: 1Gi}}}}");
        render(
            &add_on,
            &format!("componentSpecs: [{{name: db, componentDef: db, {db}}}, {{name: m, componentDef: meta}}]"),
        )
        .unwrap()
    };
    let rendered = with(2);
    let expected =
        "{URL: 'http://$(HOST):$(PORT)/x', LATER: x, HOST: shop-m-rpc.here, PORT: '80', NS: here, QUORUM: '2',
        PEERS: 'shop-db-0.shop-db-headless.here.svc.cluster.local,shop-db-t-0.shop-db-headless.here.svc.cluster.local',
        ALL: 'db:shop-db-0,shop-db-t-0,m:shop-m-0', EACH: '', EACH_DB: shop-db, EACH_M: shop-m, MEMORY: '1073741824',
        PASSWORD: {name: shop-db-account-root, key: password}}";
    assert_eq!(variables(&rendered, "shop-db-t"), yaml(expected));
    assert_eq!(rendered.clusters()[0].generated_secrets().collect::<Vec<_>>(), ["shop-db-account-root"]);
    assert!(rendered.warnings()[0].to_string().ends_with("are not set: ABSENT"));
    assert_eq!(pod(&with(5), "shop-db-t"), pod(&rendered, "shop-db-t"), "scaling must recreate no Pod");
}

#[test]
fn files_are_rendered_and_only_what_is_used_is_applied() {
    let fields = "vars: [{name: NAME, valueFrom: {componentVarRef: {componentName: Required}}}],
        runtime: {containers: [{name: db, image: db, envFrom: [{configMapRef: {name: used}}]}], volumes: [{name: conf, emptyDir: {}}]},
        configs: [{name: conf, template: conf, volumeName: conf, restartOnFileChange: true, variables: [{name: mode, defaultValue: a}]}],
        scripts: [{name: run, template: run, volumeName: run, defaultMode: 365}]";
    let mut add_on = vec![
        definition("db", fields),
        config_map("conf", "db.conf: '{{ .NAME | upper }} {{ .mode }}'"),
        config_map("run", "run.sh: exec db"),
        config_map("used", ""),
        config_map("dashboard", ""),
    ];
    add_on.iter_mut().for_each(|it| it["metadata"]["labels"] = json!({"helm.sh/chart": "db-1"}));
    add_on.push(config_map("mine", ""));
    let with = |settings: &str| {
        render(&add_on, &format!("componentSpecs: [{{name: db, componentDef: db, {settings}}}]")).unwrap()
    };
    let (plain, other) = (with(""), with("configs: [{name: conf, variables: {mode: b}}]"));
    assert_eq!(object(&plain, "ConfigMap", "shop-db-conf")["data"]["db.conf"], "SHOP-DB a");
    assert_eq!(object(&other, "ConfigMap", "shop-db-conf")["data"]["db.conf"], "SHOP-DB b");
    let volumes = "[{name: conf, configMap: {name: shop-db-conf, defaultMode: 292}}, {name: run, configMap: {name: shop-db-run, defaultMode: 365}}]";
    assert_eq!(pod(&plain, "shop-db")["volumes"], yaml(volumes));
    assert_eq!(plain.others(), [3, 5]);
    let metadata = |it: &Rendered| object(it, "StatefulSet", "shop-db")["spec"]["template"]["metadata"].clone();
    assert_ne!(metadata(&plain), metadata(&other), "this file's change must restart the Pods");
}

#[test]
fn a_file_can_be_sized_after_its_pod() {
    let template = r#"a: '{{ $db := getContainerByName $.podSpec.containers "db" }}{{ getContainerCPU $db }} {{ getContainerMemory $db }}
        {{ getComponentPVCSizeByName $.component "data" }} {{ (index $.cluster.spec.componentSpecs 0).componentDef }}'"#;
    let add_on =
        [definition("db-1", "configs: [{name: c, template: c, externalManaged: true}]"), config_map("c", template)];
    let cluster = "componentSpecs: [{name: db, componentDef: db, resources: {limits: {cpu: 1.5, memory: 1Ki}},
        volumeClaimTemplates: [{name: data, spec: {resources: {requests: {storage: 2Ki}}}}]}]";
    assert_eq!(object(&render(&add_on, cluster).unwrap(), "ConfigMap", "shop-db-c")["data"]["a"], "2 1024 2048 db-1");
}

#[test]
fn what_the_user_supplies_leaves_the_pod_as_it_is_without_the_declaration() {
    let declared = "configs: [{name: conf, template: absent, volumeName: conf}],
        vars: [{name: A, valueFrom: {serviceRefVarRef: {name: far, host: Required}}}, {name: B, valueFrom: {componentVarRef: {replicas: Required}}}],
        serviceRefDeclarations: [{name: far}]";
    let cluster = "componentSpecs: [{name: db, componentDef: db, env: [{name: B, value: b}, {name: A, value: a}],
        volumes: [{name: conf, configMap: {name: mine}}]}]";
    let [with, without] = [declared, ""].map(|fields| render(&[definition("db", fields)], cluster).unwrap());
    assert_eq!(object(&with, "StatefulSet", "shop-db"), object(&without, "StatefulSet", "shop-db"));
}

#[test]
fn policy_rules_are_granted_to_an_account_of_the_components_own() {
    let add_on = [definition("db", "policyRules: [{apiGroups: [''], resources: [pods], verbs: [get]}]")];
    let rendered = render(&add_on, "componentSpecs: [{name: db, componentDef: db}]").unwrap();
    assert_eq!(pod(&rendered, "shop-db")["serviceAccountName"], "shop-db");
    assert_eq!(object(&rendered, "Role", "shop-db")["rules"], add_on[0]["spec"]["policyRules"]);
    assert_eq!(object(&rendered, "RoleBinding", "shop-db")["subjects"][0]["name"], "shop-db");
}

#[test]
fn an_instance_that_would_not_be_whole_is_refused() {
    let variable = |source: &str| format!("vars: [{{name: A, valueFrom: {{{source}}}}}]");
    let node_port = "services: [{name: s, spec: {type: NodePort, ports: [{port: 1}]}}]";
    for (fields, settings, cause) in [
        ("configs: [{name: c, template: absent, volumeName: c}]", "", "the ConfigMap \"absent\""),
        ("configs: [{name: c, volumeName: c}]", "", "have no template"),
        ("scripts: [{name: c, template: files, volumeName: c}]", "", "UNKNOWN"),
        (&variable("serviceVarRef: {name: x, host: Required}"), "", "has no Service \"x\""),
        (&variable("componentVarRef: {compDef: x, replicas: Required}"), "", "no component of the definition \"x\""),
        (&variable("componentVarRef: {optional: true, podNamesForRole: {role: leader}}"), "", "each Pod's role"),
        (&variable("credentialVarRef: {name: x, password: Required}"), "", "has no account \"x\""),
        (&format!("{node_port}, {}", variable("serviceVarRef: {name: s, port: {option: Optional}}")), "", "nodePort"),
        ("vars: [{name: A, expression: '{{ .B }}'}]", "", "its expression fails"),
        ("lifecycleActions: {postProvision: {exec: {}}}", "", "postProvision"),
        ("lifecycleActions: {memberJoin: {exec: {}}}", "", "memberJoin"),
        ("lifecycleActions: {accountProvision: {}}, systemAccounts: [{name: repl}]", "", "creates repl"),
        ("services: [{name: s, roleSelector: primary}]", "", "roleSelector"),
        ("serviceRefDeclarations: [{name: etcd}]", "", "serviceRef \"etcd\""),
        ("systemAccounts: [{name: a, passwordConfig: {length: 8, numDigits: 9}}]", "", "a password's length"),
        ("", "tls: true", "tls needs KubeBlocks' operator"),
        ("", "network: {hostNetwork: true}", "hostNetwork needs KubeBlocks' operator"),
    ] {
        let add_on = [definition("db", fields), config_map("files", "a: '{{ .UNKNOWN }}'")];
        let error =
            render(&add_on, &format!("componentSpecs: [{{name: db, componentDef: db, {settings}}}]")).expect_err(cause);
        assert!(error.problems().len() == 1 && error.to_string().contains(cause), "{cause}: {error}");
    }
}

/// The first container's variables as the kubelet works them out. A Secret's value is `<KEY>`.
fn expanded(rendered: &Rendered, name: &str) -> Value {
    let mut all = json!({});
    for entry in pod(rendered, name)["containers"][0]["env"].as_array().unwrap() {
        let secret = entry["valueFrom"]["secretKeyRef"]["key"].as_str().map(|key| format!("<{key}>"));
        let mut value = secret.unwrap_or_else(|| entry["value"].as_str().unwrap_or_default().replace("$$", "\0"));
        for (name, known) in all.as_object().unwrap() {
            value = value.replace(&format!("$({name})"), known.as_str().unwrap());
        }
        let name = entry["name"].as_str().unwrap();
        assert!(all.get(name).is_none(), "{name} is there twice");
        all[name] = value.replace('\0', "$").into();
    }
    all.as_object_mut().unwrap().retain(|name, _| !name.starts_with("KB_") && !name.starts_with("RK_"));
    all
}

#[test]
fn a_variable_that_refers_to_its_own_name_gets_the_earlier_value() {
    let fields = "systemAccounts: [{name: root, initAccount: true}], vars: [
        {name: PASSWORD, valueFrom: {credentialVarRef: {name: root, password: Required}}},
        {name: USER, valueFrom: {credentialVarRef: {name: root, username: Required}}},
        {name: KEY, valueFrom: {secretKeyRef: {name: own, key: key}}},
        {name: URL, valueFrom: {clusterVarRef: {clusterName: Required}}, expression: '$(PASSWORD)@{{ .URL }}'},
        {name: FLAGS, value: -a}],
        runtime: {containers: [{name: db, image: db, env: [{name: PASSWORD, value: $(PASSWORD)}, {name: REALM, value: r},
        {name: USER, value: '$(USER)@$(REALM)'}, {name: URL, value: $(URL)/db}, {name: FLAGS, value: $(FLAGS) -b}]}]}";
    let cluster = "componentSpecs: [{name: db, componentDef: db, env: [{name: KEY, value: $(KEY)1}, {name: FLAGS, value: $(FLAGS) -c}],
        instances: [{name: t, env: [{name: KEY, value: $(KEY)2}, {name: FLAGS, value: $(FLAGS) $$(FLAGS)}]}]}]";
    let rendered = render(&[definition("db", fields)], cluster).unwrap();
    let expected = "{PASSWORD: <password>, REALM: r, USER: <username>@r, KEY: <key>12, URL: <password>@shop/db, FLAGS: -a -b -c $(FLAGS)}";
    assert_eq!(expanded(&rendered, "shop-db-t"), yaml(expected));
    assert!(rendered.warnings().is_empty(), "{:?}", rendered.warnings());
}

#[test]
fn a_variable_that_replaces_another_can_refer_to_new_ones() {
    let fields =
        "runtime: {containers: [{name: db, image: db, env: [{name: URL, value: a}, {name: DSN, value: $(URL)/db}]}]}";
    let env = "{name: ZONE, value: z}, {name: HOST, value: h.$(ZONE)}, {name: URL, value: 'tcp://$(HOST)'}";
    let cluster = format!("componentSpecs: [{{name: db, componentDef: db, env: [{env}]}}]");
    let rendered = render(&[definition("db", fields)], &cluster).unwrap();
    assert_eq!(expanded(&rendered, "shop-db"), yaml("{ZONE: z, HOST: h.z, URL: 'tcp://h.z', DSN: 'tcp://h.z/db'}"));
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let vars = "vars: [{name: PEERS, valueFrom: {componentVarRef: {podNames: Required}}}]";
    let cluster = "componentSpecs: [{name: db, componentDef: db, instances: [{name: t, serviceVersion: 2.0.0}],
        env: [{name: A, value: '$(TYPO) $(PEERS) $(KB_POD_NAME) $$(ESCAPED) $(date -u) $(KUBERNETES_SERVICE_HOST) $('}]}]";
    let rendered = render(&[definition("db", vars)], cluster).unwrap();
    let warnings: Vec<_> = rendered.warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].contains("instances[0].serviceVersion is not acted on"), "{warnings:?}");
    assert!(warnings[1].starts_with("$(TYPO) stays as it is in shop-db"), "{warnings:?}");
}

#[test]
fn the_scripts_of_operations_and_a_charts_tests_are_not_applied() {
    let reload = "reloadAction: {shellTrigger: {scriptConfig: {scriptConfigMapRef: tools}}}";
    let hook = |events: &str| {
        yaml(&format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: load, annotations: {{helm.sh/hook: '{events}'}}}}}}"
        ))
    };
    let add_on = [
        definition("db", ""),
        document("ParametersDefinition", "db", reload),
        config_map("tools", ""),
        hook("test"),
        hook("post-install, test"),
    ];
    let rendered = render(&add_on, "componentSpecs: [{name: db, componentDef: db}]").unwrap();
    assert_eq!(rendered.others(), [4]);
    assert_eq!(rendered.warnings()[0].to_string(), "the Pod \"load\" is left out: it is a chart's test");
}
