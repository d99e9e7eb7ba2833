//! Finds and checks a folder's kustomization file.

use crate::context::Context;
use crate::error::{Fault, Result};
use crate::load::Folder;
use crate::origin::Origin;
use crate::provenance::Provenance;
use crate::setting::Setting;
use crate::tree::{Dialect, Node};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const FIELDS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels \
    commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars \
    sortOptions resources components crds bases configMapGenerator secretGenerator helmGlobals helmCharts \
    helmChartInflationGenerator generatorOptions configurations generators transformers validators buildMetadata";

pub(crate) struct Kustomization {
    pub(crate) folder: Folder,
    /// That of its file.
    pub(crate) provenance: Provenance,
    pub(crate) is_component: bool,
    root: Node,
}

impl Kustomization {
    /// `origin` is the line that names the folder.
    pub(crate) fn read(cx: &mut Context<'_>, folder: Folder, origin: Option<Origin>) -> Result<Self> {
        let name = match NAMES.into_iter().filter(|name| folder.path.join(name).is_file()).collect::<Vec<_>>()[..] {
            [name] => name,
            [] => return Err(Fault::new(origin, format!("there is no kustomization.yaml in {:?}", folder.show(".")))),
            [first, second, ..] => {
                return Err(Fault::new(origin, format!("{:?} has both {first} and {second}", folder.show("."))));
            }
        };
        let start = cx.open(&folder, name, origin)?;
        let mut root = cx.parse(start)?.into_iter().next().unwrap_or_else(|| Node::map([], start));
        root.settle(Dialect::Settings)?;
        let is_component = check(Setting::strict(&root).with_fields(FIELDS)?)?;
        let this = Self { provenance: folder.provenance.join(name), folder, is_component, root };
        this.read_schema(cx)?;
        Ok(this)
    }

    pub(crate) fn field<'a>(&'a self, name: &'a str) -> Setting<'a> {
        Setting::strict(&self.root).field(name)
    }

    /// The items of several lists, such as a field and its deprecated twin.
    pub(crate) fn items<'a>(&'a self, names: &[&'a str]) -> Result<Vec<Setting<'a>>> {
        Ok(names.iter().map(|name| self.field(name).items()).collect::<Result<Vec<_>>>()?.concat())
    }

    fn read_schema(&self, cx: &mut Context<'_>) -> Result<()> {
        let (path, version) = (self.field("openapi").field("path"), self.field("openapi").field("version"));
        self.field("openapi").pairs()?;
        match (path.is_set(), version.text()?) {
            _ if cx.schemas.has_custom() => {}
            (false, "" | "v1.21.2") => {}
            (false, _) => return Err(version.fault("the only built-in schema is v1.21.2")),
            (true, "") => {
                let document = cx.settings(&self.folder, path)?.to_value()?;
                cx.schemas.set_custom(document);
            }
            (true, _) => return Err(version.fault("openapi needs either a path or a version, and not both")),
        }
        Ok(())
    }
}

/// Tells whether it is a component.
fn check(file: Setting<'_>) -> Result<bool> {
    let metadata = file.field("metadata").with_fields("name namespace labels annotations")?;
    ["name", "namespace"].into_iter().try_for_each(|field| metadata.text_of(field).map(drop))?;
    ["labels", "annotations"].into_iter().try_for_each(|field| metadata.field(field).pairs().map(drop))?;
    let (is_component, api_version) = match file.text_of("kind")? {
        "" | "Kustomization" => (false, "kustomize.config.k8s.io/v1beta1"),
        "Component" => (true, "kustomize.config.k8s.io/v1alpha1"),
        _ => return Err(file.field("kind").fault("kind: expected Kustomization or Component")),
    };
    if !["", api_version].contains(&file.text_of("apiVersion")?) {
        return Err(file.field("apiVersion").fault(format!("apiVersion: expected {api_version}")));
    }
    let says_something = |name: &str| {
        file.field(name).node().is_some_and(|value| match name {
            "apiVersion" | "kind" => false,
            "bases" | "imageTags" | "helmChartInflationGenerator" => !value.is_void(),
            _ => value.as_scalar().is_none_or(|scalar| !scalar.text.is_empty()),
        })
    };
    if FIELDS.split(' ').any(says_something) { Ok(is_component) } else { Err(file.fault("the kustomization is empty")) }
}
