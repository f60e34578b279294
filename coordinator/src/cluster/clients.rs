//! The public gRPC service.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use mutagrid_proto::Blob;
use mutagrid_proto::api::campaign::State;
use mutagrid_proto::api::coordinator_server::Coordinator;
use mutagrid_proto::api::delete_campaigns_request::Which;
use mutagrid_proto::api::*;
use mutagrid_proto::payload::Listing;
use prost::Message;
use tonic::{Request, Response, Status, Streaming};

use super::access::Caller;
use super::database::Ending;
use super::objects::{AT_ONCE, Shelf, failed};
use super::{Cluster, lock, now, submission, tidy};

const WATCH_PERIOD: Duration = Duration::from_millis(250);
const ID_LENGTH: usize = 12;

pub(super) struct Service(pub Arc<Cluster>);

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = BoxStream<'static, Result<T, Status>>;

#[tonic::async_trait]
impl Coordinator for Service {
    async fn find_missing_blobs(&self, request: Request<FindMissingBlobsRequest>) -> Reply<FindMissingBlobsResponse> {
        Ok(FindMissingBlobsResponse { sha256: self.0.objects.missing(request.into_inner().sha256).await? }.into())
    }

    async fn upload_blob(&self, request: Request<Streaming<UploadBlobRequest>>) -> Reply<UploadBlobResponse> {
        let mut rest = request.into_inner();
        let UploadBlobRequest { sha256, data } = rest.message().await?.unwrap_or_default();
        let pieces = stream::iter([Ok(data)]).chain(rest.map_ok(|piece| piece.data));
        self.0.metrics.blob_bytes.inc_by(self.0.objects.receive(Shelf::Uploads, &sha256, pieces).await?);
        Ok(UploadBlobResponse {}.into())
    }

    async fn submit_campaign(&self, request: Request<SubmitCampaignRequest>) -> Reply<SubmitCampaignResponse> {
        let id = to_the_end(submit(self.0.clone(), Caller::of(&request)?, request.into_inner())).await?;
        Ok(SubmitCampaignResponse { campaign: Some(self.0.campaign(&id).await?.0) }.into())
    }

    type WatchCampaignStream = Replies<WatchCampaignResponse>;

    async fn watch_campaign(&self, request: Request<WatchCampaignRequest>) -> Reply<Self::WatchCampaignStream> {
        let (first, _) = self.0.campaign(&request.get_ref().id).await?;
        let later = stream::try_unfold((self.0.clone(), first.clone()), |(cluster, last)| async move {
            while last.state() == State::Running {
                tokio::time::sleep(WATCH_PERIOD).await;
                let (campaign, _) = cluster.campaign(&last.id).await?;
                if campaign != last {
                    return Ok(Some((campaign.clone(), (cluster, campaign))));
                }
            }
            Ok(None)
        });
        let all = stream::iter([Ok(first)]).chain(later);
        Ok(all.map_ok(|campaign| WatchCampaignResponse { campaign: Some(campaign) }).boxed().into())
    }

    type ListCampaignsStream = Replies<ListCampaignsResponse>;

    async fn list_campaigns(&self, _: Request<ListCampaignsRequest>) -> Reply<Self::ListCampaignsStream> {
        let (all, cluster) = (self.0.database.campaigns().await?, self.0.clone());
        let reply = move |stored| Ok(ListCampaignsResponse { campaign: Some(cluster.current(stored)) });
        Ok(stream::iter(all).map(reply).boxed().into())
    }

    async fn cancel_campaign(&self, request: Request<CancelCampaignRequest>) -> Reply<CancelCampaignResponse> {
        let (cluster, caller, id) = (&self.0, Caller::of(&request)?, &request.get_ref().id);
        caller.may_change(&cluster.campaign(id).await?.0.owner)?;
        let message = format!("cancelled by `{}`", caller.name);
        let ending = Ending { state: State::Cancelled, message, listing: Blob::default() };
        cluster.database.end(id, &ending, cluster.progress(id)).await?;
        cluster.change(|board| board.close(id));
        Ok(CancelCampaignResponse { campaign: Some(cluster.campaign(id).await?.0) }.into())
    }

    async fn delete_campaigns(&self, request: Request<DeleteCampaignsRequest>) -> Reply<DeleteCampaignsResponse> {
        let (caller, which) = (Caller::of(&request)?, request.into_inner().which);
        let which = which.ok_or_else(|| Status::invalid_argument("give an id or an age"))?;
        Ok(DeleteCampaignsResponse { ids: to_the_end(delete(self.0.clone(), caller, which)).await? }.into())
    }

    type DownloadResultsStream = Replies<DownloadResultsResponse>;

    async fn download_results(&self, request: Request<DownloadResultsRequest>) -> Reply<Self::DownloadResultsStream> {
        let (cluster, DownloadResultsRequest { id, paths }) = (self.0.clone(), request.into_inner());
        let (campaign, listing) = cluster.campaign(&id).await?;
        if campaign.state() != State::Finished {
            return Err(Status::failed_precondition(format!("campaign {id} has not finished")));
        }
        let listing = cluster.objects.get(&id, &listing).await.map_err(failed)?;
        let mut files: Listing = serde_json::from_slice(&listing).map_err(failed)?;
        if !paths.is_empty() {
            let find = |path: String| match files.get(&path) {
                Some(blob) => Ok((path, blob.clone())),
                None => Err(Status::not_found(format!("campaign {id} has no result file `{path:.200}`"))),
            };
            files = paths.into_iter().map(find).collect::<Result<_, _>>()?;
        }
        let open = move |(path, Blob { hash }): (String, Blob)| {
            let (cluster, id) = (cluster.clone(), id.clone());
            async move {
                let pieces = cluster.objects.read(&id, &hash).await?;
                let reply = move |data| DownloadResultsResponse { path: path.clone(), data, sha256: hash.clone() };
                Ok::<_, std::io::Error>(pieces.map_ok(reply))
            }
        };
        Ok(stream::iter(files).map(open).buffered(AT_ONCE).try_flatten().map_err(failed).boxed().into())
    }

    async fn list_workers(&self, _: Request<ListWorkersRequest>) -> Reply<ListWorkersResponse> {
        Ok(ListWorkersResponse { workers: lock(&self.0.board).workers() }.into())
    }
}

/// Goes on if the client hangs up, so that no lock is dropped while its work is under way.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Status>> + Send + 'static,
) -> Result<T, Status> {
    tokio::spawn(work).await.map_err(bug)?
}

fn bug(error: tokio::task::JoinError) -> Status {
    Status::data_loss(format!("the coordinator crashed on this call, which is a bug to report: {error}"))
}

async fn submit(cluster: Arc<Cluster>, caller: Caller, mut request: SubmitCampaignRequest) -> Result<String, Status> {
    if !request.same_as.is_empty() {
        let SubmitCampaignRequest { same_as, baseline_sha256, improve_budget, .. } = request;
        let earlier = cluster.database.submitted(&same_as).await?;
        let earlier = earlier.ok_or_else(|| Status::not_found(format!("there is no campaign {same_as:.80}")))?;
        // It is meant to take over that campaign's results.
        request = SubmitCampaignRequest { baseline_sha256, improve_budget, no_cache: false, ..earlier };
    }
    let (encoded, uploads) = (request.encode_to_vec(), submission::uploads(&request));
    let parsed = tokio::task::spawn_blocking(move || submission::campaign(&request)).await.map_err(bug)?;
    let parsed = parsed.map_err(|message| Status::invalid_argument(format!("{message:.2000}")))?;
    let key = Blob::of(&[format!("{} {} ", cluster.release, caller.name).as_bytes(), &encoded].concat()).hash;
    // Not the key alone, so that a campaign that is submitted after its deletion has nothing to do with the old one.
    let mut id = Blob::of(format!("{key} {:?}", SystemTime::now()).as_bytes()).hash;
    id.truncate(ID_LENGTH);
    let (name, models) = (format!("{:.200}", parsed.name), parsed.models.len() as u32);
    let campaign = Campaign { id, name, owner: caller.name, models, ..Campaign::default() };

    let _no_deletions = cluster.uploads.read().await;
    if let Some(hash) = cluster.objects.missing(uploads.clone()).await?.first() {
        return Err(Status::failed_precondition(format!("blob {hash} is missing; upload it, and submit again")));
    }
    let id = cluster.database.submit(&campaign, &key, &encoded, cluster.release, &uploads).await?;
    tracing::info!(campaign = id, name = campaign.name, owner = campaign.owner, "submitted");
    cluster.campaigns_changed.notify_one();
    Ok(id)
}

async fn delete(cluster: Arc<Cluster>, caller: Caller, which: Which) -> Result<Vec<String>, Status> {
    let age = match which {
        Which::Id(id) => {
            caller.may_change(&cluster.campaign(&id).await?.0.owner)?;
            if !tidy::delete(&cluster, &id, i64::MAX).await? {
                return Err(Status::failed_precondition(format!("campaign {id} is running; cancel it first")));
            }
            return Ok(vec![id]);
        }
        Which::OlderThanSeconds(age) => age,
    };
    let (time, mut deleted) = (now().saturating_sub_unsigned(age), Vec::new());
    for Campaign { id, owner, ended_at, .. } in cluster.database.campaigns().await? {
        if ended_at <= time && caller.may_change(&owner).is_ok() && tidy::delete(&cluster, &id, time).await? {
            deleted.push(id);
        }
    }
    tidy::sweep(&cluster).await?;
    Ok(deleted)
}

impl Cluster {
    /// With the blob that lists its result files.
    async fn campaign(&self, id: &str) -> Result<(Campaign, Blob), Status> {
        let unknown = || Status::not_found(format!("there is no campaign `{id:.80}`; `mutagrid status` lists them"));
        let (stored, listing) = self.database.campaign(id).await?.ok_or_else(unknown)?;
        Ok((self.current(stored), listing))
    }

    /// Adds what only memory knows of a running campaign.
    fn current(&self, stored: Campaign) -> Campaign {
        let activity = lock(&self.active).get(&stored.id).cloned();
        let Some(activity) = activity.filter(|_| stored.state() == State::Running) else { return stored };
        let unserved = lock(&self.board).unserved(&stored.id);
        let no_broker = lock(&self.broker_trouble).as_ref().map(|trouble| format!("waiting for the broker: {trouble}"));
        let no_worker = unserved.iter().map(|pool| format!("waiting for a worker: none serves {pool}"));
        let waits: Vec<String> = activity.trouble.into_iter().chain(no_broker).chain(no_worker).collect();
        let (tasks_done, tasks_planned) = (activity.progress.done as u64, activity.progress.planned as u64);
        Campaign { message: waits.join("; "), tasks_done, tasks_planned, unserved, ..stored }
    }
}
