//! Users' text that looks like markup stays text, on the page and in a drawing.

use super::reader::Reader;
use super::write_page;
use crate::support::Project;

const TEXT: &str = r#"</script><!--<script></style></title><img src=x onerror=throw(1)>'"]]>|::error &lt; @@data@@ 𝄞"#;

/// A doctest's name holds the name of its file.
const FILE: &str = "<img src=x>'&lt;|]]>#%.rs";

#[test]
fn source_labels_reasons_and_names_stay_text() {
    let Some(mut page) = Reader::start() else { return };
    let project = Project::library("2021", &format!("#[path = {FILE:?}]\npub mod odd;\n"));
    let condition = format!("text == r#\"{TEXT}\"#");
    let lines = [
        "\u{feff}/// ```",
        "/// sample::odd::pick(\"\");",
        "/// ```",
        "pub fn pick(text: &str) -> u8 {",
        &format!("    /* é \u{1}\u{7f}\u{1b}[31m */ if {condition} {{"),
        &format!("        cfgmark_runtime::label!({:?});", format!("{TEXT}\n\u{1}")),
        "        return 1;",
        "    }",
        &format!("    if text.len() > 9 {{ // cfgmark: justified(text.len() > 9 is true): {TEXT}"),
        "        return 2;",
        "    }",
        "    0",
        "}",
    ];
    project.write(format!("src/{FILE}"), lines.join("\r\n"));
    project.init();
    page.open(&write_page(&project, &["test", "--doc"]), "");
    page.sees(".list", TEXT);
    page.click(".coverage a", FILE);
    page.sees(".line", &condition);
    page.click("a.tag", "branch");
    let shown = page.all(".line > code", "[...it.children].filter((it) => !it.matches('.letter')).map((it) => it.textContent).join('')");
    assert_eq!(shown, lines[3..]);
    page.sees(".link > title", &format!("[{TEXT}\n\u{fffd}]"));
    page.press(&["n"]);
    assert_eq!(page.texts(".marked").concat(), condition);
    page.sees(".caption", &condition);
    page.press(&["j"]);
    page.sees(".caption", FILE);
    assert_eq!([page.links("lit"), page.lines("is-lit")], ["a c e", "5 9 12"]);
    assert_eq!(page.all("img, script", "it.tagName"), ["SCRIPT", "SCRIPT"]);
    page.check();

    for (arguments, text) in [("pick", condition.as_str()), ("--calls", FILE)] {
        project.write(
            "src/lib.rs",
            format!("#[path = {FILE:?}]\npub mod odd;\nfn calls() {{ odd::pick(\"\"); }}"),
        );
        project.cfgmark(&["graph", arguments, "--format=svg", "--output=graph.svg"]).succeeds();
        page.open(&project.root().join("graph.svg"), "");
        page.sees("svg:root .node > title", text);
        assert!(page.texts("parsererror, img, script").is_empty());
        page.check();
    }
}
