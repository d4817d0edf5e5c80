use openverdict_sources::Sources;

use crate::folder::{Folder, urls};

#[tokio::test]
async fn words_close_together_outrank_words_far_apart() {
    let filler = "Nothing happened that day. ".repeat(10);
    let folder = Folder::with(&[
        ("docs/apart.txt", &format!("A bridge. {filler}A toll. {filler}A bridge. {filler}A toll.")),
        ("docs/close.txt", &format!("{filler}Dr. A. Non paid tolls on bridges. {filler}")),
    ]);
    let hits = folder.open(&["docs"]).unwrap().search("bridge toll", 5).await.unwrap();
    assert_eq!(hits.len(), 2);
    assert_eq!(
        (hits[0].title.as_str(), hits[0].url.as_str()),
        ("close.txt", "corpus://docs/close.txt")
    );
    assert_eq!(hits[0].snippet, "Dr. A. Non paid tolls on bridges.");
}

#[tokio::test]
async fn a_query_is_text_and_never_syntax() {
    let folder =
        Folder::with(&[("docs/a.txt", "The café bridge"), ("docs/b.txt", "日本の橋は長い。")]);
    let corpus = folder.open(&["docs"]).unwrap();
    for query in ["-bridge", "title:\"bridge AND (", "NOT bridges^", "CAFE"] {
        assert_eq!(urls(&corpus, query).await, ["corpus://docs/a.txt"], "{query}");
    }
    assert_eq!(urls(&corpus, "日本").await, ["corpus://docs/b.txt"]);
    for query in ["", "*", "the"] {
        assert!(urls(&corpus, query).await.is_empty(), "{query}");
    }
    assert_eq!(corpus.search("bridge", 0).await.unwrap(), []);
}

#[tokio::test]
async fn a_sites_third_hit_waits_for_the_other_sites() {
    let folder = Folder::with(&[
        ("docs/big/1.txt", "bridge toll"),
        ("docs/big/2.txt", "Bridge toll"),
        ("docs/big/3.txt", "bridge Toll"),
        ("docs/small.txt", "bridge"),
    ]);
    let found = urls(&folder.open(&["docs"]).unwrap(), "bridge toll").await;
    let expected = ["big/1", "big/2", "small", "big/3"].map(|it| format!("corpus://docs/{it}.txt"));
    assert_eq!(found, expected);
}

#[tokio::test]
async fn a_late_passage_is_linked_by_its_position_in_characters() {
    for separator in [" ", "\n\n"] {
        let filler = format!("Ça été très ennuyeux là-bas.{separator}").repeat(300);
        let folder = Folder::with(&[("docs/a.txt", &format!("{filler}The toll ended. {filler}"))]);
        let corpus = folder.open(&["docs"]).unwrap();
        let hit = corpus.search("toll", 1).await.unwrap().remove(0);
        let (url, start) = hit.url.split_once("#char=").unwrap();
        let text = corpus.open(url).await.unwrap().document.text;
        let slice: String = text.chars().skip(start.parse().unwrap()).take(800).collect();
        assert!(slice.starts_with("Ça été") && slice.contains("The toll ended."), "{slice}");
    }
}

#[tokio::test]
async fn a_long_page_is_entered_where_it_says_more_than_its_title() {
    let filler = "Nothing happened that day. ".repeat(200);
    let page = format!("# Edda Maria Orlin\n\n{filler}She was elected in spring. {filler}");
    let folder = Folder::with(&[("docs/a.md", &page)]);
    let corpus = folder.open(&["docs"]).unwrap();
    let hit = corpus.search("Edda Maria Orlin elected", 1).await.unwrap().remove(0);
    assert_eq!(hit.snippet, "She was elected in spring.");
    assert!(hit.url.contains("#char="), "{}", hit.url);
}

#[tokio::test]
async fn a_long_page_is_a_result_for_each_distant_passage_that_fits() {
    let filler = "Nothing happened that day. ".repeat(400);
    let page = format!("{filler}The bridge toll began. {filler}The bridge toll ended. {filler}");
    let folder = Folder::with(&[("docs/a.txt", &page)]);
    let hits = folder.open(&["docs"]).unwrap().search("bridge toll", 5).await.unwrap();
    let snippets: Vec<_> = hits.iter().map(|hit| hit.snippet.as_str()).collect();
    assert_eq!(snippets, ["The bridge toll began.", "The bridge toll ended."]);
    assert_ne!(hits[0].url, hits[1].url);
}

#[tokio::test]
async fn an_endless_sentence_gives_a_short_verbatim_snippet() {
    let text = format!("{}toll {}", "é ".repeat(400), "é".repeat(900));
    let folder = Folder::with(&[("docs/a.txt", &text)]);
    let snippet =
        folder.open(&["docs"]).unwrap().search("toll", 1).await.unwrap().remove(0).snippet;
    assert!(snippet.chars().count() <= 300 && snippet.contains("toll") && text.contains(&snippet));
}
