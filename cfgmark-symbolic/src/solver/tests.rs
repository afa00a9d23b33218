//! The embedded solver against Rust's own operators, brute force and z3.

use super::*;
use cfgmark_flow::Id;
use fastrand::Rng;

fn operators(is_signed: bool) -> [Op; 13] {
    use Op::*;
    let (div, rem, shr) = (Div { is_signed }, Rem { is_signed }, Shr { is_signed });
    let (less, overflows) = (Less { is_signed }, MulOverflows { is_signed });
    [And, Or, Xor, Add, Sub, Mul, div, rem, Shl, shr, Eq, less, overflows]
}

macro_rules! by_rust {
    ($ty:ty, $a:expr, $b:expr) => {{
        let (a, b) = ($a as $ty, $b as $ty);
        let by = u32::try_from($b).ok().filter(|&it| it < <$ty>::BITS);
        let numbers = [
            Some(a & b),
            Some(a | b),
            Some(a ^ b),
            Some(a.wrapping_add(b)),
            Some(a.wrapping_sub(b)),
            Some(a.wrapping_mul(b)),
            (b != 0).then(|| a.wrapping_div(b)),
            (b != 0).then(|| a.wrapping_rem(b)),
            by.map(|by| a << by),
            by.map(|by| a >> by),
        ];
        let numbers = numbers.map(|it| it.map(|it| it as u128 & mask(<$ty>::BITS)));
        let tests = [a == b, a < b, a.checked_mul(b).is_none()].map(|it| Some(u128::from(it)));
        [&numbers[..], &tests].concat()
    }};
}

fn awkward(rng: &mut Rng, width: u32) -> u128 {
    let base = [0, 0, 1 << (width - 1), 1 << rng.u32(..width), rng.u128(..)][rng.usize(..5)];
    base.wrapping_add(rng.i128(-2..9) as u128) & mask(width)
}

#[test]
fn folding_and_circuits_agree_with_rusts_operators() {
    let mut rng = Rng::with_seed(1);
    for (width, rounds) in [(8, 120), (32, 12), (128, 2)] {
        for round in 0..rounds {
            let (a, b, is_signed) =
                (awkward(&mut rng, width), awkward(&mut rng, width), round % 2 == 0);
            let expected = match (width, is_signed) {
                (8, true) => by_rust!(i8, a, b),
                (8, false) => by_rust!(u8, a, b),
                (32, true) => by_rust!(i32, a, b),
                (32, false) => by_rust!(u32, a, b),
                (_, true) => by_rust!(i128, a, b),
                (_, false) => by_rust!(u128, a, b),
            };
            for (op, expected) in operators(is_signed).into_iter().zip(expected) {
                let Some(expected) = expected else { continue };
                let mut solver = Solver::default();
                let terms = &mut solver.terms;
                let [x, y] = [0, 1].map(|id| terms.variable(Variable::new(id), width, false));
                let first = terms.constant(a, width);
                let folded = terms.with(op, first, b);
                assert_eq!(terms.value(folded), Some(expected), "{op:?} {a} {b}");
                let result = match round % 4 < 2 {
                    true => terms.binary(op, x, y),
                    false => terms.with(op, x, b),
                };
                let is_right = terms.with(Op::Eq, result, expected);
                let goals = vec![terms.with(Op::Eq, x, a), terms.with(Op::Eq, y, b), is_right];
                assert!(matches!(solver.check(goals), Answer::Sat(_)), "{op:?} {a} {b}");
            }
        }
    }
}

fn random_term(rng: &mut Rng, terms: &mut Terms, width: u32, depth: u32) -> Term {
    let part = |rng: &mut Rng, terms: &mut Terms, width| random_term(rng, terms, width, depth - 1);
    match if depth == 0 { rng.u8(..3) } else { rng.u8(..12) } {
        0 => terms.constant(awkward(rng, width), width),
        1 | 2 => {
            let own = terms.variable(Variable::new(rng.usize(..2)), VARIABLE_WIDTH, false);
            terms.resize(own, width, rng.bool())
        }
        3 => {
            let inner = part(rng, terms, width);
            terms.not(inner)
        }
        4 => {
            let test = random_test(rng, terms, depth - 1);
            let (yes, no) = (part(rng, terms, width), part(rng, terms, width));
            terms.select(test, yes, no)
        }
        _ => {
            let (a, b) = (part(rng, terms, width), part(rng, terms, width));
            terms.binary(operators(rng.bool())[rng.usize(..10)], a, b)
        }
    }
}

const VARIABLE_WIDTH: u32 = 6;

fn random_test(rng: &mut Rng, terms: &mut Terms, depth: u32) -> Term {
    let width = [4, 8, 16][rng.usize(..3)];
    let (a, b) = (random_term(rng, terms, width, depth), random_term(rng, terms, width, depth));
    let test = terms.binary(operators(rng.bool())[rng.usize(10..13)], a, b);
    terms.is(test, rng.bool())
}

/// Whether the query of this seed can be met. Each model is checked.
fn verdict(solver: &mut Solver, seed: u64) -> (Vec<Term>, Option<bool>) {
    let mut rng = Rng::with_seed(seed);
    let goals = Vec::from_iter((0..2).map(|_| random_test(&mut rng, &mut solver.terms, 3)));
    let is_met = match solver.check(goals.clone()) {
        Answer::Sat(values) => {
            let mut model = Model::default().updated(&values);
            assert!(goals.iter().all(|&it| model.value(&solver.terms, it) == 1), "seed {seed}");
            Some(true)
        }
        Answer::Unsat => Some(false),
        Answer::Unknown => None,
    };
    (goals, is_met)
}

#[test]
fn what_is_unsatisfiable_has_no_solution_by_brute_force() {
    let (mut solver, mut refuted) = (Solver::default(), 0);
    for seed in 0..150 {
        let (goals, Some(false)) = verdict(&mut solver, seed) else { continue };
        refuted += 1;
        for both in 0..1 << (2 * VARIABLE_WIDTH) {
            let values = [both & mask(VARIABLE_WIDTH), both >> VARIABLE_WIDTH];
            let mut model =
                Model::default().updated(&[0, 1].map(|it| (Variable::new(it), values[it])));
            assert!(goals.iter().any(|&it| model.value(&solver.terms, it) == 0), "seed {seed}");
        }
    }
    assert!(refuted > 30, "{refuted}");
}

/// `.ci/run` installs z3 and sets `Z3`. Elsewhere z3 is asked only if it is there.
#[test]
fn z3_agrees_on_random_queries() {
    let Ok(mut z3) = Solver::z3() else {
        return assert!(std::env::var_os("Z3").is_none(), "z3 is not on the path");
    };
    let (mut own, mut compared) = (Solver::default(), 0);
    for seed in 0..300 {
        let ours = verdict(&mut own, seed).1.expect("it decides queries this small");
        // z3 has a budget too.
        if let Some(theirs) = verdict(&mut z3, seed).1 {
            assert_eq!(ours, theirs, "seed {seed}");
            compared += 1;
        }
    }
    assert!(compared > 290, "{compared}: {:?}", z3.failure);
}

#[test]
fn a_query_that_is_too_hard_is_unknown() {
    let mut solver = Solver::default();
    let terms = &mut solver.terms;
    let [x, y] = [0, 1].map(|id| {
        let factor = terms.variable(Variable::new(id), 32, false);
        terms.resize(factor, 64, false)
    });
    let product = terms.binary(Op::Mul, x, y);
    let goal = terms.with(Op::Eq, product, 4_294_967_291 * 3_000_000_019);
    assert_eq!(blast::solve(&solver.terms, &[goal], 2_000).0, Answer::Unknown);
}
