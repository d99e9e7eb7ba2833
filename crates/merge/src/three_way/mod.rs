//! The patch of client-side apply, from what was applied before, what is wanted now, and what is live.

mod ambiguous;
mod index;
mod lists;
mod maps;

use std::borrow::Cow;

use rk_schemas::Schema;
use serde_json::{Map, Value};

use crate::path::Trail;
use crate::{AccountFields, MergeError, Patch, PatchFormat, Path, stored};

/// Works out the patch that makes a live object hold what is desired, removes what was dropped since the previous
/// apply, and leaves alone what others wrote.
///
/// The patch is empty when the server would provably store the same object again.
///
/// ```
/// use rk_merge::ThreeWay;
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("v1", "ResourceQuota").expect("a built-in kind").schema();
/// let desired = json!({"spec": {"hard": {"cpu": "1000m"}}});
/// let live = json!({"spec": {"hard": {"cpu": "1", "pods": "9"}}});
/// assert!(ThreeWay::new(&schema, &desired).patch_for(&live)?.is_empty());
/// # Ok::<(), rk_merge::MergeError>(())
/// ```
#[derive(Clone, Copy)]
pub struct ThreeWay<'a> {
    schema: &'a Schema,
    desired: &'a Value,
    previous: Option<&'a Value>,
    overwrite: bool,
    assume_defaults: bool,
}

impl<'a> ThreeWay<'a> {
    /// A merge towards `desired`. Without [`previous`](Self::previous), it removes only what `desired` sets to null.
    pub fn new(schema: &'a Schema, desired: &'a Value) -> Self {
        Self { schema, desired, previous: None, overwrite: true, assume_defaults: false }
    }

    /// What was applied last time. Fields that it has and `desired` lacks are removed.
    #[must_use]
    pub fn previous(self, previous: &'a Value) -> Self {
        Self { previous: Some(previous), ..self }
    }

    /// Whether to change fields that someone else changed since the previous apply. On by default; when off, such a
    /// field gives [`MergeError::Drifted`].
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// For previews without a server: where a value is replaced whole and is the same as in the previous apply,
    /// take further fields in the live one for defaults that the server would fill in again.
    #[must_use]
    pub fn assume_defaults(self, assume_defaults: bool) -> Self {
        Self { assume_defaults, ..self }
    }

    /// The patch for this live object.
    pub fn patch_for(&self, live: &Value) -> Result<Patch, MergeError> {
        let mut previous = self.previous.map(|previous| stored::with_string_data_folded(self.schema, previous));
        let mut desired = self.desired_as_compared();
        if let Some(fields) = AccountFields::of(self.schema) {
            let applied = self.previous.and_then(|previous| fields.account(previous));
            if !fields.leftovers(&desired, live, applied.is_some()).is_empty() {
                fields.fill(desired.to_mut(), &Value::Null, |_| true);
            }
            // The server's copy of what was applied is not someone else's change.
            if !self.overwrite
                && let Some((previous, applied)) = previous.as_mut().zip(applied)
            {
                fields.fill(previous.to_mut(), &applied.into(), |path| path.find(&desired).is_some());
            }
        }
        let (Some(desired_fields), Some(live_fields)) = (desired.as_object(), live.as_object()) else {
            return Err(MergeError::NotAnObject);
        };
        let format = if self.schema.takes_strategic_patch() { PatchFormat::Strategic } else { PatchFormat::Merge };
        let mut diff = Diff {
            format,
            has_previous: previous.is_some(),
            assume_defaults: self.assume_defaults,
            drifted: (!self.overwrite).then(Vec::new),
            replaced_a_list: false,
            met_undeclared_field: false,
        };
        let previous_fields = previous.as_deref().and_then(Value::as_object);
        let sides = Sides { previous: previous_fields, desired: desired_fields, live: live_fields };
        let body = diff.map(self.schema.root(), sides, &Trail::Root)?;
        if let Some(drifted) = diff.drifted.filter(|drifted| !drifted.is_empty()) {
            return Err(MergeError::Drifted(drifted));
        }

        let mut patch = Patch::new(format, body.into());
        if diff.replaced_a_list {
            // The server regroups items of one merge key even when told to replace the list.
            patch = Patch::between(live, &patch.apply_to(self.schema, live)?);
        }
        patch.met_undeclared_field = diff.met_undeclared_field;
        Ok(patch)
    }

    fn desired_as_compared(&self) -> Cow<'a, Value> {
        let mut desired = stored::with_string_data_folded(self.schema, self.desired);
        let had = |field| self.previous.is_some_and(|previous| previous.get(field).is_some());
        // Dropping all of `stringData` removes its keys, and not the whole of `data`.
        if had("stringData")
            && !had("data")
            && stored::is_secret(self.schema)
            && let Value::Object(fields) = desired.to_mut()
        {
            fields.entry("data").or_insert_with(|| Map::new().into());
        }
        desired
    }
}

/// One place in each of the three objects.
struct Sides<'v, T: ?Sized> {
    previous: Option<&'v T>,
    desired: &'v T,
    live: &'v T,
}

/// The settings and findings of one walk over the three objects.
struct Diff {
    format: PatchFormat,
    has_previous: bool,
    assume_defaults: bool,
    /// Collected only when overwriting is off.
    drifted: Option<Vec<Path>>,
    replaced_a_list: bool,
    met_undeclared_field: bool,
}
