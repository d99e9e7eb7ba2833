//! What a CRD says about the status of its objects.

use rk_schemas::Schema;
use serde_json::Value;

use super::conditions::{Assent, truth};
use super::fields;
use super::path::Path;
use super::rule::{ANNOTATION, Rule};
use super::verdict::{Checked, Readiness, require};
use super::words::is_among;
use crate::json;

/// A status that declares one of these is one in which a controller tells how the object is doing.
const TELLING_FIELDS: &str =
    "conditions observedGeneration phase state status health ready readyReplicas parents ancestors";
/// The names of printer columns that show yes or no.
const VERDICT_COLUMNS: &str = "ready available healthy synced programmed accepted established reconciled";
const PHASE_COLUMNS: &str = "status phase state health";

/// Whether a controller writes a status.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Reporting {
    #[default]
    Never,
    /// There is room for one, of any shape.
    Perhaps,
    Promised,
}

/// The default is that of a kind of which nothing could be learnt.
#[derive(Debug, Default)]
pub(crate) struct Promise {
    pub(super) reporting: Reporting,
    /// Its status has `readyReplicas`.
    pub(super) counts_ready: bool,
    /// What the CRD's annotation states for all objects of the kind.
    pub(super) rule: Option<Rule>,
    columns: Vec<Column>,
}

#[derive(Debug)]
struct Column {
    /// In lower case.
    name: String,
    path: Path,
}

impl Promise {
    pub(crate) fn of_crd(crd: &Value, version: &str) -> Self {
        let versions = json::items(crd, &["spec", "versions"]);
        let version = versions.iter().find(|it| it["name"] == version).unwrap_or(&Value::Null);
        let declared = json::entries(version, &["schema", "openAPIV3Schema", "properties", "status", "properties"]);
        let declared: Vec<_> = declared.map(|(name, _)| name.as_str()).collect();
        let mut promise = Self::declaring(&declared, version["subresources"]["status"].is_object());
        promise.rule = crd["metadata"]["annotations"][ANNOTATION].as_str().and_then(|text| text.parse().ok());
        promise.columns = json::items(version, &["additionalPrinterColumns"]).iter().filter_map(Column::of).collect();
        if !promise.columns.is_empty() {
            promise.reporting = Reporting::Promised;
        }
        promise
    }

    /// For a user who may not read CRDs. The published schema has no columns.
    pub(crate) fn of_schema(schema: &Schema) -> Self {
        let status = schema.root().declared_field("status");
        let declared: Vec<_> = status.into_iter().flat_map(|status| status.fields()).map(|(name, _)| name).collect();
        Self::declaring(&declared, schema.has_status_subresource() == Some(true))
    }

    fn declaring(fields: &[&str], has_subresource: bool) -> Self {
        let reporting = match fields {
            _ if fields.iter().any(|field| is_among(field, TELLING_FIELDS)) => Reporting::Promised,
            [] if has_subresource => Reporting::Perhaps,
            _ => Reporting::Never,
        };
        Self { reporting, counts_ready: fields.contains(&"readyReplicas"), ..Self::default() }
    }

    /// Judges what `kubectl get` would show. `assent` is what the rest of the status says.
    pub(super) fn check_columns(&self, object: &Value, assent: Assent) -> Checked {
        for Column { name, path } in &self.columns {
            let is_verdict = is_among(name, VERDICT_COLUMNS);
            let Some(shown) = path.select(object).into_iter().next().filter(|shown| *shown != "") else {
                let may_be_empty = (assent > Assent::Silent && name != "ready") || object["spec"]["replicas"] == 0;
                require(may_be_empty, || format!("its column {} is still empty", name.to_uppercase()))?;
                continue;
            };
            let text = shown.as_str().unwrap_or_default();
            if (is_verdict && truth(shown) == Some(false)) || fields::is_short(text) {
                let shown = shown.as_str().map_or_else(|| shown.to_string(), Into::into);
                return Err(Readiness::Progressing(format!("its column {} shows {shown}", name.to_uppercase())));
            }
            fields::phase(object, name, text)?;
        }
        Ok(())
    }
}

impl Column {
    fn of(column: &Value) -> Option<Self> {
        let (name, path) = (json::text(column, &["name"]).to_lowercase(), json::text(column, &["jsonPath"]));
        // A message is a sentence, in which any word may turn up.
        let is_telling = (is_among(&name, VERDICT_COLUMNS) || is_among(&name, PHASE_COLUMNS))
            && path.starts_with(".status.")
            && !path.ends_with("essage");
        Some(Self { name, path: Path::parse(path).filter(|_| is_telling)? })
    }
}
