mod decoder;
mod malformed;
mod tiny;

use openverdict_inference::{Answerer, Classifier, Cpu, Error, Precision};
use tiny::{Checkpoint, text};

const ARCHITECTURES: [&str; 4] = ["bert", "roberta", "deberta-v2", "t5"];

/// Words in a text: none, a few, beyond the distances that have a bucket each, and too many.
const LENGTHS: [usize; 4] = [0, 9, 170, 600];

/// For each architecture and length, from Hugging Face Transformers in 32-bit floats.
const REFERENCE: [[[f32; 3]; 4]; 4] = [
    [
        [-0.709, 0.337, -0.149],
        [-0.497, 0.434, -0.505],
        [-0.28, 0.455, -0.46],
        [-0.38, 0.444, -0.427],
    ],
    [
        [-0.719, 0.279, 0.49],
        [-0.666, 0.505, 0.011],
        [-0.377, 0.569, -0.046],
        [-0.37, 0.559, -0.068],
    ],
    [
        [0.227, -0.095, -0.126],
        [0.148, -0.181, -0.244],
        [0.286, -0.361, -0.251],
        [0.075, -0.298, -0.21],
    ],
    [
        [-0.044, -0.409, 0.281],
        [0.437, -1.003, 0.235],
        [0.672, -0.571, 0.364],
        [0.174, -0.017, 0.125],
    ],
];

/// Each version of the arithmetic, and a digest of each architecture's logits under it.
const DIGESTS: [(i32, [u32; 4]); 2] = [
    (1, [931_446_090, 1_311_268_964, 2_681_661_929, 2_119_781_740]),
    (2, [1_255_426_686, 3_774_627_373, 2_269_814_285, 3_694_601_358]),
];

#[test]
fn logits_are_close_to_those_of_transformers() {
    for (architecture, reference) in ARCHITECTURES.into_iter().zip(REFERENCE) {
        for (precision, error) in [(Precision::Full, 0.05), (Precision::Reduced, 0.15)] {
            let found = logits(architecture, Cpu::fastest().with(precision), &LENGTHS);
            let reference = reference.as_flattened();
            assert_eq!(found.len(), reference.len());
            let close = found.iter().zip(reference).all(|(a, b)| (a - b).abs() < error);
            assert!(close, "{architecture}: {found:?}");
        }
    }
}

/// If a change moves these bits, recorded scores no longer reproduce: it needs a new version.
#[test]
fn every_instruction_set_gives_the_bits_of_each_version() {
    // The short texts end in every size of tile.
    let lengths = [0, 1, 2, 3, 4, 5, 6, 7, 30, 170];
    for cpu in Cpu::all() {
        let digests = [Precision::Full, Precision::Reduced].map(|precision| {
            let of = |architecture| digest(&logits(architecture, cpu.with(precision), &lengths));
            (precision.version(), ARCHITECTURES.map(of))
        });
        assert_eq!(digests, DIGESTS, "{cpu:?}");
    }
}

#[test]
fn a_label_is_found_in_either_case() {
    let (_folder, files) = Checkpoint::classifier("roberta").write();
    let classifier = Classifier::load(&files, Cpu::fastest()).unwrap();
    let labels = ["yes", "NO", "never"].map(|name| classifier.label(name));
    assert_eq!(labels, [Some(2), Some(0), None]);
}

#[test]
fn a_checkpoint_that_cannot_be_run_is_refused_with_the_cause() {
    let refusal = |spoil: fn(&mut Checkpoint)| {
        let mut checkpoint = Checkpoint::classifier("deberta-v2");
        spoil(&mut checkpoint);
        let (_folder, files) = checkpoint.write();
        Classifier::load(&files, Cpu::fastest()).err().unwrap().to_string()
    };
    for (refusal, cause) in [
        (refusal(|it| it.config["model_type"] = "albert".into()), "`albert`"),
        (refusal(|it| it.config["hidden_act"] = "relu".into()), "the activation relu"),
        (refusal(|it| it.config["num_attention_heads"] = 1.into()), "32 or 64 channels"),
        (refusal(|it| it.config["conv_kernel_size"] = 3.into()), "before version 3"),
        (refusal(|it| it.config["num_hidden_layers"] = 3.into()), "encoder.layer.2."),
        (refusal(|it| it.header["classifier.bias"]["dtype"] = "BF16".into()), "classifier.bias"),
        (refusal(|it| it.header["pooler.dense.weight"]["shape"][0] = 100.into()), "pooler.dense"),
    ] {
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn weights_that_vanish_after_loading_give_an_error_and_no_score() {
    let (_folder, files) = Checkpoint::classifier("bert").write();
    let classifier = Classifier::load(&files, Cpu::fastest()).unwrap();
    std::fs::write(&files.weights[0], "").unwrap();
    assert!(matches!(classifier.logits("w5", "w6"), Err(Error::Read(_))));
}

fn logits(architecture: &str, cpu: Cpu, lengths: &[usize]) -> Vec<f32> {
    let texts = lengths.iter().map(|&length| text(length));
    if architecture == "t5" {
        let (_folder, files) = Checkpoint::t5().write();
        let answerer = Answerer::load(&files, &["w7", "w8 w7", "w9"], cpu).unwrap();
        texts.flat_map(|text| answerer.logits(&text).unwrap()).collect()
    } else {
        let (_folder, files) = Checkpoint::classifier(architecture).write();
        let classifier = Classifier::load(&files, cpu).unwrap();
        texts.flat_map(|text| classifier.logits(&text, "w4 w5").unwrap()).collect()
    }
}

fn digest(logits: &[f32]) -> u32 {
    logits.iter().fold(0, |digest, logit| digest.wrapping_mul(31).wrapping_add(logit.to_bits()))
}
