//! Code that warns and code that panics, in the places that the rewrite touches.
//!
//! A line marked as lost has a warning about the very expression that a probe wraps. Only a build
//! without tracing shows it.

#[must_use]
fn checked(n: u32) -> Option<u32> {
    n.checked_sub(1)
}

#[deprecated]
fn old() -> bool {
    true
}

pub fn warns(mut n: u32, unused: bool) -> Option<u32> {
    if (n > 1) {
        checked(n);
    }
    let spare = old() && n > 2;
    let value = (checked(n)?);
    while (n > 9) {}
    while true {
        break;
    }
    'unused: for item in 0..value {}
    match n {
        _ if n > 3 => checked(n),
        1 => (None), // lost
        _ => checked(1),
        0 => None,
    };
    n > 1 && n < 5; // lost
    (n > 1) | (n < 5); // lost
    Some(Some(checked(n)).ok_or(()))?;
    let _closure = || (n + 1); // lost
    if let whole = n {}
    let twice = n else { return None };
    unsafe { checked(n)? };
    return (Some(n));
    None
}

pub async fn warns_of_futures() {
    async { checked(1) }.await;
    std::future::ready(Err::<(), ()>(())).await;
}

pub fn panics(case: u8, items: &[u8]) -> Option<u8> {
    match case {
        0 => panic!("plainly"),
        1 => Some(items[9]),
        2 if items[8] > 0 => None,
        3 => Some(u8::from(case > 0 && items[7] > 0)),
        4 => Some(Some(255)? + case),
        5 => Some(Some(items)?[6]),
        6 => Some(Some(None)?.unwrap()),
        7 => Some(u8::from((case > 0) | (items[5] > 0))),
        8 => Some((|| items[4])()),
        9 => Some(case / Some(0)?),
        10 => Some(if case > 0 { 255 } else { 0 } + case),
        11 => Some([0][usize::from(case > 0 || case > 1)]),
        _ => {
            assert!(case < 12 && items.is_empty());
            None
        }
    }
}

#[test]
fn print_each_panic() {
    std::panic::set_hook(Box::new(|panic| println!("{panic}")));
    for case in 0..=12 {
        assert!(std::panic::catch_unwind(|| panics(case, &[])).is_err());
    }
}
