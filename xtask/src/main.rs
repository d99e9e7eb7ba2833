//! Development tasks: `cargo xtask --help`.

mod bench;
mod demo;
mod packages;
mod schemas;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use xtask::{Audit, ControlPlane, Options, User, cargo, dist, programs, structure};

/// Development tasks for rk. Programs that are not on PATH are installed from conda-forge into ~/.cache/rk.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build rk, and apply examples/shop to a throw-away control plane
    Demo,
    /// Build rk, and run every test of the workspace
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Time the release build beside kubectl, Helm and the API server's floor
    Bench(bench::Bench),
    /// Build rk with the slow `dist` profile, and pack it with completions and manual pages into target/dist
    Dist,
    /// Package the crates, and run rk and an outside program that are built from the packages alone
    Packages,
    /// Hold the dependencies to deny.toml
    Licences,
    /// Find modules that import each other in a circle, and items that are hidden from the documentation
    Structure {
        /// The folders of the crates, such as crates/apply
        #[arg(required = true)]
        crates: Vec<PathBuf>,
    },
    /// Run a throw-away control plane until Ctrl-C, and print the path of its kubeconfig
    Cluster {
        /// Run kube-controller-manager too
        #[arg(long)]
        controllers: bool,
        /// Log each request to audit.log, beside the kubeconfig
        #[arg(long)]
        audit: bool,
    },
    /// Generate the table of built-in kinds from a real API server
    Schemas {
        /// Write nothing, and fail if the table is out of date
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Dist => {
            let rk = cargo::build_rk(&["--profile=dist", "--locked", "--package", "rk-cli"])?;
            println!("{}", dist::pack(&rk, &cargo::workspace().join("target/dist"))?.display());
            Ok(())
        }
        Task::Packages => packages::run(),
        Task::Licences => licences(),
        Task::Structure { crates } => check_structure(&crates),
        Task::Bench(bench) => bench.run(),
        // The arguments as typed, since clap drops a leading `--`.
        Task::Test { .. } => test(std::env::args_os().skip(2)),
        Task::Cluster { controllers, audit } => {
            cluster(Options { controllers, audit: audit.then_some(Audit::Metadata) })
        }
        Task::Schemas { check } => schemas::run(check),
    }
}

fn test(args: impl Iterator<Item = OsString>) -> Result<()> {
    for program in programs::ALL {
        program.path()?;
    }
    // This selection has the features that `cargo test --workspace` has, so that dependencies are compiled once.
    let rk = match std::env::var_os("RK") {
        Some(chosen) => std::path::absolute(chosen)?,
        None => cargo::build_rk(&["--workspace", "--all-features", "--bins", "--tests"])?,
    };
    let status = cargo::command()
        .args(["test", "--workspace", "--all-features", "--no-fail-fast"])
        .args(args)
        .env("RK", rk)
        .status()?;
    ensure!(status.success(), "the tests failed");
    Ok(())
}

fn licences() -> Result<()> {
    let mut deny = std::process::Command::new(programs::CARGO_DENY.path()?);
    let status =
        deny.args(["--all-features", "check", "licenses", "sources"]).current_dir(cargo::workspace()).status()?;
    ensure!(status.success(), "a dependency is outside the terms of deny.toml");
    Ok(())
}

fn check_structure(crates: &[PathBuf]) -> Result<()> {
    let mut violations = Vec::new();
    for folder in crates {
        ensure!(folder.join("src").is_dir(), "{} is not the folder of a crate", folder.display());
        violations.extend(structure::violations(folder)?);
    }
    ensure!(violations.is_empty(), "{}", violations.join("\n"));
    Ok(())
}

fn cluster(options: Options) -> Result<()> {
    let plane = ControlPlane::start(options)?;
    println!("{}", plane.kubeconfig(User::Admin).display());
    eprintln!("Set KUBECONFIG to that path. Ctrl-C stops the control plane and removes its data.");
    loop {
        std::thread::park();
    }
}
