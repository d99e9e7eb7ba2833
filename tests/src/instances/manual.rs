//! The manual's example is the one in the repository, and prints what the manual shows.

use super::*;
use crate::manual::{block, read, replay};
use crate::support::assert_same_text;

#[test]
fn the_example_runs_as_shown() {
    assert_same_text("the example", &read("examples/wave/cluster.yaml"), &block("docs/instances.md", "yaml", 0));

    let site = Site::new();
    for file in ["examples/wave/cluster.yaml", "examples/wave/definition.yaml"] {
        site.0.write(file, read(file));
    }
    site.with_kubelet(|| {
        replay(&site.0, &block("docs/instances.md", "console", 0), || {
            for (name, _) in site.all("pods").iter().filter(|(_, pod)| pod["spec"]["nodeName"].is_null()) {
                let binding = json!({"metadata": {"name": name}, "target": {"name": "node-1"}});
                site.0.api().post(&format!("{}/{name}/binding", site.path("pods")), &binding).unwrap().ok().unwrap();
            }
        });
    });

    let pods = site.all("pods");
    let settings = |name: &str| {
        let (spec, container) = (&pods[name]["spec"], &pods[name]["spec"]["containers"][0]);
        let own =
            items(&container["env"]).iter().filter_map(|it| it["name"].as_str()).skip_while(|it| it.starts_with("KB_"));
        let claim = &spec["volumes"][0]["persistentVolumeClaim"]["claimName"];
        json!([
            container["resources"]["limits"],
            spec["nodeSelector"],
            own.skip(3).collect::<Vec<_>>(),
            spec["subdomain"],
            claim
        ])
    };
    let small =
        "[{cpu: '2', memory: 8Gi}, null, [RW_STATE_STORE, AWS_REGION], wave-compute-headless, cache-wave-compute-1]";
    assert_eq!(settings("wave-compute-1"), yaml(small));
    let large = "[{cpu: '16', memory: 64Gi}, {size: large}, [RW_STATE_STORE, AWS_REGION, RW_S3_ENDPOINT, AWS_SECRET_ACCESS_KEY],
                  wave-compute-headless, cache-wave-compute-large-0]";
    assert_eq!(settings("wave-compute-large-0"), yaml(large));
}
