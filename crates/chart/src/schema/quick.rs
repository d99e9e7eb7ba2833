//! The usual case, in which a schema is valid and the values meet it.
//!
//! Before boon compiles a schema, it compiles the metaschemas of all five drafts to check it against one of them. That
//! takes longer than rendering a small chart. Here boon makes the same check with only the metaschema that is needed.

use std::collections::HashMap;

use boon::{Compiler, Draft, SchemaIndex, Schemas};
use bstr::ByteSlice;
use serde_json::Value as Json;

use super::offline;

/// boon does not check a schema from this host again. With this scheme, no relative reference reaches a metaschema.
const CHECKED_URL: &str = "file://json-schema.org/values.schema.json";

/// A reference such as `#/definitions/group/name` has boon compile all metaschemas anyway. A wrong guess only costs time.
pub(super) fn may_save_time(schema: &[u8]) -> bool {
    let is_deep = |rest: &[u8]| rest.iter().take_while(|&&byte| byte != b'"').filter(|&&byte| byte == b'/').count() > 1;
    !schema.split_str("\"#/").skip(1).any(is_deep)
}

/// The metaschemas that have been needed so far.
#[derive(Default)]
pub(super) struct Metaschemas(HashMap<Draft, Option<Compiled>>);

struct Compiled(Schemas, SchemaIndex);

impl Metaschemas {
    /// Whether `schema` is valid and `values` meet it. `false` gives no verdict: the full check then finds the fault.
    pub(super) fn all_is_well(&mut self, schema: Json, values: &Json) -> bool {
        self.accept(&schema) && Compiled::schema(schema).is_some_and(|schema| schema.accepts(values))
    }

    fn accept(&mut self, schema: &Json) -> bool {
        let draft = match schema.get("$schema") {
            Some(url) => url.as_str().and_then(Draft::from_url),
            None => Some(Draft::default()),
        };
        let Some(draft) = draft else { return false };
        let metaschema = self.0.entry(draft).or_insert_with(|| Compiled::metaschema(draft));
        metaschema.as_ref().is_some_and(|metaschema| metaschema.accepts(schema))
    }
}

impl Compiled {
    fn metaschema(draft: Draft) -> Option<Self> {
        let url = match draft {
            Draft::V4 => "http://json-schema.org/draft-04/schema",
            Draft::V6 => "http://json-schema.org/draft-06/schema",
            Draft::V7 => "http://json-schema.org/draft-07/schema",
            Draft::V2019_09 => "https://json-schema.org/draft/2019-09/schema",
            Draft::V2020_12 => "https://json-schema.org/draft/2020-12/schema",
            _ => return None,
        };
        let mut compiler = offline::compiler();
        compiler.enable_format_assertions();
        Self::new(compiler, url)
    }

    fn schema(schema: Json) -> Option<Self> {
        let mut compiler = offline::compiler();
        compiler.add_resource(CHECKED_URL, schema).ok()?;
        Self::new(compiler, CHECKED_URL)
    }

    fn new(mut compiler: Compiler, url: &str) -> Option<Self> {
        let mut schemas = Schemas::new();
        let index = compiler.compile(url, &mut schemas).ok()?;
        Some(Self(schemas, index))
    }

    fn accepts(&self, json: &Json) -> bool {
        self.0.validate(json, self.1).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const DRAFTS: [&str; 6] = [
        "http://json-schema.org/schema#",
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-06/schema#",
        "http://json-schema.org/draft-07/schema",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ];

    fn by_the_full_check(schema: &Json, values: &Json) -> bool {
        let (mut compiler, url) = (offline::compiler(), "file:///values.schema.json");
        compiler.add_resource(url, schema.clone()).unwrap();
        Compiled::new(compiler, url).is_some_and(|schema| schema.accepts(values))
    }

    #[test]
    fn it_agrees_with_the_full_check_in_every_draft() {
        let rules = [
            json!({"type": "integer"}),
            json!({"type": "string"}),
            json!({"type": "whole"}),
            json!({"description": 1}),
            json!({"required": []}),
            json!({"pattern": "("}),
            json!({"minimum": 1, "exclusiveMinimum": true}),
            json!({"exclusiveMinimum": 1}),
            json!({"items": [{}]}),
            json!({"$ref": "#/definitions/port"}),
            json!({"$ref": "values.schema.json#/definitions/port"}),
            json!({"$ref": "#/definitions/absent"}),
            json!({"$ref": "#/elsewhere/valid"}),
            json!({"$ref": "#/elsewhere/invalid"}),
            json!({"$ref": "draft-07/schema#/definitions/nonNegativeInteger"}),
        ];
        let (mut metaschemas, values, mut accepted) = (Metaschemas::default(), json!({"port": 80}), 0);
        for (draft, rule) in DRAFTS.iter().flat_map(|draft| rules.iter().map(move |rule| (draft, rule))) {
            let schema = json!({
                "$schema": draft,
                "properties": {"port": rule},
                "definitions": {"port": {"maximum": 65535}},
                "elsewhere": {"valid": {"minimum": 1}, "invalid": {"title": 1}},
            });
            let expected = by_the_full_check(&schema, &values);
            assert_eq!(metaschemas.all_is_well(schema, &values), expected, "{rule} in {draft}");
            accepted += usize::from(expected);
        }
        assert!((DRAFTS.len()..DRAFTS.len() * rules.len() / 2).contains(&accepted), "{accepted}");
    }

    #[test]
    fn it_leaves_deep_references_to_the_full_check() {
        assert!(may_save_time(br##"{"$ref": "#/definitions/port", "title": "a/b/c"}"##));
        assert!(!may_save_time(br##"{"$ref": "#/definitions/web/port"}"##));
    }

    /// If this fails after an upgrade of boon, the module no longer saves any time.
    #[test]
    fn boon_does_not_check_the_schema_again() {
        assert!(Compiled::schema(json!({"title": 1})).is_some());
    }
}
