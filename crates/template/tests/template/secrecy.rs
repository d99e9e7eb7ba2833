//! No error quotes a value.

use std::collections::BTreeSet;

use crate::{cases, host};

/// Each has the password, in a form that some function chokes on.
const ARGUMENTS: [&str; 12] = [
    "`hunter2`",
    "`db://a:hunter2%zz@b`",
    "`http://a:hunter2`",
    "`[hunter2(`",
    "`1hunter2`",
    "`-----BEGIN hunter2-----\nAAAA\n-----END hunter2-----`",
    "(list `hunter2é`)",
    "(list (list `hunter2`))",
    "(dict `userinfo` `hunter2 %`)",
    "7654321",
    "nil",
    "now",
];

fn assert_silent(template: &str) -> bool {
    let Err(error) = host::render(template) else { return false };
    assert!(!error.message().contains("hunter2") && !error.message().contains("7654321"), "{template}: {error}");
    true
}

/// The functions that the recorded cases call, less those that take long, or that quote names or the author's words.
fn functions() -> BTreeSet<String> {
    let all = cases::all();
    let words = all.iter().flat_map(|case| case.template.split(|it: char| !it.is_ascii_alphanumeric()));
    let mut names: BTreeSet<_> = words.filter(|it| it.starts_with(char::is_lowercase)).map(String::from).collect();
    let left_out = ["fail", "include", "tpl", "bcrypt", "htpasswd", "derivePassword", "gen", "rand", "repeat"];
    names.retain(|name| !left_out.iter().any(|start| name.starts_with(start)) && !name.ends_with("indent"));
    let mut engine = host::engine();
    names.retain(|name| engine.parse("probe", format!("{{{{ print ({name}) }}}}")).is_ok());
    names
}

#[test]
fn no_function_quotes_its_arguments() {
    let (functions, mut failures) = (functions(), 0);
    assert!(functions.len() > 150, "{}", functions.len());
    let given = |argument: &str| if argument == "nil" { "nil".to_owned() } else { format!("({argument})") };
    for function in &functions {
        for first in ARGUMENTS.map(given) {
            let rests = ARGUMENTS.map(given).into_iter().chain(["", "`a` `a`", "`a` 1", "1 `a`"].map(String::from));
            for rest in rests {
                failures += usize::from(assert_silent(&format!("{{{{ {function} {first} {rest} }}}}")));
            }
        }
    }
    assert!(failures > 1000, "{failures}");
}

#[test]
fn nor_does_a_range_or_a_certificate() {
    for action in [
        "range `hunter2` }}{{ end",
        "range $a, $b := 7654321 }}{{ end",
        "genSelfSignedCert `a` (list `hunter2`) nil 1",
        "genSelfSignedCert `a` nil (list `hunter2é`) 1",
        "genSelfSignedCert `a` nil (list (list `hunter2`)) 1",
        "genCAWithKey `a` 1 `-----BEGIN hunter2-----\nAAAA\n-----END hunter2-----`",
        "mustFromJson `7654321e999`",
        "semver `765432176543217654321.0.0`",
    ] {
        assert!(assert_silent(&format!("{{{{ {action} }}}}")), "{action}");
    }
}
