//! Makes each kernel's input, runs it, and prints what that took. Nothing here is traced.
//!
//! No input is used twice, since a recorder that folds equal calls would gain from that.

use kernels::tokenizer::{Token, Tokenizer};
use std::sync::Barrier;
use std::time::Instant;

/// Runs `kernel` on `KERNEL_THREADS` threads at once, each with an input of its own.
fn measure<I>(input: impl Fn(&mut Random) -> I + Sync, kernel: impl Fn(I) -> u64 + Sync) {
    let threads = std::env::var("KERNEL_THREADS").map_or(1, |count| count.parse().unwrap());
    let ready = Barrier::new(threads);
    let run = |seed| {
        let input = input(&mut Random(seed));
        ready.wait();
        let (start, cpu_before) = (Instant::now(), cpu_nanoseconds());
        let result = kernel(input);
        (start.elapsed().as_nanos(), cpu_nanoseconds() - cpu_before, result)
    };
    let (mut wall, mut cpu, mut result) = (0, 0, 0);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (1..=threads as u64).map(|n| scope.spawn(move || run(n))).collect();
        for each in workers.into_iter().map(|worker| worker.join().unwrap()) {
            (wall, cpu, result) = (wall.max(each.0), cpu.max(each.1), result ^ each.2);
        }
    });
    println!("\nmeasured {wall} {cpu} {} {result}", peak_bytes());
}

/// Of this thread, in user code and in the kernel.
fn cpu_nanoseconds() -> i64 {
    const CLOCK_THREAD_CPUTIME_ID: i32 = 3;
    unsafe extern "C" {
        safe fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
    }
    let mut time = [0; 2];
    assert_eq!(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time), 0);
    time[0] * 1_000_000_000 + time[1]
}

/// The most that was ever resident, mapped files included.
fn peak_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
    words.nth(1).unwrap().parse::<u64>().unwrap() * 1024
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * u64::from(limit)) >> 32) as u32
    }

    fn numbers(&mut self, count: usize, limit: u32) -> Vec<u32> {
        (0..count).map(|_| self.below(limit)).collect()
    }

    fn text(&mut self, count: usize, pieces: &[&str]) -> Vec<u8> {
        let mut text = String::new();
        for _ in 0..count {
            text.push_str(pieces[self.below(pieces.len() as u32) as usize]);
        }
        text.into_bytes()
    }
}

#[test]
fn decoder() {
    let pieces = ["a", "e", "t", "on", "7", "=", "&", "+", "%2F", "%c3", "%A9"];
    measure(
        |random| random.text(3_000_000, &pieces),
        |form| kernels::decoder::decode(&form).unwrap().len() as u64,
    );
}

#[test]
fn edit_distance() {
    measure(
        |random| [(); 2].map(|()| random.text(2000, &["a", "c", "g", "t"])),
        |[left, right]| kernels::edit_distance::distance(&left, &right) as u64,
    );
}

#[test]
fn fibonacci() {
    measure(|_| 35, kernels::fibonacci::fibonacci);
}

#[test]
fn iterators() {
    measure(
        |random| random.numbers(4_000_000, u32::MAX),
        |readings| kernels::iterators::score(&readings),
    );
}

#[test]
fn matrix() {
    const SIZE: usize = 220;
    measure(
        |random| [(); 2].map(|()| random.numbers(SIZE * SIZE, 100)),
        |[left, right]| kernels::matrix::multiply(&left, &right, SIZE)[SIZE].into(),
    );
}

#[test]
fn quicksort() {
    measure(
        |random| random.numbers(500_000, u32::MAX),
        |mut items| {
            kernels::quicksort::sort(&mut items);
            items[items.len() / 2].into()
        },
    );
}

#[test]
fn tokenizer() {
    let pieces = [
        "let ",
        "x",
        "total_",
        "if ",
        " ",
        "\n    ",
        "0",
        "42",
        "65535 ",
        "\"some text\"",
        "(",
        ")",
        ";",
        " = ",
        " <= ",
        " + ",
    ];
    measure(
        |random| random.text(1_200_000, &pieces),
        |source| {
            let (mut tokens, mut total) = (Tokenizer::new(&source), 0);
            while let Some(token) = tokens.token() {
                total += match token {
                    Token::Word(length) | Token::Text(length) => length as u64,
                    Token::Number(value) => value % 10,
                    Token::Operator(byte) => byte as u64,
                };
            }
            total
        },
    );
}

#[test]
fn tree() {
    measure(
        |random| [100_000, 400_000].map(|count| random.numbers(count, 50_000)),
        |[keys, queries]| {
            let mut tree = kernels::tree::Tree::default();
            keys.into_iter().for_each(|key| tree.insert(key));
            let found = queries.into_iter().filter(|&key| tree.contains(key)).count();
            found as u64 + u64::from(tree.height())
        },
    );
}

const LAPS: u64 = 1_000_000_000 / kernels::long_runs::MARKERS_PER_LAP;

#[test]
fn repetitive() {
    measure(|_| LAPS, kernels::long_runs::repetitive);
}

#[test]
fn random() {
    measure(|_| LAPS, kernels::long_runs::random);
}
