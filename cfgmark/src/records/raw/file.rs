//! Reads one process's record file, whose layout is in `cfgmark_runtime::format`.

use crate::calls::{CallTrees, OwnerId, Tip};
use crate::harness::Outcome;
use anyhow::{Context, Result, bail, ensure};
use cfgmark_flow::{Id, ProbeId, Then};
use cfgmark_runtime::format::{
    self, Birth, ChunkHead, DURING_PANIC, Ends, Entry, GRANULE, Header, Plain, Slot, UNGUARDED,
};
use memmap2::Mmap;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

const ENTRY: usize = size_of::<Entry>();

pub struct RecordFile {
    pub path: PathBuf,
    pub header: Header,
    /// The test binary's path, or the package's name for doctests.
    pub subject: String,
    /// The test binary's arguments, unless there were too many to record.
    pub arguments: Option<Vec<String>>,
    pub threads: HashMap<ThreadId, Thread>,
}

/// A thread's number within one process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId(u32);

#[derive(Default)]
pub struct Thread {
    pub name: String,
    /// Test functions with `#[intend]` that began or ended on it, and how each stood then.
    pub outcomes: Vec<(String, Outcome)>,
    /// Only `cfgmark test` records when threads begin.
    pub birth: Birth,
    pub ended: Option<u64>,
}

/// The bytes of a file, which are mapped only while they are read: a run can leave more files
/// than a process may map.
struct Contents {
    bytes: Mmap,
    /// The kind of each chunk, and what follows its head.
    chunks: Vec<(u32, Range<usize>)>,
}

impl RecordFile {
    /// Checks the whole file, so that a damaged one is left out before any of it is counted.
    pub fn open(path: &Path) -> Result<RecordFile> {
        let contents = Contents::map(path)?;
        let Some((ChunkHead::HEADER, range)) = contents.chunks.first() else {
            bail!("it has no header")
        };
        let bytes = &contents.bytes[range.clone()];
        let header = Header::read(bytes).context("its header is cut short")?;
        ensure!(header.length <= contents.bytes.len() as u64, "it is cut short");
        let texts = bytes[size_of::<Header>()..].split_at_checked(header.subject as usize);
        let texts = texts
            .and_then(|(subject, rest)| Some((subject, rest.get(..header.arguments as usize)?)));
        let (subject, arguments) = texts.context("its header is cut short")?;
        let whole = arguments.len() < format::MAX_TEXT;
        let arguments = String::from_utf8_lossy(arguments);
        let arguments =
            whole.then(|| arguments.split_terminator('\0').skip(1).map(str::to_owned).collect());

        let mut threads = HashMap::<ThreadId, Thread>::new();
        // None of such a file counts, and it would take long to read.
        let is_wanted = header.incomplete != Header::TOO_LONG;
        for (_, entry, text) in contents.entries().take_while(|_| is_wanted) {
            if entry.parent != Entry::NOTE {
                contents.check(entry.parent, entry.word)?;
                continue;
            }
            let bytes = text.context("a note is cut short")?;
            let text = || String::from_utf8_lossy(bytes).into_owned();
            let thread = threads.entry(ThreadId(entry.owner)).or_default();
            match entry.word {
                Entry::THREAD => thread.name = text(),
                Entry::PASSED => thread.outcomes.push((text(), Outcome::Passed)),
                Entry::FAILED => thread.outcomes.push((text(), Outcome::Failed)),
                Entry::BEGAN => thread.outcomes.push((text(), Outcome::Unfinished)),
                Entry::RETURNED => thread.outcomes.push((text(), Outcome::Unknown)),
                Entry::BIRTH => thread.birth = Birth::read(bytes).context("a note is cut short")?,
                Entry::ENDED => thread.ended = u64::read(bytes),
                _ => bail!("it has a note of no known kind"),
            }
        }
        contents
            .slots()
            .filter(|_| is_wanted)
            .try_for_each(|slot| contents.check(slot.parent, slot.w))?;
        let subject = String::from_utf8_lossy(subject).into_owned();
        Ok(RecordFile { path: path.to_owned(), header, subject, arguments, threads })
    }

    /// Adds the calls of each thread, under the `owner` of that thread.
    pub fn add_calls(
        &self,
        trees: &mut CallTrees,
        owner: impl Fn(ThreadId) -> OwnerId,
    ) -> Result<()> {
        let contents = Contents::map(&self.path)?;
        let tips = vec![0; contents.bytes.len() / ENTRY];
        let mut reader = Reader { contents: &contents, trees, tips, unread: Vec::new() };
        for (offset, entry, _) in contents.entries().filter(|it| it.1.parent != Entry::NOTE) {
            let then = match entry.ends.then {
                Ends::LEFT => Then::Left,
                Ends::PANICKED => Then::Panicked,
                Ends::LOST => Then::Lost,
                // Reading these as they come keeps to the part of the file that is in memory.
                _ if entry.count > 0 => {
                    reader.tip(offset)?;
                    continue;
                }
                _ => continue,
            };
            let (tip, owner) = (reader.tip(entry.parent)?, owner(ThreadId(entry.owner)));
            reader.trees.end(tip, entry.word, probe(entry.ends.last), then, owner, entry.count);
        }
        for slot in contents.slots() {
            let owner = owner(ThreadId(slot.owner & !(DURING_PANIC | UNGUARDED)));
            let then = if slot.owner & UNGUARDED == 0 { Then::Nothing } else { Then::Lost };
            let mut tip = reader.tip(slot.parent)?;
            if slot.held_count > 0 {
                tip = reader.extend(tip, slot.held_word, slot.held_ends, slot.held_count.into());
            }
            reader.trees.end(tip, slot.w, probe(slot.at as u16), then, owner, 1);
        }
        Ok(())
    }
}

impl Contents {
    fn map(path: &Path) -> Result<Contents> {
        // SAFETY: a recorder only ever lengthens its file. One that is still running may change
        // bytes as they are read, but each is copied out once and any value of it is handled.
        let bytes = unsafe { Mmap::map(&std::fs::File::open(path)?) }?;
        ensure!(bytes.len().is_multiple_of(GRANULE), "it is cut short");
        let (mut chunks, mut at) = (Vec::new(), 0);
        while let Some(head) = ChunkHead::read(&bytes[at..]) {
            if bytes[at..at + GRANULE].iter().all(|&byte| byte == 0) {
                at += GRANULE;
                continue;
            }
            ensure!(head.magic == format::MAGIC, "it is damaged at byte {at}");
            ensure!(
                head.version == format::VERSION,
                "it is in format {}, and this cfgmark reads format {}",
                head.version,
                format::VERSION
            );
            let length = head.length as usize;
            ensure!(
                length > 0 && length.is_multiple_of(GRANULE) && length <= bytes.len() - at,
                "it is cut short"
            );
            chunks.push((head.kind, at + size_of::<ChunkHead>()..at + length));
            at += length;
        }
        Ok(Contents { bytes, chunks })
    }

    /// Where the contents of each such chunk start, and their bytes. Going on to one lets go of
    /// the memory of those before, so that a large file is never all there at once.
    fn of_kind(&self, kind: u32) -> impl Iterator<Item = (usize, &[u8])> {
        const KEPT: usize = 16 << 20;
        self.chunks.iter().filter(move |chunk| chunk.0 == kind).map(|(_, range)| {
            if let Some(behind) = range.start.checked_sub(KEPT) {
                crate::platform::let_go(&self.bytes, behind);
            }
            (range.start, &self.bytes[range.clone()])
        })
    }

    /// Each entry, with its offset in the file, and its text if it is a whole note.
    fn entries(&self) -> impl Iterator<Item = (u64, Entry, Option<&[u8]>)> {
        self.of_kind(ChunkHead::ENTRIES).flat_map(|(start, mut rest)| {
            let end = start + rest.len();
            std::iter::from_fn(move || {
                let entry = Entry::read(rest).filter(|entry| entry.parent != 0)?;
                let offset = (end - rest.len()) as u64;
                rest = &rest[ENTRY..];
                let text = rest.get(..entry.count as usize).filter(|_| entry.parent == Entry::NOTE);
                rest = &rest[text.map_or(0, |text| text.len().next_multiple_of(ENTRY))..];
                Some((offset, entry, text))
            })
        })
    }

    /// The calls that had not ended when the process did.
    fn slots(&self) -> impl Iterator<Item = Slot> {
        let cells =
            self.of_kind(ChunkHead::SLOTS).flat_map(|it| it.1.chunks_exact(size_of::<Slot>()));
        cells.filter_map(Slot::read).filter(|slot| slot.parent != 0)
    }

    /// The earlier stretch that `parent` points to.
    fn stretch(&self, parent: u64) -> Result<Entry> {
        let bytes =
            self.bytes.get(parent as usize..).filter(|_| parent.is_multiple_of(ENTRY as u64));
        let goes_on =
            |it: &Entry| it.parent > Entry::NOTE && it.ends.then < Ends::LOST && it.count > 0;
        bytes.and_then(Entry::read).filter(goes_on).context("a call in it is damaged")
    }

    fn check(&self, parent: u64, word: u64) -> Result<()> {
        ensure!(word != 0, "a call in it is damaged");
        if is_function(parent) { Ok(()) } else { self.stretch(parent).map(drop) }
    }
}

struct Reader<'a> {
    contents: &'a Contents,
    trees: &'a mut CallTrees,
    /// Where each entry that has been read leaves a call, packed. It is zero for the rest.
    tips: Vec<u64>,
    /// Room for the entries between one that is wanted and one that has been read.
    unread: Vec<usize>,
}

impl Reader<'_> {
    fn tip(&mut self, mut parent: u64) -> Result<Tip> {
        let mut tip = loop {
            if is_function(parent) {
                break self.trees.root(parent);
            }
            let entry = self.contents.stretch(parent)?;
            let cell = parent as usize / ENTRY;
            if self.tips[cell] != 0 {
                break Tip::unpack(self.tips[cell], probe(entry.ends.then));
            }
            ensure!(self.unread.len() < self.tips.len(), "a call in it is damaged");
            self.unread.push(cell);
            parent = entry.parent;
        };
        while let Some(cell) = self.unread.pop() {
            let entry = self.contents.stretch((cell * ENTRY) as u64)?;
            tip = self.extend(tip, entry.word, entry.ends, entry.count);
            self.tips[cell] = tip.pack();
        }
        Ok(tip)
    }

    fn extend(&mut self, tip: Tip, word: u64, ends: Ends, repeat: u64) -> Tip {
        self.trees.extend(tip, word, probe(ends.last), probe(ends.then), repeat)
    }
}

fn is_function(parent: u64) -> bool {
    parent >> 63 == 1
}

fn probe(number: u16) -> ProbeId {
    ProbeId::new(number.into())
}
