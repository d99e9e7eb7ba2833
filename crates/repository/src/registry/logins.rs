//! Saved logins, in the format of Docker's `config.json`.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_yaml::Bound;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value as Json, json};

use super::credential::Credential;
use super::helper::Helper;
use crate::disk::{self, Lock};
use crate::json::{field, text};
use crate::{Client, Error, ErrorKind, Result};

/// One file. Its content is a map.
struct Logins<'a> {
    file: &'a Path,
    content: Json,
}

impl<'a> Logins<'a> {
    fn read(file: &'a Path) -> Result<Self> {
        let bytes = disk::read_optional(file, Bound::INPUT)?.unwrap_or_default();
        let text = rk_yaml::decode_text(&bytes)
            .map_err(|cause| broken(file, &format!("{cause} at line {} column {}", cause.line(), cause.column())))?;
        let content = serde_json::from_str(if text.trim_ascii().is_empty() { "{}" } else { &text });
        let logins = Self { file, content: content.map_err(|cause| broken(file, &cause.to_string()))? };
        if !logins.content.is_object() || !matches!(logins.content["auths"], Json::Null | Json::Object(_)) {
            return Err(broken(file, "it must be a map, and so must its `auths`"));
        }
        Ok(logins)
    }

    /// The helper that the file names for a server.
    fn named_helper(&self, server: &str) -> Option<Helper> {
        let names = [&self.content["credHelpers"][server], &self.content["credsStore"]];
        names.into_iter().map(text).find(|name| !name.is_empty()).map(Helper)
    }

    /// A file that says nothing yet leaves logins to the system's keychain, if its helper is installed.
    fn implied_helper(&self) -> Option<Helper> {
        let is_empty = |key: &str| self.content[key].as_object().is_none_or(|map| map.is_empty());
        (is_empty("auths") && is_empty("credHelpers")).then(Helper::of_the_system).flatten()
    }

    fn get(&self, server: &str) -> Result<Option<Credential>> {
        if let Some(helper) = self.named_helper(server) {
            return helper.get(server);
        }
        if let Some(helper) = self.implied_helper() {
            // Nobody chose it, and on a server without a desktop it always fails.
            return Ok(helper.get(server).unwrap_or_default());
        }
        let Some(all) = self.content["auths"].as_object() else { return Ok(None) };
        let by_host = || all.iter().find(|(key, _)| host_of(key) == host_of(server)).map(|(_, entry)| entry);
        let Some(entry) = all.get(server).or_else(by_host) else { return Ok(None) };
        let (username, password) = match text(field(entry, "auth")).as_str() {
            "" => (text(field(entry, "username")), text(field(entry, "password"))),
            encoded => {
                // `base64` wraps its output, and Go passes over line breaks.
                let pair = STANDARD
                    .decode(encoded.replace(['\r', '\n'], ""))
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                let pair = pair.and_then(|it| it.split_once(':').map(|(name, word)| (name.into(), word.into())));
                pair.ok_or_else(|| broken(self.file, &format!("the auth of {server} is not base64 of NAME:PASSWORD")))?
            }
        };
        let [identity_token, registry_token] = ["identitytoken", "registrytoken"].map(|key| text(field(entry, key)));
        let found = Credential { username, password, identity_token, registry_token };
        Ok(Some(found).filter(|found| *found != Credential::default()))
    }

    fn write(&self, lock: &Lock) -> Result<()> {
        let mut writer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"\t"));
        self.content.serialize(&mut writer).map_err(|cause| broken(self.file, &cause.to_string()))?;
        let mut entries = self.content["auths"].as_object().into_iter().flat_map(|all| all.values());
        let has_password = entries.any(|entry| entry.as_object().is_some_and(|fields| !fields.is_empty()));
        lock.write(&writer.into_inner(), has_password)
    }
}

impl Client {
    /// Helm's login for a registry, or else Docker's.
    pub(super) fn saved_login(&self, host: &str) -> Result<Credential> {
        let server = server_name(host);
        if let Some(found) = Logins::read(self.locations.registry_config())?.get(server)? {
            return Ok(found);
        }
        // A public chart must not be out of reach because Docker's settings are broken.
        let docker = Logins::read(self.locations.docker_config()).and_then(|logins| logins.get(server));
        let skip = |cause| self.warn(format!("going on without Docker's login: {cause}"));
        Ok(docker.map_err(skip).ok().flatten().unwrap_or_default())
    }

    pub(super) fn save_login(&self, host: &str, login: &Credential) -> Result<()> {
        let (file, server) = (self.locations.registry_config(), server_name(host));
        let lock = Lock::take(file)?;
        let mut logins = Logins::read(file)?;
        if let Some(helper) = logins.named_helper(server) {
            return helper.store(server, login);
        }
        if let Some(helper) = logins.implied_helper() {
            helper.store(server, login)?;
            logins.content["credsStore"] = helper.0.into();
        } else {
            let entry = &mut logins.content["auths"][server];
            let mut fields = entry.as_object_mut().map(std::mem::take).unwrap_or_default();
            let replaced = ["auth", "username", "password", "identitytoken", "registrytoken"];
            fields.retain(|key, _| key == "auth" || !replaced.iter().any(|it| it.eq_ignore_ascii_case(key)));
            fields.insert("auth".into(), json!(STANDARD.encode(format!("{}:{}", login.username, login.password))));
            *entry = fields.into();
        }
        logins.write(&lock)
    }

    /// Forgets the login to a registry, if there is one. Docker's own stays.
    pub fn logout(&self, host: &str) -> Result<()> {
        let (file, server) = (self.locations.registry_config(), server_name(host));
        let lock = Lock::take(file)?;
        let mut logins = Logins::read(file)?;
        if let Some(helper) = logins.named_helper(server).or_else(|| logins.implied_helper()) {
            return helper.erase(server);
        }
        let Some(all) = logins.content.get_mut("auths").and_then(Json::as_object_mut) else { return Ok(()) };
        let before = all.len();
        all.retain(|key, _| host_of(key) != host_of(server));
        if all.len() == before { Ok(()) } else { logins.write(&lock) }
    }
}

/// Docker Hub's logins are filed under its first address.
fn server_name(host: &str) -> &str {
    if matches!(host, "docker.io" | "registry-1.docker.io") { "https://index.docker.io/v1/" } else { host }
}

/// Old clients filed logins under whole URLs.
fn host_of(key: &str) -> &str {
    key.trim_start_matches("https://").trim_start_matches("http://").split('/').next().unwrap_or_default()
}

fn broken(file: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("cannot read {}: {reason}", file.display()))
}
