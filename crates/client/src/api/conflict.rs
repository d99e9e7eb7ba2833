//! A conflict of a server-side apply, which the server gives only as a sentence.

use std::fmt;

use rk_merge::{Conflict, ManagerEntry, Operation};

/// A field that a server-side apply would change, and one manager who owns it. It displays as the server words it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldConflict {
    /// The field's path.
    pub field: String,
    /// The owner's name.
    pub manager: String,
    /// The subresource through which the owner wrote.
    pub subresource: Option<String>,
    /// The API version of the owner's update; `None` if the owner applied the field.
    pub updated_in: Option<String>,
}

impl FieldConflict {
    /// Reads `conflict with "NAME"[ with subresource "NAME"][ using VERSION[ at TIME]]`. Any other sentence stands in
    /// for the manager's name, so that it is still a conflict, and with a stranger.
    pub(super) fn parse(field: &str, sentence: &str) -> Self {
        let Some((manager, rest)) = quoted_after("conflict with ", sentence) else {
            return Self { field: field.into(), manager: sentence.into(), ..Self::default() };
        };
        let (subresource, rest) = match quoted_after(" with subresource ", rest) {
            Some((name, rest)) => (Some(name), rest),
            None => (None, rest),
        };
        let updated_in = rest.strip_prefix(" using ").and_then(|rest| rest.split(' ').next()).map(Into::into);
        Self { field: field.into(), manager, subresource, updated_in }
    }

    /// Whether `owner` is the entry of the managed fields that it names.
    pub fn is_with(&self, owner: &ManagerEntry) -> bool {
        let updated_in = (owner.operation() == Operation::Update).then(|| owner.api_version());
        self.manager == owner.manager()
            && self.subresource.as_deref() == owner.subresource()
            && self.updated_in.as_deref() == updated_in
    }
}

/// The quoted name that follows `prefix`, and the rest. A name is printable, so Go quotes it as JSON does.
fn quoted_after<'t>(prefix: &str, text: &'t str) -> Option<(String, &'t str)> {
    let text = text.strip_prefix(prefix)?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let name = values.next()?.ok()?;
    Some((name, text.get(values.byte_offset()..)?))
}

impl From<&Conflict> for FieldConflict {
    fn from(conflict: &Conflict) -> Self {
        Self {
            field: conflict.path().to_string(),
            manager: conflict.manager().into(),
            subresource: conflict.subresource().map(Into::into),
            updated_in: (conflict.operation() == Operation::Update).then(|| conflict.api_version().into()),
        }
    }
}

impl fmt::Display for FieldConflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "conflict with {:?}", self.manager)?;
        if let Some(subresource) = &self.subresource {
            write!(f, " with subresource {subresource:?}")?;
        }
        match &self.updated_in {
            Some(version) => write!(f, " using {version}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_servers_sentence_is_read() {
        for (sentence, parts) in [
            (r#"conflict with "flux""#, ("flux", None, None)),
            (r#"conflict with "a \"b\" using v9" using v1"#, (r#"a "b" using v9"#, None, Some("v1"))),
            (r#"conflict with "hpa" with subresource "scale" using apps/v1"#, ("hpa", Some("scale"), Some("apps/v1"))),
            (r#"conflict with "edit" using v1 at 2026-01-01T00:00:00Z"#, ("edit", None, Some("v1"))),
            ("something else", ("something else", None, None)),
        ] {
            let it = FieldConflict::parse(".a", sentence);
            assert_eq!((it.manager.as_str(), it.subresource.as_deref(), it.updated_in.as_deref()), parts);
            assert!(sentence.starts_with(&it.to_string()) || it.manager == sentence, "{it}");
        }
    }
}
