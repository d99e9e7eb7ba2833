use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_apply::DryRun;
use rk_plan::PlanFile;

use super::Ending;
use super::applying::Applying;
use crate::output::review::Review;
use crate::planning::Saving;
use crate::session::Session;

#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("dry_run", |flag| flag.hide(true)),
    after_help = "\
It takes the flags of apply, and writes nothing to the cluster.

Examples:
  rk plan -f manifests/ --prune --applyset shop -n shop --out shop.plan
  rk plan show shop.plan -o markdown
  rk apply --plan shop.plan"
)]
pub(super) struct Plan {
    #[command(subcommand)]
    saved: Option<Saved>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    pub(super) applying: Applying,
}

#[derive(Subcommand)]
enum Saved {
    /// Print the changes of a saved plan; it needs neither a key nor a cluster
    #[command(after_help = "Example:\n  rk plan show shop.plan -o markdown")]
    Show {
        /// The plan, of manifests or of a release
        file: PathBuf,
        /// How to print the changes
        #[arg(short, long, value_name = "FORMAT", default_value = "summary")]
        output: Review,
    },
}

impl Plan {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        if let Some(Saved::Show { file, output }) = &self.saved {
            return output.show(&PlanFile::read(file)?.summary()?).map(|_| Ending::Success);
        }
        if self.applying.running.dry_run != DryRun::None {
            bail!("--dry-run cannot be used with plan, which writes nothing in any case");
        }
        let (request, has_a_secret) = self.applying.request(session).await?;
        let seal = self.saving.seal(has_a_secret.then_some("a Secret"))?;
        let cluster = session.connect(&self.applying.sources).await?;
        let Some(review) = session.review(&cluster, request).await? else { return Ok(Ending::Failure) };

        let summary = review.summary().clone();
        let shows_a_change = self.saving.show(&summary)?;
        let Ok(reviewed) = review.into_reviewed() else { return Ok(Ending::Failure) };
        self.saving.save(&summary, &reviewed.into(), seal.as_ref())?;
        Ok(if shows_a_change { Ending::Planned } else { Ending::Success })
    }
}
