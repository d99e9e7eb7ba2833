//! Saved plans, where a case cannot do it: with faults, other clusters, other users, and at random.

mod histories;
mod interruptions;
mod oracle;
mod settings;

use crate::support::Sandbox;

/// Makes the identity `key`, and gives its public key.
fn new_key(sandbox: &Sandbox) -> String {
    sandbox.sh("age-keygen -o key 2> /dev/null && age-keygen -y key").succeeds().stdout.trim().into()
}

/// A chart that renders the objects in its values.
fn write_chart(sandbox: &Sandbox) {
    sandbox.write("chart/Chart.yaml", "{apiVersion: v2, name: any, version: 1.0.0}");
    sandbox.write("chart/templates/all.yaml", "{{ range .Values.items }}\n---\n{{ toJson . }}\n{{ end }}");
}
