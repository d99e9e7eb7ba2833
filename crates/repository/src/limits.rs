//! Where downloading and waiting stop.

use std::time::Duration;

/// The bytes of a repository's index, once decompressed.
pub const INDEX_BYTES: u64 = 1 << 30;

/// The bytes of a chart's archive.
pub const ARCHIVE_BYTES: u64 = rk_chart::limits::CHART_BYTES;

/// The bytes of a registry's manifest, token or page of tags, of a provenance file, and of a `plugin.yaml`.
pub const DOCUMENT_BYTES: u64 = 4 << 20;

/// The bytes of a plugin's archive, both packed and unpacked.
pub const PLUGIN_BYTES: u64 = 1 << 30;

/// The files and folders in a plugin's archive.
pub const PLUGIN_FILES: usize = 100_000;

/// The bytes of a keyring.
pub const KEYRING_BYTES: u64 = 64 << 20;

/// The pages in a registry's list of tags.
pub const TAG_PAGES: usize = 1_000;

/// The redirects of one request.
pub const REDIRECTS: usize = rk_http::MAX_REDIRECTS;

/// How often a request is sent to a repository that is busy.
pub const TRIES: u32 = 3;

/// How often a request is sent to a registry that is busy or failing.
pub const REGISTRY_TRIES: u32 = 6;

/// How long connecting may take.
pub const CONNECTING: Duration = rk_http::CONNECT_TIMEOUT;

/// How long a server may stay silent.
pub const SILENCE: Duration = Duration::from_secs(120);

/// How long to wait for another writer of the settings, as in Helm.
pub const LOCKING: Duration = Duration::from_secs(30);
