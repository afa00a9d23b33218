//! Each line of the two lists is an expression over `a: u8` and `b: u8`. rustc gives its value for
//! some inputs, and the machine is asked whether it can have that value there, and any other.

use super::*;

const ITEMS: &str = include_str!("values/items.rs");
/// The machine knows exactly what these are.
const EXACT: &str = include_str!("values/exact.txt");
/// Each could fool a reader of syntax. The machine may know nothing of them, but nothing false.
const TRAPS: &str = include_str!("values/traps.txt");
const INPUTS: [(u8, u8); 7] = [(0, 0), (1, 2), (3, 1), (48, 97), (128, 255), (200, 7), (255, 128)];

fn expressions(list: &str) -> Vec<&str> {
    list.lines().filter(|it| !it.is_empty() && !it.starts_with("//")).collect()
}

/// Each expression's value for each input, unless it panics.
fn real_values(all: &[&str], checks_overflow: bool) -> Vec<Option<i128>> {
    let cases = String::from_iter(
        all.iter().map(|it| format!("|a, b| {{ let value = {{ {it} }}; value as i128 }},\n")),
    );
    let main = format!(
        "{ITEMS} fn main() {{
            std::panic::set_hook(Box::new(|_| ()));
            let cases: &[fn(u8, u8) -> i128] = &[{cases}];
            for case in cases {{ for (a, b) in {INPUTS:?} {{
                println!(\"{{}}\", std::panic::catch_unwind(|| case(a, b).to_string()).unwrap_or_default());
            }} }}
        }}"
    );
    output_of(&main, checks_overflow).lines().map(|it| it.parse().ok()).collect()
}

/// Returns what is wrong.
fn check(list: &str, is_exact: bool, checks_overflow: bool) -> Vec<String> {
    let all = expressions(list);
    let cases = all.iter().flat_map(|it| INPUTS.map(|input| (it, input)));
    let cases = Vec::from_iter(cases.zip(real_values(&all, checks_overflow)));
    assert_eq!(cases.len(), all.len() * INPUTS.len());
    let functions = cases.iter().enumerate().map(|(at, ((code, (a, b)), real))| {
        let real = real.unwrap_or(0);
        format!("fn case{at}(a: u8, b: u8) {{ assert!(a == {a}); assert!(b == {b}); let value = {{ {code} }}; if value as i128 == {real} {{}} }}\n")
    });
    let subject = Subject::new(ITEMS.to_owned() + &String::from_iter(functions));
    let close = Level { exact_laps: 40, loose_laps: 1, follows_calls: true, merges: false };
    let loose = [
        Level { exact_laps: 0, ..close },
        Level { exact_laps: 0, merges: true, ..close },
        Level { follows_calls: false, exact_laps: 1, ..close },
    ];

    let mut wrong = Vec::new();
    for (at, ((code, input), real)) in cases.into_iter().enumerate() {
        let (name, levels) = (
            format!("case{at}"),
            [close]
                .into_iter()
                .chain(loose.into_iter().filter(|_| at % if is_exact { 4 } else { 2 } == 1)),
        );
        let (flow, decoder) = (subject.flow(&name), Decoder::new(subject.flow(&name)));
        let last = flow.conditions.ids().next_back().unwrap();
        for level in levels {
            let must_know = is_exact && level.exact_laps == close.exact_laps;
            let runs = match subject.explore(&name, level, checks_overflow) {
                Ok(exploration) => exploration.runs,
                Err(obstacle) => {
                    wrong.extend(must_know.then(|| format!("{code} at {input:?}: {obstacle:?}")));
                    continue;
                }
            };
            let can_be = |value| {
                runs.iter()
                    .any(|run| events(flow, &decoder, run).contains(&Event::Condition(last, value)))
            };
            if real.is_some() && !can_be(true) {
                wrong.push(format!("FALSE PROOF: {code} at {input:?} is {real:?}, at {level:?}"));
            } else if must_know && real.is_some() && can_be(false) {
                wrong.push(format!("not known: {code} at {input:?}"));
            }
        }
    }
    wrong
}

#[test]
fn modelled_code_has_exactly_the_value_that_rustc_gives_it() {
    with_stack(|| {
        let wrong = check(EXACT, true, true);
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    });
}

#[test]
fn no_trap_leads_to_a_false_proof() {
    with_stack(|| {
        let wrong = [check(TRAPS, false, true), check(TRAPS, false, false)].concat();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    });
}
