//! `sortOptions`.

use std::collections::HashMap;

use crate::error::Result;
use crate::object::Object;
use crate::options::Order;
use crate::setting::Setting;
use crate::specs::{FIRST_KINDS, LAST_KINDS, sort_text};

pub(crate) fn sort(objects: &mut [Object], options: Setting<'_>, default: Order) -> Result<()> {
    let lists = options.with_fields("order legacySortOptions")?.field("legacySortOptions");
    let (first, last) = match (options.text_of("order")?, lists.with_fields("orderFirst orderLast")?.is_set()) {
        _ if !options.is_set() && default == Order::Input => return Ok(()),
        ("fifo", false) => return Ok(()),
        ("fifo", true) => return Err(lists.fault("legacySortOptions need `order: legacy`")),
        ("legacy", true) => (lists.field("orderFirst").texts()?, lists.field("orderLast").texts()?),
        (order, _) if order == "legacy" || !options.is_set() => {
            (FIRST_KINDS.split(' ').collect(), LAST_KINDS.split(' ').collect())
        }
        _ => return Err(options.field("order").fault("order: expected legacy or fifo")),
    };
    let ranks: HashMap<&str, isize> =
        first.iter().copied().zip(-(first.len() as isize)..).chain(last.into_iter().zip(1..)).collect();
    objects.sort_by_cached_key(|object| {
        let ((group, version), kind) = (object.group_and_version(), object.id.kind.as_str());
        let api = if (group, kind) == ("", "Namespace") && ranks.contains_key(kind) {
            String::new()
        } else {
            sort_text(group, version, kind)
        };
        let namespace = Some(object.namespace()).filter(|namespace| !namespace.is_empty()).unwrap_or("~X");
        (ranks.get(kind).copied().unwrap_or(0), api, format!("{namespace}|{}", object.id.name))
    });
    Ok(())
}
