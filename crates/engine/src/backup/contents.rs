//! Whether a backup's parts are what a restore needs. A checksum cannot tell: it also matches
//! bytes that were wrong before they were stored. Every call blocks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use hullwright_model::backup::{RECORD, SECRETS_KEYS, SNAPSHOT};
use hullwright_model::{Context, Error, Record, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, SubjectPublicKeyInfoDer};
use sha2::{Digest, Sha256};
use x509_cert::Certificate;
use x509_cert::der::{AnyRef, Decode, Encode};
use x509_cert::spki::SubjectPublicKeyInfoRef;

use crate::require;

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// etcd's database is whole sectors, and a snapshot adds their SHA-256.
const SECTOR: u64 = 512;
const HASH: u64 = 32;
/// The bytes of a public key of P-256, P-384, and RSA 2048, 3072 and 4096, which ring can load.
const USUAL_KEY_SIZES: [usize; 5] = [65, 97, 270, 398, 526];

/// Gives the backup's record.
pub fn check(parts: &BTreeMap<String, String>, snapshot: &File) -> Result<Record> {
    let record = Record::parse(parts.get(RECORD).map_or("", String::as_str))?;
    for (name, _) in hullwright_distros::of(record.cluster.distribution).backup_parts() {
        require(
            [SNAPSHOT, SECRETS_KEYS].contains(&name) || parts.contains_key(name),
            format!("{name} is missing from it"),
        )?;
    }
    check_keys(parts)?;
    check_snapshot(snapshot)?;
    Ok(record)
}

/// Each `X.key` is a private key, and the one of `X.crt` or `X.pub` if there is such a part.
fn check_keys(parts: &BTreeMap<String, String>) -> Result<()> {
    for (name, pem) in parts {
        let Some(stem) = name.strip_suffix(".key") else { continue };
        let unreadable = || Error::failed(format!("{name} is not a private key"));
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| unreadable())?;
        AnyRef::from_der(key.secret_der()).map_err(|_| unreadable())?;
        let loaded = rustls::crypto::ring::sign::any_supported_type(&key).ok();
        let own = loaded.as_ref().and_then(|key| key.public_key());
        let other_half = ["crt", "pub"].map(|ending| format!("{stem}.{ending}"));
        let Some((other, pem)) = other_half.iter().find_map(|it| parts.get_key_value(it)) else {
            own.ok_or_else(unreadable)?;
            continue;
        };
        let public = public_keys(pem).ok_or_else(|| {
            Error::failed(format!("{other} is not a certificate or a public key"))
        })?;
        let is_its = |public: &Vec<u8>| match &own {
            Some(own) => own.as_ref() == public.as_slice(),
            None => is_unusual_key_of(&key, public),
        };
        require(public.iter().any(is_its), format!("{name} is not the private key of {other}"))?;
    }
    Ok(())
}

/// Several, while one is being rotated. None if there is none, or one is damaged.
fn public_keys(pem: &str) -> Option<Vec<Vec<u8>>> {
    let certified = CertificateDer::pem_slice_iter(pem.as_bytes()).map(|der| {
        let certificate = Certificate::from_der(&der.ok()?).ok()?;
        certificate.tbs_certificate().subject_public_key_info().to_der().ok()
    });
    let bare = SubjectPublicKeyInfoDer::pem_slice_iter(pem.as_bytes());
    let all: Vec<_> =
        certified.chain(bare.map(|der| Some(der.ok()?.to_vec()))).collect::<Option<_>>()?;
    (!all.is_empty()).then_some(all)
}

/// An adopted cluster may have a kind of key that ring cannot load. Its private half still
/// repeats the public numbers, which follow a header of a few bytes.
fn is_unusual_key_of(key: &PrivateKeyDer<'_>, public: &[u8]) -> bool {
    let Ok(public) = SubjectPublicKeyInfoRef::from_der(public) else { return false };
    let public = public.subject_public_key.raw_bytes();
    let numbers = public.get(4..).filter(|_| !USUAL_KEY_SIZES.contains(&public.len()));
    numbers
        .is_some_and(|it| !it.is_empty() && key.secret_der().windows(it.len()).any(|own| own == it))
}

fn check_snapshot(mut file: &File) -> Result<()> {
    let what = || format!("cannot read {SNAPSHOT}");
    let size = file.metadata().context(what())?.len();
    file.rewind().context(what())?;
    let mut input = BufReader::with_capacity(256 * 1024, file);
    let is_whole = match input.fill_buf().context(what())?.starts_with(&GZIP_MAGIC) {
        true => is_dqlite_dump(input).unwrap_or(false),
        false => has_etcds_hash(input, size).context(what())?,
    };
    require(is_whole, format!("{SNAPSHOT} fails its data store's own checksum"))
}

fn has_etcds_hash(mut input: impl Read, size: u64) -> io::Result<bool> {
    if size < SECTOR || size % SECTOR != HASH {
        return Ok(false);
    }
    let (mut digest, mut stated) = (Sha256::new(), Vec::new());
    io::copy(&mut input.by_ref().take(size - HASH), &mut digest)?;
    input.read_to_end(&mut stated)?;
    Ok(digest.finalize()[..] == stated[..])
}

/// A compressed tar archive with `N.key` and `N.data` for each object, and nothing after it.
fn is_dqlite_dump(input: impl BufRead) -> io::Result<bool> {
    let mut tar = tar::Archive::new(flate2::bufread::MultiGzDecoder::new(input));
    let (mut keys, mut values) = (0, 0);
    for entry in tar.entries()? {
        let path = entry?.path_bytes().into_owned();
        keys += usize::from(path.ends_with(b".key"));
        values += usize::from(path.ends_with(b".data"));
    }
    // gzip's checksum comes last.
    io::copy(&mut tar.into_inner(), &mut io::sink())?;
    Ok(keys > 0 && keys == values)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::Command;

    use super::*;

    fn is_whole(bytes: &[u8]) -> bool {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        check_snapshot(&file).is_ok()
    }

    fn dump(names: &[&str]) -> Vec<u8> {
        let mut tar =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        for name in names {
            let mut header = tar::Header::new_gnu();
            header.set_size(4);
            tar.append_data(&mut header, name, &b"text"[..]).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn a_snapshot_with_a_byte_added_lost_or_changed_is_refused() {
        let database = [7; 4096];
        let etcd = [&database[..], &Sha256::digest(database)].concat();
        for whole in [etcd, dump(&["backup/0.key", "backup/0.data"])] {
            assert!(is_whole(&whole));
            let mut flipped = whole.clone();
            flipped[whole.len() / 2] ^= 1;
            let damaged = [
                [b"Welcome\n", &whole[..]].concat(),
                [&[b' '; 512], &whole[..]].concat(),
                [&whole[..], b"Goodbye\n"].concat(),
                [&whole[..], &whole[..]].concat()[..whole.len() * 3 / 2].to_vec(),
                whole[..whole.len() - 1].to_vec(),
                flipped,
            ];
            assert_eq!(damaged.map(|it| is_whole(&it)), [false; 6]);
        }
        let empty =
            [vec![], Sha256::digest([]).to_vec(), database.into(), dump(&[]), dump(&["0.key"])];
        assert_eq!(empty.map(|it| is_whole(&it)), [false; 5]);
    }

    /// A private key, its certificate and its public key.
    fn made_by(generate: &str) -> [String; 3] {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(
            "openssl {generate} >key; openssl req -x509 -key key -subj /CN=ca -out crt; \
             openssl pkey -in key -pubout -out pub"
        );
        let made = Command::new("sh").args(["-ec", &script]).current_dir(&folder).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        ["key", "crt", "pub"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap())
    }

    #[test]
    fn a_key_must_parse_and_belong_to_its_certificate() {
        let fault = |parts: &[(&str, &str)]| {
            let parts = parts.iter().map(|(name, pem)| ((*name).into(), (*pem).into())).collect();
            check_keys(&parts).err().map(|error| error.message).unwrap_or_default()
        };
        let [_, stranger, _] = made_by("ecparam -genkey -name prime256v1");
        let kinds = [
            "genrsa 2048",
            "ecparam -genkey -name prime256v1",
            "ecparam -genkey -name secp521r1",
            "genrsa 1024",
        ];
        for kind in kinds {
            let [key, crt, public] = made_by(kind);
            let bundle = format!("# Go skips this line.\n{stranger}{crt}\n");
            assert_eq!(fault(&[("ca.key", &key), ("ca.crt", &bundle)]), "", "{kind}");
            assert_eq!(fault(&[("sa.key", &key), ("sa.pub", &public)]), "", "{kind}");
            assert!(fault(&[("ca.key", &key), ("ca.crt", &stranger)]).contains("private key of"));

            let without_a_line =
                |pem: &str| pem.replace(&format!("{}\n", pem.lines().nth_back(2).unwrap()), "");
            let damage = |pem: &str| {
                [
                    String::new(),
                    format!("Welcome{pem}"),
                    pem[..pem.len() - 40].into(),
                    without_a_line(pem),
                ]
            };
            for damaged in damage(&crt) {
                assert!(
                    fault(&[("ca.key", &key), ("ca.crt", &damaged)]).starts_with("ca.crt is not")
                );
            }
            let key = &key[key.rfind("-----BEGIN").unwrap()..];
            for damaged in damage(key) {
                assert!(
                    fault(&[("ca.key", &damaged), ("ca.crt", &crt)]).starts_with("ca.key is not"),
                    "{kind}"
                );
                assert!(fault(&[("alone.key", &damaged)]).starts_with("alone.key is not"));
            }
        }
    }
}
