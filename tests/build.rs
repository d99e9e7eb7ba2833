//! Makes a test of each `.case` file under `cases`, in a module for each folder.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cases");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("cases.rs"), tests_in(Path::new("cases"))?)
}

fn tests_in(folder: &Path) -> io::Result<String> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut code = String::new();
    for path in paths {
        if path.is_dir() {
            code += &format!("mod {} {{\n{}}}\n", identifier(&path), tests_in(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "case") {
            code += &format!("#[test]\nfn {}() {{ crate::cases::check({path:?}) }}\n", identifier(&path));
        }
    }
    Ok(code)
}

fn identifier(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|letter: char| letter.is_ascii_digit()) { format!("_{name}") } else { format!("r#{name}") }
}
