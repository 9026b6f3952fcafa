//! Opens the state of a harvest that runs on one machine.

use messor_collection::{Disk, Harvest};
use messor_store::{Store, Writer};

use crate::error::{Result, StateContext};

pub(crate) fn open_for_writing(harvest: &Harvest, disk: &Disk) -> Result<(Store, Writer)> {
    for ending in ["", "-wal", "-shm"] {
        let mut file = harvest.database.clone().into_os_string();
        file.push(ending);
        disk.unshare(file.as_ref())?;
    }
    Store::open(&harvest.database).state_at("open", &harvest.database)
}
