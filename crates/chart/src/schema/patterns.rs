//! Helm reads a schema's patterns in Go's syntax, which allows much that the validator's does not, such as `{{.*}}`.

use std::collections::HashMap;

use serde_json::Value as Json;

/// Keywords whose keys are the author's own names.
const NAMED_SCHEMAS: [&str; 6] =
    ["properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"];
/// Keywords that hold data, and no schema.
const DATA: [&str; 4] = ["const", "enum", "default", "examples"];

/// Each pattern as its author wrote it, by its translation.
#[derive(Default)]
pub(super) struct Patterns(HashMap<String, String>);

impl Patterns {
    /// Rewrites the patterns in `schema`. One that Go would refuse stays, for the validator to judge.
    pub(super) fn translate(&mut self, schema: &mut Json) {
        let keywords = match schema {
            Json::Array(schemas) => return schemas.iter_mut().for_each(|schema| self.translate(schema)),
            Json::Object(keywords) => keywords,
            _ => return,
        };
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("pattern", Json::String(pattern)) => *pattern = self.one(std::mem::take(pattern)),
                (keyword, Json::Object(schemas)) if NAMED_SCHEMAS.contains(&keyword) => {
                    if keyword == "patternProperties" {
                        *schemas = std::mem::take(schemas).into_iter().map(|(key, it)| (self.one(key), it)).collect();
                    }
                    schemas.values_mut().for_each(|schema| self.translate(schema));
                }
                (keyword, _) if DATA.contains(&keyword) => {}
                (_, value) => self.translate(value),
            }
        }
    }

    pub(super) fn original<'a>(&'a self, translated: &'a str) -> &'a str {
        self.0.get(translated).map_or(translated, String::as_str)
    }

    fn one(&mut self, pattern: String) -> String {
        let Ok(translated) = rk_template::translate_regex(&pattern) else { return pattern };
        self.0.insert(translated.clone(), pattern);
        translated
    }
}
