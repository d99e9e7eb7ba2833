//! The `oidc` auth-provider: a stored ID token, refreshed and written back when it has expired.

use std::io::{self, Write};
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures::future::BoxFuture;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method};
use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use rk_http::{Address, Login, Request, Trust};
use rk_yaml::Bound;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::section::{File, Section};
use super::{ConnectError, Environment};
use crate::download::{download_with, web_client};
use crate::transport::{Credential, Provider, RESERVED, TransportError, bearer};

/// A token must outlive the request that carries it.
const MARGIN_SECONDS: i64 = 10;

pub(super) struct Oidc {
    file: PathBuf,
    issuer: String,
    client_id: String,
    client_secret: String,
    id_token: Option<String>,
    refresh_token: Option<String>,
    web: rk_http::Client,
}

impl Provider for Oidc {
    fn credential(&mut self) -> BoxFuture<'_, Result<Credential, TransportError>> {
        Box::pin(self.valid_token())
    }
}

impl Oidc {
    pub(super) fn read(provider: &Section<'_>, environment: &Environment) -> Result<Self, ConnectError> {
        let name = provider.required_text("name")?;
        if name != "oidc" {
            let plugin = match name.as_str() {
                "gcp" => "gke-gcloud-auth-plugin",
                "azure" => "kubelogin",
                _ => "an exec plugin",
            };
            let error = provider.error(format!("the auth-provider {name:?} is not supported, as in kubectl"));
            return Err(error.with_hint(format!("use {plugin}")));
        }
        let config = provider.field("config");
        let trust = config.pem("idp-certificate-authority")?.map_or(Ok(Trust::System), |pem| pem.trust());
        let trust = trust.map_err(|reason| config.error(format!("idp-certificate-authority: {reason}")))?;
        Ok(Self {
            file: provider.local_file()?.to_owned(),
            issuer: config.required_text("idp-issuer-url")?,
            client_id: config.required_text("client-id")?,
            client_secret: config.text("client-secret")?.unwrap_or_default(),
            id_token: config.text("id-token")?,
            refresh_token: config.text("refresh-token")?,
            web: web_client(trust, environment.proxies()),
        })
    }

    async fn valid_token(&mut self) -> Result<Credential, TransportError> {
        let credential = async {
            let token = match &self.id_token {
                Some(token) if expiry(token).is_some_and(|expires| Timestamp::now() < expires) => token.clone(),
                _ => self.refresh().await?,
            };
            Ok(Credential { authorization: Some(bearer(&token)?), identity: None, expires: expiry(&token) })
        };
        credential.await.map_err(|reason: String| {
            TransportError::unreachable(format!("the OIDC id-token has expired and was not refreshed: {reason}"))
                .with_hint("log in again with the tool that wrote the kubeconfig")
        })
    }

    async fn refresh(&mut self) -> Result<String, String> {
        let old = self.refresh_token.clone().ok_or("there is no refresh-token")?;
        let unsaved = |error: io::Error| format!("new tokens cannot be saved in {}: {error}", self.file.display());
        // Many providers take a refresh token only once, so it is not spent unless its successor can be kept.
        let path = self.file.canonicalize().map_err(unsaved)?;
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(unsaved)?;

        let answer = self.redeem(&old).await?;
        let id_token = answer["id_token"].as_str().ok_or("the provider's answer has no id_token")?;
        let refresh_token = answer["refresh_token"].as_str().filter(|token| !token.is_empty()).unwrap_or(&old);
        (self.id_token, self.refresh_token) = (Some(id_token.to_owned()), Some(refresh_token.to_owned()));
        save(path, draft, &old, id_token, refresh_token).map_err(unsaved)?;
        Ok(id_token.to_owned())
    }

    async fn redeem(&self, refresh_token: &str) -> Result<Value, String> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let metadata = download_with(&self.web, &url).await.map_err(|error| error.to_string())?;
        let metadata: Value = serde_json::from_slice(&metadata).unwrap_or_default();
        let endpoint = Address::parse(metadata["token_endpoint"].as_str().unwrap_or_default());
        let endpoint = endpoint.map_err(|reason| format!("the provider's token_endpoint is unusable: {reason}"))?;

        let [token, id, secret] = [refresh_token, &self.client_id, &self.client_secret]
            .map(|text| utf8_percent_encode(text, RESERVED).to_string());
        let form = format!("grant_type=refresh_token&refresh_token={token}");
        let post = async |form: String, login: Option<Login>| {
            let get = Request::get(endpoint.clone(), Bound::CREDENTIAL.0 as u64);
            let mut request = Request { method: Method::POST, body: form.into(), ..get };
            request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
            request.headers.extend(login.map(|login| (AUTHORIZATION, login.basic())));
            self.web.send(&request).await.map_err(|error| error.to_string())
        };
        let mut reply = post(form.clone(), Some(Login::new(&id, &secret))).await?;
        if !reply.status.is_success() {
            // Some providers want the client in the form and not in a header.
            let key = if secret.is_empty() { "" } else { "&client_secret=" };
            reply = post(format!("{form}&client_id={id}{key}{secret}"), None).await?;
        }
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        if reply.status.is_success() {
            return Ok(answer);
        }
        Err(format!(
            "{endpoint} answered {} ({})",
            reply.status.as_u16(),
            answer["error"].as_str().unwrap_or("no reason")
        ))
    }
}

/// Reads the file anew, since it may have changed, and updates every user that held the spent refresh token.
fn save(path: PathBuf, mut draft: NamedTempFile, spent: &str, id_token: &str, refresh_token: &str) -> io::Result<()> {
    let bytes = Bound::INPUT.file(&path)?;
    let read =
        |bytes: &[u8]| File::parse(Some(&path), bytes).map(|file| file.root().value.clone()).map_err(io::Error::other);
    let (mut kubeconfig, mut text) = (read(&bytes)?, String::from_utf8_lossy(&bytes).into_owned());
    for user in kubeconfig.get_mut("users").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(config) = user.pointer_mut("/user/auth-provider/config").filter(|it| it["refresh-token"] == spent) {
            if config.get("id-token").is_none() {
                text = with_line_beside(&text, spent, &format!("id-token: {}", Value::from(id_token)));
            }
            for (key, token) in [("refresh-token", refresh_token), ("id-token", id_token)] {
                if let Some(old) = config[key].as_str().filter(|old| !old.is_empty()) {
                    text = text.replace(old, token);
                }
                config[key] = token.into();
            }
        }
    }
    // Replacing the tokens in the text keeps the user's comments. Where that gives other values, as in JSON that had no
    // id-token, the file is written anew.
    if read(text.as_bytes()).ok().as_ref() != Some(&kubeconfig) {
        text = rk_yaml::to_yaml(&kubeconfig);
    }
    draft.write_all(text.as_bytes())?;
    // The draft is private, and stays so whatever the old file was, since it holds new tokens.
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Adds `new` at the same depth before each line that has the refresh token `spent`.
fn with_line_beside(text: &str, spent: &str, new: &str) -> String {
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("refresh-token:") && line.contains(spent) {
            result.extend([&line[..line.len() - line.trim_start().len()], new, "\n"]);
        }
        result += line;
    }
    result
}

fn expiry(token: &str) -> Option<Timestamp> {
    let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Timestamp::from_second((claims["exp"].as_f64()? as i64).saturating_sub(MARGIN_SECONDS)).ok()
}
