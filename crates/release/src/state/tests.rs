use rk_core::Remedy;

use super::*;
use crate::error::{Error, ErrorKind};
use crate::id::{Driver, ReleaseId};
use crate::options::Removal;
use crate::record::Status;

/// One word for each revision, from 1: its status, then `+leased`, `+abandoned:STATUS`, `+had-failed` or `+was:PAST`.
fn history(words: &str) -> Revisions {
    let revision = |(word, number): (&str, u32)| {
        let (status, mark) = word.split_once('+').unwrap_or((word, ""));
        assert_ne!(Status::named(status), Status::Unknown, "{status}");
        Revision {
            number,
            status: Status::named(status),
            was_leased: mark == "leased",
            abandoned: mark.strip_prefix("abandoned:").map(Status::named),
            failed_before_uninstall: mark == "had-failed",
            past: match mark {
                "was:deployed" => Past::Deployed,
                "was:failed" => Past::Failed,
                "was:uninstalled" => Past::Uninstalled,
                _ => Past::Unread,
            },
        }
    };
    words.split_whitespace().zip(1..).map(revision).collect()
}

fn web() -> ReleaseId {
    ReleaseId::new("web", "shop", Driver::Secret).unwrap()
}

fn remedies(error: &Error) -> Vec<Remedy> {
    error.diagnostics().flat_map(|it| it.hints()).flat_map(|hint| hint.remedies()).collect()
}

#[test]
fn a_chart_is_installed_only_under_a_name_that_is_free() {
    use Intent::{Install, Replace, Upgrade, UpgradeOrInstall};
    let (install, refused, missing) = (Ok(None), Err(ErrorKind::Refused), Err(ErrorKind::NotFound));
    for (words, expected) in [
        ("", [install, install, missing, install]),
        ("deployed", [refused, refused, Ok(Some(1)), Ok(Some(1))]),
        ("failed", [refused, install, Ok(Some(1)), Ok(Some(1))]),
        ("failed+abandoned:pending-install", [install, install, Ok(Some(1)), install]),
        ("failed+abandoned:uninstalling", [refused, install, Ok(Some(1)), Ok(Some(1))]),
        ("superseded uninstalled", [refused, install, missing, install]),
        ("uninstalling", [refused, refused, missing, missing]),
    ] {
        let base = |intent| history(words).base(&web(), intent).map_err(|error| error.kind());
        assert_eq!([Install, Replace, Upgrade, UpgradeOrInstall].map(base), expected, "{words}");
    }
}

#[test]
fn an_upgrade_starts_from_the_deployed_revision_or_else_the_latest() {
    for (words, base) in [
        ("superseded deployed failed failed", 2),
        ("deployed deployed", 2),
        ("failed failed", 2),
        ("superseded superseded", 2),
        ("superseded failed", 2),
    ] {
        assert_eq!(history(words).base(&web(), Intent::Upgrade).unwrap(), Some(base), "{words}");
    }
}

#[test]
fn a_refusal_names_the_setting_that_would_help() {
    let refusal = |words, intent| remedies(&history(words).base(&web(), intent).unwrap_err());
    assert_eq!(refusal("failed", Intent::Install), [Remedy::Replace]);
    assert_eq!(refusal("deployed", Intent::Install), []);
    assert_eq!(refusal("", Intent::Upgrade), [Remedy::Install]);
    let busy = history("pending-install").recovery(Lock::Held, Unleased::Refuse).unwrap_err();
    assert_eq!(remedies(&busy), [Remedy::TakeOver]);
}

#[test]
fn only_a_run_that_is_known_to_be_dead_is_taken_over_unasked() {
    use Unleased::{Refuse, RefuseIfLocked, TakeOver};
    for (words, lock, expected) in [
        ("", Lock::Held, ["go on"; 3]),
        ("deployed failed", Lock::Held, ["go on"; 3]),
        ("deployed pending-upgrade+leased", Lock::Held, ["fail or discard"; 3]),
        ("deployed pending-upgrade", Lock::Held, ["busy", "busy", "fail"]),
        ("deployed pending-rollback+leased", Lock::Forbidden, ["busy", "go on", "fail"]),
        ("uninstalling+leased", Lock::Held, ["fail"; 3]),
        ("uninstalling+leased", Lock::Forbidden, ["go on"; 3]),
        ("uninstalling", Lock::Held, ["go on"; 3]),
        // A dry run presumes what the real run would find if the other is dead.
        ("deployed", Lock::NotAsked, ["go on"; 3]),
        ("deployed pending-upgrade+leased", Lock::NotAsked, ["fail or discard"; 3]),
        ("deployed pending-upgrade", Lock::NotAsked, ["busy", "fail", "fail"]),
        ("uninstalling+leased", Lock::NotAsked, ["fail"; 3]),
    ] {
        let revisions = history(words);
        let verdict = |unleased| match revisions.recovery(lock, unleased) {
            Ok(None) => "go on",
            Ok(Some(Recovery { revision, may_discard })) => {
                assert_eq!(Some(revision), revisions.latest());
                if may_discard { "fail or discard" } else { "fail" }
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Busy);
                "busy"
            }
        };
        assert_eq!([Refuse, RefuseIfLocked, TakeOver].map(verdict), expected, "{words} with {lock:?}");
    }
}

#[test]
fn the_last_success_and_all_since_are_in_effect() {
    for (words, in_effect) in [
        ("", &[][..]),
        ("failed failed", &[1, 2]),
        ("superseded deployed failed pending-upgrade", &[2, 3, 4]),
        // A run was killed between superseding the old revision and marking its own as deployed.
        ("superseded superseded failed", &[2, 3]),
        // An unfinished uninstall has overwritten the latest status.
        ("superseded uninstalling", &[2]),
        ("failed uninstalling", &[2]),
        ("superseded failed+abandoned:uninstalling failed", &[2, 3]),
        ("deployed failed uninstalling", &[1, 2, 3]),
        ("superseded uninstalling+had-failed", &[1, 2]),
        ("failed uninstalling+had-failed", &[1, 2]),
        ("superseded uninstalled", &[]),
        ("deployed uninstalled failed", &[3]),
    ] {
        assert_eq!(history(words).in_effect(), in_effect, "{words}");
    }
}

#[test]
fn trimming_makes_room_for_one_more_and_never_takes_the_deployed_revision() {
    for (words, limit, surplus) in [
        ("superseded superseded deployed", 0, &[][..]),
        ("superseded superseded deployed", 4, &[]),
        ("superseded superseded deployed", 3, &[1]),
        ("superseded superseded deployed", 1, &[1, 2]),
        ("deployed failed failed", 3, &[2]),
        ("failed failed", 1, &[1, 2]),
    ] {
        assert_eq!(history(words).surplus(limit), surplus, "{words} within {limit}");
    }
}

#[test]
fn a_success_supersedes_what_was_deployed_and_a_failed_base() {
    assert_eq!(history("superseded deployed failed pending-upgrade").superseded_by_success(Some(2)), [2]);
    assert_eq!(history("deployed deployed pending-rollback").superseded_by_success(None), [1, 2]);
    assert_eq!(history("failed failed pending-upgrade").superseded_by_success(Some(2)), [2]);
    assert!(history("failed pending-install").superseded_by_success(None).is_empty());
}

#[test]
fn a_failed_rollback_supersedes_only_the_revision_just_before_it() {
    assert_eq!(history("superseded deployed failed").superseded_by_failed_rollback(3), [2]);
    assert!(history("deployed failed failed").superseded_by_failed_rollback(3).is_empty());
}

#[test]
fn a_rollback_passes_over_failures_and_stops_at_an_uninstall() {
    use LastThatWorked::{Is, Read, Unknown};
    for (words, expected) in [
        ("deployed", Unknown),
        ("deployed failed failed", Is(1)),
        ("superseded superseded deployed", Read(2)),
        ("superseded superseded+was:deployed deployed", Is(2)),
        ("superseded superseded+was:failed deployed", Read(1)),
        ("superseded+was:failed deployed", Unknown),
        ("superseded failed+abandoned:uninstalling failed", Is(2)),
        ("superseded superseded+abandoned:uninstalling deployed", Is(2)),
        ("deployed failed+abandoned:uninstalling failed", Is(1)),
        ("superseded uninstalling deployed", Is(2)),
        ("superseded+was:deployed uninstalling+had-failed deployed", Is(1)),
        ("superseded+was:deployed superseded+was:uninstalled deployed", Unknown),
        ("superseded+was:deployed uninstalled failed", Unknown),
    ] {
        assert_eq!(history(words).last_that_worked(), expected, "{words}");
    }
}

#[test]
fn a_rollback_needs_a_revision_that_exists() {
    let target = |words, worked| {
        let revisions = history(words);
        let target = revisions.default_rollback_target(&web(), worked)?;
        revisions.check_rollback_target(&web(), target).map(|()| target)
    };
    assert_eq!(target("deployed failed failed", Some(1)).unwrap(), 1);
    for (words, says) in
        [("", "not found"), ("deployed", "has no 0 version"), ("failed failed", "known to have worked")]
    {
        let error = target(words, None).unwrap_err();
        assert!(error.kind() == ErrorKind::NotFound && error.to_string().contains(says), "{words}: {error}");
    }
}

#[test]
fn a_rollback_yields_conflicts_only_after_a_failure() {
    let yields = |words| history(words).rollback_yields_conflicts();
    assert_eq!(["superseded deployed", "uninstalled", "deployed failed"].map(yields), [false, false, true]);
}

#[test]
fn a_second_uninstall_can_only_remove_the_history() {
    let removable = |words, removal| history(words).removable(&web(), &removal).map_err(|error| error.kind());
    let keeping = || Removal::default().keep_history(true);
    assert_eq!(removable("deployed failed", keeping()), Ok(Removable::Release(2)));
    assert_eq!(removable("uninstalled", Removal::default()), Ok(Removable::History));
    assert_eq!(removable("uninstalled", keeping()), Err(ErrorKind::Refused));
    assert_eq!(removable("", Removal::default()), Err(ErrorKind::NotFound));
}
