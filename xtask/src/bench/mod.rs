//! `cargo xtask bench`: rk's time beside kubectl's and beside the API server's floor.

mod floor;
mod workload;

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use xtask::api::items;
use xtask::programs::KUBECTL;
use xtask::{ControlPlane, Options, User, cargo};

#[derive(Args)]
pub(crate) struct Bench {
    /// How many objects to apply
    #[arg(long, default_value = "1000")]
    objects: NonZeroUsize,
    /// How often to repeat each measurement; the median is shown
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// Leave a contender out; kubectl needs minutes for 1,000 objects
    #[arg(long)]
    skip: Vec<Contender>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Contender {
    Rk,
    /// curl, sending only the requests that the job needs
    Floor,
    /// kubectl with --openapi-patch=false, and its diff with --concurrency=16
    Tuned,
    Kubectl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Phase {
    Create,
    NoOp,
    Diff,
    Update,
    ServerSideCreate,
    ServerSideNoOp,
}

impl Bench {
    pub(crate) fn run(&self) -> Result<()> {
        let rk = cargo::build_rk(&["--release", "--package", "rk-cli"])?;
        let mut track = Track { plane: ControlPlane::start(Options::default())?, rk, objects: 4 };
        let contenders: Vec<_> =
            Contender::value_variants().iter().copied().filter(|it| !self.skip.contains(it)).collect();
        // The first run of kubectl fills its cache.
        contenders.iter().try_for_each(|contender| track.lap(*contender, Phase::Create, "warm").map(drop))?;
        track.objects = self.objects.get();

        let mut laps: BTreeMap<_, Vec<Duration>> = BTreeMap::new();
        for round in 0..self.rounds.get() {
            for &phase in Phase::value_variants() {
                for &contender in &contenders {
                    laps.entry((phase, contender)).or_default().push(track.lap(
                        contender,
                        phase,
                        &round.to_string(),
                    )?);
                }
            }
        }

        let row = |title: String, cell: &mut dyn FnMut(Contender) -> String| {
            println!("{title:20}{}", contenders.iter().map(|it| format!("{:>10}", cell(*it))).collect::<String>());
        };
        row(format!("{} objects, s", self.objects), &mut |contender| name(&contender));
        for &phase in Phase::value_variants() {
            row(name(&phase), &mut |contender| {
                let times = laps.entry((phase, contender)).or_default();
                times.sort();
                format!("{:.3}", times[times.len() / 2].as_secs_f64())
            });
        }
        Ok(())
    }
}

fn name(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

struct Track {
    plane: ControlPlane,
    rk: PathBuf,
    objects: usize,
}

impl Track {
    /// Times one run, and checks its result on the server.
    fn lap(&self, contender: Contender, phase: Phase, round: &str) -> Result<Duration> {
        let is_server_side = phase >= Phase::ServerSideCreate;
        let namespace = format!("{}-{round}-{}", name(&contender), if is_server_side { "server" } else { "client" });
        let api = self.plane.api(User::Admin);
        if matches!(phase, Phase::Create | Phase::ServerSideCreate) {
            api.post("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}))?.ok()?;
        }
        let version = if phase == Phase::Update { "v2" } else { "v1" };
        let objects = workload::objects(self.objects, version);
        let words = match contender {
            Contender::Floor => floor::command(&self.plane, phase, &objects, &namespace)?,
            _ => self.apply_command(contender, phase, &objects, &namespace)?,
        };

        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.plane.folder()).stdout(Stdio::null());
        command.env("HOME", self.plane.folder()).env("KUBECONFIG", self.plane.kubeconfig(User::Admin));
        let started = Instant::now();
        let status = command.status().with_context(|| format!("cannot run {}", words[0]))?;
        let elapsed = started.elapsed();
        ensure!(status.success(), "{contender:?} failed at {phase:?}");

        let mut stored = 0;
        for sample in objects.iter().take(4) {
            let list =
                api.get(&format!("{}?labelSelector=version%3D{version}", workload::collection(sample, &namespace)))?;
            stored += items(&list["items"]).len();
        }
        ensure!(stored == objects.len(), "after {phase:?} by {contender:?}, the server holds {stored} of the objects");
        Ok(elapsed)
    }

    fn apply_command(
        &self,
        contender: Contender,
        phase: Phase,
        objects: &[Value],
        namespace: &str,
    ) -> Result<Vec<String>> {
        let documents: Vec<_> = objects.iter().map(rk_yaml::to_yaml).collect();
        fs::write(self.plane.folder().join("input.yaml"), documents.join("---\n"))?;
        let program = if contender == Contender::Rk { self.rk.clone() } else { KUBECTL.path()? };
        let (verb, tuning) =
            if phase == Phase::Diff { ("diff", "--concurrency=16") } else { ("apply", "--openapi-patch=false") };
        let mut words = vec![
            program.to_str().context("the program's path is not UTF-8")?,
            verb,
            "-n",
            namespace,
            "-f",
            "input.yaml",
        ];
        words.extend((phase >= Phase::ServerSideCreate).then_some("--server-side"));
        words.extend((contender == Contender::Tuned).then_some(tuning));
        Ok(words.into_iter().map(Into::into).collect())
    }
}
