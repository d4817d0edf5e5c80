//! What `--help` ends with. A test parses every line that starts with `openverdict`.

pub(crate) const OVERVIEW: &str = r#"Examples:
  openverdict check "The bridge opened in 1931." --corpus papers --out bridge.ovcase
  openverdict review article.docx --corpus papers --report article.html
  openverdict audit bridge.ovcase
  openverdict serve --corpus papers

Exit status: 0 a certificate or VERIFIED; 1 FAILED or another error; 2 bad usage or input; 3 no certificate or INCOMPLETE."#;

pub(crate) const CHECK: &str = r#"Examples:
  # Search the web
  openverdict check "The Eiffel Tower opened in 1889."
  # Search your own documents, and choose where the case file goes
  openverdict check "The bridge opened in 1931." --corpus papers --out bridge.ovcase
  # Decide on one document, for a script
  openverdict check "The lease ends in May." --corpus lease.pdf --json"#;

pub(crate) const REVIEW: &str = "Examples:
  # Check an article against a folder, for an editor
  openverdict review article.docx --corpus sources --report article.html

  # See which claims it would check
  openverdict review article.docx --dry-run

  # Stop a pipeline if a model's answer has a false claim
  openverdict review - --corpus context.md --fail-on no --json

Run it again to carry on after an interruption, or to check only what an edit changed.";

pub(crate) const SUBMIT: &str = r#"Examples:
  openverdict submit "The bridge opened in 1931." --server http://localhost:8420"#;

pub(crate) const WATCH: &str = "Examples:
  openverdict watch 0x3fa9 --server http://localhost:8420 --for 10m";

pub(crate) const AUDIT: &str = "Examples:
  # A case of your own, with every check
  openverdict audit bridge.ovcase --verbose
  # Someone else's, given what `openverdict key` printed for them
  openverdict audit bridge.ovcase --trust KEY
  # A whole log, which must only have grown since that case
  openverdict audit --ledger ledger.ovlog --trust KEY --since bridge.ovcase";

pub(crate) const EVIDENCE: &str = "Examples:
  openverdict evidence minutes.pdf
  openverdict evidence https://example.org/ --json";

pub(crate) const EVAL: &str = r#"Each line is like {"claim": "The bridge opened in 1931.", "label": "YES"}.

Examples:
  # Try a few, and then the rest; the first twenty are not tried again
  openverdict eval claims.jsonl --corpus papers --limit 20
  openverdict eval claims.jsonl --corpus papers --report local.html
  # Measure another jury, from the start
  openverdict eval claims.jsonl --corpus papers --config hosted.toml --fresh --json"#;

pub(crate) const TRACE: &str = "Examples:
  openverdict trace bridge.ovcase --juror 2
  openverdict trace 0x3fa9 --debate";

pub(crate) const PROPOSE: &str = r#"Examples:
  # Open a claim, and post a bond on it
  openverdict propose "The bridge opened in 1931." --outcome yes --bond 0.1 --window 2h
  # Answer one that `ask` opened
  openverdict propose --on 0x3fa9 --outcome no --as rival"#;

pub(crate) const CHALLENGE: &str = r#"Examples:
  openverdict challenge 0x3fa9 --reason "The council's minutes say 1932." --as rival"#;

pub(crate) const SERVE: &str = "Examples:
  # On 127.0.0.1:8420, with jurors who search your documents
  openverdict serve --corpus papers
  # On every interface, leaving the claims to workers
  openverdict serve --listen 0.0.0.0:8420 --no-work";

pub(crate) const COMPLETIONS: &str = "Examples:
  openverdict completions bash > ~/.local/share/bash-completion/completions/openverdict
  openverdict completions fish > ~/.config/fish/completions/openverdict.fish
  # With ~/.zfunc in your fpath
  openverdict completions zsh > ~/.zfunc/_openverdict";

pub(crate) const VERIFIER: &str = "Examples:
  openverdict verifier --out verifier.html";
