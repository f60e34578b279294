//! Rows of lanes, and the vector loops over them.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::Range;

use crate::op::Spread;
use crate::reference::cell_index;
use crate::{Op, Tolerance};

pub(super) const LANES: usize = 64;
/// The lanes that are loaded, computed and stored together.
pub(super) const GROUP: usize = 8;

/// A bit for each lane.
pub(super) type Lanes = u64;
/// The index of a row.
pub(super) type Slot = u32;

pub(super) fn each_lane(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// From the first of some lanes to the last.
pub(super) fn span(lanes: Lanes) -> Range<usize> {
    lanes.trailing_zeros() as usize..LANES - lanes.leading_zeros() as usize
}

/// One register in all lanes, which are `G` groups. Cells let an instruction write a row that it also reads.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Row<const G: usize>([[Cell<f64>; GROUP]; G]);

impl<const G: usize> Row<G> {
    pub(super) const LANES: usize = G * GROUP;

    #[inline(always)]
    pub(super) fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        Row(from_fn(|group| from_fn(|lane| Cell::new(value(group * GROUP + lane)))))
    }

    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> &Cell<f64> {
        &self.0.as_flattened()[lane]
    }

    #[inline(always)]
    fn load(&self, group: usize) -> [f64; GROUP] {
        let cells = &self.0[group % G];
        from_fn(|lane| cells[lane].get())
    }

    #[inline(always)]
    fn store(&self, group: usize, values: [f64; GROUP]) {
        self.0[group % G].iter().zip(values).for_each(|(cell, value)| cell.set(value));
    }

    #[inline(always)]
    pub(super) fn fill(&self, value: f64) {
        (0..G).for_each(|group| self.store(group, [value; GROUP]));
    }

    #[inline(always)]
    pub(super) fn copy(&self, source: &Self) {
        (0..G).for_each(|group| self.store(group, source.load(group)));
    }

    #[inline(always)]
    pub(super) fn lanes_where(&self, holds: impl Fn(f64) -> bool) -> Lanes {
        let mut lanes = 0;
        for group in 0..G {
            let values = self.load(group);
            let bits: [u64; GROUP] = from_fn(|lane| if holds(values[lane]) { 1 << lane } else { 0 });
            lanes |= bits.into_iter().fold(0, |all, bit| all | bit) << (group * GROUP);
        }
        lanes
    }

    #[inline(always)]
    pub(super) fn overlay(&self, source: &Self, lanes: Lanes, groups: Range<usize>) {
        for group in groups {
            let mask = &MASKS[usize::from((lanes >> (group * GROUP % LANES)) as u8)];
            let (old, new) = (self.load(group), source.load(group));
            self.store(
                group,
                from_fn(|lane| f64::from_bits(new[lane].to_bits() & mask[lane] | old[lane].to_bits() & !mask[lane])),
            );
        }
    }
}

/// For each pattern of a group's lanes, all ones in those that are set.
static MASKS: [[u64; GROUP]; 1 << GROUP] = {
    let mut masks = [[0; GROUP]; 1 << GROUP];
    let mut index = 0;
    while index < masks.len() * GROUP {
        masks[index / GROUP][index % GROUP] = (((index / GROUP) >> (index % GROUP)) as u64 & 1).wrapping_neg();
        index += 1;
    }
    masks
};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    /// Into a temporary row, so lanes that are not active may be overwritten.
    Compute(Op),
    /// As `Compute`, from a table of this length that begins at the second operand's row and is followed by a 0.
    Lookup(u32),
    /// Copies into a variable, in the active lanes only.
    Set,
    /// Copies into the instruction's own lanes only.
    Overlay,
    /// Reports the lanes in which its operand is not zero. It ends a stretch.
    Test,
}

#[derive(Clone)]
pub(super) struct Instruction {
    pub operation: Operation,
    pub target: Slot,
    pub operands: [Slot; 3],
    pub lanes: Lanes,
    groups: Range<u8>,
}

impl Instruction {
    pub(super) fn new(operation: Operation, target: Slot, operands: [Slot; 3], lanes: Lanes) -> Self {
        let Range { start, end } = span(lanes);
        Instruction { operation, target, operands, lanes, groups: (start / GROUP) as u8..end.div_ceil(GROUP) as u8 }
    }
}

struct Operands<'a, const G: usize> {
    rows: &'a [Row<G>],
    instruction: &'a Instruction,
}

impl<const G: usize> Operands<'_, G> {
    #[inline(always)]
    fn rows(&self) -> (&Row<G>, [&Row<G>; 3]) {
        let Instruction { target, operands: [a, b, c], .. } = *self.instruction;
        (&self.rows[target as usize], [&self.rows[a as usize], &self.rows[b as usize], &self.rows[c as usize]])
    }

    #[inline(always)]
    fn groups(&self) -> Range<usize> {
        self.instruction.groups.start.into()..self.instruction.groups.end.into()
    }
}

impl<const G: usize> Spread for Operands<'_, G> {
    #[inline(always)]
    fn vector(self, operation: impl Fn(f64, f64, f64) -> f64) {
        let (target, [a, b, c]) = self.rows();
        macro_rules! over {
            ($groups:expr) => {
                for group in $groups {
                    let (a, b, c) = (a.load(group), b.load(group), c.load(group));
                    let mut results = [0.0; GROUP];
                    for lane in 0..GROUP {
                        results[lane] = operation(a[lane], b[lane], c[lane]);
                    }
                    target.store(group, results);
                }
            };
        }
        // With constant bounds the loop is unrolled.
        if G == 1 || self.groups().len() == G { over!(0..G) } else { over!(self.groups()) }
    }
}

/// `spare` lanes belong to no run that is still going. Returns what the test finds, if there is one.
#[inline(always)]
pub(super) fn run<const G: usize>(instructions: &[Instruction], rows: &[Row<G>], active: Lanes, spare: Lanes) -> Lanes {
    for instruction in instructions {
        let operands = Operands { rows, instruction };
        let lanes = match instruction.operation {
            Operation::Compute(op) => {
                op.spread(operands);
                continue;
            }
            Operation::Lookup(length) => {
                let table = &rows[instruction.operands[1] as usize..];
                operands.vector(|index, _, _| {
                    let cell = cell_index(index).min(length as usize);
                    table[cell / Row::<G>::LANES].lane(cell % Row::<G>::LANES).get()
                });
                continue;
            }
            Operation::Set => active & instruction.lanes,
            Operation::Overlay => instruction.lanes,
            Operation::Test => return operands.rows().1[0].lanes_where(|value| value != 0.0),
        };
        if lanes | spare == Lanes::MAX {
            operands.vector(|value, _, _| value);
        } else {
            let (target, [source, ..]) = operands.rows();
            target.overlay(source, lanes, operands.groups());
        }
    }
    0
}

/// Those of the `open` lanes in which the `observed` rows are not the expected ones.
#[inline(always)]
pub(super) fn differences<const G: usize>(
    expected: &[Row<G>],
    rows: &[Row<G>],
    observed: &[Slot],
    open: Lanes,
    tolerances: &[Tolerance],
) -> Lanes {
    let mut lanes = 0;
    for group in 0..G {
        let pattern = (open >> (group * GROUP)) as u8;
        if pattern == 0 {
            continue;
        }
        let mut found = [0u64; GROUP];
        for (expected, &slot) in expected.iter().zip(observed) {
            let (expected, actual) = (expected.load(group), rows[slot as usize].load(group));
            for lane in 0..GROUP {
                found[lane] |= expected[lane].to_bits() ^ actual[lane].to_bits();
            }
        }
        // Most groups are the same bit for bit.
        if found.into_iter().zip(MASKS[usize::from(pattern)]).fold(0, |all, (bits, mask)| all | bits & mask) == 0 {
            continue;
        }
        found = [0; GROUP];
        for ((expected, &slot), tolerance) in expected.iter().zip(observed).zip(tolerances) {
            let (expected, actual) = (expected.load(group), rows[slot as usize].load(group));
            for lane in 0..GROUP {
                found[lane] |= if tolerance.differs(expected[lane], actual[lane]) { 1 << lane } else { 0 };
            }
        }
        lanes |= found.into_iter().fold(0, |all, bit| all | bit) << (group * GROUP);
    }
    lanes & open
}

/// May overwrite the other lanes of `target`.
#[inline(always)]
pub(super) fn library<const G: usize>(op: Op, target: &Row<G>, [a, b]: [&Row<G>; 2], lanes: Lanes) {
    // Lanes often ask the same, most of all about the time.
    let (b, Some(first)) = (if op.arity() > 1 { b } else { a }, each_lane(lanes).next()) else { return };
    let question = |lane| [a, b].map(|row| row.lane(lane).get().to_bits());
    let answer = |[a, b]: [u64; 2]| op.eval(f64::from_bits(a), f64::from_bits(b), 0.0);
    let mut asked = question(first);
    let mut last = answer(asked);
    if lanes & (a.lanes_where(|a| a.to_bits() != asked[0]) | b.lanes_where(|b| b.to_bits() != asked[1])) == 0 {
        return target.fill(last);
    }
    for lane in each_lane(lanes) {
        if question(lane) != asked {
            asked = question(lane);
            last = answer(asked);
        }
        target.lane(lane).set(last);
    }
}
