//! Questions to the user, who answers on standard input.

use std::io::{self, BufRead, Read};

use anyhow::{Result, bail};
use rk_apply::{DryRun, Interrupt};

use crate::signals::unless_interrupted;
use crate::terminal;

const LONGEST_ANSWER: u64 = 1024;

/// The answer in lower case. It is empty at the end of the input.
pub(crate) async fn answer(interrupt: &Interrupt) -> Result<String> {
    let line = tokio::task::spawn_blocking(|| io::stdin().lock().take(LONGEST_ANSWER).lines().next());
    let line = unless_interrupted(interrupt, async { Ok(line.await?) }).await?;
    Ok(line.and_then(Result::ok).unwrap_or_default().trim().to_lowercase())
}

/// Refuses what `--confirm` cannot go with.
pub(crate) fn check(dry_run: DryRun, reads_stdin: bool, has_output_format: bool) -> Result<()> {
    if dry_run != DryRun::None {
        bail!("--confirm cannot be used with --dry-run");
    }
    if reads_stdin {
        bail!("--confirm reads its answer from standard input, so no file can come from there");
    }
    if has_output_format {
        bail!("--confirm cannot be used with --output, since it prints the changes on standard output");
    }
    Ok(())
}

/// Fails unless the user agrees to the changes that have just been shown.
pub(crate) async fn confirm_changes(interrupt: &Interrupt) -> Result<()> {
    terminal::print_foreign("\nApply these changes? (y/N): ");
    match answer(interrupt).await?.as_str() {
        "y" | "yes" => Ok(()),
        _ => bail!("not confirmed, so nothing was written"),
    }
}
