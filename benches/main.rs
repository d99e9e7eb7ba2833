//! The libraries' hot paths, each at two sizes: `cargo bench -p rk-benches [-- FILTER]`.

mod merging;
mod text;

use std::time::Duration;

use criterion::Criterion;
use serde_json::{Value, json};

/// The lengths of the keyed list. Ten times the items should take about ten times as long.
const SIZES: [usize; 2] = [1000, 10_000];

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for size in SIZES {
        merging::three_way(&mut criterion, size);
        merging::field_sets(&mut criterion, size);
        text::yaml(&mut criterion, size);
        text::templates(&mut criterion, size);
    }
    criterion.final_summary();
}

/// A Deployment with so many variables. From one `revision` to the next, one in a hundred goes, comes or changes.
fn deployment(variables: usize, revision: usize) -> Value {
    let variable = |number: usize| match number % 100 {
        0 => json!({"name": format!("SETTING_{number}_{revision}"), "value": "on"}),
        1 => json!({"name": format!("SETTING_{number}"), "value": revision.to_string()}),
        _ => json!({"name": format!("SETTING_{number}"), "value": "on"}),
    };
    let mut object = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "shop"},
        "spec": {"template": {"spec": {"containers": [{"name": "main", "image": "example/shop"}]}}},
    });
    object["spec"]["template"]["spec"]["containers"][0]["env"] = (0..variables).map(variable).collect();
    object
}
