//! One pass over the model. Lowering a block first lowers the blocks that it reads, which gives the order of execution.

use std::rc::Rc;

use mutagrid_diagram::Port;
use mutagrid_diagram::rate::Rate;
use mutagrid_engine::{Builder, Code, ContinuousState, Phases, Reg, Type, Value};
use mutagrid_formalism::{Code as Problem, Compiled, Diagnostic, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{KnownLoops, Loops};
use super::observe::ColumnNames;
use super::rates::Hit;
use super::signal::Origin;
use super::stores::StoreUse;
use super::timing::Timing;
use super::typing::TypeWishes;
use super::variables::Variables;
use super::{Cx, Netlist, NodeId, Problems, Result, Shape, Signal, Source};
use crate::blocks;
use crate::model::SimulinkModel;

/// What the passes so far have found out.
pub(super) struct Learnt {
    /// Of inputs that a block needs to know before they are computed.
    pub shapes: FxHashMap<(NodeId, usize), (Shape, Option<NodeId>)>,
    /// Of blocks whose type is decided downstream.
    pub types: FxHashMap<NodeId, Type>,
    /// Of root Inports whose size is decided downstream.
    pub sizes: FxHashMap<NodeId, Vec<usize>>,
    /// Inputs of Mux and Bus Creator blocks that must be passed on unevaluated, or they would close a loop.
    pub promised: FxHashSet<(NodeId, usize)>,
    /// Pairs of a block and a subsystem that it calls.
    pub calls: Vec<(NodeId, NodeId)>,
    /// Pairs of blocks that share a data store, in the order in which they must run.
    pub earlier: Vec<(NodeId, NodeId)>,
    /// Matrix gains whose input has proved to be a scalar.
    pub scalar_inputs: Vec<NodeId>,
    pub loops: KnownLoops,
    pub rates: Vec<Rate>,
    /// Of blocks that change the rate.
    pub input_rates: FxHashMap<NodeId, Rate>,
    pub timing: Timing,
}

impl Learnt {
    pub(super) fn new(netlist: &Netlist<'_>, timing: Timing) -> Self {
        let rates = vec![timing.base_rate(); netlist.nodes.len()];
        let (shapes, types, promised, input_rates) = Default::default();
        Learnt {
            sizes: FxHashMap::default(),
            shapes,
            types,
            promised,
            calls: Vec::new(),
            earlier: Vec::new(),
            scalar_inputs: Vec::new(),
            loops: KnownLoops::default(),
            rates,
            input_rates,
            timing,
        }
    }

    pub(super) fn assumptions(&self) -> usize {
        self.shapes.len() * (1 + self.scalar_inputs.len())
            + self.scalar_inputs.len()
            + self.sizes.len()
            + self.types.len()
            + self.promised.len()
            + self.earlier.len()
            + 3 * self.loops.len()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Waiting,
    Underway,
    Done,
}

/// What lowering a node has shown.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub progress: Progress,
    pub outputs: Vec<Rc<Signal>>,
    pub declared: Option<Rate>,
    pub varies: bool,
    /// The non-virtual blocks that it reads.
    pub drivers: Vec<NodeId>,
    /// How many of them it reads to compute its outputs.
    pub direct_drivers: usize,
    /// It guards its code itself, and may read inputs of any rate.
    pub own_timing: bool,
    /// Its rate owes nothing to its inputs'.
    pub decoupled: bool,
    /// It has a problem, or reads a block that has.
    pub broken: bool,
    /// For an output of a conditional subsystem: whether it was written in this step.
    pub written: Option<Value>,
    /// Its place in the order of execution.
    pub order: usize,
    /// An Integrator's variables, and their values before any reset.
    pub state_port: Option<(Vec<Reg>, Rc<Signal>)>,
}

pub(super) type Later<'a> = Box<dyn FnOnce(&mut Cx<'_, 'a>) -> Result<()> + 'a>;

/// The code of the root, or of a conditional subsystem.
#[derive(Default)]
pub(crate) struct Section<'a> {
    /// Runs before `output`.
    pub(super) prelude: Code,
    pub(super) output: Code,
    pub(super) updates: Vec<(NodeId, Later<'a>)>,
    pub(super) derivatives: Vec<(NodeId, Later<'a>)>,
    /// Puts the states back to their initial values.
    pub reset: Code,
    /// Runs when the subsystem stops being executed.
    pub disable: Code,
}

pub(crate) struct Pass<'a> {
    pub(super) model: &'a SimulinkModel,
    pub(super) settings: &'a Settings,
    pub(super) netlist: &'a Netlist<'a>,
    pub(super) learnt: &'a mut Learnt,
    pub(super) b: Builder,
    pub(super) variables: Variables<'a>,
    pub(super) facts: Vec<Facts>,
    /// By context.
    pub(super) sections: FxHashMap<Option<NodeId>, Section<'a>>,
    /// The inputs being fetched, outermost first.
    pub(super) trail: Vec<(NodeId, Port)>,
    /// Shapes taken on trust, to be checked when everything is lowered.
    pub(super) assumed: Vec<(NodeId, usize, Shape)>,
    /// Matrix gains that have taken a scalar for a vector.
    pub(super) widened: Vec<NodeId>,
    pub(super) loops: Loops,
    pub(super) wishes: TypeWishes,
    pub(super) store_uses: Vec<StoreUse>,
    pub(super) hits: Vec<Hit>,
    pub(super) major: Option<Reg>,
    pub(super) on_grid: Option<Reg>,
    /// Runs first in each major step.
    pub(super) prelude: Code,
    pub(super) phases: Phases,
    pub(super) states: Vec<(NodeId, ContinuousState)>,
    pub(super) crossings: Vec<(NodeId, Value)>,
    pub(super) input_limits: Vec<(Option<f64>, Option<f64>)>,
    pub(super) input_names: ColumnNames,
    pub(super) problems: Vec<(NodeId, Diagnostic)>,
    pub(super) learnt_more: bool,
    finished: usize,
    /// Of all the outputs so far.
    pub(super) elements: usize,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        model: &'a SimulinkModel,
        settings: &'a Settings,
        netlist: &'a Netlist<'a>,
        learnt: &'a mut Learnt,
        mut b: Builder,
    ) -> std::result::Result<Self, Problems> {
        let variables = Variables::new(model, settings, netlist, &mut b)?;
        b.enter("major");
        let major = learnt.timing.has_minor_steps().then(|| b.variable(true));
        let on_grid = learnt.timing.is_adaptive().then(|| b.variable(true));
        Ok(Pass {
            model,
            settings,
            netlist,
            learnt,
            b,
            variables,
            facts: vec![Facts::default(); netlist.nodes.len()],
            sections: FxHashMap::default(),
            trail: Vec::new(),
            assumed: Vec::new(),
            widened: Vec::new(),
            loops: Loops::default(),
            wishes: TypeWishes::default(),
            store_uses: Vec::new(),
            hits: Vec::new(),
            major,
            on_grid,
            prelude: Code::default(),
            phases: Phases { major, on_grid, ..Phases::default() },
            states: Vec::new(),
            crossings: Vec::new(),
            input_limits: Vec::new(),
            input_names: ColumnNames::default(),
            problems: netlist.problems.clone(),
            learnt_more: false,
            finished: 0,
            elements: 0,
        })
    }

    pub(super) fn lower_model(&mut self) {
        // First, so that the program's inputs are in the order of the ports.
        self.netlist.ports(self.netlist.root.clone(), "Inport").into_iter().for_each(|inport| self.lower(inport));
        let root = self.lower_context(None);
        self.phases.update = self.run_later(root.updates, "update");
        self.phases.derivatives = self.run_later(root.derivatives, "derivatives");
        // Virtual blocks that nothing reads can still be wrong.
        (0..self.netlist.nodes.len()).for_each(|node| self.lower(node));
        self.check_assumed_shapes();
        self.learn_about_loops();
        self.check_widened_inputs();
        self.decide_types();
        self.propagate_rates();
        if !self.learnt_more {
            self.order_store_uses();
        }
        self.phases.output = root.output;
    }

    pub(super) fn is_settled(&self) -> bool {
        !self.learnt_more
    }

    pub(super) fn finish(mut self) -> std::result::Result<Compiled, Problems> {
        let mut errors = self.variables.unused_parameters();
        let mut sinks = self.observe().unwrap_or_else(|problems| {
            errors.extend(problems);
            Vec::new()
        });
        errors.extend(self.check_timing().err());
        sinks.extend(self.store_writers());
        let nodes = &self.netlist.nodes;
        let acts = |&node: &NodeId| !nodes[node].spec.is_virtual() && blocks::has_side_effects(nodes[node].block);
        sinks.extend((0..nodes.len()).filter(acts));
        self.problems
            .extend((0..nodes.len()).filter_map(|id| Some((id, nodes[id].spec.check(nodes[id].block).err()?))));
        self.problems.sort_by_key(|(node, _)| *node);
        let is_adaptive = self.learnt.timing.is_adaptive();
        let matters = self.netlist.upstream_of(sinks);
        self.excuse_guesses();
        self.define_solvers(&matters);
        let mut warnings = Vec::new();
        for (node, problem) in std::mem::take(&mut self.problems) {
            let is_error = problem.code.is_rejection() || matters[node] || self.b.program().columns().is_empty();
            let (list, problem) =
                (if is_error { &mut errors } else { &mut warnings }, problem.at(self.netlist.path(node)));
            if !list.contains(&problem) {
                list.push(problem);
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        // What nothing observes must not steer the solver, or it would change the error in what is observed.
        self.phases.states =
            self.states.iter().filter(|(node, _)| !is_adaptive || matters[*node]).map(|(_, state)| *state).collect();
        let is_watched = |node: NodeId| is_adaptive && matters[node] && self.learnt.rates[node] == Rate::Continuous;
        self.phases.crossings =
            self.crossings.iter().filter(|(node, _)| is_watched(*node)).map(|(_, value)| *value).collect();
        self.schedule();
        let assumptions = [&self.model.assumptions[..], &self.learnt.timing.assumptions()].concat();
        Ok(Compiled {
            program: self.b.finish(),
            tolerance: self.learnt.loops.widen(self.learnt.timing.tolerance()),
            subdivision: (!self.learnt.timing.is_fixed_step()).then(|| self.learnt.timing.subdivision()),
            input_limits: self.input_limits,
            assumptions,
            warnings,
        })
    }

    fn schedule(&mut self) {
        let mut phases = std::mem::take(&mut self.phases);
        let mut output = self.hit_code(&mut phases.update);
        output.push_if(self.major.map_or(Value::ONE, Value::from), std::mem::take(&mut self.prelude));
        output.push_if(Value::ONE, phases.output);
        let timing = &self.learnt.timing;
        self.b.schedule(Phases { output, ..phases }, timing.solver(), timing.clock());
    }

    /// Lowers the non-virtual blocks of the root or of a conditional subsystem.
    pub(super) fn lower_context(&mut self, context: Option<NodeId>) -> Section<'a> {
        self.lower_loops(context);
        let nodes = &self.netlist.nodes;
        let mut pending: Vec<NodeId> =
            context.map_or(self.netlist.root.clone(), |id| nodes[id].children.clone()).rev().collect();
        while let Some(node) = pending.pop() {
            if nodes[node].spec.is_virtual() {
                pending.extend(nodes[node].children.clone().rev());
            } else {
                self.lower(node);
            }
        }
        self.sections.remove(&context).unwrap_or_default()
    }

    pub(super) fn lower(&mut self, node: NodeId) {
        if self.facts[node].progress != Progress::Waiting {
            return;
        }
        let caller =
            self.learnt.calls.iter().find(|call| call.1 == node && self.facts[call.0].progress == Progress::Waiting);
        if let Some(&(caller, _)) = caller {
            self.lower(caller);
            return self.lower(node);
        }
        let netlist = self.netlist;
        let spec = netlist.nodes[node].spec;
        self.facts[node].progress = Progress::Underway;
        let earlier: Vec<NodeId> =
            self.learnt.earlier.iter().filter(|pair| pair.1 == node).map(|pair| pair.0).collect();
        earlier.into_iter().for_each(|first| self.lower(first));
        let (outputs, code) = self.write(node, "output", |cx| {
            cx.spend_elements(&[])?;
            let mut outputs = spec.lower(cx)?;
            cx.spend_elements(&outputs)?;
            if !spec.is_virtual() {
                cx.declare_sample_time_parameter()?;
                cx.check_override(&outputs)?;
                outputs.iter_mut().for_each(|output| cx.publish(output));
            }
            Ok(outputs)
        });
        let facts = &mut self.facts[node];
        facts.direct_drivers = facts.drivers.len();
        let mut outputs = outputs.unwrap_or_default();
        for (port, output) in outputs.iter_mut().enumerate() {
            if facts.broken {
                Rc::make_mut(output).broken = true;
            }
            if output.origins.is_empty() {
                let origin = Origin { source: Source { node, port }, promised: None };
                Rc::make_mut(output).origins = vec![Some(origin); output.values.len()];
            }
        }
        (facts.outputs, facts.progress, facts.order) = (outputs, Progress::Done, self.finished);
        self.finished += 1;
        // What a called subsystem reads must be computed before its caller runs.
        let callees: Vec<NodeId> = self.learnt.calls.iter().filter(|call| call.0 == node).map(|call| call.1).collect();
        callees.into_iter().for_each(|callee| self.lower_if_reachable(callee));
        if !code.is_empty() {
            let guard = self.guard(node);
            match self.loop_body(node) {
                Some(body) => body.push_if(guard, code),
                None => self.sections.entry(netlist.nodes[node].context).or_default().output.push_if(guard, code),
            }
        }
    }

    /// A block in a conditional subsystem can only be lowered as a part of it.
    fn lower_if_reachable(&mut self, node: NodeId) {
        match self.netlist.nodes[node].context.filter(|&context| self.facts[context].progress == Progress::Waiting) {
            Some(context) => self.lower_if_reachable(context),
            None => self.lower(node),
        }
    }

    /// Runs a part of a block's lowering, and returns the code that it wrote.
    pub(super) fn write<T>(
        &mut self,
        node: NodeId,
        phase: &str,
        part: impl FnOnce(&mut Cx<'_, 'a>) -> Result<T>,
    ) -> (Option<T>, Code) {
        let (suspended, place) = (self.b.suspend(), self.b.enter((self.netlist.nodes[node].key, phase)));
        self.b.label(|| self.netlist.path(node));
        let result = part(&mut Cx { pass: self, node });
        self.b.leave(place);
        let code = self.b.resume(suspended);
        (result.map_err(|problem| self.report(node, problem)).ok(), code)
    }

    /// Problems downstream of another are left out, since they may be only its echo.
    pub(super) fn report(&mut self, node: NodeId, problem: Diagnostic) {
        let is_own =
            matches!(problem.code, Problem::UndefinedVariable | Problem::InvalidParameter | Problem::UnsupportedBlock);
        if !std::mem::replace(&mut self.facts[node].broken, true) || is_own {
            self.problems.push((node, problem));
        }
    }

    pub(super) fn run_later(&mut self, parts: Vec<(NodeId, Later<'a>)>, phase: &str) -> Code {
        let mut all = Code::default();
        for (node, part) in parts {
            let (_, code) = self.write(node, phase, part);
            if !code.is_empty() {
                all.push_if(if phase == "update" { self.guard(node) } else { Value::ONE }, code);
            }
        }
        all
    }

    /// The signal at an input, lowering its source if need be.
    pub(super) fn fetch(&mut self, node: NodeId, port: Port) -> Rc<Signal> {
        match self.netlist.nodes[node].link(port) {
            Some(link) => self.fetch_for(node, port, link.from),
            None => Rc::new(Signal::ground()),
        }
    }

    pub(super) fn fetch_for(&mut self, node: NodeId, port: Port, source: Source) -> Rc<Signal> {
        if source.port == Source::STATE_PORT && self.netlist.nodes[source.node].is("Integrator") {
            let signal = self.state_port(source.node).1;
            self.facts[node].broken |= signal.broken;
            return signal;
        }
        if let Some(guess) = self.guess(source) {
            return guess;
        }
        self.trail.push((node, port));
        self.lower(source.node);
        let signal = match self.facts[source.node].progress {
            Progress::Done => self.output(source),
            _ => self.break_loop(source.node),
        };
        self.trail.pop();
        self.facts[node].broken |= signal.broken;
        signal
    }

    /// It is there before the Integrator itself is lowered, which is how it breaks a loop through a reset.
    pub(super) fn state_port(&mut self, node: NodeId) -> (Vec<Reg>, Rc<Signal>) {
        if let Some(known) = &self.facts[node].state_port {
            return known.clone();
        }
        let (made, code) = self.write(node, "state", blocks::integrator_states);
        let (variables, mut signal) = made.unwrap_or_else(|| (Vec::new(), Signal { broken: true, ..Signal::ground() }));
        let origin = Origin { source: Source { node, port: Source::STATE_PORT }, promised: None };
        signal.origins = vec![Some(origin); signal.values.len()];
        self.sections.entry(self.netlist.nodes[node].context).or_default().output.push_if(Value::ONE, code);
        self.facts[node].state_port.insert((variables, Rc::new(signal))).clone()
    }

    /// An edit can take a port away, and with it the wire.
    pub(super) fn output(&self, source: Source) -> Rc<Signal> {
        let facts = &self.facts[source.node];
        let port = if source.port == Source::STATE_PORT { facts.outputs.len().wrapping_sub(1) } else { source.port };
        facts.outputs.get(port).cloned().unwrap_or_else(|| Rc::new(Signal { broken: facts.broken, ..Signal::ground() }))
    }

    /// The signal at an input with all its promises kept.
    pub(super) fn read(&mut self, node: NodeId, port: Port) -> Rc<Signal> {
        let signal = self.fetch(node, port);
        let signal = self.keep_promises(node, port, signal);
        self.check_is_solved(node, &signal);
        signal
    }

    pub(super) fn keep_promises(&mut self, node: NodeId, port: Port, mut signal: Rc<Signal>) -> Rc<Signal> {
        for index in 0..signal.values.len() {
            for hops in 0.. {
                let Some(Origin { source, promised: Some(element) }) = signal.origins[index] else { break };
                let kept = if hops < self.netlist.nodes.len() {
                    self.fetch_for(node, port, source)
                } else {
                    self.break_loop(node)
                };
                let signal = Rc::make_mut(&mut signal);
                signal.values[index] = kept.values.get(element).copied().unwrap_or(Value::ZERO);
                signal.origins[index] = kept.origins.get(element).copied().flatten();
                signal.broken |= kept.broken;
            }
        }
        self.facts[node].broken |= signal.broken;
        signal
    }
}
