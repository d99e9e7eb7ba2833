//! Previews for a user who may not write.

use crate::server_side::{SHOP, grant, rk};
use crate::support::{Sandbox, User};

#[test]
fn a_reader_sees_the_changes_and_is_told_what_is_unknown() {
    for strategy in ["", "--server-side"] {
        let sandbox = Sandbox::new();
        grant(&sandbox, &["get", "list"]);
        let diff = |flags: &str, manifest: &str| {
            rk(&sandbox, &format!("diff {strategy} {flags}"), manifest)
                .env("KUBECONFIG", sandbox.kubeconfig(User::Limited))
        };
        diff("--read-only", SHOP).exits(1).stdout_has("+            cpu: 500m\n").stderr_has("defaults, admission");
        rk(&sandbox, &format!("apply {strategy}"), SHOP).succeeds();
        diff("--read-only", SHOP).succeeds().stdout_is("").stderr_is("");

        let edited = SHOP.replace("  minReadySeconds: 5\n", "").replace("shop:1", "shop:2");
        diff("", &edited).exits(2).stderr_has("--read-only");
        let preview = diff("--read-only", &edited).exits(1).stdout;
        let changes: Vec<_> = preview.lines().skip(3).filter(|line| line.starts_with(['+', '-'])).collect();
        assert_eq!(changes, ["-  minReadySeconds: 5", "-        image: shop:1", "+        image: shop:2"]);
    }
}
