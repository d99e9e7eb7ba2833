//! `helmCharts`: works out a chart's folder and values, and has the caller render it.

use std::path::{Component, Path};

use crate::context::{Context, undecodable};
use crate::error::{ErrorKind, Fault, Result};
use crate::load::Folder;
use crate::object::Object;
use crate::options::{Chart, ChartStep};
use crate::patch::Merger;
use crate::setting::Setting;
use crate::tree::{self, Entry, Node};

pub(crate) const FIELDS: &str = "name version repo releaseName namespace additionalValuesFiles valuesFile valuesInline \
    valuesMerge includeCRDs skipHooks apiVersions kubeVersion nameTemplate skipTests debug devel";

/// An entry of the older `helmChartInflationGenerator` as one of `helmCharts`, with the globals in it.
pub(crate) fn modernize(entry: Setting<'_>) -> Result<Node> {
    entry.with_fields(
        "chartName chartVersion chartRepoUrl chartHome chartRepoName helmBin helmHome values valuesLocal valuesMerge \
         releaseName releaseNamespace extraArgs",
    )?;
    let names = [
        ("chartName", "name"),
        ("chartVersion", "version"),
        ("chartRepoUrl", "repo"),
        ("chartHome", "chartHome"),
        ("helmHome", "configHome"),
        ("values", "valuesFile"),
        ("valuesLocal", "valuesInline"),
        ("valuesMerge", "valuesMerge"),
        ("releaseName", "releaseName"),
    ];
    let entries = names.into_iter().filter_map(|(old, new)| Some(Entry::new(new, entry.field(old).node()?.clone())));
    Ok(Node::map(entries, entry.origin))
}

/// The chart's objects, whose origin is its entry. `namespace` is that of the nearest kustomization which has one.
pub(crate) fn render(
    cx: &mut Context<'_>,
    folder: &Folder,
    entry: Setting<'_>,
    globals: Setting<'_>,
    namespace: &str,
) -> Result<Vec<Object>> {
    let options = cx.options;
    let disabled = || entry.fault("this build does not render charts").of_kind(ErrorKind::NeedsCharts);
    let helm = options.helm.as_ref().ok_or_else(disabled)?;
    let run = |step, chart: &Chart| {
        helm(step, chart).map_err(|said| Fault::new(None, said).see("for this chart", entry.origin))
    };
    let (mut chart, home) = describe(folder, entry, globals, namespace)?;
    // A remote base must neither read nor write outside its own folder.
    let stays_inside =
        Path::new(&home).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let existing = chart.folder.ancestors().find_map(|path| path.canonicalize().ok());
    if folder.is_remote() && !(stays_inside && existing.is_some_and(|path| path.starts_with(&folder.path))) {
        return Err(entry.fault("the charts of a remote base must lie in its own folder"));
    }
    if !chart.folder.is_dir() {
        if chart.repo.is_empty() {
            return Err(
                entry.fault(format!("there is no chart at {:?}, and no `repo` to get it from", folder.show(&home)))
            );
        }
        run(ChartStep::Pull, &chart)?;
    }
    chart.values.push(values(cx, folder, entry, &home)?);
    for file in entry.field("additionalValuesFiles").items()? {
        chart.values.push((folder.show(file.text()?), cx.loader.read(folder, file.text()?, Some(file.origin))?));
    }
    let text =
        rk_yaml::normalize(&run(ChartStep::Render, &chart)?).map_err(|error| undecodable(&chart.name, &error))?;
    let documents = tree::parse(&text, &|_| entry.origin)?;
    cx.spend(documents.iter().map(Node::weight).sum(), entry.origin)?;
    let mut objects = Object::from_documents(documents, &cx.schemas)?;
    objects.iter_mut().for_each(|object| object.history.is_from_chart = true);
    Ok(objects)
}

/// The chart without its values, and its folder as the kustomization would name it.
fn describe(folder: &Folder, entry: Setting<'_>, globals: Setting<'_>, namespace: &str) -> Result<(Chart, String)> {
    let text = |name| entry.text_of(name).map(str::to_owned);
    let or = |text: &str, default: &str| if text.is_empty() { default } else { text }.to_owned();
    let (name, version, repo) = (text("name")?, text("version")?, text("repo")?);
    if name.is_empty() {
        return Err(entry.fault("the chart needs a name"));
    }
    let charts = or(globals.text_of("chartHome")?, "charts");
    let is_pinned = !version.is_empty() && !repo.is_empty();
    let home = if is_pinned { format!("{charts}/{name}-{version}/{name}") } else { format!("{charts}/{name}") };
    let chart = Chart {
        folder: folder.path.join(&home),
        is_remote: folder.is_remote(),
        name,
        repo,
        version,
        devel: entry.field("devel").flag()?,
        config_home: Some(globals.text_of("configHome")?).filter(|home| !home.is_empty()).map(Into::into),
        release_name: text("releaseName")?,
        name_template: text("nameTemplate")?,
        namespace: or(entry.text_of("namespace")?, namespace),
        values: Vec::new(),
        api_versions: entry.field("apiVersions").texts()?.into_iter().map(str::to_owned).collect(),
        kube_version: text("kubeVersion")?,
        include_crds: entry.field("includeCRDs").flag()?,
        skip_hooks: entry.field("skipHooks").flag()?,
        skip_tests: entry.field("skipTests").flag()?,
    };
    Ok((chart, home))
}

/// `valuesFile`, or else the chart's own values, combined with `valuesInline`.
fn values(cx: &mut Context<'_>, folder: &Folder, entry: Setting<'_>, home: &str) -> Result<(String, Vec<u8>)> {
    let (file, how) = (entry.field("valuesFile"), entry.field("valuesMerge"));
    let name = if file.text()?.is_empty() { format!("{home}/values.yaml") } else { file.text()?.to_owned() };
    if !matches!(how.text()?, "" | "override" | "merge" | "replace") {
        return Err(how.fault("valuesMerge: expected override, merge or replace"));
    }
    let Some(mut combined) = entry.field("valuesInline").node().filter(|inline| !inline.is_void()).cloned() else {
        return Ok((folder.show(&name), cx.loader.read(folder, &name, Some(file.origin))?));
    };
    if how.text()? != "replace" {
        let start = cx.open(folder, &name, Some(file.origin))?;
        cx.files.conceal(start);
        let mut over = cx.parse(start)?.into_iter().next().unwrap_or_else(|| Node::map([], start));
        if how.text()? != "merge" {
            std::mem::swap(&mut combined, &mut over);
        }
        Merger(cx).merge(&mut combined, over, None)?;
    }
    Ok(("valuesInline".to_owned(), rk_yaml::to_yaml(&combined.to_value()?).into_bytes()))
}
