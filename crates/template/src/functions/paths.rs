//! Paths with slashes. The `os` forms are those of Unix on every system, so that output does not depend on the host.

use bstr::ByteSlice;

use crate::Str;
use crate::render::Functions;

pub(super) fn register(functions: &mut Functions) {
    for [base_name, dir_name, clean_name, ext_name, is_abs_name] in
        [["base", "dir", "clean", "ext", "isAbs"], ["osBase", "osDir", "osClean", "osExt", "osIsAbs"]]
    {
        functions.add(base_name, base);
        functions.add(dir_name, |path: &[u8]| clean(&path[..path.len() - file_name(path).len()]));
        functions.add(clean_name, clean);
        functions.add(ext_name, extension);
        functions.add(is_abs_name, |path: &[u8]| path.starts_with(b"/"));
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(_, name)| name)
}

fn base(path: &[u8]) -> Str {
    let nameless: &[u8] = if path.is_empty() { b"." } else { b"/" };
    path.rsplit_str("/").find(|name| !name.is_empty()).unwrap_or(nameless).into()
}

fn extension(path: &[u8]) -> Str {
    let name = file_name(path);
    name[name.rfind_byte(b'.').unwrap_or(name.len())..].into()
}

fn clean(path: &[u8]) -> Vec<u8> {
    let absolute = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split_str("/") {
        match name {
            b"" | b"." => {}
            b".." if absolute || names.last().is_some_and(|last| *last != b"..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let start: &[u8] = if absolute {
        b"/"
    } else if names.is_empty() {
        b"."
    } else {
        b""
    };
    [start, &bstr::join("/", names)].concat()
}
