//! Rewrites a program by what holds in all of its runs.

use super::Domains;
use super::survey::{Fact, Seen, survey};
use crate::optimize::{optimize, remove_idle_code};
use crate::program::{Action, Stmt};
use crate::{Op, Program, Value};

/// A program that computes the same bits within `domains`.
pub(super) fn simplified(program: &Program, domains: &Domains, effort: u64) -> Program {
    let (mut numbered, mut count) = (program.clone(), 0);
    numbered.bodies_mut().for_each(|body| number(body, &mut count));
    if let Some(facts) = survey(&numbered, domains, effort) {
        numbered.bodies_mut().for_each(|body| rewrite(body, &facts.statements));
        numbered.columns.iter_mut().zip(facts.columns).for_each(|(column, seen)| replace(&mut column.value, seen));
        optimize(&mut numbered);
        if facts.ends_in_time {
            remove_idle_code(&mut numbered);
        }
    }
    numbered
}

fn number(body: &mut [Stmt], count: &mut u64) {
    for stmt in body {
        (stmt.name, *count) = (*count, *count + 1);
        stmt.action.bodies_mut().iter_mut().for_each(|inner| number(inner, count));
    }
}

fn replace(value: &mut Value, seen: Seen) {
    match seen {
        Seen::Never => *value = Value::ZERO,
        Seen::Always(number) => *value = number.into(),
        Seen::Varying => {}
    }
}

fn rewrite(body: &mut Vec<Stmt>, facts: &[Fact]) {
    body.retain(|stmt| facts[stmt.name as usize].is_reached);
    for Stmt { name, action } in body {
        let Fact { operands, result, unpicked, .. } = facts[*name as usize];
        action.operands_mut().iter_mut().zip(operands).for_each(|(value, seen)| replace(value, seen));
        action.bodies_mut().iter_mut().for_each(|inner| rewrite(inner, facts));
        let known = match (&mut *action, result) {
            (Action::If { condition, .. }, _) => {
                replace(condition, result);
                None
            }
            (_, Seen::Always(number)) => Some(number.into()),
            (Action::Assign { args, .. }, _) => args.get(unpicked.trailing_ones() as usize).copied(),
            _ => None,
        };
        if let Some((target, value)) = action.target().zip(known) {
            *action = Action::Assign { target, op: Op::Copy, args: [value, Value::ZERO, Value::ZERO] };
        }
    }
}
