/// Why a gateway cannot be set up, or a receipt cannot be read. A failed call is not an error: it
/// goes on the record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0} is a local model, not a hosted one")]
    NotHosted(String),
    /// The URL itself is left out, since it may hold a secret.
    #[error("base_url {0}")]
    BaseUrl(&'static str),
    #[error("GonkaRouter is reached only over https at gonkarouter.io, not at {0}")]
    NotGonka(String),
    #[error("a model at gonkarouter.io needs the provider id \"gonkarouter\"")]
    UnmarkedGonka,
    #[error(
        "the API key holds a space, a quotation mark or another stray character; copy it again"
    )]
    ApiKey,
    #[error("parameters {0}")]
    Parameters(String),
    #[error("cannot list the models at {0}: {1}")]
    Listing(String, String),
    #[error("cannot set up HTTPS: {0}")]
    Https(String),
    #[error("the request id is not of a form that GonkaRouter issues")]
    RequestId,
    #[error("cannot fetch the receipt: {0}")]
    Receipt(String),
    #[error("cannot fetch the receipt: HTTP {0}")]
    ReceiptStatus(u16),
}
