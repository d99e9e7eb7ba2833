//! Whether the charts in `charts/` are those that `Chart.yaml` asks for.

use crate::{Chart, Dependency, version};

impl Dependency {
    pub(crate) fn is_met_by(&self, chart: &Chart) -> bool {
        self.name == chart.metadata.name && version::satisfies(&chart.metadata.version, &self.version)
    }
}

impl Chart {
    /// Whether a dependency is missing, or is there only outside its range and has a repository to be fetched from.
    pub fn needs_dependency_update(&self) -> bool {
        self.metadata.dependencies().iter().any(|dependency| {
            let is_missing = self.subcharts.iter().all(|chart| chart.metadata.name != dependency.name);
            let can_be_replaced = !dependency.version.is_empty() && !dependency.repository().is_empty();
            is_missing || can_be_replaced && !self.subcharts.iter().any(|chart| dependency.is_met_by(chart))
        })
    }

    /// Takes out the subcharts that are outside their range while another version is inside it.
    pub fn remove_replaced_dependencies(&mut self) -> Vec<Chart> {
        let is_replaced = |chart: &Chart| {
            self.missed_range(chart).is_some_and(|missed| self.subcharts.iter().any(|it| missed.is_met_by(it)))
        };
        let mut verdicts = Vec::from_iter(self.subcharts.iter().map(is_replaced)).into_iter();
        self.subcharts.extract_if(.., |_| verdicts.next().unwrap_or(false)).collect()
    }

    /// The declaration of `subchart`, if it has any and fits none.
    pub(crate) fn missed_range(&self, subchart: &Chart) -> Option<&Dependency> {
        let declared = || self.metadata.dependencies().iter().filter(|it| it.name == subchart.metadata.name);
        let fits = declared().any(|dependency| dependency.version.is_empty() || dependency.is_met_by(subchart));
        if fits { None } else { declared().next() }
    }
}
