//! Blobs in a folder or an S3-compatible store.
//!
//! Uploads are shared, under `uploads/HASH`. What a campaign makes is its own, under `campaigns/ID/HASH`, and so is
//! deleted without counting its uses.

mod recent;

use std::io::{Read, Seek};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use mutagrid_proto::link::{PIECE, pieces};
use mutagrid_proto::{Blob, Blobs};
use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use prost::bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Handle;
use tonic::Status;

use super::lock;
use crate::Error;
use recent::Recent;

const UPLOADS: &str = "uploads";
const CAMPAIGNS: &str = "campaigns";
/// The least that S3 takes as a part.
const PART: usize = 5 << 20;
/// Calls to the store at once, for one request.
pub(super) const AT_ONCE: usize = 16;

/// Whose a blob is.
#[derive(Clone, Copy)]
pub(super) enum Shelf<'a> {
    Uploads,
    Campaign(&'a str),
}

impl Shelf<'_> {
    fn path(self, hash: &str) -> Path {
        match self {
            Shelf::Uploads => Path::from_iter([UPLOADS, hash]),
            Shelf::Campaign(id) => Path::from_iter([CAMPAIGNS, id, hash]),
        }
    }
}

pub(super) struct Objects {
    store: Arc<dyn ObjectStore>,
    largest: u64,
    recent: Mutex<Recent>,
}

pub(super) fn check_hash(hash: &str) -> Result<(), Status> {
    if Blob::is_hash(hash) {
        return Ok(());
    }
    Err(Status::invalid_argument(format!("{:?} is not a SHA-256 in lower-case hexadecimal", format!("{hash:.80}"))))
}

pub(super) fn failed(error: impl Into<io::Error>) -> Status {
    Error::Blobs(error.into()).into()
}

impl Objects {
    pub(super) async fn open(url: &str, largest: u64) -> Result<Self, Error> {
        let unusable = |error: &dyn std::fmt::Display| Error::Setting(format!("`--store` cannot be used: {error}"));
        let store: Arc<dyn ObjectStore> = match url.split_once("://").unwrap_or(("file", url)) {
            ("file", folder) => {
                fs::create_dir_all(folder).map_err(|error| unusable(&error))?;
                let store = LocalFileSystem::new_with_prefix(folder).map_err(|error| unusable(&error))?;
                Arc::new(store.with_fsync(true).with_automatic_cleanup(true))
            }
            ("s3", place) if !place.contains('@') => {
                let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
                // Callers try again themselves, and can say meanwhile what is wrong.
                let retry = RetryConfig { max_retries: 3, ..RetryConfig::default() };
                let store = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry).build();
                Arc::new(PrefixStore::new(store.map_err(|error| unusable(&error))?, prefix))
            }
            _ => return Err(unusable(&"give a folder, or s3://BUCKET/PREFIX with the keys in AWS_* variables")),
        };
        let objects = Objects { store, largest, recent: Mutex::default() };
        objects.put(Shelf::Uploads, Bytes::new()).await.map_err(Error::Blobs)?;
        Ok(objects)
    }

    pub(super) async fn put(&self, shelf: Shelf<'_>, bytes: Bytes) -> io::Result<Blob> {
        let blob = Blob::of(&bytes);
        self.store.put(&shelf.path(&blob.hash), bytes.clone().into()).await?;
        lock(&self.recent).keep(&blob.hash, bytes);
        Ok(blob)
    }

    /// Stores a file of any size, a piece at a time.
    pub(super) async fn put_file(&self, shelf: Shelf<'_>, path: &std::path::Path) -> io::Result<Blob> {
        let (mut file, mut digest) = (fs::File::open(path)?, Sha256::new());
        io::copy(&mut file, &mut digest)?;
        file.rewind()?;
        let hash = format!("{:x}", digest.finalize());
        let (mut out, mut piece) = (self.writer(shelf, &hash), vec![0; PIECE]);
        while let length @ 1.. = file.read(&mut piece)? {
            out.write_all(&piece[..length]).await?;
        }
        out.shutdown().await.map(|()| Blob { hash })
    }

    fn writer(&self, shelf: Shelf<'_>, hash: &str) -> BufWriter {
        BufWriter::with_capacity(self.store.clone(), shelf.path(hash), PART).with_max_concurrency(2)
    }

    /// Stores a blob from the network, unless it lacks its hash or is too large.
    pub(super) async fn receive(
        &self,
        shelf: Shelf<'_>,
        hash: &str,
        pieces: impl Stream<Item = Result<Bytes, Status>>,
    ) -> Result<u64, Status> {
        check_hash(hash)?;
        let mut out = self.writer(shelf, hash);
        let (mut pieces, mut digest, mut size, mut head) = (pin!(pieces), Sha256::new(), 0, Vec::new());
        let copied = async {
            while let Some(piece) = pieces.try_next().await? {
                size += piece.len() as u64;
                if size > self.largest {
                    let message =
                        format!("a file exceeds the coordinator's `--max-blob-size` of {} bytes", self.largest);
                    return Err(Status::out_of_range(message));
                }
                digest.update(&piece);
                if size <= PIECE as u64 {
                    head.extend_from_slice(&piece);
                }
                out.put(piece).await.map_err(failed)?;
            }
            if format!("{:x}", digest.finalize_reset()) != hash {
                return Err(Status::invalid_argument(format!("the bytes of blob {hash} have another hash")));
            }
            Ok(())
        };
        if let Err(status) = copied.await {
            out.abort().await.map_err(failed)?;
            return Err(status);
        }
        out.shutdown().await.map_err(failed)?;
        if size == head.len() as u64 {
            lock(&self.recent).keep(hash, head.into());
        }
        Ok(size)
    }

    /// A blob that a campaign made, or an upload. Whoever gets it checks its hash.
    pub(super) async fn read(&self, campaign: &str, hash: &str) -> io::Result<BoxStream<'static, io::Result<Bytes>>> {
        if let Some(bytes) = lock(&self.recent).get(hash) {
            return Ok(stream::iter(pieces(bytes).map(Ok)).boxed());
        }
        let (found, is_upload) = match self.store.get(&Shelf::Campaign(campaign).path(hash)).await {
            Err(object_store::Error::NotFound { .. }) => (self.store.get(&Shelf::Uploads.path(hash)).await?, true),
            found => (found?, false),
        };
        if found.meta.size <= PIECE as u64 {
            let bytes = found.bytes().await?;
            if is_upload && Blob::of(&bytes).hash == hash {
                lock(&self.recent).keep(hash, bytes.clone());
            }
            return Ok(stream::iter([Ok(bytes)]).boxed());
        }
        let cut = found.into_stream().map_ok(|bytes| stream::iter(pieces(bytes).map(Ok)));
        Ok(cut.map_err(io::Error::from).try_flatten().boxed())
    }

    pub(super) async fn get(&self, campaign: &str, blob: &Blob) -> io::Result<Vec<u8>> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, format!("blob {:?} is damaged", blob.hash));
        if !Blob::is_hash(&blob.hash) {
            return Err(damaged());
        }
        if let Some(bytes) = lock(&self.recent).get(&blob.hash) {
            return Ok(bytes.into());
        }
        let (mut pieces, mut bytes) = (self.read(campaign, &blob.hash).await?, Vec::new());
        while let Some(piece) = pieces.try_next().await? {
            bytes.extend_from_slice(&piece);
        }
        if Blob::of(&bytes) == *blob { Ok(bytes) } else { Err(damaged()) }
    }

    /// Those of these hashes that have not been uploaded.
    pub(super) async fn missing(&self, hashes: Vec<String>) -> Result<Vec<String>, Status> {
        let look = |hash: String| async move {
            check_hash(&hash)?;
            match self.store.head(&Shelf::Uploads.path(&hash)).await {
                Ok(_) => Ok(None),
                Err(object_store::Error::NotFound { .. }) => Ok(Some(hash)),
                Err(error) => Err(failed(error)),
            }
        };
        let looked: Vec<_> = stream::iter(hashes).map(look).buffered(AT_ONCE).try_collect().await?;
        Ok(looked.into_iter().flatten().collect())
    }

    pub(super) async fn uploads_older_than(&self, age: Duration) -> io::Result<Vec<String>> {
        let (limit, mut old) = (super::now() - age.as_secs() as i64, Vec::new());
        let mut all = self.store.list(Some(&UPLOADS.into()));
        while let Some(object) = all.try_next().await? {
            let name = object.location.filename().filter(|name| Blob::is_hash(name));
            old.extend(name.filter(|_| object.last_modified.timestamp() < limit).map(String::from));
        }
        Ok(old)
    }

    /// The ids of the campaigns that have blobs.
    pub(super) async fn campaigns(&self) -> io::Result<Vec<String>> {
        let folders = self.store.list_with_delimiter(Some(&CAMPAIGNS.into())).await?.common_prefixes;
        Ok(folders.iter().filter_map(Path::filename).map(String::from).collect())
    }

    pub(super) async fn delete_uploads(&self, hashes: Vec<String>) -> io::Result<()> {
        self.delete(stream::iter(hashes).map(|hash| Ok(Shelf::Uploads.path(&hash))).boxed()).await
    }

    pub(super) async fn delete_campaign(&self, id: &str) -> io::Result<()> {
        self.delete(self.store.list(Some(&Path::from_iter([CAMPAIGNS, id]))).map_ok(|one| one.location).boxed()).await
    }

    async fn delete(&self, paths: BoxStream<'static, object_store::Result<Path>>) -> io::Result<()> {
        let mut outcomes = self.store.delete_stream(paths);
        while let Some(outcome) = outcomes.next().await {
            if !matches!(outcome, Err(object_store::Error::NotFound { .. })) {
                outcome?;
            }
        }
        Ok(())
    }
}

/// The blobs of one campaign, for its own thread.
pub(super) struct CampaignBlobs<'a> {
    pub objects: &'a Objects,
    pub campaign: &'a str,
    pub runtime: &'a Handle,
}

impl CampaignBlobs<'_> {
    pub(super) fn put_file(&self, path: &std::path::Path) -> io::Result<Blob> {
        self.wait(self.objects.put_file(Shelf::Campaign(self.campaign), path))
    }

    /// The plan calls this from within the scheduler's future.
    pub(super) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        tokio::task::block_in_place(|| self.runtime.block_on(future))
    }
}

impl Blobs for CampaignBlobs<'_> {
    fn put(&self, bytes: &[u8]) -> io::Result<Blob> {
        self.wait(self.objects.put(Shelf::Campaign(self.campaign), Bytes::copy_from_slice(bytes)))
    }

    fn get(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        self.wait(self.objects.get(self.campaign, blob))
    }
}
