//! Which instances a component has. A StatefulSet's ordinals have no gaps, which limits what can be asked for.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::document::Field;
use crate::problem::Findings;
use crate::stateful_set::MOST_REPLICAS;

/// The instances of one template, or of the default Pod.
pub(crate) struct Group<'d> {
    /// That of its StatefulSet.
    pub(crate) name: String,
    pub(crate) template: Option<Field<'d>>,
    pub(crate) ordinals: Range<u64>,
}

/// The default's group, then each template's. Some may be empty.
pub(crate) fn groups<'d>(
    prefix: &str,
    component: &Field<'d>,
    replicas: &Field<'d>,
    findings: &mut Findings,
) -> Vec<Group<'d>> {
    let count = |field: &Field<'_>| field.value.as_u64().unwrap_or(1);
    let templates = component.get("instances").items();
    let (total, claimed) = (count(replicas), templates.iter().map(|it| count(&it.get("replicas"))).sum::<u64>());
    if total > MOST_REPLICAS {
        findings.refuse(replicas.problem(format!("{total} replicas are more than the limit of {MOST_REPLICAS}")));
        return Vec::new();
    }
    let Some(rest) = total.checked_sub(claimed) else {
        let message = format!(
            "too many replicas: the templates of the component {:?} have {claimed}, and the component only {total}",
            component.name()
        );
        let hint = "the component's replicas include those of its templates, and a template has 1 unless it says";
        findings.refuse(replicas.problem(message).with_hint(hint));
        return Vec::new();
    };

    let offline = component.get("offlineInstances");
    let of_template = |it: Field<'d>| (format!("{prefix}-{}", it.name()), count(&it.get("replicas")), Some(it));
    let shares = [(prefix.to_owned(), rest, None)].into_iter().chain(templates.into_iter().map(of_template));
    let group = |(name, replicas, template): (String, u64, Option<Field<'d>>)| {
        let chosen = Some(template.as_ref().unwrap_or(component).get("ordinals")).filter(|it| !it.entries().is_empty());
        let ordinals = ordinals(&name, replicas, chosen.as_ref(), &offline, findings);
        Group { name, template, ordinals }
    };
    shares.map(group).collect()
}

fn ordinals(
    name: &str,
    replicas: u64,
    chosen: Option<&Field<'_>>,
    offline: &Field<'_>,
    findings: &mut Findings,
) -> Range<u64> {
    let ordinal_in = |pod: &Field<'_>| pod.text().strip_prefix(name)?.strip_prefix('-')?.parse::<u64>().ok();
    let skipped: BTreeSet<u64> = offline.items().iter().filter_map(ordinal_in).collect();
    let online = |ordinal: &u64| !skipped.contains(ordinal);
    let taken: Vec<u64> = match chosen {
        Some(chosen) => listed(chosen).into_iter().filter(online).collect(),
        None => (0..).filter(online).take(replicas as usize).collect(),
    };
    let cause = chosen.unwrap_or(offline);
    let start = taken.first().copied().unwrap_or(0);
    if taken.len() as u64 != replicas {
        findings.refuse(cause.problem(format!("{name} has {replicas} replicas, and not as many ordinals")).about_key());
    } else if let Some((gap, _)) = (start..).zip(&taken).find(|(expected, ordinal)| expected != *ordinal) {
        let message = format!("{} leaves out {name}-{gap}, and a StatefulSet cannot have a gap", cause.key());
        let hint = "only the lowest and the highest instances of a template can be left out";
        findings.refuse(cause.problem(message).about_key().with_hint(hint));
    }
    start..start + replicas
}

/// The ordinals that v1's `ordinals` lists, or enough of them to be too many.
fn listed(chosen: &Field<'_>) -> BTreeSet<u64> {
    let number = |field: Field<'_>| field.value.as_u64().unwrap_or(0);
    let ranges =
        chosen.get("ranges").items().into_iter().flat_map(|it| number(it.get("start"))..=number(it.get("end")));
    chosen.get("discrete").items().into_iter().map(number).chain(ranges).take(2 * MOST_REPLICAS as usize).collect()
}
