//! The CUDA driver, loaded at run time, as objects that clean up after themselves.
//!
//! Each object keeps its [`Context`] alive. A thread must [`Context::bind`] before it uses any.

mod calls;
mod code;

use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, null_mut};
use std::sync::Arc;

pub use calls::is_installed;
pub use code::Code;
pub use cudarc::driver::sys::CUdevice_attribute as Attribute;
use cudarc::driver::sys::{self, CUevent_flags, CUfunction_attribute, CUstream_flags};

type Result<T> = std::result::Result<T, Code>;

/// The value that `call` writes through its pointer.
fn returned<T>(mut value: T, call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    call(&mut value).map(|()| value)
}

/// As in 12040 for CUDA 12.4.
pub fn version() -> Result<i32> {
    // SAFETY: the pointer is live, and the call needs no initialised driver.
    returned(0, |version| unsafe { calls::cuDriverGetVersion(version) })
}

#[derive(Clone, Copy, Debug)]
pub struct Device(sys::CUdevice);

impl Device {
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: the pointers are live.
        unsafe {
            calls::cuInit(0)?;
            let get = |ordinal| returned(0, |device| calls::cuDeviceGet(device, ordinal)).map(Self);
            (0..returned(0, |count| calls::cuDeviceGetCount(count))?).map(get).collect()
        }
    }

    pub fn attribute(self, attribute: Attribute) -> Result<i32> {
        // SAFETY: the pointer is live.
        returned(0, |value| unsafe { calls::cuDeviceGetAttribute(value, attribute, self.0) })
    }

    pub fn memory(self) -> Result<usize> {
        // SAFETY: the pointer is live.
        returned(0, |bytes| unsafe { calls::cuDeviceTotalMem_v2(bytes, self.0) })
    }

    pub fn name(self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer is longer than the driver is told.
        unsafe { calls::cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.0) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }
}

/// A context with its one stream, on which copies and launches take effect in order.
pub struct Context {
    handle: sys::CUcontext,
    stream: sys::CUstream,
    /// Set if this is that device's primary context.
    primary_of: Option<Device>,
}

impl Context {
    /// The context that the whole process shares.
    pub fn primary(device: Device) -> Result<Arc<Self>> {
        // SAFETY: the pointer is live.
        let retain = |handle| unsafe { calls::cuDevicePrimaryCtxRetain(handle, device.0) };
        Self::with_stream(returned(null_mut(), retain)?, Some(device))
    }

    /// A new context. A lost primary one stays lost while anything in the process still holds it.
    pub fn separate(device: Device) -> Result<Arc<Self>> {
        // SAFETY: the pointer is live.
        let create = |handle| unsafe { calls::cuCtxCreate_v2(handle, 0, device.0) };
        Self::with_stream(returned(null_mut(), create)?, None)
    }

    fn with_stream(handle: sys::CUcontext, primary_of: Option<Device>) -> Result<Arc<Self>> {
        let mut context = Self { handle, stream: null_mut(), primary_of };
        context.bind()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is live.
        unsafe { calls::cuStreamCreate(&mut context.stream, flags) }?;
        Ok(Arc::new(context))
    }

    pub fn bind(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { calls::cuCtxSetCurrent(self.handle) }
    }

    /// Waits for all queued work.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { calls::cuStreamSynchronize(self.stream) }
    }

    pub fn free_memory(&self) -> Result<usize> {
        // SAFETY: the pointers are live.
        returned(0, |free| unsafe { calls::cuMemGetInfo_v2(free, &mut 0) })
    }

    pub fn allocate(&self, len: usize) -> Result<u64> {
        // SAFETY: the pointer is live.
        returned(0, |address| unsafe { calls::cuMemAlloc_v2(address, len) })
    }

    // A wrong address on the card fails the context, and cannot touch the host's memory.

    pub fn free(&self, address: u64) -> Result<()> {
        // SAFETY: no host memory is involved.
        unsafe { calls::cuMemFree_v2(address) }
    }

    pub fn fill(&self, to: u64, byte: u8, len: usize) -> Result<()> {
        // SAFETY: no host memory is involved.
        unsafe { calls::cuMemsetD8Async(to, byte, len, self.stream) }
    }

    pub fn copy(&self, to: u64, from: u64, len: usize) -> Result<()> {
        // SAFETY: no host memory is involved.
        unsafe { calls::cuMemcpyDtoDAsync_v2(to, from, len, self.stream) }
    }

    /// # Safety
    /// `bytes` must stay as they are until the copy has been waited for.
    pub unsafe fn send(&self, to: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { calls::cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), bytes.len(), self.stream) }
    }

    /// # Safety
    /// `bytes` must not be used or freed until the copy has been waited for.
    pub unsafe fn fetch(&self, bytes: &mut [u8], from: u64) -> Result<()> {
        let (to, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: passed on to the caller.
        unsafe { calls::cuMemcpyDtoHAsync_v2(to, from, len, self.stream) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: nothing that belongs to the context is left. Errors mean that it is lost already.
        unsafe {
            if !self.stream.is_null() {
                _ = calls::cuStreamDestroy_v2(self.stream);
            }
            _ = match self.primary_of {
                Some(device) => calls::cuDevicePrimaryCtxRelease_v2(device.0),
                None => calls::cuCtxDestroy_v2(self.handle),
            };
        }
    }
}

/// A point in the stream.
pub struct Event(sys::CUevent, Arc<Context>);

impl Event {
    /// One that can only be waited for.
    pub fn untimed(context: &Arc<Context>) -> Result<Self> {
        Self::new(context, CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    /// The time at which the card will have finished what is queued now.
    pub fn now(context: &Arc<Context>) -> Result<Self> {
        let event = Self::new(context, CUevent_flags::CU_EVENT_DEFAULT)?;
        event.record().map(|()| event)
    }

    fn new(context: &Arc<Context>, flags: CUevent_flags) -> Result<Self> {
        // SAFETY: the pointer is live.
        let create = |event| unsafe { calls::cuEventCreate(event, flags as u32) };
        Ok(Self(returned(null_mut(), create)?, context.clone()))
    }

    pub fn record(&self) -> Result<()> {
        // SAFETY: the handles are live.
        unsafe { calls::cuEventRecord(self.0, self.1.stream) }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { calls::cuEventSynchronize(self.0) }
    }

    /// Both must have been reached.
    pub fn ms_until(&self, later: &Self) -> Result<f64> {
        // SAFETY: the pointer and the handles are live.
        returned(0.0, |ms| unsafe { calls::cuEventElapsedTime(ms, self.0, later.0) }).map(f64::from)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        _ = unsafe { calls::cuEventDestroy_v2(self.0) };
    }
}

/// Host memory that the card can copy from and to directly.
pub struct Pinned {
    bytes: *mut [u8],
    context: Arc<Context>,
}

impl Pinned {
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self> {
        // SAFETY: the pointer is live. No flags, since write-combined memory fills at half the speed.
        let start = returned(null_mut(), |start| unsafe { calls::cuMemHostAlloc(start, len, 0) })?;
        let bytes = ptr::slice_from_raw_parts_mut(start.cast(), len);
        Ok(Self { bytes, context: context.clone() })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the memory is ours until the drop, and the system gives no page without contents.
        unsafe { &mut *self.bytes }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        _ = self.context.bind().and_then(|()| self.context.wait());
        // SAFETY: no copy uses the memory any more.
        _ = unsafe { calls::cuMemFreeHost(self.bytes.cast()) };
    }
}

/// One kernel, compiled for the card.
pub struct Function {
    handle: sys::CUfunction,
    module: sys::CUmodule,
    context: Arc<Context>,
}

/// The blocks of a launch along x and y, the threads of each, and its dynamic shared memory.
#[derive(Clone, Copy)]
pub struct Shape {
    pub blocks: [u32; 2],
    pub threads: u32,
    pub shared: u32,
}

impl Function {
    /// Takes from a millisecond, if the driver has cached the result, to half a second.
    pub fn compile(context: &Arc<Context>, ptx: &str, name: &str) -> Result<Self> {
        let [ptx, name] = [ptx, name].map(|text| CString::new(text).expect("PTX has no NUL"));
        // SAFETY: the pointers are live, and both strings end with a NUL.
        unsafe {
            let load = |module| calls::cuModuleLoadData(module, ptx.as_ptr().cast());
            let module = returned(null_mut(), load)?;
            let mut function = Self { handle: null_mut(), module, context: context.clone() };
            calls::cuModuleGetFunction(&mut function.handle, module, name.as_ptr())?;
            Ok(function)
        }
    }

    /// Holds for the launches that follow.
    pub fn allow_shared(&self, bytes: usize) -> Result<()> {
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the handle is live.
        unsafe { calls::cuFuncSetAttribute(self.handle, limit, bytes as i32) }
    }

    pub fn blocks_per_multiprocessor(&self, threads: usize, shared: usize) -> Result<usize> {
        let (handle, threads) = (self.handle, threads as i32);
        // SAFETY: the pointer and the handle are live.
        let ask = |blocks| unsafe {
            calls::cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, shared)
        };
        returned(0, ask).map(|blocks| blocks as usize)
    }

    /// # Safety
    /// The kernel must have one parameter, no larger than `P`.
    pub unsafe fn launch<P>(&self, shape: Shape, parameter: &P) -> Result<()> {
        let Shape { blocks: [x, y], threads, shared } = shape;
        let mut parameters = [ptr::from_ref(parameter).cast_mut().cast::<c_void>()];
        let (handle, stream, list) = (self.handle, self.context.stream, parameters.as_mut_ptr());
        // SAFETY: the driver copies the parameter before it returns.
        unsafe {
            calls::cuLaunchKernel(handle, x, y, 1, threads, 1, 1, shared, stream, list, null_mut())
        }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and every queue that launched the kernel has waited for it.
        _ = self.context.bind().and_then(|()| unsafe { calls::cuModuleUnload(self.module) });
    }
}

macro_rules! usable_from_any_thread {
    ($($type:ty),*) => {$(
        // SAFETY: the driver's handles belong to no thread, and its functions lock what they share.
        unsafe impl Send for $type {}
        // SAFETY: as above.
        unsafe impl Sync for $type {}
    )*};
}
usable_from_any_thread!(Context, Event, Pinned, Function);
