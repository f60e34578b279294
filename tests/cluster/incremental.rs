//! What a campaign takes over from the coordinator's others, and the gates on a detached run.

use std::fs;

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::models::{SMALL, model};

fn work(lab: &Lab) -> Value {
    let summary: Value = serde_json::from_slice(&fs::read(lab.path("client/remote/summary.json")).unwrap()).unwrap();
    let work = &summary["models"][0]["work"];
    json!([work["prepared"], work["compiled"], work["simulated"]])
}

#[test]
#[ignore = "needs tests/run"]
fn a_campaign_computes_only_what_no_other_has() {
    let lab = Lab::new();
    let _servers = (lab.coordinator(), lab.worker("only", 1));
    let campaign = |name: &str| {
        let text = format!("{}keep_traces = \"first-kill\"\n", SMALL.replacen("small", name, 1));
        fs::write(lab.path("client/small/c.toml"), text).unwrap();
    };
    let run = |options: &str| {
        let id = lab.submit(format!("small/c.toml {options}").trim());
        lab.expect(0, &format!("download {id} --wait --out remote"));
        assert_eq!(lab.results("remote"), lab.run_locally(0, "small/c.toml --no-cache").1);
        (id, work(&lab))
    };
    campaign("monday");
    let (first, work) = run("");
    assert_eq!(work, json!([true, 5, 12]));
    campaign("tuesday");
    assert_eq!(run("").1, json!([false, 0, 0]));
    lab.expect(0, &format!("delete {first}"));
    fs::write(lab.path("client/small/tests/b.csv"), "time,u\n0,9\n").unwrap();
    assert_eq!(run("").1, json!([true, 0, 4]));
    fs::write(
        lab.path("client/small/small.mdl"),
        model("k").replace("Name \"K\"", "Name \"K\"\nPosition [1, 1, 9, 9]"),
    )
    .unwrap();
    assert_eq!(run("").1, json!([true, 0, 0]));
    assert_eq!(run("--no-cache").1, json!([true, 5, 16]));
}

#[test]
#[ignore = "needs tests/run"]
fn the_gates_hold_a_detached_run() {
    let lab = Lab::new();
    let _servers = (lab.coordinator(), lab.worker("only", 1));
    fs::write(lab.path("client/small/tests/b.csv"), "time,u\n0,9\n").unwrap();
    lab.expect(0, "run small/c.toml --out base --fail-under 100");
    lab.expect(0, "run small/c.toml --out remote --baseline base");
    assert!(lab.expect(2, "run small/c.toml --detach --fail-under 90").1.contains("download --wait"));

    fs::remove_file(lab.path("client/small/tests/b.csv")).unwrap();
    fs::write(lab.path("client/small/list.json"), r#"{"path": "K", "parameter": "Gain", "value": "7"}"#).unwrap();
    let id = lab.submit("small/c.toml");
    lab.expect(0, &format!("download {id} --wait --out remote --fail-under 100"));
    let (_, stderr) = lab.expect(3, &format!("download {id} --out remote --baseline base"));
    assert!(stderr.contains("1 mutant that was killed survives"), "{stderr}");
    assert_eq!(lab.results("remote"), lab.run_locally(3, "small/c.toml --baseline base").1);
}

#[test]
#[ignore = "needs tests/run"]
fn survivors_are_resolved_as_on_one_machine() {
    let lab = Lab::new();
    let _servers = (lab.coordinator(), lab.worker("only", 1));
    fs::write(lab.path("client/small/c.toml"), format!("{SMALL}inputs.u = {{ range = [0, 9] }}\n")).unwrap();
    lab.run_locally(0, "small/c.toml");
    let mut locally = lab.command("improve local");
    lab.expect_of(0, locally.env_remove("MUTAGRID_COORDINATOR"));
    lab.expect(0, "run small/c.toml --out remote");
    lab.expect(0, &format!("download {} --wait --out fetched", lab.submit("small/c.toml")));
    for out in ["remote", "fetched"] {
        lab.expect(0, &format!("improve {out}"));
        assert_eq!(lab.results(out), lab.results("local"));
        assert!(lab.path(&format!("client/{out}/new-tests/small.csv")).exists());
    }
}
