//! Selects the Postgres binaries for a cluster.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use cutline_core::decode_text;
use itertools::Itertools;
use reqwest::ClientBuilder;

use crate::{
    account::Account,
    download::{INSTALL_DIR_PREFIX, RELEASES_URL, install_binaries},
};

const MIN_MAJOR_VERSION: u32 = 15;
/// Downloaded for a new cluster if no Postgres is installed.
const DEFAULT_MAJOR_VERSION: u32 = 17;

/// Where packages install each major version outside the `PATH`: a parent directory, and a prefix of its entries.
const PACKAGE_LOCATIONS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/libexec", "postgresql"),
    ("/usr/local", "pgsql"),
    ("/usr/local/opt", "postgresql"),
    ("/opt/homebrew/opt", "postgresql"),
];

/// Returns the directory of `postgres` and `initdb`, of the major version that created `cluster_dir` or, for a new
/// cluster, of the newest installed version. Binaries are downloaded only if no supported version is installed.
pub async fn find_or_install_binaries(
    account: Account,
    cluster_dir: &Path,
    http_client: ClientBuilder,
) -> Result<PathBuf> {
    let required_version = cluster_dir.try_exists()?.then(|| read_cluster_version(cluster_dir)).transpose()?;
    let cache_dir = get_cache_dir(account);
    let mut installations = Vec::new();
    for bin_dir in list_bin_dirs(&cache_dir) {
        let version = query_major_version(account, &bin_dir).await.filter(|&version| version >= MIN_MAJOR_VERSION);
        installations.extend(version.map(|version| (version, bin_dir)));
    }

    let compatible =
        installations.iter().filter(|(version, _)| required_version.is_none_or(|required| required == *version));
    match (compatible.max_by_key(|(version, _)| version), required_version) {
        (Some((_, bin_dir)), _) => Ok(bin_dir.clone()),
        (None, Some(required)) if !installations.is_empty() => bail!(
            "the database in {} was made by Postgres {required}, but this machine has Postgres {}. \
             Nothing was changed. \
             Also install Postgres {required} (on Debian or Ubuntu, the package postgresql-{required}) or put its \
             binaries on the PATH. To upgrade afterwards, run `cutline backup FILE` and \
             `cutline restore FILE --data-dir NEW`, which uses the newest Postgres",
            cluster_dir.display(),
            installations.iter().map(|(version, _)| version).unique().join(" and ")
        ),
        (None, _) => {
            let major_version = required_version.unwrap_or(DEFAULT_MAJOR_VERSION);
            install_binaries(RELEASES_URL, major_version, &cache_dir, http_client).await
        }
    }
}

fn read_cluster_version(cluster_dir: &Path) -> Result<u32> {
    let path = cluster_dir.join("PG_VERSION");
    let parse_file = || anyhow::Ok(fs::read_to_string(&path)?.trim().parse()?);
    parse_file().with_context(|| {
        format!(
            "cannot read {}: run as the directory's owner or, if the file is corrupt, restore a backup",
            path.display()
        )
    })
}

/// Returns the directory for downloaded binaries. A switched user has no access to root's own cache directory.
fn get_cache_dir(account: Account) -> PathBuf {
    let user_cache_dir = dirs::cache_dir().filter(|_| matches!(account, Account::Current));
    user_cache_dir.unwrap_or_else(|| "/var/cache".into()).join("cutline/postgresql")
}

/// Lists the directories with an `initdb` among the package locations, `cache_dir` and the `PATH`.
fn list_bin_dirs(cache_dir: &Path) -> Vec<PathBuf> {
    let locations = PACKAGE_LOCATIONS.iter().map(|&(parent, prefix)| (Path::new(parent), prefix));
    let install_dirs = locations.chain([(cache_dir, INSTALL_DIR_PREFIX)]).flat_map(|(parent, prefix)| {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries.filter(move |entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
    });
    let search_path = env::var_os("PATH").unwrap_or_default();
    let bin_dirs = install_dirs.map(|entry| entry.path().join("bin")).chain(env::split_paths(&search_path));
    bin_dirs.filter(|bin_dir| bin_dir.is_absolute() && bin_dir.join("initdb").is_file()).collect()
}

/// Returns the major version of the server in `bin_dir`, or `None` if `account` cannot run it.
async fn query_major_version(account: Account, bin_dir: &Path) -> Option<u32> {
    let output = account.build_command(&bin_dir.join("postgres")).arg("--version").output().await.ok()?;
    // For example: "postgres (PostgreSQL) 15.8 (Debian 15.8-0+deb12u1)"
    decode_text(&output.stdout)
        .split(|character: char| !character.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}
