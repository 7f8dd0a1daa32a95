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

impl Encoding {
    /// Where the byte `offset` of `text` stands in the `bytes` that it was decoded from.
    pub fn stored_offset(self, bytes: &[u8], text: &str, offset: usize) -> usize {
        match self {
            Self::Utf8 => offset,
            Self::Utf8Bom => UTF8_BOM.len() + offset,
            Self::Utf16 { bom, .. } => 2 * (usize::from(bom) + text[..offset].encode_utf16().count()),
            Self::Latin1 => {
                let body = bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes);
                let widths = body.utf8_chunks().flat_map(|chunk| {
                    chunk.valid().chars().map(char::len_utf8).chain(chunk.invalid().iter().map(|_| 1))
                });
                bytes.len() - body.len() + widths.take(text[..offset].chars().count()).sum::<usize>()
            }
        }
    }

    /// The bytes of a text that goes into the middle of such a file. Node reads all but UTF-16 as UTF-8.
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf16 { big_endian: true, .. } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf16 { .. } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into(),
        }
    }
}

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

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
