//! `improve`: proofs, new tests and explanations.

use std::fs;

use serde_json::{Value, json};

use crate::{CAMPAIGN, MODEL, Project, json_lines};

/// Its tests keep `u` from 0 to 2, so they never reach a limit.
const LIST: &str = r#"{"name": "triple", "path": "K", "parameter": "Gain", "value": "3"}
{"name": "wide", "path": "Limit", "parameter": "UpperLimit", "value": "20"}
{"name": "twin", "path": "Limit", "parameter": "UpperLimit", "value": "2*10"}
{"name": "deep", "path": "Limit", "parameter": "LowerLimit", "value": "-20"}
"#;

fn project(entry: &str) -> Project {
    let project = Project::new();
    project.write("list.json", LIST);
    project.write("c.toml", &format!("{CAMPAIGN}{entry}"));
    project
}

fn improved(project: &Project, file: &str) -> impl Fn(&str) -> Value + use<> {
    project.expect(0, &format!("run {file} --out out"));
    project.expect(0, "improve out");
    let lines = json_lines(&project.read("out/mutants.jsonl"));
    move |name| lines.iter().find(|line| line["name"] == name).unwrap().clone()
}

#[test]
fn survivors_are_proved_or_killed_and_the_new_tests_kill_in_an_ordinary_run() {
    let project = project("inputs.u = { range = [0, 5.1] }");
    let line = improved(&project, "c.toml");
    assert_eq!(line("wide")["improve"], json!({"finding": "searched-test", "test": "improved-1"}));
    assert_eq!((&line("twin")["status"], &line("twin")["improve"]), (&json!("killed"), &line("wide")["improve"]));
    assert_eq!(line("triple")["killed_by"]["output"], json!(["one", "two", "improved-1"]));
    assert_eq!(line("deep")["status"], "equivalent");
    assert!(line("deep")["reason"].as_str().unwrap().ends_with("only for the declared domains"), "{}", line("deep"));
    let summary: Value = serde_json::from_str(&project.read("out/summary.json")).unwrap();
    let tally = json!({"budget": 256, "survivors": 2, "proved": 1, "killed": 1, "new_tests": 1, "score_without_new_tests": 0.5});
    assert_eq!(
        (&summary["models"][0]["improvement"], &summary["models"][0]["scores"]["output"]["score"]),
        (&tally, &json!(1.0))
    );
    assert!(project.read("out/fitness.csv").contains("original,improved-1,low"));

    let table = project.read("out/new-tests/m.csv");
    project.write("c.toml", &format!("{CAMPAIGN}tests = ['tests.csv', 'out/new-tests/m.csv']"));
    project.expect(0, "run c.toml --out out --no-cache");
    assert_eq!(json_lines(&project.read("out/mutants.jsonl"))[1]["killed_by"]["output"], json!(["improved-1"]));
    assert!(project.expect(2, "improve out").1.contains("would replace this table"));
    assert_eq!(project.read("out/new-tests/m.csv"), table);
}

#[test]
fn a_domain_that_was_only_assumed_proves_nothing() {
    let line = improved(&project(""), "c.toml");
    assert_eq!(
        (&line("deep")["status"], &line("deep")["improve"]["finding"]),
        (&json!("survived"), &json!("no-change"))
    );
}

#[test]
fn a_mutant_that_a_table_tells_apart_is_not_equivalent_for_a_narrower_domain() {
    let project = project("inputs.u = { range = [0, 1] }");
    project.write("c.toml", &format!("criterion = 'requirement'\n{}", project.read("c.toml")));
    project.write("tests.csv", "time,u\n0,-9\n");
    assert_eq!(improved(&project, "c.toml")("deep")["status"], "survived");
}

#[test]
fn the_search_follows_the_criterion() {
    let project = project("inputs.u = { range = [0, 2] }");
    project.write("c.toml", &format!("criterion = 'requirement'\n{}", project.read("c.toml")));
    project.write(
        "list.json",
        r#"{"name": "steep", "path": "K", "parameter": "Gain", "value": "2.51"}
        {"name": "flat", "path": "K", "parameter": "Gain", "value": "1"}"#,
    );
    project.write("tests.csv", "time,u\n0,1\n");
    let line = improved(&project, "c.toml");
    assert_eq!(line("steep")["killed_by"]["requirement"], json!(["improved-1"]));
    assert_eq!(
        (&line("flat")["status"], &line("flat")["improve"]["finding"]),
        (&json!("survived"), &json!("unnoticed"))
    );
}

#[test]
fn what_is_left_is_explained_at_its_block() {
    let project = project("");
    let dormant = r#"Block { BlockType SubSystem; Name "Spare"; System { Name "Spare"
        Block { BlockType Inport; Name "in" }
        Block { BlockType EnablePort; Name "Enable" }
        Block { BlockType Gain; Name "G"; Gain "7" }
        Block { BlockType Outport; Name "out" }
        Line { SrcBlock "in"; SrcPort 1; DstBlock "G"; DstPort 1 }
        Line { SrcBlock "G"; SrcPort 1; DstBlock "out"; DstPort 1 } } }
    Block { BlockType Outport; Name "z"; Port "2" }
    Line { SrcBlock "u"; SrcPort 1; Branch { DstBlock "Spare"; DstPort 1 }; Branch { DstBlock "Spare"; DstPort enable } }
    Line { SrcBlock "Spare"; SrcPort 1; DstBlock "z"; DstPort 1 }
    Block { BlockType Inport; Name "u" }"#;
    project.write_model("m.mdl", &MODEL.replace(r#"Block { BlockType Inport; Name "u" }"#, dormant));
    project.write(
        "list.json",
        &format!(r#"{LIST}{{"name": "spare", "path": "Spare/G", "parameter": "Gain", "value": "8"}}"#),
    );
    project.write("tests.csv", "time,u\n0,-6\n1,-7\n");
    let line = improved(&project, "c.toml");
    assert_eq!(line("spare")["improve"], json!({"finding": "never-executed", "block": "Spare/G"}));
    assert_eq!(line("triple")["improve"], json!({"finding": "masked", "block": "Limit"}));
    assert_eq!(line("wide")["improve"], json!({"finding": "no-change"}));
}

#[test]
fn a_shortest_test_obeys_the_assertions_to_the_end_of_the_run() {
    let project = Project::new();
    let program = "node top(a: bool) returns (y: bool); var n: int;
        let assert true -> not (a and pre a); n = (0 fby n) + (if a then 1 else 0); y = n >= 3 or (a and (false fby a)); tel";
    project.write("p.lus", program);
    project.write("t.csv", "time,a\n0,0\n");
    let generator = "generators = ['lustre']\ngenerator.lustre.replacements = { r = ['>=', '>'], l = ['or', 'xor'] }";
    project.write("l.toml", &format!("{generator}\n[[models]]\npath = 'p.lus'\ntests = 't.csv'\nstop_time = 9"));
    let line = improved(&project, "l.toml");
    assert_eq!(line("lustre-1")["improve"], json!({"finding": "shortest-test", "test": "improved-1", "steps": 5}));
    assert_eq!(line("lustre-2")["status"], "equivalent");
    assert!(!project.read("out/summary.json").contains("the original fails"));
}

#[test]
fn it_works_from_any_folder_and_gives_the_same_results_whatever_runs_it() {
    let project = project("inputs.u = { range = [-9, 9] }");
    assert!(project.expect(2, "improve out").1.contains("mutagrid run --out out"));
    let _ = improved(&project, "c.toml");
    project.expect(0, "run c.toml --out other");
    fs::remove_dir_all(project.0.path().join("cache")).unwrap();
    let mut elsewhere = project.command("improve . --engine reference --jobs 1");
    assert!(elsewhere.current_dir(project.0.path().join("other")).output().unwrap().status.success());
    for file in ["mutants.jsonl", "new-tests/m.csv"] {
        assert_eq!(project.read(&format!("out/{file}")), project.read(&format!("other/{file}")));
    }
}
