//! The three built-in models, on every instruction set that this CPU supports.

use std::{fs, os::unix::fs::symlink};

use cutline_inference::{
    BuiltinModel, Engine, Input, MAX_TOKEN_COUNT, Model,
    manifest::{NER_GRAPH, NER_WEIGHTS},
};
use cutline_test_support::photos::{concat_horizontally, get_models_directory, load_ana, load_bo};
use image::{RgbImage, imageops};
use itertools::Itertools;
use ndarray::Array4;

use crate::comparison::{collect_outputs, compare_engines, compute_relative_error, to_input};

/// The token ids of "Ana Voss greets Bo Lind in Oslo."
const SENTENCE_TOKENS: [u32; 11] = [9954, 159, 13159, 18884, 1116, 9326, 12221, 1181, 1107, 9773, 119];
const CLS_TOKEN: u32 = 101;
const SEP_TOKEN: u32 = 102;

fn load_model(model: BuiltinModel, engine: Engine) -> Model {
    Model::load_with_engine(model, &get_models_directory(), engine).unwrap()
}

fn resize_to_input(image: &RgbImage, width: u32, height: u32) -> Input<'static> {
    let image = imageops::resize(image, width, height, imageops::Triangle);
    let shape = (1, 3, height as usize, width as usize);
    to_input(&Array4::from_shape_fn(shape, |(_, channel, y, x)| f32::from(image[(x as u32, y as u32)][channel])))
}

/// Repeats the sentence between the two special tokens, to a total of `token_count` tokens.
fn build_tokens(token_count: usize) -> Vec<u32> {
    [CLS_TOKEN]
        .into_iter()
        .chain(SENTENCE_TOKENS.into_iter().cycle().take(token_count - 2))
        .chain([SEP_TOKEN])
        .collect()
}

/// A pattern that stops matching leaves results correct but several times slower, so no other test would fail.
#[test]
fn builtin_models_are_fully_fused() {
    for model in BuiltinModel::ALL {
        let (expected_kernels, expected_unfused): (&[&str], &[&str]) = match model {
            BuiltinModel::FaceDetector => (&["ConvChain", "UpsampleAdd"], &["Reshape", "Sigmoid", "Transpose"]),
            BuiltinModel::FaceEmbedder => (
                &["ConvChain", "Linear"],
                &["BatchNormalization", "Constant", "Dropout", "Flatten", "Mul", "Sub", "Transpose"],
            ),
            BuiltinModel::NameTagger => (&["Attention", "LayerNorm", "Linear"], &["Add", "Gather"]),
        };
        let counts = Model::load(model, &get_models_directory()).unwrap().operator_counts().clone();
        assert_eq!(counts.fused.keys().collect_vec(), expected_kernels, "{model:?}: {counts:?}");
        assert_eq!(counts.unfused.keys().collect_vec(), expected_unfused, "{model:?}: {counts:?}");
    }
}

#[test]
fn batch_results_equal_individual_results() {
    let model = load_model(BuiltinModel::FaceDetector, Engine::default());
    let batch = [resize_to_input(&load_ana(0), 64, 96), resize_to_input(&load_bo(0), 128, 32)];
    let individual_outputs = batch.iter().flat_map(|input| model.run(input.clone()).unwrap()).collect_vec();
    for (batched, individual) in collect_outputs(&model, batch).iter().zip_eq(&individual_outputs) {
        assert_eq!(batched.view(), individual.view().unwrap());
    }
}

#[test]
fn embedder_matches_the_reference() {
    let faces =
        [load_ana(0), load_ana(1), load_bo(0)].map(|photo| imageops::crop_imm(&photo, 38, 65, 180, 180).to_image());
    let compute_embeddings = |engine| {
        let model = load_model(BuiltinModel::FaceEmbedder, engine);
        collect_outputs(&model, faces.iter().map(|face| resize_to_input(face, 112, 112)))
    };
    compare_engines(compute_embeddings, |instruction_set, reference, fused| {
        // A relative error of 0.045 corresponds to a cosine similarity of 0.999.
        let tolerance = if instruction_set.is_quantized() { 0.045 } else { 1e-4 };
        let error = compute_relative_error(reference, fused);
        assert!(error < tolerance, "{instruction_set:?}: {error}");
    });
}

#[test]
fn detector_matches_the_reference_at_any_size() {
    let photo = concat_horizontally(&[load_ana(0), load_bo(0)]);
    let compute_outputs = |engine| {
        let sizes = [(32, 32), (32, 416), (224, 96), (672, 352)];
        let batch = sizes.map(|(width, height)| resize_to_input(&photo, width, height));
        collect_outputs(&load_model(BuiltinModel::FaceDetector, engine), batch)
    };
    compare_engines(compute_outputs, |instruction_set, reference, fused| {
        assert_eq!(reference.shape(), fused.shape());
        let tolerance = if instruction_set.is_quantized() { 0.01 } else { 1e-3 };
        let max_error = (reference - fused).abs().into_iter().max_by(f32::total_cmp).unwrap();
        assert!(max_error < tolerance, "{instruction_set:?}: {max_error}");
    });
}

#[test]
fn detector_rejects_a_width_that_is_not_a_multiple_of_32() {
    let model = load_model(BuiltinModel::FaceDetector, Engine::default());
    let error = model.run(resize_to_input(&load_ana(0), 48, 64)).unwrap_err();
    assert!(format!("{error:#}").contains("is not twice the height and width"), "{error:#}");
}

#[test]
fn tagger_matches_the_reference_at_any_length() {
    let sequences = [2, 13, 16, 35, MAX_TOKEN_COUNT / 3].map(build_tokens);
    let compute_logits = |engine| {
        let model = load_model(BuiltinModel::NameTagger, engine);
        collect_outputs(&model, sequences.iter().map(|tokens| Input::Tokens(tokens)))
    };
    compare_engines(compute_logits, |instruction_set, reference, fused| {
        let tolerance = if instruction_set.is_quantized() { 0.04 } else { 1e-4 };
        let error = compute_relative_error(reference, fused);
        assert!(error < tolerance, "{instruction_set:?}, {:?}: {error}", reference.shape());
    });
}

#[test]
fn corrupt_tagger_graph_is_rebuilt_and_matches_onnx_runtime() {
    let models_dir = tempfile::tempdir().unwrap();
    symlink(get_models_directory().join(NER_WEIGHTS.name), models_dir.path().join(NER_WEIGHTS.name)).unwrap();
    fs::write(models_dir.path().join(NER_GRAPH.name), "truncated").unwrap();
    let model = Model::load_with_engine(BuiltinModel::NameTagger, models_dir.path(), Engine::Reference).unwrap();
    NER_GRAPH.read_verified(models_dir.path()).expect("the rebuilt graph must have the checksum in the manifest");

    // Computed by ONNX Runtime 1.32, from a graph that was built in Python.
    let expected_rows = [
        (0, [4.9, 0.669, -0.889, -0.962, -1.49, -0.863, -0.715, -0.148, -1.664]),
        (1, [-0.229, 8.273, -0.411, -0.107, -2.4, -0.889, -1.782, -0.923, -1.958]),
        (7, [0.131, 0.12, 8.085, -2.693, 0.736, -0.811, -0.26, -1.619, -0.686]),
        (10, [-0.035, -0.352, 0.34, -0.885, -1.235, 6.571, 0.244, -1.458, -2.867]),
        (12, [4.659, 1.768, -0.081, -1.993, -2.628, 0.334, -0.56, -0.442, -0.915]),
    ];
    let logits = model.run(Input::Tokens(&build_tokens(13))).unwrap().remove(0);
    assert_eq!(logits.shape(), [13, 9]);
    let rows = logits.as_slice().unwrap().as_chunks::<9>().0;
    for (token_index, expected_row) in expected_rows {
        let row = rows[token_index];
        let is_close = row.iter().zip(expected_row).all(|(actual, expected)| (actual - expected).abs() < 0.002);
        assert!(is_close, "token {token_index}: {row:?}");
    }
}
