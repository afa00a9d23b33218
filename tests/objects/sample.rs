//! Each test's name says whether its `set` and its `get` are shown to be successive calls on one
//! object (`same`), are shown not to be (`apart`), or may be (`unknown`).

#[derive(Clone, Default)]
pub struct Dial {
    level: u32,
    turns: u32,
}

impl Dial {
    pub fn set(&mut self) {
        self.level = 7;
    }

    pub fn get(&self) -> u32 {
        self.level
    }

    pub fn turn(&mut self) {
        self.turns += 1;
    }
}

#[derive(Default)]
pub struct Panel {
    pub dial: Dial,
}

pub fn made_and_set() -> Dial {
    let mut dial = Dial::default();
    dial.set();
    dial
}

pub fn read(dial: &Dial) -> u32 {
    dial.get()
}

#[test]
fn same_in_place() {
    let mut dial = Dial::default();
    dial.set();
    assert_eq!(dial.get(), 7);
}

#[test]
fn same_after_a_move_and_a_loan() {
    let (first, _second) = (made_and_set(), made_and_set());
    let boxed = Box::new(Some(first));
    if let Some(dial) = &*boxed {
        assert_eq!(read(dial), 7);
    }
}

#[test]
fn same_as_a_field() {
    let mut panel = Panel::default();
    panel.dial.set();
    let moved = panel;
    moved.dial.get();
}

#[test]
fn same_after_a_write_to_another_field() {
    let mut dial = made_and_set();
    dial.turns = 1;
    dial.get();
}

#[test]
fn same_in_a_list() {
    let mut dials = Vec::new();
    dials.push(Dial::default());
    dials.push(Dial::default());
    for dial in &mut dials {
        dial.set();
    }
    let last = dials.len() - 1;
    dials[last].get();
}

#[test]
fn same_through_a_closure() {
    let mut dial = Dial::default();
    (0..2).for_each(|_| dial.set());
    dial.get();
}

#[test]
fn same_through_a_shared_cell() {
    let dial = std::rc::Rc::new(std::cell::RefCell::new(Dial::default()));
    let alias = dial.clone();
    dial.borrow_mut().set();
    alias.borrow().get();
}

#[test]
fn same_on_another_thread() {
    let dial = made_and_set();
    std::thread::spawn(move || dial.get()).join().unwrap();
}

#[test]
fn same_after_a_swap() {
    let (mut left, mut right) = (made_and_set(), Dial::default());
    std::mem::swap(&mut left, &mut right);
    right.get();
}

#[test]
fn apart_when_swapped_away() {
    let (mut left, mut right) = (Dial::default(), Dial::default());
    left.set();
    std::mem::swap(&mut left, &mut right);
    left.get();
}

#[test]
fn apart_when_another_takes_its_place() {
    for lap in 0..2 {
        let mut dial = Dial::default();
        if lap == 0 { dial.set() } else { assert_eq!(dial.get(), 0) }
    }
    let mut dial = Dial::default();
    dial.set();
    dial = Dial::default();
    dial.get();
}

#[test]
fn apart_with_a_call_between() {
    let mut dial = made_and_set();
    dial.turn();
    dial.get();
}

#[test]
fn apart_with_a_write_between() {
    let mut dial = made_and_set();
    dial.level = 1;
    dial.get();
}

#[test]
fn apart_as_a_clone() {
    let panel = (made_and_set(), 0);
    let copy = panel.clone();
    copy.0.get();
}

#[test]
fn apart_as_two_elements() {
    let mut dials = [Dial::default(), Dial::default()];
    for at in 0..2 {
        if at == 0 { dials[at].set() } else { assert_eq!(dials[at].get(), 0) }
    }
}

#[test]
fn unknown_once_untraced_code_has_had_it() {
    let mut dials = vec![Dial::default(), Dial::default()];
    dials[0].set();
    dials.reverse();
    dials[0].get();
}

#[test]
fn unknown_once_a_loan_of_unknown_type_has_been_changed() {
    let mut dials = vec![Dial::default(), Dial::default()];
    let lent = dials.as_mut_slice();
    lent[1].set();
    lent.reverse();
    dials[1].get();
}

#[test]
fn unknown_in_a_map() {
    let mut dials = std::collections::HashMap::from([(1, Dial::default())]);
    dials.get_mut(&1).unwrap().set();
    dials[&1].get();
}
