//! What a court tells its caller while it works.

use std::sync::Arc;

/// News for [`Setup::on_progress`](crate::Setup::on_progress). Its texts may quote files and hosts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Something worth knowing, such as the models that were chosen.
    Notice(&'a str),
    /// Something that may weaken the verdict, such as a file that could not be read.
    Warning(&'a str),
    /// A claim of a review has been tried.
    Reviewed {
        /// The claims that are behind it.
        done: usize,
        /// Of the whole draft.
        total: usize,
    },
    /// A local model's file is being fetched or prepared.
    Download {
        /// Its name.
        file: &'a str,
        /// Bytes so far.
        done: u64,
        /// Bytes in all.
        size: u64,
    },
}

#[derive(Clone)]
pub(crate) struct Reporter(pub(crate) Arc<dyn Fn(Progress) + Send + Sync>);

impl Reporter {
    pub(crate) fn notice(&self, text: &str) {
        self.0(Progress::Notice(text));
    }

    pub(crate) fn warn(&self, text: &str) {
        self.0(Progress::Warning(text));
    }

    pub(crate) fn download(&self, file: &str, done: u64, size: u64) {
        self.0(Progress::Download { file, done, size });
    }
}
