//! Deletes an object that cannot take its change in place, and creates it anew.

use rk_client::api::Fault;

use super::executor::Executor;
use super::outcome::begun;
use super::staleness::may_have_been_stored;
use super::writer::{Setback, Try, Written};
use crate::{Diagnostic, Entry, Error, Outcome, decide};

impl Executor {
    /// `refusal` is that of the change in place, if one was tried.
    pub(super) async fn recreate(&self, attempt: Try<'_>, refusal: Option<&Fault>) -> Entry {
        let Try { policy, decision, .. } = attempt;
        let (target, old) = (&decision.target, decision.found.live());
        let failed = |error: Error| Entry { error: Some(error), ..begun(decision, Outcome::Failed) };
        // Without a refusal behind it, the user has named the object for deletion.
        if let Some((old, refusal)) = old.zip(refusal)
            && let Some(kept) = self.objection_to_recreating(old).await
        {
            let error = self.rejected(decision, refusal, false).await;
            return failed(error.with_details([Diagnostic::new(kept.to_string())]).with_hint(kept.hint()));
        }

        let object = decide::replacement(policy, target);
        match self.writer.recreate(attempt, &object).await {
            Ok(Written { after, is_predicted, warnings, .. }) => {
                let mut done = begun(decision, if old.is_some() { Outcome::Recreated } else { Outcome::Created });
                done.warnings.extend(warnings.into_iter().map(Diagnostic::new));
                if refusal.is_some() {
                    let (id, was) = (&target.id, if is_predicted { "would be" } else { "was" });
                    let warning = format!("{id} {was} deleted and recreated, since it cannot take the change in place");
                    done.warnings.push(Diagnostic::new(warning));
                }
                Entry { after, is_predicted, ..done }
            }
            Err(Setback::Refused(fault)) => {
                // A user who may not create learns more from why the change was refused.
                let told = if fault.is_about_the_content() { &fault } else { refusal.unwrap_or(&fault) };
                // The same run may have recreated its Namespace or its CRD.
                let is_gone = old.is_some() && matches!(self.api.apart().get(target.address()).await, Ok(None));
                let state = if is_gone { "the old object is gone already, and" } else { "nothing was deleted:" };
                let hint = format!("{state} the new object would be refused ({})", fault.reason());
                failed(self.rejected(decision, told, false).await.with_hint(hint))
            }
            Err(Setback::Incomplete(error)) => {
                Entry { is_in_doubt: true, has_deleted: true, ..failed(error.about(&target.id).at(target.start())) }
            }
            Err(Setback::NotCreated { fault, restored: None }) => {
                let is_in_doubt = may_have_been_stored(&fault);
                Entry { is_in_doubt, ..failed(self.rejected(decision, &fault, is_in_doubt).await) }
            }
            Err(Setback::NotCreated { fault, restored: Some(restored) }) => {
                let hint = match &restored {
                    Ok(()) => "the old object was deleted, and has been created again as it was".into(),
                    Err(fault) => format!("the old object was deleted, and could not be created again: {fault}"),
                };
                Entry {
                    is_in_doubt: restored.is_err(),
                    has_deleted: true,
                    ..failed(self.rejected(decision, &fault, false).await.with_hint(hint))
                }
            }
        }
    }
}
