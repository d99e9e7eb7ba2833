//! Runs the example on a real control plane.

use rk_tests::support::{KillSwitch, Sandbox, eventually};
use serde_json::{Value, json};

/// Ends the controller also when an assertion fails.
struct Stop<'s>(&'s KillSwitch);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.pull();
    }
}

#[test]
fn it_writes_repairs_prunes_and_reports() {
    let sandbox = Sandbox::new();
    sandbox.define(&rk_yaml::read_value(include_str!("../crd.yaml")).unwrap());
    let set_pages = |pages: Value| {
        let site = json!({"apiVersion": "controller.example.org/v1", "kind": "Site", "metadata": {"name": "shop"}, "spec": {"pages": pages}});
        sandbox.kubectl("apply -f -").stdin(site.to_string()).succeeds();
    };
    let page = |name: &str| sandbox.find("configmap", name).map(|map| map["data"]["index.html"].clone());
    let status = || sandbox.get("sites.controller.example.org", "shop")["status"].clone();
    let entry =
        |name: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": sandbox.namespace(), "name": name});

    let switch = KillSwitch::default();
    std::thread::scope(|scope| {
        let controller = || sandbox.sh("exec \"$CONTROLLER\"").env("CONTROLLER", env!("CARGO_BIN_EXE_controller"));
        let switch = &switch;
        scope.spawn(move || controller().kill_switch(switch).run());
        let _stop = Stop(switch);

        set_pages(json!({"home": "hello", "about": "us"}));
        eventually("both pages exist", || page("shop-home").is_some() && page("shop-about").is_some());
        assert_eq!(sandbox.get("configmap", "shop-home")["metadata"]["ownerReferences"][0]["kind"], "Site");

        sandbox.kubectl("delete configmap shop-home").succeeds();
        eventually("the deleted page is back", || page("shop-home") == Some("hello".into()));

        set_pages(json!({"home": "welcome"}));
        eventually("the inventory has one page", || status() == json!({"inventory": [entry("shop-home")]}));
        assert_eq!([page("shop-home"), page("shop-about")], [Some("welcome".into()), None]);

        set_pages(json!({"Not A Name": "x"}));
        eventually("the error is in the status", || {
            status()["error"].as_str().is_some_and(|it| it.contains("is invalid"))
        });
        assert!(page("shop-home").is_some(), "nothing is pruned after a failure");
    });
}
