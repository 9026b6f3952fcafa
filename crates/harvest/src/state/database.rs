//! Reaches a cluster's database.

use messor_collection::{Collection, Harvest, writer_of};
use messor_store::{Address, Database, SharedHarvest};
use parking_lot::Mutex;

use crate::error::{Error, Result};

/// A harvest records its database without the password. Those that this process was given are kept here.
static GIVEN: Mutex<Vec<(String, Address)>> = Mutex::new(Vec::new());

pub(crate) fn address_of(url: &str) -> Result<Address> {
    let mut given = GIVEN.lock();
    if let Some((_, known)) = given.iter().find(|(typed, known)| typed == url || known.public() == url) {
        return Ok(known.clone());
    }
    let address = Address::parse(url)?;
    given.push((url.to_owned(), address.clone()));
    Ok(address)
}

pub(crate) fn connect(address: &Address) -> Result<Database> {
    Database::connect(address).map_err(|error| {
        let advice =
            if error.to_string().contains("password") { "; PGPASSWORD or ~/.pgpass can give it" } else { "" };
        Error::Connect { address: address.public().to_owned(), source: error, advice }
    })
}

pub(crate) fn look_up(database: &mut Database, harvest: &Harvest) -> Result<SharedHarvest> {
    database
        .harvest(Some(&harvest.name))?
        .ok_or_else(|| Error::NotInDatabase { name: harvest.name.clone(), folder: harvest.folder.clone() })
}

/// `None` if it is no cluster's.
pub fn in_cluster(harvest: &Harvest) -> Result<Option<(Database, SharedHarvest)>> {
    let Some(url) = &harvest.cluster else { return Ok(None) };
    let mut database = connect(&address_of(url)?)?;
    let shared = look_up(&mut database, harvest)?;
    Ok(Some((database, shared)))
}

/// Tells the cluster, if there is one, that a WARC no longer depends on this disk.
pub(crate) fn secure(collection: &Collection, warc: &str) -> Result<()> {
    let harvest = writer_of(warc).map(|(name, _)| collection.harvest(name));
    let cluster = harvest.as_ref().map(in_cluster).transpose()?.flatten();
    Ok(cluster.map_or(Ok(()), |(mut database, _)| database.secure(warc))?)
}
