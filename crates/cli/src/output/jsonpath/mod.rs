//! kubectl's JSONPath templates, for `-o jsonpath` and `-o jsonpath-as-json`.

mod parse;
mod quoted;
mod select;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

use serde_json::Value;

use self::select::Selector;
use self::syntax::Piece;

/// Text with `{...}` expressions in it, checked and ready to render.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pieces: Vec<Piece>,
}

impl Template {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        parse::template(text).map(|pieces| Self { pieces })
    }

    /// The results of one expression are separated by spaces. Maps and lists are printed as compact JSON.
    pub(crate) fn render(&self, value: &Value, allow_missing_keys: bool) -> Result<String, Error> {
        let mut out = String::new();
        run(&self.pieces, value, Selector { allow_missing_keys }, &mut |results| {
            out.push_str(&results.iter().copied().map(as_text).collect::<Vec<_>>().join(" "));
        })?;
        Ok(out)
    }

    /// Each expression, and each stretch of text between them, becomes an indented JSON array of its results.
    pub(crate) fn render_as_json(&self, value: &Value, allow_missing_keys: bool) -> Result<String, Error> {
        let mut out = String::new();
        run(&self.pieces, value, Selector { allow_missing_keys }, &mut |results| {
            out.push_str(&rk_yaml::to_json_indented(&results.iter().copied().cloned().collect()));
        })?;
        Ok(out)
    }
}

/// A template that is malformed, or does not fit the object. It never quotes the object, which may be a Secret.
#[derive(Clone, Debug)]
pub(crate) struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn run(pieces: &[Piece], current: &Value, selector: Selector, print: &mut impl FnMut(&[&Value])) -> Result<(), Error> {
    for piece in pieces {
        match piece {
            Piece::Print(path) => print(&selector.follow(path, vec![current])?),
            Piece::Range { path, body, ended } => {
                let items = selector.follow(path, vec![current])?;
                for item in items.into_iter().chain((!ended).then_some(current)) {
                    run(body, item, selector, print)?;
                }
            }
        }
    }
    Ok(())
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // This layout prints a float as Go's `%g` does.
        Value::Number(number) if !number.is_i64() => {
            rk_yaml::to_yaml_pretty(&number.as_f64().into()).trim_end().to_owned()
        }
        other => rk_yaml::to_json(other),
    }
}
