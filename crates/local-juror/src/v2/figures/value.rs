//! What a figure means, and when two agree.

/// Only figures of one kind can be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// In days, at [`YEAR`] to the year.
    Date,
    /// The same, within a year that is not stated.
    DateInAnyYear,
    Count,
    /// A currency or a physical dimension, by name.
    Measure(&'static str),
}

/// Every month has 31 days here, which keeps dates in order and needs no calendar.
pub(super) const MONTH: f64 = 31.0;
pub(super) const YEAR: f64 = 12.0 * MONTH;

/// From the first number to the second, both included.
pub(super) type Interval = [f64; 2];

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub(super) kind: Kind,
    /// What it says.
    pub(super) stated: Interval,
    /// What would be fairly rounded to it.
    pub(super) rounded: Interval,
    /// What a careless writer could have meant by it.
    pub(super) loose: Interval,
}

/// The words before a figure that widen it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    About,
    Nearly,
    Above,
    AtLeast,
    Below,
    AtMost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Agrees,
    Differs,
    /// They overlap, as a year does with a day in it.
    Open,
}

impl Value {
    pub(super) fn exactly(kind: Kind, stated: Interval) -> Self {
        Self { kind, stated, rounded: stated, loose: stated }
    }

    pub(super) fn is_date(self) -> bool {
        matches!(self.kind, Kind::Date | Kind::DateInAnyYear)
    }

    pub(super) fn bounded(self, bound: Bound) -> Self {
        let [low, high] = self.stated;
        let (step, leeway) = match self.is_date() {
            true => (1.0, (high - low + 1.0) * 3.0),
            false => (low.abs() * 1e-6 + 1e-9, low.abs() / 10.0),
        };
        let around = |by: f64| [low - by, high + by];
        let vague = Self { rounded: around(leeway), loose: around(2.0 * leeway), ..self };
        let half_line = |interval| Self::exactly(self.kind, interval);
        match bound {
            Bound::About => vague,
            Bound::Nearly => Self { stated: [low - step; 2], ..vague },
            Bound::Above => half_line([high + step, f64::MAX]),
            Bound::AtLeast => half_line([low, f64::MAX]),
            Bound::Below => half_line([f64::MIN, low - step]),
            Bound::AtMost => half_line([f64::MIN, high]),
        }
    }

    /// How a source's figure bears on this one, which is claimed.
    pub(super) fn against(self, source: Self) -> Option<Comparison> {
        let comparison = |claimed: Self, source: Self| {
            let ([low, high], [least, most]) = (claimed.rounded, source.stated);
            // Two ways to one number, through a scale or a unit, can differ in their last bits.
            let error = |of: f64| of.abs().min(1e18) * 1e-12;
            if low - error(low) <= least && most <= high + error(high) {
                Comparison::Agrees
            } else if claimed.loose[1] < source.loose[0] || source.loose[1] < claimed.loose[0] {
                Comparison::Differs
            } else {
                Comparison::Open
            }
        };
        match (self.kind, source.kind) {
            (Kind::DateInAnyYear, Kind::Date) => Some(comparison(self, source.in_any_year()?)),
            (Kind::Date, Kind::DateInAnyYear) => match comparison(self.in_any_year()?, source) {
                Comparison::Differs => Some(Comparison::Differs),
                _ => Some(Comparison::Open),
            },
            // A table may give its unit and its scale elsewhere.
            (Kind::Count | Kind::Measure(_), Kind::Count) | (Kind::Count, Kind::Measure(_)) => {
                let found = comparison(self, source);
                let agrees = |by| comparison(self, source.times(by)) == Comparison::Agrees;
                let is_point = self.stated[0] == self.stated[1];
                match found {
                    Comparison::Differs if is_point && [1e3, 1e6, 1e9].into_iter().any(agrees) => {
                        Some(Comparison::Open)
                    }
                    _ if self.kind == source.kind => Some(found),
                    Comparison::Agrees => Some(Comparison::Open),
                    _ => None,
                }
            }
            (claimed, found) => (claimed == found).then(|| comparison(self, source)),
        }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        self.map(|it| it * factor)
    }

    /// Of a date that lies within one year.
    pub(super) fn year(self) -> Option<f64> {
        let [first, last] = self.stated.map(|day| (day / YEAR).floor());
        (self.kind == Kind::Date && first == last).then_some(first)
    }

    pub(super) fn in_year(self, year: f64) -> Self {
        Self { kind: Kind::Date, ..self.map(|day| day + year * YEAR) }
    }

    fn in_any_year(self) -> Option<Self> {
        Some(Self { kind: Kind::DateInAnyYear, ..self.in_year(-self.year()?) })
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let [stated, rounded, loose] =
            [self.stated, self.rounded, self.loose].map(|it| it.map(&change));
        Self { kind: self.kind, stated, rounded, loose }
    }
}
