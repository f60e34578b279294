//! Tries every input in every state that a mutant and its original can reach together, the nearest first.

use rustc_hash::FxHashSet;

use super::state::Carried;
use super::{Allowed, Domains};
use crate::reference::Run;
use crate::{Cause, Program, Role, Stimulus, Tolerance};

/// What a step costs besides its statements.
const OVERHEAD: usize = 32;
/// Of all the states that are kept at once.
const MOST_NUMBERS: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Exhaustion {
    /// Every run gives the same columns and ends alike.
    Alike { states: usize },
    /// No observed column differs while the original runs soundly, but something else does.
    Unkillable,
    /// The runs part at the last row of this test, and on no test sooner. Only a run tells whether that is a kill.
    Differs(Stimulus),
    /// An input has no finite domain, or the effort is spent.
    Unknown,
}

/// From a state and a row of inputs to the next state, unless it rejects the row.
type Transition<'a> = dyn Fn(&[f64], &[f64]) -> Option<Vec<f64>> + 'a;

/// A state machine that accepts the sequences of inputs which count.
pub struct Guard<'a> {
    pub initial: &'a [f64],
    pub step: &'a Transition<'a>,
    /// What a step costs, in statements.
    pub size: usize,
}

struct Side<'a> {
    run: Run<'a>,
    carried: Carried,
}

impl Side<'_> {
    fn save(&self, state: &mut Vec<u64>) {
        let cells = self.carried.arrays.iter().flat_map(|&array| &self.run.arrays[array]);
        let registers = self.carried.registers.iter().map(|&register| &self.run.registers[register]);
        state.extend(registers.chain(cells).map(|number| number.to_bits()));
    }

    fn restore(&mut self, state: &mut impl Iterator<Item = f64>) {
        let Side { run, carried } = self;
        carried.registers.iter().zip(&mut *state).for_each(|(&register, number)| run.registers[register] = number);
        for &array in &carried.arrays {
            run.arrays[array].iter_mut().zip(&mut *state).for_each(|(cell, number)| *cell = number);
        }
    }
}

/// The combinations of some finite domains, by number.
struct Choices<'a> {
    values: Vec<&'a [f64]>,
    count: usize,
}

impl<'a> Choices<'a> {
    fn of(domains: &'a [Allowed]) -> Option<Self> {
        let listed = |allowed: &'a Allowed| if let Allowed::OneOf(values) = allowed { Some(&values[..]) } else { None };
        let values = domains.iter().map(listed).collect::<Option<Vec<_>>>()?;
        Some(Choices { count: values.iter().try_fold(1usize, |count, all| count.checked_mul(all.len()))?, values })
    }

    fn get(&self, mut number: usize) -> Vec<f64> {
        let pick = |all: &&[f64]| {
            let value = all[number % all.len()];
            number /= all.len();
            value
        };
        self.values.iter().map(pick).collect()
    }
}

/// What one step shows.
enum Finding {
    GoesOn,
    Ends,
    Kill,
    /// A stop in the update phase, which a state does not hold.
    Unknown,
}

pub(super) struct Question<'a> {
    pub programs: [&'a Program; 2],
    pub domains: &'a Domains,
    pub guard: Option<&'a Guard<'a>>,
    pub tolerance: Tolerance,
    pub minds_zero_signs: bool,
}

impl Question<'_> {
    /// The programs have the same clock and columns.
    pub(super) fn answer(&self, mut effort: u64) -> Option<Exhaustion> {
        let (inputs, parameters) = (Choices::of(&self.domains.inputs)?, Choices::of(&self.domains.parameters)?);
        let (clock, guard_size) = (self.programs[0].clock, self.guard.map_or(0, |guard| guard.size));
        let mut spend =
            |work: usize| effort.checked_sub((OVERHEAD + guard_size + work) as u64).map(|left| effort = left);
        let none = Stimulus::default();
        let mut sides =
            self.programs.map(|program| Side { run: Run::new(program, &none, None), carried: Carried::of(program) });
        // Where time does not matter, a state has the same future whenever it is reached.
        let is_timed = clock.stride > 1 || sides.iter().any(|side| side.carried.reads_time);
        // For each state: the one before it and the choice that led here. The first ones choose parameters.
        let (mut origins, mut layer, mut is_exact) = (Vec::<(Option<usize>, usize)>::new(), Vec::new(), true);
        for choice in 0..parameters.count {
            let (test, mut state) =
                (Stimulus { parameters: parameters.get(choice), ..Stimulus::default() }, Vec::new());
            for (side, program) in sides.iter_mut().zip(self.programs) {
                let fresh = Run::new(program, &test, None);
                (fresh.failure.is_none() && !fresh.stopping).then_some(())?;
                spend(fresh.work + fresh.registers.len())?;
                (side.run.registers, side.run.arrays) = (fresh.registers, fresh.arrays);
                side.save(&mut state);
            }
            state.extend(self.guard.iter().flat_map(|guard| guard.initial).map(|number| number.to_bits()));
            spend(state.len()).filter(|()| choice * state.len() <= MOST_NUMBERS)?;
            layer.push((origins.len(), state));
            origins.push((None, choice));
        }
        let mut known: FxHashSet<Vec<u64>> = layer.iter().map(|(_, state)| state.clone()).collect();
        for step in 0..=clock.last {
            if is_timed {
                known.clear();
            }
            for (number, state) in std::mem::take(&mut layer) {
                for choice in 0..inputs.count {
                    spend(
                        state.len() + sides.iter_mut().map(|side| std::mem::take(&mut side.run.work)).sum::<usize>(),
                    )?;
                    let (row, mut numbers) = (inputs.get(choice), state.iter().map(|&bits| f64::from_bits(bits)));
                    sides.iter_mut().for_each(|side| side.restore(&mut numbers));
                    let guarded =
                        self.guard.map_or(Some(Vec::new()), |guard| (guard.step)(&Vec::from_iter(numbers), &row));
                    let Some(guarded) = guarded else { continue };
                    match self.step(&mut sides, step, &row, &mut is_exact) {
                        Finding::Ends => {}
                        Finding::Unknown => return None,
                        Finding::Kill => {
                            let earlier =
                                std::iter::successors(Some(origins[number]), |(before, _)| Some(origins[(*before)?]));
                            let mut choices =
                                Vec::from_iter([choice].into_iter().chain(earlier.map(|(_, choice)| choice)));
                            let parameters = parameters.get(choices.pop()?);
                            let times = (0..=step).map(|step| clock.time(step)).collect();
                            let rows = choices.into_iter().rev().flat_map(|choice| inputs.get(choice)).collect();
                            return Some(Exhaustion::Differs(Stimulus { times, rows, parameters }));
                        }
                        Finding::GoesOn => {
                            let mut next = Vec::with_capacity(state.len());
                            sides.iter().for_each(|side| side.save(&mut next));
                            next.extend(guarded.iter().map(|number| number.to_bits()));
                            if !known.contains(&next) {
                                (known.len() * next.len() + 3 * origins.len() <= MOST_NUMBERS).then_some(())?;
                                known.insert(next.clone());
                                layer.push((origins.len(), next));
                                origins.push((Some(number), choice));
                            }
                        }
                    }
                }
            }
            if layer.is_empty() {
                break;
            }
        }
        Some(if is_exact { Exhaustion::Alike { states: origins.len() } } else { Exhaustion::Unkillable })
    }

    fn step(&self, sides: &mut [Side; 2], step: u64, row: &[f64], is_exact: &mut bool) -> Finding {
        let (clock, [original, mutant]) = (self.programs[0].clock, sides.each_mut().map(|side| &mut side.run));
        if [original.output(step, row), mutant.output(step, row)] == [true; 2] {
            let columns = self.programs[0].columns.iter().zip(&self.programs[1].columns);
            for (own, other) in columns.filter(|_| step.is_multiple_of(clock.stride)) {
                let (a, b) = (original.read(own.value), mutant.read(other.value));
                let tolerance = if own.is_exact { Tolerance::default() } else { self.tolerance };
                if own.role == Role::Observed && tolerance.differs(a, b) {
                    return Finding::Kill;
                }
                *is_exact &= !(Tolerance::default().differs(a, b)
                    || self.minds_zero_signs && a == b && a.to_bits() != b.to_bits());
            }
            if original.stopping != mutant.stopping && step < clock.last {
                return Finding::Kill;
            }
            if original.stopping || step == clock.last {
                return Finding::Ends;
            }
            if [original.phase(&self.programs[0].update), mutant.phase(&self.programs[1].update)] == [true; 2] {
                return if original.stopping || mutant.stopping { Finding::Unknown } else { Finding::GoesOn };
            }
        }
        match [original, mutant]
            .map(|run| run.failure.as_ref().map(|failure| matches!(failure.message, Cause::Model(_))))
        {
            [None, Some(true)] => return Finding::Kill,
            [own, other] => *is_exact &= own == other,
        }
        Finding::Ends
    }
}
