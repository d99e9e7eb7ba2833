//! Where the fields of one object were written.

use rk_core::{Place, Segment, Source};
use rk_yaml::{Origins, Span};

pub(super) fn place_of(source: &Source, span: Span) -> Place {
    source.place_at(span.line(), span.column(), span.bytes())
}

/// Where one value and its fields were written.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) source: Source,
    pub(super) fields: Origins,
}

impl Origin {
    pub(super) fn place(&self, path: &[Segment]) -> Place {
        let location = self.fields.locate(path);
        let has_value = location.is_exact() && !location.value().bytes().is_empty();
        let span = if has_value { location.value() } else { location.key().unwrap_or(location.value()) };
        place_of(&self.source, span)
    }

    pub(super) fn key_place(&self, path: &[Segment]) -> Place {
        let location = self.fields.locate(path);
        place_of(&self.source, location.key().unwrap_or(location.value()))
    }

    pub(super) fn written_as(&self, path: &[Segment]) -> Option<&str> {
        let location = Some(self.fields.locate(path)).filter(|location| location.is_exact() && location.is_plain())?;
        self.source.show(location.value().bytes()).filter(|text| !text.is_empty())
    }

    /// The origin of each item of the list at `path`.
    pub(super) fn items(&self, path: &[Segment]) -> Vec<Self> {
        self.fields.below(path).items().map(|fields| Self { source: self.source.clone(), fields }).collect()
    }
}
