//! Which proxy, if any, the environment asks for. The rules are those of Go programs.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Address;

/// The values of `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
#[derive(Clone, Default)]
pub(crate) struct Proxies {
    https: Option<String>,
    http: Option<String>,
    exempt: String,
}

impl Proxies {
    pub(crate) fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let filled = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let variable = |name: &str| filled(name).or_else(|| filled(&name.to_ascii_lowercase()));
        Self {
            https: variable("HTTPS_PROXY"),
            http: variable("HTTP_PROXY"),
            exempt: variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase(),
        }
    }

    pub(crate) fn choose(&self, target: &Address) -> Result<Option<Address>, String> {
        let (name, url) = if target.is_https() { ("HTTPS_PROXY", &self.https) } else { ("HTTP_PROXY", &self.http) };
        let Some(url) = url.as_ref().filter(|_| !self.is_exempt(target)) else { return Ok(None) };
        let url = if url.contains("://") { url.clone() } else { format!("http://{url}") };
        Self::parse(&url).map(Some).map_err(|reason| format!("{name} is not a usable URL: {reason}"))
    }

    pub(crate) fn parse(url: &str) -> Result<Address, String> {
        Address::parse(url, &["http", "https", "socks5", "socks5h"])
    }

    fn is_exempt(&self, target: &Address) -> bool {
        let ip = target.host.parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
        target.host == "localhost"
            || ip.is_some_and(|ip| ip.is_loopback())
            || self.exempt.split(',').any(|entry| covers(entry.trim(), target, ip))
    }
}

fn covers(entry: &str, target: &Address, ip: Option<IpAddr>) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip.is_some_and(|ip| network.contains(&ip));
    }
    let host = match entry.rsplit_once(':') {
        Some((host, port)) if entry.parse::<IpAddr>().is_err() && !entry.ends_with(']') => {
            if port.parse() != Ok(target.port) {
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
        Some(parent) => target.host.ends_with(&format!(".{parent}")),
        None => !host.is_empty() && (target.host == host || target.host.ends_with(&format!(".{host}"))),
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
            let proxy = choose(&[("HTTPS_PROXY", "proxy.test"), ("NO_PROXY", list)], &format!("https://{host}"));
            assert_eq!(proxy.unwrap().is_none(), is_direct, "{host} with NO_PROXY={list}");
        }
    }
}
