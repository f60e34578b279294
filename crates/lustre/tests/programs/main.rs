//! Small programs beside what they must give.

mod environment;
mod library;
mod mutants;
mod problems;
mod traces;

use std::ops::ControlFlow;

use mutagrid_engine::{Engine, Failure, Stimulus, simulate};
use mutagrid_formalism::{Companions, Diagnostic, Model, Settings, SourceFile, Sources};

struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Companions for Files<'_> {
    fn open(&self, file_name: &str) -> Option<SourceFile> {
        let (name, text) = self.0.iter().find(|(name, _)| *name == file_name)?;
        Some(SourceFile { name: name.to_string(), bytes: text.as_bytes().into() })
    }
}

fn read_with(bytes: &[u8], others: &[(&str, &str)]) -> Result<Box<dyn Model>, Vec<Diagnostic>> {
    let model = SourceFile { name: "m.lus".into(), bytes: bytes.into() };
    mutagrid_lustre::read(&Sources { model: &model, workspace: &[], companions: &Files(others) })
}

#[track_caller]
fn read(text: &str) -> Box<dyn Model> {
    read_with(text.as_bytes(), &[]).unwrap()
}

/// Runs a step for each row with both executors. Gives the observed columns, such as `1 2 3 | 0 0 1`.
#[track_caller]
fn run(model: &dyn Model, rows: &[&[f64]]) -> Result<String, Failure> {
    let settings = Settings { stop_time: Some(rows.len() as f64 - 1.0), ..Settings::default() };
    let program = model.compile(&settings).unwrap().program;
    let test = Stimulus {
        times: (0..rows.len()).map(|step| step as f64).collect(),
        rows: rows.concat(),
        parameters: Vec::new(),
    };
    let [reference, fast] = [Engine::Reference, Engine::Fast].map(|engine| {
        let mut columns = vec![Vec::new(); program.observed().count()];
        let mut keep = |_, row: &[f64]| {
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value.to_string()));
            ControlFlow::Continue(())
        };
        let outcome = simulate(&program, &test, engine, &mut keep);
        outcome.map(|_| Vec::from_iter(columns.iter().map(|column| column.join(" "))).join(" | "))
    });
    assert_eq!(reference, fast);
    reference
}
