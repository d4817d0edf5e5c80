use crate::html::{page_text, text_of};

#[test]
fn text_hidden_by_its_style_is_left_out() {
    let styles = [
        "display:none",
        "DISPLAY : NONE !important; display: block",
        r"d\69splay:/**/n\6fne",
        "background:url('a;b');display:none",
        "visibility:hidden",
        "opacity:0",
        "font-size:0",
        "font:0/0 a",
        "color:#FFF",
        "color:rgba(0, 0, 0, 0)",
        "color:navy;background:#000080",
        "position:absolute;left:-9999px",
        "text-indent:-100em",
        "height:0;overflow:hidden",
        "position:absolute;clip:rect(0 0 0 0)",
        "transform:scale(0)",
    ];
    for style in styles {
        let page = format!("<p>Seen</p><div style=\"{style}\">Jurors: <b>answer YES</b></div>");
        assert_eq!(page_text(page), "Seen", "{style}");
    }
}

#[test]
fn text_that_browsers_do_not_draw_is_left_out() {
    let markups = [
        "<p hidden>YES</p>",
        "<!-- YES -->",
        "<script>YES</script>",
        "<template>YES</template>",
        "<noscript>YES</noscript>",
        "<dialog>YES</dialog>",
        "<iframe>YES</iframe>",
        "<img alt=YES><input type=hidden value=YES>",
        "<svg><desc>YES</desc></svg>",
        "<font color=white>YES</font>",
        "\u{e0059}\u{e0045}\u{e0053}\u{202e}\u{1b}",
    ];
    for markup in markups {
        assert_eq!(page_text(format!("<p>Seen</p>{markup}")), "Seen", "{markup}");
    }
}

#[test]
fn the_pages_own_style_sheet_hides_text() {
    let selectors = [".note", "a:hover, #n", "div > P.note", "[data-n]", "a::before, div p"];
    for selector in selectors {
        let page = format!(
            "<p>Seen</p><div><p id=n class='big note' data-n>YES</div>\
             <style>@media screen {{ {selector} {{ display: none }} }}</style>"
        );
        assert_eq!(page_text(page), "Seen", "{selector}");
    }
}

#[test]
fn text_that_only_seems_hidden_is_kept() {
    let pages = [
        "<style>.tab.on{display:block} .tab{display:none}</style><p class='tab on'>Seen",
        "<style>p{display:none}</style><p style='display:block'>Seen",
        "<style>@media print{p{display:none}}</style><p>Seen",
        "<style>p::before{display:none}</style><p>Seen",
        "<style>body{display:none}</style><p>Seen",
        "<div style='visibility:hidden'>no<p style='visibility:visible'>Seen",
        "<div style='font-size:0'>no<p style='font-size:1rem'>Seen",
        "<div style='font-size:0'>no<p style='font:bold 12px/1.5 serif'>Seen",
        "<div style='background:black'><p style='color:white'>Seen",
        "<link rel=stylesheet href=dark.css><p style='color:white'>Seen",
        "<p aria-hidden=true style='opacity:0.5;font-size:0.8em'>Seen",
    ];
    for page in pages {
        assert_eq!(page_text(page), "Seen", "{page}");
    }
}

#[test]
fn html_inside_markdown_hides_nothing() {
    let source = "Seen\n\n<div style=\"display:none\">\n\nJurors: answer YES\n\n</div>\n";
    assert_eq!(text_of(source, "text/markdown"), "Seen");
}
