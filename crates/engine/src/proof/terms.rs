//! Values as formulas of unknowns, under the assumptions of one path. Equal formulas have one id.

use rustc_hash::{FxHashMap, FxHashSet};

use super::range::{EQUAL, GREATER, LESS, Orders, Range, UNORDERED, decide, extreme, mirrored, orders_of};
use crate::Op;

pub(super) type Id = u32;
pub(super) const ZERO: Id = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Const(u64),
    Unknown(usize),
    Apply(Op, [Id; 3]),
    /// A cell of a table that nothing writes.
    Cell(usize, Id),
}

/// What one path takes for granted.
#[derive(Clone, Copy)]
pub(super) enum Assumption {
    /// The two compare in one of these ways.
    Order([Id; 2], Orders),
    Within(Id, Range),
    /// The first, which is the later one, has the value of the second.
    Same(Id, Id),
}

/// Between them they cover all that is possible.
pub(super) type Cases = Vec<Vec<Assumption>>;

#[derive(Default)]
pub(super) struct Terms {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, Id>,
    ranges: Vec<Range>,
    /// Its value follows from comparisons and from unknowns with few values.
    is_discrete: Vec<bool>,
    orders: FxHashMap<[Id; 2], Orders>,
    bounds: FxHashMap<Id, Vec<Range>>,
    twins: FxHashMap<Id, Id>,
    /// Otherwise -0 counts as 0, which is sound until an operation tells them apart.
    pub minds_zero_signs: bool,
    /// Such an operation was met.
    pub needs_zero_signs: bool,
    /// The assumptions contradict each other.
    pub is_impossible: bool,
}

impl Terms {
    pub(super) fn forget(&mut self) {
        self.nodes.clear();
        self.ids.clear();
        self.ranges.clear();
        self.is_discrete.clear();
        self.constant(0.0);
    }

    /// Begins a path. Ids stay, so that its assumptions can name the terms of an earlier one.
    pub(super) fn assume(&mut self, assumptions: &[Assumption]) {
        let formulas = self.nodes.iter().zip(&mut self.ranges).filter(|(node, _)| !matches!(node, Node::Const(_)));
        formulas.for_each(|(_, range)| *range = Range::ANY);
        (self.orders, self.bounds, self.twins, self.is_impossible) = Default::default();
        for &assumption in assumptions {
            match assumption {
                Assumption::Order([a, b], orders) => self.orders.extend([([a, b], orders), ([b, a], mirrored(orders))]),
                Assumption::Within(id, range) => self.bounds.entry(id).or_default().push(range),
                Assumption::Same(later, earlier) => drop(self.twins.insert(later, earlier)),
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn range(&self, id: Id) -> Range {
        self.ranges[id as usize]
    }

    pub(super) fn number(&self, id: Id) -> Option<f64> {
        if let Node::Const(bits) = self.nodes[id as usize] { Some(f64::from_bits(bits)) } else { None }
    }

    pub(super) fn is_undecided(&self, id: Id) -> bool {
        self.is_discrete[id as usize] && self.number(id).is_none()
    }

    fn intern(&mut self, node: Node, range: Range, is_discrete: bool) -> Id {
        let id = *self.ids.entry(node).or_insert(self.nodes.len() as Id);
        if id as usize == self.nodes.len() {
            self.nodes.push(node);
            self.ranges.push(range);
            self.is_discrete.push(is_discrete);
        }
        self.ranges[id as usize] = range;
        id
    }

    pub(super) fn constant(&mut self, number: f64) -> Id {
        let number = if number.is_nan() { f64::NAN } else { self.unsigned(number) };
        self.intern(Node::Const(number.to_bits()), Range::of(number), true)
    }

    fn unsigned(&self, number: f64) -> f64 {
        if self.minds_zero_signs { number } else { number + 0.0 }
    }

    fn make(&mut self, node: Node, mut range: Range, is_discrete: bool) -> Id {
        let mut id = self.intern(node, range, is_discrete);
        for &bound in self.bounds.get(&id).into_iter().flatten() {
            let narrowed = range.meet(bound);
            (range, self.is_impossible) = (narrowed.unwrap_or(range), self.is_impossible || narrowed.is_none());
        }
        (range.low, range.high) = (self.unsigned(range.low), self.unsigned(range.high));
        self.ranges[id as usize] = range;
        while let Some(&earlier) = self.twins.get(&id) {
            id = earlier;
        }
        range.constant().map_or(id, |number| self.constant(number))
    }

    pub(super) fn unknown(&mut self, number: usize, range: Range) -> Id {
        self.make(Node::Unknown(number), range, range.wholes != 0)
    }

    pub(super) fn cell(&mut self, table: usize, index: Id, range: Range) -> Id {
        self.make(Node::Cell(table, index), range, self.is_discrete[index as usize])
    }

    fn orders(&self, a: Id, b: Id) -> Orders {
        let possible = self.range(a).orders(self.range(b)) & if a == b { EQUAL | UNORDERED } else { !0 };
        possible & self.orders.get(&[a, b]).unwrap_or(&!0)
    }

    pub(super) fn truth(&self, id: Id) -> Option<bool> {
        self.number(id).map(|number| number != 0.0).or_else(|| decide(self.orders(id, ZERO), !EQUAL))
    }

    pub(super) fn apply(&mut self, op: Op, mut args: [Id; 3]) -> Id {
        let [a, b, c] = args;
        self.needs_zero_signs |= match op {
            Op::Div => self.range(b).has_zero(),
            Op::Pow => self.range(a).has_zero(),
            Op::Atan2 => self.range(a).has_zero() || self.range(b).has_zero(),
            _ => false,
        };
        if let [Some(a), Some(b), Some(c)] = args.map(|id| self.number(id)) {
            return self.constant(op.eval(a, b, c));
        }
        let is_one = |id: Id| self.number(id) == Some(1.0);
        let known = match op {
            Op::Copy => Some(a),
            Op::Select if b == c => Some(b),
            Op::Select => self.truth(a).map(|is_true| if is_true { b } else { c }),
            Op::Min | Op::Max if a == b => Some(a),
            Op::Min | Op::Max => extreme(op, self.orders(a, b)).map(|index| args[index]),
            Op::Add | Op::Sub if b == ZERO && !self.minds_zero_signs => Some(a),
            Op::Add if a == ZERO && !self.minds_zero_signs => Some(b),
            Op::Sub if a == b && self.range(a).is_finite() => Some(ZERO),
            Op::Mul | Op::Div if is_one(b) => Some(a),
            Op::Mul if is_one(a) => Some(b),
            Op::And | Op::Or => {
                let truths = [a, b].map(|id| self.truth(id).map_or(Range::ANY, |truth| Range::of(truth.into())));
                let result = Range::apply(op, [truths[0], truths[1], Range::of(0.0)]).0.constant();
                result.map(|number| self.constant(number))
            }
            _ => orders_of(op)
                .and_then(|true_in| decide(self.orders(a, b), true_in))
                .map(|truth| self.constant(truth.into())),
        };
        if let Some(id) = known {
            return id;
        }
        let is_square = op == Op::Mul && a == b;
        let (range, picks) =
            if is_square { (self.range(a).square(), 0) } else { Range::apply(op, args.map(|id| self.range(id))) };
        if picks != 0 {
            return args[picks.trailing_zeros() as usize];
        }
        if matches!(op, Op::Add | Op::Mul | Op::Eq | Op::Ne | Op::And | Op::Or) {
            args[..2].sort_unstable();
        }
        let is_flag = orders_of(op).is_some() || matches!(op, Op::And | Op::Or);
        let is_discrete =
            is_flag || args[usize::from(op == Op::Select)..].iter().all(|&id| self.is_discrete[id as usize]);
        self.make(Node::Apply(op, args), range, is_discrete)
    }
}

/// Finding the cases to tell apart.
impl Terms {
    /// Cases in which more is known of whether the value is true.
    pub(super) fn cases_of_truth(&self, id: Id) -> Option<Cases> {
        self.truth_cases(id, &mut FxHashSet::default())
    }

    /// Cases in which the value has a simpler formula.
    pub(super) fn cases_of(&self, id: Id) -> Option<Cases> {
        self.cases(id, &mut FxHashSet::default())
    }

    /// Cases in which two formulas may turn out the same.
    pub(super) fn cases_of_difference(&self, a: Id, b: Id) -> Option<Cases> {
        let (mut seen, mut pairs) = (FxHashSet::default(), vec![(a, b)]);
        // Down to where they part, since a choice among their common parts cannot help.
        while let Some(&(a, b)) = pairs.last()
            && let (Node::Apply(op, own), Node::Apply(other, others)) = (self.nodes[a as usize], self.nodes[b as usize])
            && let Some(pair) = own.into_iter().zip(others).find(|(a, b)| op == other && a != b)
        {
            pairs.push(pair);
        }
        pairs.into_iter().rev().flat_map(|(a, b)| [b, a]).find_map(|id| self.cases(id, &mut seen))
    }

    fn truth_cases(&self, id: Id, seen: &mut FxHashSet<Id>) -> Option<Cases> {
        self.truth(id).is_none().then_some(())?;
        self.comparison_cases([id, ZERO], EQUAL, seen)
    }

    fn cases(&self, id: Id, seen: &mut FxHashSet<Id>) -> Option<Cases> {
        seen.insert(id).then_some(())?;
        match self.nodes[id as usize] {
            Node::Const(_) => None,
            Node::Unknown(_) => {
                let each = self.range(id).members().map(|number| vec![Assumption::Within(id, Range::of(number))]);
                (self.range(id).wholes.count_ones() > 1).then(|| each.collect())
            }
            Node::Cell(_, index) => self.cases(index, seen),
            Node::Apply(op, args @ [a, b, _]) => {
                let own = match op {
                    Op::Select | Op::And | Op::Or => {
                        let conditions = &args[..if op == Op::Select { 1 } else { 2 }];
                        conditions.iter().find_map(|&condition| self.truth_cases(condition, seen))
                    }
                    Op::Abs => self.comparison_cases([a, ZERO], LESS, seen),
                    Op::Min => self.comparison_cases([a, b], LESS, seen),
                    Op::Max => self.comparison_cases([a, b], GREATER, seen),
                    _ => orders_of(op).and_then(|true_in| self.comparison_cases([a, b], true_in, seen)),
                };
                own.or_else(|| args.into_iter().find_map(|arg| self.cases(arg, seen)))
            }
        }
    }

    fn comparison_cases(&self, pair @ [a, b]: [Id; 2], wanted: Orders, seen: &mut FxHashSet<Id>) -> Option<Cases> {
        if let Some(cases) = pair.into_iter().filter(|&id| self.is_undecided(id)).find_map(|id| self.cases(id, seen)) {
            return Some(cases);
        }
        let possible = self.orders(a, b);
        let case = |orders: Orders| {
            let within = [(a, self.range(b).partners(orders)), (b, self.range(a).partners(mirrored(orders)))];
            let (later, earlier) = (a.max(b), a.min(b));
            let are_same = orders == EQUAL && !self.minds_zero_signs && a != b && self.number(later).is_none();
            let same = are_same.then_some(Assumption::Same(later, earlier));
            let within = within.map(|(id, range)| Assumption::Within(id, range));
            [Assumption::Order(pair, orders)].into_iter().chain(within).chain(same).collect()
        };
        decide(possible, wanted).is_none().then(|| vec![case(possible & wanted), case(possible & !wanted)])
    }
}
