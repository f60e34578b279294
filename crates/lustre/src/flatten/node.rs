//! Makes an instance of a node.

use mutagrid_engine::Op;
use mutagrid_formalism::Code;

use super::{Claim, Flattener, Origin, Scope, Signal, Stream, count, undefined};
use crate::clocks::{BASE, Clock, ClockId};
use crate::dialect::lacking;
use crate::graph::Flow;
use crate::problem::{Result, Span, fail};
use crate::program::{LIBRARY_PATH, declare, is_temporal_operator};
use crate::syntax::{Expr, Kind, Name, Node, Role, Statement, Variable};
use crate::types::{Ends, Type};

impl<'a> Flattener<'a> {
    pub(super) fn main(&mut self, node: &'a Node, premises: &'a [Expr]) {
        let outcome = self.instance(node, BASE, None).map(|scope| {
            for variable in node.variables() {
                let stream = scope.names[&*variable.name.text].0.clone();
                let is_present = self.ticks(stream.clock);
                self.flat.signals.push(Signal { name: variable.name.text.clone(), stream, is_present });
            }
            node.inputs.iter().for_each(|input| self.limit(input, &scope.names[&*input.name.text].0));
            let scope = Scope { is_function: false, ..scope };
            for premise in premises {
                let outcome = self.of_type(&scope, premise, &Type::Bool).and_then(|value| {
                    self.flat.premises.push(value.scalars[0]);
                    self.synchronise(value.clock, BASE, premise.span)
                });
                self.note(outcome);
            }
        });
        self.note(outcome);
    }

    /// Asserts what the declaration of an input says.
    fn limit(&mut self, input: &Variable, stream: &Stream) {
        for ((name, ty), &id) in stream.ty.scalars(&input.name.text).into_iter().zip(&stream.scalars) {
            let graph = &mut self.flat.graph;
            let mut conditions = Vec::new();
            if let Type::Int(Ends(low, high)) = *ty {
                conditions.extend(low.map(|low| graph.number(low)).map(|low| graph.apply(Op::Le, low, id)));
                conditions.extend(high.map(|high| graph.with_number(Op::Le, id, high)));
            }
            if input.is_constant {
                // It is nil at the first step, which an assertion lets pass.
                let before = self.clocks.timed(graph, Flow::Pre { next: id, initial: None }, stream.clock);
                conditions.push(graph.apply(Op::Eq, id, before));
            }
            if !conditions.is_empty() {
                let (holds, applies) = (graph.fold(Op::And, conditions, 1.0), self.ticks(stream.clock));
                self.flat.assertions.push(Claim {
                    name: format!("the declaration of the input `{name}`"),
                    holds,
                    applies,
                });
            }
        }
    }

    /// The outputs of a call that runs on `base`.
    pub(super) fn call(
        &mut self,
        scope: &Scope<'a>,
        name: &'a Name,
        arguments: Vec<(Stream, Span)>,
        base: ClockId,
    ) -> Result<Vec<Stream>> {
        let text = &*name.text;
        let Some(&node) = self.names.nodes.get(text) else {
            if is_temporal_operator(text) {
                let message = format!("there is no node `{text}`; add the line `include \"{LIBRARY_PATH}\"`");
                return fail(Code::UndefinedVariable, name.span, message);
            }
            return undefined("node", name, self.names.nodes.keys().copied());
        };
        if self.calls.contains(&text) {
            return fail(Code::InvalidStructure, name.span, format!("`{text}` calls itself; expand the recursion"));
        }
        if !node.is_function {
            scope.allow_memory(name.span)?;
        }
        count(node.inputs.len(), arguments.len(), name.span)?;
        let inner = self.nested(name.span, |this| this.instance(node, base, Some(arguments)))?;
        Ok(node.outputs.iter().map(|output| inner.names[&*output.name.text].0.clone()).collect())
    }

    /// Without arguments, its inputs are the program's.
    fn instance(&mut self, node: &'a Node, base: ClockId, arguments: Option<Vec<(Stream, Span)>>) -> Result<Scope<'a>> {
        self.checked.insert(&node.name.text);
        let mut scope = Scope { is_function: node.is_function, base, names: Default::default() };
        self.declare_all(&mut scope, node, arguments.as_deref())?;
        for (input, (argument, span)) in node.inputs.iter().zip(arguments.iter().flatten()) {
            self.fit(&scope.names[&*input.name.text].0, argument, *span)?;
        }
        let held = self.clocks.hold(base);
        self.calls.push(&node.name.text);
        let mut excused = Vec::new();
        for statement in &node.statements {
            let outer = self.flat.graph.enter(&statement.key);
            let caller = self.flat.graph.location.replace(node.location(statement).into());
            let outcome = self.statement(&scope, node, statement);
            self.flat.graph.location = caller;
            self.flat.graph.leave(outer);
            if outcome.is_err() {
                excused.extend(statement.defined());
            }
            self.note(outcome);
        }
        for Variable { name, .. } in node.outputs.iter().chain(&node.locals) {
            let scalars = &scope.names[&*name.text].0.scalars;
            let is_open = scalars.iter().any(|&id| matches!(self.flat.graph.flows[id], Flow::Open));
            if is_open && !self.is_spent() && !excused.contains(&&*name.text) {
                let message = format!("no equation defines `{}`, or some part of it; add one", name.text);
                self.note(fail(Code::InvalidStructure, name.span, message));
            }
        }
        self.calls.pop();
        self.clocks.release(held);
        Ok(scope)
    }

    fn declare_all(
        &mut self,
        scope: &mut Scope<'a>,
        node: &'a Node,
        arguments: Option<&[(Stream, Span)]>,
    ) -> Result<()> {
        let mut inputs = 0..;
        for (position, input) in node.inputs.iter().enumerate() {
            let ty = self.type_of(scope, &input.ty)?;
            let scalars = match arguments.map(|all| &all[position]) {
                Some((argument, span)) => {
                    super::require(&ty, &argument.ty, *span).map(|()| argument.scalars.clone())?
                }
                None => {
                    inputs.by_ref().take(ty.width()).map(|number| self.flat.graph.add(Flow::Input(number))).collect()
                }
            };
            self.declare_one(scope, input, Stream { ty, clock: scope.base, scalars }, Origin::Input)?;
        }
        for constant in &node.constants {
            let value = self.constant(scope, constant)?;
            declare(&mut scope.names, &constant.name, (value, Origin::Constant))?;
        }
        for variable in node.outputs.iter().chain(&node.locals) {
            let ty = self.type_of(scope, &variable.ty)?;
            let scalars = (0..ty.width()).map(|_| self.flat.graph.add(Flow::Open)).collect();
            self.declare_one(scope, variable, Stream { ty, clock: scope.base, scalars }, Origin::Equation)?;
        }
        for variable in node.variables() {
            if let Some(sampler) = &variable.sampler {
                let (_, clock) = self.sampled(scope, &sampler.variable, &sampler.value)?;
                self.synchronise(scope.names[&*variable.name.text].0.clock, clock, sampler.variable.span)?;
            }
        }
        Ok(())
    }

    fn declare_one(
        &mut self,
        scope: &mut Scope<'a>,
        variable: &'a Variable,
        mut stream: Stream,
        origin: Origin,
    ) -> Result<()> {
        self.spend(stream.scalars.len(), variable.name.span)?;
        if variable.sampler.is_some() {
            stream.clock = self.clocks.add(Clock::Unknown { fallback: scope.base });
        }
        self.flat.types.insert(variable.name.span, stream.ty.clone());
        declare(&mut scope.names, &variable.name, (stream, origin))
    }

    fn statement(&mut self, scope: &Scope<'a>, node: &Node, statement: &'a Statement) -> Result<()> {
        let Role::Equation(targets) = &statement.role else {
            let value = self.of_type(scope, &statement.value, &Type::Bool)?;
            let (name, holds, applies) = (node.location(statement), value.scalars[0], self.ticks(value.clock));
            match statement.role {
                Role::Assertion => {
                    self.flat.assertions.push(Claim { name: format!("the assertion `{name}`"), holds, applies })
                }
                _ => self.flat.properties.push(Claim { name, holds, applies }),
            }
            return Ok(());
        };
        let wanted: Vec<Stream> = targets.iter().map(|target| self.target(scope, target)).collect::<Result<_>>()?;
        let found = self.expression(scope, &statement.value)?;
        self.fit_all(&wanted, &found, statement.value.span)?;
        for ((target, wanted), found) in targets.iter().zip(wanted).zip(found) {
            for (variable, value) in wanted.scalars.into_iter().zip(found.scalars) {
                if !matches!(self.flat.graph.flows[variable], Flow::Open) {
                    let message =
                        "this is defined twice, or its index is no constant in range; keep one equation for it";
                    return fail(Code::InvalidStructure, target.span, message);
                }
                self.flat.graph.flows[variable] = Flow::Alias(value);
                self.definitions.insert(variable, target);
            }
        }
        Ok(())
    }

    fn target(&mut self, scope: &Scope<'a>, target: &'a Expr) -> Result<Stream> {
        if let (Kind::Index, [_, Expr { kind: Kind::Name(index), span, .. }]) = (&target.kind, &target.operands[..])
            && !scope.names.contains_key(&**index)
            && !self.names.values.contains_key(&**index)
        {
            return Err(lacking(*span, "equations over an index (Kind 2)", "list the elements"));
        }
        let stream = self.single(scope, target)?;
        match target.root().and_then(|name| scope.names.get(name)) {
            Some((_, Origin::Equation)) => Ok(stream),
            _ => fail(Code::InvalidStructure, target.span, "an input or a constant can have no equation; remove it"),
        }
    }
}

impl Scope<'_> {
    pub(super) fn allow_memory(&self, span: Span) -> Result<()> {
        let message = "a function or a constant can have no memory and call no node; move this into a `node`";
        if self.is_function { fail(Code::InvalidStructure, span, message) } else { Ok(()) }
    }
}
