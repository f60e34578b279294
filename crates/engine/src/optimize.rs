//! Simplifications that keep every bit of every result.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Action, Name, Register, Stmt, walk};
use crate::{Op, Program, Value};

pub(crate) fn optimize(program: &mut Program) {
    find_scratch(program);
    simplify(program);
    remove_dead_code(program, None);
}

/// Also removes the loops and calls that reach nothing. No step may be able to spend its budget, and each statement
/// must have a name of its own.
pub(crate) fn remove_idle_code(program: &mut Program) {
    remove_dead_code(program, Some(Control::default()));
}

/// The result of an operation, if it needs no statement.
pub(crate) fn fold(op: Op, args: [Value; 3]) -> Option<Value> {
    use Value::Const;
    match (op, args) {
        (_, [Const(a), Const(b), Const(c)]) => Some(Const(op.eval(a, b, c))),
        (Op::Select, [Const(condition), yes, no]) => Some(if condition != 0.0 { yes } else { no }),
        (Op::Select, [_, yes, no]) if yes == no => Some(yes),
        (Op::Mul, [Const(1.0), other, _]) | (Op::Mul | Op::Div, [other, Const(1.0), _]) => Some(other),
        (Op::And, [Const(0.0), ..] | [_, Const(0.0), _]) => Some(Value::ZERO),
        (Op::Or, [Const(known), ..] | [_, Const(known), _]) if known != 0.0 => Some(Value::ONE),
        _ => None,
    }
}

/// Turns each temporary into a variable that is read where its statement may not have just run.
fn find_scratch(program: &mut Program) {
    struct Finder<'a> {
        registers: &'a mut [Register],
        assigned: Vec<bool>,
        in_scope: Vec<bool>,
    }

    impl Finder<'_> {
        fn read(&mut self, value: Value) {
            if let Some(reg) = value.reg() {
                self.registers[reg.index()].scratch &= self.in_scope[reg.index()];
            }
        }

        fn open(&mut self, body: &[Stmt]) {
            for Stmt { action, .. } in body {
                action.operands().iter().for_each(|&value| self.read(value));
                action.bodies().iter().for_each(|inner| self.whole(inner));
                if let Some(target) = action.target().map(|reg| reg.index()) {
                    // Code that was placed twice assigns twice.
                    self.registers[target].scratch &= !std::mem::replace(&mut self.assigned[target], true);
                    self.in_scope[target] = true;
                }
            }
        }

        fn close(&mut self, body: &[Stmt]) {
            for target in body.iter().filter_map(|stmt| stmt.action.target()) {
                self.in_scope[target.index()] = false;
            }
        }

        fn whole(&mut self, body: &[Stmt]) {
            self.open(body);
            self.close(body);
        }
    }

    let none = vec![false; program.registers.len()];
    let mut finder = Finder { registers: &mut program.registers, assigned: none.clone(), in_scope: none };
    finder.open(&program.output);
    program.columns.iter().for_each(|column| finder.read(column.value));
    finder.whole(&program.monitor);
    finder.whole(&program.update);
    finder.close(&program.output);
    finder.whole(&program.init);
    finder.whole(&program.finish);
    program.functions.iter().for_each(|function| finder.whole(&function.body));
    program.results.iter().for_each(|&reg| finder.read(reg.into()));
}

impl Program {
    /// By register: whether it keeps one value while any body but `init` runs, once it has one.
    pub(crate) fn stable_registers(&self) -> Vec<bool> {
        let mut stable = vec![true; self.registers.len()];
        for body in self.bodies().skip(1) {
            walk(body, &mut |action| {
                if let Some(target) = action.target() {
                    stable[target.index()] = self.registers[target.index()].scratch;
                }
            });
        }
        stable
    }
}

type Expression = (Op, [Value; 3]);

/// Propagates copies and constants, and computes a repeated expression once.
struct Simplifier<'a> {
    registers: &'a [Register],
    stable: Vec<bool>,
    replacement: Vec<Option<Value>>,
    available: FxHashMap<Expression, Value>,
    /// The keys of `available`, oldest first, so that those of a body can be forgotten at its end.
    history: Vec<Expression>,
}

fn simplify(program: &mut Program) {
    let stable = program.stable_registers();
    let mut simplifier = Simplifier {
        registers: &program.registers,
        stable: program.registers.iter().map(|register| register.scratch).collect(),
        replacement: vec![None; stable.len()],
        available: FxHashMap::default(),
        history: Vec::new(),
    };
    simplifier.whole(&mut program.init);
    simplifier.stable = stable;
    simplifier.whole(&mut program.finish);
    program.functions.iter_mut().for_each(|function| simplifier.whole(&mut function.body));
    simplifier.open(&mut program.output);
    program.columns.iter_mut().for_each(|column| simplifier.replace(&mut column.value));
    simplifier.whole(&mut program.monitor);
    simplifier.whole(&mut program.update);
}

impl Simplifier<'_> {
    fn replace(&self, value: &mut Value) {
        *value = value.reg().and_then(|reg| self.replacement[reg.index()]).unwrap_or(*value);
    }

    fn is_stable(&self, value: Value) -> bool {
        value.reg().is_none_or(|reg| self.stable[reg.index()])
    }

    fn whole(&mut self, body: &mut Vec<Stmt>) {
        let before = self.history.len();
        self.open(body);
        for expression in self.history.drain(before..) {
            self.available.remove(&expression);
        }
    }

    fn open(&mut self, body: &mut Vec<Stmt>) {
        let capacity = body.len();
        for stmt in std::mem::replace(body, Vec::with_capacity(capacity)) {
            self.statement(stmt, body);
        }
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        stmt.action.operands_mut().iter_mut().for_each(|value| self.replace(value));
        match stmt.action {
            Action::Assign { target, op, args } if self.registers[target.index()].scratch => {
                let known = if op == Op::Copy { Some(args[0]) } else { fold(op, args) };
                let known = known.or_else(|| self.available.get(&(op, args)).copied());
                if let Some(value) = known.filter(|&value| self.is_stable(value)) {
                    self.replacement[target.index()] = Some(value);
                    return;
                }
                if args.iter().all(|&arg| self.is_stable(arg)) {
                    self.available.insert((op, args), target.into());
                    self.history.push((op, args));
                }
            }
            Action::If { condition: Value::Const(condition), branches: [then, otherwise] } => {
                let taken = if condition != 0.0 { then } else { otherwise };
                return taken.into_iter().for_each(|inner| self.statement(inner, out));
            }
            _ => stmt.action.bodies_mut().iter_mut().for_each(|inner| self.whole(inner)),
        }
        out.push(stmt);
    }
}

/// What can reach a column, a result, or the way that a run ends.
struct Liveness {
    registers: Vec<bool>,
    arrays: Vec<bool>,
    functions: Vec<bool>,
    /// None if all loops, exits and calls are kept.
    control: Option<Control>,
    grown: bool,
}

#[derive(Default)]
struct Control {
    /// The scopes, loops and functions that hold live code.
    busy: FxHashSet<Busy>,
    /// The scopes and loops around the present statement.
    open: Vec<Name>,
}

#[derive(PartialEq, Eq, Hash)]
enum Busy {
    Scope(Name),
    Function(usize),
}

fn remove_dead_code(program: &mut Program, control: Option<Control>) {
    let mut live = Liveness {
        registers: vec![false; program.registers.len()],
        arrays: vec![false; program.arrays.len()],
        functions: vec![false; program.functions.len()],
        control,
        grown: true,
    };
    for reg in program.columns.iter().filter_map(|column| column.value.reg()).chain(program.results.iter().copied()) {
        live.registers[reg.index()] = true;
    }
    while std::mem::take(&mut live.grown) {
        for body in [&program.finish, &program.update, &program.monitor, &program.output, &program.init] {
            live.mark(body);
        }
        for (index, function) in program.functions.iter().enumerate() {
            if (live.functions[index] || live.control.is_some()) && live.mark(&function.body) {
                live.keep(Busy::Function(index));
            }
        }
    }
    for (function, _) in program.functions.iter_mut().zip(&live.functions).filter(|(_, called)| !**called) {
        function.body.clear();
    }
    program.bodies_mut().for_each(|body| live.sweep(body));
}

impl Liveness {
    fn is_needed(&self, action: &Action, holds_live_code: bool) -> bool {
        match action {
            Action::Assign { target, .. } | Action::Load { target, .. } => self.registers[target.index()],
            Action::Store { array, .. } => self.arrays[array.0 as usize],
            Action::If { .. } | Action::Scope(_) => holds_live_code,
            // Loops and calls can spend the budget.
            _ => self.control.as_ref().is_none_or(|Control { busy, open }| match action {
                Action::Loop(_) => holds_live_code,
                Action::Exit(depth) => busy.contains(&Busy::Scope(open[open.len() - 1 - *depth as usize])),
                Action::Call(function) => busy.contains(&Busy::Function(function.0 as usize)),
                _ => true,
            }),
        }
    }

    fn keep(&mut self, busy: Busy) {
        self.grown |= self.control.as_mut().is_some_and(|control| control.busy.insert(busy));
    }

    /// Calls `visit` with the statement open, if it is a scope or a loop.
    fn within<T>(&mut self, name: Name, is_scope: bool, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.control.iter_mut().filter(|_| is_scope).for_each(|control| control.open.push(name));
        let outcome = visit(self);
        self.control.iter_mut().filter(|_| is_scope).for_each(|control| control.open.truncate(control.open.len() - 1));
        outcome
    }

    /// Returns whether anything in `body` is needed.
    fn mark(&mut self, body: &[Stmt]) -> bool {
        let mut any = false;
        for Stmt { name, action } in body.iter().rev() {
            let is_scope = matches!(action, Action::Scope(_) | Action::Loop(_));
            let mark_all =
                |live: &mut Self| action.bodies().iter().fold(false, |found, inner| live.mark(inner) | found);
            let holds_live_code = self.within(*name, is_scope, mark_all);
            if is_scope && holds_live_code {
                self.keep(Busy::Scope(*name));
            }
            if !self.is_needed(action, holds_live_code) {
                continue;
            }
            any = true;
            for reg in action.operands().iter().filter_map(|value| value.reg()) {
                self.grown |= !std::mem::replace(&mut self.registers[reg.index()], true);
            }
            let used = match action {
                Action::Load { array, .. } => &mut self.arrays[array.0 as usize],
                Action::Call(function) => &mut self.functions[function.0 as usize],
                _ => continue,
            };
            self.grown |= !std::mem::replace(used, true);
        }
        any
    }

    fn sweep(&mut self, body: &mut Vec<Stmt>) {
        body.retain_mut(|Stmt { name, action }| {
            let is_scope = matches!(action, Action::Scope(_) | Action::Loop(_));
            self.within(*name, is_scope, |live| action.bodies_mut().iter_mut().for_each(|inner| live.sweep(inner)));
            self.is_needed(action, action.bodies().iter().any(|inner| !inner.is_empty()))
        });
    }
}
