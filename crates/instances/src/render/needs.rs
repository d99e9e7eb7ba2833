//! What a database cannot work without, and only KubeBlocks' operator can do. Pods that lack it would start all the
//! same, and then serve as separate databases, or take writes on a replica.

use super::component::Component;
use crate::document::Field;
use crate::problem::Findings;

const ACTIONS: [(&str, &str); 3] = [
    ("postProvision", "sets the database up after its first start"),
    ("memberJoin", "adds a new member to the others"),
    ("dataLoad", "gives a new member its data"),
];

pub(crate) fn check(component: &Component<'_>, findings: &mut Findings) {
    let Component { definition, settings, cluster, .. } = component;
    let name = settings.name();
    let mut refuse = |field: &Field<'_>, need: &str| {
        let problem = field.problem(format!("the component {name:?} needs KubeBlocks' operator {need}"));
        findings.refuse(problem.about_key().with_hint("if you see to that yourself, take this field out of the input"));
    };

    let actions = definition.get("lifecycleActions");
    for (action, purpose) in ACTIONS.into_iter().filter(|(action, _)| actions.get(action).exists()) {
        refuse(&actions.get(action), &format!("for the action {action}, which {purpose}"));
    }
    let mut later = component.accounts();
    later.retain(|account| account.value["initAccount"] != true);
    if actions.get("accountProvision").exists() && !later.is_empty() {
        let names = later.iter().map(Field::name).collect::<Vec<_>>().join(", ");
        refuse(&actions.get("accountProvision"), &format!("for the action accountProvision, which creates {names}"));
    }
    for service in definition.get("services").items().iter().filter(|it| component.has_service(it)) {
        let role = service.get("roleSelector");
        if !role.text().is_empty() {
            refuse(&role, &format!("for the roleSelector of its Service {:?}", service.name()));
        }
    }
    for outside in definition.get("serviceRefDeclarations").items() {
        let stands_in = |variable: &Field<'_>| {
            variable.at(&["valueFrom", "serviceRefVarRef"]).name() == outside.name()
                && component.setting_of(variable.name()).is_some()
        };
        if outside.value["optional"] != true && !definition.get("vars").items().iter().any(stands_in) {
            refuse(&outside.get("name"), &format!("for the serviceRef {:?}, a service outside it", outside.name()));
        }
    }
    let runtime = definition.get("runtime");
    if runtime.value.to_string().contains("metadata.labels['kubeblocks.io/role']") {
        refuse(&runtime, "for the label kubeblocks.io/role, which its Pods read");
    }
    let on_host = cluster.at(&["metadata", "annotations", "kubeblocks.io/host-network"]);
    if definition.get("hostNetwork").exists() && on_host.text().split(',').any(|it| it == name) {
        refuse(&on_host, "to be given ports on the host's network");
    }

    if actions.get("memberLeave").exists() {
        let problem = actions.get("memberLeave").problem("the action memberLeave needs KubeBlocks' operator");
        findings
            .warn(problem.about_key().with_hint("take a member out of the database before you remove its instance"));
    }
}
