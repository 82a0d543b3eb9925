//! The archive's known names help to parse later captions.

use cutline_test_support::photos::{encode_jpeg, load_ana};
use serde_json::json;

use crate::support::{TestApp, build_form, pluck_field};

#[test]
fn known_name_is_found_where_the_recognizer_misses_it() {
    let (app, caption) = (TestApp::start(), "Summer Rain in Oslo.");
    assert_eq!(app.add_story("before", &load_ana(0), caption)["names"], json!([]));
    let form = build_form(encode_jpeg(&load_ana(1)), &[("id", "given"), ("name", "Summer Rain")]);
    app.post_form("/v1/stories", form).json();
    assert_eq!(pluck_field(&app.add_story("after", &load_ana(2), caption)["names"], "text"), json!(["Summer Rain"]));
}
