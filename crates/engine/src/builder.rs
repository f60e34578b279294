//! Writes a step program, folding constants as it goes.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::optimize::{fold, optimize};
use crate::program::{Action, Memory, Name, Register, Routine, Stmt};
use crate::{Array, Cause, Column, Function, Input, Op, Program, Reg, Role, Type, Value};

/// A run of statements, to be placed with [`Builder::append`] or handed over as a phase.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub(crate) stmts: Vec<Stmt>,
    open: Vec<Open>,
}

/// A construct that has been begun, with the statements before it.
#[derive(Clone, Debug)]
struct Open {
    name: Name,
    before: Vec<Stmt>,
    construct: Construct,
}

#[derive(Clone, Debug)]
enum Construct {
    Then(Value),
    Else(Value, Vec<Stmt>),
    Scope,
    Loop,
}

/// A scope or loop that [`Builder::exit`] can leave. It is valid only within the [`Code`] that began it.
#[derive(Clone, Copy, Debug)]
pub struct Label(u32);

/// The part of the model that code is being written for. See [`Builder::enter`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Place(pub(crate) Name);

/// From one name of a place to the next.
pub(crate) const NAME_STEP: Name = 0x9e37_79b9_7f4a_7c15;

impl Code {
    pub fn is_empty(&self) -> bool {
        self.stmts.is_empty() && self.open.is_empty()
    }

    /// Adds `code` at the end, to run only if `condition` holds.
    pub fn push_if(&mut self, condition: Value, mut code: Code) {
        match (condition.constant(), code.stmts.first()) {
            (Some(0.0), _) | (_, None) => {}
            (Some(_), _) => self.stmts.append(&mut code.stmts),
            (None, Some(first)) => {
                let name = !first.name;
                self.stmts.push(Stmt { name, action: Action::If { condition, branches: [code.stmts, Vec::new()] } });
            }
        }
    }

    fn label_depth(&self) -> u32 {
        self.open.iter().filter(|open| matches!(open.construct, Construct::Scope | Construct::Loop)).count() as u32
    }

    fn close(&mut self) {
        let Some(Open { name, before, construct }) = self.open.pop() else { return };
        let body = std::mem::replace(&mut self.stmts, before);
        let action = match construct {
            Construct::Then(condition) => Action::If { condition, branches: [body, Vec::new()] },
            Construct::Else(condition, then) => Action::If { condition, branches: [then, body] },
            Construct::Scope => Action::Scope(body),
            Construct::Loop => Action::Loop(body),
        };
        match action {
            Action::If { condition: Value::Const(condition), branches: [then, otherwise] } => {
                self.stmts.extend(if condition != 0.0 { then } else { otherwise });
            }
            action => self.stmts.push(Stmt { name, action }),
        }
    }
}

#[derive(Debug)]
pub struct Builder {
    pub(crate) program: Program,
    code: Code,
    pub(crate) place: Place,
    /// By register: known once the test's parameters are, and never changed.
    invariant: Vec<bool>,
}

impl Default for Builder {
    fn default() -> Self {
        let mut builder = Builder::extend(Program::default());
        builder.variable(0.0);
        builder
    }
}

macro_rules! binary_shorthands {
    ($($name:ident => $op:ident,)*) => {$(
        pub fn $name(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
            self.binary(Op::$op, a, b)
        }
    )*};
}

/// Operations. Each gives a constant, one of its operands, or a new register that nothing else assigns.
impl Builder {
    pub fn apply(&mut self, op: Op, args: [Value; 3]) -> Value {
        if let Some(value) = fold(op, args) {
            return value;
        }
        let invariant = args.iter().all(|&arg| self.is_invariant(arg));
        let target = self.register(0.0, Lifetime::Temporary);
        let stmt = Stmt { name: self.place.0, action: Action::Assign { target, op, args } };
        if invariant {
            self.invariant[target.index()] = true;
            self.program.init.push(stmt);
        } else {
            self.code.stmts.push(stmt);
        }
        target.into()
    }

    pub fn unary(&mut self, op: Op, a: impl Into<Value>) -> Value {
        self.apply(op, [a.into(), Value::ZERO, Value::ZERO])
    }

    pub fn binary(&mut self, op: Op, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.apply(op, [a.into(), b.into(), Value::ZERO])
    }

    pub fn select(&mut self, condition: impl Into<Value>, yes: impl Into<Value>, no: impl Into<Value>) -> Value {
        self.apply(Op::Select, [condition.into(), yes.into(), no.into()])
    }

    binary_shorthands! {
        add => Add, sub => Sub, mul => Mul, div => Div, min => Min, max => Max,
        eq => Eq, ne => Ne, lt => Lt, le => Le, and => And, or => Or,
    }

    pub fn gt(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.lt(b, a)
    }

    pub fn ge(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.le(b, a)
    }

    pub fn not(&mut self, a: impl Into<Value>) -> Value {
        self.eq(a, 0.0)
    }

    pub fn neg(&mut self, a: impl Into<Value>) -> Value {
        self.unary(Op::Neg, a)
    }

    pub fn abs(&mut self, a: impl Into<Value>) -> Value {
        self.unary(Op::Abs, a)
    }

    pub fn is_nan(&mut self, a: impl Into<Value>) -> Value {
        let a = a.into();
        self.ne(a, a)
    }

    /// The value as it is now, whatever is assigned later. Where the statement does not run, it keeps its last value.
    pub fn snapshot(&mut self, value: impl Into<Value>) -> Value {
        let target = self.register(0.0, Lifetime::Temporary);
        self.set(target, value);
        target.into()
    }

    /// Whether the value is the same at all times of a run: a constant, or computed from test parameters.
    pub fn is_invariant(&self, value: Value) -> bool {
        value.reg().is_none_or(|reg| self.invariant[reg.index()])
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Lifetime {
    Temporary,
    Variable,
}

/// State.
impl Builder {
    pub fn time(&self) -> Value {
        Reg::TIME.into()
    }

    /// A register that keeps its value from step to step. `initial` must be invariant.
    pub fn variable(&mut self, initial: impl Into<Value>) -> Reg {
        let initial = initial.into();
        let reg = self.register(initial.constant().unwrap_or(0.0), Lifetime::Variable);
        if initial.constant().is_none() {
            self.program.init.push(Stmt { name: self.place.0, action: copy(reg, initial) });
        }
        reg
    }

    /// What `value` is before the first step.
    pub fn initial_value(&self, value: Value) -> Value {
        let Some(reg) = value.reg() else { return value };
        let assigned = self.program.init.iter().rev().find(|stmt| stmt.action.target() == Some(reg));
        match assigned.map(|stmt| &stmt.action) {
            Some(Action::Assign { op: Op::Copy, args, .. }) => args[0],
            _ if self.is_invariant(value) => value,
            _ => self.program.registers[reg.index()].initial.into(),
        }
    }

    pub fn set(&mut self, variable: Reg, value: impl Into<Value>) {
        self.emit(copy(variable, value.into()));
    }

    /// Indexed memory, counted from 0.
    pub fn array(&mut self, initial: impl Into<Arc<[f64]>>) -> Array {
        let name = self.next_name();
        self.program.arrays.push(Memory { name, initial: initial.into() });
        Array(self.program.arrays.len() as u32 - 1)
    }

    /// Gives 0 outside the array: check an index that comes from the model.
    pub fn load(&mut self, array: Array, index: impl Into<Value>) -> Value {
        let target = self.register(0.0, Lifetime::Temporary);
        self.emit(Action::Load { target, array, index: index.into() });
        target.into()
    }

    /// Does nothing outside the array.
    pub fn store(&mut self, array: Array, index: impl Into<Value>, value: impl Into<Value>) {
        self.emit(Action::Store { array, args: [index.into(), value.into()] });
    }

    fn register(&mut self, initial: f64, lifetime: Lifetime) -> Reg {
        let name = self.next_name();
        self.program.registers.push(Register { name, initial, scratch: lifetime == Lifetime::Temporary });
        self.invariant.push(false);
        Reg(self.program.registers.len() as u32 - 1)
    }
}

pub(crate) fn copy(target: Reg, value: Value) -> Action {
    Action::Assign { target, op: Op::Copy, args: [value, Value::ZERO, Value::ZERO] }
}

/// Control flow. Each `begin_` is closed by [`Builder::end`].
impl Builder {
    pub fn begin_if(&mut self, condition: impl Into<Value>) {
        self.begin(Construct::Then(condition.into()));
    }

    /// Turns to the other branch of the innermost `begin_if`.
    pub fn begin_else(&mut self) {
        if let Some(open) = self.code.open.last_mut()
            && let Construct::Then(condition) = open.construct
        {
            open.construct = Construct::Else(condition, std::mem::take(&mut self.code.stmts));
        }
    }

    /// Runs once. Leaving it early gives `return` and `continue`.
    pub fn begin_scope(&mut self) -> Label {
        self.begin(Construct::Scope);
        Label(self.code.label_depth())
    }

    /// Repeats until it is left, or the step's budget of iterations is spent.
    pub fn begin_loop(&mut self) -> Label {
        self.begin(Construct::Loop);
        Label(self.code.label_depth())
    }

    pub fn end(&mut self) {
        self.code.close();
    }

    pub fn exit(&mut self, label: Label) {
        self.emit(Action::Exit(self.code.label_depth() - label.0));
    }

    pub fn exit_if(&mut self, condition: impl Into<Value>, label: Label) {
        self.begin_if(condition);
        self.exit(label);
        self.end();
    }

    /// Ends the run with a model error.
    pub fn fail_if(&mut self, condition: impl Into<Value>, message: impl Into<Arc<str>>) {
        self.begin_if(condition);
        self.emit(Action::Fail(Cause::Model(message.into())));
        self.end();
    }

    /// Ends the run without a verdict, where the model needs something that the simulator lacks.
    pub fn give_up_if(&mut self, condition: impl Into<Value>, message: impl Into<Arc<str>>) {
        self.begin_if(condition);
        self.emit(Action::Fail(Cause::Simulator(message.into())));
        self.end();
    }

    /// Makes the present sample the last.
    pub fn stop_if(&mut self, condition: impl Into<Value>) {
        self.begin_if(condition);
        self.emit(Action::Stop);
        self.end();
    }

    /// A function takes and returns values through variables. It may be called before it is defined, and may recurse:
    /// the results of operations in its body survive an inner call, and variables are shared.
    pub fn declare(&mut self) -> Function {
        let name = self.next_name();
        self.program.functions.push(Routine { name, body: Vec::new() });
        Function(self.program.functions.len() as u32 - 1)
    }

    /// Adds to the function's body.
    pub fn define(&mut self, function: Function, body: Code) {
        self.program.functions[function.0 as usize].body.extend(body.stmts);
    }

    pub fn call(&mut self, function: Function) {
        self.emit(Action::Call(function));
    }

    fn begin(&mut self, construct: Construct) {
        let name = self.next_name();
        let before = std::mem::take(&mut self.code.stmts);
        self.code.open.push(Open { name, before, construct });
    }
}

/// Where code goes.
impl Builder {
    /// Sets the code written so far aside and starts afresh.
    pub fn suspend(&mut self) -> Code {
        std::mem::take(&mut self.code)
    }

    /// Goes back to suspended code, and returns what was written meanwhile, with any open construct closed.
    pub fn resume(&mut self, suspended: Code) -> Code {
        let mut written = std::mem::replace(&mut self.code, suspended);
        while !written.open.is_empty() {
            written.close();
        }
        written
    }

    /// The code that `write` writes, to be placed later.
    pub fn capture(&mut self, write: impl FnOnce(&mut Self)) -> Code {
        let suspended = self.suspend();
        write(self);
        self.resume(suspended)
    }

    pub fn append(&mut self, code: Code) {
        self.code.stmts.extend(code.stmts);
    }

    /// Adds code that runs once, before the first step.
    pub fn at_start(&mut self, code: Code) {
        self.program.init.extend(code.stmts);
    }

    /// Adds code that runs at each sample, when the columns have their values.
    pub fn at_sample(&mut self, code: Code) {
        self.program.monitor.extend(code.stmts);
    }

    /// Adds code that runs once, after the last sample of a run that did not fail. It may read variables only.
    pub fn at_finish(&mut self, code: Code) {
        self.program.finish.extend(code.stmts);
    }

    /// Says which part of the model the following code is for, by a key that an edit elsewhere leaves alone. The fast
    /// executor aligns mutants by it. Returns the place to give back to [`Builder::leave`].
    pub fn enter(&mut self, key: impl Hash) -> Place {
        std::mem::replace(&mut self.place, Place(FxBuildHasher.hash_one(key)))
    }

    pub fn leave(&mut self, outer: Place) {
        self.place = outer;
    }

    fn next_name(&mut self) -> Name {
        self.place.0 = self.place.0.wrapping_add(NAME_STEP);
        self.place.0
    }

    pub(crate) fn emit(&mut self, action: Action) {
        let name = self.next_name();
        self.code.stmts.push(Stmt { name, action });
    }
}

/// The program's interface.
impl Builder {
    /// Reopens a program, to add a monitor to it.
    pub fn extend(program: Program) -> Self {
        let mut invariant = vec![false; program.registers.len()];
        for parameter in &program.parameters {
            invariant[parameter.reg.index()] = true;
        }
        Builder { program, code: Code::default(), place: Place::default(), invariant }
    }

    /// What has been built so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// A signal that the test supplies. `ty` only informs those who make tests: the value is not converted.
    pub fn input(&mut self, name: String, ty: Type) -> Value {
        let reg = self.register(0.0, Lifetime::Variable);
        self.program.inputs.push(Input { name, ty, reg });
        reg.into()
    }

    /// A number that each test sets once.
    pub fn parameter(&mut self, name: String) -> Value {
        let reg = self.register(0.0, Lifetime::Variable);
        self.invariant[reg.index()] = true;
        self.program.parameters.push(Input { name, ty: Type::Double, reg });
        reg.into()
    }

    pub fn column(&mut self, name: String, role: Role, value: Value) {
        self.program.columns.push(Column { name, role, value, is_exact: false });
    }

    /// A column of [`string_code`](crate::string_code)s, which are compared exactly.
    pub fn string_column(&mut self, name: String, role: Role, value: Value) {
        self.program.columns.push(Column { name, role, value, is_exact: true });
    }

    /// Adds a variable to those that a run reports at its end.
    pub fn result(&mut self, variable: Reg) {
        self.program.results.push(variable);
    }

    pub fn finish(mut self) -> Program {
        optimize(&mut self.program);
        self.program
    }
}
