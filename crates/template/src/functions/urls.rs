//! URLs as Go's `net/url` reads and writes them, which is without the normalising that a browser does.

use std::net::Ipv6Addr;

use bstr::ByteSlice;
use rk_core::MASK;

use super::escape::percent_encode;
use super::nil_dereference;
use crate::render::Functions;
use crate::text::lossy;
use crate::{Error, Map, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("urlParse", url_parse);
    functions.add("urlJoin", url_join);
    functions.add("getHostByName", |_name: &[u8]| "");
}

// What each part leaves unescaped, beside letters, digits and `-_.~`.
const IN_USER: &[u8] = b"$&+,;=";
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

#[derive(Default)]
struct Url {
    scheme: Vec<u8>,
    opaque: Vec<u8>,
    /// Escaped, as it is written.
    user: Vec<u8>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: Vec<u8>,
    fragment: Vec<u8>,
}

fn url_parse(text: &[u8]) -> Result<Map> {
    let url = parse(text).map_err(|reason| Error::new(format!("unable to parse url: {reason}")))?;
    let name = url.host.rsplit_once_str(":").filter(|(_, port)| is_port(port)).map_or(&url.host[..], |(name, _)| name);
    let name = name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).unwrap_or(name).to_vec();
    Ok(Map::from_iter([
        ("fragment", url.fragment),
        ("host", url.host),
        ("hostname", name),
        ("opaque", url.opaque),
        ("path", url.path),
        ("query", url.query),
        ("scheme", url.scheme),
        ("userinfo", url.user),
    ]))
}

fn cut<'a>(text: &'a [u8], separator: &str) -> (&'a [u8], &'a [u8]) {
    text.split_once_str(separator).unwrap_or((text, b""))
}

fn parse(text: &[u8]) -> Result<Url, String> {
    let (before, fragment) = cut(text, "#");
    let url = parse_without_fragment(before).map_err(|reason| format!("parse {MASK}: {reason}"))?;
    let fragment = unescape(fragment).map_err(|reason| format!("parse {MASK}: {reason}"))?;
    Ok(Url { fragment, ..url })
}

fn parse_without_fragment(text: &[u8]) -> Result<Url, String> {
    if text.iter().any(u8::is_ascii_control) {
        return Err("net/url: invalid control character in URL".to_owned());
    }
    let is_scheme = |scheme: &[u8]| {
        scheme.first().is_none_or(u8::is_ascii_alphabetic)
            && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
    };
    let (scheme, rest) = match text.split_once_str(":").filter(|(scheme, _)| is_scheme(scheme)) {
        Some((b"", _)) => return Err("missing protocol scheme".to_owned()),
        found => found.unwrap_or((b"", text)),
    };
    let (mut rest, query) = cut(rest, "?");
    let mut url = Url { scheme: scheme.to_ascii_lowercase(), query: query.to_vec(), ..Url::default() };
    if !scheme.is_empty() && !rest.starts_with(b"/") {
        return Ok(Url { opaque: rest.to_vec(), ..url });
    } else if cut(rest, "/").0.contains(&b':') {
        return Err("first path segment in URL cannot contain colon".to_owned());
    }
    if let Some(after) = rest.strip_prefix(b"//").filter(|after| !scheme.is_empty() || !after.starts_with(b"/")) {
        let authority;
        (authority, rest) = after.split_at(after.find_byte(b'/').unwrap_or(after.len()));
        let (user, host) = authority.rsplit_once_str("@").unwrap_or((b"", authority));
        url.host = parse_host(&url.scheme, host)?;
        url.user = normalize_user(user)?;
    }
    Ok(Url { path: unescape(rest)?, ..url })
}

fn is_port(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn parse_host(scheme: &[u8], host: &[u8]) -> Result<Vec<u8>, String> {
    let (address, port) = match host.rfind_byte(b'[') {
        Some(0) => {
            host.rsplit_once_str("]").map(|(address, port)| (Some(&address[1..]), port)).ok_or("missing ']' in host")?
        }
        Some(_) => return Err("invalid IP-literal".to_owned()),
        // Other schemes, such as those of databases, may list several hosts with their ports.
        None if matches!(scheme, b"http" | b"https") => (None, &host[host.find_byte(b':').unwrap_or(host.len())..]),
        None => (None, &host[host.rfind_byte(b':').unwrap_or(host.len())..]),
    };
    if !port.is_empty() && !port.strip_prefix(b":").is_some_and(is_port) {
        return Err(format!("invalid port {MASK} after host"));
    }
    for (at, &byte) in host.iter().enumerate() {
        let escape = &host[at..host.len().min(at + 3)];
        if byte == b'%' && escape != b"%25" && unescape(escape)?.is_ascii() {
            return Err(format!("invalid URL escape {MASK}"));
        } else if byte.is_ascii() && byte != b'%' && percent_encode(&[byte], IN_HOST).len() > 1 {
            return Err(format!("invalid character {MASK} in host name"));
        }
    }
    if address.is_some_and(|address| lossy(cut(address, "%25").0).parse::<Ipv6Addr>().is_err()) {
        return Err("invalid IP-literal".to_owned());
    }
    unescape(host)
}

fn normalize_user(user: &[u8]) -> Result<Vec<u8>, String> {
    if !user.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(byte)) {
        return Err("net/url: invalid userinfo".to_owned());
    }
    let name_and_password = user.splitn_str(2, ":").map(|part| Ok(percent_encode(&unescape(part)?, IN_USER)));
    Ok(bstr::join(":", name_and_password.collect::<Result<Vec<_>, String>>()?))
}

fn unescape(mut text: &[u8]) -> Result<Vec<u8>, String> {
    let mut out = Vec::with_capacity(text.len());
    while let Some(percent) = text.find_byte(b'%') {
        out.extend_from_slice(&text[..percent]);
        let escape = &text[percent..text.len().min(percent + 3)];
        let digit = |index: usize| escape.get(index).and_then(|&byte| char::from(byte).to_digit(16));
        let (high, low) = digit(1).zip(digit(2)).ok_or_else(|| format!("invalid URL escape {MASK}"))?;
        out.push((high * 16 + low) as u8);
        text = &text[percent + 3..];
    }
    out.extend_from_slice(text);
    Ok(out)
}

fn url_join(parts: &Map) -> Result<Vec<u8>> {
    let part = |key: &str| match parts.get(key) {
        None => Ok(Str::default()),
        Some(Value::String(text)) => Ok(text),
        Some(Value::Nil) => Err(nil_dereference()),
        Some(other) => {
            Err(Error::new(format!("unable to parse {key} key, must be of type string, but {} found", other.kind())))
        }
    };
    let (scheme, host, path, query) = (part("scheme")?, part("host")?, part("path")?, part("query")?);
    let (opaque, fragment, user) = (part("opaque")?, part("fragment")?, part("userinfo")?);
    let user = parse(&[b"proto://", &*user, b"@host"].concat())
        .map_err(|reason| Error::new(format!("unable to parse userinfo in dict: {reason}")))?
        .user;

    let mut out = Vec::new();
    let mut write = |before: &str, part: &[u8], after: &str| {
        if !part.is_empty() {
            out.extend([before.as_bytes(), part, after.as_bytes()].concat());
        }
    };
    write("", &scheme, ":");
    if opaque.is_empty() {
        let has_authority = !host.is_empty() || !user.is_empty() || (!scheme.is_empty() && !path.is_empty());
        write("", if has_authority { b"//" } else { b"" }, "");
        write("", &user, "@");
        write("", &percent_encode(&host, IN_HOST), "");
        let lead = match cut(&path, "/").0 {
            [_, ..] if !host.is_empty() => "/",
            first if !has_authority && first.contains(&b':') => "./",
            _ => "",
        };
        write(lead, &percent_encode(&path, if path == "*" { b"*" } else { IN_PATH }), "");
    }
    write("", &opaque, "");
    write("?", &query, "");
    write("#", &percent_encode(&fragment, IN_FRAGMENT), "");
    Ok(out)
}
