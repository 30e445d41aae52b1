//! BLAKE3 checksums and keys.

use std::fmt;

/// A BLAKE3 hash. As text it is 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
pub struct Digest(blake3::Hash);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// Enough digits to tell apart the things that one user meets.
    pub fn short(&self) -> String {
        self.0.to_hex()[..12].to_owned()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl TryFrom<String> for Digest {
    type Error = blake3::HexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

/// Hashes a list of fields. Each is preceded by its length, so that no two lists run together.
#[derive(Clone, Default)]
pub struct Hasher(blake3::Hasher);

impl Hasher {
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let length = bytes.len() as u64;
        self.0.update(&length.to_le_bytes()).update(bytes);
        self
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.bytes(&number.to_le_bytes())
    }

    pub fn digest(&mut self, digest: Digest) -> &mut Self {
        self.bytes(digest.as_bytes())
    }

    /// Adds `value` as JSON.
    #[cfg(feature = "serde")]
    pub fn value(&mut self, value: &impl serde::Serialize) -> &mut Self {
        self.bytes(&serde_json::to_vec(value).expect("strings, numbers and lists are all JSON"))
    }

    pub fn finish(&self) -> Digest {
        Digest(self.0.finalize())
    }
}
