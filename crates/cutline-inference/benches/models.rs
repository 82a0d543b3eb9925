//! Measures the single-thread latency of each model: `cargo bench -p cutline-inference`.
//!
//! With `-- --all`, it also measures the other supported instruction sets and the reference engine.

use std::{env, hint::black_box, path::PathBuf, time::Instant};

use anyhow::Result;
use cutline_inference::{BuiltinModel, Engine, Input, InstructionSet, Model, Tensor, default_models_dir};

const RUN_COUNT: usize = 50;

fn main() -> Result<()> {
    let models_dir = env::var_os("CUTLINE_MODELS_DIR").map_or_else(default_models_dir, PathBuf::from);
    let engines = if env::args().any(|argument| argument == "--all") {
        [Engine::Reference].into_iter().chain(InstructionSet::detect_all().map(Engine::Fused)).collect()
    } else {
        vec![Engine::default()]
    };
    for engine in engines {
        let start = Instant::now();
        let embedder = Model::load_with_engine(BuiltinModel::FaceEmbedder, &models_dir, engine)?;
        let detector = Model::load_with_engine(BuiltinModel::FaceDetector, &models_dir, engine)?;
        let tagger = Model::load_with_engine(BuiltinModel::NameTagger, &models_dir, engine)?;
        println!("{engine:?}, loaded in {:.2?}", start.elapsed());

        // The latency does not depend on the input values.
        let tokens: Vec<u32> = (1000..1064).collect();
        report_latency("SFace, one face", &embedder, &generate_random_image(112, 112)?)?;
        report_latency("YuNet, 1024 × 704", &detector, &generate_random_image(1024, 704)?)?;
        report_latency("YuNet, 640 × 640", &detector, &generate_random_image(640, 640)?)?;
        report_latency("DistilBERT, 64 tokens", &tagger, &Input::Tokens(&tokens))?;
    }
    Ok(())
}

fn generate_random_image(width: usize, height: usize) -> Result<Input<'static>> {
    let values: Vec<f32> = (0..3 * height * width).map(|_| fastrand::u8(..).into()).collect();
    Tensor::from_slice(&[1, 3, height, width], &values).map(Input::Image)
}

fn report_latency(label: &str, model: &Model, input: &Input) -> Result<()> {
    let mut durations = Vec::new();
    for _ in 0..RUN_COUNT {
        let start = Instant::now();
        black_box(model.run(input.clone())?);
        durations.push(start.elapsed());
    }
    durations.sort();
    println!("  {label:<22} minimum {:>8.2?}  median {:>8.2?}", durations[0], durations[RUN_COUNT / 2]);
    Ok(())
}
