//! The versions of behaviour that a record names, and under which it is replayed.
//!
//! An attempt's first freeze fixes them for its runs and its debate. So an attempt that an earlier
//! release began is finished, and audited, as that release would have.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{text::Text, web};

coded_enum!(
    /// Reply parsing, validation, and the text of tool results and repair messages.
    Conversation {
        /// A run holds each page whole.
        V1 = 1 "conversation-v1",
        /// A run holds the slices that it was shown, with their locations, and copies count once.
        /// A seat that could not search, or that an outage left too few pages, has no vote.
        V2 = 2 "conversation-v2",
    }
);

coded_enum!(
    /// When a quote is on its page.
    QuoteFold { V1 = 1 "quote-fold-v1" }
);

coded_enum!(
    /// What counts as two sites. Cargo builds one `psl`, so a later list must come in as data.
    SuffixList { V1 = 1 "psl-2.1.281" }
);

impl QuoteFold {
    /// The bytes of `page` that are this quote.
    pub fn locate(self, page: &Text, quote: &str) -> Option<Range<usize>> {
        match self {
            Self::V1 => page.locate(quote),
        }
    }

    pub fn has_quote(self, page: &Text, quote: &str) -> bool {
        match self {
            Self::V1 => page.has_quote(quote),
        }
    }
}

impl SuffixList {
    pub fn site(self, url: &str) -> Option<String> {
        match self {
            Self::V1 => web::site(url),
        }
    }
}

/// Versions that this build has. Each part is chosen apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    pub conversation: Conversation,
    pub quote_fold: QuoteFold,
    pub suffix_list: SuffixList,
}

impl Behaviour {
    /// For new attempts.
    pub const CURRENT: Self = Self { conversation: Conversation::V2, ..Self::FIRST };
    /// Of a freeze that names none.
    pub const FIRST: Self = Self {
        conversation: Conversation::V1,
        quote_fold: QuoteFold::V1,
        suffix_list: SuffixList::V1,
    };

    /// Of the freezes, bundles, failure records and transcripts that are made under it.
    pub(crate) fn record_version(self) -> u32 {
        match self.conversation {
            Conversation::V1 => 1,
            Conversation::V2 => 2,
        }
    }
}

/// As a record spells them. A later release may have written it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Versions {
    pub conversation: String,
    pub quote_fold: String,
    pub suffix_list: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this build cannot replay {0}; upgrade OpenVerdict")]
pub struct UnknownVersion(String);

impl Versions {
    pub fn behaviour(&self) -> Result<Behaviour, UnknownVersion> {
        fn named<T: Copy + ToString>(all: &[T], name: &str) -> Result<T, UnknownVersion> {
            let found = all.iter().copied().find(|it| it.to_string() == name);
            found.ok_or_else(|| UnknownVersion(name.into()))
        }
        Ok(Behaviour {
            conversation: named(Conversation::ALL, &self.conversation)?,
            quote_fold: named(QuoteFold::ALL, &self.quote_fold)?,
            suffix_list: named(SuffixList::ALL, &self.suffix_list)?,
        })
    }
}

impl From<Behaviour> for Versions {
    fn from(behaviour: Behaviour) -> Self {
        Self {
            conversation: behaviour.conversation.to_string(),
            quote_fold: behaviour.quote_fold.to_string(),
            suffix_list: behaviour.suffix_list.to_string(),
        }
    }
}
