use openverdict_protocol::{text::Texts, web};

fn found(page: &str, quote: &str) -> bool {
    let mut texts = Texts::default();
    let hash = texts.insert(page.into());
    texts.get(hash).unwrap().has_quote(quote)
}

#[test]
fn presentation_does_not_hide_a_quote() {
    for (page, quote) in [
        ("„It’s 5\u{A0}km“", "\"It's 5 km\""),
        ("a signi\u{FB01}cant rise", "significant"),
        ("The  Bridge\nopened – at last…", "the bridge opened - at last..."),
        ("cafe\u{301} co\u{AD}operative", "café cooperative"),
        ("It fell -5% and rose 5%.", "5%"),
        ("COVID-19 cases", "19 cases"),
        ("東京は日本の首都です", "日本の首都"),
    ] {
        assert!(found(page, quote), "{quote:?} in {page:?}");
    }
}

#[test]
fn a_quote_is_located_as_its_page_spells_it() {
    for (before, spelled, after, quote) in [
        ("", "„It’s 5\u{A0}km“", "", "\"it's 5 km\""),
        ("İİ… \n\n \nIt was unsafe, not ", "SAFE", " \nat all", "safe"),
        ("Title\n", "The  Bridge\n\nopened…", "\nlate", "the bridge opened..."),
        ("a (", "co\u{AD}operative cafe\u{301}", ") here", "cooperative café"),
        ("東京は", "日本の首都", "です", "日本の首都"),
    ] {
        let mut texts = Texts::default();
        let hash = texts.insert([before, spelled, after].concat());
        let page = texts.get(hash).unwrap();
        assert_eq!(page.locate(quote), Some(before.len()..before.len() + spelled.len()), "{quote}");
        assert_eq!(page.locate("absent"), None);
    }
}

#[test]
fn a_quote_that_changes_the_meaning_is_not_found() {
    for (page, quote) in [
        ("-5%", "5%"),
        ("a change of \u{2212}5%", "5%"),
        ("10²", "102"),
        ("about 10² metres", "about 10"),
        ("α-synuclein", "alpha-synuclein"),
        ("It cost 1,500 pounds", "500 pounds"),
        ("It rose 2.5 points", "It rose 2"),
        ("The plan is unsafe", "safe"),
        ("It opened in May. It was late. It cost more.", "It opened in May. It cost more."),
        ("anything", " "),
    ] {
        assert!(!found(page, quote), "{quote:?} in {page:?}");
    }
}

#[test]
fn urls_of_one_page_share_a_normal_form() {
    let normal = |url| web::normal_url(url).unwrap();
    assert_eq!(normal("HTTPS://Example.com:443/a/b/?q=1#top"), "https://example.com/a/b?q=1");
    assert_eq!(normal("https://example.com"), normal("https://example.com/"));
    assert_eq!(web::normal_url("no scheme"), None);
}

#[test]
fn a_site_is_a_registrable_domain_or_a_corpus_entry() {
    for (url, site) in [
        ("https://www.news.example.co.uk./a", "example.co.uk"),
        ("https://one.github.io/x", "one.github.io"),
        ("http://192.0.2.7/", "192.0.2.7"),
        ("corpus://papers/gazette/1931/may.html", "papers/gazette"),
    ] {
        assert_eq!(web::site(url).as_deref(), Some(site));
    }
}

#[test]
fn the_recorded_suffix_list_is_the_pinned_one() {
    let version = openverdict_protocol::versions::Behaviour::CURRENT
        .suffix_list
        .as_str()
        .strip_prefix("psl-")
        .unwrap();
    assert!(include_str!("../../../../Cargo.toml").contains(&format!("psl = \"={version}\"")));
}
