//! A certificate authority as what it is, however its file is laid out.

use base64::prelude::{BASE64_STANDARD, Engine};
use x509_cert::der::{Decode, Encode};

/// The certificates of a PEM file. It has no `==`, as files that differ may mean the same.
#[derive(Clone, Debug)]
pub struct Authority {
    certificates: Vec<Vec<u8>>,
    /// Each one's public key. One that is not X.509 stands for itself.
    keys: Vec<Vec<u8>>,
}

impl Authority {
    /// None if the text holds no certificate.
    pub fn of(pem: &str) -> Option<Self> {
        let certificates: Vec<_> = ders(pem).collect();
        let key = |der: &Vec<u8>| {
            let parsed = x509_cert::Certificate::from_der(der).ok();
            let key =
                parsed.and_then(|it| it.tbs_certificate().subject_public_key_info().to_der().ok());
            key.unwrap_or_else(|| der.clone())
        };
        let keys = certificates.iter().map(key).collect();
        (!certificates.is_empty()).then_some(Self { certificates, keys })
    }

    /// Whether both trust one key. A bundle is each of its CAs, and a CA that was signed anew is
    /// still itself.
    pub fn is(&self, other: &Self) -> bool {
        self.keys.iter().any(|key| other.keys.contains(key))
    }

    /// As DER, in the file's order.
    pub fn certificates(&self) -> &[Vec<u8>] {
        &self.certificates
    }
}

pub(super) fn ders(pem: &str) -> impl Iterator<Item = Vec<u8>> {
    pem.split("BEGIN CERTIFICATE-----").skip(1).filter_map(|block| {
        let encoded: String = block.split_once('-')?.0.split_whitespace().collect();
        BASE64_STANDARD.decode(encoded).ok().filter(|der| !der.is_empty())
    })
}
