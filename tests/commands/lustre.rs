//! Lustre programs through every command.

use std::fs;

use serde_json::Value;

use crate::{Project, json_lines};

const PROGRAM: &str = r#"include "lib/sum.lus"
node top(on, rare: bool; x: int) returns (y: int);
let
  assert on => x > 0;
  y = sum(if on then x else 0);
  check "positive" y >= 0;
tel
"#;

fn project() -> Project {
    let project = Project::new();
    fs::create_dir(project.0.path().join("lib")).unwrap();
    project.write("lib/sum.lus", "node sum(x: int) returns (s: int); let s = x + (0 fby s); tel");
    project.write("p.lus", PROGRAM);
    project
}

fn campaign(project: &Project, top: &str, entry: &str) {
    project.write("l.toml", &format!("generators = ['fim', 'lustre']\n{top}\n[[models]]\npath = 'p.lus'\n{entry}"));
}

#[test]
fn a_program_is_checked_simulated_and_given_a_campaign() {
    let project = project();
    assert!(project.expect(0, "check p.lus").0.contains("runs (4 statements)"));
    project.write("x.csv", "time,x\n0,2\n2,3\n");
    assert_eq!(project.expect(0, "simulate p.lus --node sum --inputs x.csv").0, "time,s\n0,2\n1,4\n2,7\n");
    assert!(project.expect(2, "simulate m.mdl --node sum").1.contains("is for Lustre"));
    let checked = ["check .", "check lib"].map(|command| project.expect(0, command).0.contains(".lus"));
    assert_eq!(checked, [false, true]);
    project.expect(0, "init p.lus m.mdl --out new.toml");
    let listed = json_lines(&project.expect(0, "mutants new.toml --generator fim --generator lustre --json").0);
    assert!(["m", "p"].iter().all(|model| listed.iter().any(|line| line["model"] == *model)));
    assert!(listed.iter().all(|line| (line["model"] == "p") == (line["generator"] == "lustre")));
}

#[test]
fn properties_are_requirements_and_exported_mutants_get_the_same_verdicts() {
    let project = project();
    campaign(&project, "criterion = 'requirement'", "stop_time = 9");
    project.expect(0, "run l.toml --out judged");
    let judged = json_lines(&project.read("judged/mutants.jsonl"));
    let of = |new: &str| judged.iter().find(|line| line["new"] == new).unwrap();
    assert_eq!((&of("x - (0 fby s)")["location"], &of("x - (0 fby s)")["status"]), (&"sum/s".into(), &"killed".into()));
    assert_eq!(of("x * (0 fby s)")["status"], "survived");
    assert_ne!(of("x * (0 fby s)")["killed_by"]["output"], Value::Array(Vec::new()));
    assert!(project.read("judged/fitness.csv").contains("positive"));

    project.expect(0, "mutants l.toml --export files");
    campaign(&project, "criterion = 'requirement'", "stop_time = 9\nmutants = 'files/index.jsonl'");
    project.expect(0, "run l.toml --generator list --out again");
    let verdicts =
        |lines: &[Value]| Vec::from_iter(lines.iter().map(|line| format!("{} {}", line["status"], line["killed_by"])));
    assert_eq!(verdicts(&json_lines(&project.read("again/mutants.jsonl"))), verdicts(&judged));

    campaign(&project, "criterion = 'requirement'", "node = 'sum'");
    assert!(project.expect(2, "run l.toml --out none").1.contains("needs requirements"));
}

#[test]
fn generated_tests_obey_assertions_assumptions_and_probabilities() {
    let project = project();
    let chances = "probabilities.rare = [{ when = 'pre rare', probability = 0 }, { probability = 0.25 }]";
    campaign(&project, "", &format!("max_mutants = 1\nassume = ['x <> pre x', 'pre x <> 3']\n{chances}"));
    project.expect(0, "run l.toml --out out");
    let table = project.read("out/tests/p.csv");
    let rows: Vec<(String, f64, f64, f64, f64)> =
        csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 20 * 100);
    assert!(rows.iter().all(|&(_, _, on, _, x)| on == 0.0 || x > 0.0) && rows.iter().any(|row| row.2 == 1.0));
    for pair in rows.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        assert!(pair[0].4 != pair[1].4 && pair[0].4 != 3.0 && pair[0].3 + pair[1].3 < 2.0, "{pair:?}");
    }
    // A quarter of the steps that do not follow a true one.
    let share = rows.iter().map(|row| row.3).sum::<f64>() / rows.len() as f64;
    assert!((share - 0.2).abs() < 0.03, "{share}");

    for (entry, words) in [
        ("assume = 'x > 10'", "step 0 and obeys the assumption `x > 10`"),
        ("assume = 'onn'", "l.toml:5: assume:1:1"),
        ("probabilities.x = 0.5", "no such Boolean input"),
        ("[[models]]\npath = 'm.mdl'\nnode = 'top'", "is for Lustre programs"),
    ] {
        campaign(&project, "", entry);
        let (_, errors) = project.expect(2, "run l.toml --out refused");
        assert!(errors.contains(words), "{errors}");
    }
}

#[test]
fn the_example_meets_its_properties() {
    let project = Project::new();
    project.write("crossing.lus", include_str!("../../examples/lustre/crossing.lus"));
    project.write("l.toml", include_str!("../../examples/lustre/campaign.toml"));
    project.expect(0, "run l.toml --generator lustre --out out");
    let summary: Value = serde_json::from_str(&project.read("out/summary.json")).unwrap();
    let model = &summary["models"][0];
    assert!(!model["warnings"].to_string().contains("the original"), "{model}");
    assert!(model["scores"]["requirement"]["killed"].as_u64() > Some(0), "{model}");
}
