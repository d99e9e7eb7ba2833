use std::time::Duration;

use futures::future::{join_all, try_join_all};
use serde_json::{Value, json};

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Keys, Server, get, post};

const V1: &str = "client.authentication.k8s.io/v1";
/// Notes what it was told in `runs`, and prints the file `answer` with the number of the run in place of RUN.
const PLUGIN: &str =
    r#"cd "$FOLDER"; printf '%s\n' "$KUBERNETES_EXEC_INFO" >>runs; sed "s/RUN/$(grep -c '' runs)/" answer"#;

fn home_with(cluster: Value, changes: Value, status: Value) -> Home {
    let mut exec = json!({"apiVersion": V1, "command": "sh", "args": ["-c", PLUGIN], "interactiveMode": "Never"});
    exec.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let mut home = Home::with(cluster, json!({"exec": exec}));
    home.set("PATH", std::env::var_os("PATH").unwrap());
    home.set("FOLDER", home.path(""));
    answer(&home, status);
    home
}

fn answer(home: &Home, status: Value) {
    home.write("answer", json!({"apiVersion": V1, "kind": "ExecCredential", "status": status}).to_string());
}

fn runs(home: &Home) -> Vec<Value> {
    home.read("runs").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_plugin_runs_once_when_first_needed_and_learns_of_the_cluster() {
    let server = Server::https(|_| Answer::ok()).await;
    let mut cluster = server.cluster();
    cluster["extensions"] = json!([{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]);
    let home = home_with(cluster, json!({"provideClusterInfo": true}), json!({"token": "t-RUN"}));
    let connection = home.connect();
    assert!(!home.path("runs").exists());
    try_join_all((0..50).map(|_| get(&connection))).await.unwrap();
    assert!(server.seen().iter().all(|seen| seen.header("authorization") == "Bearer t-1"));

    let mut cluster = server.cluster();
    cluster["config"] = json!({"audience": "a"});
    let spec = json!({"interactive": false, "cluster": cluster});
    assert_eq!(runs(&home), [json!({"apiVersion": V1, "kind": "ExecCredential", "spec": spec})]);
}

#[tokio::test]
async fn a_rejected_token_is_replaced_once_for_all_requests() {
    for (accepted, status) in [("Bearer t-2", 200), ("none", 401)] {
        let script = move |token: String| Answer::status(if token == accepted { 200 } else { 401 });
        let server = Server::https(move |seen| script(seen.header("authorization"))).await;
        let home = home_with(server.cluster(), json!({}), json!({"token": "t-RUN"}));
        let connection = home.connect().with_concurrency(8);
        let replies = try_join_all((0..50).map(|_| post(&connection))).await.unwrap();
        assert!(replies.iter().all(|reply| reply.status == status));
        assert_eq!(runs(&home).len(), 2);
    }
}

#[tokio::test]
async fn an_expired_certificate_is_replaced_along_with_its_connection() {
    let (server, first, second) = (Server::https(|_| Answer::ok()).await, Keys::issue("a"), Keys::issue("b"));
    let lifetime = Duration::from_secs(2);
    let status = |keys: &Keys| {
        let expires = (jiff::Timestamp::now() + lifetime).to_string();
        json!({"clientCertificateData": keys.certificate, "clientKeyData": keys.key, "expirationTimestamp": expires})
    };
    let home = home_with(server.cluster(), json!({"args": ["-c", r#"cat "$FOLDER/answer""#]}), status(&first));
    let connection = home.connect();
    get(&connection).await.unwrap();
    answer(&home, status(&second));
    tokio::time::sleep(lifetime).await;
    get(&connection).await.unwrap();
    let presented = Vec::from_iter(server.seen().into_iter().filter_map(|seen| seen.certificate));
    assert_eq!(presented, [first.der(), second.der()]);
}

#[tokio::test]
async fn a_failing_plugin_runs_once_and_its_output_is_not_shown() {
    let server = Server::https(|_| Answer::ok()).await;
    for (changes, status, expected) in [
        (json!({"args": ["-c", format!("{PLUGIN}; exit 3")]}), json!({"token": "s3cret"}), "failed (exit status: 3)"),
        (json!({"args": ["-c", format!("printf '[['; {PLUGIN}")]}), json!({"token": "s3cret"}), "is not JSON"),
        (json!({"args": ["-c", format!("{PLUGIN}; yes")]}), json!({"token": "s3cret"}), "size limit of 4 MiB"),
        (json!({"apiVersion": format!("{V1}beta1")}), json!({"token": "s3cret"}), "not an ExecCredential of"),
        (json!({}), json!({"clientKeyData": "s3cret"}), "only one of certificate and key"),
        (json!({}), json!({"token": "s3cret", "expirationTimestamp": "s3cret"}), "not an RFC 3339 time"),
    ] {
        let home = home_with(server.cluster(), changes, status);
        let connection = home.connect();
        for outcome in join_all((0..5).map(|_| get(&connection))).await {
            let error = outcome.unwrap_err();
            assert!(error.is_unreachable() && error.to_string().contains(expected), "{error}");
            assert!(!format!("{error:?}").contains("s3cret"));
        }
        assert_eq!(runs(&home).len(), 1);
    }
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn a_relative_command_is_found_beside_the_kubeconfig_or_its_hint_is_shown() {
    let server = Server::https(|_| Answer::ok()).await;
    let variables = json!([{"name": "WHO", "value": "ann"}]);
    let changes = json!({"command": "./login", "installHint": "get login\n", "env": variables});
    let home = home_with(server.cluster(), changes, json!({"token": "t"}));
    assert_eq!(get(&home.connect()).await.unwrap_err().hint(), Some("get login".into()));

    std::os::unix::fs::symlink("/bin/sh", home.path(".kube/login")).unwrap();
    home.write(".kube/config", home.read(".kube/config").replace("s/RUN/", "s/RUN/$WHO"));
    answer(&home, json!({"token": "RUN"}));
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().header("authorization"), "Bearer ann1");
}

#[tokio::test]
async fn a_plugin_is_interactive_only_on_a_terminal_that_is_free() {
    let server = Server::https(|_| Answer::ok()).await;
    for (mode, is_terminal, in_use, expected) in [
        ("IfAvailable", true, false, Some(true)),
        ("IfAvailable", true, true, Some(false)),
        ("IfAvailable", false, false, Some(false)),
        ("Never", true, false, Some(false)),
        ("Always", true, false, Some(true)),
        ("Always", true, true, None),
        ("", true, false, None),
    ] {
        let mut home = home_with(server.cluster(), json!({"interactiveMode": mode}), json!({"token": "t"}));
        home.environment.stdin_is_terminal = is_terminal;
        let told = match home.open(ConnectOptions::default().stdin_in_use(in_use)) {
            Ok(connection) => get(&connection).await.map(|_| runs(&home)[0]["spec"]["interactive"] == true).ok(),
            Err(_) => None,
        };
        assert_eq!(told, expected, "{mode}, terminal: {is_terminal}, in use: {in_use}");
    }
}

#[tokio::test]
async fn a_token_that_lives_under_a_minute_is_used_until_it_expires() {
    let server = Server::https(|_| Answer::ok()).await;
    let expires = (jiff::Timestamp::now() + Duration::from_secs(55)).to_string();
    let home = home_with(server.cluster(), json!({}), json!({"token": "t", "expirationTimestamp": expires}));
    let connection = home.connect();
    for _ in 0..3 {
        get(&connection).await.unwrap();
    }
    assert_eq!(runs(&home).len(), 1);
}

#[tokio::test]
async fn an_expiry_is_read_in_each_form_that_go_reads() {
    let server = Server::https(|_| Answer::ok()).await;
    for expires in ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "2999-01-01T00:00:00.123456789012+02:00"] {
        let home = home_with(server.cluster(), json!({}), json!({"token": "t", "expirationTimestamp": expires}));
        assert_eq!(get(&home.connect()).await.unwrap().status, 200, "{expires}");
    }
}
