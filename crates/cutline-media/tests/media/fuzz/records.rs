//! Splits valid files into segments or chunks and joins them again, independently of the crate's parsers.

use cutline_test_support::containers::{build_png_chunk, build_riff_chunk};
use itertools::Itertools;

/// A JPEG segment, or a PNG or WebP chunk.
#[derive(Clone)]
pub struct Record {
    kind: Vec<u8>,
    pub data: Vec<u8>,
    /// The entropy-coded data after a JPEG scan header.
    pub scan_data: Vec<u8>,
}

/// Returns no records for a TIFF.
pub fn split_records(file: &[u8]) -> Vec<Record> {
    let (mut records, mut rest) = (Vec::new(), file);
    let mut take_bytes = |count: usize| rest.split_off(..count.min(rest.len())).unwrap().to_vec();
    let decode_big_endian = |bytes: Vec<u8>| bytes.into_iter().fold(0, |value, byte| value << 8 | usize::from(byte));
    match file[0] {
        0xFF => {
            take_bytes(2);
            while let marker @ [0xFF, ..=0xD8 | 0xDA..] = &take_bytes(2)[..] {
                let length = decode_big_endian(take_bytes(2));
                records.push(Record { kind: marker.into(), data: take_bytes(length - 2), scan_data: Vec::new() });
                if marker[1] == 0xDA {
                    let lengths = records.iter().map(|record| 4 + record.data.len() + record.scan_data.len());
                    let offset = 2 + lengths.sum::<usize>();
                    let is_marker = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xD0..=0xD7);
                    let scan_length = file[offset..].windows(2).position(is_marker).unwrap();
                    records.last_mut().unwrap().scan_data = take_bytes(scan_length);
                }
            }
        }
        0x89 => {
            take_bytes(8);
            while let length @ [_, ..] = &take_bytes(4)[..] {
                let length = decode_big_endian(length.into());
                records.push(Record { kind: take_bytes(4), data: take_bytes(length), scan_data: Vec::new() });
                take_bytes(4);
            }
        }
        b'R' => {
            take_bytes(12);
            while let kind @ [_, ..] = &take_bytes(4)[..] {
                let length = decode_big_endian(take_bytes(4).into_iter().rev().collect());
                records.push(Record { kind: kind.into(), data: take_bytes(length), scan_data: Vec::new() });
                take_bytes(length % 2);
            }
        }
        _ => {}
    }
    records
}

/// Builds a file with correct lengths and checksums. `signature` is the first two bytes of the original.
pub fn join_records(signature: &[u8], records: &[Record]) -> Vec<u8> {
    let encode_all = |encode: fn(&Record) -> Vec<u8>| records.iter().flat_map(encode).collect_vec();
    match signature[0] {
        0xFF => {
            let segments = encode_all(|Record { kind, data, scan_data }| {
                [&kind[..], &(data.len() as u16 + 2).to_be_bytes(), data, scan_data].concat()
            });
            [signature, &segments, b"\xFF\xD9"].concat()
        }
        0x89 => {
            let chunks = encode_all(|record| build_png_chunk(record.kind[..].try_into().unwrap(), &record.data));
            [b"\x89PNG\r\n\x1A\n".to_vec(), chunks].concat()
        }
        _ => {
            let chunks = encode_all(|record| build_riff_chunk(&record.kind, &record.data));
            build_riff_chunk(b"RIFF", &[b"WEBP".to_vec(), chunks].concat())
        }
    }
}
