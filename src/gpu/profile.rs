//! What a card can do. Workloads size their launches by this alone, so a test can have a large card
//! act as a small one.

use super::Card;
use super::driver::Attribute;
use crate::error::Result;

/// Set to `small`, it limits every card to [`Profile::SMALL`].
const VARIABLE: &str = "WARPDESK_GPU_PROFILE";

/// How a card runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Missing,
    /// The driver replaces it by a long run of other instructions.
    Emulated,
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub multiprocessors: usize,
    pub memory: usize,
    /// The most that a block can ask for.
    pub shared_memory: usize,
    /// The tensor cores' multiplication of 1-bit matrices.
    pub bit_tensors: Support,
    /// All work is cut into at least this many launches, if it can be. Only tests want more than one.
    pub least_launches: usize,
}

impl Profile {
    /// The least of the cards that people own: the size of an RTX 5060, the shared memory of an
    /// RTX 20, and inputs so large that they take several launches.
    pub const SMALL: Self = Self {
        multiprocessors: 30,
        memory: 8 << 30,
        shared_memory: 64 << 10,
        bit_tensors: Support::Emulated,
        least_launches: 3,
    };

    /// The card's own profile, or as much of `limit` as the card has.
    pub(super) fn of(card: &Card, limit: Option<Self>) -> Result<Self> {
        use Attribute::*;
        let attribute = |name| card.device.attribute(name).map(|value| value as usize);
        let own = Self {
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            memory: card.memory,
            shared_memory: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            bit_tensors: bit_tensors(card.capability),
            least_launches: 1,
        };
        let is_small = std::env::var_os(VARIABLE).is_some_and(|name| name == "small");
        Ok(limit.or(is_small.then_some(Self::SMALL)).map_or(own, |limit| own.limited_to(limit)))
    }

    fn limited_to(self, limit: Self) -> Self {
        Self {
            multiprocessors: self.multiprocessors.min(limit.multiprocessors),
            memory: self.memory.min(limit.memory),
            shared_memory: self.shared_memory.min(limit.shared_memory),
            bit_tensors: self.bit_tensors.min(limit.bit_tensors),
            least_launches: limit.least_launches,
        }
    }

    /// The time of work that takes one multiprocessor `alone` seconds. Costs are stated that way,
    /// since multiprocessors differ far less from card to card than their number does.
    pub fn seconds(&self, alone: f64) -> f64 {
        alone / self.multiprocessors as f64
    }
}

/// `kernels/check.sh` checks this against the assembler. Unknown cards are taken to be like the newest.
fn bit_tensors(capability: (i32, i32)) -> Support {
    match capability.0 {
        ..8 => Support::Missing,
        8 | 9 => Support::Native,
        _ => Support::Emulated,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bit_tensors_are_native_where_the_assembler_is_checked_to_have_them() {
        let cards = [(7, 5), (8, 6), (8, 9), (12, 0)].map(|(major, minor)| {
            format!("\"{major}{minor} {:?}\"", bit_tensors((major, minor))).to_lowercase()
        });
        assert!(include_str!("../../kernels/check.sh").contains(&cards.join(" ")));
    }
}
