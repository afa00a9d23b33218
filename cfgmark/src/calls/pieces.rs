//! Cuts stretches into pieces of a few bits. Whole words seldom repeat when branches are random,
//! but their pieces do, so work on a piece can be done once and looked up from then on.

use super::PieceId;
use cfgmark_flow::{Decoder, Event, HopId, Id, ProbeId, Stretch, Table};
use rustc_hash::FxHashMap;

/// The most bits of a word in one piece.
const BITS: u32 = 8;

/// The pieces of the stretches that have been added.
pub struct Pieces<'a> {
    decoder: &'a Decoder<'a>,
    pub all: Table<PieceId, Piece>,
    /// By a probe's number, and then by the bits that come after it.
    leaps: Vec<Option<Box<[Option<Leap>; 1 << BITS]>>>,
    /// What is left of a stretch when it can leap no further. It has no piece if it is unreadable.
    rests: FxHashMap<Stretch, Option<PieceId>>,
}

pub struct Piece {
    pub hops: Vec<HopId>,
    /// Whether it holds [`Event::Broke`].
    pub breaks: bool,
    /// Whether it holds [`Event::Skipped`].
    pub skips: bool,
}

/// A piece from the middle of a word.
#[derive(Clone, Copy)]
struct Leap {
    piece: PieceId,
    to: u16,
    /// How many bits it takes.
    width: u8,
}

/// A place in a stretch.
#[derive(Clone, Copy)]
struct Cursor {
    at: ProbeId,
    unread: u32,
}

impl<'a> Pieces<'a> {
    pub fn new(decoder: &'a Decoder<'a>) -> Pieces<'a> {
        Pieces { decoder, all: Table::default(), leaps: Vec::new(), rests: FxHashMap::default() }
    }

    /// Gives the pieces of a stretch in order, making those that are new. Returns nothing, perhaps
    /// after giving some, if no call of this function could have made the stretch.
    pub fn add(&mut self, stretch: Stretch, mut emit: impl FnMut(PieceId, &Piece)) -> Option<()> {
        let mut cursor = self.begin(stretch)?;
        while let Some(bits) = cursor.next_bits(stretch)
            && let Some(leap) =
                self.leap(cursor.at, bits).or_else(|| self.add_leap(cursor.at, bits))
        {
            emit(leap.piece, &self.all[leap.piece]);
            cursor.take(leap);
        }
        let rest = self.rest(stretch, cursor)?;
        let piece = self.rests.entry(rest).or_insert_with(|| {
            let mut hops = Vec::new();
            self.decoder.decode(rest, |hop| hops.push(hop))?;
            Some(self.all.push(Piece::new(self.decoder, hops)))
        });
        piece.map(|piece| emit(piece, &self.all[piece]))
    }

    /// The same, for a stretch that has been added and was readable.
    #[inline]
    pub fn each(&self, stretch: Stretch, mut emit: impl FnMut(PieceId)) {
        let mut read = || {
            let mut cursor = self.begin(stretch)?;
            while let Some(leap) = cursor.next_bits(stretch).and_then(|it| self.leap(cursor.at, it))
            {
                emit(leap.piece);
                cursor.take(leap);
            }
            self.rests.get(&self.rest(stretch, cursor)?)?.map(&mut emit)
        };
        read().expect("unreadable calls were set aside");
    }

    fn begin(&self, stretch: Stretch) -> Option<Cursor> {
        let unread =
            stretch.word.checked_ilog2()?.checked_sub(self.decoder.width(stretch.first)?)?;
        Some(Cursor { at: stretch.first, unread })
    }

    #[inline]
    fn leap(&self, from: ProbeId, bits: usize) -> Option<Leap> {
        self.leaps.get(from.index())?.as_ref()?[bits]
    }

    /// Returns nothing if the bits do not hold even one probe's code.
    #[cold]
    fn add_leap(&mut self, from: ProbeId, bits: usize) -> Option<Leap> {
        let (mut at, mut unread) = (from, BITS);
        let mut hops = Vec::from_iter((from.index() == 0).then(|| self.decoder.start()));
        while unread > 0
            && let Some(hop) = self.decoder.step(&mut at, bits as u64, &mut unread)
        {
            hops.push(hop);
        }
        if unread == BITS {
            return None;
        }
        let (piece, width) = (self.all.push(Piece::new(self.decoder, hops)), (BITS - unread) as u8);
        let leap = Some(Leap { piece, to: at.index() as u16, width });
        self.leaps.resize(self.leaps.len().max(from.index() + 1), None);
        self.leaps[from.index()].get_or_insert_with(|| Box::new([None; 1 << BITS]))[bits] = leap;
        leap
    }

    /// The code of a stretch's first probe tells nothing, so it is left as zeros.
    fn rest(&self, stretch: Stretch, Cursor { at, unread }: Cursor) -> Option<Stretch> {
        let word = 1 << (unread + self.decoder.width(at)?) | stretch.word & ((1 << unread) - 1);
        Some(Stretch { first: at, word, ..stretch })
    }
}

impl Piece {
    fn new(decoder: &Decoder, hops: Vec<HopId>) -> Piece {
        let has = |event| hops.iter().any(|&hop| decoder.hops()[hop].contains(&event));
        Piece { breaks: has(Event::Broke), skips: has(Event::Skipped), hops }
    }
}

impl Cursor {
    #[inline]
    fn next_bits(self, stretch: Stretch) -> Option<usize> {
        Some((stretch.word >> self.unread.checked_sub(BITS)?) as usize & ((1 << BITS) - 1))
    }

    #[inline]
    fn take(&mut self, leap: Leap) {
        (self.at, self.unread) =
            (ProbeId::new(leap.to.into()), self.unread - u32::from(leap.width));
    }
}

#[test]
fn the_pieces_of_any_stretch_hold_the_hops_that_it_decodes_to() {
    use cfgmark_flow::Then;
    let sample = crate::criteria::testing::Sample::new(
        "while a() { match b() { 0 => c(), 1 => if d() { e() }, 2 => break, _ => {} } }",
    );
    let (decoder, mut random) = (Decoder::new(&sample.flow), fastrand::Rng::with_seed(1));
    let (mut pieces, mut long_and_readable) = (Pieces::new(&decoder), 0);
    for _ in 0..200_000 {
        let [first, last, next] = [(); 3].map(|()| ProbeId::new(random.usize(..12)));
        let then = if random.bool() { Then::Probe(next) } else { Then::Left };
        let stretch = Stretch { first, word: random.u64(..) >> random.u32(32..64), last, then };
        let (mut whole, mut added, mut again) = (Vec::new(), Vec::new(), Vec::new());
        let readable = decoder.decode(stretch, |hop| whole.push(hop));
        assert_eq!(pieces.add(stretch, |piece, _| added.push(piece)), readable, "{stretch:?}");
        if readable.is_some() {
            pieces.each(stretch, |piece| again.push(piece));
            assert_eq!(again, added);
            assert!(
                added.iter().flat_map(|&piece| &pieces.all[piece].hops).eq(&whole),
                "{stretch:?}"
            );
            long_and_readable += usize::from(added.len() > 2);
        }
    }
    assert!(long_and_readable > 0);
}
