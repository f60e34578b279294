//! Runs a program on ranges in place of numbers, to learn what holds of each statement in every run.

use super::Domains;
use super::copies::Copies;
use super::facts::{Fact, Facts, Operand};
use super::range::{ALL_ORDERS, Range, mirrored, orders_of};
use crate::program::{Action, Stmt};
use crate::reference::cell_index;
use crate::run::STEP_BUDGET;
use crate::{Function, Op, Program, Reg, Value};

/// A loop that may have ended is followed this far, before all further rounds are taken together.
const UNROLLED: usize = 32;
const DEEPEST_CALL: usize = 24;
const STOPS: [f64; 4] = [-f64::MAX, -0.0, 0.0, f64::MAX];

/// The ways in which a piece of code may end, failure aside.
#[derive(Clone, Copy)]
struct Flow {
    goes_on: bool,
    /// A bit for each depth of `Exit`.
    exits: u128,
}

impl Flow {
    const ON: Flow = Flow { goes_on: true, exits: 0 };

    fn out_of_scope(self) -> Flow {
        Flow { goes_on: self.goes_on || self.exits & 1 != 0, exits: self.exits >> 1 }
    }
}

struct Survey<'a> {
    program: &'a Program,
    domains: &'a Domains,
    /// The registers, then the arrays.
    cells: Vec<Range>,
    /// By array: its first cell, and if nothing writes it, all that it can give.
    arrays: Vec<(usize, Option<Range>)>,
    /// While code runs that a real run may skip: the cells that it has written, with what they held.
    overwritten: Vec<(usize, Range)>,
    doubts: usize,
    copies: Copies<'a>,
    calls: Vec<Function>,
    /// In this step, at least as many loop iterations and calls as in any real run.
    spent: u32,
    facts: Facts,
    effort: u64,
}

/// None if it takes more than `effort` statements. Half of those go to single steps, which keep exact whatever no
/// input affects. The rest of the steps are then taken together.
pub(super) fn survey(program: &Program, domains: &Domains, effort: u64) -> Option<Facts> {
    let mut cells = Vec::from_iter(program.registers.iter().map(|register| Range::of(register.initial)));
    let mut arrays = Vec::new();
    for (array, is_written) in program.arrays.iter().zip(program.written_arrays()) {
        let start = cells.len();
        cells.extend(array.initial.iter().map(|&number| Range::of(number)));
        arrays.push((start, (!is_written).then(|| any_of(&cells[start..]))));
    }
    for (parameter, allowed) in program.parameters.iter().zip(&domains.parameters) {
        cells[parameter.reg.index()] = allowed.range();
    }
    let facts = Facts {
        statements: vec![Fact::default(); program.size()],
        columns: vec![Operand::default(); program.columns.len()],
        ends_in_time: true,
    };
    let (overwritten, doubts, calls, spent) = Default::default();
    let copies = Copies::new(&program.registers);
    let mut survey =
        Survey { program, domains, cells, copies, arrays, overwritten, doubts, calls, spent, facts, effort };
    let (clock, mut flow) = (program.clock, survey.body(&program.init)?);
    for step in 0..=clock.last {
        if !flow.goes_on {
            break;
        }
        if survey.effort < effort / 2 {
            let times = Range::between(clock.time(step), clock.time(clock.last));
            survey.settle(|survey| survey.step(times))?;
            break;
        }
        flow = survey.step(Range::of(clock.time(step)))?;
    }
    Some(survey.facts)
}

/// What a load at an unknown index can give.
fn any_of(cells: &[Range]) -> Range {
    cells.iter().copied().fold(Range::of(0.0), Range::join)
}

impl Survey<'_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.effort = self.effort.checked_sub(work as u64)?;
        Some(())
    }

    /// The body of a loop or of a function.
    fn round(&mut self, body: &[Stmt]) -> Option<Flow> {
        self.spent = self.spent.saturating_add(1);
        self.facts.ends_in_time &= self.spent < STEP_BUDGET;
        self.spend(1)?;
        self.body(body)
    }

    fn read(&self, value: Value) -> Range {
        match value {
            Value::Const(number) => Range::of(number),
            Value::Reg(reg) => self.cells[reg.index()],
        }
    }

    fn write(&mut self, cell: usize, range: Range) {
        let before = std::mem::replace(&mut self.cells[cell], range);
        self.copies.change(cell, None);
        if self.doubts > 0 && self.program.registers.get(cell).is_none_or(|register| !register.scratch) {
            self.overwritten.push((cell, before));
        }
    }

    /// From here on, a real run may have gone elsewhere.
    fn doubt(&mut self) -> usize {
        self.doubts += 1;
        self.overwritten.len()
    }

    /// Each cell may now also hold whatever it has held since the doubt arose.
    fn rejoin(&mut self, doubt: usize) {
        self.doubts -= 1;
        for (cell, before) in self.overwritten.drain(doubt..) {
            self.cells[cell] = self.cells[cell].join(before);
            self.copies.change(cell, None);
        }
    }

    /// Runs `round` any number of times.
    fn settle(&mut self, round: impl Fn(&mut Self) -> Option<Flow>) -> Option<u128> {
        // The second round without a change is one in which no copy of an earlier round counts.
        let (mut exits, mut was_calm) = (0, false);
        loop {
            let doubt = self.doubt();
            exits |= round(self)?.exits;
            let mut earliest = self.overwritten[doubt..].to_vec();
            self.rejoin(doubt);
            earliest.sort_by_key(|(cell, _)| *cell);
            earliest.dedup_by_key(|(cell, _)| *cell);
            earliest.retain(|(cell, before)| self.cells[*cell] != *before);
            if std::mem::replace(&mut was_calm, earliest.is_empty()) && was_calm {
                return Some(exits);
            }
            earliest.into_iter().for_each(|(cell, before)| self.cells[cell] = before.widen(self.cells[cell], &STOPS));
        }
    }

    fn step(&mut self, time: Range) -> Option<Flow> {
        let Survey { program, domains, .. } = *self;
        self.spend(1 + program.inputs.len() + program.columns.len())?;
        self.spent = 0;
        self.write(Reg::TIME.index(), time);
        for (input, allowed) in program.inputs.iter().zip(&domains.inputs) {
            self.write(input.reg.index(), allowed.range());
        }
        let flow = self.body(&program.output)?;
        if !flow.goes_on {
            return Some(flow);
        }
        for (position, column) in program.columns.iter().enumerate() {
            let range = self.read(column.value);
            self.facts.columns[position].note(range, self.copies.source(column.value));
        }
        self.body(&program.update)
    }

    fn body(&mut self, body: &[Stmt]) -> Option<Flow> {
        self.spend(body.len())?;
        let (mut flow, mut doubt) = (Flow::ON, None);
        for stmt in body {
            let own = self.statement(stmt)?;
            flow = Flow { goes_on: own.goes_on, exits: flow.exits | own.exits };
            if !own.goes_on {
                break;
            }
            if own.exits != 0 && doubt.is_none() {
                doubt = Some(self.doubt());
            }
        }
        doubt.into_iter().for_each(|doubt| self.rejoin(doubt));
        Some(flow)
    }

    fn statement(&mut self, Stmt { name, action }: &Stmt) -> Option<Flow> {
        let (mut args, number) = ([Range::of(0.0); 3], *name as usize);
        for (position, &value) in action.operands().iter().enumerate() {
            args[position] = self.read(value);
            self.facts.statements[number].operands[position].note(args[position], self.copies.source(value));
        }
        let fact = &mut self.facts.statements[number];
        fact.is_reached = true;
        match action {
            Action::Assign { target, op, args: operands } => self.assign(number, *target, *op, *operands, args),
            Action::Load { target, array, .. } => {
                let result = self.load(array.0 as usize, args[0])?;
                self.facts.statements[number].result.note(result.constant().map(Value::from));
                self.write(target.index(), result);
            }
            Action::Store { array, .. } => self.store(array.0 as usize, args[0], args[1])?,
            Action::If { branches, .. } => {
                let truth = args[0].truth();
                fact.result.note(truth.map(Value::from));
                return match truth {
                    Some(truth) => self.body(&branches[usize::from(!truth)]),
                    None => self.either(branches),
                };
            }
            Action::Scope(inner) => return self.body(inner).map(Flow::out_of_scope),
            Action::Loop(inner) => return self.repeat(inner).map(Flow::out_of_scope),
            Action::Exit(depth) => return Some(Flow { goes_on: false, exits: 1u128.checked_shl(*depth)? }),
            Action::Call(function) => return self.call(*function),
            Action::Fail(_) => return Some(Flow { goes_on: false, exits: 0 }),
            Action::Stop | Action::Print { .. } => {}
        }
        Some(Flow::ON)
    }

    fn assign(&mut self, number: usize, target: Reg, op: Op, operands: [Value; 3], mut args: [Range; 3]) {
        // A limit chooses among the values that it has compared.
        let comparison =
            (op == Op::Select && args[0].truth().is_none()).then(|| self.copies.comparison(operands[0])).flatten();
        if let Some((true_in, [a, b])) = comparison {
            for (choice, orders) in [(1, true_in), (2, ALL_ORDERS & !true_in)] {
                let pairs =
                    [(a, b, orders), (b, a, mirrored(orders))].into_iter().filter(|(own, ..)| *own == operands[choice]);
                let narrowed =
                    pairs.filter_map(|(_, other, orders)| args[choice].meet(self.read(other).partners(orders))).next();
                args[choice] = narrowed.unwrap_or(args[choice]);
            }
        }
        let is_square = op == Op::Mul && operands[0] == operands[1];
        let (result, picks) = if is_square { (args[0].square(), 0) } else { Range::apply(op, args) };
        // What a narrowed operand equals, the whole one may not.
        let (fact, picks) = (&mut self.facts.statements[number], if comparison.is_some() { 0 } else { picks });
        fact.result.note(result.constant().map(Value::from));
        fact.unpicked |= !picks;
        let source = operands.get(picks.trailing_zeros() as usize).and_then(|&picked| self.copies.source(picked));
        self.write(target.index(), result);
        self.copies.change(target.index(), source.filter(|&source| source != target));
        orders_of(op).into_iter().for_each(|orders| self.copies.compare(target, orders, [operands[0], operands[1]]));
    }

    fn either(&mut self, branches: &[Vec<Stmt>; 2]) -> Option<Flow> {
        let mut flow = Flow { goes_on: false, exits: 0 };
        for branch in branches {
            let doubt = self.doubt();
            let own = self.body(branch)?;
            self.rejoin(doubt);
            flow = Flow { goes_on: flow.goes_on | own.goes_on, exits: flow.exits | own.exits };
        }
        Some(flow)
    }

    fn cells_of(&self, array: usize) -> std::ops::Range<usize> {
        self.arrays[array].0..self.arrays[array].0 + self.program.arrays[array].initial.len()
    }

    fn load(&mut self, array: usize, index: Range) -> Option<Range> {
        let mut cells = self.cells_of(array);
        match (index.constant(), self.arrays[array].1) {
            (Some(index), _) => Some(cells.nth(cell_index(index)).map_or(Range::of(0.0), |cell| self.cells[cell])),
            (None, Some(any)) => Some(any),
            (None, None) => self.spend(cells.len()).map(|()| any_of(&self.cells[cells])),
        }
    }

    fn store(&mut self, array: usize, index: Range, value: Range) -> Option<()> {
        let mut cells = self.cells_of(array);
        match index.constant() {
            Some(index) => cells.nth(cell_index(index)).into_iter().for_each(|cell| self.write(cell, value)),
            None => {
                self.spend(cells.len())?;
                cells.for_each(|cell| self.write(cell, self.cells[cell].join(value)));
            }
        }
        Some(())
    }

    fn repeat(&mut self, body: &[Stmt]) -> Option<Flow> {
        let mut flow = Flow::ON;
        while flow.goes_on && flow.exits == 0 {
            flow = self.round(body)?;
        }
        let (doubt, mut exits) = (self.doubt(), flow.exits);
        for _ in 0..UNROLLED {
            if flow.goes_on {
                flow = self.round(body)?;
                exits |= flow.exits;
            }
        }
        if flow.goes_on {
            self.facts.ends_in_time = false;
            exits |= self.settle(|survey| survey.body(body))?;
        }
        self.rejoin(doubt);
        Some(Flow { goes_on: false, exits })
    }

    fn call(&mut self, function: Function) -> Option<Flow> {
        let (program, mut saved) = (self.program, Vec::new());
        let body = &program.functions[function.0 as usize].body;
        if self.calls.contains(&function) {
            saved.extend(program.temporaries(function).iter().map(|reg| (reg.index(), self.cells[reg.index()])));
        }
        self.spend(saved.len()).filter(|()| self.calls.len() < DEEPEST_CALL)?;
        self.calls.push(function);
        let flow = self.round(body);
        self.calls.pop();
        saved.into_iter().for_each(|(cell, range)| self.write(cell, range));
        flow
    }
}
