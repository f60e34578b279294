//! Searches the joint states of a mutant and its original where inputs are not finite.
//!
//! A state keeps modes and flags as numbers. Of the other values it keeps only which are equal, and a range for each.
//! So it stands for many real states, and a difference that shows here may be no real one.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Domains;
use super::path::{Bench, Halt, Path, Table, ask};
use super::range::Range;
use super::state::Carried;
use super::terms::{Assumption, Id, Terms, ZERO};
use crate::program::{Action, Stmt, walk};
use crate::{Op, Program, Reg};

/// A variable that has had more values is no mode.
const MOST_MODES: usize = 12;
const MOST_VARIABLES: usize = 2000;
const MOST_ASSUMPTIONS: usize = 200;
/// Of all states together.
const MOST_SLOTS: usize = 2 << 20;
/// Where the effort would not last for so many states, it is not worth spending.
const FEWEST_STATES: u64 = 32;
/// A range may grow this often before it is widened.
const EXACT_GROWTHS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Number(u64),
    Unknown(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    slots: Vec<Slot>,
    /// The bits of the earliest time of the next step. None for the first step.
    earliest: Option<u64>,
}

/// With a range for each unknown.
type State = (Shape, Vec<Range>);

/// A register, or a cell of an array.
#[derive(Clone, Copy)]
struct Variable {
    side: usize,
    index: usize,
    cell: Option<usize>,
}

struct Explorer<'a> {
    paths: [Path<'a>; 2],
    bench: Bench,
    domains: &'a Domains,
    variables: Vec<Variable>,
    /// Variables that the two programs call alike.
    namesakes: Vec<(usize, usize)>,
    /// By variable, the numbers that it has held.
    modes: Vec<FxHashSet<u64>>,
    reads_time: bool,
    effort_for_a_state: u64,
}

/// The number of states, if the two behave alike in all. They have the same clock and columns.
pub(super) fn explore(
    programs: [&Program; 2],
    domains: &Domains,
    minds_zero_signs: bool,
    effort: u64,
) -> Option<usize> {
    let mut explorer = Explorer::new(programs, domains, effort)?;
    explorer.bench.terms.minds_zero_signs = minds_zero_signs;
    match explorer.search().ok() {
        None if !minds_zero_signs && explorer.bench.terms.needs_zero_signs => {
            explore(programs, domains, true, explorer.bench.effort)
        }
        states => states,
    }
}

/// Where ranges stop when they are widened: at the programs' constants, and at some sizes between.
fn stops(programs: [&Program; 2]) -> Vec<f64> {
    let mut sizes = Vec::from_iter([0.0, 1e6, 1e20, 1e100, f64::MAX].into_iter().chain((-2..8).map(|n| 2f64.powi(n))));
    for body in programs.iter().flat_map(|program| program.bodies()) {
        walk(body, &mut |action| {
            if matches!(action, Action::Assign { op: Op::Min | Op::Max, .. }) {
                sizes.extend(action.operands().iter().filter_map(|value| value.constant()).filter(|n| n.is_finite()));
            }
        });
    }
    let mut stops = Vec::from_iter(sizes.into_iter().flat_map(|size| [-size, size]));
    stops.sort_by(f64::total_cmp);
    stops
}

impl<'a> Explorer<'a> {
    fn new(programs: [&'a Program; 2], domains: &'a Domains, effort: u64) -> Option<Self> {
        let (mut variables, mut namesakes, mut by_name) = (Vec::new(), Vec::new(), FxHashMap::default());
        let carried = programs.map(Carried::of);
        for (side, (program, carried)) in programs.iter().zip(&carried).enumerate() {
            let registers = carried.registers.iter().map(|&index| (program.registers[index].name, index, None));
            let cells = carried.arrays.iter().map(|&index| (index, &program.arrays[index]));
            let cells =
                cells.flat_map(|(index, array)| (0..array.initial.len()).map(move |at| (array.name, index, Some(at))));
            for (name, index, cell) in registers.chain(cells).take(MOST_VARIABLES + 1) {
                namesakes.extend(by_name.insert((name, cell), variables.len()).map(|other| (other, variables.len())));
                variables.push(Variable { side, index, cell });
            }
        }
        let mut contents: Vec<&Arc<[f64]>> = Vec::new();
        let paths = programs.map(|program| {
            let arrays = program.arrays.iter().zip(program.written_arrays());
            let tables = arrays.map(|(array, is_written)| {
                let bits = |cells: &'a [f64]| cells.iter().map(|cell| cell.to_bits());
                let number =
                    contents.iter().position(|other| bits(other).eq(bits(&array.initial))).unwrap_or(contents.len());
                contents.push(&array.initial);
                let range = array.initial.iter().map(|&cell| Range::of(cell)).fold(Range::of(0.0), Range::join);
                (!is_written).then_some(Table { number, range })
            });
            let tables: Vec<_> = tables.collect();
            let arrays = program.arrays.iter().zip(&tables);
            let arrays = arrays.map(|(array, table)| vec![ZERO; table.map_or(array.initial.len(), |_| 0)]).collect();
            let registers = vec![ZERO; program.registers.len()];
            Path { program, registers, arrays, tables, is_stopping: false, spent: 0, calls: Vec::new() }
        });
        let (bench, modes) = (Bench { terms: Terms::default(), effort }, vec![FxHashSet::default(); variables.len()]);
        let reads_time = carried.iter().any(|one| one.reads_time);
        (variables.len() <= MOST_VARIABLES).then_some(Explorer {
            paths,
            bench,
            domains,
            variables,
            namesakes,
            modes,
            reads_time,
            effort_for_a_state: effort / FEWEST_STATES,
        })
    }

    fn search(&mut self) -> Result<usize, Halt> {
        let stops = stops(self.paths.each_ref().map(|path| path.program));
        // With how often it has grown, and whether it waits.
        let mut known: FxHashMap<Shape, (Vec<Range>, usize, bool)> = FxHashMap::default();
        let (mut waiting, mut found) = (VecDeque::new(), self.successors(None)?);
        loop {
            for (shape, ranges) in found {
                let (before, growths, waits) = known.entry(shape.clone()).or_insert_with(|| {
                    waiting.push_back(shape.clone());
                    (ranges.clone(), 0, true)
                });
                let grow = |(before, new): (&Range, Range)| match before.join(new) {
                    both if *growths < EXACT_GROWTHS => both,
                    both => before.widen(both, &stops),
                };
                let grown = Vec::from_iter(before.iter().zip(ranges).map(grow));
                if grown != *before {
                    (*before, *growths) = (grown, *growths + usize::from(!*waits));
                    waiting.extend((!std::mem::replace(waits, true)).then_some(shape));
                }
            }
            let Some(shape) = waiting.pop_front() else { return Ok(known.len()) };
            let is_small = known.len() * shape.slots.len() <= MOST_SLOTS;
            let (ranges, _, waits) = known.get_mut(&shape).filter(|_| is_small).ok_or(Halt::GiveUp)?;
            *waits = false;
            found = self.successors(Some(&(shape, ranges.clone())))?;
        }
    }

    /// With no state, the initial ones.
    fn successors(&mut self, state: Option<&State>) -> Result<Vec<State>, Halt> {
        self.bench.terms.forget();
        let (mut paths, mut found) = (vec![Vec::<Assumption>::new()], Vec::new());
        let least_left = self.bench.effort.saturating_sub(self.effort_for_a_state);
        while let Some(assumptions) = paths.pop() {
            if self.bench.effort < least_left {
                return Err(Halt::GiveUp);
            }
            self.bench.spend(self.bench.terms.len() + 8 * (self.variables.len() + assumptions.len() + 8))?;
            self.bench.terms.assume(&assumptions);
            self.paths.iter_mut().for_each(|path| (path.is_stopping, path.spent) = (false, 0));
            let outcome = match state {
                Some(state) => self.step(state),
                None => self.start(),
            };
            match outcome {
                _ if self.bench.terms.needs_zero_signs && !self.bench.terms.minds_zero_signs => {
                    return Err(Halt::GiveUp);
                }
                _ if self.bench.terms.is_impossible => {}
                Ok(next) => found.extend(next),
                Err(Halt::Ask(cases)) if assumptions.len() < MOST_ASSUMPTIONS => {
                    paths.extend(cases.into_iter().map(|case| [&assumptions[..], &case].concat()));
                }
                Err(_) => return Err(Halt::GiveUp),
            }
        }
        Ok(found)
    }

    fn place(&mut self, Variable { side, index, cell }: Variable) -> &mut Id {
        match cell {
            Some(cell) => &mut self.paths[side].arrays[index][cell],
            None => &mut self.paths[side].registers[index],
        }
    }

    fn start(&mut self) -> Result<Option<State>, Halt> {
        let terms = &mut self.bench.terms;
        for Path { program, registers, arrays, .. } in &mut self.paths {
            registers
                .iter_mut()
                .zip(&program.registers)
                .for_each(|(id, register)| *id = terms.constant(register.initial));
            for (cells, array) in arrays.iter_mut().zip(&program.arrays) {
                cells.iter_mut().zip(&*array.initial).for_each(|(id, &number)| *id = terms.constant(number));
            }
            for (number, (parameter, allowed)) in program.parameters.iter().zip(&self.domains.parameters).enumerate() {
                registers[parameter.reg.index()] = terms.unknown(number, allowed.range());
            }
        }
        if !self.phase(|program| &program.init)? {
            return Ok(None);
        }
        // Such a stop would end the run after its first step.
        if self.paths.iter().any(|path| path.is_stopping) { Err(Halt::GiveUp) } else { self.state(None).map(Some) }
    }

    fn step(&mut self, (shape, ranges): &State) -> Result<Option<State>, Halt> {
        for (position, slot) in shape.slots.iter().enumerate() {
            *self.place(self.variables[position]) = match *slot {
                Slot::Number(bits) => self.bench.terms.constant(f64::from_bits(bits)),
                Slot::Unknown(number) => self.bench.terms.unknown(number, ranges[number]),
            };
        }
        let (terms, clock) = (&mut self.bench.terms, self.paths[0].program.clock);
        let later = |bits| Range::between(f64::from_bits(bits), clock.time(clock.last.max(1)));
        let time = terms.unknown(ranges.len(), shape.earliest.map_or(Range::of(clock.time(0)), later));
        for Path { program, registers, .. } in &mut self.paths {
            registers[Reg::TIME.index()] = time;
            for (number, (input, allowed)) in (ranges.len() + 1..).zip(program.inputs.iter().zip(&self.domains.inputs))
            {
                registers[input.reg.index()] = terms.unknown(number, allowed.range());
            }
        }
        if !self.phase(|program| &program.output)? {
            return Ok(None);
        }
        let ([original, mutant], terms) = (&self.paths, &mut self.bench.terms);
        for (own, other) in original.program.columns.iter().zip(&mutant.program.columns) {
            let (a, b) = (original.read(own.value, terms), mutant.read(other.value, terms));
            if a != b {
                return Err(ask(terms.cases_of_difference(a, b)));
            }
        }
        if original.is_stopping != mutant.is_stopping {
            return Err(Halt::GiveUp);
        }
        if original.is_stopping || !self.phase(|program| &program.update)? {
            return Ok(None);
        }
        if self.paths.iter().any(|path| path.is_stopping) {
            return Err(Halt::GiveUp);
        }
        let earliest = self.bench.terms.range(time).low.max(clock.time(1));
        self.state(self.reads_time.then_some(earliest.to_bits())).map(Some)
    }

    /// False if it fails in both.
    fn phase(&mut self, body: fn(&Program) -> &[Stmt]) -> Result<bool, Halt> {
        let mut failures = [None; 2];
        for (path, failure) in self.paths.iter_mut().zip(&mut failures) {
            match path.execute(body(path.program), &mut self.bench) {
                Err(Halt::Fail { is_model_error }) => *failure = Some(is_model_error),
                outcome => outcome?,
            }
        }
        if failures[0] == failures[1] { Ok(failures[0].is_none()) } else { Err(Halt::GiveUp) }
    }

    fn state(&mut self, earliest: Option<u64>) -> Result<State, Halt> {
        let ids = Vec::from_iter((0..self.variables.len()).map(|position| *self.place(self.variables[position])));
        let terms = &self.bench.terms;
        let is_mode = |modes: &FxHashSet<u64>| modes.len() <= MOST_MODES;
        let undecided = ids.iter().zip(&self.modes).filter(|(id, modes)| terms.is_undecided(**id) && is_mode(modes));
        let parted = self.namesakes.iter().filter(|(a, b)| ids[*a] != ids[*b]);
        let cases = undecided.map(|(id, _)| terms.cases_of(*id));
        if let Some(cases) =
            cases.chain(parted.map(|(a, b)| terms.cases_of_difference(ids[*a], ids[*b]))).flatten().next()
        {
            return Err(Halt::Ask(cases));
        }
        let (mut slots, mut ranges, mut unknowns) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (&id, modes) in ids.iter().zip(&mut self.modes) {
            let bits = terms.number(id).map(f64::to_bits).filter(|_| is_mode(modes));
            modes.extend(bits);
            slots.push(bits.map(Slot::Number).unwrap_or_else(|| {
                Slot::Unknown(*unknowns.entry(id).or_insert_with(|| {
                    // As a mere range, so that it is not split again.
                    ranges.push(Range { wholes: 0, ..terms.range(id) });
                    ranges.len() - 1
                }))
            }));
        }
        Ok((Shape { slots, earliest }, ranges))
    }
}
