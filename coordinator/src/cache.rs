//! The memory of local runs: a folder that they share. Files appear whole, so runs need no lock.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use mutagrid_proto::{Blob, Blobs, Memo};
use prost::Message;

use crate::BlobFolder;
use crate::memory::{Memory, Recalled, blobs_of};

/// Beside it is a folder of memos for each key.
const BLOBS: &str = "blobs";
/// File systems round their times.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// Nothing that goes wrong in it stops a run: what cannot be read is computed again.
pub struct ResultCache<'a> {
    folder: PathBuf,
    release: &'a str,
    own: &'a BlobFolder,
    opened: SystemTime,
    trouble: OnceCell<io::Error>,
}

impl<'a> ResultCache<'a> {
    /// `own` has the blobs of the campaign.
    pub fn new(folder: PathBuf, release: &'a str, own: &'a BlobFolder) -> Self {
        ResultCache { folder, release, own, opened: SystemTime::now() - CLOCK_SLACK, trouble: OnceCell::new() }
    }

    /// Deletes the files that have gone unused for longest, until `limit` bytes are left or only this run's. The error
    /// is the first that kept a result from being stored.
    pub fn close(self, limit: u64) -> io::Result<()> {
        let shelves = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = shelves.flat_map(|shelf| files_in(&shelf.path())).collect();
        files.sort_by_key(|file| Reverse(file.used));
        let mut total = 0;
        for Stored { path, used, size } in files {
            total += size;
            // Another run may be doing the same. A folder goes only when it is empty.
            if total > limit && used < self.opened && fs::remove_file(&path).is_ok() {
                path.parent().map(fs::remove_dir);
            }
        }
        self.trouble.into_inner().map_or(Ok(()), Err)
    }

    fn shelf(&self, key: &str) -> PathBuf {
        self.folder.join(Blob::of(format!("{} {key}", self.release).as_bytes()).hash)
    }

    fn store(&self, key: &str, memo: &Memo) -> io::Result<()> {
        let blobs = BlobFolder::open(self.folder.join(BLOBS))?;
        for blob in blobs_of(memo) {
            blobs.copy_from(self.own, blob)?;
        }
        let name = BlobFolder::open(self.shelf(key))?.put(&memo.encode_to_vec())?.hash;
        self.refresh(key, &name, memo);
        Ok(())
    }

    fn refresh(&self, key: &str, name: &str, memo: &Memo) {
        let blobs = blobs_of(memo).map(|blob| self.folder.join(BLOBS).join(&blob.hash));
        for path in blobs.chain([self.shelf(key).join(name)]) {
            let _ = File::options().append(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        }
    }
}

impl Memory for ResultCache<'_> {
    fn recall(&self, key: &str) -> io::Result<Vec<Recalled>> {
        let mut files = files_in(&self.shelf(key));
        files.sort_by_key(|file| Reverse(file.used));
        let read = |file: Stored| {
            let bytes = fs::read(&file.path).ok()?;
            let origin = Some(Blob::of(&bytes).hash).filter(|hash| file.path.ends_with(hash))?;
            Some(Recalled { memo: Memo::decode(bytes.as_slice()).ok()?, origin })
        };
        Ok(files.into_iter().filter_map(read).collect())
    }

    fn fetch(&self, key: &str, Recalled { memo, origin }: &Recalled) -> io::Result<bool> {
        for blob in blobs_of(memo).filter(|blob| self.own.get(blob).is_err()) {
            match BlobFolder::open(self.folder.join(BLOBS)).and_then(|blobs| blobs.get(blob)) {
                Ok(bytes) => self.own.put(&bytes)?,
                Err(_) => return Ok(false),
            };
        }
        self.refresh(key, origin, memo);
        Ok(true)
    }

    fn keep(&self, key: &str, memo: Memo) -> io::Result<()> {
        if let Err(error) = self.store(key, &memo) {
            self.trouble.get_or_init(|| error);
        }
        Ok(())
    }
}

struct Stored {
    path: PathBuf,
    used: SystemTime,
    size: u64,
}

fn files_in(folder: &Path) -> Vec<Stored> {
    let stored = |entry: fs::DirEntry| {
        let facts = entry.metadata().ok()?;
        Some(Stored { path: entry.path(), used: facts.modified().ok()?, size: facts.len() })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(stored).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_old_goes_first_and_what_is_damaged_is_not_recalled() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["first", "second"].map(|name| BlobFolder::open(folder.path().join(name)).unwrap());
        let open = |own| ResultCache::new(folder.path().join("cache"), "release", own);
        let has =
            |cache: &ResultCache, key| cache.recall(key).unwrap().iter().any(|one| cache.fetch(key, one).unwrap());
        let cache = open(&first);
        for key in ["used", "unused", "damaged"] {
            cache.keep(key, Memo { output: first.put(key.as_bytes()).ok(), ..Memo::default() }).unwrap();
        }
        fs::write(cache.folder.join(BLOBS).join(Blob::of(b"damaged").hash), "other").unwrap();
        cache.close(0).unwrap();

        let later = ResultCache { opened: SystemTime::now(), ..open(&second) };
        assert!(has(&later, "used") && !has(&later, "damaged"));
        later.close(0).unwrap();
        assert!(has(&open(&second), "used") && !has(&open(&second), "unused"));
    }
}
