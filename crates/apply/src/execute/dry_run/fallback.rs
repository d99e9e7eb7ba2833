//! Works out from reads alone what the server would not dry-run, and warns of what is then unchecked.

use futures::StreamExt;

use crate::execute::attempt::Freshness;
use crate::execute::executor::Executor;
use crate::plan::Open;
use crate::target::Found;
use crate::{Diagnostic, Entry, Error, ErrorKind, Fallback, Step};

/// Replaces the entries of those `steps` that may fall back. `local` sends no write.
pub(super) async fn make_good(local: &Executor, steps: &[Step], entries: &mut [Entry]) {
    let is_denied = |entry: &Entry| entry.error.as_ref().is_some_and(is_for_lack_of_rights);
    // The server knows nothing of a Namespace or CRD whose dry run it denied.
    let lacks_a_container = entries.iter().any(|entry| entry.id.is_container() && is_denied(entry));
    let mut retries = Vec::new();
    for (position, (step, entry)) in steps.iter().zip(&*entries).enumerate() {
        let Some(error) = entry.error.as_ref().filter(|error| !error.is_fatal()) else { continue };
        let is_a_consequence =
            lacks_a_container && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::UnknownKind);
        let caveat = if is_for_lack_of_rights(error) || is_a_consequence {
            unchecked(step)
        } else if local.settings.fallback == Fallback::IfRefused {
            error.diagnostic().clone().during("as things stand, the server refuses this write")
        } else {
            continue;
        };
        let (step, freshness) = match step.decision() {
            Some(decision) if matches!(decision.found, Found::Unread) => (step.clone(), Freshness::AsPlanned),
            // Without a server, the decision itself has to allow for the defaults.
            _ => (Step::open(step.id(), step.manifest(), Open::Later { may_recreate: false }), Freshness::ReadAgain),
        };
        retries.push(async move { (position, caveat, local.step(step, freshness).await) });
    }

    let mut retries = futures::stream::iter(retries).buffered(local.settings.concurrency.get());
    while let Some((position, caveat, mut predicted)) = retries.next().await {
        if predicted.error.is_none() {
            predicted.warnings.push(caveat);
        } else if !is_denied(&entries[position]) {
            // The server's own refusal says more.
            continue;
        }
        entries[position] = predicted;
    }
}

/// Admission and quotas answer 403 too. Only authorization says what the user cannot do.
fn is_for_lack_of_rights(error: &Error) -> bool {
    let says = |verb| error.diagnostic().message().contains(&format!("\" cannot {verb} resource \""));
    error.kind() == ErrorKind::Forbidden && ["create", "patch", "update", "delete"].into_iter().any(says)
}

fn unchecked(step: &Step) -> Diagnostic {
    Diagnostic::new(format!(
        "{} objects are previewed from reads alone, without the server's defaults, admission and validation: \
         a dry run needs the rights to write",
        step.id().kind()
    ))
}
