fn main() {
    // The migrations are compiled in, and a new file is otherwise no reason to rebuild.
    println!("cargo:rerun-if-changed=migrations");
}
