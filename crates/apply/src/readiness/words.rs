//! What the words in a status mean, by the conventions that controllers share.

/// What a phase or a state says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tone {
    Good,
    /// Good for a service, and unfinished for a task.
    Running,
    Busy,
    Bad,
    Unfamiliar,
}

const GOOD: &str = "accepted active admitted applied approved available bound complete completed configured connected created \
    deployed done enabled established exists finished green healthy initialized installed ok online programmed promoted \
    provisioned ready reconciled registered resolved stable succeeded success successful successfully sync synced \
    synchronized true up valid";
const RUNNING: &str = "running serving listening existing streaming replicating monitoring watching";
const BUSY: &str = "init new progress queued scheduled submitted unknown wait yellow";
const BAD: &str = "aborted backoff broken crashed critical degraded denied down err error errored errors exceeded fail \
    failed failure false fatal invalid limit lost misconfigured missing non not offline orphan out partial partially red rejected timeout \
    unavailable unhealthy unreachable unready unschedulable warn warning";

/// The words of `ConfigError`, `HEALTH_OK` or `In-progress`, in lower case.
pub(super) fn split(text: &str) -> Vec<String> {
    let (mut words, mut follows_lower) = (vec![String::new()], false);
    for letter in text.chars() {
        if !letter.is_alphanumeric() || (letter.is_uppercase() && follows_lower) {
            words.push(String::new());
        }
        follows_lower = letter.is_lowercase();
        if let Some(word) = words.last_mut()
            && letter.is_alphanumeric()
        {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

pub(super) fn is_good(word: &str) -> bool {
    is_among(word, GOOD)
}

/// The worst of its words decides, so `NotReady` is bad and `ApplyingChanges` is busy.
pub(super) fn tone(text: &str) -> Tone {
    let words = split(text);
    let has = |list| words.iter().any(|word| is_among(word, list));
    if has(BAD) {
        Tone::Bad
    } else if has(BUSY) || words.iter().any(|word| word.ends_with("ing") && !is_among(word, RUNNING)) {
        Tone::Busy
    } else if has(RUNNING) {
        Tone::Running
    } else if has(GOOD) {
        Tone::Good
    } else {
        Tone::Unfamiliar
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_word_sets_the_tone() {
        for (texts, expected) in [
            (&["Ready", "HEALTH_OK", "Cluster in healthy state"][..], Tone::Good),
            (&["NotReady", "DEPLOYED_NOT_READY", "OutOfSync", "ConfigError"], Tone::Bad),
            (&["ScalingUp", "InProgress", "Pending"], Tone::Busy),
            (&["ClusterRunning"], Tone::Running),
            (&["Paused", "", "É"], Tone::Unfamiliar),
        ] {
            texts.iter().for_each(|text| assert_eq!(tone(text), expected, "{text}"));
        }
    }
}
