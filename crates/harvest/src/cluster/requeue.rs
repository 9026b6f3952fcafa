//! Makes good the loss of a worker's disk.

use std::collections::BTreeMap;
use std::path::Path;

use messor_collection::current_of;

use super::WorkerMessage;
use super::member::recipient_of;
use crate::error::{Result, StartError};
use crate::state::in_cluster;
use crate::steer::{Action, Taken};

/// Queues again, in the newest harvest, what a worker had not uploaded and the revisits that refer to it.
/// `root` is another worker's collection. Gives the number of URLs.
pub fn requeue(root: &Path, worker: &str) -> Result<u64> {
    let own = current_of(root)?.1;
    let Some((mut database, _)) = in_cluster(&own)? else {
        return Err(StartError::NoCluster(own.name).into());
    };
    database.exclusively(|database| {
        let (newest, was_over) =
            database.harvest(None)?.map_or((0, false), |last| (last.id, last.ending.is_some()));
        let mut rows = database.all_workers()?;
        rows.retain(|row| row.tag == worker);
        if rows.is_empty() {
            return Err(StartError::NoSuchWorker(worker.to_owned()).into());
        } else if rows.iter().any(|row| row.is_live) || own.tag == worker {
            return Err(StartError::WorkerIsAlive(worker.to_owned()).into());
        }
        database.write_off(worker)?;
        let mut urls = 0;
        while let lost @ [_, ..] = &*database.take_unsecured(worker)? {
            let mut mail: BTreeMap<_, Vec<u8>> = BTreeMap::new();
            for message in WorkerMessage::all_in(&lost.concat())? {
                if let WorkerMessage::Handover(handover) = &message {
                    mail.entry(recipient_of(handover)?).or_default().extend(message.to_bytes());
                    urls += 1;
                }
            }
            mail.iter().try_for_each(|(to, handovers)| database.send(newest, *to, handovers))?;
        }
        if was_over && urls > 0 {
            database.announce(newest, &Taken::now(Action::Continued {}).to_json(), false)?;
        }
        Ok(urls)
    })
}
