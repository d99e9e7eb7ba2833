//! Which proxy, if any, the environment asks for.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::{Address, Error, ErrorKind};

/// The values of `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
#[derive(Clone, Default)]
pub struct Proxies {
    https: Option<String>,
    http: Option<String>,
    exempt: String,
}

impl Proxies {
    /// The variables of this process.
    pub fn from_environment() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// The variables that `lookup` gives. Each may also be spelt in lower case.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let filled = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let variable = |name: &str| filled(name).or_else(|| filled(&name.to_ascii_lowercase()));
        Self {
            https: variable("HTTPS_PROXY"),
            http: variable("HTTP_PROXY"),
            exempt: variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase(),
        }
    }

    /// The proxy for a server, by Go's rules. Loopback is always reached directly.
    pub fn choose(&self, server: &Address) -> Result<Option<Address>, Error> {
        let Some((name, url)) = self.for_server(server.is_https(), server.host(), server.port()) else {
            return Ok(None);
        };
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        Address::parse_proxy(&url).map(Some).map_err(|cause| {
            Error::new(ErrorKind::ProxyVariable, format!("{name} is not a usable URL: {cause}")).caused_by(cause)
        })
    }

    /// The name and value of the variable that applies to a server, whose host is in lower case.
    fn for_server(&self, is_https: bool, host: &str, port: u16) -> Option<(&'static str, &str)> {
        let (name, url) = if is_https { ("HTTPS_PROXY", &self.https) } else { ("HTTP_PROXY", &self.http) };
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
        let is_exempt = host == "localhost"
            || ip.is_some_and(|ip| ip.is_loopback())
            || self.exempt.split(',').any(|entry| covers(entry.trim(), (host, port), ip));
        if is_exempt { None } else { Some((name, url.as_deref()?)) }
    }
}

fn covers(entry: &str, (target, target_port): (&str, u16), ip: Option<IpAddr>) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip.is_some_and(|ip| network.contains(&ip));
    }
    let host = match entry.rsplit_once(':') {
        Some((host, port)) if entry.parse::<IpAddr>().is_err() && !entry.ends_with(']') => {
            if port.parse() != Ok(target_port) {
                return false;
            }
            host
        }
        _ => entry,
    };
    if ip.is_some() {
        return host.trim_matches(['[', ']']).parse().ok() == ip;
    }
    match host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
        Some(parent) => target.ends_with(&format!(".{parent}")),
        None => !host.is_empty() && (target == host || target.ends_with(&format!(".{host}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(variables: &[(&str, &str)], url: &str) -> Result<Option<String>, String> {
        let lookup = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let proxy = Proxies::from_variables(lookup).choose(&Address::parse(url).unwrap());
        Ok(proxy.map_err(|error| error.to_string())?.map(|proxy| proxy.host_and_port()))
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        let variables = [("HTTPS_PROXY", ""), ("https_proxy", "one.test:3128"), ("HTTP_PROXY", "socks5://two.test")];
        assert_eq!(choose(&variables, "https://api.test").unwrap().unwrap(), "one.test:3128");
        assert_eq!(choose(&variables, "http://api.test").unwrap().unwrap(), "two.test:1080");
        assert_eq!(choose(&variables[..2], "http://api.test"), Ok(None));
        assert!(choose(&[("HTTPS_PROXY", "ftp://x.test")], "https://api.test").unwrap_err().contains("HTTPS_PROXY"));
    }

    #[test]
    fn no_proxy_follows_the_rules_of_go() {
        for (list, host, is_direct) in [
            ("", "localhost", true),
            ("", "127.0.0.2", true),
            ("", "[::1]", true),
            (",", "api.test", false),
            ("*", "api.test", true),
            ("other, API.test,", "api.test", true),
            ("api.test", "eu.api.test", true),
            ("api.test", "myapi.test", false),
            (".api.test", "api.test", false),
            ("*.api.test", "eu.api.test", true),
            ("api.test:443", "api.test", true),
            ("api.test:6443", "api.test", false),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.0/24", "192.0.3.7", false),
            ("192.0.2.7:443", "192.0.2.7", true),
            ("2.7", "192.0.2.7", false),
            ("2001:db8::1", "[2001:db8::1]", true),
            ("[2001:db8::1]:443", "[2001:db8::1]", true),
        ] {
            let variables =
                Proxies::from_variables(|name| Some(if name == "NO_PROXY" { list } else { "proxy.test" }.into()));
            assert_eq!(variables.for_server(true, host, 443).is_none(), is_direct, "{host} with NO_PROXY={list}");
        }
    }
}
