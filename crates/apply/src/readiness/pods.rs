//! What a Pod's status says: whether it is ready, and what keeps it from that.

use k8s_openapi::api::core::v1::{ContainerState, ContainerStatus, PodStatus};
use serde_json::Value;

use super::verdict::{Checked, Readiness, condition, explanation, status};

pub(super) fn check(object: &Value) -> Checked {
    let status: PodStatus = status(object)?;
    match status.phase.as_deref() {
        Some("Succeeded") => Ok(()),
        Some("Failed") => Err(Readiness::Failed(trouble(&status).unwrap_or_else(|| "the Pod failed".into()))),
        Some("Running") if condition(object, "Ready", "True").is_some() => Ok(()),
        phase => {
            // An init container often exits until something else is up, so its crashes do not count.
            let is_looping = status.container_statuses.iter().flatten().any(is_in_crash_loop);
            let verdict = if is_looping { Readiness::Failed } else { Readiness::Progressing };
            let state = if phase == Some("Running") { "running but not ready" } else { "pending" };
            Err(verdict(trouble(&status).unwrap_or_else(|| format!("it is {state}"))))
        }
    }
}

pub(super) fn is_in_crash_loop(container: &ContainerStatus) -> bool {
    waiting_reason(container) == Some("CrashLoopBackOff")
}

pub(super) fn waiting_reason(container: &ContainerStatus) -> Option<&str> {
    container.state.as_ref()?.waiting.as_ref()?.reason.as_deref()
}

pub(super) fn containers(pod: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    pod.init_container_statuses.iter().chain(&pod.container_statuses).flatten()
}

/// What keeps a Pod from running: the scheduler's objection, an image that cannot be pulled, a container that crashes.
pub(crate) fn pod_trouble(pod: &Value) -> Option<String> {
    trouble(&status(pod).ok()?)
}

fn trouble(pod: &PodStatus) -> Option<String> {
    if pod.reason.is_some() {
        return explanation(pod.reason.as_deref(), pod.message.as_deref());
    }
    if let Some(unscheduled) =
        pod.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False")
    {
        let why = explanation(unscheduled.reason.as_deref(), unscheduled.message.as_deref());
        return Some(why.unwrap_or_else(|| "PodScheduled is False".into()));
    }
    containers(pod).find_map(container_trouble)
}

pub(super) fn container_trouble(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref()?;
    let last_end = failure(container.last_state.as_ref()).map(|end| format!("it last ended with {end}"));
    let trouble = match (&state.waiting, waiting_reason(container)) {
        (Some(_), None | Some("" | "ContainerCreating" | "PodInitializing")) => None,
        (Some(waiting), reason) => {
            let now = explanation(reason, waiting.message.as_deref())?;
            Some(last_end.map_or_else(|| now.clone(), |last_end| format!("{now} ({last_end})")))
        }
        (None, _) if state.terminated.is_some() => failure(Some(state)),
        (None, _) if container.ready => None,
        (None, _) => last_end,
    };
    Some(format!("container {}: {}", container.name, trouble?))
}

/// How a container ended, if that was a failure. Its message is left out, since that may be the end of its log, and
/// the Secrets that a Pod uses are not known here.
fn failure(state: Option<&ContainerState>) -> Option<String> {
    let ended = state?.terminated.as_ref().filter(|ended| ended.exit_code != 0)?;
    let reason = ended.reason.as_deref().filter(|reason| *reason != "Error");
    Some(match explanation(reason, None) {
        Some(why) => format!("exit code {}, {why}", ended.exit_code),
        None => format!("exit code {}", ended.exit_code),
    })
}

/// The container whose log may tell why the Pod is not ready, and whether that is the log of its previous run.
pub(crate) fn telling_log(pod: &Value) -> Option<(String, bool)> {
    let status: PodStatus = status(pod).ok()?;
    let has_failed = |container: &ContainerStatus| failure(container.state.as_ref()).is_some();
    let had_failed = |container: &ContainerStatus| !container.ready && failure(container.last_state.as_ref()).is_some();
    let is_unready = |it: &ContainerStatus| !it.ready && it.state.as_ref().is_some_and(|state| state.running.is_some());
    let find = |test: &dyn Fn(&ContainerStatus) -> bool, is_previous| {
        containers(&status).find(|it| test(it)).map(|it| (it.name.clone(), is_previous))
    };
    find(&has_failed, false).or_else(|| find(&had_failed, true)).or_else(|| find(&is_unready, false))
}
