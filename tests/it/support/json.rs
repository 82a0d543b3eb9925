//! Extracts values from API responses.

use serde_json::Value;

/// Returns `field` of each item of `array`, as a JSON array.
#[track_caller]
pub fn pluck_field(array: &Value, field: &str) -> Value {
    let items = array.as_array().unwrap_or_else(|| panic!("expected an array: {array}"));
    items.iter().map(|item| item[field].clone()).collect()
}

/// The linked name of each face of `story`, from the left; `-` for a face without a link.
pub fn get_names_from_left(story: &Value) -> Vec<&str> {
    let links = story["links"].as_array().unwrap();
    let find_name = |face: &Value| links.iter().find(|link| link["face_id"] == face["id"])?["name"].as_str();
    get_faces_from_left(story).into_iter().map(|face| find_name(face).unwrap_or("-")).collect()
}

pub fn get_faces_from_left(response: &Value) -> Vec<&Value> {
    let get_left_edge = |face: &Value| face["box"]["x"].as_f64().unwrap();
    let mut faces: Vec<_> = response["faces"].as_array().unwrap().iter().collect();
    faces.sort_by(|a, b| get_left_edge(a).total_cmp(&get_left_edge(b)));
    faces
}
