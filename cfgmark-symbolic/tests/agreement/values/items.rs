// What the expressions in the lists here can name.

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const LIMIT: u8 = 48;
const TABLE: [u16; 4] = [7, 11, 13, 17];
static WORDS: [&str; 3] = ["", "one, two", " é香 "];
static SHARED: AtomicU8 = AtomicU8::new(0);
#[allow(non_upper_case_globals)]
const three: u8 = 3;
#[cfg(debug_assertions)]
const BUILT: u8 = 1;
#[cfg(not(debug_assertions))]
const BUILT: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
struct Point { x: u8, y: u8 }

impl Point {
    const ORIGIN: Point = Point { x: 0, y: 0 };
    fn new(x: u8, y: u8) -> Self { Self { x, y } }
    fn shift(&mut self, by: u8) { self.x = self.x.wrapping_add(by); }
    fn sum(&self) -> u32 { self.x as u32 + u32::from(self.y) }
    fn side(&mut self, first: bool) -> &mut u8 { if first { &mut self.x } else { &mut self.y } }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Colour { Red = 5, Green, Blue = 1 }

#[derive(Clone, PartialEq)]
enum Shape { Dot, Line(u8), Block { wide: u8, high: u8 } }

fn colour(a: u8) -> Colour { match a % 3 { 0 => Colour::Red, 1 => Colour::Green, _ => Colour::Blue } }
fn shape(a: u8, b: u8) -> Shape { match a { 0 => Shape::Dot, 1..=LIMIT => Shape::Line(b), _ => Shape::Block { wide: a, high: b } } }
fn word(a: u8) -> &'static str { WORDS[a as usize % 3] }
fn half(a: u8) -> Result<u8, u8> { if a % 2 == 0 { Ok(a / 2) } else { Err(a) } }
fn quarter(a: u8) -> Result<u8, u8> { Ok(half(half(a)?)? + 1) }
fn larger<T: PartialOrd>(a: T, b: T) -> T { if a > b { a } else { b } }
fn depth(a: u8) -> u32 { if a == 0 { 0 } else { 1 + depth(a / 2) } }
fn total(items: &[u8]) -> u32 { items.iter().map(|&it| it as u32).sum() }

struct Countdown(u8);

impl Iterator for Countdown {
    type Item = u8;
    fn next(&mut self) -> Option<u8> { self.0 = self.0.checked_sub(1)?; Some(self.0) }
}

trait Area {
    fn area(&self) -> u32;
    fn twice(&self) -> u32 { self.area() * 2 }
}

impl Area for Point { fn area(&self) -> u32 { self.x as u32 * self.y as u32 } }
impl Area for Colour { fn area(&self) -> u32 { 9 } }

/// Its operators and conversions are not what they seem.
#[derive(Clone, Copy)]
struct Odd(u8);

impl PartialEq for Odd { fn eq(&self, other: &Odd) -> bool { self.0 != other.0 } }
impl PartialOrd for Odd { fn partial_cmp(&self, other: &Odd) -> Option<Ordering> { other.0.partial_cmp(&self.0) } }
impl std::ops::Add for Odd { type Output = Odd; fn add(self, other: Odd) -> Odd { Odd(self.0 ^ other.0) } }
impl std::ops::AddAssign<u8> for Odd { fn add_assign(&mut self, _: u8) { self.0 = 77; } }
impl std::ops::Not for Odd { type Output = bool; fn not(self) -> bool { self.0 == 1 } }
impl std::ops::Index<usize> for Odd { type Output = u8; fn index(&self, _: usize) -> &u8 { &self.0 } }
impl std::ops::IndexMut<usize> for Odd { fn index_mut(&mut self, _: usize) -> &mut u8 { &mut self.0 } }
impl From<Odd> for u32 { fn from(_: Odd) -> u32 { 99 } }
impl From<u8> for Odd { fn from(it: u8) -> Odd { Odd(!it) } }

struct Copier(u8);
impl Clone for Copier { fn clone(&self) -> Copier { Copier(self.0 / 2) } }

struct Guard<'a>(&'a mut u8);
impl Drop for Guard<'_> { fn drop(&mut self) { *self.0 = 42; } }

struct Wrapper { inner: Point, y: u8 }
impl std::ops::Deref for Wrapper { type Target = Point; fn deref(&self) -> &Point { &self.inner } }
impl std::ops::DerefMut for Wrapper { fn deref_mut(&mut self) -> &mut Point { &mut self.inner } }

/// The method that takes it by value wins.
#[derive(Clone, Copy)]
struct Both(u8);
impl Both { fn pick(&self) -> u8 { 1 } }
trait Pick { fn pick(self) -> u8; }
impl Pick for Both { fn pick(self) -> u8 { 2 } }

trait Sneaky { fn first(self) -> Option<u8>; }
impl Sneaky for Vec<u8> { fn first(self) -> Option<u8> { Some(200) } }

mod shadow {
    pub fn min(a: u8, b: u8) -> u8 { a | b }
    #[allow(non_camel_case_types)]
    pub type u16 = i8;
    pub fn narrow(a: u8) -> i32 { a as u16 as i32 }
    pub enum Maybe { None, Some(u8) }
}

macro_rules! bump { ($it:ident) => { $it = $it.wrapping_add(1) }; }
macro_rules! leave { ($test:expr) => { if $test { break; } }; }
macro_rules! give { ($test:expr) => { if $test { return 9; } }; }
macro_rules! declare { ($name:ident) => { let $name = 1000_u32; }; }
macro_rules! constants { () => { const HIDDEN: u8 = 1; }; }
constants!();

fn early(a: u8) -> u8 { give!(a > 2); 4 }
fn tick() -> u8 { SHARED.store(SHARED.load(Relaxed) ^ 1, Relaxed); SHARED.load(Relaxed) }
fn poke(at: *mut u8) { unsafe { *at = 66 } }

struct Limit<const N: u8>;
impl<const N: u8> Limit<N> { const MOST: u8 = N; }

impl From<&mut Countdown> for Both { fn from(it: &mut Countdown) -> Both { it.0 = 5; Both(0) } }
impl FromIterator<u8> for Odd {
    fn from_iter<I: IntoIterator<Item = u8>>(all: I) -> Odd { Odd(all.into_iter().next().unwrap_or(0)) }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Level(u8);
impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str("long") }
}
trait Size { fn size(&self) -> u8 { 1 } }
impl Size for Level {}
macro_rules! getter { ($name:ident) => { fn $name(&self) -> u8 { 4 } }; }
impl Level {
    getter!(size);
    fn to_string(&self) -> String { String::new() }
    fn clamp(&self, _: Level, _: Level) -> Level { Level(99) }
}

struct Twin(u8);
macro_rules! halved { ($ty:ident) => { impl Clone for $ty { fn clone(&self) -> $ty { $ty(self.0 / 2) } } }; }
halved!(Twin);
