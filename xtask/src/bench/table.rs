//! The laps of one workload, by work and contender.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use super::Contender;
use super::track::Lap;

pub(super) struct Table {
    subject: Option<String>,
    pub(super) objects: usize,
    rows: Vec<(&'static str, BTreeMap<Contender, Vec<Lap>>)>,
}

impl Table {
    pub(super) fn new(subject: Option<String>, objects: usize) -> Self {
        Self { subject, objects, rows: Vec::new() }
    }

    pub(super) fn add(&mut self, work: &'static str, contender: Contender, lap: Lap) {
        let row = self.rows.iter().position(|(known, _)| *known == work).unwrap_or_else(|| {
            self.rows.push((work, BTreeMap::new()));
            self.rows.len() - 1
        });
        self.rows[row].1.entry(contender).or_default().push(lap);
    }

    pub(super) fn title(&self) -> String {
        match &self.subject {
            Some(subject) => format!("{subject}: {}", self.size()),
            None => self.size(),
        }
    }

    /// "1 object", "1,000 objects".
    pub(super) fn size(&self) -> String {
        match self.objects {
            1 => "1 object".into(),
            count @ ..1000 => format!("{count} objects"),
            count => format!("{},{:03} objects", count / 1000, count % 1000),
        }
    }

    pub(super) fn works(&self) -> impl Iterator<Item = &'static str> {
        self.rows.iter().map(|(work, _)| *work)
    }

    pub(super) fn contenders(&self) -> BTreeSet<Contender> {
        self.rows.iter().flat_map(|(_, cells)| cells.keys().copied()).collect()
    }

    /// The median time and the median peak, if the contender did this work.
    pub(super) fn median(&self, work: &str, contender: Contender) -> Option<Lap> {
        let laps = self.rows.iter().find(|(known, _)| *known == work)?.1.get(&contender)?;
        let (mut times, mut peaks): (Vec<_>, Vec<_>) = laps.iter().map(|lap| (lap.time, lap.peak_kib)).unzip();
        times.sort_unstable();
        peaks.sort_unstable();
        Some(Lap { time: times[laps.len() / 2], peak_kib: peaks[laps.len() / 2] })
    }

    pub(super) fn length_of_pass(&self, contender: Contender) -> Duration {
        self.works().filter_map(|work| self.median(work, contender)).map(|lap| lap.time).sum()
    }
}

/// As a section of Markdown.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contenders = self.contenders();
        let line = |first: &str, cell: &dyn Fn(Contender) -> String| {
            format!("| {first} |{}", contenders.iter().map(|it| format!(" {} |", cell(*it))).collect::<String>())
        };
        writeln!(f, "### {}\n\n{}", self.title(), line("Work", &|contender| contender.title().into()))?;
        writeln!(f, "|---|{}", "---:|".repeat(contenders.len()))?;
        for work in self.works() {
            let cell = |lap: Lap| format!("{} ({} MiB)", duration(lap.time), (lap.peak_kib + 512) / 1024);
            writeln!(f, "{}", line(work, &|contender| self.median(work, contender).map_or("not run".into(), cell)))?;
        }
        Ok(())
    }
}

pub(super) fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..0.01 => format!("{:.1} ms", seconds * 1000.0),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds @ ..10.0 => format!("{seconds:.2} s"),
        seconds => format!("{seconds:.1} s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_the_median_or_says_that_there_is_none() {
        let mut table = Table::new(None, 1000);
        for (milliseconds, peak_kib) in [(900, 1024), (100, 9000), (200, 2048)] {
            table.add("Create", Contender::Rk, Lap { time: Duration::from_millis(milliseconds), peak_kib });
        }
        table.add("Diff", Contender::Kubectl, Lap { time: Duration::from_secs(12), peak_kib: 70_000 });
        assert_eq!(
            table.to_string(),
            "### 1,000 objects\n\n| Work | rk | kubectl |\n|---|---:|---:|\n\
             | Create | 200 ms (2 MiB) | not run |\n| Diff | not run | 12.0 s (68 MiB) |\n"
        );
    }
}
