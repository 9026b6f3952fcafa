//! Servers that others wrote, each on a free port with a self-signed certificate.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::lab::{Lab, Running};

fn start<'a>(lab: &'a Lab, program: &str, arguments: impl FnOnce(u16) -> String) -> (Running<'a>, u16) {
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=server";
    lab.start(Command::new("openssl"), certificate).wait().exits(0);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let server = lab.start(Command::new(program), &arguments(address.port()));
    server.until(program, || TcpStream::connect(address).is_ok());
    (server, address.port())
}

/// `site` goes on from `listen ADDRESS ssl`.
pub(crate) fn nginx<'a>(lab: &'a Lab, site: &str) -> (Running<'a>, u16) {
    start(lab, "/usr/sbin/nginx", |port| {
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path .;"))
            .concat();
        let site = format!(
            "ssl_certificate cert.pem; ssl_certificate_key key.pem; listen 127.0.0.1:{port} ssl {site}"
        );
        lab.write("nginx.conf", &format!("daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} server {{ {site} }} }}"));
        format!("-e stderr -p {} -c nginx.conf", lab.path("").display())
    })
}

/// `script` ends in a server, and may use `http2` and the options `tls`.
pub(crate) fn node<'a>(lab: &'a Lab, script: &str) -> (Running<'a>, u16) {
    start(lab, "node", |port| {
        let start = "const http2 = require('http2'), read = require('fs').readFileSync, tls = {key: read('key.pem'), cert: read('cert.pem')};";
        lab.write("server.cjs", &format!("{start}\n{script}.listen({port}, '127.0.0.1')"));
        "server.cjs".into()
    })
}
