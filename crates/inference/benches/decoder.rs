//! How fast the language model reads and writes: `cargo bench --bench decoder -- FOLDER`.
//!
//! `FOLDER` is SmolLM3's snapshot in the Hugging Face cache, once a jury has used it. The lengths
//! are those of `llama-bench -p 256 -n 32`.

use std::path::PathBuf;
use std::time::Instant;

use openverdict_inference::{Context, Cpu, Decoder, Error, Files, Precision};

const READ: usize = 256;
const WRITTEN: usize = 32;
const RUNS: u32 = 3;

fn main() -> Result<(), Error> {
    let Some(folder) = std::env::args().skip(1).find(|it| !it.starts_with("--")).map(PathBuf::from)
    else {
        return Err(Error::Unsupported("a run without the model's folder".into()));
    };
    let files = Files {
        config: folder.join("config.json"),
        tokenizer: folder.join("tokenizer.json"),
        weights: [1, 2]
            .map(|it| folder.join(format!("model-0000{it}-of-00002.safetensors")))
            .into(),
    };
    let (cpu, started) = (Cpu::fastest().with(Precision::Reduced), Instant::now());
    let decoder = Decoder::load(&files, &folder.join("openverdict-rounded-2.bin"), cpu)?;
    println!(
        "{cpu:?}, {} threads; loaded in {:.2?}",
        rayon::current_num_threads(),
        started.elapsed()
    );

    let opening = decoder.tokens("The harbour museum opened in a former customs house, and")?;
    let prompt: Vec<_> = opening.iter().copied().cycle().take(READ).collect();
    // The first pass maps the weights.
    decoder.read(&mut Context::default(), &opening)?.likeliest();
    let started = Instant::now();
    for _ in 0..RUNS {
        decoder.read(&mut Context::default(), &prompt)?.likeliest();
    }
    println!(
        "reading: {:.1} tokens a second",
        READ as f64 / (started.elapsed() / RUNS).as_secs_f64()
    );

    let (mut context, mut text) = (Context::default(), opening);
    text.push(decoder.read(&mut context, &text)?.likeliest());
    let started = Instant::now();
    for _ in 0..WRITTEN {
        text.push(decoder.read(&mut context, &text)?.likeliest());
    }
    println!("writing: {:.1} tokens a second", WRITTEN as f64 / started.elapsed().as_secs_f64());
    println!("{:?}", decoder.text(&text)?);
    Ok(())
}
