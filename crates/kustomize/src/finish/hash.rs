//! The suffix that changes a generated object's name whenever its content changes.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::context::Context;
use crate::error::{ErrorKind, Fault, Result};
use crate::object::Object;
use crate::objects::Objects;
use crate::tree::{Node, Scalar, Shape};

/// Hexadecimal, without the digits and vowels that could spell a word.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

pub(crate) fn add_hashes(cx: &Context<'_>, objects: &mut Objects) -> Result<()> {
    let wanting: Vec<_> = objects.iter().filter(|(_, object)| object.history.needs_hash).map(|(at, _)| at).collect();
    for position in wanting {
        objects.edit(position, &cx.schemas, |object| {
            let name = format!("{}-{}", object.id.name, hash(object)?);
            object.remember_id();
            if let Some(field) = object.root.at_mut(&["metadata", "name"]) {
                field.assign(Node::scalar(Scalar::untagged(name), field.origin));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn hash(object: &Object) -> Result<String> {
    let field = |name| match object.root.get(name) {
        Some(map) if map.shape() == Shape::Map => map.to_value(),
        other => Ok(Value::from(other.map_or("", Node::spelling))),
    };
    // The name is always empty here, in kustomize too.
    let mut content = json!({"kind": object.id.kind, "name": "", "data": field("data")?});
    let extra = match &*object.id.kind {
        "ConfigMap" => "binaryData",
        "Secret" => {
            content["type"] = field("type")?;
            "stringData"
        }
        kind => {
            let message = format!("only kustomize can compute the hash of a {kind}");
            return Err(Fault::new(object.root.origin, message).of_kind(ErrorKind::NeedsKustomize));
        }
    };
    if let map @ Value::Object(_) = field(extra)? {
        content[extra] = map;
    }
    let digest = Sha256::digest(rk_yaml::to_json(&content));
    Ok(digest[..5]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(DIGITS[usize::from(digit)]))
        .collect())
}
