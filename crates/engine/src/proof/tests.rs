use std::ops::ControlFlow;

use super::*;
use crate::random_programs::{Choices, program};
use crate::{Builder, Clock, Engine, Phases, Role, Solver, Stimulus, Type, Value, compare, simulate};

const EFFORT: u64 = 1_000_000;

fn draw(allowed: &Allowed, choices: &mut Choices) -> f64 {
    match allowed {
        Allowed::Any => choices.number(),
        Allowed::Between(low, high) => low + (high - low) * choices.below(9) as f64 / 8.0,
        Allowed::OneOf(values) => choices.pick(values),
    }
}

fn random_test(domains: &Domains, clock: Clock, choices: &mut Choices) -> Stimulus {
    let hold = choices.pick(&[1, 1, 3, 20]);
    let times = Vec::from_iter((0..=clock.last).step_by(hold).map(|step| clock.time(step)));
    let rows = times.iter().flat_map(|_| &domains.inputs).map(|allowed| draw(allowed, choices)).collect();
    Stimulus { times, rows, parameters: domains.parameters.iter().map(|allowed| draw(allowed, choices)).collect() }
}

fn killers(original: &Program, mutant: &Program, tests: &[Stimulus]) -> Vec<bool> {
    let runs = compare(original, &[mutant], tests, Tolerance::default(), Engine::Reference);
    let verdicts = runs.mutants[0].iter().zip(&runs.original);
    verdicts.map(|(own, other)| own.differs || own.outcome.is_err() && other.is_ok()).collect()
}

#[test]
fn no_random_test_kills_a_proved_mutant() {
    let kinds = [Allowed::Any, Allowed::Between(-1.0, 3.0), Allowed::Between(0.0, 1.0)];
    let finite = [Allowed::OneOf(vec![0.0, 1.0]), Allowed::OneOf(vec![-2.5, 2.0, 3.0])];
    let (mut simplified, mut explored, mut exhausted, mut killed) = (0, 0, 0, 0);
    for seed in (1..400).step_by(2) {
        let ((original, sites), mut choices) = (program(seed, None), Choices { seed: !seed, count: 0, changed: None });
        let kinds = if seed % 4 == 1 { &finite[..] } else { &kinds };
        let mut some = |count| Vec::from_iter((0..count).map(|_| kinds[choices.below(kinds.len())].clone()));
        let domains = Domains { inputs: some(2), parameters: some(1) };
        let tests = Vec::from_iter((0..40).map(|_| random_test(&domains, original.clock, &mut choices)));
        let prover = Prover::new(&original, domains, EFFORT);
        for _ in 0..40 {
            let mutant = program(seed, Some(1 + choices.below(sites as usize) as u64)).0;
            if mutant.fingerprint() == original.fingerprint() {
                continue;
            }
            let (proof, exhaustion) = (prover.prove(&mutant), prover.exhaust(&mutant, Tolerance::default(), None));
            let is_alike = matches!(exhaustion, Exhaustion::Alike { .. });
            if proof.is_some() || is_alike {
                assert!(!killers(&original, &mutant, &tests).contains(&true), "seed {seed}: {proof:?} {exhaustion:?}");
            }
            if let Exhaustion::Differs(test) = exhaustion {
                assert!(proof.is_none() && killers(&original, &mutant, &[test])[0], "seed {seed}: {proof:?}");
                killed += 1;
            }
            simplified += usize::from(proof == Some(Proof::Simplification));
            explored += usize::from(matches!(proof, Some(Proof::Exploration { .. })));
            exhausted += usize::from(is_alike);
        }
    }
    assert!(
        [simplified, explored, exhausted, killed].iter().all(|&count| count >= 20),
        "{simplified} {explored} {exhausted} {killed}"
    );
}

/// One input, one column and 20 steps. `step` gets the input and a state, and gives the column and the next state.
fn machine(step: impl FnOnce(&mut Builder, Value, Value) -> [Value; 2]) -> Program {
    let mut b = Builder::default();
    let (input, state) = (b.input("u".into(), Type::Double), b.variable(0.0));
    let now = b.snapshot(state);
    let [column, next] = step(&mut b, input, now);
    b.column("y".into(), Role::Observed, column);
    let (output, update) = (b.suspend(), b.capture(|b| b.set(state, next)));
    b.schedule(Phases { output, update, ..Phases::default() }, Solver::Ode1, Clock::new(1.0, 19.0));
    b.finish()
}

fn prover(original: &Program, allowed: Allowed) -> Prover<'_> {
    Prover::new(original, Domains { inputs: vec![allowed], parameters: Vec::new() }, EFFORT)
}

#[test]
fn a_magnitude_is_idle_only_on_a_domain_without_negatives() {
    let original = machine(|b, u, sum| [sum, b.add(sum, u)]);
    let mutant = machine(|b, u, sum| [b.abs(sum), b.add(sum, u)]);
    assert_eq!(prover(&original, Allowed::Between(0.0, 5.0)).prove(&mutant), Some(Proof::Simplification));
    assert_eq!(prover(&original, Allowed::Between(-1e-9, 5.0)).prove(&mutant), None);
}

#[test]
fn thresholds_that_exclude_each_other_make_or_and_xor_alike() {
    let alarm = |op: Op, low: f64| {
        machine(|b, u, before| {
            let (is_high, is_low) = (b.gt(u, 5.0), b.lt(u, low));
            [before, b.binary(op, is_high, is_low)]
        })
    };
    assert!(matches!(
        prover(&alarm(Op::Or, 2.0), Allowed::Any).prove(&alarm(Op::Ne, 2.0)),
        Some(Proof::Exploration { .. })
    ));
    assert_eq!(prover(&alarm(Op::Or, 5.000001), Allowed::Any).prove(&alarm(Op::Ne, 5.000001)), None);
}

#[test]
fn the_sign_of_a_zero_counts_where_it_is_divided_by() {
    let floor = |op: Op, divides: bool| {
        machine(|b, u, state| {
            let is_low = b.binary(op, u, 0.0);
            let floored = b.select(is_low, 0.0, u);
            [if divides { b.div(1.0, floored) } else { floored }, state]
        })
    };
    assert!(prover(&floor(Op::Lt, false), Allowed::Any).prove(&floor(Op::Le, false)).is_some());
    assert_eq!(prover(&floor(Op::Lt, true), Allowed::Any).prove(&floor(Op::Le, true)), None);
}

#[test]
fn the_killing_test_is_a_shortest_one_and_obeys_the_guard() {
    let streak = |length: f64| {
        machine(|b, u, count| {
            let longer = b.add(count, 1.0);
            [b.ge(count, length), b.select(u, longer, 0.0)]
        })
    };
    let original = streak(4.0);
    let prover = prover(&original, Allowed::OneOf(vec![0.0, 1.0]));
    let Exhaustion::Differs(test) = prover.exhaust(&streak(3.0), Tolerance::default(), None) else { panic!() };
    assert_eq!((&test.rows[..3], test.rows.len()), (&[1.0; 3][..], 4));
    assert!(simulate(&original, &test, Engine::Reference, &mut |_, _| ControlFlow::Continue(())).is_ok());

    let never_twice = |before: &[f64], row: &[f64]| (before[0] + row[0] < 2.0).then(|| row.to_vec());
    let guard = Guard { initial: &[0.0], step: &never_twice, size: 1 };
    assert_eq!(prover.exhaust(&streak(3.0), Tolerance::default(), Some(&guard)), Exhaustion::Alike { states: 2 });
    assert_eq!(prover.exhaust(&streak(3.0), Tolerance { absolute: 1.0, relative: 0.0 }, None), Exhaustion::Unkillable);
}
