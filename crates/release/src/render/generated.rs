//! Keeps the passwords that a chart makes up, since the data on a volume opens only with the first.
//!
//! A first rendering records its random draws. Where a Secret's key is one of them and has a live value, the chart is
//! rendered again with the same draws, and that value in place of the one.

use std::collections::{BTreeMap, HashMap};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::Manifest;
use rk_chart::{Document, Rendered};
use rk_core::{Hint, Remedy, hint};
use rk_template::Draw;
use serde_json::Value;

use super::lookup::Lookups;
use super::search::occurring;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::manifest::{self, Piece};
use crate::marks::{RELEASE_NAME, RELEASE_NAMESPACE, instance_label, is_left_by_a_hook};
use crate::record::{Hook, Record};

/// How often a draw may be base64-encoded in `data`: by the format, and once more by the chart.
const MOST_ENCODINGS: usize = 2;
/// Charts cut a checksum short, but seldom below this.
const CHECKSUM_START: usize = 8;

/// A key of a Secret.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    namespace: String,
    secret: String,
    name: String,
}

/// The keys of a rendering's Secrets, each with its value as `data` would hold it.
type Keys = BTreeMap<Key, String>;

/// A key whose whole value is one draw.
struct Generated {
    key: Key,
    draw: usize,
    encodings: usize,
    /// The key's live value as `data` holds it, if that is to stay.
    live: Option<String>,
}

pub(super) struct Keeper<'a> {
    pub(super) release: &'a ReleaseId,
    /// `None` if no live value is to stay.
    pub(super) lookups: Option<&'a Lookups>,
    /// The revisions in effect.
    pub(super) earlier: &'a [Record],
    pub(super) takes_ownership: bool,
}

impl Keeper<'_> {
    /// Gives what `replay` makes of the draws with the live values put in, unless `first` stands. It blocks.
    pub(super) fn keep<T: AsRef<Rendered>>(
        &self,
        first: &Rendered,
        replay: impl Fn(&[Draw]) -> Result<T>,
    ) -> Result<Option<T>> {
        if first.draws().is_empty() {
            return Ok(None);
        }
        let keys = self.keys(first);
        let mut generated = generated(&keys, first.draws());
        self.read_live(&mut generated)?;
        loop {
            let draws = to_replay(first, &keys, &generated)?;
            if draws.iter().zip(first.draws()).all(|(new, old)| new.value == old.value) {
                return Ok(None);
            }
            let again = replay(&draws).map_err(|error| {
                error.during("cannot render with the live values of the generated Secrets").hint(way_out())
            })?;
            // A short draw can equal a value by chance. Such a key stays as it was, and has no say in the draw.
            let (now, before) = (self.keys(again.as_ref()), generated.len());
            generated.retain(|it| {
                it.live.is_none() || now.get(&it.key) == it.live.as_ref() || now.get(&it.key) != keys.get(&it.key)
            });
            if generated.len() == before {
                return match generated.iter().find(|it| it.live.is_some() && now.get(&it.key) != it.live.as_ref()) {
                    Some(changed) => Err(changed.cannot_stay()),
                    None => Ok(Some(again)),
                };
            }
        }
    }

    fn keys(&self, rendered: &Rendered) -> Keys {
        let mut keys = Keys::new();
        // The stored manifest has a newline behind each document, which a block scalar takes in. A hook has none.
        let manifests = rendered.manifests().iter().map(|it| (it, "\n"));
        let all = manifests.chain(rendered.hooks().iter().map(|hook| (hook.document(), "")));
        let texts = all.filter(|(it, _)| may_hold_secrets(it)).map(|(it, end)| [it.text(), end].concat());
        for secret in texts.flat_map(|text| secrets(&text)) {
            let Some(name) = secret.name() else { continue };
            let namespace = secret.namespace().unwrap_or(&self.release.namespace);
            for (field, is_text) in [("data", false), ("stringData", true)] {
                for (key, value) in secret.value()[field].as_object().into_iter().flatten() {
                    let Some(text) = value.as_str() else { continue };
                    let key = Key { namespace: namespace.into(), secret: name.into(), name: key.clone() };
                    keys.insert(key, if is_text { STANDARD.encode(text) } else { text.replace(['\r', '\n'], "") });
                }
            }
        }
        keys
    }

    fn read_live(&self, generated: &mut [Generated]) -> Result<()> {
        let Some(lookups) = self.lookups else { return Ok(()) };
        for of_one in
            generated.chunk_by_mut(|a, b| (&a.key.namespace, &a.key.secret) == (&b.key.namespace, &b.key.secret))
        {
            let Key { namespace, secret, .. } = of_one[0].key.clone();
            let live = match lookups.secret(&namespace, &secret) {
                // A user who may only create must still be able to install.
                Err(error) if error.kind() == rk_apply::ErrorKind::Forbidden && self.earlier.is_empty() => None,
                Err(error) => {
                    return Err(Error::from(error)
                        .during(format!("cannot keep the values of secret/{secret}"))
                        .hint(way_out()));
                }
                Ok(live) => live,
            };
            if let Some(live) = live.filter(|live| self.owns(&live["metadata"], &namespace, &secret)) {
                for one in of_one {
                    one.live = live["data"][&one.key.name].as_str().filter(|it| !it.is_empty()).map(Into::into);
                }
            }
        }
        Ok(())
    }

    /// Helm puts no marks on a hook, so an unmarked Secret is known by the revisions, or by the chart's own labels.
    fn owns(&self, metadata: &Value, namespace: &str, name: &str) -> bool {
        let release = self.release.name.as_str();
        let annotations = &metadata["annotations"];
        if let Some(marked) = annotations[RELEASE_NAME].as_str() {
            let home = annotations[RELEASE_NAMESPACE].as_str().unwrap_or(namespace);
            return marked == release && home == self.release.namespace;
        }
        if self.takes_ownership {
            return true;
        }
        let before = self.as_rendered_before(namespace, name);
        if !before.is_empty() {
            // Another release's hook of the same name may have replaced it since.
            return before.iter().any(|secret| instance_label(&secret.value()["metadata"]) == instance_label(metadata));
        }
        is_left_by_a_hook(metadata, self.release)
    }

    fn as_rendered_before(&self, namespace: &str, name: &str) -> Vec<Manifest> {
        let mut found = Vec::new();
        for record in self.earlier {
            let hooks = record.hooks().iter().map(Hook::manifest);
            let texts = manifest::pieces(record.manifest()).map(|piece| piece.text).chain(hooks);
            let is_it =
                |it: &Manifest| (it.namespace().unwrap_or(record.namespace()), it.name()) == (namespace, Some(name));
            found.extend(texts.filter(|text| text.contains(name)).flat_map(secrets).filter(is_it));
        }
        found
    }
}

impl Generated {
    fn cannot_stay(&self) -> Error {
        let Key { secret, name, .. } = &self.key;
        let message = format!("secret/{secret}: the chart cannot render the live value of the generated key {name:?}");
        Error::new(ErrorKind::Refused, message).hint(way_out())
    }
}

fn way_out() -> Hint {
    hint!["give the value yourself, or pass ", Remedy::RegenerateSecrets, " to replace it"]
}

fn documents(rendered: &Rendered) -> impl Iterator<Item = &Document> {
    rendered.manifests().iter().chain(rendered.hooks().iter().map(rk_chart::Hook::document))
}

fn may_hold_secrets(document: &Document) -> bool {
    document.kind() == "Secret" || document.kind().ends_with("List") && document.text().contains("Secret")
}

/// A document that cannot be read is refused later, with its line.
fn secrets(text: &str) -> impl Iterator<Item = Manifest> + use<> {
    let objects = Piece { path: "", text }.parse().unwrap_or_default();
    objects.into_iter().filter(|it| it.kind() == "Secret" && manifest::group(it.api_version()).is_empty())
}

/// `data` itself, and what it decodes to again and again.
fn decodings(data: &str) -> impl Iterator<Item = Vec<u8>> {
    std::iter::successors(Some(data.as_bytes().to_vec()), |text| STANDARD.decode(text.trim_ascii()).ok())
        .take(MOST_ENCODINGS + 1)
}

/// A block scalar ends in newlines that are no part of the draw.
fn without_newlines(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| *byte != b'\n').map_or(0, |last| last + 1)]
}

fn generated(keys: &Keys, draws: &[Draw]) -> Vec<Generated> {
    let by_value: HashMap<_, _> = draws.iter().enumerate().map(|(at, draw)| (draw.value.as_slice(), at)).collect();
    let mut found = Vec::new();
    for (key, data) in keys.iter().filter(|(_, data)| !data.is_empty()) {
        for (encodings, text) in decodings(data).enumerate() {
            if let Some(&draw) = by_value.get(without_newlines(&text)) {
                found.push(Generated { key: key.clone(), draw, encodings, live: None });
                break;
            }
        }
    }
    found
}

fn to_replay(first: &Rendered, keys: &Keys, generated: &[Generated]) -> Result<Vec<Draw>> {
    let mut draws = first.draws().to_vec();
    for one in generated {
        let Some(live) = &one.live else { continue };
        let value = decodings(live).nth(one.encodings).ok_or_else(|| one.cannot_stay())?;
        let is_block =
            keys.get(&one.key).and_then(|it| decodings(it).nth(one.encodings)).is_some_and(|it| it.ends_with(b"\n"));
        draws[one.draw].value = if is_block { without_newlines(&value).to_vec() } else { value };
    }

    // A checksum annotation includes the Secret's template a second time, which draws a second time. That draw stands
    // for the Secret's, or the Pods would restart at every upgrade.
    let mut originals: Vec<_> = generated.iter().map(|it| it.draw).collect();
    originals.sort_unstable();
    originals.dedup();
    let mut earlier = Vec::<usize>::new();
    for copy in only_in_checksums(first, keys) {
        let at_site: Vec<_> = originals.iter().copied().filter(|&it| draws[it].has_site_of(&draws[copy])).collect();
        let in_file: Vec<_> = at_site.iter().copied().filter(|&it| draws[it].has_file_of(&draws[copy])).collect();
        let fitting = if in_file.is_empty() { at_site } else { in_file };
        earlier.retain(|&it| draws[it].checksum == draws[copy].checksum);
        let turn = earlier.iter().filter(|&&it| draws[it].has_site_of(&draws[copy])).count();
        if let Some(at) = turn.checked_rem(fitting.len()) {
            draws[copy].value = draws[fitting[at]].value.clone();
        }
        earlier.push(copy);
    }
    Ok(draws)
}

/// The draws that show nowhere but in a checksum, which itself is in no Secret's value.
fn only_in_checksums(rendered: &Rendered, keys: &Keys) -> Vec<usize> {
    let summed: Vec<_> = rendered.draws().iter().enumerate().filter(|(_, draw)| draw.checksum.is_some()).collect();
    let values: Vec<_> = summed.iter().map(|(_, draw)| draw.value.as_slice()).collect();
    let sums = summed.iter().filter_map(|(_, draw)| draw.checksum.as_deref());
    let sums: Vec<_> = sums.map(|sum| sum.get(..CHECKSUM_START).unwrap_or(sum)).collect();

    let hidden: Vec<_> = keys.values().flat_map(|data| decodings(data)).collect();
    let hidden = || hidden.iter().map(Vec::as_slice);
    let texts = || documents(rendered).map(|document| document.text().as_bytes());
    let is_shown = occurring(&values, texts().chain(hidden()));
    let (sum_is_shown, sum_is_secret) = (occurring(&sums, texts()), occurring(&sums, hidden()));
    (0..summed.len())
        .filter(|&at| !is_shown[at] && sum_is_shown[at] && !sum_is_secret[at])
        .map(|at| summed[at].0)
        .collect()
}
