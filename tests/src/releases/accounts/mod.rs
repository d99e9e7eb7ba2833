//! An account for each consumer, made by its Job on a real PostgreSQL and a real MariaDB.
//!
//! The charts are written here, under the names of public ones. `RK_PUBLIC_CHARTS` names a folder that has Bitnami's
//! `keycloak`, `gitea`, `wordpress` and `matomo` with their dependencies, which the first two tests and the manual's
//! then use in their place.

mod finding_data;
mod kubelet;
mod servers;

use std::env;
use std::sync::{LazyLock, OnceLock};

use self::kubelet::{secret, with_jobs};
use self::servers::{Kind, Login, Server};
use super::*;
use crate::manual::{block, read, replay};
use crate::support::{assert_same_text, shared_plane};

/// Each would end a string, or run something, if it were taken for code.
const ADMINISTRATORS: &str = r#"r00t's "$(touch pwned)" \ `id` $$ é"#;
const OF_A_USER: &str = "it's \\' \"; DROP TABLE notes; -- $(touch pwned) `id` :'db' %s é\n\\q\n";

/// For the tests that need no server of their own. Accounts differ by their namespaces.
static POSTGRESQL: LazyLock<Server> = LazyLock::new(|| Server::start(Kind::Postgresql, ADMINISTRATORS));

/// Writes `sharing.yaml` and the charts `apps`, each of which wants a login of its own in its private copy.
fn write_charts(sandbox: &Sandbox, kind: Kind, apps: &[&str]) {
    let (database, account) = (kind.chart(), if kind == Kind::Postgresql { "postgresql" } else { "mysql" });
    let sharing = read("examples/accounts/sharing.yaml").replace("name: postgresql", &format!("name: {database}"));
    sandbox.write("sharing.yaml", sharing.replace("account: postgresql", &format!("account: {account}")));
    for app in apps {
        let write = |file: &str, content: Value| sandbox.write(&format!("{app}/{file}"), content.to_string());
        let dependency = json!({"name": database, "version": "16.x.x", "condition": format!("{database}.enabled")});
        write("Chart.yaml", json!({"apiVersion": "v2", "name": app, "version": "1.0.0", "dependencies": [dependency]}));
        let own = json!({"enabled": true, "auth": {"username": app, "database": app, "password": ""}});
        write("values.yaml", json!({database: own, "externalDatabase": {"host": "", "existingSecret": ""}}));
        sandbox.write(&format!("{app}/templates/app.yaml"), include_str!("app.yaml"));
        write(
            &format!("charts/{database}/Chart.yaml"),
            json!({"apiVersion": "v2", "name": database, "version": "16.7.27"}),
        );
        write(&format!("charts/{database}/values.yaml"), json!({"adminPassword": ADMINISTRATORS}));
        sandbox.write(&format!("{app}/charts/{database}/templates/all.yaml"), include_str!("database.yaml"));
    }
}

/// The same, or the public charts of those names.
fn charts(sandbox: &Sandbox, kind: Kind, apps: [&str; 2]) {
    write_charts(sandbox, kind, &apps);
    if let Some(folder) = env::var_os("RK_PUBLIC_CHARTS") {
        let copy = format!(r#"for app in {}; do rm -r $app && cp -r "$FROM/$app" . || exit; done"#, apps.join(" "));
        sandbox.sh(&copy).env("FROM", folder).succeeds();
    }
}

fn administrators_password(sandbox: &Sandbox, kind: Kind) -> String {
    let key = if kind == Kind::Postgresql { "postgres-password" } else { "mariadb-root-password" };
    secret(sandbox, &format!("shared-{}", kind.chart()), key).unwrap()
}

/// What the release's objects tell its Pods.
fn login(sandbox: &Sandbox, release: &str) -> Login {
    let values = sandbox.rk(format!("chart get values {release} -a -o json")).succeeds().json();
    let manifest = sandbox.rk(format!("chart get manifest {release}")).succeeds().stdout;
    let [user, database, name, _] = ["user", "database", "existingSecret", "host"].map(|key| {
        let value = values["externalDatabase"][key].as_str().unwrap();
        assert!(!value.is_empty() && manifest.contains(value), "{key} in {manifest}");
        value.to_owned()
    });
    let key = ["mariadb-password", "db-password"].into_iter().find(|key| manifest.contains(key)).unwrap();
    Login { user, database, password: secret(sandbox, &name, key).unwrap() }
}

#[track_caller]
fn assert_no_job_is_left(sandbox: &Sandbox, context: &str) {
    let mut left = [JOBS, "secrets"].map(|collection| names(sandbox, collection)).concat();
    left.retain(|name| name.starts_with("rk-"));
    assert_eq!(left, [""; 0], "{context}");
}

fn assert_kept_out(server: &Server, intruder: &Login, owner: &Login) {
    let is_denied = |result: Result<String, String>| result.is_err_and(|said| said.contains("denied"));
    assert!(is_denied(server.query(&Login { database: owner.database.clone(), ..intruder.clone() }, "SELECT 1")));
    assert!(server.query(&Login { password: intruder.password.clone(), ..owner.clone() }, "SELECT 1").is_err());
    let attempts = match server.kind {
        Kind::Postgresql => [format!("SET ROLE {}", owner.user), "SELECT * FROM pg_authid".into()],
        Kind::Mariadb => [format!("SELECT * FROM {}.notes", owner.database), "SELECT * FROM mysql.user".into()],
    };
    // In a grant of MariaDB's, `_` would match the `x`.
    for sql in attempts.into_iter().chain([format!("CREATE DATABASE {}", intruder.database.replace('_', "x"))]) {
        assert!(is_denied(server.query(intruder, &sql)), "{sql}");
    }
}

fn two_apps_share_a_server(kind: Kind, apps: [&str; 2]) {
    let (sandbox, started, database) = (&Sandbox::new(), OnceLock::new(), kind.chart());
    charts(sandbox, kind, apps);
    let server = || started.get_or_init(|| Server::start(kind, &administrators_password(sandbox, kind)));
    // PostgreSQL reserves the names that start like the first, and MariaDB opens those like the second to all.
    let releases = ["pg", "test"];
    let install = |at: usize| {
        sandbox.rk(format!("chart install {} {} --sharing sharing.yaml", releases[at], apps[at])).succeeds();
    };
    let jobs = with_jobs(sandbox, server, || {
        thread::scope(|scope| drop([0, 1].map(|at| scope.spawn(move || install(at)))));
    });
    assert_eq!(super::sharing::consumers(sandbox), json!([releases]));
    let pod = |object: &Value| object["spec"]["template"]["spec"].clone();
    let providers = pod(&sandbox.get("statefulset", &format!("shared-{database}")));
    assert_eq!(jobs.len(), 2);
    for at in ["/containers/0/image", "/containers/0/securityContext", "/imagePullSecrets"] {
        assert_eq!(pod(&jobs[0]).pointer(at), providers.pointer(at));
    }
    assert_no_job_is_left(sandbox, "");

    let logins = releases.map(|release| login(sandbox, release));
    let notes = |login: &Login| server().query(login, "SELECT note FROM notes").unwrap();
    for (own, other) in [(0, 1), (1, 0)] {
        let (release, login) = (releases[own], &logins[own]);
        server()
            .query(login, &format!("CREATE TABLE notes (note text); INSERT INTO notes VALUES ('{release}')"))
            .unwrap();
        assert_eq!(notes(login), release);
        assert_kept_out(server(), &logins[other], login);
        sandbox.rk(format!("chart get all {release}")).succeeds().never_says(&login.password);
        let providers_secret = format!(r"(?m)[nN]ame: .?shared-{database}\b(?!\.)");
        sandbox.rk(format!("chart get manifest {release}")).succeeds().stdout_never_matches(&providers_secret);
    }

    // No kubelet runs now, so an upgrade and a rollback must need no Job.
    sandbox.rk(format!("chart upgrade pg {} --timeout 5s", apps[0])).succeeds();
    sandbox.rk("chart rollback pg 1 --timeout 5s").succeeds();

    let patch = json!({"stringData": {"password": OF_A_USER}});
    sandbox.api().patch(&format!("{}/pg-{database}-account", path(sandbox, "secrets")), MERGE_PATCH, &patch).unwrap();
    with_jobs(sandbox, server, || drop(sandbox.rk(format!("chart upgrade pg {}", apps[0])).succeeds()));
    let changed = login(sandbox, "pg");
    assert_eq!((changed.password.as_str(), notes(&changed).as_str()), (OF_A_USER, "pg"));
    assert!(server().query(&logins[0], "SELECT 1").is_err() && !sandbox.path("pwned").exists());

    // The provider goes with the last of them, and comes back with the first.
    sandbox.rk("chart uninstall pg test").succeeds().stderr_has(&format!("secret/test-{database}-account"));
    assert_eq!(super::sharing::consumers(sandbox), json!([]));
    // No controller runs here that would let an app's own PVC go.
    sandbox
        .sh(r#"kubectl get pvc -o name | xargs -r kubectl patch -p '{"metadata": {"finalizers": null}}'"#)
        .succeeds();
    with_jobs(sandbox, server, || [1, 0].into_iter().for_each(install));
    for (release, before) in releases.into_iter().zip([&changed, &logins[1]]) {
        assert_eq!((&login(sandbox, release), notes(before).as_str()), (before, release));
    }
}

#[test]
fn two_apps_share_a_postgresql() {
    two_apps_share_a_server(Kind::Postgresql, ["keycloak", "gitea"]);
}

#[test]
fn two_apps_share_a_mariadb() {
    two_apps_share_a_server(Kind::Mariadb, ["wordpress", "matomo"]);
}

#[test]
fn the_manual_walks_through_two_apps() {
    let sandbox = &Sandbox::named(shared_plane(), "team");
    assert_same_text("the example", &read("examples/accounts/sharing.yaml"), &block("docs/accounts.md", "yaml", 0));
    charts(sandbox, Kind::Postgresql, ["keycloak", "gitea"]);
    let own = OnceLock::new();
    let server = || match administrators_password(sandbox, Kind::Postgresql).as_str() {
        ADMINISTRATORS => &*POSTGRESQL,
        password => own.get_or_init(|| Server::start(Kind::Postgresql, password)),
    };
    with_jobs(sandbox, server, || replay(sandbox, &block("docs/accounts.md", "console", 0), || ()));
    assert_eq!(server().query(&login(sandbox, "login"), "SELECT current_user").unwrap(), "rk_login_857c625f88");
}

#[test]
fn an_app_in_another_namespace_gets_nothing_but_its_own_password() {
    let (home, far) = (&Sandbox::new(), &Sandbox::new());
    write_charts(home, Kind::Postgresql, &["wiki"]);
    write_charts(far, Kind::Postgresql, &["wiki"]);
    // Even a key that is offered is not copied.
    let offer = format!("--scope cluster --allow-namespace {} --offer-key postgres-password", far.namespace());
    home.sh(&format!(
        "rk chart install db wiki/charts/postgresql --set auth.username=u,auth.database=d && rk chart share db {offer}"
    ))
    .succeeds();
    far.sh("echo '  scope: cluster' >> sharing.yaml").succeeds();
    let install = "chart install wiki wiki --sharing sharing.yaml";
    let jobs = with_jobs(
        home,
        || &POSTGRESQL,
        || {
            far.rk(format!("{install} --provider postgresql={}/db", home.namespace())).succeeds();
            home.rk(install).succeeds();
        },
    );
    assert_eq!(jobs.len(), 2);
    assert_no_job_is_left(home, "");
    assert_eq!(names(far, "secrets"), ["sh.helm.release.v1.wiki.v1", "wiki-postgresql-account"]);
    let keys =
        far.get("secret", "wiki-postgresql-account")["data"].as_object().unwrap().keys().cloned().collect::<Value>();
    assert_eq!(keys, json!(["database", "db-password", "fingerprint", "password", "username"]));
    far.rk("chart get manifest wiki").succeeds().never_says("kind: Secret");
    let [near, distant] = [home, far].map(|sandbox| login(sandbox, "wiki"));
    POSTGRESQL.query(&distant, "CREATE TABLE notes (note text)").unwrap();
    assert_kept_out(&POSTGRESQL, &near, &distant);
}

#[test]
fn a_killed_install_is_finished_with_the_same_password() {
    // The writes before these make the provider, and are killed in other tests.
    const BEFORE: usize = 10;
    at_every_write(8, |number| {
        let sandbox = &Sandbox::new();
        write_charts(sandbox, Kind::Postgresql, &["wiki"]);
        let (command, mut killed) = ("chart upgrade --install wiki wiki --sharing sharing.yaml", None);
        with_jobs(sandbox, || &POSTGRESQL, || killed = spoilt(sandbox, command, Mishap::Kill, BEFORE + number));
        let Some(outcome) = killed else { return false };
        let (context, before) =
            (format!("after write {number}: {outcome}"), secret(sandbox, "wiki-postgresql-account", "password"));
        if number % 3 == 0 {
            sandbox.rk("chart uninstall wiki --ignore-not-found").succeeds();
            assert_no_job_is_left(sandbox, &context);
        }
        with_jobs(sandbox, || &POSTGRESQL, || drop(sandbox.rk(command).succeeds()));
        let login = login(sandbox, "wiki");
        assert!(before.is_none_or(|before| before == login.password), "{context}");
        assert_eq!(POSTGRESQL.query(&login, "CREATE TABLE notes (note text)"), Ok(String::new()), "{context}");
        assert_no_job_is_left(sandbox, &context);
        true
    });
}

#[test]
fn previews_show_the_account_and_no_password() {
    let sandbox = &Sandbox::new();
    write_charts(sandbox, Kind::Postgresql, &["wiki"]);
    let (wiki, says) = ("wiki wiki --sharing sharing.yaml", "a Job sets up the account rk_wiki_");
    sandbox.rk(format!("chart diff {wiki}")).exits(1).stderr_has(says).stdout_has("+kind: Job").never_says("r00t");
    let elsewhere = format!("server --create-namespace -n {}-new", sandbox.namespace());
    for place in ["client", "server", &elsewhere] {
        let previewed = sandbox.rk(format!("chart install {wiki} --dry-run={place}")).succeeds();
        previewed.stdout_has(says).stdout_has("name: wiki-postgresql-account").never_says("r00t");
    }
    assert_eq!([JOBS, "secrets", "configmaps"].map(|it| names(sandbox, it)).concat(), [""; 0]);

    with_jobs(sandbox, || &POSTGRESQL, || drop(sandbox.rk(format!("chart install {wiki} --check-first")).succeeds()));
    sandbox.rk("chart diff wiki wiki").succeeds().stdout_is("").never_says(says);
    sandbox.rk("chart template wiki wiki").succeeds().stdout_has("kind: StatefulSet").never_says("account");

    let password = login(sandbox, "wiki").password;
    sandbox.sh(r#"kubectl patch secret wiki-postgresql-account -p '{"data": {"fingerprint": null}}'"#).succeeds();
    let encoded = sandbox.get("secret", "wiki-postgresql-account")["data"]["password"].as_str().unwrap().to_owned();
    sandbox.rk("chart diff wiki wiki").exits(1).stdout_has("fingerprint").never_says(&password).never_says(&encoded);
    for form in ["--debug", "-o json"] {
        let previewed = sandbox.rk(format!("chart upgrade wiki wiki --dry-run=server {form}")).succeeds();
        previewed.never_says(&password).never_says(&encoded);
    }
    assert_eq!(secret(sandbox, "wiki-postgresql-account", "fingerprint"), None);
}

#[test]
fn a_files_own_job_runs_before_the_app_and_its_failure_is_the_installs() {
    let sandbox = &Sandbox::new();
    write_charts(sandbox, Kind::Postgresql, &["wiki"]);
    let script =
        r#"test -e go || { echo 'not now' >&2; exit 1; }; printf '%s\n' "$@" "$ADMIN" "$ACCOUNT_PASSWORD" > seen"#;
    let container = json!({
        "name": "own",
        "command": ["sh", "-c", script, "sh", "{{ .Account.User }}", "{{ .Shared.Port }}", "{{ .Shared.Values.auth.database }}"],
        "env": [{"name": "ADMIN", "valueFrom": {"secretKeyRef": {"name": "{{ .Shared.Secret }}", "key": "postgres-password"}}}],
    });
    let account = json!({"passwordKeys": ["PW"], "job": {"spec": {"template": {"spec": {"containers": [container]}}}}});
    let sharing = read("examples/accounts/sharing.yaml").replace("account: postgresql", &format!("account: {account}"));
    sandbox.write("wiki/sharing.yaml", sharing);

    let jobs = with_jobs(
        sandbox,
        || &POSTGRESQL,
        || {
            sandbox
                .rk("chart install wiki wiki --no-hooks")
                .fails()
                .stderr_has("cannot set up the account")
                .stderr_has("not now");
            assert_eq!(
                (statuses(sandbox, "wiki"), names(sandbox, "apps/v1/deployments").len()),
                (vec!["failed".into()], 0)
            );
            assert_no_job_is_left(sandbox, "");
            sandbox.write("go", "");
            sandbox.rk("chart install wiki wiki").succeeds();
        },
    );
    assert_eq!(jobs[1]["spec"]["template"]["spec"]["containers"][0]["image"], "registry.example/postgresql:1");
    let Login { user, password, .. } = login(sandbox, "wiki");
    let seen = std::fs::read_to_string(sandbox.path("seen")).unwrap();
    assert_eq!(seen, format!("{user}\n5432\nwiki\n{ADMINISTRATORS}\n{password}\n"));
    assert_eq!(secret(sandbox, "wiki-postgresql-account", "PW"), Some(password));
}

#[test]
fn an_account_is_refused_where_it_would_lose_data_or_take_a_strangers_secret() {
    let sandbox = &Sandbox::new();
    write_charts(sandbox, Kind::Postgresql, &["wiki"]);
    sandbox.write("plain.yaml", "dependencies: [{name: postgresql}]");
    sandbox.rk("chart install old wiki --sharing plain.yaml").succeeds();
    let moves = "would move from the provider's login to an account of its own";
    sandbox.rk("chart upgrade old wiki --sharing sharing.yaml").fails().stderr_has(moves);
    let moved = || drop(sandbox.rk("chart upgrade old wiki --sharing sharing.yaml --move-dependencies").succeeds());
    with_jobs(sandbox, || &POSTGRESQL, moved);
    sandbox.rk("chart rollback old 1").fails().stderr_has("would move from an account of its own");

    sandbox.kubectl("create secret generic new-postgresql-account --from-literal password=mine").succeeds();
    sandbox.rk("chart install new wiki --sharing sharing.yaml").fails().stderr_has("is not this app's account");
    sandbox.sh("sed -i 's/account: postgresql/account: mysql/' sharing.yaml").succeeds();
    sandbox.rk("chart install other wiki --sharing sharing.yaml").fails().stderr_has("MYSQL_ROOT_PASSWORD");
    assert_eq!(super::sharing::consumers(sandbox), json!([["old"]]));
}
