//! `rk-repository` as programs call it.

use std::error::Error as _;

use rk_apply::Remedy;
use rk_repository::{Client, ErrorKind, Locations, Wanted};

use super::{Site, publish};
use crate::support::Sandbox;

fn client(sandbox: &Sandbox) -> Client {
    let locations = Locations::from_environment()
        .with_repository_config(sandbox.path("repositories.yaml"))
        .with_repository_cache(sandbox.path("indexes"))
        .with_content_cache(sandbox.path("content"));
    Client::new(locations)
}

#[tokio::test]
async fn a_fetch_blocks_the_only_thread_of_a_runtime_and_still_ends() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    let archive = client(&sandbox).fetch(&Wanted::new("web").repository(&site.url)).unwrap();
    assert_eq!(archive.file_name(), "web-1.0.0.tgz");
}

#[test]
fn an_error_has_its_status_its_remedies_and_its_cause() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    site.answer("/index.yaml", 403, "", "");
    let denied = client(&sandbox).fetch(&Wanted::new("web").repository(&site.url)).unwrap_err();
    assert_eq!((denied.kind(), denied.status()), (ErrorKind::Denied, Some(403)));
    assert!(denied.hint().unwrap().remedies().any(|remedy| remedy == Remedy::Login));

    site.on("/web.tgz", |_, stream| stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf").unwrap());
    let cut = client(&sandbox).fetch(&Wanted::new(format!("{}/web.tgz?token=hunter2", site.url))).unwrap_err();
    assert_eq!((cut.kind(), cut.status()), (ErrorKind::Network, None));
    assert!(cut.source().is_some() && !format!("{cut:?}").contains("hunter2"));
}
