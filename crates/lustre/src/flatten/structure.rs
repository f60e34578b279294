//! Arrays and records.

use std::ops::Range;

use mutagrid_engine::Op;
use mutagrid_formalism::Code;

use super::declaration::array_of;
use super::{Flattener, Scope, Stream, count, require, undefined};
use crate::graph::{Flaw, Id};
use crate::problem::{Result, Span, fail};
use crate::syntax::{Expr, Kind, Name};
use crate::types::Type;

/// The type of an array's elements, and their number.
fn elements(ty: &Type, span: Span) -> Result<(Type, usize)> {
    match ty {
        Type::Array(element, length) => Ok(((**element).clone(), *length)),
        _ => fail(Code::TypeConflict, span, format!("this is of type `{ty}` where an array is needed; correct it")),
    }
}

/// The type of a record's field, and where its scalars are.
fn field_of(ty: &Type, name: &Name) -> Result<(Type, Range<usize>)> {
    let Type::Record(record) = ty else {
        return fail(Code::TypeConflict, name.span, format!("a value of type `{ty}` has no fields; correct it"));
    };
    match record.fields.iter().find(|field| field.name == name.text) {
        Some(field) => Ok((field.ty.clone(), field.part.clone())),
        None => undefined("field", name, record.fields.iter().map(|field| &*field.name)),
    }
}

fn outside<T>(length: usize, span: Span) -> Result<T> {
    fail(Code::DimensionConflict, span, format!("this is outside the array; use an index from 0 to {}", length - 1))
}

/// Which element an index selects.
enum Position {
    Known(usize),
    /// For each element, whether it is that one; and whether it is none.
    Varying(Vec<Id>, Id),
}

impl<'a> Flattener<'a> {
    pub(super) fn array(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<Stream> {
        let all = self.all(scope, &expr.operands)?;
        count(all.len().max(1), all.len(), expr.span)?;
        let first = &all[0].0;
        all.iter().try_for_each(|(element, span)| self.fit(first, element, *span))?;
        let scalars = all.iter().flat_map(|(element, _)| &element.scalars).copied().collect();
        Ok(Stream { ty: array_of(first.ty.clone(), all.len() as f64, expr.span)?, clock: first.clock, scalars })
    }

    pub(super) fn repeat(&mut self, scope: &Scope<'a>, element: &'a Expr, size: &'a Expr) -> Result<Stream> {
        let (Stream { ty, clock, scalars }, length) = (self.single(scope, element)?, self.static_int(scope, size)?);
        Ok(Stream { ty: array_of(ty, length, size.span)?, clock, scalars: scalars.repeat(length as usize) })
    }

    pub(super) fn concat(&mut self, scope: &Scope<'a>, a: &'a Expr, b: &'a Expr) -> Result<Stream> {
        let (left, right) = (self.single(scope, a)?, self.single(scope, b)?);
        let ((element, first), (other, second)) = (elements(&left.ty, a.span)?, elements(&right.ty, b.span)?);
        require(&element, &other, b.span)?;
        self.synchronise(left.clock, right.clock, b.span)?;
        let ty = array_of(element, (first + second) as f64, b.span)?;
        Ok(Stream { ty, clock: left.clock, scalars: [left.scalars, right.scalars].concat() })
    }

    pub(super) fn slice(&mut self, scope: &Scope<'a>, array: &'a Expr, ends: [&'a Expr; 2]) -> Result<Stream> {
        let whole = self.single(scope, array)?;
        let (element, length) = elements(&whole.ty, array.span)?;
        let (first, last) = (self.static_int(scope, ends[0])?, self.static_int(scope, ends[1])?);
        if first.min(last) < 0.0 || first.max(last) >= length as f64 {
            return outside(length, ends[0].span);
        }
        if first > last {
            return Err(crate::dialect::lacking(
                ends[0].span,
                "slices that run backwards (Lustre V4 and V6)",
                "list the elements",
            ));
        }
        let scalars = whole.scalars[first as usize * element.width()..(last as usize + 1) * element.width()].to_vec();
        Ok(Stream { ty: array_of(element, last - first + 1.0, array.span)?, clock: whole.clock, scalars })
    }

    fn position(&mut self, scope: &Scope<'a>, array: &Stream, length: usize, index: &'a Expr) -> Result<Position> {
        let value = self.of_type(scope, index, &Type::INT)?;
        self.synchronise(array.clock, value.clock, index.span)?;
        let (graph, id) = (&mut self.flat.graph, value.scalars[0]);
        match graph.constant(id) {
            Some(known) if (0.0..length as f64).contains(&known) => return Ok(Position::Known(known as usize)),
            // Any other constant may be an argument, which an `if` around this place rules out.
            Some(_) if matches!(index.kind, Kind::Int(_)) => return outside(length, index.span),
            _ => {}
        }
        let hits: Vec<Id> = (0..length).map(|position| graph.with_number(Op::Eq, id, position as f64)).collect();
        let is_inside = graph.fold(Op::Or, hits.clone(), 0.0);
        Ok(Position::Varying(hits, graph.not(is_inside)))
    }

    pub(super) fn index(&mut self, scope: &Scope<'a>, array: &'a Expr, index: &'a Expr) -> Result<Stream> {
        let whole = self.single(scope, array)?;
        let (ty, length) = elements(&whole.ty, array.span)?;
        let (width, position) = (ty.width(), self.position(scope, &whole, length, index)?);
        let graph = &mut self.flat.graph;
        let select = |offset: usize| match &position {
            Position::Known(known) => whole.scalars[known * width + offset],
            Position::Varying(hits, is_outside) => {
                let later = whole.scalars[offset..].iter().step_by(width).zip(hits).skip(1);
                let value = later.fold(whole.scalars[offset], |other, (&own, &hit)| graph.choose(hit, own, other));
                graph.guard(value, *is_outside, Flaw::BadIndex)
            }
        };
        Ok(Stream { ty, clock: whole.clock, scalars: (0..width).map(select).collect() })
    }

    pub(super) fn set_element(
        &mut self,
        scope: &Scope<'a>,
        array: &'a Expr,
        index: &'a Expr,
        new: &'a Expr,
    ) -> Result<Stream> {
        let mut whole = self.single(scope, array)?;
        let (ty, length) = elements(&whole.ty, array.span)?;
        let (position, value) = (self.position(scope, &whole, length, index)?, self.of_type(scope, new, &ty)?);
        self.synchronise(whole.clock, value.clock, new.span)?;
        let graph = &mut self.flat.graph;
        for (number, element) in whole.scalars.chunks_mut(ty.width()).enumerate() {
            for (scalar, &new) in element.iter_mut().zip(&value.scalars) {
                *scalar = match &position {
                    Position::Known(known) => [*scalar, new][usize::from(*known == number)],
                    Position::Varying(hits, is_outside) => {
                        let chosen = graph.choose(hits[number], new, *scalar);
                        graph.guard(chosen, *is_outside, Flaw::BadIndex)
                    }
                };
            }
        }
        Ok(whole)
    }

    pub(super) fn record(
        &mut self,
        scope: &Scope<'a>,
        name: &'a Name,
        fields: &[Name],
        values: &'a [Expr],
    ) -> Result<Stream> {
        let ty = self.named_type(name)?;
        let Type::Record(record) = ty.clone() else {
            return fail(Code::TypeConflict, name.span, format!("`{}` is no record type; name one", name.text));
        };
        let (mut whole, mut given) = (self.timeless(scope, ty, Vec::new()), rustc_hash::FxHashMap::default());
        for (field, expr) in fields.iter().zip(values) {
            let value = self.of_type(scope, expr, &field_of(&whole.ty, field)?.0)?;
            self.synchronise(whole.clock, value.clock, expr.span)?;
            crate::program::declare(&mut given, field, value.scalars)?;
        }
        for field in &record.fields {
            match given.get(&*field.name).or(field.default.as_ref()) {
                Some(scalars) => whole.scalars.extend(scalars),
                None => {
                    return fail(
                        Code::TypeConflict,
                        name.span,
                        format!("the field `{}` has no value; give it one", field.name),
                    );
                }
            }
        }
        Ok(whole)
    }

    pub(super) fn field(&mut self, scope: &Scope<'a>, record: &'a Expr, name: &Name) -> Result<Stream> {
        let whole = self.single(scope, record)?;
        let (ty, part) = field_of(&whole.ty, name)?;
        Ok(Stream { ty, clock: whole.clock, scalars: whole.scalars[part].to_vec() })
    }

    pub(super) fn set_field(
        &mut self,
        scope: &Scope<'a>,
        record: &'a Expr,
        name: &Name,
        new: &'a Expr,
    ) -> Result<Stream> {
        let mut whole = self.single(scope, record)?;
        let (ty, part) = field_of(&whole.ty, name)?;
        let value = self.of_type(scope, new, &ty)?;
        self.synchronise(whole.clock, value.clock, new.span)?;
        whole.scalars[part].copy_from_slice(&value.scalars);
        Ok(whole)
    }
}
