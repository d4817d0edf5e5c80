use std::fs::File;

use openverdict_inference::{Context, Cpu, Decoder, Precision};
use tempfile::TempDir;

use crate::digest;
use crate::tiny::{Checkpoint, text};

/// If a change moves these bits, recorded scores no longer reproduce: it needs a new version.
#[test]
fn every_instruction_set_gives_the_same_bits() {
    for cpu in Cpu::all() {
        let (_folder, decoder) = decoder(cpu);
        let prompt = decoder.tokens(&text(300)).unwrap();
        let logits =
            [1, 7, 300].map(|end| logits(&decoder, &mut Context::default(), &prompt[..end]));
        assert_eq!(digest(&logits.concat()), 995_915_030, "{cpu:?}");
    }
}

#[test]
fn what_was_read_before_changes_no_bit() {
    let (_folder, decoder) = decoder(Cpu::fastest());
    let (prompt, mut context) = (decoder.tokens(&text(300)).unwrap(), Context::default());
    let other = [&prompt[..33], &prompt[100..290]].concat();
    for prompt in
        [&prompt[..5], &prompt[..6], &prompt[..40], &other, &prompt, &prompt, &prompt[..17]]
    {
        let fresh = logits(&decoder, &mut Context::default(), prompt);
        assert_eq!(logits(&decoder, &mut context, prompt), fresh, "{} tokens", prompt.len());
    }
}

#[test]
fn the_likeliest_token_has_about_the_highest_logit() {
    let (_folder, decoder) = decoder(Cpu::fastest());
    let prediction = decoder.read(&mut Context::default(), &[5, 9, 11]).unwrap();
    let logits = prediction.logits(&Vec::from_iter(0..64)).unwrap();
    let chosen = logits[prediction.likeliest() as usize];
    assert!(logits.iter().all(|logit| *logit < chosen + 0.1), "{chosen} among {logits:?}");
}

#[test]
fn a_marker_in_a_text_stays_text() {
    let (_folder, decoder) = decoder(Cpu::fastest());
    let marker = decoder.marker("<end>").unwrap();
    assert!(!decoder.tokens("w5 <end> w6").unwrap().contains(&marker));
}

#[test]
fn rounded_weights_that_were_cut_short_are_refused() {
    let (folder, files) = Checkpoint::decoder().write();
    let path = folder.path().join("rounded");
    std::fs::write(&path, [0; 64]).unwrap();
    let refusal = Decoder::load(&files, &path, Cpu::fastest()).err().unwrap().to_string();
    assert!(refusal.contains("another size"), "{refusal}");
}

fn decoder(cpu: Cpu) -> (TempDir, Decoder) {
    let ((folder, files), cpu) = (Checkpoint::decoder().write(), cpu.with(Precision::Reduced));
    let path = folder.path().join("rounded");
    Decoder::round_weights(&files, cpu, &mut File::create(&path).unwrap()).unwrap();
    (folder, Decoder::load(&files, &path, cpu).unwrap())
}

fn logits(decoder: &Decoder, context: &mut Context, prompt: &[u32]) -> Vec<f32> {
    decoder.read(context, prompt).unwrap().logits(&[4, 5, 6, 7]).unwrap()
}
