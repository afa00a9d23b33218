//! This process's record file. Outside a test run there is none, and chunks are plain memory.

use super::run::Run;
use super::sys::{self, Text};
use crate::format::{self, ChunkHead, Header, Plain};
use core::cell::UnsafeCell;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicU64};

/// A mapped part of the file.
pub(super) struct Chunk {
    start: *mut u8,
    pub length: usize,
    offset: u64,
}

struct File {
    run: Run,
    header: Header,
    /// It is opened again for each chunk, since a test could see a descriptor that stayed open.
    path: Text,
}

struct Shared(UnsafeCell<File>);
// SAFETY: only the thread that moves `STATE` to `OPENING` writes to it, and others read it only
// after they see `OPEN`.
unsafe impl Sync for Shared {}

const NEW: u8 = 0;
const FORKED: u8 = 1;
const OPENING: u8 = 2;
const OPEN: u8 = 3;
const IDLE: u8 = 4;

static STATE: AtomicU8 = AtomicU8::new(NEW);
// SAFETY: a `File` is made of integers and arrays of them, so zeros are a valid one.
static FILE: Shared = Shared(UnsafeCell::new(unsafe { core::mem::zeroed() }));
static LENGTH: AtomicU64 = AtomicU64::new(0);
static HEADER: AtomicPtr<Header> = AtomicPtr::new(null_mut());
/// The address and length of each chunk of slots, for a forked child to replace.
static SLOT_CHUNKS: AtomicPtr<SlotChunk> = AtomicPtr::new(null_mut());

struct SlotChunk {
    start: *mut u8,
    length: usize,
    next: *mut SlotChunk,
}

/// Runs before `main`, so that a binary whose tests call nothing still leaves its catalog. Only
/// traced code refers to it, so a program with none has no recorder in it.
pub extern "C" fn start() {
    let _errno = sys::KeepErrno::new();
    open();
}

/// Keeps the section in being when no function is traced.
#[unsafe(link_section = "cfgmark_catalog")]
static NO_ID: u64 = 0;

unsafe extern "C" {
    static __start_cfgmark_catalog: u8;
    static __stop_cfgmark_catalog: u8;
}

fn open() -> Option<&'static File> {
    let was = STATE.fetch_update(Acquire, Acquire, |state| (state < OPENING).then_some(OPENING));
    if let Ok(was) = was {
        // SAFETY: this thread moved the state to `OPENING`.
        let file = unsafe { &mut *FILE.0.get() };
        let in_run = was == FORKED || file.run.find().is_some();
        let opened =
            in_run && (was == FORKED || file.join_run().is_some()) && file.create().is_some();
        if cfg!(cfgmark_driven) && in_run && !opened {
            sys::create(file.run.directory(&mut file.path).add(format::FULL));
        }
        STATE.store(if opened { OPEN } else { IDLE }, Release);
    }
    // SAFETY: an open file does not change.
    (STATE.load(Acquire) == OPEN).then(|| unsafe { &*FILE.0.get() })
}

impl File {
    fn join_run(&mut self) -> Option<()> {
        self.header = Header {
            incomplete: 0,
            role: self.run.role,
            started: 0,
            run: self.run.id,
            catalog: self.write_catalog()?,
            length: 0,
            ended: if cfg!(cfgmark_driven) { 0 } else { Header::RUNNING },
            subject: self.run.subject.bytes().len() as u32,
            arguments: self.run.arguments.bytes().len() as u32,
        };
        sys::make_directories(self.run.directory(&mut self.path));
        // The files of an earlier run of the same tests give way to this one's.
        let mut prefix = [0; 16];
        prefix.copy_from_slice(self.run.scratch.clear().hex(self.run.id).bytes());
        if !cfg!(cfgmark_driven) {
            sys::remove_files(&self.path, |name| !name.starts_with(&prefix));
        }
        sys::in_forked_child(forked);
        // A test that calls `exit` does so on a thread of its own, and cuts the others short.
        #[cfg(not(cfgmark_driven))]
        sys::at_exit_of_this_thread(note_exit);
        Some(())
    }

    /// Many processes share one binary's catalog, so it is kept apart, under its hash.
    fn write_catalog(&mut self) -> Option<u64> {
        core::hint::black_box(&NO_ID);
        let (start, stop) = (&raw const __start_cfgmark_catalog, &raw const __stop_cfgmark_catalog);
        // SAFETY: the linker puts these symbols at the two ends of the section, which is constant.
        let ids = unsafe { core::slice::from_raw_parts(start, stop.addr() - start.addr()) };
        let hash = format::checksum(ids);
        self.path.clear().add(Run::root()).add("/").add(format::CATALOGS).add("/").hex(hash);
        if !sys::exists(&self.path) {
            sys::make_directories(&mut self.path);
            self.run.scratch.clear().add(self.path.bytes()).add(".").hex(sys::process_id().into());
            sys::write_then_rename(&self.run.scratch, ids, &self.path)?;
        }
        Some(hash)
    }

    fn create(&mut self) -> Option<()> {
        let now = sys::now();
        self.run
            .directory(&mut self.path)
            .hex(self.run.id)
            .add("-")
            .hex(now)
            .add("-")
            .hex(sys::process_id().into());
        self.header.started = now;
        sys::create(&self.path)?;
        let parts = [self.header.bytes(), self.run.subject.bytes(), self.run.arguments.bytes()];
        let length = size_of::<ChunkHead>() + parts.iter().map(|part| part.len()).sum::<usize>();
        let chunk = self.map(length).ok()?;
        let mut at = chunk.contents();
        for part in parts {
            // SAFETY: the chunk was sized to hold all the parts.
            unsafe {
                at.copy_from_nonoverlapping(part.as_ptr(), part.len());
                at = at.add(part.len());
            }
        }
        chunk.write_head(ChunkHead::HEADER);
        HEADER.store(chunk.contents().cast(), Relaxed);
        Some(())
    }

    fn map(&self, length: usize) -> Result<Chunk, u32> {
        let length = length.next_multiple_of(sys::page_size());
        let offset = LENGTH.fetch_add(length as u64, Relaxed);
        if offset + length as u64 > format::MAX_FILE {
            return Err(Header::TOO_LONG);
        }
        Ok(Chunk { start: sys::map_file(&self.path, offset, length)?, length, offset })
    }
}

/// A new chunk, with nothing but its head in it. `length` is a power of two.
pub(super) fn new_chunk(kind: u32, length: usize) -> Chunk {
    let _errno = sys::KeepErrno::new();
    let file = open();
    let mapped = file.map_or(Err(Header::NO_ACCESS), |file| file.map(length));
    match (&mapped, live_header()) {
        (Ok(chunk), Some(header)) => {
            header.length.fetch_max(chunk.offset + chunk.length as u64, Relaxed);
        }
        // A full disk is the worst news, and later tries may fail for another reason.
        (Err(why), Some(header)) if header.incomplete.load(Relaxed) != Header::NO_ROOM => {
            header.incomplete.store(*why, Relaxed)
        }
        _ => {}
    }
    let chunk =
        mapped.unwrap_or_else(|_| Chunk { start: sys::map_private(length), length, offset: 0 });
    chunk.write_head(kind);
    if kind == ChunkHead::SLOTS && file.is_some() {
        let listed = sys::map_private(size_of::<SlotChunk>()).cast::<SlotChunk>();
        let _ = SLOT_CHUNKS.fetch_update(Release, Relaxed, |next| {
            // SAFETY: the mapping is new, and is shared only once this update succeeds.
            unsafe { listed.write(SlotChunk { start: chunk.start, length: chunk.length, next }) };
            Some(listed)
        });
    }
    chunk
}

/// The fields of the header that change as the process runs.
struct LiveHeader {
    incomplete: &'static AtomicU32,
    length: &'static AtomicU64,
    ended: &'static AtomicU64,
}

fn live_header() -> Option<LiveHeader> {
    let header = Some(HEADER.load(Relaxed)).filter(|header| !header.is_null())?;
    // SAFETY: the header's chunk is aligned and stays mapped, and only these atomics change it.
    Some(unsafe {
        LiveHeader {
            incomplete: AtomicU32::from_ptr(&raw mut (*header).incomplete),
            length: AtomicU64::from_ptr(&raw mut (*header).length),
            ended: AtomicU64::from_ptr(&raw mut (*header).ended),
        }
    })
}

#[cfg(cfgmark_driven)]
pub(super) fn is_open() -> bool {
    STATE.load(Acquire) == OPEN
}

pub(super) extern "C" fn note_exit() {
    live_header().into_iter().for_each(|header| header.ended.store(sys::now(), Relaxed));
}

/// The child's calls in progress point into the parent's file, and must not write to it.
extern "C" fn forked() {
    let _errno = sys::KeepErrno::new();
    let mut next = SLOT_CHUNKS.swap(null_mut(), Acquire);
    // SAFETY: the list is never unmapped.
    while let Some(chunk) = unsafe { next.as_ref() } {
        // SAFETY: these are chunks of slots, and a slot of zeros is valid and is never filed.
        unsafe { sys::replace_with_zeros(chunk.start, chunk.length) };
        next = chunk.next;
    }
    super::threads::forget_all();
    LENGTH.store(0, Relaxed);
    HEADER.store(null_mut(), Relaxed);
    // SAFETY: a forked child has one thread, and it is here.
    let header = unsafe { &mut (*FILE.0.get()).header };
    if header.role == Header::HARNESS {
        header.role = Header::CHILD;
    }
    STATE.store(FORKED, Release);
}

impl Chunk {
    #[inline(always)]
    pub fn contents(&self) -> *mut u8 {
        self.start.wrapping_add(size_of::<ChunkHead>())
    }

    pub fn room(&self) -> usize {
        self.length - size_of::<ChunkHead>()
    }

    pub fn offset_of(&self, inside: *const u8) -> u64 {
        self.offset + (inside.addr() - self.start.addr()) as u64
    }

    pub fn unmap(self) {
        // SAFETY: the chunk is consumed, and slots refer to its entries only by file offset.
        unsafe { sys::unmap(self.start, self.length) };
    }

    fn write_head(&self, kind: u32) {
        let head = ChunkHead {
            magic: format::MAGIC,
            version: format::VERSION,
            kind,
            length: self.length as u64,
            reserved: 0,
        };
        // SAFETY: a chunk starts on a page, and is longer than its head.
        unsafe { self.start.cast::<ChunkHead>().write(head) };
    }
}
