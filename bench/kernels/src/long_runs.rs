//! Loops for the memory test. A lap takes at least two links, and a link has two markers.

pub const MARKERS_PER_LAP: u64 = 4;

pub fn repetitive(laps: u64) -> u64 {
    let (mut lap, mut total) = (0, 0);
    while lap < laps {
        total += if lap % 2 == 0 { 1 } else { 3 };
        lap += 1;
    }
    total
}

pub fn random(laps: u64) -> u64 {
    let (mut lap, mut total, mut state) = (0, 0, 0x9e37_79b9_7f4a_7c15_u64);
    while lap < laps {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        total += if state & 1 == 0 { 1 } else { 3 };
        lap += 1;
    }
    total
}
