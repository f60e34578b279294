//! What this machine has to run tasks on: a device for the language model, and outside simulators.

use std::path::PathBuf;

use mutagrid_campaign::{Backend, Campaign};

use crate::exit::Failure;
use crate::lm::DeviceArg;

#[derive(clap::Args)]
pub(crate) struct MachineArgs {
    #[command(flatten)]
    pub device: DeviceArg,
    /// A TOML file with the command of each outside simulator that a campaign may name as its `backend`
    #[arg(long, value_name = "FILE", env = "MUTAGRID_BACKENDS")]
    backends: Option<PathBuf>,
}

impl MachineArgs {
    pub(crate) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.backends.iter_mut()
    }

    pub(crate) fn backends(&self) -> Result<Vec<Backend>, Failure> {
        Ok(self.backends.as_deref().map(Backend::read_all).transpose()?.unwrap_or_default())
    }

    /// Those that the campaign names, all of which must be there.
    pub(crate) fn backends_of(&self, campaign: &Campaign) -> Result<Vec<Backend>, Failure> {
        let named = || campaign.models.iter().filter_map(|entry| Some((&entry.name, entry.backend.as_ref()?)));
        let mut backends = if named().next().is_some() { self.backends()? } else { Vec::new() };
        if let Some((model, name)) = named().find(|(_, name)| backends.iter().all(|backend| backend.name != **name)) {
            let table = format!("a table [{name}] with command = [\"program\", \"argument\"]");
            let known = Vec::from_iter(backends.iter().map(|backend| &*backend.name)).join("`, `");
            let remedy = match &self.backends {
                Some(file) => format!("{} has only `{known}`. Add {table}", file.display()),
                None => format!("Put {table} in a file, and pass that as `--backends` or MUTAGRID_BACKENDS"),
            };
            return Err(Failure::bad_input(format!(
                "model `{model}`: the back end `{name}` is not configured on this machine. {remedy}; see docs/backends.md."
            )));
        }
        backends.retain(|backend| named().any(|(_, name)| *name == backend.name));
        Ok(backends)
    }
}
