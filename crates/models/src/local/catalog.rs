//! The models that this build can run, and their calibration.

use openverdict_inference::Precision;
use openverdict_local_juror::METHOD;
use openverdict_protocol::juror::{Backend, LocalPin, ModelPin, Role, WeightsFile};

use super::Error;
use super::language_model::LanguageModel;
use super::network::{Entailment, FlanT5, Load, Reranker};

pub(super) struct JudgeEntry {
    family: &'static str,
    /// Whether it sits when no model is configured.
    pub(super) is_default: bool,
    pub(super) roles: &'static [Role],
    pub(super) checkpoint: Checkpoint<3>,
    /// `docs/design/local-jury.md` says how these were chosen.
    parameters: &'static [(&'static str, i32)],
}

impl JudgeEntry {
    pub(super) fn pin(&self) -> ModelPin {
        let arithmetic = (ARITHMETIC_PARAMETER, Precision::Reduced.version());
        let parameters = self.parameters.iter().copied().chain([arithmetic]);
        let parameters = parameters.map(|(name, value)| (name.to_owned(), value));
        ModelPin {
            id: self.checkpoint.repo.to_owned(),
            family: self.family.to_owned(),
            backend: Backend::Local(LocalPin {
                method: METHOD.to_owned(),
                weights: self.weights(),
                parameters: parameters.collect(),
            }),
        }
    }

    /// The entry with exactly the weights that `pin` names. A record never chooses what is fetched.
    pub(super) fn pinned_by(
        pin: &ModelPin,
    ) -> Result<(&'static Self, &LocalPin, Precision), Error> {
        let unknown = || Error::UnknownWeights { model: pin.id.clone() };
        let Backend::Local(local) = &pin.backend else { return Err(unknown()) };
        let entry = JUDGES.iter().find(|entry| entry.weights() == local.weights);
        let entry = entry.ok_or_else(unknown)?;
        // Weights that are kept rounded have one precision.
        let precisions = [Precision::Reduced]
            .into_iter()
            .chain(entry.checkpoint.rounded.is_none().then_some(Precision::Full));
        let is_pinned =
            |it: &Precision| local.parameters.get(ARITHMETIC_PARAMETER) == Some(&it.version());
        let precision = { precisions }.find(is_pinned);
        Ok((
            entry,
            local,
            precision.ok_or_else(|| Error::UnknownArithmetic { model: pin.id.clone() })?,
        ))
    }

    fn weights(&self) -> Vec<WeightsFile> {
        self.checkpoint.files().chain(RERANKER.files()).map(|(file, _)| file).collect()
    }
}

/// The same weights give other scores under another version of the arithmetic.
const ARITHMETIC_PARAMETER: &str = "arithmetic";

/// One revision of a repository, holding a network with `N` outputs.
pub(super) struct Checkpoint<const N: usize> {
    pub(super) repo: &'static str,
    revision: &'static str,
    /// The configuration, the tokenizer, then the weights.
    files: &'static [PinnedFile],
    /// What a language model's weights are rounded to, once. It is made here, and never downloaded.
    rounded: Option<PinnedFile>,
    pub(super) load: Load<N>,
}

/// A name, a size in bytes and a SHA-256.
type PinnedFile = (&'static str, u64, &'static str);

impl<const N: usize> Checkpoint<N> {
    /// With their sizes.
    pub(super) fn files(&self) -> impl Iterator<Item = (WeightsFile, u64)> {
        self.files.iter().map(|file| self.file(file))
    }

    pub(super) fn rounded(&self) -> Option<(WeightsFile, u64)> {
        self.rounded.as_ref().map(|file| self.file(file))
    }

    fn file(&self, &(name, size, sha256): &PinnedFile) -> (WeightsFile, u64) {
        let (repo, revision) = (self.repo.into(), self.revision.into());
        (WeightsFile { repo, revision, file: name.into(), sha256: sha256.into() }, size)
    }
}

pub(super) static RERANKER: Checkpoint<1> = Checkpoint {
    repo: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    files: &[
        ("config.json", 794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"),
        (
            "tokenizer.json",
            711_396,
            "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        ),
        (
            "model.safetensors",
            90_870_598,
            "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        ),
    ],
    rounded: None,
    load: Reranker::load,
};

pub(super) static JUDGES: [JudgeEntry; 4] = [
    JudgeEntry {
        family: "smollm",
        is_default: true,
        roles: Role::ALL,
        checkpoint: Checkpoint {
            repo: "HuggingFaceTB/SmolLM3-3B",
            revision: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
            files: &[
                (
                    "config.json",
                    1_915,
                    "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
                ),
                (
                    "tokenizer.json",
                    17_208_819,
                    "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
                ),
                (
                    "model-00001-of-00002.safetensors",
                    4_966_315_264,
                    "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
                ),
                (
                    "model-00002-of-00002.safetensors",
                    1_183_919_744,
                    "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
                ),
            ],
            rounded: Some((
                "openverdict-rounded-2.bin",
                3_267_133_440,
                "51c36335426c26f59b9f5735cf705647ee19f1c1c67b9023c7dd738ae98877ce",
            )),
            load: LanguageModel::load,
        },
        parameters: &[
            ("supported", 500),
            ("refuted", -2500),
            ("conflict", 0),
            ("once", 5000),
            ("slack", 1500),
            ("yesOdds", 549),
            ("noOdds", 1757),
            ("weight", 358),
            ("each", 0),
            ("criteria", 1),
        ],
    },
    JudgeEntry {
        family: "deberta",
        is_default: true,
        roles: Role::ALL,
        checkpoint: Checkpoint {
            repo: "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
            revision: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
            files: &[
                (
                    "config.json",
                    1_056,
                    "7f9d420b616691c5b575bab8839719aefbddc656d8e1316519414b097ce43e3d",
                ),
                (
                    "tokenizer.json",
                    8_648_889,
                    "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
                ),
                (
                    "model.safetensors",
                    870_182_606,
                    "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
                ),
            ],
            rounded: None,
            load: Entailment::load,
        },
        parameters: &[
            ("supported", 1000),
            ("refuted", 4000),
            ("slack", 2500),
            ("yesOdds", 546),
            ("noOdds", 1442),
            ("weight", 340),
            ("each", 1),
        ],
    },
    JudgeEntry {
        family: "roberta",
        is_default: true,
        // With one seat for the weakest model, every jury has two each of the others, and so no
        // four votes agree without both.
        roles: &[Role::Investigator],
        checkpoint: Checkpoint {
            repo: "cross-encoder/nli-MiniLM2-L6-H768",
            revision: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
            files: &[
                (
                    "config.json",
                    875,
                    "8b0e41caff7567c0f53e6983f35591c3dec59507c9173ab125c5823394fb57f3",
                ),
                (
                    "tokenizer.json",
                    1_356_048,
                    "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
                ),
                (
                    "model.safetensors",
                    328_499_560,
                    "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
                ),
            ],
            rounded: None,
            load: Entailment::load,
        },
        parameters: &[
            ("supported", 2000),
            ("refuted", 5000),
            ("slack", 1500),
            ("yesOdds", 1568),
            ("noOdds", 977),
            ("weight", 190),
            ("each", 0),
        ],
    },
    JudgeEntry {
        family: "t5",
        is_default: false,
        roles: Role::ALL,
        checkpoint: Checkpoint {
            repo: "google/flan-t5-base",
            revision: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
            files: &[
                (
                    "config.json",
                    1_404,
                    "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940",
                ),
                (
                    "tokenizer.json",
                    2_424_064,
                    "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a",
                ),
                (
                    "model.safetensors",
                    990_345_061,
                    "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
                ),
            ],
            rounded: None,
            load: FlanT5::load,
        },
        parameters: &[
            ("supported", 1500),
            ("refuted", 1500),
            ("slack", 1000),
            ("yesOdds", 1204),
            ("noOdds", 590),
            ("weight", 629),
            ("each", 0),
        ],
    },
];
