//! Sets of numbers that are cheap to compute with. An operation's set holds every result that its operands allow.

use std::cmp::{max_by, min_by};

use crate::Op;

/// How two numbers can compare, a bit for each way.
pub(super) type Orders = u8;
pub(super) const LESS: Orders = 1;
pub(super) const EQUAL: Orders = 2;
pub(super) const GREATER: Orders = 4;
pub(super) const UNORDERED: Orders = 8;
pub(super) const ALL_ORDERS: Orders = 15;

/// So many combinations of operands are tried one by one.
const MOST_CASES: u32 = 64;

/// In the order of its ends, -0 is below 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
    pub has_nan: bool,
    /// If all its numbers are among 0 to 63, a bit for each. Otherwise 0.
    pub wholes: u64,
}

impl PartialEq for Range {
    fn eq(&self, other: &Self) -> bool {
        let parts = |range: &Range| (range.low.to_bits(), range.high.to_bits(), range.has_nan, range.wholes);
        parts(self) == parts(other)
    }
}

fn least(a: f64, b: f64) -> f64 {
    min_by(a, b, f64::total_cmp)
}

fn greatest(a: f64, b: f64) -> f64 {
    max_by(a, b, f64::total_cmp)
}

/// The orders in which a comparison is true.
pub(super) fn orders_of(op: Op) -> Option<Orders> {
    match op {
        Op::Lt => Some(LESS),
        Op::Le => Some(LESS | EQUAL),
        Op::Eq => Some(EQUAL),
        Op::Ne => Some(LESS | GREATER | UNORDERED),
        _ => None,
    }
}

/// With the two numbers swapped.
pub(super) fn mirrored(orders: Orders) -> Orders {
    orders & (EQUAL | UNORDERED) | (orders & LESS) << 2 | (orders & GREATER) >> 2
}

/// Whether two numbers are in one of the orders `wanted`, if those that are `possible` settle it.
pub(super) fn decide(possible: Orders, wanted: Orders) -> Option<bool> {
    let (can_hold, can_fail) = (possible & wanted != 0, possible & !wanted != 0);
    (!can_hold || !can_fail).then_some(can_hold)
}

/// The operand that `Min` or `Max` gives in all these orders.
pub(super) fn extreme(op: Op, possible: Orders) -> Option<usize> {
    let is_first = decide(possible, if op == Op::Min { LESS } else { GREATER });
    is_first.filter(|_| possible & UNORDERED == 0).map(|is_first| usize::from(!is_first))
}

impl Range {
    pub(super) const ANY: Range = Range { low: f64::NEG_INFINITY, high: f64::INFINITY, has_nan: true, wholes: 0 };

    pub(super) fn of(number: f64) -> Range {
        let whole = number as u8;
        let wholes = if whole < 64 && f64::from(whole).to_bits() == number.to_bits() { 1 << whole } else { 0 };
        if number.is_nan() { Range::ANY } else { Range { low: number, high: number, has_nan: false, wholes } }
    }

    pub(super) fn between(low: f64, high: f64) -> Range {
        let ends = Range::of(low).join(Range::of(high));
        if ends.constant().is_some() { ends } else { Range { wholes: 0, ..ends } }
    }

    fn flag(truth: Option<bool>) -> Range {
        truth.map_or(Range { low: 0.0, high: 1.0, has_nan: false, wholes: 0b11 }, |truth| Range::of(truth.into()))
    }

    pub(super) fn constant(self) -> Option<f64> {
        (self.low.to_bits() == self.high.to_bits() && !self.has_nan).then_some(self.low)
    }

    pub(super) fn has_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    pub(super) fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite() && !self.has_nan
    }

    pub(super) fn truth(self) -> Option<bool> {
        decide(self.orders(Range::of(0.0)), !EQUAL)
    }

    pub(super) fn join(self, other: Range) -> Range {
        Range {
            low: least(self.low, other.low),
            high: greatest(self.high, other.high),
            has_nan: self.has_nan | other.has_nan,
            wholes: if self.wholes == 0 || other.wholes == 0 { 0 } else { self.wholes | other.wholes },
        }
    }

    /// None if they have nothing in common.
    pub(super) fn meet(self, other: Range) -> Option<Range> {
        let (low, high) = (greatest(self.low, other.low), least(self.high, other.high));
        let has_nan = self.has_nan & other.has_nan;
        if low.total_cmp(&high).is_gt() {
            return has_nan.then_some(self);
        }
        let Some(listed) = [self, other].into_iter().find(|range| range.wholes != 0) else {
            return Some(Range {
                has_nan,
                ..if has_nan { Range { low, high, ..self } } else { Range::between(low, high) }
            });
        };
        let is_shared = |&number: &f64| [self, other].iter().all(|range| range.has(number));
        listed.members().filter(is_shared).map(Range::of).reduce(Range::join)
    }

    pub(super) fn has(self, number: f64) -> bool {
        let is_within = self.low.total_cmp(&number).is_le() && number.total_cmp(&self.high).is_le();
        let is_listed = self.wholes == 0 || self.wholes & Range::of(number).wholes != 0;
        if number.is_nan() { self.has_nan } else { is_within && is_listed }
    }

    /// `grown` holds it. An end that has moved goes on to the next of `stops`, so that it cannot creep for ever.
    pub(super) fn widen(self, grown: Range, stops: &[f64]) -> Range {
        let below = stops.iter().rev().find(|stop| stop.total_cmp(&grown.low).is_le());
        let above = stops.iter().find(|stop| stop.total_cmp(&grown.high).is_ge());
        let stop = |before: f64, after: f64, next: Option<&f64>, last: f64| {
            if before.to_bits() == after.to_bits() || grown.wholes != 0 { after } else { *next.unwrap_or(&last) }
        };
        let low = stop(self.low, grown.low, below, f64::NEG_INFINITY);
        Range { low, high: stop(self.high, grown.high, above, f64::INFINITY), ..grown }
    }

    pub(super) fn orders(self, other: Range) -> Orders {
        let are_apart = self.wholes != 0 && other.wholes != 0 && self.wholes & other.wholes == 0;
        let ways = [
            (LESS, self.low < other.high),
            (GREATER, self.high > other.low),
            (EQUAL, self.low <= other.high && other.low <= self.high && !are_apart),
            (UNORDERED, self.has_nan | other.has_nan),
        ];
        ways.iter().map(|&(order, is_possible)| if is_possible { order } else { 0 }).sum()
    }

    /// The numbers that are in one of `orders` to one of its own.
    pub(super) fn partners(self, orders: Orders) -> Range {
        if orders & UNORDERED != 0 && (self.has_nan || orders == UNORDERED) {
            return Range::ANY;
        }
        let low = match (orders & LESS, orders & EQUAL) {
            (0, 0) => self.low.next_up(),
            (0, _) => self.low,
            _ => f64::NEG_INFINITY,
        };
        let high = match (orders & GREATER, orders & EQUAL) {
            (0, 0) => self.high.next_down(),
            (0, _) => self.high,
            _ => f64::INFINITY,
        };
        // Either zero equals the other.
        Range { low: -(0.0 - low), high: high + 0.0, has_nan: orders & UNORDERED != 0, wholes: 0 }
    }

    fn count(self) -> Option<u32> {
        self.constant().map(|_| 1).or((self.wholes != 0).then(|| self.wholes.count_ones()))
    }

    /// Of a constant or a list of whole numbers.
    pub(super) fn members(self) -> impl Iterator<Item = f64> {
        let mut left = self.wholes.max(1);
        std::iter::from_fn(move || {
            let next = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some(if self.wholes == 0 { self.low } else { next.into() })
        })
    }

    /// The results, and a bit for each operand that is always the result.
    pub(super) fn apply(op: Op, args: [Range; 3]) -> (Range, u8) {
        let [a, b, c] = args;
        let picked = match op {
            Op::Copy => Some(0),
            Op::Select => a.truth().map(|is_true| if is_true { 1 } else { 2 }),
            _ => None,
        };
        if let Some(index) = picked {
            return (args[index], 1 << index);
        }
        if let (Some(a), Some(b), Some(c)) = (a.count(), b.count(), c.count())
            && a * b * c <= MOST_CASES
        {
            return Range::case_by_case(op, args);
        }
        let picked = match op {
            Op::Abs => a.low.is_sign_positive().then_some(0),
            Op::Min | Op::Max => extreme(op, a.orders(b)),
            _ => None,
        };
        picked.map_or_else(|| (Range::bound(op, args), 0), |index| (args[index], 1 << index))
    }

    pub(super) fn square(self) -> Range {
        let size = Range::apply(Op::Abs, [self, Range::of(0.0), Range::of(0.0)]).0;
        let ends = Range::between(size.low * size.low, size.high * size.high);
        Range { has_nan: self.has_nan, wholes: if self.has_nan { 0 } else { ends.wholes }, ..ends }
    }

    fn case_by_case(op: Op, [a, b, c]: [Range; 3]) -> (Range, u8) {
        let (mut results, mut picks) = (None::<Range>, (1 << op.arity()) - 1);
        for a in a.members() {
            for b in b.members() {
                for c in c.members() {
                    let result = op.eval(a, b, c);
                    results = Some(results.map_or(Range::of(result), |others| others.join(Range::of(result))));
                    let is = |operand: f64| u8::from(operand.to_bits() == result.to_bits());
                    picks &= is(a) | is(b) << 1 | is(c) << 2;
                }
            }
        }
        (results.unwrap_or(Range::ANY), picks)
    }

    fn bound(op: Op, [a, b, c]: [Range; 3]) -> Range {
        let at = |x: f64, y: f64| Range::of(op.eval(x, y, 0.0));
        let hull = |ends: Range, has_nan: bool| Range { has_nan: ends.has_nan | has_nan, wholes: 0, ..ends };
        let ends = || hull(at(a.low, 0.0).join(at(a.high, 0.0)), a.has_nan);
        let corners = || {
            let corners = at(a.low, b.low).join(at(a.low, b.high)).join(at(a.high, b.low)).join(at(a.high, b.high));
            hull(corners, a.has_nan | b.has_nan)
        };
        let is_endless = |range: Range| range.low.is_infinite() || range.high.is_infinite();
        match op {
            Op::Abs if a.has_zero() => Range { low: 0.0, ..ends() },
            Op::Abs | Op::Neg | Op::Sqrt | Op::Single => ends(),
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundEven => ends(),
            Op::Mul if a.has_zero() && is_endless(b) || b.has_zero() && is_endless(a) => Range::ANY,
            Op::Div if b.has_zero() => Range::ANY,
            Op::Add | Op::Sub | Op::Mul | Op::Div => corners(),
            Op::Min | Op::Max => {
                // A NaN gives way to the other operand, and of two zeros either can win.
                let (mut both, sound) = (a.join(b), [a, b].into_iter().filter(|range| !range.has_nan));
                for range in sound {
                    match op {
                        Op::Min => both.high = least(both.high, range.high + 0.0),
                        _ => both.low = greatest(both.low, -(0.0 - range.low)),
                    }
                }
                Range { has_nan: a.has_nan & b.has_nan, wholes: 0, ..both }
            }
            Op::Eq | Op::Ne | Op::Lt | Op::Le => {
                Range::flag(orders_of(op).and_then(|true_in| decide(a.orders(b), true_in)))
            }
            Op::And | Op::Or => {
                let (decisive, truths) = (op == Op::Or, [a.truth(), b.truth()]);
                Range::flag(if truths.contains(&Some(decisive)) { Some(decisive) } else { truths[0].and(truths[1]) })
            }
            Op::Select => b.join(c),
            Op::Sin | Op::Cos if a.is_finite() => Range::between(-1.0, 1.0),
            _ => Range::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NUMBERS: [f64; 12] =
        [f64::NEG_INFINITY, -f64::MAX, -2.5, -1e-320, -0.0, 0.0, 0.3, 1.0, 2.0, 1e300, f64::INFINITY, f64::NAN];

    /// Each with those of `NUMBERS` that it has.
    fn ranges() -> Vec<(Range, Vec<f64>)> {
        let numbers = &NUMBERS[..11];
        let pairs =
            numbers.iter().enumerate().flat_map(|(at, &low)| numbers[at..].iter().map(move |&high| (low, high)));
        let kinds = pairs.flat_map(|(low, high)| {
            let plain = Range::between(low, high);
            [plain, Range { has_nan: true, wholes: 0, ..plain }, Range::of(low).join(Range::of(high))]
        });
        kinds.map(|range| (range, NUMBERS.into_iter().filter(|&number| range.has(number)).collect())).collect()
    }

    #[test]
    fn every_result_is_in_its_range() {
        let (ranges, zero) = (ranges(), (Range::of(0.0), vec![0.0]));
        for &op in Op::ALL.iter().filter(|op| !op.is_library_call() || op.arity() == 1) {
            let seconds = if op.arity() > 1 { &ranges[..] } else { std::slice::from_ref(&zero) };
            for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                let (range, picks) = Range::apply(op, [*a, *b, zero.0]);
                for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    let result = op.eval(x, y, 0.0);
                    assert!(a.square().has(x * x));
                    let is_result =
                        |operand: f64| operand.to_bits() == result.to_bits() || operand.is_nan() && result.is_nan();
                    let picks_hold =
                        [x, y, 0.0].into_iter().enumerate().all(|(at, one)| picks >> at & 1 == 0 || is_result(one));
                    assert!(range.has(result) && picks_hold, "{op:?} of {x} in {a:?} and {y} in {b:?}: {range:?}");
                }
            }
        }
    }

    #[test]
    fn narrowing_loses_no_number() {
        let ranges = ranges();
        for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                let order =
                    x.partial_cmp(&y).map_or(UNORDERED, |order| [LESS, EQUAL, GREATER][(order as i8 + 1) as usize]);
                assert_ne!(a.orders(*b) & order, 0);
                for orders in [order, order | EQUAL, order | UNORDERED] {
                    assert!(a.meet(b.partners(orders)).is_some_and(|left| left.has(x)), "{x} in {a:?}, {y} in {b:?}");
                }
            }
        }
    }
}
