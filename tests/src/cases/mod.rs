//! Each file `cases/AREA/NAME.case` is the test `cases::AREA::NAME`. It runs twice: with rk on the shared control
//! plane, and with kubectl under the name `rk`, and Helm under `rk chart`, on another.
//!
//! ```text
//! # A comment.
//! alone               the case shows what kubectl cannot do: it runs with rk only
//! $ COMMAND           run by bash
//! exit N              that command's exit status (0 unless given)
//! stdout REGEX        its output must match; likewise stderr, no-stdout and no-stderr
//! free                its output may differ between the two sides
//! -- NAME --          starts a file of the case's folder, which ends at the next such line
//! ```
//!
//! Each case has a namespace of its own: the kubeconfig's default, `$NS` in commands, `@NS@` in files. `$LIMITED` is a
//! kubeconfig of the user `limited`, who has no rights until the case grants some. Both sides must print the same
//! output, and leave the same objects and managed fields in that namespace, apart from what the server makes up.

mod file;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, panic, thread};

use fancy_regex::Regex;
use serde_json::Value;

use crate::support::api::items;
use crate::support::{ControlPlane, Options, Sandbox, assert_same_text, shared_plane};
use file::{Case, Check};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

static REFERENCE: LazyLock<ControlPlane> = LazyLock::new(|| ControlPlane::start(Options::default()).unwrap());

/// What the server and the file system make up, and what stands for it in comparisons.
static MADE_UP: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
    [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d| \+0000 UTC)?", "TIME"),
        (r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}", "TIME"),
        (r#"(resourceVersion"?: ?)"\d+""#, "${1}RV"),
        (r"\b10\.0\.\d+\.\d+", "IP"),
        (r"(?m)^(diff -u -N|---|\+\+\+) \S*(LIVE|MERGED)\S*/(\S+).*$", "$1 $2/$3"),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
});

fn check(path: &str) {
    check_text(path, &fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap());
}

fn check_text(name: &str, text: &str) {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    let namespace = format!("case-{:08x}", hasher.finish() >> 32);
    let case = Case::parse(&text.replace("@NS@", &namespace));
    let with_rk = || perform(&case, &Sandbox::named(shared_plane(), &namespace));
    if case.alone {
        with_rk();
        return;
    }

    let (expected, actual) = thread::scope(|scope| {
        let reference = thread::Builder::new().name("kubectl's side".to_owned());
        let reference =
            reference.spawn_scoped(scope, || perform(&case, &Sandbox::named(&REFERENCE, &namespace).kubectl_as_rk()));
        let actual = with_rk();
        (reference.unwrap().join().unwrap_or_else(|failure| panic::resume_unwind(failure)), actual)
    });
    for ((what, expected), (_, actual)) in expected.iter().zip(&actual) {
        assert_same_text(what, &steady(expected), &steady(actual));
    }
}

/// Returns what was printed and what was left behind, each under a title.
fn perform(case: &Case, sandbox: &Sandbox) -> Vec<(String, String)> {
    for (name, content) in &case.files {
        sandbox.write(name, content);
    }
    let mut seen = Vec::new();
    for step in &case.steps {
        let outcome = sandbox.sh(&step.command).exits(step.status);
        let outcome = step.checks.iter().fold(outcome, |outcome, (check, pattern)| match check {
            Check::Stdout => outcome.stdout_matches(pattern),
            Check::Stderr => outcome.stderr_matches(pattern),
            Check::NoStdout => outcome.stdout_never_matches(pattern),
            Check::NoStderr => outcome.stderr_never_matches(pattern),
        });
        if step.compared {
            let text = outcome.stdout.replace(&*sandbox.root().to_string_lossy(), "ROOT");
            seen.push((format!("the output of `{}`", step.command), text));
        }
    }
    if !case.alone {
        seen.push(("what is left in the namespace".to_owned(), format!("{:#}", Value::from(objects(sandbox)))));
    }
    seen
}

fn objects(sandbox: &Sandbox) -> Vec<Value> {
    let mut resources = sandbox.api().resources().unwrap();
    resources.retain(|resource| resource.namespaced && resource.allows("list") && resource.plural != "events");
    // The sort is stable, so the version that stays is the preferred one.
    resources.sort_by_key(|resource| (resource.group.clone(), resource.plural.clone()));
    resources.dedup_by_key(|resource| (resource.group.clone(), resource.plural.clone()));

    let mut objects = Vec::new();
    for resource in resources {
        let list = sandbox.api().read(&resource.collection(sandbox.namespace())).unwrap();
        // Other tests' kinds come and go, and some are broken on purpose.
        if list.status != 200 && resource.group.contains('.') && !resource.group.ends_with(".k8s.io") {
            continue;
        }
        for mut object in
            items(&list.ok().unwrap()["items"]).iter().filter(|it| it["type"] != "helm.sh/release.v1").cloned()
        {
            object["kind"] = resource.kind.as_str().into();
            if let Some(Value::Array(entries)) = object["metadata"].get_mut("managedFields") {
                entries.sort_by_key(|entry| ["manager", "operation", "subresource"].map(|key| entry[key].to_string()));
            }
            objects.push(object);
        }
    }
    objects
}

fn steady(text: &str) -> String {
    MADE_UP.iter().fold(text.to_owned(), |text, (pattern, replacement)| pattern.replace_all(&text, *replacement).into())
}

/// These tell the sides apart by `rk`, which is a link on only one of them.
mod the_runner {
    use super::check_text;

    #[test]
    #[should_panic(expected = "the output of `test -L $(command -v rk); echo $?` differs")]
    fn notices_different_output() {
        check_text("output", "$ test -L $(command -v rk); echo $?\n");
    }

    #[test]
    #[should_panic(expected = "what is left in the namespace differs")]
    fn notices_different_objects() {
        check_text("objects", "$ test -L $(command -v rk); kubectl create configmap a --from-literal linked=$?\n");
    }

    #[test]
    #[should_panic(expected = r"expected a match of `\Aone\n\Z`")]
    fn notices_a_failed_check() {
        check_text("check", "alone\n$ echo one; echo\nstdout \\Aone\\n\\Z\n");
    }
}
