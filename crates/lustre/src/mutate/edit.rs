//! Finds, describes and applies an edit.

use std::ops::Range;

use mutagrid_formalism::{Code, Diagnostic, Edit, Mutation, Target};

use crate::problem::{Span, suggest};
use crate::program::{File, Program, located};
use crate::syntax::{Node, Role, Statement};
use crate::{lexer, parser};

fn find<'a>(program: &'a Program, edit: &'a Edit) -> Result<(&'a Node, &'a Statement, &'a str), Diagnostic> {
    let Edit::Label { block: Target::Path(name), element, label } = edit else {
        let message = "this edit is for a block diagram; take a line of `mutants --json`, or name a whole `file`";
        return Err(Diagnostic::new(Code::BadRequest, message));
    };
    let node = program.node(name)?;
    let editable = || node.statements.iter().filter(|statement| !matches!(statement.role, Role::Property(_)));
    let statement = editable().find(|statement| statement.key == *element).ok_or_else(|| {
        let remedy = suggest(element, editable().map(|statement| &*statement.key), "name what an equation defines");
        Diagnostic::new(Code::BadRequest, format!("`{name}` has no equation or assertion `{element}`; {remedy}"))
    })?;
    Ok((node, statement, label))
}

pub(super) fn edit(node: &Node, statement: &Statement, label: String) -> Edit {
    Edit::Label { block: Target::Path(node.name.text.clone()), element: statement.key.clone(), label }
}

pub(super) fn mutation(program: &Program, node: &Node, statement: &Statement, new: String) -> Mutation {
    let (location, old) = (node.location(statement), program.text(statement.value.span).to_owned());
    let (identity, edit) = (format!("{location} = {}", lexer::normal(&new)), edit(node, statement, new.clone()));
    Mutation { identity, operator: "expression".into(), location, old, new, edit }
}

pub(crate) fn describe(program: &Program, edit: &Edit) -> Result<Mutation, Diagnostic> {
    find(program, edit).map(|(node, statement, label)| mutation(program, node, statement, label.into()))
}

pub(crate) fn apply(program: &Program, edit: &Edit) -> Result<Program, Diagnostic> {
    let (node, statement, label) = find(program, edit)?;
    // Parsed alone first, so that it cannot reach beyond its statement.
    let new = parser::expression(label, 0).map_err(|problem| located(&node.location(statement), label, problem))?.span;
    let Span { file, start, end } = statement.value.span;
    let File { name, text, .. } = &*program.files[file];
    let mut mutant = program.clone();
    mutant.files[file] = File::parse(name.clone(), splice(text, start..end, &label[new.start..new.end]).0, file)?;
    Ok(mutant)
}

/// `text` with `new` in place of `part`, and where `new` then is. Spaces keep it from fusing with its neighbours.
pub(super) fn splice(text: &str, part: Range<usize>, new: &str) -> (String, Range<usize>) {
    let (before, after) = (&text[..part.start], &text[part.end..]);
    let gap = |left: Option<char>, right: Option<char>| {
        let is_apart = |letter: char| letter.is_whitespace() || "()[]{},;".contains(letter);
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        match left.zip(right) {
            Some((left, right)) if !is_apart(left) && !is_apart(right) && is_word(left) == is_word(right) => " ",
            _ => "",
        }
    };
    let (lead, trail) =
        (gap(before.chars().next_back(), new.chars().next()), gap(new.chars().next_back(), after.chars().next()));
    let start = before.len() + lead.len();
    ([before, lead, new, trail, after].concat(), start..start + new.len())
}

/// The expression of a statement, with `new` in place of `part`.
pub(super) fn rewritten(program: &Program, statement: &Statement, part: Span, new: &str) -> (String, Range<usize>) {
    let whole = statement.value.span;
    splice(program.text(whole), part.start - whole.start..part.end - whole.start, new)
}
