//! What each construct computes.

use mutagrid_formalism::Settings;

use crate::{read, read_with, run};

/// `c` and `x`.
const ROWS: [&[f64]; 5] = [&[0.0, 1.0], &[1.0, 2.0], &[0.0, 3.0], &[1.0, 4.0], &[1.0, 5.0]];
const DECLARATIONS: &str = "
    const N = M + 1; M = 2;
    type point = struct { a: int; b: int = 7 }; colour = enum { Red, Green, Blue };
    node count() returns (n: int) let n = 0 -> pre n + 1 tel
    node sum(x: int) returns (s: int); let s = x + (0 fby s); tel;
    node pick(c: bool; x: int when c) returns (y: int); let y = merge c (true -> x) (false -> -1); tel.
    function swap(a, b: int) returns (c, d: int); let (c, d) = (b, a); tel";

fn of(outputs: &str, body: &str) -> Result<String, mutagrid_engine::Failure> {
    run(&*read(&format!("{DECLARATIONS} node top(c: bool; x: int) returns ({outputs}); let {body} tel")), &ROWS)
}

#[test]
fn expressions() {
    for (expression, expected) in [
        ("1 + x * 2 - N", "0 2 4 6 8"),
        ("0 -> pre x", "0 1 2 3 4"),
        ("9 fby 8 fby x", "9 8 1 2 3"),
        ("0 fby y + 1", "1 2 3 4 5"),
        ("if c then x else 0 -> 7", "0 2 7 4 5"),
        ("(x - 4) div 2", "-2 -1 -1 0 0"),
        ("(x - 4) div -2", "2 1 1 0 0"),
        ("(x - 4) mod -2", "1 0 1 0 1"),
        ("(x - 4) / 2", "-1 -1 0 0 0"),
        ("int(real(x) / -2.0)", "0 -1 -1 -2 -2"),
        ("floor(real(x) / -2.0)", "-1 -1 -2 -2 -3"),
        ("if #(c, x > 3, x = 3) then 1 else 0", "1 1 1 0 0"),
        ("if c => x > 2 => false then 1 else 0", "1 1 1 0 0"),
        ("if c xor x > 3 and x < 5 then 1 else 0", "0 1 0 0 1"),
        ("if (x, 2) = swap(2, 3) then 1 else 0", "0 0 1 0 0"),
        ("sum(x) + sum(1)", "2 5 9 14 20"),
        ("[5, 6, 7][x mod N]", "6 7 5 6 7"),
        ("([x] | 0^2)[0..1][1 := 9][x mod 2]", "9 2 9 4 9"),
        ("point { a = x }.b + (point { b = 1; a = 2 }{a := x}).a", "8 9 10 11 12"),
        ("if (if c then Red else Blue) <> Blue then 1 else 0", "0 1 0 1 1"),
    ] {
        assert_eq!(of("y: int", &format!("y = {expression};")).unwrap(), expected, "{expression}");
    }
}

#[test]
fn memories_advance_only_on_their_clock() {
    for (expression, expected) in [
        ("0 -> current(x when c)", "0 2 2 4 5"),
        ("0 -> current(sum(x when c))", "0 2 2 6 11"),
        ("0 -> current(sum(x) when c)", "0 3 3 10 15"),
        ("0 -> current(7 -> pre (x when c))", "0 7 7 2 4"),
        ("merge c (true -> count()) (false -> 10 + count())", "10 0 11 1 2"),
        ("merge c (false => (0 fby y) whenot c) (true => x when c)", "0 2 2 4 5"),
        ("pick(c, x when c)", "-1 2 -1 4 5"),
        ("condact(c, sum(x), -1)", "-1 2 2 6 11"),
    ] {
        assert_eq!(of("y: int", &format!("y = {expression};")).unwrap(), expected, "{expression}");
    }
    assert_eq!(of("y: int when c", "y = 0 fby (x when c);").unwrap(), "NaN 0 NaN 2 4");
    let nested = "d = x when c <> 4; y = count();";
    assert_eq!(of("d: bool when c; y: int when d", nested).unwrap(), "NaN 1 NaN 0 1 | NaN 0 NaN NaN 1");
    let merged = "k = if c then Green else Blue; y = merge k (Red -> 0) (Green -> x when Green(k)) (Blue -> count());";
    assert_eq!(of("k: colour; y: int", merged).unwrap(), "2 1 2 1 1 | 0 2 1 4 5");
}

#[test]
fn parts_of_a_variable_have_their_own_equations_and_columns() {
    let text = "type p = { on: bool }; node n(time: int) returns (a: int^1+1; r: p[1]);
        let a[1] = a[0] + 1; a[0] = time; r[0].on = true; tel";
    assert_eq!(run(&*read(text), &[&[4.0]]).unwrap(), "4 | 5 | 1");
    let observe = ["a[1]", "r", "time"].map(String::from).into();
    let program = read(text).compile(&Settings { observe, ..Settings::default() }).unwrap().program;
    assert_eq!(Vec::from_iter(program.observed().map(|column| &*column.name)), ["a[1]", "r[0].on", "time~2"]);
}

#[test]
fn an_undefined_value_is_an_error_only_where_it_is_observed() {
    for (expression, expected) in [
        ("if x > 1 then pre x else 0", "0 1 2 3 4"),
        ("if c and pre c then 1 else 0", "0 0 0 0 1"),
        ("if x = 3 then 0 else 6 div (x - 3)", "-3 -6 0 6 3"),
        ("if x < 3 then [7, 8, 9][x] else 0", "8 9 0 0 0"),
        ("if c then 0 else if x > 9 then x * 4503599627370496 else 1", "1 0 1 0 0"),
    ] {
        assert_eq!(of("y: int", &format!("y = {expression};")).unwrap(), expected, "{expression}");
    }
    for (expression, time, cause) in [
        ("pre x", 0.0, "`y` is nil"),
        ("0 -> pre pre x", 1.0, "`y` is nil"),
        ("current(x when c)", 0.0, "`y` is nil"),
        ("0 -> current(pre (x when c))", 1.0, "`y` is nil"),
        ("if not c and pre c then 1 else 0", 0.0, "`y` is nil"),
        ("0 fby (6 div (x - 3))", 3.0, "division by zero"),
        ("[7, 8, 9][x]", 2.0, "outside its array"),
        ("x; assert x < 4", 3.0, "the assertion `top/assert 1` does not hold"),
    ] {
        let failure = of("y: int", &format!("y = {expression};")).unwrap_err();
        assert!(failure.time == time && failure.message.contains(cause), "{expression}: {failure:?}");
        assert!(!failure.is_inconclusive(), "{expression}");
    }
    assert_eq!(of("y: int", "y = x; assert x > pre x; assert (x <> 3) when c;").unwrap(), "1 2 3 4 5");
}

#[test]
fn a_number_that_cannot_be_held_gives_no_verdict() {
    let failure = of("y: bool", "y = (x * 1500000000000000 + 1) mod 2 = 1;").unwrap_err();
    assert!(failure.is_inconclusive() && failure.time == 3.0 && failure.message.contains("2^52"), "{failure:?}");
    let model = read("node n(c: bool; x: int) returns (y: int); let y = x; tel");
    for row in [[2.0, 0.0], [0.0, 0.5], [0.0, 1e16], [0.0, f64::NAN]] {
        assert!(run(&*model, &[&row]).unwrap_err().is_inconclusive(), "{row:?}");
    }
}

#[test]
fn the_main_node_is_the_one_marked_or_called_main_or_last() {
    let node = |name: &str, body: &str| format!("node {name}() returns (y: int); let {body} tel\n");
    let output = |nodes: [String; 2]| run(&*read(&nodes.concat()), &[&[]]).unwrap();
    assert_eq!(output([node("a", "y = 1;"), node("b", "y = 2;")]), "2");
    assert_eq!(output([node("main", "y = 1;"), node("b", "y = 2;")]), "1");
    assert_eq!(output([node("a", "y = 1; --%MAIN\n"), node("main", "y = 2;")]), "1");
}

#[test]
fn includes_start_at_the_including_file_and_are_read_once() {
    let others = [
        ("lib/a.lus", "include \"b.lus\" include \"../m.lus\" const A = B + 1;"),
        ("lib/b.lus", "const B = 1; node other() returns (); let --%MAIN;\n tel -- no line end"),
    ];
    let text = "include \"lib\\a.lus\" node n() returns (y: int); let y = A; tel include \"./lib/b.lus\"";
    let model = read_with(text.as_bytes(), &others).unwrap();
    assert_eq!(run(&*model, &[&[]]).unwrap(), "2");
    let [exported] = &model.export("whole").unwrap()[..] else { panic!("an export is one file") };
    assert_eq!(run(&*read_with(&exported.bytes, &[]).unwrap(), &[&[]]).unwrap(), "2");
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    let text = "-- Température\nnode n() returns (y: int);\nlet y = 1; -- é\ntel\n";
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [latin, wide, format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), text.replace('\n', "\r").into()]
    {
        assert_eq!(run(&*read_with(&bytes, &[]).unwrap(), &[&[]]).unwrap(), "1");
    }
}
