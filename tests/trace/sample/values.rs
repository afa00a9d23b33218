//! Code that a careless note of a value stops from compiling, or makes behave in another way.
#![forbid(warnings)]

use std::cell::{Cell, RefCell};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Mutex;

thread_local!(static LOG: RefCell<String> = const { RefCell::new(String::new()) });

pub struct Noisy(char);
impl Drop for Noisy {
    fn drop(&mut self) {
        LOG.with_borrow_mut(|log| log.push(self.0));
    }
}

pub struct Inner {
    count: u32,
    items: Vec<u32>,
}

/// It counts how often it is looked through.
pub struct Counting {
    inner: Inner,
    looks: Cell<u32>,
}
impl Deref for Counting {
    type Target = Inner;
    fn deref(&self) -> &Inner {
        self.looks.set(self.looks.get() + 1);
        &self.inner
    }
}
impl DerefMut for Counting {
    fn deref_mut(&mut self) -> &mut Inner {
        self.looks.set(self.looks.get() + 1);
        &mut self.inner
    }
}
impl Counting {
    pub fn change(&mut self) {
        self.count = 2;
        self.items.push(1);
        self.inner.count += 1;
    }
}

pub fn moved(pair: Option<(String, String)>, mut list: Option<Vec<u8>>) -> usize {
    let late;
    if let Some((first, second)) = pair
        && first.into_bytes().len() == 1
        && let Some(all) = &mut list
        && let Some(head) = all.first_mut()
    {
        *head += 1;
        late = second;
    } else {
        late = String::new();
    }
    let whole @ (_, _) = (late, 1);
    match whole {
        (ref text, 0) | (ref text, 2) => text.len(),
        (text, n) => text.into_bytes().len() + n,
    }
}

pub fn lent<'a>(total: &'a mut u32, list: &'a mut [u32]) -> impl FnMut() + 'a {
    || {
        *total += 1;
        list[0] = *total;
    }
}

pub fn walk(mut rest: &mut [u8]) -> &mut [u8] {
    while let [head, tail @ ..] = rest {
        *head = 0;
        rest = tail;
    }
    Default::default()
}

pub async fn stays_send(n: u8) -> u8 {
    let shared = Rc::new(n);
    drop(shared);
    let mut pointer = std::ptr::null::<u8>();
    let _ = pointer;
    pointer = &n;
    let _ = pointer;
    std::future::ready(()).await;
    let after = n + 1;
    after
}

pub const fn keeps<T>(value: T) -> (T, Mutex<Vec<u8>>) {
    let moved = value;
    let lock = Mutex::new(Vec::new());
    (moved, lock)
}

pub fn coerces(text: &String, long: bool) -> &str {
    if long {
        return text;
    }
    let promoted: &'static [u8] = &[1, 2];
    let unknown = None;
    let _: Option<u8> = unknown;
    &text[promoted.len()..]
}

pub fn drops(_: Noisy, _second: Noisy) -> u8 {
    let mut held = Noisy('a');
    let _ = &held;
    {
        let _inner = Noisy('b');
        held = Noisy(Noisy('c').0.to_ascii_uppercase())
    }
    let _ = &held;
    let _last = Noisy('d');
    Noisy('e').0 as u8
}

pub fn unfilled() -> usize {
    let mut room = [std::mem::MaybeUninit::new([usize::MAX; 3]); 2];
    // SAFETY: nothing reads the strings.
    let strings = unsafe { std::slice::from_raw_parts(room.as_mut_ptr().cast::<String>(), 2) };
    strings.len()
}

pub fn configured(#[cfg(any())] absent: u8, present: u8) -> u8 {
    #[cfg(any())]
    let missing = absent;
    let Inner { #[cfg(any())] gone, count, .. } = Inner { count: 1, items: Vec::new() };
    #[cfg(all())]
    let mut kept = present;
    #[cfg(all())]
    {
        kept += count as u8;
    }
    kept
}

macro_rules! template {
    ($name:ident, $variable:ident) => {
        pub fn $name($variable: u8) -> u8 {
            let own = $variable + 1;
            own
        }
    };
}
template!(from_template, own);

#[test]
fn nothing_changes() {
    let mut counting = Counting { inner: Inner { count: 0, items: Vec::new() }, looks: Cell::new(0) };
    counting.change();
    assert_eq!((counting.looks.get(), counting.inner.count), (2, 3));
    assert_eq!(moved(Some(("a".into(), "bc".into())), Some(vec![1])), 3);
    let (mut total, mut list) = (0, [0]);
    lent(&mut total, &mut list)();
    assert_eq!((list, walk(&mut [1, 2]).len()), ([1], 0));
    let future: Box<dyn Future<Output = u8> + Send> = Box::new(stays_send(1));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(Box::into_pin(future).as_mut().poll(&mut context).is_ready());
    const KEPT: u8 = {
        let pair = keeps(7);
        let kept = pair.0;
        std::mem::forget(pair);
        kept
    };
    assert_eq!((keeps(KEPT).0, coerces(&"abc".into(), false)), (7, "c"));
    drops(Noisy('1'), Noisy('2'));
    assert_eq!(LOG.take(), "acbedC21");
    assert_eq!((unfilled(), configured(1), from_template(1)), (2, 2, 2));
    assert_eq!(crate::packed::Packed { flag: 0, count: 1 }.bump(), 2);
}
