//! Which proxy, if any, the environment asks for.

use std::net::IpAddr;

use ipnet::IpNet;

/// The values of `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
#[derive(Clone, Default)]
pub struct ProxyVariables {
    https: Option<String>,
    http: Option<String>,
    exempt: String,
}

impl ProxyVariables {
    /// Each may also be spelt in lower case.
    pub fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let filled = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let variable = |name: &str| filled(name).or_else(|| filled(&name.to_ascii_lowercase()));
        Self {
            https: variable("HTTPS_PROXY"),
            http: variable("HTTP_PROXY"),
            exempt: variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase(),
        }
    }

    /// The name and value of the variable that applies to a server, whose host is in lower case.
    pub fn for_server(&self, is_https: bool, host: &str, port: u16) -> Option<(&'static str, &str)> {
        let (name, url) = if is_https { ("HTTPS_PROXY", &self.https) } else { ("HTTP_PROXY", &self.http) };
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|ip| ip.to_canonical());
        let is_exempt = host == "localhost"
            || ip.is_some_and(|ip| ip.is_loopback())
            || self.exempt.split(',').any(|entry| covers(entry.trim(), (host, port), ip));
        Some((name, url.as_deref().filter(|_| !is_exempt)?))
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
                ProxyVariables::read(|name| Some(if name == "NO_PROXY" { list } else { "proxy.test" }.into()));
            assert_eq!(variables.for_server(true, host, 443).is_none(), is_direct, "{host} with NO_PROXY={list}");
        }
    }
}
