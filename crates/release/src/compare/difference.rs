use std::fmt;

use rk_core::ObjectId;
use serde_json::Value;

/// One object that differs between two revisions. `Debug` leaves out its content.
#[derive(Clone)]
pub struct Difference {
    pub(super) id: ObjectId,
    pub(super) title: String,
    pub(super) alteration: Alteration,
    pub(super) before: Option<Version>,
    pub(super) after: Option<Version>,
}

/// In which way an object differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alteration {
    /// The release takes it over. Each [`Version`] is only the owner, as `NAMESPACE/RELEASE`.
    Adopted,
    /// Both sides have it.
    Changed,
    /// Only the old side has it.
    Removed,
    /// Only the new side has it.
    Added,
}

/// An object on one side of a [`Difference`].
#[derive(Clone, PartialEq)]
pub struct Version {
    pub(super) text: String,
    pub(super) object: Value,
}

/// A line of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// Both sides have it.
    Kept(&'a str),
    /// Only the old side has it.
    Removed(&'a str),
    /// Only the new side has it.
    Added(&'a str),
}

impl Difference {
    /// The object. One without a namespace has the release's, and `helm-diff/base-name` stands in for its name.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// What the two sides were paired by: `NAMESPACE, NAME, Kind (GROUP)`, or between releases the template.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// In which way it differs.
    pub fn alteration(&self) -> Alteration {
        self.alteration
    }

    /// The old side.
    pub fn before(&self) -> Option<&Version> {
        self.before.as_ref()
    }

    /// The new side.
    pub fn after(&self) -> Option<&Version> {
        self.after.as_ref()
    }

    /// All lines of both sides, with as few changed ones as can be.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let [old, new] =
            [&self.before, &self.after].map(|side| Vec::from_iter(side.iter().flat_map(|it| it.text.split('\n'))));
        let (mut lines, mut done) = (Vec::new(), 0);
        for (removed, added) in rk_apply::changed_lines(&old, &new) {
            lines.extend(old[done..removed.start].iter().copied().map(Line::Kept));
            done = removed.end;
            lines.extend(old[removed].iter().copied().map(Line::Removed));
            lines.extend(new[added].iter().copied().map(Line::Added));
        }
        lines.extend(old[done..].iter().copied().map(Line::Kept));
        lines
    }
}

impl Version {
    /// Its YAML, without a last newline.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What that text says.
    pub fn object(&self) -> &Value {
        &self.object
    }
}

impl<'a> Line<'a> {
    /// The line itself.
    pub fn text(self) -> &'a str {
        let (Self::Kept(text) | Self::Removed(text) | Self::Added(text)) = self;
        text
    }

    /// Whether only one side has it.
    pub fn is_change(self) -> bool {
        !matches!(self, Self::Kept(_))
    }
}

impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Difference").field("id", &self.id).field("alteration", &self.alteration).finish_non_exhaustive()
    }
}
