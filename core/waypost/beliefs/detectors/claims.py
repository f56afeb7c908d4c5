"""Words a claim: one tidy sentence that can be read without the conversation around it."""

import re

from waypost.beliefs.lexicon import TOOL_CHOICES

_OPENING = re.compile(
    r"""(?ix) (?: \W{0,3} (?:
        ok(?:ay)? | yes | yeah | yep | no(?:pe)?(?=\s*[,.!:;—-]|\ (?:we|i|you|use|dont?|do\ not)\b)
      | great | good(?=[,.!]) | nice | perfect | cool | thanks | thank\ you | sorry | oh | ah | hmm+
      | ugh | hey(?:\ claude)? | (?:wait|stop)(?=\s*[,.!—-]|\ (?:don|no\b|use\b))
      | so | and | but | also | actually | please | pls | btw | by\ the\ way | again | just
      | then | well(?=,) | one\ more\ thing | feel\ free\ to | go\ ahead\ and
      | (?:important|note|ps|nb)(?=:)
      | no+(?=\ no\b|\ (?:never|always|stop|not)\b) | noo+ | nah | argh+ | omg | ffs | dude | wtf
      | seriously | fyi | heads\ up | for\ the\ record | lgtm | plz | once\ again | as\ i\ said
      | like\ i\ said | for\ the\ (?:last|\w+th|third|second)\ time | (?:just\ )?so\ you\ know
      | note\ that | it(?:['’]?s|\ is)\ (?:\w+\ )?important\ (?:that\ (?:you|we)|to)
    ) \b [\s,.!:;—-]* )+"""
)
_PADDING = re.compile(
    r"(?i),? \b(?:please|pls|feel free to|for me|thanks|thank you|fucking|damn)\b(?![-\w])"
    r"|,? (?:ok(?:ay)?|right)(?=\?)| instead(?=[.!]*$)"
    r"|(?<=[\w`]) (?:ever )?again(?=[.!]*$)|,? (?:lol|btw|ffs|remember(?=\?))\W*$| ?[:;]-?[()D]$"
)
_SPELLING = (
    (re.compile(r"(?i)\b(do|does|is|are|should)n['’]?t\b"), r"\1 not"),
    (re.compile(r"(?i)\bcan['’]?t\b"), "cannot"),
    (re.compile(r"(?i)\b(if|when|once|after) it['’]?s\b"), r"\1 it is"),
    (re.compile(r"(?i)^we['’]re\b"), "We are"),
    (re.compile(r"(?i)^i (use|work|run|develop)\b"), r"The user \1s"),
    (re.compile(r"(?i)\bnever ever\b"), "never"),
    (re.compile(r"(?<!\S)i(?=[ '’])"), "I"),
    (re.compile(r"(?<!\S)@(?=[\w./-]+\.\w+)"), ""),  # a host's way to mention a file
    (re.compile(r"(?:/(?:home|Users)/|[A-Za-z]:\\Users\\)[^/\\\s]+"), "~"),
)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_CODE = re.compile(r"`[^`]*`")
_THE_PROJECT = re.compile(r"(?i)\bthis (?:project|repo(?:sitory)?|code ?base|monorepo|machine)\b")
_LEANS = re.compile(
    r"""(?ix)
        ^ (?:(?:always|never|do\ not|we|i|you)\ ){0,2} (?:\w+\ )? (?:it|its|them|they|that|one)\b
        (?!\ (?:simple|short|brief))
      | \b (?:this|these|those|above|below|the\ (?:same(?!\ CODE)|other|rest|former|latter)) \b
      | \b (?:that|there|the|an?|and|or|but|following) \W* $
      | \b (?:like|do|of|for|with|about|to|on|in)\ that \b
      | \b (?:that|the\ (?:first|second|last|new|old))\ (?:one|way|approach|thing|stuff) \b
      | ^ (?:(?:always|never|do\ not|avoid)\ )? \w+ (?:\ (?:so|anything|everything|more))+ \W* $
      | \b (?:and|but)\ it['’]?s \b | \b (?:can|could)\ you \b | \b (?:option|line|lines|step)\ \d
      | [这這那](?!个项目|個專案|个仓库) | 它 | 上面 | [刚剛][才刚剛]
    """
)
_FOR_NOW = re.compile(
    r"(?i)\b(?:for now|right now|just now|yet|today|tonight|tomorrow|for the moment|temporarily"
    r"|currently|never ?mind|maybe|perhaps|probably|likely|might|seems?|later|yesterday)\b"
    r"|\bI(?:['’]ll| will| just| want to)\b|\b(?-i:(?!UTF|SHA|ISO|RFC|PEP)[A-Z]{2,8}-\d+)\b| #\d+\b"
    r"|可能|也[许許]|或[许許]|[暂暫][时時]|目前|今天|再[说說看]"
)
_UNFIT = re.compile(r"(?i:redacted)|<private|\|\s*(?:sudo )?(?:ba|z)?sh\b|/tmp/|/var/folders/")


def without_opening(sentence: str) -> str:
    """`Okay, and also use tabs` is `use tabs`."""
    opening = _OPENING.match(sentence)
    return sentence[opening.end() :] if opening else sentence


def tidy(words: str) -> str:
    words = _PADDING.sub("", words)
    for pattern, replacement in _SPELLING:
        words = pattern.sub(replacement, words)
    words = words.strip().rstrip(" ,;:.!?—-")
    first = words.partition(" ")[0].rstrip(",")
    if first.isalpha() and first.islower() and first not in TOOL_CHOICES:
        words = words[0].upper() + words[1:]
    if words.endswith(("。", "！")):
        return words
    return words + ("。" if _CHINESE.match(words) else ".")


def stands_alone(claim: str) -> bool:
    """Whether it names its subject, is meant to last, and is fit to pass on."""
    prose = _THE_PROJECT.sub("the project", _CODE.sub("CODE", claim))
    whole = "`" not in prose and prose.count("(") == prose.count(")")
    enough = " " in claim or not claim.isascii()
    leans = _LEANS.search(prose) or _FOR_NOW.search(prose) or _UNFIT.search(claim)
    return whole and enough and not leans
