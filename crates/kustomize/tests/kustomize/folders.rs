//! Each folder in `tests/cases` is a test. Its root is the folder itself, or else `root` in it.
//!
//! The crate must print what kustomize prints for it, or refuse it if kustomize does. `messages.txt` has the errors and
//! warnings, if there are any. With `RK_BLESS=1` this test writes that file.

use std::fs;
use std::path::Path;

use rk_core::Diagnostic;
use rk_kustomize::Build;

use crate::{difference, reference};

fn describe(level: &str, said: &Diagnostic) -> String {
    let place = said.place().map(|place| format!("{}:{}: ", place.file(), place.line())).unwrap_or_default();
    let details = said.details().iter().map(|detail| describe("  see", detail));
    let hints = said.hints().iter().map(|hint| format!("  hint: {hint}\n"));
    format!("{level}: {place}{said}\n{}", details.chain(hints).collect::<String>())
}

fn check(case: &Path) -> Option<String> {
    let root = Some(case.join("root")).filter(|root| root.exists()).unwrap_or(case.to_owned());
    let ours = Build::new().run(&root);
    let messages = match &ours {
        Ok(built) => built.warnings().iter().map(|warning| describe("warning", warning)).collect(),
        Err(error) => describe("error", error.diagnostic()),
    };
    let (messages, file) = (messages.replace(&format!("{}/", case.display()), ""), case.join("messages.txt"));
    if std::env::var_os("RK_BLESS").is_some() && !messages.is_empty() {
        fs::write(&file, &messages).unwrap();
    }
    let expected = fs::read_to_string(file).unwrap_or_default();
    match (reference(&root), ours.map(|built| built.to_yaml())) {
        (Ok(theirs), Ok(ours)) if theirs != ours => Some(difference(&theirs, &ours)),
        (Ok(_), Err(_)) => Some(format!("only kustomize builds it: {messages}")),
        (Err(cause), Ok(_)) => Some(format!("only kustomize refuses it: {cause}")),
        _ => (messages != expected).then(|| difference(&expected, &messages)),
    }
}

#[test]
fn each_folder_builds_as_in_kustomize() {
    let cases: Vec<_> = fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()).collect();
    let failures: Vec<_> =
        cases.iter().filter_map(|case| Some(format!("{}\n{}", case.display(), check(case)?))).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
