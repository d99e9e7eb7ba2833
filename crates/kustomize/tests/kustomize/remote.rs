//! What lies outside a kustomization's folder: files, and bases in Git repositories on this machine.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use rk_kustomize::{Build, ErrorKind};

use crate::{folder_with, write};

fn map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn commit(repository: &Path, tag: &str) {
    for words in ["init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm a", &format!("tag {tag}")]
    {
        let mut git = Command::new("git");
        git.args(words.split(' ')).current_dir(repository).env_clear().env("HOME", repository);
        assert!(git.env("PATH", std::env::var_os("PATH").unwrap()).status().unwrap().success());
    }
}

#[test]
fn a_base_is_fetched_at_its_ref_and_named_by_its_url() {
    let repository = folder_with(&[("app/kustomization.yaml", "resources: [a.yaml]"), ("app/a.yaml", &map("old"))]);
    commit(repository.path(), "v1");
    write(repository.path(), "app/a.yaml", map("new"));
    commit(repository.path(), "v2");
    let url = format!("file://{}", repository.path().display());
    let build = |text: String| Build::new().run(folder_with(&[("kustomization.yaml", &text)]).path());

    let both = build(format!("resources: ['{url}//app?ref=v1', '{url}//app']")).unwrap();
    assert_eq!(both.to_yaml(), [map("new"), map("old")].join("---\n"));
    assert_eq!(both.resources()[0].place(&[]).file(), format!("{url}//app/a.yaml"));
    assert_eq!(Build::new().run(format!("{url}//app?ref=v1")).unwrap().to_yaml(), map("old"));

    let traced = build(format!("resources: ['{url}//app?ref=v1']\nbuildMetadata: [originAnnotations]")).unwrap();
    let origin = &traced.resources()[0].value()["metadata"]["annotations"]["config.kubernetes.io/origin"];
    assert_eq!(*origin, format!("path: app/a.yaml\nrepo: {url}\nref: v1\n"));

    for (rest, cause) in
        [("app?ref=v3", "git fetch failed"), ("app?ref=--all", "git fetch failed"), ("none", "no folder")]
    {
        let error = build(format!("resources: ['{url}//{rest}']")).unwrap_err();
        assert!(error.to_string().contains(cause) && error.diagnostic().place().is_some(), "{error}");
    }
}

#[test]
fn a_remote_base_stays_in_its_repository_even_without_restrictions() {
    let outside = folder_with(&[("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", &map("private"))]);
    let repository = folder_with(&[
        ("file/kustomization.yaml", "resources: [link/a.yaml]"),
        ("base/kustomization.yaml", "resources: [link]"),
    ]);
    let url = format!("file://{}", repository.path().display());
    write(repository.path(), "circle/kustomization.yaml", format!("resources: ['{url}//circle']"));
    ["file/link", "base/link"].iter().for_each(|link| symlink(outside.path(), repository.path().join(link)).unwrap());
    commit(repository.path(), "v1");
    for (folder, cause) in
        [("file", "not in or below"), ("base", "outside its Git repository"), ("circle", "form a circle")]
    {
        let error = Build::new().restrict_loading(false).run(format!("{url}//{folder}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_file_outside_the_folder_is_read_only_without_restrictions() {
    let folder = folder_with(&[("a.yaml", &map("a")), ("root/kustomization.yaml", "")]);
    let root = folder.path().join("root");
    symlink("../a.yaml", root.join("link.yaml")).unwrap();
    for text in
        ["resources: [../a.yaml]", "resources: [link.yaml]", "configMapGenerator: [{name: a, files: [link.yaml]}]"]
    {
        write(&root, "kustomization.yaml", text);
        assert_eq!(Build::new().run(&root).unwrap_err().kind(), ErrorKind::Restricted);
        assert_eq!(Build::new().restrict_loading(false).run(&root).unwrap().resources().len(), 1);
    }
}
