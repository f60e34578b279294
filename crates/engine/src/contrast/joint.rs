//! A mutant and its original as one program, whose results say how far they came apart.

use rustc_hash::FxHashMap;

use crate::program::{Action, Name, Register, Stmt};
use crate::{Array, Builder, Function, Op, Program, Reg, Value, builder};

/// One result of the joint program.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gauge {
    /// The greatest difference between the two at an operand of a statement that both have.
    Operand(Name, usize),
    /// The same at a column.
    Column(usize),
    /// The least distance between the operands of a comparison in the mutant.
    Gap(Name),
    /// The same while some operand or column differs.
    GapApart(Name),
    /// Whether the statement has run, in each of the two that has it.
    Run(Name, [bool; 2]),
}

/// By the name of a statement: the variables that are set before it, each to an operand or else to 1.
type Taps = FxHashMap<Name, Vec<(Reg, Option<usize>)>>;

/// Both are unmonitored, and have one clock and the same columns.
pub(super) fn join(original: &Program, mutant: &Program, gauges: &[Gauge]) -> Program {
    let (mut joint, mut mutant) = (original.clone(), moved_behind(original, mutant));
    joint.registers.append(&mut mutant.registers);
    let mut variable = |initial: f64| {
        joint.registers.push(Register { name: joint.registers.len() as Name, initial, scratch: false });
        Reg(joint.registers.len() as u32 - 1)
    };
    let mut taps: [Taps; 2] = Default::default();
    let mut tap = |side: usize, name: Name, operand: Option<usize>, initial: f64| {
        let reg = variable(initial);
        taps[side].entry(name).or_default().push((reg, operand));
        Value::from(reg)
    };
    let readings = Vec::from_iter(gauges.iter().map(|gauge| match *gauge {
        Gauge::Operand(name, position) => [0, 1].map(|side| tap(side, name, Some(position), 0.0)),
        Gauge::Column(position) => [original.columns[position].value, mutant.columns[position].value],
        Gauge::Gap(name) | Gauge::GapApart(name) => [0, 1].map(|position| tap(1, name, Some(position), f64::NAN)),
        Gauge::Run(name, has_it) => [0, 1].map(|side| tap(side, name, None, (!has_it[side]).into())),
    }));
    let time = variable(0.0);
    joint.bodies_mut().for_each(|body| insert_taps(body, &taps[0], 0));
    mutant.bodies_mut().for_each(|body| insert_taps(body, &taps[1], 1));
    joint.arrays.append(&mut mutant.arrays);
    joint.functions.append(&mut mutant.functions);
    joint.init.append(&mut mutant.init);
    joint.output.append(&mut mutant.output);
    // A solver moves the time on.
    joint.update.insert(0, copy(time, Reg::TIME.into()));
    joint.update.push(copy(Reg::TIME, time.into()));
    joint.update.append(&mut mutant.update);
    monitored(joint, gauges, &readings)
}

fn copy(target: Reg, value: Value) -> Stmt {
    Stmt { name: target.0.into(), action: builder::copy(target, value) }
}

/// The mutant, with its registers, arrays and functions numbered after the original's. They share the inputs.
fn moved_behind(original: &Program, mutant: &Program) -> Program {
    let mut registers =
        Vec::from_iter((0..mutant.registers.len()).map(|at| Reg((original.registers.len() + at) as u32)));
    registers[Reg::TIME.index()] = Reg::TIME;
    let shared = mutant.inputs.iter().zip(&original.inputs).chain(mutant.parameters.iter().zip(&original.parameters));
    shared.for_each(|(own, other)| registers[own.reg.index()] = other.reg);
    let moved = |value: &mut Value| *value = value.reg().map_or(*value, |reg| registers[reg.index()].into());
    let mut mutant = mutant.clone();
    mutant.columns.iter_mut().for_each(|column| moved(&mut column.value));
    mutant.registers.iter_mut().for_each(|register| register.name = register.name.rotate_left(1));
    mutant.arrays.iter_mut().for_each(|array| array.name = array.name.rotate_left(1));
    mutant.functions.iter_mut().for_each(|function| function.name = function.name.rotate_left(1));
    let mut pending = Vec::from_iter(mutant.bodies_mut());
    while let Some(body) = pending.pop() {
        for Stmt { action, .. } in body {
            action.operands_mut().iter_mut().for_each(moved);
            if let Action::Assign { target, .. } | Action::Load { target, .. } = action {
                *target = registers[target.index()];
            }
            match action {
                Action::Load { array: Array(at), .. } | Action::Store { array: Array(at), .. } => {
                    *at += original.arrays.len() as u32
                }
                Action::Call(Function(at)) => *at += original.functions.len() as u32,
                other => pending.extend(other.bodies_mut()),
            }
        }
    }
    mutant
}

fn insert_taps(body: &mut Vec<Stmt>, taps: &Taps, side: u32) {
    for mut stmt in std::mem::take(body) {
        for &(reg, operand) in taps.get(&stmt.name).into_iter().flatten() {
            let value = operand.map_or(Some(Value::ONE), |position| stmt.action.operands().get(position).copied());
            body.extend(value.map(|value| copy(reg, value)));
        }
        stmt.action.bodies_mut().iter_mut().for_each(|inner| insert_taps(inner, taps, side));
        body.push(Stmt { name: stmt.name.rotate_left(side), ..stmt });
    }
}

/// Gaps come after the differences that they depend on.
fn monitored(joint: Program, gauges: &[Gauge], readings: &[[Value; 2]]) -> Program {
    let (mut b, mut are_apart) = (Builder::extend(joint), Value::ZERO);
    b.enter("contrast");
    for (gauge, &[one, other]) in gauges.iter().zip(readings) {
        let distance = b.sub(one, other);
        let distance = b.unary(Op::Abs, distance);
        let (op, initial, now) = match gauge {
            Gauge::Operand(..) | Gauge::Column(_) => {
                let (lost, also_lost) = (b.is_nan(one), b.is_nan(other));
                let one_is_lost = b.ne(lost, also_lost);
                let distance = b.max(distance, one_is_lost);
                are_apart = b.or(are_apart, distance);
                (Op::Max, 0.0, distance)
            }
            Gauge::Gap(_) => (Op::Min, f64::INFINITY, distance),
            Gauge::GapApart(_) => (Op::Min, f64::INFINITY, b.select(are_apart, distance, f64::INFINITY)),
            Gauge::Run(..) => (Op::Max, 0.0, b.and(one, other)),
        };
        let result = b.variable(initial);
        let so_far = b.binary(op, result, now);
        b.set(result, so_far);
        b.result(result);
    }
    let monitor = b.suspend();
    b.at_sample(monitor);
    b.finish()
}
