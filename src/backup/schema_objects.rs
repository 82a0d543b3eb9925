//! Derives from the text of the migrations which objects are Cutline's, since a database may hold others too.
//!
//! A migration must begin each statement that creates, renames or drops a table, view or function on a new line.

use std::{collections::BTreeMap, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::db::schema::MIGRATIONS;

static DDL_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?imx) ^\s* (?:
          create \s+ (?: unlogged \s+ | or \s+ replace \s+ )? (?: (?<table> table ) | (?<view> view ) | function ) \s+
              (?: if \s+ not \s+ exists \s+ )? (?<created> \w+ )
              (?<serves_table> \( [^)]* \) \s+ returns \s+ (?: trigger | tsvector ) )?
        | alter \s+ (?: table | view | function ) \s+ (?<old_name> \w+ ) \s+ rename \s+ to \s+ (?<new_name> \w+ )
        | drop \s+ (?: table | view | function ) \s+ (?: if \s+ exists \s+ )? (?<dropped> \w+ (?: , \s* \w+ )* ) )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Ordered so that no object depends on one of an earlier kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ObjectKind {
    View,
    Function,
    Table,
    /// That of a trigger or of an index.
    TableFunction,
}

/// The tables, views and functions of one format version, by name.
pub struct SchemaObjects(BTreeMap<&'static str, ObjectKind>);

impl SchemaObjects {
    pub fn for_format(format_version: i64) -> Self {
        let mut objects = BTreeMap::new();
        let migrations = MIGRATIONS.iter().filter(|migration| migration.version <= format_version);
        for statement in migrations.flat_map(|migration| DDL_STATEMENT.captures_iter(migration.sql.as_str())) {
            let get_group = |name| statement.name(name).map(|group| group.as_str());
            if let Some(name) = get_group("created") {
                let kind = match (get_group("table"), get_group("view"), get_group("serves_table")) {
                    (Some(_), ..) => ObjectKind::Table,
                    (_, Some(_), _) => ObjectKind::View,
                    (.., Some(_)) => ObjectKind::TableFunction,
                    _ => ObjectKind::Function,
                };
                objects.insert(name, kind);
            } else if let Some(names) = get_group("dropped") {
                for name in names.split(',') {
                    objects.remove(name.trim());
                }
            } else if let Some((old_name, new_name)) = get_group("old_name").zip(get_group("new_name"))
                && let Some(kind) = objects.remove(old_name)
            {
                objects.insert(new_name, kind);
            }
        }
        Self(objects)
    }

    pub fn list_table_names(&self) -> Vec<&'static str> {
        self.0.iter().filter(|(_, kind)| **kind == ObjectKind::Table).map(|(name, _)| *name).collect()
    }

    /// The script has no `cascade`, so it fails if an object that is not Cutline's depends on these.
    pub fn build_drop_script(&self) -> String {
        let mut names_by_kind = BTreeMap::<_, Vec<_>>::new();
        for (&name, &kind) in &self.0 {
            names_by_kind.entry(kind).or_default().push(name);
        }
        let mut statements = names_by_kind.into_iter().map(|(kind, names)| {
            let keyword = match kind {
                ObjectKind::View => "view",
                ObjectKind::Table => "table",
                ObjectKind::Function | ObjectKind::TableFunction => "function",
            };
            format!("drop {keyword} {}", names.join(", "))
        });
        statements.join(";\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renamed_table_is_listed_only_under_its_name_in_that_format() {
        for (format_version, expected, absent) in [(1, "names", "mentions"), (2, "mentions", "names")] {
            let names = SchemaObjects::for_format(format_version).list_table_names();
            assert!(names.contains(&expected) && !names.contains(&absent), "{names:?}");
        }
    }

    #[test]
    fn unmigrated_database_has_no_objects() {
        assert_eq!(SchemaObjects::for_format(0).build_drop_script(), "");
    }

    #[test]
    fn drop_script_lists_remaining_objects_in_dependency_order() {
        let objects = SchemaObjects::for_format(2);
        let expected = format!(
            "drop view current_decisions;\n\
             drop function current_person, emit_link_events;\n\
             drop table {};\n\
             drop function discard_photo, record_deleted_face, record_deleted_mention",
            objects.list_table_names().join(", ")
        );
        assert_eq!(objects.build_drop_script(), expected);
    }
}
