//! The files of a new chart.

use bstr::ByteSlice;
use serde_json::json;

use crate::{Chart, Error, ErrorKind, File, Package, Result, package};

/// What stands for the chart's name in a starter's templates and values.
const PLACEHOLDER: &str = "<CHARTNAME>";

/// Its archive's name must still fit a file system.
const MAX_NAME_BYTES: usize = 250;

macro_rules! starter {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../starter/", $name)))),*] };
}

const STARTER: [(&str, &str); 10] = starter![
    ".helmignore",
    "Chart.yaml",
    "values.yaml",
    "templates/NOTES.txt",
    "templates/_helpers.tpl",
    "templates/deployment.yaml",
    "templates/ingress.yaml",
    "templates/service.yaml",
    "templates/serviceaccount.yaml",
    "templates/tests/answers.yaml"
];

/// The files of a new chart: a copy of `starter` with `name` for each `<CHARTNAME>`, or else a small web server.
///
/// ```
/// let files = rk_chart::scaffold("shop", None)?;
/// let chart = rk_chart::Chart::from_files(files.iter().map(|file| (file.name(), file.data())))?;
/// assert_eq!(chart.metadata().name(), "shop");
/// # Ok::<(), rk_chart::Error>(())
/// ```
pub fn scaffold(name: &str, starter: Option<&Chart>) -> Result<Vec<File>> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if matches!(name, "" | "." | "..") || name.len() > MAX_NAME_BYTES || !name.bytes().all(is_allowed) {
        return Err(Error::new(ErrorKind::Argument, format!("invalid chart name {name:?}"))
            .hint(format!("use at most {MAX_NAME_BYTES} letters, digits, `.`, `_` and `-`")));
    }
    let Some(starter) = starter else {
        // A name such as 1.0 or yes needs quotes in YAML.
        let scalar = rk_yaml::to_yaml(&name.into());
        let fill = |(file, text): (&str, &str)| {
            let name = if file == "Chart.yaml" { scalar.trim_end() } else { name };
            File::new(file.to_owned(), text.replace(PLACEHOLDER, name).into_bytes())
        };
        return Ok(STARTER.map(fill).into());
    };

    let about = json!({
        "apiVersion": "v2",
        "appVersion": "0.1.0",
        "description": "A Helm chart for Kubernetes",
        "name": name,
        "type": "application",
        "version": "0.1.0",
    });
    let mut files = vec![File::new("Chart.yaml".to_owned(), rk_yaml::to_yaml(&about).into_bytes())];
    files.extend(package::content(starter).map(|file| match file.name() {
        path if path == "values.yaml" || path.starts_with("templates/") => {
            File::new(path.to_owned(), file.data().replace(PLACEHOLDER, name))
        }
        _ => file.clone(),
    }));
    for package in starter.subcharts.iter().map(Package::new) {
        files.push(File::new(format!("charts/{}", package.file_name()), package.to_bytes()?));
    }
    Ok(files)
}
