//! A test of over ten million steps, with calls, loops, and writes all over a long list.

pub fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

pub fn sort(values: &mut [u64], start: usize, end: usize) {
    if end - start < 2 {
        return;
    }
    let pivot = values[end - 1];
    let mut low = start;
    for at in start..end {
        let value = values[at];
        if value < pivot || at == end - 1 {
            values[at] = values[low];
            values[low] = value;
            low += 1;
        }
    }
    sort(values, start, low - 1);
    sort(values, low, end);
}

#[test]
fn sorts() {
    let (mut state, mut values) = (1, Vec::new());
    for _ in 0..90_000 {
        values.push(next(&mut state));
    }
    sort(&mut values, 0, 90_000);
    let mut falls = 0;
    for at in 1..values.len() {
        falls += u32::from(values[at - 1] > values[at]);
    }
    assert_eq!(falls, 0);
}
