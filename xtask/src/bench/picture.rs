//! Tables as a bar chart in SVG.

use super::Contender;
use super::table::{Table, duration};

const WIDTH: usize = 800;
const MARGIN: usize = 16;
const BARS_START: usize = 230;
const LONGEST_BAR: f64 = 410.0;
const LINE: usize = 15;

/// The bars of one work share a scale. It has a background of its own, to be legible on a dark page too.
pub(super) fn svg(tables: &[&Table]) -> String {
    let (mut shapes, mut y) = (Vec::new(), 0);
    for table in tables {
        y += 2 * LINE;
        let title = table.title().replace('&', "&amp;").replace('<', "&lt;");
        shapes.push(format!(r#"<text x="{MARGIN}" y="{y}" font-size="15" font-weight="bold">{title}</text>"#));
        for work in table.works() {
            y += LINE / 2;
            shapes.push(format!(r#"<text x="{MARGIN}" y="{}">{work}</text>"#, y + LINE));
            let times: Vec<_> =
                table.contenders().into_iter().filter_map(|it| Some((it, table.median(work, it)?.time))).collect();
            let longest = times.iter().map(|(_, time)| *time).max().unwrap_or_default();
            for (contender, time) in times {
                y += LINE;
                let length = (LONGEST_BAR * time.div_duration_f64(longest)).ceil() as usize;
                let (top, colour) = (y - 10, colour(contender));
                shapes.push(format!(
                    r#"<rect x="{BARS_START}" y="{top}" width="{length}" height="12" fill="{colour}"/>"#
                ));
                let (end, name) = (BARS_START + length + 6, contender.title());
                shapes.push(format!(r#"<text x="{end}" y="{y}">{name}: {}</text>"#, duration(time)));
            }
        }
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {}" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Wall time of rk and of the tools that it replaces; shorter is better</title>
<rect width="100%" height="100%" fill="#fff"/>
{}
</svg>
"##,
        y + MARGIN,
        shapes.join("\n")
    )
}

fn colour(contender: Contender) -> &'static str {
    match contender {
        Contender::Rk | Contender::Planned => "#d9480f",
        Contender::Floor => "#ced4da",
        Contender::Tuned => "#8da9c4",
        Contender::Kubectl | Contender::Helm => "#41658a",
    }
}
