//! Bytes as editors save them, to text.

/// How a file was stored, so that an edit can write it back the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16 {
        big_endian: bool,
        bom: bool,
    },
    /// Not valid UTF-8: each stray byte was read as Latin-1.
    Latin1,
}

/// Decodes a file and drops its byte order mark. Line ends stay as they are.
pub fn decode(mut bytes: Vec<u8>) -> (String, Encoding) {
    match bytes[..] {
        [0xFF, 0xFE, ..] => utf16(&bytes[2..], false, true),
        [0xFE, 0xFF, ..] => utf16(&bytes[2..], true, true),
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => utf16(&bytes, false, false),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => utf16(&bytes, true, false),
        [0xEF, 0xBB, 0xBF, ..] => utf8(bytes.split_off(3), Encoding::Utf8Bom),
        _ => utf8(bytes, Encoding::Utf8),
    }
}

fn utf8(bytes: Vec<u8>, encoding: Encoding) -> (String, Encoding) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, encoding),
        Err(error) => {
            let mut text = String::with_capacity(error.as_bytes().len());
            for chunk in error.as_bytes().utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
            }
            (text, Encoding::Latin1)
        }
    }
}

fn utf16(bytes: &[u8], big_endian: bool, bom: bool) -> (String, Encoding) {
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = bytes.as_chunks::<2>().0.iter().map(|&pair| unit(pair));
    let text = char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
    (text, Encoding::Utf16 { big_endian, bom })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        for bytes in [
            &b"a=\xC3\xA9"[..],
            b"\xEF\xBB\xBFa=\xC3\xA9",
            b"a=\xE9",
            b"\xFF\xFEa\0=\0\xE9\0",
            b"\xFE\xFF\0a\0=\0\xE9",
            b"a\0=\0\xE9\0",
        ] {
            assert_eq!(decode(bytes.to_vec()).0, "a=é", "{bytes:?}");
        }
    }
}
