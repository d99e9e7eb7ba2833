//! Finds the values that a path leads to.

use std::cmp::Ordering;

use serde_json::Value;

use super::Error;
use super::syntax::{Filter, Operator, Slice, Step};

#[derive(Clone, Copy)]
pub(super) struct Selector {
    /// Whether a field that none of the values has gives no results, instead of an error.
    pub(super) allow_missing_keys: bool,
}

impl Selector {
    pub(super) fn follow<'a>(self, path: &'a [Step], from: Vec<&'a Value>) -> Result<Vec<&'a Value>, Error> {
        path.iter().try_fold(from, |values, step| self.step(step, values))
    }

    fn step<'a>(self, step: &'a Step, values: Vec<&'a Value>) -> Result<Vec<&'a Value>, Error> {
        let mut found = Vec::new();
        match step {
            Step::Literal(literal) => found.push(literal),
            Step::Field(name) => {
                found.extend(values.iter().filter_map(|value| value.get(name)));
                if found.is_empty() && !values.is_empty() && !self.allow_missing_keys {
                    return Err(Error(format!("{name} is not found")));
                }
            }
            Step::Children => found.extend(values.into_iter().flat_map(children)),
            Step::Descendants => found = descendants(values),
            Step::Index(index) => {
                for list in lists(values) {
                    let list = list?;
                    let item = position(*index, list).and_then(|at| list.get(at));
                    found.push(item.ok_or_else(|| out_of_bounds(*index, list))?);
                }
            }
            Step::Slice(slice) => {
                for list in lists(values) {
                    found.extend(cut(list?, *slice)?.iter().step_by(slice.stride));
                }
            }
            Step::Union(members) => {
                for member in members {
                    found.extend(self.follow(member, values.clone())?);
                }
            }
            Step::Filter(filter) => {
                for list in lists(values) {
                    for item in list? {
                        found.extend(self.passes(filter, item)?.then_some(item));
                    }
                }
            }
        }
        Ok(found)
    }

    fn passes(self, filter: &Filter, item: &Value) -> Result<bool, Error> {
        let left = self.follow(&filter.left, vec![item]);
        let Some((operator, right)) = &filter.comparison else { return Ok(left.is_ok_and(|found| !found.is_empty())) };
        let Some(left) = at_most_one(&left?)? else { return Ok(false) };
        let Some(right) = at_most_one(&self.follow(right, vec![item])?)? else { return Ok(false) };
        let ordering = compare(left, right, *operator).ok_or_else(|| {
            Error(format!("cannot compare {} with {} in this way", type_name(left), type_name(right)))
        })?;
        Ok(match operator {
            Operator::Equal => ordering.is_eq(),
            Operator::NotEqual => ordering.is_ne(),
            Operator::Less => ordering.is_lt(),
            Operator::LessOrEqual => ordering.is_le(),
            Operator::Greater => ordering.is_gt(),
            Operator::GreaterOrEqual => ordering.is_ge(),
        })
    }
}

/// A map's values come in the order of their keys. kubectl's order is random.
fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            entries.into_iter().map(|(_, value)| value).collect()
        }
        _ => Vec::new(),
    }
}

/// Depth first. As in kubectl, only what has content counts: maps, lists and strings that are not empty.
fn descendants(mut pending: Vec<&Value>) -> Vec<&Value> {
    let mut found = Vec::new();
    pending.reverse();
    while let Some(value) = pending.pop() {
        let inside = children(value);
        if !inside.is_empty() || value.as_str().is_some_and(|text| !text.is_empty()) {
            found.push(value);
        }
        pending.extend(inside.into_iter().rev());
    }
    found
}

fn lists(values: Vec<&Value>) -> impl Iterator<Item = Result<&Vec<Value>, Error>> {
    let not_a_list = |value| Error(format!("{} is not a list, so it cannot be indexed or filtered", type_name(value)));
    values
        .into_iter()
        .filter(|value| !value.is_null())
        .map(move |value| value.as_array().ok_or_else(|| not_a_list(value)))
}

fn position(index: i64, list: &[Value]) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { list.len().checked_sub(distance) } else { Some(distance) }
}

fn cut(list: &[Value], slice: Slice) -> Result<&[Value], Error> {
    let (start, end) = (slice.start.unwrap_or(0), slice.end.unwrap_or(list.len() as i64));
    if start == end {
        return Ok(&[]);
    }
    let bound = |index| position(index, list).filter(|&at| at <= list.len()).ok_or_else(|| out_of_bounds(index, list));
    let (start, end) = (bound(start)?, bound(end)?);
    list.get(start..end).ok_or_else(|| Error(format!("starting index {start} is greater than ending index {end}")))
}

fn out_of_bounds(index: i64, list: &[Value]) -> Error {
    Error(format!("array index out of bounds: index {index}, length {}", list.len()))
}

fn at_most_one<'a>(values: &[&'a Value]) -> Result<Option<&'a Value>, Error> {
    if values.len() > 1 {
        return Err(Error("a filter can only compare one value at a time".to_owned()));
    }
    Ok(values.first().copied())
}

fn compare(left: &Value, right: &Value, operator: Operator) -> Option<Ordering> {
    match (left, right) {
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) if matches!(operator, Operator::Equal | Operator::NotEqual) => Some(a.cmp(b)),
        _ if left.is_i64() && right.is_i64() => Some(left.as_i64().cmp(&right.as_i64())),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
