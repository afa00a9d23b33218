//! A chain of adapters, where each tiny closure is a call of its own.

pub fn score(readings: &[u32]) -> u64 {
    readings
        .iter()
        .map(|reading| reading % 1000)
        .filter(|level| level % 3 != 0 && *level < 900)
        .map(|level| if level > 500 { level - 500 } else { level * 2 })
        .fold(0, |total, level| total + u64::from(level))
}
