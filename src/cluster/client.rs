//! Reaching a coordinator.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use mutagrid_proto::api::coordinator_client::CoordinatorClient;
use mutagrid_proto::api::{Campaign, WatchCampaignRequest};
use mutagrid_proto::link::{self, Backoff, LARGEST_MESSAGE, Link, explain, is_passing};
use tokio::runtime::Runtime;
use tonic::{Code, Status};

use crate::exit::Failure;
use crate::terminal::note;

/// How long a coordinator that has answered once may be away.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(crate) struct Credentials {
    /// A file with the token [default: the variable MUTAGRID_TOKEN]
    #[arg(long, value_name = "FILE", env = "MUTAGRID_TOKEN_FILE")]
    token_file: Option<PathBuf>,
    /// The authority that signed the coordinator's certificate, as PEM [default: the system's]
    #[arg(long, value_name = "FILE", env = "MUTAGRID_CA_CERT")]
    ca_cert: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Address {
    /// http://HOST:PORT or https://HOST:PORT
    #[arg(long, value_name = "URL", env = "MUTAGRID_COORDINATOR", hide_env_values = true)]
    coordinator: String,
    #[command(flatten)]
    credentials: Credentials,
}

pub(super) fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    let name = path.display().to_string();
    let unreadable = |error| Failure::bad_input(format!("{name}: cannot read the file ({error}); check its path"));
    Ok(mutagrid_campaign::decode(&name, &fs::read(path).map_err(unreadable)?)?.into_owned())
}

impl Credentials {
    pub(crate) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.token_file.iter_mut().chain(&mut self.ca_cert)
    }

    fn link(&self, url: &str) -> Result<Link, Failure> {
        let token = self.token_file.as_deref().map(read_text).transpose()?.or_else(|| env::var("MUTAGRID_TOKEN").ok());
        let token = token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        if let Some(path) = self.token_file.as_ref().filter(|_| token.is_none()) {
            return Err(Failure::bad_input(format!("{}: the file is empty; put the token in it", path.display())));
        }
        let authority = self.ca_cert.as_deref().map(read_text).transpose()?;
        link::open(url, token, authority.as_deref()).map_err(Failure::bad_input)
    }
}

impl Address {
    pub(super) fn link(&self) -> Result<Link, Failure> {
        self.credentials.link(&self.coordinator)
    }

    pub(super) fn client(&self) -> Result<Client, Failure> {
        Client::new(&self.coordinator, &self.credentials)
    }
}

pub(super) struct Client(CoordinatorClient<Link>);

impl Client {
    pub(super) fn new(url: &str, credentials: &Credentials) -> Result<Self, Failure> {
        Ok(Client(CoordinatorClient::new(credentials.link(url)?).max_decoding_message_size(LARGEST_MESSAGE)))
    }

    pub(super) fn calls(&self) -> CoordinatorClient<Link> {
        self.0.clone()
    }

    pub(super) async fn campaign(&self, id: &str) -> Result<Campaign, Status> {
        let mut changes = self.calls().watch_campaign(WatchCampaignRequest { id: id.into() }).await?.into_inner();
        sent(changes.message().await?.and_then(|reply| reply.campaign))
    }
}

pub(super) fn sent(campaign: Option<Campaign>) -> Result<Campaign, Status> {
    campaign.ok_or_else(|| Status::unavailable("the coordinator hung up"))
}

/// Pauses if the failed call is worth repeating, and otherwise gives the failure back.
pub(super) async fn wait_out(status: Status, backoff: &mut Backoff) -> Result<(), Status> {
    if !is_passing(&status) || backoff.waited() > PATIENCE {
        return Err(status);
    }
    if backoff.is_first() {
        note("waiting", &format!("for the coordinator: {}", explain(&status)));
    }
    backoff.pause().await;
    Ok(())
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let message = explain(&status);
        match status.code() {
            _ if is_passing(&status) => Failure::fault(format!(
                "the coordinator is out of reach or out of service ({message}). Check its URL, then try again."
            )),
            Code::DataLoss => Failure::fault(message),
            Code::Unimplemented => Failure::bad_input("no coordinator serves this call at this URL; check the URL"),
            _ => Failure::bad_input(message),
        }
    }
}
