//! Random overlays give the same bytes as in kustomize. `RK_KUSTOMIZE_SEED` and `RK_KUSTOMIZE_CASES` run others and more.

use rk_kustomize::Build;

use crate::{difference, overlays, reference};

#[test]
fn random_overlays_build_as_in_kustomize() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (number("RK_KUSTOMIZE_SEED", 0), number("RK_KUSTOMIZE_CASES", 100));
    let (mut built, mut failures) = (0, Vec::new());
    for seed in first..first + count {
        let folder = tempfile::tempdir().unwrap();
        let root = overlays::write_random(folder.path(), seed);
        let problem = match (reference(&root), Build::new().run(&root).map(|built| built.to_yaml())) {
            (Ok(theirs), Ok(ours)) if theirs == ours => {
                built += 1;
                continue;
            }
            (Err(_), Err(_)) => continue,
            (Ok(theirs), Ok(ours)) => difference(&theirs, &ours),
            (Ok(_), Err(error)) => format!("only kustomize builds it: {:?}", error.diagnostic()),
            (Err(cause), Ok(_)) => format!("only kustomize refuses it: {cause}"),
        };
        failures.push(format!("seed {seed}, kept in {}\n{problem}", folder.keep().display()));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{built} of {count} were built, and the rest refused by both");
    assert!(built * 2 >= count, "too few of the overlays are valid to test much");
}
