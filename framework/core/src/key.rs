use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Phase, SagaId, check_name, text::one_line};

/// The idempotency key of one phase of one step, such as `trip:T-1043:hotel:v1:undo`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct Key {
    /// The flow's name.
    pub flow: String,
    /// The flow's version.
    pub version: u32,
    /// The saga's id.
    pub saga: SagaId,
    /// The step's name. For an item of a list it ends in the item's number, as in `flight.2`.
    pub step: String,
    /// The step itself, or what follows it.
    pub phase: Phase,
}

/// Text that is no [`Key`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not an operation key, which looks like `trip:T-1043:hotel:v1`")]
pub struct InvalidKey(String);

const ENDINGS: [(Phase, &str); 3] =
    [(Phase::Compensation, ":undo"), (Phase::Confirmation, ":confirm"), (Phase::Forward, "")];

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { flow, version, saga, step, phase } = self;
        let ending = ENDINGS.iter().find(|(of, _)| of == phase).map_or("", |(_, ending)| ending);
        write!(f, "{flow}:{saga}:{step}:v{version}{ending}")
    }
}

impl FromStr for Key {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        // Only the saga's id can have a colon in it, so the rest is read from both ends.
        let read = || {
            let (phase, rest) =
                ENDINGS.iter().find_map(|&(phase, ending)| Some((phase, text.strip_suffix(ending)?)))?;
            let (flow, rest) = rest.split_once(':')?;
            let (rest, version) = rest.rsplit_once(":v")?;
            let (saga, step) = rest.rsplit_once(':')?;
            check_name("flow name", flow).and(check_name("step name", &step.replacen('.', "-", 1))).ok()?;
            let (flow, step) = (flow.to_owned(), step.to_owned());
            Some(Self { flow, version: version.parse().ok()?, saga: saga.parse().ok()?, step, phase })
        };
        read().ok_or_else(|| InvalidKey(one_line(text, 80)))
    }
}

impl TryFrom<String> for Key {
    type Error = InvalidKey;

    fn try_from(text: String) -> Result<Self, InvalidKey> {
        text.parse()
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_reads_back_whatever_its_saga_is_called() {
        for text in ["f:1:a:v1", "f:a:v2:undo:undo:v3:undo", "f:x:y:flight.12:v1:confirm"] {
            assert_eq!(text.parse::<Key>().unwrap().to_string(), text);
        }
        assert_eq!("f:a:v2:undo:undo:v3".parse::<Key>().unwrap().saga.as_str(), "a:v2:undo");
        for text in ["", "f:1:a", "f:a:v1", "f:1:a:vx", "f:1:a\0:v1", "f:1:a:v1:redo"] {
            assert!(text.parse::<Key>().is_err(), "{text}");
        }
    }
}
