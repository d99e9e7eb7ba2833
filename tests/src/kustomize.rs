//! `rk kustomize` and `-k`: flags, charts, downloads and plugins. `crates/kustomize/tests` has the builds themselves.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::manual::{block, replay};
use crate::repository::Registry;
use crate::site::{Site, reply};
use crate::support::{Sandbox, assert_same_text, rk_path};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}";
const COMMIT: &str =
    "cd repo; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a; git tag v1";
const PLUGIN: &str = "generators:\n- |\n  apiVersion: example.com/v1\n  kind: Maker\n  metadata:\n    name: a\n    \
    annotations:\n      config.kubernetes.io/function: 'exec: {path: ./maker}'\n";

/// rk runs with no other program in reach.
fn assert_as_kustomize(sandbox: &Sandbox, arguments: &str) -> String {
    let ours = sandbox.rk(format!("kustomize {arguments}")).env("PATH", "/nowhere").succeeds().stdout;
    assert_same_text(arguments, &sandbox.sh(&format!("kustomize build {arguments}")).succeeds().stdout, &ours);
    ours
}

fn write_chart(sandbox: &Sandbox, folder: &str) {
    let write = |name: &str, text: &str| sandbox.write(&format!("{folder}/{name}"), text);
    write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    write("values.yaml", "a: chart\nb: chart\nc: {d: chart}\n");
    write("crds/a.yaml", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}");
    write(
        "templates/hook.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: hook, annotations: {helm.sh/hook: test}}}",
    );
    write(
        "templates/map.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  \
         values: {{ toJson .Values | quote }}\n  namespace: {{ .Release.Namespace }}\n  \
         cluster: {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"a/v1\" }}\n",
    );
}

#[test]
fn the_flags_are_those_of_kustomize_build() {
    let sandbox = Sandbox::new();
    sandbox.write("map.yaml", MAP);
    sandbox.write("app/kustomization.yaml", "resources: [../map.yaml, more.yaml]");
    let more = "{apiVersion: v1, kind: Namespace, metadata: {name: x}}\n---\n\
        {apiVersion: apps/v1, kind: Deployment, metadata: {name: App, namespace: x}}";
    sandbox.write("app/more.yaml", more);
    sandbox.rk("kustomize app").fails().stderr_has("app/kustomization.yaml:1").stderr_has("LoadRestrictionsNone");

    let build = "app --load-restrictor LoadRestrictionsNone";
    for flags in ["", " --reorder none", " --enable-managedby-label"] {
        assert_as_kustomize(&sandbox, &format!("{build}{flags}"));
    }
    let both =
        format!("rk kustomize {build} -o ours$TO && kustomize build {build} -o theirs$TO && diff -r ours theirs");
    sandbox.sh(&format!("mkdir ours theirs; TO=; {both} && TO=/all.yaml && {both}")).succeeds().stdout_is("");
    assert!(sandbox.path("ours/x_apps_v1_deployment_app.yaml").exists());
}

#[test]
fn a_short_kind_in_explain_gets_a_hint_at_the_object_of_that_name() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "resources: [pod.yaml]\nconfigMapGenerator: [{name: app}]");
    sandbox.write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: api}}");
    sandbox.rk("kustomize --explain cm/app").fails().stderr_has("the nearest is ConfigMap/app-");
}

#[test]
fn two_objects_are_not_written_to_one_file() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "resources: [maps.yaml]");
    sandbox.write("maps.yaml", format!("{MAP}\n---\n{}", MAP.replace("app", "App")));
    sandbox.sh("mkdir out; rk kustomize -o out").fails().stderr_has("two objects");
}

#[test]
fn charts_are_rendered_as_kustomize_has_helm_render_them() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox, "app/charts/web");
    sandbox.write("app/own.yaml", "a: file\nc: {e: file}");
    sandbox.write("app/more.yaml", "b: more");
    for (fields, flags) in [
        ("", ""),
        ("releaseName: r, namespace: x, includeCRDs: true, skipTests: true", ""),
        ("nameTemplate: '{{ print 1 }}x', skipHooks: true, kubeVersion: 1.30.0, apiVersions: [a/v1]", ""),
        ("valuesInline: {a: inline, c: {d: null}}", " --helm-kube-version 1.31.0 --helm-api-versions a/v1"),
        ("valuesFile: own.yaml, valuesInline: {a: inline, f: yes}, additionalValuesFiles: [more.yaml]", ""),
        ("valuesFile: own.yaml, valuesInline: {a: inline, b: inline}, valuesMerge: merge", ""),
        ("valuesFile: own.yaml, valuesInline: {b: inline}, valuesMerge: replace", ""),
    ] {
        let namespace = if flags.is_empty() { "namespace: outer" } else { "" };
        sandbox.write("app/kustomization.yaml", format!("helmCharts: [{{name: web, {fields}}}]\nnameSuffix: -z"));
        sandbox.write("top/kustomization.yaml", format!("resources: [../app]\n{namespace}"));
        assert_as_kustomize(&sandbox, &format!("top --enable-helm{flags}"));
    }
    sandbox.rk("kustomize app").fails().stderr_has("pass --enable-helm");
    sandbox.rk("apply -k app --enable-helm").env("PATH", "/nowhere").succeeds();
    assert_eq!(sandbox.get("configmap", "release-name-z")["data"]["namespace"], sandbox.namespace());
}

#[test]
fn a_chart_is_pulled_once_into_the_chart_home() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    write_chart(&sandbox, "web");
    sandbox.sh("rk chart package web -d repo && rk chart repo index repo").succeeds();
    for file in ["index.yaml", "web-1.0.0.tgz"] {
        site.put(&format!("/{file}"), fs::read(sandbox.path(&format!("repo/{file}"))).unwrap());
    }
    sandbox
        .write("app/kustomization.yaml", format!("helmCharts: [{{name: web, version: 1.0.0, repo: '{}'}}]", site.url));
    sandbox.rk("kustomize app --enable-helm").env("PATH", "/nowhere").succeeds();
    assert!(!site.take().is_empty() && sandbox.path("app/charts/web-1.0.0/web/Chart.yaml").exists());
    assert_as_kustomize(&sandbox, "app --enable-helm");
    assert!(site.take().is_empty());
}

#[test]
fn a_chart_is_pulled_from_a_registry_with_the_users_login_or_that_of_config_home() {
    let sandbox = Sandbox::new();
    let registry = Registry::with_password(&sandbox);
    let run = |script: &str| sandbox.sh(script).env("SSL_CERT_FILE", sandbox.path("server.pem"));
    let pull = |command: &str, globals: &str| {
        let chart = format!("{{name: web, version: 1.0.0, repo: 'oci://{}/charts'}}", registry.host);
        sandbox.write("app/kustomization.yaml", format!("helmCharts: [{chart}]\nhelmGlobals: {{{globals}}}"));
        run(&format!("rm -rf app/charts; {command} app --enable-helm"))
    };
    write_chart(&sandbox, "web");
    let login = format!("echo hunter2 | rk chart registry login {} -u me --password-stdin", registry.host);
    let push = format!("rk chart package web && rk chart push web-1.0.0.tgz oci://{}/charts", registry.host);
    run(&format!("export HELM_CONFIG_HOME=settings; {login} && {push}")).succeeds();

    let expected = pull("kustomize build", "configHome: settings").succeeds().stdout;
    pull("rk kustomize", "configHome: settings").succeeds().stdout_is(&expected);
    pull("rk kustomize", "").fails().stderr_has("401").stderr_has("rk chart registry login");

    run(&login).succeeds();
    pull("rk kustomize", "").succeeds().stdout_is(&expected);
    pull("rk kustomize", "configHome: empty").fails().stderr_has("HELM_CONFIG_HOME");
    let by_variable = "HELM_REGISTRY_CONFIG=settings/registry/config.json rk kustomize";
    pull(by_variable, "configHome: empty").succeeds().stdout_is(&expected);
}

/// Serves a repository at `/team/repo.git`, to `me` with the password `hunter2`.
fn serve_git(site: &Site, repository: &Path) {
    for (path, flags, start, kind) in [
        ("info/refs", &["--advertise-refs"][..], "001e# service=git-upload-pack\n0000", "advertisement"),
        ("git-upload-pack", &[], "", "result"),
    ] {
        let repository = repository.to_owned();
        site.on(&format!("/team/repo.git/{path}"), move |seen, stream| {
            if seen.header("authorization") != Some("Basic bWU6aHVudGVyMg==") {
                return reply(stream, 401, "WWW-Authenticate: Basic realm=\"git\"", b"");
            }
            let mut git = Command::new("git");
            git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(&repository).env("HOME", &repository);
            let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            git.stdin.take().unwrap().write_all(seen.body.as_bytes()).unwrap();
            let body = [start.as_bytes(), &git.wait_with_output().unwrap().stdout].concat();
            reply(stream, 200, &format!("Content-Type: application/x-git-upload-pack-{kind}"), &body);
        });
    }
}

#[test]
fn a_base_is_fetched_over_http_and_its_login_is_never_shown() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    sandbox.write("repo/base/kustomization.yaml", "configMapGenerator: [{name: remote}]");
    sandbox.sh(COMMIT).succeeds();
    serve_git(&site, &sandbox.path("repo"));
    let build = |command: &str, login: &str, rest: &str| {
        let base = format!("http://{login}@{}/team/repo.git//base?ref=v1", site.host);
        sandbox.write("app/kustomization.yaml", format!("resources: ['{base}']\n{rest}"));
        sandbox.sh(&format!("{command} app")).env("GIT_TERMINAL_PROMPT", "0")
    };
    let origins = "buildMetadata: [originAnnotations]";
    let theirs = build("kustomize build", "me:hunter2", origins).succeeds().stdout_has("hunter2").stdout;
    build("rk kustomize", "me:hunter2", origins).succeeds().stdout_is(&theirs.replace("me:hunter2@", "")).stderr_is("");
    // Git quotes a token that stands in the place of the user.
    for login in ["me:hunter3", "hunter3"] {
        build("rk kustomize", login, "").fails().stderr_has("git fetch failed").never_says("hunter3");
    }
}

#[test]
fn files_are_downloaded_and_bases_are_fetched() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    site.put("/a/b/map.yaml", MAP);
    site.put("/patch.yaml", "- {op: add, path: /data, value: {a: b}}");
    sandbox.write("repo/base/kustomization.yaml", "configMapGenerator: [{name: remote}]");
    sandbox.sh(COMMIT).succeeds();
    let (url, repository) = (&site.url, sandbox.path("repo"));
    let resources = format!("resources: ['{url}/a/b/map.yaml', 'file://{}//base?ref=v1']", repository.display());
    let rest = format!("patches: [{{path: '{url}/patch.yaml', target: {{name: app}}}}]");
    sandbox.write("app/kustomization.yaml", format!("{resources}\n{rest}"));
    let expected = sandbox.sh("kustomize build app").succeeds().stdout;
    sandbox.rk("kustomize app").succeeds().stdout_is(&expected).stderr_is("");
    sandbox.sh("! ls $TMPDIR | grep rk-base").succeeds();

    sandbox.write("app/kustomization.yaml", format!("resources: ['http://me:hunter2@{}/a/b/gone.yaml']", site.host));
    sandbox.rk("kustomize app").fails().stderr_has("404").never_says("hunter2");
}

#[test]
fn a_plugin_is_handed_to_kustomize_or_else_kubectl() {
    let sandbox = Sandbox::new();
    sandbox.write("-odd/kustomization.yaml", PLUGIN);
    let maker = sandbox.program("maker", &format!("#!/bin/sh\nwhile read -r line; do :; done\necho '{MAP}'"));
    fs::copy(maker, sandbox.path("-odd/maker")).unwrap();
    let (programs, allowed) = (sandbox.root().join("bin"), "--enable-alpha-plugins --enable-exec");
    let run = |arguments: &str| sandbox.rk(arguments).env("PATH", &programs);

    run("create --kustomize=-odd").fails().stderr_has("plugins need --enable-alpha-plugins");
    run(&format!("kustomize {allowed} -- -odd")).succeeds().stdout_has("name: app");
    let created = run(&format!("create --kustomize=-odd {allowed}")).succeeds();
    created.stdout_is("configmap/app created\n").stderr_has("handing the build to `kustomize build`");

    fs::remove_file(programs.join("kustomize")).unwrap();
    run("delete --kustomize=-odd").fails().stderr_has("handing the build to `kubectl kustomize`");
    fs::remove_file(programs.join("kubectl")).unwrap();
    run("delete --kustomize=-odd").fails().stderr_has("put kustomize on PATH");
    sandbox.program("kubectl", &format!("#!/bin/sh\nexec '{}' \"$@\"", rk_path().display()));
    run("delete --kustomize=-odd").fails().stderr_has("put kustomize on PATH");
    assert!(sandbox.find("configmap", "app").is_some());
}

#[test]
fn a_build_that_fails_halfway_is_not_applied() {
    let sandbox = Sandbox::new();
    sandbox.write("live/kustomization.yaml", PLUGIN);
    sandbox.program("kustomize", &format!("#!/bin/sh\necho '{MAP}'; echo no such base >&2; exit 1\n"));
    sandbox.rk("apply -k live").fails().stderr_has("no such base").stderr_has("`kustomize build live` failed");
    assert!(sandbox.find("configmap", "app").is_none());
}

#[test]
fn the_manual_explains_an_object_and_warns_of_a_typo() {
    const PAGE: &str = "docs/kustomize.md";
    let sandbox = Sandbox::new();
    sandbox.write("base/kustomization.yaml", "resources: [shop.yaml]");
    sandbox.write("base/shop.yaml", block(PAGE, "yaml", 0));
    sandbox.write("prod/kustomization.yaml", block(PAGE, "yaml", 1));
    replay(&sandbox, &block(PAGE, "console", 0), || ());
    sandbox.rk("kustomize prod --explain pod/shpo").fails().stderr_has("the nearest is Pod/prod-shop");
    sandbox.sh("sed -i 's/name: nginx/name: ngnix/' prod/kustomization.yaml").succeeds();
    replay(&sandbox, &block(PAGE, "console", 1), || ());
}
