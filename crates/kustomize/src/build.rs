//! One build from start to end.

use std::fmt;
use std::path::Path;

use rk_core::Diagnostic;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::finish;
use crate::kustomization::Kustomization;
use crate::layer::{Layer, Walk};
use crate::object::{self, Object};
use crate::objects::Objects;
use crate::options::{Chart, ChartStep, KUSTOMIZE_VERSION, Options, Order};
use crate::output::Built;
use crate::specs::Section;
use crate::transform::labels;
use crate::tree::Node;

/// How to build. The defaults are those of `kustomize build`, except that it cannot download.
#[derive(Default)]
pub struct Build<'a>(Options<'a>);

impl<'a> Build<'a> {
    /// With the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a kustomization may read files only in and below its own folder. A remote one always is held to that.
    #[must_use]
    pub fn restrict_loading(self, restrict: bool) -> Self {
        Self(Options { unrestricted: !restrict, ..self.0 })
    }

    /// The order of the objects, unless the kustomization has `sortOptions`.
    #[must_use]
    pub fn order(self, order: Order) -> Self {
        Self(Options { order, ..self.0 })
    }

    /// Whether every object gets the label `app.kubernetes.io/managed-by`, even if `buildMetadata` does not ask for it.
    #[must_use]
    pub fn managed_by_label(self, managed_by_label: bool) -> Self {
        Self(Options { managed_by_label, ..self.0 })
    }

    /// Lets files be named by `http` and `https` URLs, whose content `download` gets.
    #[must_use]
    pub fn downloads(self, download: impl Fn(&str) -> Result<Vec<u8>, Diagnostic> + 'a) -> Self {
        Self(Options { download: Some(Box::new(download)), ..self.0 })
    }

    /// Allows `helmCharts`, which `helm` pulls and renders.
    #[must_use]
    pub fn charts(self, helm: impl Fn(ChartStep, &Chart) -> Result<Vec<u8>, Diagnostic> + 'a) -> Self {
        Self(Options { helm: Some(Box::new(helm)), ..self.0 })
    }

    /// Builds a folder, or the address of one in a Git repository. This blocks.
    ///
    /// # Errors
    ///
    /// Wherever kustomize would refuse, past the [`limits`](crate::limits), and at a plugin.
    pub fn run(&self, target: impl AsRef<Path>) -> Result<Built, Error> {
        let mut cx = Context::new(&self.0);
        match build(&mut cx, target.as_ref()) {
            Ok(objects) => Built::new(objects, cx.take_warnings(), cx.files),
            Err(fault) => Err(fault.into_error(&cx.files)),
        }
    }
}

impl fmt::Debug for Build<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build").field("order", &self.0.order).finish_non_exhaustive()
    }
}

fn build(cx: &mut Context<'_>, target: &Path) -> Result<Vec<Object>> {
    let folder = cx.loader.root(target)?;
    let root = Kustomization::read(cx, folder, None)?;
    let wishes = root.field("buildMetadata");
    let asked = wishes.texts()?;
    cx.records_provenance = !asked.is_empty();
    cx.records_transformers = asked.contains(&"transformerAnnotations");

    let mut layer = Layer::default();
    Walk::new(cx).build(&root, &mut layer)?;
    finish::add_hashes(cx, &mut layer.objects)?;
    let specs = layer.specs();
    let mut objects = layer.objects.into_vec();
    finish::follow_names(&mut objects, &specs)?;
    layer.variables.expand(cx, &mut objects, specs.of(Section::VarReference))?;

    let mut kept = Objects::default();
    for mut object in objects {
        object::check(&object.root)?;
        object.refresh(&cx.schemas);
        if !finish::is_local(&object) {
            kept.push(object)?;
        }
    }
    if cx.options.managed_by_label || asked.contains(&"managedByLabel") {
        let manager = Node::string(format!("kustomize-{}", KUSTOMIZE_VERSION), wishes.origin);
        labels::add(cx, &mut kept, &[("app.kubernetes.io/managed-by", manager)], &[labels::own_labels()])?;
    }
    let mut objects = kept.into_vec();
    finish::sort(&mut objects, root.field("sortOptions"), cx.options.order)?;
    for object in &mut objects {
        finish::annotate(object, asked.contains(&"originAnnotations"));
    }
    Ok(objects)
}
