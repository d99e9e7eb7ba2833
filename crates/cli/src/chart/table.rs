//! Lists in Helm's three forms.

use clap::ValueEnum;
use console::measure_text_width;
use serde_json::Value as Json;

use crate::terminal::{self, print_line};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Yaml,
}

/// Prints rows as maps with these keys, which in JSON keep their order.
pub(super) fn print_records<const N: usize>(format: Format, keys: [&str; N], rows: &[[&str; N]]) {
    if format == Format::Yaml {
        let record = |row: &[&str; N]| keys.into_iter().zip(*row).collect::<Json>();
        return terminal::print_foreign(rk_yaml::to_yaml(&rows.iter().map(record).collect()));
    }
    let member = |(key, value): (&str, &str)| format!("\"{key}\":{}", rk_yaml::to_json(&value.into()));
    let record = |row: &[&str; N]| format!("{{{}}}", Vec::from_iter(keys.into_iter().zip(*row).map(member)).join(","));
    terminal::print_foreign(format!("[{}]\n", Vec::from_iter(rows.iter().map(record)).join(",")));
}

/// Pads each cell to its column's width, with a tab between two. `most` limits that width, unless it is 0.
pub(super) fn print_table<const N: usize>(rows: &[[&str; N]], most: usize) {
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| measure_text_width(row[column])).max().unwrap_or(0);
        if most == 0 { widest } else { widest.min(most) }
    });
    let line = |row: &[&str; N]| Vec::from_iter(row.iter().zip(widths).map(|(cell, to)| fit(cell, to))).join("\t");
    print_line(Vec::from_iter(rows.iter().map(line)).join("\n"));
}

fn fit(cell: &str, width: usize) -> String {
    if let Some(room) = width.checked_sub(measure_text_width(cell)) {
        return cell.to_owned() + &" ".repeat(room);
    }
    let (mut kept, mut used) = (String::new(), "...".len());
    for character in cell.chars() {
        kept.push(character);
        used += measure_text_width(character.encode_utf8(&mut [0; 4]));
        if used >= width {
            break;
        }
    }
    kept + "..."
}
