//! A reader goes through each part of one small report.

use super::reader::Reader;
use super::write_page;
use crate::support::Project;

const CODE: &str = "\
pub fn price(amount: u32, coupon: bool) -> u32 {
    if amount > 100 {
        amount - amount / 10
    } else if coupon {
        amount - 10
    } else {
        amount
    }
}
pub fn sum(values: &[u32]) -> u32 {
    let mut sum = 0;
    for value in values {
        assert!(*value < 9 || *value == 20);
        sum += value;
    }
    sum
}
pub fn charge(member: bool, abroad: bool) -> u32 {
    let mut fee = 10;
    if member {
        fee = 4;
    }
    if abroad && fee > 0 { fee * 3 } else { fee + 1 }
}
pub fn cap(value: u8) -> u8 {
    if value > 200 {
        // cfgmark: justified: callers stay low
        return 200;
    }
    value
}
#[test] fn at_the_limit() { assert_eq!(price(100, true), 90); }
#[test] fn above() { assert_eq!(price(200, false), 180); }
#[test] fn short() { sum(&[1, 2, 3]); sum(&[]); }
#[test] fn long() { sum(&[1; 4000]); }
#[test] #[should_panic] fn breaks() { sum(&[9]); }
#[test] fn fees() { assert_eq!((charge(true, true), charge(false, false), cap(1)), (12, 11, 1)); }
";

const INTENTS: &str = r#"
[[intent]]
test = "at_the_limit"
function = "price"
takes = ["amount > 100 is true"]

[[intent]]
test = "above"
function = "price"
takes = ["amount > 100 is true"]
"#;

#[test]
fn a_reader_can_light_every_kind_of_path() {
    let Some(mut page) = Reader::start() else { return };
    let project = Project::library("2021", CODE);
    project.write("cfgmark.toml", INTENTS);
    let file = write_page(&project, &["test", "--lib"]);
    page.open(&file, "");
    page.sees("section", "cfgmark divert has not been run");
    page.sees("section", "branches or closures in the arguments of assert!");
    intended_paths(&mut page);
    gaps(&mut page);
    links(&mut page);
    loops_and_breaks(&mut page);
    data_flow_and_logic(&mut page);

    let shared = page.eval("location.hash");
    let lit = page.links("lit");
    page.open(&file, shared.as_str().unwrap());
    assert!(!lit.is_empty() && page.links("lit") == lit);
    let mut colours = [(); 2].map(|()| {
        page.press(&["d"]);
        page.all("body", "getComputedStyle(it).backgroundColor")
    });
    colours.sort();
    assert_eq!(colours, [["rgb(14, 16, 21)"], ["rgb(245, 246, 248)"]]);

    scrolling(&mut page);

    project.cfgmark(&["accept"]);
    project.cfgmark(&["divert", "--lib", "--function=price"]).exits_with(1);
    project.edit("src/lib.rs", "    value\n", "    value + 0\n");
    page.open(&write_page(&project, &["report"]), "");
    page.sees(".message", "older than the code");
    page.click(".list li:has(code) a", "price:2");
    assert_eq!([page.links("lit"), page.links("second")], ["c", "b"]);
    page.sees(".detail", "at_the_limit");
    search(&mut page, "cap");
    page.sees(".caption", "edited after the tests ran");
    assert_eq!([page.links("taken"), page.links("never"), page.lines("is-never")], ["", "", ""]);

    project.edit("src/lib.rs", "value > 200", "value < 200");
    project.edit("src/lib.rs", "return 200", "return 1");
    page.open(&write_page(&project, &["test", "--lib"]), "#fn=sample::cap&test=fees");
    page.sees(".detail", "Not met: its calls make the choices that were accepted");
    assert_eq!([page.links("lit"), page.links("intended")], ["a b", "c"]);
    assert_eq!(page.texts(".parting > title"), ["value < 200"]);
    page.check();
}

fn scrolling(page: &mut Reader) {
    search(page, "charge");
    page.eval("(document.querySelector('.panes').style.maxHeight = '120px')");
    let exit = "document.querySelector('.terminal:last-child').getBoundingClientRect().bottom";
    let shows_exit =
        format!("{exit} < document.querySelector('.drawing').getBoundingClientRect().bottom");
    assert_eq!(page.eval(&shows_exit), false);
    page.scroll_until(".source", &shows_exit);
}

fn search(page: &mut Reader, name: &str) {
    page.press(&["/"]);
    name.chars().for_each(|it| page.press(&[&it.to_string()]));
    page.press(&["Enter"]);
    assert_eq!(page.texts("h1"), [format!("sample::{name}")]);
}

fn intended_paths(page: &mut Reader) {
    assert!(page.texts("section")[0].contains("coincidental at_the_limit passed"));
    page.click("a", "Show both paths");
    assert_eq!([page.links("lit"), page.links("intended")], ["a c d f", "a b f"]);
    assert_eq!([page.lines("is-lit"), page.lines("is-intended")], ["2 4 5", "3"]);
    assert_eq!(page.texts(".parting > title"), ["amount > 100"]);
    assert_eq!(page.texts(".marked").concat(), "amount > 100");

    page.click(".pick", "above");
    assert_eq!([page.links("lit"), page.links("intended")], ["a b f", "a b f"]);
    assert_eq!(page.lines("is-lit"), "2 3");
    assert!(page.texts(".parting").is_empty());
    page.press(&["k"]);
    assert_eq!(page.links("lit"), "a c d f");
    page.press(&["Escape"]);
    assert_eq!([page.links("lit"), page.links("never"), page.lines("is-never")], ["", "e", "7"]);
    assert_eq!(page.texts("[data-link=a] > .count"), ["2×"]);
}

fn gaps(page: &mut Reader) {
    page.press(&["n"]);
    page.sees(".caption", "coupon is false");
    assert_eq!(page.links("lit.wanted"), "e");
    page.press(&["n"]);
    page.sees("h1", "charge");
    page.sees(".caption", "fee > 0 is false");
    page.press(&["p"]);
    page.click(".figure", "prime");
    page.click(".pick", "coupon is false");
    assert_eq!([page.links("lit.wanted"), page.lines("is-wanted")], ["a c e f", "2 4 7"]);
    page.sees(".detail", "Nearest: at_the_limit");
    page.press(&["Escape"]);
}

fn links(page: &mut Reader) {
    page.point(".line[data-line='5'] span", "amount");
    assert_eq!(page.links("hover"), "d");
    page.click("[data-link=b] > .name", "b");
    assert_eq!(page.lines("picked"), "2 3");
    assert_eq!(page.texts(".detail .choice"), ["above1×"]);
    page.click(".line[data-line='5'] span", "amount");
    assert_eq!(page.links("picked"), "d");
    assert_eq!(page.texts(".detail .choice"), ["at_the_limit1×"]);
}

fn loops_and_breaks(page: &mut Reader) {
    search(page, "sum");
    page.sees(".remark", "Link c broke in 1 call: a panic");
    page.click(".tabs a", "Tests");
    page.click(".pick", "short");
    assert_eq!(page.texts("[data-link=c] > .count"), ["3×"]);
    page.click(".choice", "a b d");
    assert_eq!(page.links("lit"), "a b d");
    page.click(".choice", "a (b c)×3 b d");
    page.click(".pick", "long");
    page.sees(".caption", "a (b c)×2499 b … cut, with 3,003 more links");
    assert_eq!(page.texts("[data-link=c] > .count"), ["4,000×"]);
    assert_eq!(page.links("lit"), "a b c d");
    // The line after the panic is on the broken link, and did not run.
    page.click(".pick", "breaks");
    assert_eq!([page.links("lit.broken"), page.lines("is-lit")], ["c", "11 12 13"]);

    search(page, "cap");
    assert_eq!([page.links("aside"), page.links("never")], ["b", ""]);
    page.sees(".remark", "callers stay low");
}

fn data_flow_and_logic(page: &mut Reader) {
    search(page, "charge");
    page.click(".tabs a", "MC/DC");
    assert_eq!(page.texts(".truth tbody tr"), ["1TTTfees", "2F–Ffees", "3TFF✗ lacking"]);
    page.click(".figure", "all-uses");
    page.click(".pick", "fee + 1");
    assert_eq!(page.all(".line:has(.marked)", "it.dataset.line"), ["21", "23"]);
    assert_eq!(page.texts(".marked"), ["fee", "fee"]);
    assert!(page.links("lit.wanted").starts_with("b d"));
}
