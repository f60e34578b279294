//! The operators that have a memory or change the clock.

use mutagrid_engine::Op;
use mutagrid_formalism::Code;

use super::{Flattener, Origin, Scope, Stream, count, require, undefined};
use crate::clocks::{Clock, ClockId};
use crate::graph::{Flow, Id};
use crate::problem::{Result, Span, fail};
use crate::syntax::{Binary, Expr, Kind, Name, Sampler};
use crate::types::Type;

impl<'a> Flattener<'a> {
    fn previous(&mut self, next: Id, clock: ClockId) -> Id {
        self.clocks.timed(&mut self.flat.graph, Flow::Pre { next, initial: None }, clock)
    }

    fn arrow(&mut self, start: Id, then: Id, clock: ClockId) -> Id {
        self.clocks.timed(&mut self.flat.graph, Flow::Arrow(start, then), clock)
    }

    /// `value` where `is_fresh`, and else what it was at the last step of `clock`. Before that it is `initial`, or nil.
    fn held(&mut self, value: Id, is_fresh: Id, initial: Option<Id>, clock: ClockId) -> Id {
        let result = self.flat.graph.add(Flow::Open);
        let before = self.previous(result, clock);
        let before = initial.map_or(before, |initial| self.arrow(initial, before, clock));
        self.flat.graph.flows[result] = Flow::If(is_fresh, value, before);
        result
    }

    pub(super) fn pre(&mut self, scope: &Scope<'a>, operand: &'a Expr, span: Span) -> Result<Vec<Stream>> {
        scope.allow_memory(span)?;
        let mut values = self.expression(scope, operand)?;
        for Stream { clock, scalars, .. } in &mut values {
            scalars.iter_mut().for_each(|scalar| *scalar = self.previous(*scalar, *clock));
        }
        Ok(values)
    }

    pub(super) fn followed_by(
        &mut self,
        scope: &Scope<'a>,
        binary: Binary,
        operands: [&'a Expr; 2],
        span: Span,
    ) -> Result<Vec<Stream>> {
        scope.allow_memory(span)?;
        let sides = self.alike(scope, operands)?;
        Ok(self.pairwise(sides, |this, clock, start, then| {
            let then = if binary == Binary::Fby { this.previous(then, clock) } else { then };
            this.arrow(start, then, clock)
        }))
    }

    /// A variable, and the clock of the steps at which it has the value called `value`.
    pub(super) fn sampled(&mut self, scope: &Scope<'a>, name: &Name, value: &str) -> Result<(Stream, ClockId)> {
        let is_variable = |(_, origin): &&(Stream, Origin)| *origin != Origin::Constant;
        let Some((variable, _)) = scope.names.get(&*name.text).filter(is_variable) else {
            return undefined("variable", name, scope.names.keys().copied());
        };
        let choices = variable.ty.choices().unwrap_or_default();
        self.spend(choices.len(), name.span)?;
        let Some(number) = choices.iter().position(|choice| *choice == value) else {
            let message = format!(
                "`{}` is of type `{}`, which has no value `{value}`; correct the clock",
                name.text, variable.ty
            );
            return fail(Code::TypeConflict, name.span, message);
        };
        let clock = Clock::On { parent: variable.clock, variable: variable.scalars[0], value: number as f64 };
        Ok((variable.clone(), self.clocks.add(clock)))
    }

    pub(super) fn when(&mut self, scope: &Scope<'a>, operand: &'a Expr, sampler: &Sampler) -> Result<Vec<Stream>> {
        let mut values = self.expression(scope, operand)?;
        let (variable, clock) = self.sampled(scope, &sampler.variable, &sampler.value)?;
        for value in &mut values {
            let own = std::mem::replace(&mut value.clock, clock);
            // Lustre V6 also samples a flow that is faster than the condition.
            if !self.clocks.covers(own, variable.clock) {
                self.synchronise(own, variable.clock, operand.span)?;
            }
        }
        Ok(values)
    }

    pub(super) fn current(&mut self, scope: &Scope<'a>, operand: &'a Expr, span: Span) -> Result<Vec<Stream>> {
        scope.allow_memory(span)?;
        let mut values = self.expression(scope, operand)?;
        for Stream { clock, scalars, .. } in &mut values {
            let is_sampled = self.clocks.find(*clock) != self.clocks.find(scope.base);
            let Some(parent) = self.clocks.parent(*clock).filter(|_| is_sampled) else {
                let message = "this is not sampled, so `current` has nothing to hold; remove it, or add a `when`";
                return fail(Code::SampleTimeConflict, operand.span, message);
            };
            let is_fresh = self.ticks(std::mem::replace(clock, parent));
            scalars.iter_mut().for_each(|scalar| *scalar = self.held(*scalar, is_fresh, None, parent));
        }
        Ok(values)
    }

    pub(super) fn merge(
        &mut self,
        scope: &Scope<'a>,
        name: &Name,
        values: &[Name],
        branches: &'a [Expr],
    ) -> Result<Vec<Stream>> {
        let mut merged: Option<Vec<Stream>> = None;
        for (value, branch) in values.iter().zip(branches).rev() {
            let (variable, clock) = self.sampled(scope, name, &value.text)?;
            let choices = variable.ty.choices().unwrap_or_default();
            if choices.len() != values.len() || values.iter().filter(|other| other.text == value.text).count() > 1 {
                let message =
                    format!("a `merge` needs each value of `{}` once; list {}", name.text, choices.join(", "));
                return fail(Code::TypeConflict, name.span, message);
            }
            let mut own = self.expression(scope, branch)?;
            for stream in &mut own {
                self.synchronise(std::mem::replace(&mut stream.clock, variable.clock), clock, branch.span)?;
            }
            if let Some(others) = merged {
                self.fit_all(&others, &own, branch.span)?;
                let number = choices.iter().take_while(|choice| **choice != value.text).count();
                let is_taken = self.flat.graph.with_number(Op::Eq, variable.scalars[0], number as f64);
                own = self.pairwise([own, others], |this, _, own, other| this.flat.graph.choose(is_taken, own, other));
            }
            merged = Some(own);
        }
        Ok(merged.unwrap_or_default())
    }

    /// The node runs at the steps where the condition holds. Between them its outputs keep their values.
    pub(super) fn condact(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<Vec<Stream>> {
        scope.allow_memory(expr.span)?;
        let [condition, Expr { kind: Kind::Call(name), operands, .. }, defaults @ ..] = &expr.operands[..] else {
            return fail(Code::InvalidStructure, expr.span, "this calls no node; write `condact(c, f(x), default)`");
        };
        let Stream { clock: parent, scalars: test, .. } = self.of_type(scope, condition, &Type::Bool)?;
        let base = self.clocks.add(Clock::On { parent, variable: test[0], value: 1.0 });
        let mut arguments = self.all(scope, operands)?;
        for (argument, span) in &mut arguments {
            self.synchronise(std::mem::replace(&mut argument.clock, base), parent, *span)?;
        }
        let (mut outputs, defaults) = (self.call(scope, name, arguments, base)?, self.all(scope, defaults)?);
        count(outputs.len(), defaults.len(), expr.span)?;
        for (output, (default, span)) in outputs.iter_mut().zip(defaults) {
            require(&output.ty, &default.ty, span)?;
            self.synchronise(default.clock, parent, span)?;
            self.synchronise(std::mem::replace(&mut output.clock, parent), base, name.span)?;
            for (scalar, default) in output.scalars.iter_mut().zip(default.scalars) {
                *scalar = self.held(*scalar, test[0], Some(default), parent);
            }
        }
        Ok(outputs)
    }
}
