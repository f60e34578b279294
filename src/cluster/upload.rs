//! Submitting a campaign with every file that it needs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs, iter, process};

use futures_util::{StreamExt, TryStreamExt, stream};
use mutagrid_campaign::{Campaign, Change, GeneratorKind, ModelEntry, parse_mutant_list};
use mutagrid_coordinator::{listed_model, mutant_list};
use mutagrid_proto::Blob;
use mutagrid_proto::api::{
    self, Engine, File, Files, FindMissingBlobsRequest, SubmitCampaignRequest, UploadBlobRequest,
};
use mutagrid_proto::link::{Backoff, PIECE};
use sha2::{Digest, Sha256};
use tonic::{Code, Status};

use super::client::{Client, read_text, sent, wait_out};
use crate::engine::EngineName;
use crate::exit::Failure;
use crate::run;
use crate::submit::Bundle;
use crate::terminal::note;

const UPLOADS_AT_ONCE: usize = 8;

enum Content {
    Disk(PathBuf),
    Memory(Arc<[u8]>),
}

/// By hash.
type Contents = BTreeMap<String, Content>;

pub(super) async fn submit(
    client: &Client,
    campaign: &Campaign,
    args: &run::Args,
    baseline: Option<PathBuf>,
) -> Result<api::Campaign, Failure> {
    // A wrong URL or token is reported at once. Only a coordinator that has answered is waited for.
    client.calls().find_missing_blobs(FindMissingBlobsRequest::default()).await?;
    let (request, contents) = request(campaign, args)?;
    send(client, request, contents, baseline).await
}

/// The campaign `id` with a baseline, or with a budget to improve on it. It takes over that one's results.
pub(super) async fn again(
    client: &Client,
    id: &str,
    baseline: Option<PathBuf>,
    improve_budget: u32,
) -> Result<api::Campaign, Failure> {
    let request = SubmitCampaignRequest { same_as: id.into(), improve_budget, ..SubmitCampaignRequest::default() };
    send(client, request, Contents::new(), baseline).await
}

async fn send(
    client: &Client,
    mut request: SubmitCampaignRequest,
    mut contents: Contents,
    baseline: Option<PathBuf>,
) -> Result<api::Campaign, Failure> {
    if let Some(path) = baseline {
        request.baseline_sha256 = hash(&path)?;
        contents.insert(request.baseline_sha256.clone(), Content::Disk(path));
    }
    let mut backoff = Backoff::default();
    loop {
        match attempt(client, &request, &contents).await {
            Ok(submitted) => return Ok(submitted),
            // A campaign that shared a blob has just been deleted.
            Err(status) if status.code() == Code::FailedPrecondition => {
                wait_out(Status::unavailable(status.message()), &mut backoff).await?;
            }
            Err(status) => wait_out(status, &mut backoff).await?,
        }
    }
}

async fn attempt(
    client: &Client,
    request: &SubmitCampaignRequest,
    contents: &Contents,
) -> Result<api::Campaign, Status> {
    let all = FindMissingBlobsRequest { sha256: contents.keys().cloned().collect() };
    let missing = client.calls().find_missing_blobs(all).await?.into_inner().sha256;
    let uploads = missing.iter().filter_map(|hash| Some(upload(client, hash, contents.get(hash)?)));
    stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE).try_collect::<()>().await?;
    sent(client.calls().submit_campaign(request.clone()).await?.into_inner().campaign)
}

async fn upload(client: &Client, hash: &str, content: &Content) -> Result<(), Status> {
    let (mut reader, name): (Box<dyn Read + Send>, _) = match content {
        Content::Memory(bytes) => (Box::new(io::Cursor::new(bytes.clone())), "a library".into()),
        Content::Disk(path) => match fs::File::open(path) {
            Ok(file) => (Box::new(file), label(path)),
            Err(error) => return Err(Status::not_found(format!("{}: cannot read it ({error})", path.display()))),
        },
    };
    // A file that changes or cannot be read to its end is refused for its hash.
    let pieces = iter::from_fn(move || {
        let mut data = Vec::new();
        let length = reader.by_ref().take(PIECE as u64).read_to_end(&mut data).ok()?;
        (length > 0).then(|| UploadBlobRequest { sha256: String::new(), data: data.into() })
    });
    let first = UploadBlobRequest { sha256: hash.into(), ..UploadBlobRequest::default() };
    match client.calls().upload_blob(stream::iter(iter::once(first).chain(pieces))).await {
        Err(status) if matches!(status.code(), Code::OutOfRange | Code::InvalidArgument) => {
            Err(Status::new(status.code(), format!("{name}: {}", status.message())))
        }
        outcome => outcome.map(drop),
    }
}

fn request(campaign: &Campaign, args: &run::Args) -> Result<(SubmitCampaignRequest, Contents), Failure> {
    let engine = match args.engine {
        EngineName::Fast => Engine::Fast,
        EngineName::Reference => Engine::Reference,
    };
    let mut request = SubmitCampaignRequest {
        generators: args.campaign.generator.clone(),
        seed: args.campaign.seed,
        engine: engine.into(),
        nonce: if args.no_cache { format!("{:?} {}", SystemTime::now(), process::id()) } else { String::new() },
        no_cache: args.no_cache,
        improve_budget: args.budget.unwrap_or(0),
        ..SubmitCampaignRequest::default()
    };
    match args.campaign.campaign_file() {
        Some(path) => (request.campaign_path, request.campaign_text) = (label(path), read_text(path)?),
        None => request.models = campaign.models.iter().map(|entry| label(&entry.path)).collect(),
    }
    let mut contents = Contents::new();
    for entry in &campaign.models {
        if !entry.assumptions.is_empty() {
            let (paths, assumptions) =
                (entry.workspace.iter().map(|path| label(path)).collect(), entry.assumptions.clone());
            request.found_workspaces.insert(entry.name.clone(), api::FoundWorkspace { paths, assumptions });
        }
        // The coordinator reports what is wrong with a model's files.
        let companions = Bundle::gather(entry, campaign).into_iter().flat_map(Bundle::into_companions).map(|file| {
            let sha256 = Blob::of(&file.bytes).hash;
            contents.insert(sha256.clone(), Content::Memory(file.bytes));
            File { path: file.name, sha256 }
        });
        request.companions.insert(entry.name.clone(), Files { files: companions.collect() });
    }
    for path in named_files(campaign)? {
        match hash(&path) {
            Ok(sha256) => {
                request.files.push(File { path: label(&path), sha256: sha256.clone() });
                contents.insert(sha256, Content::Disk(path));
            }
            Err(error) => note("warning", &format!("{}: cannot read the file ({error})", path.display())),
        }
    }
    Ok((request, contents))
}

fn named_files(campaign: &Campaign) -> io::Result<BTreeSet<PathBuf>> {
    let mut paths = BTreeSet::new();
    for ModelEntry { path, workspace, tests, backend_files, .. } in &campaign.models {
        paths.extend([path].into_iter().chain(workspace).chain(&tests.files).chain(backend_files).cloned());
    }
    for list in campaign.models.iter().filter_map(mutant_list).collect::<HashSet<_>>() {
        let lines = fs::read(list).ok().and_then(|bytes| parse_mutant_list("", &bytes).ok());
        for line in lines.unwrap_or_default() {
            if let Change::File(name) = line.change {
                paths.insert(listed_model(list, &name));
            }
        }
        paths.insert(list.into());
    }
    let generators = campaign.models.iter().flat_map(|entry| &entry.generators);
    let checkpoints = generators.filter_map(|generator| match &generator.kind {
        GeneratorKind::Lm(options) => options.model.as_deref().map(Path::new).filter(|path| path.is_absolute()),
        _ => None,
    });
    for folder in checkpoints.collect::<HashSet<_>>() {
        let here = env::current_dir()?;
        for path in fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()? {
            if path.is_file() {
                // The folder has been made absolute, and may have been written either way.
                paths.extend(path.strip_prefix(&here).map(PathBuf::from));
                paths.insert(path);
            }
        }
    }
    Ok(paths)
}

fn label(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn hash(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut fs::File::open(path)?, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}
