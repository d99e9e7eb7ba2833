//! A record as Helm stores it: JSON, gzipped, in base64.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::gzip::{gunzip, is_gzip};
use super::{Content, Info, Record};

pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

impl Record {
    /// The record as `helm install -o json` prints it, chart and Secrets included.
    pub fn to_json(&self) -> String {
        self.printed(&self.info, true)
    }

    /// The record as `helm status -o json` prints it: without the chart, and with the objects that are live.
    pub fn to_status_json(&self, resources: &crate::Resources) -> String {
        let mut info = self.info.clone();
        let groups = resources.groups().map(|(name, objects)| (name.to_owned(), Value::from(objects)));
        let groups = Some(serde_json::Map::from_iter(groups)).filter(|groups| !groups.is_empty());
        info.unknown.extend(groups.map(|groups| ("resources".to_owned(), groups.into())));
        self.printed(&info, false)
    }

    /// The text that its object holds.
    pub(crate) fn encode(&self) -> String {
        let mut rest = object(self.first_fields(&self.info).into_iter().chain(self.last_fields()));
        rest.replace_range(..1, ",");
        STANDARD.encode(self.reduced.as_ref().unwrap_or(&self.content).deflate().followed_by(&rest))
    }

    /// The error says why not, and quotes nothing.
    pub(crate) fn decode(text: &[u8]) -> Result<Self, String> {
        let packed = STANDARD.decode(text.trim_ascii()).map_err(|_| "it is not base64")?;
        let (json, packed) = if is_gzip(&packed) { (gunzip(&packed)?, packed) } else { (packed, Vec::new()) };
        let record = Self::from_json(&json, packed).map_err(|cause| fault(&cause))?;
        if record.name.is_empty() || record.revision == 0 {
            return Err("it names no release and revision".into());
        }
        Ok(record)
    }

    fn from_json(json: &[u8], packed: Vec<u8>) -> serde_json::Result<Self> {
        let mut fields: Fields<'_> = serde_json::from_slice(json)?;
        Ok(Self {
            content: Content::take(&mut fields, packed)?,
            name: take(&mut fields, "name")?,
            namespace: take(&mut fields, "namespace")?,
            revision: take(&mut fields, "version")?,
            info: take(&mut fields, "info")?,
            hooks: take(&mut fields, "hooks")?,
            apply_method: take(&mut fields, "apply_method")?,
            unknown: fields.into_iter().map(|(key, raw)| (key, raw.to_owned())).collect(),
            labels: BTreeMap::new(),
            reduced: None,
            object: Value::Null,
            integers: None,
            source: None,
            masked_values: None,
        })
    }

    fn first_fields(&self, info: &Info) -> [(&str, String); 2] {
        [("name", json(&self.name)), ("info", json(info))]
    }

    fn last_fields(&self) -> Vec<(&str, String)> {
        let known = [
            (!self.hooks.is_empty()).then(|| ("hooks", json(&self.hooks))),
            Some(("version", json(&self.revision))),
            Some(("namespace", json(&self.namespace))),
            (!self.apply_method.is_empty()).then(|| ("apply_method", json(&self.apply_method))),
        ];
        let unknown = self.unknown.iter().map(|(key, raw)| (key.as_str(), raw.get().to_owned()));
        known.into_iter().flatten().chain(unknown).collect()
    }

    fn printed(&self, info: &Info, with_chart: bool) -> String {
        let content = self.content.fields().into_iter().skip(usize::from(!with_chart));
        let text = object(self.first_fields(info).into_iter().chain(content).chain(self.last_fields()));
        // As Go writes them. They occur only within strings.
        ['<', '>', '&', '\u{2028}', '\u{2029}']
            .into_iter()
            .fold(text, |text, character| text.replace(character, &format!("\\u{:04x}", u32::from(character))))
    }
}

/// A JSON object of fields that are JSON already, in their order.
pub(super) fn object<'k>(fields: impl IntoIterator<Item = (&'k str, String)>) -> String {
    let mut text = String::from("{");
    for (key, value) in fields {
        text.extend([if text.len() > 1 { "," } else { "" }, &json(&key), ":", &value]);
    }
    text + "}"
}

pub(crate) fn raw(json: String) -> Box<RawValue> {
    RawValue::from_string(json).unwrap_or_else(|_| RawValue::NULL.to_owned())
}

/// A message about data would quote it.
pub(super) fn fault(cause: &serde_json::Error) -> String {
    if cause.is_data() { "a field has the wrong type".into() } else { format!("it is not JSON ({cause})") }
}

pub(super) fn take<T: Default + DeserializeOwned>(fields: &mut Fields<'_>, key: &str) -> serde_json::Result<T> {
    Ok(serde_json::from_str::<Option<T>>(fields.remove(key).unwrap_or(RawValue::NULL).get())?.unwrap_or_default())
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    // Only a map whose keys are not text fails.
    serde_json::to_string(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Status;

    fn unpacked(record: &Record) -> Value {
        // Not the reader of several members: other tools stop after the first.
        let packed = STANDARD.decode(record.encode()).unwrap();
        serde_json::from_reader(flate2::read::GzDecoder::new(&packed[..])).unwrap()
    }

    #[test]
    fn what_rk_does_not_know_survives_a_change_of_status() {
        let mut stored = json!({
            "name": "web", "version": 3, "namespace": "a", "manifest": "kind: A", "config": {"n": 1},
            "later": [1], "chart": {"metadata": {"name": "c"}, "later": 2},
            "info": {"status": "deployed", "later": 3},
            "hooks": [{"name": "h", "later": 4, "last_run": {"phase": "", "later": 5}}],
        });
        let mut record = Record::decode(STANDARD.encode(stored.to_string()).as_bytes()).unwrap();
        assert_eq!(unpacked(&record), stored);
        record.set_status(Status::Superseded);
        stored["info"]["status"] = "superseded".into();
        assert_eq!(unpacked(&record), stored);
    }

    #[test]
    fn damage_is_named_and_not_quoted() {
        let whole =
            STANDARD.decode(Record::from_json(br#"{"name":"a","version":1}"#, Vec::new()).unwrap().encode()).unwrap();
        for (text, says) in [
            ("s3cret!".to_owned(), "not base64"),
            (STANDARD.encode(&whole[..whole.len() - 9]), "gzip data is damaged"),
            (STANDARD.encode("s3cret"), "not JSON"),
            (STANDARD.encode(r#"{"version":"s3cret"}"#), "wrong type"),
            (STANDARD.encode("{}"), "names no release"),
        ] {
            let why = Record::decode(text.as_bytes()).unwrap_err();
            assert!(why.contains(says) && !why.contains("s3cret"), "{why}");
        }
    }
}
