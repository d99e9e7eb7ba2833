//! Tells the keys that a chart has dropped from a Secret's `stringData` from those that only an install writes.
//!
//! Charts write a first password under `.Release.IsInstall`, and count on Helm's never removing such a key.

use std::collections::HashSet;

use rk_apply::{Manifest, Manifests, ObjectSet};
use rk_chart::{Capabilities, Release, Render};
use serde_json::Value;

use crate::inventory::Inventory;
use crate::run::Run;
use crate::{Record, Result, blocking, objects};

/// Secrets whose `stringData` has the keys that must stay, though `next` does not write them.
pub(crate) async fn install_only(
    run: &Run,
    inventory: &Inventory,
    next: &Record,
    desired: &Manifests,
) -> Result<Manifests> {
    let namespace = run.namespace();
    let written = keys(desired.iter(), namespace);
    let loses_a_key = |secret: &&Manifest| keys([*secret], namespace).iter().any(|key| !written.contains(key));
    let named = ObjectSet::of(desired.iter().filter(|it| it.kind() == "Secret"), namespace);
    let stays = |object: &&Manifest| named.has_manifest(object, namespace);
    let losing: Manifests = inventory.objects.iter().filter(stays).filter(loses_a_key).cloned().collect();
    if losing.is_empty() {
        return Ok(losing);
    }
    // A stored chart cannot be rendered again, so a rollback keeps all that an install wrote.
    let Some(source) = next.source.clone() else {
        return Ok(inventory
            .records
            .iter()
            .filter(|it| is_an_install(it))
            .flat_map(|it| secrets(it.manifest()))
            .collect());
    };

    let (server, release) = (run.server().await?, Release::new(&run.name, namespace)?);
    let capabilities =
        Capabilities::new().server_version(server.version(), server.major_minor()).api_versions(server.apis());
    let rendered =
        blocking(move || Ok(Render::new(&source.0, &source.1, release).capabilities(capabilities).run()?)).await;
    let mut kept = rendered.map(|it| secrets(&it.manifest())).unwrap_or_default();
    // Where the rendering does not tell, nothing goes.
    let told = ObjectSet::of(kept.iter(), namespace);
    kept.extend(losing.into_iter().filter(|secret| !told.has_manifest(secret, namespace)));
    Ok(kept)
}

fn is_an_install(record: &Record) -> bool {
    record.revision == 1 || record.first_deployed() == record.last_deployed() || record.description() == "Rollback to 1"
}

fn secrets(manifest: &str) -> Manifests {
    let objects = objects::pieces(manifest).filter_map(|piece| piece.parse().ok()).flatten();
    objects.filter(|object| object.kind() == "Secret").collect()
}

/// The namespace, the Secret's name and the key, for each key in `stringData`.
fn keys<'m>(objects: impl IntoIterator<Item = &'m Manifest>, namespace: &'m str) -> HashSet<[&'m str; 3]> {
    let mut keys = HashSet::new();
    for secret in objects.into_iter().filter(|object| object.kind() == "Secret") {
        let (home, name) = (secret.namespace().unwrap_or(namespace), secret.name().unwrap_or_default());
        let written = secret.value().get("stringData").and_then(Value::as_object);
        keys.extend(written.into_iter().flatten().map(|(key, _)| [home, name, key.as_str()]));
    }
    keys
}
