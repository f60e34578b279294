//! The queue within one process. It only hands out work: what it loses is planned again on the next run.

use std::sync::{Arc, Mutex, mpsc};

use mutagrid_proto::{Delivery, Task, TaskResult, TaskSource};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::Error;

/// What a scheduler hears, with the id of the task.
pub(crate) enum Answer {
    Fresh(String, TaskResult),
    /// The one that the database has.
    Stored(String, TaskResult),
    /// The campaign cannot go on.
    Failed(Error),
}

/// Takes a task with its id, and says whether anyone is left to do it.
type HandOut = Box<dyn FnMut(&str, Arc<Task>) -> bool + Send>;

/// The coordinator's end, also in a cluster. Dropping it stops local workers after their present tasks.
pub struct Queue {
    pub(crate) hand_out: HandOut,
    pub(crate) results: UnboundedReceiver<Answer>,
}

/// The workers' end, for threads of their own.
#[derive(Clone)]
pub struct Work {
    /// With those that have been received. The newest goes first, so that a model is finished while it is compiled.
    tasks: Arc<Mutex<(mpsc::Receiver<Delivery>, Vec<Delivery>)>>,
    results: UnboundedSender<Answer>,
}

pub fn queue() -> (Queue, Work) {
    let (publish, tasks) = mpsc::channel();
    let (answer, results) = unbounded_channel();
    let hand_out = Box::new(move |id: &str, task| publish.send(Delivery { id: id.into(), task }).is_ok());
    (Queue { hand_out, results }, Work { tasks: Arc::new(Mutex::new((tasks, Vec::new()))), results: answer })
}

impl TaskSource for Work {
    fn take(&self) -> Option<Delivery> {
        let (arriving, received) = &mut *self.tasks.lock().ok()?;
        received.extend(arriving.try_iter());
        received.pop().or_else(|| arriving.recv().ok()).filter(|_| !self.results.is_closed())
    }

    fn answer(&self, id: &str, result: TaskResult) {
        // If the coordinator has gone, its next run plans the task again.
        let _ = self.results.send(Answer::Fresh(id.to_owned(), result));
    }

    fn abandon(&self) {
        let _ = self.results.send(Answer::Failed(Error::NoWorkers));
    }
}
