//! Finding the cards, or the reason that there are none.

use std::cell::Cell;
use std::panic;
use std::sync::Once;

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{DriverError, result};

/// The PTX is built for CUDA 12.0 and compute capability 7.5.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: (i32, i32) = (7, 5);

#[derive(Clone, Debug)]
pub struct Card {
    pub ordinal: usize,
    pub name: String,
    pub capability: (i32, i32),
    pub memory: usize,
}

impl Card {
    /// Why this card cannot be used.
    pub fn obstacle(&self) -> Option<String> {
        let (major, minor) = self.capability;
        (self.capability < OLDEST_CAPABILITY)
            .then(|| format!("its compute capability is {major}.{minor}, and 7.5 is needed"))
    }
}

/// Asks the driver something. cudarc panics on a library that lacks the function, which is an
/// answer here and not a fault to report.
fn ask_quietly<T>(question: fn() -> T) -> Option<T> {
    thread_local!(static IS_ASKING: Cell<bool> = const { Cell::new(false) });
    static MUTE: Once = Once::new();
    MUTE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_ASKING.get() {
                report(info);
            }
        }));
    });
    IS_ASKING.set(true);
    let answer = panic::catch_unwind(question);
    IS_ASKING.set(false);
    answer.ok()
}

/// At least one card, or why there is none.
pub fn cards() -> Result<Vec<Card>, String> {
    // SAFETY: this loads the driver's library, whose initialisers are the driver's to get right.
    if !unsafe { sys::is_culib_present() } {
        return Err("no NVIDIA driver is installed".to_owned());
    }
    if let Some(version) = driver_version().filter(|&version| version < OLDEST_DRIVER) {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(format!("the NVIDIA driver is for CUDA {major}.{minor}, and 12.0 is needed"));
    }
    match ask_quietly(list_cards) {
        Some(Ok(cards)) if !cards.is_empty() => Ok(cards),
        Some(Ok(_) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE))) => {
            Err("the NVIDIA driver finds no GPU".to_owned())
        }
        None | Some(Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY))) => {
            Err("the CUDA library is a stub, not a driver".to_owned())
        }
        Some(Err(DriverError(code))) => Err(format!("the NVIDIA driver did not start ({code:?})")),
    }
}

fn driver_version() -> Option<i32> {
    let ask = || {
        let mut version = 0;
        // SAFETY: the pointer is to a live integer, and the call needs no initialised driver.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().ok().map(|()| version)
    };
    ask_quietly(ask).flatten()
}

fn list_cards() -> Result<Vec<Card>, DriverError> {
    use CUdevice_attribute::*;
    result::init()?;
    let describe = |ordinal| {
        let device = result::device::get(ordinal)?;
        // SAFETY: `device` comes from the driver.
        let (major, minor, memory) = unsafe {
            (
                result::device::get_attribute(
                    device,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                )?,
                result::device::get_attribute(
                    device,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                )?,
                result::device::total_mem(device)?,
            )
        };
        let name = result::device::get_name(device)?;
        Ok(Card { ordinal: ordinal as usize, name, capability: (major, minor), memory })
    };
    (0..result::device::get_count()?).map(describe).collect()
}
