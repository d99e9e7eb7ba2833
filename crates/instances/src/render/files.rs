//! A definition's `configs` and `scripts`, rendered from the input's ConfigMaps into the component's own.

use aws_lc_rs::digest::{SHA256, digest};
use rk_core::{Remedy, hint};
use serde_json::{Map, Value, json};

use super::object::{Copied, Object};
use super::pod::Pod;
use super::scope::{CLUSTER_DOMAIN, Member, Scope};
use super::variables::Vars;
use crate::document::Field;
use crate::json::{drop_empty, text};
use crate::labels;
use crate::problem::{Findings, Problem};

const READABLE_BY_ALL: u64 = 0o444;

/// The field that names the ConfigMap of a definition's config or script.
pub(crate) fn template_of<'d>(file: &Field<'d>) -> Field<'d> {
    file.get("template").or(file.get("templateRef"))
}

/// Gives `pod` a volume for each, and returns their ConfigMaps.
pub(crate) fn mount(
    pod: &mut Pod,
    member: &Member<'_>,
    vars: &Vars,
    scope: &Scope<'_, '_>,
    findings: &mut Findings,
) -> Vec<Object> {
    let component = &member.component;
    let (configs, choices) = (component.definition.get("configs").items(), component.settings.get("configs").items());
    for choice in choices.iter().filter(|choice| configs.iter().all(|it| it.name() != choice.name())) {
        let message = format!("the config {:?} is not made: the definition declares none of that name", choice.name());
        findings.warn(choice.get("name").problem(message));
    }
    let configs = configs.into_iter().map(|it| (choices.iter().find(|choice| choice.name() == it.name()), it));
    let scripts = component.definition.get("scripts").items().into_iter().map(|it| (None, it));

    let (mut objects, mut watched) = (Vec::new(), Vec::new());
    for (choice, declaration) in configs.chain(scripts) {
        let volume_name = declaration.get("volumeName").text();
        if pod.has_filled_volume(volume_name) {
            continue;
        }
        let file = File { choice: choice.map_or(&Value::Null, |it| it.value), declaration };
        let given = choice.map(|it| it.get("configMap")).filter(|it| !it.name().is_empty());
        let mut source = given.as_ref().map_or_else(|| json!({}), |it| it.value.clone());
        let mut content = Value::Null;
        // A ConfigMap of the user's that is managed outside is no template, and need not be in the input.
        if !(file.is_managed_outside() && given.is_some()) {
            let template = given.map_or_else(|| template_of(&file.declaration), |it| it.get("name"));
            match file.render(&template, &file.data(pod, member, vars, scope), member, scope) {
                Ok(object) => {
                    source["name"] = object.name().into();
                    content = json!([object.value["data"], object.value["binaryData"]]);
                    objects.push(object);
                }
                Err(problem) => findings.refuse(*problem),
            }
        }
        if file.restarts_on_change() && !(content.is_null() && file.choice["configHash"].is_null()) {
            watched.push(json!([content, file.choice["configHash"]]));
        }
        let mode = source["defaultMode"].as_u64().or(file.declaration.value["defaultMode"].as_u64());
        source["defaultMode"] = mode.unwrap_or(READABLE_BY_ALL).into();
        if !volume_name.is_empty() {
            let value = json!({"name": volume_name, "configMap": source});
            pod.set_volume(&Copied { value, origin: file.declaration.origin });
        }
    }
    if !watched.is_empty() {
        let sum = digest(&SHA256, Value::from(watched).to_string().as_bytes());
        let value: String = sum.as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        pod.annotate(labels::FILES, Copied { value: value.into(), origin: component.definition.get("configs").origin });
    }
    objects
}

/// One config or script, with what the component says about it.
struct File<'d> {
    declaration: Field<'d>,
    choice: &'d Value,
}

impl File<'_> {
    fn is_managed_outside(&self) -> bool {
        self.choice["externalManaged"].as_bool().unwrap_or(self.declaration.value["externalManaged"] == true)
    }

    /// Where the operator would have the database reload a file, only a restart can bring it in.
    fn restarts_on_change(&self) -> bool {
        let stated = self.choice["restart"].as_bool().or(self.declaration.value["restartOnFileChange"].as_bool());
        stated.unwrap_or(self.is_managed_outside() || self.declaration.get("reconfigure").exists())
    }

    fn render(
        &self,
        template: &Field<'_>,
        data: &Value,
        member: &Member<'_>,
        scope: &Scope<'_, '_>,
    ) -> Result<Object, Box<Problem>> {
        let (component, name) = (&member.component, self.declaration.name());
        let namespace = self.declaration.value["namespace"].as_str().unwrap_or(scope.namespace.peek());
        let Some(source) = scope.catalog.config_map(template.text(), namespace) else {
            let message = match template.text() {
                "" => format!("the files {name:?} have no template"),
                wanted => format!("the ConfigMap {wanted:?}, which has the files {name:?}, is missing from the input"),
            };
            let volume = self.declaration.get("volumeName").text();
            let instead = format!(", or give the component a volume {volume:?} that has the files");
            return Err(template.problem(message).with_hint(hint!["pass it with ", Remedy::MoreInput, instead]).into());
        };

        let mut files = Map::new();
        for (key, field) in source.get("data").entries() {
            let filled = match field.value {
                Value::String(_) | Value::Null => scope.fill(field.text(), data),
                _ => Err("it must be a string".into()),
            };
            let failure = |why| {
                let component = component.settings.name();
                field.problem(format!("the file {key} cannot be rendered for the component {component:?}: {why}"))
            };
            files.insert(key.into(), filled.map_err(|why| Box::new(failure(why).about_key()))?.into());
        }
        let mut content = json!({"data": files, "binaryData": source.value["binaryData"]});
        drop_empty(&mut content, &["data", "binaryData"]);
        Ok(component.object("v1", "ConfigMap", name, content, self.declaration.get("name").origin))
    }

    /// What its templates see.
    fn data(&self, pod: &Pod, member: &Member<'_>, vars: &Vars, scope: &Scope<'_, '_>) -> Value {
        let mut data = json!({});
        if self.is_managed_outside() {
            // KubeBlocks renders these in its controller for parameters, which also shows them the Cluster and the Pod.
            let resolved = |it: &Member<'_>| {
                labels::merged(it.component.settings.value, &json!({"componentDef": it.component.definition_name()}))
            };
            data = json!({"cluster": member.component.cluster.value, "clusterDomain": CLUSTER_DOMAIN});
            data["cluster"]["spec"]["componentSpecs"] = scope.members.iter().map(resolved).collect();
            data["podSpec"] = pod.clone().finish(&mut Findings::default()).0["spec"].take();
            let claims: Vec<_> = pod.claims.iter().map(|claim| &claim.value).collect();
            data["component"] = json!({"name": member.component.settings.name(), "volumeClaimTemplates": claims});
        }
        for variable in self.declaration.get("variables").items().iter().filter(|it| it.get("defaultValue").exists()) {
            data[variable.name()] = text(&variable.value["defaultValue"]).into();
        }
        labels::merged(&labels::merged(&data, &json!(vars.for_templates)), &self.choice["variables"])
    }
}
