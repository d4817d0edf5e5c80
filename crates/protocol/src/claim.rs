//! What a jury is asked.

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id, canonical, options,
    resolution::Resolution,
    vote::{MAX_OPTIONS, Verdict},
    web,
};

#[doc(hidden)]
pub const DEFAULT_CRITERIA: &str = "Judge the statement exactly as it is worded, on what was known \
by the evidence cutoff. Look for sources on both sides yourself; what the submitter supplied is \
background. Vote YES or NO only if reliable sources settle it. Vote UNSURE if they disagree, if \
they are silent, or if the statement is about something that may yet happen.";

#[doc(hidden)]
pub const STATEMENT_CHARS: std::ops::RangeInclusive<usize> = 5..=1_000;
#[doc(hidden)]
pub const MAX_CRITERIA_CHARS: usize = 2_000;
#[doc(hidden)]
pub const MAX_TEXT_CHARS: usize = 20_000;
#[doc(hidden)]
pub const MAX_URLS: usize = 5;
pub(crate) const MAX_URL_CHARS: usize = 2_048;
pub(crate) const LOCAL_SOURCE: &str = "corpus:";

/// A statement with all that was submitted beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Submission {
    #[doc(hidden)]
    pub version: u32,
    /// What is claimed, in 5 to 1,000 characters.
    pub statement: String,
    /// How it is to be judged.
    pub resolution_criteria: String,
    /// Background for the jurors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Pages to put in evidence.
    pub urls: Vec<String>,
    /// The named outcomes of a question, or none for YES and NO.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// The only page that jurors may cite. For local documents it is `corpus:` and their name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// The limit that a submission breaks.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SubmissionError {
    /// The statement's length in characters.
    #[error("the statement has {0} characters; write one of 5 to 1,000")]
    Statement(usize),
    /// The statement holds only marks, or characters that do not show.
    #[error("the statement has no letter or digit that can be seen; write it in words")]
    Wordless,
    /// The criteria's length.
    #[error("the criteria have {0} characters; shorten them to 2,000")]
    Criteria(usize),
    /// The background's length.
    #[error("the context has {0} characters; shorten it to 20,000, or put it in the corpus")]
    Text(usize),
    /// The number of URLs.
    #[error("{0} URLs were given; keep at most 5")]
    Urls(usize),
    #[error(
        "{0:?} is not a web address; give a full http or https URL of at most 2,048 characters, with no user name"
    )]
    /// The start of a URL that may not be submitted.
    Url(String),
    /// What is wrong with the options.
    #[error("{0}")]
    Options(String),
    /// The start of a source that is no web address.
    #[error("the source {0:?} is not a full http or https URL, or has a user name")]
    Source(String),
    /// It asks who, what or how many, and names no outcomes.
    #[error(
        "this question cannot be answered with YES or NO; name its possible answers as options, or write it as a statement"
    )]
    OpenQuestion,
}

impl Submission {
    /// Trims the texts, so that asking again is the same question, and lists each page once.
    pub fn new(
        statement: &str,
        criteria: Option<&str>,
        text: Option<&str>,
        urls: &[String],
    ) -> Result<Self, SubmissionError> {
        let submission = Self::as_recorded(statement, criteria, text, urls)?;
        let shown = || submission.statement.chars().filter(|it| !is_invisible(*it));
        match shown().count() {
            _ if !shown().any(char::is_alphanumeric) => Err(SubmissionError::Wordless),
            few if few < *STATEMENT_CHARS.start() => Err(SubmissionError::Statement(few)),
            _ => Ok(submission),
        }
    }

    /// Gives a question 2 to 16 named outcomes. An empty list leaves it at YES and NO.
    pub fn with_options(self, options: &[String]) -> Result<Self, SubmissionError> {
        let options: Vec<String> = options.iter().map(|it| it.trim().into()).collect();
        options::check(&options).map_err(SubmissionError::Options)?;
        Ok(Self { options, ..self }.versioned())
    }

    /// Makes the page at `url` binding: jurors read and cite nothing else.
    pub fn with_source(self, url: Option<&str>) -> Result<Self, SubmissionError> {
        let public = |url: &str| {
            public_url(url.trim())
                .ok_or_else(|| SubmissionError::Source(crate::text::head(url, 200).into()))
        };
        Ok(Self { source: url.map(public).transpose()?, ..self }.versioned())
    }

    /// The same for the claim's corpus, which goes by this name.
    pub fn with_local_source(self, name: &str) -> Self {
        let source = Some(format!("{LOCAL_SOURCE}{}", crate::text::head(name, 255)));
        Self { source, ..self }.versioned()
    }

    /// Its binding source, if that is a page on the web.
    #[doc(hidden)]
    pub fn source_url(&self) -> Option<&str> {
        self.source.as_deref().filter(|it| !it.starts_with(LOCAL_SOURCE))
    }

    /// Refuses an open question that has no options.
    pub fn check_answerable(&self) -> Result<(), SubmissionError> {
        let is_open = self.options.is_empty() && options::is_needed_by(&self.statement);
        if is_open { Err(SubmissionError::OpenQuestion) } else { Ok(()) }
    }

    /// A plain statement keeps the first version, and so its hash.
    fn versioned(self) -> Self {
        let is_plain = self.options.is_empty() && self.source.is_none();
        Self { version: if is_plain { 1 } else { 2 }, ..self }
    }

    /// As the rules alone would have recorded it.
    #[doc(hidden)]
    pub fn normal(&self) -> Result<Self, SubmissionError> {
        let Self { statement, resolution_criteria, text, urls, options, source, .. } = self;
        let plain = Self::as_recorded(statement, Some(resolution_criteria), text.as_deref(), urls)?;
        options::check_sizes(options).map_err(SubmissionError::Options)?;
        plain.clone().with_source(self.source_url())?;
        Ok(Self { options: options.clone(), source: source.clone(), ..plain }.versioned())
    }

    /// The content hash of its bare statement, under which a ledger counts its askings.
    #[doc(hidden)]
    pub fn statement_hash(&self) -> Hash {
        let (statement, resolution_criteria) = (self.statement.clone(), DEFAULT_CRITERIA.into());
        Self { statement, resolution_criteria, ..Self::blank() }.content_hash()
    }

    /// The same, by the rules alone. They allow a statement that nobody can read.
    #[doc(hidden)]
    pub fn as_recorded(
        statement: &str,
        criteria: Option<&str>,
        text: Option<&str>,
        urls: &[String],
    ) -> Result<Self, SubmissionError> {
        let given =
            |text: Option<&str>| text.map(str::trim).filter(|t| !t.is_empty()).map(Into::into);
        let mut submission = Self {
            statement: statement.trim().into(),
            resolution_criteria: given(criteria).unwrap_or_else(|| DEFAULT_CRITERIA.into()),
            text: given(text),
            ..Self::blank()
        };
        let statement = submission.statement.chars().count();

        let criteria = submission.resolution_criteria.chars().count();
        let text = submission.text.as_ref().map_or(0, |text| text.chars().count());
        if !STATEMENT_CHARS.contains(&statement) {
            return Err(SubmissionError::Statement(statement));
        } else if criteria > MAX_CRITERIA_CHARS {
            return Err(SubmissionError::Criteria(criteria));
        } else if text > MAX_TEXT_CHARS {
            return Err(SubmissionError::Text(text));
        } else if urls.len() > MAX_URLS {
            return Err(SubmissionError::Urls(urls.len()));
        }
        for given in urls {
            let url = public_url(given);
            let url =
                url.ok_or_else(|| SubmissionError::Url(crate::text::head(given, 200).into()))?;
            if submission.urls.iter().all(|it| web::normal_url(it) != web::normal_url(&url)) {
                submission.urls.push(url);
            }
        }
        Ok(submission)
    }

    /// Covers the statement, criteria, options and source. A [certificate](crate::Certificate) answers
    /// this question if it has the same hash.
    ///
    /// ```
    /// use openverdict_protocol::claim::Submission;
    ///
    /// let hash = |statement, criteria, text| {
    ///     Submission::new(statement, criteria, text, &[]).map(|asked| asked.content_hash())
    /// };
    /// let plain = hash("The bridge opened in 1931.", None, None)?;
    /// assert_eq!(hash(" The bridge opened in 1931. ", None, Some("A hint."))?, plain);
    /// assert_ne!(hash("The bridge opened in 1931.", Some("To traffic."), None)?, plain);
    /// # Ok::<(), openverdict_protocol::claim::SubmissionError>(())
    /// ```
    pub fn content_hash(&self) -> Hash {
        canonical::hash(&self.question())
    }

    /// What was asked in words on the ledger. Move hashes it too, and escapes no control character
    /// but a new line. It may still break the limits of [`Self::new`].
    #[doc(hidden)]
    pub fn asked(
        statement: &str,
        criteria: Option<&str>,
        options: &[String],
        source: Option<&str>,
    ) -> Option<Self> {
        let is_plain = |text: &str, most_bytes| {
            (1..=most_bytes).contains(&text.len())
                && text.bytes().all(|it| it >= b' ' || it == b'\n')
        };
        let criteria = criteria.unwrap_or(DEFAULT_CRITERIA);
        let fits = is_plain(statement, 4 * STATEMENT_CHARS.end())
            && is_plain(criteria, 4 * MAX_CRITERIA_CHARS)
            && options.len() != 1
            && options.len() <= MAX_OPTIONS.into()
            && options.iter().all(|it| is_plain(it, 4 * options::MAX_CHARS))
            && source.is_none_or(|it| is_plain(it, MAX_URL_CHARS));
        fits.then(|| {
            Self {
                statement: statement.into(),
                resolution_criteria: criteria.into(),
                options: options.into(),
                source: source.map(Into::into),
                ..Self::blank()
            }
            .versioned()
        })
    }

    /// Stands in for one that was never published.
    #[doc(hidden)]
    pub fn blank() -> Self {
        Self {
            version: 1,
            options: Vec::new(),
            source: None,
            statement: String::new(),
            resolution_criteria: String::new(),
            text: None,
            urls: Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn question(&self) -> Question {
        Question {
            statement: self.statement.clone(),
            resolution_criteria: self.resolution_criteria.clone(),
            options: self.options.clone(),
            source: self.source.clone(),
        }
    }
}

/// Unicode's default ignorable code points, less the rarest, and the blank of Braille.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}')
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{3164}')
        || matches!(character, '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
        || matches!(character, '\u{2800}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}

/// A URL that may be submitted, as it is fetched.
#[doc(hidden)]
pub fn public_url(given: &str) -> Option<String> {
    web::link(given).filter(|url| is_public_address(url))
}

/// A URL is published with the claim, so one that holds a password is refused.
pub(crate) fn is_public_address(url: &str) -> bool {
    url.len() <= MAX_URL_CHARS
        && url::Url::parse(url).is_ok_and(|url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        })
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[doc(hidden)]
pub struct Question {
    pub statement: String,
    pub resolution_criteria: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// One attempt at a submission, with the terms that its jurors work under.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Docket {
    pub attempt_id: Id,
    pub submission: Submission,
    /// The reasons of its challengers and appellants, the latest first.
    pub objection: Option<String>,
    pub min_sites: u8,
    pub search_provider: String,
    pub evidence_cutoff_ms: u64,
    pub deadline_ms: Option<u64>,
    /// Whether the attempt began by the deadline.
    pub is_early: bool,
}

#[doc(hidden)]
impl Docket {
    /// For the seat at `position` in the jury.
    pub fn resolution(&self, position: usize) -> Resolution {
        Resolution::new(self).for_seat(position)
    }
}

coded_enum!(
    /// How far a claim has got, over all its attempts.
    #[non_exhaustive]
    ClaimState {
        /// It was accepted, and is not on the ledger yet.
        Queued = 0 "QUEUED",
        /// It waits for its jury, or for a proposal.
        Open = 1 "OPEN",
        /// A bonded proposal stands unless it is challenged in time.
        Proposed = 2 "PROPOSED",
        /// It was certified as true.
        Yes = 3 "YES",
        /// It was certified as false.
        No = 4 "NO",
        /// It was certified as neither.
        Unresolved = 5 "UNRESOLVED",
        /// It ended with no certificate.
        GaveUp = 6 "GAVE_UP",
        /// It was taken back.
        Cancelled = 7 "CANCELLED",
        /// It waited too long in the queue, and never reached the ledger.
        Expired = 8 "EXPIRED",
        /// One of its options was certified.
        Answered = 9 "ANSWERED",
        /// Its deadline is still to come, and nothing has settled it yet. It is heard again.
        TooEarly = 10 "TOO_EARLY",
        /// A jury has decided, and that can still be appealed.
        Provisional = 11 "PROVISIONAL",
    }
);

impl ClaimState {
    /// Whether it can no longer change.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Open | Self::Proposed) && !self.is_waiting()
    }

    /// Whether a jury has spoken, and it now waits for its deadline or an appeal.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::TooEarly | Self::Provisional)
    }

    /// The certified result, if there is one.
    pub fn result(self) -> Option<Verdict> {
        Verdict::ALL.iter().copied().find(|verdict| Self::from(*verdict) == self)
    }
}

impl From<Verdict> for ClaimState {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Yes => Self::Yes,
            Verdict::No => Self::No,
            Verdict::Unresolved => Self::Unresolved,
            Verdict::Answered => Self::Answered,
        }
    }
}
