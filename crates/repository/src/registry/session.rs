//! Requests to one registry, which says in a challenge how it wants to be logged in to.

use http::{Method, StatusCode};
use serde_json::Value as Json;
use url::{Url, form_urlencoded};

use super::Reference;
use super::credential::Credential;
use crate::error::excerpt;
use crate::json::{field, items, text};
use crate::web::{self, Answer, Call, Web, address};
use crate::{Access, Client, Error, ErrorKind, Result};

pub(super) struct Session<'c> {
    client: &'c Client,
    web: Web<'c>,
    host: String,
    root: Url,
    /// Looked up at the first challenge, since a helper may be slow or ask questions.
    credential: Option<Credential>,
    authorization: Option<String>,
    /// The rights that the whole session needs. Some registries name none in their challenge.
    scope: String,
}

impl<'c> Session<'c> {
    pub(super) fn new(client: &'c Client, host: &str, access: &Access) -> Result<Self> {
        let scheme = if access.plain_http { "http" } else { "https" };
        let server = if host == "docker.io" { "registry-1.docker.io" } else { host };
        Ok(Self {
            client,
            web: Web::new(client, &access.clone().pass_credentials(false))?.retrying(web::REGISTRY_RETRY),
            host: host.to_owned(),
            root: address::parse(&format!("{scheme}://{server}/v2/"))?,
            credential: access.has_login().then(|| Credential::login(&access.username, &access.password)),
            authorization: None,
            scope: String::new(),
        })
    }

    /// A session in which to `pull`, or to `pull,push`, one chart.
    pub(super) fn about(client: &'c Client, chart: &Reference, actions: &str, access: &Access) -> Result<Self> {
        Ok(Self { scope: format!("repository:{}:{actions}", chart.path), ..Self::new(client, &chart.host, access)? })
    }

    pub(super) fn with(self, credential: Credential) -> Self {
        Self { credential: Some(credential), ..self }
    }

    /// The URL of a path below `/v2/`.
    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("/v2/{path}"));
        url
    }

    /// Only the registry itself gets the login, or can ask for it.
    pub(super) fn send(&mut self, mut call: Call) -> Result<Answer> {
        if !address::is_same_server(&self.root, &call.url) {
            return self.web.send(&call);
        }
        call.authorization.clone_from(&self.authorization);
        let answer = self.web.send(&call)?;
        if answer.status != StatusCode::UNAUTHORIZED || !address::is_same_server(&self.root, &answer.url) {
            return Ok(answer);
        }
        let Some(authorization) = self.meet(&answer)? else { return Ok(answer) };
        self.authorization = Some(authorization.clone());
        self.web.send(&Call { authorization: Some(authorization), ..call })
    }

    pub(super) fn expect(&mut self, call: Call) -> Result<Answer> {
        let answer = self.send(call)?;
        if answer.status.is_success() { Ok(answer) } else { Err(refusal(&answer)) }
    }

    /// The `Authorization` that meets the challenge, if there is any to try.
    fn meet(&mut self, answer: &Answer) -> Result<Option<String>> {
        let credential = match self.credential.take() {
            Some(known) => known,
            None => self.client.saved_login(&self.host)?,
        };
        self.credential = Some(credential.clone());
        let mut challenges = answer.headers.get_all("www-authenticate").iter().filter_map(|it| it.to_str().ok());
        Ok(match challenges.find_map(bearer_parameters) {
            Some(_) if !credential.registry_token.is_empty() => Some(format!("Bearer {}", credential.registry_token)),
            Some(parameters) => Some(format!("Bearer {}", self.token(answer, &parameters, &credential)?)),
            None => credential.has_login().then(|| web::basic(&credential.username, &credential.password)),
        })
    }

    fn token(&self, answer: &Answer, parameters: &[(String, String)], credential: &Credential) -> Result<String> {
        let parameter = |name: &str| parameters.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value);
        let realm = answer.link(parameter("realm"))?;
        if (self.root.scheme(), realm.scheme()) == ("https", "http") && *credential != Credential::default() {
            let realm = address::shown(realm.as_str());
            let message = format!("{} wants the login sent to {realm}, which is not encrypted", self.host);
            return Err(Error::new(ErrorKind::Answer, message));
        }
        let resource = |scope: &str| scope.rsplit_once(':').map(|(resource, _actions)| resource.to_owned());
        let others =
            parameter("scope").split(' ').filter(|it| self.scope.is_empty() || resource(it) != resource(&self.scope));
        let scopes = Vec::from_iter(others.chain([self.scope.as_str()]).filter(|it| !it.is_empty())).join(" ");
        let (service, scope) = (parameter("service"), scopes.as_str());
        let exchange = |grant: &[(&str, &str)]| {
            let common = [("client_id", "rk"), ("service", service), ("scope", scope)];
            let pairs = grant.iter().chain(common.iter().filter(|(_, value)| !value.is_empty()));
            let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
            let headers = &[("content-type", "application/x-www-form-urlencoded")];
            self.web.send(&Call { method: Method::POST, headers, body: form.as_bytes(), ..Call::get(realm.clone()) })
        };

        let Credential { username, password, identity_token, .. } = credential;
        let answer = if identity_token.is_empty() {
            let mut url = realm.clone();
            let pairs = [("service", service)].into_iter().chain(scope.split(' ').map(|scope| ("scope", scope)));
            url.query_pairs_mut().extend_pairs(pairs.filter(|(_, value)| !value.is_empty()));
            let authorization = credential.has_login().then(|| web::basic(username, password));
            match self.web.send(&Call { authorization, ..Call::get(url) })? {
                unserved if matches!(unserved.status.as_u16(), 404 | 405) && credential.has_login() => {
                    exchange(&[("grant_type", "password"), ("username", username), ("password", password)])?
                }
                answer => answer,
            }
        } else {
            exchange(&[("grant_type", "refresh_token"), ("refresh_token", identity_token)])?
        };
        if !answer.status.is_success() {
            return Err(refusal(&answer));
        }
        let granted: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
        let token =
            ["token", "access_token"].map(|key| text(field(&granted, key))).into_iter().find(|it| !it.is_empty());
        token.ok_or_else(|| Error::new(ErrorKind::Answer, format!("{} gave no token", address::shown(realm.as_str()))))
    }
}

/// An error with the registry's own words, if it has any.
pub(super) fn refusal(answer: &Answer) -> Error {
    let body: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
    let words = items(&body["errors"]).iter().map(|error| format!(": {}", text(&error["message"])));
    let (url, words) = (address::shown(answer.url.as_str()), excerpt(&words.collect::<String>()));
    Error::new(answer.refusal().kind(), format!("{url} answered {}{words}", answer.status))
        .with_status(answer.status.as_u16())
}

/// The parameters of `Bearer realm="...",scope="a,b"`, with their names in lower case.
fn bearer_parameters(header: &str) -> Option<Vec<(String, String)>> {
    let (scheme, mut rest) = header.trim().split_once(' ')?;
    let mut parameters = Vec::new();
    while let Some((name, value)) = rest.split_once('=') {
        let (value, after) = match value.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => value.split_once(',').unwrap_or((value, "")),
        };
        parameters.push((name.trim_matches([',', ' ']).to_ascii_lowercase(), value.trim().to_owned()));
        rest = after;
    }
    scheme.eq_ignore_ascii_case("bearer").then_some(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_may_have_commas_and_equals_signs_in_its_values() {
        let parameters = bearer_parameters(r#"bearer Realm="https://a.test/t?x=1", service=s,scope="r:a:pull,push""#);
        let expected = [("realm", "https://a.test/t?x=1"), ("service", "s"), ("scope", "r:a:pull,push")];
        assert_eq!(parameters.unwrap(), expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
        assert_eq!(bearer_parameters(r#"Basic realm="a""#), None);
    }
}
