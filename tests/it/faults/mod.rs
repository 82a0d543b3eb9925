//! The fault tolerance that docs/operations.md describes. The long tests print the measurements that it quotes.

mod backlog;
mod crashes;
mod disk;
mod garbage_collection;
mod jobs;
mod large_images;
mod lifecycle;
mod limits;
mod load;
mod outages;
mod people;
mod photo_files;
mod slow_clients;
