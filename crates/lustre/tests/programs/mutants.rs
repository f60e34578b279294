//! What the generators propose.

use std::collections::BTreeSet;

use mutagrid_formalism::{Edit, LustreOptions, Mutation, Settings, Target};

use crate::{read, run};

const PROGRAM: &str = "include \"mutagrid/temporal.lus\"
    node double(x: int) returns (y: int); let y = x+x; tel
    node half(x: int) returns (y: int); let y = x div 2; tel
    node watch(x: int) returns (ok: bool); let ok = x >= 0; tel
    node top(a, b: bool; x: int; r: real) returns (p: bool; y: int; s: real);
    var sane, ok: bool;
    let
      p = a or b and not edge(a);
      y = 0 -> double(x)*-pre x;
      s = r*2.5;
      sane = x < 9;
      assert sane;
      ok = watch(y);
      --%PROPERTY ok;
      check \"small\" y < 100;
    tel";

fn rewrites(options: &LustreOptions) -> Vec<Mutation> {
    read(PROGRAM).rewrites(&Settings::default(), options).unwrap()
}

fn locations(options: LustreOptions) -> Vec<String> {
    BTreeSet::from_iter(rewrites(&options).into_iter().map(|mutation| mutation.location)).into_iter().collect()
}

#[test]
fn each_operator_changes_one_node_of_the_tree() {
    let all = rewrites(&LustreOptions::default());
    for (operator, new) in [
        ("variable-change", "a or a and not edge(a)"),
        ("arithmetic-replacement", "x * x"),
        ("arithmetic-replacement", "r/2.5"),
        ("logical-replacement", "a and (b and not edge(a))"),
        ("logical-replacement", "a or (b xor not edge(a))"),
        ("relational-replacement", "x <= 9"),
        ("unary-insertion", "a or b and not edge(not a)"),
        ("unary-insertion", "(pre r)*2.5"),
        ("unary-replacement", "a or b and pre edge(a)"),
        ("temporal-replacement", "a -> b and not edge(a)"),
        ("temporal-replacement", "0 fby (double(x)*-pre x)"),
        ("temporal-replacement", "a or b and not xedge(a)"),
        ("subprogram-replacement", "0 -> half(x)*-pre x"),
    ] {
        assert!(all.iter().any(|one| one.operator == operator && one.new == new), "{operator}: {new}");
    }
}

#[test]
fn every_proposal_is_a_valid_program_with_an_identity_of_its_own() {
    let (model, rewrites) = (read(PROGRAM), rewrites(&LustreOptions::default()));
    assert_eq!(BTreeSet::from_iter(rewrites.iter().map(|one| &one.identity)).len(), rewrites.len());
    let mut edits = Vec::from_iter(rewrites.into_iter().map(|mutation| mutation.edit));
    let by_rule = edits.len();
    for text in model.property_texts() {
        for property in &text.properties {
            assert!(property.slot.candidates.iter().any(|word| *word == text.text[property.slot.span.clone()]));
            edits.extend(property.slot.candidates.iter().map(|word| property.edit(word)));
        }
    }
    assert!(by_rule > 50 && edits.len() > by_rule + 50);
    for edit in edits {
        let problems = model.apply(&edit).unwrap().compile(&Settings::default()).err().unwrap_or_default();
        assert!(
            problems.iter().all(|problem| problem.message.contains("its own present value")),
            "{edit:?}: {problems:?}"
        );
    }
}

#[test]
fn the_specification_and_the_library_are_left_alone() {
    let all = ["double/y", "top/assert 1", "top/p", "top/s", "top/sane", "top/y"];
    assert_eq!(locations(LustreOptions::default()), all);
    assert_eq!(locations(LustreOptions { assertions_only: true, ..Default::default() }), ["top/assert 1", "top/sane"]);
    assert_eq!(locations(LustreOptions { nodes: vec!["watch".into()], ..Default::default() }), ["watch/ok"]);
    for name in ["half", "edge", "nowhere"] {
        let options = LustreOptions { nodes: vec![name.into()], ..Default::default() };
        assert!(read(PROGRAM).rewrites(&Settings::default(), &options).unwrap_err()[0].message.contains(name));
    }
    let requirements = read(PROGRAM).requirements(&Settings::default());
    assert_eq!(Vec::from_iter(requirements.iter().map(|(name, _)| &**name)), ["ok", "small"]);
}

#[test]
fn a_table_replaces_words_in_the_text() {
    let table = |words: &[&str]| {
        let replacements = vec![("own".into(), words.iter().map(|&word| word.into()).collect())];
        read(PROGRAM).rewrites(&Settings::default(), &LustreOptions { replacements, ..Default::default() })
    };
    let new = Vec::from_iter(table(&["+", "mod"]).unwrap().into_iter().map(|one| (one.operator, one.new)));
    assert_eq!(new, [("own".into(), "x mod x".into())]);
    assert_eq!(table(&["*", "-"]).unwrap()[0].new, "0 -> double(x)- -pre x");
    assert!(table(&["sane", "sanee"]).unwrap_err()[0].message.contains("did you mean `sane`?"));
    assert!(table(&["a", "a or b"]).unwrap_err()[0].message.contains("not one word"));
}

#[test]
fn an_edit_stays_within_its_equation_and_its_identity_ignores_layout() {
    let model = read("node n() returns (y, z: int); let y = 1; z = 2; tel");
    let edit = |label: &str| Edit::Label { block: Target::Path("n".into()), element: "y".into(), label: label.into() };
    assert_eq!(run(&*model.apply(&edit("3 -- why")).unwrap(), &[&[]]).unwrap(), "3 | 2");
    assert!(model.apply(&edit("3; assert false")).is_err());
    assert_eq!(
        model.describe(&edit("1+z")).unwrap().identity,
        model.describe(&edit("1 + (* so *) z")).unwrap().identity
    );
}
