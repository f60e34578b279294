//! The types of values, each of which is a row of scalars.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use crate::graph::Id;

/// The ends of a subrange. They limit the main node's inputs, and make no other type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ends(pub Option<f64>, pub Option<f64>);

#[derive(Clone, Debug)]
pub(crate) enum Type {
    Bool,
    Int(Ends),
    Real,
    Enumeration(Rc<Enumeration>),
    Record(Rc<Record>),
    Array(Rc<Type>, usize),
}

#[derive(Debug)]
pub(crate) struct Enumeration {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    pub width: usize,
    pub height: usize,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: String,
    pub ty: Type,
    /// Its scalars among the record's.
    pub part: Range<usize>,
    pub default: Option<Vec<Id>>,
}

impl Type {
    pub(crate) const INT: Type = Type::Int(Ends(None, None));

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Type::Int(_) | Type::Real)
    }

    /// The number of its scalars.
    pub(crate) fn width(&self) -> usize {
        match self {
            Type::Record(record) => record.width,
            Type::Array(element, length) => element.width().saturating_mul(*length),
            _ => 1,
        }
    }

    /// The levels of its arrays and records.
    pub(crate) fn height(&self) -> usize {
        match self {
            Type::Record(record) => record.height,
            Type::Array(element, _) => 1 + element.height(),
            _ => 0,
        }
    }

    /// The scalars of a variable called `name`, as Lustre would select them.
    pub(crate) fn scalars(&self, name: &str) -> Vec<(String, &Type)> {
        match self {
            Type::Record(record) => {
                record.fields.iter().flat_map(|field| field.ty.scalars(&format!("{name}.{}", field.name))).collect()
            }
            Type::Array(element, length) => {
                (0..*length).flat_map(|at| element.scalars(&format!("{name}[{at}]"))).collect()
            }
            scalar => vec![(name.into(), scalar)],
        }
    }

    /// The names of its values in the order of their numbers, if it can be a clock's.
    pub(crate) fn choices(&self) -> Option<Vec<&str>> {
        match self {
            Type::Bool => Some(vec!["false", "true"]),
            Type::Enumeration(enumeration) => Some(enumeration.values.iter().map(String::as_str).collect()),
            _ => None,
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Bool, Type::Bool) | (Type::Int(_), Type::Int(_)) | (Type::Real, Type::Real) => true,
            (Type::Enumeration(a), Type::Enumeration(b)) => a.name == b.name,
            (Type::Record(a), Type::Record(b)) => a.name == b.name,
            (Type::Array(a, m), Type::Array(b, n)) => m == n && a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("bool"),
            Type::Int(_) => f.write_str("int"),
            Type::Real => f.write_str("real"),
            Type::Enumeration(enumeration) => f.write_str(&enumeration.name),
            Type::Record(record) => f.write_str(&record.name),
            Type::Array(element, length) => write!(f, "{element}^{length}"),
        }
    }
}
