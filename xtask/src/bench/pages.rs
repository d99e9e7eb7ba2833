//! Puts the figures into the documentation.

use std::{fs, thread};

use anyhow::{Context, Result};
use xtask::cargo::workspace;

use super::applying::Phase;
use super::table::{Table, duration};
use super::{Contender, picture};

const START: &str = "<!-- cargo xtask bench --write -->";
const END: &str = "<!-- end -->";
const PICTURE: &str = "![The times below as bars](performance.svg)";

/// `of_objects` is in ascending order of size.
pub(super) fn write(of_objects: &[Table], others: &[Table], plans: &Table) -> Result<()> {
    let largest = of_objects.last().context("nothing was measured")?;
    let sections: Vec<_> = of_objects.iter().rev().chain([plans]).chain(others).map(Table::to_string).collect();
    let legend = format!("Each cell has the wall time and the peak memory of one command, on {}.", machine());
    fill("docs/performance.md", &format!("\n\n{PICTURE}\n\n{legend}\n\n{}\n", sections.join("\n")))?;
    let drawn: Vec<_> = [largest].into_iter().chain(others).collect();
    fs::write(workspace().join("docs/performance.svg"), picture::svg(&drawn))?;
    fill("README.md", &headline(largest).context("the README's headline needs runs that were left out")?)
}

fn headline(table: &Table) -> Option<String> {
    let time = |phase: Phase, contender| Some(duration(table.median(phase.title(), contender)?.time));
    Some(format!(
        "It creates {} in {} where kubectl takes {}.\n  With nothing to change it takes {}, and kubectl at its best {}.",
        table.size(),
        time(Phase::Create, Contender::Rk)?,
        time(Phase::Create, Contender::Kubectl)?,
        time(Phase::NoOp, Contender::Rk)?,
        time(Phase::NoOp, Contender::Tuned)?,
    ))
}

fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model.trim());
    format!("{} cores ({model})", thread::available_parallelism().map_or(1, usize::from))
}

/// Replaces what stands between the marks in a file.
fn fill(file: &str, figures: &str) -> Result<()> {
    let path = workspace().join(file);
    let text = filled(&fs::read_to_string(&path)?, figures).with_context(|| format!("{file} lacks {START}{END}"))?;
    Ok(fs::write(path, text)?)
}

fn filled(text: &str, figures: &str) -> Option<String> {
    let (before, rest) = text.split_once(START)?;
    let (_, after) = rest.split_once(END)?;
    Some([before, START, figures, END, after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_pages_have_a_place_for_the_figures() {
        for file in ["README.md", "docs/performance.md"] {
            let text = fs::read_to_string(workspace().join(file)).unwrap();
            let once = filled(&text, "first").expect(file);
            assert_eq!(filled(&once, "second"), filled(&text, "second"));
        }
    }
}
