use crate::{Error, ErrorKind, Result, limits};

/// What one chart has used of the limits. Subcharts share it, or archives within archives would multiply unchecked.
#[derive(Default)]
pub(super) struct Budget {
    bytes: u64,
    entries: usize,
}

impl Budget {
    /// Counts a file or folder before it is read.
    pub(super) fn admit(&mut self, name: &dyn std::fmt::Display, bytes: u64) -> Result<()> {
        if bytes > limits::FILE_BYTES {
            let message =
                format!("{name} is larger than the size limit of {} MiB for a file", limits::FILE_BYTES >> 20);
            return Err(
                Error::new(ErrorKind::Limit, message).hint("if the chart does not need it, add it to .helmignore")
            );
        }
        self.entries += 1;
        if self.entries > limits::ENTRIES {
            let message = format!("the chart has more than the limit of {} files and folders", limits::ENTRIES);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.spend(bytes)
    }

    pub(super) fn spend(&mut self, bytes: u64) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > limits::CHART_BYTES {
            let message = format!("the chart is larger than the size limit of {} MiB", limits::CHART_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    pub(super) fn bytes_left(&self) -> u64 {
        limits::CHART_BYTES.saturating_sub(self.bytes)
    }
}
