//! A plain, blocking client for the API server. It shares no code with rk, so that it can check rk.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body, http};

/// The content type of a whole object.
pub const JSON: &str = "application/json";
/// The content type of a server-side apply.
pub const APPLY_PATCH: &str = "application/apply-patch+yaml";
/// The content type of a JSON merge patch.
pub const MERGE_PATCH: &str = "application/merge-patch+json";
/// The content type of a strategic merge patch.
pub const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
/// The content type of a list of JSON patch operations.
pub const JSON_PATCH: &str = "application/json-patch+json";

const METADATA: &str = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList";
/// Before 1.30 the same document has only the second name.
const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";

/// One user's connections to one server. Paths may carry a query, and are sent as given.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    server: String,
    token: String,
}

/// What the server answered, be it a refusal.
#[derive(Debug)]
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    /// The body. One that is not JSON is a string.
    pub body: Value,
}

impl Answer {
    /// The body, or an error if the server refused.
    pub fn ok(self) -> Result<Value> {
        ensure!((200..300).contains(&self.status), "the server answered {}: {}", self.status, self.body);
        Ok(self.body)
    }
}

impl Api {
    pub(crate) fn new(server: &str, authority_pem: &[u8], token: &str) -> Self {
        let roots = parse_pem(authority_pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::from(roots))
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent("rk-tests")
            .timeout_connect(Some(Duration::from_secs(30)));
        Self { agent: config.build().into(), server: server.to_owned(), token: token.to_owned() }
    }

    /// Reads what must be there.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.read(path)?.ok().with_context(|| format!("GET {path}"))
    }

    /// Lists a collection, with only the metadata of each item.
    pub fn metadata_list(&self, path: &str) -> Result<Value> {
        answer(self.stream("GET", path, &[("accept", METADATA)], &[])?)?.ok().with_context(|| format!("GET {path}"))
    }

    /// Reads what may be missing.
    pub fn read(&self, path: &str) -> Result<Answer> {
        answer(self.stream("GET", path, &[], &[])?)
    }

    /// Creates an object in a collection.
    pub fn post(&self, path: &str, object: &Value) -> Result<Answer> {
        self.write("POST", path, JSON, object)
    }

    /// Replaces an object.
    pub fn put(&self, path: &str, object: &Value) -> Result<Answer> {
        self.write("PUT", path, JSON, object)
    }

    /// Patches an object.
    pub fn patch(&self, path: &str, content_type: &str, patch: &Value) -> Result<Answer> {
        self.write("PATCH", path, content_type, patch)
    }

    /// Deletes an object.
    pub fn delete(&self, path: &str) -> Result<Answer> {
        answer(self.stream("DELETE", path, &[], &[])?)
    }

    fn write(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Answer> {
        answer(self.stream(method, path, &[("content-type", content_type)], &serde_json::to_vec(body)?)?)
    }

    /// Sends any request, and returns as soon as the headers of the response are in.
    pub fn stream(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<http::Response<Body>> {
        ensure!(path.starts_with('/'), "{path} is not a path on the server");
        let request = http::Request::builder().method(method).uri(format!("{}{path}", self.server));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response =
            if body.is_empty() { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body)?) };
        response.with_context(|| format!("{method} {path}"))
    }

    /// Every resource in every version, with groups and versions in the server's order of preference.
    pub fn resources(&self) -> Result<Vec<Resource>> {
        let mut resources = Vec::new();
        for root in ["/api", "/apis"] {
            let groups = answer(self.stream("GET", root, &[("accept", DISCOVERY)], &[])?)?.ok()?;
            for group in items(&groups["items"]) {
                for version in items(&group["versions"]) {
                    resources.extend(items(&version["resources"]).iter().map(|resource| Resource {
                        group: text(&group["metadata"]["name"]),
                        version: text(&version["version"]),
                        kind: text(&resource["responseKind"]["kind"]),
                        plural: text(&resource["resource"]),
                        singular: text(&resource["singularResource"]),
                        namespaced: resource["scope"] == "Namespaced",
                        short_names: items(&resource["shortNames"]).iter().map(text).collect(),
                        subresources:
                            items(&resource["subresources"]).iter().map(|s| text(&s["subresource"])).collect(),
                        verbs: items(&resource["verbs"]).iter().map(text).collect(),
                    }));
                }
            }
        }
        Ok(resources)
    }
}

/// An entry of the server's discovery.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields are named as in discovery")]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub singular: String,
    pub namespaced: bool,
    pub short_names: Vec<String>,
    pub subresources: Vec<String>,
    pub verbs: Vec<String>,
}

impl Resource {
    /// `apps/v1`, or `v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// `/apis/apps/v1`, or `/api/v1`.
    pub fn root(&self) -> String {
        format!("/{}/{}", if self.group.is_empty() { "api" } else { "apis" }, self.api_version())
    }

    /// The path of its objects. A cluster-scoped resource ignores the namespace.
    pub fn collection(&self, namespace: &str) -> String {
        let scope = if self.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        format!("{}{scope}/{}", self.root(), self.plural)
    }

    /// Whether it takes a verb such as `list`.
    pub fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|allowed| allowed == verb)
    }
}

/// The items of a JSON array. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn answer(mut response: http::Response<Body>) -> Result<Answer> {
    let bytes = response.body_mut().with_config().read_to_vec()?;
    let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
    Ok(Answer { status: response.status().as_u16(), body })
}
