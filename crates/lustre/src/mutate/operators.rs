//! The built-in operators. Each changes one node of the syntax tree, and adds the parentheses that keep the rest.

use mutagrid_formalism::Diagnostic;

use super::Rewrite;
use super::edit::rewritten;
use super::swaps::{Site, Survey, Swap, sites};
use crate::syntax::{Binary, Expr, Kind, Level, Statement, Unary};

/// Other names for a variable, a value or a node. All of them would be quadratic in the size of a node.
const NEAREST: usize = 4;

pub(super) fn rewrite<'a>(
    survey: &Survey<'a>,
    statement: &'a Statement,
    add: &mut impl FnMut(Rewrite) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let mut put =
        |operator: &str, span, new: &str| add((operator.into(), rewritten(survey.program, statement, span, new).0));
    // In `a.b` and `a[i]`, a prefix belongs to the whole.
    let mut covered = None;
    for site @ Site { expr, .. } in sites(statement) {
        for Swap { operator, span, words } in survey.swaps(site, NEAREST) {
            for word in words {
                match (&expr.kind, Binary::named(word)) {
                    (Kind::Binary(old, _), Some(new)) if old.level() != new.level() => {
                        put(operator, expr.span, &regrouped(survey, site, new))?;
                    }
                    _ => put(operator, span, word)?,
                }
            }
        }
        if expr.root().is_some_and(|name| survey.is_variable(name))
            && covered.replace(expr.span.start) != Some(expr.span.start)
        {
            for unary in survey.prefixes_of(survey.type_at(expr.span)) {
                let gap = if unary == Unary::Minus { "" } else { " " };
                let new = format!("{}{gap}{}", unary.word(), survey.program.text(expr.span));
                put("unary-insertion", expr.span, &if site.is_operand { format!("({new})") } else { new })?;
            }
        }
    }
    Ok(())
}

fn level(expr: &Expr) -> Level {
    match expr.kind {
        Kind::If => Level::Concat,
        Kind::Binary(binary, _) => binary.level(),
        Kind::When(_) => Level::When,
        Kind::Unary(_) => Level::Prefix,
        _ => Level::Operand,
    }
}

/// A binary expression with an operator of another level.
fn regrouped(survey: &Survey, Site { expr, is_operand, .. }: Site, new: Binary) -> String {
    let [left, right] = [0, 1].map(|position| {
        let (operand, text) = (&expr.operands[position], survey.program.text(expr.operands[position].span));
        if level(operand) > new.level() { text.to_owned() } else { format!("({text})") }
    });
    if is_operand { format!("({left} {} {right})", new.word()) } else { format!("{left} {} {right}", new.word()) }
}
