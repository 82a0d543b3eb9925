//! Downloading a file whose own face tags an editor has overruled.

use cutline_test_support::{
    containers::contains_text,
    exiftool::{read_tags, rewrite_file},
    photos::{concat_horizontally, encode_jpeg, load_ana, load_bo},
};
use serde_json::{Value, json};

use super::support::{download_tagged_file, upload_file};
use crate::support::{TestApp, get_faces_from_left, get_names_from_left};

/// Posts the story `pair`, whose file tags Ana as Mia Holm, and Bo correctly. Returns the id of Ana's face.
fn post_wrongly_tagged_file(app: &TestApp) -> Value {
    let arguments = [
        "-RegionInfo={RegionList=[{Type=Face,Name=Mia Holm,Area={X=0.25,Y=0.5,W=0.3,H=0.5,Unit=normalized}},\
         {Type=Face,Name=Bo Lind,Area={X=0.75,Y=0.5,W=0.3,H=0.5,Unit=normalized}}]}",
        "-RegionInfoMP={Regions=[{PersonDisplayName=Mia Holm,Rectangle=0.1|, 0.25|, 0.3|, 0.5}]}",
        "-PersonInImage=Mia Holm",
        "-PersonInImage=Bo Lind",
    ];
    let file = rewrite_file(&encode_jpeg(&concat_horizontally(&[load_ana(2), load_bo(2)])), &arguments);
    let (story, _) = upload_file(app, &file, &[("id", "pair")]);
    assert_eq!(get_names_from_left(&story), ["Mia Holm", "Bo Lind"]);
    get_faces_from_left(&story)[0]["id"].clone()
}

#[track_caller]
fn assert_downloads_name(app: &TestApp, expected_names: &[&str]) {
    for file in [download_tagged_file(app, "pair"), app.get("/v1/stories/pair/sidecar").body.into()] {
        let tags = read_tags(&file);
        let [people, _, mwg_names] = tags.name_lists();
        assert_eq!([people, mwg_names], [expected_names; 2]);
        assert!(!contains_text(&file, "Mia Holm"));
    }
}

#[test]
fn corrected_face_has_only_the_editors_name() {
    let app = TestApp::start();
    app.put(&format!("/v1/faces/{}/person", post_wrongly_tagged_file(&app)), json!({"name": "Ana Voss"})).json();
    assert_downloads_name(&app, &["Bo Lind", "Ana Voss"]);
}

#[test]
fn rejected_face_has_no_name() {
    let app = TestApp::start();
    app.put(&format!("/v1/faces/{}/person", post_wrongly_tagged_file(&app)), json!({"person_id": null})).json();
    assert_downloads_name(&app, &["Bo Lind"]);
}

#[test]
fn renamed_person_has_only_the_new_name() {
    let app = TestApp::start();
    post_wrongly_tagged_file(&app);
    app.patch(&format!("/v1/people/{}", app.get_first_person_id("pair")), json!({"name": "Mia Berg"})).json();
    assert_downloads_name(&app, &["Bo Lind", "Mia Berg"]);
}
