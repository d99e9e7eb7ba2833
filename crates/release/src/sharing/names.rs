//! Names and marks that follow from other things.

use aws_lc_rs::digest::{Context, SHA256};

/// In hexadecimal digits. Each part's length counts, so that no two lists of parts run together.
pub(super) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.as_ref().len() as u64).to_be_bytes());
        context.update(part.as_ref());
    }
    context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A chart's name as part of an object's.
pub(super) fn label(chart: &str) -> String {
    let plain = chart.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '-' });
    match plain.take(40).collect::<String>().trim_matches('-') {
        "" => "chart".into(),
        label => label.into(),
    }
}
