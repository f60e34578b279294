//! Mutants. Each gives one equation or assertion another expression.

mod edit;
mod operators;
mod scope;
mod swaps;
mod table;
mod text;

use mutagrid_formalism::{Code, Diagnostic, LustreOptions, Mutation, PropertyText, Settings};

pub(crate) use edit::{apply, describe};
use swaps::Survey;

use crate::compile::checked;
use crate::program::{Names, Program};

/// Of the expressions of all the mutants of one generator.
const MAX_MEBIBYTES: usize = 256;

/// An operator's name, and the new expression of a statement.
type Rewrite = (String, String);

fn too_much() -> Diagnostic {
    let remedy = "choose some with `nodes`, or split the longest equations";
    Diagnostic::new(
        Code::UnsupportedFeature,
        format!("the mutants would hold over {MAX_MEBIBYTES} MiB of text; {remedy}"),
    )
}

pub(crate) fn rewrites(
    program: &Program,
    settings: &Settings,
    options: &LustreOptions,
) -> Result<Vec<Mutation>, Vec<Diagnostic>> {
    let names = Names::of(program).map_err(|problem| vec![problem])?;
    let main = program.main_node(settings.node.as_deref()).map_err(|problem| vec![problem])?;
    let types = checked(program, &names, main)?.types;
    table::check(program, &options.replacements).map_err(|problem| vec![problem])?;
    let (mut mutations, mut bytes) = (Vec::new(), 0);
    for (node, statements) in
        scope::chosen(program, &names, main, settings, options).map_err(|problem| vec![problem])?
    {
        let survey = Survey::new(program, &names, &types, node);
        for statement in statements {
            let mut add = |(operator, expression): Rewrite| {
                bytes += expression.len();
                if bytes > MAX_MEBIBYTES << 20 {
                    return Err(too_much());
                }
                mutations.push(Mutation { operator, ..edit::mutation(program, node, statement, expression) });
                Ok(())
            };
            let outcome = match &options.replacements[..] {
                [] => operators::rewrite(&survey, statement, &mut add),
                groups => table::rewrite(program, statement, groups, &mut add),
            };
            outcome.map_err(|problem| vec![problem])?;
        }
    }
    Ok(mutations)
}

pub(crate) fn texts(program: &Program, settings: &Settings) -> Option<Vec<PropertyText>> {
    let (names, main) = (Names::of(program).ok()?, program.main_node(settings.node.as_deref()).ok()?);
    let types = checked(program, &names, main).ok()?.types;
    let chosen = scope::chosen(program, &names, main, settings, &LustreOptions::default()).ok()?;
    let texts =
        chosen.iter().map(|(node, statements)| text::of(&Survey::new(program, &names, &types, node), statements));
    Some(texts.filter(|text| !text.properties.is_empty()).collect())
}
