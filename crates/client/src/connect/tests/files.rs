//! Which server and namespace the files choose.

use serde_json::json;

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Server, get};

const TWO_CONTEXTS: &str = "\
current-context: one
contexts:
- {name: one, context: {cluster: one, user: ann, namespace: shop}}
- {name: two, context: {cluster: two, user: nobody}}
clusters:
- {name: one, cluster: {server: 'https://one.test'}}
- {name: two, cluster: {server: 'https://two.test:6443/prefix/'}}
users:
- {name: ann, user: {token: t0ken}}
";

fn home(kubeconfig: impl AsRef<[u8]>) -> Home {
    let home = Home::empty();
    home.write(".kube/config", kubeconfig);
    home
}

fn options() -> ConnectOptions {
    ConnectOptions::default()
}

fn target(home: &Home, options: ConnectOptions) -> String {
    match home.open(options) {
        Ok(connection) => format!("{} {}", connection.server(), connection.namespace()),
        Err(error) => {
            let text = format!("{error} ({})", error.hint().map(ToString::to_string).unwrap_or_default());
            text.replace(home.path("").to_str().unwrap(), "~/")
        }
    }
}

#[test]
fn options_override_the_current_context() {
    let home = home(TWO_CONTEXTS);
    assert_eq!(target(&home, options().context("").namespace("")), "https://one.test shop");
    assert_eq!(target(&home, options().cluster("two")), "https://two.test:6443/prefix shop");
    assert_eq!(target(&home, options().context("two").user("ann")), "https://two.test:6443/prefix default");
    assert_eq!(target(&home, options().context("two").token("t")), "https://two.test:6443/prefix default");
    assert_eq!(target(&home, options().server("https://me:pass@x.test").namespace("lab")), "https://x.test lab");
    assert!(!home.connect().namespace_is_explicit());
    assert!(home.open(options().namespace("shop")).unwrap().namespace_is_explicit());
}

#[test]
fn an_unknown_name_is_an_error_that_lists_the_known_ones() {
    let home = home(TWO_CONTEXTS);
    for (options, expected) in [
        (options().context("on"), r#"context "on" does not exist: read ~/.kube/config (the contexts are: one, two)"#),
        (options().cluster("x"), r#"cluster "x" does not exist: read ~/.kube/config (the clusters are: one, two)"#),
        (options().context("two"), r#"user "nobody" does not exist: read ~/.kube/config (the users are: ann)"#),
    ] {
        assert_eq!(target(&home, options), expected);
    }
}

#[test]
fn in_a_list_the_first_file_with_a_name_wins_and_missing_files_are_skipped() {
    let mut home = home("not: [read");
    let first = "current-context: ''\nclusters: [{name: one, cluster: {server: 'https://first.test'}}]";
    let paths = [home.path("gone"), home.write("empty", ""), home.write("a", first), home.write("b", TWO_CONTEXTS)];
    home.set("KUBECONFIG", std::env::join_paths(paths).unwrap());
    assert_eq!(target(&home, options()), "https://first.test shop");
    assert_eq!(target(&home, options().kubeconfig(home.path("b"))), "https://one.test shop");
    assert!(target(&home, options().kubeconfig(home.path("gone"))).starts_with("kubeconfig ~/gone: cannot be read"));
}

#[tokio::test]
async fn the_debugging_variables_of_kube_redirect_nothing() {
    let server = Server::https(|_| Answer::ok()).await;
    let mut home = Home::with(server.cluster(), json!({}));
    home.set("KUBE_RS_DEBUG_OVERRIDE_URL", "https://127.0.0.1:1");
    home.set("KUBE_RS_DEBUG_IMPERSONATE_USER", "root");
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().header("impersonate-user"), "");
}

#[test]
fn there_is_no_default_server() {
    assert_eq!(
        target(&Home::empty(), options()),
        "no cluster is configured: found no ~/.kube/config (set KUBECONFIG, or pass `kubeconfig` or `server`)"
    );
    assert_eq!(
        target(&home(TWO_CONTEXTS.replace("current-context: one", "")), options()),
        "no current-context is set: read ~/.kube/config (choose one with `context`; the contexts are: one, two)"
    );
}

#[test]
fn files_written_on_windows_are_read() {
    let text = format!("\u{feff}{}", TWO_CONTEXTS.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(target(&home(text), options()), "https://one.test shop");
    assert_eq!(target(&home(&utf16), options()), "https://one.test shop");
    assert!(target(&home(&utf16[..utf16.len() - 1]), options()).contains("UTF-16"));
}

#[test]
fn errors_name_the_line_and_never_the_credential() {
    for (from, to, expected) in [
        ("t0ken", "12345", ":9: users[0].user.token must be a string"),
        ("t0ken", r#""123\n45""#, ":9: the token holds a line break"),
        ("t0ken}}", "'12345", "config:"),
        ("{token: t0ken}", "12345", ":9: users[0].user must be a mapping"),
        ("token: t0ken", "client-key-data: '12345!'", ":9: users[0].user.client-key-data must be base64"),
        ("token: t0ken", "token: '12345', username: ann", ":9: a token and a username exclude each other"),
        ("token: t0ken", "tokenFile: gone", ":9: cannot read the token file ~/.kube/gone"),
        ("token: t0ken", "as-groups: [admins]", ":9: groups, a UID or extras to impersonate need a user"),
        ("token: t0ken", "auth-provider: {name: gcp}", "(use gke-gcloud-auth-plugin)"),
        ("token: t0ken", "auth-provider: {name: azure}", "(use kubelogin)"),
        ("server: 'https://one.test'", "", ":6: clusters[0].cluster.server must be set"),
        ("one.test'", "me:12345@one.test:x'", ":6: the server is no usable URL"),
        ("one.test'", "one.test', proxy-url: 'ftp://me:12345@x'", ":6: proxy-url is unusable"),
        ("one.test'", "one.test', certificate-authority: config", "~/.kube/config holds no certificate"),
        ("one.test'", "one.test', certificate-authority: a, insecure-skip-tls-verify: true", "exclude each other"),
        ("name: two, cluster", "name: one, cluster", r#":7: there is more than one cluster named "one""#),
        ("current-context: one", "kind: Pod", ":1: this is not a kubeconfig"),
    ] {
        let message = target(&home(TWO_CONTEXTS.replace(from, to)), options());
        assert!(message.starts_with("kubeconfig ~/.kube/config:") && message.contains(expected), "{message}");
        assert!(!message.contains("123"), "{message}");
    }
}

#[test]
fn each_server_has_its_own_cache_folder() {
    let mut home = home(TWO_CONTEXTS);
    let folder = |home: &Home, options| home.open(options).unwrap().cache_dir().map(ToOwned::to_owned);
    assert_eq!(folder(&home, options()), Some(home.path(".kube/cache/rk/one.test_443")));
    home.set("KUBECACHEDIR", "from-variable");
    assert_eq!(folder(&home, options().cluster("two")), Some("from-variable/rk/two.test_6443_prefix".into()));
    assert_eq!(folder(&home, options().cache_dir("given")), Some("given/rk/one.test_443".into()));
    assert_eq!(folder(&home, options().cache_dir("")), None);
}

#[tokio::test]
async fn a_pod_uses_its_service_account_only_when_nothing_else_is_configured() {
    let server = Server::https(|_| Answer::ok()).await;
    let mut home = Home::empty();
    home.set("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    home.set("KUBERNETES_SERVICE_PORT", server.port.to_string());
    home.write("account/token", "mounted\n");
    home.write("account/ca.crt", &server.authority);
    assert_eq!(target(&home, options()), format!("{} default", server.url));
    home.write("account/namespace", "jobs\n");
    assert_eq!(target(&home, options()), format!("{} jobs", server.url));
    get(&home.open(options().as_user("ann")).unwrap()).await.unwrap();
    assert_eq!(server.last().header("authorization"), "Bearer mounted");
    assert_eq!(server.last().header("impersonate-user"), "ann");

    let authority = home.path("account/ca.crt");
    get(&home.open(options().server(&server.url).certificate_authority(authority)).unwrap()).await.unwrap();
    assert_eq!(server.last().header("authorization"), "", "the Pod's token went to a server given by hand");

    let only_namespace = json!({"current-context": "a", "contexts": [{"name": "a", "context": {"namespace": "lab"}}]});
    home.write(".kube/config", only_namespace.to_string());
    assert_eq!(target(&home, options()), format!("{} lab", server.url));
    home.write(".kube/config", TWO_CONTEXTS);
    assert_eq!(target(&home, options()), "https://one.test shop");
    for broken in ["clusters: [", "current-context: typo"] {
        home.write(".kube/config", broken);
        assert!(home.open(options()).is_err());
    }
}

#[tokio::test]
async fn a_kubeconfig_may_be_given_as_bytes() {
    let server = Server::https(|_| Answer::ok()).await;
    let data = Home::with(server.cluster(), json!({"token": "s3cret"})).read(".kube/config");
    let options = options().kubeconfig_data(data);
    assert!(!format!("{options:?}").contains("s3cret"));
    get(&home(TWO_CONTEXTS).open(options).unwrap()).await.unwrap();
    assert_eq!(server.last().header("authorization"), "Bearer s3cret");
}

#[test]
fn a_kubeconfig_in_bytes_uses_nothing_of_this_machine() {
    let mut pod = Home::empty();
    let token = pod.write("account/token", "own");
    pod.set("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    pod.set("KUBERNETES_SERVICE_PORT", "1");
    assert!(target(&pod, options().kubeconfig_data("")).starts_with("no cluster is configured"));

    let server = json!({"server": "https://one.test"});
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "true"});
    let oidc = json!({"name": "oidc", "config": {"idp-issuer-url": "https://id.test", "client-id": "rk"}});
    for (cluster, user) in [
        (json!({"server": "https://one.test", "certificate-authority": token}), json!({})),
        (server.clone(), json!({"tokenFile": token})),
        (server.clone(), json!({"client-certificate": token, "client-key": token})),
        (server.clone(), json!({"exec": exec})),
        (server, json!({"auth-provider": oidc})),
    ] {
        let data = Home::with(cluster, user).read(".kube/config");
        let refusal = target(&pod, options().kubeconfig_data(data));
        assert!(refusal.starts_with("kubeconfig data:") && refusal.contains("given as bytes"), "{refusal}");
    }
}
