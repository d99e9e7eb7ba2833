//! Keeps a provider as its consumers need it.

use rk_core::{Diagnostic, Remedy, hint};

use super::binding::Binding;
use super::offer::{Consumer, Offer, Offers};
use super::provider::Provider;
use crate::change::Draft;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};

/// Fails if the next revision of a provider would not do for one of its consumers. Tells whether it is a provider.
pub(super) async fn guard_change(engine: &Engine, offers: &Offers, draft: &Draft) -> Result<bool> {
    let Some(offer) = offers.of(&draft.record)? else { return Ok(false) };
    let provider = Provider::of(draft.release(), &draft.record)?;
    let mut objections = Vec::new();
    for Consumer { release, bindings, .. } in offer.live_consumers(engine).await {
        let why = match bindings {
            Some(bindings) => bindings.iter().find_map(|binding| objection(&provider, binding)),
            None => risk(&provider, draft)?.map(|risk| format!("what it needs cannot be read, and {risk}")),
        };
        if let Some(why) = why {
            objections.push(format!("{release}: {why}"));
        }
    }
    if objections.is_empty() {
        return Ok(true);
    }
    let message = format!("{:?} is shared, and would no longer fit these consumers", draft.record.name);
    let unfit = Diagnostic::new(message).with_details(objections);
    if !draft.rollout.ignore_consumers {
        return Err(Error::new(ErrorKind::Refused, unfit).hint(hint![
            "first widen their ranges; or pass ",
            Remedy::IgnoreConsumers,
            ", and upgrade them next"
        ]));
    }
    engine.events().warn(unfit.with_hint("upgrade each of them next"));
    Ok(true)
}

fn objection(provider: &Provider, binding: &Binding) -> Option<String> {
    if let Some(why) = provider.mismatch(binding.needs()) {
        return Some(why);
    }
    if provider.addresses().all(|address| address != binding.address) {
        return Some(format!("{} would no longer be served", binding.address));
    }
    let lost = binding.secrets.iter().find(|secret| !provider.secrets.contains(secret))?;
    Some(format!("the Secret {lost} would go"))
}

/// What `next` changes that any consumer may rely on.
fn risk(next: &Provider, draft: &Draft) -> Result<Option<String>> {
    let Some(record) = draft.inventory.records.first() else { return Ok(Some("no revision is in effect".into())) };
    let now = Provider::of(draft.release(), record)?;
    Ok(if (&now.chart, &now.version) != (&next.chart, &next.version) {
        Some(format!("the chart would be {} {}", next.chart, next.version))
    } else if now.images != next.images {
        Some("the images would change".into())
    } else if let Some(lost) = now.addresses().find(|address| next.addresses().all(|it| it != *address)) {
        Some(format!("{lost} would no longer be served"))
    } else {
        now.secrets.iter().find(|it| !next.secrets.contains(it)).map(|lost| format!("the Secret {lost} would go"))
    })
}

/// Fails if the provider is in use.
pub(super) async fn guard_removal(engine: &Engine, offer: &Offer) -> Result<()> {
    let names: Vec<_> = offer.live_consumers(engine).await.iter().map(|it| it.release.to_string()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let message = format!("{:?} is shared, and in use by {}", offer.provider().name, names.join(", "));
    Err(Error::new(ErrorKind::Refused, message).hint(hint![
        "uninstall them first, or upgrade them with ",
        Remedy::NoSharing,
        " or ",
        Remedy::Provider
    ]))
}
