//! Servers that send something else than they should.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use flate2::write::GzEncoder;
use serde_json::json;

use super::{Site, archive, files, publish, sha256, write_app};
use crate::site::reply;
use crate::support::Sandbox;

fn added() -> (Sandbox<'static>, Site) {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    sandbox.rk(format!("chart repo add shop {}", site.url)).succeeds();
    (sandbox, site)
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn raw(site: &Site, path: &str, head: &str, body: &[u8]) {
    let bytes = [format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\n").as_bytes(), body].concat();
    site.on(path, move |_, stream| stream.write_all(&bytes).unwrap());
}

#[test]
fn a_broken_index_is_named_and_the_cached_one_stays() {
    let (sandbox, site) = added();
    let update_fails = |reason: &str| drop(sandbox.rk("chart repo update").fails().stdout_has(reason));
    for (index, reason) in [
        ("", "it is empty"),
        ("<html>Sign in</html>", "a web page"),
        ("entries: {}", "no API version"),
        ("apiVersion: v1\nentries:\n  web: [{name: web\n", "index.yaml is broken: line 3"),
        ("apiVersion: v1\nentries: [web]", "expected a map"),
        (r#"{"apiVersion": "v1", "entries": {"web": [{"na"#, "is broken"),
    ] {
        site.put("/index.yaml", index);
        update_fails(reason);
    }
    raw(&site, "/index.yaml", "Content-Length: 900", b"apiVersion: v1\n");
    update_fails("cut short after 15 of 900 bytes");
    raw(&site, "/index.yaml", "Transfer-Encoding: chunked", b"f\r\napiVersion: v1\n\r\n");
    update_fails("cut short");
    site.on("/index.yaml", |_, _| thread::sleep(Duration::from_secs(5)));
    sandbox.rk("chart repo update --timeout 200ms --fail-on-repo-update-fail").fails().stdout_has("timed out");

    sandbox.rk(format!("chart repo add other {} --timeout 100ms", site.url)).fails();
    sandbox.rk("chart search repo").succeeds().stdout_has("shop/web").stderr_is("");
    assert_eq!(files(&sandbox, "../home/.cache/helm/repository"), ["shop-charts.txt", "shop-index.yaml"]);
}

#[test]
fn an_index_may_be_compressed_and_have_unknown_fields() {
    let (sandbox, site) = added();
    let index = "apiVersion: v1\nmirror: eu\nentries: {db: [{name: db, version: 2.0.0, appVersion: 16, stars: 5}]}";
    site.answer("/index.yaml", 200, "Content-Encoding: gzip", gzipped(index.as_bytes()));
    sandbox.sh("rk chart repo update && rk chart search repo").succeeds().stdout_has("shop/db");
}

#[test]
fn a_cut_or_altered_download_is_not_saved() {
    let (sandbox, site) = added();
    let (whole, path) = (archive("web", "1.0.0"), "/web-1.0.0.tgz");
    let by_url = format!("chart pull {}{path}", site.url);
    sandbox.write("web-1.0.0.tgz", "earlier");
    raw(&site, path, &format!("Content-Length: {}", whole.len()), &whole[..100]);
    sandbox.rk("chart pull shop/web").fails().stderr_has("cut short after 100 of");
    raw(&site, path, "Connection: close", &whole[..100]);
    sandbox.rk(by_url.as_str()).fails().stderr_has("not a whole gzipped archive");
    site.put(path, archive("web", "6.6.6"));
    sandbox.rk("chart pull shop/web --untar").fails().stderr_has(&sha256(&whole));
    sandbox.rk(format!("chart template web --repo {}", site.url)).fails().stderr_has("was announced").stdout_is("");
    site.answer(path, 302, &format!("Location: {path}"), "");
    sandbox.rk(by_url).fails().stderr_has("redirects more than 10 times");

    assert_eq!(files(&sandbox, ""), ["web-1.0.0.tgz"]);
    assert_eq!(fs::read(sandbox.path("web-1.0.0.tgz")).unwrap(), b"earlier");
    assert!(!sandbox.home().join(".cache/helm/content").exists());
}

#[test]
fn one_failed_dependency_leaves_the_folder_as_it_was() {
    let (sandbox, site) = added();
    let web =
        |version: &str, alias: &str| json!({"name": "web", "version": version, "repository": "@shop", "alias": alias});
    write_app(&sandbox, json!([web("1.0.0", "a")]));
    sandbox.rk("chart dependency update app").succeeds();
    let lock = fs::read(sandbox.path("app/Chart.lock")).unwrap();

    publish(&site, "", &["2.0.0", "3.0.0"]);
    site.answer("/web-3.0.0.tgz", 500, "", "");
    write_app(&sandbox, json!([web("2.0.0", "a"), web("3.0.0", "b")]));
    sandbox.rk("chart dependency update app").fails().stderr_has("web-3.0.0.tgz : 500").stdout_never_matches(": 500");
    assert_eq!(files(&sandbox, "app"), ["Chart.lock", "Chart.yaml", "charts"]);
    assert_eq!(files(&sandbox, "app/charts"), ["web-1.0.0.tgz"]);
    assert_eq!(fs::read(sandbox.path("app/Chart.lock")).unwrap(), lock);
}

#[test]
fn a_busy_server_is_asked_again() {
    let (sandbox, site) = added();
    let tries = AtomicUsize::new(0);
    site.on("/web-1.0.0.tgz", move |_, stream| match tries.fetch_add(1, Ordering::Relaxed) {
        0 => reply(stream, 429, "Retry-After: 0", b""),
        1 => {}
        _ => reply(stream, 200, "", &archive("web", "1.0.0")),
    });
    sandbox.rk("chart pull shop/web").succeeds();
}

#[test]
fn names_from_an_index_or_an_archive_stay_in_their_folder() {
    let (sandbox, site) = added();
    let list = |url: &str| {
        let index =
            json!({"apiVersion": "v1", "entries": {"web": [{"name": "web", "version": "1.0.0", "urls": [url]}]}});
        site.put("/index.yaml", index.to_string());
        sandbox.rk("chart repo update").succeeds();
    };
    fs::create_dir_all(sandbox.path("in/side")).unwrap();
    site.put("/..%2F..%2Fout.tgz", archive("web", "1.0.0"));
    list("..%2F..%2Fout.tgz");
    sandbox.rk("chart pull shop/web -d in/side").succeeds();

    list("odd");
    for (path, name, reason) in [("web/../../out", "web", "outside the chart's folder"), ("web/a", "../out", "a name")]
    {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, content) in [("web/Chart.yaml", format!("name: {name}")), (path, String::new())] {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_size(content.len() as u64);
            header.set_cksum();
            tar.append(&header, content.as_bytes()).unwrap();
        }
        site.put("/odd", gzipped(&tar.into_inner().unwrap()));
        sandbox.rk("chart pull shop/web -d in/side --untar").fails().stderr_has(reason);
    }
    sandbox.sh("find . -mindepth 1 | sort").succeeds().stdout_is("./in\n./in/side\n./in/side/out.tgz\n");

    site.put("/odd", archive("web", "1.0.0"));
    write_app(&sandbox, json!([{"name": "web", "version": "*", "repository": "@shop"}]));
    sandbox.rk("chart dependency update app").succeeds();
    assert_eq!(files(&sandbox, "app/charts"), ["web-1.0.0.tgz"]);
}

#[test]
fn a_missing_provenance_file_is_a_warning() {
    let (sandbox, _site) = added();
    sandbox.rk("chart pull shop/web --prov").succeeds().stdout_is("").stderr_has("Verification not found");
    assert_eq!(files(&sandbox, ""), ["web-1.0.0.tgz"]);
}

#[test]
fn untar_replaces_no_folder() {
    let (sandbox, site) = added();
    let untar = format!("chart pull {}/web-1.0.0.tgz --untar", site.url);
    sandbox.rk(untar.as_str()).succeeds();
    assert_eq!(files(&sandbox, ""), ["web"]);
    sandbox.rk(untar).fails().stderr_has("web already exists");
}

#[test]
fn a_registrys_answers_are_checked_against_their_digests() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    let layer = format!("sha256:{}", sha256(&archive("web", "1.0.0")));
    let manifest = json!({
        "config": {"mediaType": "application/vnd.cncf.helm.config.v1+json"},
        "layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": layer}],
    });
    let pull = |rest: &str| sandbox.rk(format!("chart pull --plain-http oci://{}/web{rest}", site.host));
    site.answer("/v2/web/tags/list", 200, "Link: </v2/web/more>; rel=\"next\"", r#"{"tags": ["0.1.0", "latest"]}"#);
    site.put("/v2/web/more", r#"{"tags": ["1.0.0"]}"#);
    site.put("/v2/web/manifests/1.0.0", manifest.to_string());
    site.put(&format!("/v2/web/manifests/{layer}"), manifest.to_string());
    site.put(&format!("/v2/web/blobs/{layer}"), archive("web", "6.6.6"));
    site.put("/v2/web/manifests/latest", r#"{"config": {"mediaType": "application/vnd.oci.image.config.v1+json"}}"#);
    pull("").fails().stderr_has("its layer has the digest");
    pull(&format!("@{layer}")).fails().stderr_has("its manifest has the digest");
    pull(":latest").fails().stderr_has("it is not a chart");
    assert!(files(&sandbox, "").is_empty());
}

#[test]
fn a_slow_download_shows_progress_only_on_a_terminal() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    site.on("/web.tgz", |_, stream| {
        let whole = archive("web", "1.0.0");
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", whole.len()).unwrap();
        for part in whole.chunks(whole.len() / 4) {
            thread::sleep(Duration::from_millis(150));
            stream.write_all(part).unwrap();
        }
    });
    let pull = format!("rk chart pull {}/web.tgz", site.url);
    sandbox.sh(&pull).succeeds().stdout_is("").stderr_is("");
    let on_terminal =
        format!("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c 'stty cols 120 rows 9; {pull}'");
    sandbox.sh(&on_terminal).env("TERM", "xterm").succeeds().stdout_matches(r"\d+ B/\d+ B .*/web\.tgz");
}
