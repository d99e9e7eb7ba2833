//! What a decided write would make of its object, from reads alone. It knows no defaults and no admission.

use rk_client::api::{Cause, Fault, FieldConflict, Live};
use rk_merge::{Handover, OwnershipError, Patch, ServerSide, ThreeWay, Verdict};
use serde_json::{Value, json};

use crate::decide::{Action, Decision, ServerSideWrite, creatable};
use crate::strategy::ANNOTATION_MANAGER;
use crate::{json, last_applied};

pub(crate) struct Prediction {
    pub(crate) object: Value,
    /// What could not be known of it.
    pub(crate) caveat: Option<String>,
}

/// What the write asks the server to store; `None` if it asks for nothing. A refusal that is certain is the error.
pub(crate) fn merged(decision: &Decision) -> Result<Option<Prediction>, Fault> {
    let live = || decision.found.live().map(Live::value).transpose();
    let object = match &decision.action {
        Action::Keep | Action::Delete => return Ok(None),
        Action::Create(body) | Action::Replace(body) | Action::Recreate(body) => body.value()?,
        Action::Patch { format, body, schema, .. } => {
            Patch::new(*format, body.value()?).apply_to(schema, &live()?.unwrap_or_default())?
        }
        Action::ServerSide(how) => return server_side(decision, how, live()?).map(Some),
    };
    Ok(Some(Prediction { object, caveat: None }))
}

fn server_side(
    Decision { target, .. }: &Decision,
    how: &ServerSideWrite,
    live: Option<Value>,
) -> Result<Prediction, Fault> {
    if live.is_none() && how.subresource.is_some() {
        return Err(Fault::not_found(&target.resource, target.id.name()));
    }
    let mut desired = target.desired();
    match (all_requests(how, &desired, live.as_ref().unwrap_or(&json!({})), Defaults::Stay), live) {
        (Err(Unforeseen::Refused(fault)), _) => Err(fault),
        (_, None) => {
            rk_merge::remove_nulls(&mut desired);
            Ok(Prediction { object: creatable(desired), caveat: None })
        }
        (Ok(object), _) => match rk_merge::displaced_fields(&how.schema, &desired, &object).first() {
            Some(path) => {
                let message = "Forbidden: the manifest rules it out".into();
                Err(Fault::invalid(vec![Cause { field: path.to_string(), message, ..Cause::default() }]))
            }
            None => Ok(Prediction { object, caveat: None }),
        },
        (Err(Unforeseen::Unknown(why)), Some(live)) => {
            let patch = ThreeWay::new(&how.schema, &desired).patch_for(&live)?;
            let caveat = format!("{}: conflicts and removals are unknown without the server: {why}", target.id);
            Ok(Prediction { object: patch.apply_to(&how.schema, &live)?, caveat: Some(caveat) })
        }
    }
}

/// Why an apply has no result that can be worked out here.
pub(crate) enum Unforeseen {
    Refused(Fault),
    Unknown(OwnershipError),
}

impl From<OwnershipError> for Unforeseen {
    fn from(error: OwnershipError) -> Self {
        match error {
            OwnershipError::Unfit { .. } => {
                Self::Refused(Fault::foreseen(400, "BadRequest", error.to_string(), Vec::new()))
            }
            _ => Self::Unknown(error),
        }
    }
}

/// A client-side manager owns the defaults that its writes brought, so leaving client-side apply removes them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Defaults {
    /// The server will put them back.
    Go,
    Stay,
}

/// What a server-side apply makes of `live`, with the changes of ownership before and after it.
pub(crate) fn all_requests(
    how: &ServerSideWrite,
    desired: &Value,
    live: &Value,
    defaults: Defaults,
) -> Result<Value, Unforeseen> {
    let (schema, apply) = (&how.schema, how.foresee(desired));
    let mut object = live.clone();
    if let Some(entries) = &how.handover {
        json::set_managed_fields(&mut object, entries.clone());
    }
    match apply.check(&object) {
        Verdict::Conflicts(conflicts) => {
            how.refuse_for_others(conflicts.iter().map(FieldConflict::from)).map_err(Unforeseen::Refused)?
        }
        Verdict::Unknown(why) => return Err(why.into()),
        _ => {}
    }
    let apply = apply.force(true);
    object = apply.merge(&object)?;
    if how.subresource.is_none()
        && let Some(annotated) = how.annotation_alone(desired, &object)
    {
        object = ServerSide::new(schema, &annotated, ANNOTATION_MANAGER).merge(&object)?;
    }
    let Some(entries) = how.adopted(desired, &object) else { return Ok(object) };
    json::set_managed_fields(&mut object, entries);
    if let (Defaults::Stay, Ok(Some(mut applied))) = (defaults, last_applied::manifest(live)) {
        last_applied::set(&mut applied, "");
        let mut handover = Handover::new(schema, &object, &how.manager)?;
        handover.release_all_but(&rk_merge::as_stored(schema, &applied));
        if let Some(entries) = handover.managed_fields() {
            json::set_managed_fields(&mut object, entries);
        }
    }
    Ok(apply.merge(&object)?)
}
