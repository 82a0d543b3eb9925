use std::{fs, path::Path};

use anyhow::Result;
use itertools::Itertools;
use tempfile::TempDir;

use super::{Manifest, ManifestStory, parse_manifest, read_manifest};

const CSV: &str = "id,image,caption,names\n7,a.jpg,\"Ana Voss, left,\nand \"\"Bo\"\"\",Ana Voss|Bo Köhler\n,b.jpg,,\n";
const JSON_LINES: &str = r#"{"id": 7, "image": "a.jpg", "caption": "Ana Voss, left,\nand \"Bo\"", "names": ["Ana Voss", "Bo Köhler"]}

{"Image": "b.jpg", "caption": null, "names": []}"#;
const EXCEL_CSV: &str = "Photos\n;;;\n Names ;ID;Image;CAPTION;\n\
    \"Ana\u{a0}Voss; Bo Köhler\";7;a.jpg;\"Ana Voss, left,\nand \"\"Bo\"\"\";\n;;b.jpg\n;;;\n";

fn parse_bytes(bytes: impl AsRef<[u8]>) -> Result<Manifest> {
    parse_manifest(bytes.as_ref(), Path::new("base"))
}

fn unwrap_stories(manifest: Manifest) -> Vec<ManifestStory> {
    manifest.rows.into_iter().map(|row| row.story.unwrap()).collect()
}

/// `expected` has each row's line number, and a substring of its error or "ok".
#[track_caller]
fn assert_rows(text: &str, expected: &[(usize, &str)]) {
    let rows = parse_bytes(text).unwrap().rows;
    assert_eq!(rows.len(), expected.len(), "{rows:?}");
    for (row, (line_number, substring)) in rows.into_iter().zip(expected) {
        let message = row.story.map_or_else(|error| error.to_string(), |_| "ok".into());
        assert_eq!(row.location, format!("line {line_number}"), "{message}");
        assert!(message.contains(substring), "{}: {message}", row.location);
    }
}

#[test]
fn all_formats_and_unicode_encodings_give_the_same_stories() {
    let expected = [
        ManifestStory {
            id: Some("7".into()),
            image: "base/a.jpg".into(),
            caption: Some("Ana Voss, left,\nand \"Bo\"".into()),
            names: vec!["Ana Voss".into(), "Bo Köhler".into()],
        },
        ManifestStory { id: None, image: "base/b.jpg".into(), caption: None, names: vec![] },
    ];
    for text in [CSV, JSON_LINES, EXCEL_CSV] {
        let with_bom_and_crlf = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = with_bom_and_crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), with_bom_and_crlf.into_bytes(), utf16] {
            assert_eq!(unwrap_stories(parse_bytes(bytes).unwrap()), expected, "{text}");
        }
    }
}

#[test]
fn workbook_gives_the_same_stories_as_csv() {
    // Its second sheet has a title, a blank row, a numeric id and an error value, and starts at B2.
    let manifest = parse_bytes(include_bytes!("sample.xlsx")).unwrap();
    assert!(manifest.rows.iter().map(|row| &row.location).eq(["line 4", "line 6"]));
    assert!(manifest.ignored.iter().eq(["the sheet \"Old\""]));
    assert_eq!(unwrap_stories(manifest), unwrap_stories(parse_bytes(CSV).unwrap()));
}

#[test]
fn markers_of_missing_values_are_empty_cells() {
    let expected = unwrap_stories(parse_bytes("id,image,caption,names\n,a.jpg,,\n,b.jpg,,Nan\n").unwrap());
    assert_eq!(expected[1].names, ["Nan"]);
    for marker in ["#N/A", "#REF!", "NULL", "\\N", "NA", "n/a", "NaN", "None", "-"] {
        let text = "id,image,caption,names\n?,a.jpg,?,?\n?,?,?,?\n?,b.jpg,?,Nan; ?\n".replace('?', marker);
        assert_eq!(unwrap_stories(parse_bytes(text).unwrap()), expected, "{marker}");
    }
}

#[test]
fn backslash_separates_directories() {
    for text in ["image\nphotos\\1.jpg", r#"{"image": "photos\\1.jpg"}"#] {
        assert_eq!(unwrap_stories(parse_bytes(text).unwrap())[0].image, Path::new("base/photos/1.jpg"));
    }
}

#[test]
fn rows_between_two_unclosed_quotes_are_reported() {
    for (second_image, third_row) in [("b", "c,\"Cy waves"), ("b.jpg", "c.jpg,Cy waves\""), ("b", "c,\"Cy\" \"waves")] {
        let text = format!("image,caption\na.jpg,\"Ana speaks\n{second_image},Bo smiles\n{third_row}\nd.jpg,Mia\n");
        assert_rows(&text, &[(2, "extends to line 4"), (5, "ok")]);
    }
}

#[test]
fn windows_1252_is_decoded() {
    let stories = unwrap_stories(parse_bytes(b"image,names\na.jpg,Bo K\xf6hler\n").unwrap());
    assert_eq!(stories[0].names, ["Bo Köhler"]);
}

#[test]
fn row_in_another_encoding_is_rejected_alone() {
    let rows = parse_bytes(b"image,names\n1.jpg,K\xc3\xb6hler\n2.jpg,M\xfcller\n").unwrap().rows;
    assert_eq!(rows[0].story.as_ref().unwrap().names, ["Köhler"]);
    assert!(rows[1].story.as_ref().is_err_and(|error| error.to_string().contains("invalid in the file's encoding")));
}

#[test]
fn invalid_csv_rows_are_reported_individually() {
    assert_rows(
        "id,image,names\r\n\r\n1,a.jpg,\"Voss, Ana\"\r\n1,b.jpg\r\n2,,\r\n4,d.jpg,Ana,Bo\r\n\
         5,e.jpg,\"Ana Voss, Bo Lind\"\r\n6,f.jpg\r\n7,g.jpg,\"Ana\r\n8,h.jpg\r\n",
        &[
            (3, "ok"),
            (4, "line 3 has the id \"1\" too"),
            (5, "no `image`"),
            (6, "4 cells for 3 columns"),
            (7, "one name or several"),
            (8, "ok"),
            (9, "extends to line 10"),
        ],
    );
}

#[test]
fn invalid_json_lines_are_reported_individually() {
    let text = r#""image": "a.jpg"}
        {"image": "b.jpg", "names": [1]}
        {"image": "c.jpg", "id": 1.5}
        {"image": "https://example.org/d.jpg"}
        {"image": "e.jpg"}"#;
    assert_rows(text, &[(1, "JSON object"), (2, "list of strings"), (3, "`id` must"), (4, "not a URL"), (5, "ok")]);
}

#[test]
fn unusable_file_is_rejected_with_its_cause() {
    for (text, cause) in [
        ("", "no header row"),
        ("id,photo\n1,a.jpg", "`image` column"),
        ("image,names,Names\n", "two `names` columns"),
        ("[{\"image\": \"a.jpg\"}]", "not JSON Lines"),
        ("PK\x03\x04\0", "not an .xlsx workbook"),
        ("\x01\x02\0", "not text"),
    ] {
        assert!(parse_bytes(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn unknown_column_is_reported() {
    assert!(parse_bytes("image,captoin\na.jpg,x").unwrap().ignored.iter().eq(["the column \"captoin\""]));
}

fn create_photo_directory() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for relative_path in ["a/IMG_1.JPG", "a/IMG_1.xmp", "a/._IMG_1.JPG", "a/.cache/x.jpg", "b/IMG_1.JPG", "b/scan"] {
        let path = root.path().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    root
}

fn read_story_ids(root: &TempDir, relative_path: &str, source: Option<&str>) -> Vec<String> {
    let manifest = read_manifest(&root.path().join(relative_path), source).unwrap();
    unwrap_stories(manifest).into_iter().map(|story| story.id.unwrap()).collect()
}

#[test]
fn each_visible_photo_in_a_directory_gets_a_unique_id() {
    let ids = read_story_ids(&create_photo_directory(), "", None);
    assert!(ids.iter().map(|id| id.rsplit(':').next().unwrap()).eq(["IMG_1.JPG", "IMG_1.JPG", "scan"]));
    assert!(ids.iter().all_unique());
}

#[test]
fn id_depends_only_on_the_canonical_path() {
    let root = create_photo_directory();
    let ids = read_story_ids(&root, "", None);
    assert_eq!(read_story_ids(&root, "b/../a", None), ids[..1]);
    assert_eq!(read_story_ids(&root, "a/IMG_1.JPG", None), ids[..1]);
}

#[test]
fn source_replaces_the_directory_path_in_ids() {
    let root = create_photo_directory();
    assert_eq!(read_story_ids(&root, "a", Some("card 1"))[0], read_story_ids(&root, "b", Some("card 1"))[0]);
    assert_ne!(read_story_ids(&root, "a", Some("card 1")), read_story_ids(&root, "a", Some("card 2")));
}
