//! What the server puts into a field that is left out.

use std::borrow::Cow;

use rk_schemas::{Node, Shape};
use serde_json::{Map, Value, json};

/// Defaults that OpenAPI does not declare, of the built-in types that occur inside atomic values. Elsewhere a default
/// simply stays when a manifest leaves the field out; here it is overwritten, and must be known to come back.
const UNDECLARED: [(&str, &str, &str); 17] = [
    ("admissionregistration.v1.MatchResources", "matchPolicy", r#""Equivalent""#),
    ("admissionregistration.v1.MatchResources", "namespaceSelector", "{}"),
    ("admissionregistration.v1.MatchResources", "objectSelector", "{}"),
    ("admissionregistration.v1.NamedRuleWithOperations", "scope", r#""*""#),
    ("admissionregistration.v1.RuleWithOperations", "scope", r#""*""#),
    ("core.v1.EndpointPort", "protocol", r#""TCP""#),
    ("core.v1.ObjectFieldSelector", "apiVersion", r#""v1""#),
    ("core.v1.PersistentVolumeClaim", "apiVersion", r#""v1""#),
    ("core.v1.PersistentVolumeClaim", "kind", r#""PersistentVolumeClaim""#),
    ("core.v1.PersistentVolumeClaimSpec", "volumeMode", r#""Filesystem""#),
    ("core.v1.PersistentVolumeClaimStatus", "phase", r#""Pending""#),
    ("core.v1.ResourceFieldSelector", "divisor", r#""0""#),
    ("core.v1.ServiceAccountTokenProjection", "expirationSeconds", "3600"),
    ("discovery.v1.EndpointPort", "name", r#""""#),
    ("discovery.v1.EndpointPort", "protocol", r#""TCP""#),
    ("networking.v1.NetworkPolicyPort", "protocol", r#""TCP""#),
    ("rbac.v1.RoleRef", "apiGroup", r#""rbac.authorization.k8s.io""#),
];

/// The default of a field of `parent`, whose other fields are `siblings`, if it is known.
pub(super) fn default_of<'s>(parent: Node<'s>, name: &str, siblings: &Map<String, Value>) -> Option<Cow<'s, Value>> {
    let type_name = parent.type_name().and_then(|name| name.strip_prefix("io.k8s.api.")).unwrap_or_default();
    if (type_name, name) == ("rbac.v1.Subject", "apiGroup") {
        let is_person = siblings.get("kind").is_some_and(|kind| kind == "User" || kind == "Group");
        return is_person.then(|| Cow::Owned("rbac.authorization.k8s.io".into()));
    }
    match UNDECLARED.iter().find(|(owner, field, _)| (*owner, *field) == (type_name, name)) {
        Some((_, _, json)) => serde_json::from_str(json).ok().map(Cow::Owned),
        None => parent.declared_field(name)?.default_value().map(Cow::Borrowed),
    }
}

/// A built-in type before anything is set in it: the fields that Go cannot leave out.
pub(super) fn blank(node: Node<'_>) -> Value {
    /// No built-in type comes near this, but a server's document could contain itself.
    const MAX_DEPTH: usize = 8;

    fn fill(node: Node<'_>, room: usize) -> Value {
        let fields = node.fields().filter_map(|(name, field)| {
            let value = match field.default_value() {
                Some(_) if field.shape() == Shape::Struct && room > 0 => fill(field, room - 1),
                Some(zero) if [json!(""), json!(0), json!(false)].contains(zero) => zero.clone(),
                None if field.is_required() => Value::Null,
                _ => return None,
            };
            Some((name.to_owned(), value))
        });
        Value::Object(fields.collect())
    }
    fill(node, MAX_DEPTH)
}
