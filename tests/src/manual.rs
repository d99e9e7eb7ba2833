//! The manual's examples run, and print what it shows.

use std::fs;

use serde_json::json;
use xtask::cargo::workspace;

use crate::lifecycle::controllers::with_kubelet;
use crate::repository::{Registry, publish};
use crate::site::Site;
use crate::support::{Sandbox, assert_same_text, shared_plane};

pub(crate) fn read(file: &str) -> String {
    fs::read_to_string(workspace().join(file)).unwrap()
}

/// A page's blocks of code, each with its language.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = read(page);
    let fenced = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, code)| (language.into(), code.into())).collect()
}

/// A page's block of code in a language, counted from 0.
pub(crate) fn block(page: &str, language: &str, number: usize) -> String {
    blocks(page).into_iter().filter(|(its, _)| its == language).nth(number).unwrap().1
}

/// Runs each command of a console block, and then `between`. A line of `...` stands for any further lines. A command must
/// exit with 1 if the block shows an error or a diff for it, and otherwise with 0.
pub(crate) fn replay(sandbox: &Sandbox, console: &str, mut between: impl FnMut()) {
    let trimmed = |text: &str| String::from_iter(text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]));
    for step in format!("\n{console}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let shows_a_diff = command.contains(" diff ") && !shown.is_empty();
        let shows_an_error = shown.lines().any(|line| line.to_lowercase().starts_with("error: "));
        let outcome = sandbox.sh(command).exits((shows_a_diff || shows_an_error).into());
        // What a wait says along the way depends on how long it takes.
        let is_progress = |line: &&str| {
            ["waiting for ", "after "].iter().any(|start| line.starts_with(start)) || line.ends_with(" is ready\n")
        };
        let said = String::from_iter(outcome.stderr.split_inclusive('\n').filter(|line| !is_progress(line)));
        let (shown, printed) = (trimmed(shown), trimmed(&(outcome.stdout + &said)));
        let fits_around_a_gap =
            shown.split_once("...\n").is_some_and(|(start, end)| printed.starts_with(start) && printed.ends_with(end));
        if !fits_around_a_gap {
            assert_same_text(command, &shown, &printed);
        }
        between();
    }
}

/// Runs each line of a page's first shell block. A diff must find a difference.
fn run_script(sandbox: &Sandbox, page: &str, stand_ins: &[(&str, &str)]) {
    for line in block(page, "sh", 0).lines() {
        let line = stand_ins.iter().fold(line.to_owned(), |line, (shown, real)| line.replace(shown, real));
        sandbox.sh(&line).exits(line.contains(" diff ").into());
    }
}

fn copy_shop(sandbox: &Sandbox, folder: &str) {
    for file in ["config.yaml", "deployment.yaml", "service.yaml"] {
        sandbox.write(&format!("{folder}/{file}"), read(&format!("examples/shop/{file}")));
    }
}

#[test]
fn the_readme() {
    let sandbox = Sandbox::new();
    copy_shop(&sandbox, "examples/shop");
    sandbox.sh("rk apply -f examples/shop && sed -i s/shop:1.0/shop:1.1/ examples/shop/*").succeeds();
    replay(&sandbox, &block("README.md", "console", 0), || ());
}

#[test]
fn the_tutorial_from_a_first_apply_to_a_ci_job() {
    const PAGE: &str = "docs/tutorial.md";
    let sandbox = Sandbox::with_controllers();
    // The tutorial makes a namespace, and the played kubelet looks only at the sandbox's.
    let here = |code: &str| code.replace("tutorial", sandbox.namespace());
    sandbox.kubectl(["delete", "namespace", sandbox.namespace()]).succeeds();
    sandbox.write("manifests/config.yaml", block(PAGE, "yaml", 0));
    sandbox.write("manifests/web.yaml", block(PAGE, "yaml", 1));
    let image = || sandbox.get("deployment", "web")["spec"]["template"]["spec"]["containers"][0]["image"].clone();
    with_kubelet(&sandbox, || {
        for (language, code) in blocks(PAGE) {
            match language.as_str() {
                "console" => replay(&sandbox, &here(&code), || ()),
                "sh" if code.contains(" diff ") => {
                    sandbox.sh(&here(&code)).succeeds().stdout_has("+      - image: nginx:1.28");
                    assert_eq!(image(), "nginx:1.27", "the failed rollout was undone");
                }
                "sh" => {
                    sandbox.sh(&here(&code)).succeeds();
                    assert_eq!(image(), "nginx:1.28");
                }
                _ => {}
            }
        }
    });
    assert_eq!(sandbox.sh("cat report.json").succeeds().json()["objects"][0]["outcome"], "configured");
}

#[test]
fn the_tutorial_on_moving_a_helm_release() {
    let sandbox = Sandbox::new();
    for (_, console) in blocks("docs/from-helm.md") {
        replay(&sandbox, &console, || ());
    }
    sandbox.helm("list -n from-helm --short").succeeds().stdout_is("");
}

#[test]
fn applying() {
    let sandbox = Sandbox::named(shared_plane(), "shop");
    sandbox.write("manifests/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {tier: front}}}");
    run_script(&sandbox, "docs/diff.md", &[]);
    run_script(&sandbox, "docs/apply.md", &[]);
    run_script(&sandbox, "docs/server-side.md", &[]);
    run_script(&sandbox, "docs/lifecycle.md", &[]);
    let keys = |object: &serde_json::Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
    let shown = rk_yaml::read_value(&block("docs/lifecycle.md", "json", 0)).unwrap();
    let written = sandbox.sh("cat report.json").succeeds().json();
    assert_eq!([&written, &written["objects"][0]].map(keys), [&shown, &shown["objects"][0]].map(keys));
}

#[test]
fn plans() {
    const PAGE: &str = "docs/plans.md";
    let sandbox = Sandbox::new();
    let here =
        |code: &str| code.replace("-n shop", "-n $NS").replace("in shop", &format!("in {}", sandbox.namespace()));
    let write = |mode: &str| {
        let map = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\ndata:\n  mode: {mode}\n");
        sandbox.write("manifests/settings.yaml", map);
    };
    write("one");
    sandbox.sh(&format!("set -e\n{}", here(&block(PAGE, "sh", 0)))).succeeds();
    write("two");
    sandbox.sh(here(&block(PAGE, "sh", 0)).lines().next().unwrap()).succeeds();
    sandbox.kubectl(r#"patch cm/settings --field-manager oncall -p {"data":{"mode":"hotfix"}}"#).succeeds();
    replay(&sandbox, &here(&block(PAGE, "console", 0)), || ());

    // GitHub's part is played by a folder for the artifact, and a file for the comment.
    let gh = "case \"$1 $2\" in 'pr comment') cat > comment ;; 'run list') echo 7 ;; 'run download') cp artifact/* . ;; esac";
    sandbox.program("gh", gh);
    sandbox
        .write("manifests/login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: b}}");
    let workflow = rk_yaml::read_value(&block(PAGE, "yaml", 0)).unwrap();
    let [recipient, identity] =
        ["age-keygen -o key && age-keygen -y key", "cat key"].map(|it| sandbox.sh(it).succeeds());
    for step in ["plan", "apply"].into_iter().flat_map(|job| workflow["jobs"][job]["steps"].as_array().unwrap()) {
        let upload = step["with"]["path"].as_str().map(|file| format!("mkdir artifact && cp {file} artifact"));
        let Some(script) = step["run"].as_str().map(here).or(upload) else { continue };
        let run = sandbox.sh(&format!("set -e\n{script}")).env("RECIPIENT", recipient.stdout.trim());
        run.env("IDENTITY", &identity.stdout).succeeds();
    }
    sandbox.sh("cat comment").succeeds().stdout_has("### 1 to create, 1 to update");
    assert_eq!(sandbox.get("configmap", "settings")["data"]["mode"], "two");
    assert!(sandbox.find("secret", "login").is_some());
}

#[test]
fn owners() {
    let sandbox = Sandbox::new();
    copy_shop(&sandbox, "shop");
    sandbox.rk("apply -f shop --server-side --field-manager deployer").succeeds();
    sandbox.kubectl(r#"patch deploy/shop --field-manager autoscaler -p {"spec":{"replicas":7}}"#).succeeds();
    let console = block("docs/server-side.md", "console", 0);
    let mut lines = console.lines();
    let printed = sandbox.sh(&lines.next().unwrap()[2..]).succeeds().stdout;
    let timeless = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    for line in lines {
        assert!(timeless(&printed).contains(&timeless(line)), "no {line:?} in {printed}");
    }
}

#[test]
fn charts_from_their_creation_to_a_release() {
    let sandbox = Sandbox::named(shared_plane(), "prod");
    sandbox.write("prod.yaml", "image: {tag: two}");
    for page in ["docs/authoring.md", "docs/releases.md", "docs/charts.md"] {
        // No Pod starts here, so nothing may be waited for.
        run_script(&sandbox, page, &[("--rollback-on-failure", "--dry-run=server --rollback-on-failure")]);
    }
    assert!(sandbox.path("shop-0.1.0.tgz").exists());
    assert_eq!(sandbox.list("deployment").len(), 1);
}

#[test]
fn values() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    sandbox.write("shop/values.yaml", "image:\n  tag: one\nreplicas: 1");
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {tag: {{ .Values.image.tag }} }";
    sandbox.write("shop/templates/c.yaml", template);
    for (number, values) in ["# prod\nreplcas: 2", "image:\n  tag: two"].into_iter().enumerate() {
        sandbox.write("prod.yaml", values);
        replay(&sandbox, &block("docs/values.md", "console", number), || ());
    }
}

#[test]
fn repositories() {
    let (sandbox, site, registry) = (Sandbox::new(), Site::start(), Registry::open());
    publish(&site, "", &["1.2.0"]);
    let (url, host) = (&site.url, &registry.host);
    sandbox.sh(&format!("rk chart pull {url}/web-1.2.0.tgz")).succeeds();
    sandbox.sh(&format!("rk chart push web-1.2.0.tgz oci://{host}/charts --plain-http")).succeeds();
    let stand_ins =
        [("https://charts.example.com", &**url), ("oci://registry.example.com", &format!("--plain-http oci://{host}"))];
    run_script(&sandbox, "docs/repositories.md", &stand_ins);
    assert!(sandbox.path("web/Chart.yaml").exists());
}

/// The charts have only the names and versions of the public ones.
#[test]
fn sharing() {
    let sandbox = Sandbox::named(shared_plane(), "blogs");
    assert_same_text("the example", &read("examples/wordpress/sharing.yaml"), &block("docs/sharing.md", "yaml", 0));
    sandbox.write("sharing.yaml", read("examples/wordpress/sharing.yaml"));
    let mariadb = json!({"apiVersion": "v2", "name": "mariadb", "version": "23.0.1"});
    let dependencies = json!([{"name": "mariadb", "version": "23.x.x"}]);
    let wordpress = json!({"apiVersion": "v2", "name": "wordpress", "version": "1.0.0", "dependencies": dependencies});
    sandbox.write("wordpress/Chart.yaml", wordpress.to_string());
    sandbox.write("wordpress/values.yaml", "{externalDatabase: {}, wordpressTablePrefix: wp_}");
    let blog = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\n\
        data: {database: {{ toJson .Values.externalDatabase | quote }}, prefix: {{ .Values.wordpressTablePrefix }} }";
    sandbox.write("wordpress/templates/blog.yaml", blog);
    sandbox.write("wordpress/charts/mariadb/Chart.yaml", mariadb.to_string());
    let database =
        ["config.yaml", "deployment.yaml", "service.yaml"].map(|file| read(&format!("examples/shop/{file}")));
    let database = database.join("---\n").replace("registry.example/shop:1.0", "bitnami/mariadb:12.0.2");
    sandbox.write("wordpress/charts/mariadb/templates/all.yaml", database.replace("shop", "{{ .Release.Name }}"));

    replay(&sandbox, &block("docs/sharing.md", "console", 0), || ());
    assert_eq!(sandbox.get("configmap", "travel")["data"]["prefix"], "travel_");
    sandbox.rk("chart install db wordpress/charts/mariadb").succeeds();
    run_script(&sandbox, "docs/sharing.md", &[]);
    sandbox.rk("chart uninstall db").succeeds();
}

#[test]
fn under_another_name() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.home().join(".local/bin")).unwrap();
    run_script(&sandbox, "docs/installing.md", &[]);
    sandbox.sh("~/.local/bin/helm version --short").succeeds().stdout_has("+rk.");
}

#[test]
fn each_difference_names_a_test_that_exists() {
    let sandbox = Sandbox::new();
    let list = r#"cd "$ROOT"; find tests/cases -name '*.case'; grep -rhoE --include='*.rs' 'fn \w+\(' crates tests"#;
    let known = sandbox.sh(list).env("ROOT", workspace()).succeeds().stdout;
    let page = read("docs/differences.md");
    for row in page.lines().filter(|line| line.starts_with("| ") && *line != "| rk | Test |") {
        for name in row.trim_end_matches(" |").rsplit(" | ").next().unwrap().split(", ") {
            let name = name.trim_matches('`');
            assert!(known.contains(&format!("/{name}.case")) || known.contains(&format!("fn {name}(")), "{row}");
        }
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading_that_exist() {
    let anchor_of = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        String::from_iter(kept).to_lowercase().replace(' ', "-")
    };
    let folders = [workspace().to_owned(), workspace().join("docs")];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    for page in files.filter(|file| file.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}", page.display());
            if !anchor.is_empty() {
                let target = fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|heading| anchor_of(heading) == anchor), "{} links to {link}", page.display());
            }
        }
    }
}
