use rk_template::{Constraint, Version};

pub(crate) fn is_valid(version: &str) -> bool {
    version.parse::<Version>().is_ok()
}

/// False too if either is malformed.
pub(crate) fn satisfies(version: &str, range: &str) -> bool {
    matches!((range.parse::<Constraint>(), version.parse()), (Ok(range), Ok(version)) if range.matches(&version))
}
