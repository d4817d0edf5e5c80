use openverdict_sources::{Error, Sources};

use crate::folder::{Folder, urls};

#[tokio::test]
async fn a_file_opens_under_a_url_that_hides_its_path() {
    let folder = Folder::with(&[
        ("My Docs/news/50% #1?.HTML", "<title>News</title><p>The bridge opened."),
        ("My Docs/news/b.md", "Ferry"),
        ("My Docs/c.txt", "Tunnel"),
        ("My Docs/.git/d.txt", "bridge"),
    ]);
    let corpus = folder.open(&["My Docs"]).unwrap();
    assert_eq!((corpus.documents(), corpus.sites(5), corpus.warnings().len()), (3, 2, 0));
    let url = "corpus://my-docs/news/50%25%20%231%3F.HTML";
    assert_eq!(urls(&corpus, "bridge").await, [url]);

    let page = corpus.open(url).await.unwrap();
    assert_eq!((page.final_url.as_str(), page.document.title.as_deref()), (url, Some("News")));
    let replayed =
        openverdict_extract::replay(page.document.extractor, &page.raw, &page.media_type);
    assert_eq!(replayed.unwrap().text, page.document.text);
}

#[tokio::test]
async fn only_documents_of_the_corpus_open_and_errors_name_no_path() {
    let folder = Folder::with(&[("docs/a.txt", "bridge"), ("secret.txt", "key")]);
    let corpus = folder.open(&["docs"]).unwrap();
    for url in ["corpus://docs/../secret.txt", "corpus://docs/..%2Fsecret.txt", "nonsense"] {
        assert!(matches!(corpus.open(url).await, Err(Error::NotInCorpus)), "{url}");
    }
    std::fs::remove_dir_all(folder.path("docs")).unwrap();
    assert_eq!(corpus.open("corpus://docs/a.txt").await.unwrap().raw, b"bridge");
    std::fs::remove_dir_all(folder.path("index")).unwrap();
    let message = corpus.open("corpus://docs/a.txt").await.unwrap_err().to_string();
    assert!(!message.contains('/'), "{message}");
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_out_of_the_corpus_is_skipped_by_name() {
    let folder = Folder::with(&[("docs/a.txt", "bridge"), ("private/key.txt", "key")]);
    for (target, link) in
        [("private/key.txt", "docs/b.txt"), ("private", "docs/c"), ("docs/a.txt", "docs/d.txt")]
    {
        std::os::unix::fs::symlink(folder.path(target), folder.path(link)).unwrap();
    }
    let corpus = folder.open(&["docs"]).unwrap();
    assert_eq!(corpus.documents(), 1);
    let unread = corpus.unread().filter(|it| it.reason.contains("outside the corpus"));
    assert_eq!(Vec::from_iter(unread.map(|it| it.url)), ["corpus://docs/b.txt", "corpus://docs/c"]);
}

#[tokio::test]
async fn several_paths_keep_apart_and_count_each_file_once() {
    let folder = Folder::with(&[
        ("a/docs/x.txt", "bridge"),
        ("b/docs/x.txt", "Bridge"),
        ("report.txt", "BRIDGE"),
    ]);
    let corpus =
        folder.open(&["report.txt", "b/docs", "a/docs", "a/docs/x.txt", "b/docs"]).unwrap();
    let expected = ["corpus://docs-2/x.txt", "corpus://docs/x.txt", "corpus://report/report.txt"];
    assert_eq!(urls(&corpus, "bridge").await, expected);
    assert_eq!(corpus.sites(5), 3);
}

#[test]
fn an_unreadable_file_is_a_warning_on_every_run() {
    let folder = Folder::with(&[
        ("docs/a.txt", "bridge"),
        ("docs/broken.pdf", "%PDF-1.4"),
        ("docs/empty.md", ""),
        ("docs/photo.png", "x"),
    ]);
    for _ in 0..2 {
        let corpus = folder.open(&["docs"]).unwrap();
        assert_eq!((corpus.documents(), corpus.warnings().len()), (1, 3));
        for (warning, name) in corpus.warnings().iter().zip(["broken.pdf", "empty.md", "photo.png"])
        {
            assert!(warning.contains(name), "{warning}");
        }
    }
}

#[test]
fn a_missing_or_empty_path_is_an_error_even_beside_a_good_one() {
    let folder =
        Folder::with(&[("docs/a.txt", "bridge"), ("art/b.png", "x"), ("none.jsonl", "\n")]);
    assert!(matches!(folder.open(&["docs", "typo"]), Err(Error::MissingCorpus { .. })));
    assert!(matches!(folder.open(&["none.jsonl"]), Err(Error::EmptyCorpus { .. })));
    let message = folder.open(&["docs", "art"]).unwrap_err().to_string();
    assert!(message.contains("no readable document") && message.contains("b.png"), "{message}");
}

#[tokio::test]
async fn json_lines_of_one_url_merge_however_the_file_was_saved() {
    let lines = "\u{feff}{\"url\":\"https://A.example/x/\",\"text\":\"One  café.\"}\r\n\r\n\
        {\"url\":\"https://a.example/x#part\",\"text\":\"Two.\",\"title\":\"X\",\"more\":1}\r\n\
        {\"url\":\"https://b.example/\",\"text\":\" \"}\r\n";
    let folder = Folder::with(&[("narrow.JSONL", lines)]);
    folder.write("wide.jsonl", lines.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["narrow.JSONL", "wide.jsonl"] {
        let corpus = folder.open(&[name]).unwrap();
        assert_eq!(corpus.documents(), 1);
        assert!(corpus.warnings()[0].ends_with("line 4: no text"));
        let page = corpus.open("https://a.example/x").await.unwrap();
        assert_eq!(page.raw, "One  café.\n\nTwo.".as_bytes());
        assert_eq!(
            (page.document.title.as_deref(), page.document.text.as_str()),
            (Some("X"), "One café.\n\nTwo.")
        );
    }
}

#[test]
fn a_broken_line_is_named() {
    let good = r#"{"url":"https://a.example/","text":"bridge"}"#;
    for (line, cause) in [
        (r#"{"url":"https://a.example/""#, "EOF"),
        (r#"{"url":"https://a.example/"}"#, "missing field `text`"),
        (r#"{"url":"page 7","text":"x"}"#, "not an http or https URL"),
    ] {
        let folder = Folder::with(&[("pages.jsonl", &format!("{good}\n\n{line}\n"))]);
        let message = folder.open(&["pages.jsonl"]).unwrap_err().to_string();
        assert!(message.contains("pages.jsonl, line 3") && message.contains(cause), "{message}");
    }
}
