//! The words that can take the place of an expression's own, with the types still right.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::problem::Span;
use crate::program::{Global, Names, Program, is_temporal_operator};
use crate::syntax::{Binary, Expr, Kind, Level, Node, Statement, Unary, Variable};
use crate::types::Type;

pub(super) struct Swap<'a> {
    pub operator: &'static str,
    pub span: Span,
    pub words: Vec<&'a str>,
}

/// An expression, and what is around it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub expr: &'a Expr,
    pub statement: &'a Statement,
    /// An operator stands next to it, with no bracket between them.
    pub is_operand: bool,
    /// Only its past values are read.
    is_delayed: bool,
}

/// The sites of a statement, outer before inner. Sizes and the ends of slices are none.
pub(super) fn sites(statement: &Statement) -> Vec<Site<'_>> {
    let (mut all, mut pending) =
        (Vec::new(), vec![Site { expr: &statement.value, statement, is_operand: false, is_delayed: false }]);
    while let Some(site) = pending.pop() {
        all.push(site);
        for (position, expr) in site.expr.operands.iter().enumerate().rev() {
            let (is_operand, is_delayed) = match site.expr.kind {
                Kind::Slice | Kind::Binary(Binary::Repeat, _) if position > 0 => continue,
                Kind::Unary(unary) => (unary != Unary::Floor, unary == Unary::Pre),
                Kind::Binary(binary, _) => (true, binary == Binary::Fby && position == 1),
                Kind::When(_) => (true, false),
                _ => (false, false),
            };
            pending.push(Site { expr, statement, is_operand, is_delayed: is_delayed || site.is_delayed });
        }
    }
    all
}

/// What is known of one node.
pub(super) struct Survey<'a> {
    pub program: &'a Program,
    pub node: &'a Node,
    names: &'a Names<'a>,
    types: &'a FxHashMap<Span, Type>,
    variables: Vec<&'a Variable>,
    positions: FxHashMap<&'a str, usize>,
    /// The nodes that it can call, and none of which calls it.
    callees: Vec<&'a Node>,
}

/// The items of a list that pass `fits`, nearest to the one at `own` first.
fn nearest<T: Copy>(all: &[T], own: usize, most: usize, fits: impl Fn(T) -> bool) -> Vec<T> {
    let around = (1..all.len()).flat_map(|distance| [own.checked_sub(distance), Some(own + distance)]);
    around.filter_map(|position| all.get(position?).copied()).filter(|&item| fits(item)).take(most).collect()
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        program: &'a Program,
        names: &'a Names<'a>,
        types: &'a FxHashMap<Span, Type>,
        node: &'a Node,
    ) -> Self {
        let variables = Vec::from_iter(node.variables());
        let positions = variables.iter().enumerate().map(|(position, one)| (&*one.name.text, position)).collect();
        let callers = callers(program, node);
        let is_callable =
            |other: &&Node| !callers.contains(&*other.name.text) && (other.is_function || !node.is_function);
        Survey {
            program,
            node,
            names,
            types,
            variables,
            positions,
            callees: program.nodes().filter(is_callable).collect(),
        }
    }

    pub(super) fn type_at(&self, span: Span) -> Option<&'a Type> {
        self.types.get(&span)
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    /// With at most `most` other names for a variable, a value or a node.
    pub(super) fn swaps(&self, site: Site<'a>, most: usize) -> Vec<Swap<'a>> {
        let Site { expr, .. } = site;
        let mut swaps = match &expr.kind {
            Kind::Name(name) => {
                vec![Swap { operator: "variable-change", span: expr.span, words: self.others(site, name, most) }]
            }
            Kind::Unary(unary) => vec![self.prefixes(expr, *unary)],
            Kind::Binary(binary, span) => self.infixes(expr, *binary, *span),
            Kind::Call(name) => {
                let is_temporal = is_temporal_operator(&name.text);
                let among = |are_temporal: bool| {
                    self.like_nodes(&name.text, most, |other| {
                        (is_temporal && is_temporal_operator(other)) == are_temporal
                    })
                };
                vec![
                    Swap { operator: "temporal-replacement", span: name.span, words: among(true) },
                    Swap { operator: "subprogram-replacement", span: name.span, words: among(false) },
                ]
            }
            _ => Vec::new(),
        };
        swaps.retain(|swap| !swap.words.is_empty());
        swaps
    }

    fn others(&self, site: Site<'a>, name: &str, most: usize) -> Vec<&'a str> {
        let Some(&own) = self.positions.get(name) else {
            return match (self.names.values.get(name), self.type_at(site.expr.span)) {
                (Some(&Global::Enumerated(_, own)), Some(ty @ Type::Enumeration(_))) => {
                    nearest(&ty.choices().unwrap_or_default(), own, most, |value| !self.is_variable(value))
                }
                _ => Vec::new(),
            };
        };
        let traits = |variable: &'a Variable| {
            (self.type_at(variable.name.span), variable.sampler.as_ref().map(|one| (&one.variable.text, &one.value)))
        };
        let defined = if site.is_delayed { Vec::new() } else { site.statement.defined() };
        let fits =
            |other: &'a Variable| traits(other) == traits(self.variables[own]) && !defined.contains(&&*other.name.text);
        nearest(&self.variables, own, most, fits).into_iter().map(|other| &*other.name.text).collect()
    }

    fn like_nodes(&self, name: &str, most: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let Some(own) = self.callees.iter().position(|node| node.name.text == name) else { return Vec::new() };
        let types = |all: &[Variable]| Vec::from_iter(all.iter().map(|variable| self.type_at(variable.name.span)));
        let signature = |node: &Node| (types(&node.inputs), types(&node.outputs));
        let wanted = signature(self.callees[own]);
        let fits = |other: &Node| signature(other) == wanted && is_wanted(&other.name.text);
        nearest(&self.callees, own, most, fits).into_iter().map(|other| &*other.name.text).collect()
    }

    /// The prefix operators that keep a type.
    pub(super) fn prefixes_of(&self, ty: Option<&Type>) -> Vec<Unary> {
        let own =
            ty.and_then(|ty| if *ty == Type::Bool { Some(Unary::Not) } else { ty.is_number().then_some(Unary::Minus) });
        own.into_iter().chain((!self.node.is_function).then_some(Unary::Pre)).collect()
    }

    fn prefixes(&self, expr: &Expr, unary: Unary) -> Swap<'a> {
        let all = self.prefixes_of(self.type_at(expr.span));
        let words =
            all.iter().filter(|&&other| other != unary && all.contains(&unary)).map(|other| other.word()).collect();
        Swap {
            operator: "unary-replacement",
            span: Span { end: expr.span.start + unary.word().len(), ..expr.span },
            words,
        }
    }

    fn infixes(&self, expr: &Expr, binary: Binary, span: Span) -> Vec<Swap<'a>> {
        use Binary::{Add, And, Arrow, Div, Eq, Fby, Ge, Gt, Implies, Le, Lt, Mod, Mul, Ne, Or, Slash, Sub, Xor};
        let ty = self.type_at(expr.operands[0].span);
        let (operator, family): (_, &[Binary]) = match (binary.level(), ty) {
            (Level::Implies | Level::Or | Level::And, _) => ("logical-replacement", &[And, Or, Xor, Implies]),
            (Level::Comparison, Some(Type::Int(_) | Type::Real)) => {
                ("relational-replacement", &[Eq, Ne, Lt, Le, Gt, Ge])
            }
            (Level::Comparison, _) => ("relational-replacement", &[Eq, Ne]),
            (Level::Sum | Level::Product, Some(Type::Real)) => ("arithmetic-replacement", &[Add, Sub, Mul, Slash]),
            (Level::Sum | Level::Product, _) => ("arithmetic-replacement", &[Add, Sub, Mul, Div, Mod]),
            _ => ("", &[]),
        };
        let temporal: &[Binary] = match (binary, ty) {
            (And | Or, _) if !self.node.is_function => &[Arrow],
            (Arrow, Some(Type::Bool)) => &[And, Or, Fby],
            (Fby, Some(Type::Bool)) => &[And, Or, Arrow],
            (Arrow | Fby, _) => &[Arrow, Fby],
            _ => &[],
        };
        let swap = |(operator, all): (_, &[Binary])| Swap {
            operator,
            span,
            words: all.iter().filter(|&&other| other != binary).map(|other| other.word()).collect(),
        };
        [(operator, family), ("temporal-replacement", temporal)].map(swap).into()
    }
}

/// The names of `node` and of those that call it at any depth.
fn callers<'a>(program: &'a Program, node: &'a Node) -> FxHashSet<&'a str> {
    let mut direct: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for caller in program.nodes() {
        for statement in &caller.statements {
            statement.value.walk(&mut |expr| {
                if let Kind::Call(callee) = &expr.kind {
                    direct.entry(&callee.text).or_default().push(&caller.name.text);
                }
            });
        }
    }
    let (mut all, mut pending) = (FxHashSet::default(), vec![&*node.name.text]);
    while let Some(name) = pending.pop() {
        all.insert(name);
        pending.extend(direct.remove(name).into_iter().flatten());
    }
    all
}
