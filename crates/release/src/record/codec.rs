//! A record as Helm stores it: JSON, gzipped, in base64.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::content::Content;
use super::gzip;
use super::json::{Fields, fault, object, take, to_text};
use super::revision::{Info, Record};
use crate::error::Result;

impl Record {
    /// The record as `helm install -o json` prints it, chart and Secrets included.
    pub fn to_json(&self) -> String {
        escaped_as_in_go(self.json_with(&self.info, self.content.fields()))
    }

    /// The record without its chart, and with `resources` among its info.
    pub(crate) fn to_json_with_resources(&self, resources: Map<String, Value>) -> String {
        let mut info = self.info.clone();
        if !resources.is_empty() {
            info.unknown.insert("resources".into(), resources.into());
        }
        escaped_as_in_go(self.json_with(&info, self.content.fields().split_off(1)))
    }

    /// The text for its Secret or ConfigMap, with `content` as its content; `None` if that is longer than `limit`.
    pub(crate) fn encode(&self, content: &Content, limit: usize) -> Option<String> {
        let json = self.json_with(&self.info, content.fields());
        Some(STANDARD.encode(gzip::compress_within(&json, limit / 4 * 3)?))
    }

    /// All that is encoded but the content, to tell whether a revision has changed.
    pub(crate) fn state(&self) -> String {
        self.json_with(&self.info, Vec::new())
    }

    /// The error says why not, and quotes nothing.
    pub(crate) fn decode(text: &[u8]) -> Result<Self, String> {
        let packed = STANDARD.decode(text.trim_ascii()).map_err(|_| "it is not base64")?;
        let json = if gzip::is_gzip(&packed) { gzip::decompress(&packed)? } else { packed };
        let record = Self::from_json(&json).map_err(|cause| fault(&cause))?;
        if record.name.is_empty() || record.revision == 0 {
            return Err("it names no release and revision".into());
        }
        Ok(record)
    }

    pub(crate) fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        let mut fields: Fields<'_> = serde_json::from_slice(json)?;
        Ok(Self {
            content: Content::take(&mut fields)?.into(),
            name: take(&mut fields, "name")?,
            namespace: take(&mut fields, "namespace")?,
            revision: take(&mut fields, "version")?,
            info: take(&mut fields, "info")?,
            hooks: take(&mut fields, "hooks")?,
            apply_method: take(&mut fields, "apply_method")?,
            unknown: fields.into_iter().map(|(key, raw)| (key, raw.to_owned())).collect(),
            labels: BTreeMap::new(),
            reduced: None,
            stored: None,
            integers: None,
            abandoned: None,
            failed_before_uninstall: false,
            inputs: None,
            masked_values: None,
        })
    }

    /// The fields are in Helm's order.
    fn json_with(&self, info: &Info, content: Vec<(&str, String)>) -> String {
        let mut fields = vec![("name", to_text(&self.name)), ("info", to_text(info))];
        fields.extend(content);
        if !self.hooks.is_empty() {
            fields.push(("hooks", to_text(&self.hooks)));
        }
        fields.extend([("version", to_text(&self.revision)), ("namespace", to_text(&self.namespace))]);
        if !self.apply_method.is_empty() {
            fields.push(("apply_method", to_text(&self.apply_method)));
        }
        fields.extend(self.unknown.iter().map(|(key, raw)| (key.as_str(), raw.get().to_owned())));
        object(fields)
    }
}

/// These characters occur only within strings.
fn escaped_as_in_go(mut json: String) -> String {
    for character in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    json
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::record::Status;

    fn packed(record: &Record) -> Vec<u8> {
        STANDARD.decode(record.encode(&record.content, 1 << 20).unwrap()).unwrap()
    }

    fn unpacked(record: &Record) -> Value {
        // Not the reader of several members: other tools stop after the first.
        serde_json::from_reader(flate2::read::GzDecoder::new(&packed(record)[..])).unwrap()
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
        record.supersede();
        stored["info"]["status"] = "superseded".into();
        assert_eq!(unpacked(&record), stored);
    }

    #[test]
    fn damage_is_named_and_not_quoted() {
        let whole = packed(&Record::from_json(br#"{"name":"a","version":1}"#).unwrap());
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

    #[test]
    fn an_abandoned_revision_without_the_annotation_is_known_by_its_description() {
        let abandoned = |description: &str| {
            let stored = json!({"name": "web", "version": 1, "info": {"status": "failed", "description": description}});
            Record::from_json(stored.to_string().as_bytes()).unwrap().abandoned()
        };
        let sentence = |of| format!("Release \"web\" failed: the run of its {of} ended without a result");
        assert_eq!(abandoned(&sentence("install")), Some(Status::PendingInstall));
        assert_eq!(abandoned(&sentence("delete")), Some(Status::Uninstalling));
        assert_eq!(abandoned("Release \"web\" failed: timed out"), None);
    }
}
