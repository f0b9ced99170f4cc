//! Markdown, pages, and the test suite's JSON.

use serde_json::{Value, json};

use super::{COPIES, Desk, TIMES_EIGHT, assert_says};

const GROWS: &str = "compare <i>_a_.mir -O0 --new disable=copy_prop --diffs 1";

/// The file and its function have names that mean something in Markdown and in HTML.
fn desk() -> Desk {
    Desk::with(&[("<i>_a_.mir", &COPIES.replace("copies", "'operator|<b>&```'"))])
}

#[test]
fn names_stay_text_in_markdown() {
    let text = desk().text(&format!("{GROWS} --markdown"));
    assert_says(&text, "| `<i>_a_.mir` | o0 | ```` operator\\|<b>&``` ```` | 2 | 3 | +50.00% |");
    assert_says(&text, "````diff --- operator|<b>&``` (old)");
    assert_says(&text, "## From llvm to disable=copy\\_prop");
}

#[test]
fn a_page_stands_alone_and_names_stay_text() {
    let desk = desk();
    assert_says(&desk.text(&format!("{GROWS} --html page.html")), "| <i>_a_.mir |");
    let page = desk.read("page.html");
    assert_eq!(page, desk.text(&format!("{GROWS} --html")));
    for expected in ["operator|&lt;b&gt;&amp;", "<details>"] {
        assert_says(&page, expected);
    }
    // One row has no mean, and one round no plot.
    for unwanted in
        ["geometric mean", "Combines per round", "<b>", "<i>", "<script", "src=", "href="]
    {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_page_shows_where_the_instructions_go() {
    let page = desk().text("compare synth:o2,functions=20 synth:o0,functions=20 --html");
    for expected in ["instructions by pass", "by opcode", "by rule", "<svg"] {
        assert_says(&page, expected);
    }
}

#[test]
fn control_characters_are_spelled_out() {
    let desk = Desk::with(&[("two\nlines.mir", COPIES)]);
    assert_says(&desk.text("compare two\nlines.mir"), "| two\\nlines.mir |");
}

#[test]
fn input_without_functions_has_every_format() {
    let desk = Desk::with(&[("empty.mir", "")]);
    for command in ["compare", "rules"] {
        for format in ["", " --markdown", " --html", " --json"] {
            assert_says(
                &desk.text(&format!("{command} empty.mir{format}")),
                "no function to run on",
            );
        }
    }
}

#[test]
fn the_test_suite_gets_a_file_for_each_side() {
    let desk = Desk::with(&[("a.mir", TIMES_EIGHT)]);
    desk.text("compare a.mir -O0 --old fixed-point --lit-json runs");
    for (file, visits) in [("runs/old.json", 10), ("runs/new.json", 6)] {
        let test = &serde_json::from_str::<Value>(&desk.read(file)).unwrap()["tests"][0];
        assert_eq!(json!([test["name"], test["metrics"]["visits"]]), json!(["a.mir", visits]));
        assert!(test["metrics"].as_object().unwrap().values().all(Value::is_number));
    }
}
