//! A user of the kubeconfig, with the options laid over it.

use std::path::PathBuf;

use http::header::HeaderName;
use http::{HeaderMap, HeaderValue};
use percent_encoding::utf8_percent_encode;
use rk_core::{Remedy, hint};
use rk_http::Login;

use super::cluster::Cluster;
use super::exec::Plugin;
use super::oidc::Oidc;
use super::section::Section;
use super::{ConnectError, ConnectOptions, Environment};
use crate::transport::{Credentials, Pem, Provider, RESERVED, Stored};

#[derive(Default)]
pub(super) struct User<'a> {
    section: Option<Section<'a>>,
    token: Option<String>,
    pub(super) token_file: Option<PathBuf>,
    username: Option<String>,
    password: Option<String>,
    certificate: Option<Pem>,
    key: Option<Pem>,
    exec: Option<Section<'a>>,
    auth_provider: Option<Section<'a>>,
    as_user: Option<String>,
    as_uid: Option<String>,
    as_groups: Vec<String>,
    as_extra: Vec<(String, String)>,
}

impl<'a> User<'a> {
    pub(super) fn read(section: Section<'a>) -> Result<Self, ConnectError> {
        let mut as_extra = Vec::new();
        if let Some(extra) = section.mapping("as-user-extra")? {
            for key in extra.keys() {
                as_extra.extend(extra.texts(key)?.into_iter().map(|value| (key.clone(), value)));
            }
        }
        Ok(Self {
            token: section.text("token")?,
            token_file: section.path("tokenFile")?,
            username: section.text("username")?,
            password: section.text("password")?,
            certificate: section.pem("client-certificate")?,
            key: section.pem("client-key")?,
            exec: section.mapping("exec")?,
            auth_provider: section.mapping("auth-provider")?,
            as_user: section.text("as")?,
            as_uid: section.text("as-uid")?,
            as_groups: section.texts("as-groups")?,
            as_extra,
            section: Some(section),
        })
    }

    pub(super) fn overlay(self, options: &ConnectOptions) -> Self {
        Self {
            token: options.token.clone().or(self.token),
            token_file: self.token_file.filter(|_| options.token.is_none()),
            username: options.username.clone().or(self.username),
            password: options.password.clone().or(self.password),
            certificate: options.client_certificate.clone().map(Pem::File).or(self.certificate),
            key: options.client_key.clone().map(Pem::File).or(self.key),
            as_user: options.as_user.clone().or(self.as_user),
            as_uid: options.as_uid.clone().or(self.as_uid),
            as_groups: if options.as_groups.is_empty() { self.as_groups } else { options.as_groups.clone() },
            ..self
        }
    }

    fn error(&self, message: impl AsRef<str>) -> ConnectError {
        match &self.section {
            Some(section) => section.error(message),
            None => ConnectError::new(message),
        }
    }

    pub(super) fn impersonation(&self) -> Result<HeaderMap, ConnectError> {
        let user = self.as_user.iter().map(|name| ("user".to_owned(), name));
        let uid = self.as_uid.iter().map(|uid| ("uid".to_owned(), uid));
        let groups = self.as_groups.iter().map(|name| ("group".to_owned(), name));
        let extra = self.as_extra.iter().map(|(key, it)| (format!("extra-{}", utf8_percent_encode(key, RESERVED)), it));
        let mut headers = HeaderMap::new();
        for (name, value) in user.chain(uid).chain(groups).chain(extra) {
            let header = HeaderName::try_from(format!("impersonate-{name}"))
                .ok()
                .zip(HeaderValue::from_bytes(value.as_bytes()).ok());
            if header.and_then(|(name, value)| headers.try_append(name, value).ok()).is_none() {
                return Err(self.error(format!("the {name} to impersonate, {value:?}, cannot be sent in a header")));
            }
        }
        if self.as_user.is_none() && !headers.is_empty() {
            return Err(self.error("groups, a UID or extras to impersonate need a user").with_hint(hint![
                "add ",
                Remedy::Impersonate,
                " NAME"
            ]));
        }
        Ok(headers)
    }

    /// `url_login` is the user and password in the server's URL, which count if there is nothing else.
    pub(super) fn credentials(
        &self,
        cluster: &Cluster<'_>,
        url_login: Option<Login>,
        options: &ConnectOptions,
        environment: &Environment,
    ) -> Result<Credentials, ConnectError> {
        let login = self.username.as_ref().map(|name| Login::new(name, self.password.as_deref().unwrap_or_default()));
        let has_token = self.token.is_some() || self.token_file.is_some();
        if has_token && login.is_some() {
            return Err(self.error("a token and a username exclude each other"));
        }
        let certificate = match (self.certificate.clone(), self.key.clone()) {
            (Some(_), None) => return Err(self.error("client-certificate needs client-key or client-key-data")),
            (certificate, key) => certificate.zip(key),
        };
        let provider: Option<Box<dyn Provider>> = match (&self.exec, &self.auth_provider) {
            (Some(_), Some(_)) => return Err(self.error("exec and auth-provider exclude each other")),
            _ if has_token || login.is_some() => None,
            (Some(exec), None) if certificate.is_none() => {
                Some(Box::new(Plugin::read(exec, cluster, options, environment)?))
            }
            (None, Some(provider)) => Some(Box::new(Oidc::read(provider, environment)?)),
            _ => None,
        };
        let (token, token_file) = (self.token.clone(), self.token_file.clone());
        let stored = Stored { token, token_file, login: login.or(url_login), certificate };
        Credentials::new(stored, provider).map_err(|reason| self.error(reason))
    }
}
