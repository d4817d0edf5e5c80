use openverdict_extract::extract;

const PIECES: &str = "<table>|</table>|<tr>|<td>|</td>|<th colspan=2>|<td rowspan=3>|<thead>|<p>|</p>|\
    <div>|</div>|<h1>|<h2>Comments</h2>|<b>|</b>|<a href=#n>|</a>|<sup>|</sup>|<sub>|</sub>|<s>|</s>|\
    <ol reversed>|<li>|<dl><dt>|<dd>|<pre>|<code>|<br>|<label>|<input type=radio>|<select>|<svg>|\
    <option selected>|<template>|</template>|<frameset>|<body a=b>|<!-- -->|<i role=row>|\
    <i role=cell>|<i role=table>|<i role=checkbox>|<span class=sidenote>|</span>|<div id=comments>|\
    <time datetime=2020-03-21>|<hr class=newpage>|<font face=Wingdings>|<style>b i{opacity:0}</style>|\
    \n|\n\n| | |\u{c}|---\n|# |- |~~|[^1]|[^1]: |title: |[ ]|[x]|[12]|☐|☒|²|é|日本|\u{a0}|\u{200b}|• |\
    $|(|)|%|.|:|,|48|2021|km|x|Yes|Total|ASSETS|Published |May |a sentence that runs on for a while and";

#[test]
fn no_mixture_of_markup_panics_or_breaks_the_model() {
    let pieces: Vec<_> = PIECES.split('|').chain(["|", "\n|-|-|\n"]).collect();
    let mut state = 13_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for _ in 0..1500 {
        let mut bytes: Vec<u8> =
            (0..=below(80)).flat_map(|_| pieces[below(pieces.len())].bytes()).collect();
        if below(4) == 0 {
            let at = below(bytes.len());
            bytes[at] = below(256) as u8;
        }
        for media_type in ["text/html", "text/markdown", "text/plain"] {
            let Ok(document) = extract(&bytes, media_type) else { continue };
            let source = String::from_utf8_lossy(&bytes);
            assert_eq!(
                document.texts().map(|it| it.1).collect::<String>(),
                document.text,
                "{source:?}"
            );
            assert!(
                !document.text.contains("  ") && !document.text.contains("\n\n\n"),
                "{source:?}"
            );
        }
    }
}
