//! A pair that starts in another function, and that may have been met.

use super::reader::Reader;
use super::write_page;
use crate::support::Project;

const CODE: &str = "\
#[derive(Default)]
pub struct Gauge { level: u8 }
impl Gauge {
    pub fn fill(&mut self) { self.level = 9; }
    pub fn read(&self) -> u8 { self.level }
}
#[test]
fn in_a_map() {
    let mut gauges = std::collections::HashMap::from([(1, Gauge::default())]);
    gauges.get_mut(&1).unwrap().fill();
    assert_eq!(gauges.get(&1).unwrap().read(), 9);
}
";

#[test]
fn an_unknown_pair_is_not_called_missing_and_leads_to_its_definition() {
    let Some(mut page) = Reader::start() else { return };
    let project = Project::library("2024", CODE);
    page.open(&write_page(&project, &["test", "--lib", "--criterion=class-pairs"]), "");
    page.press(&["n"]);
    page.sees("h1", "Gauge::read");
    page.sees(".caption", "not known to be covered for class-pairs");
    page.sees(".pick", "? unknown");
    assert_eq!(page.texts(".marked").concat(), "self.level");
    page.click(".remark a", "src/lib.rs:4");
    page.sees("h1", "Gauge::fill");
    page.check();
}
