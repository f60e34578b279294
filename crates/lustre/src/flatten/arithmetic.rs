//! The operators on Booleans and numbers.

use mutagrid_engine::Op;
use mutagrid_formalism::Code;

use super::{Flattener, Scope, Stream, require};
use crate::dialect::lacking;
use crate::graph::{Flaw, Graph, Id};
use crate::problem::{Result, Span, fail};
use crate::syntax::{Binary, Expr, Level, Unary};
use crate::types::Type;

const EUCLIDEAN: &str =
    "`div` and `mod` leave a remainder that is never negative, as in Kind 2 and JKind; Lustre V6 rounds towards zero.";
const TRUNCATING: &str = "`/` on integers and the cast `int` round towards zero, as in Lustre V6; Kind 2 rounds down.";

fn require_number(ty: &Type, span: Span) -> Result<()> {
    let message = || format!("this is of type `{ty}` where a number is needed; correct it");
    if ty.is_number() { Ok(()) } else { fail(Code::TypeConflict, span, message()) }
}

impl<'a> Flattener<'a> {
    fn choose_meaning(&mut self, choice: &'static str) {
        if !self.flat.choices.contains(&choice) {
            self.flat.choices.push(choice);
        }
    }

    fn scalar(&mut self, scope: &Scope<'a>, operand: &'a Expr) -> Result<Stream> {
        match self.single(scope, operand)? {
            Stream { ty: Type::Array(..), .. } => {
                Err(lacking(operand.span, "operators over whole arrays (Lustre V4)", "apply it to each element"))
            }
            value => Ok(value),
        }
    }

    pub(super) fn unary(&mut self, scope: &Scope<'a>, unary: Unary, operand: &'a Expr) -> Result<Stream> {
        let Stream { ty, clock, scalars } = self.scalar(scope, operand)?;
        if unary == Unary::Not { require(&Type::Bool, &ty, operand.span) } else { require_number(&ty, operand.span) }?;
        if unary == Unary::Int && ty == Type::Real {
            self.choose_meaning(TRUNCATING);
        }
        let (graph, a) = (&mut self.flat.graph, scalars[0]);
        let (ty, value) = match unary {
            Unary::Not => (ty, graph.not(a)),
            Unary::Minus => (ty, graph.unary(Op::Neg, a)),
            Unary::Int | Unary::Floor => {
                let whole = graph.unary(if unary == Unary::Int { Op::Trunc } else { Op::Floor }, a);
                (Type::INT, graph.exact(whole))
            }
            _ => (Type::Real, a),
        };
        Ok(Stream { ty, clock, scalars: vec![value] })
    }

    pub(super) fn binary(&mut self, scope: &Scope<'a>, binary: Binary, [a, b]: [&'a Expr; 2]) -> Result<Stream> {
        let (left, right) = (self.scalar(scope, a)?, self.scalar(scope, b)?);
        match binary {
            Binary::Div | Binary::Mod => require(&Type::INT, &left.ty, a.span),
            _ if binary.level() < Level::Comparison => require(&Type::Bool, &left.ty, a.span),
            _ => require_number(&left.ty, a.span),
        }?;
        self.fit(&left, &right, b.span)?;
        let is_whole = left.ty == Type::INT;
        match binary {
            Binary::Div | Binary::Mod => self.choose_meaning(EUCLIDEAN),
            Binary::Slash if is_whole => self.choose_meaning(TRUNCATING),
            _ => {}
        }
        let (graph, a, b) = (&mut self.flat.graph, left.scalars[0], right.scalars[0]);
        let mut value = operate(graph, binary, a, b);
        match binary {
            Binary::Add | Binary::Sub | Binary::Mul if is_whole => value = graph.exact(value),
            Binary::Slash if is_whole => value = graph.unary(Op::Trunc, value),
            _ => {}
        }
        let ty = if binary.level() == Level::Comparison { Type::Bool } else { left.ty };
        Ok(Stream { ty, clock: left.clock, scalars: vec![value] })
    }
}

fn operate(graph: &mut Graph, binary: Binary, a: Id, b: Id) -> Id {
    let (op, a, b) = match binary {
        Binary::Implies => (Op::Or, graph.not(a), b),
        Binary::Or => (Op::Or, a, b),
        Binary::Xor => (Op::Ne, a, b),
        Binary::And => (Op::And, a, b),
        Binary::Lt => (Op::Lt, a, b),
        Binary::Le => (Op::Le, a, b),
        Binary::Gt => (Op::Lt, b, a),
        Binary::Ge => (Op::Le, b, a),
        Binary::Add => (Op::Add, a, b),
        Binary::Sub => (Op::Sub, a, b),
        Binary::Mul => (Op::Mul, a, b),
        _ => {
            let (value, is_zero) = (divide(graph, binary, a, b), graph.not(b));
            return graph.guard(value, is_zero, Flaw::DivisionByZero);
        }
    };
    graph.apply(op, a, b)
}

fn divide(graph: &mut Graph, binary: Binary, a: Id, b: Id) -> Id {
    if binary == Binary::Slash {
        return graph.apply(Op::Div, a, b);
    }
    let size = graph.unary(Op::Abs, b);
    let ratio = graph.apply(Op::Div, a, size);
    let times = graph.unary(Op::Floor, ratio);
    if binary == Binary::Mod {
        let multiple = graph.apply(Op::Mul, times, size);
        return graph.apply(Op::Sub, a, multiple);
    }
    let sign = graph.apply(Op::Div, b, size);
    graph.apply(Op::Mul, times, sign)
}
