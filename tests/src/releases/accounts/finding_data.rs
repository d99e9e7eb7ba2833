//! An app stays with its own account, and finds it again.

use super::*;

fn wiki() -> Sandbox<'static> {
    let sandbox = Sandbox::new();
    write_charts(&sandbox, Kind::Postgresql, &["wiki"]);
    sandbox.sh("mv sharing.yaml wiki").succeeds();
    sandbox
}

#[test]
fn a_reinstall_returns_to_the_provider_that_has_its_data() {
    let sandbox = &wiki();
    sandbox.sh(r"cp -r wiki next && sed -i 's/16\./17./' next/Chart.yaml next/charts/*/Chart.yaml").succeeds();
    // No controller runs here that would make it.
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let metadata = json!({"name": "data-shared-postgresql-0"});
    let pvc = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec});
    sandbox.write("pvc.json", pvc.to_string());
    sandbox.kubectl("create -f pvc.json").succeeds();
    let steps = || {
        sandbox.sh("rk chart install a wiki && rk chart install c next && rk chart uninstall a c").succeeds();
        let (first, second) = ("/shared-postgresql (postgresql 16", "/shared-postgresql-2 (postgresql 17");
        sandbox
            .rk("chart install new next --dry-run=server")
            .succeeds()
            .stdout_has(second)
            .stdout_has("-0 is from the chart 16");
        sandbox.rk("chart install a next").fails().stderr_has("has its data in").stderr_has("--move-dependencies");

        // Another provider fits as well, but has not got the data.
        let offer =
            "rk chart install db next/charts/postgresql --set auth.username=u,auth.database=d && rk chart share db";
        sandbox.sh(offer).succeeds();
        sandbox.rk("chart install c next").succeeds().stdout_has(second);
        sandbox.rk("chart install a wiki --dry-run=server").succeeds().stdout_has(first);
        sandbox.rk("chart install a next --dry-run=server --move-dependencies").succeeds().stdout_has("leaving the");

        sandbox.rk("chart install a next --provider postgresql=db").succeeds();
        sandbox.rk("chart uninstall a db").succeeds();
        sandbox.rk("chart install a next").fails().stderr_has("/db, which will not do");
    };
    with_jobs(sandbox, || &POSTGRESQL, steps);
}

#[test]
fn neither_copied_values_nor_another_alias_part_an_app_from_its_account() {
    let sandbox = &wiki();
    let steps = || {
        sandbox.sh("rk chart install prod wiki && rk chart get values prod -a -o yaml > prod.yaml").succeeds();
        let keys = "externalDatabase.database, externalDatabase.existingSecret, externalDatabase.user";
        sandbox.rk("chart install stage wiki -f prod.yaml").fails().stderr_has(keys);
        sandbox.rk("chart upgrade prod wiki -f prod.yaml").succeeds().never_says("another value");
        let pinned = sandbox.rk("chart upgrade prod wiki --set externalDatabase.host=old").succeeds();
        pinned.stderr_has("another value for externalDatabase.host");

        sandbox.sh(r#"sed -i 's/"condition"/"alias":"pg",&/' wiki/Chart.yaml"#).succeeds();
        sandbox.rk("chart upgrade prod wiki").fails().stderr_has("would move from its account to a new one for pg");
        sandbox.rk("chart upgrade prod wiki --move-dependencies").succeeds();
        sandbox.rk("chart rollback prod 1").fails().stderr_has("to a new one for postgresql");
    };
    with_jobs(sandbox, || &POSTGRESQL, steps);
}

#[test]
fn the_job_calls_no_function_of_a_user_and_refuses_the_database_of_another_role() {
    let (sandbox, administrator) = (&wiki(), Kind::Postgresql.administrator(ADMINISTRATORS));
    let sql = |sql: &str| POSTGRESQL.query(&administrator, sql).unwrap();
    // It would fail every Job that called it.
    sql("CREATE FUNCTION public.format(text, text) RETURNS text LANGUAGE sql AS 'SELECT ''not SQL''::text'");
    let said = sandbox.rk("chart install wiki wiki --dry-run=server").succeeds().stdout;
    let name = &said[said.find("rk_wiki_").unwrap()..][..18];
    sql(&format!("CREATE DATABASE {name}"));
    let steps = || {
        sandbox.rk("chart install wiki wiki").fails().stderr_has(&format!("the database {name} belongs to postgres"));
        sql(&format!("ALTER DATABASE {name} OWNER TO {name}"));
        sandbox.rk("chart install wiki wiki").succeeds();
    };
    with_jobs(sandbox, || &POSTGRESQL, steps);
    assert_eq!(POSTGRESQL.query(&login(sandbox, "wiki"), "SELECT current_database()").unwrap(), name);
}
