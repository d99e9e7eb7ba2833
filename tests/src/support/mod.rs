//! What the tests are written with. Everything here panics on failure, which fails the test.
//!
//! ```text
//! let sandbox = Sandbox::new();
//! sandbox.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {mode: fast}}");
//! sandbox.rk("apply -f app.yaml").succeeds().stdout_is("configmap/app created\n");
//! assert_eq!(sandbox.get("configmap", "app")["data"]["mode"], "fast");
//! ```

mod outcome;
mod proxy;
mod run;
mod sandbox;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use outcome::Outcome;
pub use proxy::{Fault, Proxy, Request};
pub use run::{Args, KillSwitch, Run};
pub use sandbox::Sandbox;
pub use xtask::api::{self, Answer, Api};
pub use xtask::{Audit, ControlPlane, Options, User};

/// The control plane that most tests share. It starts on first use.
pub fn shared_plane() -> &'static ControlPlane {
    static PLANE: LazyLock<ControlPlane> = LazyLock::new(|| ControlPlane::start(Options::default()).unwrap());
    &PLANE
}

/// A second shared control plane, which also runs the built-in controllers. It starts on first use.
pub fn plane_with_controllers() -> &'static ControlPlane {
    static PLANE: LazyLock<ControlPlane> =
        LazyLock::new(|| ControlPlane::start(Options { controllers: true, ..Options::default() }).unwrap());
    &PLANE
}

/// The rk under test.
pub fn rk_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("RK") {
        Some(chosen) => xtask::cargo::workspace().join(chosen),
        None => xtask::cargo::build_rk(&["--package", "rk-cli"]).unwrap(),
    });
    &PATH
}

/// A number from the environment, with which a random test is run longer or from another seed.
pub fn number_from(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is a number")))
}

/// Whether the tests run on a control plane that is older than the reference.
pub fn is_older_server() -> bool {
    std::env::var("RK_SERVER_VERSION").is_ok_and(|version| version.as_str() < xtask::programs::KUBERNETES_VERSION)
}

/// Waits for something that happens in the background.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Asserts that two texts are equal, and shows a diff if they are not.
#[track_caller]
pub fn assert_same_text(what: &str, expected: &str, actual: &str) {
    let diff =
        || similar::TextDiff::from_lines(expected, actual).unified_diff().header("expected", "actual").to_string();
    assert!(expected == actual, "{what} differs:\n{}", diff());
}
