//! Flags, environment variables and the settings file.

use std::{collections::BTreeSet, fs};

use regex::Regex;

use crate::support::{CommandOutput, TestEnvironment};

const EXAMPLE_PATH: &str = "config/cutline.toml";

/// The example file with every setting uncommented.
fn read_uncommented_example() -> String {
    Regex::new(r"(?m)^# (\w+ = )").unwrap().replace_all(&fs::read_to_string(EXAMPLE_PATH).unwrap(), "$1").into_owned()
}

/// The keys of the settings that `serve --help` lists.
fn list_setting_keys() -> BTreeSet<String> {
    let help = TestEnvironment::new().run_command(&["serve", "--help"]).assert_success();
    let variable_pattern = Regex::new(r"env: CUTLINE_(\w+)").unwrap();
    let mut keys: BTreeSet<_> = variable_pattern.captures_iter(&help).map(|groups| groups[1].to_lowercase()).collect();
    assert!(keys.remove("config"));
    keys
}

#[test]
fn flag_overrides_variable_which_overrides_file() {
    let environment = TestEnvironment::new();
    environment.write_file("etc/cutline.toml", "\u{feff}data_dir = 'by-file'\r\n");
    // Without a running service, the error names the effective data directory.
    let mut command = environment.build_command(&["--config", "etc/cutline.toml", "learn"]);
    CommandOutput::capture(command.env_remove("CUTLINE_DATA_DIR")).assert_failure("directory etc/by-file;");
    CommandOutput::capture(command.env("CUTLINE_DATA_DIR", "by-variable")).assert_failure("directory by-variable;");
    CommandOutput::capture(command.args(["--data-dir", "by-flag"])).assert_failure("directory by-flag;");

    let mut command = environment.build_command(&["learn"]);
    command.env_remove("CUTLINE_DATA_DIR").env("CUTLINE_CONFIG", "etc/cutline.toml");
    CommandOutput::capture(&mut command).assert_failure("directory etc/by-file;");
}

#[test]
fn invalid_settings_file_error_names_cause() {
    let environment = TestEnvironment::new();
    for (contents, expected_text) in [
        ("lisen = '127.0.0.1:0'", "`lisen` is not a setting; did you mean `listen`?"),
        ("max_names = 'many'", "`max_names`: invalid value"),
        ("data_dir = ''", "`data_dir` is empty"),
        ("learn_method = 'phan'", "`learn_method`: invalid value"),
        ("workers = 0", "`workers`: invalid value"),
        ("\nworkers: 2", "line 2"),
    ] {
        environment.write_file("cutline.toml", contents);
        environment.run_command(&["learn", "--config", "cutline.toml"]).assert_failure(expected_text);
    }
    environment.run_command(&["learn", "--config", "missing.toml"]).assert_failure("missing.toml");
}

#[test]
fn example_file_is_valid() {
    let environment = TestEnvironment::new();
    environment.write_file("list.csv", "image\nlist.csv\n");
    for contents in [fs::read_to_string(EXAMPLE_PATH).unwrap(), read_uncommented_example()] {
        environment.write_file("cutline.toml", contents);
        environment.run_command(&["import", "--dry-run", "list.csv", "--config", "cutline.toml"]).assert_success();
    }
}

#[test]
fn example_file_lists_every_setting() {
    let example: toml::Table = read_uncommented_example().parse().unwrap();
    assert_eq!(example.keys().cloned().collect::<BTreeSet<_>>(), list_setting_keys());
}

#[test]
fn docs_list_every_setting() {
    let docs = fs::read_to_string("docs/configuration.md").unwrap();
    let mut missing_keys = list_setting_keys();
    missing_keys.retain(|key| !docs.contains(&format!("`{key}`")));
    assert!(missing_keys.is_empty(), "docs/configuration.md lacks {missing_keys:?}");
}
