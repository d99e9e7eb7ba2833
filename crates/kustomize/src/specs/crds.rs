//! The `crds` field: OpenAPI definitions whose extensions mark labels, annotations and references.

use serde_json::Value;

use super::{FieldSpec, Gvk, References, Section, Specs};
use crate::error::{ErrorKind, Fault, Result};
use crate::origin::Origin;

/// Definitions that refer to each other twice over have exponentially many fields.
const MAX_FIELDS: usize = 1_000_000;

pub(crate) fn from_definitions(definitions: &Value, origin: Origin) -> Result<Specs> {
    let is_definition = |it: &Value| it.is_object() || it.is_null();
    let Some(all) = definitions.as_object().filter(|all| all.values().all(is_definition)) else {
        return Err(Fault::new(origin, "expected a map from the names of types to their OpenAPI definitions")
            .advice("a CustomResourceDefinition belongs under `resources`"));
    };
    let mut found = Specs::default();
    let mut room = MAX_FIELDS;
    for (name, definition) in all {
        if !["apiVersion", "kind", "metadata"].iter().all(|field| properties(definition).get(field).is_some()) {
            continue;
        }
        let gvk = Gvk { kind: name.rsplit('.').next().unwrap_or(name).to_owned(), ..Gvk::default() };
        let mut pending = vec![(String::new(), vec![name.as_str()])];
        while let Some((prefix, types)) = pending.pop() {
            let fields = types.last().and_then(|name| properties(&definitions[name]).as_object());
            for (field, schema) in fields.into_iter().flatten() {
                let too_many = || Fault::new(origin, format!("the definitions have over {MAX_FIELDS} fields"));
                room = room.checked_sub(1).ok_or_else(|| too_many().of_kind(ErrorKind::Limit))?;
                let path = format!("{prefix}{field}");
                note_extensions(&mut found, &gvk, &path, schema);
                if let Some(target) = schema["$ref"].as_str().filter(|target| !types.contains(target)) {
                    pending.push((path + "/", [&types[..], &[target]].concat()));
                }
            }
        }
    }
    Specs::default().merged(&found)
}

fn properties(definition: &Value) -> &Value {
    &definition.get("Schema").unwrap_or(&definition["schema"])["properties"]
}

fn note_extensions(specs: &mut Specs, gvk: &Gvk, path: &str, schema: &Value) {
    let extension = |name: &str| schema[format!("x-kubernetes-{name}")].as_str();
    let spec = |path: &str| FieldSpec::new(gvk.clone(), path, false);
    let marks = [
        ("annotation", Section::CommonAnnotations),
        ("label-selector", Section::CommonLabels),
        ("identity", Section::NamePrefix),
    ];
    for (name, section) in marks {
        specs.sections[section as usize].extend(extension(name).map(|_| spec(path)));
    }
    if let (Some(version), Some(kind)) = (extension("object-ref-api-version"), extension("object-ref-kind")) {
        let target = Gvk { group: String::new(), version: version.to_owned(), kind: kind.to_owned() };
        let name = extension("object-ref-name-key").unwrap_or("name");
        specs.references.push(References { target, fields: vec![spec(&format!("{path}/{name}"))] });
    }
}
