//! What a run takes over from earlier ones, and what makes it compute again.

use std::fs;
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::{CAMPAIGN, MODEL, Project};

const TESTS: &str = "test,time,u\nzero,0,0\none,0,1\ntwo,0,2\n";

impl Project {
    fn work(&self, out: &str) -> Value {
        serde_json::from_str::<Value>(&self.read(&format!("{out}/summary.json"))).unwrap()["models"][0]["work"].clone()
    }

    /// Runs into a new folder, checks the results against a run from nothing, and gives the mutants that were compiled
    /// and the pairs that were simulated.
    #[track_caller]
    fn rerun(&self, options: &str) -> [u64; 2] {
        for out in ["again", "fresh"] {
            let _ = fs::remove_dir_all(self.0.path().join(out));
        }
        self.expect(0, format!("run c.toml --out again {options}").trim());
        let mut fresh = self.command(format!("run c.toml --out fresh {options}").trim());
        assert!(
            fresh
                .env("MUTAGRID_CACHE", self.0.path().join("fresh.cache"))
                .arg("--no-cache")
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(self.work("fresh")["reused"], 0);
        for file in ["mutants.jsonl", "fitness.csv", "tests/m.csv"] {
            assert_eq!(self.read(&format!("again/{file}")), self.read(&format!("fresh/{file}")), "{file}");
        }
        assert_eq!(self.traces("again"), self.traces("fresh"));
        ["compiled", "simulated"].map(|key| self.work("again")[key].as_u64().unwrap())
    }

    fn traces(&self, out: &str) -> Vec<(String, String)> {
        let root = self.0.path().join(out).join("traces/m");
        let files =
            walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten().filter(|one| one.path().is_file());
        let named = |path: &std::path::Path| path.strip_prefix(&root).unwrap().display().to_string();
        files.map(|file| (named(file.path()), fs::read_to_string(file.path()).unwrap())).collect()
    }
}

#[test]
fn an_unchanged_campaign_computes_nothing_in_any_folder() {
    let project = Project::new();
    assert_eq!(project.rerun(""), [7, 9]);
    assert_eq!(project.rerun(""), [0, 0]);
    let nothing = json!({"prepared": false, "predicted": 0, "compiled": 0, "simulated": 0, "reused": 9});
    assert_eq!(project.work("again"), nothing);
    project.expect(0, "run c.toml --out again --no-cache");
    assert_eq!((&project.work("again")["prepared"], &project.work("again")["simulated"]), (&json!(true), &json!(9)));
}

#[test]
fn only_a_new_or_changed_test_runs() {
    let project = Project::new();
    project.rerun("");
    project.write("tests.csv", &format!("{TESTS}nine,0,9\n"));
    assert_eq!(project.rerun(""), [0, 3]);
    project.write("tests.csv", "test,time,u\nlast,0,9\ntwo,0,2\ntwin,0,2\nzero,0,0\n");
    assert_eq!(project.rerun(""), [0, 0]);
    project.write("tests.csv", &TESTS.replace("one,0,1\n", "one,0,1\none,2,3\n"));
    assert_eq!(project.rerun(""), [0, 3]);
}

#[test]
fn moving_a_block_reruns_no_mutant() {
    let project = Project::new();
    project.rerun("");
    let moved = MODEL.replace(r#"Name "K";"#, r#"Name "K"; Position [10, 10, 40, 40];"#);
    project.write_model("m.mdl", &moved.replacen("  Solver", "  LastModifiedDate \"today\"\n  Solver", 1));
    assert_eq!(project.rerun(""), [0, 0]);
}

#[test]
fn each_part_of_the_key_makes_it_compute_again() {
    let project = Project::new();
    let library =
        r#"Library { Name "parts"; System { Name "parts"; Block { BlockType Gain; Name "Half"; Gain "k" } } }"#;
    let linked = MODEL
        .replace(
            r#"Block { BlockType Inport"#,
            "Block { BlockType Reference; Name \"L\"; SourceBlock \"parts/Half\" }\nBlock { BlockType Inport",
        )
        .replace(
            r#"DstBlock "y"; DstPort 1 }"#,
            "DstBlock \"L\"; DstPort 1 }\nLine { SrcBlock \"L\"; SrcPort 1; DstBlock \"y\"; DstPort 1 }",
        );
    let mut campaign = format!("{CAMPAIGN}workspace = \"data.m\"\n");
    project.write_model("m.mdl", &linked);
    project.write_model("parts.mdl", library);
    project.write("data.m", "k = 1;");
    project.write("c.toml", &campaign);
    assert_eq!(project.rerun(""), [7, 9]);

    project.write("data.m", "k = 0.5;");
    assert_eq!(project.rerun(""), [7, 9], "data");
    project.write_model("parts.mdl", &library.replace("\"k\"", "\"3*k\""));
    assert_eq!(project.rerun(""), [7, 9], "library");
    project.write_model("m.mdl", &linked.replace("\"-10\"", "\"1\""));
    assert_eq!(project.rerun(""), [7, 9], "model");
    project.write_model("whole.mdl", &MODEL.replace(r#"Gain "2""#, r#"Gain "-3""#));
    assert_eq!(project.rerun(""), [1, 3], "mutant");
    for (old, new, expected) in [
        ("y <= 5", "y <= 4", [7, 9]),
        ("step = 1", "step = 0.5", [7, 9]),
        ("stop_time = 3", "stop_time = 4", [7, 9]),
        ("[[models]]", "tolerance = { absolute = 2 }\n[[models]]", [0, 9]),
        ("absolute = 2", "absolute = 2, relative = 0.1", [0, 9]),
        ("[[models]]", "observe = [\"y\", \"K\"]\n[[models]]", [7, 9]),
    ] {
        campaign = campaign.replace(old, new);
        project.write("c.toml", &campaign);
        assert_eq!(project.rerun(""), expected, "{new}");
    }
    assert_eq!(project.rerun("--seed 2"), [7, 0], "the seed, of which this model makes nothing");
    assert_eq!(project.rerun("--engine reference"), [0, 9]);
    assert_eq!(project.rerun(""), [0, 0]);

    let other = project.0.path().join("other-build");
    fs::copy(env!("CARGO_BIN_EXE_mutagrid"), &other).unwrap();
    fs::File::options().append(true).open(&other).unwrap().write_all(b"another").unwrap();
    // The shell copies it once more: a file that this process has had open for writing may be busy in another test's child.
    let mut run = Command::new("sh");
    run.args(["-c", "cp other-build build && ./build run c.toml --out again"]).current_dir(project.0.path());
    assert!(run.env("MUTAGRID_CACHE", "cache").env_remove("MUTAGRID_COORDINATOR").output().unwrap().status.success());
    assert_eq!((&project.work("again")["simulated"], &project.work("again")["prepared"]), (&json!(9), &json!(true)));
}

#[test]
fn kept_traces_follow_the_first_kill_through_changes_of_the_suite() {
    let project = Project::new();
    let of_mutants = || {
        Vec::from_iter(
            project
                .traces("again")
                .into_iter()
                .filter_map(|(path, text)| Some((path.strip_prefix("mutants/")?[13..].to_owned(), text))),
        )
    };
    project.rerun("");
    assert_eq!(of_mutants(), []);
    project.write("c.toml", &format!("{CAMPAIGN}keep_traces = \"first-kill\"\n"));
    project.rerun("");
    assert!(of_mutants().contains(&("one.csv".into(), "time,y\n0,3\n1,3\n2,3\n3,3\n".into())), "{:?}", of_mutants());
    assert_eq!(of_mutants().len(), 2);
    project.write("tests.csv", &TESTS.replace("one,0,1\n", ""));
    assert_eq!(project.rerun(""), [0, 2]);
    assert!(of_mutants().iter().all(|(name, _)| name == "two.csv"));
    project.write("c.toml", &format!("{CAMPAIGN}keep_traces = \"all\"\n"));
    project.rerun("");
    assert_eq!(of_mutants().len(), 6);
}

#[test]
fn a_cache_that_cannot_be_written_stops_nothing() {
    let project = Project::new();
    project.write("cache", "a file in its place");
    assert!(project.expect(0, "run c.toml").1.contains("cannot keep results for later runs"));
    assert_eq!(project.read("mutagrid.out/mutants.jsonl").lines().count(), 7);
}

#[test]
fn a_run_that_came_to_no_verdict_is_repeated_only_for_other_tests() {
    let project = Project::new();
    project.write("p.lus", "node n(x: int) returns (y: int); let y = 1 -> pre y + x; tel");
    let generator = "generators = ['lustre']\ngenerator.lustre.replacements.a = ['+', '*']";
    project.write("c.toml", &format!("{generator}\n[[models]]\npath = 'p.lus'\nname = 'm'\ntests = 'x.csv'"));
    let status = || crate::json_lines(&project.read("again/mutants.jsonl"))[0]["status"].clone();
    project.write("x.csv", "test,time,x\none,0,1\ntwo,0,2\n");
    assert_eq!((project.rerun(""), status()), ([1, 2], json!("unjudged")));
    assert_eq!((project.rerun(""), status()), ([0, 0], json!("unjudged")));
    project.write("x.csv", "test,time,x\none,0,1\n");
    assert_eq!((project.rerun(""), status()), ([0, 1], json!("killed")));
}
