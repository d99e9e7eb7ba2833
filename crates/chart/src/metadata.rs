//! What `Chart.yaml` says.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value as Json, json};
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::fields::{Field, FieldError};
use crate::version;

/// The content of `Chart.yaml`. A text that it lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(crate) api_version: String,
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) app_version: String,
    pub(crate) kube_version: String,
    pub(crate) description: String,
    pub(crate) kind: String,
    pub(crate) home: String,
    pub(crate) icon: String,
    pub(crate) condition: String,
    pub(crate) tags: String,
    pub(crate) deprecated: bool,
    pub(crate) sources: Vec<String>,
    pub(crate) keywords: Vec<String>,
    pub(crate) maintainers: Vec<Maintainer>,
    /// Templates can tell an absent map from an empty one.
    pub(crate) annotations: Option<BTreeMap<String, String>>,
    /// An empty list switches on the conditions of the subcharts' own dependencies, and an absent one does not.
    pub(crate) dependencies: Option<Vec<Dependency>>,
}

/// One entry of `maintainers`.
#[derive(Clone, Debug)]
pub struct Maintainer {
    name: String,
    email: String,
    url: String,
}

/// One entry of `dependencies`.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) repository: String,
    pub(crate) condition: String,
    pub(crate) alias: String,
    pub(crate) tags: Vec<String>,
    pub(crate) enabled: bool,
    pub(crate) import_values: Vec<Json>,
}

macro_rules! texts {
    ($($(#[$doc:meta])* $field:ident,)*) => {$(
        $(#[$doc])*
        pub fn $field(&self) -> &str {
            &self.$field
        }
    )*};
}

impl Metadata {
    texts! {
        /// `v1` or `v2`.
        api_version,
        /// The chart's name.
        name,
        /// The chart's version.
        version,
        /// The version of what it installs.
        app_version,
        /// The range of Kubernetes versions that it accepts.
        kube_version,
        /// What it is for.
        description,
    }

    /// Whether it only defines templates for other charts.
    pub fn is_library(&self) -> bool {
        self.kind == "library"
    }

    /// Whether its authors have given it up.
    pub fn is_deprecated(&self) -> bool {
        self.deprecated
    }

    /// Who looks after it.
    pub fn maintainers(&self) -> &[Maintainer] {
        &self.maintainers
    }

    /// The subcharts that it declares.
    pub fn dependencies(&self) -> &[Dependency] {
        self.dependencies.as_deref().unwrap_or_default()
    }

    /// Whether it has a list of dependencies, even an empty one.
    pub fn lists_dependencies(&self) -> bool {
        self.dependencies.is_some()
    }

    /// All fields as Helm writes them in an archive, an index or a release record.
    pub fn to_json(&self) -> Json {
        let maintainer = |it: &Maintainer| without_empty(json!({"name": it.name, "email": it.email, "url": it.url}));
        without_empty(json!({
            "annotations": self.annotations,
            "apiVersion": self.api_version,
            "appVersion": self.app_version,
            "condition": self.condition,
            "dependencies": self.dependencies().iter().map(Dependency::to_json).collect::<Json>(),
            "deprecated": self.deprecated,
            "description": self.description,
            "home": self.home,
            "icon": self.icon,
            "keywords": self.keywords,
            "kubeVersion": self.kube_version,
            "maintainers": self.maintainers.iter().map(maintainer).collect::<Json>(),
            "name": self.name,
            "sources": self.sources,
            "tags": self.tags,
            "type": self.kind,
            "version": self.version,
        }))
    }

    pub(crate) fn read(root: &Field) -> Result<Self, FieldError> {
        let line = |name| one_line(&root.get(name)?);
        let annotations = root.get("annotations")?;
        let metadata = Self {
            api_version: Some(line("apiVersion")?).filter(|given| !given.is_empty()).unwrap_or_else(|| "v1".into()),
            name: line("name")?,
            version: line("version")?,
            app_version: line("appVersion")?,
            kube_version: line("kubeVersion")?,
            description: line("description")?,
            kind: line("type")?,
            home: line("home")?,
            icon: line("icon")?,
            condition: line("condition")?,
            tags: line("tags")?,
            deprecated: root.get("deprecated")?.flag()?,
            sources: root.get("sources")?.list(one_line)?,
            keywords: root.get("keywords")?.list(one_line)?,
            maintainers: root.get("maintainers")?.list(Maintainer::read)?,
            annotations: (!annotations.value().is_null()).then(|| annotations.text_map()).transpose()?,
            dependencies: Dependency::read_all(root)?,
        };
        if matches!(metadata.name(), "" | "." | "..") || metadata.name.contains('/') {
            return Err(root.get("name")?.must_be("given, and not a path"));
        }
        if !version::is_valid(&metadata.version) {
            return Err(root.get("version")?.must_be("a semantic version, such as 1.2.3"));
        }
        if !matches!(metadata.kind.as_str(), "" | "application" | "library") {
            return Err(root.get("type")?.must_be("application or library"));
        }
        Ok(metadata)
    }
}

impl Maintainer {
    texts! {
        /// Their name.
        name,
        /// Their address.
        email,
        /// Their page.
        url,
    }

    fn read(entry: &Field) -> Result<Self, FieldError> {
        if entry.value().is_null() {
            return Err(entry.must_be("a map"));
        }
        let line = |name| one_line(&entry.get(name)?);
        Ok(Self { name: line("name")?, email: line("email")?, url: line("url")? })
    }
}

impl Dependency {
    texts! {
        /// The name of its chart.
        name,
        /// The range of versions that will do.
        version,
        /// Where to get it.
        repository,
        /// The values that switch it on or off, separated by commas.
        condition,
    }

    /// Its alias or else its name: the key of its values.
    pub fn key(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    pub(crate) fn read_all(root: &Field) -> Result<Option<Vec<Self>>, FieldError> {
        let list = root.get("dependencies")?;
        let all = list.list(Self::read)?;
        let mut keys = HashSet::new();
        if let Some(repeated) = all.iter().map(Self::key).find(|key| !keys.insert(*key)) {
            return Err(list.must_be(&format!("distinct, but two have the name or alias {repeated:?}")));
        }
        Ok((!list.value().is_null()).then_some(all))
    }

    pub(crate) fn read(entry: &Field) -> Result<Self, FieldError> {
        if entry.value().is_null() {
            return Err(entry.must_be("a map"));
        }
        let line = |name| one_line(&entry.get(name)?);
        let alias = entry.get("alias")?.text()?;
        if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')) {
            return Err(entry.get("alias")?.must_be("made of letters, digits, `-` and `_`"));
        }
        Ok(Self {
            name: line("name")?,
            version: line("version")?,
            repository: line("repository")?,
            condition: line("condition")?,
            alias,
            tags: entry.get("tags")?.list(one_line)?,
            enabled: entry.get("enabled")?.flag()?,
            import_values: entry.get("import-values")?.list(|item| Ok(item.value().clone()))?,
        })
    }

    pub(crate) fn to_json(&self) -> Json {
        let mut json = without_empty(json!({
            "alias": self.alias,
            "condition": self.condition,
            "enabled": self.enabled,
            "import-values": self.import_values,
            "tags": self.tags,
            "version": self.version,
        }));
        json["name"] = self.name().into();
        json["repository"] = self.repository().into();
        json
    }
}

fn one_line(field: &Field) -> Result<String, FieldError> {
    Ok(sanitize_field(&field.text()?))
}

/// Cleans a text of a chart's metadata as Helm does: any white space becomes a space, and what does not print is dropped.
///
/// ```
/// assert_eq!(rk_chart::sanitize_field("a\nb\u{7}"), "a b");
/// ```
pub fn sanitize_field(text: &str) -> String {
    use GeneralCategory::{Control, Format, PrivateUse, Unassigned};
    let spaced = |character: char| if character.is_whitespace() { ' ' } else { character };
    let shows = |character: &char| {
        matches!(character, ' '..='~')
            || !matches!(get_general_category(*character), Control | Format | PrivateUse | Unassigned)
    };
    text.chars().map(spaced).filter(shows).collect()
}

fn without_empty(mut object: Json) -> Json {
    if let Json::Object(members) = &mut object {
        members.retain(|_, value| ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(value));
    }
    object
}
