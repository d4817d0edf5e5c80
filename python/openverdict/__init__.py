"""Checks claims and drafts with an AI jury, and audits its records.

Each function runs the `openverdict` command that came with this package, and waits for it.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ._command import BadInput, Error, Paths, StrPath, binary, flags, run
from ._results import Audit, Location, Quote, Review, Verdict, Why

__all__ = [
    "Audit",
    "BadInput",
    "Error",
    "Location",
    "Quote",
    "Review",
    "Verdict",
    "Why",
    "audit",
    "binary",
    "check",
    "review",
]

Sources = Mapping[str, str | bytes]

_TEXT_ENDINGS = (".md", ".txt", ".html", ".htm", ".csv", ".tsv", ".eml")


def check(
    claim: str,
    *,
    options: Sequence[str] = (),
    criteria: str | None = None,
    source: StrPath | None = None,
    deadline: str | None = None,
    corpus: Paths = (),
    sources: Sources | None = None,
    out: StrPath | None = None,
    server: str | None = None,
    trust: str | None = None,
    home: StrPath | None = None,
    config: StrPath | None = None,
) -> Verdict:
    """Puts one claim to a jury.

    `corpus` names files and folders to search, and `sources` gives documents by their file names.
    With neither, the jurors search the web. `out` is where the case file goes.

    A question may have named `options`, `criteria` for deciding it, the one `source` that
    jurors may cite, and a `deadline` with its zone.
    """
    question = flags(option=options, criteria=criteria, source=source, deadline=deadline)
    if server and (corpus or sources):
        # A server takes documents only with a review, which keeps them private.
        if question:
            raise BadInput("a server takes documents only with a plain statement")
        return review(
            claims=[claim],
            corpus=corpus,
            sources=sources,
            out=out,
            server=server,
            trust=trust,
            home=home,
            config=config,
        ).claims[0]
    with _saved(sources) as saved:
        chosen = flags(corpus=corpus, out=out, server=server, trust=trust, home=home, config=config)
        return Verdict.of_check(run("check", question + chosen + saved, claim), claim)


def review(
    draft: StrPath | None = None,
    *,
    text: str | None = None,
    claims: Sequence[str] | None = None,
    corpus: Paths = (),
    sources: Sources | None = None,
    report: Paths = (),
    out: StrPath | None = None,
    server: str | None = None,
    trust: str | None = None,
    home: StrPath | None = None,
    config: StrPath | None = None,
) -> Review:
    """Checks every claim of the file `draft`, of `text`, or of a list of `claims`.

    `report` is where the report goes, as CSV if its name ends in `.csv`, and `out` where the bundle does.
    """
    if [draft, text, claims].count(None) != 2 or isinstance(claims, str):
        raise BadInput("give one of: a draft's path, text, or a list of claims")
    chosen = flags(
        corpus=corpus, report=report, out=out, server=server, trust=trust, home=home, config=config
    )
    if claims is not None:
        if not all(claim.strip() for claim in claims):
            raise BadInput("a claim is blank")
        text = "\n".join(" ".join(claim.split()) for claim in claims)
        chosen.append("--list")
    with _saved(sources) as saved:
        name = "-" if draft is None else str(Path(draft).absolute())
        return Review.of(run("review", chosen + saved, name, text))


def audit(
    case: StrPath,
    *,
    trust: str | None = None,
    corpus: Paths = (),
    server: str | None = None,
    home: StrPath | None = None,
    config: StrPath | None = None,
) -> Audit:
    """Replays a case file, a review's bundle, or a claim by its id.

    It is verified only if its ledger's key is `trust`, which by default is the data folder's own.
    """
    chosen = flags(trust=trust, corpus=corpus, server=server, home=home, config=config)
    return Audit.of(run("audit", chosen, case))


@contextmanager
def _saved(sources: Sources | None) -> Iterator[list[str]]:
    """The option that names a folder of `sources`, for as long as it exists."""
    if sources is None:
        yield []
        return
    if not isinstance(sources, Mapping):
        raise BadInput("sources is a mapping from file names to their text or bytes")
    with tempfile.TemporaryDirectory() as scratch:
        # Quotes and kept results go by the folder's name, so it is always the same.
        folder = Path(scratch, "sources")
        folder.mkdir()
        for name, contents in sources.items():
            if Path(name).name != name or name[:1] in ("", "."):
                raise BadInput(f"{name!r} is not a plain file name")
            is_named = isinstance(contents, bytes) or Path(name).suffix.lower() in _TEXT_ENDINGS
            path = folder / (name if is_named else f"{name}.md")
            if path.exists():
                raise BadInput(f"two sources would be named {path.name}")
            path.write_bytes(contents if isinstance(contents, bytes) else contents.encode("utf-8-sig"))
        yield flags(corpus=folder)
