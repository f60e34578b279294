//! What is refused, where, and why.

use mutagrid_formalism::{Code, Diagnostic, Settings};

use crate::{read, read_with};

fn problems(text: &str) -> Vec<Diagnostic> {
    read_with(text.as_bytes(), &[]).and_then(|model| model.compile(&Settings::default())).err().unwrap_or_default()
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    for (body, column, code, words) in [
        ("y = x +;", 8, Code::UnreadableFile, "where an expression should be"),
        ("y = x + 1.0;", 9, Code::TypeConflict, "`real` where `int` is needed"),
        ("y = if x then 1 else 2;", 8, Code::TypeConflict, "`int` where `bool`"),
        ("y = levle;", 5, Code::UndefinedVariable, "did you mean `level`?"),
        ("y = (x, x);", 5, Code::DimensionConflict, "is 2 where it must be 1"),
        ("y = [1, 2][2];", 12, Code::DimensionConflict, "from 0 to 1"),
        ("y = 1; y = 2;", 8, Code::InvalidStructure, "defined twice"),
        ("y = 1; x = 2;", 8, Code::InvalidStructure, "an input"),
        ("y = if c then 0 else y;", 1, Code::InvalidStructure, "`y` depends on its own present value"),
        ("y = n(c, c, x, x);", 5, Code::InvalidStructure, "calls itself"),
        ("y = x when c;", 5, Code::SampleTimeConflict, "another clock"),
        ("y = current(x when c + x when d);", 24, Code::SampleTimeConflict, "another clock"),
        ("y = current(x);", 12, Code::SampleTimeConflict, "not sampled"),
        ("y = merge c (true -> 1);", 11, Code::TypeConflict, "each value of `c` once"),
        ("y = -1 fby x;", 5, Code::UnsupportedFeature, "two ways"),
        ("y = 9007199254740993;", 5, Code::UnsupportedFeature, "2^52"),
        ("y = x; assert once_since(c, d);", 15, Code::UndefinedVariable, "include \"mutagrid/temporal.lus\""),
    ] {
        let found = problems(&format!("node n(c, d: bool; x, level: int) returns (y: int); let\r\n{body} tel"));
        let [problem] = &found[..] else { panic!("{body}: {found:?}") };
        assert_eq!((&*problem.location, problem.code), (&*format!("m.lus:2:{column}"), code), "{body}: {problem}");
        assert!(problem.message.contains(words), "{body}: {problem}");
    }
}

#[test]
fn all_problems_are_listed_even_in_nodes_that_do_not_run() {
    let found = problems(
        "function idle(x: int) returns (y: int); let y = pre x; tel
         node n() returns (a, b: int); let a = true; tel",
    );
    assert_eq!(Vec::from_iter(found.iter().map(|one| &*one.location)), ["m.lus:1:49", "m.lus:2:31", "m.lus:2:48"]);
}

#[test]
fn causality_is_judged_through_calls() {
    let with = |body: &str| {
        problems(&format!(
            "node f(x: int) returns (o: int); let o = {body}; tel node n() returns (y: int); let y = f(y); tel"
        ))
    };
    assert_eq!(with("0 -> pre x"), []);
    assert!(with("0 -> x")[0].message.contains("depends on its own present value (through `o`)"));
}

#[test]
fn an_unguarded_pre_is_a_warning() {
    let model = read("node n(x: int) returns (y: int); let y = 0 -> pre x + pre pre x; tel");
    let warnings = model.compile(&Settings::default()).unwrap().warnings;
    assert_eq!(Vec::from_iter(warnings.iter().map(|one| &*one.location)), ["m.lus:1:59"]);
}

#[test]
fn other_dialects_are_refused_by_name() {
    for (text, name) in [
        ("node n() returns (); (*@contract assume true; *) let tel", "contracts (Kind 2)"),
        ("node n(x: uint8) returns (); let tel", "machine numbers"),
        ("node n(a: int^2) returns (y: int); let y = red<<+; 2>>(0, a); tel", "static arguments"),
        ("package p provides node n() returns (); body end", "packages"),
        ("node n() returns (y: int); let automaton initially A end tel", "automata"),
        ("function f(x: int) returns (y: int); node n() returns (); let tel", "without a body"),
    ] {
        let found = problems(text);
        assert!(found[0].code == Code::UnsupportedFeature && found[0].message.contains(name), "{found:?}");
    }
}

#[test]
fn a_program_past_a_limit_is_refused() {
    let node = |body: String| format!("node n(x: int) returns (y: int); let y = {body}; tel\n");
    let chain = |count: usize, body: &str| {
        let link =
            |at: usize| node(body.replace('f', &format!("n{}", at + 1))).replace("node n", &format!("node n{at}"));
        node("x".into()).replace("node n", &format!("node n{count}")) + &String::from_iter((0..count).rev().map(link))
    };
    let cases = [
        (node("(".repeat(100_000)), "levels of brackets"),
        (node("x + ".repeat(100_000) + "x"), "levels of brackets"),
        (node("(x^60000^60000)[0][0]".into()), "over 65536 scalars"),
        (chain(40, "f(f(x))"), "too large"),
        (chain(3000, "f(x)"), "over 4000 deep"),
        (format!("const a = b; b = a; {}", node("a".into())), "defined by itself"),
        (format!("type t = t^2; {}", node("t {}".into())), "defined by itself"),
    ];
    let check = move || {
        for (text, words) in cases {
            let found = problems(&text);
            assert!(found.iter().any(|problem| problem.message.contains(words)), "{words}: {found:?}");
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}
