//! Lists. None of these changes its argument.

use super::numbers::to_integer;
use super::{nil_dereference, runtime_error};
use crate::render::Functions;
use crate::{Element, Error, Function, List, Result, Value, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add_forwarding("list", <[Value]>::to_vec);
    functions.add_forwarding("tuple", <[Value]>::to_vec);
    functions.add_forwarding("concat", concat);
    // Templates cannot tell Sprig's panics from its errors, so each `must` form is the same function.
    for (name, must_name, function) in [
        ("append", "mustAppend", Function::new(append).forwarding()),
        ("push", "mustPush", Function::new(append).forwarding()),
        ("prepend", "mustPrepend", Function::new(prepend).forwarding()),
        ("first", "mustFirst", Function::new(first).forwarding()),
        ("last", "mustLast", Function::new(last).forwarding()),
        ("rest", "mustRest", Function::new(rest).forwarding()),
        ("initial", "mustInitial", Function::new(initial).forwarding()),
        ("reverse", "mustReverse", Function::new(reverse).forwarding()),
        ("compact", "mustCompact", Function::new(compact).forwarding()),
        ("slice", "mustSlice", Function::new(slice).forwarding()),
        ("chunk", "mustChunk", Function::new(chunk).forwarding()),
        ("uniq", "mustUniq", Function::new(uniq)),
        ("without", "mustWithout", Function::new(without)),
        ("has", "mustHas", Function::new(has)),
    ] {
        functions.add(name, function.clone());
        functions.add(must_name, function);
    }
}

/// `complaint` is the error for what is not a list, with `{}` for its kind.
fn as_list(value: &Value, complaint: &str) -> Result<List> {
    match value {
        Value::List(list) => Ok(list.clone()),
        Value::Bytes(bytes) => {
            limits::check_items(bytes.len())?;
            Ok(List::new(Element::Any, bytes.iter().copied().map(Value::Uint8).collect()))
        }
        Value::Nil => Err(nil_dereference()),
        _ => Err(Error::new(complaint.replace("{}", value.kind()))),
    }
}

fn append(list: &Value, item: &Value) -> Result<Vec<Value>> {
    Ok([&as_list(list, "Cannot push on type {}")?.items(), std::slice::from_ref(item)].concat())
}

fn prepend(list: &Value, item: &Value) -> Result<Vec<Value>> {
    Ok([std::slice::from_ref(item), &as_list(list, "Cannot prepend on type {}")?.items()].concat())
}

fn concat(lists: &[Value]) -> Result<List> {
    let mut items = Vec::new();
    for list in lists {
        items.extend_from_slice(&as_list(list, "Cannot concat type {} as list")?.items());
        limits::check_items(items.len())?;
    }
    Ok(or_nil(Some(&items[..]).filter(|items| !items.is_empty())))
}

fn or_nil(items: Option<&[Value]>) -> List {
    items.map_or_else(|| List::nil(Element::Any), |items| List::new(Element::Any, items.to_vec()))
}

fn first(list: &Value) -> Result<Value> {
    Ok(as_list(list, "Cannot find first on type {}")?.get(0).unwrap_or_default())
}

fn last(list: &Value) -> Result<Value> {
    Ok(as_list(list, "Cannot find last on type {}")?.items().last().cloned().unwrap_or_default())
}

fn rest(list: &Value) -> Result<List> {
    Ok(or_nil(as_list(list, "Cannot find rest on type {}")?.items().get(1..)))
}

fn initial(list: &Value) -> Result<List> {
    Ok(or_nil(as_list(list, "Cannot find initial on type {}")?.items().split_last().map(|(_, initial)| initial)))
}

fn reverse(list: &Value) -> Result<Vec<Value>> {
    Ok(as_list(list, "Cannot find reverse on type {}")?.items().iter().rev().cloned().collect())
}

fn compact(list: &Value) -> Result<Vec<Value>> {
    Ok(as_list(list, "Cannot compact on type {}")?.iter().filter(Value::is_true).collect())
}

fn contains(items: &[Value], wanted: &Value) -> bool {
    items.iter().any(|item| item.deep_equal(wanted))
}

fn uniq(list: &Value) -> Result<Vec<Value>> {
    // Equal values print alike, except for 0 and -0, so only those that print alike are compared.
    let mut seen = foldhash::HashMap::<_, Vec<Value>>::default();
    let is_new = |item: &Value| {
        let print: Vec<u8> = crate::format::text_of(item).iter().copied().filter(|&byte| byte != b'-').collect();
        let alike = seen.entry(print).or_default();
        let new = !contains(alike, item);
        alike.extend(new.then(|| item.clone()));
        new
    };
    Ok(as_list(list, "Cannot find uniq on type {}")?.iter().filter(is_new).collect())
}

fn without(list: &Value, unwanted: &[Value]) -> Result<Vec<Value>> {
    Ok(as_list(list, "Cannot find without on type {}")?.iter().filter(|item| !contains(unwanted, item)).collect())
}

fn has(wanted: &Value, list: &Value) -> Result<bool> {
    Ok(!list.is_nil() && contains(&as_list(list, "Cannot find has on type {}")?.items(), wanted))
}

fn slice(value: &Value, bounds: &[Value]) -> Result<Value> {
    let list = as_list(value, "list should be type of slice or array but {}")?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize, default| bounds.get(index).map_or(default, |bound| to_integer(bound) as usize);
    let range = bound(0, 0)..bound(1, list.len());
    let part = match value {
        Value::Bytes(bytes) => bytes.get(range).map(|part| Value::Bytes(part.into())),
        _ => list.items().get(range).map(|part| list.with_items(part.to_vec()).into()),
    };
    part.ok_or_else(|| Error::new("reflect.Value.Slice: slice index out of bounds"))
}

fn chunk(size: i64, list: &Value) -> Result<List> {
    let list = as_list(list, "Cannot chunk type {}")?;
    let chunks = match usize::try_from(size) {
        Ok(size @ 1..) => list.items().chunks(size).map(|chunk| chunk.to_vec().into()).collect(),
        // Sprig's count of chunks comes out as 0 for these.
        Err(_) if (2..=size.unsigned_abs().saturating_add(1)).contains(&(list.len() as u64)) => Vec::new(),
        _ => return Err(runtime_error("makeslice: len out of range")),
    };
    Ok(List::new(Element::List, chunks))
}
