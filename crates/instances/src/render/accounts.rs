//! The Secrets that hold what is generated once for a cluster: its accounts' passwords, and its UID.

use serde_json::{Value, json};

use super::component::Component;
use super::object::Object;
use crate::document::Field;
use crate::labels;
use crate::problem::Findings;

const LONGEST_PASSWORD: u64 = 256;

/// A Secret whose value an apply generates, unless the Secret exists.
#[derive(Clone, Debug)]
pub(crate) struct Generated {
    /// Without its data.
    pub(crate) secret: Object,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Uid,
    Account { name: String, policy: Policy },
}

/// What a password is made of.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Policy {
    pub(crate) letters: u64,
    pub(crate) digits: u64,
    pub(crate) symbols: u64,
    pub(crate) symbol_characters: String,
    pub(crate) letter_case: String,
    /// Add-ons give the accounts of several components one seed, so that they have one password.
    pub(crate) seed: String,
}

pub(crate) fn secret_name(component: &Component<'_>, account: &str) -> String {
    format!("{}-{}", component.full_name(), suffix(account))
}

fn suffix(account: &str) -> String {
    format!("account-{}", account.to_lowercase().replace('_', "-"))
}

pub(crate) fn uid(cluster: &Field<'_>) -> Generated {
    let name = cluster.at(&["metadata", "name"]);
    let metadata = json!({"name": format!("{}-cluster-uid", name.text()), "labels": labels::of_cluster(name.text())});
    let value = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
    Generated { secret: Object { value, origin: name.origin, copies: Vec::new() }, content: Content::Uid }
}

/// The accounts that the database makes at its first start, and whose passwords the user does not supply.
pub(crate) fn of(component: &Component<'_>, namespace: Option<&str>, findings: &mut Findings) -> Vec<Generated> {
    let declared = component.definition.get("systemAccounts").items();
    for choice in component.settings.get("systemAccounts").items() {
        if declared.iter().all(|account| account.name() != choice.name()) {
            findings.refuse(choice.get("name").problem(format!("the definition has no account {:?}", choice.name())));
        }
        let home = choice.at(&["secretRef", "namespace"]);
        if !home.text().is_empty() && namespace.is_some_and(|own| own != home.text()) {
            let problem = home.problem("a Pod cannot read a Secret of another namespace");
            findings.refuse(problem.with_hint("copy the Secret into the cluster's namespace"));
        }
    }

    let mut generated = Vec::new();
    for account in component.accounts() {
        let mut config = account.get("passwordConfig").or(account.get("passwordGenerationPolicy"));
        match component.account_settings(account.name()) {
            Some(choice) if choice.get("secretRef").exists() => continue,
            Some(choice) => config = choice.get("passwordConfig").or(config),
            None => {}
        }
        if account.value["initAccount"] != true && account.get("statement").exists() {
            let message = format!("the account {:?} is not made: it needs KubeBlocks' operator", account.name());
            findings.warn(account.get("name").problem(message));
            continue;
        }
        let Some(policy) = policy(config.value) else {
            let message =
                format!("a password's length must be from 8 to {LONGEST_PASSWORD}, and hold its digits and symbols");
            findings.refuse(config.problem(message).about_key());
            continue;
        };
        let secret = component.object("v1", "Secret", &suffix(account.name()), json!({}), account.get("name").origin);
        generated.push(Generated { secret, content: Content::Account { name: account.name().into(), policy } });
    }
    generated
}

fn policy(config: &Value) -> Option<Policy> {
    let count = |key: &str, default| config[key].as_u64().unwrap_or(default);
    let text = |key: &str, default| config[key].as_str().filter(|it| !it.is_empty()).unwrap_or(default).to_owned();
    let length = Some(count("length", 16)).filter(|it| (8..=LONGEST_PASSWORD).contains(it))?;
    let (digits, symbols) = (count("numDigits", 4), count("numSymbols", 0));
    Some(Policy {
        letters: length.checked_sub(digits + symbols)?,
        digits,
        symbols,
        symbol_characters: text("symbolCharacters", "!@#&*"),
        letter_case: text("letterCase", "MixedCases"),
        seed: text("seed", ""),
    })
}
