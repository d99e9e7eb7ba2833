//! rk beside Helm on random charts. `RK_SEED` chooses other ones.

mod templates;
mod values;

use fastrand::Rng;
use rk_chart::{Chart, Release, Render, Values};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_same_text};

const METADATA: &str = "{apiVersion: v2, name: c, version: 1.0.0}";

fn seed() -> u64 {
    crate::support::number_from("RK_SEED", 1)
}

/// Renders the chart in `folder` with both, and returns whether they succeeded.
#[track_caller]
fn assert_same(sandbox: &Sandbox, folder: &str, flags: &[String], about: &str) -> bool {
    let words: Vec<_> =
        ["chart", "template", "r", folder].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let (helm, rk) = (sandbox.helm(&words[1..]).run(), sandbox.rk(&words[..]).run());
    assert_eq!(helm.status, rk.status, "{about} {flags:?}\nhelm: {}\nrk: {}", helm.stderr, rk.stderr);
    assert_same_text(&format!("the output for {about} {flags:?}"), &helm.stdout, &rk.stdout);
    rk.status == Some(0)
}

/// A chart that prints each template and what it renders to, on a fresh copy of the data.
fn chart_of(templates: &[String]) -> [(&'static str, String); 3] {
    let data: Value = serde_json::from_str(include_str!("data.json")).unwrap();
    let each =
        "{{ range .Values.templates }}\n# {{ quote . }}\n# {{ tpl . (deepCopy $.Values.data) | quote }}{{ end }}";
    let values = json!({"data": data, "templates": templates}).to_string();
    [("Chart.yaml", METADATA.into()), ("values.yaml", values), ("templates/out.yaml", each.into())]
}

#[test]
fn random_templates_render_as_in_helm() {
    let mut generator = templates::Generator::new(seed());
    // One failure ends a run of Helm, so those that rk expects to succeed share a run, and the others get one each.
    let (good, bad): (Vec<_>, Vec<_>) = (0..1000).map(|_| generator.template()).partition(|template| {
        let chart = Chart::from_files(chart_of(std::slice::from_ref(template))).unwrap();
        Render::new(&chart, &Values::new(), Release::new("r", "default").unwrap()).run().is_ok()
    });
    assert!(good.len() > 500, "only {} templates rendered", good.len());

    let sandbox = Sandbox::new();
    let check = |templates: &[String], about: &str| {
        chart_of(templates).iter().for_each(|(name, text)| drop(sandbox.write(&format!("c/{name}"), text)));
        assert_same(&sandbox, "c", &[], about)
    };
    assert!(check(&good, "the templates that render"));
    bad.chunks(1).take(20).for_each(|template| assert!(!check(template, &template[0])));
}

#[test]
fn random_values_are_encoded_as_in_helm() {
    let (mut rng, sandbox) = (Rng::with_seed(seed()), Sandbox::new());
    let all: Value = (0..1000).map(|_| values::awkward(&mut rng, 3)).collect();
    let calls =
        ["toJson .", "toYaml .", "toYamlPretty .", "toToml (dict `k` .)", "toYaml . | fromYamlArray | len", "print ."];
    let lines: String = calls.iter().map(|call| format!("\n# {{{{ {call} | quote }}}}")).collect();
    sandbox.write("c/Chart.yaml", METADATA);
    sandbox.write("c/values.yaml", json!({"all": all}).to_string().replace('\u{2028}', "\\L"));
    sandbox.write("c/templates/out.yaml", format!("{{{{ range .Values.all }}}}{lines}{{{{ end }}}}"));
    assert!(assert_same(&sandbox, "c", &[], "awkward values"));
}

#[test]
fn random_subcharts_get_the_values_that_helm_gives_them() {
    let (mut rng, sandbox) = (Rng::with_seed(seed()), Sandbox::new());
    for round in 0..20 {
        let folder = format!("c{round}");
        values::family(&mut rng, &folder, "c", 2).iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
        let given = values::colliding(&mut rng, 4).to_string();
        assert!(assert_same(&sandbox, &folder, &["--set-json".into(), given], &folder));
    }
}

#[test]
fn random_assignments_are_read_as_in_helm() {
    let (mut rng, sandbox) = (Rng::with_seed(seed()), Sandbox::new());
    sandbox.write("c/Chart.yaml", METADATA);
    sandbox.write("c/templates/out.yaml", "# {{ printf \"%#v\" .Values }}");
    let mut round = || [values::assignment(&mut rng), values::assignment(&mut rng)].concat();
    let accepted = (0..40).filter(|_| assert_same(&sandbox, "c", &round(), "the flags")).count();
    assert!(accepted >= 15, "only {accepted} were accepted");
}
