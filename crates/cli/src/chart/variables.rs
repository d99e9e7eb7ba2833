//! The settings in effect, as Helm's variables.

use std::collections::BTreeMap;
use std::path::Path;

use super::settings::Settings;
use crate::flags::values::boolean;

/// The variables that are given as they are set, with their defaults.
const PLAIN: [(&str, &str); 9] = [
    ("HELM_BURST_LIMIT", "100"),
    ("HELM_KUBEAPISERVER", ""),
    ("HELM_KUBEASGROUPS", ""),
    ("HELM_KUBEASUSER", ""),
    ("HELM_KUBECAFILE", ""),
    ("HELM_KUBECONTEXT", ""),
    ("HELM_KUBETLS_SERVER_NAME", ""),
    ("HELM_KUBETOKEN", ""),
    ("HELM_MAX_HISTORY", "10"),
];

pub(super) fn variables(settings: &Settings) -> BTreeMap<&'static str, String> {
    let flags = settings.cluster.as_variables();
    let given = |name: &str| {
        let flag = flags.iter().find(|(variable, _)| *variable == name).and_then(|(_, value)| value.clone());
        flag.or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    };
    let (places, shown) = (settings.locations.resolve(), |path: &Path| path.display().to_string());
    let is_insecure = given("HELM_KUBEINSECURE_SKIP_TLS_VERIFY").is_some_and(|it| boolean(&it) == Ok(true));
    let mut all = BTreeMap::from([
        ("HELM_BIN", std::env::args_os().next().unwrap_or_default().display().to_string()),
        ("HELM_CACHE_HOME", shown(places.cache_home())),
        ("HELM_CONFIG_HOME", shown(places.config_home())),
        ("HELM_CONTENT_CACHE", shown(places.content_cache())),
        ("HELM_DATA_HOME", shown(places.data_home())),
        ("HELM_DEBUG", settings.debug().to_string()),
        ("HELM_KUBEINSECURE_SKIP_TLS_VERIFY", is_insecure.to_string()),
        ("HELM_NAMESPACE", settings.namespace()),
        ("HELM_PLUGINS", shown(places.plugins())),
        ("HELM_QPS", format!("{:.2}", given("HELM_QPS").and_then(|it| it.parse::<f32>().ok()).unwrap_or(0.0))),
        ("HELM_REGISTRY_CONFIG", shown(places.registry_config())),
        ("HELM_REPOSITORY_CACHE", shown(places.repository_cache())),
        ("HELM_REPOSITORY_CONFIG", shown(places.repository_config())),
    ]);
    all.extend(PLAIN.map(|(name, default)| (name, given(name).unwrap_or_else(|| default.to_owned()))));
    // Helm shows this one only if it comes from the flag.
    all.extend(
        flags.iter().filter(|(name, _)| *name == "KUBECONFIG").filter_map(|(name, it)| Some((*name, it.clone()?))),
    );
    all
}
