//! `-o go-template`: Go's templates with kubectl's two functions.

use anyhow::Result;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_template::{Engine, Error, MissingKey, Numbers, Str, Value};

const NAME: &str = "output";

/// A template that is known to parse. It is kept as text, since an engine cannot leave its thread.
pub(super) struct GoTemplate {
    text: String,
    missing_key: MissingKey,
}

impl GoTemplate {
    pub(super) fn parse(text: String, allows_missing: bool) -> Result<Self> {
        let template = Self { text, missing_key: if allows_missing { MissingKey::Invalid } else { MissingKey::Error } };
        template.engine()?;
        Ok(template)
    }

    pub(super) fn render(&self, object: &serde_json::Value) -> Result<Vec<u8>> {
        let data = Value::from_json(object, Numbers::Int64OrFloat64);
        Ok(self.engine()?.renderer().render(NAME, &data)?.to_vec())
    }

    fn engine(&self) -> Result<Engine, Error> {
        let mut engine = Engine::without_sprig();
        engine.missing_key(self.missing_key).function("exists", exists).function("base64decode", base64_decode);
        engine.parse(NAME, self.text.as_str())?;
        Ok(engine)
    }
}

/// Whether `index` would find something that is not null.
fn exists(value: &Value, path: &[Value]) -> bool {
    let found = path.iter().try_fold(value.clone(), |value, step| match (value, step) {
        (Value::Map(map), Value::String(key)) => map.get(key),
        (Value::List(list), Value::Int(at) | Value::Int64(at)) => list.get(usize::try_from(*at).ok()?),
        _ => None,
    });
    found.is_some_and(|found| !matches!(found, Value::Nil))
}

fn base64_decode(text: &[u8]) -> Result<Str, Error> {
    let joined: Vec<_> = text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n')).collect();
    STANDARD.decode(joined).map(Str::from).map_err(|_| Error::new("base64 decode failed: illegal base64 data"))
}
