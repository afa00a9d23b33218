//! The layout of a record file, which the recorder writes in place and `cfgmark` reads.
//!
//! One process writes one file, as a run of chunks. Each starts on a multiple of [`GRANULE`] with a
//! [`ChunkHead`]. The first chunk holds a [`Header`], and the rest hold [`Slot`]s or [`Entry`]s.
//! Space that was reserved and never used is zero. Numbers are in the machine's byte order.

pub const MAGIC: [u8; 8] = *b"cfgmark\0";
pub const VERSION: u32 = 1;
pub const GRANULE: usize = 4096;
/// A subject or command line of this length may have been cut short.
pub const MAX_TEXT: usize = 8191;

/// A file grows no longer than this, so that a test which never ends cannot fill the disk.
pub const MAX_FILE: u64 = 4 << 30;

/// What a catalog lists. Generated code cannot say `u64`, since users may have taken that name.
pub type Id = u64;

/// Under the build directory. Holds one directory of record files for each way to run tests.
pub const RECORDS: &str = "cfgmark/records";
/// Under the build directory. Holds lists of the ids in a binary, each named by its hash.
pub const CATALOGS: &str = "cfgmark/catalogs";
/// Under `cfgmark test`, this holds a directory for each run, named by [`parent_and_run`].
pub const PENDING: &str = "pending";
/// In such a directory, this says that a process found no room for its file.
pub const FULL: &str = "full";
/// The timer slack of a thread that no test started, in nanoseconds. It is Linux's default.
pub const UNTAGGED: u32 = 50_000;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ChunkHead {
    pub magic: [u8; 8],
    pub version: u32,
    pub kind: u32,
    /// In bytes, this head included.
    pub length: u64,
    pub reserved: u64,
}

impl ChunkHead {
    pub const HEADER: u32 = 1;
    pub const SLOTS: u32 = 2;
    pub const ENTRIES: u32 = 3;
}

/// Followed by the subject and then the arguments.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// Zero, or why the file could not grow, so that calls are missing.
    pub incomplete: u32,
    pub role: u32,
    /// Nanoseconds since the Unix epoch.
    pub started: u64,
    /// Shared by the processes of one run of a test binary, or of one package's doctests.
    pub run: u64,
    pub catalog: u64,
    /// The file is at least this long, unless it has been cut short.
    pub length: u64,
    /// When the process exited. Until then it is [`Header::RUNNING`] under plain `cargo test`, where
    /// only an exit from the main thread counts, and otherwise zero.
    pub ended: u64,
    /// The length of the test binary's path, or of the package's name for doctests.
    pub subject: u32,
    /// The length of the test binary's command line, which has a zero after each argument.
    pub arguments: u32,
}

impl Header {
    pub const HARNESS: u32 = 1;
    /// A process that the test binary started or forked.
    pub const CHILD: u32 = 2;
    pub const DOCTEST: u32 = 3;

    pub const NO_ROOM: u32 = 1;
    pub const NO_ACCESS: u32 = 2;
    pub const TOO_LONG: u32 = 3;

    pub const RUNNING: u64 = 1;
}

/// When a thread first recorded, and which test started it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Birth {
    pub time: u64,
    /// The same for a test's thread and all that it starts.
    pub tag: u32,
    /// Not zero if the tag began with this thread.
    pub is_test: u32,
}

/// A call in progress. Probes write to it directly, so it shows how far a killed call had come.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slot {
    /// The path word.
    pub w: u64,
    /// The last probe.
    pub at: u32,
    pub owner: u32,
    /// As in [`Entry`], or zero if the slot is free.
    pub parent: u64,
    /// The stretch before this one, which is held back while it repeats.
    pub held_word: u64,
    pub held_ends: Ends,
    pub held_count: u32,
    /// The address of the next free slot.
    pub next: u64,
}

/// Set in [`Slot::owner`] for a call that began while its thread was already panicking.
pub const DURING_PANIC: u32 = 1 << 31;
/// Set in [`Slot::owner`] for a call of a `const fn`, which may end without freeing its slot.
pub const UNGUARDED: u32 = 1 << 30;

/// The last probe of a stretch, and the probe or ending that came next.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Ends {
    pub last: u16,
    pub then: u16,
}

impl Ends {
    pub const LEFT: u16 = u16::MAX;
    pub const PANICKED: u16 = u16::MAX - 1;
    /// The call is over, and nothing saw how it ended.
    pub const LOST: u16 = u16::MAX - 2;
}

/// One stretch of one or more calls. Calls that began alike share their first entries.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    /// A function's id, which has its top bit set; or the file offset of the stretch before; or
    /// [`Entry::NOTE`]. It is written last, so an entry that has it is whole.
    pub parent: u64,
    pub word: u64,
    pub ends: Ends,
    /// The thread that began the call, if this is the call's last stretch.
    pub owner: u32,
    /// How many calls ended so, or how many times in a row a stretch that goes on was run.
    pub count: u64,
}

impl Entry {
    /// The entry is a note about `owner`. `word` is its kind, and `count` bytes of text follow.
    pub const NOTE: u64 = 1;

    /// The thread's name, empty if it has none.
    pub const THREAD: u64 = 1;
    /// The name of a test function that passed.
    pub const PASSED: u64 = 2;
    pub const FAILED: u64 = 3;
    /// The name of a test function that has begun.
    pub const BEGAN: u64 = 6;
    /// The name of one that returned a value which only the harness can judge.
    pub const RETURNED: u64 = 7;
    /// A [`Birth`].
    pub const BIRTH: u64 = 4;
    /// The time when the thread ended.
    pub const ENDED: u64 = 5;
}

/// What `cfgmark divert` tells a test's process, in an environment variable.
#[derive(Clone, Copy, Default)]
pub struct Trial {
    /// Names its directory under [`PENDING`]. With zero, it writes no records.
    pub run: u64,
    /// The process that started it.
    pub leader: u64,
    /// The choice to force, or zero, and the ways from which and to which.
    pub switch: u64,
    pub from: u64,
    pub to: u64,
    /// Not zero if only every other time is to be forced.
    pub puts_off: u64,
    /// The only time that is to be forced, counting from one, or zero.
    pub only: u64,
    /// The only function whose calls are filed, or zero for all.
    pub function: u64,
    /// The limits that each process sets itself, in bytes and in seconds on a core.
    pub memory: u64,
    pub seconds: u64,
}

impl Trial {
    pub const VARIABLE: &core::ffi::CStr = c"CFGMARK_TRIAL";
    /// No function has this id.
    pub const NO_FUNCTION: u64 = 1;
    /// As `from`, it sends a condition the other way whichever way it goes.
    pub const EITHER_WAY: u64 = u64::MAX;

    /// A call that is sent another way leaves a mark under the switch's key. One that should have
    /// been, and could not be, leaves a mark under this.
    pub const fn missed(switch: u64) -> u64 {
        switch ^ 1
    }

    pub fn parse(text: &str) -> Option<Trial> {
        let mut numbers = text.split(' ');
        let mut next = || numbers.next()?.parse().ok();
        Some(Trial {
            run: next()?,
            leader: next()?,
            switch: next()?,
            from: next()?,
            to: next()?,
            puts_off: next()?,
            only: next()?,
            function: next()?,
            memory: next()?,
            seconds: next()?,
        })
    }
}

impl core::fmt::Display for Trial {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let Trial { run, leader, switch, from, to, puts_off, only, function, memory, seconds } =
            self;
        write!(f, "{run} {leader} {switch} {from} {to} {puts_off} {only} ")?;
        write!(f, "{function} {memory} {seconds}")
    }
}

/// From the text of a process's `stat` file: its parent, and the id of a run that it leads.
pub fn parent_and_run(process: u32, status: &[u8]) -> Option<(u32, u64)> {
    // The program's name comes before these fields, in parentheses, and may hold anything.
    let fields = status.rsplit(|&byte| byte == b')').next()?;
    let mut fields = core::str::from_utf8(fields).ok()?.split_ascii_whitespace();
    let (parent, started): (u32, u64) =
        (fields.nth(1)?.parse().ok()?, fields.nth(17)?.parse().ok()?);
    Some((parent, u64::from(process) << 40 ^ started))
}

/// Names a catalog, and shows whether it is damaged (FNV-1a).
pub fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// Types that any bytes are a value of, and that have no padding.
///
/// # Safety
/// The type must be `repr(C)`, with only integers in it and no gaps between them.
pub unsafe trait Plain: Copy {
    /// The value at the start of `bytes`, if they are long enough.
    fn read(bytes: &[u8]) -> Option<Self> {
        // SAFETY: the length is checked, the read needs no alignment, and any bytes are valid.
        (bytes.len() >= size_of::<Self>())
            .then(|| unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: with no padding, every byte of the value is initialised.
        unsafe { core::slice::from_raw_parts((&raw const *self).cast(), size_of::<Self>()) }
    }
}

macro_rules! plain {
    ($($name:ident = $size:literal),*) => {$(
        const _: () = assert!(size_of::<$name>() == $size);
        // SAFETY: it holds only integers, and the assertion shows that their sizes add up.
        unsafe impl Plain for $name {}
    )*};
}
plain!(ChunkHead = 32, Header = 56, Birth = 16, Slot = 48, Entry = 32, u64 = 8);
