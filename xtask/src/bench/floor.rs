//! The least that the API server needs: curl, sending only the ready-made requests of a phase.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use xtask::User;
use xtask::api::{APPLY_PATCH, JSON, STRATEGIC_PATCH};

use super::applying::Phase;
use super::track::{Lap, Track};
use super::workload::{collection, collections};

/// Writes the requests to a file, and sends them 32 at a time over HTTP/2.
pub(super) fn run(track: &Track, phase: Phase, objects: &[Value], namespace: &str) -> Result<Lap> {
    let plane = &track.plane;
    let request = |method: &str, path: &str, content_type: &str, body: Option<&Value>| {
        let data = body.map(|body| format!("data-binary={}\n", json!(body.to_string()))).unwrap_or_default();
        format!(
            "url=\"{}{path}\"\nrequest={method}\nfail\nnoproxy=*\noutput=/dev/null\ncacert={}\n\
             header=\"Authorization: Bearer {}\"\nheader=\"Content-Type: {content_type}\"\n{data}",
            plane.server(),
            json!(plane.authority()),
            plane.token(User::Admin),
        )
    };
    let write = |object: &Value| {
        let path = collection(object, namespace);
        let named = format!("{path}/{}", object["metadata"]["name"].as_str().unwrap_or_default());
        let mut recorded = object.clone();
        recorded["metadata"]["annotations"] = json!({"last-applied": object.to_string()});
        match phase {
            Phase::Create => request("POST", &path, JSON, Some(&recorded)),
            Phase::FullDiff => request("PATCH", &format!("{named}?dryRun=All"), STRATEGIC_PATCH, Some(object)),
            Phase::Update => request("PATCH", &named, STRATEGIC_PATCH, Some(&recorded)),
            _ => request("PATCH", &format!("{named}?fieldManager=floor"), APPLY_PATCH, Some(object)),
        }
    };
    let requests: Vec<_> = match phase {
        Phase::Create | Phase::FullDiff | Phase::Update | Phase::ServerSideCreate => {
            objects.iter().map(write).collect()
        }
        Phase::NoOp | Phase::EmptyDiff | Phase::ServerSideNoOp => {
            collections(objects, namespace).iter().map(|path| request("GET", path, JSON, None)).collect()
        }
    };
    track.write("requests", &requests.join("next\n"))?;
    let words = ["--no-progress-meter", "--fail-early", "--parallel", "--parallel-max", "32", "--config", "requests"];
    Ok(track.run(Path::new("curl"), &words, 0)?.0)
}
