"""Reading an RSS or Atom feed, and finding the feeds that a web page links."""

import codecs
import io
import re
import warnings
import zlib
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal
from urllib.parse import urljoin

import feedparser
from feedparser.encodings import convert_to_utf8

from rhapsody_dataset.utils.documents import check_markup, errors_naming
from rhapsody_dataset.utils.errors import RhapsodyError

MAX_BYTES = 50_000_000

# Finer times first.
_TRANSCRIPT_TYPES = ("json", "vtt", "srt", "subrip", "html", "plain")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_GZIP_SIGNATURE = b"\x1f\x8b"
_BYTE_ORDER_MARKS = codecs.BOM_UTF8 + codecs.BOM_UTF16
_UTF16_CHARSETS = {codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_ROOT_TAG = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:\w+:)?(rss|feed|rdf|html|head|body)[\s>]|<!doctype (html)", re.I | re.S)
_TRANSCRIPT_TAG = re.compile(rb"<podcast:transcript\b([^<>]*?)/?>")
_PERSON_TAG = re.compile(rb"<podcast:person\b([^<>]*)>([^<>]*)</podcast:person>")
_CAST_ROLES = ("host", "co-host", "guest host", "guest")
_LINE_END = re.compile(r"<br\s*/?>|</(?:p|li|div|h\d|tr)>", re.I)
_MAX_DESCRIPTION_CHARACTERS = 20_000
_LIVE_ITEM = re.compile(rb"<podcast:liveItem\b(?:[^<]++|<(?!/?podcast:liveItem\b))*+</podcast:liveItem>")


@dataclass(frozen=True)
class Item:
    """An episode as its feed describes it."""

    media_url: str
    title: str = ""
    guid: str = ""
    """Empty where the feed gives none. Some feeds give one to several items."""
    published: tuple[int, ...] = ()
    """Year, month, day, hour, minute and second in UTC, or empty."""
    published_text: str | None = None
    """The date as the feed spells it."""
    stated_bytes: int = 0
    """The recording's size according to the feed, or 0."""
    stated_duration: str = ""
    """The recording's length as the feed spells it."""
    transcript_urls: tuple[str, ...] = ()
    """Best first."""
    description_html: str = ""
    people: tuple[str, ...] = ()
    """Its own hosts and guests, from <podcast:person>."""
    authors: str = ""
    """Its author, or else the show's, and the show's usual cast."""

    @property
    def description(self) -> str:
        """Its notes as lines of text. Links are left out, since a private feed's may hold its token."""
        from bs4 import BeautifulSoup

        with warnings.catch_warnings(action="ignore"):  # it warns of text that looks like a URL
            text = BeautifulSoup(_LINE_END.sub("\\g<0>\n", self.description_html), "html.parser").get_text()
        return "\n".join(filter(None, map(str.strip, re.sub(r"\S*://\S*", "", text).splitlines())))


@dataclass(frozen=True)
class Feed:
    """A show and its episodes."""

    title: str
    items: list[Item]
    """Newest first, and undated ones last. Those with no recording are left out."""


def document_type(opening: bytes) -> Literal["feed", "page"] | None:
    """Tell a feed from a web page by a file's first bytes. None is anything else, such as a recording."""
    try:
        text = _unpacked(opening)
    except zlib.error:
        return None
    text = text.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS).lstrip()
    # A server's warning may come before the markup, and a recording's tags may hold markup.
    if not text.startswith(b"<") and re.search(rb"[\x01-\x08]", text[:512]):
        return None
    roots = (match[1] or match[2] for match in _ROOT_TAG.finditer(text))
    root = next(filter(None, roots), b"").lower()
    if root in (b"html", b"head", b"body"):
        return "page"
    return "feed" if root or text.startswith(b"<?xml") else None


def lacks_end(content: bytes) -> bool:
    """Whether a feed stops before its closing tag."""
    is_plain = not content.startswith(_GZIP_SIGNATURE)
    return is_plain and not re.search(rb"</(?:\w+:)?(?:rss|feed|rdf)\s*>", content.replace(b"\0", b""), re.I)


def linked_feeds(page: bytes, base_url: str) -> list[str]:
    """Return the URLs of the feeds that a web page announces, in its order."""
    from bs4 import BeautifulSoup, ParserRejectedMarkup, SoupStrainer

    try:
        with warnings.catch_warnings(action="ignore"):  # it warns of XHTML
            tags = BeautifulSoup(page, "html.parser", parse_only=SoupStrainer(["base", "link", "a"], href=True))
        base = urljoin(base_url, str(tags.base["href"])) if tags.base else base_url
        links = [tag for tag in tags.find_all(type=True) if str(tag["type"]).lower().startswith(_FEED_TYPES)]
        return list(dict.fromkeys(urljoin(base, str(link["href"]).strip()) for link in links))
    except (ParserRejectedMarkup, ValueError):
        return []


def parse_feed(content: bytes, base_url: str = "", name: str = "The feed") -> Feed:
    """Read a feed, well formed or not, and gzipped or not.

    Args:
        content: The feed's bytes.
        base_url: What its relative links start from.
        name: Stands for it in messages.
    """
    try:
        content = _unpacked(content)
        if len(content) > MAX_BYTES:
            raise RhapsodyError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB for a feed.")
        # Untold, feedparser would try UTF-8 before the byte order mark of a feed that declares no encoding.
        charset = _UTF16_CHARSETS.get(content[:2])
        headers = {"content-type": f"application/xml; charset={charset}"} if charset else {}
        content = convert_to_utf8(headers, content, {})
        with errors_naming(name):
            check_markup(content.replace(b"\0", b"").decode())
        return _parsed(content, base_url)
    except (ValueError, LookupError, OverflowError, AssertionError, AttributeError, TypeError, zlib.error) as error:
        raise RhapsodyError(f"{name} is too damaged to read as a feed: {error!r:.100}.") from None


def _unpacked(content: bytes) -> bytes:
    """Return what a gzip file, or its opening, holds: at most one byte over the limit."""
    if not content.startswith(_GZIP_SIGNATURE):
        return content
    return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, MAX_BYTES + 1)


def _parsed(utf8: bytes, base_url: str) -> Feed:
    # feedparser keeps only the last of each tag, so each transcript gets a name of its own.
    numbers = count()
    utf8 = _TRANSCRIPT_TAG.sub(lambda tag: b"<transcript%d%s/>" % (next(numbers), tag[1]), utf8)
    utf8 = utf8.replace(b"</podcast:transcript>", b"")
    utf8 = _PERSON_TAG.sub(lambda tag: _as_attributes(tag, next(numbers)), utf8)
    # An announced stream is not an episode, and its tags would be taken for the show's.
    utf8 = _LIVE_ITEM.sub(b"", utf8)
    # Given a string, it would open that as a path or a URL.
    parsed = feedparser.parse(io.BytesIO(utf8), sanitize_html=False)
    items = (_item(entry, parsed.feed, base_url) for entry in sorted(parsed.entries, key=_date, reverse=True))
    return Feed(parsed.feed.get("title", ""), [item for item in items if item])


def _date(entry: Any) -> tuple[int, ...]:
    """Atom requires only <updated>, and RSS 1.0's <dc:date> is read as that too."""
    fields = dict(entry.items())
    return tuple(fields.get("published_parsed") or fields.get("updated_parsed") or ())


def _as_attributes(person: re.Match[bytes], number: int) -> bytes:
    """Of a tag that has attributes, feedparser drops the text."""
    return b'<person%d%s name="%s"/>' % (number, person[1], person[2].replace(b'"', b"&quot;"))


def _cast(entry: Any) -> list[str]:
    """Return the names of those who are heard. A person with no role or group is a host in the cast."""
    tags = [tag for name, tag in entry.items() if re.fullmatch(r"person\d+", name) and isinstance(tag, dict)]
    return [
        " ".join(tag["name"].split())
        for tag in tags
        if tag.get("role", "host").lower() in _CAST_ROLES
        and tag.get("group", "cast").lower() == "cast"
        and tag["name"].strip()
    ]


def _item(entry: Any, show: Any, base_url: str) -> Item | None:
    media = [link for link in entry.get("enclosures", ()) if link.get("href") and "image" not in link.get("type", "")]
    if not media:
        return None
    enclosure = min(media, key=lambda link: not link.get("type", "").startswith(("audio", "video")))
    tags = [tag for name, tag in entry.items() if re.fullmatch(r"transcript\d+", name) and isinstance(tag, dict)]
    transcripts = sorted((tag for tag in tags if tag.get("url")), key=_coarseness)
    length = enclosure.get("length", "").strip()
    try:
        return Item(
            media_url=urljoin(base_url, enclosure["href"].strip()),
            title=entry.get("title", ""),
            guid=entry.get("id") or "",
            published=tuple(entry.get("published_parsed") or ())[:6],
            published_text=entry.get("published"),
            stated_bytes=int(length) if length.isdecimal() else 0,
            stated_duration=str(entry.get("itunes_duration") or ""),
            transcript_urls=tuple(urljoin(base_url, tag["url"].strip()) for tag in transcripts),
            description_html=entry.get("summary", "")[:_MAX_DESCRIPTION_CHARACTERS],
            people=tuple(_cast(entry)),
            authors=", ".join(filter(None, [entry.get("author") or show.get("author"), *_cast(show)])),
        )
    except ValueError:  # a link that is no URL
        return None


def _coarseness(tag: dict[str, str]) -> int:
    media_type = tag.get("type", "").lower()
    return next((rank for rank, name in enumerate(_TRANSCRIPT_TYPES) if name in media_type), len(_TRANSCRIPT_TYPES))
