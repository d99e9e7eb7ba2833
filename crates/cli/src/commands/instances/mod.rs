//! `rk instances`: KubeBlocks' instance templates, without its operator.

mod apply;
mod delete;
mod diff;
mod input;
mod list;
mod output;
mod render;
mod table;

use anyhow::Result;
use clap::Subcommand;
use rk_apply::Cluster;
use rk_instances::Options;

use super::Ending;
use crate::flags::Running;
use crate::session::Session;

#[derive(Subcommand)]
pub(super) enum Instances {
    Render(render::Render),
    Diff(diff::Diff),
    Apply(apply::Apply),
    List(list::List),
    Delete(delete::Delete),
}

impl Instances {
    pub(super) fn running(&self) -> Option<&Running> {
        match self {
            Self::Apply(apply) => Some(&apply.running),
            Self::Delete(delete) => Some(&delete.running),
            Self::Render(_) | Self::Diff(_) | Self::List(_) => None,
        }
    }

    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        match self {
            Self::Render(render) => render.run(session).await,
            Self::Diff(diff) => diff.run(session).await,
            Self::Apply(apply) => apply.run(session).await,
            Self::List(list) => list.run(session).await,
            Self::Delete(delete) => delete.run(session).await,
        }
    }
}

fn library(session: &Session<'_>, server: Cluster) -> rk_instances::Instances {
    rk_instances::Instances::new(server).interrupt(session.interrupt.clone())
}

fn options(running: &Running) -> Options {
    let options = Options::default().dry_run(running.dry_run).check_first(running.check_first);
    match running.concurrency {
        Some(requests) => options.concurrency(requests),
        None => options,
    }
}
