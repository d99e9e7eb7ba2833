//! What a conflict says.

use serde_json::json;

use super::{SHOP, edit, grant, rk};
use crate::support::{Sandbox, User};

fn contested() -> Sandbox<'static> {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side --field-manager red", &SHOP.replace("0.5", "500m")).succeeds();
    edit(&sandbox, "deployment", "tuner", json!({"spec": {"replicas": 7}}));
    sandbox.write("shop.yaml", SHOP.replace("0.5", "500m").replace("shop:1", "shop:2"));
    sandbox
}

#[test]
fn a_conflict_gives_owner_time_values_line_and_ways_out() {
    let sandbox = contested();
    let refusal = sandbox.rk("apply --server-side -f shop.yaml").fails();
    let refusal = refusal
        .stderr_has(r#"Apply failed with 3 conflicts: it conflicts with "red" and "tuner""#)
        .stderr_matches(
            r#"with "tuner" using apps/v1: .spec.replicas is 7 \(Update at \S+Z\), and the manifest wants 3"#,
        )
        .stderr_matches(r#"with "red": \S+\.image is "shop:1" \(Apply at \S+Z\), and the manifest wants "shop:2""#)
        .stderr_has("shop.yaml:5:")
        .stderr_has("shop.yaml:13:")
        .stderr_has("--force-conflicts");
    sandbox.rk("apply --server-side --dry-run=client -f shop.yaml").fails().stderr_is(&refusal.stderr);
}

#[test]
fn a_user_who_may_only_patch_still_learns_the_fields_and_their_owners() {
    let sandbox = contested();
    grant(&sandbox, &["patch"]);
    let apply = sandbox.rk("apply --server-side -f shop.yaml").env("KUBECONFIG", sandbox.kubeconfig(User::Limited));
    apply.fails().stderr_has(r#"conflict with "tuner" using apps/v1: .spec.replicas"#);
}
