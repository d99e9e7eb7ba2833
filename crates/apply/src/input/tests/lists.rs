use super::*;

fn pod(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}}}")
}

/// kubectl refuses a List in a List, and an array.
#[test]
fn lists_and_arrays_are_flattened_in_order() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(pod);
    let text = format!("kind: List\nitems:\n- {a}\n- {{kind: List, items: [{b}]}}\n- {c}\n---\n- {d}");
    let manifests = parse(&text);
    assert_eq!(identities(&manifests), ["v1 Pod a", "v1 Pod b", "v1 Pod c", "v1 Pod d"]);
    assert_eq!(manifests.iter().map(|it| it.place(&[]).unwrap().line()).collect::<Vec<_>>(), [3, 4, 5, 7]);
    assert!(parse("kind: List\nitems: []\n---\n[]").is_empty());
}

#[test]
fn items_of_a_typed_list_inherit_its_type() {
    let text = format!("apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {{name: a}}\n- {}", pod("b"));
    assert_eq!(identities(&parse(&text)), ["apps/v1 Deployment a", "v1 Pod b"]);
    assert_refused("apiVersion: v1\nkind: PodList\nitems:\n- kind: Pod", "4:3 apiVersion not set");
    assert_refused("apiVersion: v1\nkind: List\nitems:\n- metadata: {}", "4:3 apiVersion and kind not set");
}

#[test]
fn a_list_needs_objects_for_items() {
    assert_refused("kind: List\nitems:", "2:1 a List needs a list of items (write `items: []`");
    assert_refused("kind: List", "1:1 a List needs a list of items");
    assert_refused("kind: List\nitems: [~]", "2:9 an item of a List must be an object");
    assert_refused("kind: AllowList\nitems: [a]", "2:9 an item of a List must be an object (if this is an object");
}

/// kubectl applies the items of each, and never the object.
#[test]
fn an_object_with_items_is_not_mistaken_for_a_list() {
    for kind in ["Basket", "AllowList", "List"] {
        for items in ["[]", "[10.0.0.1]", "[{metadata: {name: inner}}]", &format!("[{}]", pod("inner"))] {
            let text = format!("apiVersion: example.com/v1\nkind: {kind}\nmetadata: {{name: a}}\nitems: {items}");
            assert_eq!(identities(&parse(&text)), [format!("example.com/v1 {kind} a")]);
        }
    }
}

#[test]
fn a_real_list_with_a_stray_name_is_still_a_list() {
    let text = format!("apiVersion: v1\nkind: List\nmetadata: {{name: all}}\nitems: [{}]", pod("a"));
    assert_eq!(identities(&parse(&text)), ["v1 Pod a"]);
    let text = "apiVersion: batch/v1\nkind: JobList\nmetadata: {name: all}\nitems: [{apiVersion: batch/v1, kind: Job}]";
    assert_eq!(identities(&parse(text)), ["batch/v1 Job -"]);
}
