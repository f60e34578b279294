//! The temporal operators against their definitions, on every input of four steps.

use crate::{read, run};

/// Of the values of `x`, `a` and `b` up to the present step.
type Definition = fn(&[bool], &[bool], &[bool]) -> bool;

fn now(flow: &[bool]) -> bool {
    flow[flow.len() - 1]
}

fn before(flow: &[bool]) -> &[bool] {
    &flow[..flow.len() - 1]
}

/// `x` from the latest `a` on.
fn period<'a>(x: &'a [bool], a: &[bool]) -> Option<&'a [bool]> {
    a.iter().rposition(|&on| on).map(|start| &x[start..])
}

fn once_since(x: &[bool], a: &[bool]) -> bool {
    period(x, a).is_none_or(|x| x.contains(&true))
}

fn always_since(x: &[bool], a: &[bool]) -> bool {
    period(x, a).is_none_or(|x| !x.contains(&false))
}

#[test]
fn each_operator_meets_its_definition() {
    let definitions: [(&str, Definition); 12] = [
        ("once(a)", |_, a, _| a.contains(&true)),
        ("after(a)", |_, a, _| before(a).contains(&true)),
        ("jafter(a)", |_, a, _| before(a).last() == Some(&true)),
        ("edge(a)", |_, a, _| now(a) && before(a).last() != Some(&true)),
        ("xedge(a)", |_, a, _| before(a).last() == Some(&!now(a))),
        ("atleast(2, a)", |_, a, _| a.iter().filter(|&&on| on).count() >= 2),
        ("two_states(x, a, b)", |x, a, b| (1..x.len()).fold(b[0], |on, at| if on { !a[at] } else { x[at] })),
        ("once_since(x, a)", |x, a, _| once_since(x, a)),
        ("always_since(x, a)", |x, a, _| always_since(x, a)),
        ("once_from_to(x, a, b)", |x, a, b| !(before(a).contains(&true) && now(b)) || once_since(x, a)),
        ("always_from_to(x, a, b)", |x, a, b| !before(a).contains(&true) || always_since(x, a) || once_since(b, a)),
        ("not_between_and(x, a, b)", |x, a, b| !now(b) || !once_since(x, a)),
    ];
    let calls = definitions.map(|(call, _)| call).join(", ");
    let model = read(&format!(
        "include \"mutagrid/temporal.lus\" node n(x, a, b: bool) returns (y: bool^12); let y = [{calls}]; tel"
    ));
    for bits in 0..1 << 12 {
        let [x, a, b] = [0, 4, 8].map(|first| [0, 1, 2, 3].map(|step| bits >> (first + step) & 1 == 1));
        let rows = [0, 1, 2, 3].map(|step| [x, a, b].map(|flow| f64::from(flow[step])));
        let trace = run(&*model, &rows.each_ref().map(|row| &row[..])).unwrap();
        for ((call, definition), found) in definitions.iter().zip(trace.split(" | ")) {
            let expected = [1, 2, 3, 4].map(|end| u8::from(definition(&x[..end], &a[..end], &b[..end])).to_string());
            assert_eq!(found, expected.join(" "), "{call} on {rows:?}");
        }
    }
}
