//! Strategic merge patches: lists that merge. The patch's items come first.
//!
//! kustomize passes over some items of a patch, and drops some of the object's. So does this, but with a warning.

use std::collections::{HashMap, HashSet};

use super::strategic::{DIRECTIVE, Directive, Merger, Side};
use crate::error::{Fault, Result};
use crate::origin::Origin;
use crate::schema::Type;
use crate::tree::{Content, Node};

impl Directive {
    /// A list's directive is an item that has nothing else.
    pub(super) fn take_from_list(list: &mut Node) -> Result<Self> {
        let first = list.items().iter().find(|item| item.get(DIRECTIVE).is_some());
        let Some(item) = first.filter(|item| item.entries().len() == 1) else { return Ok(Self::Merge) };
        let directive = Self::of(item)?;
        if let Content::List(items) = &mut list.content {
            items.retain(|item| item.get(DIRECTIVE).is_none() || Self::of(item).ok() != Some(directive));
        }
        Ok(directive)
    }
}

impl<'a> Merger<'a> {
    pub(super) fn merge_list(
        self,
        list: &mut Node,
        patch: Vec<Node>,
        side: Side,
        schema: Option<Type<'a>>,
    ) -> Result<()> {
        let (Some(mut keys), Content::List(items)) = (schema.and_then(Type::merge_keys), &mut list.content) else {
            return Ok(());
        };
        let base = std::mem::take(items);
        let is_used = |key: &&str| base.iter().chain(&patch).any(|item| !item.text_at(&[key]).is_empty());
        if keys.len() > 1 && keys.iter().any(is_used) {
            keys.retain(is_used);
        }
        let lists = Lists { merger: self, side, schema: schema.and_then(Type::item) };
        *items = match keys[..] {
            [] => {
                let mut seen = HashSet::new();
                patch
                    .into_iter()
                    .chain(base)
                    .filter(|item| !item.is_void() && seen.insert(item.text().to_owned()))
                    .collect()
            }
            [key] => lists.by_key(base, patch, key)?,
            _ => lists.by_keys(base, patch, &keys)?,
        };
        Ok(())
    }
}

struct Lists<'a> {
    merger: Merger<'a>,
    /// Where the base's items come from.
    side: Side,
    schema: Option<Type<'a>>,
}

impl Lists<'_> {
    fn by_key(&self, base: Vec<Node>, patch: Vec<Node>, key: &str) -> Result<Vec<Node>> {
        // An empty key is a key like any other. kustomize writes copies of such an item over its neighbours.
        let name = |item: &Node| item.get(key).map(|value| value.text().to_owned());
        let lacks_key = |item: &Node| item.get(key).is_none();
        if let Some(keyless) = base.iter().rfind(|item| lacks_key(item) && !item.is_void()) {
            if base.len() + patch.len() > 1 {
                self.warn(keyless.origin, format!("this item has no {key}, so a patch drops all others of its list"));
            }
            return Ok(vec![keyless.clone()]);
        }
        let order: Vec<_> = patch.iter().chain(&base).map(name).collect();
        let keyless = patch.iter().chain(&base).find(|item| lacks_key(item)).map(|item| item.origin);
        let (mut changes, mut present) = (group(patch, name), group(base, name));
        let mut merged = Vec::new();
        for name in order {
            if name.is_none() {
                if let Some(origin) = keyless.filter(|_| present.keys().any(Option::is_some)) {
                    self.warn(origin, format!("this item has no {key}, so the patch drops other items of its list"));
                }
                present.clear();
                continue;
            }
            let change = changes.remove(&name).and_then(|same| same.into_iter().next());
            let mut same = present.remove(&name).unwrap_or_default().into_iter();
            if keyless.is_some() {
                // Nothing of the object's list is left to override the merged item.
                let is_replaced = change.as_ref().map(Directive::of).transpose()? == Some(Directive::Replace);
                merged.extend(self.item(same.next().filter(|_| !is_replaced), change)?);
                continue;
            }
            let changed_at = change.as_ref().map(|change| change.origin);
            let Some(item) = self.item(same.next(), change)? else { continue };
            if let Some(origin) = changed_at.filter(|_| same.len() > 0) {
                self.warn(origin, format!("this has no effect, since the object has two items of this {key}"));
            }
            merged.push(same.next_back().unwrap_or(item));
        }
        Ok(merged)
    }

    /// Such as ports, by number and protocol. The object's items keep their order here.
    fn by_keys(&self, base: Vec<Node>, mut patch: Vec<Node>, keys: &[&str]) -> Result<Vec<Node>> {
        let id = |item: &Node| keys.iter().map(|key| item.text_at(&[key]).to_owned()).collect::<Vec<_>>();
        let in_base: HashSet<_> = base.iter().map(id).collect();
        let complete: HashSet<_> =
            base.iter().chain(&patch).map(id).filter(|id| !is_partial(id)).map(|id| id[0].clone()).collect();
        let partial: HashSet<_> = in_base.iter().filter(|id| is_partial(id)).map(|id| id[0].clone()).collect();

        let (mut merged, mut changes, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        patch.retain(|change| seen.insert(id(change)));
        let ids: Vec<_> =
            patch.iter().map(id).chain(base.iter().map(id).filter(|id| seen.insert(id.clone()))).collect();
        let mut revived = revived(&patch, &ids)?;
        for (position, change) in patch.into_iter().enumerate() {
            if let Some(item) = revived.remove(&position).filter(|item| !partial.contains(&id(item)[0])) {
                self.warn(item.origin, format!("this is not deleted, since the patch also has it without {}", keys[1]));
                merged.extend(self.item(None, Some(item))?);
            }
            let id = id(&change);
            let is_lost = match is_partial(&id) {
                true => complete.contains(&id[0]) || Directive::of(&change)? == Directive::Delete,
                false => partial.contains(&id[0]) && !in_base.contains(&id),
            };
            if is_lost {
                let keys = keys.join(" and ");
                self.warn(
                    change.origin,
                    format!("this has no effect, unless both it and the object's item give {keys}"),
                );
            } else if in_base.contains(&id) {
                changes.insert(id, change);
            } else {
                merged.extend(self.item(None, Some(change))?);
            }
        }

        let (mut kept, mut deleted) = (Vec::new(), HashSet::new());
        for item in base.into_iter().filter(|item| !item.is_void()) {
            let id = id(&item);
            if !is_partial(&id) {
                match self.item(Some(item), changes.remove(&id))? {
                    Some(item) => kept.push((id, item)),
                    None => _ = deleted.insert(id),
                }
            } else if complete.contains(&id[0]) {
                kept.push((id, item));
            } else {
                let mut undeleted = item.clone();
                undeleted.remove(DIRECTIVE);
                let item = self.item(Some(item), changes.remove(&id))?;
                kept.push((id, item.unwrap_or(undeleted)));
            }
        }
        // A later item takes the place of earlier ones that agree in the keys which it has.
        let mut superseding = HashSet::new();
        let mut kept: Vec<_> = (kept.into_iter().rev())
            .filter(|(id, _)| {
                let stays = !superseding.contains(&id[..1]) && deleted.insert(id.clone());
                superseding.extend(is_partial(id).then(|| id[..1].to_vec()));
                stays
            })
            .collect();
        merged.extend(kept.drain(..).rev().map(|(_, item)| item));
        Ok(merged)
    }

    /// What becomes of one item.
    fn item(&self, base: Option<Node>, change: Option<Node>) -> Result<Option<Node>> {
        let (stays, item) = match (base, change) {
            (None, None) => return Ok(None),
            (Some(mut item), None) => (self.merger.tidy(&mut item, self.side, self.schema)?, item),
            (None, Some(mut item)) => (self.merger.tidy(&mut item, Side::Patch, self.schema)?, item),
            (Some(item), Some(change)) if Directive::of(&change)? == Directive::Replace => {
                self.warn(change.origin, "`$patch: replace` has no effect on one item of a list".to_owned());
                (true, item)
            }
            (Some(mut item), Some(change)) => (self.merger.merge(&mut item, change, self.schema)?, item),
        };
        Ok(stays.then_some(item))
    }

    fn warn(&self, origin: Origin, message: String) {
        self.merger.0.warn(origin, || Fault::new(origin, message));
    }
}

/// Complete items that the patch deletes, and kustomize adds again because the patch also has them without all keys.
/// Each is under the position of the later of the two. `ids` are those of the patch, and then the others of the object.
fn revived(patch: &[Node], ids: &[Vec<String>]) -> Result<HashMap<usize, Node>> {
    let mut complete: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, id) in ids.iter().enumerate().filter(|(_, id)| !is_partial(id)) {
        complete.entry(&id[0]).or_default().push(position);
    }
    let mut revived = HashMap::new();
    for (position, id) in ids.iter().enumerate().take(patch.len()).filter(|(_, id)| is_partial(id)) {
        // It stands for the first complete item before it, or else for the last one after it.
        let Some(all) = complete.get(id[0].as_str()) else { continue };
        let twin = all.first().filter(|first| **first < position).or(all.last());
        let Some((twin, mut item)) = twin.and_then(|at| Some((*at, patch.get(*at)?.clone()))) else { continue };
        if Directive::take(&mut item)? == Directive::Delete {
            revived.insert(position.max(twin), item);
        }
    }
    Ok(revived)
}

fn is_partial(id: &[String]) -> bool {
    id.iter().any(String::is_empty)
}

fn group(items: Vec<Node>, name: impl Fn(&Node) -> Option<String>) -> HashMap<Option<String>, Vec<Node>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    items.into_iter().for_each(|item| groups.entry(name(&item)).or_default().push(item));
    groups
}
