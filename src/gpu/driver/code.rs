//! The driver's error codes, and what the user can do about each.

use std::ffi::CStr;
use std::fmt;

use super::calls;
use crate::error::Error;

/// Any number at all: each new driver adds codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub u32);

impl Code {
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);

    fn name(self) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: the pointer is to a live one.
        unsafe { calls::cuGetErrorName(self.0, &mut name) }.ok()?;
        // SAFETY: the driver's names are static C strings.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    /// The likely cause, then the way out.
    fn advice(self) -> &'static str {
        match self.0 {
            2 => "its memory is full; close other programs that use it",
            46 | 216 => "another program has the card to itself; close that program",
            102 => "the card is not licensed for computing here; ask whoever runs this machine",
            200 | 209 | 218 | 222 => {
                "it cannot compile the kernels for this card; update the NVIDIA driver"
            }
            221 => "its compiler is missing; install the whole NVIDIA driver again",
            223 => "compiling is switched off; unset CUDA_DISABLE_PTX_JIT",
            214 | 220 | 226 => "the card had a hardware fault; restart the computer",
            304 | 800 => "the system denied access to the card; check your permission to use it",
            702 => "the system stopped the card for being busy too long; try again",
            700 | 710 | 714..=719 | 721 => {
                "a kernel failed; start Warpdesk again, and please report this if it recurs"
            }
            802 => "the card's services have not started yet; try again in a minute",
            803 | 804 => "the driver has been updated but not loaded; restart the computer",
            999 => "the card was lost, as after a suspend; try again, or restart the computer",
            _ => "try again, and if it recurs update the NVIDIA driver and restart the computer",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name().map_or(String::new(), |name| format!(" ({name})"));
        write!(formatter, "the GPU driver reported error {}{name}: {}", self.0, self.advice())
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        if code == Code::OUT_OF_MEMORY { Self::GpuMemory } else { Self::Gpu(code.to_string()) }
    }
}
