//! Each field is traced to the line that last set it, and no message shows a Secret's value.

use rk_core::Segment;
use rk_kustomize::Build;

use crate::{folder_with, write};

#[test]
fn each_line_is_explained_by_what_last_set_it() {
    let built = Build::new().run("tests/cases/every-field/root").unwrap();
    let explain = |kind| {
        let lines = built.resources().iter().find(|resource| resource.kind() == kind).unwrap().explain();
        let lines = lines.into_iter().map(|(line, place)| {
            let place = place.map(|place| {
                format!("{}:{}", place.file().trim_start_matches("tests/cases/every-field/"), place.line())
            });
            format!("{:30}{line}\n", place.unwrap_or_default())
        });
        lines.collect::<String>()
    };
    let (found, file) = (explain("Deployment") + &explain("ConfigMap"), "tests/cases/every-field/explained.txt");
    if std::env::var_os("RK_BLESS").is_some() {
        std::fs::write(file, &found).unwrap();
    }
    let expected = std::fs::read_to_string(file).unwrap();
    assert!(found == expected, "{}", crate::difference(&expected, &found));
}

#[test]
fn no_place_shows_a_secret() {
    let kustomization = "resources: [a.yaml]\nsecretGenerator:\n- {name: b, literals: [p=hunter2], envs: [b.env]}\nnamePrefix: x-\n\
        patches:\n- {path: p.yaml, target: {name: a}}\n";
    let folder = folder_with(&[
        ("kustomization.yaml", kustomization),
        ("a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {p: hunter2}}"),
        ("b.env", "q=hunter2"),
        ("p.yaml", "- {op: add, path: /type, value: hunter2}"),
    ]);
    for resource in Build::new().run(folder.path()).unwrap().resources() {
        assert!(resource.explain().iter().all(|(_, place)| place.as_ref().unwrap().excerpt().is_none()));
        assert!(resource.explain().iter().all(|(line, _)| !line.contains(" p: ") || line.contains("***")));
        assert!(!format!("{resource:?}").contains("hunter2"));
    }
    for (file, broken) in [
        ("p.yaml", "- {op: add, path: /no/such, value: hunter2}"),
        ("p.yaml", "- {op: add, value: hunter2"),
        ("a.yaml", "{apiVersion: v1, kind: Secret, data: {p: hunter2}}"),
        ("kustomization.yaml", "secretGenerator:\n- name: b\n  literals: [hunter2]\n"),
        ("kustomization.yaml", "resources: []\nsecretGenerator:\n- literals:\n  - k=BEGIN\nhunter2\nEND\n"),
        ("kustomization.yaml", "resources: [b.env]"),
        ("kustomization.yaml", "{secretGenerator: [{name: b, literals: [p=hunter2]}], nonsense: 1}"),
    ] {
        write(folder.path(), file, broken);
        let error = Build::new().run(folder.path()).unwrap_err();
        assert_eq!(error.diagnostic().place().unwrap().excerpt(), None, "{broken}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error:?}");
    }
}

#[test]
fn a_missing_field_is_placed_at_its_deepest_ancestor() {
    let built = Build::new().run("tests/cases/every-field/root").unwrap();
    let deployment = built.resources().iter().find(|resource| resource.kind() == "Deployment").unwrap();
    let place = deployment.place(&["spec".into(), "nothing".into(), Segment::Index(3)]);
    assert_eq!(place.excerpt().unwrap().0, "spec:");
}

#[test]
fn files_as_windows_saves_them_give_the_same_objects() {
    let files = [
        ("kustomization.yaml", "resources:\n- a.yaml\nconfigMapGenerator:\n- name: b\n  envs: [b.env]\n"),
        ("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n"),
        ("b.env", "A=1\nB=é\n"),
    ];
    let folder = folder_with(&files);
    let clean = Build::new().run(folder.path()).unwrap().to_yaml();
    let encodings: [fn(String) -> Vec<u8>; 2] =
        [String::into_bytes, |it| it.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for encode in encodings {
        files.iter().for_each(|(name, text)| {
            write(folder.path(), name, encode(format!("\u{feff}{}", text.replace('\n', "\r\n"))))
        });
        assert_eq!(Build::new().run(folder.path()).unwrap().to_yaml(), clean);
    }
}
