"""Paragraphs for a terminal, in which a command can still be copied in one piece."""

import re
import textwrap

WIDTH = 100
_GLUE = "\0"


def paragraph(label: str, text: str, indent: int = 2, hang: int = 2) -> str:
    glued = re.sub("`[^`]*`", lambda command: command[0].replace(" ", _GLUE), text)
    return textwrap.fill(
        glued,
        WIDTH,
        initial_indent=" " * indent + label,
        subsequent_indent=" " * (indent + hang),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace(_GLUE, " ")
