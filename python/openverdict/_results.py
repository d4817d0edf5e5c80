"""What the functions give. `raw` is the command's whole JSON."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Location:
    """Where words stand in their file. Numbers count from 1."""

    page: int | None
    slide: int | None
    sheet: str | None
    row: int | None
    headings: tuple[str, ...]

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "Location":
        return cls(
            raw.get("page"), raw.get("slide"), raw.get("sheet"), raw.get("row"), (*raw.get("headings", ()),)
        )


@dataclass(frozen=True)
class Quote:
    """Words that a juror quoted, and that were found in their document."""

    url: str
    quote: str
    location: Location


@dataclass(frozen=True)
class Why:
    """The reason for a result: a code such as `REFUTED`, and one sentence."""

    code: str
    text: str


@dataclass(frozen=True)
class Verdict:
    """A claim and its result. If it is too early or no jury could finish, that is `None`: see `error`."""

    statement: str
    result: Literal["YES", "NO", "ANSWERED", "UNRESOLVED"] | None
    answer: str | None
    """The option that was certified."""
    why: Why | None
    quotes: tuple[Quote, ...]
    truth_score_bps: int | None
    claim_id: str | None
    case_file: Path | None
    """The file that holds its case, for `audit`. In a review it is the bundle."""
    error: str | None
    raw: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, raw: dict[str, Any], statement: str, case_file: str | None, error: str | None) -> "Verdict":
        return cls(
            statement=statement,
            result=raw["result"],
            answer=raw.get("answer"),
            why=Why(raw["why"]["code"], raw["why"]["text"]) if raw["why"] else None,
            quotes=tuple(Quote(it["url"], it["quote"], Location.of(it["location"])) for it in raw["quotes"]),
            truth_score_bps=raw["truthScoreBps"],
            claim_id=raw["claimId"],
            case_file=Path(case_file) if case_file else None,
            error=error,
            raw=raw,
        )

    @classmethod
    def of_check(cls, raw: dict[str, Any], asked: str) -> "Verdict":
        return cls.of(raw, raw["statement"] or asked, raw["caseFile"], raw["reason"])


@dataclass(frozen=True)
class Review:
    """A draft's claims, in its order."""

    title: str
    claims: tuple[Verdict, ...]
    passed_over: tuple[str, ...]
    reports: tuple[Path, ...]
    bundle: Path
    ledger_key: str
    raw: dict[str, Any] = field(repr=False)

    @property
    def refuted(self) -> tuple[Verdict, ...]:
        """The claims that are false."""
        return tuple(claim for claim in self.claims if claim.result == "NO")

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "Review":
        return cls(
            title=raw["title"],
            claims=tuple(Verdict.of(it, it["statement"], raw["bundle"], it["error"]) for it in raw["claims"]),
            passed_over=tuple(it["place"]["text"] for it in raw["passedOver"]),
            reports=tuple(Path(it) for it in raw["reports"]),
            bundle=Path(raw["bundle"]),
            ledger_key=raw["ledgerKey"],
            raw=raw,
        )


@dataclass(frozen=True)
class Audit:
    """What an audit found. It is true only if the record is verified."""

    status: Literal["VERIFIED", "FAILED", "INCOMPLETE"]
    problems: tuple[str, ...]
    raw: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.status == "VERIFIED"

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "Audit":
        lacking = [it for it in raw.get("checks", ()) if it["status"] in ("FAIL", "UNAVAILABLE")]
        return cls(raw["status"], tuple(it["detail"] for it in [*lacking, *raw.get("problems", ())]), raw)
