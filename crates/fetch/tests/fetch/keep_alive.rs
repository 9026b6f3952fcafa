use messor_testweb::{Reply, Script, Web};

use crate::*;

const FIRST: &str = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\none";

fn connections_used(web: &Web) -> Vec<usize> {
    web.log().iter().map(|request| request.connection).collect()
}

#[tokio::test]
async fn an_origin_reuses_its_connection_until_told_to_close() {
    let (web, client) = (Web::start(), client());
    web.route("*", "*", Reply::text("hello").chunked(2));
    for (host, keep) in
        [("a.test", true), ("a.test", true), ("b.test", true), ("a.test", false), ("a.test", true)]
    {
        let request = Request { keep_alive: keep.then_some(AMPLE), ..request(&web.url(host, "/")) };
        assert_eq!(text(&client.fetch(request).await.unwrap()), "hello");
    }
    assert_eq!(connections_used(&web), [0, 0, 1, 0, 2]);
}

#[tokio::test]
async fn leftovers_never_reach_the_next_exchange() {
    let stray = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nstray";
    let scripts = [
        Script::new().send(FIRST).close(),
        Script::new().send(FIRST).wait(MOMENT).reset(),
        Script::new().send(format!("{FIRST}{stray}")),
        Script::new().send(FIRST).wait(MOMENT).send("late surplus"),
        Script::new().send(FIRST).wait(MOMENT).send("HTTP/1.1 408 Idle\r\n\r\n").close(),
    ];
    for (row, script) in scripts.into_iter().enumerate() {
        let (web, client) = (Web::start(), client());
        web.route("*", "/1", script).route("*", "/2", Reply::text("two"));
        assert!(text(&get(&client, &web.url("a.test", "/1")).await.unwrap()).starts_with("one"));
        let second = match get(&client, &web.url("a.test", "/2")).await {
            Err(Failure::Stale(_)) => get(&client, &web.url("a.test", "/2")).await,
            first_try => first_try,
        };
        assert_eq!(text(&second.unwrap()), "two", "row {row}");
        assert_eq!(web.connections(), 2, "row {row}");
    }
}

#[tokio::test]
async fn a_request_that_meets_a_dead_pooled_connection_is_left_to_the_caller() {
    let (web, client) = (Web::start(), client());
    web.route("*", "/dead", Script::new().close());
    get(&client, &web.url("a.test", "/")).await.unwrap();
    assert!(matches!(get(&client, &web.url("a.test", "/dead")).await, Err(Failure::Stale(None))));
    assert!(matches!(get(&client, &web.url("a.test", "/dead")).await, Err(Failure::Lost(_))));
    assert_eq!(connections_used(&web), [0, 0, 1]);
}

#[tokio::test]
async fn the_pool_is_bounded_and_empties_by_itself() {
    let (web, client) = (Web::start(), Client::new(Config { idle_connections: 2, ..config() }).unwrap());
    for host in ["a.test", "b.test", "c.test", "d.test"] {
        get(&client, &web.url(host, "/")).await.unwrap();
    }
    eventually(|| web.open_connections() == 2).await;
    client.fetch(Request { keep_alive: Some(MOMENT), ..request(&web.url("d.test", "/")) }).await.unwrap();
    eventually(|| web.open_connections() == 1).await;
}

#[tokio::test]
async fn a_post_gets_a_fresh_connection_and_is_not_repeated() {
    let (web, client) = (Web::start(), client());
    web.route("*", "/dead", Script::new().close());
    get(&client, &web.url("a.test", "/")).await.unwrap();
    let call = Some(messor_model::Call::post("text/plain", b"once".to_vec()));
    let outcome = client.fetch(Request { call, ..request(&web.url("a.test", "/dead")) }).await;
    assert!(matches!(outcome, Err(Failure::Lost(_))));
    assert_eq!(connections_used(&web), [0, 1]);
}
