//! What a document's page shows, worked out from its tasks alone.

use std::io::ErrorKind;
use std::time::Duration;

use crate::error::Error;

/// Work that ends sooner than this is not remarked on.
pub const PATIENCE: Duration = Duration::from_millis(100);

/// One task of the chain that leads to the answer.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// Finished, not asked for, or showing what it has so far.
    Settled,
    Working {
        age: Duration,
    },
    Failed(&'a Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// The results are current, or about to be.
    Answered,
    /// The previous results, dimmed, while the next ones take their time.
    Working,
    /// The previous results, dimmed, under what is wrong with the typed query.
    Mistyped {
        cause: String,
    },
    Cancelled,
    Failed {
        cause: String,
        advice: Option<String>,
        remedy: Remedy,
    },
}

/// The most promising thing to do about a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    TryAgain,
    UseCpu,
    /// The controls above can put it right.
    ChangeSetting,
    /// The same file would fail again.
    AnotherFile,
}

impl Remedy {
    fn of(error: &Error) -> Self {
        use ErrorKind::{Interrupted, OutOfMemory, ResourceBusy, StorageFull, TimedOut};
        match error {
            Error::Gpu(_) | Error::GpuMemory => Self::UseCpu,
            Error::Unclear { .. } => Self::ChangeSetting,
            Error::Invalid(_) => Self::AnotherFile,
            Error::Io { source, .. } => match source.kind() {
                Interrupted | OutOfMemory | ResourceBusy | StorageFull | TimedOut => Self::TryAgain,
                _ => Self::AnotherFile,
            },
            _ => Self::TryAgain,
        }
    }
}

impl State {
    /// The first step that is not settled decides, since the later ones build on it.
    pub fn of(chain: &[Step], last_step_is_typed: bool) -> Self {
        let unsettled = chain.iter().enumerate().find(|(_, step)| !matches!(step, Step::Settled));
        let Some((index, &step)) = unsettled else { return Self::Answered };
        let is_typed = last_step_is_typed && index + 1 == chain.len();
        match step {
            Step::Working { age } if age > PATIENCE => Self::Working,
            Step::Settled | Step::Working { .. } => Self::Answered,
            Step::Failed(Error::Cancelled) => Self::Cancelled,
            Step::Failed(Error::Invalid(cause)) if is_typed => {
                Self::Mistyped { cause: cause.clone() }
            }
            Step::Failed(error) => Self::Failed {
                cause: error.to_string(),
                advice: match error {
                    Error::Unclear { hint, .. } => Some(crate::ui::hints::advice(hint)),
                    _ => None,
                },
                remedy: Remedy::of(error),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Step::{Failed, Settled, Working};
    use super::*;
    use crate::hint::Setting;

    #[test]
    fn only_slow_work_is_remarked_on() {
        let after = |age| State::of(&[Settled, Working { age }], false);
        assert_eq!(State::of(&[Settled, Settled], false), State::Answered);
        assert_eq!([PATIENCE / 2, PATIENCE * 2].map(after), [State::Answered, State::Working]);
    }

    #[test]
    fn a_failure_that_earlier_work_is_replacing_is_not_shown() {
        let chain = [Working { age: PATIENCE * 2 }, Failed(&Error::Cancelled)];
        assert_eq!(State::of(&chain, false), State::Working);
        assert_eq!(State::of(&chain[1..], true), State::Cancelled);
    }

    #[test]
    fn only_the_typed_step_can_be_mistyped() {
        let error = Error::invalid("no");
        let is_mistyped = |chain: [Step; 2], is_typed| {
            matches!(State::of(&chain, is_typed), State::Mistyped { .. })
        };
        assert!(is_mistyped([Settled, Failed(&error)], true));
        assert!(!is_mistyped([Settled, Failed(&error)], false));
        assert!(!is_mistyped([Failed(&error), Settled], true));
    }

    #[test]
    fn trying_again_is_offered_only_where_it_can_help() {
        let io = |kind: ErrorKind| Error::Io { subject: "log".to_owned(), source: kind.into() };
        let unclear = Error::Unclear { cause: String::new(), hint: Setting::Codes.hint() };
        for (error, remedy) in [
            (io(ErrorKind::NotFound), Remedy::AnotherFile),
            (io(ErrorKind::StorageFull), Remedy::TryAgain),
            (Error::invalid("ragged"), Remedy::AnotherFile),
            (Error::Changed("log".to_owned()), Remedy::TryAgain),
            (Error::GpuMemory, Remedy::UseCpu),
            (unclear, Remedy::ChangeSetting),
        ] {
            assert_eq!(Remedy::of(&error), remedy, "{error}");
        }
    }
}
