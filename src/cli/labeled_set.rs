//! Loads and analyses a labelled set, for `eval` and `fit`. It uses no database.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cutline_caption::{count_pictured, merge_metadata_names};
use cutline_core::{Face, FaceId, Mention, StoryKey, decode_text};
use cutline_linking::{GroundTruth, LabeledSet, RawStory, Story, StoryFace, StoryMention};
use cutline_media::{PhotoMetadata, read_metadata};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::{Deserialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{analysis::Analyzer, config::Limits};

/// How many photos are analysed again, to detect a cache that another model or version wrote.
const CACHE_SAMPLE_SIZE: usize = 6;

/// The faces of each photo, by the hash of its file and the expected number of faces.
type FaceCache = HashMap<String, Vec<Face>>;

/// A line of `stories.jsonl`.
#[derive(Deserialize)]
struct StoryEntry {
    id: String,
    image: PathBuf,
    caption: Option<String>,
    #[serde(default)]
    names: Vec<String>,
}

struct AnalyzedEntry {
    cache_key: String,
    faces: Vec<Face>,
    mentions: Vec<Mention>,
}

/// Loads a directory with `stories.jsonl` and `truth.jsonl`. Caches the faces in `cache_dir`, so that repeated
/// evaluations analyse each photo once.
pub fn load_labeled_set(directory: &Path, analyzer: &Analyzer, cache_dir: &Path) -> Result<LabeledSet> {
    let entries: Vec<StoryEntry> = read_json_lines(&directory.join("stories.jsonl"))?;
    let truths = read_ground_truths(&directory.join("truth.jsonl"), &entries)?;

    let cache_name = hash_bytes(directory.canonicalize()?.as_os_str().as_encoded_bytes());
    let cache_path = cache_dir.join(cache_name).with_extension("json");
    let loader = EntryLoader { directory, analyzer };
    let cache = loader.read_valid_cache(&cache_path, &entries)?;
    let analyzed_entries = loader.analyze_entries(&entries, &cache)?;

    let stories = build_stories(&analyzed_entries);
    if analyzed_entries.iter().any(|entry| !cache.contains_key(&entry.cache_key)) {
        let cache: FaceCache = analyzed_entries.into_iter().map(|entry| (entry.cache_key, entry.faces)).collect();
        fs::create_dir_all(cache_dir)?;
        let temporary_file = tempfile::NamedTempFile::new_in(cache_dir)?;
        fs::write(&temporary_file, serde_json::to_vec(&cache)?)?;
        temporary_file.persist(cache_path)?;
    }
    Ok(LabeledSet { stories, truths })
}

struct EntryLoader<'a> {
    directory: &'a Path,
    analyzer: &'a Analyzer,
}

impl EntryLoader<'_> {
    /// Returns an empty cache if the file is missing or malformed, or if a sampled photo gives different faces.
    fn read_valid_cache(&self, cache_path: &Path, entries: &[StoryEntry]) -> Result<FaceCache> {
        let cache: FaceCache =
            fs::read(cache_path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        for entry in entries.iter().step_by(entries.len().div_ceil(CACHE_SAMPLE_SIZE).max(1)) {
            if let Ok(AnalyzedEntry { cache_key, faces, .. }) = self.analyze_entry(entry, &FaceCache::new())
                && cache.get(&cache_key).is_some_and(|cached_faces| faces != *cached_faces)
            {
                return Ok(FaceCache::new());
            }
        }
        Ok(cache)
    }

    fn analyze_entries(&self, entries: &[StoryEntry], cache: &FaceCache) -> Result<Vec<AnalyzedEntry>> {
        let progress_bar = ProgressBar::new(entries.len() as u64);
        let analyzed_entries = entries
            .par_iter()
            .map(|entry| self.analyze_entry(entry, cache).with_context(|| format!("in the story {:?}", entry.id)))
            .inspect(|_| progress_bar.inc(1))
            .collect();
        progress_bar.finish_and_clear();
        analyzed_entries
    }

    fn analyze_entry(&self, entry: &StoryEntry, cache: &FaceCache) -> Result<AnalyzedEntry> {
        let photo = read_file(&self.directory.join(&entry.image))?;
        let PhotoMetadata { caption, bylines, people, .. } = read_metadata(&photo);
        let caption = entry.caption.clone().or(caption);
        let mut mentions = self.analyzer.extract_mentions(caption.as_deref(), &entry.names, &bylines, &|_| false)?;
        if entry.names.is_empty() {
            merge_metadata_names(&mut mentions, &people);
        }
        let expected_count = count_pictured(&mentions);
        let cache_key = format!("{}-{expected_count}", hash_bytes(&photo));
        let faces = match cache.get(&cache_key) {
            Some(faces) => faces.clone(),
            None => self.analyzer.detect_faces(&photo, Limits::DEFAULT.photo_limits(), &[], expected_count)?.faces,
        };
        Ok(AnalyzedEntry { cache_key, faces, mentions })
    }
}

/// Numbers the stories and the faces from 1.
fn build_stories(entries: &[AnalyzedEntry]) -> Vec<RawStory> {
    let mut face_ids = (1..).map(FaceId);
    let stories = entries.iter().zip(1..).map(|(entry, key)| Story {
        key: StoryKey(key),
        mentions: entry.mentions.iter().map(StoryMention::new).collect(),
        faces: entry.faces.iter().zip(&mut face_ids).map(|(face, id)| StoryFace::new(id, face)).collect(),
    });
    stories.collect()
}

/// Returns the ground truth of each of `entries`, in their order.
fn read_ground_truths(path: &Path, entries: &[StoryEntry]) -> Result<Vec<GroundTruth>> {
    let truths: Vec<GroundTruth> = read_json_lines(path)?;
    let mut truths_by_id: HashMap<_, _> = truths.into_iter().map(|truth| (truth.id.clone(), truth)).collect();
    let take_truth = |entry: &StoryEntry| {
        truths_by_id.remove(&entry.id).with_context(|| format!("truth.jsonl has no line for the story {:?}", entry.id))
    };
    entries.iter().map(take_truth).collect()
}

fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = decode_text(&read_file(path)?);
    let values: Result<_, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    values.with_context(|| format!("{} is malformed", path.display()))
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn hash_bytes(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}
