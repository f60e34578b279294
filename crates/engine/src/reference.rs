//! The plain scalar executor, which defines what a program means.

use std::ops::ControlFlow;

use crate::program::{Action, Stmt};
use crate::run::{MAX_CALL_DEPTH, OUT_OF_BUDGET, STEP_BUDGET, TOO_DEEP};
use crate::stimulus::Cursor;
use crate::{Cause, Comparison, Failure, Function, Outcome, Program, Reg, Stimulus, Tolerance, Value, Verdict};

pub(crate) fn simulate(
    program: &Program,
    test: &Stimulus,
    row: &mut dyn FnMut(f64, &[f64]) -> ControlFlow<()>,
    print: &mut dyn FnMut(&str),
) -> Outcome {
    let mut run = Run::new(program, test, Some(String::new()));
    loop {
        let has_row = run.step();
        run.printed.replace(String::new()).iter().for_each(|text| print(text));
        if !has_row {
            break;
        }
        run.stopping |= row(run.time, &run.row).is_break();
    }
    run.outcome()
}

pub(crate) fn compare(
    original: &Program,
    mutants: &[&Program],
    tests: &[Stimulus],
    tolerance: Tolerance,
) -> Comparison {
    let mut comparison = Comparison { original: Vec::new(), mutants: vec![Vec::new(); mutants.len()] };
    let tolerances = original.tolerances(tolerance);
    for test in tests {
        let mut expected = Run::new(original, test, None);
        let mut runs: Vec<_> =
            mutants.iter().map(|mutant| (Run::new(mutant, test, None), !mutant.is_comparable_to(original))).collect();
        let mut sampled = true;
        while sampled {
            sampled = expected.sample();
            for (run, differs) in runs.iter_mut().filter(|(_, differs)| !differs) {
                *differs = run.sample() != sampled
                    || sampled
                        && expected
                            .row
                            .iter()
                            .zip(&run.row)
                            .zip(&tolerances)
                            .any(|((&a, &b), tolerance)| tolerance.differs(a, b));
            }
        }
        comparison.original.push(expected.outcome());
        for ((run, differs), verdicts) in runs.into_iter().zip(&mut comparison.mutants) {
            let outcome = if run.program.is_settled_by_a_difference() { Ok(Vec::new()) } else { run.outcome() };
            verdicts.push(Verdict { differs, outcome });
        }
    }
    comparison
}

/// Why a body was left before its end.
enum Leave {
    Exit(u32),
    Fail(Cause),
}

pub(crate) struct Run<'a> {
    program: &'a Program,
    cursor: Cursor<'a>,
    pub registers: Vec<f64>,
    pub arrays: Vec<Vec<f64>>,
    calls: Vec<Function>,
    budget: u32,
    steps_done: u64,
    time: f64,
    row: Vec<f64>,
    pub stopping: bool,
    /// The statements of the bodies that it has entered.
    pub work: usize,
    pub failure: Option<Failure>,
    /// None if nobody reads it.
    printed: Option<String>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: &'a Program, test: &'a Stimulus, printed: Option<String>) -> Self {
        let mut run = Run {
            program,
            cursor: Cursor::new(test),
            registers: program.registers.iter().map(|register| register.initial).collect(),
            arrays: program.arrays.iter().map(|array| array.initial.to_vec()).collect(),
            calls: Vec::new(),
            budget: STEP_BUDGET,
            steps_done: 0,
            time: 0.0,
            row: Vec::new(),
            stopping: false,
            work: 0,
            failure: None,
            printed,
        };
        for (parameter, &value) in program.parameters.iter().zip(&test.parameters) {
            run.registers[parameter.reg.index()] = value;
        }
        run.phase(&program.init);
        run
    }

    /// Goes on to the next row, if there is one.
    fn step(&mut self) -> bool {
        let program = self.program;
        if self.steps_done > 0
            && (self.stopping || self.steps_done > program.clock.last || !self.phase(&program.update))
        {
            return false;
        }
        self.time = program.clock.time(self.steps_done);
        self.budget = STEP_BUDGET;
        self.registers[Reg::TIME.index()] = self.time;
        for (input, &value) in
            program.inputs.iter().zip(self.cursor.advance(self.time, program.clock.step).unwrap_or(&[]))
        {
            self.registers[input.reg.index()] = value;
        }
        if !self.phase(&program.output) {
            return false;
        }
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        row.extend(program.observed().map(|column| self.read(column.value)));
        self.row = row;
        if self.steps_done.is_multiple_of(program.clock.stride) {
            self.phase(&program.monitor);
        }
        self.steps_done += 1;
        true
    }

    /// The output phase of any step, from whatever the registers and arrays now hold.
    pub(crate) fn output(&mut self, step: u64, inputs: &[f64]) -> bool {
        let program = self.program;
        (self.time, self.budget, self.stopping, self.failure) = (program.clock.time(step), STEP_BUDGET, false, None);
        self.registers[Reg::TIME.index()] = self.time;
        program.inputs.iter().zip(inputs).for_each(|(input, &value)| self.registers[input.reg.index()] = value);
        self.phase(&program.output)
    }

    /// Goes on to the next row that is a sample, if there is one.
    fn sample(&mut self) -> bool {
        while self.step() {
            if (self.steps_done - 1).is_multiple_of(self.program.clock.stride) {
                return true;
            }
        }
        false
    }

    fn outcome(mut self) -> Outcome {
        while self.step() {}
        // Monitors drain their windows here, which takes as long as those are wide.
        self.budget = u32::MAX;
        self.phase(&self.program.finish);
        let results = self.program.results.iter().map(|reg| self.registers[reg.index()]).collect();
        self.failure.map_or(Ok(results), Err)
    }

    /// Returns whether the run is still sound.
    pub(crate) fn phase(&mut self, body: &[Stmt]) -> bool {
        if self.failure.is_none()
            && let Err(Leave::Fail(message)) = self.execute(body)
        {
            self.failure = Some(Failure { time: self.time, message });
        }
        self.failure.is_none()
    }

    pub(crate) fn read(&self, value: Value) -> f64 {
        match value {
            Value::Const(number) => number,
            Value::Reg(reg) => self.registers[reg.index()],
        }
    }

    fn execute(&mut self, body: &[Stmt]) -> Result<(), Leave> {
        self.work += body.len();
        for stmt in body {
            match &stmt.action {
                Action::Assign { target, op, args: [a, b, c] } => {
                    self.registers[target.index()] = op.eval(self.read(*a), self.read(*b), self.read(*c));
                }
                Action::Load { target, array, index } => {
                    let cell = self.arrays[array.0 as usize].get(cell_index(self.read(*index)));
                    self.registers[target.index()] = cell.copied().unwrap_or(0.0);
                }
                Action::Store { array, args: [index, value] } => {
                    let (index, value) = (cell_index(self.read(*index)), self.read(*value));
                    if let Some(cell) = self.arrays[array.0 as usize].get_mut(index) {
                        *cell = value;
                    }
                }
                Action::If { condition, branches } => {
                    self.execute(&branches[usize::from(self.read(*condition) == 0.0)])?
                }
                Action::Scope(inner) => self.execute(inner).or_else(catch_exit)?,
                Action::Loop(inner) => self.repeat(inner).or_else(catch_exit)?,
                Action::Exit(depth) => return Err(Leave::Exit(*depth)),
                Action::Call(function) => self.call(*function)?,
                Action::Fail(message) => return Err(Leave::Fail(message.clone())),
                Action::Stop => self.stopping = true,
                Action::Print { piece, value } => {
                    let number = self.read(*value);
                    self.printed.iter_mut().for_each(|printed| *printed += &piece.render(number));
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self) -> Result<(), Leave> {
        self.budget = self.budget.checked_sub(1).ok_or_else(|| Leave::Fail(OUT_OF_BUDGET.into()))?;
        Ok(())
    }

    fn repeat(&mut self, body: &[Stmt]) -> Result<(), Leave> {
        loop {
            self.spend()?;
            self.execute(body)?;
        }
    }

    fn call(&mut self, function: Function) -> Result<(), Leave> {
        self.spend()?;
        if self.calls.len() == MAX_CALL_DEPTH {
            return Err(Leave::Fail(TOO_DEEP.into()));
        }
        let body = &self.program.functions[function.0 as usize].body;
        let mut saved = Vec::new();
        if self.calls.contains(&function) {
            saved.extend(self.program.temporaries(function).into_iter().map(|reg| (reg, self.registers[reg.index()])));
        }
        self.calls.push(function);
        let result = self.execute(body);
        self.calls.pop();
        for (reg, value) in saved {
            self.registers[reg.index()] = value;
        }
        result
    }
}

fn catch_exit(leave: Leave) -> Result<(), Leave> {
    match leave {
        Leave::Exit(0) => Ok(()),
        Leave::Exit(depth) => Err(Leave::Exit(depth - 1)),
        failure => Err(failure),
    }
}

/// A negative index, or NaN, is outside every array.
pub(crate) fn cell_index(index: f64) -> usize {
    if index >= 0.0 { index as usize } else { usize::MAX }
}
