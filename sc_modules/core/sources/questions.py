"""Turn a question and its short answer into a statement, which is all that an entailment model can judge."""

import re

_AUXILIARY = r"is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may"
_OPEN = re.compile(
    r"(?:(?P<preposition>in|on|at|to|for|from|by|with|of) )?"
    r"(?P<word>who|whom|whose|what|which|when|where|why|how(?: many| much)?)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_INVERTED = re.compile(rf"(?P<asked>(?: [\w'-]+){{0,5}}?) (?P<auxiliary>{_AUXILIARY}) (?P<clause>.+)")
_CLOSED = re.compile(rf"({_AUXILIARY}) (.+)", re.IGNORECASE)
_PARTICIPLE = r"[a-z]{2,}ed|born|built|made|kept|held|written|known|found|sold|paid|won|taken|given|sent|shot"
_PRONOUN = re.compile(r"(?:I|you|he|she|it|we|they|there)\b")
_NAMED = re.compile(r"(?:the )?(?:[a-z-]+ (?=[A-Z]))?[A-Z][\w'-]*(?: (?:and )?[A-Z\d][\w'.-]*)*(?!'s)(?= )")
_PREDICATE = re.compile(rf"(?<!the)(?<!\ba) (?=(?:{_PARTICIPLE}|an?|the)\b)")
_BEFORE_PREPOSITION = re.compile(r"(?<!the) (?=[\w-]+(?: (?:in|on|at|to|for|from|by|with|during|than)\b|$))")
_VERB = re.compile(rf" (?=(?:{_PARTICIPLE}|wrote|[a-z]{{2,}}(?<![su])s)\b)")
_HAS_PREPOSITION = re.compile(r"(?:in|on|at|from|by|since|during|after|before|near|because|to)\b", re.I)
_STRANDED = re.compile(r" (from|in|on|of|for|to|with|by|at)$")
_LINKS = {"when": "in", "where": "in", "why": "because", "how": "by"}


def closed_statement(question: str) -> str | None:
    """What "yes" says. None unless the question asks for a yes or a no."""
    found = _CLOSED.fullmatch(question.rstrip("?. "))
    return _sentence(_uninverted(found[1].lower(), found[2])) if found else None


def open_statement(question: str, answer: str) -> str:
    found = _OPEN.fullmatch(question.rstrip("?. "))
    if not found:
        return _sentence(f"{question.rstrip('?.: ')}: {answer}" if question else answer)
    word, rest = found["word"].lower(), found["rest"].replace("'s ", " is ", found["rest"].startswith("'s "))
    inverted = _INVERTED.fullmatch(rest)
    if not inverted or (word in ("who", "what", "which", "how many") and _lacks_subject(inverted)):
        asked, predicate = _split(rest, inverted) if word != "who" else ("", rest)
        return _sentence(f"{_counted(answer, asked) if word.startswith('how') else answer} {predicate}")
    asked, auxiliary, clause = inverted["asked"].strip(), inverted["auxiliary"], inverted["clause"]
    link = found["preposition"] or _LINKS.get(word if not asked else "", "")
    if asked in ("year", "month", "city", "country") and auxiliary == "did":
        link = link or "in"
    if stranded := _STRANDED.search(clause):
        clause, link = clause[: stranded.start()], stranded[1]
    answer = answer if _HAS_PREPOSITION.match(answer) else f"{link.lower()} {answer}"
    if word in ("how many", "how much"):
        answer = _counted(answer, asked)
    is_copula = auxiliary in ("is", "are", "was", "were") and not re.search(rf"\b(?:{_PARTICIPLE})\b", clause)
    return _sentence(
        f"{clause} {auxiliary} {answer}" if is_copula else f"{_uninverted(auxiliary, clause)} {answer}"
    )


def _lacks_subject(inverted: re.Match[str]) -> bool:
    """Whether the answer is the subject, as in "Which plan is cheapest?" and "Who was elected?"."""
    clause = inverted["clause"]
    if inverted["auxiliary"] in ("do", "does", "did") or _PRONOUN.match(clause):
        return False
    return bool(re.match(rf"(?:{_PARTICIPLE}|be|been|in|on|at)\b", clause)) or (
        inverted["auxiliary"] in ("has", "have", "had") or (bool(inverted["asked"]) and " " not in clause)
    )


def _split(rest: str, inverted: re.Match[str] | None) -> tuple[str, str]:
    """What is asked for, and what is said of it."""
    if inverted:
        return inverted["asked"].strip(), f"{inverted['auxiliary']} {inverted['clause']}"
    verb = _VERB.search(rest, 1)
    first_word_is_verb = _VERB.match(rest) and not verb
    at = verb.start() if verb and not first_word_is_verb else 0
    return rest[:at].strip(), rest[at:]


def _counted(answer: str, things: str) -> str:
    """ "3" is "3 operas", and "25 days" is "25 days of leave"."""
    first, _, others = things.partition(" ")
    return f"{answer} {others if first and answer.endswith(first) else things}"


def _uninverted(auxiliary: str, clause: str) -> str:
    """Put the auxiliary back after the subject. Models overlook the tense that "did" takes with it."""
    if auxiliary in ("do", "does", "did"):
        return clause
    subject = _PRONOUN.match(clause) or _NAMED.match(clause)
    after = re.search(r" (?=be\b)", clause) or _PREDICATE.search(clause) or _BEFORE_PREPOSITION.search(clause)
    at = subject.end() if subject else after.start() if after else len(clause)
    return f"{clause[:at]} {auxiliary}{clause[at:]}"


def _sentence(words: str) -> str:
    # Passages address as "you" the person who asks as "I".
    text = re.sub(r"^I\b", "you", re.sub(r"\b[Mm]y\b", "your", " ".join(words.split()))).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}."
