//! Damages good inputs at random, in the same way on every run.

/// Words that make trouble for many a parser.
const ODD: [&[u8]; 16] = [
    b"\xef\xbb\xbf",
    b"\r\n",
    b"\n",
    b"\0",
    "é".as_bytes(),
    "\u{2028}".as_bytes(),
    b"0",
    b"-1",
    b"4294967295",
    b"18446744073709551615",
    b"\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\0\0\0\0\0\0\0\0",
    b"\"",
    b"`",
    b"::",
    b"#",
];

/// Gives `check` mutants of `seeds`: `rounds` of them, times the number in `FUZZ` if that is set.
/// If it panics, the mutant is printed.
pub fn fuzz(seeds: &[impl AsRef<[u8]>], rounds: u64, mut check: impl FnMut(&[u8])) {
    let times = std::env::var("FUZZ").map_or(1, |it| it.parse().expect("FUZZ is a number"));
    for round in 0..rounds * times {
        let mut dice = fastrand::Rng::with_seed(round);
        let [own, other] = [(); 2].map(|()| seeds[dice.usize(..seeds.len())].as_ref());
        let mut bytes = own.to_vec();
        (0..dice.usize(1..4)).for_each(|_| mutate(&mut dice, &mut bytes, other));
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&bytes))).is_err() {
            panic!("in round {round}, on {:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

pub fn fuzz_text(seeds: &[&str], rounds: u64, mut check: impl FnMut(&str)) {
    fuzz(seeds, rounds, |bytes| check(&String::from_utf8_lossy(bytes)));
}

/// Half of the changes keep the length, which gets them past the checks of a binary format.
fn mutate(dice: &mut fastrand::Rng, bytes: &mut Vec<u8>, other: &[u8]) {
    let span = |dice: &mut fastrand::Rng, length: usize| {
        let (start, most) = (dice.usize(..=length), 1 << dice.u32(..6));
        start..length.min(start + dice.usize(1..=most))
    };
    let place = span(dice, bytes.len());
    let new = match dice.u8(..4) {
        0 => ODD[dice.usize(..ODD.len())].to_vec(),
        1 => bytes.get(place.start).map(|it| it ^ 1 << dice.u8(..8)).into_iter().collect(),
        _ => other[span(dice, other.len())].to_vec(),
    };
    match dice.u8(..6) {
        0 => drop(bytes.drain(place)),
        1 => drop(bytes.splice(place, new)),
        2 => drop(bytes.splice(place.start..place.start, new)),
        _ => bytes[place.start..].iter_mut().zip(new).for_each(|(old, new)| *old = new),
    }
}
