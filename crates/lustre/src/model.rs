//! A Lustre program, as the rest of mutagrid sees it.

use std::io;

use mutagrid_engine::Stimulus;
use mutagrid_formalism::drawing::Drawing;
use mutagrid_formalism::{
    Code, Compiled, Diagnostic, Edit, Environment, FaultOptions, HazopOptions, LustreOptions, Model, Mutation,
    Premises, PropertyText, Settings, SourceFile, Sources,
};
use rustc_hash::FxHashMap;

use crate::program::{Names, Program};
use crate::syntax::Role;
use crate::{compile, environment, mutate, write};

/// Reads a `.lus` file with those that it includes.
pub fn read(sources: &Sources<'_>) -> Result<Box<dyn Model>, Vec<Diagnostic>> {
    if let Some(file) = sources.workspace.first() {
        let message = format!("a Lustre program has no use for `{}`; give it no workspace", file.name);
        return Err(vec![Diagnostic::new(Code::BadRequest, message)]);
    }
    Ok(Box::new(Program::read(sources.model, sources.companions).map_err(|problem| vec![problem])?))
}

fn for_diagrams(generator: &str) -> Vec<Diagnostic> {
    vec![Diagnostic::new(Code::BadRequest, format!("`{generator}` mutates block diagrams; use the generator `lustre`"))]
}

impl Model for Program {
    fn size(&self) -> usize {
        self.files
            .iter()
            .filter(|file| !file.is_library())
            .flat_map(|file| &file.unit.nodes)
            .map(|node| node.statements.len())
            .sum()
    }

    /// Even its layout matters, since messages name lines.
    fn write_essence(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.files.iter().try_for_each(|file| write!(out, "{} {}", file.text.len(), file.text))
    }

    fn compile(&self, settings: &Settings) -> Result<Compiled, Vec<Diagnostic>> {
        compile::compile(self, settings)
    }

    fn apply(&self, edit: &Edit) -> Result<Box<dyn Model>, Diagnostic> {
        Ok(Box::new(mutate::apply(self, edit)?))
    }

    fn describe(&self, edit: &Edit) -> Result<Mutation, Diagnostic> {
        mutate::describe(self, edit)
    }

    fn export(&self, name: &str) -> Result<Vec<SourceFile>, Diagnostic> {
        Ok(vec![SourceFile { name: format!("{name}.lus"), bytes: write::whole(self).into_bytes().into() }])
    }

    fn read_mutant(&self, sources: &Sources<'_>) -> Result<Box<dyn Model>, Vec<Diagnostic>> {
        read(sources)
    }

    fn drawing(&self) -> Drawing {
        write::drawing(self)
    }

    fn property_texts(&self) -> Vec<PropertyText> {
        self.running_texts(&Settings::default())
    }

    fn running_texts(&self, settings: &Settings) -> Vec<PropertyText> {
        // What is wrong with a program shows when it is compiled.
        mutate::texts(self, settings).unwrap_or_default()
    }

    fn requirements(&self, settings: &Settings) -> Vec<(String, String)> {
        let (Ok(names), Ok(main)) = (Names::of(self), self.main_node(settings.node.as_deref())) else {
            return Vec::new();
        };
        let (mut all, mut uses) = (Vec::new(), FxHashMap::default());
        for node in names.called_from(main) {
            for statement in &node.statements {
                let Role::Property(title) = &statement.role else { continue };
                let mut name =
                    if node.span == main.span { title.clone() } else { format!("{}/{title}", node.name.text) };
                if let count @ 2.. = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                    name = format!("{name}~{count}");
                }
                all.push((name, format!("always(`{}` == 1)", node.location(statement))));
            }
        }
        all
    }

    fn environment(&self, settings: &Settings, premises: &Premises) -> Result<Option<Environment>, Vec<Diagnostic>> {
        environment::environment(self, settings, premises).map(Some)
    }

    fn rewrites(&self, settings: &Settings, options: &LustreOptions) -> Result<Vec<Mutation>, Vec<Diagnostic>> {
        mutate::rewrites(self, settings, options)
    }

    fn deviations(&self, _: &Settings, _: &HazopOptions) -> Result<Vec<Mutation>, Vec<Diagnostic>> {
        Err(for_diagrams("hazop"))
    }

    fn wire_faults(&self, _: &Settings, _: &FaultOptions, _: &[Stimulus]) -> Result<Vec<Mutation>, Vec<Diagnostic>> {
        Err(for_diagrams("fim"))
    }
}
