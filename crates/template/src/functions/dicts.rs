//! Maps. `set`, `unset` and the merges change their first argument for everyone who holds it.

use super::strings::to_string;
use crate::render::Functions;
use crate::value::Entry;
use crate::{Element, Error, List, Map, Object, Renderer, Result, Str, Value, Version, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add_forwarding("dict", dict);
    functions.add_forwarding("get", |renderer: &mut Renderer, map: &Map, key: &[u8]| {
        renderer.read_key(map, key).unwrap_or_else(|| "".into())
    });
    functions.add_forwarding("hasKey", |renderer: &mut Renderer, map: &Map, key: &[u8]| {
        renderer.read_key(map, key).is_some()
    });
    functions.add_forwarding("pluck", |renderer: &mut Renderer, key: &[u8], maps: Vec<&Map>| {
        maps.iter().filter_map(|map| renderer.read_key(map, key)).collect::<Vec<_>>()
    });
    functions.add_forwarding("dig", dig);
    functions.add_forwarding("set", set);
    functions.add_forwarding("unset", unset);
    functions.add_forwarding("keys", keys);
    functions.add_forwarding("values", values);
    functions.add_forwarding("pick", |map: &Map, keys: Vec<&Str>| filter(map, |key| keys.contains(&key)));
    functions.add_forwarding("omit", |map: &Map, keys: Vec<&Str>| filter(map, |key| !keys.contains(&key)));
    functions.add_forwarding("deepCopy", deep_copy);
    functions.add_forwarding("mustDeepCopy", deep_copy);
    for (name, overwrite) in
        [("merge", false), ("mustMerge", false), ("mergeOverwrite", true), ("mustMergeOverwrite", true)]
    {
        functions.add_forwarding(name, move |renderer: &mut Renderer, target: &Map, sources: Vec<&Map>| {
            let fills_nil = target.is_nil() && sources.iter().any(|source| !source.is_nil());
            let target = if fills_nil { Map::new() } else { target.unnamed() };
            sources.iter().try_for_each(|source| merge(renderer, &target, source, overwrite, 0)).map(|()| target)
        });
    }
}

fn dict(arguments: &[Value]) -> Result<Map> {
    let pair = |pair: &[Value]| {
        let key = match &pair[0] {
            Value::String(key) => key.clone(),
            other => other.guarded(|| Ok(to_string(other)))?,
        };
        Ok((key, pair.get(1).cloned().unwrap_or_else(|| "".into())))
    };
    Ok(Map::from_iter(arguments.chunks(2).map(pair).collect::<Result<smallvec::SmallVec<[_; 6]>>>()?))
}

fn set(map: &Map, key: &Str, value: &Value) -> Result<Map> {
    if map.is_nil() {
        return Err(Error::new("assignment to entry in nil map"));
    }
    map.insert(key.clone(), value.clone());
    Ok(map.unnamed())
}

fn unset(map: &Map, key: &[u8]) -> Map {
    map.remove(key);
    map.unnamed()
}

/// Go's order is random. This one is by bytes.
fn keys(renderer: &mut Renderer, maps: Vec<&Map>) -> Result<List> {
    limits::check_items(maps.iter().map(|map| map.len()).sum())?;
    maps.iter().for_each(|map| renderer.read_every_key(map));
    Ok(List::of_strings(maps.iter().flat_map(|map| map.iter()).map(|(key, _)| key)))
}

fn values(renderer: &mut Renderer, map: &Map) -> Vec<Value> {
    renderer.read_every_key(map);
    map.iter().map(|(_, value)| value).collect()
}

fn filter(map: &Map, keep: impl Fn(&Str) -> bool) -> Map {
    map.unnamed().with_entries(map.entries().iter().filter(|entry| keep(&entry.key)).cloned().collect())
}

fn dig(renderer: &mut Renderer, arguments: &[Value]) -> Result<Value> {
    let not_a = |wanted: &str, value: &Value| {
        let actual = if value.is_nil() { "nil".into() } else { value.type_name() };
        Error::new(format!("interface conversion: interface {{}} is {actual}, not {wanted}"))
    };
    // A type assertion, so unlike other functions this one refuses a map that has a type name.
    let plain_map = |value: &Value| match value {
        Value::Map(map) if map.element() == Element::Any && map.named_type().is_none() => Ok(map.clone()),
        _ => Err(not_a("map[string]interface {}", value)),
    };
    let (keys @ [_, ..], [fallback, root]) = arguments.split_at(arguments.len().saturating_sub(2)) else {
        return Err(Error::new("dig needs at least three arguments"));
    };
    plain_map(root)?;
    let keys: Vec<&Str> =
        keys.iter().map(|key| key.as_string().ok_or_else(|| not_a("string", key))).collect::<Result<_>>()?;
    let mut value = root.clone();
    for key in keys {
        match renderer.read_key(&plain_map(&value)?, key) {
            Some(found) => value = found,
            None => return Ok(fallback.clone()),
        }
    }
    Ok(value)
}

/// As in Sprig, the copy of a struct loses its unexported text, and that of a version everything.
fn deep_copy(value: &Value) -> Result<Value> {
    fn copy(value: &Value) -> Value {
        match value {
            Value::List(list) if !list.is_nil() => list.with_items(list.items().iter().map(copy).collect()).into(),
            Value::Map(map) if !map.is_nil() => {
                let entry = |entry: &Entry| Entry { key: entry.key.clone(), value: copy(&entry.value), tag: entry.tag };
                map.with_entries(map.entries().iter().map(entry).collect()).into()
            }
            Value::Object(object) if object.downcast::<Version>().is_some() => {
                Object::wrapping(object.named_type(), Version::default()).into()
            }
            Value::Object(object) if object.native().is_none() => {
                let field = |(name, value): &(&'static str, Value)| match value {
                    Value::String(_) if name.starts_with(char::is_lowercase) => (*name, "".into()),
                    _ => (*name, copy(value)),
                };
                Object::new(object.named_type(), object.fields().iter().map(field)).into()
            }
            _ => value.clone(),
        }
    }
    if value.is_nil() {
        return Err(Error::new("reflect: call of reflect.Value.Type on zero Value"));
    }
    value.guarded(|| Ok(copy(value)))
}

/// Maps on both sides merge. Otherwise the source's value is taken, not copied, if the target's is empty or `overwrite`.
fn merge(renderer: &mut Renderer, target: &Map, source: &Map, overwrite: bool, depth: usize) -> Result<()> {
    if target.is(source) || target.is_nil() {
        return Ok(());
    }
    limits::check_value_depth(depth)?;
    renderer.step()?;
    target.set_tag(renderer.tracker.merge(target.tag(), source.tag()));
    let incoming = source.entries().to_vec();
    for Entry { key, value: new, tag } in incoming {
        let Some((old, old_tag)) = target.lookup(&key) else {
            if overwrite || !new.is_nil() {
                target.put(Entry { key, value: new, tag });
            }
            continue;
        };
        let keeps_old = match (&old, &new) {
            (Value::Map(old), Value::Map(new)) => {
                if old.element() != Element::Any && old.element() != new.element() && !new.is_empty() {
                    let (from, to) = (new.element().name(), old.element().name());
                    return Err(Error::new(format!(
                        "reflect.Value.SetMapIndex: value of type {from} is not assignable to type {to}"
                    )));
                }
                merge(renderer, old, new, overwrite, depth + 1)?;
                !old.is_empty()
            }
            _ => !overwrite && (old.is_true() || new.is_nil()),
        };
        let tag = renderer.tracker.merge(old_tag, tag);
        target.put(Entry { key, value: if keeps_old { old } else { new }, tag });
    }
    Ok(())
}
