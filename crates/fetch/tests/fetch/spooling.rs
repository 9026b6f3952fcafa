use messor_fetch::Truncation;
use messor_testweb::{Reply, Web};

use crate::*;

fn pattern(len: usize) -> Vec<u8> {
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(len / 251 + 1);
    bytes.truncate(len);
    bytes
}

#[tokio::test]
async fn large_responses_read_back_the_same_from_disk() {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::new(Config { spool_dir: folder.path().into(), ..config() }).unwrap();
    let web = Web::start();
    for (len, chunked, in_memory) in
        [(1 << 20, false, true), (1 << 20, true, true), (5 << 20, false, false), (5 << 20, true, false)]
    {
        let body = pattern(len);
        let reply = Reply::bytes("video/mp4", &body);
        web.route("*", "*", if chunked { reply.chunked(70_001) } else { reply });
        let Exchange { response, truncated, .. } = get(&client, &web.url("a.test", "/")).await.unwrap();
        assert_eq!((truncated, response.in_memory().is_some()), (None, in_memory));
        assert_eq!(response.payload_in_memory().is_some(), in_memory && !chunked);
        assert!(read_all(response.payload()) == body && response.payload_len() == len as u64);
        assert_eq!(read_all(response.reader()).len() as u64, response.len());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
    assert_eq!(web.connections(), 1);

    let cut = client
        .fetch(Request { max_size: Some(4_500_000), ..request(&web.url("a.test", "/")) })
        .await
        .unwrap();
    assert_eq!(cut.truncated, Some(Truncation::Length));
    assert!(read_all(cut.response.payload()) == pattern(4_500_000));
}

#[tokio::test]
async fn a_spool_that_cannot_be_written_is_our_failure() {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::new(Config { spool_dir: folder.path().join("missing"), ..config() }).unwrap();
    let web = Web::start();
    web.route("*", "*", Reply::bytes("video/mp4", pattern(5 << 20)));
    assert!(
        matches!(get(&client, &web.url("a.test", "/")).await, Err(Failure::Disk(why)) if why.contains("missing"))
    );
}
