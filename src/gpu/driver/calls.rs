//! The driver's functions, from the library that cudarc has found.
//!
//! cudarc's own declarations return a Rust enum of the codes that CUDA 12.0 had. A newer code would
//! be undefined behaviour there, so these return a plain number.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUmodule, CUstream,
};

use super::Code;

/// Whether there is a library. None of the functions may be called without one.
pub fn is_installed() -> bool {
    // SAFETY: this loads the driver's library, whose initialisers are the driver's to get right.
    unsafe { sys::is_culib_present() }
}

macro_rules! driver_functions {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe fn $name($($argument: $type),*) -> Result<(), Code> {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
            static FUNCTION: OnceLock<Option<Function>> = OnceLock::new();
            // SAFETY: the declarations below follow the driver's header.
            let find = || unsafe { sys::culib().get(stringify!($name)) }.ok().map(|found| *found);
            let function = FUNCTION.get_or_init(find).ok_or(Code::STUB_LIBRARY)?;
            // SAFETY: the caller keeps to what the driver's documentation asks.
            match unsafe { function($($argument),*) } {
                0 => Ok(()),
                code => Err(Code(code)),
            }
        }
    )*};
}

driver_functions! {
    fn cuGetErrorName(code: u32, name: *mut *const c_char);
    fn cuDriverGetVersion(version: *mut i32);
    fn cuInit(flags: u32);

    fn cuDeviceGetCount(count: *mut i32);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDeviceGetName(name: *mut c_char, len: i32, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);

    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    fn cuCtxCreate_v2(context: *mut CUcontext, flags: u32, device: CUdevice);
    fn cuCtxDestroy_v2(context: CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);

    fn cuStreamCreate(stream: *mut CUstream, flags: u32);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuEventCreate(event: *mut CUevent, flags: u32);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventSynchronize(event: CUevent);
    fn cuEventElapsedTime(ms: *mut f32, start: CUevent, end: CUevent);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, len: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemHostAlloc(bytes: *mut *mut c_void, len: usize, flags: u32);
    fn cuMemFreeHost(bytes: *mut c_void);
    fn cuMemsetD8Async(to: CUdeviceptr, byte: u8, len: usize, stream: CUstream);
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, len: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, len: usize, stream: CUstream);
    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, len: usize, stream: CUstream);

    fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: i32);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32, function: CUfunction, threads: i32, shared: usize,
    );
    fn cuLaunchKernel(
        function: CUfunction,
        blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32,
        shared: u32, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void,
    );
}
