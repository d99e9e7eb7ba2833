//! `rk chart explain`.

use std::path::PathBuf;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_chart::{Explanation, Origin, Place, Release, Render, Setting};
use serde_json::Value as Json;

use super::conventions::switches;
use super::settings::Settings;
use super::source::Source;
use super::target::Target;
use super::values::ValueFlags;
use crate::diagnostic::Diagnostic;
use crate::terminal::{self, BOLD, CYAN, DIM, counted, for_output, harmless};

/// The characters of a value, and of a template's line, that are shown.
const VALUE_WIDTH: usize = 60;
const LINE_WIDTH: usize = 100;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Explain {
    /// The chart's folder or .tgz
    chart: PathBuf,

    /// The value, spelled as for --set: image.tag, hosts[0].name
    key: String,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    values: ValueFlags,
}

impl Explain {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let release = Release::new("release-name", &settings.namespace())?.upgrade(self.target.is_upgrade);
        let capabilities = self.target.capabilities()?;
        let (chart, values) = (self.source.load(&self.chart, settings)?, self.values.read(settings)?);
        let story = Render::new(&chart, &values, release).capabilities(capabilities).explain(&self.key)?;

        if let Some(failure) = story.failure() {
            let message = format!("the rendering stops early: {}", failure.message());
            Diagnostic::warning(message).at(failure.place()).print();
        }
        let is_used = story.readers().len() + story.dormant_readers().len() + story.switched_subcharts().len() > 0;
        if story.settings().is_empty() && story.value().is_none() && !is_used {
            let message = format!("nothing sets {}, and no template reads it", self.key);
            return Err(Diagnostic::error(message).hints(story.hint()).into());
        }
        terminal::print(self.tell(&story, is_used));
        Ok(())
    }

    fn tell(&self, story: &Explanation, is_used: bool) -> String {
        let outcome = story.value().map_or_else(|| " is not set".to_owned(), |value| format!(" = {}", brief(value)));
        let mut text = format!("{}\n", for_output(BOLD, &format!("{}{outcome}", self.key)));
        let settings = story.settings().iter().map(|setting| (self.said(setting), origin(setting)));
        text += &table("Set by, the winner first:", settings.collect(), [Style::new(), CYAN]);
        text += &table("Read by:", story.readers().iter().map(line).collect(), [CYAN, Style::new()]);
        let dormant = story.dormant_readers().iter().map(line).collect();
        text += &table("Read only in branches that these values do not take:", dormant, [CYAN, DIM]);
        for subchart in story.switched_subcharts() {
            text += &format!("\nIt switches the subchart {} on or off.\n", harmless(subchart));
        }
        if !is_used {
            text += "\nNo template reads it.\n";
            text.extend(story.hint().map(|hint| format!("{} {}\n", for_output(CYAN.bold(), "hint:"), harmless(hint))));
        }
        text
    }

    fn said(&self, setting: &Setting) -> String {
        let value = setting.written().map_or_else(|| brief(setting.value()), str::to_owned);
        let is_same_key = format!(".{}", self.key).ends_with(&format!(".{}", setting.key()));
        if is_same_key { value } else { format!("{} = {value}", setting.key()) }
    }
}

/// What is inside a map or a list was not asked for, and may be secret.
fn brief(value: &Json) -> String {
    match value {
        Json::Object(map) => {
            format!("{{{}}}", cut(&map.keys().map(String::as_str).collect::<Vec<_>>().join(", "), VALUE_WIDTH))
        }
        Json::Array(items) => format!("a list of {}", counted(items.len(), "item")),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        scalar => cut(&scalar.to_string(), VALUE_WIDTH),
    }
}

fn cut(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

fn origin(setting: &Setting) -> String {
    match setting.origin() {
        Origin::File(place) => format!("{}:{}", place.file(), place.line()),
        Origin::Flag(flag) => flag.to_string(),
        _ => String::new(),
    }
}

fn line(place: &Place) -> (String, String) {
    let text = place.excerpt().map(|(text, _)| cut(text.trim(), LINE_WIDTH));
    (format!("{}:{}", place.file(), place.line()), text.unwrap_or_default())
}

fn table(title: &str, rows: Vec<(String, String)>, [left_style, right_style]: [Style; 2]) -> String {
    let Some(width) = rows.iter().map(|(left, _)| left.chars().count()).max() else { return String::new() };
    let row = |(left, right): &(String, String)| {
        let padding = " ".repeat(width - left.chars().count());
        format!("  {}{padding}  {}\n", for_output(left_style, left), for_output(right_style, right))
    };
    format!("\n{title}\n{}", rows.iter().map(row).collect::<String>())
}
