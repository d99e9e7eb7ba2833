//! `configMapGenerator` and `secretGenerator`, and the generator of service accounts for GKE.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::context::{Context, undecodable};
use crate::error::{Fault, Result};
use crate::load::Folder;
use crate::object::Object;
use crate::origin::Origin;
use crate::setting::Setting;
use crate::tree::{Entry, Node, Scalar, Tag};

pub(crate) const FIELDS: &str = "name namespace behavior literals files envs env options";
pub(crate) const OPTIONS: &str = "labels annotations disableNameSuffixHash immutable";

/// kustomize breaks base64 into lines of this length.
const LINE: usize = 70;

/// A key, its content, and where that was written.
type Pair = (String, Vec<u8>, Origin);

/// A ConfigMap or a Secret. `shared` has the options of all generators.
pub(crate) fn generate(
    cx: &mut Context<'_>,
    folder: &Folder,
    kind: &str,
    generator: Setting<'_>,
    shared: Setting<'_>,
) -> Result<Object> {
    let (origin, is_secret) = (generator.origin, kind == "Secret");
    // A plugin's file may give these in its metadata.
    let own =
        |name| Some(generator.field(name)).filter(|it| it.is_set()).unwrap_or(generator.field("metadata").field(name));
    let mut root = head(kind, own("name"), own("namespace"), origin)?;

    let options = [shared, generator.field("options").with_fields(OPTIONS)?];
    let is_on = |name| options.iter().try_fold(false, |on, options| Ok::<_, Fault>(options.field(name).flag()? | on));
    for field in ["labels", "annotations"] {
        let mut map = Node::map([], origin);
        for options in options {
            options.field(field).pairs()?.into_iter().for_each(|(key, value)| map.insert(key, value));
        }
        if let Some(metadata) = root.get_mut("metadata").filter(|_| !map.is_void()) {
            metadata.insert(field, map);
        }
    }
    if is_on("immutable")? {
        root.insert("immutable", Node::scalar(Scalar::new("true", Tag::Bool), origin));
    }
    if is_secret {
        let given = generator.field("type");
        root.insert(
            "type",
            Node::string(Some(given.text()?).filter(|it| !it.is_empty()).unwrap_or("Opaque"), given.origin),
        );
    }

    let (mut data, mut binary, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (key, content, origin) in pairs(cx, folder, generator, is_secret)? {
        cx.spend(content.len() * 2, origin)?;
        if !seen.insert(key.clone()) {
            return Err(Fault::new(origin, format!("the generator has the key {key:?} twice")));
        }
        match str::from_utf8(&content) {
            Ok(text) if !is_secret => data.push(Entry::new(key, Node::string(text, origin))),
            _ => if is_secret { &mut data } else { &mut binary }
                .push(Entry::new(key, Node::string(base64(&content), origin))),
        }
    }
    for (field, entries, is_required) in [("data", data, is_secret), ("binaryData", binary, false)] {
        if is_required || !entries.is_empty() {
            root.insert(field, Node::map(entries, origin));
        }
    }
    let mut object = Object::new(root, &cx.schemas);
    (object.history.is_generated, object.history.needs_hash) = (true, !is_on("disableNameSuffixHash")?);
    Ok(object)
}

/// What an IAMPolicyGenerator makes.
pub(crate) fn service_account(cx: &Context<'_>, config: Setting<'_>) -> Result<Object> {
    if config.text_of("cloud")? != "gke" {
        return Err(config.field("cloud").fault("cloud: expected gke"));
    }
    let (account, service) = (config.field("serviceAccount"), config.field("kubernetesService"));
    let mut root = head("ServiceAccount", service.field("name"), service.field("namespace"), config.origin)?;
    let address = format!("{}@{}.iam.gserviceaccount.com", account.text_of("name")?, account.text_of("projectId")?);
    let annotation = Entry::new("iam.gke.io/gcp-service-account", Node::string(address, account.origin));
    if let Some(metadata) = root.get_mut("metadata") {
        metadata.insert("annotations", Node::map([annotation], account.origin));
    }
    Ok(Object::new(root, &cx.schemas))
}

fn head(kind: &str, name: Setting<'_>, namespace: Setting<'_>, origin: Origin) -> Result<Node> {
    if name.text()?.is_empty() {
        return Err(name.fault("the generator needs a name"));
    }
    let mut metadata = Node::map([Entry::new("name", Node::string(name.text()?, name.origin))], origin);
    if !namespace.text()?.is_empty() {
        metadata.insert("namespace", Node::string(namespace.text()?, namespace.origin));
    }
    let [api_version, kind] = ["v1", kind].map(|text| Node::string(text, origin));
    Ok(Node::map(
        [Entry::new("apiVersion", api_version), Entry::new("kind", kind), Entry::new("metadata", metadata)],
        origin,
    ))
}

fn pairs(cx: &mut Context<'_>, folder: &Folder, generator: Setting<'_>, is_secret: bool) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    // Only a kustomization has the older `env`.
    let single = Some(generator.field("env")).filter(|env| env.is_set() && !generator.field("kind").is_set());
    for file in generator.field("envs").items()?.into_iter().chain(single) {
        pairs.extend(env_file(cx, folder, file, is_secret)?);
    }
    for literal in generator.field("literals").items()? {
        let pair = literal.text()?.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = pair.ok_or_else(|| literal.fault("a literal is written as KEY=VALUE"))?;
        let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        pairs.push((key.to_owned(), unquoted.unwrap_or(value).into(), literal.origin));
    }
    for file in generator.field("files").items()? {
        let text = file.text()?;
        let (key, path) = text.split_once('=').unwrap_or((text.rsplit('/').next().unwrap_or(text), text));
        if key.is_empty() || path.is_empty() || path.contains('=') {
            return Err(file.fault("a file is written as PATH or KEY=PATH"));
        }
        pairs.push((key.to_owned(), cx.loader.read(folder, path, Some(file.origin))?, file.origin));
    }
    Ok(pairs)
}

fn env_file(cx: &mut Context<'_>, folder: &Folder, file: Setting<'_>, is_secret: bool) -> Result<Vec<Pair>> {
    let (bytes, shown) = (cx.loader.read(folder, file.text()?, Some(file.origin))?, folder.show(file.text()?));
    let text = rk_yaml::decode_text(&bytes).map_err(|error| undecodable(&shown, &error))?;
    let start = cx.files.add(shown, text.as_ref().into());
    cx.files.conceal(start);
    let (mut pairs, mut offset) = (Vec::new(), 0);
    for whole in text.split_inclusive('\n') {
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            let origin = start.at(offset..offset + line.len());
            if is_secret && is_rest_of_a_value(line, key) {
                let advice = "a value cannot span lines here: put it in a file of its own, and list that under files";
                return Err(Fault::new(origin, "this line is not KEY=VALUE").advice(advice));
            }
            pairs.push((key.to_owned(), value.into(), origin));
        }
        offset += whole.len();
    }
    Ok(pairs)
}

/// Such a line would become a key, which the server refuses and quotes. A key with a stray space in it is no secret.
fn is_rest_of_a_value(line: &str, key: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
    !key.trim_end().chars().all(|it| is_allowed(it) || (it == ' ' && key != line))
}

fn base64(content: &[u8]) -> String {
    let text = STANDARD.encode(content);
    if text.len() < LINE {
        return text;
    }
    (0..text.len()).step_by(LINE).flat_map(|start| [&text[start..text.len().min(start + LINE)], "\n"]).collect()
}
