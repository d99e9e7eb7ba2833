use std::fs;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;
use crate::input::find_files;

fn folder_with(files: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files.split(' ') {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, CONFIG_MAP).unwrap();
    }
    folder
}

fn find(folder: &TempDir, argument: &str, recursive: bool) -> Result<String, InputError> {
    let files = find_files(&format!("{}/{argument}", folder.path().display()), recursive)?;
    let names: Vec<_> = files.iter().map(|file| file.strip_prefix(folder).unwrap().to_str().unwrap()).collect();
    Ok(names.join(" "))
}

#[test]
fn a_folder_gives_its_manifests_in_byte_order() {
    let folder = folder_with("a.json 2.yml 10.yaml B.yaml .h.yaml C.YAML notes.txt sub.yaml sub/z.yaml");
    assert_eq!(find(&folder, "", false).unwrap(), ".h.yaml 10.yaml 2.yml B.yaml a.json sub.yaml");
    assert_eq!(find(&folder, "", true).unwrap(), ".h.yaml 10.yaml 2.yml B.yaml a.json sub/z.yaml sub.yaml");
    assert_eq!(find(&folder, "notes.txt", false).unwrap(), "notes.txt");
}

/// kubectl refuses a link to a folder that is named without a final slash.
#[test]
fn links_to_folders_are_followed_only_when_named() {
    let folder = folder_with("real/a.yaml app/b.yaml");
    symlink("../real", folder.path().join("app/link")).unwrap();
    symlink("../real/a.yaml", folder.path().join("app/c.yaml")).unwrap();
    assert_eq!(find(&folder, "app", true).unwrap(), "app/b.yaml app/c.yaml");
    assert_eq!(find(&folder, "app/link", false).unwrap(), "app/link/a.yaml");
}

#[test]
fn a_broken_link_is_found_and_then_fails_to_read() {
    let folder = folder_with("real/a.yaml");
    for (link, target) in [("dangling.yaml", "absent"), ("folder.yaml", "real")] {
        symlink(target, folder.path().join(link)).unwrap();
        assert!(Manifests::read_file(&folder.path().join(link)).unwrap_err().to_string().contains(link));
    }
    assert_eq!(find(&folder, "", false).unwrap(), "dangling.yaml folder.yaml");
}

#[test]
fn patterns_are_kubectls() {
    let folder = folder_with(".a.yml b.yml c.txt [x].yaml x.yaml d/e.yaml d/deep/f.yaml none/notes.txt");
    for (pattern, expected) in [
        ("*.yml", ".a.yml b.yml"),
        ("?.txt", "c.txt"),
        ("[^bx].*", "c.txt"),
        ("[x].yaml", "[x].yaml"),
        (r"\[x*", "[x].yaml"),
        ("**/*.yaml", "d/e.yaml"),
        ("[dn]*", "d/e.yaml"),
    ] {
        assert_eq!(find(&folder, pattern, false).unwrap(), expected, "{pattern}");
    }
    assert!(find(&folder, "[a", false).unwrap_err().to_string().contains("is not valid"));
}

#[test]
fn finding_nothing_is_an_error() {
    let folder = folder_with("sub/a.yaml");
    for absent in ["absent.yaml", "*.yaml"] {
        let error = find(&folder, absent, false).unwrap_err();
        assert!(error.to_string().ends_with(&format!("{absent}\" does not exist")) && !error.is_empty_folder());
    }
    let error = find(&folder, "", false).unwrap_err();
    assert!(error.is_empty_folder() && error.hint().unwrap().to_string().contains("`recursive`"));
    assert!(find_files("", false).is_err());
}

#[test]
fn a_pipe_is_read_like_a_file() {
    let (reader, mut writer) = io::pipe().unwrap();
    io::Write::write_all(&mut writer, CONFIG_MAP.as_bytes()).unwrap();
    drop(writer);
    let name = format!("/dev/fd/{}", reader.as_raw_fd());
    let manifests = Manifests::read_file(&find_files(&name, false).unwrap()[0]).unwrap();
    assert_eq!(manifests.iter().next().unwrap().place(&[]).unwrap().file(), name);
}

#[test]
fn endless_and_oversize_inputs_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 32).unwrap();
    let endless = CONFIG_MAP.as_bytes().chain(io::repeat(b' '));
    for result in [Manifests::read_file(file.path()), Manifests::read_from("STDIN", endless)] {
        assert!(result.unwrap_err().to_string().ends_with("size limit of 128 MiB"));
    }
}
