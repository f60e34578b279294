//! A node as text for a language model, with the words that it may change.

use mutagrid_formalism::{Numbers, Property, PropertyText, Slot};

use super::edit::edit;
use super::swaps::{Site, Survey, sites};
use crate::problem::Span;
use crate::syntax::{Kind, Statement};

/// Other names for a variable, a value or a node, among which the language model chooses.
const NEAREST: usize = 16;
/// Each slot carries the whole of its expression, so longer ones get none.
const MAX_BYTES: usize = 16_384;

pub(super) fn of<'a>(survey: &Survey<'a>, statements: &[&'a Statement]) -> PropertyText {
    let is_short = |statement: &&&Statement| survey.program.text(statement.value.span).len() <= MAX_BYTES;
    let all = statements.iter().filter(is_short).flat_map(|statement| sites(statement));
    let mut properties = Vec::from_iter(all.filter_map(|site| property(survey, site)));
    properties.sort_by_key(|property| property.slot.span.start);
    PropertyText { text: survey.program.text(survey.node.span).into(), properties }
}

fn property<'a>(survey: &Survey<'a>, site: Site<'a>) -> Option<Property> {
    let Site { expr, statement, .. } = site;
    let (mut span, mut numbers) = (expr.span, Numbers::None);
    let (operator, mut candidates): (_, Vec<String>) = match expr.kind {
        Kind::Bool(value) => ("constant", vec![(!value).to_string()]),
        Kind::Int(value) => {
            numbers = Numbers::Whole;
            ("constant", [value - 1.0, value + 1.0].iter().filter(|near| **near >= 0.0).map(f64::to_string).collect())
        }
        // A number that the language model spells by itself may lack the point that makes it a real.
        Kind::Real(value) => {
            let others = [0.0, 1.0, value / 10.0, value / 2.0, value + 1.0, value * 2.0, value * 10.0].into_iter();
            (
                "constant",
                others.filter(|other| *other != value && other.is_finite()).map(|other| format!("{other:?}")).collect(),
            )
        }
        _ => {
            let swaps = survey.swaps(site, NEAREST);
            span = swaps.first()?.span;
            let (operator, words) = match expr.kind {
                Kind::Name(_) => ("variable", &swaps[..]),
                Kind::Call(_) => ("call", &swaps[..]),
                // The others would need parentheses.
                Kind::Binary(crate::syntax::Binary::Arrow | crate::syntax::Binary::Fby, _) => return None,
                _ => ("operator", &swaps[..1]),
            };
            (operator, words.iter().flat_map(|swap| &swap.words).map(|&word| word.into()).collect())
        }
    };
    candidates.push(survey.program.text(span).into());
    let from = |origin: Span| span.start - origin.start..span.end - origin.start;
    let (mut label, mut part) = (survey.program.text(statement.value.span).to_owned(), from(statement.value.span));
    // An operator may become a word, or fuse with a sign.
    if operator == "operator" {
        if !label[part.end..].starts_with(char::is_whitespace) {
            label.insert(part.end, ' ');
        }
        if part.start > 0 && !label[..part.start].ends_with(|letter: char| letter.is_whitespace() || letter == '(') {
            label.insert(part.start, ' ');
            part = part.start + 1..part.end + 1;
        }
    }
    Some(Property {
        kind: format!("Lustre.{operator}"),
        operator: Some(operator.into()),
        rare_operator: None,
        unchanged: edit(survey.node, statement, label),
        part,
        slot: Slot { span: from(survey.node.span), candidates, numbers, ..Slot::default() },
    })
}
