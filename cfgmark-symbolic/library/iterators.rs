// Ranges, iterators and their adaptors.
//
// The real adaptors may call a closure more or less often than these do. So a lazy adaptor calls
// its closure through `builtin_purely`, which gives up if the closure changes anything.

pub trait Iterator<T, U, F> {
    fn by_ref(&mut self) -> T {
        self
    }

    fn chain(self, other: U) -> T {
        Chain { first: Some(self), second: builtin_into_iter(other) }
    }

    fn cloned(self) -> T {
        self.map(|it| (*it).clone())
    }

    fn copied(self) -> T {
        self.map(|it| *it)
    }

    fn enumerate(self) -> T {
        Enumerate { inner: self, count: 0 }
    }

    fn filter(self, test: F) -> T {
        Filter { inner: self, test }
    }

    fn filter_map(self, make: F) -> T {
        self.map(make).filter(|it| it.is_some()).map(|it| it.unwrap())
    }

    fn map(self, make: F) -> T {
        Map { inner: self, make }
    }

    fn peekable(self) -> T {
        Peekable { inner: self, ahead: None }
    }

    fn rev(self) -> T {
        Rev { inner: self }
    }

    fn skip(self, count: usize) -> T {
        Skip { inner: self, count }
    }

    fn step_by(self, step: usize) -> T {
        assert!(step != 0);
        StepBy { inner: self, step, has_begun: false }
    }

    fn take(self, count: usize) -> T {
        Take { inner: self, count }
    }

    fn take_while(self, test: F) -> T {
        TakeWhile { inner: self, test, is_done: false }
    }

    fn zip(self, other: U) -> T {
        Zip { first: self, second: builtin_into_iter(other) }
    }

    fn all(&mut self, mut test: F) -> bool {
        !self.any(|it| !test(it))
    }

    fn any(&mut self, test: F) -> bool {
        self.position(test).is_some()
    }

    fn find(&mut self, mut test: F) -> Option<T> {
        loop {
            let item = self.next()?;
            if test(&item) {
                return Some(item);
            }
        }
    }

    fn position(&mut self, mut test: F) -> Option<usize> {
        let mut at = 0_usize;
        while !test(self.next()?) {
            at += 1;
        }
        Some(at)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    fn fold(self, mut all: U, mut join: F) -> U {
        for item in self {
            all = join(all, item);
        }
        all
    }

    fn for_each(self, mut visit: F) {
        for item in self {
            visit(item);
        }
    }

    fn count(self) -> usize {
        self.fold(0_usize, |count, _| count + 1)
    }

    fn last(self) -> Option<T> {
        self.fold(None, |_, it| Some(it))
    }

    fn max(mut self) -> Option<T> {
        let first = self.next()?;
        Some(self.fold(first, |most, it| builtin_select(most > it, most, it)))
    }

    fn min(mut self) -> Option<T> {
        let first = self.next()?;
        Some(self.fold(first, |least, it| builtin_select(least > it, it, least)))
    }

    fn sum(self) -> T {
        builtin_owned(self).fold(0, |sum, it| builtin_integer(it) + sum)
    }

    fn collect(self) -> T {
        let mut all = Vec::new();
        for item in builtin_owned(self) {
            all.push(builtin_collectable(item));
        }
        builtin_pending(all)
    }
}

pub struct Range<T> {
    start: T,
    end: T,
}

impl<T> Iterator for Range<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start = builtin_integer(self.start) + 1;
        Some(self.start - 1)
    }

    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end = builtin_integer(self.end) - 1;
        Some(self.end)
    }
}

impl<T> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }
}

pub struct RangeInclusive<T> {
    start: T,
    end: T,
    is_done: bool,
}

impl<T> Iterator for RangeInclusive<T> {
    fn next(&mut self) -> Option<T> {
        if self.is_done | (self.start > self.end) {
            return None;
        }
        let item = builtin_integer(self.start);
        self.is_done = item == self.end;
        self.start = builtin_select(self.is_done, item, item + 1);
        Some(item)
    }

    fn next_back(&mut self) -> Option<T> {
        if self.is_done | (self.start > self.end) {
            return None;
        }
        let item = builtin_integer(self.end);
        self.is_done = item == self.start;
        self.end = builtin_select(self.is_done, item, item - 1);
        Some(item)
    }
}

impl<T> RangeInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & ((*item < self.end) | (!self.is_done & (*item == self.end)))
    }
}

pub struct RangeFrom<T> {
    start: T,
}

impl<T> Iterator for RangeFrom<T> {
    fn next(&mut self) -> Option<T> {
        self.start = builtin_integer(self.start) + 1;
        Some(self.start - 1)
    }
}

pub struct RangeTo<T> {
    end: T,
}

pub struct RangeToInclusive<T> {
    end: T,
}

pub struct RangeFull {}

pub struct Chain<T> {
    first: T,
    second: T,
}

impl<T> Iterator for Chain<T> {
    fn next(&mut self) -> Option<T> {
        if let Some(first) = &mut self.first {
            if let Some(item) = first.next() {
                return Some(item);
            }
            self.first = None;
        }
        self.second.next()
    }
}

pub struct Enumerate<T> {
    inner: T,
    count: usize,
}

impl<T> Iterator for Enumerate<T> {
    fn next(&mut self) -> Option<T> {
        let item = self.inner.next()?;
        self.count += 1;
        Some((self.count - 1, item))
    }
}

pub struct Filter<T> {
    inner: T,
    test: T,
}

impl<T> Iterator for Filter<T> {
    fn next(&mut self) -> Option<T> {
        loop {
            let item = self.inner.next()?;
            if builtin_purely(&self.test, &item) {
                return Some(item);
            }
        }
    }

    fn next_back(&mut self) -> Option<T> {
        loop {
            let item = self.inner.next_back()?;
            if builtin_purely(&self.test, &item) {
                return Some(item);
            }
        }
    }
}

pub struct Map<T> {
    inner: T,
    make: T,
}

impl<T> Iterator for Map<T> {
    fn next(&mut self) -> Option<T> {
        Some(builtin_purely(&self.make, self.inner.next()?))
    }

    fn next_back(&mut self) -> Option<T> {
        Some(builtin_purely(&self.make, self.inner.next_back()?))
    }
}

pub struct Peekable<T> {
    inner: T,
    ahead: T,
}

impl<T> Iterator for Peekable<T> {
    fn next(&mut self) -> Option<T> {
        match self.ahead.take() {
            Some(item) => item,
            None => self.inner.next(),
        }
    }
}

impl<T> Peekable<T> {
    pub fn peek(&mut self) -> Option<T> {
        self.ahead = Some(self.next());
        self.ahead.as_ref()?.as_ref()
    }
}

pub struct Rev<T> {
    inner: T,
}

impl<T> Iterator for Rev<T> {
    fn next(&mut self) -> Option<T> {
        self.inner.next_back()
    }

    fn next_back(&mut self) -> Option<T> {
        self.inner.next()
    }
}

pub struct Skip<T> {
    inner: T,
    count: usize,
}

impl<T> Iterator for Skip<T> {
    fn next(&mut self) -> Option<T> {
        self.inner.nth(replace(&mut self.count, 0_usize))
    }
}

pub struct StepBy<T> {
    inner: T,
    step: usize,
    has_begun: bool,
}

impl<T> Iterator for StepBy<T> {
    fn next(&mut self) -> Option<T> {
        if replace(&mut self.has_begun, true) {
            self.inner.nth(self.step - 1)
        } else {
            self.inner.next()
        }
    }
}

pub struct Take<T> {
    inner: T,
    count: usize,
}

impl<T> Iterator for Take<T> {
    fn next(&mut self) -> Option<T> {
        if self.count == 0 {
            return None;
        }
        self.count -= 1;
        self.inner.next()
    }
}

pub struct TakeWhile<T> {
    inner: T,
    test: T,
    is_done: bool,
}

impl<T> Iterator for TakeWhile<T> {
    fn next(&mut self) -> Option<T> {
        if self.is_done {
            return None;
        }
        let item = self.inner.next()?;
        if builtin_purely(&self.test, &item) {
            return Some(item);
        }
        self.is_done = true;
        None
    }
}

pub struct Zip<T> {
    first: T,
    second: T,
}

impl<T> Iterator for Zip<T> {
    fn next(&mut self) -> Option<T> {
        Some((self.first.next()?, self.second.next()?))
    }
}
