//! Formats that can be recognised anywhere in a file: a magic number, then a header that holds up.
//!
//! A magic number and its check together fix so many bits that random data next to never has both.

mod headers;
mod lengths;

pub struct Signature {
    pub name: &'static str,
    pub extension: &'static str,
    /// Each is at least two bytes long.
    pub magics: &'static [&'static [u8]],
    /// How far into the format its magic number lies.
    pub magic_at: usize,
    pub contents: Contents,
    check: fn(&[u8]) -> Option<bool>,
    measure: fn(&[u8]) -> Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// Signatures inside it are its own parts.
    Compressed,
    /// Likewise, and it is one run of bytes that can be decompressed.
    Stream,
    /// Its parts are stored as they are.
    Members,
    /// Other files may be embedded in it.
    Data,
}

impl Signature {
    /// `bytes` run from where the format would start to the end of the file.
    pub fn starts(&self, bytes: &[u8]) -> bool {
        let rest = bytes.get(self.magic_at..).unwrap_or_default();
        self.magics.iter().any(|magic| rest.starts_with(magic)) && (self.check)(bytes) == Some(true)
    }

    /// How many of `bytes` belong to it; `None` if it is cut short, or too slow to follow.
    pub fn len_in(&self, bytes: &[u8]) -> Option<usize> {
        (self.measure)(bytes).filter(|len| (1..=bytes.len()).contains(len))
    }
}

pub fn at_start(bytes: &[u8]) -> Option<&'static Signature> {
    ALL.iter().find(|signature| signature.starts(bytes))
}

pub fn starts_stream(bytes: &[u8]) -> bool {
    at_start(bytes).is_some_and(|signature| signature.contents == Contents::Stream)
}

macro_rules! signatures {
    ($($name:literal, $extension:literal, $format:ident, $contents:ident, $at:literal, [$($magic:literal),+];)*) => {
        pub static ALL: &[Signature] = &[$(Signature {
            name: $name,
            extension: $extension,
            magics: &[$($magic),+],
            magic_at: $at,
            contents: Contents::$contents,
            check: headers::$format,
            measure: lengths::$format,
        }),*];
    };
}

signatures! {
    "gzip", "gz", gzip, Stream, 0, [b"\x1F\x8B\x08"];
    "zlib", "zlib", zlib, Stream, 0, [b"\x78\x01", b"\x78\x5E", b"\x78\x9C", b"\x78\xDA"];
    "xz", "xz", xz, Stream, 0, [b"\xFD7zXZ\0\0"];
    "zstd", "zst", zstd, Stream, 0, [b"\x28\xB5\x2F\xFD"];
    "bzip2", "bz2", bzip2, Stream, 0, [b"BZh"];
    "lz4", "lz4", lz4, Stream, 0, [b"\x04\x22\x4D\x18"];
    "zip", "zip", zip, Compressed, 0, [b"PK\x03\x04"];
    "tar", "tar", tar, Members, 257, [b"ustar"];
    "7z", "7z", seven_zip, Compressed, 0, [b"7z\xBC\xAF\x27\x1C\0"];
    "ELF", "elf", elf, Data, 0, [b"\x7FELF"];
    "PE", "exe", pe, Data, 0, [b"MZ"];
    "PNG", "png", png, Compressed, 0, [b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR"];
    "JPEG", "jpg", jpeg, Compressed, 0, [b"\xFF\xD8\xFF"];
    "PDF", "pdf", pdf, Members, 0, [b"%PDF-"];
    "SQLite", "sqlite", sqlite, Data, 0, [b"SQLite format 3\0"];
    "SquashFS", "squashfs", squashfs, Compressed, 0, [b"hsqs"];
    "uImage", "img", uimage, Data, 0, [b"\x27\x05\x19\x56"];
}
