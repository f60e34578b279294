//! Rewrites a program by what holds in all of its runs.

use super::Domains;
use super::facts::Fact;
use super::survey::survey;
use crate::Program;
use crate::builder::copy;
use crate::optimize::{optimize, remove_idle_code};
use crate::program::{Action, Stmt};

/// A program that computes the same bits within `domains`.
pub(super) fn simplified(program: &Program, domains: &Domains, effort: u64) -> Program {
    let (mut numbered, mut count) = (program.clone(), 0);
    numbered.bodies_mut().for_each(|body| number(body, &mut count));
    if let Some(facts) = survey(&numbered, domains, effort) {
        numbered.bodies_mut().for_each(|body| rewrite(body, &facts.statements));
        numbered
            .columns
            .iter_mut()
            .zip(facts.columns)
            .for_each(|(column, seen)| column.value = seen.simplest(column.value));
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

fn rewrite(body: &mut Vec<Stmt>, facts: &[Fact]) {
    body.retain(|stmt| facts[stmt.name as usize].is_reached);
    for Stmt { name, action } in body {
        let Fact { operands, result, unpicked, .. } = facts[*name as usize];
        action.operands_mut().iter_mut().zip(operands).for_each(|(value, seen)| *value = seen.simplest(*value));
        action.bodies_mut().iter_mut().for_each(|inner| rewrite(inner, facts));
        let known = match (&mut *action, result.value()) {
            (Action::If { condition, .. }, truth) => {
                *condition = truth.unwrap_or(*condition);
                None
            }
            (_, Some(number)) => Some(number),
            (Action::Assign { args, .. }, _) => args.get(unpicked.trailing_ones() as usize).copied(),
            _ => None,
        };
        if let Some((target, value)) = action.target().zip(known) {
            *action = copy(target, value);
        }
    }
}
