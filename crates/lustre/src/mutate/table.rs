//! A user's own operators: groups of words that replace each other in the text.

use mutagrid_formalism::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use super::Rewrite;
use super::edit::splice;
use crate::lexer::tokens;
use crate::problem::suggest;
use crate::program::Program;
use crate::syntax::Statement;

type Groups = [(String, Vec<String>)];

/// A misspelt name would give only invalid mutants, or none.
pub(super) fn check(program: &Program, groups: &Groups) -> Result<(), Diagnostic> {
    let all =
        program.files.iter().filter(|_| !groups.is_empty()).flat_map(|file| tokens(&file.text, 0).unwrap_or_default());
    let known = FxHashSet::from_iter(all.map(|token| token.text));
    for (group, word) in groups.iter().flat_map(|(group, words)| words.iter().map(move |word| (group, word))) {
        let problem = match tokens(word, 0).as_deref() {
            Ok([token, _])
                if token.text == word && (token.kind != crate::lexer::Kind::Name || known.contains(&**word)) =>
            {
                continue;
            }
            Ok([token, _]) if token.text == word => {
                format!("which the program does not have; {}", suggest(word, known.iter().copied(), "remove it"))
            }
            _ => "which is not one word of Lustre; give an operator, a name or a number".into(),
        };
        return Err(Diagnostic::new(Code::BadRequest, format!("`{group}` in `replacements` has `{word}`, {problem}")));
    }
    Ok(())
}

pub(super) fn rewrite(
    program: &Program,
    statement: &Statement,
    groups: &Groups,
    add: &mut impl FnMut(Rewrite) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let text = program.text(statement.value.span);
    for token in tokens(text, 0).unwrap_or_default() {
        for (group, words) in groups.iter().filter(|(_, words)| words.iter().any(|word| word == token.text)) {
            for word in words.iter().filter(|word| *word != token.text) {
                add((group.clone(), splice(text, token.span.start..token.span.end, word).0))?;
            }
        }
    }
    Ok(())
}
