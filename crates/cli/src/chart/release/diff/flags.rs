//! helm-diff's own flags, and the `HELM_DIFF_*` variables behind them.

use anstream::ColorChoice;
use clap::Args;
use regex::bytes::Regex;
use rk_release::{Comparison, SecretValues};

use crate::chart::conventions::{switches, variable};
use crate::flags::values::boolean;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct DiffFlags {
    /// Exit with 2 if there is a change
    #[arg(long)]
    pub(super) detailed_exitcode: bool,

    /// diff, simple, json, structured, dyff, or template for the one in the file HELM_DIFF_TPL [default: HELM_DIFF_OUTPUT, or diff]
    #[arg(long, value_name = "FORMAT")]
    pub(super) output: Option<String>,

    /// Print only so many lines around each change; -1 for the whole object [default: HELM_DIFF_OUTPUT_CONTEXT, or -1]
    #[arg(short = 'C', long, value_name = "LINES")]
    context: Option<i64>,

    /// Do not print how objects of this kind change
    #[arg(long, value_name = "KIND")]
    suppress: Vec<String>,

    /// The same as --suppress Secret
    #[arg(short = 'q', long)]
    suppress_secrets: bool,

    /// Do not print the lines that match
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub(super) suppress_output_line_regex: Vec<Regex>,

    /// Print the values of Secrets
    #[arg(long)]
    show_secrets: bool,

    /// Print the values of Secrets, as text
    #[arg(long)]
    show_secrets_decoded: bool,

    /// Compare the test hooks too
    #[arg(long)]
    include_tests: bool,

    /// Let comments and style make no difference [default: HELM_DIFF_NORMALIZE_MANIFESTS]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = boolean, value_name = "BOOL")]
    normalize_manifests: Option<bool>,

    /// Take CRLF for LF
    #[arg(long)]
    strip_trailing_cr: bool,

    /// Take a removed and an added object for a renamed one, if less than this share of their lines differs
    #[arg(short = 'D', long, value_name = "FRACTION", default_value = "0")]
    find_renames: f32,

    // It takes the place of the global flag, so it has that one's name and type.
    /// Use colour [default: HELM_DIFF_COLOR, or on a terminal]
    #[arg(long, alias = "colour", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    #[arg(value_parser = when, value_name = "BOOL")]
    color: Option<String>,

    /// Use no colour
    #[arg(long)]
    no_color: bool,
}

// Those that only `diff upgrade` has.
#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct PreviewFlags {
    /// Show every object as the server has it, and not only those that have drifted [default: HELM_DIFF_THREE_WAY_MERGE]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = boolean, value_name = "BOOL")]
    three_way_merge: Option<bool>,

    /// Show the CRDs in crds/ that would be written
    #[arg(long)]
    include_crds: bool,

    /// Allow kinds that the cluster does not serve yet
    #[arg(long)]
    disable_validation: bool,

    /// With --disable-validation or --dry-run, the version in .Capabilities.KubeVersion
    #[arg(long, value_name = "VERSION", default_value = "", hide_default_value = true)]
    kube_version: String,

    /// With --disable-validation or --dry-run, add to .Capabilities.APIVersions
    #[arg(short, long, value_name = "VERSIONS", value_delimiter = ',')]
    api_versions: Vec<String>,
}

impl DiffFlags {
    pub(super) fn comparison(&self) -> Comparison {
        let secrets = match (self.show_secrets_decoded, self.show_secrets) {
            (true, _) => SecretValues::Decoded,
            (_, true) => SecretValues::Shown,
            _ => SecretValues::Masked,
        };
        Comparison::default()
            .tests(self.include_tests)
            .normalize(self.normalize_manifests.or_else(|| switch("HELM_DIFF_NORMALIZE_MANIFESTS")) == Some(true))
            .strip_trailing_cr(self.strip_trailing_cr)
            .renames(self.find_renames)
            .secrets(secrets)
    }

    /// `None` for the whole object.
    pub(super) fn context(&self) -> Option<usize> {
        self.context.or_else(|| variable("HELM_DIFF_OUTPUT_CONTEXT")?.parse().ok())?.try_into().ok()
    }

    pub(super) fn suppresses(&self, kind: &str) -> bool {
        self.suppress.iter().any(|it| it == kind) || self.suppress_secrets && kind == "Secret"
    }

    /// `--color` has had its effect as the global flag.
    pub(super) fn choose_colour(&self) {
        let by_variable = if self.color.is_some() { None } else { switch("HELM_DIFF_COLOR") };
        match if self.no_color { Some(false) } else { by_variable } {
            Some(true) => ColorChoice::Always.write_global(),
            Some(false) => ColorChoice::Never.write_global(),
            None => {}
        }
    }
}

impl PreviewFlags {
    pub(super) fn add_to(&self, comparison: Comparison) -> Comparison {
        comparison
            .live(self.three_way_merge.or_else(|| switch("HELM_DIFF_THREE_WAY_MERGE")) == Some(true))
            .crds(self.include_crds)
            .skip_validation(self.disable_validation)
            .kube_version(self.kube_version.clone())
            .api_versions(self.api_versions.clone())
    }
}

fn switch(name: &str) -> Option<bool> {
    boolean(&variable(name)?).ok()
}

fn when(text: &str) -> Result<String, String> {
    match text {
        "auto" | "always" | "never" => Ok(text.into()),
        _ => Ok(if boolean(text)? { "always" } else { "never" }.into()),
    }
}

fn pattern(text: &str) -> Result<Regex, &'static str> {
    rk_template::translate_regex(text).ok().and_then(|it| Regex::new(&it).ok()).ok_or("it is not a regular expression")
}
