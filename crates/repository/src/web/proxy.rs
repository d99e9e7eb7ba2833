//! Proxies, by Helm's rules. ureq itself tunnels HTTPS; forwarding plain HTTP, and SOCKS5, are here.

use std::io::{self, Read, Write};
use std::net::IpAddr;

use rk_net::ProxyVariables;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport, TransportAdapter};
use ureq::{Agent, Proxy, ProxyProtocol};
use url::Url;

use crate::{Error, ErrorKind, Result};

/// The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` name for a URL.
pub(super) fn choose(url: &Url, lookup: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let (variables, port) = (ProxyVariables::read(lookup), url.port_or_known_default().unwrap_or_default());
    let Some((name, text)) = variables.for_server(url.scheme() == "https", url.host_str().unwrap_or_default(), port)
    else {
        return Ok(None);
    };
    let proxy = Proxy::new(&text.replacen("socks5://", "socks5h://", 1)).ok();
    let proxy = proxy.filter(|it| !matches!(it.protocol(), ProxyProtocol::Socks4 | ProxyProtocol::Socks4A));
    proxy.map(Some).ok_or_else(|| Error::new(ErrorKind::Settings, format!("{name} is no http, https or socks5 URL")))
}

#[derive(Debug)]
pub(super) struct Detour;

impl Connector for Detour {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Self::Out>, ureq::Error> {
        let is_socks = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Socks5 | ProxyProtocol::Socks5h);
        let Some(proxy) = details.config.proxy().filter(|proxy| is_socks(proxy) || !details.needs_tls()) else {
            return Ok(None);
        };
        let scheme = if proxy.protocol() == ProxyProtocol::Https { "https" } else { "http" };
        let uri = format!("{scheme}://{}:{}/", proxy.host(), proxy.port()).parse();
        let uri = uri.map_err(|_| ureq::Error::InvalidProxyUrl)?;
        let config = Agent::config_builder().proxy(None).build();
        let connection = (details.run_connector)(&ConnectionDetails {
            uri: &uri,
            addrs: details.resolver.resolve(&uri, &config, details.timeout)?,
            config: &config,
            current_time: details.current_time.clone(),
            run_connector: details.run_connector.clone(),
            register_shutdown: details.register_shutdown.clone(),
            ..*details
        })?;
        let mut stream = TransportAdapter::new(connection, details.current_time.clone());
        stream.set_timeout(details.timeout);
        let login = proxy.username().map(|username| (username, proxy.password().unwrap_or_default()));
        if is_socks(proxy) {
            let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
            socks5(&mut stream, details.uri.host().unwrap_or_default().trim_matches(['[', ']']), port, login)?;
            return Ok(Some(stream.into_inner()));
        }
        let origin = format!("http://{}", details.uri.authority().map_or("", |authority| authority.as_str()));
        let login = login.map(|(name, password)| format!("Proxy-Authorization: {}\r\n", super::basic(name, password)));
        Ok(Some(Box::new(Forwarded { stream, origin, login: login.unwrap_or_default(), is_between_requests: true })))
    }
}

/// RFC 1928 and 1929. The proxy resolves the name.
fn socks5(stream: &mut TransportAdapter, host: &str, port: u16, login: Option<(&str, &str)>) -> io::Result<()> {
    let refused = |what: &str| Err(io::Error::other(format!("SOCKS5 {what}")));
    let sized =
        |text: &str| io::Result::Ok([&[u8::try_from(text.len()).map_err(io::Error::other)?], text.as_bytes()].concat());
    let mut ask = |question: &[u8], length: usize| {
        let mut answer = vec![0; length];
        stream.write_all(question).and_then(|()| stream.read_exact(&mut answer)).map(|()| answer)
    };
    match (&ask(if login.is_some() { &[5, 2, 0, 2] } else { &[5, 1, 0] }, 2)?[..], login) {
        ([5, 0], _) => {}
        ([5, 2], Some((name, password))) if ask(&[vec![1], sized(name)?, sized(password)?].concat(), 2)?[1] == 0 => {}
        _ => return refused("did not take the login, or the lack of one"),
    }
    let target = match host.parse() {
        Ok(IpAddr::V4(ip)) => [&[1], &ip.octets()[..]].concat(),
        Ok(IpAddr::V6(ip)) => [&[4], &ip.octets()[..]].concat(),
        Err(_) => [vec![3], sized(host)?].concat(),
    };
    // The answer ends in an address and a port, of which these five bytes hold the first byte.
    let rest = match ask(&[&[5, 1, 0], &target[..], &port.to_be_bytes()].concat(), 5)?[..] {
        [5, 0, _, 1, _] => 5,
        [5, 0, _, 4, _] => 17,
        [5, 0, _, 3, length] => usize::from(length) + 2,
        _ => return refused("did not connect"),
    };
    ask(&[], rest).map(drop)
}

/// A connection to a proxy, on which each request names its whole URL.
struct Forwarded {
    stream: TransportAdapter,
    origin: String,
    /// A whole header line, or nothing.
    login: String,
    is_between_requests: bool,
}

impl Transport for Forwarded {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.stream.get_mut().buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        if !std::mem::take(&mut self.is_between_requests) {
            return self.stream.get_mut().transmit_output(amount, timeout);
        }
        let head = String::from_utf8_lossy(&self.buffers().output()[..amount]).into_owned();
        let head = head.replacen(' ', &format!(" {}", self.origin), 1).replacen('\n', &format!("\n{}", self.login), 1);
        self.stream.set_timeout(timeout);
        Ok(self.stream.write_all(head.as_bytes())?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.is_between_requests = true;
        self.stream.get_mut().await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.stream.get_mut().is_open()
    }
}

impl std::fmt::Debug for Forwarded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Forwarded").field("origin", &self.origin).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(url: &str, no_proxy: &str) -> Option<String> {
        let lookup = |name: &str| match name {
            "https_proxy" => Some("secure.test:3128".to_owned()),
            "HTTP_PROXY" => Some("socks5://plain.test".to_owned()),
            "NO_PROXY" => Some(no_proxy.to_owned()),
            _ => None,
        };
        choose(&url.parse().unwrap(), lookup).unwrap().map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn each_scheme_has_its_proxy_unless_the_host_is_exempt() {
        assert_eq!(proxy_for("https://charts.test", "").unwrap(), "secure.test");
        assert_eq!(proxy_for("http://charts.test", "").unwrap(), "plain.test");
        assert_eq!(proxy_for("https://[2001:db8::1]", "[2001:db8::1]:443"), None);
        assert_eq!(proxy_for("https://charts.test", "*"), None);
    }
}
