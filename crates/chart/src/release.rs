use rk_template::{Engine, Map, Value};

use crate::{Error, ErrorKind, Result};

/// A label's value has 63 characters, and charts add suffixes to the name.
const MAX_NAME_BYTES: usize = 53;

/// What templates see as `.Release`.
///
/// ```
/// let release = rk_chart::Release::new("shop", "prod")?.upgrade(true).revision(7);
/// assert_eq!(release.name(), "shop");
/// assert!(rk_chart::Release::new("Shop", "prod").is_err());
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Release {
    name: String,
    namespace: String,
    revision: u32,
    upgrade: bool,
}

impl Release {
    /// The first install of a release. Fails on a name that Helm would refuse.
    pub fn new(name: &str, namespace: &str) -> Result<Self> {
        if name.len() > MAX_NAME_BYTES || !name.split('.').all(is_label) {
            return Err(Error::new(ErrorKind::Argument, format!("invalid release name {name:?}")).hint(format!(
                "use at most {MAX_NAME_BYTES} lower-case letters, digits, `-` and `.`, with a letter or digit at each end"
            )));
        }
        Ok(Self { name: name.to_owned(), namespace: namespace.to_owned(), revision: 1, upgrade: false })
    }

    /// Like [`new`](Self::new), with the name that a template prints.
    pub fn from_name_template(template: &str, namespace: &str) -> Result<Self> {
        let mut engine = Engine::new();
        let name = engine.parse("name", template).and_then(|()| engine.renderer().render("name", &Value::Nil));
        let failed =
            |cause: rk_template::Error| format!("the template for the release name failed: {}", cause.message());
        Self::new(&name.map_err(|cause| Error::new(ErrorKind::Argument, failed(cause)))?.to_string(), namespace)
    }

    /// Sets `.Release.Revision`.
    #[must_use]
    pub fn revision(self, revision: u32) -> Self {
        Self { revision, ..self }
    }

    /// Sets `.Release.IsUpgrade`, and `.Release.IsInstall` to the opposite.
    #[must_use]
    pub fn upgrade(self, upgrade: bool) -> Self {
        Self { upgrade, ..self }
    }

    /// The release's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(crate) fn to_value(&self) -> Value {
        Value::Map(Map::from_iter([
            ("IsInstall", Value::from(!self.upgrade)),
            ("IsUpgrade", self.upgrade.into()),
            ("Name", self.name().into()),
            ("Namespace", self.namespace().into()),
            ("Revision", i64::from(self.revision).into()),
            ("Service", "Helm".into()),
        ]))
    }
}

/// Whether `label` has the characters of an RFC 1123 label. Its length is not checked.
pub(crate) fn is_label(label: &str) -> bool {
    !label.is_empty()
        && label.trim_matches('-') == label
        && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
