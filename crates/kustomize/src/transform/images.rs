//! `images`.

use std::collections::{BTreeSet, HashMap};

use regex::Regex;

use super::{expect, set};
use crate::context::Context;
use crate::error::{Result, nearest};
use crate::object::Object;
use crate::objects::Objects;
use crate::select::{compile, is_simple, matches_simple};
use crate::setting::Setting;
use crate::specs::FieldSpec;
use crate::tree::{Node, Scalar, Shape};

struct Rule<'a> {
    entry: Setting<'a>,
    name: &'a str,
    regex: Option<Regex>,
    new_name: &'a str,
    new_tag: &'a str,
    tag_suffix: &'a str,
    digest: &'a str,
    matched: bool,
}

/// Applies each entry in turn. An object is searched once, and again only for an entry that is about one of its images.
pub(crate) fn apply(
    cx: &Context<'_>,
    objects: &mut Objects,
    entries: &[Setting<'_>],
    specs: &[FieldSpec],
) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let mut rules = entries.iter().map(|entry| Rule::read(*entry)).collect::<Result<Vec<_>>>()?;
    let (index, mut seen) = (Index::new(&rules), Vec::new());
    for object in objects.iter_mut().filter(|object| object.id.kind != "CustomResourceDefinition") {
        let (mut images, mut next) = (images_of(object, specs)?, 0);
        while let Some(at) = images.iter().filter_map(|image| index.first_match(&rules, next, image)).min() {
            rules[at].matched = true;
            visit(object, specs, &mut |field| rules[at].apply(field))?;
            (images, next) = (images_of(object, specs)?, at + 1);
        }
        seen.extend(images);
    }
    for Rule { entry, name, matched, .. } in rules {
        cx.expect_match(entry.origin, matched, || {
            let near = nearest(name, seen.iter().map(|image| split(image).0));
            let hint = near.map(|near| format!("the nearest is {near:?}"));
            entry.field("name").fault(format!("no container has the image {name:?}")).hint(hint)
        });
    }
    Ok(())
}

/// The rules, by the text with which an image's name must end. That is what follows the last dot, since a dot matches
/// any character. For a regular expression it is empty.
struct Index<'a> {
    by_ending: HashMap<&'a str, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

impl<'a> Index<'a> {
    fn new(rules: &[Rule<'a>]) -> Self {
        let mut by_ending: HashMap<_, Vec<_>> = HashMap::new();
        for (position, rule) in rules.iter().enumerate() {
            let ending = rule.name.rsplit('.').next().filter(|_| rule.regex.is_none()).unwrap_or_default();
            by_ending.entry(ending).or_default().push(position);
        }
        Self { lengths: by_ending.keys().map(|ending| ending.len()).collect(), by_ending }
    }

    /// The first rule from `start` on that is about `image`.
    fn first_match(&self, rules: &[Rule<'_>], start: usize, image: &str) -> Option<usize> {
        let ends = image.match_indices([':', '@']).map(|(at, _)| at).chain([image.len()]);
        let endings =
            ends.flat_map(|end| self.lengths.range(..=end).filter_map(move |length| image.get(end - length..end)));
        let candidates = endings.filter_map(|ending| self.by_ending.get(ending)).flatten().copied();
        candidates.filter(|at| *at >= start && rules[*at].matches(image)).min()
    }
}

impl<'a> Rule<'a> {
    fn read(entry: Setting<'a>) -> Result<Self> {
        let name = entry.with_fields("name newName newTag tagSuffix digest")?.text_of("name")?;
        let pattern = format!("^{name}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$");
        Ok(Self {
            entry,
            name,
            regex: (!is_simple(name)).then(|| compile(&pattern, entry.field("name"))).transpose()?,
            new_name: entry.text_of("newName")?,
            new_tag: entry.text_of("newTag")?,
            tag_suffix: entry.text_of("tagSuffix")?,
            digest: entry.text_of("digest")?,
            matched: false,
        })
    }

    fn matches(&self, image: &str) -> bool {
        if let Some(regex) = &self.regex {
            return regex.is_match(image);
        }
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
        image.split_at_checked(self.name.len()).filter(|(name, _)| matches_simple(self.name, name)).is_some_and(
            |(_, rest)| {
                let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
                (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_word)) && is_word(digest)
            },
        )
    }

    fn apply(&self, field: &mut Node) -> Result<()> {
        if !self.matches(field.spelling()) {
            return Ok(());
        }
        let (name, tag, digest) = split(field.spelling());
        let (setter, tag, digest) = match (self.new_tag, self.digest, self.tag_suffix) {
            ("", "", "") => ("newName", tag.to_owned(), digest),
            ("", "", suffix) => ("tagSuffix", format!("{tag}{suffix}"), ""),
            ("", digest, _) => ("digest", String::new(), digest),
            (tag, digest, _) => ("newTag", tag.to_owned(), digest),
        };
        let part = |sign: char, text: &str| if text.is_empty() { String::new() } else { format!("{sign}{text}") };
        let image = [if self.new_name.is_empty() { name } else { self.new_name }, &part(':', &tag), &part('@', digest)]
            .concat();
        set(field, Scalar::untagged(image), self.entry.field(setter).origin)
    }
}

/// The name, the tag and the digest. A colon before the first slash belongs to the registry's port.
fn split(image: &str) -> (&str, &str, &str) {
    let start = image.find('/').unwrap_or(0);
    let cut = |text, sign| -> (&str, &str) {
        let text: &str = text;
        text[start..].find(sign).map_or((text, ""), |at| (&text[..start + at], &text[start + at + 1..]))
    };
    let (tagged, digest) = cut(image, '@');
    let (name, tag) = cut(tagged, ':');
    (name, tag, digest)
}

fn images_of(object: &mut Object, specs: &[FieldSpec]) -> Result<Vec<String>> {
    let mut images = Vec::new();
    visit(object, specs, &mut |field| expect(field, Shape::Scalar).map(|()| images.push(field.spelling().to_owned())))?;
    Ok(images)
}

/// As in kustomize, an image that both searches find is visited twice, and so gets a `tagSuffix` twice.
fn visit(object: &mut Object, specs: &[FieldSpec], edit: &mut dyn FnMut(&mut Node) -> Result<()>) -> Result<()> {
    visit_containers(&mut object.root, edit)?;
    specs.iter().try_for_each(|spec| spec.visit(object, None, edit))
}

/// Finds lists of containers at any depth.
fn visit_containers(node: &mut Node, edit: &mut dyn FnMut(&mut Node) -> Result<()>) -> Result<()> {
    node.items_mut().iter_mut().try_for_each(|item| visit_containers(item, edit))?;
    for entry in node.entries_mut() {
        visit_containers(&mut entry.value, edit)?;
        if matches!(&*entry.key, "containers" | "initContainers") {
            for container in entry.value.items_mut() {
                expect(container, Shape::Map)?;
                container.get_mut("image").map_or(Ok(()), &mut *edit)?;
            }
        }
    }
    Ok(())
}
