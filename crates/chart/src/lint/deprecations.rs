//! The built-in kinds that Kubernetes 1.36 marks as deprecated.

/// Each line has an API version, a kind, the minor versions that deprecate and remove it, and perhaps its successor.
const TABLE: &str = include_str!("deprecations.txt");

/// `release` is the cluster's major and minor version.
pub(super) fn problem(api_version: &str, kind: &str, release: (u64, u64)) -> Option<String> {
    let mut row = TABLE
        .lines()
        .map(|line| line.split(' '))
        .find_map(|mut row| (row.next() == Some(api_version) && row.next() == Some(kind)).then_some(row))?;
    let (deprecated, removed) = (row.next()?.parse().ok()?, row.next()?);
    let advice = row.next().map(|successor| format!("; use {successor} {kind}")).unwrap_or_default();
    (release >= (1, deprecated)).then(|| {
        format!("{api_version} {kind} is deprecated in v1.{deprecated}+, unavailable in v1.{removed}+{advice}")
    })
}
