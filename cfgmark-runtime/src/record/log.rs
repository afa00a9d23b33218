//! Appends entries to the file, and finds those written lately so that equal calls only count.

use super::{file, sys};
use crate::format::{ChunkHead, Ends, Entry, GRANULE};
use core::sync::atomic::{Ordering, compiler_fence};

/// Only the newest chunk is mapped, which bounds the memory that a long test takes.
const MAX_CHUNK: usize = 4 << 20;
const MAX_ENTRIES: usize = MAX_CHUNK / size_of::<Entry>();
const MAX_NOTE: usize = 2048;
const RECENT: usize = 1024;

/// Fills the empty places of [`Log::recent`]. It equals no call, so it is never written to.
static NO_CALL: Entry =
    Entry { parent: 0, word: 0, ends: Ends { last: 0, then: 0 }, owner: 0, count: 0 };

pub(super) struct Log {
    chunk: file::Chunk,
    used: usize,
    /// An open-addressed table of the chunk's entries, by their number plus one. It is never more
    /// than half full. An entry that directly follows its parent is found there and left out, which
    /// spares a long call a cache miss for each stretch.
    index: *mut u32,
    /// The table has `2 ^ (64 - shift)` places.
    shift: u32,
    /// Calls in the chunk that have repeated, by [`recent_place`]. It spares most calls a search.
    /// It is not inline, since a `Log` is built on a stack that may be tiny.
    recent: &'static mut [*const Entry; RECENT],
}

impl Log {
    pub fn new() -> Log {
        let index = sys::map_private(2 * MAX_ENTRIES * size_of::<u32>()).cast();
        let chunk = file::new_chunk(ChunkHead::ENTRIES, GRANULE);
        let recent = sys::map_private(size_of::<[*const Entry; RECENT]>());
        // SAFETY: the mapping is new, aligned and never unmapped, and zeros are valid pointers.
        let recent: &mut [*const Entry; RECENT] = unsafe { &mut *recent.cast() };
        recent.fill(&NO_CALL);
        Log { shift: shift_for(&chunk), chunk, used: 0, index, recent }
    }

    /// Counts one more call like a recent one, or returns nothing if there is none.
    #[inline(always)]
    pub fn count_again(&mut self, call: &Entry) -> Option<()> {
        let found = self.recent[recent_place(call)];
        // SAFETY: it is `NO_CALL` or in the mapped chunk, since `turn_page` empties the table.
        same_key(unsafe { &*found }, call).then(|| {
            // SAFETY: it is not `NO_CALL`, and only this recorder writes to the chunk.
            unsafe { (*found.cast_mut()).count += 1 }
        })
    }

    pub fn count(&mut self, call: &Entry) {
        match self.find(call, |_| true) {
            Ok(found) => {
                // SAFETY: `find` gives entries of the mapped chunk, which only this recorder writes.
                unsafe { (*found).count += 1 };
                self.recent[recent_place(call)] = found;
            }
            Err(place) => drop(self.insert(call, place)),
        }
    }

    /// Returns the file offset of an entry equal to `stretch`.
    pub fn intern(&mut self, stretch: &Entry) -> u64 {
        let found = self.find(stretch, |entry| entry.count == stretch.count);
        let entry = found.unwrap_or_else(|place| self.insert(stretch, place));
        self.chunk.offset_of(entry.cast())
    }

    pub fn note(&mut self, kind: u64, owner: u32, text: &[u8]) {
        let text = &text[..text.len().min(MAX_NOTE)];
        let cells = 1 + text.len().div_ceil(size_of::<Entry>());
        if self.used + cells > self.capacity() {
            self.turn_page();
        }
        let note = Entry {
            parent: Entry::NOTE,
            word: kind,
            ends: Ends { last: 0, then: 0 },
            owner,
            count: text.len() as u64,
        };
        let entry = self.append(&note);
        // SAFETY: there is room for `cells` entries, since even a new chunk holds the longest note.
        unsafe { entry.add(1).cast::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        self.used += cells - 1;
    }

    /// Returns the entry with the same key, or else its place in the index if it needs one.
    #[inline(always)]
    fn find(
        &self,
        key: &Entry,
        also: impl Fn(&Entry) -> bool,
    ) -> Result<*mut Entry, Option<usize>> {
        // This is far beyond the chunk if the parent is a function or lies in another chunk.
        let distance = key.parent.wrapping_sub(self.chunk.offset_of(self.entries().cast()));
        let after_parent = distance as usize / size_of::<Entry>() + 1;
        if after_parent == self.used {
            return Err(None);
        }
        if after_parent < self.used {
            // SAFETY: the cell is in use, so it is within the chunk.
            let entry = unsafe { &mut *self.entries().add(after_parent) };
            if same_key(entry, key) && also(entry) {
                return Ok(entry);
            }
        }
        let mixed =
            (key.parent ^ ends_and_owner(key).rotate_left(20)).wrapping_mul(0xf135_7aea_2e62_a9c5);
        let mut place =
            ((mixed ^ key.word).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize;
        loop {
            // SAFETY: `place` is within the table, whose numbers all name entries in the chunk.
            let entry = unsafe {
                let number = (*self.index.add(place)).checked_sub(1).ok_or(place)?;
                &mut *self.entries().add(number as usize)
            };
            if same_key(entry, key) && also(entry) {
                return Ok(entry);
            }
            place = (place + 1) & (usize::MAX >> self.shift);
        }
    }

    fn insert(&mut self, entry: &Entry, mut place: Option<usize>) -> *mut Entry {
        if self.used == self.capacity() {
            self.turn_page();
            place = self.find(entry, |_| false).err().flatten();
        }
        let written = self.append(entry);
        if let Some(place) = place {
            // SAFETY: `place` is from `find`, so it is within the table.
            unsafe { *self.index.add(place) = self.used as u32 };
        }
        written
    }

    fn append(&mut self, entry: &Entry) -> *mut Entry {
        // SAFETY: callers have made room, and only this recorder writes to the chunk.
        let cell = unsafe { &mut *self.entries().add(self.used) };
        *cell = Entry { parent: 0, ..*entry };
        compiler_fence(Ordering::SeqCst);
        cell.parent = entry.parent;
        self.used += 1;
        cell
    }

    #[cold]
    fn turn_page(&mut self) {
        let next = file::new_chunk(ChunkHead::ENTRIES, (self.chunk.length * 2).min(MAX_CHUNK));
        // SAFETY: this is the part of the table that was in use.
        unsafe { self.index.write_bytes(0, 1 << (64 - self.shift)) };
        self.recent.fill(&NO_CALL);
        (self.shift, self.used) = (shift_for(&next), 0);
        core::mem::replace(&mut self.chunk, next).unmap();
    }

    #[inline(always)]
    fn entries(&self) -> *mut Entry {
        self.chunk.contents().cast()
    }

    fn capacity(&self) -> usize {
        self.chunk.room() / size_of::<Entry>()
    }
}

#[inline(always)]
fn same_key(entry: &Entry, key: &Entry) -> bool {
    entry.word == key.word
        && entry.parent == key.parent
        && ends_and_owner(entry) == ends_and_owner(key)
}

#[inline(always)]
fn ends_and_owner(entry: &Entry) -> u64 {
    u64::from(entry.ends.last) | u64::from(entry.ends.then) << 16 | u64::from(entry.owner) << 32
}

#[inline(always)]
fn recent_place(call: &Entry) -> usize {
    let mixed = call.parent.wrapping_add(call.word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> (64 - RECENT.ilog2())) as usize
}

fn shift_for(chunk: &file::Chunk) -> u32 {
    64 - (2 * chunk.length / size_of::<Entry>()).ilog2()
}
