//! `cargo xtask packages`: the crates as `cargo package` makes them, built and run outside the checkout.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use serde_json::Value;
use xtask::api::items;
use xtask::{ControlPlane, Options, User, cargo};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const OUTSIDE_MANIFEST: &str = r#"
[package]
name = "outside"
edition = "2024"

[dependencies]
anyhow = "1"
rk-apply = "0"
rk-merge = "0"
rk-schemas = "0"
serde_json = "1"
tokio = { version = "1", features = ["macros", "rt-multi-thread", "signal"] }
"#;
const MERGING: &str = r#"
use serde_json::json;

fn main() {
    let schema = rk_schemas::builtin("v1", "Service").unwrap().schema();
    let [ours, theirs] = [80, 81].map(|port| json!({"spec": {"ports": [{"port": port}]}}));
    let patch = rk_merge::ThreeWay::new(&schema, &ours).patch_for(&theirs).unwrap();
    println!("{}", patch.apply_to(&schema, &theirs).unwrap());
}
"#;

pub(crate) fn run() -> Result<()> {
    let metadata: Value =
        serde_json::from_str(&output(cargo::command().args(["metadata", "--no-deps", "--format-version=1"]))?)?;
    let target = Path::new(metadata["target_directory"].as_str().context("cargo names no target folder")?);
    let public = items(&metadata["packages"]).iter().filter(|package| package["publish"].is_null());
    let names: Vec<_> = public.filter_map(|package| package["name"].as_str()).collect();
    let selection = names.iter().map(|name| format!("--package={name}"));
    output(cargo::command().args(["package", "--no-verify", "--allow-dirty"]).args(selection))?;

    let outside = tempfile::tempdir()?;
    let root = outside.path();
    let mut manifest = format!("{OUTSIDE_MANIFEST}[workspace]\nmembers = [\"rk-cli-{VERSION}\"]\n");
    // The checkout's own setting, so that what was compiled for it serves here too.
    manifest += "[profile.dev]\ndebug = false\n[patch.crates-io]\n";
    for name in names {
        let package = File::open(target.join(format!("package/{name}-{VERSION}.crate")))?;
        // The packages have one fixed time, by which cargo would take them for unchanged.
        let mut archive = tar::Archive::new(GzDecoder::new(package));
        archive.set_preserve_mtime(false);
        archive.unpack(root)?;
        manifest.extend((name != "rk-cli").then(|| format!("{name} = {{ path = \"{name}-{VERSION}\" }}\n")));
    }
    fs::create_dir_all(root.join("src/bin"))?;
    fs::write(root.join("Cargo.toml"), manifest)?;
    fs::write(root.join("src/bin/merging.rs"), MERGING)?;
    fs::copy(cargo::workspace().join("examples/deployer/src/main.rs"), root.join("src/bin/deploying.rs"))?;
    fs::copy(cargo::workspace().join("Cargo.lock"), root.join("Cargo.lock"))?;
    output(cargo::command().args(["build", "--workspace", "--target-dir"]).arg(target).current_dir(root))?;

    let plane = ControlPlane::start(Options::default())?;
    fs::copy(cargo::workspace().join("examples/shop/config.yaml"), root.join("shop.yaml"))?;
    for (line, expected) in [
        ("merging", r#"[{"port":80},{"port":81}]"#),
        ("deploying shop shop.yaml", "configmap/shop created"),
        ("rk delete -f shop.yaml", "deleted"),
        ("rk apply -f shop.yaml", "configmap/shop created"),
        ("rk chart create web", "Creating web"),
        ("rk chart install web web", "STATUS: deployed"),
    ] {
        let mut words = line.split(' ');
        let mut command = Command::new(target.join("debug").join(words.next().unwrap_or_default()));
        command.args(words).current_dir(root).env_clear().env("HOME", root);
        let printed = output(command.env("KUBECONFIG", plane.kubeconfig(User::Admin)))?;
        ensure!(printed.contains(expected), "`{line}` printed {printed:?}");
        println!("ok: {line}");
    }
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
