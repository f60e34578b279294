use mutagrid_formalism::{Edit, Fault, FaultKind, Mutation, Target};

use super::*;
use crate::requirement::{Named, Texts};
use crate::{ByCriterion, Criterion, Kills, Reading, Requirements};

fn mutation() -> Mutation {
    let fault = Fault {
        kind: FaultKind::Offset,
        start: 0.1,
        duration: 2.0,
        size: 0.1 + 0.2,
        value: None,
        seed: None,
        step: None,
    };
    let edit = Edit::Fault { block: Target::Sid("4".into()), port: "1".into(), fault };
    let [identity, operator, location, old, new] = ["abc", "offset", "A/B", "u", "u + 0.3"].map(String::from);
    Mutation { identity, operator, location, old, new, edit }
}

fn text<T: serde::Serialize>(lines: &[T]) -> String {
    let mut bytes = Vec::new();
    write_json_lines(&mut bytes, lines).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_result_line_has_its_fields_in_order() {
    let mutant = Mutant::new("m", "fim", "m_1".into(), &mutation());
    let killed_by = ByCriterion { output: vec![0, 1], fitness: vec![1], requirement: vec![] };
    let (kills, tests) = (Kills { killed_by, errored: vec![0] }, ["1".into(), "7".into()]);
    let line = MutantResult::judged(mutant.clone(), &kills, &tests, Criterion::Output);
    // The id begins the SHA-256 of "abc".
    let expected = concat!(
        r#"{"model":"m","id":"ba7816bf8f01","name":"m_1","generator":"fim","operator":"offset","location":"A/B","#,
        r#""old":"u","new":"u + 0.3","status":"killed","#,
        r#""killed_by":{"output":["1","7"],"fitness":["7"],"requirement":[]},"errored":["1"]}"#,
        "\n"
    );
    assert_eq!(text(&[&line]), expected);
    assert_eq!(serde_json::from_str::<MutantResult>(expected).unwrap(), line);
    assert_eq!(MutantResult::judged(mutant.clone(), &kills, &tests, Criterion::Requirement).status, Status::Survived);
    let invalid = text(&[MutantResult::set_aside(mutant, Status::Invalid, "type conflict".into())]);
    assert!(invalid.ends_with("\"errored\":[],\"reason\":\"type conflict\"}\n"), "{invalid}");
}

#[test]
fn a_list_takes_three_forms_of_entry_as_an_array_or_as_lines() {
    let mutant = Mutant::new("m", "fim", "m_1".into(), &mutation());
    let listed = text(&[MutantListing { mutant, edit: Some(mutation().edit), ..MutantListing::default() }]);
    let entries = [
        r#"{"name": "a", "sid": 12, "parameter": "Gain", "value": 0.5}"#,
        r#"{"path": "A/B", "parameter": "Gain", "value": "k"}"#,
        r#"{"name": "c", "file": "c.slx"}"#,
        &listed,
    ];
    let list = parse_mutant_list("l.json", format!("\u{feff}{}", entries.join("\r\n")).as_bytes()).unwrap();
    assert_eq!(parse_mutant_list("l.json", format!("[{}]", entries.join(",")).as_bytes()).unwrap(), list);
    let gain =
        |block, value: &str| Change::Edit(Edit::Parameter { block, parameter: "Gain".into(), value: value.into() });
    let expected = [
        ("a", gain(Target::Sid("12".into()), "0.5")),
        ("entry-2", gain(Target::Path("A/B".into()), "k")),
        ("c", Change::File("c.slx".into())),
        ("m_1", Change::Edit(mutation().edit)),
    ];
    assert_eq!(list.iter().map(|entry| (entry.name.as_str(), entry.change.clone())).collect::<Vec<_>>(), expected);
}

#[test]
fn a_wrong_entry_is_named_by_its_number() {
    for (entry, expected) in [
        (r#"{"sid": 1, "paramter": "Gain", "value": 2}"#, "entry 2: unknown key `paramter`; did you mean `parameter`?"),
        (r#"{"sid": 1, "parameter": "Gain"}"#, "entry 2: `value` is missing"),
        (r#"{"sid": 1, "path": "A", "parameter": "Gain", "value": 2}"#, "entry 2: both `sid` and `path`"),
        (r#"{"sid": 1, "parameter": "Gain", "value": [1]}"#, "entry 2: `value` cannot be [1]"),
        (r#"{"id": "1", "generator": "lm", "status": "killed"}"#, "entry 2: `edit` is missing"),
        ("7", "entry 2: this is not an object"),
        ("{\"sid\": ", "l.json:2: this is not valid JSON"),
    ] {
        let error = parse_mutant_list("l.json", format!("{{\"file\": \"a\"}}\n{entry}").as_bytes()).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn names_stay_text_in_fitness_csv() {
    let requirements = ["=cmd", "a,b"].map(|name| Named { name: name.into(), text: "true".into() }).into();
    let requirements = Requirements::try_from(Texts { definitions: Vec::new(), requirements }).unwrap();
    let readings = [Reading { fitness: -0.25, holds: false }, Reading { fitness: f64::INFINITY, holds: true }];
    let mut bytes = Vec::new();
    let mut writer = FitnessWriter::new(&mut bytes).unwrap();
    writer.write("@m", &["-1".into()], &requirements, [(None, &vec![readings.to_vec()])].into_iter()).unwrap();
    writer.finish().unwrap();
    let expected = "model,generator,id,mutant,test,requirement,fitness,holds\n\
        '@m,,,original,'-1,'=cmd,-0.25,0\n'@m,,,original,'-1,\"a,b\",Inf,1\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), expected);
}
