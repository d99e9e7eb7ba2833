//! Records what Helm makes of the cases in `tests/cases` that have no result yet.
//!
//! With Helm 4.2.0 on the path: `cargo run -p rk-template --example record -- crates/template/tests/cases/*.txt`

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rk_template::Str;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let home = tempfile::tempdir()?;
    let chart = home.path().join("chart");
    fs::create_dir_all(chart.join("templates"))?;
    fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: c\nversion: 0.1.0\n")?;
    fs::write(chart.join("values.yaml"), format!("{{\"data\": {}}}", include_str!("../tests/cases/data.json")))?;
    fs::write(home.path().join("kubeconfig"), "")?;

    for file in env::args().skip(1) {
        let cases = fs::read_to_string(&file)?;
        let mut lines = cases.lines().peekable();
        let (mut recorded, mut template) = (String::new(), Vec::new());
        while let Some(line) = lines.next() {
            recorded += &format!("{line}\n");
            match line.strip_prefix("> ") {
                Some(text) => template.push(text),
                None => template.clear(),
            }
            if !template.is_empty() && !lines.peek().is_some_and(|next| next.starts_with(['>', '=', '!'])) {
                recorded += &format!("{}\n", ask_helm(home.path(), &template.join("\n"))?);
            }
        }
        fs::write(file, recorded)?;
    }
    Ok(())
}

/// Goes through `tpl`, because Helm rewords Go's errors everywhere else.
fn ask_helm(home: &Path, template: &str) -> Result<String> {
    let call = format!("tpl (b64dec {:?}) .Values.data", BASE64_STANDARD.encode(template));
    fs::write(home.join("chart/templates/case.yaml"), format!("output: <{{{{ {call} | b64enc }}}}>"))?;
    let helm = Command::new("helm")
        .args(["template", "chart"])
        .current_dir(home)
        .envs([("HOME", home), ("KUBECONFIG", &home.join("kubeconfig"))])
        .output()?;
    let (stdout, stderr) = (String::from_utf8_lossy(&helm.stdout), String::from_utf8_lossy(&helm.stderr));
    if let Some((_, encoded)) = stdout.split_once("output: <") {
        return Ok(format!("= {}", Str::from(BASE64_STANDARD.decode(encoded.trim_end_matches(['>', '\n']))?).quoted()));
    }
    let (_, error) =
        stderr.split_once(&format!("{}: ", Str::from(template).quoted())).ok_or_else(|| stderr.to_string())?;
    let error = error.rsplit_once("\n\nUse --debug").map_or(error, |(error, _)| error);
    Ok(format!("! {}", error.replace('\n', "\\n")))
}
