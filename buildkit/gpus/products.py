"""From the names on boxes and in lspci ("RX 580", "Ryzen 5 5600G", "Ellesmere") to gfx names."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from buildkit.gpus.profiles import Profile, Profiles

# Other makers, and Radeon HD, use the same model numbers.
_FOREIGN = re.compile(r"\b(?:intel|nvidia|geforce|quadro|[gr]tx|hd|i[3579])(?![a-z])")


@lru_cache(maxsize=2048)
def _words(name: str) -> str:
    """Lower-case words and numbers, each between spaces, without those that tell no two products apart."""
    text = re.sub(r"\((?:tm|r)\)|\b(?:amd|ati)\b", " ", name[:300].lower())
    text = " ".join(re.findall("[a-z]+|[0-9]+", text))
    text = re.sub(r"\b(ryzen(?: ai)?(?: max)?)(?: [3579]\b)?( hx)?(?: pro)?\b", r"\1\2", text)
    if not re.search(r"\b(?:ryzen|rx|pro)\b", text):
        text = re.sub(r"\b(\d{4} (?:xt|xtx|gre))\b", r"rx \1", text)
    return f" {text} "


def _found_in(text: str, profiles: Profiles, names: Callable[[Profile], Iterable[str]]) -> list[set[str]]:
    """The GPUs that each name in `text` can mean. "RX 6800M" hides the "RX 6800" inside it."""
    words = _words(text)
    spans: dict[tuple[int, int], set[str]] = {}
    for known in profiles.values():
        for name in map(_words, names(known)):
            if name.strip() and (start := words.find(name)) >= 0:
                spans.setdefault((start, start + len(name)), set()).add(known.arch)
    return [
        archs
        for span, archs in spans.items()
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in spans)
    ]


def _agreed(meanings: list[set[str]]) -> set[str]:
    return (set.intersection(*meanings) or set.union(*meanings)) if meanings else set()


def by_product(text: str, profiles: Profiles) -> set[str]:
    """Every GPU that `text` can mean.

    A codename counts only when it is the whole text, since "Strix" and "Phoenix" are card brands too.
    """
    if _FOREIGN.search(text.lower()):
        return set()
    whole = {known.arch for known in profiles.values() if _words(text) in map(_words, known.codenames)}
    return whole | _agreed(_found_in(text, profiles, lambda known: known.products))


def by_pci_name(text: str, profiles: Profiles) -> set[str]:
    """The same for lspci's `Codename [Products]`, where the codename is the surer part."""
    chips = _agreed(_found_in(text.partition("[")[0], profiles, lambda known: known.codenames))
    products = by_product(text, profiles)
    return chips & products or chips or products
