//! The page of a slice.

use super::reader::Reader;
use super::write_page;
use crate::support::Project;

#[test]
fn phases_unfold_and_light_their_lines() {
    let Some(mut page) = Reader::start() else { return };
    let project = Project::fixture("textbook");
    let text = "/* </script><img src=x> 𝄞 */";
    project.edit("src/slicing.rs", "let mut sum = 0;", &format!("{text} let mut sum = 0;"));
    let file = write_page(&project, &["slice", "checks_the_sum_alone"]);
    page.open(&file, "");
    assert_eq!([page.lines("in-slice"), page.lines("is-start")], ["46 47 24 26 27 30", "47"]);
    page.sees(".line.in-slice", text);

    let shown = |page: &mut Reader| {
        let all = page.all("summary", "it.checkVisibility() ? it.children[1].textContent : ''");
        all.iter().filter(|it| *it == "lap").count()
    };
    assert_eq!(shown(&mut page), 0);
    page.click("summary .loop", "for &value in values");
    assert_eq!((shown(&mut page), page.lines("is-picked")), (2, "26 27".to_owned()));
    page.sees("summary.is-source", "lines 24 to 26");
    page.click("summary[aria-current] a", "");
    assert_eq!(page.lines("is-picked"), "24 26");

    let lap = page.all("summary:has(.lap) .id", "it.textContent").remove(1);
    page.open(&file, &format!("#{lap}"));
    assert_eq!(shown(&mut page), 2);
    page.sees("summary[aria-current]", "sum");

    page.open(&write_page(&project, &["slice", "level_stays_low"]), "");
    assert!(!page.texts(".line").concat().contains("level = 2"));
    page.click("button.gap", "5 lines");
    page.sees(".line", "level = 2");
    page.check();
}
