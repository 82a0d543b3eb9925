//! `cutline eval`, on a labelled set whose metrics can be computed by hand.

use cutline_test_support::photos::{concat_horizontally, encode_jpeg, load_ana, load_bo};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{CommandOutput, TestEnvironment, pluck_field};

/// Writes five stories with six named faces. The labels of the last story are swapped, so its two links are incorrect.
fn write_labeled_set(environment: &TestEnvironment) {
    let build_label = |name, x: f32, width: f32| {
        let face_box = [x, 0.2, width, 0.6];
        json!({"name": name, "identity": name, "status": "face", "box": face_box})
    };
    let (ana_label, bo_label) = (build_label("Ana Voss", 0.2, 0.6), build_label("Bo Lind", 0.2, 0.6));
    let swapped_labels = json!([build_label("Ana Voss", 0.1, 0.3), build_label("Bo Lind", 0.6, 0.3)]);
    let stories = [
        (load_ana(0), json!([ana_label])),
        (load_ana(1), json!([ana_label, {"name": "Cy Orr", "status": "no_face"}])),
        (load_bo(0), json!([bo_label])),
        (load_bo(1), json!([bo_label])),
        (concat_horizontally(&[load_bo(2), load_ana(2)]), swapped_labels),
    ];
    let (mut manifest_rows, mut truth_rows) = (Vec::new(), Vec::new());
    for (index, (photo, people)) in stories.iter().enumerate() {
        let id = format!("{index}.jpg");
        environment.write_file(&format!("set/{id}"), encode_jpeg(photo));
        manifest_rows.push(json!({"id": id, "image": id, "names": pluck_field(people, "name")}));
        truth_rows.push(json!({"id": id, "width": photo.width(), "height": photo.height(), "people": people}));
    }
    environment.write_file("set/stories.jsonl", manifest_rows.iter().join("\n"));
    environment.write_file("set/truth.jsonl", truth_rows.iter().join("\n"));
}

/// Returns the standard output.
fn run_eval(flags: &[&str]) -> String {
    let environment = TestEnvironment::new();
    write_labeled_set(&environment);
    let mut command = environment.build_command(&["eval", "set"]);
    CommandOutput::capture(command.args(flags).env("XDG_CACHE_HOME", environment.get_path("cache"))).assert_success()
}

#[test]
fn json_report_has_metrics_of_one_method() {
    let row: Value = serde_json::from_str(&run_eval(&["--json", "--recall", "60", "--method", "guillaumin"])).unwrap();
    assert_eq!(row["settings"]["method"], "guillaumin");
    assert_eq!(row["links"], json!({"precision": 66.67, "recall": 66.67, "f1": 66.67}));
    // Cy Orr's null link is the seventh link, and is correct.
    assert_eq!(row["with_null"]["f1"], 71.43);
    assert_eq!([&row["one_face"]["f1"], &row["multi_face"]["f1"], &row["naming_accuracy"]], [100.0, 0.0, 66.67]);
    assert_eq!(row["name_clusters"], json!({"nmi": 100.0, "bcubed": 100.0}));
    assert!(row["query_precision"].as_f64().unwrap() > 66.0);
}

#[test]
fn markdown_report_compares_all_methods() {
    let output = run_eval(&["--all"]);
    for prefix in ["| method ", "| Default ", "| Pham ", "| Guillaumin", "| Berg", "| search ", "| Local search"] {
        assert!(output.lines().any(|line| line.starts_with(prefix)), "expected {prefix:?} in\n{output}");
    }
    assert!(!output.contains("NaN"));
}
