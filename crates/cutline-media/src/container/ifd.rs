//! The first image file directory (IFD) of a TIFF file or an EXIF block. Fields are read independently, so a corrupt
//! field does not affect the others.

use std::ops::Range;

pub const SUBFILE_TYPE: u16 = 254;
pub const IMAGE_WIDTH: u16 = 256;
pub const IMAGE_HEIGHT: u16 = 257;
pub const BITS_PER_SAMPLE: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC_INTERPRETATION: u16 = 262;
const FILL_ORDER: u16 = 266;
pub const IMAGE_DESCRIPTION: u16 = 270;
pub const MAKE: u16 = 271;
pub const MODEL: u16 = 272;
const STRIP_OFFSETS: u16 = 273;
pub const ORIENTATION: u16 = 274;
pub const SAMPLES_PER_PIXEL: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
const STRIP_BYTE_COUNTS: u16 = 279;
pub const PLANAR_CONFIGURATION: u16 = 284;
pub const ARTIST: u16 = 315;
const PREDICTOR: u16 = 317;
pub const COLOR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
const TILE_OFFSETS: u16 = 324;
const TILE_BYTE_COUNTS: u16 = 325;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const JPEG_TABLES: u16 = 347;
pub const YCBCR_SUBSAMPLING: u16 = 530;
pub const XMP: u16 = 700;
pub const IIM: u16 = 33723;
pub const PHOTOSHOP: u16 = 34377;
pub const DNG_VERSION: u16 = 50706;
pub const C2PA: u16 = 52545;

/// The fields that determine how the image data is decoded. Stored image hashes depend on this list and its order.
pub const LAYOUT_TAGS: [u16; 17] = [
    IMAGE_WIDTH,
    IMAGE_HEIGHT,
    BITS_PER_SAMPLE,
    COMPRESSION,
    PHOTOMETRIC_INTERPRETATION,
    FILL_ORDER,
    SAMPLES_PER_PIXEL,
    ROWS_PER_STRIP,
    PLANAR_CONFIGURATION,
    PREDICTOR,
    COLOR_MAP,
    TILE_WIDTH,
    TILE_HEIGHT,
    EXTRA_SAMPLES,
    SAMPLE_FORMAT,
    JPEG_TABLES,
    YCBCR_SUBSAMPLING,
];
const CHUNK_LOCATION_TAGS: [[u16; 2]; 2] = [[STRIP_OFFSETS, STRIP_BYTE_COUNTS], [TILE_OFFSETS, TILE_BYTE_COUNTS]];

pub const BIG_TIFF_VERSION: u8 = 43;

pub struct Ifd<'a> {
    file: &'a [u8],
    is_big_endian: bool,
    /// The size in bytes of an offset or a value count: 4, or 8 in BigTIFF.
    word_size: usize,
    fields: Vec<Field>,
}

pub struct Field {
    tag: u16,
    /// The offset of the field's directory entry.
    entry_offset: usize,
    /// The size in bytes of one value.
    value_size: usize,
    /// The byte range of the values. In a corrupt file it may be out of bounds.
    pub span: Range<usize>,
}

impl<'a> Ifd<'a> {
    pub fn parse_first(file: &'a [u8]) -> Option<Self> {
        let mut ifd = Ifd { file, is_big_endian: file.starts_with(b"MM"), word_size: 4, fields: Vec::new() };
        let is_big_tiff = ifd.read_integer(2, 2)? == usize::from(BIG_TIFF_VERSION);
        let (word_size, entry_count_size) = if is_big_tiff { (8, 8) } else { (4, 2) };
        ifd.word_size = word_size;
        let start = ifd.read_integer(word_size, word_size)?;
        let entry_count = ifd.read_integer(start, entry_count_size)?.min(u16::MAX.into());
        let entry_offsets = (0..entry_count).map(|index| start + entry_count_size + index * (4 + 2 * word_size));
        ifd.fields = entry_offsets.map(|offset| ifd.parse_entry(offset)).collect::<Option<_>>()?;
        Some(ifd)
    }

    /// An entry has a tag, a type, a value count, and either the values or their offset.
    fn parse_entry(&self, entry_offset: usize) -> Option<Field> {
        let value_size = match self.read_integer(entry_offset + 2, 2)? {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        };
        let length = self.read_integer(entry_offset + 4, self.word_size)?.saturating_mul(value_size);
        let inline_offset = entry_offset + 4 + self.word_size;
        let start =
            if length <= self.word_size { inline_offset } else { self.read_integer(inline_offset, self.word_size)? };
        let tag = self.read_integer(entry_offset, 2)? as u16;
        Some(Field { tag, entry_offset, value_size, span: start..start.saturating_add(length) })
    }

    /// If `tag` occurs more than once, returns the last field, as the `tiff` crate does.
    pub fn get_field(&self, tag: u16) -> Option<&Field> {
        self.fields.iter().rfind(|field| field.tag == tag)
    }

    pub fn get_bytes(&self, tag: u16) -> Option<&'a [u8]> {
        self.file.get(self.get_field(tag)?.span.clone())
    }

    pub fn get_integers(&self, tag: u16) -> impl Iterator<Item = usize> {
        self.get_field(tag)
            .into_iter()
            .flat_map(|field| field.span.clone().step_by(field.value_size).map(|offset| (offset, field.value_size)))
            .map_while(|(offset, size)| self.read_integer(offset, size))
    }

    pub fn get_integer(&self, tag: u16) -> Option<usize> {
        self.get_integers(tag).next()
    }

    /// Returns the offset and length of each strip or tile.
    pub fn chunk_locations(&self) -> impl Iterator<Item = (usize, usize)> {
        CHUNK_LOCATION_TAGS
            .into_iter()
            .flat_map(|[offsets, lengths]| self.get_integers(offsets).zip(self.get_integers(lengths)))
    }

    /// Returns whether each field that describes the image data has a known type and is within the file. In BigTIFF
    /// every field needs a known type, or the `tiff` crate misaligns the entries and reads other fields than these.
    pub fn has_valid_layout(&self) -> bool {
        self.fields.iter().all(|field| {
            let is_layout = LAYOUT_TAGS.contains(&field.tag) || CHUNK_LOCATION_TAGS.as_flattened().contains(&field.tag);
            let has_known_type = matches!(self.read_integer(field.entry_offset + 2, 2), Some(1..=13 | 16..=18));
            if is_layout {
                has_known_type && field.span.end <= self.file.len()
            } else {
                has_known_type || self.word_size == 4
            }
        })
    }

    /// Returns the end offset of the last strip or tile, or of the fields that locate them if those come later.
    pub fn find_image_data_end(&self) -> usize {
        let field_ends =
            CHUNK_LOCATION_TAGS.into_iter().flatten().filter_map(|tag| Some(self.get_field(tag)?.span.end));
        let chunk_ends = self.chunk_locations().map(|(offset, length)| offset.saturating_add(length));
        chunk_ends.chain(field_ends).max().unwrap_or(0)
    }

    /// Returns a copy of the file in which each `(tag, value)` replaces that field's values. Missing tags are skipped.
    pub fn override_fields(&self, overrides: impl IntoIterator<Item = (u16, u32)>) -> Vec<u8> {
        const LONG_TYPE: u32 = 4;
        let mut file = self.file.to_vec();
        for (field, value) in overrides.into_iter().filter_map(|(tag, value)| Some((self.get_field(tag)?, value))) {
            // The entry's type, value count and value.
            for (offset, size, integer) in [(2, 2, LONG_TYPE), (4, self.word_size, 1), (4 + self.word_size, 4, value)] {
                self.write_integer(&mut file, field.entry_offset + offset, size, integer);
            }
        }
        file
    }

    /// Returns a copy of the file in which the field `tag` holds `bytes`, or `None` if the field is missing or out of
    /// bounds. The old value is zeroed, and a longer one is appended, so no other offset changes.
    pub fn replace_bytes(&self, tag: u16, bytes: &[u8]) -> Option<Vec<u8>> {
        let (field, mut file) = (self.get_field(tag)?, self.file.to_vec());
        file.get_mut(field.span.clone())?.fill(0);
        let (length, value_offset) =
            (bytes.len().next_multiple_of(field.value_size), field.entry_offset + 4 + self.word_size);
        let start = if length <= self.word_size {
            file.get_mut(value_offset..value_offset + self.word_size)?.fill(0);
            value_offset
        } else {
            let start = if length <= field.span.len() { field.span.start } else { file.len().next_multiple_of(2) };
            file.resize(file.len().max(start + length), 0);
            self.write_integer(&mut file, value_offset, self.word_size, start.try_into().ok()?);
            start
        };
        file[start..start + bytes.len()].copy_from_slice(bytes);
        let value_count = (length / field.value_size).try_into().ok()?;
        self.write_integer(&mut file, field.entry_offset + 4, self.word_size, value_count);
        Some(file)
    }

    /// Does nothing if the range is out of bounds.
    fn write_integer(&self, file: &mut [u8], offset: usize, size: usize, integer: u32) {
        let Some(bytes) = file.get_mut(offset..offset + size) else { return };
        bytes.copy_from_slice(&u64::from(integer).to_le_bytes()[..size]);
        if self.is_big_endian {
            bytes.reverse();
        }
    }

    fn read_integer(&self, offset: usize, size: usize) -> Option<usize> {
        let bytes = self.file.get(offset..)?.get(..size)?.iter();
        let append_byte = |integer: usize, byte: &u8| integer << 8 | usize::from(*byte);
        Some(if self.is_big_endian { bytes.fold(0, append_byte) } else { bytes.rev().fold(0, append_byte) })
    }
}
