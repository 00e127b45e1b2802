//! Finding the cards, or the reason that there are none.

use super::driver::{self, Attribute, Code, Device};

/// The PTX is built for CUDA 12.0 and compute capability 7.5.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (i32, i32) = (7, 5);

#[derive(Clone, Debug)]
pub struct Card {
    pub ordinal: usize,
    pub name: String,
    pub capability: (i32, i32),
    pub memory: usize,
    pub(super) device: Device,
}

impl Card {
    fn describe((ordinal, device): (usize, Device)) -> Result<Self, Code> {
        let capability = (
            device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            device.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        );
        Ok(Self { ordinal, name: device.name()?, capability, memory: device.memory()?, device })
    }

    /// Why this card cannot be used.
    pub fn obstacle(&self) -> Option<String> {
        let (major, minor) = self.capability;
        (self.capability < OLDEST_CAPABILITY)
            .then(|| format!("its compute capability is {major}.{minor}, and 7.5 is needed"))
    }
}

/// At least one card, or why there is none.
pub fn cards() -> Result<Vec<Card>, String> {
    if !driver::is_installed() {
        return Err("no NVIDIA driver is installed".to_owned());
    }
    if let Ok(version @ ..OLDEST_DRIVER) = driver::version() {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(format!(
            "the NVIDIA driver is for CUDA {major}.{minor}, and 12.0 is needed; update it"
        ));
    }
    let describe = |all: Vec<Device>| all.into_iter().enumerate().map(Card::describe).collect();
    match Device::all().and_then::<Vec<Card>, _>(describe) {
        Ok(cards) if !cards.is_empty() => Ok(cards),
        Ok(_) | Err(Code::NO_DEVICE) => Err("the NVIDIA driver finds no GPU".to_owned()),
        Err(Code::STUB_LIBRARY) => {
            Err("the CUDA library is a stub, not a driver; install the NVIDIA driver".to_owned())
        }
        Err(code) => Err(code.to_string()),
    }
}
