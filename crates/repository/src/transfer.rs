//! One file from a URL: over HTTP, or from the plugin that serves its scheme.

use rk_yaml::Bound;
use url::Url;

use crate::web::{self, Call, Web, address};
use crate::{Access, Client, Error, ErrorKind, Plugin, Result};

impl Client {
    /// The login of `access` goes along, so the caller must have checked that it belongs there.
    pub(crate) fn get(&self, url: &Url, access: &Access, headers: &[(&str, &str)], limit: u64) -> Result<Vec<u8>> {
        if let Some(getter) = self.getter(url)? {
            let failed = |cause: Error| cause.context(format_args!("failed to fetch {}", address::shown(url.as_str())));
            return getter.get(url.as_str(), access, Bound(limit as usize)).map_err(failed);
        }
        let authorization = access.has_login().then(|| web::basic(&access.username, &access.password));
        let call = Call { headers, authorization, limit, ..Call::get(url.clone()) };
        Ok(Web::new(self, access)?.send(&call)?.ok()?.body)
    }

    /// It is `None` for HTTP, for which no plugin is looked for.
    pub(crate) fn getter(&self, url: &Url) -> Result<Option<&Plugin>> {
        if address::is_web(url) {
            return Ok(None);
        }
        let unserved = || {
            let (shown, scheme) = (address::shown(url.as_str()), url.scheme());
            let message = format!("cannot use {shown:?}: could not find protocol handler for: {scheme}");
            Error::new(ErrorKind::UnknownScheme, message)
        };
        self.plugins.getter(url.as_str())?.ok_or_else(unserved).map(Some)
    }
}
