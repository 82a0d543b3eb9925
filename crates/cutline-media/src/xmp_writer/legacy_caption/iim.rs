//! Replaces the caption in a block of IIM datasets or Photoshop resources.

use encoding_rs::WINDOWS_1252;
use itertools::Itertools;
use md5::{Digest, Md5};

use crate::{
    container::iim::{
        CAPTION, CHARACTER_SET, DATASET_MARKER, DatasetId, IIM_DIGEST_RESOURCE, IIM_RESOURCE, RESOURCE_SIGNATURE,
        find_resource, parse_datasets,
    },
    xmp_writer::splice::{Splice, apply_splices},
};

/// The limit in the IIM standard. Readers take a longer caption from the XMP.
const MAX_CAPTION_BYTES: usize = 2000;
const UTF8_DECLARATION: &[u8] = b"\x1B%G";
/// The datasets after this one hold binary data.
const LAST_TEXT_DATASET: DatasetId = [2, 199];

/// Returns `None` if `block` has no caption.
pub fn replace_iim_caption(block: &[u8], caption: &str) -> Option<Vec<u8>> {
    if !block.starts_with(RESOURCE_SIGNATURE) {
        return replace_dataset(block, caption);
    }
    let resource = find_resource(block, IIM_RESOURCE)?;
    let datasets = replace_dataset(resource.data, caption)?;
    let digest = find_resource(block, IIM_DIGEST_RESOURCE).map(|digest| (digest.span, Md5::digest(&datasets).to_vec()));
    let splices = digest
        .into_iter()
        .chain([(resource.span, datasets)])
        .map(|(span, data)| (span, [&(data.len() as u32).to_be_bytes()[..], &data, &[0][..data.len() % 2]].concat()));
    Some(apply_splices(block, splices.collect()))
}

/// One character set applies to all datasets. If the others are not UTF-8 and Windows-1252 cannot represent `caption`,
/// the old caption is only removed.
fn replace_dataset(block: &[u8], caption: &str) -> Option<Vec<u8>> {
    let caption = &caption[..caption.floor_char_boundary(MAX_CAPTION_BYTES)];
    let (old_captions, others): (Vec<_>, Vec<_>) = parse_datasets(block).partition(|dataset| dataset.kind == CAPTION);
    let offset = old_captions.first()?.span.start;
    let mut splices: Vec<Splice> = old_captions.into_iter().map(|dataset| (dataset.span, Vec::new())).collect();

    let declarations = others.iter().filter(|dataset| dataset.kind == CHARACTER_SET).collect_vec();
    let mut texts = others.iter().filter(|dataset| (CHARACTER_SET..=LAST_TEXT_DATASET).contains(&dataset.kind));
    let encoded = if caption.is_ascii() || declarations.iter().any(|dataset| dataset.data == UTF8_DECLARATION) {
        Some(caption.as_bytes().into())
    } else if texts.all(|dataset| str::from_utf8(dataset.data).is_ok()) {
        let start = parse_datasets(block).find(|dataset| dataset.kind >= CHARACTER_SET)?.span.start;
        splices.extend(declarations.iter().map(|dataset| (dataset.span.clone(), Vec::new())));
        splices.push((start..start, encode_dataset(CHARACTER_SET, UTF8_DECLARATION)));
        Some(caption.as_bytes().into())
    } else {
        let (bytes, _, has_unmappable) = WINDOWS_1252.encode(caption);
        (!has_unmappable).then_some(bytes)
    };
    splices.extend(encoded.map(|bytes| (offset..offset, encode_dataset(CAPTION, &bytes))));
    Some(apply_splices(block, splices))
}

fn encode_dataset([record, dataset]: DatasetId, data: &[u8]) -> Vec<u8> {
    [&[DATASET_MARKER, record, dataset][..], &(data.len() as u16).to_be_bytes(), data].concat()
}
