//! HTTP/2 and second handshakes, with nginx and Node.

use crate::lab::{Lab, links, words};
use crate::real_servers::{nginx, node};

/// The status and the notes of each line.
fn logged(lab: &Lab, path: &str) -> String {
    let lines = lab.log().into_iter().filter(|line| line[3].ends_with(path));
    Vec::from_iter(lines.map(|line| format!("{} {}", line[1], line[11]))).join("\n")
}

#[test]
fn nginx_gets_the_version_that_was_chosen() {
    for (choice, protocol) in [("auto", "http/1.1"), ("2", "h2")] {
        let lab = Lab::new();
        let pages = Vec::from_iter((0..7).map(|number| format!("{number}.html")));
        pages.iter().for_each(|page| lab.write(page, &words(page, 50)));
        lab.write("large.txt", &"0123456789".repeat(300_000));
        lab.write("index.html", &(links(&pages) + &links(["large.txt"])));
        // It sends GOAWAY after every third request, and compresses without saying how much will come.
        let (_server, port) = nginx(&lab, "http2; root .; keepalive_requests 3; gzip on;");
        lab.write("job.toml", &format!("http = {}", choice.replace("auto", "'auto'")));
        lab.crawl(&format!("https://a.test:{port}/ --config job.toml"));
        lab.messor("verify out").exits(0);
        assert_eq!(lab.stored().iter().filter(|place| place.ends_with(".html")).count(), pages.len());
        let large = lab.record("response", &format!("a.test:{port}/large.txt"));
        assert!(large.block.starts_with(b"HTTP/1.1 200 OK\r\n") && large.block.len() > 3_000_000);
        assert_eq!(large.fields.get("WARC-Protocol"), Some(protocol));
    }
}

const MOODY: &str = "const seen = new Set(), answer = (stream, {':path': path}) => {
  const isFirst = !seen.has(path), head = {':status': 200, 'content-type': 'text/html'}, paths = ['refused', 'away', 'cut', 'huge', 'big'];
  seen.add(path);
  stream.on('error', () => {});
  if (path == '/refused' && isFirst) return stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
  if (path == '/away' && isFirst) return stream.session.destroy(undefined, http2.constants.NGHTTP2_ENHANCE_YOUR_CALM);
  for (let n = {'/big': 10, '/huge': 40}[path]; n > 0; n--) head['x-' + n] = 'x'.repeat(10000);
  stream.additionalHeaders({':status': 103});
  stream.respond(path == '/' || paths.includes(path.slice(1)) ? head : {':status': 404});
  if (path == '/cut') return stream.write('a beginning', () => setTimeout(() => stream.destroy(new Error()), 50));
  stream.end(path == '/' ? paths.map(to => `<a href=${to}>${to}</a>`).join() : path);
}, roomy = {maxSendHeaderBlockLength: 1e6};";

#[test]
fn a_server_with_only_http2_is_harvested_through_its_faults() {
    for (scheme, server) in
        [("https", "createSecureServer({...tls, ...roomy})"), ("http", "createServer(roomy)")]
    {
        let lab = Lab::new();
        let (_server, port) = node(&lab, &format!("{MOODY} http2.{server}.on('stream', answer)"));
        lab.try_crawl(&format!("{scheme}://a.test:{port}/ --http 1 --retries 0 --out one")).exits(1);
        lab.crawl(&format!("{scheme}://a.test:{port}/ --retries 1"));
        lab.messor("verify out").exits(0);
        for path in ["/refused", "/away", "/big"] {
            assert!(lab.record("response", &format!("a.test:{port}{path}")).text().ends_with(path));
            assert!(logged(&lab, path).contains("h2"), "{}", logged(&lab, path));
        }
        let cut = lab.record("response", &format!("a.test:{port}/cut"));
        assert!(
            cut.fields.get("WARC-Truncated") == Some("disconnect") && cut.text().ends_with("a beginning")
        );
        assert!(logged(&lab, "/huge").starts_with('-'), "{}", logged(&lab, "/huge"));
    }
}

#[test]
fn a_server_gets_the_http1_or_the_second_handshake_that_it_asks_for() {
    let demanding = "http2.createSecureServer({...tls, allowHTTP1: true}, (request, reply) => request.stream
      ? request.stream.on('error', () => {}).close(http2.constants.NGHTTP2_HTTP_1_1_REQUIRED) : reply.end(request.url + 'text'))";
    let renegotiating = "require('https').createServer({...tls, maxVersion: 'TLSv1.2'}, (request, reply) =>
      request.url != '/' ? reply.writeHead(404).end() : request.socket.renegotiate({requestCert: true, rejectUnauthorized: false}, () => reply.end(request.url + 'text')))";
    for script in [demanding, renegotiating] {
        let lab = Lab::new();
        let (_server, port) = node(&lab, script);
        lab.crawl(&format!("https://a.test:{port}/ --http 2 --retries 0"));
        assert!(lab.record("response", &format!("a.test:{port}/")).text().ends_with("text"));
    }
}

#[test]
fn a_wrong_length_in_http2_costs_no_page_where_the_server_has_http1_and_no_other_where_it_has_not() {
    for (has_http1, pages) in [(true, &["/wrong", "/beyond", "/last"][..]), (false, &["/last"])] {
        let script = format!(
            "http2.createSecureServer({{...tls, allowHTTP1: {has_http1}}}, (request, reply) => {{
              request.stream?.on('error', () => {{}});
              const links = {{'/': '<a href=/wrong>a</a><a href=/last>b</a>', '/wrong': '<a href=/beyond>c</a>'}};
              reply.writeHead(200, {{'content-type': 'text/html', ...request.url == '/wrong' && {{'content-length': 3}}}});
              reply.end((links[request.url] ?? '') + request.url)}})"
        );
        let lab = Lab::new();
        let (_server, port) = node(&lab, &script);
        lab.crawl(&format!("https://a.test:{port}/ --http 2 --retries 0"));
        for path in pages {
            assert!(lab.record("response", &format!("a.test:{port}{path}")).text().contains(path));
        }
    }
}
