//! Three ways to leave a link half way. Each test passes, and each call takes the links that its
//! test names. Only the missing end marker shows that the call did not get through them.

use cfgmark_runtime::trace_paths;

#[trace_paths]
pub fn average(values: &[u32]) -> u32 {
    let sum: u32 = values.iter().sum();
    let count = values.len() as u32;
    sum / count
}

macro_rules! or_zero {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(_) => return 0,
        }
    };
}

#[trace_paths]
pub fn double(text: &str) -> i32 {
    let number: i32 = or_zero!(text.parse());
    number * 2
}

#[trace_paths]
pub async fn save(log: &mut Vec<&'static str>, disk: impl Future<Output = ()>) {
    log.push("begin");
    disk.await;
    log.push("commit");
}

#[cfg(test)]
mod tests {
    use super::*;
    use cfgmark_runtime::intend;
    use std::pin::pin;
    use std::task::{Context, Waker};

    #[test]
    #[intend(average, path = "a")]
    fn broken_by_a_panic() {
        let result = std::panic::catch_unwind(|| average(&[]));
        assert_eq!(result.unwrap_or_default(), 0);
    }

    #[test]
    #[intend(double, path = "a")]
    fn broken_by_a_return_in_a_macro() {
        assert_eq!(double("O"), 0); // the letter, not the digit
    }

    #[test]
    #[intend(save, path = "a")]
    fn broken_by_a_dropped_future() {
        let mut log = Vec::new();
        let _ = pin!(save(&mut log, std::future::pending()))
            .poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(log[0], "begin");
    }
}
