use openverdict::{CheckOptions, Court, Setup, Submission};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let court = Court::open(&Setup::from_env()?).await?;
    let claim = Submission::new("The Quillmere Bridge opened in 1931.", None, None, &[])?;
    let summary = court.check(&claim, &CheckOptions::corpus(["examples/quillmere-bridge"])).await?;
    println!("{:?}, verified in {:?}", summary.result, summary.case_file);
    Ok(())
}
