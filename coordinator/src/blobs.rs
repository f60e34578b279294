//! Blobs as files in a folder.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use mutagrid_proto::{Blob, Blobs};
use tempfile::NamedTempFile;

pub struct BlobFolder {
    folder: PathBuf,
    used: Mutex<HashSet<OsString>>,
}

impl BlobFolder {
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(BlobFolder { folder, used: Mutex::default() })
    }

    /// Does not read it, since `get` refuses a damaged one in either place.
    pub(crate) fn copy_from(&self, source: &BlobFolder, blob: &Blob) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.folder)?;
        io::copy(&mut fs::File::open(source.path(blob)?)?, file.as_file_mut())?;
        Ok(file.persist(self.path(blob)?).map(drop)?)
    }

    /// Counts as a use.
    fn path(&self, blob: &Blob) -> io::Result<PathBuf> {
        if !Blob::is_hash(&blob.hash) {
            return Err(invalid(blob, "is not named by a hash"));
        }
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(blob.hash.clone().into());
        Ok(self.folder.join(&blob.hash))
    }

    /// Removes whatever was neither put nor got since the folder was opened.
    pub fn remove_unused(&self) -> io::Result<()> {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        for file in fs::read_dir(&self.folder)? {
            let file = file?;
            if !used.contains(&file.file_name()) {
                fs::remove_file(file.path())?;
            }
        }
        Ok(())
    }
}

fn invalid(blob: &Blob, what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("blob {:?} {what}", blob.hash))
}

impl Blobs for BlobFolder {
    fn put(&self, bytes: &[u8]) -> io::Result<Blob> {
        let blob = Blob::of(bytes);
        if self.get(&blob).is_err() {
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes)?;
            file.persist(self.folder.join(&blob.hash))?;
        }
        Ok(blob)
    }

    fn get(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.path(blob)?)?;
        if Blob::of(&bytes) == *blob { Ok(bytes) } else { Err(invalid(blob, "is damaged")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_blob_is_refused_until_it_is_put_again() {
        let folder = tempfile::tempdir().unwrap();
        let blobs = BlobFolder::open(folder.path().into()).unwrap();
        let blob = blobs.put(b"model").unwrap();
        fs::write(folder.path().join(&blob.hash), "mod").unwrap();
        assert!(blobs.get(&blob).unwrap_err().to_string().contains("damaged"));
        blobs.put(b"model").unwrap();
        assert_eq!(blobs.get(&blob).unwrap(), b"model");
    }
}
