//! Removing records from the WARCs of a real harvest.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use messor_collection::{Collection, Disk, Error, finish_removal, remove_records};

use crate::lab::Lab;

/// Removes all records of `/p1` from the first WARC.
fn remove(lab: &Lab, folder: &str, disk: &Disk) -> Result<u64, Error> {
    let collection = Collection::at(&lab.path(folder));
    let warc = collection.manifested()?.pop_first().unwrap();
    remove_records(disk, &collection, &warc, |fields| {
        fields.get("WARC-Target-URI").is_some_and(|url| url.ends_with("/p1"))
    })
}

/// A disk on which every step fails from this one on.
fn failing_from(step: usize) -> Disk {
    let done = AtomicUsize::new(0);
    Disk(Some(Arc::new(move |_| match done.fetch_add(1, Ordering::Relaxed) < step {
        true => Ok(()),
        false => Err(io::Error::other("cut short")),
    })))
}

#[test]
fn a_removal_is_all_or_nothing_wherever_it_is_cut_short() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/");
    let warc = lab.list("out/archive").remove(0);
    let (before, mut outcomes) = (fs::read(lab.path(&warc)).unwrap(), Vec::new());
    for step in 0.. {
        let copy = format!("copy{step}");
        assert!(
            Command::new("cp")
                .arg("-al")
                .args([lab.path("out"), lab.path(&copy)])
                .status()
                .unwrap()
                .success()
        );
        let removed = remove(&lab, &copy, &failing_from(step));
        finish_removal(&Disk::default(), &Collection::at(&lab.path(&copy))).unwrap();
        lab.messor(&format!("verify {copy}")).exits(0).says("in 1 file: all sound");
        let [index] = &lab.list(&format!("{copy}/indexes"))[..] else { panic!("step {step}") };
        assert!(lab.read(index).contains("/p2"));
        outcomes.push(!lab.read(index).contains("/p1"));
        if let Ok(removed) = removed {
            assert_eq!(removed, 3, "the request, the response and the metadata");
            assert_eq!(remove(&lab, &copy, &Disk::default()).unwrap(), 0);
            assert_eq!(lab.list(&format!("{copy}/archive")).len(), 1);
            break;
        }
    }
    assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[outcomes.len() - 1]);
    assert!(fs::read(lab.path(&warc)).unwrap() == before, "a hard link keeps the old file");
}

#[test]
fn a_later_harvest_does_not_go_by_the_old_offsets() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/");
    remove(&lab, "out", &Disk::default()).unwrap();
    lab.crawl("http://a.test/");
    lab.record("response", "a.test/p1");
    lab.messor("verify out").exits(0);
}

#[test]
fn a_changed_warc_is_not_given_a_new_hash() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/");
    let warc = lab.path(&lab.list("out/archive")[0]);
    fs::write(&warc, fs::read(&warc).unwrap().repeat(2)).unwrap();
    assert!(remove(&lab, "out", &Disk::default()).unwrap_err().to_string().contains("SHA-256 differs"));
}
