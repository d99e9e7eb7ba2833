//! Keeps a provider as its consumers need it.

use super::binding::Binding;
use super::offer::{Consumer, Offer, Offers};
use super::provider::Provider;
use crate::run::Run;
use crate::{Error, ErrorKind, Record, Removal, Result, Rollout};

/// Fails if `record`, the next revision of a provider, would not do for one of its consumers. Tells whether the
/// release is a provider.
pub(crate) async fn guard_change(run: &Run, offers: &Offers, record: &Record, rollout: &Rollout) -> Result<bool> {
    let Some(offer) = offers.of(record)? else { return Ok(false) };
    let provider = Provider::of(run, record)?;
    let mut objections = Vec::new();
    for Consumer { release, bindings, .. } in offer.live_consumers(run).await {
        objections
            .extend(bindings.iter().find_map(|it| objection(&provider, it)).map(|why| format!("{release}: {why}")));
    }
    let message = format!("{:?} is shared, and would no longer fit these consumers", run.name);
    let error = Error::new(ErrorKind::Refused, message).details(objections.clone());
    match objections.is_empty() {
        true => {}
        false if rollout.ignore_consumers => run.warn_of(&error.hint("upgrade each of them next")),
        false => return Err(error.hint("first widen their ranges; or pass --ignore-consumers, and upgrade them next")),
    }
    Ok(true)
}

fn objection(provider: &Provider, binding: &Binding) -> Option<String> {
    let is_served = provider.addresses().any(|address| address == binding.address);
    let lost_secret = binding.secrets.iter().find(|secret| !provider.secrets.contains(secret));
    provider
        .misfit(binding.needs())
        .or_else(|| (!is_served).then(|| format!("{} would no longer be served", binding.address)))
        .or_else(|| lost_secret.map(|secret| format!("the Secret {secret} would go")))
}

/// Fails if the release is a provider in use. Gives its offer, which goes with it.
pub(crate) async fn guard_removal(
    run: &Run,
    offers: &Offers,
    record: &Record,
    removal: &Removal,
) -> Result<Option<Offer>> {
    let Some(offer) = offers.of(record)? else { return Ok(None) };
    let consumers = if removal.is_collected { Vec::new() } else { offer.live_consumers(run).await };
    if consumers.is_empty() {
        return Ok(Some(offer.clone()));
    }
    let names: Vec<_> = consumers.iter().map(|consumer| consumer.release.to_string()).collect();
    Err(Error::new(ErrorKind::Refused, format!("{:?} is shared, and in use by {}", run.name, names.join(", ")))
        .hint("uninstall them first, or upgrade them with --no-sharing or --provider"))
}
