use std::fmt;

use bstr::ByteSlice;
use rk_template::Draw;

use super::split::split;
use super::{Document, Event, Hook, Sorted};
use crate::pattern::Pattern;
use crate::{Definition, Error, ErrorKind, Result, Warning};

/// What a chart rendered to. `Debug` leaves out all text.
///
/// ```
/// use rk_chart::{Chart, Release, Render, Selection, Values};
///
/// let chart = Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
///     ("templates/all.yaml", "kind: Service\n---\nkind: Job\nmetadata: {annotations: {helm.sh/hook: test}}"),
/// ])?;
/// let rendered = Render::new(&chart, &Values::new(), Release::new("blue", "default")?).run()?;
/// assert_eq!(rendered.hooks()[0].document().kind(), "Job");
/// assert_eq!(rendered.print(&Selection::new().tests(false))?, b"---\n# Source: shop/templates/all.yaml\nkind: Service\n");
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Rendered {
    sorted: Sorted,
    definitions: Vec<Definition>,
    notes: String,
    warnings: Vec<Warning>,
    value_warnings: Vec<Warning>,
    draws: Vec<Draw>,
}

/// Which parts of a [`Rendered`] are printed. By default the manifests and all hooks.
#[derive(Clone, Debug)]
pub struct Selection {
    definitions: bool,
    hooks: bool,
    tests: bool,
    only: Vec<String>,
}

impl Rendered {
    /// The documents of the release, in Helm's order of installing.
    pub fn manifests(&self) -> &[Document] {
        &self.sorted.manifests
    }

    /// The hooks and tests, in the same order.
    pub fn hooks(&self) -> &[Hook] {
        &self.sorted.hooks
    }

    /// The documents whose `helm.sh/hook` names no [`Event`], such as `crd-install`. Helm drops them.
    pub fn unknown_hooks(&self) -> &[Document] {
        &self.sorted.unknown_hooks
    }

    /// The files in `crds/` of the charts that took part.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// What `NOTES.txt` rendered to.
    pub fn notes(&self) -> &str {
        &self.notes
    }

    /// What was odd, but did not stop the rendering.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// With [`Render::review_values`](crate::Render::review_values): the values that do nothing, the numbers that are
    /// printed otherwise than they were written, and the nulls that delete nothing.
    pub fn value_warnings(&self) -> &[Warning] {
        &self.value_warnings
    }

    /// With [`Render::draws`](crate::Render::draws): what the random functions gave.
    pub fn draws(&self) -> &[Draw] {
        &self.draws
    }

    pub(crate) fn with_draws(self, draws: Vec<Draw>) -> Self {
        Self { draws, ..self }
    }

    pub(crate) fn with_value_warnings(self, value_warnings: Vec<Warning>) -> Self {
        Self { value_warnings, ..self }
    }

    pub(super) fn with_documents(self, sorted: Sorted) -> Self {
        Self { sorted: Sorted { unknown_hooks: self.sorted.unknown_hooks, ..sorted }, ..self }
    }

    /// The manifests as one text, as a release record holds them.
    pub fn manifest(&self) -> String {
        let mut stream = Vec::new();
        self.manifests().iter().for_each(|document| append(&mut stream, document.path(), document.text().as_bytes()));
        stream.to_str_lossy().into_owned()
    }

    /// What `helm template` prints. Fails if a pattern of [`Selection::only`] matches no document.
    pub fn print(&self, selection: &Selection) -> Result<Vec<u8>> {
        let mut stream = Vec::new();
        for crd in self.selected_crds(selection) {
            append(&mut stream, crd.path(), crd.data());
        }
        self.manifests().iter().for_each(|document| append(&mut stream, document.path(), document.text().as_bytes()));
        stream.truncate(stream.trim_end_with(char::is_whitespace).len());
        stream.push(b'\n');
        self.selected_hooks(selection).for_each(|hook| append(&mut stream, hook.path(), hook.text().as_bytes()));
        if selection.only.is_empty() { Ok(stream) } else { filter(&stream, &selection.only) }
    }

    /// What `helm template --output-dir` writes: each selected document's path, and its part of that file.
    ///
    /// The CRDs come first. [`Selection::only`] plays no part.
    pub fn parts<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = (&'a str, Vec<u8>)> {
        let crds = self.selected_crds(selection).iter().map(|it| (it.path(), it.data()));
        let documents = self.manifests().iter().chain(self.selected_hooks(selection));
        crds.chain(documents.map(|it| (it.path(), it.text().as_bytes()))).map(|(path, text)| {
            let mut part = Vec::new();
            append(&mut part, path, text);
            (path, part)
        })
    }

    pub(crate) fn new(sorted: Sorted, definitions: Vec<Definition>, notes: String, warnings: Vec<Warning>) -> Self {
        Self { sorted, definitions, notes, warnings, value_warnings: Vec::new(), draws: Vec::new() }
    }

    fn selected_crds(&self, selection: &Selection) -> &[Definition] {
        if selection.definitions { &self.definitions } else { &[] }
    }

    fn selected_hooks(&self, selection: &Selection) -> impl Iterator<Item = &Document> {
        let wanted = |hook: &&Hook| selection.hooks && (selection.tests || !hook.events.contains(&Event::Test));
        self.hooks().iter().filter(wanted).map(Hook::document)
    }
}

pub(super) fn append(stream: &mut Vec<u8>, path: &str, text: &[u8]) {
    for piece in [b"---\n# Source: ", path.as_bytes(), b"\n", text, b"\n"] {
        stream.extend_from_slice(piece);
    }
}

/// Helm cuts the finished stream again, which shows in the white space.
fn filter(stream: &[u8], patterns: &[String]) -> Result<Vec<u8>> {
    let with_source = split(stream).into_iter().filter_map(|range| {
        let document = &stream[range];
        let (_, path) = document.split_once_str("# Source: ")?.1.lines().next()?.split_once_str("/")?;
        Some((path.to_str_lossy(), document))
    });
    let documents: Vec<_> = with_source.collect();
    let mut selected = Vec::new();
    for wanted in patterns {
        let (pattern, before) = (Pattern::simple(wanted), selected.len());
        for (_, document) in documents.iter().filter(|(path, _)| pattern.as_ref().is_some_and(|it| it.matches(path))) {
            selected.extend([b"---\n", *document, b"\n"].concat());
        }
        if selected.len() == before {
            return Err(Error::new(ErrorKind::Argument, format!("could not find template {wanted} in chart")).hint(
                "give a path such as templates/service.yaml, of a template that prints something with these values",
            ));
        }
    }
    Ok(selected)
}

impl Selection {
    /// The manifests and all hooks.
    pub fn new() -> Self {
        Self { definitions: false, hooks: true, tests: true, only: Vec::new() }
    }

    /// Whether the files in `crds/` come first.
    #[must_use]
    pub fn definitions(self, definitions: bool) -> Self {
        Self { definitions, ..self }
    }

    /// Whether the hooks, tests included, come last.
    #[must_use]
    pub fn hooks(self, hooks: bool) -> Self {
        Self { hooks, ..self }
    }

    /// Whether the tests are among the hooks.
    #[must_use]
    pub fn tests(self, tests: bool) -> Self {
        Self { tests, ..self }
    }

    /// Keeps only the documents whose path within the chart matches a pattern, such as `templates/*.yaml`.
    #[must_use]
    pub fn only(self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: patterns.into_iter().map(Into::into).collect(), ..self }
    }
}

impl Default for Selection {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rendered").field("documents", &self.sorted).finish_non_exhaustive()
    }
}
