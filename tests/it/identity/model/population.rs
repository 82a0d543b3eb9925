//! The individuals in the simulation's photos.

use crate::identity::archive::Individual;

/// Namesakes, relatives and variant spellings, each with the names that captions use.
pub const POPULATION: [(Individual, &[&str]); 8] = [
    (10, &["Robin Ashford"]),
    (20, &["Robin Ashford"]),
    (30, &["Bo Lind", "Bo Lind", "Lind"]),
    (31, &["Bo Lind Jr."]),
    (32, &["Mia Lind", "Mia Lind", "Lind"]),
    (40, &["Ana Köhler", "Ana Koehler", "Ana Kohler"]),
    (50, &["Thomas Holm", "Tom Holm"]),
    (60, &["Gus Hale", "Gus K. Hale", "Hale"]),
];
/// Those whom no caption names, with the names that editors give them.
pub const BYSTANDERS: [(Individual, &[&str]); 2] = [(70, &["Eva Ek"]), (80, &["Per Dahl"])];
pub const NAMESAKES: [Individual; 2] = [10, 20];
/// The individual whom an admin erases.
pub const ERASED: (Individual, &[&str]) = POPULATION[7];

pub fn have_same_name(left: Individual, right: Individual) -> bool {
    left == right || (NAMESAKES.contains(&left) && NAMESAKES.contains(&right))
}
