//! Tests of the harness itself, with kubectl as the client.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use serde_json::json;

use crate::support::{ControlPlane, Fault, KillSwitch, Options, Proxy, Sandbox, User, eventually};

const CREATE: &str = "create configmap app";

fn on_writes(sandbox: &Sandbox, mut fault: impl FnMut() -> Fault + Send + 'static) -> Proxy {
    Proxy::start(sandbox, move |request| if request.is_write() { fault() } else { Fault::Pass })
}

#[test]
fn the_proxy_answers_in_the_servers_place_and_records_each_try() {
    let sandbox = Sandbox::new();
    let mut faults = [429, 503].into_iter();
    let proxy = on_writes(&sandbox, move || faults.next().map_or(Fault::Pass, |code| Fault::RetryAfter(code, 0)));
    sandbox.kubectl(CREATE).through(&proxy).succeeds().stdout_is("configmap/app created\n");
    assert_eq!(proxy.writes().len(), 3);
    assert_eq!(proxy.writes()[0].path, sandbox.collection("ConfigMap"));

    let proxy = on_writes(&sandbox, || Fault::Status(403));
    sandbox.kubectl("delete configmap app").through(&proxy).fails().stderr_has("injected fault 403");
    assert_eq!(sandbox.list("configmaps").len(), 1);
}

#[test]
fn the_proxy_cuts_before_or_after_a_write_takes_effect() {
    let sandbox = Sandbox::new();
    sandbox.kubectl(CREATE).through(&on_writes(&sandbox, || Fault::CutBefore)).fails();
    assert!(sandbox.find("configmap", "app").is_none());
    sandbox.kubectl(CREATE).through(&on_writes(&sandbox, || Fault::CutAfter)).fails();
    assert!(sandbox.find("configmap", "app").is_some());
}

#[test]
fn a_program_can_be_killed_between_a_write_and_its_answer() {
    let sandbox = Sandbox::new();
    let switch = KillSwitch::default();
    let proxy = on_writes(&sandbox, {
        let switch = switch.clone();
        move || {
            let switch = switch.clone();
            Fault::after(move || switch.pull())
        }
    });
    assert_eq!(sandbox.kubectl(CREATE).through(&proxy).kill_switch(&switch).run().stdout_is("").status, None);
    assert!(sandbox.find("configmap", "app").is_some());
}

#[test]
fn a_watch_streams_through_the_proxy() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::recording(&sandbox);
    sandbox.kubectl(CREATE).succeeds();
    thread::scope(|scope| {
        scope.spawn(|| {
            eventually("kubectl watches", || proxy.requests().iter().any(|seen| seen.query.contains("watch=true")));
            let changed = json!({"metadata": {"name": "app"}, "data": {"ready": "yes"}});
            sandbox.api().put(&format!("{}/app", sandbox.collection("cm")), &changed).unwrap().ok().unwrap();
        });
        sandbox.kubectl("wait configmap/app --for=jsonpath={.data.ready}=yes --timeout=60s").through(&proxy).succeeds();
    });
}

#[test]
fn the_limited_user_has_no_rights() {
    let sandbox = Sandbox::new();
    sandbox.kubectl(CREATE).env("KUBECONFIG", sandbox.kubeconfig(User::Limited)).fails().stderr_has("forbidden");
}

#[test]
fn the_second_control_plane_runs_controllers() {
    let sandbox = Sandbox::with_controllers();
    sandbox.kubectl("create deployment shop --image shop").succeeds();
    eventually("there is a Pod", || !sandbox.list("pods").is_empty());
}

/// Runs itself again as the process to kill.
#[test]
fn a_control_plane_goes_when_its_owner_is_killed() {
    const OWNER: &str = "RK_TEST_OWNS_CONTROL_PLANE";
    if env::var_os(OWNER).is_some() {
        let plane = ControlPlane::start(Options::default()).unwrap();
        eprintln!("{} {}", plane.server().trim_start_matches("https://"), plane.folder().display());
        std::io::stdin().lines().next();
        return;
    }

    let mut owner = Command::new(env::current_exe().unwrap());
    owner.args(["--exact", "--nocapture", thread::current().name().unwrap()]).env(OWNER, "1");
    let mut owner = owner.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(owner.stderr.take().unwrap()).lines().map(Result::unwrap);
    let line = lines.find(|line| line.starts_with("127.0.0.1:")).expect("the owner starts a control plane");
    let (address, folder) = line.split_once(' ').unwrap();
    assert!(TcpStream::connect(address).is_ok() && Path::new(folder).exists());

    owner.kill().unwrap();
    owner.wait().unwrap();
    eventually("the folder is gone", || !Path::new(folder).exists());
    eventually("the server is gone", || TcpStream::connect(address).is_err());
}
