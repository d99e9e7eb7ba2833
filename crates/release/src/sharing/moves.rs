//! Keeps an app with the copy of each dependency that has its data.

use rk_core::{Diagnostic, Remedy, hint};

use super::binding::{Binding, Bindings, Prior};
use super::declaration::Declaration;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::record::Record;
use crate::state::Action;

const PRIVATE: &str = "a private copy";

/// One dependency that is switched on in an app's next revision.
pub(super) struct Usage<'a> {
    pub(super) dependency: &'a str,
    pub(super) chart: &'a str,
    /// `None` for a private copy.
    pub(super) binding: Option<&'a Binding>,
    /// Its provider may be another than the one that has the data.
    pub(super) may_change_provider: bool,
}

/// Fails if the `next` revision would leave behind the data that a dependency has in the revisions `in_effect`.
pub(super) fn guard_moves(action: Action, next: &[Usage<'_>], in_effect: &[Record]) -> Result<()> {
    for &Usage { dependency, chart, binding, may_change_provider } in next {
        match (Prior::of(dependency, in_effect)?, binding) {
            (Prior::Shared(prior), None) => {
                let error = would_move(dependency, &prior.provider.to_string(), PRIVATE);
                let undeclared =
                    hint!["it is no longer declared as shared; pass a file with ", Remedy::Sharing, " to keep it so"];
                return Err(if action == Action::Rollback { error } else { error.hint(undeclared) });
            }
            (Prior::Shared(prior), Some(it)) if prior.provider == it.provider => {
                guard_account(&prior, &it.declaration)?
            }
            (Prior::Shared(prior), Some(it)) if !may_change_provider => {
                return Err(would_move(dependency, &prior.provider.to_string(), &it.provider.to_string()));
            }
            (Prior::Private, Some(it)) if !may_change_provider => {
                return Err(would_move(dependency, PRIVATE, &it.provider.to_string()));
            }
            (Prior::Nothing, _) => {
                // It may take the place of a dependency that goes, as when an alias changes.
                let goes = |earlier: &Binding| next.iter().all(|it| it.dependency != earlier.dependency);
                if let Some(earlier) = Bindings::in_all(in_effect)?.iter().find(|it| it.chart == chart && goes(it)) {
                    guard_renaming(earlier, binding, may_change_provider)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn would_move(dependency: &str, from: &str, to: &str) -> Error {
    let message = format!("{dependency} would move from {from} to {to}, and its data would stay behind");
    Error::new(ErrorKind::Refused, message).hint(hint!["if that is meant, pass ", Remedy::MoveDependencies])
}

/// Fails if an app that has so far had the binding `prior` would get an account, or lose it, and so another database.
pub(super) fn guard_account(prior: &Binding, next: &Declaration) -> Result<()> {
    let login = |it: &Declaration| if it.account.is_some() { "an account of its own" } else { "the provider's login" };
    let (from, to) = (login(&prior.declaration), login(next));
    if from == to { Ok(()) } else { Err(would_move(&prior.dependency, from, to)) }
}

/// Fails if `next` would not find the data of its `predecessor`. An account's name follows from the dependency's.
fn guard_renaming(predecessor: &Binding, next: Option<&Binding>, may_change_provider: bool) -> Result<()> {
    let Binding { dependency, provider, declaration, .. } = predecessor;
    let Some(next) = next else { return Err(would_move(dependency, &provider.to_string(), PRIVATE)) };
    guard_account(predecessor, &next.declaration)?;
    if declaration.account.is_some() {
        return Err(would_move(dependency, "its account", &format!("a new one for {}", next.dependency)));
    }
    if *provider != next.provider && !may_change_provider {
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
