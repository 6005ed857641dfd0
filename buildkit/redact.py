"""Keeping credentials out of messages, logs and manifests."""

import re

_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*\?)[^\s'\"]+|(\burl: /[^\s?]*\?)[^\s'\"]+")


def redact(text: str) -> str:
    """Hide the user, password and query of every URL in `text`. A signed URL's secret is its query."""
    return _QUERY.sub(lambda match: f"{match[1] or match[2]}***", _USERINFO.sub("***@", text))


def without_credentials(url: str) -> str:
    """One URL as it may be stored. It stays the same when a token is renewed, so nothing is built again."""
    scheme, marker, rest = url.partition("://")
    if not marker:
        return url
    return f"{scheme}://{re.sub(r'^[^/]*@', '', rest).partition('?')[0]}"
