//! A host's SSH server: the user's key, commands, and a way to the API's port.

use std::sync::Arc;
use std::time::Duration;

use russh::server::{
    Auth, ChannelOpenHandle, Config, Handler, Msg, Session, VerifiedPublicKey, run_stream,
};
use russh::{Channel, ChannelMsg, ChannelOpenFailure, MethodKind, MethodSet};
use tokio::net::TcpListener;

use super::frame::Request;
use super::{World, host, https, wire};

const API_PORT: u32 = 6443;
const BEGINS: &str = "hullwright-begins";

pub async fn serve(listener: TcpListener, world: Arc<World>, index: usize) {
    while let Ok((stream, _)) = listener.accept().await {
        let config = Config {
            keys: vec![world.host(index).key.clone()],
            methods: MethodSet::from(&[MethodKind::PublicKey][..]),
            auth_rejection_time: Duration::ZERO,
            ..Config::default()
        };
        let login = Login { world: world.clone(), index };
        tokio::spawn(async move {
            let stream = wire::lengthen(stream, login.world.pace.round_trip).await;
            if let Ok(session) = run_stream(config.into(), stream, login).await {
                let _ = session.await;
            }
        });
    }
}

#[derive(Clone)]
struct Login {
    world: Arc<World>,
    index: usize,
}

impl Handler for Login {
    type Error = russh::Error;

    async fn auth_publickey(
        &mut self,
        user: &str,
        key: VerifiedPublicKey<'_>,
    ) -> Result<Auth, Self::Error> {
        if user != "root" || key.public_key.to_openssh()?.trim() != self.world.user_key.trim() {
            return Ok(Auth::reject());
        }
        self.world.counts().logins += 1;
        Ok(Auth::Accept)
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        reply.accept().await;
        tokio::spawn(self.clone().attend(channel));
        Ok(())
    }

    async fn exec_request(
        &mut self,
        channel: russh::ChannelId,
        _: &[u8],
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        session.channel_success(channel)
    }

    async fn channel_open_direct_tcpip(
        &mut self,
        channel: Channel<Msg>,
        _: &str,
        port: u32,
        _: &str,
        _: u32,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        if port == API_PORT && self.world.host(self.index).is_control_plane {
            reply.accept().await;
            tokio::spawn(https::serve(channel.into_stream(), self.world.clone()));
        } else {
            reply.reject(ChannelOpenFailure::ConnectFailed).await;
        }
        Ok(())
    }
}

impl Login {
    /// Serves one request. The command that comes with a login then serves those that are
    /// announced, until its input ends.
    async fn attend(self, mut channel: Channel<Msg>) -> Result<(), russh::Error> {
        let (mut command, mut input, mut first) = (String::new(), Vec::new(), None::<String>);
        loop {
            match channel.wait().await {
                Some(ChannelMsg::Exec { command: line, .. }) => command = text(&line),
                Some(ChannelMsg::Data { data }) => input.extend_from_slice(&data),
                Some(ChannelMsg::Eof) => break,
                Some(_) => continue,
                None => return Ok(()),
            }
            let request = match &first {
                None => Request::read(&command, &input),
                Some(mark) => Request::read_next(mark, &input),
            };
            let Some(request) = request else { continue };
            let holds_login = command.contains(":left");
            self.world.counts().commands += usize::from(!holds_login || first.is_some());
            self.world.counts().sessions += usize::from(!holds_login);
            channel.data_bytes(format!("{BEGINS}\n{}", request.receipt())).await?;
            let outcome = host::run(&self.world, self.index, &request.script).await;
            channel.data_bytes(request.reply(outcome)).await?;
            first.get_or_insert(request.mark);
            input = Vec::new();
            if !holds_login {
                break;
            }
        }
        channel.exit_status(0).await?;
        channel.eof().await?;
        channel.close().await
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
