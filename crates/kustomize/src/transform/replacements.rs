//! `replacements`: copies a field, or a part of one, to fields of other objects.

use super::expect;
use super::path::{self, FieldPath};
use crate::context::Context;
use crate::error::Result;
use crate::facets::Clue;
use crate::load::Folder;
use crate::object::{Id, Object, or_default};
use crate::objects::Objects;
use crate::select::{Selector, nearest_object};
use crate::setting::Setting;
use crate::specs::Gvk;
use crate::tree::{Content, Node, Scalar, Shape};

/// Each entry is a replacement, or the path of a file that has one or a list.
pub(crate) fn apply(cx: &mut Context<'_>, folder: &Folder, objects: &mut Objects, list: Setting<'_>) -> Result<()> {
    for entry in list.items()? {
        if entry.with_fields("path source sourceValue targets")?.text_of("path")?.is_empty() {
            replace(cx, objects, entry)?;
            continue;
        }
        if entry.field("source").is_set() || !entry.field("targets").items()?.is_empty() {
            return Err(entry.fault("a replacement needs either a `path` or its own fields, and not both"));
        }
        let file = cx.settings(folder, entry.field("path"))?;
        let all = if file.shape() == Shape::List { file.items() } else { std::slice::from_ref(&file) };
        all.iter().try_for_each(|replacement| replace(cx, objects, Setting::lenient(replacement)))?;
    }
    Ok(())
}

/// Which part of a text is meant.
struct Options<'a> {
    delimiter: &'a str,
    index: i64,
    create: bool,
}

impl<'a> Options<'a> {
    fn read(holder: Setting<'a>) -> Result<Self> {
        let options = holder.field("options").with_fields("delimiter index encoding create")?;
        let (index, create) = (options.field("index").integer()?, options.field("create").flag()?);
        Ok(Self { delimiter: options.text_of("delimiter")?, index, create })
    }

    /// `old` with one part replaced. An index outside it adds a part at that end.
    fn splice(&self, old: &str, part: &str) -> String {
        let mut parts: Vec<_> = old.split(self.delimiter).collect();
        match usize::try_from(self.index) {
            Err(_) => parts.insert(0, part),
            Ok(index) if index < parts.len() => parts[index] = part,
            Ok(_) => parts.push(part),
        }
        parts.join(self.delimiter)
    }
}

fn replace(cx: &Context<'_>, objects: &mut Objects, replacement: Setting<'_>) -> Result<()> {
    let [source, literal, targets] = ["source", "sourceValue", "targets"].map(|name| replacement.field(name));
    let value = match (source.is_set(), literal.is_set(), targets.is_set()) {
        (true, false, true) => source_value(objects, source)?,
        (false, true, true) => Node::scalar(Scalar::untagged(literal.text()?), literal.origin),
        _ => return Err(replacement.fault("a replacement needs `targets`, and either `source` or `sourceValue`")),
    };
    for target in targets.items()? {
        if !target.with_fields("select reject fieldPaths options")?.field("select").is_set() {
            return Err(target.fault("this target needs `select`"));
        }
        let selector = Selector::read(target.field("select"))?;
        let rejects = target.field("reject").items()?.into_iter().map(Selector::read).collect::<Result<Vec<_>>>()?;
        let is_target = |object: &Object| {
            selector.matches_an_id(object)
                && selector.matches_metadata(object)
                && !rejects.iter().any(|it| it.rejects(object))
        };
        let selected: Vec<_> =
            selector.candidates(objects).into_iter().filter(|(_, it)| is_target(it)).map(|(at, _)| at).collect();
        cx.expect_match(target.origin, !selected.is_empty(), || {
            selector.unmatched("this replacement's target", objects)
        });

        let paths = target.field("fieldPaths").items()?.into_iter().map(|path| Ok((path.text()?, path)));
        let paths = Some(paths.collect::<Result<Vec<_>>>()?).filter(|paths| !paths.is_empty());
        let (paths, options) = (paths.unwrap_or_else(|| vec![(path::DEFAULT, target)]), Options::read(target)?);
        for position in selected {
            objects.edit(position, &cx.schemas, |object| {
                paths.iter().try_for_each(|(text, setting)| write(cx, object, text, *setting, &options, &value))
            })?;
        }
    }
    Ok(())
}

fn write(
    cx: &Context<'_>,
    object: &mut Object,
    text: &str,
    setting: Setting<'_>,
    options: &Options<'_>,
    value: &Node,
) -> Result<()> {
    let path = FieldPath::new(text, setting);
    let found = path.visit(&mut object.root, options.create.then(|| value.shape()), &mut |field, is_embedded| {
        let origin = if is_embedded { field.origin } else { setting.origin };
        let mut copy = cx.copy(value, path.depth(), setting.origin)?;
        if !options.delimiter.is_empty() && !is_embedded {
            expect(field, Shape::Scalar).map_err(|fault| fault.see("a delimiter needs text", setting.origin))?;
            copy = Node::string(options.splice(field.spelling(), value.text()), origin);
        }
        if field.shape() == Shape::Scalar {
            // The field keeps its type.
            field.edit(origin, |scalar| copy.spelling().clone_into(&mut scalar.text));
        } else {
            let inner = if is_embedded { origin.at(0..0) } else { origin };
            copy.for_each(&mut |node| node.detach(inner));
            *field = copy;
        }
        Ok(())
    })?;
    object.update_twins();
    let hint = (!options.create).then(|| "to add it, set `create: true` in the target's options".to_owned());
    if found { Ok(()) } else { Err(setting.fault(format!("{object} has no field {text}")).hint(hint)) }
}

fn source_value(objects: &Objects, source: Setting<'_>) -> Result<Node> {
    let gvk = Gvk::read(source.with_fields("group version kind name namespace fieldPath options")?)?;
    let (name, namespace) = (source.text_of("name")?, source.text_of("namespace")?);
    let is_source = |object: &Object| {
        let earlier = object.history.ids.iter().map(|id| (id, id.scope.as_str()));
        earlier.chain([(&object.id, or_default(object.namespace()))]).any(|(id, scope): (&Id, &str)| {
            (name.is_empty() || id.name == name)
                && (namespace.is_empty() || scope == namespace)
                && gvk.selects(object.group_and_version(), &id.kind)
        })
    };
    let candidates = objects.fitting(Clue::of_id(&gvk.kind, name, namespace));
    let mut found = candidates.into_iter().map(|(_, object)| object).filter(|object| is_source(object));
    let object = match (found.next(), found.next()) {
        (Some(only), None) => only,
        (Some(first), Some(second)) => return Err(source.fault(format!("this source could be {first} or {second}"))),
        (None, _) => {
            return Err(source
                .field("name")
                .fault("this source matches no object")
                .hint(nearest_object(&gvk.kind, name, objects)));
        }
    };
    let setting = source.field("fieldPath");
    let text = Some(setting.text()?).filter(|text| !text.is_empty()).unwrap_or(path::DEFAULT);
    let field = FieldPath::new(text, setting).find(&object.root)?.filter(|field| !field.is_void());
    let mut value = field.ok_or_else(|| setting.fault(format!("{object} has no field {text}")))?.clone();
    let Options { delimiter, index, .. } = Options::read(source)?;
    if !delimiter.is_empty() {
        let Content::Scalar(scalar) = &mut value.content else { return Err(setting.fault("a delimiter needs text")) };
        let part = usize::try_from(index).ok().and_then(|index| scalar.text.split(delimiter).nth(index));
        scalar.text =
            part.ok_or_else(|| source.field("options").fault(format!("the value has no part {index}")))?.to_owned();
    }
    Ok(value)
}
