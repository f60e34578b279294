//! Which formalism reads a file.

use mutagrid_formalism::{Diagnostic, Model, Sources, is_lustre};

pub fn read_model(sources: &Sources<'_>) -> Result<Box<dyn Model>, Vec<Diagnostic>> {
    if is_lustre(&sources.model.name) { mutagrid_lustre::read(sources) } else { mutagrid_simulink::read(sources) }
}
