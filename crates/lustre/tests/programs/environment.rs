//! Assertions as a state machine.

use mutagrid_formalism::{Premises, Settings};

use crate::read;

const PROGRAM: &str = "node n(a: bool; x: subrange [0, 3] of int; const k: int) returns (y: int);
    let y = x + (0 fby y); assert not (a and (false fby a)) and y < 5; tel";

fn premises(assumed: &str, condition: &str) -> Premises {
    Premises { assumed: vec![("assume".into(), assumed.into())], conditions: vec![("when".into(), condition.into())] }
}

#[test]
fn a_step_tells_which_constraints_are_broken() {
    let model = read(PROGRAM);
    let environment = model.environment(&Settings::default(), &premises("k > 0", "pre a")).unwrap().unwrap();
    let broken = |state: &[f64], row: [f64; 3]| {
        let constraints = environment.step(state, &row).broken.into_iter().map(|at| &environment.constraints[at]);
        Vec::from_iter(constraints.map(|one| format!("{} {:?}", one.name, one.inputs)))
    };
    let first = environment.step(&environment.initial, &[1.0, 3.0, 7.0]);
    assert_eq!((&first.broken[..], &first.conditions[..]), (&[][..], &[false][..]));
    assert_eq!(broken(&environment.initial, [0.0, 4.0, 7.0]), ["the declaration of the input `x` [1]"]);
    assert_eq!(broken(&environment.initial, [0.0, 0.0, 0.0]), ["the assumption `k > 0` [2]"]);
    assert_eq!(
        broken(&first.next, [1.0, 2.0, 7.0]),
        ["the assertion `n/assert 1` [0]", "the assertion `n/assert 1` [1]"]
    );
    assert_eq!(broken(&first.next, [0.0, 1.0, 8.0]), ["the declaration of the input `k` [2]"]);
    assert_eq!(environment.step(&first.next, &[0.0, 1.0, 7.0]).conditions, [true]);
    let limits = model.compile(&Settings::default()).unwrap().input_limits;
    assert_eq!(limits, [(Some(0.0), Some(1.0)), (Some(0.0), Some(3.0)), (None, None)]);
}

#[test]
fn a_bad_premise_is_shown_at_its_place() {
    for (premises, location) in [(premises("a and z", "true"), "assume:1:7"), (premises("a", "y > 0"), "when")] {
        assert_eq!(read(PROGRAM).environment(&Settings::default(), &premises).unwrap_err()[0].location, location);
    }
}
