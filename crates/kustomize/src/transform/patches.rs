//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reads each, and finds its targets.

use crate::context::Context;
use crate::error::{Fault, Result};
use crate::load::Folder;
use crate::object::{ANNOTATIONS, History, Object, stringify};
use crate::objects::Objects;
use crate::patch::{Directive, JsonPatch, Merger};
use crate::select::{Selector, nearest_object};
use crate::setting::Setting;
use crate::tree::{self, Node, Shape};

/// What a strategic merge patch may change of an object's id.
#[derive(Clone, Copy, Default)]
struct Allowed {
    name: bool,
    kind: bool,
}

/// One entry of `patches`, of either kind.
pub(crate) fn any(cx: &mut Context<'_>, folder: &Folder, objects: &mut Objects, entry: Setting<'_>) -> Result<()> {
    let target = entry.field("target");
    let selector = target.is_set().then(|| Selector::read(target)).transpose()?;
    let options = entry.field("options").with_fields("allowNameChange allowKindChange")?;
    let allowed =
        Allowed { name: options.field("allowNameChange").flag()?, kind: options.field("allowKindChange").flag()? };
    let mut documents = read(cx, folder, entry, entry.field("patch"), selector.as_ref())?;
    if documents.first().is_some_and(|first| first.shape() == Shape::List && !first.is_void()) {
        let selector = selector.ok_or_else(|| entry.fault("a JSON patch needs a `target`"))?;
        return apply_json(cx, objects, &JsonPatch::new(documents.swap_remove(0))?, &selector, entry, true);
    }
    let mut patches = Object::from_documents(documents, &cx.schemas)?;
    if allowed.name || allowed.kind {
        patches.iter_mut().for_each(|patch| stringify(&mut patch.root, "annotations"));
    }
    match (selector, &mut patches[..]) {
        (_, []) => {
            cx.warn(entry.origin, || entry.fault("this patch is empty"));
            Ok(())
        }
        (None, patches) => {
            patches.iter().try_for_each(|patch| apply_strategic(cx, objects, find(objects, patch)?, patch, allowed))
        }
        (Some(selector), [patch]) => {
            stringify_metadata(patch);
            let targets = select(cx, objects, &selector, entry);
            targets.into_iter().try_for_each(|target| apply_strategic(cx, objects, target, patch, allowed))
        }
        (Some(_), _) => {
            Err(target.fault("a patch with a target must be one document").advice("give each its own entry"))
        }
    }
}

/// Strategic merge patches that name their objects. Each entry is a path or a patch.
pub(crate) fn strategic(
    cx: &mut Context<'_>,
    folder: &Folder,
    objects: &mut Objects,
    entries: &[Setting<'_>],
) -> Result<()> {
    let mut patches = Vec::new();
    for entry in entries {
        patches.extend(match cx.inline_objects(*entry)? {
            Some(inline) => inline,
            None if entry.text()?.is_empty() => Vec::new(),
            None => Object::from_documents(cx.documents(folder, *entry)?, &cx.schemas)?,
        });
    }
    if patches.is_empty() {
        return Err(Fault::new(entries.first().map(|entry| entry.origin), "the patch is empty"));
    }
    for mut patch in patches {
        stringify_metadata(&mut patch);
        apply_strategic(cx, objects, find(objects, &patch)?, &patch, Allowed::default())?;
    }
    Ok(())
}

/// One entry of `patchesJson6902`, whose text, if it has no path, is `inline`.
pub(crate) fn json(
    cx: &mut Context<'_>,
    folder: &Folder,
    objects: &mut Objects,
    entry: Setting<'_>,
    inline: Setting<'_>,
) -> Result<()> {
    let selector = Selector::read(entry.field("target"))?;
    if selector.name.text.is_empty() {
        return Err(entry.field("target").fault("this patch needs a target with a name"));
    }
    let patch = read(cx, folder, entry, inline, Some(&selector))?.into_iter().next().map(JsonPatch::new).transpose()?;
    let patch = patch.filter(|patch| !patch.is_empty()).ok_or_else(|| entry.fault("the patch is empty"))?;
    apply_json(cx, objects, &patch, &selector, entry, false)
}

fn read(
    cx: &mut Context<'_>,
    folder: &Folder,
    entry: Setting<'_>,
    inline: Setting<'_>,
    target: Option<&Selector<'_>>,
) -> Result<Vec<Node>> {
    let (path, text) = (entry.field("path"), inline.text()?.trim());
    let (documents, text) = match (path.text()?, inline.node().filter(|_| !text.is_empty())) {
        ("", Some(holder)) => (tree::parse_inline(&cx.files, holder, text)?, text.into()),
        ("", None) | (_, Some(_)) => return Err(entry.fault("a patch needs either a `path` or its text, and not both")),
        (name, None) => {
            let start = cx.open(folder, name, Some(path.origin))?;
            if target.is_some_and(|target| target.kind.matches("Secret")) {
                cx.files.conceal(start);
            }
            (cx.parse(start)?, cx.files.text(start))
        }
    };
    if let Some(first) = documents.first().filter(|_| text.starts_with('['))
        && let Err(cause) = serde_json::from_str::<serde_json::Value>(&text)
    {
        let fault = Fault::new(first.origin, format!("a patch that starts with `[` must be JSON: {cause}"));
        return Err(fault.advice("put each key and text in double quotes, and no comma after a last item"));
    }
    Ok(documents)
}

fn select(cx: &Context<'_>, objects: &Objects, selector: &Selector<'_>, entry: Setting<'_>) -> Vec<usize> {
    let targets = selector.select(objects);
    cx.expect_match(entry.origin, !targets.is_empty(), || selector.unmatched("this patch's target", objects));
    targets
}

/// The one object that has, or had, the patch's id.
fn find(objects: &Objects, patch: &Object) -> Result<usize> {
    let origin = patch.root.at(&["metadata", "name"]).unwrap_or(&patch.root).origin;
    match objects.with_id(&patch.api_version, &patch.id)[..] {
        [(only, _)] => Ok(only),
        [] => Err(Fault::new(origin, format!("there is no {patch} ({}) to patch", patch.api_version))
            .hint(nearest_object(&patch.id.kind, &patch.id.name, objects))),
        [(_, first), (_, second), ..] => {
            Err(Fault::new(origin, format!("this patch could be for {first} or for {second}"))
                .advice("give it a `target`, or name the object as it is called now"))
        }
    }
}

/// kustomize does this to most patches, so that a null label sets the text `null`.
fn stringify_metadata(patch: &mut Object) {
    stringify(&mut patch.root, "labels");
    stringify(&mut patch.root, "annotations");
}

fn apply_json(
    cx: &Context<'_>,
    objects: &mut Objects,
    patch: &JsonPatch,
    selector: &Selector<'_>,
    entry: Setting<'_>,
    remember: bool,
) -> Result<()> {
    for target in select(cx, objects, selector, entry) {
        objects.edit(target, &cx.schemas, |object| {
            if remember {
                object.remember_id();
            }
            patch
                .apply(cx, &mut object.root)
                .map_err(|fault| fault.see(format!("while patching {object}"), object.root.origin))?;
            object.tidy_annotations();
            Ok(())
        })?;
    }
    Ok(())
}

fn apply_strategic(
    cx: &Context<'_>,
    objects: &mut Objects,
    target: usize,
    patch: &Object,
    allowed: Allowed,
) -> Result<()> {
    objects.edit(target, &cx.schemas, |object| {
        if allowed.name || allowed.kind {
            object.remember_id();
        }
        let origin = patch.root.origin;
        if Directive::of(&patch.root)? == Directive::Replace {
            cx.warn(origin, || {
                Fault::new(origin, "`$patch: replace` has no effect on a whole object").advice("put it in each field")
            });
            return Ok(());
        }
        if drops_annotations(&patch.root)? {
            object.history = History::default();
        }
        let fixed = [
            (&[][..], "apiVersion", false),
            (&[], "kind", allowed.kind),
            (&["metadata"], "name", allowed.name),
            (&["metadata"], "namespace", false),
        ];
        let fixed = fixed.into_iter().filter(|(.., may_change)| !may_change);
        let saved: Vec<_> =
            fixed.map(|(map, key, _)| (map, key, object.root.at(map).and_then(|it| it.get(key)).cloned())).collect();
        if !Merger(cx).merge(&mut object.root, cx.copy(&patch.root, 0, origin)?, None)? {
            object.root = Node::empty(Shape::Map, origin);
            return Ok(());
        }
        for (map, key, value) in saved {
            match (object.root.at_mut(map), value.filter(|value| !value.text().is_empty())) {
                (Some(map), Some(value)) => map.insert(key, value),
                (Some(map), None) => _ = map.remove(key),
                (None, _) => {}
            }
        }
        Ok(())
    })
}

fn drops_annotations(patch: &Node) -> Result<bool> {
    let drops = |node: Option<&Node>| {
        node.map_or(Ok(false), |node| Directive::of(node).map(|it| node.is_null() || it != Directive::Merge))
    };
    Ok(drops(patch.get("metadata"))? || drops(patch.at(&ANNOTATIONS))?)
}
