//! The bytes of an entry: a signature, a checksum, and fields that each start with their length.

use clstub_store::{Digest, Hasher};

pub type Fields = Vec<Vec<u8>>;

const SIGNATURE: &[u8] = b"clstub cache 1\n";

/// It covers the key too, so that a file under another entry's name fails it.
fn checksum(key: Digest, body: &[u8]) -> Digest {
    Hasher::default().digest(key).bytes(body).finish()
}

pub fn encode(key: Digest, fields: &[&[u8]]) -> Vec<u8> {
    let mut file = [SIGNATURE, &[0; 32]].concat();
    let start = file.len();
    for field in fields {
        file.extend((field.len() as u64).to_le_bytes());
        file.extend(*field);
    }
    let sum = checksum(key, &file[start..]);
    file[SIGNATURE.len()..start].copy_from_slice(sum.as_bytes());
    file
}

/// The fields, if `file` is exactly what [`encode`] gave for this key.
pub fn decode(key: Digest, file: &[u8]) -> Option<Fields> {
    let (sum, mut body) = file.strip_prefix(SIGNATURE)?.split_first_chunk()?;
    if checksum(key, body).as_bytes() != sum {
        return None;
    }
    let mut fields = Vec::new();
    while !body.is_empty() {
        let (length, rest) = body.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        fields.push(field.to_vec());
        body = rest;
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn only_the_whole_file_under_its_own_key_is_read(
            fields in vec(vec(any::<u8>(), 0..40), 0..5),
            place in any::<Index>(),
            flip in 1..=u8::MAX,
        ) {
            let key = Digest::of(b"key");
            let mut file = encode(key, &fields.iter().map(Vec::as_slice).collect::<Vec<_>>());
            prop_assert_eq!(decode(key, &file), Some(fields));
            prop_assert_eq!(decode(Digest::of(b"other"), &file), None);
            let place = place.index(file.len());
            prop_assert_eq!(decode(key, &file[..place]), None);
            file[place] ^= flip;
            prop_assert_eq!(decode(key, &file), None);
        }
    }
}
