// `Option`, `Result` and `Ordering`. The machine counts on the order of their variants.

#[derive(Clone, PartialEq, PartialOrd, Ord)]
pub enum Option<T> {
    None,
    Some(T),
}

#[derive(Clone, PartialEq, PartialOrd, Ord)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[derive(Clone, PartialEq, PartialOrd, Ord)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl<T, U, F, G> Option<T> {
    pub fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    pub fn is_none(&self) -> bool {
        matches!(self, None)
    }

    pub fn is_some_and(self, test: F) -> bool {
        match self {
            Some(it) => test(it),
            None => false,
        }
    }

    pub fn is_none_or(self, test: F) -> bool {
        match self {
            Some(it) => test(it),
            None => true,
        }
    }

    pub fn as_ref(&self) -> Option<U> {
        match self {
            Some(it) => Some(it),
            None => None,
        }
    }

    pub fn as_mut(&mut self) -> Option<U> {
        match self {
            Some(it) => Some(it),
            None => None,
        }
    }

    pub fn copied(self) -> Option<U> {
        match self {
            Some(it) => Some(*it),
            None => None,
        }
    }

    pub fn cloned(self) -> Option<U> {
        match self {
            Some(it) => Some((*it).clone()),
            None => None,
        }
    }

    pub fn unwrap(self) -> T {
        match self {
            Some(it) => it,
            None => panic!(),
        }
    }

    pub fn expect(self, _: U) -> T {
        self.unwrap()
    }

    pub fn unwrap_or(self, other: T) -> T {
        match self {
            Some(it) => it,
            None => other,
        }
    }

    pub fn unwrap_or_else(self, make: F) -> T {
        match self {
            Some(it) => it,
            None => make(),
        }
    }

    pub fn map(self, make: F) -> Option<U> {
        match self {
            Some(it) => Some(make(it)),
            None => None,
        }
    }

    pub fn map_or(self, other: U, make: F) -> U {
        match self {
            Some(it) => make(it),
            None => other,
        }
    }

    pub fn map_or_else(self, other: G, make: F) -> U {
        match self {
            Some(it) => make(it),
            None => other(),
        }
    }

    pub fn and(self, other: U) -> U {
        match self {
            Some(_) => other,
            None => None,
        }
    }

    pub fn and_then(self, make: F) -> Option<U> {
        match self {
            Some(it) => make(it),
            None => None,
        }
    }

    pub fn filter(self, test: F) -> Option<T> {
        match self {
            Some(it) if test(&it) => Some(it),
            _ => None,
        }
    }

    pub fn flatten(self) -> Option<U> {
        match self {
            Some(it) => it,
            None => None,
        }
    }

    pub fn or(self, other: U) -> U {
        match self {
            Some(it) => Some(it),
            None => other,
        }
    }

    pub fn or_else(self, make: F) -> Option<T> {
        match self {
            Some(it) => Some(it),
            None => make(),
        }
    }

    pub fn ok_or(self, error: U) -> Result<T, U> {
        match self {
            Some(it) => Ok(it),
            None => Err(error),
        }
    }

    pub fn ok_or_else(self, make: F) -> Result<T, U> {
        match self {
            Some(it) => Ok(it),
            None => Err(make()),
        }
    }

    pub fn zip(self, other: U) -> Option<U> {
        Some((self?, other?))
    }

    pub fn take(&mut self) -> Option<T> {
        replace(self, None)
    }

    pub fn replace(&mut self, new: T) -> Option<T> {
        replace(self, Some(new))
    }
}

impl<T, E, U, F> Result<T, E> {
    pub fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    pub fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    pub fn is_ok_and(self, test: F) -> bool {
        match self {
            Ok(it) => test(it),
            Err(_) => false,
        }
    }

    pub fn as_ref(&self) -> Result<U, U> {
        match self {
            Ok(it) => Ok(it),
            Err(error) => Err(error),
        }
    }

    pub fn ok(self) -> Option<T> {
        match self {
            Ok(it) => Some(it),
            Err(_) => None,
        }
    }

    pub fn err(self) -> Option<E> {
        match self {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }

    pub fn unwrap(self) -> T {
        self.ok().unwrap()
    }

    pub fn expect(self, _: U) -> T {
        self.unwrap()
    }

    pub fn unwrap_or(self, other: T) -> T {
        self.ok().unwrap_or(other)
    }

    pub fn unwrap_or_else(self, make: F) -> T {
        match self {
            Ok(it) => it,
            Err(error) => make(error),
        }
    }

    pub fn map(self, make: F) -> Result<U, E> {
        match self {
            Ok(it) => Ok(make(it)),
            Err(error) => Err(error),
        }
    }

    pub fn map_err(self, make: F) -> Result<T, U> {
        match self {
            Ok(it) => Ok(it),
            Err(error) => Err(make(error)),
        }
    }

    pub fn map_or(self, other: U, make: F) -> U {
        self.ok().map_or(other, make)
    }

    pub fn and_then(self, make: F) -> Result<U, E> {
        match self {
            Ok(it) => make(it),
            Err(error) => Err(error),
        }
    }

    pub fn or_else(self, make: F) -> Result<T, U> {
        match self {
            Ok(it) => Ok(it),
            Err(error) => make(error),
        }
    }
}

impl<F> Ordering {
    pub fn is_eq(self) -> bool {
        self == Ordering::Equal
    }

    pub fn is_ne(self) -> bool {
        self != Ordering::Equal
    }

    pub fn is_lt(self) -> bool {
        self < Ordering::Equal
    }

    pub fn is_le(self) -> bool {
        self <= Ordering::Equal
    }

    pub fn is_gt(self) -> bool {
        self > Ordering::Equal
    }

    pub fn is_ge(self) -> bool {
        self >= Ordering::Equal
    }

    pub fn reverse(self) -> Ordering {
        Ordering::Equal.cmp(&self)
    }

    pub fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    pub fn then_with(self, make: F) -> Ordering {
        if self.is_eq() { make() } else { self }
    }
}
