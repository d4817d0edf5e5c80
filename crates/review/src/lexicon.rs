//! The closed classes of English words, and the common members of some open ones.

use std::{collections::HashSet, sync::LazyLock};

pub(crate) type List = LazyLock<HashSet<&'static str>>;

/// Sets of words, each given as one text in lower case.
macro_rules! lists {
    ($($(#[$comment:meta])* $visibility:vis $name:ident = $words:literal;)*) => {$(
        $(#[$comment])*
        $visibility static $name: $crate::lexicon::List =
            std::sync::LazyLock::new(|| $words.split_whitespace().collect());
    )*};
}
pub(crate) use lists;

lists! {
    pub(crate) BE = "is are was were be been isn't aren't wasn't weren't";
    pub(crate) AUXILIARIES = "is are was were am has have had does do did will would can could may
        might must should shall cannot isn't aren't wasn't weren't hasn't haven't hadn't doesn't
        don't didn't won't wouldn't can't couldn't shouldn't it's that's there's he's she's we're
        they're you're i'm we've they've i've you'll we'll";
    /// Past tenses that are no participles.
    pub(crate) PLAIN_PASTS = "arose ate became began blew bore broke came chose drew drove fell flew
        forgot froze gave grew knew oversaw overtook overcame ran rang rode rose sang sank saw
        shrank spoke stole swam threw took tore undertook underwent went withdrew wore wrote";
    /// Irregular past tenses that are participles too.
    pub(crate) PASTS = "beat bought brought built caught cost cut dealt fed fled fought found got
        heard held hit hung hurt kept laid led left lent lost made meant met paid put quit rebuilt
        said sat sent set shot shut slid sold sought spent split spun stood struck swung taught
        thought told upheld won";
    pub(crate) PARTICIPLES = "born borne chosen done drawn driven flown given grown hidden known run
        seen shown spoken stolen sung taken thrown written";
    pub(crate) NOT_PASTS = "hundred indeed need speed seed feed breed exceed proceed succeed naked
        sacred unprecedented renowned talented diluted compared";
    /// Verbs that have no passive in everyday use.
    pub(crate) INTRANSITIVE = "appeared arrived competed died emigrated existed fled graduated lasted
        lived moved occurred opened participated performed remained resigned retired returned served
        settled stayed stood studied travelled traveled worked collapsed continued declined
        emerged ended evolved failed";
    /// Common verbs of the present tense, without their -s.
    pub(crate) PRESENTS = "account add affect aim allow appear apply argue attract become begin
        believe belong bring build call carry cause claim come connect consist contain continue cost
        cover create cross depend describe develop drop earn employ enable end exceed exist expect
        explain face fall feature find flow follow generate get give go grow handle help hold host
        house include increase involve join keep lack lead leave lie link live look lose maintain make
        manage mean measure meet move need occur offer open operate own pay plan play prevent produce
        protect provide publish raise range rank reach receive reduce refer remain report represent
        require rise run say see seem sell serve show sit span speak spend stand start state suggest
        supply support take teach tell think travel turn use want weigh win work write
        acquire announce approve ban beat buy close cut die hire hit kill launch pass quit reveal set
        sign warn";
    /// Verbs whose subject only reports what follows.
    pub(crate) REPORTING = "said says say told tells added adds according claimed claims argued
        argues alleged alleges denied denies believes believed wrote noted notes warned warns stated
        states explained suggested suggests announced predicted predicts estimated estimates expects
        expected expect anticipates projects forecasts";
    /// Words after which a clause is not asserted.
    pub(crate) SCOPING = "if whether unless either neither believe think thinks thought say claim argue
        allege deny doubt fear fears hope hopes assume suppose suspect accused allegedly reportedly
        false untrue myth myths misconceptions rumours rumors allegations";
    /// Participles that are nearly always passive before a preposition.
    pub(crate) PASSIVES = "acquired appointed born built buried completed demolished designed displayed
        educated elected forced founded launched made named painted published raised rebuilt released
        renamed restored sent signed sold widened";
    pub(crate) DETERMINERS = "the a an this that these those its his her their our my your each every
        some any no several many most all both another other such";
    pub(crate) PREPOSITIONS = "in on at by for from to of with without as into onto over under after
        before during since until between among through throughout across against about around near
        within despite following per via than up down out off upon toward towards like unlike";
    pub(crate) ADVERBS = "also then later now still soon never not once again first last often always
        already further thus today just";
    pub(crate) PRONOUNS = "he she it they we i you there";
    /// Words that open a clause which depends on another.
    pub(crate) SUBORDINATORS = "that if whether unless because when whenever where who whom whose
        which what why how although though while whereas";
    pub(crate) MONTHS = "january february march april may june july august september october november
        december jan feb mar apr jun jul aug sep sept oct nov dec monday tuesday wednesday thursday
        friday saturday sunday";
    pub(crate) NUMBERS = "two three four five six seven eight nine ten eleven twelve fifteen twenty
        thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
        dozen half percent twice doubled tripled halved";
}
