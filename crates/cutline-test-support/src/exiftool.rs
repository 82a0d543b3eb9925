//! Runs ExifTool, as an independent reader and writer of metadata.

use std::{fs, process::Command};

use serde_json::Value;
use tempfile::NamedTempFile;

pub fn write_temp_file(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

/// Runs ExifTool on a copy of `file` and returns its standard output.
#[track_caller]
pub fn run_exiftool(file: &[u8], arguments: &[&str]) -> Vec<u8> {
    let file = write_temp_file(file);
    let output = Command::new("exiftool").args(arguments).arg(file.path()).output().expect("ExifTool is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Returns a copy of `file` with the tag assignments in `arguments` applied.
#[track_caller]
pub fn rewrite_file(file: &[u8], arguments: &[&str]) -> Vec<u8> {
    run_exiftool(file, &[arguments, &["-o", "-"]].concat())
}

/// Returns `target` with the XMP of `source`, as a photo editor that keeps metadata would save it.
#[track_caller]
pub fn copy_xmp(source: &[u8], target: &[u8]) -> Vec<u8> {
    let source = write_temp_file(source);
    rewrite_file(target, &["-tagsFromFile", source.path().to_str().unwrap(), "-xmp"])
}

/// Reads all tags, including the results of ExifTool's validation.
#[track_caller]
pub fn read_tags(file: &[u8]) -> ExifToolTags {
    let arguments = ["-json", "-struct", "-n", "-b", "-all", "-validate", "--System:all", "--ExifToolVersion"];
    let mut tags = serde_json::from_slice::<Value>(&run_exiftool(file, &arguments)).unwrap()[0].take();
    tags.as_object_mut().unwrap().remove("SourceFile");
    ExifToolTags(tags)
}

/// ExifTool's JSON output for one file.
#[derive(Debug, PartialEq)]
pub struct ExifToolTags(pub Value);

impl ExifToolTags {
    pub fn people(&self) -> Vec<&str> {
        iterate_array(&self.0["PersonInImage"]).map(|name| name.as_str().unwrap()).collect()
    }

    /// Returns each IPTC region's name and `[left, top, width, height]`.
    pub fn iptc_regions(&self) -> Vec<(&str, [f64; 4])> {
        let regions = iterate_array(&self.0["ImageRegion"]).map(|region| {
            let boundary = &region["RegionBoundary"];
            assert_eq!([&boundary["RbShape"], &boundary["RbUnit"]], ["rectangle", "relative"]);
            let rect = ["RbX", "RbY", "RbW", "RbH"].map(|key| boundary[key].as_f64().unwrap());
            (region["PersonInImage"][0].as_str().unwrap(), rect)
        });
        regions.collect()
    }

    /// Returns each MWG region's name and `[left, top, width, height]`.
    pub fn mwg_regions(&self) -> Vec<(&str, [f64; 4])> {
        let regions = iterate_array(&self.0["RegionInfo"]["RegionList"]).map(|region| {
            assert_eq!([&region["Type"], &region["Area"]["Unit"]], ["Face", "normalized"]);
            let [center_x, center_y, w, h] = ["X", "Y", "W", "H"].map(|key| region["Area"][key].as_f64().unwrap());
            (region["Name"].as_str().unwrap(), [center_x - w / 2.0, center_y - h / 2.0, w, h])
        });
        regions.collect()
    }

    /// Returns the names in `PersonInImage`, in the IPTC regions and in the MWG regions.
    pub fn name_lists(&self) -> [Vec<&str>; 3] {
        let [iptc, mwg] = [self.iptc_regions(), self.mwg_regions()]
            .map(|regions| regions.into_iter().map(|(name, _)| name).collect());
        [self.people(), iptc, mwg]
    }

    /// Asserts that each tag of `before` has the same value here, unless writing names may change it. That includes
    /// the count of validation warnings.
    #[track_caller]
    pub fn assert_other_tags_unchanged(&self, before: &ExifToolTags) {
        // `FileType` changes because a simple WebP becomes an extended one.
        let ignored = ["PersonInImage", "ImageRegion", "RegionInfo", "HasExtendedXMP", "WebP_Flags", "FileType"];
        for (key, value) in before.0.as_object().unwrap().iter().filter(|(key, _)| !ignored.contains(&key.as_str())) {
            assert_eq!(&self.0[key], value, "{key}: {}", self.0["Warning"]);
        }
    }
}

fn iterate_array(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
