//! Offers, the providers that a revision names, and `sharing.yaml`.

use super::*;

/// The namespace's only provider, as `rk chart shared` lists it.
fn provider(sandbox: &Sandbox) -> Value {
    let listed = sandbox.rk("chart shared -o json").succeeds().json();
    let [provider] = items(&listed) else { panic!("expected one provider in {listed}") };
    provider.clone()
}

fn consumers(sandbox: &Sandbox) -> Vec<String> {
    items(&provider(sandbox)["consumers"]).iter().map(|consumer| text(&consumer["name"]).to_owned()).collect()
}

#[test]
fn a_provider_that_rk_made_is_joined_and_goes_with_its_last_consumer() {
    let sandbox = scene("made-provider");
    assert_eq!(consumers(&sandbox), ["first", "second"]);
    sandbox.rk("chart uninstall shared-broker").fails().stderr_has("second");

    sandbox.rk("chart upgrade first ./worker").succeeds();
    sandbox.rk("chart rollback first 1").succeeds();
    sandbox.rk("chart install third ./worker").succeeds();
    for consumer in ["first", "third"] {
        assert_eq!(data(&sandbox, consumer)["address"], "shared-broker.stored-made-provider.svc:5672");
    }

    sandbox.rk("chart uninstall first third").succeeds();
    assert_eq!(consumers(&sandbox), ["second"]);
    sandbox.rk("chart uninstall second").succeeds();
    assert_eq!(objects(&sandbox), [""; 0]);
}

#[test]
fn an_offer_keeps_its_terms_and_a_consumer_its_sharing_file() {
    let sandbox = scene("offered-provider");
    assert_eq!((&provider(&sandbox)["scope"], consumers(&sandbox)), (&json!("cluster"), vec!["far".to_owned()]));
    let outsider = Sandbox::new();
    let install = format!("chart install near ./worker -n {} --sharing sharing.yaml", outsider.namespace());
    sandbox.rk(install + " --provider broker=stored-offered-provider/queue").fails().stderr_has("not offered");

    // Only the remembered file, and not the chart's own, sets `login` and asks for the password.
    sandbox.rk("chart upgrade far ./worker -n stored-consumer").succeeds();
    let read = |path: &str| sandbox.api().get(&format!("/api/v1/namespaces/stored-consumer/{path}")).unwrap();
    let (copy, address) = ("far-stored-offered-provider-queue", "queue.stored-offered-provider.svc:5672");
    assert_eq!(read("configmaps/far")["data"], json!({"address": address, "login": copy}));
    assert_eq!(read(&format!("secrets/{copy}"))["data"], json!({"password": "Zm9yLWNvbnN1bWVycw=="}));
    sandbox.rk("chart diff far ./worker -n stored-consumer --sharing sharing.yaml").succeeds();

    // A release that a user offered outlives its consumers.
    sandbox.rk("chart uninstall far -n stored-consumer").succeeds();
    assert_eq!(consumers(&sandbox), [""; 0]);
    sandbox.rk("chart uninstall queue").succeeds();
    assert_eq!(objects(&sandbox), [""; 0]);
}
