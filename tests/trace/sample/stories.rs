pub fn sum(numbers: &[i32]) -> i32 {
    let mut total = 0;
    for at in 0..=numbers.len() {
        if at == 20 {
            continue;
        }
        total += numbers[at];
    }
    total
}

pub fn down(n: u32) -> u32 {
    if n == 0 { 1 / n } else { down(n - 1) + 1 }
}

pub const fn half(n: u32) -> u32 {
    assert!(n % 2 == 0, "odd");
    n / 2
}

#[test]
fn overruns() {
    let numbers: Vec<i32> = (0..50).map(|n| 2 * n).collect();
    assert_eq!(sum(&numbers), 2410);
}

#[test]
fn recurses() {
    down(500);
}

#[test]
fn halves() {
    let _ = std::thread::spawn(|| half(3)).join();
    let _ = std::panic::catch_unwind(|| half(5));
    half(half(6));
}

#[test]
fn returns_an_error() -> Result<(), std::num::ParseIntError> {
    "x".parse::<u8>().map(drop)
}

#[test]
fn aborts() {
    half(2);
    std::process::abort();
}

#[test]
fn waits_for_ever() {
    let (_sender, receiver) = std::sync::mpsc::channel::<u8>();
    receiver.recv().unwrap();
}
