//! `cargo xtask bench`: rk's time beside kubectl's, Helm's and the API server's floor.

mod applying;
mod charts;
mod floor;
mod helmfile;
mod pages;
mod picture;
mod table;
mod track;
mod workload;

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};
use xtask::cargo;

use table::Table;
use track::Track;

/// A pass that takes longer is not repeated: beside its length the noise is small.
const LONG_PASS: Duration = Duration::from_secs(9);

#[derive(Args)]
pub(crate) struct Bench {
    /// How many objects to apply; each number makes a table
    #[arg(long, value_delimiter = ',', default_value = "1,50,1000")]
    objects: Vec<NonZeroUsize>,
    /// How often to repeat each measurement; the median is shown
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// Leave out a run of kubectl that would take longer than this, going by the table before
    #[arg(long, value_name = "SECONDS", default_value = "40")]
    patience: u64,
    /// Leave a contender out
    #[arg(long, conflicts_with = "write")]
    skip: Vec<Contender>,
    /// Also render and install the chart in this folder
    #[arg(long, value_name = "FOLDER")]
    chart: Option<PathBuf>,
    /// Also apply the manifests below this folder server-side, with nothing to change
    #[arg(long, value_name = "FOLDER")]
    manifests: Option<PathBuf>,
    /// Time only the helmfile project
    #[arg(long, conflicts_with_all = ["write", "objects", "chart", "manifests"])]
    only_helmfile: bool,
    /// Time only saved plans, with the largest number of objects
    #[arg(long, conflicts_with_all = ["write", "only_helmfile", "chart", "manifests"])]
    only_plans: bool,
    /// Time this program instead of making a release build
    #[arg(long, value_name = "PATH")]
    rk: Option<PathBuf>,
    /// Put the figures into README.md, docs/performance.md and its chart
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Contender {
    Rk,
    /// rk plan in place of diff, and rk apply --plan in place of apply
    Planned,
    /// curl, sending only the requests that the job needs; or helmfile with a helm that does nothing
    Floor,
    /// kubectl with --openapi-patch=false, and its diff with --concurrency=16
    Tuned,
    Kubectl,
    Helm,
}

impl Contender {
    fn title(self) -> &'static str {
        match self {
            Self::Rk => "rk",
            Self::Planned => "rk, with a plan",
            Self::Floor => "Floor",
            Self::Tuned => "kubectl, tuned",
            Self::Kubectl => "kubectl",
            Self::Helm => "Helm",
        }
    }

    /// A namespace that no other pass uses.
    fn namespace(self, pass: &str) -> String {
        format!("{self:?}-{pass}").to_lowercase()
    }
}

impl Bench {
    pub(crate) fn run(&self) -> Result<()> {
        let [chart, manifests] = [&self.chart, &self.manifests].map(|it| it.as_ref().map(track::folder).transpose());
        let (chart, manifests) = (chart?, manifests?);
        let rk = match &self.rk {
            Some(chosen) => path::absolute(chosen)?,
            None => cargo::build_rk(&["--release", "--package", "rk-cli"])?,
        };
        let track = Track::start(&rk)?;
        if self.only_helmfile {
            return helmfile::project(self, &track).map(printed).map(drop);
        }
        let mut sizes: Vec<_> = self.objects.iter().map(|count| count.get()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let plans = printed(applying::planned(self, &track, sizes.last().copied().unwrap_or(1))?);
        if self.only_plans {
            return Ok(());
        }

        let mut of_objects: Vec<Table> = Vec::new();
        for count in sizes {
            of_objects.push(printed(applying::generated(self, &track, count, of_objects.last())?));
        }
        let mut others = vec![printed(charts::generated(self, &track)?), printed(helmfile::project(self, &track)?)];
        drop(track);
        if let Some(folder) = chart {
            others.push(printed(charts::given(self, &rk, &folder)?));
        }
        if let Some(folder) = manifests {
            others.push(printed(applying::given(self, &rk, &folder)?));
        }
        if self.write { pages::write(&of_objects, &others, &plans) } else { Ok(()) }
    }

    /// Fills `table` by letting the contenders take turns at `pass`, which is told the round.
    fn compete(
        &self,
        mut table: Table,
        contenders: &[Contender],
        mut pass: impl FnMut(&mut Table, Contender, usize) -> Result<()>,
    ) -> Result<Table> {
        let mut contenders: Vec<_> = contenders.iter().copied().filter(|it| !self.skip.contains(it)).collect();
        for round in 0..self.rounds.get() {
            for &contender in &contenders {
                pass(&mut table, contender, round)?;
            }
            contenders.retain(|&contender| table.length_of_pass(contender) < LONG_PASS);
            // Whoever goes first meets a server with less to do.
            contenders.reverse();
        }
        Ok(table)
    }
}

fn printed(table: Table) -> Table {
    println!("{table}");
    table
}
