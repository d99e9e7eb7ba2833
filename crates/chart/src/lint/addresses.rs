//! Whether the addresses in `Chart.yaml` have the right shape.

/// It has a scheme, as a source and an icon must.
pub(super) fn is_absolute_url(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it));
    let has_sound_host = rest.strip_prefix("//").is_none_or(|rest| host(rest).is_some_and(|host| !host.contains(' ')));
    is_scheme && has_sound_host && !text.contains(|it: char| it.is_ascii_control())
}

/// A maintainer's page may do without a scheme, but then needs a dot.
pub(super) fn is_web_address(text: &str) -> bool {
    let (has_scheme, rest) = match text.split_once("://") {
        Some(("http" | "https" | "ftp" | "tcp" | "udp" | "ws" | "wss", rest)) => (true, rest),
        Some(_) => return false,
        None => (false, text),
    };
    let is_host = |host: &str| (host.starts_with('[') || is_domain(host)) && (has_scheme || text.contains(['.', ':']));
    !text.contains(char::is_whitespace) && host(rest).is_some_and(is_host)
}

pub(super) fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| {
        !atom.is_empty() && atom.chars().all(|it| it.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(it))
    };
    let is_quoted = local.len() > 1 && local.starts_with('"') && local.ends_with('"');
    let top = domain.trim_end_matches('.').rsplit_once('.').map(|(_, top)| top);
    (is_quoted || local.split('.').all(is_atom))
        && is_domain(domain)
        && top.is_some_and(|top| top.starts_with(char::is_alphabetic) && top.ends_with(char::is_alphabetic))
}

/// The host in what follows `//`, unless its port is not a number.
fn host(rest: &str) -> Option<&str> {
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => {
            port.bytes().all(|byte| byte.is_ascii_digit()).then_some(host)
        }
        _ => Some(authority),
    }
}

fn is_domain(text: &str) -> bool {
    text.strip_suffix('.').unwrap_or(text).split('.').all(|label| {
        label.starts_with(char::is_alphanumeric)
            && label.ends_with(char::is_alphanumeric)
            && label.chars().all(|it| it.is_alphanumeric() || "-_".contains(it))
    })
}
