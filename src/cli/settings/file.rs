//! The TOML settings file.

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Result, anyhow, bail};
use clap::{Arg, ArgAction, Command, ValueHint};
use cutline_core::decode_text;
use toml::{Table, Value};

/// Makes the values in the file at `path` the defaults of `command`'s flags.
pub fn apply_settings_file(mut command: Command, path: &Path) -> Result<Command> {
    let table: Table = decode_text(&fs::read(path)?).parse()?;
    let settings: Vec<_> = command.get_arguments().filter(|arg| arg.get_id() != "config").cloned().collect();
    for (key, value) in table {
        let setting = find_setting(&settings, &key)?;
        let values = match value {
            Value::Array(values) if matches!(setting.get_action(), ArgAction::Append) => values,
            value => vec![value],
        };
        let mut defaults = Vec::new();
        for value in values {
            let flag_value = to_flag_value(setting, value, path)?;
            validate_flag_value(&command, setting, &flag_value)?;
            // clap's defaults have a static lifetime.
            defaults.push(&*Box::leak(flag_value.into_boxed_os_str()));
        }
        command = command.mut_arg(key, |arg| arg.default_values(defaults));
    }
    Ok(command)
}

fn find_setting<'a>(settings: &'a [Arg], key: &str) -> Result<&'a Arg> {
    settings.iter().find(|setting| setting.get_id() == key).ok_or_else(|| {
        let valid_keys = settings.iter().map(|setting| setting.get_id().as_str());
        let nearest_key = valid_keys.min_by_key(|valid_key| strsim::osa_distance(valid_key, &key.to_lowercase()));
        anyhow!("`{key}` is not a setting; did you mean `{}`?", nearest_key.unwrap_or(key))
    })
}

/// Converts a value to its form on the command line. A relative path is resolved against the directory of `file_path`.
fn to_flag_value(setting: &Arg, value: Value, file_path: &Path) -> Result<OsString> {
    let key = setting.get_id();
    Ok(match value {
        // An empty path would resolve to the file's own directory.
        Value::String(text) if text.is_empty() => bail!("`{key}` is empty; give it a value, or remove it"),
        Value::String(path) if setting.get_value_hint() == ValueHint::AnyPath => {
            match (path.strip_prefix("~/"), dirs::home_dir()) {
                (Some(relative_path), Some(home)) => home.join(relative_path).into_os_string(),
                _ => file_path.with_file_name(path).into_os_string(),
            }
        }
        Value::String(text) => text.into(),
        Value::Array(_) | Value::Table(_) => bail!("`{key}` takes a single value"),
        scalar => scalar.to_string().into(),
    })
}

/// Runs the flag's own parser early, so that the error can name the file and the key.
fn validate_flag_value(command: &Command, setting: &Arg, value: &OsString) -> Result<()> {
    let key = setting.get_id().as_str();
    let mut flag = OsString::from(format!("--{}=", setting.get_long().unwrap_or(key)));
    flag.push(value);
    if let Err(error) = command.clone().try_get_matches_from(["cutline".into(), "serve".into(), flag]) {
        let message = error.to_string();
        bail!("`{key}`: {}", message.lines().next().unwrap_or_default().trim_start_matches("error: "));
    }
    Ok(())
}
