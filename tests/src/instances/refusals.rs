//! What the server refuses in a Pod's template is traced to the input.

use crate::releases::write_files_of;
use crate::support::{Sandbox, is_older_server};

#[test]
fn a_fault_inside_a_container_has_its_line() {
    let sandbox = Sandbox::new();
    write_files_of(&sandbox, include_str!("../../cases/instances/bad-input.case"));
    sandbox.sh("sed 's/name: shop/name: good/' cluster.yaml > good.yaml").succeeds();
    let greedy = "sed 's/{limits: {cpu: 1}}/{limits: {cpu: 1}, requests: {cpu: 2}}/' cluster.yaml";
    let unknown = "(cat cluster.yaml; echo '      env: [{name: A, valueFrom: {fieldRef: {fieldPath: nothing}}}]')";
    for (input, cause, place) in
        [(greedy, "must be less than or equal to cpu limit", "STDIN:15:"), (unknown, "nothing", "STDIN:16:57")]
    {
        let run = sandbox.sh(&format!("{input} | rk instances apply -f definition.yaml -f good.yaml -f -"));
        // Older servers do not validate a StatefulSet's containers.
        if is_older_server() {
            run.succeeds();
        } else {
            run.fails().stderr_has(cause).stderr_has(place);
            assert!(sandbox.list("statefulset").is_empty());
        }
    }
}
