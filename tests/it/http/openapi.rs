//! The OpenAPI document and its documentation page.

use std::{env, fs, sync::LazyLock};

use cutline_core::decode_text;
use regex::Regex;
use serde_json::Value;

use crate::support::{Response, TestApp};

const COMMITTED_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi/cutline.json");

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| TestApp::start().get("/openapi.json").json());

#[test]
fn committed_document_is_up_to_date() {
    let expected_text = serde_json::to_string_pretty(&*DOCUMENT).unwrap() + "\n";
    if env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(COMMITTED_PATH, &expected_text).unwrap();
    }
    assert!(fs::read_to_string(COMMITTED_PATH).unwrap() == expected_text, "run UPDATE_OPENAPI=1 scripts/test openapi");
}

#[test]
fn every_reference_resolves() {
    let reference_pattern = Regex::new(r##""\$ref":"#?([^"]*)""##).unwrap();
    let text = DOCUMENT.to_string();
    let targets: Vec<_> = reference_pattern.captures_iter(&text).map(|captures| captures[1].to_owned()).collect();
    let missing_targets: Vec<_> = targets.iter().filter(|target| DOCUMENT.pointer(target).is_none()).collect();
    assert!(!targets.is_empty() && missing_targets.is_empty(), "{missing_targets:?}");
}

#[test]
fn every_path_parameter_is_declared() {
    for (path, operations) in DOCUMENT["paths"].as_object().unwrap() {
        for operation in operations.as_object().unwrap().values() {
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let declared_count = parameters.filter(|parameter| parameter["in"] == "path").count();
            assert_eq!(declared_count, path.matches('{').count(), "{path}");
        }
    }
}

#[test]
fn document_and_documentation_page_need_no_key() {
    let app = TestApp::start();
    let get_without_key = |path: &str| Response::fetch(app.http.get(format!("{}{path}", app.url)));
    assert_eq!(get_without_key("/openapi.json").json(), *DOCUMENT);

    let page = decode_text(&get_without_key("/docs/").body);
    assert!(page.contains("swagger-ui-bundle.js") && !page.contains("://"), "{page}");
    assert_eq!(get_without_key("/docs/swagger-ui-bundle.js").status, 200);
}
