//! Keeps a provider as its consumers need it, and an app with the copy that has its data.

use rk_core::{Diagnostic, Remedy, hint};

use super::binding::{Binding, Bindings, Prior};
use super::declaration::Declaration;
use super::offer::{Consumer, Offer, Offers};
use super::provider::Provider;
use crate::change::Draft;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::record::Record;

/// Fails if the next revision of a provider would not do for one of its consumers. Tells whether it is a provider.
pub(super) async fn guard_change(engine: &Engine, offers: &Offers, draft: &Draft) -> Result<bool> {
    let Some(offer) = offers.of(&draft.record)? else { return Ok(false) };
    let provider = Provider::of(draft.release(), &draft.record)?;
    let mut objections = Vec::new();
    for Consumer { release, bindings, .. } in offer.live_consumers(engine).await {
        if let Some(why) = bindings.iter().find_map(|binding| objection(&provider, binding)) {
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

pub(super) fn would_move(dependency: &str, from: &str, to: &str) -> Error {
    let message = format!("{dependency} would move from {from} to {to}, and its data would stay behind");
    Error::new(ErrorKind::Refused, message).hint(hint!["if that is meant, pass ", Remedy::MoveDependencies])
}

/// Fails if an app that has so far had the binding `prior` would get an account, or lose it, and so another database.
pub(super) fn guard_account(prior: &Binding, next: &Declaration) -> Result<()> {
    let login = |it: &Declaration| if it.account.is_some() { "an account of its own" } else { "the provider's login" };
    let (from, to) = (login(&prior.declaration), login(next));
    if from == to { Ok(()) } else { Err(would_move(&prior.dependency, from, to)) }
}

/// The binding of `chart` that `dependency` takes the place of, as when an alias changes. `stays` tells which
/// dependencies the next revision has.
pub(super) fn predecessor(
    dependency: &str,
    chart: &str,
    in_effect: &[Record],
    stays: impl Fn(&str) -> bool,
) -> Result<Option<Binding>> {
    if !matches!(Prior::of(dependency, in_effect)?, Prior::Nothing) {
        return Ok(None);
    }
    Ok(Bindings::in_all(in_effect)?.into_iter().find(|it| it.chart == chart && !stays(&it.dependency)))
}

/// Fails if `next` would not find the data of its `predecessor`. An account's name follows from the dependency's.
pub(super) fn guard_renaming(predecessor: &Binding, next: &Binding, is_provider_named: bool) -> Result<()> {
    let Binding { dependency, provider, declaration, .. } = predecessor;
    guard_account(predecessor, &next.declaration)?;
    if declaration.account.is_some() {
        return Err(would_move(dependency, "its account", &format!("a new one for {}", next.dependency)));
    }
    if *provider != next.provider && !is_provider_named {
        return Err(would_move(dependency, &provider.to_string(), &next.provider.to_string()));
    }
    Ok(())
}

pub(super) fn account_is_elsewhere(dependency: &str, provider: &ReleaseId, why: Diagnostic) -> Error {
    let during = format!("the account for {dependency} has its data in {provider}, which will not do");
    Error::new(ErrorKind::Refused, why.during(during))
        .hint("bring that provider back, or use a chart that fits it")
        .hint(hint!["or start without the data, with ", Remedy::MoveDependencies, " or ", Remedy::Provider])
}

pub(super) fn no_longer_fits(binding: &Binding, why: Diagnostic) -> Error {
    let Binding { dependency, provider, .. } = binding;
    Error::new(ErrorKind::Refused, why.during(format!("{dependency} uses the provider {provider}, which will not do")))
        .hint(hint!["upgrade or repair the provider; one that other apps hold back takes ", Remedy::IgnoreConsumers])
        .hint(hint![
            "or upgrade this app, with ",
            Remedy::MoveDependencies,
            " if it has a provider now, to find or make another"
        ])
}
