/// What to use in place of a kubectl flag that rk lacks.
pub(crate) fn hint_for_refused(flag: &str) -> Option<&'static str> {
    Some(match flag.split('=').next()? {
        "--record" => "set the annotation kubernetes.io/change-cause in the manifest",
        "--raw" => "rk works on manifests; use kubectl or curl for raw requests",
        "--edit" => "edit the file, then pass it with -f",
        "--interactive" | "-i" => "see what would be deleted with --dry-run=server",
        "--all" | "--all-namespaces" | "-A" | "--field-selector" => "rk works on the objects that -f or -k name",
        "--prune-whitelist" => "it is now called --prune-allowlist",
        "--kuberc" => "rk reads no kuberc; pass the flags themselves",
        "--match-server-version" => "rk works with any supported server version; leave it out",
        "--profile" | "--profile-output" | "--vmodule" | "--log-flush-frequency" => {
            "use -v=6 to see each request and its time"
        }
        _ => return None,
    })
}
