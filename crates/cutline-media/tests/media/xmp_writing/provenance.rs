//! Telling Cutline's tags from external ones after other software has edited the file.

use cutline_test_support::{
    exiftool::{copy_xmp, read_tags, rewrite_file, write_temp_file},
    photos::{create_blank_image, encode_jpeg, load_ana},
};
use image::imageops;

use crate::{
    fixtures::{RIGHT_FACE, SAMPLE_NAMES, create_predicted_tag, create_sample_tags},
    helpers::{embed_face_tags, embed_sample_tags, read_trusted_names},
};

/// Other software has listed Ana in `PersonInImage`, and has marked Bo with an MWG region on the right face.
fn build_externally_tagged_jpeg() -> Vec<u8> {
    let region = "-RegionInfo={RegionList=[{Type=Face,Name=Bo Müller,Area={X=0.7,Y=0.3,W=0.2,H=0.4,Unit=normalized}}]}";
    rewrite_file(&encode_jpeg(&create_blank_image()), &["-PersonInImage=Ana Voss", region])
}

#[test]
fn prediction_is_recognized_after_exiftool_edits() {
    let file = embed_sample_tags(&encode_jpeg(&create_blank_image()));
    let source = write_temp_file(&file);
    let copy_arguments = ["-tagsFromFile", source.path().to_str().unwrap(), "-xmp:all"];
    let drop_provenance = "-RegionInfo={RegionList=[{Type=Face,Name=VOSS|, Ana,Area={X=0.225,Y=0.35,W=0.25,H=0.3}}]}";
    for (original, arguments) in [
        (&file, &["-XMP:Description=A new caption"][..]),
        (&file, &["-api", "Compact=all", "-XMP:Rating=3"]),
        (&file, &["-RegionInfo="]),
        (&file, &["-ImageRegion="]),
        (&file, &[drop_provenance]),
        (&encode_jpeg(&load_ana(0)), &copy_arguments),
    ] {
        let edited = rewrite_file(original, arguments);
        assert_eq!(read_trusted_names(&edited), ("Bo Müller".into(), String::new()), "{arguments:?}");
        assert_eq!(read_tags(&embed_sample_tags(&edited)).name_lists(), [SAMPLE_NAMES; 3], "{arguments:?}");
    }
}

#[test]
fn renamed_region_becomes_external() {
    let file = embed_face_tags(&encode_jpeg(&create_blank_image()), &create_sample_tags()[..1]).unwrap();
    let renamed = rewrite_file(&file, &["-RegionName=Mia Lind"]);
    assert_eq!(read_trusted_names(&renamed), ("Mia Lind".into(), String::new()));
    assert_eq!(read_tags(&embed_face_tags(&renamed, &[]).unwrap()).name_lists(), [vec![], vec![], vec!["Mia Lind"]]);
}

#[test]
fn external_names_are_not_duplicated() {
    let (output, [ana, bo]) = (embed_sample_tags(&build_externally_tagged_jpeg()), SAMPLE_NAMES);
    assert_eq!(read_tags(&output).name_lists(), [[ana, bo], [ana, bo], [bo, ana]]);
    assert_eq!(read_trusted_names(&output), (bo.into(), ana.into()));
}

#[test]
fn removing_tags_keeps_external_names() {
    let file = build_externally_tagged_jpeg();
    assert_eq!(embed_face_tags(&embed_sample_tags(&file), &[]).unwrap(), file);
}

#[test]
fn external_region_stays_trusted_after_matching_prediction() {
    let output =
        embed_face_tags(&build_externally_tagged_jpeg(), &[create_predicted_tag("Bo Müller", RIGHT_FACE)]).unwrap();
    assert_eq!(read_trusted_names(&output).0, "Bo Müller");
}

#[test]
fn external_regions_of_cropped_image_stay_stale_after_writing() {
    let region = "-RegionInfo={AppliedToDimensions={W=256,H=320},\
        RegionList=[{Type=Face,Name=Mia Lind,Area={X=0.5,Y=0.9,W=0.1,H=0.1,Unit=normalized}}]}";
    let source = embed_sample_tags(&rewrite_file(&encode_jpeg(&create_blank_image()), &[region]));
    let square = encode_jpeg(&imageops::crop_imm(&create_blank_image(), 0, 0, 200, 200).to_image());
    let cropped = copy_xmp(&source, &square);
    assert_eq!(read_trusted_names(&cropped), (String::new(), "Mia Lind, Bo Müller".into()));
    assert_eq!(read_trusted_names(&embed_sample_tags(&cropped)), ("Bo Müller".into(), "Mia Lind".into()));
}
