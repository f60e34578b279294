//! Turns an expression into flows.

use mutagrid_engine::Op;

use super::{Flattener, Origin, Scope, Stream, count, require, undefined};
use crate::clocks::{Clock, ClockId};
use crate::graph::Id;
use crate::problem::{Result, Span};
use crate::syntax::{Binary, Expr, Kind, Name, Unary};
use crate::types::Type;

impl<'a> Flattener<'a> {
    /// Tuples within tuples are flat.
    pub(super) fn expression(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<Vec<Stream>> {
        let values = self.nested(expr.span, |this| this.evaluate(scope, expr))?;
        self.spend(values.iter().map(|value| value.scalars.len()).sum(), expr.span)?;
        if let [only] = &values[..] {
            self.flat.types.insert(expr.span, only.ty.clone());
        }
        Ok(values)
    }

    pub(super) fn single(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<Stream> {
        let mut values = self.expression(scope, expr)?;
        count(1, values.len(), expr.span).map(|()| values.remove(0))
    }

    pub(super) fn of_type(&mut self, scope: &Scope<'a>, expr: &'a Expr, ty: &Type) -> Result<Stream> {
        let value = self.single(scope, expr)?;
        require(ty, &value.ty, expr.span).map(|()| value)
    }

    /// The values of several expressions, each with the span of its own.
    pub(super) fn all(&mut self, scope: &Scope<'a>, exprs: &'a [Expr]) -> Result<Vec<(Stream, Span)>> {
        let mut all = Vec::new();
        for expr in exprs {
            all.extend(self.expression(scope, expr)?.into_iter().map(|value| (value, expr.span)));
        }
        Ok(all)
    }

    /// Two operands with the same types and clocks.
    pub(super) fn alike(&mut self, scope: &Scope<'a>, [a, b]: [&'a Expr; 2]) -> Result<[Vec<Stream>; 2]> {
        let (left, right) = (self.expression(scope, a)?, self.expression(scope, b)?);
        self.fit_all(&left, &right, b.span).map(|()| [left, right])
    }

    fn evaluate(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<Vec<Stream>> {
        let (operands, operand) = (&expr.operands[..], |position: usize| &expr.operands[position]);
        let value = match &expr.kind {
            Kind::Tuple => return Ok(self.all(scope, operands)?.into_iter().map(|(value, _)| value).collect()),
            Kind::If => return self.conditional(scope, operand(0), [operand(1), operand(2)]),
            Kind::Call(name) => {
                let arguments = self.all(scope, operands)?;
                let base = self.clocks.add(Clock::Unknown { fallback: scope.base });
                return self.call(scope, name, arguments, base);
            }
            Kind::Unary(Unary::Pre) => return self.pre(scope, operand(0), expr.span),
            Kind::Unary(Unary::Current) => return self.current(scope, operand(0), expr.span),
            Kind::Binary(binary @ (Binary::Arrow | Binary::Fby), span) => {
                return self.followed_by(scope, *binary, [operand(0), operand(1)], *span);
            }
            Kind::When(sampler) => return self.when(scope, operand(0), sampler),
            Kind::Merge(variable, values) => return self.merge(scope, variable, values, operands),
            Kind::Condact => return self.condact(scope, expr),
            Kind::Bool(value) => self.literal(scope, Type::Bool, f64::from(*value)),
            Kind::Int(value) => self.literal(scope, Type::INT, *value),
            Kind::Real(value) => self.literal(scope, Type::Real, *value),
            Kind::Name(name) => self.named(scope, name, expr.span)?,
            Kind::Unary(unary) => self.unary(scope, *unary, operand(0))?,
            Kind::Binary(Binary::Repeat, _) => self.repeat(scope, operand(0), operand(1))?,
            Kind::Binary(Binary::Concat, _) => self.concat(scope, operand(0), operand(1))?,
            Kind::Binary(binary @ (Binary::Eq | Binary::Ne), _) => {
                self.equality(scope, *binary, [operand(0), operand(1)])?
            }
            Kind::Binary(binary, _) => self.binary(scope, *binary, [operand(0), operand(1)])?,
            Kind::AtMostOne => self.at_most_one(scope, operands)?,
            Kind::Array => self.array(scope, expr)?,
            Kind::Index => self.index(scope, operand(0), operand(1))?,
            Kind::Slice => self.slice(scope, operand(0), [operand(1), operand(2)])?,
            Kind::SetElement => self.set_element(scope, operand(0), operand(1), operand(2))?,
            Kind::Record(name, fields) => self.record(scope, name, fields, operands)?,
            Kind::Field(name) => self.field(scope, operand(0), name)?,
            Kind::SetField(name) => self.set_field(scope, operand(0), name, operand(1))?,
        };
        Ok(vec![value])
    }

    fn literal(&mut self, scope: &Scope, ty: Type, value: f64) -> Stream {
        let scalars = vec![self.flat.graph.number(value)];
        self.timeless(scope, ty, scalars)
    }

    fn named(&mut self, scope: &Scope<'a>, name: &'a str, span: Span) -> Result<Stream> {
        let constant = match scope.names.get(name) {
            Some((constant, Origin::Constant)) => constant.clone(),
            Some((variable, _)) => return Ok(variable.clone()),
            None => self.global(name, span).unwrap_or_else(|| {
                let known = scope.names.keys().chain(self.names.values.keys()).copied();
                undefined("variable or constant", &Name { text: name.into(), span }, known)
            })?,
        };
        Ok(self.timeless(scope, constant.ty, constant.scalars))
    }

    /// Joins the scalars of two tuples of one shape.
    pub(super) fn pairwise(
        &mut self,
        [mut left, right]: [Vec<Stream>; 2],
        mut join: impl FnMut(&mut Self, ClockId, Id, Id) -> Id,
    ) -> Vec<Stream> {
        for (stream, other) in left.iter_mut().zip(right) {
            for (scalar, other) in stream.scalars.iter_mut().zip(other.scalars) {
                *scalar = join(self, stream.clock, *scalar, other);
            }
        }
        left
    }

    fn conditional(&mut self, scope: &Scope<'a>, condition: &'a Expr, branches: [&'a Expr; 2]) -> Result<Vec<Stream>> {
        let (test, branches) = (self.of_type(scope, condition, &Type::Bool)?, self.alike(scope, branches)?);
        branches[0].iter().try_for_each(|value| self.synchronise(value.clock, test.clock, condition.span))?;
        Ok(self.pairwise(branches, |this, _, then, otherwise| this.flat.graph.choose(test.scalars[0], then, otherwise)))
    }

    fn equality(&mut self, scope: &Scope<'a>, binary: Binary, operands: [&'a Expr; 2]) -> Result<Stream> {
        let (op, junction) = if binary == Binary::Eq { (Op::Eq, Op::And) } else { (Op::Ne, Op::Or) };
        let sides = self.alike(scope, operands)?;
        let compared = self.pairwise(sides, |this, _, a, b| this.flat.graph.apply(op, a, b));
        let mut result = self.timeless(scope, Type::Bool, Vec::new());
        compared.iter().try_for_each(|part| self.synchronise(result.clock, part.clock, operands[0].span))?;
        let parts = compared.into_iter().flat_map(|part| part.scalars).collect();
        result.scalars.push(self.flat.graph.fold(junction, parts, f64::from(binary == Binary::Eq)));
        Ok(result)
    }

    fn at_most_one(&mut self, scope: &Scope<'a>, operands: &'a [Expr]) -> Result<Stream> {
        let (mut result, mut flags) = (self.timeless(scope, Type::Bool, Vec::new()), Vec::new());
        for (value, span) in self.all(scope, operands)? {
            require(&Type::Bool, if let Type::Array(element, _) = &value.ty { element } else { &value.ty }, span)?;
            self.synchronise(result.clock, value.clock, span)?;
            flags.extend(value.scalars);
        }
        let count = self.flat.graph.fold(Op::Add, flags, 0.0);
        result.scalars.push(self.flat.graph.with_number(Op::Le, count, 1.0));
        Ok(result)
    }
}
