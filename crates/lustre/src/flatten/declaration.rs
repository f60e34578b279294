//! Works out types and constants as they are needed.

use std::rc::Rc;

use mutagrid_formalism::Code;

use super::{Flattener, Scope, Stream, require, undefined};
use crate::dialect::{foreign, lacking};
use crate::problem::{Result, Span, fail};
use crate::program::Global;
use crate::syntax::{Constant, Definition, Expr, Name, TypeName};
use crate::types::{Ends, Enumeration, Field, Record, Type};

const MAX_WIDTH: usize = 65_536;
const MAX_HEIGHT: usize = 48;

fn circular<T>(name: &str, span: Span) -> Result<T> {
    fail(Code::InvalidStructure, span, format!("`{name}` is defined by itself; break the cycle"))
}

fn bounded(ty: Type, span: Span) -> Result<Type> {
    let message = || format!("this type has over {MAX_WIDTH} scalars or {MAX_HEIGHT} levels; make it smaller");
    if ty.width() <= MAX_WIDTH && ty.height() <= MAX_HEIGHT {
        Ok(ty)
    } else {
        fail(Code::UnsupportedFeature, span, message())
    }
}

pub(super) fn array_of(element: Type, length: f64, span: Span) -> Result<Type> {
    if length < 1.0 {
        return fail(
            Code::DimensionConflict,
            span,
            format!("an array cannot have {length} elements; give it one or more"),
        );
    }
    bounded(Type::Array(element.into(), length as usize), span)
}

impl<'a> Flattener<'a> {
    pub(super) fn type_of(&mut self, scope: &Scope<'a>, written: &'a TypeName) -> Result<Type> {
        Ok(match written {
            TypeName::Bool => Type::Bool,
            TypeName::Real => Type::Real,
            TypeName::Named(name) => self.named_type(name)?,
            TypeName::Int(ends) => {
                let mut end = |end: &'a Option<Expr>| end.as_ref().map(|end| self.static_int(scope, end)).transpose();
                match (end(&ends[0])?, end(&ends[1])?, &ends[1]) {
                    (Some(low), Some(high), Some(written)) if low > high => {
                        return fail(
                            Code::TypeConflict,
                            written.span,
                            "this subrange is empty; put the lower end first",
                        );
                    }
                    (low, high, _) => Type::Int(Ends(low, high)),
                }
            }
            TypeName::Array(element, size) => {
                let element = self.nested(size.span, |this| this.type_of(scope, element))?;
                array_of(element, self.static_int(scope, size)?, size.span)?
            }
        })
    }

    pub(super) fn named_type(&mut self, name: &'a Name) -> Result<Type> {
        if let Some(known) = self.types.get(&*name.text) {
            return known.clone().unwrap_or_else(|| circular(&name.text, name.span));
        }
        let Some(definition) = self.names.types.get(&*name.text) else {
            foreign(&name.text, name.span).map_or(Ok(()), Err)?;
            return undefined("type", name, self.names.types.keys().copied().chain(["bool", "int", "real"]));
        };
        self.types.insert(&name.text, None);
        let ty = self.nested(name.span, |this| match definition {
            Definition::Alias(other) => this.type_of(&Scope::global(), other),
            Definition::Record(fields) => this.record_type(name, fields),
            Definition::Enumeration(values) => {
                let values = values.iter().map(|value| value.text.clone()).collect();
                Ok(Type::Enumeration(Rc::new(Enumeration { name: name.text.clone(), values })))
            }
        });
        self.types.insert(&name.text, Some(ty.clone()));
        ty
    }

    fn record_type(&mut self, name: &Name, written: &'a [Constant]) -> Result<Type> {
        let mut record = Record { name: name.text.clone(), fields: Vec::new(), width: 0, height: 1 };
        let mut declared = Default::default();
        for field in written {
            crate::program::declare(&mut declared, &field.name, ())?;
            let (ty, default) = match (&field.ty, &field.value) {
                (Some(ty), None) => (self.type_of(&Scope::global(), ty)?, None),
                _ => self.constant(&Scope::global(), field).map(|value| (value.ty, Some(value.scalars)))?,
            };
            let part = record.width..record.width + ty.width();
            (record.width, record.height) = (part.end, record.height.max(1 + ty.height()));
            record.fields.push(Field { name: field.name.text.clone(), ty, part, default });
        }
        if written.is_empty() {
            return fail(Code::TypeConflict, name.span, format!("`{}` has no field; give it one", name.text));
        }
        bounded(Type::Record(record.into()), name.span)
    }

    pub(super) fn constant(&mut self, scope: &Scope<'a>, Constant { name, ty, value }: &'a Constant) -> Result<Stream> {
        let feature = "constants without a value (Lustre V4 and V6, Kind 2)";
        let value = value.as_ref().ok_or_else(|| lacking(name.span, feature, "give it one, or make it an input"))?;
        let stream = self.single(scope, value)?;
        if let Some(ty) = ty {
            require(&self.type_of(scope, ty)?, &stream.ty, value.span)?;
        }
        if stream.scalars.iter().any(|&id| self.flat.graph.constant(id).is_none()) {
            let message = "this has no value that is known before the program runs; use numbers and constants";
            return fail(Code::UnsupportedFeature, value.span, message);
        }
        Ok(stream)
    }

    /// A constant or a value of an enumeration.
    pub(super) fn global(&mut self, name: &'a str, span: Span) -> Option<Result<Stream>> {
        if let Some(known) = self.constants.get(name) {
            return Some(known.clone().unwrap_or_else(|| circular(name, span)));
        }
        let meaning = *self.names.values.get(name)?;
        self.constants.insert(name, None);
        let value = match meaning {
            Global::Constant(constant) => self.constant(&Scope::global(), constant),
            Global::Enumerated(ty, position) => self.named_type(ty).map(|ty| {
                let scalars = vec![self.flat.graph.number(position as f64)];
                self.timeless(&Scope::global(), ty, scalars)
            }),
        };
        self.constants.insert(name, Some(value.clone()));
        Some(value)
    }

    /// A size or a bound.
    pub(super) fn static_int(&mut self, scope: &Scope<'a>, expr: &'a Expr) -> Result<f64> {
        let value = self.of_type(scope, expr, &Type::INT)?;
        match self.flat.graph.constant(value.scalars[0]) {
            Some(whole) => Ok(whole),
            None => {
                fail(Code::UnsupportedFeature, expr.span, "this must be known before the program runs; use a constant")
            }
        }
    }
}
