//! Whether any value can reach an arm and fail at one part of its pattern.
//!
//! The value must miss the earlier arms, and match a later one. With no types to go by, this knows
//! that different names exclude each other, and all the values of `Option`, `Result` and `bool`.
//! Where it cannot tell, it says yes.

use super::{Kind, Node};

const COMPLETE: [[&str; 2]; 3] = [["Some", "None"], ["Ok", "Err"], ["true", "false"]];
/// The most ways through the or-patterns of one pattern, and the most steps of one search.
const MOST_WAYS: usize = 64;
const MOST_STEPS: usize = 2_000;

/// That the value at some place in the scrutinee has some name, or is in some range.
#[derive(Clone, PartialEq, Eq)]
struct Test {
    place: String,
    value: String,
    is_exclusive: bool,
}

/// Tests that all hold, each after those of the places around its own.
type Way = Vec<Test>;

/// `earlier` are the arms before it that have no guard. `part` counts from zero.
pub fn can_fail_at(pattern: &Node, part: usize, earlier: &[&Node], later: &[&Node]) -> bool {
    let others = earlier.iter().chain(later);
    let mut names = others
        .flat_map(|it| it.parts())
        .filter(|it| matches!(it.kind, Kind::Named { is_variant: true, .. }));
    match pattern.parts()[part].kind {
        Kind::Slice => return false,
        // It may be a struct, unless the `match` shows variants beside it.
        Kind::Named { is_variant: false, .. }
            if !names
                .any(|it| it.children.is_empty() && it.text[0].starts_with(char::is_uppercase)) =>
        {
            return false;
        }
        _ => {}
    }
    let all = |nodes: &[&Node]| {
        Some(
            nodes
                .iter()
                .map(|it| ways(it, "", &mut { usize::MAX }))
                .collect::<Option<Vec<_>>>()?
                .concat(),
        )
    };
    let search = || {
        let (reached, failed) =
            (ways(pattern, "", &mut { part })?, ways(pattern, "", &mut (part + 1))?);
        let (missed, later, mut steps) =
            ([failed, all(earlier)?].concat(), all(later)?, MOST_STEPS);
        let mut starts = reached
            .iter()
            .flat_map(|first| later.iter().map(move |second| first.iter().chain(second)));
        Some(starts.any(|tests| {
            let mut facts = Vec::new();
            { tests }.all(|test| assume(&mut facts, test, true))
                && misses_all(&facts, &missed, &mut steps)
        }))
    };
    search().unwrap_or(true)
}

/// The ways to match the first `parts` of `node`, unless they are too many.
fn ways(node: &Node, place: &str, parts: &mut usize) -> Option<Vec<Way>> {
    if node.kind != Kind::Plain {
        let Some(left) = parts.checked_sub(1) else { return Some(vec![Vec::new()]) };
        *parts = left;
    }
    let (value, is_exclusive) = match &node.kind {
        Kind::Alternatives => {
            let each = node.children.iter().map(|it| ways(&it.1, place, &mut { usize::MAX }));
            return Some(each.collect::<Option<Vec<_>>>()?.concat())
                .filter(|all| all.len() <= MOST_WAYS);
        }
        Kind::Plain => (String::new(), false),
        Kind::Named { name, .. } => (name.clone(), true),
        Kind::Range => (node.text[0].clone(), false),
        Kind::Slice => (node.children.iter().map(|it| &*it.0).collect(), false),
    };
    let own = (node.kind != Kind::Plain).then(|| Test {
        place: place.to_owned(),
        value: value.clone(),
        is_exclusive,
    });
    node.children.iter().try_fold(vec![Vec::from_iter(own)], |before, (field, child)| {
        let variant = if is_exclusive { &*value } else { "" };
        let inner =
            if field.is_empty() { place.to_owned() } else { format!("{place}/{variant}.{field}") };
        let after = ways(child, &inner, parts)?;
        let both = before
            .iter()
            .flat_map(|first| after.iter().map(move |second| [&first[..], second].concat()));
        (before.len() * after.len() <= MOST_WAYS).then(|| both.collect())
    })
}

/// Adds a fact, and returns whether the facts still agree.
fn assume<'t>(facts: &mut Vec<(&'t Test, bool)>, test: &'t Test, holds: bool) -> bool {
    let mut beside = facts.iter().filter(|(other, _)| other.place == test.place);
    let clashes = beside.any(|&(other, held)| match (held, holds) {
        _ if other.value == test.value => held != holds,
        (true, true) => other.is_exclusive && test.is_exclusive,
        (false, false) => COMPLETE
            .iter()
            .any(|pair| pair.contains(&&*other.value) && pair.contains(&&*test.value)),
        _ => false,
    });
    facts.push((test, holds));
    !clashes
}

fn misses_all<'t>(facts: &[(&'t Test, bool)], ways: &'t [Way], steps: &mut usize) -> bool {
    let (Some((way, rest)), Some(left)) = (ways.split_first(), steps.checked_sub(1)) else {
        return true;
    };
    *steps = left;
    let mut facts = facts.to_vec();
    for test in way {
        let mut failing = facts.clone();
        if assume(&mut failing, test, false) && misses_all(&failing, rest, steps) {
            return true;
        }
        if !assume(&mut facts, test, true) {
            break;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;
    use fastrand::Rng;
    use syn::parse::Parser;

    /// A pattern's text, and its tests in written order. Each test is a set of the values of
    /// `(Option<bool>, Option<bool>)`, which are numbered from 0 to 8.
    fn pattern(rng: &mut Rng) -> (String, Vec<Vec<usize>>) {
        let sides: [(&str, &[&[usize]]); 6] = [
            ("_", &[]),
            ("None", &[&[0]]),
            ("Some(_)", &[&[1, 2]]),
            ("Some(false)", &[&[1, 2], &[1]]),
            ("Some(true)", &[&[1, 2], &[2]]),
            ("None | Some(true)", &[&[0, 2]]),
        ];
        let [left, right] = [(); 2].map(|()| sides[rng.usize(..sides.len())]);
        let values = |set: &[usize], divisor: usize| {
            (0..9).filter(|it| set.contains(&(it / divisor % 3))).collect()
        };
        let tests =
            left.1.iter().map(|set| values(set, 3)).chain(right.1.iter().map(|set| values(set, 1)));
        (format!("({}, {})", left.0, right.0), tests.collect())
    }

    fn read(text: &str) -> Node {
        let source = Source::new(text.to_owned());
        Node::read(&source, &syn::Pat::parse_single.parse2(source.tokens().unwrap()).unwrap())
            .unwrap()
    }

    #[test]
    fn a_part_can_fail_just_when_some_value_shows_it() {
        let mut rng = Rng::with_seed(7);
        for _ in 0..500 {
            let arms: Vec<_> = (0..rng.usize(1..5)).map(|_| pattern(&mut rng)).collect();
            let nodes: Vec<Node> = arms.iter().map(|arm| read(&arm.0)).collect();
            let nodes: Vec<&Node> = nodes.iter().collect();
            let passed =
                |arm: usize, value| arms[arm].1.iter().take_while(|it| it.contains(&value)).count();
            let taken =
                |value| (0..arms.len()).find(|&arm| passed(arm, value) == arms[arm].1.len());
            for (arm, part) in
                (0..arms.len()).flat_map(|arm| (0..arms[arm].1.len()).map(move |it| (arm, it)))
            {
                let shown =
                    (0..9).any(|value| taken(value) > Some(arm) && passed(arm, value) == part);
                let texts: Vec<_> = arms.iter().map(|arm| &arm.0).collect();
                assert_eq!(
                    can_fail_at(nodes[arm], part, &nodes[..arm], &nodes[arm + 1..]),
                    shown,
                    "{texts:?} {arm} {part}"
                );
            }
        }
    }
}
