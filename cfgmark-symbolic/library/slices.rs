// Slices, arrays and `Vec`. The machine itself gives `len`, and indexing by numbers and ranges.

impl<T, U> [T] {
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn as_slice(&self) -> U {
        &self[..]
    }

    pub fn get(&self, at: U) -> Option<U> {
        if builtin_fits(self, &at) { Some(&self[at]) } else { None }
    }

    pub fn get_mut(&mut self, at: U) -> Option<U> {
        if builtin_fits(self, &at) { Some(&mut self[at]) } else { None }
    }

    pub fn first(&self) -> Option<U> {
        self.get(0_usize)
    }

    pub fn last(&self) -> Option<U> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn last_mut(&mut self) -> Option<U> {
        self.get_mut(self.len().checked_sub(1)?)
    }

    pub fn split_at(&self, at: usize) -> U {
        (&self[..at], &self[at..])
    }

    pub fn split_first(&self) -> Option<U> {
        Some((self.first()?, &self[1..]))
    }

    pub fn split_last(&self) -> Option<U> {
        Some((self.last()?, &self[..self.len() - 1]))
    }

    pub fn contains(&self, item: &T) -> bool {
        self.iter().any(|it| *it == *item)
    }

    pub fn starts_with(&self, start: &[T]) -> bool {
        start.len() <= self.len() && self[..start.len()] == *start
    }

    pub fn ends_with(&self, end: &[T]) -> bool {
        end.len() <= self.len() && self[self.len() - end.len()..] == *end
    }

    pub fn iter(&self) -> U {
        Iter { items: self, start: 0, end: self.len() }
    }

    pub fn iter_mut(&mut self) -> U {
        IterMut { items: self, start: 0, end: self.len() }
    }

    pub fn chunks(&self, size: usize) -> U {
        assert!(size != 0);
        Chunks { items: self, size, start: 0 }
    }

    pub fn windows(&self, size: usize) -> U {
        assert!(size != 0);
        Windows { items: self, size, start: 0 }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        let first = self[a];
        self[a] = replace(&mut self[b], first);
    }

    pub fn to_vec(&self) -> U {
        let mut all = Vec::new();
        all.extend_from_slice(self);
        all
    }

    pub fn copy_from_slice(&mut self, from: &[T]) {
        assert!(self.len() == from.len());
        for at in 0..from.len() {
            self[at] = from[at];
        }
    }
}

impl<T> Vec<T> {
    pub fn push(&mut self, item: T) {
        let end = self.len();
        builtin_set_len(self, end + 1);
        self[end] = item;
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        builtin_set_len(self, self.len() - 1);
        Some(last)
    }

    pub fn truncate(&mut self, length: usize) {
        builtin_set_len(self, self.len().min(length));
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn reserve(&mut self, _: usize) {}

    pub fn reserve_exact(&mut self, _: usize) {}

    pub fn extend_from_slice(&mut self, more: &[T]) {
        for at in 0..more.len() {
            self.push(more[at].clone());
        }
    }
}

pub fn owned_items<T>(items: T) -> T {
    IntoIter { start: 0, end: items.len(), items }
}

pub struct Iter<T> {
    items: T,
    start: usize,
    end: usize,
}

impl<T> Iterator for Iter<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += 1;
        Some(&self.items[self.start - 1])
    }

    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= 1;
        Some(&self.items[self.end])
    }
}

pub struct IterMut<T> {
    items: T,
    start: usize,
    end: usize,
}

impl<T> Iterator for IterMut<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += 1;
        Some(&mut self.items[self.start - 1])
    }

    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= 1;
        Some(&mut self.items[self.end])
    }
}

pub struct IntoIter<T> {
    items: T,
    start: usize,
    end: usize,
}

impl<T> Iterator for IntoIter<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += 1;
        Some(self.items[self.start - 1])
    }

    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= 1;
        Some(self.items[self.end])
    }
}

pub struct Chunks<T> {
    items: T,
    size: usize,
    start: usize,
}

impl<T> Iterator for Chunks<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.items.len() {
            return None;
        }
        let rest = &self.items[self.start..];
        let chunk = &rest[..rest.len().min(self.size)];
        self.start += chunk.len();
        Some(chunk)
    }
}

pub struct Windows<T> {
    items: T,
    size: usize,
    start: usize,
}

impl<T> Iterator for Windows<T> {
    fn next(&mut self) -> Option<T> {
        let window = self.items[self.start..].get(..self.size)?;
        self.start += 1;
        Some(window)
    }
}
