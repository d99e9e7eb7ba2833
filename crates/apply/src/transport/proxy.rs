//! The address of the proxy that the environment asks for.

use rk_net::ProxyVariables;

use super::Address;

#[derive(Clone, Default)]
pub(crate) struct Proxies(ProxyVariables);

impl Proxies {
    pub(crate) fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        Self(ProxyVariables::read(lookup))
    }

    pub(crate) fn choose(&self, target: &Address) -> Result<Option<Address>, String> {
        let Some((name, url)) = self.0.for_server(target.is_https(), &target.host, target.port) else {
            return Ok(None);
        };
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        Self::parse(&url).map(Some).map_err(|reason| format!("{name} is not a usable URL: {reason}"))
    }

    pub(crate) fn parse(url: &str) -> Result<Address, String> {
        Address::parse(url, &["http", "https", "socks5", "socks5h"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(variables: &[(&str, &str)], url: &str) -> Result<Option<String>, String> {
        let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let proxy = Proxies::from_variables(lookup).choose(&Address::parse_web(url).unwrap())?;
        Ok(proxy.map(|proxy| proxy.to_string()))
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        let variables = [("HTTPS_PROXY", ""), ("https_proxy", "one.test:3128"), ("HTTP_PROXY", "socks5://two.test")];
        assert_eq!(choose(&variables, "https://api.test").unwrap().unwrap(), "http://one.test:3128");
        assert_eq!(choose(&variables, "http://api.test").unwrap().unwrap(), "socks5://two.test");
        assert_eq!(choose(&variables[..2], "http://api.test"), Ok(None));
        assert!(choose(&[("HTTPS_PROXY", "ftp://x.test")], "https://api.test").unwrap_err().contains("HTTPS_PROXY"));
    }
}
