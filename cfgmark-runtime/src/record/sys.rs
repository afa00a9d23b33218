//! Everything that the recorder asks of 64-bit Linux. `std::fs` would use the global allocator.

use crate::format::Header;
use core::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicU64, Ordering};

const O_RDONLY: c_int = 0;
const O_RDWR: c_int = 0o2;
const O_CREAT: c_int = 0o100;
const O_TRUNC: c_int = 0o1000;
const O_CLOEXEC: c_int = 0o2_000_000;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 0x01;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const MAP_FIXED: c_int = 0x10;
const SC_PAGESIZE: c_int = 30;
const EINTR: c_int = 4;
/// Where the name starts in a `dirent`.
const DIRENT_NAME: usize = 19;

#[cfg(cfgmark_driven)]
#[path = "sys/own_thread.rs"]
mod own_thread;
#[cfg(cfgmark_driven)]
pub(super) use own_thread::*;

mod c {
    use super::*;

    unsafe extern "C" {
        pub fn access(path: *const c_char, mode: c_int) -> c_int;
        #[cfg(not(cfgmark_driven))]
        pub safe fn atexit(handler: extern "C" fn()) -> c_int;
        pub fn close(file: c_int) -> c_int;
        pub fn closedir(directory: *mut c_void) -> c_int;
        pub fn dirfd(directory: *mut c_void) -> c_int;
        pub safe fn __errno_location() -> *mut c_int;
        pub fn getenv(name: *const c_char) -> *const c_char;
        #[cfg(cfgmark_deep)]
        pub fn madvise(at: *mut u8, length: usize, advice: c_int) -> c_int;
        pub fn mkdir(path: *const c_char, mode: c_uint) -> c_int;
        pub fn mmap(
            at: *mut u8,
            length: usize,
            protection: c_int,
            flags: c_int,
            file: c_int,
            offset: i64,
        ) -> *mut u8;
        pub fn munmap(at: *mut u8, length: usize) -> c_int;
        pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
        pub fn opendir(path: *const c_char) -> *mut c_void;
        pub safe fn posix_fallocate(file: c_int, offset: i64, length: i64) -> c_int;
        pub safe fn pthread_atfork(
            before: Option<extern "C" fn()>,
            parent: Option<extern "C" fn()>,
            child: Option<extern "C" fn()>,
        ) -> c_int;
        pub safe fn pthread_key_create(
            key: &mut c_uint,
            destructor: extern "C" fn(*mut c_void),
        ) -> c_int;
        pub safe fn pthread_self() -> usize;
        pub safe fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
        pub fn read(file: c_int, buffer: *mut u8, length: usize) -> isize;
        pub fn readdir(directory: *mut c_void) -> *const c_char;
        pub fn readlink(path: *const c_char, buffer: *mut u8, length: usize) -> isize;
        pub fn rename(from: *const c_char, to: *const c_char) -> c_int;
        pub safe fn sysconf(name: c_int) -> c_long;
        pub fn unlinkat(directory: c_int, name: *const c_char, flags: c_int) -> c_int;
        pub fn write(file: c_int, buffer: *const u8, length: usize) -> isize;
    }
}

/// Bytes in a fixed buffer, always with a zero after them. What does not fit is cut off.
pub(super) struct Text {
    length: usize,
    buffer: [u8; Text::CAPACITY + 1],
}

impl Text {
    const CAPACITY: usize = crate::format::MAX_TEXT;

    pub fn clear(&mut self) -> &mut Text {
        self.set_length(0);
        self
    }

    pub fn add(&mut self, more: impl AsRef<[u8]>) -> &mut Text {
        let more = more.as_ref();
        let end = (self.length + more.len()).min(Text::CAPACITY);
        self.buffer[self.length..end].copy_from_slice(&more[..end - self.length]);
        self.set_length(end);
        self
    }

    pub fn hex(&mut self, number: u64) -> &mut Text {
        let _ = core::fmt::write(self, format_args!("{number:016x}"));
        self
    }

    pub fn decimal(&mut self, number: u32) -> &mut Text {
        let _ = core::fmt::write(self, format_args!("{number}"));
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    fn set_length(&mut self, length: usize) {
        self.length = length;
        self.buffer[length] = 0;
    }

    fn as_c(&self) -> *const c_char {
        self.buffer.as_ptr().cast()
    }
}

impl core::fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.add(text);
        Ok(())
    }
}

/// Puts `errno` back when dropped, since traced code may be about to read it.
pub(super) struct KeepErrno(c_int);

impl KeepErrno {
    pub fn new() -> KeepErrno {
        // SAFETY: the C library gives the address of this thread's `errno`.
        KeepErrno(unsafe { *c::__errno_location() })
    }
}

impl Drop for KeepErrno {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { *c::__errno_location() = self.0 };
    }
}

struct Descriptor(c_int);

impl Descriptor {
    fn open(path: &Text, flags: c_int) -> Option<Descriptor> {
        // SAFETY: a `Text` ends in a zero.
        let file = unsafe { c::open(path.as_c(), flags | O_CLOEXEC, 0o666 as c_uint) };
        (file >= 0).then(|| Descriptor(file))
    }

    fn reserve(&self, offset: u64, length: usize) -> bool {
        let mut tries =
            core::iter::repeat_with(|| c::posix_fallocate(self.0, offset as i64, length as i64));
        tries.find(|&error| error != EINTR) == Some(0)
    }

    fn map(&self, offset: u64, length: usize) -> Option<*mut u8> {
        // SAFETY: the kernel picks an address that nothing else uses.
        let start = unsafe {
            c::mmap(null_mut(), length, PROT_READ_WRITE, MAP_SHARED, self.0, offset as i64)
        };
        (start.addr() != usize::MAX).then_some(start)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        unsafe { c::close(self.0) };
    }
}

pub(super) fn process_id() -> u32 {
    std::process::id()
}

/// Nanoseconds since the Unix epoch.
pub(super) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

pub(super) fn page_size() -> usize {
    c::sysconf(SC_PAGESIZE) as usize
}

/// Only for use before `main`, when no other thread can change the environment.
pub(super) fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: `getenv` gives null, or a string that ends in a zero.
    unsafe { c::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value).to_bytes()) }
}

pub(super) fn exists(path: &Text) -> bool {
    // SAFETY: a `Text` ends in a zero.
    unsafe { c::access(path.as_c(), 0) == 0 }
}

/// Leaves `contents` empty if the file cannot be read.
pub(super) fn read(path: &Text, contents: &mut Text) {
    // SAFETY: the buffer has room for this many bytes.
    let fill =
        |file: Descriptor| unsafe { c::read(file.0, contents.buffer.as_mut_ptr(), Text::CAPACITY) };
    let length = Descriptor::open(path, O_RDONLY).map_or(0, fill);
    contents.set_length(length.max(0) as usize);
}

pub(super) fn read_link(path: &Text, target: &mut Text) {
    // SAFETY: a `Text` ends in a zero, and the buffer has room for this many bytes.
    let length = unsafe { c::readlink(path.as_c(), target.buffer.as_mut_ptr(), Text::CAPACITY) };
    target.set_length(length.max(0) as usize);
}

pub(super) fn create(path: &Text) -> Option<()> {
    Descriptor::open(path, O_RDWR | O_CREAT | O_TRUNC).map(drop)
}

pub(super) fn write_then_rename(draft: &Text, contents: &[u8], path: &Text) -> Option<()> {
    let file = Descriptor::open(draft, O_RDWR | O_CREAT | O_TRUNC)?;
    // SAFETY: the pointer and length are those of a slice, and a `Text` ends in a zero.
    let done = unsafe {
        c::write(file.0, contents.as_ptr(), contents.len()) == contents.len() as isize
            && c::rename(draft.as_c(), path.as_c()) == 0
    };
    done.then_some(())
}

/// Makes the last three directories before the last `/` of `path`.
pub(super) fn make_directories(path: &mut Text) {
    let mut slashes = (1..path.length).rev().filter(|&at| path.buffer[at] == b'/');
    let last = [(); 3].map(|()| slashes.next());
    for slash in last.into_iter().rev().flatten() {
        path.buffer[slash] = 0;
        // SAFETY: the path now ends at that zero.
        unsafe { c::mkdir(path.as_c(), 0o777) };
        path.buffer[slash] = b'/';
    }
}

pub(super) fn remove_files(directory: &Text, unwanted: impl Fn(&[u8]) -> bool) {
    // SAFETY: the stream is used only while it is open, and each entry only until the next.
    unsafe {
        let stream = c::opendir(directory.as_c());
        if stream.is_null() {
            return;
        }
        while let entry = c::readdir(stream)
            && !entry.is_null()
        {
            let name = CStr::from_ptr(entry.add(DIRENT_NAME));
            if unwanted(name.to_bytes()) {
                c::unlinkat(c::dirfd(stream), name.as_ptr(), 0);
            }
        }
        c::closedir(stream);
    }
}

/// Reserves disk space first: a write to a mapped hole on a full disk would kill the process.
pub(super) fn map_file(path: &Text, offset: u64, length: usize) -> Result<*mut u8, u32> {
    let file = Descriptor::open(path, O_RDWR).ok_or(Header::NO_ACCESS)?;
    if !file.reserve(offset, length) {
        return Err(Header::NO_ROOM);
    }
    file.map(offset, length).ok_or(Header::NO_ACCESS)
}

/// Maps more than the file may yet hold. Only what [`lengthen`] has reserved may be touched.
#[cfg(cfgmark_deep)]
pub(super) fn map_ahead(path: &Text, length: usize) -> Option<*mut u8> {
    Descriptor::open(path, O_RDWR)?.map(0, length)
}

#[cfg(cfgmark_deep)]
pub(super) fn lengthen(path: &Text, offset: u64, length: usize) -> bool {
    Descriptor::open(path, O_RDWR).is_some_and(|file| file.reserve(offset, length))
}

/// Takes pages out of the process's memory. They stay in the file, and come back if touched.
///
/// # Safety
/// The range must start a shared mapping of a file, and lie within it.
#[cfg(cfgmark_deep)]
pub(super) unsafe fn let_go(start: *mut u8, length: usize) {
    const MADV_DONTNEED: c_int = 4;
    // SAFETY: for such a mapping this changes no contents.
    unsafe { c::madvise(start, length, MADV_DONTNEED) };
}

/// Zeroed memory. Running out of it ends the process, as it does for any Rust allocation.
pub(super) fn map_private(length: usize) -> *mut u8 {
    // SAFETY: the kernel picks an address that nothing else uses.
    let start =
        unsafe { c::mmap(null_mut(), length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0) };
    if start.addr() == usize::MAX {
        std::process::abort();
    }
    start
}

/// # Safety
/// The range must be a whole mapping, whose users can all bear to find it zeroed.
pub(super) unsafe fn replace_with_zeros(start: *mut u8, length: usize) {
    // SAFETY: the caller owns the range.
    unsafe { c::mmap(start, length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS | MAP_FIXED, -1, 0) };
}

/// # Safety
/// The range must be a whole mapping that nothing refers to.
pub(super) unsafe fn unmap(start: *mut u8, length: usize) {
    // SAFETY: the caller owns the range.
    unsafe { c::munmap(start, length) };
}

pub(super) fn in_forked_child(handler: extern "C" fn()) {
    c::pthread_atfork(None, None, Some(handler));
}

/// Runs `handler` as the process exits, if it is the calling thread that makes it exit.
#[cfg(not(cfgmark_driven))]
pub(super) fn at_exit_of_this_thread(handler: extern "C" fn()) {
    static WANTED: std::sync::OnceLock<(usize, extern "C" fn())> = std::sync::OnceLock::new();
    extern "C" fn exiting() {
        WANTED.get().filter(|it| it.0 == c::pthread_self()).into_iter().for_each(|it| it.1());
    }
    if WANTED.set((c::pthread_self(), handler)).is_ok() {
        c::atexit(exiting);
    }
}

/// `destructor` must be the same in every call. It runs after Rust's own thread-local destructors.
pub(super) fn at_thread_exit(destructor: extern "C" fn(*mut c_void)) {
    const NONE: u64 = u64::MAX;
    static KEY: AtomicU64 = AtomicU64::new(NONE);
    if KEY.load(Ordering::Acquire) == NONE {
        let mut key = 0;
        if c::pthread_key_create(&mut key, destructor) != 0 {
            return;
        }
        let _ = KEY.compare_exchange(NONE, key.into(), Ordering::AcqRel, Ordering::Acquire);
    }
    c::pthread_setspecific(KEY.load(Ordering::Acquire) as c_uint, core::ptr::dangling());
}
