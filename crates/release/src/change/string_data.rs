//! Tells the keys that a chart has dropped from a Secret's `stringData` from those that only an install writes.
//!
//! Charts write a first password under `.Release.IsInstall`, and count on Helm's never removing such a key.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rk_apply::{Manifest, Manifests, ObjectSet};
use rk_chart::{Capabilities, Release, Render, Values};
use serde_json::Value;

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::inventory::Inventory;
use crate::manifest;
use crate::record::Record;
use crate::render::Lookups;
use crate::task::blocking;

/// Secrets whose `stringData` has the keys that must stay, though `next` does not write them.
pub(super) async fn install_only(
    engine: &Engine,
    inventory: &Inventory,
    next: &Record,
    desired: &Manifests,
) -> Result<Manifests> {
    let namespace = next.namespace();
    let written = keys(desired.iter(), namespace);
    let loses_a_key = |secret: &&Manifest| keys([*secret], namespace).iter().any(|key| !written.contains(key));
    let named = ObjectSet::of(desired.iter().filter(|it| it.kind() == "Secret"), namespace);
    let stays = |object: &&Manifest| named.has_manifest(object, namespace);
    let losing: Manifests = inventory.objects.iter().filter(stays).filter(loses_a_key).cloned().collect();
    if losing.is_empty() {
        return Ok(losing);
    }
    let installs = || inventory.records.iter().filter(|record| record.may_be_an_install());
    // A stored chart cannot be rendered again, so a rollback keeps all that an install wrote.
    let Some(inputs) = next.inputs.clone() else {
        return Ok(installs().flat_map(|record| secrets(record.manifest())).collect());
    };

    let (server, release) = (engine.server().await?, Release::new(next.name(), namespace)?);
    let capabilities =
        Capabilities::new().server_version(server.version(), server.major_minor()).api_versions(server.apis());
    let earlier_values = installs().map(Record::given_values).collect::<Result<Vec<_>>>()?;
    let home = namespace.to_owned();
    let lookups = Arc::new(Lookups::new(engine.cluster(), BTreeSet::new()));
    let rendered = blocking(move || {
        let written_by_installs = |lookups: Option<Arc<Lookups>>| {
            let render = |values: &Values, release: &Release| {
                let mut render = Render::new(&inputs.chart, values, release.clone()).capabilities(capabilities.clone());
                if let Some(lookups) = lookups.clone() {
                    render = render.lookup(move |wanted| lookups.answer(wanted));
                }
                Ok::<_, Error>(secrets(&render.check_schema(false).run()?.manifest()))
            };
            let mut kept = render(&inputs.values, &release)?;
            // A first password may have been given to the install alone.
            for given in &earlier_values {
                let mut values = Values::new();
                values.add_beneath(given.clone());
                let upgraded = render(&values, &release.clone().upgrade(true).revision(2))?;
                let always = keys(upgraded.iter(), &home);
                for secret in render(&values, &release)? {
                    kept.extend([without(secret, &always, &home)?]);
                }
            }
            Ok::<_, Error>(kept)
        };
        // An install may have written a key because it did not find its own Secret, or because it found another object.
        // Some charts refuse to be installed over what they find.
        let mut kept = written_by_installs(None)?;
        kept.extend(written_by_installs(Some(lookups)).unwrap_or_default());
        Ok(kept)
    });
    let mut kept = rendered.await.unwrap_or_default();
    // A Secret that the renderings say nothing about keeps all its keys.
    let told = ObjectSet::of(kept.iter(), namespace);
    kept.extend(losing.into_iter().filter(|secret| !told.has_manifest(secret, namespace)));
    Ok(kept)
}

fn without(secret: Manifest, keys: &HashSet<[&str; 3]>, namespace: &str) -> Result<Manifest> {
    let (home, name) = (secret.namespace().unwrap_or(namespace), secret.name().unwrap_or_default());
    Ok(secret.clone().edited(|value| {
        if let Some(written) = value.get_mut("stringData").and_then(Value::as_object_mut) {
            written.retain(|key, _| !keys.contains(&[home, name, key]));
        }
    })?)
}

fn secrets(manifest: &str) -> Manifests {
    manifest::readable_objects(manifest).filter(|object| object.kind() == "Secret").collect()
}

/// The namespace, the Secret's name and the key, for each key in `stringData` that has a value.
fn keys<'m>(objects: impl IntoIterator<Item = &'m Manifest>, namespace: &'m str) -> HashSet<[&'m str; 3]> {
    let mut keys = HashSet::new();
    for secret in objects.into_iter().filter(|object| object.kind() == "Secret") {
        let (home, name) = (secret.namespace().unwrap_or(namespace), secret.name().unwrap_or_default());
        let written = secret.value().get("stringData").and_then(Value::as_object);
        keys.extend(
            written
                .into_iter()
                .flatten()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, _)| [home, name, key.as_str()]),
        );
    }
    keys
}
