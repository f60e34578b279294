//! The syntax tree.

use crate::problem::Span;

#[derive(Debug, Default)]
pub(crate) struct Unit {
    /// The path of each, with the span of its whole line.
    pub includes: Vec<Name>,
    pub types: Vec<(Name, Definition)>,
    pub constants: Vec<Constant>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Definition {
    Alias(TypeName),
    Enumeration(Vec<Name>),
    /// A field's value is its default.
    Record(Vec<Constant>),
}

#[derive(Clone, Debug)]
pub(crate) enum TypeName {
    Bool,
    Real,
    /// With the ends of a subrange.
    Int(Box<[Option<Expr>; 2]>),
    Named(Name),
    Array(Box<TypeName>, Box<Expr>),
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub name: Name,
    pub ty: Option<TypeName>,
    pub value: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub name: Name,
    pub span: Span,
    pub is_function: bool,
    /// Of its `--%MAIN`.
    pub marks: Vec<Span>,
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    pub locals: Vec<Variable>,
    pub constants: Vec<Constant>,
    pub statements: Vec<Statement>,
}

impl Node {
    pub(crate) fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.inputs.iter().chain(&self.outputs).chain(&self.locals)
    }

    pub(crate) fn location(&self, statement: &Statement) -> String {
        format!("{}/{}", self.name.text, statement.key)
    }
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub ty: TypeName,
    pub sampler: Option<Sampler>,
    pub is_constant: bool,
}

/// What follows `when`: the steps at which `variable` is `value`, which is `true`, `false` or of an enumeration.
#[derive(Clone, Debug)]
pub(crate) struct Sampler {
    pub variable: Name,
    pub value: String,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub role: Role,
    /// Its name within its node: what it defines, or such as `assert 2`.
    pub key: String,
    pub value: Expr,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Role {
    /// With its left side.
    Equation(Vec<Expr>),
    Assertion,
    /// With its name for people.
    Property(String),
}

impl Statement {
    /// The variables that it defines, in whole or in part.
    pub(crate) fn defined(&self) -> Vec<&str> {
        let Role::Equation(targets) = &self.role else { return Vec::new() };
        targets.iter().filter_map(Expr::root).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub span: Span,
    pub height: usize,
}

impl Expr {
    /// The variable that it is, or that it selects a part of.
    pub(crate) fn root(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            Kind::Field(_) | Kind::Index | Kind::Slice => self.operands[0].root(),
            _ => None,
        }
    }

    /// Outer before inner.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.walk(visit));
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Bool(bool),
    Int(f64),
    Real(f64),
    Name(String),
    Unary(Unary),
    /// With the span of the operator.
    Binary(Binary, Span),
    If,
    /// Also one expression in parentheses.
    Tuple,
    Call(Name),
    AtMostOne,
    When(Sampler),
    /// With the value that each operand is for.
    Merge(Name, Vec<Name>),
    /// The condition, the call and the defaults.
    Condact,
    Array,
    Index,
    Slice,
    SetElement,
    /// With the field that each operand is for.
    Record(Name, Vec<Name>),
    Field(Name),
    SetField(Name),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Not,
    Minus,
    Pre,
    Current,
    Int,
    Real,
    Floor,
}

impl Unary {
    pub(crate) const PREFIXES: [Unary; 6] =
        [Unary::Not, Unary::Minus, Unary::Pre, Unary::Current, Unary::Int, Unary::Real];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Unary::Not => "not",
            Unary::Minus => "-",
            Unary::Pre => "pre",
            Unary::Current => "current",
            Unary::Int => "int",
            Unary::Real => "real",
            Unary::Floor => "floor",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Concat,
    Arrow,
    Implies,
    Or,
    Xor,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Add,
    Sub,
    Mul,
    Slash,
    Div,
    Mod,
    Repeat,
    Fby,
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Concat,
    Arrow,
    Implies,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    When,
    Prefix,
    Repeat,
    Fby,
    Operand,
}

/// In the order of the variants: the word, its level, and the loosest level of its right operand.
const BINARIES: [(Binary, &str, Level, Level); 20] = [
    (Binary::Concat, "|", Level::Concat, Level::Arrow),
    (Binary::Arrow, "->", Level::Arrow, Level::Arrow),
    (Binary::Implies, "=>", Level::Implies, Level::Implies),
    (Binary::Or, "or", Level::Or, Level::And),
    (Binary::Xor, "xor", Level::Or, Level::And),
    (Binary::And, "and", Level::And, Level::Comparison),
    (Binary::Eq, "=", Level::Comparison, Level::Sum),
    (Binary::Ne, "<>", Level::Comparison, Level::Sum),
    (Binary::Lt, "<", Level::Comparison, Level::Sum),
    (Binary::Le, "<=", Level::Comparison, Level::Sum),
    (Binary::Gt, ">", Level::Comparison, Level::Sum),
    (Binary::Ge, ">=", Level::Comparison, Level::Sum),
    (Binary::Add, "+", Level::Sum, Level::Product),
    (Binary::Sub, "-", Level::Sum, Level::Product),
    (Binary::Mul, "*", Level::Product, Level::When),
    (Binary::Slash, "/", Level::Product, Level::When),
    (Binary::Div, "div", Level::Product, Level::When),
    (Binary::Mod, "mod", Level::Product, Level::When),
    (Binary::Repeat, "^", Level::Repeat, Level::Operand),
    (Binary::Fby, "fby", Level::Fby, Level::Fby),
];

impl Binary {
    pub(crate) fn named(word: &str) -> Option<Binary> {
        BINARIES.iter().find(|row| row.1 == word).map(|row| row.0)
    }

    pub(crate) fn word(self) -> &'static str {
        BINARIES[self as usize].1
    }

    pub(crate) fn level(self) -> Level {
        BINARIES[self as usize].2
    }

    pub(crate) fn right_level(self) -> Level {
        BINARIES[self as usize].3
    }
}
