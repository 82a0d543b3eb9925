//! `cutline keys`. It uses the database directly, so the archive's owner needs no key, and no key can create another.

use std::{
    io::{self, Write},
    iter,
};

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::{ValueEnum, builder::PossibleValue};
use itertools::Itertools;

use crate::{
    auth::{KeyRecord, create_key, list_keys, revoke_key},
    cli::{database::run_on_archive, settings::Settings},
    db::Database,
    http::Scope,
};

#[derive(clap::Subcommand)]
pub enum KeysCommand {
    /// Create a key and print it; it cannot be shown again
    Create {
        /// The key's name, which the edit log records
        name: String,
        /// What the key may do
        #[arg(long, value_enum, default_value_t = Scope::Read)]
        scope: Scope,
        /// The key's rate limit [default: the service's max_calls_per_minute]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..))]
        calls_per_minute: Option<i32>,
    },
    /// List the keys, without their secrets
    List,
    /// Revoke a key and its sessions, immediately and permanently
    Revoke {
        /// The key's name, or the key itself
        name: String,
    },
}

impl ValueEnum for Scope {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Read, Self::Write, Self::Admin]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Read => ("read", "Read and search the whole archive"),
            Self::Write => ("write", "Also post, delete and correct stories, and start learning runs"),
            Self::Admin => ("admin", "Also erase people, lift erasures and manage webhooks"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

pub async fn run(command: KeysCommand, settings: &Settings) -> Result<()> {
    run_on_archive(settings, async |database| execute_command(database, command).await).await
}

async fn execute_command(database: &Database, command: KeysCommand) -> Result<()> {
    let output = match command {
        KeysCommand::Create { name, scope, calls_per_minute } => {
            let key = create_key(database, &name, scope, calls_per_minute).await?;
            eprintln!("This key has the scope `{scope}`. Save it now: only its hash is stored.");
            key
        }
        KeysCommand::List => format_key_table(&list_keys(database).await?),
        KeysCommand::Revoke { name } => {
            let revoked_key = revoke_key(database, &name).await?;
            if !list_keys(database).await?.iter().any(|key| key.scope == Scope::Admin && key.revoked_at.is_none()) {
                eprintln!("No stored admin key is active. To create one: cutline keys create NAME --scope admin");
            }
            format!("Revoked the key `{}`.", revoked_key.name)
        }
    };
    Ok(writeln!(io::stdout(), "{output}")?)
}

fn format_key_table(keys: &[KeyRecord]) -> String {
    let name_width = keys.iter().map(|key| key.name.chars().count()).fold("NAME".len(), usize::max);
    let format_row = |[name, scope, rate_limit, created_at, revoked_at]: [&str; 5]| {
        format!("{name:name_width$}  {scope:5}  {rate_limit:9}  {created_at:20}  {revoked_at}")
    };
    let format_timestamp = |timestamp: DateTime<Utc>| timestamp.format("%FT%TZ").to_string();
    let rows = keys.iter().map(|key| {
        let rate_limit = key.calls_per_minute.map_or("default".into(), |limit| limit.to_string());
        let revoked_at = key.revoked_at.map_or("-".into(), format_timestamp);
        format_row([&key.name, &key.scope.to_string(), &rate_limit, &format_timestamp(key.created_at), &revoked_at])
    });
    iter::once(format_row(["NAME", "SCOPE", "CALLS/MIN", "CREATED", "REVOKED"])).chain(rows).join("\n")
}
