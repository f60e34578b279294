//! The programs that assemble tasks have made, kept for the judge tasks that often follow on the same worker.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, Weak};

use mutagrid_engine::Program;
use mutagrid_proto::Mutant;
use prost::Message;

use crate::lock;
use crate::subject::Bench;

const ROOM: usize = 32 << 20;

/// A bench's address, and a change.
type Key = (usize, Vec<u8>);

#[derive(Default)]
pub(crate) struct Programs(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    programs: HashMap<Key, Kept>,
    by_age: BTreeMap<u64, Key>,
    count: u64,
    bytes: usize,
}

struct Kept {
    program: Program,
    number: u64,
    bytes: usize,
    /// Keeps the address from passing to another bench.
    _bench: Weak<Bench>,
}

fn key(bench: &Arc<Bench>, mutant: &Mutant) -> Key {
    (Arc::as_ptr(bench).addr(), Mutant { index: 0, ..mutant.clone() }.encode_to_vec())
}

impl Programs {
    /// The oldest make room.
    pub(crate) fn keep(&self, bench: &Arc<Bench>, mutant: &Mutant, program: Program) {
        let (key, bytes, shelf) = (key(bench, mutant), program.memory(), &mut *lock(&self.0));
        shelf.remove(&key);
        (shelf.count, shelf.bytes) = (shelf.count + 1, shelf.bytes + bytes);
        shelf.by_age.insert(shelf.count, key.clone());
        shelf.programs.insert(key, Kept { program, number: shelf.count, bytes, _bench: Arc::downgrade(bench) });
        while shelf.bytes > ROOM
            && let Some((_, oldest)) = shelf.by_age.pop_first()
        {
            shelf.remove(&oldest);
        }
    }

    pub(crate) fn take(&self, bench: &Arc<Bench>, mutant: &Mutant) -> Option<Program> {
        lock(&self.0).remove(&key(bench, mutant))
    }
}

impl Shelf {
    fn remove(&mut self, key: &Key) -> Option<Program> {
        let Kept { program, number, bytes, .. } = self.programs.remove(key)?;
        self.by_age.remove(&number);
        self.bytes -= bytes;
        Some(program)
    }
}
