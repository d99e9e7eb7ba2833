//! What all layers of one build share.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use rk_core::{Diagnostic, Place};

use crate::error::{ErrorKind, Fault, Result};
use crate::limits::MAX_MEMORY_BYTES;
use crate::load::{Folder, Loader};
use crate::object::Object;
use crate::options::Options;
use crate::origin::{Files, Origin};
use crate::schema::Schemas;
use crate::setting::Setting;
use crate::tree::{self, Dialect, Node, Shape};

/// Each warning looks through all objects for the nearest name.
const MAX_WARNINGS: usize = 100;

pub(crate) struct Context<'a> {
    pub(crate) options: &'a Options<'a>,
    pub(crate) loader: Loader<'a>,
    pub(crate) files: Files,
    pub(crate) schemas: Schemas,
    /// Whether the root has `buildMetadata`.
    pub(crate) records_provenance: bool,
    /// Whether that asks for `transformerAnnotations`.
    pub(crate) records_transformers: bool,
    /// The start of each file by its name, so that a line has one origin however often it is read.
    starts: HashMap<String, Origin>,
    spent: Cell<usize>,
    warnings: RefCell<Vec<(Origin, Fault)>>,
    matched: RefCell<HashSet<Origin>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(options: &'a Options<'a>) -> Self {
        Self {
            options,
            loader: Loader::new(options),
            files: Files::default(),
            schemas: Schemas::default(),
            records_provenance: false,
            records_transformers: false,
            starts: HashMap::new(),
            spent: Cell::new(0),
            warnings: RefCell::default(),
            matched: RefCell::default(),
        }
    }

    /// Reads a text file, and gives its start.
    pub(crate) fn open(&mut self, folder: &Folder, name: &str, origin: Option<Origin>) -> Result<Origin> {
        let bytes = self.loader.read(folder, name, origin)?;
        let shown = folder.show(name);
        let text = rk_yaml::normalize(&bytes).map_err(|error| undecodable(&shown, &error))?;
        if let Some(start) = self.starts.get(&shown).filter(|start| *self.files.text(**start) == *text) {
            return Ok(*start);
        }
        let start = self.files.add(shown.clone(), text.into());
        self.starts.insert(shown, start);
        Ok(start)
    }

    /// The documents of the file that starts at `start`.
    pub(crate) fn parse(&mut self, start: Origin) -> Result<Vec<Node>> {
        let documents = tree::parse_file(&self.files, start).inspect_err(|_| {
            // A broken file that does not say what it is may be a part of a Secret, and in one that generates a Secret
            // nobody knows where the values end.
            let text = self.files.text(start);
            if text.contains("secretGenerator") || !text.contains("kind") && !text.contains("resources") {
                self.files.conceal(start);
            }
        })?;
        // An env file that was listed in the wrong place reads as one long string.
        if documents.iter().any(|document| document.shape() == Shape::Scalar && !document.is_void()) {
            self.files.conceal(start);
        }
        self.spend(documents.iter().map(Node::weight).sum::<usize>().max(self.files.text(start).len()), start)?;
        Ok(documents)
    }

    /// The documents of the file that `entry` names.
    pub(crate) fn documents(&mut self, folder: &Folder, entry: Setting<'_>) -> Result<Vec<Node>> {
        let start = self.open(folder, entry.text()?, Some(entry.origin))?;
        self.parse(start)
    }

    /// The first document of a file of settings.
    pub(crate) fn settings(&mut self, folder: &Folder, entry: Setting<'_>) -> Result<Node> {
        let first = self.documents(folder, entry)?.into_iter().next();
        let mut root = first.unwrap_or_else(|| Node::empty(Shape::Map, entry.origin));
        root.settle(Dialect::Settings)?;
        Ok(root)
    }

    /// The objects that `entry` holds as text. `None` if it is a path.
    pub(crate) fn inline_objects(&self, entry: Setting<'_>) -> Result<Option<Vec<Object>>> {
        let text = entry.text()?;
        let Some(holder) = entry.node().filter(|_| text.contains('\n') || text.starts_with('{')) else {
            return Ok(None);
        };
        let documents = tree::parse_inline(&self.files, holder, text)?;
        self.spend(documents.iter().map(Node::weight).sum(), entry.origin)?;
        Object::from_documents(documents, &self.schemas).map(Some)
    }

    /// Counts memory that the step at `origin` takes.
    pub(crate) fn spend(&self, bytes: usize, origin: Origin) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > MAX_MEMORY_BYTES {
            let message = format!("the build grows past the limit of {} MiB", MAX_MEMORY_BYTES >> 20);
            return Err(Fault::new(origin, message).of_kind(ErrorKind::Limit));
        }
        Ok(())
    }

    /// A copy of `node`, which is to stand `depth` levels down in an object.
    pub(crate) fn copy(&self, node: &Node, depth: usize, origin: Origin) -> Result<Node> {
        self.spend(node.weight(), origin)?;
        if depth + node.depth() > rk_yaml::MAX_DEPTH {
            let message =
                format!("maps and lists would be nested deeper than the limit of {} levels", rk_yaml::MAX_DEPTH);
            return Err(Fault::new(origin, message).of_kind(ErrorKind::Limit));
        }
        Ok(node.clone())
    }

    /// Warns once of the line at `origin`.
    pub(crate) fn warn(&self, origin: Origin, warning: impl FnOnce() -> Fault) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MAX_WARNINGS && warnings.iter().all(|(known, _)| *known != origin) {
            warnings.push((origin, warning()));
        }
    }

    /// Warns of a step that matched nothing. One that is included several times need match only once.
    pub(crate) fn expect_match(&self, origin: Origin, matched: bool, warning: impl FnOnce() -> Fault) {
        if matched {
            self.matched.borrow_mut().insert(origin);
        } else if !self.matched.borrow().contains(&origin) {
            self.warn(origin, warning);
        }
    }

    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        let (warnings, matched) = (self.warnings.take(), self.matched.take());
        let standing = warnings.into_iter().filter(|(origin, _)| !matched.contains(origin));
        standing.map(|(_, warning)| warning.into_diagnostic(&self.files)).collect()
    }
}

pub(crate) fn undecodable(file: &str, error: &rk_yaml::Error) -> Fault {
    let said = Diagnostic::new(error.to_string()).at(Place::new(file, error.line(), error.column()));
    Fault::new(None, said.with_hints(error.hint()))
}
