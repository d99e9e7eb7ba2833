//! A part of a large document, without the cost of the rest and without origins.

use serde_json::{Map, Value};

use super::decode::{BYTE_ORDER_MARK, Decoded};
use super::libyaml::{Event, Parser, Style};
use super::quick;
use crate::error::Error;
use crate::limits::MAX_DEPTH;
use crate::scalar::Scalar;

type Keep<'a> = &'a dyn Fn(&[String], &str) -> bool;

/// Reads the first document, less the members that `keep` turns down. It is `null` if there is none.
///
/// `keep` gets the keys that lead to a map, to which lists add nothing, and then a key of that map.
///
/// ```
/// let text = b"shop:\n- {name: web, notes: [long]}\nother: 1";
/// let value = rk_yaml::skim(text, &|path, key| matches!((path.len(), key), (0, "shop") | (1, "name")))?;
/// assert_eq!(value, serde_json::json!({"shop": [{"name": "web"}]}));
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// As [`read`](crate::read), except that valid text without anchors and tags may be of any size.
pub fn skim(bytes: &[u8], keep: &dyn Fn(&[String], &str) -> bool) -> Result<Value, Error> {
    let Decoded { text, damage } = Decoded::new(bytes);
    // libyaml counts a second byte order mark as a column, and would end the first map after its first member.
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if damage.is_none()
        && let Some(value) = quickly(text, keep).or_else(|| with_libyaml(text, keep))
    {
        return Ok(value);
    }
    let first = super::read(bytes)?.into_documents().into_iter().next();
    let mut value = first.map_or(Value::Null, |document| document.value);
    prune(&mut value, &mut Vec::new(), keep);
    Ok(value)
}

fn quickly(text: &str, keep: Keep) -> Option<Value> {
    let mut skimmer = Skimmer::new(keep);
    quick::parse(text, |event, _| skimmer.take(event))?;
    Some(skimmer.root)
}

fn with_libyaml(text: &str, keep: Keep) -> Option<Value> {
    let (mut skimmer, mut parser) = (Skimmer::new(keep), Parser::new(text));
    loop {
        match parser.next().ok()?.0 {
            Event::DocumentEnd | Event::StreamEnd => return Some(skimmer.root).filter(|root| !root.is_null()),
            event => skimmer.take(event)?,
        }
    }
}

fn prune(value: &mut Value, path: &mut Vec<String>, keep: Keep) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, path, keep)),
        Value::Object(members) => {
            members.retain(|key, _| keep(path, key));
            for (key, member) in members {
                path.push(key.clone());
                prune(member, path, keep);
                path.pop();
            }
        }
        _ => {}
    }
}

enum Open {
    List(Vec<Value>),
    AwaitingKey(Map<String, Value>),
    /// The key is the last of the path.
    AwaitingValue(Map<String, Value>),
}

struct Skimmer<'a> {
    keep: Keep<'a>,
    open: Vec<Open>,
    path: Vec<String>,
    /// While a value is being passed over, how many of its lists and maps are open.
    passing: Option<usize>,
    root: Value,
}

impl<'a> Skimmer<'a> {
    fn new(keep: Keep<'a>) -> Self {
        Self { keep, open: Vec::new(), path: Vec::new(), passing: None, root: Value::Null }
    }

    /// `None` at whatever takes the full reader: an alias, a tag, a merge key or a fault.
    fn take(&mut self, event: Event<'_>) -> Option<()> {
        match event {
            Event::Alias { .. } | Event::Scalar { tag: Some(_), .. } => return None,
            Event::Scalar { .. } if self.passing.is_some() => self.passing = self.passing.filter(|&depth| depth > 0),
            Event::Scalar { text, style, .. } => self.scalar(text, style)?,
            Event::ListStart { .. } => self.start(Open::List(Vec::new()))?,
            Event::MapStart { .. } => self.start(Open::AwaitingKey(Map::new()))?,
            Event::CollectionEnd => match self.passing {
                Some(depth) => self.passing = depth.checked_sub(1).filter(|&depth| depth > 0),
                None => match self.open.pop()? {
                    Open::List(items) => self.attach(items.into())?,
                    Open::AwaitingKey(members) | Open::AwaitingValue(members) => self.attach(members.into())?,
                },
            },
            _ => {}
        }
        Some(())
    }

    fn start(&mut self, collection: Open) -> Option<()> {
        match &mut self.passing {
            Some(depth) => *depth += 1,
            None => self.open.push(collection),
        }
        (self.open.len() + self.passing.unwrap_or(0) <= MAX_DEPTH).then_some(())
    }

    fn scalar(&mut self, text: &str, style: Style) -> Option<()> {
        let typed = if style == Style::Plain { Scalar::typed(text) } else { None };
        let Some(Open::AwaitingKey(members)) = self.open.last_mut() else {
            return self.attach(typed.map_or_else(|| Some(text.into()), |scalar| scalar.into_value().ok())?);
        };
        let respelled = typed.map(Scalar::into_key).transpose().ok()?;
        let key = respelled.as_deref().unwrap_or(text);
        if key == "<<" {
            return None;
        }
        if (self.keep)(&self.path, key) {
            *self.open.last_mut()? = Open::AwaitingValue(std::mem::take(members));
            self.path.push(key.to_owned());
        } else {
            self.passing = Some(0);
        }
        Some(())
    }

    fn attach(&mut self, value: Value) -> Option<()> {
        match self.open.last_mut() {
            None => self.root = value,
            Some(Open::List(items)) => items.push(value),
            Some(Open::AwaitingKey(_)) => return None,
            Some(Open::AwaitingValue(members)) => {
                members.insert(self.path.pop()?, value);
                *self.open.last_mut()? = Open::AwaitingKey(std::mem::take(members));
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_reading_keeps_the_same() {
        let keep: Keep = &|path, key| key != "drop" && path.len() < 3;
        for text in [
            "a:\n- drop: {x: [1, {y: 2}], z: []}\n  b: 0x10\n  drop: text\n  1.50: [yes, ~, 'no']\n- drop:\nc: {d: {e: {f: 1}}}\n",
            "---\na: \"\\U0001F600 \\\n  b\"\ndrop: [[]]\nc: 1\n---\nd: 2\n",
            "drop: &one {b: 1}\na: *one\nc: {<<: {d: !!str 2, drop: 3}}\n",
            "\u{feff}a: 1\r\ndrop: 2\r\nb: 3\r\n",
            "---\n---\na: 1\n",
        ] {
            let mut expected = crate::read(text.as_bytes()).unwrap().into_documents().remove(0).value;
            prune(&mut expected, &mut Vec::new(), keep);
            assert_eq!(skim(text.as_bytes(), keep).unwrap(), expected, "{text}");
        }
        assert_eq!(skim(b"# nothing", keep).unwrap(), Value::Null);
    }

    #[test]
    fn a_fault_in_what_is_passed_over_is_still_a_fault() {
        assert_eq!(skim(b"a: 1\nb: [1, 2\nc: }", &|_, key| key == "a").unwrap_err().line(), 3);
        assert!(skim(format!("a: {}", "[".repeat(100_000)).as_bytes(), &|_, _| false).is_err());
    }
}
