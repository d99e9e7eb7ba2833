//! Columns for people.

use anstyle::Style;

use crate::terminal::{self, for_output};

pub(super) fn print(rows: Vec<Vec<(Style, String)>>) {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.1.chars().count())).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let mut text = String::new();
    for row in &rows {
        let mut line = String::new();
        for ((style, cell), width) in row.iter().zip(&widths) {
            line.extend([&*for_output(*style, cell), &" ".repeat(width + 2 - cell.chars().count())]);
        }
        text.extend([line.trim_end(), "\n"]);
    }
    terminal::print(text);
}
