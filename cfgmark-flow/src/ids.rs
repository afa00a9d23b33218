//! Typed indices, and the table that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A position in a [`Table`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares index types.
#[macro_export]
macro_rules! ids {
    ($($(#[$doc:meta])* $vis:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("tables hold fewer than 2^32 rows"))
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    pub NodeId;
    /// Links are numbered in source order, and print as their letters.
    pub LinkId;
    pub StatementId;
    pub CallId;
    pub ConditionId;
    pub DecisionId;
    pub ArmId;
    pub LoopId;
    pub ExitId;
    pub LabelId;
    pub MarkId;
    pub SwitchId;
    pub SightId;
    /// A statement or arm under `#[cfg]`.
    pub CfgId;
    /// Probe 0 is the function's entry.
    pub ProbeId;
    /// The events between one probe and the next.
    pub HopId;
    pub(crate) PointId;
}

impl std::fmt::Display for LinkId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 >= 26 {
            LinkId(self.0 / 26 - 1).fmt(f)?;
        }
        write!(f, "{}", char::from(b'a' + (self.0 % 26) as u8))
    }
}

/// A vector that only its own kind of id can index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Table<I, T> {
    pub fn push(&mut self, row: T) -> I {
        self.0.push(row);
        I::new(self.0.len() - 1)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        self.0.iter().enumerate().map(|(index, row)| (I::new(index), row))
    }

    pub fn rows(&self) -> &[T] {
        &self.0
    }

    pub fn into_rows(self) -> Vec<T> {
        self.0
    }

    pub fn rows_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A table with the same ids, and `value` in every row.
    pub fn with<U: Clone>(&self, value: U) -> Table<I, U> {
        Table(vec![value; self.0.len()], PhantomData)
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<R: IntoIterator<Item = T>>(rows: R) -> Self {
        Table(rows.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

#[test]
fn link_letters_count_like_spreadsheet_columns() {
    let letters = [0, 25, 26, 27, 701, 702].map(|index| LinkId::new(index).to_string());
    assert_eq!(letters, ["a", "z", "aa", "ab", "zz", "aaa"]);
}
