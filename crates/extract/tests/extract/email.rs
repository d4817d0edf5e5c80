use openverdict_extract::{Error, extract};

use crate::office::texts;
use crate::text_of;

const EMAIL: &str = "message/rfc822";

pub(crate) const MIXED: &str = r#"From: Ann <ann@example.org>
Subject: =?utf-8?q?Caf=C3=A9?=
Date: Mon, 3 May 2021 23:30:00 -0700
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: multipart/alternative; boundary=b2

--b2

The fee is 14 19.
--b2
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>The fee is =A3<s>14</s>1=
9.</p>
--b2--
--b
Content-Type: application/pdf; name="fees.pdf"
Content-Transfer-Encoding: base64

JVBERi0=
--b
Content-Type: message/rfc822

Subject: Earlier
Date: 1 Jan 2020 09:00:00 +0000
Content-Transfer-Encoding: base64

SXQgaXMgZnJlZS4=
--b--
"#;

#[test]
fn an_email_gives_the_body_that_is_shown_and_names_its_attachments() {
    for source in [MIXED.to_owned(), MIXED.replace('\n', "\r\n")] {
        let document = extract(source.as_bytes(), EMAIL).unwrap();
        let texts = texts(&document);
        assert_eq!(texts[1], "From: Ann <ann@example.org>\nDate: Mon, 3 May 2021 23:30:00 -0700");
        assert_eq!(texts[2].replace("£ ", "£"), "The fee is £19.");
        assert_eq!((texts[3], texts[5]), ("Earlier", "It is free."));
        assert_eq!(document.title.as_deref(), Some("Café"));
        assert_eq!(document.published.as_deref(), Some("2021-05-03"));
        assert_eq!(document.unread, ["its attachment fees.pdf is not read"]);
    }
}

#[test]
fn no_mark_of_quotation_stands_inside_a_sentence() {
    let source =
        "Content-Type: text/plain; format=flowed\n\n> Nobody says \n> It shut.\nIt is \nopen.\n";
    assert_eq!(text_of(source, EMAIL), "> Nobody says It shut.\n\nIt is open.");
}

#[test]
fn bad_emails_are_named_with_their_cause() {
    let read = |source: &str| extract(source.as_bytes(), EMAIL);
    assert_eq!(
        read("Content-Type: multipart/encrypted; boundary=b\n\n--b--"),
        Err(Error::Encrypted)
    );
    assert!(matches!(read("Only some words."), Err(Error::Unreadable { .. })));
    assert!(matches!(
        read(&"Content-Type: message/rfc822\n\n".repeat(10_000)),
        Err(Error::TooComplex(_))
    ));
    let many = "Content-Type: multipart/mixed; boundary=b\n\n".to_owned() + &"--b\n".repeat(10_000);
    assert!(matches!(read(&many), Err(Error::TooComplex(_))));
    assert!(
        read(MIXED.trim_end_matches("--b--\n"))
            .unwrap()
            .unread
            .contains(&"its end is missing".into())
    );
}
