//! Getting charts, beside Helm: from a web server on loopback, and from a real registry.

mod credentials;
mod faults;
mod library;
mod oci;
mod plugins;
mod quirks;
mod registry;
mod routes;
mod sharing;
mod signatures;

use std::fs;

use rk_chart::{Chart, Package};
use serde_json::json;

pub(crate) use self::registry::Registry;
use crate::site::Site;
use crate::support::{Outcome, Sandbox, assert_same_text};

const REPOSITORIES: &str = ".config/helm/repositories.yaml";
const LOGINS: &str = ".config/helm/registry/config.json";
/// The header for the login `me` with the password `hunter2`.
const BASIC: &str = "Basic bWU6aHVudGVyMg==";

fn archive(name: &str, version: &str) -> Vec<u8> {
    let about = json!({"apiVersion": "v2", "name": name, "version": version}).to_string();
    let template = "made: {{ .Chart.Name }}-{{ .Chart.Version }}\n".to_owned();
    Package::new(&Chart::from_files([("Chart.yaml", about), ("templates/a.yaml", template)]).unwrap())
        .to_bytes()
        .unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    let sum = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes);
    sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Serves versions of the chart `web` at `/`, and their index, in which `base` goes before each file's name.
pub(crate) fn publish(site: &Site, base: &str, versions: &[&str]) {
    let entry = |version: &&str| {
        let (file, bytes) = (format!("web-{version}.tgz"), archive("web", version));
        site.put(&format!("/{file}"), bytes.clone());
        json!({"name": "web", "version": version, "urls": [format!("{base}{file}")], "digest": sha256(&bytes)})
    };
    let index = json!({"apiVersion": "v1", "entries": {"web": Vec::from_iter(versions.iter().map(entry))}});
    site.put("/index.yaml", rk_yaml::to_yaml(&index));
}

fn write_app(sandbox: &Sandbox, dependencies: serde_json::Value) {
    let about = json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": dependencies});
    sandbox.write("app/Chart.yaml", about.to_string());
}

/// The names in a folder of the sandbox, sorted.
fn files(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Two homes and folders, one for each tool, before the same servers.
struct Pair {
    helm: Sandbox<'static>,
    rk: Sandbox<'static>,
}

impl Pair {
    fn new() -> Self {
        Self { helm: Sandbox::new().kubectl_as_rk(), rk: Sandbox::new() }
    }

    fn each(&self, prepare: impl Fn(&Sandbox)) {
        [&self.helm, &self.rk].into_iter().for_each(prepare);
    }

    /// Runs a script on both sides, which must end and print alike.
    #[track_caller]
    fn same(&self, status: i32, script: &str) -> Outcome {
        let (helm, rk) = (self.helm.sh(script).exits(status), self.rk.sh(script).exits(status));
        assert_same_text(&format!("the output of `{script}`"), &helm.stdout, &rk.stdout);
        rk
    }
}
