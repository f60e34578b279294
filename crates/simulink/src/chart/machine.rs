//! Entering, executing and leaving states. Each is a function of the step program, since a broadcast re-enters them.

use mutagrid_engine::{Builder, Function, Label, Reg, Value};
use mutagrid_formalism::Diagnostic;
use mutagrid_matlab::{Dialect, Language, Persistent};
use rustc_hash::FxHashMap;

use super::data::Store;
use super::duration::Duration;
use super::events::Signals;
use super::label::Occasion;
use super::outline::Outline;
use super::structure::{ROOT, Scope, StateId, StateKind, Vertex};
use super::subsystem::Subsystem;
use super::super_step::SuperStep;
use super::temporal::{Timer, Watch};
use crate::lower::{Result, refuse};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Routine {
    /// Marks the state active and runs its entry actions.
    Activate,
    EnterChildren,
    Execute,
    ExitChildren,
    Exit,
    /// In a continuous-time chart: runs the `during` actions.
    Evolve,
    /// In a continuous-time chart: looks for a valid transition.
    Probe,
}

/// What must still hold after a broadcast for the action that sent it to go on: Stateflow's early return logic.
#[derive(Clone, Copy)]
pub(super) enum Survival {
    Active(StateId),
    /// Active, with no active child.
    Vacant(StateId),
}

/// Where an action or a condition stands.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// Names are looked up from here.
    pub scope: StateId,
    /// The state whose time temporal operators measure.
    pub timed: StateId,
    pub survival: Survival,
}

pub(super) struct Machine<'c> {
    pub outline: &'c Outline<'c>,
    pub path: String,
    pub store: Store,
    pub signals: Signals,
    /// By state.
    pub active: Vec<Reg>,
    /// By state: the child that was entered last.
    last_child: Vec<Reg>,
    /// Every variable that a reset puts back, with its initial value.
    pub memory: Vec<(Reg, Value)>,
    /// The functions being inlined, outermost first.
    pub calls: Vec<StateId>,
    /// How many calls and broadcasts have been written.
    pub inlined: usize,
    pub broadcasts: usize,
    pub dialect: Dialect,
    pub persistent: Persistent,
    /// The time for which the chart has been running.
    pub clock: Reg,
    pub timers: Vec<Timer>,
    pub watches: Vec<Watch>,
    pub durations: Vec<Duration>,
    /// Brings the durations up to date, if the chart may have any.
    pub duration_watch: Option<Function>,
    /// The Simulink functions, by their state.
    pub subsystems: FxHashMap<StateId, Subsystem>,
    pub super_step: Option<SuperStep>,
    /// While a probe is written, and what it sets if it finds a valid transition.
    pub is_probing: bool,
    pub would_move: Reg,
    /// The first that an action or a condition has had.
    pub problem: Option<Diagnostic>,
    routines: FxHashMap<(Routine, StateId), Function>,
    unwritten: Vec<(Routine, StateId, Function)>,
}

impl<'c> Machine<'c> {
    pub(super) fn new(
        b: &mut Builder,
        outline: &'c Outline<'c>,
        path: String,
        dialect: Dialect,
        store: Store,
        signals: Signals,
        clock: Reg,
    ) -> Self {
        let [active, last_child]: [Vec<Reg>; 2] =
            [(); 2].map(|()| outline.states.iter().map(|_| b.variable(0.0)).collect());
        let memory = active.iter().chain(&last_child).map(|&state| (state, Value::ZERO)).collect();
        let (calls, inlined, broadcasts, routines, unwritten) = Default::default();
        let (persistent, timers, watches, problem) = Default::default();
        Machine {
            outline,
            path,
            store,
            signals,
            active,
            last_child,
            memory,
            calls,
            inlined,
            broadcasts,
            dialect,
            persistent,
            clock,
            timers,
            watches,
            durations: Vec::new(),
            duration_watch: outline.texts().any(|text| text.contains("duration")).then(|| b.declare()),
            subsystems: FxHashMap::default(),
            super_step: None,
            is_probing: false,
            would_move: b.variable(false),
            problem,
            routines,
            unwritten,
        }
    }

    /// Makes ready for another attempt, with the types that are known by now.
    pub(super) fn forget_code(&mut self) {
        (self.routines, self.persistent, self.inlined) = Default::default();
    }

    pub(super) fn dialect_at(&self, scope: StateId) -> Dialect {
        let is_matlab = self.outline.chart.states[scope].is_matlab_table;
        Dialect { language: if is_matlab { Language::Matlab } else { self.dialect.language }, ..self.dialect }
    }

    pub(super) fn remember(&mut self, b: &mut Builder, initial: impl Into<Value> + Copy) -> Reg {
        let variable = b.variable(initial);
        self.memory.push((variable, initial.into()));
        variable
    }

    pub(super) fn fail_if(&self, b: &mut Builder, condition: impl Into<Value>, message: &str) {
        b.fail_if(condition, format!("{}: {message}", self.path));
    }

    pub(super) fn run(&mut self, b: &mut Builder, routine: Routine, state: StateId) {
        let function = *self.routines.entry((routine, state)).or_insert_with(|| {
            let function = b.declare();
            self.unwritten.push((routine, state, function));
            function
        });
        b.call(function);
    }

    /// Writes every routine that is called. It goes on after a problem, which may be due to a type still unknown.
    pub(super) fn write_routines(&mut self, b: &mut Builder) -> Result<()> {
        let (mut bodies, mut outcome) = (Vec::new(), Ok(()));
        while let Some((routine, state, function)) = self.unwritten.pop() {
            let (outer, place) = (b.suspend(), b.enter((&self.path, routine, state)));
            b.label(|| self.path.clone());
            let done = b.begin_scope();
            outcome = outcome.and(match routine {
                Routine::Activate => self.activate(b, state, done),
                Routine::EnterChildren => self.enter_children(b, state, done),
                Routine::Execute => self.execute(b, state, done),
                Routine::ExitChildren => {
                    self.exit_children(b, state);
                    Ok(())
                }
                Routine::Exit => self.exit(b, state, done),
                Routine::Evolve => {
                    self.evolve(b, state, done);
                    Ok(())
                }
                Routine::Probe => self.probe(b, state, done),
            });
            b.leave(place);
            bodies.push((routine, state, function, b.resume(outer)));
        }
        // Only now is it known which states keep time.
        for (routine, state, function, body) in bodies {
            let timing = b.capture(|b| self.keep_time(b, routine, state));
            b.define(function, timing);
            b.define(function, body);
        }
        self.problem.take().map_or(outcome, Err)
    }

    fn any_child_active(&self, b: &mut Builder, state: StateId) -> Value {
        self.outline.states[state].children.iter().fold(Value::ZERO, |any, &child| b.or(any, self.active[child]))
    }

    pub(super) fn leave_unless(&self, b: &mut Builder, survival: Survival, done: Label) {
        if self.outline.chart.events.iter().all(|event| event.scope != Scope::Local) {
            return;
        }
        let (Survival::Active(state) | Survival::Vacant(state)) = survival;
        let mut is_over = b.not(self.active[state]);
        if let Survival::Vacant(_) = survival {
            let is_taken = self.any_child_active(b, state);
            is_over = b.or(is_over, is_taken);
        }
        b.exit_if(is_over, done);
    }

    pub(super) fn site_of(&self, transition: usize, survival: Survival) -> Site {
        let transition = &self.outline.chart.transitions[transition];
        let (Survival::Active(origin) | Survival::Vacant(origin)) = survival;
        let timed = if let Some(Vertex::State(source)) = transition.source { source } else { origin };
        Site { scope: transition.parent, timed, survival }
    }

    pub(super) fn perform(&mut self, b: &mut Builder, state: StateId, occasion: &Occasion, done: Label) {
        let site = Site { scope: state, timed: state, survival: Survival::Active(state) };
        for section in &self.outline.states[state].sections {
            let mut is_due = Value::from(section.occasions.contains(occasion));
            for other in section.occasions.iter().filter(|_| *occasion == Occasion::During) {
                if let Occasion::On(trigger) = other {
                    let occurs = self.guard(b, trigger, "", site);
                    is_due = b.or(is_due, occurs);
                }
            }
            if is_due != Value::ZERO {
                b.begin_if(is_due);
                self.act(b, &section.actions, site, done);
                b.end();
            }
        }
    }

    fn activate(&mut self, b: &mut Builder, state: StateId, done: Label) -> Result<()> {
        b.set(self.active[state], true);
        b.set(self.last_child[self.outline.parent(state)], state as f64);
        if let Some(super_step) = self.super_step.filter(|_| state != ROOT) {
            b.set(super_step.has_moved, true);
        }
        self.show_activity(b, state, Value::ONE)?;
        self.switch_subsystems(b, Routine::Activate, state);
        self.perform(b, state, &Occasion::Entry, done);
        self.watch_durations(b);
        self.announce(b, &Occasion::Entry, state);
        Ok(())
    }

    /// Enters `state` on the way to `target`, which it holds or is.
    fn enter(&mut self, b: &mut Builder, state: StateId, target: StateId) {
        let done = b.begin_scope();
        self.run(b, Routine::Activate, state);
        self.leave_unless(b, Survival::Vacant(state), done);
        self.descend(b, state, target, done);
        b.end();
    }

    fn descend(&mut self, b: &mut Builder, state: StateId, target: StateId, done: Label) {
        let outline = self.outline;
        if state == target && !outline.has_parallel_children(state) {
            if !outline.states[state].children.is_empty() || !outline.states[state].default.is_empty() {
                self.run(b, Routine::EnterChildren, state);
            }
            return;
        }
        for &child in &outline.states[state].children {
            if outline.is_within(target, child) {
                self.enter(b, child, target);
            } else if outline.has_parallel_children(state) {
                let is_idle = b.not(self.active[child]);
                b.begin_if(is_idle);
                self.enter(b, child, child);
                b.end();
            } else {
                continue;
            }
            self.leave_unless(b, Survival::Active(state), done);
        }
    }

    pub(super) fn enter_chart(&mut self, b: &mut Builder) {
        self.enter(b, ROOT, ROOT);
    }

    fn enter_children(&mut self, b: &mut Builder, state: StateId, done: Label) -> Result<()> {
        let this = &self.outline.states[state];
        for &child in this.children.iter().filter(|_| this.has_history) {
            let was_last = b.eq(self.last_child[state], child as f64);
            b.begin_if(was_last);
            self.enter(b, child, child);
            b.exit(done);
            b.end();
        }
        self.flow(b, &this.default, state, Survival::Vacant(state), done)?;
        match this.children[..] {
            [] => {}
            [only] if this.default.is_empty() => self.enter(b, only, only),
            _ => {
                let name = if state == ROOT { "the chart" } else { &this.signature.name };
                self.fail_if(
                    b,
                    true,
                    &format!("no default transition in {name} leads to a state; add an unconditional one"),
                );
            }
        }
        Ok(())
    }

    fn execute(&mut self, b: &mut Builder, state: StateId, done: Label) -> Result<()> {
        let (outline, survival) = (self.outline, Survival::Active(state));
        let this = &outline.states[state];
        self.flow(b, &this.outer, outline.parent(state), survival, done)?;
        if !outline.chart.is_continuous() {
            self.perform(b, state, &Occasion::During, done);
        }
        self.flow(b, &this.inner, state, survival, done)?;
        if this.children.is_empty() && !this.default.is_empty() {
            self.run(b, Routine::EnterChildren, state);
        }
        self.run_in_children(b, Routine::Execute, state, done);
        Ok(())
    }

    pub(super) fn run_in_children(&mut self, b: &mut Builder, routine: Routine, state: StateId, done: Label) {
        for &child in &self.outline.states[state].children {
            b.begin_if(self.active[child]);
            self.run(b, routine, child);
            if !self.outline.has_parallel_children(state) {
                b.exit(done);
            }
            b.end();
        }
    }

    fn exit_children(&mut self, b: &mut Builder, state: StateId) {
        let done = b.begin_scope();
        for &child in self.outline.states[state].children.iter().rev() {
            b.begin_if(self.active[child]);
            self.run(b, Routine::Exit, child);
            if !self.outline.has_parallel_children(state) {
                b.exit(done);
            }
            b.end();
        }
        b.end();
    }

    fn exit(&mut self, b: &mut Builder, state: StateId, done: Label) -> Result<()> {
        if !self.outline.states[state].children.is_empty() {
            self.run(b, Routine::ExitChildren, state);
            self.leave_unless(b, Survival::Vacant(state), done);
        }
        self.perform(b, state, &Occasion::Exit, done);
        self.switch_subsystems(b, Routine::Exit, state);
        b.set(self.active[state], false);
        self.show_activity(b, state, Value::ZERO)?;
        self.announce(b, &Occasion::Exit, state);
        Ok(())
    }

    /// Leaves what is active in `within`, runs the actions of the transitions `acting`, and enters `target`.
    pub(super) fn transit(
        &mut self,
        b: &mut Builder,
        within: StateId,
        acting: &[usize],
        target: StateId,
        done: Label,
    ) -> Result<()> {
        let outline = self.outline;
        if !self.calls.is_empty()
            || !matches!(outline.chart.states[target].kind, StateKind::Exclusive | StateKind::Parallel)
        {
            refuse!(
                UnsupportedFeature,
                "a transition enters a box or a function, or leaves a function; end it at a state"
            );
        }
        let within = outline.common(within, target);
        let survival = Survival::Vacant(within);
        if !outline.states[within].children.is_empty() {
            self.run(b, Routine::ExitChildren, within);
            self.leave_unless(b, survival, done);
        }
        for &transition in acting {
            self.act(b, &outline.labels[transition].transition_action, self.site_of(transition, survival), done);
        }
        self.descend(b, within, target, done);
        Ok(())
    }
}
