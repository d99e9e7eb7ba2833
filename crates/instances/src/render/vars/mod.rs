//! A definition's `vars`, for its containers and for the templates of its files.

mod select;
mod sources;

use serde_json::{Value, json};

use super::object::Copied;
use super::references;
use super::scope::{Member, Scope};
use super::variables::{self, Vars};
use crate::document::Field;
use crate::json::{items, text};
use crate::problem::Findings;
use sources::Found;

struct Variable<'d> {
    name: String,
    value: Found,
    declaration: Field<'d>,
}

impl Variable<'_> {
    fn text(&self) -> Option<&str> {
        match &self.value {
            Found::Text(text) | Found::Membership(text) => Some(text),
            Found::Reference(_) => None,
        }
    }
}

pub(crate) fn of(member: &Member<'_>, scope: &Scope<'_, '_>, findings: &mut Findings) -> Vars {
    let component = &member.component;
    let declarations = component.definition.get("vars").items();
    let mut refuse = |declaration: &Field<'_>, why: String| {
        let (name, component) = (declaration.name(), component.settings.name());
        let message = format!("the variable {name} of the component {component:?} has no value: {why}");
        findings.refuse(declaration.get("name").problem(message).with_hint("you can set it in the component's env"));
    };

    let (mut all, mut is_complete) = (Vec::new(), true);
    for declaration in &declarations {
        let stand_in = |why| component.setting_of(declaration.name()).map(|it| as_written(&it)).ok_or(why);
        match values_of(declaration, member, scope).or_else(|why| Ok(vec![(declaration.name().into(), stand_in(why)?)]))
        {
            Ok(values) => {
                all.extend(values.into_iter().map(|(name, value)| Variable {
                    name,
                    value,
                    declaration: declaration.clone(),
                }));
            }
            Err(why) => {
                is_complete = false;
                refuse(declaration, why);
            }
        }
    }
    // After a failure, an expression would only fail for want of that variable.
    for declaration in declarations.iter().filter(|it| is_complete && !it.get("expression").text().is_empty()) {
        if let Err(why) = evaluate(declaration, &mut all, scope)
            && component.setting_of(declaration.name()).is_none()
        {
            refuse(declaration, format!("its expression fails: {why}"));
        }
    }

    let is_unset = |name: &&str| all.iter().all(|it| it.name != *name) && component.setting_of(name).is_none();
    let unset: Vec<_> = declarations.iter().map(Field::name).filter(is_unset).collect();
    if !unset.is_empty() {
        let message = format!("these optional variables have no value, and are not set: {}", unset.join(", "));
        findings.warn(component.definition.get("vars").problem(message).about_key());
    }
    deliver(&all, member, scope)
}

fn as_written(variable: &Value) -> Found {
    match &variable["valueFrom"] {
        Value::Null => Found::Text(text(&variable["value"]).into()),
        source => Found::Reference(source.clone()),
    }
}

fn values_of(declaration: &Field<'_>, own: &Member<'_>, scope: &Scope<'_, '_>) -> Result<Vec<(String, Found)>, String> {
    let name = declaration.name();
    let fallback = declaration.get("value").text();
    let value = match declaration.get("valueFrom").entries().first() {
        None => Found::Text(fallback.into()),
        Some(("secretKeyRef", _)) => as_written(declaration.value),
        Some(("configMapKeyRef", selector)) => {
            let config_map = scope.catalog.config_map(selector.name(), scope.namespace.peek());
            let given = config_map.and_then(|it| it.value["data"][selector.get("key").text()].as_str());
            given.map_or_else(|| as_written(declaration.value), |text| Found::Text(text.into()))
        }
        // Off the host's network, a container listens on the port that the definition gives.
        Some(("hostNetworkVarRef", _)) if !fallback.is_empty() => Found::Text(fallback.into()),
        Some((kind, selector)) => return select::resolve(name, (*kind, selector), own, scope),
    };
    Ok(vec![(name.into(), value)])
}

/// Replaces a variable by its expression, which sees all others. A value that only the kubelet has stays as it is.
fn evaluate<'d>(declaration: &Field<'d>, all: &mut Vec<Variable<'d>>, scope: &Scope<'_, '_>) -> Result<(), String> {
    let (name, expression) = (declaration.name(), declaration.get("expression").text());
    let position = all.iter().position(|it| it.name == name);
    if position.is_some_and(|position| all[position].text().is_none()) {
        return Ok(());
    }
    let key = |variable: &Variable<'_>| variable.name.replace('-', "_");
    let data: Value = all.iter().filter_map(|it| Some((key(it), it.text()?))).collect();
    let text = scope.fill(expression, &data)?;
    let follows_members =
        all.iter().any(|it| matches!(it.value, Found::Membership(_)) && expression.contains(&key(it)));
    let value = if follows_members { Found::Membership(text) } else { Found::Text(text) };
    match position {
        Some(position) => all[position].value = value,
        None => all.push(Variable { name: name.into(), value, declaration: declaration.clone() }),
    }
    Ok(())
}

/// Decides how each variable reaches the containers.
fn deliver(all: &[Variable<'_>], member: &Member<'_>, scope: &Scope<'_, '_>) -> Vars {
    let component = &member.component;
    let runtime = &component.definition.value["runtime"];
    let containers = ["containers", "initContainers"].iter().flat_map(|kind| items(&runtime[kind]));
    let own_env: Vec<_> = containers.flat_map(|container| items(&container["env"])).collect();

    let mut vars = Vars::default();
    for (position, variable) in all.iter().enumerate() {
        let Variable { name, value, declaration } = variable;
        let whole = variable.text().map(|text| expand(text, all));
        vars.for_templates.extend(whole.as_ref().map(|text| (name.clone(), text.replace("$$(", "$("))));
        let entry = |value| Copied { value, origin: declaration.origin.clone() };
        if variables::is_plain(declaration) {
            let mut written = declaration.value.clone();
            if let Value::Object(fields) = &mut written {
                fields.remove("expression");
            }
            // The kubelet expands only what comes earlier.
            if let Some(Value::String(text)) = written.get_mut("value") {
                let is_plain = |it: &&Variable<'_>| variables::is_plain(&it.declaration);
                *text = expand(text, all[position + 1..].iter().filter(is_plain));
            }
            vars.plain.push(entry(written));
            continue;
        }

        let setting = component.setting_of(name);
        let refers = |other: &Value| references::names(text(&other["value"])).any(|it| it == name);
        let is_extended = own_env.iter().copied().chain(&setting).any(|it| it["name"] == *name && refers(it));
        let mut declared = own_env.iter().copied().chain(items(&component.definition.value["vars"]));
        let is_read = declared.any(|it| refers(it) && component.setting_of(text(&it["name"])).is_none());
        let is_the_systems = match name.as_str() {
            "KB_NAMESPACE" => whole.as_deref() == Some(scope.namespace.peek()),
            "KB_CLUSTER_NAME" => whole.as_deref() == Some(component.cluster_name()),
            "KB_COMP_NAME" => whole.as_deref() == Some(component.settings.name()),
            "KB_CLUSTER_COMP_NAME" => whole == Some(component.full_name()),
            _ => false,
        };
        match (value, whole) {
            _ if is_the_systems || (setting.is_some() && !is_read && !is_extended) => {}
            (Found::Reference(source), _) => vars.derived.push(entry(json!({"name": name, "valueFrom": source}))),
            (Found::Membership(_), Some(text)) if !text.contains("$(") => {
                vars.membership.insert(name.clone(), text);
            }
            (_, text) => vars.derived.push(entry(json!({"name": name, "value": text}))),
        }
    }
    // References first, since a text may hold `$(PASSWORD)`.
    vars.derived.sort_by_key(|entry| entry.value["valueFrom"].is_null());
    vars
}

/// Replaces each `$(NAME)` of a known variable, and leaves the others and each `$$(NAME)` to the kubelet.
fn expand<'v, 'd: 'v>(text: &str, known: impl IntoIterator<Item = &'v Variable<'d>> + Clone) -> String {
    references::expand(text, |name| known.clone().into_iter().find(|it| it.name == name).and_then(Variable::text))
}
