//! What a model's name says about it.

/// Each family, with the words that its models' names have. The ones that come first are seated first.
const FAMILIES: &[(&str, &[&str])] = &[
    ("claude", &["claude"]),
    ("gpt", &["gpt", "o1", "o3", "o4"]),
    ("gemini", &["gemini", "gemma"]),
    ("deepseek", &["deepseek"]),
    ("kimi", &["kimi"]),
    ("minimax", &["minimax"]),
    ("glm", &["glm"]),
    ("qwen", &["qwen", "qwq"]),
    ("grok", &["grok"]),
    ("mistral", &["mistral", "mixtral", "ministral", "magistral"]),
    ("llama", &["llama"]),
    ("granite", &["granite"]),
    ("phi", &["phi"]),
    ("command", &["command"]),
    ("smollm", &["smollm"]),
    ("olmo", &["olmo"]),
];

/// Who trained the model, if its name says. The first word that says decides.
pub fn family(id: &str) -> Option<&'static str> {
    let name = without_maker(id).to_lowercase();
    let of_word = |word: &str| {
        let is_named = |it: &&str| {
            word.strip_prefix(it).is_some_and(|rest| rest.bytes().all(|it| it.is_ascii_digit()))
        };
        FAMILIES.iter().find(|(_, words)| words.iter().any(is_named)).map(|(family, _)| *family)
    };
    words(&name).find_map(of_word)
}

pub(super) fn rank(family: &str) -> usize {
    FAMILIES.iter().position(|(name, _)| *name == family).unwrap_or(FAMILIES.len())
}

/// Whether `served` is `asked` with a date, as in `gpt-5-2025-08-07`. OpenRouter also moves the
/// version within the name, and Ollama and Gemini each have a word of their own.
pub(super) fn is_dated_name(asked: &str, served: &str) -> bool {
    let [asked, served] = [asked, served].map(|it| it.trim_start_matches("models/").to_lowercase());
    // A shorter date, as in `deepseek-r1-0528`, often names other weights.
    let is_latest = words(&asked).any(|word| word == "latest");
    let makers = [&asked, &served].map(|it| it.rsplit_once('/').map(|(maker, _)| maker));
    let [asked, served] = [&asked, &served].map(|it| Name::of(without_maker(it)));
    !matches!(makers, [Some(one), Some(other)] if one != other)
        && (asked.words, asked.numbers) == (served.words, served.numbers)
        && (asked.date == served.date
            || asked.date.is_empty() && (served.date.len() == 8 || is_latest))
}

#[derive(Default)]
struct Name<'a> {
    /// Sorted.
    words: Vec<&'a str>,
    /// The version's, in order.
    numbers: Vec<&'a str>,
    date: String,
}

impl<'a> Name<'a> {
    fn of(text: &'a str) -> Self {
        let mut name = Self::default();
        for word in words(text).filter(|word| *word != "latest") {
            let is_number = word.bytes().all(|it| it.is_ascii_digit());
            match word.len() {
                4 | 8 if is_number => name.date += word,
                2 if is_number && matches!(name.date.len(), 4 | 6) => name.date += word,
                _ if is_number => name.numbers.push(word),
                _ => name.words.push(word),
            }
        }
        name.words.sort_unstable();
        name
    }
}

pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn without_maker(id: &str) -> &str {
    id.rsplit(['/', '\\']).next().unwrap_or(id)
}
