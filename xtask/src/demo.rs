//! `cargo xtask demo`: rk's main job, on a real control plane.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::{ControlPlane, Options, User, cargo};

const OLD_IMAGE: &str = "shop:1.0";
const NEW_IMAGE: &str = "shop:1.1";

pub(crate) fn run() -> Result<()> {
    let rk = cargo::build_rk(&["--package", "rk-cli"])?;
    eprintln!("Starting etcd and kube-apiserver on loopback");
    let plane = ControlPlane::start(Options::default())?;

    let copy = plane.folder().join("examples/shop");
    fs::create_dir_all(&copy)?;
    for file in fs::read_dir(cargo::workspace().join("examples/shop"))? {
        let file = file?;
        fs::copy(file.path(), copy.join(file.file_name()))?;
    }
    let apply = |story: &str| {
        println!("\n# {story}\n$ rk apply -f examples/shop");
        let status = Command::new(&rk)
            .args(["apply", "-f", "examples/shop"])
            .current_dir(plane.folder())
            .env("HOME", plane.folder())
            .env("KUBECONFIG", plane.kubeconfig(User::Admin))
            .env_remove("XDG_CACHE_HOME")
            .status()?;
        ensure!(status.success(), "rk failed");
        Ok(())
    };

    apply("The cluster is empty.")?;
    apply("Nothing has changed, so nothing is written.")?;
    let deployment = copy.join("deployment.yaml");
    fs::write(&deployment, fs::read_to_string(&deployment)?.replace(OLD_IMAGE, NEW_IMAGE))?;
    apply(&format!("The image in deployment.yaml goes from {OLD_IMAGE} to {NEW_IMAGE}."))
}
