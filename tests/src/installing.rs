//! rk as it arrives: from the release archive, and under the names of the tools that it replaces.

use fancy_regex::Regex;

use crate::support::{Sandbox, rk_path};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}";

#[test]
fn the_archive_has_a_working_binary_with_completions_and_manual_pages() {
    let sandbox = Sandbox::new();
    xtask::dist::pack(rk_path(), &sandbox.path("")).unwrap();
    sandbox.sh("mkdir prefix && tar -xzf rk-*.tar.gz -C prefix --strip-components 1").succeeds();
    sandbox.sh("prefix/bin/rk apply -f -").stdin(MAP).succeeds().stdout_is("configmap/app created\n");

    let complete = |words: &str| {
        let script = format!(
            ". prefix/share/bash-completion/completions/rk; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _rk rk \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        );
        sandbox.sh(&script).succeeds()
    };
    complete("rk apply --kubec").stdout_is("--kubeconfig\n");
    complete("rk chart upgrade --rollb").stdout_is("--rollback-on-failure\n");
    for file in ["zsh/site-functions/_rk", "fish/vendor_completions.d/rk.fish", "man/man1/rk-chart-upgrade.1"] {
        sandbox.sh(&format!("tr -d '\\\\' < prefix/share/{file}")).succeeds().stdout_has("rollback-on-failure");
    }
}

#[test]
fn linked_as_kubectl_rk_it_is_a_plugin_and_as_helm_it_is_rk_chart() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("mkdir links && for name in kubectl-rk helm; do ln -s \"$(command -v rk)\" links/$name; done")
        .succeeds();
    let linked = |command: &str| sandbox.sh(&format!("PATH=$PWD/links:$PATH; {command}"));
    linked("kubectl rk apply -f -").stdin(MAP).succeeds().stdout_is("configmap/app created\n");
    linked("helm create shop && helm -n $NS install web shop").succeeds().stdout_has("STATUS: deployed");
    linked("helm version --short").succeeds().stdout_has("+rk.");
    linked("helm completion bash").succeeds().stdout_has("_helm()");
    sandbox.helm("list --short").succeeds().stdout_is("web\n");
}

#[test]
fn version_tells_of_client_and_server() {
    let sandbox = Sandbox::new();
    let server = sandbox.kubectl("version -o json").succeeds().json()["serverVersion"].take();
    let ours = sandbox.rk("version -o json").succeeds().json();
    for field in ["gitVersion", "major", "minor"] {
        assert_eq!(ours["serverVersion"][field], server[field]);
    }
    let client = concat!("Client Version: v", env!("CARGO_PKG_VERSION"));
    sandbox.rk("version").succeeds().stdout_has(client).stdout_has("\nServer Version: v1.");
    sandbox.rk("version --client --context gone").succeeds().stdout_has(client).never_says("Server");
    sandbox.rk("version --context gone").fails().stdout_has(client).stderr_has("gone");
}

#[test]
fn a_command_that_rk_lacks_is_refused_with_what_to_use() {
    let sandbox = Sandbox::new();
    sandbox.rk("get pods").fails().stderr_has("use kubectl get");
    sandbox.rk("upgrade web shop").fails().stderr_has("rk chart upgrade");
}

/// A flag that does not exist follows each, so that nothing runs.
#[test]
fn each_flag_of_the_references_is_known_or_refused_by_name() {
    let sandbox = Sandbox::new();
    let kubectl = "apply,diff,create,replace,delete,version,apply view-last-applied,apply set-last-applied,\
        apply edit-last-applied";
    let helm = "install,upgrade,rollback,uninstall,list,status,history,test,template,lint,package,pull,push,create,\
        version,get all,get values,get metadata,show values,repo add,repo update,repo list,repo index,search repo,\
        registry login,dependency update,dependency build,dependency list,verify,plugin install,plugin list,\
        plugin package,plugin verify";
    let flag = Regex::new(r"(?m)^ {2,6}(?:-\w, )?(--[\w-]+)").unwrap();
    let check = |command: &str, help: &str| {
        let flags: Vec<_> = flag.captures_iter(help).map(|found| found.unwrap()[1].to_owned()).collect();
        assert!(!flags.is_empty(), "no flags in the help of {command}");
        let script = format!("for flag in {}; do rk {command} $flag=x --no-such; done 2>&1; true", flags.join(" "));
        sandbox.sh(&script).succeeds().stdout_never_matches("(unexpected argument '|unknown flag: )--(?!no-such)");
    };
    check("apply", &sandbox.kubectl("options").succeeds().stdout);
    for command in kubectl.split(',') {
        check(command, &sandbox.kubectl(format!("{command} --help")).succeeds().stdout);
    }
    check("chart list", &sandbox.helm("--help").succeeds().stdout);
    for command in helm.split(',') {
        let help = sandbox.helm(format!("{command} --help")).succeeds().stdout;
        let (_, flags) = help.split_once("\nFlags:").unwrap();
        check(&format!("chart {command}"), flags.split("Global Flags:").next().unwrap());
    }
}

#[test]
fn the_binary_is_position_independent_with_full_relro() {
    let sandbox = Sandbox::new();
    let headers = sandbox.sh("readelf --wide --segments --dynamic \"$(command -v rk)\"").succeeds();
    headers.stdout_has("GNU_RELRO").stdout_has("Flags: NOW PIE");
}
