use std::fs;
use std::path::PathBuf;

use openverdict_sources::{Corpus, Sources};

use crate::folder::{Folder, urls};

#[tokio::test]
async fn added_changed_and_removed_files_are_noticed() {
    let folder = Folder::with(&[("docs/a.txt", "bridge"), ("docs/b.txt", "Bridge")]);
    let before = folder.open(&["docs"]).unwrap();
    folder.write("docs/a.txt", "tunnels");
    folder.write("docs/c.txt", "bridge");
    fs::remove_file(folder.path("docs/b.txt")).unwrap();

    let after = folder.open(&["docs"]).unwrap();
    assert_eq!(urls(&after, "bridge").await, ["corpus://docs/c.txt"]);
    assert_eq!(urls(&after, "tunnel").await, ["corpus://docs/a.txt"]);
    assert_eq!(urls(&before, "bridge").await, ["corpus://docs/a.txt", "corpus://docs/b.txt"]);
}

#[test]
fn an_unchanged_corpus_keeps_its_index() {
    let folder = Folder::with(&[("docs/a.txt", "bridge")]);
    folder.open(&["docs"]).unwrap();
    // A rebuild would give the segments new random names.
    let first = index_files(&folder);
    folder.open(&["docs"]).unwrap();
    assert_eq!(index_files(&folder), first);
}

#[tokio::test]
async fn damage_to_any_file_of_the_index_is_mended() {
    let folder = Folder::with(&[("docs/a.txt", "bridge")]);
    folder.open(&["docs"]).unwrap();
    for position in 0..index_files(&folder).len() {
        for damage in [Some("junk"), None] {
            let Some(file) = index_files(&folder).into_iter().nth(position) else { continue };
            damage.map_or_else(|| fs::remove_file(&file), |junk| fs::write(&file, junk)).unwrap();
            let corpus = folder.open(&["docs"]).unwrap();
            assert_eq!(urls(&corpus, "bridge").await, ["corpus://docs/a.txt"], "{file:?}");
        }
    }
}

#[tokio::test]
async fn corpora_opened_at_once_see_only_their_own_documents() {
    let folder = Folder::with(&[("one/docs/a.txt", "bridge"), ("two/docs/b.txt", "bridge")]);
    let corpora = std::thread::scope(|scope| {
        let folder = &folder;
        ["one/docs", "two/docs", "one/docs", "two/docs"]
            .map(|name| scope.spawn(move || folder.open(&[name]).unwrap()))
            .map(|thread| thread.join().unwrap())
    });
    for (corpus, name) in corpora.iter().zip(["a", "b", "a", "b"]) {
        assert_eq!(urls(corpus, "bridge").await, [format!("corpus://docs/{name}.txt")]);
    }
}

#[test]
fn an_index_inside_the_corpus_is_not_part_of_it() {
    let folder = Folder::with(&[("docs/a.txt", "bridge")]);
    let corpus = Corpus::new(&[folder.path("docs")], &folder.path("docs/index")).scan().unwrap();
    assert_eq!((corpus.documents(), corpus.warnings().len()), (1, 0));
}

#[tokio::test]
async fn results_depend_on_the_documents_and_not_on_what_was_indexed_before() {
    let files = [
        ("docs/a.txt", "A toll bridge."),
        ("docs/b.txt", "A ferry, and a bridge. A bridge."),
        ("docs/c.txt", "A toll."),
    ];
    let (fresh, used) = (Folder::with(&files), Folder::with(&files));
    (0..20).for_each(|n| used.write(&format!("docs/{n}.txt"), format!("Toll {n}.")));
    let _earlier = used.open(&["docs"]).unwrap();
    (0..20).for_each(|n| fs::remove_file(used.path(&format!("docs/{n}.txt"))).unwrap());
    let [fresh, used] = [&fresh, &used].map(|folder| folder.open(&["docs"]).unwrap());
    assert_eq!(fresh.root(), used.root());
    assert_eq!(
        fresh.search("toll ferry", 5).await.unwrap(),
        used.search("toll ferry", 5).await.unwrap()
    );
}

#[test]
fn no_copy_of_a_deleted_file_outlasts_the_snapshots_that_list_it() {
    let folder = Folder::with(&[("docs/a.txt", "bridge"), ("docs/b.txt", "The zebrafish memo")]);
    let is_stored = || {
        index_files(&folder)
            .iter()
            .any(|it| String::from_utf8_lossy(&fs::read(it).unwrap()).contains("zebrafish"))
    };
    let root = folder.open(&["docs"]).unwrap().root();
    fs::remove_file(folder.path("docs/b.txt")).unwrap();
    let now = folder.open(&["docs"]).unwrap();
    now.prune(&|needed| needed == root);
    assert!(is_stored());
    now.prune(&|_| false);
    assert!(!is_stored());
}

#[tokio::test]
async fn a_hit_has_its_documents_date_and_the_headings_above_it() {
    let page = "<meta property=article:published_time content=2021-03-04><h1>Works</h1><h2>Roads</h2>\
        <p>None.<h2>Rivers</h2><p>The toll rose.";
    let folder = Folder::with(&[("docs/a.html", page)]);
    let hit = folder.open(&["docs"]).unwrap().search("toll", 5).await.unwrap().remove(0);
    assert_eq!(hit.published_at.as_deref(), Some("2021-03-04"));
    assert_eq!(hit.headings, ["Works", "Rivers"]);
}

fn index_files(folder: &Folder) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder.path("index")).sort_by_file_name().into_iter();
    walk.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}
