//! A parsed template.

use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) enum Piece {
    /// An expression, or text as a path of one literal.
    Print(Vec<Step>),
    /// Without an `{end}`, the body is the rest of the template, and kubectl runs it once more outside the range.
    Range { path: Vec<Step>, body: Vec<Piece>, ended: bool },
}

/// Turns the values found so far into the next ones.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Literal(Value),
    Field(String),
    /// `.*`
    Children,
    /// `..`
    Descendants,
    /// Counts from the end if negative.
    Index(i64),
    Slice(Slice),
    Union(Vec<Vec<Step>>),
    Filter(Filter),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slice {
    pub(super) start: Option<i64>,
    pub(super) end: Option<i64>,
    /// At least 1.
    pub(super) stride: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Filter {
    pub(super) left: Vec<Step>,
    /// Without one, the filter asks whether `left` finds anything.
    pub(super) comparison: Option<(Operator, Vec<Step>)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}
