//! nginx on loopback, in front of a slow server that records when it was busy.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, ensure};

use crate::common::sandbox::Sandbox;

/// When each request that got through began and ended.
type Spans = Arc<Mutex<Vec<(Instant, Instant)>>>;

pub struct Nginx {
    process: Child,
    pub port: u16,
    pub spans: Spans,
}

impl Nginx {
    /// `limit` is the directive that limits requests, to `rate` a second if it is `limit_req`.
    pub fn start(
        sandbox: &Sandbox,
        limit: &str,
        rate: u32,
        states_wait: bool,
    ) -> anyhow::Result<Self> {
        let (upstream, spans) = slow_server()?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let header = if states_wait { "add_header Retry-After 1 always;" } else { "" };
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{
               log_format status '$status'; access_log access.log status;
               client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
               uwsgi_temp_path .; scgi_temp_path .;
               limit_conn_zone $server_port zone=conn:1m; limit_conn_status 429;
               limit_req_zone $server_port zone=req:1m rate={rate}r/s; limit_req_status 429;
               server {{
                 listen 127.0.0.1:{port}; {header}
                 location / {{ {limit}; proxy_pass http://127.0.0.1:{upstream}; }}
               }}
             }}"
        );
        fs::write(sandbox.path("nginx.conf"), config)?;
        let program = which::which("nginx").unwrap_or_else(|_| "/usr/sbin/nginx".into());
        let mut command = sandbox.command(program);
        command.arg("-p").arg(sandbox.path("")).args(["-c", "nginx.conf", "-e", "error.log"]);
        let process = command.stdout(Stdio::null()).spawn().context("install nginx")?;
        let nginx = Self { process, port, spans };
        let is_up = || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok();
        let tries = (0..100).inspect(|_| thread::sleep(Duration::from_millis(50)));
        ensure!(tries.into_iter().any(|_| is_up()), "nginx did not start");
        Ok(nginx)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn slow_server() -> anyhow::Result<(u16, Spans)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let (port, spans) = (listener.local_addr()?.port(), Spans::default());
    let (log, mut random) = (spans.clone(), fastrand::Rng::with_seed(1));
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (log, length) = (log.clone(), Duration::from_millis(random.u64(1000..3000)));
            thread::spawn(move || {
                let began = Instant::now();
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                thread::sleep(length);
                log.lock().into_iter().for_each(|mut log| log.push((began, Instant::now())));
                stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n")
            });
        }
    });
    Ok((port, spans))
}
