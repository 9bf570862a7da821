"""The English words that carry a text's meaning."""

import re
from collections.abc import Set
from functools import lru_cache

_WORD = re.compile(r"(?<![\\\w'])[^\W\d_]{2,}(?:'t)?")
_GRAMMAR = """
    an the this that these those it its itself he him his she her hers they them their we us our you your me
    my is are was were be been being am has have had having do does did doing done will would shall should
    can could may might must of in on at by for to from with as into onto about and or but if then than so
    because since while when where which who whom whose what how why there here also too just very such both
    either each every all any some not no nor neither never cannot yes let per via whether else still
    already etc only yet together say during through within across among upon
    although though nearby today currently
"""
_NARRATION = """
    thus hence therefore consequently now next finally firstly secondly moreover furthermore however indeed
    clearly obviously obvious trivial trivially step steps get gets got getting give gives given giving
    obtain obtains obtained yields follow follows following means implies imply know knows known see note
    notice observe recall think need needs want find finding determine calculate compute solve show shows
    shown prove proves proved proof conclude conclusion consider suppose assume use using used okay ok well
    wait hmm alright answer final question problem solution result statement claim desired required qed
    completes complete begin start carefully check break figure out proceed reasoning double
"""
_STOP_WORDS = frozenset(f"{_GRAMMAR} {_NARRATION}".split())
_SAME = """
    write:wrote:written buy:bought:purchase:purchased sell:sold make:made take:took:taken go:went:gone:goes
    win:won lose:lost build:built pay:paid eat:ate:eaten run:ran fly:flew:flown:flies hold:held keep:kept
    teach:taught lead:led grow:grew:grown fall:fell:fallen rise:rose:risen speak:spoke:spoken say:said
    spend:spent meet:met send:sent draw:drew:drawn choose:chose:chosen die:died:dies:death born:birth
    child:children person:people man:men woman:women foot:feet vertex:vertices large:big
    larger:bigger:greater largest:biggest:greatest close:shut contradict:contradiction:contradictory:absurd
    induction:inductive divide:divisible:divisor:multiple multiply:multiplication add:addition
    allow:permit:permits:permitted forbid:forbidden:prohibit:prohibited:banned
"""
_OPPOSITES = """
    even:odd true:false positive:negative increase:decrease more:less more:fewer most:least larger:smaller
    large:small largest:smallest maximum:minimum above:below before:after left:right first:last open:close
    high:low higher:lower highest:lowest upper:lower tall:short taller:shorter long:short longer:shorter
    older:younger older:newer old:new oldest:newest oldest:youngest faster:slower fast:slow hot:cold up:down
    day:night raise:lower increase:fall increase:down increase:reduce win:lose buy:sell rise:fall
    prime:composite converge:diverge convex:concave acute:obtuse inside:outside heavier:lighter
    earlier:later north:south east:west accept:reject approve:reject allow:forbid pass:fail add:subtract
    multiply:divide parallel:perpendicular float:sink cheaper:dearer better:worse over:under include:exclude
    leftmost:rightmost
"""
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "dis")
_SUFFIX = re.compile(r"(?<=\w\w\w)(?:(?<![su])(?<!si)s|(?<!e)ed|ing|(?<=\w[^pi])ly)$")
_ENDING = re.compile(r"(?<=\w\w\w)(?:i?e|[iy])$|(?<=\w([^\Wslz]))\1$")
_USUAL_FORM = {form: forms.split(":")[0] for forms in _SAME.split() for form in forms.split(":")}

NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no(?!\. ?\d)|never|none|nobody|nothing|neither|cannot|without)\b|n't\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def content_words(text: str) -> frozenset[str]:
    """Stems, without grammar, the narration of reasoning ("hence we obtain"), numbers or LaTeX commands."""
    return frozenset(stems(text))


def stems(text: str) -> list[str]:
    return [stem for word in words_of(text) if (stem := stem_of(word))]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.replace("\u2019", "'"))


@lru_cache(maxsize=16384)
def stem_of(word: str) -> str:
    """Empty for a stop word."""
    word = word.casefold()
    if word in _STOP_WORDS or word.endswith("'t"):
        return ""
    for _ in range(2):
        word = _SUFFIX.sub("", _USUAL_FORM.get(word, word))
    return _ENDING.sub("", word)


_OPPOSED = frozenset(frozenset(map(stem_of, pair.split(":"))) for pair in _OPPOSITES.split())


def has_opposites(one: Set[str], other: Set[str]) -> bool:
    """Whether a stem that only `one` has is the opposite of a stem that only `other` has."""
    return any(_are_opposite(a, b) for a in one - other for b in other - one)


def _are_opposite(a: str, b: str) -> bool:
    short, long = (a, b) if len(a) < len(b) else (b, a)
    return (long.endswith(short) and long[: -len(short)] in _NEGATING_PREFIXES) or {a, b} in _OPPOSED
