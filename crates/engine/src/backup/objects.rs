//! Whether the objects in a snapshot can be read with what else its backup holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;
use std::os::unix::fs::FileExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::document::{self, items};
use hullwright_model::{Context, Error, Result};
use salsa20::XSalsa20;
use salsa20::cipher::{KeyIvInit, StreamCipher};
use serde::Serialize;

use super::bolt::Bolt;
use super::contents::GZIP_MAGIC;
use crate::first_few;

const ENCRYPTED: &[u8] = b"k8s:enc:";
const OURS: &[u8] = b"secretbox:v1:hullwright-";
/// How the API server's stored objects start.
const PROTOBUF: &[u8; 4] = b"k8s\0";
/// A revision of a key that has been deleted has a mark after its 17 bytes.
const TOMBSTONE_LENGTH: usize = 18;

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readable {
    pub objects: usize,
    /// Those of them that were decrypted with the backup's keys.
    pub decrypted: usize,
    /// Those that need keys of the user's own, which no backup holds.
    pub need_own_keys: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stored {
    Plain,
    Decrypted,
    UnderOwnKey,
    Unreadable,
}

/// `keys` is the API server's file of them.
pub fn read(mut snapshot: &File, keys: Option<&String>) -> Result<Readable> {
    let mut start = [0; 2];
    snapshot
        .read_exact_at(&mut start, 0)
        .and_then(|()| snapshot.rewind())
        .context("cannot read its snapshot")?;
    if start == GZIP_MAGIC {
        // dqlite's dump has two files for each, and has been read whole already.
        let mut dump = tar::Archive::new(flate2::read::MultiGzDecoder::new(snapshot));
        let entries = dump.entries().context("cannot read its snapshot")?.flatten();
        return Ok(Readable {
            objects: entries.filter(|it| it.path_bytes().ends_with(b".key")).count(),
            ..Readable::default()
        });
    }
    let (keys, mut latest) = (keys_in(keys.map_or("", String::as_str)), BTreeMap::new());
    let mut note = |revision: &[u8], pair: &[u8]| {
        let key = String::from_utf8_lossy(field(pair, 1)?).into_owned();
        match revision.len() {
            TOMBSTONE_LENGTH => latest.remove(&key),
            _ => latest.insert(key, judge(field(pair, 5).unwrap_or_default(), &keys)),
        };
        Some(())
    };
    let walked = Bolt::open(snapshot).and_then(|bolt| bolt.each_in(b"key", &mut note));
    walked.ok_or_else(|| Error::failed("etcd's database in it is damaged"))?;
    latest.retain(|key, _| key.starts_with('/'));
    let those = |how| latest.iter().filter(move |(_, it)| **it == how).map(|(key, _)| key.clone());
    match Vec::from_iter(those(Stored::Unreadable)) {
        _ if latest.is_empty() => Err(Error::failed("it holds no object")),
        lost if !lost.is_empty() => {
            Err(Error::failed(format!("none of its keys decrypts {}", first_few(lost))))
        }
        _ => Ok(Readable {
            objects: latest.len(),
            decrypted: those(Stored::Decrypted).count(),
            need_own_keys: those(Stored::UnderOwnKey).count(),
        }),
    }
}

fn keys_in(file: &str) -> Vec<Vec<u8>> {
    let file = document::read(file).unwrap_or_default();
    let keys = items(&file["resources"][0]["providers"])
        .iter()
        .flat_map(|it| items(&it["secretbox"]["keys"]));
    keys.filter_map(|key| BASE64_STANDARD.decode(key["secret"].as_str()?).ok()).collect()
}

fn judge(value: &[u8], keys: &[Vec<u8>]) -> Stored {
    let Some(sealed) = value.strip_prefix(ENCRYPTED) else { return Stored::Plain };
    let Some(named) = sealed.strip_prefix(OURS) else { return Stored::UnderOwnKey };
    let sealed = named.splitn(2, |byte| *byte == b':').nth(1).unwrap_or_default();
    match keys.iter().any(|key| start_of(sealed, key).as_ref() == Some(PROTOBUF)) {
        true => Stored::Decrypted,
        false => Stored::Unreadable,
    }
}

/// A secretbox is a nonce, a tag and the text, which the key stream covers from its 32nd byte. The
/// snapshot's own hash has shown that no byte of it has changed.
fn start_of(sealed: &[u8], key: &[u8]) -> Option<[u8; 4]> {
    let mut bytes = [&[0; 32], sealed.get(40..44)?].concat();
    XSalsa20::new_from_slices(key, sealed.get(..24)?).ok()?.apply_keystream(&mut bytes);
    bytes[32..].try_into().ok()
}

/// The bytes in a field of one of etcd's protobuf messages, whose other fields are numbers.
fn field(mut message: &[u8], wanted: u64) -> Option<&[u8]> {
    fn varint(bytes: &mut &[u8]) -> Option<u64> {
        let (own, rest) = bytes.split_at(bytes.iter().take(10).position(|byte| *byte < 0x80)? + 1);
        *bytes = rest;
        Some(own.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
    }
    loop {
        let (tag, number) = (varint(&mut message)?, varint(&mut message)?);
        if tag & 7 == 2 {
            let (bytes, rest) = message.split_at_checked(number.try_into().ok()?)?;
            if tag >> 3 == wanted {
                return Some(bytes);
            }
            message = rest;
        }
    }
}
