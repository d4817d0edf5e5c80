use super::assert_reads;
use crate::page_text;

const ARTICLE: &str = "<h1>Dam</h1><p>The railings were painted this week.</p>";
const TEXT: &str = "Dam ¶ The railings were painted this week.";

#[test]
fn readers_comments_are_left_out() {
    let comments = [
        "<section id=comments><h2>Comments</h2><p>troutfan<p>It has a crack.</section>",
        "<ol class=commentList><li>It has a crack.</ol>",
        "<div id=disqus_thread>It has a crack.</div>",
        "<div itemtype=https://schema.org/Comment>It has a crack.</div>",
        "<h2>3 thoughts on “Dam”</h2><p>It has a crack.",
        "<div class=js_replies><p>It has a crack.</p><a href=x>Reply</a></div>",
    ];
    for comment in comments {
        assert_reads(&[(&format!("{ARTICLE}{comment}"), TEXT)]);
    }
}

#[test]
fn what_surrounds_every_page_is_left_out() {
    let surroundings = [
        "<nav>Home</nav>",
        "<ul><li><a href=a>News</a><li><a href=b>Sport</a></ul>",
        "<div class=main-menu><a href=a>News</a> <a href=b>Sport</a></div>",
        "<div id=p-lang><a href=de>Deutsch</a></div>",
        "<a href=#main>Skip to the story</a>",
        "<div class=share>Share: <a href=a>Email</a></div>",
        "<div class=cookie-banner>We use cookies.<button>Accept</button></div>",
        "<div role=dialog>Wir verwenden Cookies.<button>OK</button></div>",
    ];
    for surrounding in surroundings {
        assert_reads(&[(&format!("{surrounding}{ARTICLE}"), TEXT)]);
    }
}

#[test]
fn an_article_is_not_taken_for_clutter() {
    let pages = [
        "<div class=comment><h1>Opinion</h1><p>Kept.</div>",
        "<h1>Dam</h1><p>Lead.<div class='post has-comments'><p>Kept.</div>",
        "<h1>Syntax</h1><p>Lead.<section id=comments><h2>Comments</h2><p>Kept.<pre># a</pre></section>",
        "<h1>Cafe</h1><div class=menu><p>Soup is 4 crowns. Kept.</div>",
        "<article><h1>Policy</h1><div id=cookies><h2>Cookies</h2>We use cookies. Kept.</div></article>",
        "<h1>Reading</h1><ul><li><a href=a>Kept.</a></ul>",
        "<h1>Log</h1><p>Lead.<table><tr><th>Lock<th>Comments<tr><td>Ashby<td class=comments>Kept.",
        "<h1>Letters</h1><p>Lead.<div class=reply><p>The minister answered. Kept.</div>",
    ];
    for page in pages {
        assert!(page_text(page).contains("Kept."), "{page}");
    }
}
